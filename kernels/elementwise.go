package kernels

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/fusion"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

// Add records dst = x + y. The three have one type, f32 or f16, and dst has the shape of x.
//
// y repeats to fill that shape. Its axes line up with the last axes of x, and each must divide
// its counterpart: y = [a, b] against four elements is a, b, a, b.
func Add(b *jit.Batch, dst, x, y Tensor) {
	fusion.Add(b, &elementwise.Binary{Call: elementwise.Add.Of(dst.view, x.view, y.view)})
}

// Sub records dst = x - y, as Add does.
func Sub(b *jit.Batch, dst, x, y Tensor) {
	fusion.Add(b, &elementwise.Binary{Call: elementwise.Sub.Of(dst.view, x.view, y.view)})
}

// Mul records dst = x * y, as Add does.
func Mul(b *jit.Batch, dst, x, y Tensor) {
	fusion.Add(b, &elementwise.Binary{Call: elementwise.Mul.Of(dst.view, x.view, y.view)})
}

// Div records dst = x / y, as Add does.
func Div(b *jit.Batch, dst, x, y Tensor) {
	fusion.Add(b, &elementwise.Binary{Call: elementwise.Div.Of(dst.view, x.view, y.view)})
}

// Dup records a bit-exact copy of src into dst, which has the same shape and type. With a dense
// dst, that makes any view contiguous.
func Dup(b *jit.Batch, dst, src Tensor) {
	fusion.Add(b, &rows.Copy{Call: rows.DupKind.Of(dst.view, src.view)})
}

// Copy records a copy of src into dst, pairing their elements in row-major order. Their shapes
// may differ, but not their lengths. Between two float types it rounds to nearest even, from f32
// to i32 it truncates, and without a cast it is bit-exact.
func Copy(b *jit.Batch, dst, src Tensor) {
	fusion.Add(b, &rows.Copy{Call: rows.CopyKind.Of(dst.view, src.view)})
}

// Fill records setting every element of dst to value, which for an integer type is a whole
// number in its range.
func Fill(b *jit.Batch, dst Tensor, value float64) {
	fusion.Add(b, &elementwise.Fill{Call: elementwise.FillKind.Of(dst.view), Value: value})
}
