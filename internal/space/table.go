package space

import (
	"math/bits"
	"slices"
	"strings"
)

// Axis names an axis and its values.
type Axis struct {
	Name   string
	Values []string
}

// Table is a list of cells. It describes some of them by a short condition.
type Table struct {
	axes []Axis
	// For each axis, the rows that have each value, and the rows that leave it open.
	with [][]Rows
	open []Rows
	size int
}

// Rows is a set of the rows of a table.
type Rows []uint64

// Add puts a row in the set.
func (r *Rows) Add(row int) {
	for len(*r) <= row/64 {
		*r = append(*r, 0)
	}
	(*r)[row/64] |= 1 << (row % 64)
}

// Has reports whether a row is in the set.
func (r Rows) Has(row int) bool { return r.word(row/64)&(1<<(row%64)) != 0 }

// Len returns the number of rows in the set.
func (r Rows) Len() (n int) {
	for _, word := range r {
		n += bits.OnesCount64(word)
	}
	return n
}

// First returns the lowest row in the set, or -1.
func (r Rows) First() int {
	for i, word := range r {
		if word != 0 {
			return 64*i + bits.TrailingZeros64(word)
		}
	}
	return -1
}

func (r Rows) word(i int) uint64 {
	if i < len(r) {
		return r[i]
	}
	return 0
}

// Without returns the rows of r that are not in other.
func (r Rows) Without(other Rows) Rows {
	rest := slices.Clone(r)
	for i := range min(len(r), len(other)) {
		rest[i] &^= other[i]
	}
	return rest
}

