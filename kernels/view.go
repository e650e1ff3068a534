package kernels

import "slices"

// Permute reorders the axes: axis i of the result is axis order[i] of t, as in NumPy's transpose.
func (t Tensor) Permute(order ...int) Tensor {
	if t.Err() != nil {
		return t
	}
	view, seen := t, 0
	for i, axis := range order {
		if len(order) == t.rank && axis >= 0 && axis < t.rank {
			view.shape[i], view.strides[i] = t.shape[axis], t.strides[axis]
			seen |= 1 << axis
		}
	}
	if len(order) != t.rank || seen != 1<<t.rank-1 {
		return failed("%v is not an order of the axes of %s", slices.Clone(order), t)
	}
	return view.wholeBlocks()
}

// Slice keeps the indices from start up to, but not including, end along one axis.
func (t Tensor) Slice(axis, start, end int) Tensor {
	switch {
	case t.Err() != nil:
		return t
	case axis < 0 || axis >= t.rank:
		return failed("%s has no axis %d", t, axis)
	case start < 0 || start > end || end > t.shape[axis]:
		return failed("%d:%d is not a slice of axis %d of %s", start, end, axis, t)
	}
	t.offset += start * t.strides[axis]
	t.shape[axis] = end - start
	return t.wholeBlocks()
}

// Reshape views the same elements, in the same order, with another shape. One size may be -1,
// for whatever is left. It never copies: strides that can't take the shape are an error.
func (t Tensor) Reshape(shape ...int) Tensor {
	if t.Err() != nil {
		return t
	}
	shape = slices.Clone(shape)
	if open := slices.Index(shape, -1); open >= 0 && len(shape) <= MaxRank {
		shape[open] = 1
		known, err := denseLayout(F32, shape)
		if err != nil || known.count() == 0 || t.count()%known.count() != 0 {
			shape[open] = -1
			return failed("%s has %d elements, which give the -1 in %v no one value", t, t.count(), shape)
		}
		shape[open] = t.count() / known.count()
	}
	target, err := denseLayout(t.typ, shape)
	if err != nil {
		return Tensor{err: err}
	}
	if target.count() != t.count() {
		return failed("%s has %d elements, so it can't take the shape %v", t, t.count(), shape)
	}
	view, ok := t.reshaped(&target)
	if !ok {
		return failed("%s with strides %v can't be viewed as %v: Dup it first", t, t.Strides(), shape)
	}
	return view.wholeBlocks()
}

// reshaped gives t the shape of target, which has as many elements, if its strides allow.
func (t Tensor) reshaped(target *layout) (Tensor, bool) {
	view := t
	view.rank, view.shape, view.strides = target.rank, target.shape, target.strides
	if t.count() == 0 {
		return view, true
	}
	// The new axes take their elements from a stretch of old axes with one even stride.
	old, left, stride := t.rank-1, 1, 1
	for axis := view.rank - 1; axis >= 0; axis-- {
		size := view.shape[axis]
		for ; left%size != 0; old-- {
			switch {
			case t.shape[old] == 1:
			case left == 1:
				left, stride = t.shape[old], t.strides[old]
			case t.strides[old] == left*stride:
				left *= t.shape[old]
			default:
				return Tensor{}, false
			}
		}
		view.strides[axis] = stride
		left, stride = left/size, stride*size
	}
	return view, true
}

// Strided is any view of t's buffer. Its offset counts from t's first element, and its strides,
// in elements, are not negative. A view whose elements overlap can be read but not written.
func (t Tensor) Strided(offset int, shape, strides []int) Tensor {
	if t.Err() != nil {
		return t
	}
	l, err := denseLayout(t.typ, shape)
	if err != nil {
		return Tensor{err: err}
	}
	fits := len(strides) == len(shape) && offset >= -t.offset && offset <= maxCount
	for axis := 0; fits && axis < len(shape); axis++ {
		fits = strides[axis] >= 0 && strides[axis] <= maxCount/max(shape[axis], 1)
	}
	if !fits {
		return failed("the shape %v can't have the strides %v and the offset %d", l.Shape(), slices.Clone(strides), offset)
	}
	l.offset = t.offset + offset
	copy(l.strides[:], strides)
	t.layout = l
	return t.wholeBlocks().inBounds()
}

// wholeBlocks fails a view that would cut or reorder the blocks of a quantized tensor.
func (t Tensor) wholeBlocks() Tensor {
	if !t.typ.quantized() {
		return t
	}
	block, last := types[t.typ].blockSize, t.rank-1
	whole := t.strides[last] == 1 && t.shape[last]%block == 0 && t.offset%block == 0
	for axis, stride := range t.strides[:last] {
		whole = whole && (stride%block == 0 || t.shape[axis] == 1)
	}
	if !whole {
		return failed("a view of a %s tensor keeps whole blocks of %d along its last axis", t.typ, block)
	}
	return t
}
