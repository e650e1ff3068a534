// Package space chooses variants from a set that may be far too large to list.
//
// It knows nothing of templates. A variant is a [Point], and whatever judges one also says which axes
// it looked at, in order. That is enough to split the set into cells whose points all get the same
// answer, so the cost follows the number of answers and not the number of points.
package space

import (
	"math/big"
	"slices"
)

// Point has an index into the values of each axis.
type Point []int32

// Cell is a set of points. It has a value, or Any, for each axis.
type Cell []int32

// Any leaves an axis of a cell open.
const Any = -1

// Space is the combinations of some values, less those that are excluded. It is not safe for concurrent use.
type Space struct {
	// Values lists the values that each axis may take, in ascending order.
	Values [][]int32
	// Base is the plainest point. It may be excluded.
	Base Point

	conflicts []conflict
	byAxis    [][]int // the conflicts that name each axis
	// opaque holds the rules that take too many conflicts to write down, such as a sum of many flags.
	opaque []func(Point) bool

	casesTried int
	counts     map[string]*big.Int
}

// A conflict is some settings that no point has all at once.
type conflict []setting

type setting struct {
	axis  int
	value int32
}

// New returns all the combinations of the values. An axis whose base is not among its values starts at the first.
func New(values [][]int32, base Point) *Space {
	s := &Space{Values: values, Base: slices.Clone(base), byAxis: make([][]int, len(values))}
	for axis, allowed := range values {
		if !slices.Contains(allowed, base[axis]) {
			s.Base[axis] = allowed[0]
		}
	}
	return s
}

// Whole returns the cell that holds every point.
func (s *Space) Whole() Cell {
	whole := make(Cell, len(s.Values))
	for axis, values := range s.Values {
		if whole[axis] = Any; len(values) == 1 {
			whole[axis] = values[0]
		}
	}
	return whole
}

// A Rule judges a point, and returns the axes that it looked at, in order.
type Rule func(Point) (holds bool, because []int)

// Cases calls the rule once for each of its distinct cases among all combinations, excluded or not,
// and hands each to found. It reports false if it gave up because there are too many.
func (s *Space) Cases(rule Rule, found func(cell Cell, holds bool)) (complete bool) {
	most := 20_000
	if s.casesTried > 10*most {
		most = 200 // Many hard rules would otherwise add up to a long wait.
	}
	walk := New(s.Values, s.Base).Walk(s.Whole())
	for range most {
		cell, p, ok := walk.Next()
		if !ok {
			return true
		}
		s.casesTried++
		holds, because := rule(p)
		found(walk.Split(cell, p, because), holds)
	}
	return false
}

// Exclude removes the points where the rule holds.
func (s *Space) Exclude(rule Rule) {
	var conflicts, allowed []conflict
	complete := s.Cases(rule, func(cell Cell, holds bool) {
		var c conflict
		for axis, value := range cell {
			if value != Any && len(s.Values[axis]) > 1 {
				c = append(c, setting{axis, value})
			}
		}
		if holds {
			conflicts = append(conflicts, c)
		} else {
			allowed = append(allowed, c)
		}
	})
	if complete {
		conflicts, complete = s.shorten(conflicts, allowed)
	}
	if !complete {
		s.opaque = append(s.opaque, func(p Point) bool {
			holds, _ := rule(p)
			return holds
		})
		return
	}
	for _, c := range conflicts {
		for _, part := range c {
			s.byAxis[part.axis] = append(s.byAxis[part.axis], len(s.conflicts))
		}
		s.conflicts = append(s.conflicts, c)
	}
}

