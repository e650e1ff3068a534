package prewgsl

import (
	"context"

	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// CheckOptions say what [Template.Check] looks at. The zero value checks every declared variant.
type CheckOptions struct {
	// Filter and Defines choose the variants, as the arguments of [Template.Select] do.
	Filter  string
	Defines []string

	// Rule, if set, is the caller's own check of each variant that is valid WGSL. It is called from
	// several goroutines at once. The errors that it returns, other than nil ones, become findings.
	// Make one with [Source.Diagnose] to give it a place, and set its Severity to make it a warning.
	// Errors with the same place, severity and Kind are one finding, whose notes give the other wordings.
	Rule func(context.Context, ValidVariant) []error

	// Progress, if set, is called after each variant, in order, from the goroutine that called Check.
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
	// Variants is how many variants were checked.
	Variants int
	// Findings has the warnings and then the errors, each sorted by position. Past about a thousand
	// places in one template, the rest are left out, though never all of its errors.
	Findings []Finding
}

// Count returns how many findings have the given severity.
func (r *CheckResult) Count(severity Severity) (n int) {
	for i := range r.Findings {
		if r.Findings[i].Severity == severity {
			n++
		}
	}
	return n
}

// Finding is one error or warning, reported once for all the variants that have it. The Diagnostic
// is that of the first of them. A *Finding is an error, whose text is what "prewgsl check" prints.
type Finding struct {
	Diagnostic
	// Condition describes those variants for a reader, as in "op=ADD|SUB type=F16 or op=DIV".
	// It is empty if every variant that was checked has the problem.
	Condition string `json:"condition,omitempty"`
	// Variants is how many have it. It is 0 for a finding about the template as a whole, such as a
	// branch that no variant takes.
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
		selection, err := inspect.Select(t.inner(), options.Filter, options.Defines)
		if err != nil {
			checker.Refuse(t.inner(), err)
		} else if err := checker.Check(ctx, selection); err != nil {
			return nil, err
		}
	}
	result := &CheckResult{Variants: checker.Variants, Findings: []Finding{}}
	for _, finding := range checker.Findings() {
		result.Findings = append(result.Findings, Finding(finding))
	}
	return result, nil
}

func (o CheckOptions) checker(ctx context.Context) *inspect.Checker {
	checker := new(inspect.Checker)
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
