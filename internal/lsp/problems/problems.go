// Package problems checks the templates that the open files are a part of, and keeps what it finds up to date.
package problems

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// Problem is a finding of one template, at a range of some text.
type Problem struct {
	document.Location
	Severity diag.Severity
	Kind     diagnostic.Kind
	Message  string
	Notes    []string
	Related  []Related
	// Root is the template, Variant says which of its variants have the problem, and Example names one.
	Root, Variant, Example string
	// HasExample tells WESL's default variant, whose name is empty, from a problem of no variant.
	HasExample bool

	lacksConstant bool
}

// Related is another place that explains a problem.
type Related struct {
	document.Location
	Message string
}

// budget is the time that a template with over 4,096 variants gets after its pairs and branches.
const budget = 250 * time.Millisecond

// check returns the problems of some variants. It fails only if the context ends.
func check(ctx context.Context, p *workspace.Program, selection inspect.Selection, keep func(*inspect.Finding) bool) (all []Problem, err error) {
	checker := inspect.Checker{Budget: budget}
	if err := checker.Check(ctx, selection); err != nil {
		return nil, err
	}
	for _, f := range checker.Findings() {
		if f.Variant == p.Variant.Label() {
			f.Variant = p.Describe(p.Variant)
		}
		if keep(&f) {
			all = append(all, convert(p, &f)...)
		}
	}
	return all, nil
}

// ofChosen returns the problems of the chosen variant. One variant is no evidence on the template as a whole.
func ofChosen(ctx context.Context, p *workspace.Program) ([]Problem, error) {
	return check(ctx, p, inspect.Listed(p.Template, []template.Variant{p.Variant}), func(f *inspect.Finding) bool {
		return f.Variants > 0
	})
}

// refusal returns the problems of a template that cannot be checked.
func refusal(p *workspace.Program, err error) (all []Problem) {
	f := inspect.Finding{Diagnostic: diag.Diagnostic{Severity: diag.Error, Message: err.Error()}}
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		f.Diagnostic = *d
	}
	// WESL lists further syntax errors beside the first, and each deserves its own mark.
	f.Related = slices.DeleteFunc(slices.Clone(f.Related), func(r diagnostic.Related) bool {
		message, isError := strings.CutPrefix(r.Message, "also: ")
		if isError {
			all = append(all, convert(p, &inspect.Finding{Diagnostic: diag.Diagnostic{Position: r.Position, Severity: diag.Error, Message: message}})...)
		}
		return isError
	})
	return append(convert(p, &f), all...)
}

// locate returns the range between two positions or, with no end, the token at the first.
func locate(p *workspace.Program, start, end diag.Position) (document.Location, bool) {
	text := p.Text(start.File)
	if text == nil {
		return document.Location{}, false
	}
	from := text.OffsetOf(start.Line, start.Column)
	if end.Line == 0 {
		return text.At(from, syntax.Place{File: &syntax.File{Text: text.Code}, Offset: from}.TokenEnd().Offset), true
	}
	return text.At(from, max(from, text.OffsetOf(end.Line, end.Column))), true
}

// convert returns the problem of a finding. An error in an include is marked at the template's #include too.
func convert(p *workspace.Program, f *inspect.Finding) (all []Problem) {
	problem := Problem{Severity: f.Severity, Kind: f.Kind, Message: f.Message, Notes: f.Notes, Root: p.Root, Variant: f.Variant, Example: f.Example}
	problem.HasExample, problem.lacksConstant = f.Variants > 0, errors.Is(f.Cause, template.ErrNoConstant)
	relate := func(position diag.Position, message string) {
		if at, ok := locate(p, position, diag.Position{}); ok {
			problem.Related = append(problem.Related, Related{at, message})
		}
	}
	for _, r := range f.Related {
		relate(r.Position, r.Message)
	}
	for _, position := range f.IncludedFrom {
		relate(position, "included from here")
	}
	outer := problem
	var hasPlace bool
	if problem.Location, hasPlace = locate(p, f.Position, f.End); hasPlace {
		all, outer.Related = append(all, problem), []Related{{problem.Location, f.Message}}
		if f.IncludedFrom == nil || f.Severity != diag.Error {
			return all
		}
	}
	position := diag.Position{File: p.Root}
	if len(f.IncludedFrom) > 0 {
		position = f.IncludedFrom[len(f.IncludedFrom)-1]
	}
	if f.File != "" {
		outer.Message = "in " + diag.Position{File: filepath.Base(f.File), Line: f.Line, Column: f.Column}.String() + ": " + f.Message
	}
	if outer.Location, hasPlace = locate(p, position, diag.Position{}); hasPlace {
		all = append(all, outer)
	}
	return all
}

// A mover follows locations from earlier versions of their texts to those of a snapshot.
type mover struct {
	snapshot *workspace.Snapshot
	changes  map[*document.Text]document.Change
}

// move reports false if the location's line has been edited.
func (m *mover) move(l *document.Location) bool {
	now := m.snapshot.Text(l.Path)
	if now == l.Text || now == nil {
		return now != nil
	}
	change, ok := m.changes[l.Text]
	if !ok {
		change = document.Compare(l.Code, now.Code)
		m.changes[l.Text] = change
	}
	switch shift := change.NewEnd - change.OldEnd; {
	case l.End < change.Start:
		*l = now.At(l.Start, l.End)
	case l.Start > change.OldEnd:
		*l = now.At(l.Start+shift, l.End+shift)
	default:
		return false
	}
	return true
}

// moved returns the problems that the edits since have not touched, at their new places.
func (m *mover) moved(problems []Problem) (kept []Problem) {
	for _, p := range problems {
		if !m.move(&p.Location) {
			continue
		}
		related := p.Related
		p.Related = nil
		for _, r := range related {
			if m.move(&r.Location) {
				p.Related = append(p.Related, r)
			}
		}
		kept = append(kept, p)
	}
	return kept
}

// without returns the problems that do not start where one of the others does.
func without(problems, others []Problem) []Problem {
	type key struct {
		path     string
		start    int
		severity diag.Severity
	}
	taken := map[key]bool{}
	for _, p := range others {
		taken[key{p.Path, p.Start, p.Severity}] = true
	}
	return slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool { return taken[key{p.Path, p.Start, p.Severity}] })
}
