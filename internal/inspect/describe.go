package inspect

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/template"
)

// Space is a list of variants, by their values on each axis. It describes a subset of them as a condition.
type Space struct {
	axes   []*template.Axis // those with a choice, of which a million variants allow at most 20
	index  []int            // of each in the template
	values []int32          // a row for each variant
	size   int
}

// NewSpace returns an empty list of t's variants.
func NewSpace(t *template.Template) *Space {
	s := new(Space)
	for i, axis := range t.Axes() {
		if len(axis.Values) > 1 {
			s.axes, s.index = append(s.axes, axis), append(s.index, i)
		}
	}
	return s
}

// Add appends a variant, and returns its number.
func (s *Space) Add(v template.Variant) int {
	for _, i := range s.index {
		s.values = append(s.values, int32(v.Value(i)))
	}
	s.size++
	return s.size - 1
}

func (s *Space) row(variant int) []int32 { return s.values[variant*len(s.axes):][:len(s.axes)] }

// A box allows some values on each axis. A nil set allows all.
type box [][]bool

// outside returns the axes on which the box does not allow the row, as bits.
func (b box) outside(row []int32) (axes uint32) {
	for axis, allowed := range b {
		if allowed != nil && !allowed[row[axis]] {
			axes |= 1 << axis
		}
	}
	return axes
}

// Describe returns a short condition that holds for exactly the given variants, such as
// "alias=INPLACE" or "op=ADD|SUB type=F16 or op=DIV". It is "" for all of them.
func (s *Space) Describe(variants []int) string {
	const mostTerms = 4
	if len(variants) == s.size {
		return ""
	}
	isMember := make([]bool, s.size)
	for _, v := range variants {
		isMember[v] = true
	}
	var others []int
	for v, member := range isMember {
		if !member {
			others = append(others, v)
		}
	}
	var terms []string
	for left := slices.Clone(variants); len(left) > 0; {
		if len(terms) == mostTerms {
			return fmt.Sprintf("%s or %d more", strings.Join(terms, " or "), len(left))
		}
		b := s.around(left)
		if !s.loosen(b, others) {
			b = s.around(left[:1])
			s.loosen(b, others)
			s.widen(b, variants, others)
		}
		terms = append(terms, s.spell(b))
		left = slices.DeleteFunc(left, func(v int) bool { return b.outside(s.row(v)) == 0 })
	}
	return strings.Join(terms, " or ")
}

// around returns the smallest box that holds the variants.
func (s *Space) around(variants []int) box {
	b := make(box, len(s.axes))
	for i, axis := range s.axes {
		b[i] = make([]bool, len(axis.Values))
	}
	for _, v := range variants {
		for axis, value := range s.row(v) {
			b[axis][value] = true
		}
	}
	return b
}

// loosen frees all but the fewest axes that still keep the others out. It fails if one is already in.
func (s *Space) loosen(b box, others []int) bool {
	reasons := map[uint32]bool{}
	for _, v := range others {
		axes := b.outside(s.row(v))
		if axes == 0 {
			return false
		}
		reasons[axes] = true
	}
	keep := smallestCover(slices.Collect(maps.Keys(reasons)), len(b))
	for axis := range b {
		if keep&(1<<axis) == 0 {
			b[axis] = nil
		}
	}
	return true
}

// smallestCover returns few bits that meet every one of the sets: the fewest, if that is two or less.
func smallestCover(sets []uint32, width int) uint32 {
	covers := func(cover uint32) bool {
		return !slices.ContainsFunc(sets, func(set uint32) bool { return set&cover == 0 })
	}
	best := uint32(1)<<width - 1
	for i := width - 1; i >= 0; i-- {
		if covers(best &^ (1 << i)) {
			best &^= 1 << i
		}
	}
	for i := range width {
		for j := i; j < width; j++ {
			if pair := uint32(1<<i | 1<<j); bits.OnesCount32(pair) < bits.OnesCount32(best) && covers(pair) {
				best = pair
			}
		}
	}
	return best
}

// widen allows each further value that lets members in, and none of the others.
func (s *Space) widen(b box, members, others []int) {
	for axis, allowed := range b {
		if allowed == nil {
			continue
		}
		wanted := slices.Clone(allowed)
		mark := func(variants []int, want bool) {
			for _, v := range variants {
				if row := s.row(v); b.outside(row) == 1<<axis {
					wanted[row[axis]] = want
				}
			}
		}
		mark(members, true)
		mark(others, false)
		b[axis] = wanted
	}
}

func (s *Space) spell(b box) string {
	var parts []string
	for i, allowed := range b {
		var in, out []string
		for value, ok := range allowed {
			if ok {
				in = append(in, s.axes[i].Values[value])
			} else {
				out = append(out, s.axes[i].Values[value])
			}
		}
		switch {
		case out == nil:
		case len(in) > 3 && len(out) < len(in):
			parts = append(parts, s.axes[i].Name+"!="+strings.Join(out, "|"))
		default:
			parts = append(parts, s.axes[i].Name+"="+strings.Join(in, "|"))
		}
	}
	return strings.Join(parts, " ")
}
