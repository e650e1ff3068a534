package layout

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
)

const (
	// MaxInputs is the most inputs that one launch can have.
	MaxInputs = 10
	// MaxOperands counts the destination too.
	MaxOperands = 1 + MaxInputs
	// MaxAxes leaves room for an operand that repeats or spreads, which cuts an axis in two.
	MaxAxes = 2 * MaxRank
)

// PerOperand has a number for the destination, which is operand 0, and then one for each input.
type PerOperand = [MaxOperands]int

// Space is the indices that an operation goes over, with where each index lies in each operand.
// Its axes run from the fastest to the slowest.
//
// The first Fixed axes have meanings that a kernel family gives them, such as the terms of a sum,
// and they keep their places. The other axes are a batch, and merge wherever no operand can tell.
// If an operand is quantized, axis 0 runs along its blocks.
type Space struct {
	Rank, Fixed, Operands int
	Axes                  [MaxAxes]Axis
	Types                 [MaxOperands]formats.Type // zero for an input that is absent
	Buffers               [MaxOperands]*jit.Buffer
	Offsets               PerOperand
	// Overhang is how many elements past its last address an operand is used.
	Overhang PerOperand
}

// Axis is one loop of a space.
type Axis struct {
	Size    int
	Strides PerOperand
	// Start is the index at which this part begins, if a fixed axis was cut.
	Start int
}

// NewSpace returns a space with these fixed axes, and no operands yet.
func NewSpace(fixed ...Axis) Space {
	s := Space{Fixed: len(fixed), Rank: len(fixed)}
	copy(s.Axes[:], fixed)
	return s
}

// AxisOf returns an axis of the given size with the strides of the operands, counted from their last axes.
func AxisOf(operands []*Tensor, back, size int) Axis {
	a := Axis{Size: size}
	for operand, t := range operands {
		_, a.Strides[operand] = t.FromEnd(back)
	}
	return a
}

// Place makes a tensor one of the operands. Its strides come with the axes.
func (s *Space) Place(operand int, t *Tensor) {
	s.Types[operand], s.Offsets[operand], s.Buffers[operand] = t.Type, t.Offset, t.Buffer
	s.Operands = max(s.Operands, operand+1)
}

// Push adds a slower axis. In the batch it drops an axis of one index, and merges any other into
// the last if it can.
func (s *Space) Push(next Axis) {
	if s.Rank >= s.Fixed && next.Size == 1 || s.Rank > s.Fixed && s.Axes[s.Rank-1].Absorb(next) {
		return
	}
	s.Axes[s.Rank] = next
	s.Rank++
}

// EnsureAxis gives a single element an axis to lie on.
func (s *Space) EnsureAxis() {
	if s.Rank == 0 {
		s.Rank, s.Axes[0].Size = 1, 1
		for operand := range s.Operands {
			s.Axes[0].Strides[operand] = 1
		}
	}
}

// Absorb extends a by a slower axis, if that carries on where a ends in every operand.
func (a *Axis) Absorb(next Axis) bool {
	if a.Size == 1 {
		*a = next
		return true
	}
	for operand := range a.Strides {
		if next.Strides[operand] != a.Size*a.Strides[operand] {
			return false
		}
	}
	a.Size *= next.Size
	return true
}

// Every returns the axis of every nth index, from the first.
func (a Axis) Every(n int) Axis {
	a.Size = calc.DivideUp(a.Size, n)
	for operand := range a.Strides {
		a.Strides[operand] *= n
	}
	return a
}

// Without returns the axis with one operand standing still.
func (a Axis) Without(operand int) Axis {
	a.Strides[operand] = 0
	return a
}

// Spread cuts in two an axis along which one operand has only own indices, each of which serves
// several neighbours: 0, 0, 1, 1.
func (a Axis) Spread(operand, own int) (inner, outer Axis) {
	inner, outer = a.Without(operand), a.Every(a.Size/own)
	inner.Size, outer.Strides[operand] = a.Size/own, a.Strides[operand]
	return inner, outer
}

// Repeat cuts in two an axis along which one operand has only own indices, which repeat: 0, 1, 0, 1.
func (a Axis) Repeat(operand, own int) (inner, outer Axis) {
	inner, outer = a, a.Every(own).Without(operand)
	inner.Size = own
	return inner, outer
}

// Count returns the number of indices.
func (s *Space) Count() int { return s.count(0, s.Rank) }

// CountBelow returns the number of indices in the first rank axes.
func (s *Space) CountBelow(rank int) int { return s.count(0, rank) }

// Batch returns the number of indices in the axes that aren't fixed.
func (s *Space) Batch() int { return s.count(s.Fixed, s.Rank) }

func (s *Space) count(first, end int) int {
	n := 1
	for i := first; i < end; i++ {
		n *= s.Axes[i].Size
	}
	return n
}

// Width returns the bytes of one element of an operand that isn't quantized.
func (s *Space) Width(operand int) int { return s.Types[operand].Format().BlockBytes }

// Shared reports whether an input is in the destination's buffer.
func (s *Space) Shared(operand int) bool {
	return s.Buffers[operand] != nil && s.Buffers[operand] == s.Buffers[0]
}

// Extent returns the bytes that an operand spans.
func (s *Space) Extent(operand int) (offset, size int64) {
	span := 1 + s.Overhang[operand]
	for i := range s.Rank {
		span += max(s.Axes[i].Size-1, 0) * s.Axes[i].Strides[operand]
	}
	return s.Types[operand].ByteRange(s.Offsets[operand], span)
}

// Range returns the binding that holds an operand.
func (s *Space) Range(operand int) jit.Range {
	return s.Buffers[operand].Range(s.Extent(operand)).Aligned()
}

// Destination is Range for operand 0. replaces says that the launch stores at every index, and uses
// nothing that the destination held. If those indices leave no gaps, any fault of the old contents ends.
func (s *Space) Destination(replaces bool) jit.Range {
	stored := 1
	for i := range s.Rank {
		if s.Axes[i].Strides[0] != 0 {
			stored *= s.Axes[i].Size
		}
	}
	if _, size := s.Extent(0); replaces && size == int64(s.Types[0].Bytes(stored)) {
		return s.Range(0).Overwritten()
	}
	return s.Range(0)
}

// InQuads reports whether every line of an operand along an axis is whole, aligned quads.
func (s *Space) InQuads(operand, along int) bool { return s.InPieces(operand, along, 4) }

// InPieces is InQuads for pieces of any length that is a power of two.
func (s *Space) InPieces(operand, along, length int) bool {
	bits := s.Offsets[operand] | s.Axes[along].Size
	for i := range s.Rank {
		if i != along && s.Axes[i].Size > 1 {
			bits |= s.Axes[i].Strides[operand]
		}
	}
	return bits%length == 0 && s.Axes[along].Strides[operand] == 1
}
