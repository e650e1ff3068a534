package inspect

import (
	"slices"
	"time"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/space"
)

// A condition that fits a sample may fit by chance. This file examines the variants that put it to the
// test. They only add rows to the table, from which the condition is then worked out afresh.

// refineConditions goes on for another budget, or for a few hundred variants if that takes longer.
func (e *explorer) refineConditions() {
	const least = 500
	e.blame = make([]int, len(e.everyAxis))
	deadline, floor := time.Now().Add(e.budget), e.table.Len()+least
	mayGoOn := func() bool { return !e.isOver() && (e.table.Len() < floor || time.Now().Before(deadline)) }
	round := func(terms, steps int) (changed bool) {
		for _, isError := range []bool{true, false} {
			for i := 0; i < len(e.groups) && mayGoOn(); i++ {
				if g := e.groups[i]; (g.first.Severity == diag.Error) == isError && e.refine(g, terms, steps, mayGoOn) {
					changed = true
				}
			}
		}
		return changed
	}
	// Most terms take three steps. Faults take turns, so that a hard one does not use up the time of many easy ones.
	const turn, mostSteps = 3, 16 // for each term
	for steps := turn; steps < mostSteps; steps += turn {
		round(1, steps)
	}
	// Every fault gets one term before any gets a second. What is examined for one fault can also
	// upset the condition of another, so this goes round until nothing changes.
	for terms, changed := 1, true; changed; terms++ {
		changed = round(terms, mostSteps*min(terms, 4)) || terms == 1
	}
}

// refine works on a condition until its first terms stand up to their tests, or it has had so many steps in all.
// It reports whether there was anything to do.
func (e *explorer) refine(g *group, terms, steps int, mayGoOn func() bool) (worked bool) {
	// One mistake often gives many errors, in the same variants.
	if h := e.groups[slices.IndexFunc(e.groups, func(h *group) bool { return h.stops == g.stops && slices.Equal(h.rows, g.rows) })]; h.trial != nil {
		g.trial = h.trial
	} else if g.trial == nil {
		g.trial = &trial{shrunk: map[int]bool{}, passed: map[string]bool{}, parts: 4}
	}
	for t := g.trial; t.steps < steps && mayGoOn(); t.steps, worked = t.steps+1, true {
		c := e.table.Separate(g.rows, e.others(g), t.suspects)
		n := t.confirmed(e.table, c)
		if n >= min(terms, len(c)) {
			return worked || n < len(c)
		}
		if i := slices.IndexFunc(c[n].Doubts, func(row int) bool { return !t.shrunk[row] }); i >= 0 {
			t.shrunk[c[n].Doubts[i]] = true
			e.shrink(g, c[n].Doubts[i])
		} else if e.try(g, c[n].Term) {
			t.passed[e.table.Spell(c[n].Term)] = true
		} else {
			// Changing many axes at once may have swapped one cause of the fault for another.
			t.parts = min(2*t.parts, len(e.everyAxis))
			clear(t.shrunk)
		}
	}
	return worked
}

// A trial is what the tests of a fault's condition have shown so far.
type trial struct {
	suspects []int           // the axes that were seen to decide it
	shrunk   map[int]bool    // the rows that they were sought around
	passed   map[string]bool // the terms that held wherever they were tried
	parts    int             // into which the search for suspects first splits the axes
	steps    int
}

// confirmed returns how many of the condition's first terms have been tested.
func (t *trial) confirmed(table *space.Table, c space.Condition) (n int) {
	for n < len(c) && t.passed[table.Spell(c[n].Term)] {
		n++
	}
	return n
}

// shrink finds the axes that decide whether one variant has the fault. It changes many at once, and
// halves each set that changes the answer, so it takes a few tries for each axis that matters.
func (e *explorer) shrink(g *group, row int) {
	const mostValues = 64
	cell := e.table.Row(row)
	for axis, values := range e.space.Values {
		if len(values) == 1 {
			cell[axis] = values[0]
		}
	}
	origin, _ := e.space.Solve(cell, e.space.Base)
	axes := slices.DeleteFunc(slices.Clone(e.everyAxis), func(axis int) bool { return cell[axis] == space.Any || len(e.space.Values[axis]) == 1 })
	if origin == nil {
		return
	}
	changed := func(axes []int, value func(axis int) int32) space.Point {
		moved := e.space.Whole()
		for _, axis := range axes {
			moved[axis] = value(axis)
		}
		p, _ := e.space.Solve(moved, origin)
		return p
	}
	var singles []space.Point
	sets := each(g.trial.suspects, func(axis int) []int { return []int{axis} })
	if axes = slices.DeleteFunc(axes, func(axis int) bool { return slices.Contains(g.trial.suspects, axis) }); len(axes) > 0 {
		// The few axes that decide other faults are likely to decide this one, and halving finds them sooner side by side.
		slices.SortStableFunc(axes, func(a, b int) int { return e.blame[b] - e.blame[a] })
		sets = slices.AppendSeq(sets, slices.Chunk(axes, (len(axes)+g.trial.parts-1)/g.trial.parts))
	}
	for len(sets) > 0 && !e.isOver() {
		rows := e.run(each(sets, func(set []int) space.Point {
			return changed(set, func(axis int) int32 { return e.space.Other(axis, origin[axis], e.random) })
		}), time.Time{})
		var halves [][]int
		for i, set := range sets {
			switch values := e.space.Values[set[0]]; {
			case rows[i] >= 0 && g.rows.Has(rows[i]) == g.rows.Has(row):
			case len(set) > 1:
				halves = append(halves, set[:len(set)/2], set[len(set)/2:])
			default:
				if !slices.Contains(g.trial.suspects, set[0]) {
					g.trial.suspects = append(g.trial.suspects, set[0])
					e.blame[set[0]]++
				}
				for _, value := range values[:min(len(values), mostValues)] {
					singles = append(singles, changed(set, func(int) int32 { return value }))
				}
			}
		}
		sets = halves
	}
	e.run(singles, time.Time{})
}

// try examines variants from all over a term, and reports whether none of them speaks against it.
func (e *explorer) try(g *group, term space.Term) bool {
	const tries = 12
	points := make([]space.Point, tries)
	for i := range points {
		cell := e.space.Whole()
		for axis, allowed := range term {
			if values := slices.DeleteFunc(slices.Clone(e.space.Values[axis]), func(v int32) bool { return allowed == nil || !allowed[v] }); len(values) > 0 {
				cell[axis] = values[(i+e.random.IntN(2))%len(values)]
			}
		}
		if points[i] = e.pointIn(cell, i); i < 2 {
			points[i] = e.space.Sample(cell, e.space.Base, float64(i), e.random)
		}
	}
	rows := e.run(points, time.Time{})
	others := e.others(g)
	return !e.isOver() && !slices.ContainsFunc(rows, func(row int) bool { return row >= 0 && others.Has(row) })
}

// others returns the rows that speak against a fault. In a sample, one whose expansion stopped before
// it got that far says nothing, unless nothing else does.
func (s *survey) others(g *group) space.Rows {
	others := s.table.All().Without(g.rows)
	if s.coverage.Complete || !s.explored {
		return others
	}
	telling := others
	for _, h := range s.groups {
		if h.stops && (!g.stops || h.first.File == g.first.File && h.first.Line < g.first.Line) {
			telling = telling.Without(h.rows)
		}
	}
	if telling.First() < 0 {
		return others
	}
	return telling
}
