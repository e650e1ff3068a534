package template

import (
	"errors"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
)

// This file has what an editor needs: templates of unsaved text, and expansions that pass over mistakes.

// A Reader returns the bytes of the file at one of the operating system's paths.
type Reader func(path string) (string, error)

// ReadFile is the Reader of the operating system's own files.
func ReadFile(path string) (string, error) { return new(fileSet).read(path) }

// Load is [Load] on the reader's files.
func (r Reader) Load(path string, includeDirs []string) (*Template, error) {
	return (&Template{files: fileSet{reader: r}}).load(path, includeDirs)
}

// LoadLeniently is Load, but it links WESL whatever its mistakes. Only a [Sketch] can expand the result.
func (r Reader) LoadLeniently(path string, includeDirs []string) (*Template, error) {
	return (&Template{files: fileSet{reader: r, isLenient: true}}).load(path, includeDirs)
}

// Modules is [ModuleFiles] on the reader's files.
func (r Reader) Modules() wesl.Files { return moduleFiles{&fileSet{reader: r, isWESL: true}} }

// Sidecar returns the template's file of declarations, or nil.
func (t *Template) Sidecar() *syntax.File { return t.sidecar }

// A Sketch is an expansion that nothing but a limit stops. A directive that fails does nothing, and
// text in which a macro fails stays as it is.
type Sketch struct {
	Variant Variant
	// Forced holds # branches and loops that are entered whatever their conditions say.
	Forced map[syntax.Directive]bool
	// Observer and Reach may be nil. Reach is told of each node that is carried out or tested.
	Observer Observer
	Reach    func(syntax.Directive)
}

// Run expands the sketch for the sake of its observers.
func (s *Sketch) Run() { s.run(nil) }

// Map expands the sketch, and returns its code with the way back to the template.
func (s *Sketch) Map() *SourceMap {
	m := &SourceMap{Variant: s.Variant}
	m.once.Do(func() {
		m.mapped = new(mapped)
		s.run(m.mapped)
	})
	return m
}

func (s *Sketch) run(m *mapped) {
	x := newExpander(s.Variant.template)
	defer x.release()
	if x.sketch, x.observer = s, s.Observer; m != nil {
		x.origins = &m.origins
	}
	if err := x.expand(s.Variant.variant); m != nil && err == nil {
		m.code = string(x.out)
		m.lineStarts = syntax.LineStarts(m.code)
	} else if m != nil {
		m.origins = nil
	}
}

// attempt runs a step, and reports whether it succeeded. If not, it undoes what the step left half done.
func (x *expander) attempt(step func()) (succeeded bool) {
	frame, nesting, loops, written := x.frame, x.nesting, len(x.loops), len(x.out)
	var err *diag.Diagnostic
	func() {
		defer catch(&err)
		step()
	}()
	if err == nil {
		return true
	}
	if x.charge(100 * workCall); errors.Is(err, ErrLimit) {
		x.failWith(err)
	}
	x.frame, x.nesting, x.loops, x.out = frame, nesting, x.loops[:loops], x.out[:written]
	x.depth, x.pending, x.stack, x.scratch = 0, 0, x.stack[:0], x.scratch[:0]
	x.charge(len(x.symbols))
	for i := range x.symbols {
		x.symbols[i].active = false
	}
	for x.origins != nil && len(*x.origins) > 0 && (*x.origins)[len(*x.origins)-1].out >= written {
		*x.origins = (*x.origins)[:len(*x.origins)-1]
	}
	return false
}

func (x *expander) runSketch(f *syntax.File, i, end int) {
	for ; i < end; i++ {
		d, n := syntax.Directive{File: f, Index: i}, &f.Nodes[i]
		if d.IsBranch() {
			i = x.sketchChain(d)
			continue
		}
		if x.sketch.Reach != nil {
			x.sketch.Reach(d)
		}
		if n.Kind == syntax.Assert || n.Kind == syntax.Print {
			x.attempt(func() { x.sketchOperands(f, n) })
			continue
		}
		written := len(x.out)
		succeeded := x.attempt(func() { x.runStrictly(f, i, i+1) })
		switch {
		case n.Kind == syntax.For:
			if x.sketch.Forced[d] && len(x.out) == written {
				x.runSketch(f, i+1, int(n.Next))
			}
			i = int(n.Next)
		case n.Kind == syntax.Text && !succeeded:
			x.copyUpTo(&cursor{text: f.Text[n.Start:n.End]}, int(n.End-n.Start))
		}
	}
}

