package prewgsl

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// own checks that v is a variant of t, and gives the zero Variant its meaning.
func (t *Template) own(v Variant) (template.Variant, error) {
	if v.inner().IsZero() {
		return t.inner().Variant("")
	}
	if owner := v.inner().Template(); owner != t.inner() {
		return template.Variant{}, fmt.Errorf("prewgsl: cannot expand %s with a variant of another template (%s)", t.Name(), owner.Root().Name)
	}
	return v.inner(), nil
}

// Expand returns the code of a variant of t. The zero Variant stands for t.Variant("").
// It only preprocesses: [Template.Check] and [Template.Reflect] say whether the code is valid WGSL.
func (t *Template) Expand(v Variant) (*Source, error) { return t.Rewrite(v, Form{}) }

// Lower returns the code of a variant rewritten in plain WGSL that needs no optional language
// feature, whatever device it is for. It is [Template.Rewrite] with only Form.Lower set.
func (t *Template) Lower(v Variant) (*Source, error) { return t.Rewrite(v, Form{Lower: true}) }

// Form says what [Template.Rewrite] does to a variant's code after it is expanded.
type Form struct {
	Lower  bool // rewrite the shader in plain WGSL that needs no optional language feature
	Prune  bool // drop the declarations that no entry point reaches
	Minify bool // prune, and strip comments and spaces
}

// Rewrite expands a variant and returns its code in the given form. Every form but the zero one
// needs valid WGSL, and otherwise fails with the first error in the code.
func (t *Template) Rewrite(v Variant, form Form) (*Source, error) {
	own, err := t.own(v)
	if err != nil {
		return nil, err
	}
	code, err := inspect.Rewrite(own, inspect.Form(form))
	if err != nil {
		return nil, withWarnings(err, code.Warnings)
	}
	return newSource(own, code), nil
}

// withWarnings adds the first few warnings to an error as notes, since they often explain it.
func withWarnings(err error, warnings []Diagnostic) error {
	const most = 5
	d, ok := errors.AsType[*Diagnostic](err)
	if !ok || len(warnings) == 0 {
		return err
	}
	noted := *d
	noted.Notes = slices.Clip(d.Notes)
	for _, w := range warnings[:min(len(warnings), most)] {
		noted.Notes = append(noted.Notes, fmt.Sprintf("%s: warning: %s", w.Position, w.Message))
	}
	return &noted
}

// Reflect expands and type-checks a variant, and describes its entry points, bindings and types.
// If the code is not valid WGSL, it fails with the first error.
func (t *Template) Reflect(v Variant) (*reflection.Shader, error) {
	own, err := t.own(v)
	if err != nil {
		return nil, err
	}
	return inspect.ReflectVariant(own)
}

// Source is the code of one variant.
type Source struct {
	Text     string
	Warnings []Diagnostic

	origins template.SourceMap
	// expandedOffset leads from rewritten text to the expansion. It is nil if Text is the expansion.
	expandedOffset func(int) int
}

func newSource(v template.Variant, code inspect.Rewritten) *Source {
	return &Source{Text: code.Text, Warnings: code.Warnings, origins: template.SourceMap{Variant: v}, expandedOffset: code.ExpandedOffset}
}

// Origin returns where a line and column of Text were written, or the zero Position if there is no
// such line. What a macro produced leads to the place where it was used, and what lowering produced
// leads to the code that it replaces.
func (s *Source) Origin(line, col int) Position {
	if s.expandedOffset == nil {
		return s.origins.Origin(line, col)
	}
	if place := s.origins.Place(s.inExpansion(template.OffsetOf(s.Text, line, col))); place.File != nil {
		return place.Position()
	}
	return Position{}
}

// Diagnose turns a message about a byte offset of Text into an error about the template.
// An offset of -1 means the whole shader.
func (s *Source) Diagnose(offset int, message string) *Diagnostic {
	return s.origins.Diagnose(s.inExpansion(offset), message)
}

func (s *Source) inExpansion(offset int) int {
	switch {
	case s.expandedOffset == nil:
		return offset
	case offset < 0 || offset > len(s.Text):
		return -1
	}
	return s.expandedOffset(offset)
}
