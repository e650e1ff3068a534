package fusion

import (
	"iter"
	"slices"

	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/fused"
)

// This file has the rules that merge two kernels. They only propose: package fused says whether the
// result would be right, and whether it fits.

const (
	// maxHands is the most views that the elements of one operation can be dealt out to, as when
	// the even and the odd ones are read apart.
	maxHands = 4
	maxParts = 8
)

// chain merges groups of which the second reads what the first computes, or that multiply the same vectors.
func (p *planner) chain(first, second *group) *fused.Kernel {
	a, b := first.Kernel, second.Kernel
	if a.Terms > 0 && b.Terms > 0 {
		if a.X != b.X || a.Terms != b.Terms || a.Host != nil || b.Host != nil {
			return nil
		}
		k := beside(a, b)
		if len(a.Prologue.Statements) > 0 && len(b.Prologue.Statements) > 0 {
			return nil
		} else if len(b.Prologue.Statements) > 0 {
			k.Prologue = b.Prologue
		}
		return p.accept(k, first, second, 0)
	}
	if !overlap(first.writes, second.reads) {
		return nil
	}
	before, _ := a.Handovers()
	more, _ := b.Handovers()
	for k := range chained(a, b) {
		if k = p.accept(k, first, second, before+more+1); k != nil {
			return k
		}
	}
	return nil
}

// inline has a reduction compute its input as it loads it, in place of the chain that would store it.
func (p *planner) inline(first, second *group) *fused.Kernel {
	reduction, ok := p.ops[second.Ops[0]].(*elementwise.Expression)
	if !ok || len(second.Ops) > 1 || first.Ops[len(first.Ops)-1] > second.Ops[0] || !overlap(first.writes, second.reads) {
		return nil
	}
	ops := opsOf(first, second)
	if slices.ContainsFunc(first.Ops, func(op int) bool { return p.steps[op].isNeededOutside(ops) }) {
		return nil
	}
	return first.Kernel.ReducedBy(second.Kernel, &reduction.Dst, p.limits)
}

// share gives small groups one launch.
func (p *planner) share(first, second *group) *fused.Kernel {
	if !isSmall(first.Kernel) || !isSmall(second.Kernel) {
		return nil
	}
	return p.accept(beside(first.Kernel, second.Kernel), first, second, 0)
}

func isSmall(k *fused.Kernel) bool {
	return k.Terms == 0 && k.Reduction == nil && !slices.ContainsFunc(k.Parts, func(p fused.Part) bool { return p.Count > fused.SmallCount })
}

func beside(a, b *fused.Kernel) *fused.Kernel {
	k := *a
	k.Parts = slices.Concat(a.Parts, b.Parts)
	return &k
}

// accept returns a copy of a proposed kernel that stores only what others need, or nil if it can't
// run or hands fewer values over than it should.
func (p *planner) accept(proposed *fused.Kernel, first, second *group, leastHandovers int) *fused.Kernel {
	k := *proposed
	k.Parts, k.Prologue.Statements = slices.Clone(k.Parts), slices.Clone(k.Prologue.Statements)
	for i := range k.Parts {
		k.Parts[i].Statements = slices.Clone(k.Parts[i].Statements)
	}
	ops := opsOf(first, second)
	for _, s := range k.Statements() {
		s.IsKept = p.steps[s.Op].isNeededOutside(ops)
	}
	if len(k.Parts) > maxParts {
		return nil
	}
	if handovers, ok := k.Handovers(); !ok || handovers < leastHandovers || !k.Fits(p.limits) {
		return nil
	}
	return &k
}

// chained yields the ways to merge two kernels, of which at least one has no products, and so one part.
func chained(a, b *fused.Kernel) iter.Seq[*fused.Kernel] {
	host, guest := a, b.Parts[0]
	if b.Terms > 0 {
		host, guest = b, a.Parts[0]
	}
	return func(yield func(*fused.Kernel) bool) {
		if b.Terms > 0 {
			for prologue := range unified(guest, b.Prologue) {
				k := *b
				if k.Prologue = prologue; !yield(&k) {
					return
				}
			}
		}
		// The guest ties together all the parts that it shares memory with.
		tied, others := []fused.Part{guest}, []fused.Part{}
		for _, part := range host.Parts {
			if touches(&part, &guest) || touches(&guest, &part) {
				tied = append(tied, part)
			} else {
				others = append(others, part)
			}
		}
		if len(tied) == 1 {
			return
		}
		for part := range unified(tied...) {
			k := *host
			if k.Parts = append(slices.Clone(others), part); !yield(&k) {
				return
			}
		}
	}
}

// touches reports whether a part writes anything that another reads or writes.
func touches(writer, other *fused.Part) bool {
	for i := range writer.Statements {
		written := []fused.View{writer.Statements[i].Dst}
		for j := range other.Statements {
			if s := &other.Statements[j]; s.Dst.Overlaps(&written[0]) || overlap(written, s.Inputs) {
				return true
			}
		}
	}
	return false
}

// unified yields the ways to put parts over one range of indices, as one part.
func unified(parts ...fused.Part) iter.Seq[fused.Part] {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p fused.Part) bool { return len(p.Statements) == 0 })
	byCount := func(a, b fused.Part) int { return a.Count - b.Count }
	shortest, longest := slices.MinFunc(parts, byCount), slices.MaxFunc(parts, byCount)
	return func(yield func(fused.Part) bool) {
		// try brings each part that doesn't have a count to that count, and reports whether to go on.
		try := func(count int, change func(fused.Part) (fused.Part, bool)) bool {
			whole := fused.Part{Count: count}
			for _, part := range parts {
				ok := true
				if part.Count != count {
					part, ok = change(part)
				}
				if ok {
					whole, ok = whole.Joined(part)
				}
				if !ok {
					return true
				}
			}
			return yield(whole)
		}
		switch {
		case shortest.Count == longest.Count:
			try(longest.Count, nil)
			return
		case shortest.Count*longest.Row == longest.Count:
			if !try(longest.Count, func(p fused.Part) (fused.Part, bool) { return p.Stretched(longest.Row) }) {
				return
			}
		}
		if longest.Count > maxHands*shortest.Count {
			return
		}
		for _, run := range runsOf(&shortest) {
			deal := func(p fused.Part) (fused.Part, bool) {
				if p.Count%shortest.Count != 0 {
					return p, false
				}
				return p.Dealt(run, p.Count/shortest.Count)
			}
			if !try(shortest.Count, deal) {
				return
			}
		}
	}
}

// runsOf returns the numbers of indices after which a view of a part takes a new stride. If the view
// is one hand's share of another, the runs that were dealt have one of those lengths.
func runsOf(p *fused.Part) (runs []int) {
	for i := range p.Statements {
		s := &p.Statements[i]
		runs = append(runs, s.Dst.Periods()...)
		for j := range s.Inputs {
			runs = append(runs, s.Inputs[j].Periods()...)
		}
	}
	slices.Sort(runs)
	return slices.Compact(runs)
}
