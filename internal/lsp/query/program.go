// Package query answers an editor's questions about the names in a file.
//
// A template means nothing until it is expanded, so most answers come from a view: one expansion that
// has been type-checked, with its source map. For a place in the chosen variant that is the view. For a
// place in a dead branch it is a variant that takes the branch or, if none is declared, an expansion that
// is forced to. Nothing is kept between questions, since a view takes about a millisecond.
package query

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	"github.com/prewgsl/prewgsl/internal/template"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
)

// A program is a template, with what one question has found out about it.
type program struct {
	*workspace.Program
	ctx context.Context //nolint:containedctx // A program lasts for one question.

	files    []*source.File
	includer map[*source.File]source.Directive // the first #include that leads to each
	outlines map[*source.File]inspect.Outline
	// defines holds the #define and #for lines by name. declared says where any other macro comes from,
	// with the zero Place for one from the settings.
	defines  map[string][]source.Directive
	declared map[string]source.Place

	views   []*view // the chosen variant's, and those for the cursor
	samples []*run  // nil until they are needed
}

// newProgram returns nil if nothing could be made of the template.
func newProgram(ctx context.Context, loaded *workspace.Program) *program {
	t := loaded.Template
	if t == nil {
		return nil
	}
	p := &program{
		Program: loaded, ctx: ctx, files: []*source.File{t.Root()}, includer: map[*source.File]source.Directive{},
		outlines: map[*source.File]inspect.Outline{}, defines: map[string][]source.Directive{}, declared: map[string]source.Place{},
	}
	if t.IsWESL() {
		p.files = slices.Clone(t.Linked().Modules)
	}
	for i := 0; i < len(p.files); i++ { //nolint:intrange // The list grows as includes are found.
		for d := range p.files[i].Directives() {
			if m := d.Macro(); m != nil {
				p.defines[m.Name] = append(p.defines[m.Name], d)
			} else if d.Kind() == source.Include {
				p.addInclude(d)
			}
		}
	}
	if t.Sidecar() != nil {
		p.files = append(p.files, t.Sidecar())
	}
	for m := range p.Variant.AllMacros() {
		p.declared[m.Name] = m.Place
	}
	derives, _ := t.Rules()
	for _, rule := range derives {
		for _, pattern := range rule.Patterns {
			if end := source.WordEnd(pattern.Text, 0); !strings.HasPrefix(pattern.Text[end:], "{") {
				p.declared[pattern.Text[:end]] = rule.Place
			}
		}
	}
	for _, axis := range t.Axes() {
		for _, name := range axis.MacroNames() {
			p.declared[name] = axis.Place
		}
	}
	for _, param := range t.Params() {
		p.declared[param.Name] = param.Place
	}
	return p
}

func (p *program) addInclude(d source.Directive) {
	if f := p.Template.Included(d); f != nil && f != p.Template.Root() && p.includer[f].File == nil {
		p.includer[f], p.files = d, append(p.files, f)
	}
}

func (p *program) isMacro(name string) bool {
	_, isDeclared := p.declared[name]
	return isDeclared || p.defines[name] != nil
}

func (p *program) axis(name string) *template.Axis {
	if i := slices.IndexFunc(p.Template.Axes(), func(a *template.Axis) bool { return a.Name == name }); i >= 0 {
		return p.Template.Axes()[i]
	}
	return nil
}

func (p *program) file(path string) *source.File {
	if i := slices.IndexFunc(p.files, func(f *source.File) bool { return f.Name == path }); i >= 0 {
		return p.files[i]
	}
	return nil
}

func (p *program) outline(f *source.File) inspect.Outline {
	if _, ok := p.outlines[f]; !ok {
		p.outlines[f] = inspect.OutlineOf(f)
	}
	return p.outlines[f]
}

// branchesTo lists the branches and loops that lead to a node, innermost first, through any includes.
func (p *program) branchesTo(d source.Directive) (path []source.Directive) {
	for ; d.File != nil; d = p.includer[d.File] {
		parents := p.outline(d.File).Parent
		for i := parents[d.Index]; i >= 0; i = parents[i] {
			path = append(path, source.Directive{File: d.File, Index: i})
		}
	}
	return path
}

// mostSamples bounds the variants that one question expands.
const mostSamples = 256

