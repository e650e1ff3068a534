package space

import (
	"encoding/binary"
	"iter"
	"math/big"
	"slices"
)

// Solve returns a point of the cell that is not excluded, and is as like the preferred one as is
// easy. It returns nil if it finds none, and then sure says whether there is none.
func (s *Space) Solve(cell Cell, prefer Point) (p Point, sure bool) {
	p, sure = s.avoidConflicts(cell, prefer)
	if p == nil || s.passesOpaque(p) {
		return p, sure
	}
	// An opaque rule is most often a bound on how many flags are set, or a demand for one of many.
	prefer = slices.Clone(prefer)
	for range 8 {
		changed := 0
		for axis := range prefer {
			if prefer[axis] != s.Base[axis] {
				if changed++; changed%2 == 1 {
					prefer[axis] = s.Base[axis]
				}
			}
		}
		if p, _ = s.avoidConflicts(cell, prefer); p != nil && s.passesOpaque(p) {
			return p, true
		}
		if changed == 0 {
			break
		}
	}
	for axis, values := range s.Values {
		if cell[axis] == Any {
			prefer[axis] = values[len(values)-1]
			if p, _ = s.avoidConflicts(cell, prefer); p != nil && s.passesOpaque(p) {
				return p, true
			}
		}
	}
	return nil, !slices.Contains(cell, Any)
}

func (s *Space) passesOpaque(p Point) bool {
	return !slices.ContainsFunc(s.opaque, func(excludes func(Point) bool) bool { return excludes(p) })
}

// A solver searches by backtracking, and after each choice sets every axis that has one value left.
type solver struct {
	*Space
	cell   Cell
	prefer Point
	trail  []int // the axes that it has set, in order
	steps  int   // that are left
}

func (s *Space) avoidConflicts(cell Cell, prefer Point) (p Point, sure bool) {
	v := solver{Space: s, cell: slices.Clone(cell), prefer: prefer, steps: 20_000 + 4*len(cell)}
	if !v.settle(v.allConflicts()) || !v.search(0) {
		return nil, v.steps > 0
	}
	return Point(v.cell), true
}

func (s *Space) allConflicts() []int {
	all := make([]int, len(s.conflicts))
	for i := range all {
		all[i] = i
	}
	return all
}

// open returns how many axes of a conflict have no value yet, and one of them. The count is -1 if
// the cell already avoids the conflict.
func (c conflict) open(cell Cell) (count, axis int) {
	for _, part := range c {
		switch cell[part.axis] {
		case Any:
			count, axis = count+1, part.axis
		case part.value:
		default:
			return -1, 0
		}
	}
	return count, axis
}

// permits reports whether giving an open axis the value would complete no conflict.
func (s *Space) permits(cell Cell, axis int, value int32) bool {
	cell[axis] = value
	completes := slices.ContainsFunc(s.byAxis[axis], func(i int) bool {
		count, _ := s.conflicts[i].open(cell)
		return count == 0
	})
	cell[axis] = Any
	return !completes
}

// settle sets the axes that the given conflicts leave one value for, and reports whether none is left without.
func (v *solver) settle(conflicts []int) bool {
	for _, i := range conflicts {
		count, axis := v.conflicts[i].open(v.cell)
		if count == 0 {
			return false
		}
		if count != 1 {
			continue
		}
		left, only := 0, int32(Any)
		for _, value := range v.Values[axis] {
			if left < 2 && v.permits(v.cell, axis, value) {
				left, only = left+1, value
			}
		}
		if left == 0 || left == 1 && !v.set(axis, only) {
			return false
		}
	}
	return true
}

func (v *solver) set(axis int, value int32) bool {
	v.cell[axis], v.trail = value, append(v.trail, axis)
	return v.settle(v.byAxis[axis])
}

func (v *solver) undo(mark int) {
	for _, axis := range v.trail[mark:] {
		v.cell[axis] = Any
	}
	v.trail = v.trail[:mark]
}

