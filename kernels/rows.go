package kernels

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/fusion"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

// ErrIndexOutOfRange is the [jit.Fault] of a [GetRows] or [SetRows] that met an index that is negative
// or past the end of the table. That row is skipped. Reading the destination, or anything computed
// from it, returns this error.
var ErrIndexOutOfRange = rows.ErrIndexOutOfRange

// GetRows records dst[..., j, :] = table[..., indices[..., j], :], converted to the type of dst.
//
// The indices are i32, u32 or i64, and have the shape of dst without its last axis. The table's leading
// axes spread over those of dst as the weights of [MulMat] do, so one table can serve a batch.
func GetRows(b *jit.Batch, dst, table, indices Tensor) {
	fusion.Add(b, &rows.Get{Call: rows.GetKind.Of(dst.view, table.view, indices.view)})
}

// SetRows records dst[..., indices[..., j], :] = src[..., j, :], converted to the type of dst.
// Other rows stay as they are. If an index comes more than once, the last one wins.
//
// The indices are i32, u32 or i64. Their leading axes repeat to fill those of src, as in [Add].
func SetRows(b *jit.Batch, dst, src, indices Tensor) {
	fusion.Add(b, &rows.Set{Call: rows.SetKind.Of(dst.view, src.view, indices.view)})
}
