package uniformity

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A summary is all that a caller needs to know about a function.
type summary struct {
	needs  []need
	result []dependence
	// stores says, for each pointer parameter, what its target depends on after the call.
	stores [][]dependence
}

// A need is a requirement that passes to callers, because it depends on an input.
type need struct {
	input vertex
	requirement
}

// A dependence is an input that an output depends on. For perInvocation and perSubgroup, origin is the
// expression that differs.
type dependence struct {
	input  vertex
	origin *syntax.Node
}

// solve reports the failures in the function whose graph was just built, and sums it up.
func (a *analysis) solve() *summary {
	f := a.function
	s := &summary{stores: make([][]dependence, len(f.Parameters))}
	a.variables.restore(a.exit.merged)
	if len(a.requirements) == 0 && f.Type == nil && !f.TakesPointer() {
		return s
	}
	reported := map[cause]bool{}
	for input := perInvocation; input < inputCount(f); input++ {
		if a.vertices[input].firstEdge == 0 && input < callerControl || input >= callerControl && f.Entry != nil {
			continue
		}
		a.spread(input)
		if input < callerControl {
			a.reportFailures(input, reported)
		} else {
			s.needs = a.appendNeeds(s.needs, input)
		}
		s.result = a.appendDependence(s.result, input, a.result)
		for i, p := range f.Parameters {
			if isPointer(p.Type) {
				s.stores[i] = a.appendDependence(s.stores[i], input, a.variables.get(p.ID))
			}
		}
	}
	return s
}

func (a *analysis) appendDependence(list []dependence, input, output vertex) []dependence {
	if !a.isReached(output) {
		return list
	}
	return append(list, dependence{input, a.vertices[a.vertices[output].source].origin})
}

// appendNeeds adds the most severe requirement that an input reaches, for the workgroup and for the subgroup.
func (a *analysis) appendNeeds(needs []need, input vertex) []need {
	for _, isPerSubgroup := range []bool{false, true} {
		var worst *requirement
		for i := range a.requirements {
			r := &a.requirements[i]
			if r.rule.isPerSubgroup() == isPerSubgroup && a.isReached(r.vertex) && (worst == nil || r.severity < worst.severity) {
				worst = r
			}
		}
		if worst != nil {
			n := need{input, *worst}
			n.steps = a.withBranches(worst)
			needs = append(needs, n)
		}
	}
	return needs
}

// A cause is one mistake. Every barrier after an early return fails, but the return is reported once.
type cause struct {
	at       *syntax.Node
	severity syntax.Severity
}

// maxFindings is the most that are reported of each severity.
const maxFindings = 20

// reportFailures reports the requirements that the spread from perInvocation or perSubgroup has reached.
func (a *analysis) reportFailures(input vertex, reported map[cause]bool) {
	for i := range a.requirements {
		r := &a.requirements[i]
		if !a.isReached(r.vertex) || input == perSubgroup && r.rule.isPerSubgroup() {
			continue
		}
		c := cause{a.vertices[a.lastBranch(r.vertex)].at, r.severity}
		if c.at == nil {
			c.at = a.vertices[a.vertices[r.vertex].source].at
		}
		operation := cause{r.operation, r.severity}
		if !reported[c] && !reported[operation] && a.counts[r.severity] < maxFindings {
			reported[c], reported[operation] = true, true
			a.counts[r.severity]++
			a.findings = append(a.findings, a.explain(r, input))
		}
	}
}