// shorten drops each setting that a conflict can do without and still meet no allowed case. A rule
// that at most one of 14 flags is set has 16,369 cases that break it, but needs only 91 conflicts.
// It reports false if so many are left that every search would be slow.
func (s *Space) shorten(conflicts, allowed []conflict) (short []conflict, ok bool) {
	const most = 2000
	cell := slices.Repeat(Cell{Any}, len(s.Values))
	isMet := func(c conflict) bool { count, _ := c.open(cell); return count >= 0 }
	isImplied := func(c conflict) bool { count, _ := c.open(cell); return count == 0 }
	for _, c := range conflicts {
		for _, part := range c {
			cell[part.axis] = part.value
		}
		if !slices.ContainsFunc(short, isImplied) {
			kept := conflict{}
			for _, part := range c {
				if cell[part.axis] = Any; slices.ContainsFunc(allowed, isMet) {
					cell[part.axis], kept = part.value, append(kept, part)
				}
			}
			if short = append(short, kept); len(short) > most {
				return nil, false
			}
		}
		for _, part := range c {
			cell[part.axis] = Any
		}
	}
	return short, true
}

// Product returns the number of points in a cell, excluded or not.
func (s *Space) Product(cell Cell) *big.Int {
	product, factor := big.NewInt(1), new(big.Int)
	small := int64(1) // Most factors are 2, so many fit in a word.
	for axis, values := range s.Values {
		if cell[axis] != Any {
			continue
		}
		if small *= int64(len(values)); small >= 1<<32 {
			product.Mul(product, factor.SetInt64(small))
			small = 1
		}
	}
	return product.Mul(product, factor.SetInt64(small))
}

// Walk visits a cell as a decision tree that is found along the way. Each point that it gives is
// unlike every earlier one on some axis that decided that one.
type Walk struct {
	// Prefer is the point that the walk stays near. It starts as the base.
	Prefer Point
	// Unsure is set once a cell was passed over that may not have been empty.
	Unsure bool

	space *Space
	start Cell
	forks []fork
}

// A fork stands for the cells that are left of one that was split. They are made one at a time,
// since there are as many as there are axes.
type fork struct {
	cell Cell
	axes []int // the last is the one being varied
	at   Point
	next int // an index into the values of that axis
}

// Walk starts a walk of the given cell.
func (s *Space) Walk(cell Cell) *Walk { return &Walk{Prefer: s.Base, space: s, start: cell} }

// Next returns a cell that has not been visited, and a point in it. Once it reports false, there
// are no more until an earlier cell is split.
func (w *Walk) Next() (Cell, Point, bool) {
	for cell := w.nextCell(); cell != nil; cell = w.nextCell() {
		p, sure := w.space.Solve(cell, w.Prefer)
		if p != nil {
			return cell, p, true
		}
		w.Unsure = w.Unsure || !sure
	}
	return nil, nil, false
}

func (w *Walk) nextCell() Cell {
	if cell := w.start; cell != nil {
		w.start = nil
		return cell
	}
	for len(w.forks) > 0 {
		f := &w.forks[len(w.forks)-1]
		if len(f.axes) == 0 {
			w.forks = w.forks[:len(w.forks)-1]
			continue
		}
		axis := f.axes[len(f.axes)-1]
		values := w.space.Values[axis]
		if f.next == len(values) {
			f.cell[axis], f.axes, f.next = Any, f.axes[:len(f.axes)-1], 0
			continue
		}
		f.cell[axis] = values[f.next]
		if f.next++; f.cell[axis] != f.at[axis] {
			return slices.Clone(f.cell)
		}
	}
	return nil
}

// Split takes the axes that decided a point from Next. It returns the part of the cell that agrees
// with the point on them, and keeps the rest to visit. The axis that was looked at last is varied
// first, so a long chain of && is satisfied in one step for each of its terms.
func (w *Walk) Split(cell Cell, p Point, because []int) Cell {
	f := fork{cell: slices.Clone(cell), at: p}
	for _, axis := range because {
		if f.cell[axis] == Any {
			f.cell[axis], f.axes = p[axis], append(f.axes, axis)
		}
	}
	w.forks = append(w.forks, f)
	return slices.Clone(f.cell)
}