func (r Rows) meets(other Rows) bool {
	for i := range min(len(r), len(other)) {
		if r[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// NewTable returns a table with no rows.
func NewTable(axes []Axis) *Table {
	t := &Table{axes: axes, with: make([][]Rows, len(axes)), open: make([]Rows, len(axes))}
	for i, axis := range axes {
		t.with[i] = make([]Rows, len(axis.Values))
	}
	return t
}

// Add appends a row, and returns its number.
func (t *Table) Add(cell Cell) int {
	for axis, value := range cell {
		switch {
		case len(t.with[axis]) == 1:
		case value == Any:
			t.open[axis].Add(t.size)
		default:
			t.with[axis][value].Add(t.size)
		}
	}
	t.size++
	return t.size - 1
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.size }

// All returns the set of all rows.
func (t *Table) All() Rows {
	all := slices.Repeat(Rows{^uint64(0)}, t.size/64)
	return append(all, 1<<(t.size%64)-1)
}

// Row returns the cell of a row.
func (t *Table) Row(row int) Cell {
	cell := make(Cell, len(t.axes))
	for axis, with := range t.with {
		if len(with) > 1 {
			cell[axis] = int32(slices.IndexFunc(with, func(r Rows) bool { return r.Has(row) }))
		}
	}
	return cell
}

// Term allows some values on each axis. A nil list allows all.
type Term [][]bool

// A Condition holds where the term of any of its clauses does.
type Condition []Clause

// Clause is one term of a condition, with the rows that it rests on.
type Clause struct {
	Term
	// Doubts has the member that it grew from and, if it takes more than the suspects to keep the
	// others out, one of those.
	Doubts []int
	// Left has the members that neither it nor an earlier clause holds for.
	Left Rows
}

// Separate returns a short condition that holds for the members and for none of the others.
// Rows that are in neither set may fall on either side. The suspects are axes that are known to
// matter, and a term names no others if it can do without.
func (t *Table) Separate(members, others Rows, suspects []int) Condition {
	const most = 4
	var c Condition
	for left := members; left.First() >= 0 && len(c) < most; {
		seed, term := left.First(), t.around(left)
		fitsAll := t.touching(term, others).First() < 0
		if !fitsAll {
			var first Rows
			first.Add(seed)
			if term = t.around(first); t.touching(term, others).First() >= 0 {
				break // One of the others has the same values.
			}
		}
		narrow := make(Term, len(term))
		for _, axis := range suspects {
			narrow[axis] = term[axis]
		}
		doubts := []int{seed}
		if rival := t.touching(narrow, others).First(); rival < 0 {
			term = narrow
		} else {
			doubts = append(doubts, rival)
		}
		if t.loosen(term, others, left); !fitsAll {
			t.widen(term, members, others)
		}
		left = t.notInside(term, left)
		c = append(c, Clause{term, doubts, left})
	}
	return c
}

// around returns the smallest term that holds the rows.
func (t *Table) around(rows Rows) Term {
	term := make(Term, len(t.axes))
	for axis, with := range t.with {
		if len(with) == 1 || t.open[axis].meets(rows) {
			continue
		}
		term[axis] = make([]bool, len(with))
		for value := range with {
			term[axis][value] = with[value].meets(rows)
		}
	}
	return term
}

// refused returns those of the rows that have a value which the term does not allow on the axis.
func (t *Table) refused(term Term, axis int, rows Rows) Rows {
	refused := make(Rows, len(rows))
	for value, allowed := range term[axis] {
		if with := t.with[axis][value]; !allowed {
			for i := range min(len(rows), len(with)) {
				refused[i] |= with[i] & rows[i]
			}
		}
	}
	return refused
}

// touching returns those of the rows that have some point in the term.
func (t *Table) touching(term Term, rows Rows) Rows {
	for axis := range term {
		if term[axis] != nil {
			rows = rows.Without(t.refused(term, axis, rows))
		}
	}
	return rows
}

// notInside returns those of the rows that have some point outside the term.
func (t *Table) notInside(term Term, rows Rows) Rows {
	inside := t.touching(term, rows)
	for axis := range term {
		if slices.Contains(term[axis], false) {
			inside = inside.Without(t.open[axis])
		}
	}
	return rows.Without(inside)
}

// loosen frees all but a few axes that still keep the others out: the fewest, if that is two or less.
func (t *Table) loosen(term Term, others, members Rows) {
	// Axes that turn few members away come first, since they are the likeliest cause.
	var axes []int
	cost := make([]int, len(term))
	refused := make([]Rows, len(term))
	for axis := range term {
		if slices.Contains(term[axis], false) {
			axes, refused[axis] = append(axes, axis), t.refused(term, axis, others)
			cost[axis] = t.refused(term, axis, members).Len()
		}
	}
	slices.SortStableFunc(axes, func(a, b int) int { return cost[a] - cost[b] })
	keep := smallestCover(others, axes, refused)
	for axis := range term {
		if !slices.Contains(keep, axis) {
			term[axis] = nil
		}
	}
}

// smallestCover returns few of the axes whose sets still cover the rows. It prefers earlier ones.
func smallestCover(rows Rows, axes []int, sets []Rows) []int {
	covers := func(axes ...int) bool {
		for i, word := range rows {
			for j := 0; j < len(axes) && word != 0; j++ {
				word &^= sets[axes[j]][i]
			}
			if word != 0 {
				return false
			}
		}
		return true
	}
	best := slices.Clone(axes)
	for i := range slices.Backward(axes) {
		if fewer := slices.Delete(slices.Clone(best), i, i+1); covers(fewer...) {
			best = fewer
		}
	}
	for i, a := range axes {
		if len(best) > 1 && covers(a) {
			return []int{a}
		}
		for _, b := range axes[:i] {
			if len(best) > 2 && covers(a, b) {
				best = []int{b, a}
			}
		}
	}
	return best
}

// widen allows each further value that lets members in, and none of the others.
func (t *Table) widen(term Term, members, others Rows) {
	for axis, allowed := range term {
		if allowed == nil {
			continue
		}
		term[axis] = nil
		wanted, unwanted := t.touching(term, members), t.touching(term, others)
		for value, with := range t.with[axis] {
			allowed[value] = allowed[value] || with.meets(wanted) && !with.meets(unwanted)
		}
		term[axis] = allowed
	}
}

// Describe returns a condition as text, such as "alias=INPLACE" or "op=ADD|SUB type=F16 or op=DIV or 3 more".
// The function says how many variants some rows stand for.
func (t *Table) Describe(c Condition, count func(Rows) string) string {
	if len(c) == 0 {
		return "some"
	}
	var spelt []string
	for _, clause := range c {
		spelt = append(spelt, t.Spell(clause.Term))
	}
	if left := c[len(c)-1].Left; left.First() >= 0 && count(left) != "0" {
		spelt = append(spelt, count(left)+" more")
	}
	return strings.Join(spelt, " or ")
}

// Spell returns a term as text. It is "" if the term allows everything.
func (t *Table) Spell(term Term) string {
	var parts []string
	for i, allowed := range term {
		var in, out []string
		for value, ok := range allowed {
			if ok {
				in = append(in, t.axes[i].Values[value])
			} else {
				out = append(out, t.axes[i].Values[value])
			}
		}
		switch {
		case out == nil:
		case len(in) > 3 && len(out) < len(in):
			parts = append(parts, t.axes[i].Name+"!="+strings.Join(out, "|"))
		default:
			parts = append(parts, t.axes[i].Name+"="+strings.Join(in, "|"))
		}
	}
	return strings.Join(parts, " ")
}