func (v *solver) search(axis int) bool {
	for ; axis < len(v.cell) && (v.cell[axis] != Any || v.byAxis[axis] == nil); axis++ {
		if v.cell[axis] == Any {
			v.cell[axis] = v.prefer[axis]
		}
	}
	if axis == len(v.cell) {
		return true
	}
	values, mark := v.Values[axis], len(v.trail)
	first, _ := slices.BinarySearch(values, v.prefer[axis])
	for i := range values {
		if v.steps--; v.steps <= 0 {
			return false
		}
		if v.set(axis, values[(first+i)%len(values)]) && v.search(axis+1) {
			return true
		}
		v.undo(mark)
	}
	return false
}

// Narrow returns the cell with a value for each axis that the exclusions plainly leave only one for.
func (s *Space) Narrow(cell Cell) Cell {
	if len(s.conflicts) == 0 {
		return cell
	}
	v := solver{Space: s, cell: slices.Clone(cell)}
	v.settle(s.allConflicts())
	return v.cell
}

// All yields the points that are not excluded, the last axis changing fastest. It never searches
// through a part of the space that the conflicts leave empty.
func (s *Space) All() iter.Seq[Point] {
	return func(yield func(Point) bool) {
		cell := s.Whole()
		var from func(axis int) bool
		from = func(axis int) bool {
			if axis == len(cell) {
				return !s.passesOpaque(Point(cell)) || yield(slices.Clone(Point(cell)))
			}
			defer func(before int32) { cell[axis] = before }(cell[axis])
			for _, cell[axis] = range s.Values[axis] {
				if s.byAxis[axis] != nil {
					if p, sure := s.avoidConflicts(cell, s.Base); p == nil && sure {
						continue
					}
				}
				if !from(axis + 1) {
					return false
				}
			}
			return true
		}
		if p, sure := s.avoidConflicts(cell, s.Base); p != nil || !sure {
			from(0)
		}
	}
}

// Count returns how many points of the cell are not excluded. If that is too hard to work out,
// it returns how many there are at most, and false.
func (s *Space) Count(cell Cell) (count *big.Int, exact bool) {
	if len(s.counts) > 1<<16 || s.counts == nil {
		s.counts = map[string]*big.Int{}
	}
	v := solver{Space: s, cell: slices.Clone(cell), steps: 2_000_000}
	var axes []int
	for axis, value := range cell {
		if value == Any {
			axes = append(axes, axis)
		}
	}
	count = new(big.Int)
	if v.settle(s.allConflicts()) {
		count = v.count(axes)
	}
	if v.steps <= 0 {
		return s.Product(cell), false
	}
	return count, s.opaque == nil
}

// count multiplies the counts of the groups of open axes that no conflict joins.
func (v *solver) count(axes []int) *big.Int {
	total, grouped := big.NewInt(1), make([]bool, len(v.cell))
	for _, axis := range axes {
		if v.cell[axis] != Any || grouped[axis] || v.steps <= 0 {
			continue
		}
		grouped[axis] = true
		group, live := []int{axis}, []int(nil)
		busiest, most := axis, 0
		for i := 0; i < len(group); i++ {
			before := len(live)
			for _, c := range v.byAxis[group[i]] {
				v.steps--
				if count, _ := v.conflicts[c].open(v.cell); count < 0 {
					continue
				}
				live = append(live, c)
				for _, part := range v.conflicts[c] {
					if v.cell[part.axis] == Any && !grouped[part.axis] {
						grouped[part.axis], group = true, append(group, part.axis)
					}
				}
			}
			if len(live)-before > most {
				busiest, most = group[i], len(live)-before
			}
		}
		total.Mul(total, v.countGroup(group, live, busiest))
	}
	return total
}

// countGroup tries each value of one axis. The axes and the conflicts that are still live say all
// that matters about a group, so they key its count.
func (v *solver) countGroup(group, live []int, axis int) *big.Int {
	if live == nil {
		return big.NewInt(int64(len(v.Values[axis])))
	}
	slices.Sort(group)
	slices.Sort(live)
	var key []byte
	for _, n := range slices.Concat([]int{len(group)}, group, slices.Compact(live)) {
		key = binary.AppendUvarint(key, uint64(n))
	}
	if known := v.counts[string(key)]; known != nil {
		return known
	}
	sum, mark := new(big.Int), len(v.trail)
	for _, value := range v.Values[axis] {
		if v.set(axis, value) {
			sum.Add(sum, v.count(group))
		}
		v.undo(mark)
	}
	if v.steps > 0 {
		v.counts[string(key)] = sum
	}
	return sum
}
