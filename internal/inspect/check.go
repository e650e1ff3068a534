package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// Finding is one error or warning, for all the variants that have it. prewgsl.Finding documents its fields.
type Finding struct {
	diag.Diagnostic
	Condition string
	Variants  int
	Example   string
}

// Checker validates templates. Its zero value is ready to use.
type Checker struct {
	// Rule, if set, is given each valid variant with its code and its module, from several
	// goroutines at once. The errors that it returns are reported with the checker's own.
	Rule func(v template.Variant, code Rewritten, m *wgsl.Module) []error
	// Each, if set, sees every variant's outcome, in order.
	Each func(template.Variant, *Outcome)

	// Variants counts the variants so far.
	Variants int

	validator validator
	findings  []Finding
	branches  branchLog
}

// A group gathers the diagnostics that variants have at one place. They are one finding even if their
// messages differ, since that is often only in the name of a type.
type group struct {
	first    *diag.Diagnostic
	example  string
	variants []int
	wordings []wording
}

type wording struct {
	message  string
	variants []int
}

// A groupKey says which diagnostics of different variants are the same finding.
type groupKey struct {
	position diag.Position
	severity diag.Severity
	kind     diagnostic.Kind
	limit    string // One entry point can be over several limits.
}

func keyOf(d *diag.Diagnostic) groupKey {
	key := groupKey{position: d.Position, severity: d.Severity}
	// A name that is undeclared in one variant and of the wrong type in another is still one mistake.
	if d.Kind != diagnostic.UndeclaredName {
		key.kind = d.Kind
	}
	if d.Kind == diagnostic.OverLimit {
		key.limit = d.Subject
	}
	return key
}

const (
	mostWordings = 4
	mostGroups   = 1000
)

func addOnce(variants []int, v int) []int {
	if n := len(variants); n > 0 && variants[n-1] == v {
		return variants
	}
	return append(variants, v)
}

func (g *group) add(variant int, message string) {
	g.variants = addOnce(g.variants, variant)
	i := slices.IndexFunc(g.wordings, func(w wording) bool { return w.message == message })
	if i < 0 && len(g.wordings) < mostWordings {
		i, g.wordings = len(g.wordings), append(g.wordings, wording{message: message})
	}
	if i >= 0 {
		g.wordings[i].variants = addOnce(g.wordings[i].variants, variant)
	}
}

// A survey is the check of one template.
type survey struct {
	Selection
	space   *Space
	groups  []*group
	byPlace map[groupKey]*group
	reach   reach
	label   string // of the first variant
}

// errStoppedAtLimit stops a survey whose variants run into a limit, which takes each of them a long time.
var errStoppedAtLimit = errors.New("the check stopped at a limit")

// Check validates the selected variants of one template. It fails only if the context ends.
func (c *Checker) Check(ctx context.Context, selection Selection) error {
	s := survey{Selection: selection, space: NewSpace(selection.Template), byPlace: map[groupKey]*group{}}
	examine := func(v template.Variant) *Outcome {
		if ctx.Err() != nil {
			return nil
		}
		return c.examine(v)
	}
	err := InOrder(s.Variants, examine, func(v template.Variant, o *Outcome) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.Variants++
		if c.Each != nil {
			c.Each(v, o)
		}
		return s.add(v, o)
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	names := newNames(selection.Template, &s.reach)
	for _, g := range s.groups {
		finding := s.summarize(g)
		if finding.Kind == diagnostic.UndeclaredName {
			names.addHints(&finding.Diagnostic, finding.Subject)
		}
		if err != nil && errors.Is(g.first, template.ErrLimit) {
			finding.Notes = append(finding.Notes, "the check of this template stopped here")
		}
		c.findings = append(c.findings, finding)
	}
	if err == nil {
		for _, warning := range s.lint(names, &c.branches) {
			c.findings = append(c.findings, Finding{Diagnostic: *warning})
		}
	}
	return nil
}

// Refuse records an error that kept a template from being checked.
func (c *Checker) Refuse(t *template.Template, err error) {
	d, ok := errors.AsType[*diag.Diagnostic](err)
	if !ok {
		d = &diag.Diagnostic{Position: diag.Position{File: t.Root().Name}, Severity: diag.Error, Message: err.Error()}
	}
	c.findings = append(c.findings, Finding{Diagnostic: *d})
}

// Findings returns what was found in all the templates: warnings, then errors, so that those end up on screen.
func (c *Checker) Findings() []Finding {
	all := append([]Finding{}, c.findings...)
	for _, warning := range c.branches.neverTaken() {
		all = append(all, Finding{Diagnostic: *warning})
	}
	slices.SortStableFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	// Templates that share an include would each repeat a warning about it.
	return slices.CompactFunc(all, func(a, b Finding) bool {
		return a.Severity == diag.Warning && a.Position == b.Position && a.Message == b.Message && a.Variant == b.Variant
	})
}

// examine expands and validates a variant.
func (c *Checker) examine(v template.Variant) *Outcome {
	o := new(Outcome)
	code, warnings, err := v.Expand(&o.Trace)
	for i := range warnings {
		o.Diagnostics = append(o.Diagnostics, &warnings[i])
	}
	if err != nil {
		o.Diagnostics = append(o.Diagnostics, asDiagnostic(v, err))
		return o
	}
	o.Expanded = true
	var problems []problem
	var m *wgsl.Module
	if c.Rule == nil {
		problems = c.validator.problems(code)
	} else {
		m, problems = validate(code)
	}
	origins := template.SourceMap{Variant: v}
	for _, p := range problems {
		o.Diagnostics = append(o.Diagnostics, p.locate(&origins))
	}
	if m == nil {
		return o
	}
	for _, err := range c.Rule(v, Rewritten{Text: code, Warnings: slices.Clone(warnings)}, m) {
		if err != nil {
			o.Diagnostics = append(o.Diagnostics, asDiagnostic(v, err))
		}
	}
	return o
}

func (s *survey) add(v template.Variant, o *Outcome) error {
	number := s.space.Add(v)
	if number == 0 {
		s.label = v.Label()
	}
	s.reach.add(v, o)
	var stop error
	for _, d := range o.Diagnostics {
		key := keyOf(d)
		g := s.byPlace[key]
		if g == nil {
			if len(s.groups) >= mostGroups && (d.Severity == diag.Warning || len(s.groups) >= 2*mostGroups) {
				continue
			}
			g = &group{first: d, example: v.Name()}
			s.byPlace[key], s.groups = g, append(s.groups, g)
		}
		if g.add(number, d.Message); errors.Is(d, template.ErrLimit) {
			stop = errStoppedAtLimit
		}
	}
	return stop
}

func (s *survey) summarize(g *group) Finding {
	f := Finding{Diagnostic: *g.first, Condition: s.space.Describe(g.variants), Variants: len(g.variants), Example: g.example}
	f.Notes = slices.Clone(f.Notes)
	switch {
	case s.space.size == 1:
		f.Variant = s.label
	case f.Condition == "":
		f.Variant = fmt.Sprintf("all %d", s.space.size)
	default:
		f.Variant = fmt.Sprintf("%s (%d of %d)", f.Condition, len(g.variants), s.space.size)
	}
	for i, w := range g.wordings {
		switch partial := len(w.variants) < len(g.variants); {
		case i == 0 && partial:
			f.Notes = append(f.Notes, "that wording is for "+s.space.Describe(w.variants))
		case partial:
			f.Notes = append(f.Notes, "for "+s.space.Describe(w.variants)+": "+w.message)
		case i > 0:
			f.Notes = append(f.Notes, "also: "+w.message)
		}
	}
	return f
}
