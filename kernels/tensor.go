package kernels

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
)

// MaxRank is the most axes that a tensor can have.
const MaxRank = 6

// maxCount keeps every product of a size, a stride and an element's bytes far from overflow.
const maxCount = 1 << 48

// Tensor is a strided view of a buffer. It is a value, and copies of it share their data.
// A view that can't be made is a tensor with an error, which any use of it reports.
type Tensor struct {
	buffer *jit.Buffer
	layout
	// whole is the length that New gave the buffer, which a quantized type's padding hides.
	whole int
	err   error
}

// layout is all that a planner knows of a tensor. Offset and strides count elements.
type layout struct {
	typ     Type
	rank    int
	offset  int
	shape   [MaxRank]int
	strides [MaxRank]int
}

// New returns a dense tensor of zeros in a buffer of its own.
func New(d *jit.Device, typ Type, shape ...int) (Tensor, error) {
	l, err := denseLayout(typ, shape)
	if err != nil {
		return Tensor{}, err
	}
	buffer, err := d.NewBuffer(typ.bufferBytes(l.count()))
	if err != nil {
		return Tensor{}, err
	}
	return Tensor{buffer: buffer, layout: l, whole: l.count()}, nil
}

// View returns a dense tensor that starts offset bytes into a buffer.
func View(buffer *jit.Buffer, offset int64, typ Type, shape ...int) Tensor {
	l, err := denseLayout(typ, shape)
	switch {
	case err != nil:
		return Tensor{err: err}
	case typ.quantized():
		return failed("a %s tensor has its own layout on the device: make it with New or Upload", typ)
	case offset < 0 || offset > maxCount || offset%int64(typ.Bytes(1)) != 0:
		return failed("a %s tensor can't start at byte %d", typ, offset)
	}
	l.offset = int(offset) / typ.Bytes(1)
	return Tensor{buffer: buffer, layout: l}.inBounds()
}

func denseLayout(typ Type, shape []int) (layout, error) {
	l := layout{typ: typ, rank: len(shape)}
	if !typ.valid() {
		return l, fmt.Errorf("%s is not an element type", typ)
	}
	if len(shape) > MaxRank {
		return l, fmt.Errorf("a tensor has at most %d axes, not %d", MaxRank, len(shape))
	}
	copy(l.shape[:], shape)
	stride := 1
	for axis, size := range slices.Backward(shape) {
		if size < 0 || size > maxCount/stride {
			return l, fmt.Errorf("a tensor can't have the shape %v", l.Shape())
		}
		l.strides[axis] = stride
		stride *= max(size, 1)
	}
	if block := types[typ].blockSize; block > 1 && (l.rank == 0 || l.shape[l.rank-1]%block != 0) {
		return l, fmt.Errorf("the last axis of a %s tensor is a multiple of %d, unlike that of %v", typ, block, l.Shape())
	}
	return l, nil
}

func failed(format string, args ...any) Tensor { return Tensor{err: fmt.Errorf(format, args...)} }

func (t Tensor) inBounds() Tensor {
	if err := t.Err(); err != nil {
		return Tensor{err: err}
	}
	if t.typ.quantized() && t.count() > 0 && t.offset+t.span() > t.whole {
		return failed("%s reaches element %d of a buffer of %d", t, t.offset+t.span(), t.whole)
	}
	if offset, size := t.extent(); offset+size > t.buffer.Size() {
		return failed("%s reaches byte %d of a buffer of %d", t, offset+size, t.buffer.Size())
	}
	return t
}

// Err reports why the tensor can't be used.
func (t Tensor) Err() error {
	if t.err == nil && t.buffer.Device() == nil {
		return errors.New("no tensor: make one with New, Upload or View")
	}
	return t.err
}

// Buffer returns the buffer that the tensor views.
func (t Tensor) Buffer() *jit.Buffer { return t.buffer }

// Release releases the tensor's buffer, and so ends every view of it.
func (t Tensor) Release() error { return t.buffer.Release() }

// Type returns the element type.
func (l layout) Type() Type { return l.typ }

// Shape returns the size of each axis.
func (l layout) Shape() []int { return slices.Clone(l.shape[:l.rank]) }

// Strides returns the distance in elements between neighbours along each axis.
func (l layout) Strides() []int { return slices.Clone(l.strides[:l.rank]) }

// Offset returns the number of elements in the buffer before the first.
func (l layout) Offset() int { return l.offset }

// Len returns the number of elements.
func (l layout) Len() int { return l.count() }

func (l layout) String() string { return fmt.Sprintf("%s%v", l.typ, l.Shape()) }

func (l *layout) count() int {
	n := 1
	for _, size := range l.shape[:l.rank] {
		n *= size
	}
	return n
}

func (l *layout) sameShape(other *layout) bool {
	return slices.Equal(l.shape[:l.rank], other.shape[:other.rank])
}

// dense reports whether the elements lie in row-major order with no gaps.
func (l *layout) dense() bool {
	stride := 1
	for axis := l.rank - 1; axis >= 0; axis-- {
		if l.shape[axis] > 1 && l.strides[axis] != stride {
			return l.count() == 0
		}
		stride *= l.shape[axis]
	}
	return true
}

// extent returns the bytes from the first element to the end of the last.
func (l *layout) extent() (offset, size int64) {
	if l.count() == 0 {
		return 0, 0
	}
	return l.typ.byteRange(l.offset, l.span())
}

// span returns the number of elements from the first to the last.
func (l *layout) span() int {
	span := 1
	for axis, n := range l.shape[:l.rank] {
		span += (n - 1) * l.strides[axis]
	}
	return span
}

// axesByStride returns the axes, fastest first.
func (l *layout) axesByStride() (order [MaxRank]int) {
	for i := range l.rank {
		order[i] = l.rank - 1 - i
		for j := i; j > 0 && l.strides[order[j]] < l.strides[order[j-1]]; j-- {
			order[j], order[j-1] = order[j-1], order[j]
		}
	}
	return order
}

// distinct reports whether the strides show that no two elements share an address.
func (l *layout) distinct() bool {
	order, span := l.axesByStride(), 1
	for _, axis := range order[:l.rank] {
		if l.shape[axis] > 1 && l.strides[axis] < span {
			return l.count() == 0
		}
		span += (l.shape[axis] - 1) * l.strides[axis]
	}
	return true
}
