package layout

import "slices"

// This file has the views that turn work along any axis into work along the last.

// AxisLast moves one axis to the end. A negative axis counts from there.
func (t Tensor) AxisLast(axis int) Tensor {
	switch {
	case t.Err() != nil:
		return t
	case axis < -t.Rank || axis >= t.Rank:
		return failed("%s has no axis %d", t, axis)
	}
	axis = (axis + t.Rank) % t.Rank
	order := []int{0, 1, 2, 3, 4, 5}[:t.Rank]
	return t.Permute(append(slices.Delete(order, axis, axis+1), axis)...)
}

// Reduced views t, which has one element for each line along an axis of x, with a last axis of 1 that
// lines up with x.AxisLast. t lacks that axis, or has it with a size of 1.
func (t Tensor) Reduced(x *Tensor, axis int) Tensor {
	lines, view := x.AxisLast(axis), t
	switch {
	case t.Err() != nil:
		return t
	case lines.Err() != nil:
		return lines
	case t.Rank == x.Rank:
		view = t.AxisLast(axis)
	case t.Rank == x.Rank-1:
		view.Sizes[t.Rank], view.Strides[t.Rank], view.Rank = 1, 0, x.Rank
	}
	if view.Rank != x.Rank || view.SizeFromEnd(0) != 1 || !FitsAxes(&view.Layout, 1, &lines.Layout, 1, Equal) {
		return failed("the destination %s needs the shape of %s without axis %d, or with 1 in its place", t, *x, axis)
	}
	return view
}
