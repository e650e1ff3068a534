package uniformity

import (
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A rule is a kind of operation that invocations must do together.
type rule uint8

const (
	derivativeRule rule = iota
	subgroupRule
	matrixRule
	barrierRule // No filter can name it.
	noRule
)

// ruleNames are what diagnostic filters call the rules.
var ruleNames = []string{check.DerivativeRule, check.SubgroupRule, check.SubgroupMatrixRule}

func ruleOf(b *check.Builtin) rule {
	switch {
	case b.IsBarrier:
		return barrierRule
	case b.Extension == check.SubgroupMatrixExtension:
		return matrixRule
	case !b.IsConvergent:
		return noRule
	case b.Extension == "subgroups":
		return subgroupRule
	}
	return derivativeRule
}

// isPerSubgroup reports whether only the invocations of each subgroup need to act together.
func (r rule) isPerSubgroup() bool { return r == subgroupRule || r == matrixRule }

// filters holds the severity of each rule. In the zero value all are errors.
type filters [noRule]syntax.Severity

// applyFilter obeys a diagnostic directive or attribute.
func (a *analysis) applyFilter(n *syntax.Node) {
	if severity, name, ok := a.FilterOf(n); ok && slices.Contains(ruleNames, name) {
		a.filters[slices.Index(ruleNames, name)] = severity
	}
}

// enterFilters obeys the attributes that start at first, and returns the filters from before.
func (a *analysis) enterFilters(first *syntax.Node) filters {
	outer := a.filters
	for n := first; n != nil && n.Kind == syntax.Attribute; n = n.Next {
		if n.Name.Text == "diagnostic" {
			a.applyFilter(n)
		}
	}
	return outer
}

// A requirement says that a vertex must be uniform.
type requirement struct {
	vertex   vertex
	rule     rule
	severity syntax.Severity
	// operation is the call of a built-in function, or a declaration of a subgroup matrix. If it needs
	// one argument to be uniform, rather than the control flow, then argument is set.
	operation, argument *syntax.Node
	// steps lead from the vertex to the operation, if that is in another function.
	steps *step
}

func (a *analysis) require(v vertex, r rule, operation, argument *syntax.Node) {
	if a.filters[r] != syntax.SeverityOff {
		a.requirements = append(a.requirements, requirement{vertex: v, rule: r, severity: a.filters[r], operation: operation, argument: argument})
	}
}