// sampled expands all the variants or, if there are too many, some that have every pair of values.
func (p *program) sampled() (_ []*run, isAll bool) {
	choices, err := p.Template.Choose("", p.Defines...)
	if err != nil {
		return nil, false
	}
	if isAll = choices.AtMost(mostSamples); p.samples != nil {
		return p.samples, isAll
	}
	variants := choices.All()
	if !isAll {
		pairs := choices.Space().Pairs(rand.New(rand.NewPCG(1, 2))) //nolint:gosec // The same question should get the same answer.
		variants = func(yield func(template.Variant) bool) {
			for point := pairs.Next(); point != nil && yield(choices.At(point)); {
				point = pairs.Next()
			}
		}
	}
	for v := range variants {
		if len(p.samples) == mostSamples || p.ctx.Err() != nil {
			break
		}
		if v.Err() == nil {
			r := newRun(v, nil)
			r.sketch.Run()
			p.samples = append(p.samples, r)
		}
	}
	return p.samples, isAll
}

// A run is what one expansion did.
type run struct {
	inspect.Trace
	sketch template.Sketch
	events []event
	// reached says how many events came before each node was first reached.
	reached map[source.Directive]int
}

// An event is a #define or, with no macro, an #undef.
type event struct {
	name  string
	macro *source.Macro
}

func newRun(v template.Variant, forced map[source.Directive]bool) *run {
	r := &run{reached: map[source.Directive]int{}}
	for m := range v.AllMacros() {
		r.events = append(r.events, event{m.Name, m})
	}
	r.sketch = template.Sketch{Variant: v, Forced: forced, Observer: r, Reach: func(d source.Directive) {
		if _, ok := r.reached[d]; !ok {
			r.reached[d] = len(r.events)
		}
	}}
	return r
}

// Define implements template.Observer.
func (r *run) Define(_ source.Directive, name string, m *source.Macro, overruled bool) {
	if !overruled {
		r.events = append(r.events, event{name, m})
	}
}

// macroAt returns what a name is at a node, or just after it if that is its #define. The zero node stands for the end.
func (r *run) macroAt(name string, d source.Directive) (_ *source.Macro, isReached bool) {
	count := len(r.events)
	if d.File != nil {
		before, ok := r.reached[d]
		if !ok {
			return nil, false
		}
		if d.Kind() == source.Define && before < count && r.events[before].name == name {
			before++
		}
		count = before
	}
	for _, e := range slices.Backward(r.events[:count]) {
		if e.name == name {
			return e.macro, true
		}
	}
	return nil, true
}

// A cursor is a place in a file, as a part of the template that the file is shown in.
type cursor struct {
	// The program and the file are nil if the text is in no template that loads.
	*program
	file *source.File

	snapshot *workspace.Snapshot
	text     *document.Text
	offset   int
	word     document.Location // the one that it touches, which may be empty
	newName  string            // what a rename is to make of the word
}

func newCursor(ctx context.Context, s *workspace.Snapshot, text *document.Text, offset int) *cursor {
	start := wordStart(text.Code, offset)
	c := &cursor{snapshot: s, text: text, offset: offset, word: text.At(start, source.WordEnd(text.Code, start))}
	for _, root := range s.Roots(text.Path) {
		if p := newProgram(ctx, s.Program(root)); p != nil && p.file(text.Path) != nil {
			c.program, c.file = p, p.file(text.Path)
			break
		}
	}
	return c
}

func (c *cursor) place() source.Place { return source.Place{File: c.file, Offset: c.word.Start} }

func wordStart(text string, end int) int {
	for end > 0 && source.InWord(text[end-1]) {
		end--
	}
	return end
}

// before returns the text up to an offset, without the blank space at its end.
func before(text string, offset int) string { return strings.TrimRight(text[:offset], " \t\n") }

// followsDot reports whether the word at an offset is a member. The two dots of a #for are no access.
func followsDot(text string, offset int) bool {
	rest := before(text, offset)
	if !strings.HasSuffix(rest, ".") || strings.HasSuffix(rest, "..") {
		return false
	}
	// A dot at the end of an earlier line may be the full stop of a comment.
	return !strings.Contains(text[len(rest):offset], "\n") || !strings.Contains(rest[strings.LastIndexByte(rest, '\n')+1:], "//")
}

// nodeAt returns the directive or the run of text that holds a place, if one does.
func nodeAt(place source.Place) (source.Directive, bool) {
	if place.File.Len() == 0 {
		return source.Directive{}, false
	}
	d := place.File.DirectiveAt(place.Offset)
	return d, d.Span().Start <= place.Offset && (place.Offset < d.Span().End || place.Offset == len(place.File.Text))
}

// declarationAt returns the //# line that holds a place, if one does.
func declarationAt(place source.Place) (source.Span, bool) {
	lines := place.File.DeclarationLines
	i, _ := slices.BinarySearchFunc(lines, place.Offset, func(line source.Span, offset int) int { return line.End - offset })
	if i == len(lines) || lines[i].Start > place.Offset {
		return source.Span{}, false
	}
	return lines[i], source.IsDeclaration(place.File.Text[lines[i].Start:lines[i].End])
}
