package inspect

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Outline says how a file's directives nest.
type Outline struct {
	// Parent is the branch or loop that each node is in, or -1.
	Parent []int
	// Head is the #if of each #elif and #else, and for any other node its own index.
	Head []int
}

// OutlineOf returns the outline of f.
func OutlineOf(f *syntax.File) Outline {
	o := Outline{make([]int, f.Len()), make([]int, f.Len())}
	current := -1
	for d := range f.Directives() {
		i := d.Index
		o.Parent[i], o.Head[i] = current, i
		switch d.Kind() {
		case syntax.If, syntax.Ifdef, syntax.Ifndef, syntax.For:
			current = i
		case syntax.Elif, syntax.Else:
			o.Parent[i], o.Head[i], current = o.Parent[current], o.Head[current], i
		case syntax.Endif, syntax.Endfor:
			current = o.Parent[current]
			o.Parent[i] = current
		}
	}
	return o
}

// A structure says what leads to each directive of some files, and what sets each macro.
type structure struct {
	files     []*syntax.File
	outlines  map[*syntax.File]Outline
	includers map[*syntax.File][]syntax.Directive
	setters   map[string][]syntax.Directive // #define, #undef and #for, under "" if the name is pasted together
}

func newStructure(t *template.Template, files []*syntax.File) *structure {
	s := &structure{
		files: slices.Clone(files), outlines: map[*syntax.File]Outline{},
		includers: map[*syntax.File][]syntax.Directive{}, setters: map[string][]syntax.Directive{},
	}
	for _, f := range files {
		s.outlines[f] = OutlineOf(f)
		for d := range f.Directives() {
			switch d.Kind() {
			case syntax.Include:
				included := t.Included(d)
				s.includers[included] = append(s.includers[included], d)
			case syntax.Define, syntax.Undef, syntax.For:
				name := f.Parse(d.Node()).Name
				if strings.Contains(name, "##") {
					name = ""
				}
				s.setters[name] = append(s.setters[name], d)
			}
		}
	}
	return s
}

// parent returns the branch or loop that d is directly in, if its own file has one.
func (s *structure) parent(d syntax.Directive) (_ syntax.Directive, nested bool) {
	index := s.outlines[d.File].Parent[d.Index]
	return syntax.Directive{File: d.File, Index: index}, index >= 0
}

// head returns the #if of an #elif or an #else, and any other directive itself.
func (s *structure) head(d syntax.Directive) syntax.Directive {
	return syntax.Directive{File: d.File, Index: s.outlines[d.File].Head[d.Index]}
}
