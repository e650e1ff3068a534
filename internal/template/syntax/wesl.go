package syntax

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// NewModule decodes the bytes of a WESL module. It has no nodes until an [Outliner] gives it some.
func NewModule(name, text string) (*File, *diag.Diagnostic) {
	f := &File{Name: name, IsWESL: true}
	if err := f.decode(text); err != nil {
		return nil, err
	}
	return f, nil
}

// An Outliner describes the conditions of a WESL module as directives, in the order of the source.
// Each @if is an If, and the end of its chain is an Endif that has no text.
type Outliner struct{ scanner scanner }

// NewOutliner starts on a module that has the given number of branches.
func NewOutliner(f *File, branches int) *Outliner {
	// A branch and its end may each follow some text.
	f.Nodes = make([]Node, 0, 4*branches+1)
	return &Outliner{scanner{File: f}}
}

func (o *Outliner) add(kind Kind, whole, argument Span) Directive {
	s := &o.scanner
	s.endText(whole.Start)
	n := s.add(kind, int32(whole.Start))
	n.Start, n.End, n.after = int32(argument.Start), int32(argument.End), int32(whole.End)
	n.hasComments = strings.Contains(s.Text[n.Start:n.End], "/")
	s.textStart = whole.End
	_ = s.link(kind, Place{s.File, whole.Start}) // The linker has matched the branches, and the parser has bounded their depth.
	return Directive{s.File, len(s.Nodes) - 1}
}

// Branch adds an If, an Elif or an Else.
func (o *Outliner) Branch(kind Kind, attribute, condition Span) Directive {
	return o.add(kind, attribute, condition)
}

// End ends the innermost chain of branches.
func (o *Outliner) End(offset int) { o.add(Endif, Span{offset, offset}, Span{offset, offset}) }

// Finish adds the text after the last branch.
func (o *Outliner) Finish() { o.scanner.endText(len(o.scanner.Text)) }
