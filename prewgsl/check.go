package prewgsl

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// CheckOptions say what [Template.Check] looks at. The zero value checks the declared variants.
type CheckOptions struct {
	// Filter and Defines choose the variants, as the arguments of [Template.Select] do.
	Filter  string
	Defines []string

	// Variants, if not nil, are checked in place of the declared ones, and Filter and Defines are not
	// used. They may differ in any macro, so they can be the ones that a host really compiles.
	// Each template gets those that belong to it.
	Variants []Variant

	// Budget is the time for each template that has over 4,096 variants, once every reachable branch
	// and every pair of values has been checked. All its variants are checked if they fit in that
	// time, and otherwise random ones. Testing the conditions of faults can take as long again.
	//
	// Zero means up to eight seconds for all the variants, or else two for random ones, and a tenth
	// of that once there is an error. A negative budget allows no time.
	Budget time.Duration
	// Limit, if positive, is the most declared variants of a template to examine. Where there are
	// more, even under 4,096, pairs and branches come first.
	Limit int

	// Rule, if set, is the caller's own check of each variant that is checked and is valid WGSL.
	// It is called from several goroutines at once. The errors that it returns, other than nil ones, become findings.
	// Make one with [Source.Diagnose] to give it a place, and set its Severity to make it a warning.
	// Errors with the same place, severity and Kind are one finding, whose notes give the other wordings.
	Rule func(context.Context, ValidVariant) []error

	// Progress, if set, is called after each variant that is examined, from the goroutine that called
	// Check. Up to 4,096 variants come in the order of [Template.Variants].
	Progress func(Variant)
}

// ValidVariant is what a rule in [CheckOptions] is given.
type ValidVariant struct {
	Template *Template
	Variant  Variant
	Source   *Source
	Shader   *reflection.Shader
}

// CheckResult is what a check found.
type CheckResult struct {
	// Variants is how many variants were checked. It stops at the largest int.
	Variants int
	// Coverage says how much of each template that was.
	Coverage []Coverage
	// Findings has the warnings and then the errors, each sorted by position. Past about a thousand
	// places in one template, the rest are left out, though never all of its errors.
	Findings []Finding
}

// Coverage says how much of one template a check covered.
type Coverage struct {
	// File is the template's name.
	File string
	// Total is the number of variants to choose from. AtMost says that it is only an upper bound,
	// because the //#exclude lines were too hard to count.
	Total  *big.Int
	AtMost bool
	// Complete says that all of them were checked.
	Complete bool
	// Examined is how many were expanded. One stands for all that differ from it only in axes that its
	// expansion never looked at, so a complete check may examine far fewer than Total.
	Examined int

	// The rest are set only if the variants were too many to list.

	// Branches is how many branches were taken. BranchesUndecided is how many more may be reachable:
	// the search neither found a variant for them nor showed that there is none.
	Branches          int
	BranchesUndecided int
	// Pairs is how many pairs of values of two axes some variant may have, and PairsCovered is how many a checked one has.
	Pairs        int
	PairsCovered int
}

// String says what was covered, as "prewgsl check" prints it.
func (c Coverage) String() string { return inspect.Coverage(c).String() }

// Count returns how many findings have the given severity.
func (r *CheckResult) Count(severity Severity) (n int) {
	for i := range r.Findings {
		if r.Findings[i].Severity == severity {
			n++
		}
	}
	return n
}

// String sums the result up in a line, as in "checked 6 variants: 1 error, 0 warnings".
func (r *CheckResult) String() string {
	checked := new(big.Int)
	for _, coverage := range r.Coverage {
		checked.Add(checked, inspect.Coverage(coverage).Checked())
	}
	return fmt.Sprintf("checked %s %s: %s, %s", inspect.Amount(checked, true), english.PluralWord(r.Variants, "variant", ""),
		diag.Count(r.Count(SeverityError), "error"), diag.Count(r.Count(SeverityWarning), "warning"))
}

// Finding is one error or warning, reported once for all the variants that have it. The Diagnostic
// is that of the first of them. A *Finding is an error, whose text is what "prewgsl check" prints.
type Finding struct {
	Diagnostic
	// Condition describes those variants for a reader, as in "op=ADD|SUB type=F16 or op=DIV".
	// It is empty if every variant that was checked has the problem.
	Condition string `json:"condition,omitempty"`
	// Variants is how many of the checked variants have it, and stops at the largest int. It is 0 for
	// a finding about the template as a whole, such as a branch that no variant takes.
	Variants int `json:"variants,omitempty"`
	// Example is the name of the first of them, as [Template.Variant] takes it.
	Example string `json:"example,omitempty"`
}

// Check expands, parses and type-checks variants of t, on all cores and without a GPU. It also warns
// of branches that no variant takes, macros that nothing defines, misspelt declarations, and sizes
// above WebGPU's default limits.
//
// Everything that is wrong with the template or the filter is a finding in the result, so look at
// [CheckResult.Count]. The error is non-nil only if ctx ends first, and there is then no result.
func (t *Template) Check(ctx context.Context, options CheckOptions) (*CheckResult, error) {
	return CheckAll(ctx, []*Template{t}, options)
}

// CheckAll is [Template.Check] for templates that share includes. A branch of an include counts as
// taken if any of them takes it, and a warning about an include is given once.
func CheckAll(ctx context.Context, templates []*Template, options CheckOptions) (*CheckResult, error) {
	checker := options.checker(ctx)
	for _, t := range templates {
		selection, err := options.selection(t)
		if err != nil {
			checker.Refuse(t.inner(), err)
		} else if err := checker.Check(ctx, selection); err != nil {
			return nil, err
		}
	}
	result := &CheckResult{Variants: checker.Variants, Findings: []Finding{}}
	for _, coverage := range checker.Coverage {
		result.Coverage = append(result.Coverage, Coverage(coverage))
	}
	for _, finding := range checker.Findings() {
		result.Findings = append(result.Findings, Finding(finding))
	}
	return result, nil
}

func (o CheckOptions) selection(t *Template) (inspect.Selection, error) {
	if o.Variants == nil {
		return inspect.Select(t.inner(), o.Filter, o.Defines)
	}
	var own []template.Variant
	for _, v := range o.Variants {
		if !v.inner().IsZero() && v.inner().Template() == t.inner() {
			own = append(own, v.inner())
		}
	}
	if own == nil {
		return inspect.Selection{}, errors.New("none of the given variants belongs to this template")
	}
	return inspect.Listed(t.inner(), own), nil
}

func (o CheckOptions) checker(ctx context.Context) *inspect.Checker {
	checker := &inspect.Checker{Budget: o.Budget, Limit: max(o.Limit, 0)}
	if o.Progress != nil {
		checker.Each = func(v template.Variant, _ *inspect.Outcome) { o.Progress(Variant(v)) }
	}
	if o.Rule != nil {
		checker.Rule = func(v template.Variant, code inspect.Rewritten, m *wgsl.Module) []error {
			return o.Rule(ctx, ValidVariant{(*Template)(v.Template()), Variant(v), newSource(v, code), inspect.Reflect(m)})
		}
	}
	return checker
}