// sketchOperands makes statements of the expressions of an #assert or a #print, so that their names mean something.
func (x *expander) sketchOperands(f *syntax.File, n *syntax.Node) {
	x.reach(n)
	for _, operand := range x.parsed(f, n).Operands {
		x.charge(workCall + len(operand.Text)*workScanByte)
		x.base = int(n.Start) + operand.Offset
		x.beginReplacement(-1, len(x.out))
		x.write("_ = ")
		x.expandText(operand.Text, syntax.Lex(nil, operand.Text))
		x.beginReplacement(len(operand.Text), len(x.out))
		x.write(";\n")
	}
}

// sketchChain carries out one branch of an #if, or none, and returns the index of the #endif.
func (x *expander) sketchChain(d syntax.Directive) int {
	isForced := false
	for b := d; b.Kind() != syntax.Endif; b = b.Next() {
		x.charge(workNode)
		isForced = isForced || x.sketch.Forced[b]
	}
	for holds := false; d.Kind() != syntax.Endif; d = d.Next() {
		if holds {
			continue
		}
		if x.sketch.Reach != nil {
			x.sketch.Reach(d)
		}
		if holds = x.sketch.Forced[d]; !isForced {
			x.attempt(func() {
				x.reach(d.Node())
				holds = x.test(d.File, d.Node())
			})
		}
		if x.observer != nil {
			x.observer.Branch(d, holds)
		}
		if holds {
			x.runSketch(d.File, d.Index+1, d.Next().Index)
		}
	}
	return d.Index
}

// A Stretch is a range of a variant's code, and the text that it stands for.
type Stretch struct {
	Code   syntax.Span
	File   *syntax.File
	Source syntax.Span
	// IsReplaced says that the text is the use of a macro, or a path of WESL. Otherwise the code is a copy of it.
	IsReplaced bool
}

func (m *SourceMap) stretch(i int) Stretch {
	s, end := m.origins[i], len(m.code)
	if i+1 < len(m.origins) {
		end = m.origins[i+1].out
	}
	text := s.frame.file.Text
	after := min(s.source+end-s.out, len(text))
	if s.replaced {
		// The text that follows a macro starts after its arguments, if it has any.
		after = syntax.WordEnd(text, s.source)
		if next := m.origins[i+1:]; len(next) > 0 && next[0].frame == s.frame && !s.frame.file.IsWESL {
			after = max(after, min(next[0].source, nodeEnd(s.frame.file, s.source)))
		}
		for s.frame.file.IsWESL && len(text) > after+2 && text[after:after+2] == "::" {
			after = syntax.WordEnd(text, after+2)
		}
	}
	return Stretch{syntax.Span{Start: s.out, End: end}, s.frame.file, syntax.Span{Start: s.source, End: after}, s.replaced}
}

func nodeEnd(f *syntax.File, offset int) int { return f.DirectiveAt(offset).Span().End }

// StretchAt returns the stretch that holds an offset of the code. Its File is nil if there is none.
func (m *SourceMap) StretchAt(offset int) Stretch {
	if _, ok := m.segment(offset); !ok {
		return Stretch{}
	}
	i, _ := m.origins.at(offset)
	return m.stretch(i)
}

// StretchOf returns the first stretch that stands for the byte at a place. Its File is nil if there is none.
func (m *SourceMap) StretchOf(place syntax.Place) Stretch {
	m.build()
	for i, s := range m.origins {
		if s.frame.file == place.File && s.source <= place.Offset {
			if found := m.stretch(i); place.Offset < found.Source.End {
				return found
			}
		}
	}
	return Stretch{}
}
