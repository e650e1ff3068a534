// Package layout says where the elements of tensors lie: the views of one tensor, how tensors alias,
// and the iteration space that an operation's tensors share. Nothing in it uses a device.
package layout

import (
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/kernels/internal/formats"
)

// MaxRank is the most axes that a tensor can have.
const MaxRank = 6

// maxCount keeps every product of a size, a stride and an element's bytes far from overflow.
const maxCount = 1 << 48

// Layout is all that a planner knows of a tensor. The offset and the strides count elements.
type Layout struct {
	Type           formats.Type
	Rank, Offset   int
	Sizes, Strides [MaxRank]int
}

// Dense returns the row-major layout of a shape.
func Dense(typ formats.Type, shape []int) (Layout, error) {
	l := Layout{Type: typ, Rank: len(shape)}
	if !typ.Valid() {
		return l, fmt.Errorf("%s is not an element type", typ)
	}
	if len(shape) > MaxRank {
		return l, fmt.Errorf("a tensor has at most %d axes, not %d", MaxRank, len(shape))
	}
	copy(l.Sizes[:], shape)
	stride := 1
	for axis, size := range slices.Backward(shape) {
		if size < 0 || size > maxCount/stride {
			return l, fmt.Errorf("a tensor can't have the shape %v", l.Shape())
		}
		l.Strides[axis] = stride
		stride *= max(size, 1)
	}
	if block := typ.BlockLength(); block > 1 && (l.Rank == 0 || l.Sizes[l.Rank-1]%block != 0) {
		return l, fmt.Errorf("the last axis of a %s tensor is a multiple of %d, unlike that of %v", typ, block, l.Shape())
	}
	return l, nil
}

// Shape returns the size of each axis.
func (l *Layout) Shape() []int { return slices.Clone(l.Sizes[:l.Rank]) }

// StrideList returns the stride of each axis.
func (l *Layout) StrideList() []int { return slices.Clone(l.Strides[:l.Rank]) }

func (l Layout) String() string { return fmt.Sprintf("%s%v", l.Type, l.Shape()) }

// Count returns the number of elements.
func (l *Layout) Count() int {
	n := 1
	for _, size := range l.Sizes[:l.Rank] {
		n *= size
	}
	return n
}

// SameShape reports whether the layouts have the same axes and sizes.
func (l *Layout) SameShape(other *Layout) bool {
	return slices.Equal(l.Sizes[:l.Rank], other.Sizes[:other.Rank])
}

// Dense reports whether the elements lie in row-major order with no gaps.
func (l *Layout) Dense() bool {
	stride := 1
	for axis := l.Rank - 1; axis >= 0; axis-- {
		if l.Sizes[axis] > 1 && l.Strides[axis] != stride {
			return l.Count() == 0
		}
		stride *= l.Sizes[axis]
	}
	return true
}

// Extent returns the bytes from the first element to the end of the last.
func (l *Layout) Extent() (offset, size int64) {
	if l.Count() == 0 {
		return 0, 0
	}
	return l.Type.ByteRange(l.Offset, l.Span())
}

// Span returns the number of elements from the first to the last.
func (l *Layout) Span() int {
	span := 1
	for axis, n := range l.Sizes[:l.Rank] {
		span += (n - 1) * l.Strides[axis]
	}
	return span
}

// AxesByStride returns the axes, fastest first.
func (l *Layout) AxesByStride() (order [MaxRank]int) {
	for i := range l.Rank {
		order[i] = l.Rank - 1 - i
		for j := i; j > 0 && l.Strides[order[j]] < l.Strides[order[j-1]]; j-- {
			order[j], order[j-1] = order[j-1], order[j]
		}
	}
	return order
}

// Distinct reports whether the strides show that no two elements share an address.
func (l *Layout) Distinct() bool {
	order, span := l.AxesByStride(), 1
	for _, axis := range order[:l.Rank] {
		if l.Sizes[axis] > 1 && l.Strides[axis] < span {
			return l.Count() == 0
		}
		span += (l.Sizes[axis] - 1) * l.Strides[axis]
	}
	return true
}

// FromEnd returns an axis counted from the last. An axis that is missing or has one element is
// given a size of 1 and a stride of 0, which is how it broadcasts.
func (l *Layout) FromEnd(back int) (size, stride int) {
	if axis := l.Rank - 1 - back; axis >= 0 && l.Sizes[axis] != 1 {
		return l.Sizes[axis], l.Strides[axis]
	}
	return 1, 0
}

// SizeFromEnd is the size that FromEnd returns.
func (l *Layout) SizeFromEnd(back int) int {
	size, _ := l.FromEnd(back)
	return size
}

// FitsAxes compares the sizes of two layouts, lined up at their ends once each has lost the given
// number of last axes.
func FitsAxes(part *Layout, skip int, whole *Layout, wholeSkip int, fits func(size, whole int) bool) bool {
	for back := range MaxRank {
		if !fits(part.SizeFromEnd(skip+back), whole.SizeFromEnd(wholeSkip+back)) {
			return false
		}
	}
	return true
}

// Equal is a rule for FitsAxes.
func Equal(size, whole int) bool { return size == whole }

// Divides is a rule for FitsAxes, under which the part repeats or spreads to fill the whole.
func Divides(size, whole int) bool { return size == whole || size > 0 && whole%size == 0 }
