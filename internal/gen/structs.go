package gen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/gen/emit"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// maxLayouts is how many types one struct can have. Ten optional members would otherwise make a thousand.
const maxLayouts = 32

// A description is what a host needs to know of one variant's code.
type description struct {
	structs      []*reflection.Type // those in its buffers, each after those that it holds
	layout       []program.Piece
	texelFormats []string
}

// A structSet gathers the structs of all a template's variants.
type structSet struct {
	types   sync.Map // makes equal types the same pointer
	layouts sync.Map // lets variants share a list of pieces

	space    *inspect.Space
	order    []*reflection.Type
	variants map[*reflection.Type][]int
}

// describe may be called from any goroutine.
func (s *structSet) describe(m *wgsl.Module, withLayout bool) (d description) {
	shader, interned := inspect.Reflect(m), map[*reflection.Type]*reflection.Type{nil: nil}
	var intern func(*reflection.Type) *reflection.Type
	intern = func(t *reflection.Type) *reflection.Type {
		if known, ok := interned[t]; ok {
			return known
		}
		clone := *t
		clone.Elem, clone.Fields = intern(t.Elem), slices.Clone(t.Fields)
		key := fmt.Appendf(nil, "%s %d %d %p", t.Name, t.Size, t.Align, clone.Elem)
		for i, f := range t.Fields {
			clone.Fields[i].Type = intern(f.Type)
			key = fmt.Appendf(key, " %s %d %p", f.Name, f.Offset, clone.Fields[i].Type)
		}
		shared, _ := s.types.LoadOrStore(string(key), &clone)
		if interned[t] = shared.(*reflection.Type); t.Kind == reflection.Struct && t.Align > 0 {
			d.structs = append(d.structs, interned[t])
		}
		return interned[t]
	}
	for _, b := range shader.Bindings {
		if intern(b.Type); b.Texture != nil && b.Texture.Format != "" {
			d.texelFormats = append(d.texelFormats, b.Texture.Format)
		}
	}
	if withLayout {
		pieces := layoutPieces(shader)
		shared, _ := s.layouts.LoadOrStore(textOf(pieces, true), pieces)
		d.layout = shared.([]program.Piece)
	}
	return d
}

func (s *structSet) add(v template.Variant, structs []*reflection.Type) {
	if s.variants == nil {
		s.variants = map[*reflection.Type][]int{}
	}
	number := s.space.Add(v)
	for _, t := range structs {
		if s.variants[t] == nil {
			s.order = append(s.order, t)
		}
		s.variants[t] = append(s.variants[t], number)
	}
}

// sortByName makes the order the same whichever variants came first. A struct still follows those that it holds.
func (s *structSet) sortByName() {
	depths := map[*reflection.Type]int{}
	for _, t := range s.order {
		for _, f := range t.Fields {
			depths[t] = max(depths[t], depths[elementOf(f.Type)]+1)
		}
	}
	slices.SortStableFunc(s.order, func(a, b *reflection.Type) int { return cmp.Or(depths[a]-depths[b], cmp.Compare(a.Name, b.Name)) })
}

func elementOf(t *reflection.Type) *reflection.Type {
	for t.Elem != nil {
		t = t.Elem
	}
	return t
}

// list returns the structs that get a type, and the names of those that do not. A struct that differs
// between variants gets a type for each layout, if every variant was seen and so can be told which is its own.
func (s *structSet) list(assumes map[string][]string, sawAll bool) (structs []emit.Struct, omitted []string) {
	layouts := map[string]int{}
	for _, t := range s.order {
		layouts[t.Name]++
	}
	holdsOmitted := func(f reflection.Field) bool { return slices.Contains(omitted, elementOf(f.Type).Name) }
	for _, t := range s.order {
		if n := layouts[t.Name]; n > maxLayouts || n > 1 && !sawAll || slices.ContainsFunc(t.Fields, holdsOmitted) {
			if !slices.Contains(omitted, t.Name) {
				omitted = append(omitted, t.Name)
			}
			continue
		}
		l := emit.Struct{Type: t, Assumes: strings.Join(assumes[t.Name], " ")}
		if layouts[t.Name] > 1 {
			l.Condition = s.space.Describe(s.variants[t])
		}
		structs = append(structs, l)
	}
	return structs, omitted
}
