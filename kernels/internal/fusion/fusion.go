// Package fusion plans the operations of a batch together. [Plan] is a pure function from
// operations to launches, and [Add] has a batch call it.
//
// Operations merge by what they read and write. One joins another if each element that they share is
// handled by the same thread, whatever their shapes, and moves past others only if it shares nothing with them.
package fusion

import (
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/fused"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

// Launch is some operations, by their places in the batch, and the kernel that does them.
// Without a kernel there is one operation, which records itself.
type Launch struct {
	Ops    []int
	Kernel *fused.Kernel
}

const (
	// window is how many launches back an operation looks for a partner, which keeps planning linear.
	window = 12
	// leastSubmitted is the fewest elements for which fusing saves more than it costs, if the launch is not recorded.
	leastSubmitted = 1 << 23
)

type planner struct {
	limits *jit.Limits
	ops    []operation.Operation
	steps  []step
	groups []*group
}

// group is a launch that may yet grow. Its kernel is nil if it can't.
type group struct {
	Launch
	reads, writes []fused.View
}

// Plan returns launches that give the results of running valid operations in order.
func Plan(ops []operation.Operation, limits *jit.Limits, stage jit.Stage) []Launch {
	p := planner{limits: limits, ops: ops, steps: make([]step, len(ops))}
	for i, op := range ops {
		if p.steps[i] = stepOf(op); stage.Recorded || isLarge(op) {
			p.steps[i].lower(op, i, limits)
		}
	}
	findReaders(p.steps, stage.Last)
	for i := range p.steps {
		s := &p.steps[i]
		p.groups = append(p.groups, &group{Launch{[]int{i}, s.kernel}, s.reads, s.writes})
	}
	// The rules that gain most go first, since a merge keeps its operations from others.
	p.regroup(p.chain)
	p.regroup(p.inline)
	p.regroup(p.share)

	launches := make([]Launch, len(p.groups))
	for i, g := range p.groups {
		if launches[i] = g.Launch; len(g.Ops) == 1 && !p.gainsAlone(g.Kernel) {
			launches[i].Kernel = nil
		}
	}
	return launches
}

// isLarge reports whether an operation is worth fusing in a batch that runs once.
// An expression can read more than it writes, if it reduces.
func isLarge(op operation.Operation) bool {
	hasEnough := func(t layout.Tensor) bool { return t.Count() >= leastSubmitted }
	e, isExpression := op.(*elementwise.Expression)
	return hasEnough(op.Head().Dst) || isExpression && e.Graph.Reductions > 0 && slices.ContainsFunc(e.Inputs, hasEnough)
}

// gainsAlone reports whether an operation is faster in a kernel that is made for it. Products with
// vectors and small reductions are, since they spend much of their time on finding their data.
// So is a product that would otherwise cast its sums in another launch.
func (p *planner) gainsAlone(k *fused.Kernel) bool {
	switch {
	case k == nil, k.Host != nil && k.Host.Dst.Type == formats.F32:
		return false
	case k.Terms == 0 && (k.Parts[0].Row == 0 || k.Parts[0].Count > fused.SmallCount):
		return false
	}
	_, ok := k.Handovers()
	return ok && k.Fits(p.limits)
}

// add puts a group after the others, and merges it with earlier ones for as long as it can.
// merge returns the kernel for two groups that have nothing between them, or nil.
func (p *planner) add(g *group, merge func(first, second *group) *fused.Kernel) {
	p.groups = append(p.groups, g)
	for at, merged := len(p.groups)-1, g.Kernel != nil; merged; {
		at, merged = p.mergeBack(at, merge)
	}
}

// regroup merges the groups by one rule.
func (p *planner) regroup(merge func(first, second *group) *fused.Kernel) {
	groups := p.groups
	p.groups = nil
	for _, g := range groups {
		p.add(g, merge)
	}
}

// mergeBack merges a group with the nearest earlier one that it can, and returns the place of the result.
func (p *planner) mergeBack(at int, merge func(first, second *group) *fused.Kernel) (int, bool) {
	second, canRise := p.groups[at], true
	for i := at - 1; i >= max(at-window, 0); i-- {
		first := p.groups[i]
		if first.Kernel != nil && (canRise || !slices.ContainsFunc(p.groups[i+1:at], first.conflicts)) {
			if k := merge(first, second); k != nil {
				both := &group{Launch{opsOf(first, second), k}, slices.Concat(first.reads, second.reads), slices.Concat(first.writes, second.writes)}
				if canRise {
					p.groups[i], p.groups = both, slices.Delete(p.groups, at, at+1)
					return i, true
				}
				p.groups[at] = both
				p.groups = slices.Delete(p.groups, i, i+1)
				return at - 1, true
			}
		}
		canRise = canRise && !first.conflicts(second)
	}
	return at, false
}

func opsOf(first, second *group) []int {
	ops := slices.Concat(first.Ops, second.Ops)
	slices.Sort(ops)
	return ops
}

// conflicts reports whether the order of two groups matters.
func (g *group) conflicts(other *group) bool {
	return overlap(g.writes, other.reads) || overlap(g.reads, other.writes) || overlap(g.writes, other.writes)
}

func overlap(some, others []fused.View) bool {
	for i := range some {
		for j := range others {
			if some[i].Overlaps(&others[j]) {
				return true
			}
		}
	}
	return false
}
