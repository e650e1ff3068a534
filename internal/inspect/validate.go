package inspect

import (
	"cmp"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// A problem is an error or a warning about a range of expanded code. It belongs to no variant yet,
// so all the variants with that code can share it.
type problem struct {
	start, end int
	severity   diag.Severity
	kind       diagnostic.Kind
	subject    string
	message    string
	notes      []wgsl.Note
}

// locate leads the problem back to the template of one variant.
func (p problem) locate(origins *template.SourceMap) *diag.Diagnostic {
	d := origins.DiagnoseRange(p.start, p.end, p.message)
	d.Severity, d.Kind, d.Subject = p.severity, p.kind, p.subject
	for _, note := range p.notes {
		located := origins.Diagnose(int(note.Start), note.Message)
		d.Related = append(d.Related, diagnostic.Related{Position: located.Position, Message: located.Message})
	}
	if line := []rune(d.SourceLine); strings.HasPrefix(p.message, "unexpected character U+0023") && d.Column > 0 && d.Column <= len(line) {
		d.Message = cmp.Or(syntax.SubstitutionMessage(string(line[d.Column-1:])), d.Message)
	}
	return d
}

// problemsOf converts an error from the WGSL front end. The result has at least one element.
func problemsOf(err error) []problem {
	list, _ := errors.AsType[wgsl.Errors](err)
	if one, ok := errors.AsType[*wgsl.Error](err); ok {
		list = wgsl.Errors{one}
	}
	if len(list) == 0 {
		return []problem{{start: -1, severity: diag.Error, message: err.Error()}}
	}
	return each(list, func(e *wgsl.Error) problem {
		p := problem{start: e.Offset, end: e.End, severity: diag.Error, message: e.Message, notes: e.Notes}
		switch e.Severity {
		case wgsl.SeverityWarning:
			p.severity, p.kind = diag.Warning, diagnostic.DiagnosticFilter
		case wgsl.SeverityInfo:
			p.severity, p.kind = diagnostic.Info, diagnostic.DiagnosticFilter
		}
		if e.Undeclared != "" {
			p.kind, p.subject = diagnostic.UndeclaredName, strings.Clone(e.Undeclared) // The clone lets the code be freed.
		}
		return p
	})
}

// validate returns the errors in the code or, if there are none, its module and its warnings.
func validate(code string) (*wgsl.Module, []problem) {
	m, err := parse(code)
	if err != nil {
		return nil, firstProblems(problemsOf(err))
	}
	return m, warningsOf(m)
}

func warningsOf(m *wgsl.Module) []problem {
	problems := beyondDefaultLimits(m)
	if m.Warnings != nil {
		problems = append(problems, problemsOf(m.Warnings)...)
	}
	return firstProblems(problems)
}

// firstProblems bounds the work for a variant that is wrong all over.
func firstProblems(problems []problem) []problem {
	const most = 100
	return problems[:min(len(problems), most)]
}

// A validator remembers its results by the hash of the code, since variants often share their code.
type validator struct {
	results sync.Map
	count   atomic.Int64
}

func (v *validator) problems(code string) []problem {
	const mostKept = 50_000
	key := xxh3.HashString128(code)
	if known, ok := v.results.Load(key); ok {
		return known.([]problem)
	}
	var problems []problem
	if err := borrow(code, func(m *wgsl.Module) { problems = warningsOf(m) }); err != nil {
		problems = firstProblems(problemsOf(err))
	}
	if v.count.Add(1) <= mostKept {
		v.results.Store(key, problems)
	}
	return problems
}
