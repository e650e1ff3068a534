package inspect

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Explanation says how one variant came about.
type Explanation struct {
	File     string         `json:"file"`
	Variant  string         `json:"variant"`
	Macros   []MacroEvent   `json:"macros"`
	Branches []*BranchEvent `json:"branches"`
	// Inputs and Draft are set for a template with no declarations.
	Inputs []*Input `json:"inputs,omitempty"`
	Draft  []string `json:"draft,omitempty"`
}

// MacroEvent is a macro getting or losing a value.
type MacroEvent struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// From is -D, //#variant, //#param, //#derive, #define or #undef.
	From string `json:"from"`
	At   string `json:"at,omitempty"`
	// Overruled says that it had no effect, because the variant or the caller sets the macro.
	Overruled bool `json:"overruled,omitempty"`
}

// BranchEvent is a condition or a loop that was evaluated.
type BranchEvent struct {
	At        string `json:"at"`
	Directive string `json:"directive"`
	Taken     bool   `json:"taken"`
	// Because holds the macros that it read. In a loop, these are from the first time.
	Because []string `json:"because"`
	Times   int      `json:"times"`

	depth int
}

type explainer struct {
	*Explanation
	Trace
	reads    []string
	outlines map[*syntax.File]Outline
	branches map[branchOutcome]*BranchEvent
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
func Explain(v template.Variant) (*Explanation, []diag.Diagnostic, error) {
	t := v.Template()
	e := explainer{
		Explanation: &Explanation{File: t.Root().Name, Variant: v.Label(), Macros: []MacroEvent{}, Branches: []*BranchEvent{}},
		outlines:    map[*syntax.File]Outline{}, branches: map[branchOutcome]*BranchEvent{}, seen: map[definition]bool{},
	}
	for _, m := range v.Macros() {
		event := MacroEvent{Name: m.Head(), Value: m.Value, From: "-D"}
		if slices.ContainsFunc(t.Axes(), func(a *template.Axis) bool { return a.IsFeature && a.Name == m.Name }) {
			event.From = "--variant or -D"
		} else if at := m.Place; at.File != nil {
			line, _, _ := strings.Cut(at.File.Text[at.Offset:], "\n")
			event.From, event.At = strings.Fields(line)[0], lineOf(at)
		} else if slices.ContainsFunc(t.Params(), func(p *template.Param) bool { return p.Name == m.Name }) {
			event.From = "--variant or -D"
		}
		e.Macros = append(e.Macros, event)
	}
	_, warnings, err := v.Expand(&e)
	if !t.Declares() {
		var r reach
		r.add(v, &Outcome{Trace: e.Trace})
		e.Inputs, e.Draft = draft(newNames(t, &r))
	}
	return e.Explanation, warnings, err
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
		event = &BranchEvent{At: lineOf(d.Place()), Directive: d.String(), Taken: taken, Because: e.reasons(d)}
		if e.outlines[d.File].Parent == nil {
			e.outlines[d.File] = OutlineOf(d.File)
		}
		for parents, i := e.outlines[d.File].Parent, d.Index; parents[i] >= 0; i = parents[i] {
			event.depth++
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
	event := MacroEvent{Name: name, From: d.Kind().String(), At: lineOf(d.Place()), Overruled: overruled}
	if m != nil {
		event.Name, event.Value = m.Head(), m.Value
	}
	e.Macros = append(e.Macros, event)
}

// Write prints the explanation for a reader.
func (e *Explanation) Write(w io.Writer) error {
	table := newTable(w)
	fmt.Fprintf(table, "%s: %s\n", e.File, orDefault(cell(e.Variant)))
	heading := func(title string, rows int) {
		if rows > 0 {
			fmt.Fprintf(table, "\n%s\n", title)
		}
	}
	heading("Macros, in the order they were set", len(e.Macros))
	for _, m := range e.Macros {
		macro, from := m.Name, m.From
		if m.Value != "" {
			macro += " = " + m.Value
		}
		if m.At != "" {
			from += " at " + m.At
		}
		if m.Overruled {
			from += " (no effect: the variant's value wins)"
		}
		fmt.Fprintf(table, "  %s\t%s\n", diag.Clip(cell(macro)), from)
	}
	heading("Branches", len(e.Branches))
	for _, b := range e.Branches {
		verdict := "skipped"
		if b.Taken {
			verdict = "taken"
		}
		if b.Times > 1 {
			verdict += fmt.Sprintf(" %d times", b.Times)
		}
		directive := strings.Repeat("  ", b.depth) + diag.Clip(cell(b.Directive))
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", b.At, verdict, directive, cell(strings.Join(b.Because, ", ")))
	}
	heading("Macros that the template expects from its caller", len(e.Inputs))
	for _, input := range e.Inputs {
		fmt.Fprintf(table, "  %s\t%s at %s\n", input.Name, input.Use, input.At)
	}
	heading("A draft of its declarations, to review and paste into it or into "+e.File+template.SidecarSuffix, len(e.Draft))
	for _, line := range e.Draft {
		fmt.Fprintln(table, cell(line))
	}
	return table.Flush()
}
