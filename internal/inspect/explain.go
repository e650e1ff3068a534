package inspect

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/explanation"
)

type explainer struct {
	*explanation.Explanation
	Trace
	reads    []string
	outlines map[*syntax.File]Outline
	branches map[branchOutcome]*explanation.Branch
	seen     map[definition]bool
}

type branchOutcome struct {
	directive syntax.Directive
	taken     bool
}

type definition struct {
	directive syntax.Directive
	name      string
}

// Explain follows the expansion of v. If that fails, it explains as far as the error, and returns both.
func Explain(v template.Variant) (*explanation.Explanation, error) {
	t := v.Template()
	e := explainer{
		Explanation: &explanation.Explanation{File: t.Root().Name, Variant: v.Label(), Macros: []explanation.Macro{}, Branches: []*explanation.Branch{}},
		outlines:    map[*syntax.File]Outline{}, branches: map[branchOutcome]*explanation.Branch{}, seen: map[definition]bool{},
	}
	for _, m := range v.Macros() {
		event := explanation.Macro{Name: m.Head(), Value: m.Value, From: "-D"}
		if slices.ContainsFunc(t.Axes(), func(a *template.Axis) bool { return a.IsFeature && a.Name == m.Name }) {
			event.From = "--variant or -D"
		} else if at := m.Place; at.File != nil {
			line, _, _ := strings.Cut(at.File.Text[at.Offset:], "\n")
			event.From, event.At = strings.Fields(line)[0], lineAt(at)
		} else if slices.ContainsFunc(t.Params(), func(p *template.Param) bool { return p.Name == m.Name }) {
			event.From = "--variant or -D"
		}
		e.Macros = append(e.Macros, event)
	}
	_, warnings, err := v.Expand(&e)
	e.Warnings = warnings
	if !t.Declares() {
		var r reach
		r.add(v, &Outcome{Trace: e.Trace})
		e.Inputs, e.Draft = draft(newNames(t, &r))
	}
	return e.Explanation, err
}

func (e *explainer) Read(name string, m *syntax.Macro) {
	const most = 12
	if len(e.reads) == most {
		return
	}
	fact := name + " is not defined"
	if m != nil && m.Value == "" {
		fact = name + " is defined"
	} else if m != nil {
		fact = m.Head() + " = " + diag.Clip(m.Value)
	}
	if !slices.Contains(e.reads, fact) {
		e.reads = append(e.reads, fact)
	}
}

func (e *explainer) Branch(d syntax.Directive, taken bool) {
	event := e.branches[branchOutcome{d, taken}]
	if event == nil {
		event = &explanation.Branch{At: lineAt(d.Place()), Directive: d.String(), Taken: taken, Because: e.reasons(d)}
		if e.outlines[d.File].Parent == nil {
			e.outlines[d.File] = OutlineOf(d.File)
		}
		for parents, i := e.outlines[d.File].Parent, d.Index; parents[i] >= 0; i = parents[i] {
			event.Depth++
		}
		e.branches[branchOutcome{d, taken}], e.Branches = event, append(e.Branches, event)
	}
	event.Times++
	e.reads = e.reads[:0]
}

func (e *explainer) reasons(d syntax.Directive) []string {
	if d.Kind() == syntax.Else {
		return []string{"no earlier branch holds"}
	}
	reasons := append([]string{}, e.reads...)
	for _, test := range d.Tests() {
		if test.Right { // a spelling to compare with, not a macro that is missing
			reasons = slices.DeleteFunc(reasons, func(fact string) bool { return fact == test.Name+" is not defined" })
		}
	}
	// Nor is the name that a macro stands for.
	for _, fact := range e.reads {
		if _, value, ok := strings.Cut(fact, " = "); ok {
			reasons = slices.DeleteFunc(reasons, func(fact string) bool { return fact == value+" is not defined" })
		}
	}
	return reasons
}

func (e *explainer) Define(d syntax.Directive, name string, m *syntax.Macro, overruled bool) {
	if e.seen[definition{d, name}] {
		return
	}
	e.seen[definition{d, name}] = true
	event := explanation.Macro{Name: name, From: d.Kind().String(), At: lineAt(d.Place()), Overruled: overruled}
	if m != nil {
		event.Name, event.Value = m.Head(), m.Value
	}
	e.Macros = append(e.Macros, event)
}

func lineAt(p syntax.Place) explanation.Line {
	number, _ := p.Line()
	return explanation.Line{File: p.File.Name, Number: number}
}
