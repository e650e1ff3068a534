package layout

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
)

// Tensor is a strided view of a buffer, or the reason why a view couldn't be made.
type Tensor struct {
	Buffer *jit.Buffer
	Layout
	// Whole is the number of elements that the buffer was made for. A quantized type's padding hides it.
	Whole int
	// Temporary says that nothing needs the elements once the batch has run.
	Temporary bool
	lengths   *lengths
	err       error
}

// View returns a dense tensor that starts offset bytes into a buffer.
func View(buffer *jit.Buffer, offset int64, typ formats.Type, shape ...int) Tensor {
	l, err := Dense(typ, shape)
	switch {
	case err != nil:
		return Tensor{err: err}
	case typ.Quantized():
		return failed("a %s tensor has its own layout on the device: make it with New or Upload", typ)
	case offset < 0 || offset > maxCount || offset%int64(typ.Bytes(1)) != 0:
		return failed("a %s tensor can't start at byte %d", typ, offset)
	}
	l.Offset = int(offset) / typ.Bytes(1)
	return Tensor{Buffer: buffer, Layout: l}.inBounds()
}

func failed(format string, args ...any) Tensor { return Tensor{err: fmt.Errorf(format, args...)} }

func (t Tensor) inBounds() Tensor {
	if err := t.Err(); err != nil {
		return Tensor{err: err}
	}
	if t.Type.Quantized() && t.Count() > 0 && t.Offset+t.Span() > t.Whole {
		return failed("%s reaches element %d of a buffer of %d", t, t.Offset+t.Span(), t.Whole)
	}
	if offset, size := t.Extent(); offset+size > t.Buffer.Size() {
		return failed("%s reaches byte %d of a buffer of %d", t, offset+size, t.Buffer.Size())
	}
	return t
}

// Err reports why the tensor can't be used.
func (t Tensor) Err() error {
	if t.err == nil && t.Buffer.Device() == nil {
		return errors.New("no tensor: make one with New, Upload or View")
	}
	return t.err
}

// Permute reorders the axes.
func (t Tensor) Permute(order ...int) Tensor {
	if t.Err() != nil {
		return t
	}
	view, seen := t, 0
	for i, axis := range order {
		if len(order) == t.Rank && axis >= 0 && axis < t.Rank {
			view.Sizes[i], view.Strides[i] = t.Sizes[axis], t.Strides[axis]
			seen |= 1 << axis
			if t.Varies() {
				view = view.withLength(i, t.Length(axis))
			}
		}
	}
	if len(order) != t.Rank || seen != 1<<t.Rank-1 {
		return failed("%v is not an order of the axes of %s", slices.Clone(order), t)
	}
	return view.wholeBlocks()
}

// Slice keeps a range of one axis.
func (t Tensor) Slice(axis, start, end int) Tensor {
	switch {
	case t.Err() != nil:
		return t
	case axis < 0 || axis >= t.Rank:
		return failed("%s has no axis %d", t, axis)
	case t.Length(axis) != nil:
		return t.fixedOnly("Slice")
	case start < 0 || start > end || end > t.Sizes[axis]:
		return failed("%d:%d is not a slice of axis %d of %s", start, end, axis, t)
	}
	t.Offset += start * t.Strides[axis]
	t.Sizes[axis] = end - start
	return t.wholeBlocks()
}

// Reshape views the same elements with another shape, in which one size may be -1.
func (t Tensor) Reshape(shape ...int) Tensor {
	if t.Err() != nil {
		return t
	}
	if t.Varies() {
		return t.fixedOnly("Reshape")
	}
	shape = slices.Clone(shape)
	if open := slices.Index(shape, -1); open >= 0 && len(shape) <= MaxRank {
		shape[open] = 1
		known, err := Dense(formats.F32, shape)
		if err != nil || known.Count() == 0 || t.Count()%known.Count() != 0 {
			shape[open] = -1
			return failed("%s has %d elements, which give the -1 in %v no one value", t, t.Count(), shape)
		}
		shape[open] = t.Count() / known.Count()
	}
	target, err := Dense(t.Type, shape)
	if err != nil {
		return Tensor{err: err}
	}
	if target.Count() != t.Count() {
		return failed("%s has %d elements, so it can't take the shape %v", t, t.Count(), shape)
	}
	view, ok := t.Reshaped(&target)
	if !ok {
		return failed("%s with strides %v can't be viewed as %v: Dup it first", t, t.StrideList(), shape)
	}
	return view.wholeBlocks()
}

// Reshaped gives t the shape of target, which has as many elements, if its strides allow.
func (t Tensor) Reshaped(target *Layout) (Tensor, bool) {
	view := t
	view.Rank, view.Sizes, view.Strides = target.Rank, target.Sizes, target.Strides
	if t.Count() == 0 {
		return view, true
	}
	// The new axes take their elements from a stretch of old axes with one even stride.
	old, left, stride := t.Rank-1, 1, 1
	for axis := view.Rank - 1; axis >= 0; axis-- {
		size := view.Sizes[axis]
		for ; left%size != 0; old-- {
			switch {
			case t.Sizes[old] == 1:
			case left == 1:
				left, stride = t.Sizes[old], t.Strides[old]
			case t.Strides[old] == left*stride:
				left *= t.Sizes[old]
			default:
				return Tensor{}, false
			}
		}
		view.Strides[axis] = stride
		left, stride = left/size, stride*size
	}
	return view, true
}

// Strided is any view of t's buffer.
func (t Tensor) Strided(offset int, shape, strides []int) Tensor {
	if t.Err() != nil {
		return t
	}
	if t.Varies() {
		return t.fixedOnly("Strided")
	}
	l, err := Dense(t.Type, shape)
	if err != nil {
		return Tensor{err: err}
	}
	fits := len(strides) == len(shape) && offset >= -t.Offset && offset <= maxCount
	for axis := 0; fits && axis < len(shape); axis++ {
		fits = strides[axis] >= 0 && strides[axis] <= maxCount/max(shape[axis], 1)
	}
	if !fits {
		return failed("the shape %v can't have the strides %v and the offset %d", l.Shape(), slices.Clone(strides), offset)
	}
	l.Offset = t.Offset + offset
	copy(l.Strides[:], strides)
	t.Layout = l
	return t.wholeBlocks().inBounds()
}

// wholeBlocks fails a view that would cut or reorder the blocks of a quantized tensor.
func (t Tensor) wholeBlocks() Tensor {
	if !t.Type.Quantized() {
		return t
	}
	block, last := t.Type.BlockLength(), t.Rank-1
	whole := t.Strides[last] == 1 && t.Sizes[last]%block == 0 && t.Offset%block == 0
	for axis, stride := range t.Strides[:last] {
		whole = whole && (stride%block == 0 || t.Sizes[axis] == 1)
	}
	if !whole {
		return failed("a view of a %s tensor keeps whole blocks of %d along its last axis", t.Type, block)
	}
	return t
}

// WordsAt views one of the two words of each element of an i64 tensor.
func (t Tensor) WordsAt(word int) Tensor {
	t.Type, t.Offset = formats.I32, 2*t.Offset+word
	for axis := range t.Strides {
		t.Strides[axis] *= 2
	}
	return t
}
