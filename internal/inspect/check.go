package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
)

// Finding is one fault or warning, for all the variants that have it.
type Finding struct {
	diag.Diagnostic
	// Condition describes those variants, and is empty if they all have it.
	Condition string `json:"condition,omitempty"`
	Variants  int    `json:"variants,omitempty"`
	// Example is the name of the first of them.
	Example string `json:"example,omitempty"`
}

// Checker validates templates. Its zero value is ready to use.
type Checker struct {
	// Compile, if set, is also asked to build each entry point of each valid variant.
	Compile func(template.Variant, Pipeline) error
	// Each, if set, sees every variant's outcome, in order.
	Each func(template.Variant, *Outcome)

	// Variants counts the variants so far.
	Variants int

	judge    judge
	findings []Finding
	branches branchLog
}

// A group gathers what variants say about one place. Its wordings often differ only in a type's name.
type group struct {
	first      *diag.Diagnostic
	example    string
	undeclared string
	variants   []int
	wordings   []wording
}

type wording struct {
	message  string
	variants []int
}

type groupKey struct {
	position diag.Position
	severity diag.Severity
	limit    string // warnings about one entry point are different faults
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

// errHopeless stops a survey whose variants run into a limit, which takes each of them a long time.
var errHopeless = errors.New("hopeless")

// Check validates the selected variants of one template.
func (c *Checker) Check(selection Selection) {
	s := survey{Selection: selection, space: NewSpace(selection.Template), byPlace: map[groupKey]*group{}}
	err := InOrder(s.Variants, c.examine, func(v template.Variant, o *Outcome) error {
		c.Variants++
		if c.Each != nil {
			c.Each(v, o)
		}
		return s.add(v, o)
	})
	names := newNames(selection.Template, &s.reach)
	for _, g := range s.groups {
		finding := s.summarize(g)
		if g.undeclared != "" {
			names.addHints(&finding.Diagnostic, g.undeclared)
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
}

// Add records an error that kept a template from being checked.
func (c *Checker) Add(err error) {
	d, ok := errors.AsType[*diag.Diagnostic](err)
	if !ok {
		d = &diag.Diagnostic{Severity: diag.Error, Message: err.Error()}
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

func (c *Checker) examine(v template.Variant) *Outcome {
	o, pipelines := c.judge.examine(v)
	if c.Compile == nil {
		return o
	}
	origins := template.SourceMap{Variant: v}
	for _, pipeline := range pipelines {
		if pipeline.obstacle != "" {
			d := origins.Diagnose(pipeline.offset, pipeline.Entry+" was not compiled: "+pipeline.obstacle)
			d.Severity = diag.Warning
			o.Diagnostics = append(o.Diagnostics, d)
		} else if err := c.Compile(v, pipeline); err != nil {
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
		key := groupKey{position: d.Position, severity: d.Severity}
		if d.Severity == diag.Warning {
			_, key.limit, _ = strings.Cut(d.Message, "default limit")
		}
		g := s.byPlace[key]
		if g == nil {
			if len(s.groups) >= mostGroups && (d.Severity == diag.Warning || len(s.groups) >= 2*mostGroups) {
				continue
			}
			g = &group{first: d, example: v.Name(), undeclared: o.undeclared[d]}
			s.byPlace[key], s.groups = g, append(s.groups, g)
		}
		if g.add(number, d.Message); errors.Is(d, template.ErrLimit) {
			stop = errHopeless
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
