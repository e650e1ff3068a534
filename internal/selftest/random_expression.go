package selftest

import (
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/kernels"
)

// term is a random expression, with its value at each index of the result's shape.
type term struct {
	text   string
	values []float64
	wide   bool // its shape has the row's length
}

// termMaker draws terms whose values stay moderate, so that one tolerance suits them all.
type termMaker struct {
	*rig
	shape  []int
	leaves []term
	made   []term
}

func (m *termMaker) draw(depth int) term {
	if depth == 0 {
		return pick(m.random, pick(m.random, m.leaves...), pick(m.random, m.made...))
	}
	x, y := m.draw(depth-1), m.draw(m.random.IntN(depth))
	both := func(format string, f func(x, y float64) float64) term {
		return term{fmt.Sprintf(format, x.text, y.text), zip(x.values, y.values, f), x.wide || y.wide}
	}
	var t term
	switch m.random.IntN(9) {
	case 0:
		t = both("(%s + %s * 0.5)", func(x, y float64) float64 { return x + y/2 })
	case 1:
		t = both("tanh(%s - %s)", func(x, y float64) float64 { return math.Tanh(x - y) })
	case 2:
		t = both("(%s * sigmoid(%s))", func(x, y float64) float64 { return x * sigmoid(y) })
	case 3:
		t = both("(%s / (1.5 + abs(%s)))", func(x, y float64) float64 { return x / (1.5 + math.Abs(y)) })
	case 4:
		t = both("max(-%s, gelu(%s))", func(x, y float64) float64 { return max(-x, gelu(y)) })
	case 5:
		// Only a leaf is compared, since rounding could tip anything computed.
		test := pick(m.random, m.leaves...)
		t = term{fmt.Sprintf("select(%s, %s, %s > 0)", x.text, y.text, test.text), slices.Clone(x.values), x.wide || y.wide || test.wide}
		for i, value := range test.values {
			if value > 0 {
				t.values[i] = y.values[i]
			}
		}
	default:
		t = m.reduced(x)
	}
	m.made = append(m.made, t)
	return t
}

func (m *termMaker) reduced(x term) term {
	length := 1
	if x.wide {
		length = m.shape[len(m.shape)-1]
	}
	choice := pick(m.random, "row_max(%s)", "row_min(%s)", "row_mean(%s)", "(row_sum(%s) / "+fmt.Sprint(length)+".0)")
	reduce := mean
	switch choice {
	case "row_max(%s)":
		reduce = slices.Max
	case "row_min(%s)":
		reduce = slices.Min
	}
	return term{fmt.Sprintf(choice, x.text), overRows(x.values, length, reduce), x.wide}
}

func randomExpression(r *rig) {
	shape := append([]int{1}, r.randomShape()...)
	if shape = shape[max(0, len(shape)-kernels.MaxRank):]; r.random.IntN(4) == 0 {
		shape = []int{pick(r.random, 1, 3), 1 + r.random.IntN(10000)}
	}
	dstType := pick(r.random, f32, f32, f16)
	home := r.input(dstType, dims(arenaLength), -2, 2)
	dst := r.randomView(home, shape)

	m := termMaker{rig: r, shape: shape}
	operands := kernels.Operands{"s": 0.75}
	m.leaves = []term{{text: "s", values: slices.Repeat([]float64{0.75}, dst.Len())}}
	for i := range 1 + r.random.IntN(5) {
		own := slices.Clone(shape[pick(r.random, 0, 0, r.random.IntN(len(shape))):])
		for axis := range own {
			own[axis] = pick(r.random, own[axis], own[axis], own[axis], 1)
		}
		x := r.randomView(pick(r.random, home, r.input(pick(r.random, plainTypes...), dims(arenaLength), -2, 2)), own)
		x = pick(r.random, x, x, x, x, dst)
		name := fmt.Sprint("x", i)
		operands[name] = x
		m.leaves = append(m.leaves, term{"f32(" + name + ")", r.broadcast(x, shape), x.Shape()[len(x.Shape())-1] > 1})
	}
	m.made = slices.Clone(m.leaves)

	t := m.draw(1 + r.random.IntN(3))
	want := t.values
	if r.random.IntN(6) == 0 {
		t, want = m.reduced(t), nil
		for row := range slices.Chunk(t.values, shape[len(shape)-1]) {
			want = append(want, row[0])
		}
		dst = dst.Slice(len(shape)-1, 0, 1)
	}
	kernels.Eval(r.batch, dst, t.text, operands)
	judge := near(dstType, lastPlace[dstType], 2e-5)
	r.expect(dst, want, func(got, want []float64) error {
		if err := judge(got, want); err != nil {
			return fmt.Errorf("%s on %v: %w", t.text, shape, err)
		}
		return nil
	})
}
