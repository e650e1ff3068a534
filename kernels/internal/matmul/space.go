package matmul

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// space is the iteration space of a product. Its inputs are the weights and x.
type space struct{ layout.Space }

// The fixed axes of a product's space.
const (
	axisK = iota
	axisM
	axisN
)

func (s *space) sizes() (m, columns, k int) {
	return s.Axes[axisM].Size, s.Axes[axisN].Size, s.Axes[axisK].Size
}

func (s *space) results() int { return s.Axes[axisM].Size * s.Axes[axisN].Size * s.Batch() }

func newSpace(dst, weights, x *layout.Tensor) space {
	_, dstM := dst.FromEnd(0)
	_, dstN := dst.FromEnd(1)
	k, weightsK := weights.FromEnd(0)
	m, weightsM := weights.FromEnd(1)
	_, xK := x.FromEnd(0)
	columns, xN := x.FromEnd(1)
	s := space{layout.NewSpace(
		layout.Axis{Size: k, Strides: layout.PerOperand{0, weightsK, xK}},
		layout.Axis{Size: m, Strides: layout.PerOperand{dstM, weightsM, 0}},
		layout.Axis{Size: columns, Strides: layout.PerOperand{dstN, 0, xN}},
	)}
	tensors := []*layout.Tensor{dst, weights, x}
	for back := 2; back < dst.Rank; back++ {
		inner, outer := layout.AxisOf(tensors, back, dst.SizeFromEnd(back)).Spread(1, weights.SizeFromEnd(back))
		for _, a := range [...]layout.Axis{inner, outer} {
			// Matrices of x that meet the same weights are more columns, which read the weights once.
			if a.Size > 1 && (a.Strides[1] != 0 || !s.Axes[axisN].Absorb(a)) {
				s.Push(a)
			}
		}
	}
	for operand, t := range tensors {
		s.Place(operand, t)
	}
	return s
}

// exchange makes x the weights and the weights x, which transposes the product.
func (s *space) exchange() {
	s.Axes[axisM], s.Axes[axisN] = s.Axes[axisN], s.Axes[axisM]
	for i := range s.Axes[:s.Rank] {
		swapInputs(&s.Axes[i].Strides)
	}
	swapInputs(&s.Types)
	swapInputs(&s.Offsets)
	swapInputs(&s.Buffers)
}

func swapInputs[T any](of *[layout.MaxOperands]T) { of[1], of[2] = of[2], of[1] }

// into returns the product with a dense destination for each of its slices.
func (s space) into(partials *jit.Buffer, slices int) space {
	stride := 1
	for i := axisM; i < s.Rank; i++ {
		s.Axes[i].Strides[0] = stride
		stride *= s.Axes[i].Size
	}
	s.Buffers[0], s.Offsets[0], s.Overhang[0] = partials, 0, (slices-1)*stride
	return s
}

// sumOf returns the product, with no x, that adds the slices up into the destination.
func (s *space) sumOf(partials *jit.Buffer, slices int) space {
	terms := layout.Axis{Size: slices, Strides: layout.PerOperand{0, s.results(), 0}, Start: s.Axes[axisK].Start}
	sum, stride := space{layout.NewSpace(terms, layout.Axis{Size: 1}, layout.Axis{Size: 1})}, 1
	for _, a := range s.Axes[axisM:s.Rank] {
		next := layout.Axis{Size: a.Size, Strides: layout.PerOperand{a.Strides[0], stride, 0}}
		if sum.Rank > sum.Fixed || !sum.Axes[axisM].Absorb(next) {
			sum.Push(next)
		}
		stride *= a.Size
	}
	sum.Place(0, s.tensor(0))
	sum.Place(1, &layout.Tensor{Buffer: partials, Layout: layout.Layout{Type: formats.F32}})
	return sum
}

// tensor returns as much of an operand as Place needs.
func (s *space) tensor(operand int) *layout.Tensor {
	return &layout.Tensor{Buffer: s.Buffers[operand], Layout: layout.Layout{Type: s.Types[operand], Offset: s.Offsets[operand]}}
}
