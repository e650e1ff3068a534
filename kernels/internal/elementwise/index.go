package elementwise

import (
	"fmt"

	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file has index(axis). It is a tensor with no buffer and a stride of 1 along that axis, so that
// a kernel finds an element's index as it would find its address.

// isIndex reports whether an input is an index. A planner's tests have no buffers at all.
func (s *space) isIndex(operand int) bool { return s.Buffers[operand] == nil && s.Buffers[0] != nil }

// span returns the shape that indices count in: that of the destination and the tensors, broadcast.
func (e *evaluation) span(dst *layout.Layout) layout.Layout {
	shape := layout.Layout{Rank: dst.Rank}
	for i := range e.operands {
		shape.Rank = max(shape.Rank, e.operands[i].tensor.Rank)
	}
	for back := range shape.Rank {
		size := dst.SizeFromEnd(back)
		for i := 0; size == 1 && i < len(e.operands); i++ {
			size = e.operands[i].tensor.SizeFromEnd(back)
		}
		shape.Sizes[shape.Rank-1-back] = size
	}
	return shape
}

// indexAlong returns the index along an axis of a shape, which counts from the end if it is negative.
func indexAlong(shape *layout.Layout, axis int) layout.Tensor {
	index := layout.Layout{Type: formats.I32, Rank: -axis, Sizes: [layout.MaxRank]int{1, 1, 1, 1, 1, 1}}
	if axis >= 0 {
		index.Rank = shape.Rank - axis
	}
	index.Sizes[0], index.Strides[0] = shape.SizeFromEnd(index.Rank-1), 1
	return layout.Tensor{Layout: index}
}

// bindIndex returns the class of an index, once the other operands are known.
func (e *evaluation) bindIndex(dst *layout.Layout, axis int) (class byte, err error) {
	shape := e.span(dst)
	if axis < -shape.Rank || axis >= shape.Rank {
		return 0, fmt.Errorf("index(%d): the shape %v has no such axis", axis, shape.Shape())
	}
	index := indexAlong(&shape, axis)
	if index.Count() > 1<<31 {
		return 0, fmt.Errorf("index(%d): the indices of the shape %v don't fit an i32", axis, shape.Shape())
	}
	operand := expr.OperandOf(expr.Int) | expr.Tensor
	if index.SizeFromEnd(0) != 1 {
		operand |= expr.Wide
	}
	return byte(operand), nil
}

// placeIndices gives each index its tensor.
func (e *evaluation) placeIndices(dst *layout.Layout) {
	for i, name := range e.names {
		if axis, ok := expr.IndexAxis(name); ok {
			shape := e.span(dst)
			e.operands[i].tensor = indexAlong(&shape, axis)
		}
	}
}
