package inspect

import (
	"strconv"

	"github.com/prewgsl/prewgsl/internal/space"
	"github.com/prewgsl/prewgsl/internal/template"
)

// Space is a list of variants, by their values on each axis. It describes a subset of them as a condition.
type Space struct{ table *space.Table }

// NewSpace returns an empty list of t's variants.
func NewSpace(t *template.Template) *Space { return &Space{space.NewTable(axesOf(t))} }

func axesOf(t *template.Template) []space.Axis {
	return each(t.Axes(), func(a *template.Axis) space.Axis { return space.Axis{Name: a.Name, Values: a.Values} })
}

// Add appends a variant, and returns its number.
func (s *Space) Add(v template.Variant) int { return s.table.Add(space.Cell(v.Point())) }

// Describe returns a short condition that holds for exactly the given variants, such as
// "alias=INPLACE" or "op=ADD|SUB type=F16 or op=DIV". It is "" for all of them.
func (s *Space) Describe(variants []int) string {
	var members space.Rows
	for _, v := range variants {
		members.Add(v)
	}
	c := s.table.Separate(members, s.table.All().Without(members), nil)
	return s.table.Describe(c, func(rows space.Rows) string { return strconv.Itoa(rows.Len()) })
}
