package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/space"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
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
	// Each, if set, sees the outcome of each variant that is examined, from the goroutine that called Check.
	Each func(template.Variant, *Outcome)

	// Budget and Limit are as in prewgsl.CheckOptions.
	Budget time.Duration
	Limit  int
	// ListAll makes it examine each variant, in order, however many there are.
	ListAll bool

	// Variants counts the variants so far, and stops at the largest int.
	Variants int
	// Coverage has an element for each template so far.
	Coverage []Coverage

	searchWork int64 // if a test sets it, the work that the searches for branches share
	validator  validator
	findings   []Finding
	branches   branchLog
}

// A group gathers the diagnostics that variants have at one place. They are one finding even if their
// messages differ, since that is often only in the name of a type.
type group struct {
	first    *diag.Diagnostic
	trace    *Trace // of the variant that had it first
	example  string
	rows     space.Rows
	wordings []wording

	stops bool   // it ends the expansion
	trial *trial // nil unless its condition was put to the test
}

type wording struct {
	message string
	rows    space.Rows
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

// withoutGuess drops the name that a message suggests, which changes with what else a variant declares.
func withoutGuess(message string) string {
	message, _, _ = strings.Cut(message, " (did you mean")
	return message
}

func (g *group) add(row int, message string) {
	g.rows.Add(row)
	i := slices.IndexFunc(g.wordings, func(w wording) bool { return withoutGuess(w.message) == withoutGuess(message) })
	if i < 0 && len(g.wordings) < mostWordings {
		i, g.wordings = len(g.wordings), append(g.wordings, wording{message: message})
	}
	if i >= 0 {
		g.wordings[i].rows.Add(row)
	}
}

// A survey is the check of one template.
type survey struct {
	Selection
	*Checker
	ctx      context.Context //nolint:containedctx // A survey lasts for one call.
	table    *space.Table
	groups   []*group
	byPlace  map[groupKey]*group
	reach    reach
	label    string // of the first variant
	coverage Coverage
	// atLimit is set once a variant runs into a limit. That ends the check, since each takes a long time.
	atLimit atomic.Bool

	explored  bool                      // the variants were not listed
	sizes     map[int]*big.Int          // if a row stands for many variants, how many that no other row counts
	undecided map[syntax.Directive]bool // the branches that a variant may take, though none was found
}

func (s *survey) isStopped() bool { return s.atLimit.Load() || s.ctx.Err() != nil }

func (s *survey) hasErrors() bool {
	return slices.ContainsFunc(s.groups, func(g *group) bool { return g.first.Severity == diag.Error })
}

// Check validates the selected variants of one template. It fails only if the context ends.
func (c *Checker) Check(ctx context.Context, selection Selection) error {
	t := selection.Template
	s := &survey{Selection: selection, Checker: c, ctx: ctx, byPlace: map[groupKey]*group{}}
	total, exact := selection.Count()
	s.coverage = Coverage{File: t.Root().Name, Total: total, AtMost: !exact}
	s.explored = !c.ListAll && s.choices != nil && total.Cmp(big.NewInt(int64(min(cmp.Or(c.Limit, mostListed), mostListed)))) > 0
	if s.explored {
		s.table = space.NewTable(axesOf(t))
		s.explore()
	} else {
		s.list()
	}
	names, stopped := newNames(t, &s.reach), s.atLimit.Load()
	for _, g := range s.groups {
		if ctx.Err() != nil {
			break
		}
		finding := s.summarize(g)
		if finding.Kind == diagnostic.UndeclaredName {
			names.addHints(&finding.Diagnostic, finding.Subject, g.trace)
		}
		if stopped && errors.Is(g.first, template.ErrLimit) {
			finding.Notes = append(finding.Notes, "the check of this template stopped here")
		}
		c.findings = append(c.findings, finding)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if !stopped {
		for _, warning := range s.lint(names, &c.branches) {
			c.findings = append(c.findings, Finding{Diagnostic: *warning})
		}
	}
	s.coverage.Examined = s.table.Len()
	c.Coverage = append(c.Coverage, s.coverage)
	c.Variants = saturated(new(big.Int).Add(big.NewInt(int64(c.Variants)), s.coverage.Checked()))
	return nil
}

// list examines each variant, in order.
func (s *survey) list() {
	axes, cellOf := axesOf(s.Template), func(v template.Variant) space.Cell { return space.Cell(v.Point()) }
	if s.choices == nil {
		axes, cellOf = listedAxes(s.Template, s.listed)
	}
	s.table = space.NewTable(axes)
	errStopped := errors.New("stopped")
	examine := func(v template.Variant) *Outcome {
		if s.ctx.Err() != nil {
			return nil
		}
		return s.examine(v, nil)
	}
	s.coverage.Complete = nil == InOrder(s.Selection.Variants, examine, func(v template.Variant, o *Outcome) error {
		if s.ctx.Err() == nil {
			s.add(v, o, cellOf(v))
		}
		if s.isStopped() {
			return errStopped
		}
		return nil
	})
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

// examine expands and validates a variant. Given its choices, it also finds the axes that decided the outcome.
func (c *Checker) examine(v template.Variant, choices *template.Choices) *Outcome {
	o := new(Outcome)
	var code string
	var warnings []diag.Diagnostic
	var err error
	if choices == nil {
		code, warnings, err = v.Expand(&o.Trace)
	} else {
		code, warnings, o.because, err = choices.Expand(v, &o.Trace)
	}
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

// add records the outcome of a variant, which stands for the given cell, and returns its row.
func (s *survey) add(v template.Variant, o *Outcome, cell space.Cell) int {
	if s.Each != nil {
		s.Each(v, o)
	}
	row := s.table.Add(cell)
	if row == 0 {
		s.label = v.Label()
	}
	s.reach.add(v, o)
	for _, d := range o.Diagnostics {
		key := keyOf(d)
		g := s.byPlace[key]
		if g == nil {
			if len(s.groups) >= mostGroups && (d.Severity == diag.Warning || len(s.groups) >= 2*mostGroups) {
				continue
			}
			g = &group{first: d, trace: &o.Trace, example: v.Name(), stops: !o.Expanded && d.Severity == diag.Error}
			s.byPlace[key], s.groups = g, append(s.groups, g)
		}
		if g.add(row, d.Message); errors.Is(d, template.ErrLimit) {
			s.atLimit.Store(true)
		}
	}
	return row
}

// count returns the number of variants that some rows stand for.
func (s *survey) count(rows space.Rows) *big.Int {
	if s.sizes == nil {
		return big.NewInt(int64(rows.Len()))
	}
	sum := new(big.Int)
	for row, size := range s.sizes {
		if rows.Has(row) {
			sum.Add(sum, size)
		}
	}
	return sum
}

func (s *survey) describe(c space.Condition) string {
	return s.table.Describe(c, func(rows space.Rows) string { return Amount(s.count(rows), true) })
}

func (s *survey) summarize(g *group) Finding {
	tried := cmp.Or(g.trial, new(trial))
	count, condition := s.count(g.rows), s.table.Separate(g.rows, s.others(g), tried.suspects)
	sampled, confirmed := s.explored && !s.coverage.Complete, tried.confirmed(s.table, condition)
	if sampled {
		condition = condition[:min(max(confirmed, 1), len(condition))] // A count is better than a guess.
	}
	f := Finding{Diagnostic: *g.first, Condition: s.describe(condition), Variants: saturated(count), Example: g.example}
	f.Notes = slices.Clone(f.Notes)
	all := Amount(s.count(s.table.All()), true)
	if sampled {
		all += " checked"
	}
	switch {
	case s.table.Len() == 1 && !s.explored:
		f.Variant = s.label
	case f.Condition == "":
		f.Variant = "all " + all
	default:
		f.Variant = fmt.Sprintf("%s (%s of %s)", f.Condition, Amount(count, true), all)
	}
	for i, w := range g.wordings {
		rest := g.rows.Without(w.rows)
		if rest.First() < 0 {
			if i > 0 {
				f.Notes = append(f.Notes, "also: "+w.message)
			}
			continue
		}
		// In a sample, it would take as many tries to find an exact condition for each wording.
		if sampled {
			if i > 0 {
				f.Notes = append(f.Notes, "in some variants: "+w.message)
			}
			continue
		}
		where := s.describe(s.table.Separate(w.rows, s.table.All().Without(w.rows), nil))
		if i == 0 {
			f.Notes = append(f.Notes, "that wording is for "+where)
		} else {
			f.Notes = append(f.Notes, "for "+where+": "+w.message)
		}
	}
	if sampled && confirmed == 0 && f.Condition != "" {
		f.Notes = append(f.Notes, "that condition fits the variants that were checked, but was not put to the test")
	}
	if s.choices == nil && s.table.Len() > 1 {
		f.Notes = append(f.Notes, "the first is "+cmp.Or(g.first.Variant, "(default)"))
	}
	return f
}
