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
type Outliner struct {
	File    *File
	scanner scanner
}

func (o *Outliner) add(kind Kind, whole, argument Span) Directive {
	s := &o.scanner
	s.File = o.File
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
func (o *Outliner) Finish() {
	o.scanner.File = o.File
	o.scanner.endText(len(o.File.Text))
}
