package layout

import "github.com/prewgsl/prewgsl/jit"

// This file has the axes whose length is a Var. The size of such an axis is the most that its length can be.

// lengths has nil for each axis that is fixed. Views share it, so it never changes.
type lengths [MaxRank]*jit.Var[uint32]

// Prefix keeps as many indices of an axis as a Var says.
func (t Tensor) Prefix(axis int, length *jit.Var[uint32]) Tensor {
	switch {
	case t.Err() != nil:
		return t
	case axis < 0 || axis >= t.Rank:
		return failed("%s has no axis %d", t, axis)
	case length == nil:
		return failed("the length of a prefix of %s is nil: make one with jit.NewVar", t)
	case t.Length(axis) != nil:
		return t.fixedOnly("Prefix")
	case t.Type.Quantized() && axis == t.Rank-1:
		return failed("the last axis of %s has blocks, so its length can't vary", t)
	}
	return t.withLength(axis, length)
}

func (t Tensor) withLength(axis int, length *jit.Var[uint32]) Tensor {
	var changed lengths
	if t.Varies() {
		changed = *t.lengths
	}
	changed[axis], t.lengths = length, &changed
	return t
}

func (t Tensor) fixedOnly(view string) Tensor {
	return failed("%s can't follow an axis of %s whose length is a Var: take the Prefix last", view, t)
}

// Varies reports whether the length of any axis is a Var.
func (t *Tensor) Varies() bool { return t.lengths != nil }

// Length returns the Var of an axis, or nil if the axis is fixed or missing. The axis has as many
// indices as the lesser of that Var and its size.
func (t *Tensor) Length(axis int) *jit.Var[uint32] {
	if !t.Varies() || axis < 0 || axis >= t.Rank {
		return nil
	}
	return t.lengths[axis]
}

// Snapshot returns t with a [jit.Var.Snapshot] of each length.
func (t Tensor) Snapshot() Tensor {
	for axis := range t.Rank {
		if length := t.Length(axis); length != nil {
			t = t.withLength(axis, length.Snapshot())
		}
	}
	return t
}

// Now returns t with each axis fixed at its present length.
func (t Tensor) Now() Tensor {
	for axis := 0; t.Varies() && axis < t.Rank; axis++ {
		if length := t.lengths[axis]; length != nil {
			t.Sizes[axis] = int(min(int64(length.Get()), int64(t.Sizes[axis])))
		}
	}
	t.lengths = nil
	return t
}
