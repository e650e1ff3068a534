package space

import (
	"math/rand/v2"
	"slices"
)

// Pairs chooses few points that between them have every pair of values that is not excluded.
type Pairs struct {
	// Covered is how many pairs the points so far have. Total is how many there are, less those
	// that were found to be excluded.
	Covered, Total int

	space  *Space
	random *rand.Rand
	axes   []int     // those with a choice
	all    []setting // their values
	first  []int     // for each axis, where its values start in all
	done   []bool    // a square over all, or nil if that would be too large
	cursor int       // the pairs before it are done, or were given up on
}

// Pairs starts with no pair covered.
func (s *Space) Pairs(random *rand.Rand) *Pairs {
	const mostValues = 4096
	p := &Pairs{space: s, random: random, first: make([]int, len(s.Values))}
	for axis, values := range s.Values {
		if len(values) == 1 {
			continue
		}
		p.Total += len(values) * len(p.all)
		p.axes, p.first[axis] = append(p.axes, axis), len(p.all)
		for _, value := range values {
			p.all = append(p.all, setting{axis, value})
		}
	}
	if len(p.all) <= mostValues {
		p.done = make([]bool, len(p.all)*len(p.all))
	}
	return p
}

func (p *Pairs) index(axis int, value int32) int {
	i, _ := slices.BinarySearch(p.space.Values[axis], value)
	return p.first[axis] + i
}

// mark reports whether the pair was still to do.
func (p *Pairs) mark(a, b int) bool {
	n := len(p.all)
	fresh := !p.done[a*n+b]
	p.done[a*n+b], p.done[b*n+a] = true, true
	return fresh
}

// Add counts the pairs of a point as covered.
func (p *Pairs) Add(point Point) {
	if p.done == nil || p.Covered == p.Total {
		return
	}
	indexes := make([]int, len(p.axes))
	for i, axis := range p.axes {
		indexes[i] = p.index(axis, point[axis])
		for _, other := range indexes[:i] {
			if p.mark(indexes[i], other) {
				p.Covered++
			}
		}
	}
}

// Next returns a point that has some pair that is not covered, and adds it. It returns nil when there is none to find.
func (p *Pairs) Next() Point {
	n := len(p.all)
	for ; p.cursor < len(p.done); p.cursor++ {
		a, b := p.cursor/n, p.cursor%n
		if p.done[p.cursor] || p.all[a].axis >= p.all[b].axis {
			continue
		}
		cell := p.space.Whole()
		cell[p.all[a].axis], cell[p.all[b].axis] = p.all[a].value, p.all[b].value
		point, sure := p.space.Solve(cell, p.space.Base)
		if point == nil {
			if sure {
				p.mark(a, b)
				p.Total--
			}
			continue
		}
		if richer, _ := p.space.Solve(cell, p.richest(cell, []int{a, b})); richer != nil {
			point = richer
		}
		p.Add(point)
		return point
	}
	return nil
}

// richest gives each open axis in turn the value that makes the most new pairs with those chosen before.
func (p *Pairs) richest(cell Cell, chosen []int) Point {
	point := slices.Clone(cell)
	for _, i := range p.random.Perm(len(p.axes)) {
		axis := p.axes[i]
		if point[axis] != Any {
			continue
		}
		values := p.space.Values[axis]
		start := p.random.IntN(len(values))
		best, most := p.first[axis], -1
		for j := range values {
			candidate, fresh := p.first[axis]+(start+j)%len(values), 0
			for _, other := range chosen {
				if !p.done[candidate*len(p.all)+other] {
					fresh++
				}
			}
			if fresh > most && p.space.permits(point, axis, p.all[candidate].value) {
				best, most = candidate, fresh
			}
		}
		point[axis], chosen = p.all[best].value, append(chosen, best)
	}
	return Point(point)
}

// Sample returns a random point of the cell, or nil if it finds none. Each open axis has the
// given chance to differ from the point near, since some faults need many flags on and others need many off.
func (s *Space) Sample(cell Cell, near Point, chance float64, random *rand.Rand) Point {
	prefer := slices.Clone(near)
	for axis, values := range s.Values {
		if len(values) > 1 && random.Float64() < chance {
			prefer[axis] = s.Other(axis, prefer[axis], random)
		}
	}
	p, _ := s.Solve(cell, prefer)
	return p
}

// Uniform returns a point for which each value of an axis is as likely as the next, exclusions
// aside. It returns nil if it finds none.
func (s *Space) Uniform(cell Cell, random *rand.Rand) Point {
	prefer := make(Point, len(s.Values))
	for axis, values := range s.Values {
		prefer[axis] = values[random.IntN(len(values))]
	}
	p, _ := s.Solve(cell, prefer)
	return p
}

// Other returns a random value of an axis that has a choice, other than the given one.
func (s *Space) Other(axis int, value int32, random *rand.Rand) int32 {
	values := s.Values[axis]
	if other := values[random.IntN(len(values)-1)]; other != value {
		return other
	}
	return values[len(values)-1]
}
