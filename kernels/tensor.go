package kernels

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/transfer"
)

// MaxRank is the most axes that a tensor can have.
const MaxRank = layout.MaxRank

// Tensor is a strided view of a buffer. It is a value, and copies of it share their data.
// A view that can't be made is a tensor with an error, which any use of it reports.
type Tensor struct{ view layout.Tensor }

// New returns a dense tensor of zeros in a buffer of its own.
func New(d *jit.Device, typ Type, shape ...int) (Tensor, error) {
	t, err := transfer.New(d, formats.Type(typ), shape...)
	return Tensor{t}, err
}

// View returns a dense tensor that starts offset bytes into a buffer.
func View(buffer *jit.Buffer, offset int64, typ Type, shape ...int) Tensor {
	return Tensor{layout.View(buffer, offset, formats.Type(typ), shape...)}
}

// Err reports why the tensor can't be used.
func (t Tensor) Err() error { return t.view.Err() }

// Buffer returns the buffer that the tensor views.
func (t Tensor) Buffer() *jit.Buffer { return t.view.Buffer }

// Release releases the tensor's buffer, and so ends every view of it.
func (t Tensor) Release() error { return t.view.Buffer.Release() }

// Type returns the element type.
func (t Tensor) Type() Type { return Type(t.view.Type) }

// Shape returns the size of each axis. For a [Tensor.Prefix], that is its length now.
func (t Tensor) Shape() []int {
	now := t.view.Now()
	return now.Shape()
}

// Strides returns the distance in elements between neighbours along each axis.
func (t Tensor) Strides() []int { return t.view.StrideList() }

// Offset returns the number of elements in the buffer before the first.
func (t Tensor) Offset() int { return t.view.Offset }

// Len returns the number of elements.
func (t Tensor) Len() int {
	now := t.view.Now()
	return now.Count()
}

func (t Tensor) String() string { return t.view.String() }

// Permute reorders the axes: axis i of the result is axis order[i] of t, as in NumPy's transpose.
func (t Tensor) Permute(order ...int) Tensor { return Tensor{t.view.Permute(order...)} }

// Slice keeps the indices from start up to, but not including, end along one axis.
func (t Tensor) Slice(axis, start, end int) Tensor {
	return Tensor{t.view.Slice(axis, start, end)}
}

// Prefix keeps the first indices along one axis: as many as length holds, or all if it holds more.
// Each run of a [jit.Program] takes the length anew, and does only that much work.
// The result can be permuted, and sliced along other axes, but not reshaped.
func (t Tensor) Prefix(axis int, length *jit.Var[uint32]) Tensor {
	return Tensor{t.view.Prefix(axis, length)}
}

// Temporary returns the same view, with the promise that nothing needs what is written to it once
// its batch has run. A result that only fused operations read is then never stored, so the elements
// are undefined afterwards. Views of a temporary tensor are temporary too.
func (t Tensor) Temporary() Tensor {
	t.view.Temporary = true
	return t
}

// Reshape views the same elements, in the same order, with another shape. One size may be -1,
// for whatever is left. It never copies: strides that can't take the shape are an error.
func (t Tensor) Reshape(shape ...int) Tensor { return Tensor{t.view.Reshape(shape...)} }

// Strided is any view of t's buffer. Its offset counts from t's first element, and its strides,
// in elements, are not negative. A view whose elements overlap can be read but not written.
func (t Tensor) Strided(offset int, shape, strides []int) Tensor {
	return Tensor{t.view.Strided(offset, shape, strides)}
}
