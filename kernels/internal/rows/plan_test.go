package rows

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

func scatter(tableShape, rowsShape, indicesShape []int) space {
	of := func(typ formats.Type, shape []int) layout.Tensor {
		l, _ := layout.Dense(typ, shape)
		return layout.Tensor{Layout: l}
	}
	table, src, indices := of(formats.F32, tableShape), of(formats.F32, rowsShape), indexWords(of(formats.I32, indicesShape))
	return newSpace(modeSet, &table, &src, &indices)
}

func TestOnlySeveralIndicesForOneTableCanRepeat(t *testing.T) {
	limits := jit.DefaultLimits()
	for name, c := range map[string]struct {
		s       space
		repeats bool
		cut     int
	}{
		"one row":                {scatter([]int{9, 8}, []int{1, 8}, []int{1}), false, -1},
		"one row for each table": {scatter([]int{4, 9, 8}, []int{4, 1, 8}, []int{1}), false, -1},
		"two rows":               {scatter([]int{4, 9, 8}, []int{4, 2, 8}, []int{2}), true, -1},
		"a long table":           {scatter([]int{1 << 24, 1}, []int{2, 1}, []int{2}), true, axisTable},
		"many indices":           {scatter([]int{9, 1}, []int{1 << 24, 1}, []int{1 << 24}), true, axisIndices},
	} {
		if cut, err := c.s.oversized(&limits); c.s.mayRepeat() != c.repeats || cut != c.cut || err != nil {
			t.Errorf("%s: repeats is %t and the cut is %d (%v), want %t and %d", name, c.s.mayRepeat(), cut, err, c.repeats, c.cut)
		}
	}
}
