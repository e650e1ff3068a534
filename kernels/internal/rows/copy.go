package rows

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

// The kinds of Copy. DUP and CONT are two names for a copy that keeps the shape and the type.
var (
	CopyKind = operation.Define("CPY", 1, refuseCopy)
	DupKind  = operation.Define("DUP", 1, refuseDup)
	_        = operation.Define("CONT", 1, refuseDup)
)

// Copy pairs the elements of its input and its destination in row-major order, and converts them.
// It is here because quantized tensors are copied by rows. Other copies are element-wise kernels.
type Copy struct{ operation.Call }

func refuseDup(dst formats.Type, sources operation.Types) string {
	if dst != sources[0] {
		return "it keeps the type; CPY can cast"
	}
	return refuseCopy(dst, sources)
}

func refuseCopy(dst formats.Type, sources operation.Types) string {
	switch src := sources[0]; {
	case src == dst && dst.Valid(), convertsBlocks(dst, src):
		return ""
	case src.Float() && dst.Float(), src == formats.F32 && dst == formats.I32, src == formats.I32 && dst == formats.F32:
		return ""
	}
	return "it casts between the float types, between those and the quantized types, and between f32 and i32"
}

// convertsBlocks reports whether a copy is one that copyBlocks makes.
func convertsBlocks(dst, src formats.Type) bool {
	return dst.Quantized() && (src == dst || src.Float() && dst.Encodable()) || src.Quantized() && dst.Float()
}

// Check compares the shapes.
func (op *Copy) Check() error {
	dst, src := &op.Dst.Layout, &op.Inputs[0].Layout
	switch {
	case op.Kind == DupKind && !dst.SameShape(src):
		return fmt.Errorf("%s: the destination %s needs the shape of the source, %s", op.Kind, dst, src)
	case dst.Count() != src.Count():
		return fmt.Errorf("%s: %s has %d elements and %s has %d", op.Kind, dst, dst.Count(), src, src.Count())
	}
	return nil
}

// Record adds the launches to the batch.
func (op *Copy) Record(b *jit.Batch) { RecordCopy(b, op.Dst, op.Inputs[0]) }

// RecordCopy records a copy that is known to be valid.
func RecordCopy(b *jit.Batch, dst, src layout.Tensor) {
	switch {
	case b.Err() != nil:
	case convertsBlocks(dst.Type, src.Type):
		copyBlocks(b, dst, src)
	default:
		elementwise.RecordCopy(b, dst, src)
	}
}

// DenseCopy records a copy of t, as the given type, into scratch memory that the caller recycles.
func DenseCopy(b *jit.Batch, t layout.Tensor, typ formats.Type) layout.Tensor {
	dense := launch.Scratch(b, typ, t.Shape())
	RecordCopy(b, dense, t)
	return dense
}

// copyBlocks is a copy from or to a quantized tensor.
func copyBlocks(b *jit.Batch, dst, src layout.Tensor) {
	if dst.SameShape(&src.Layout) {
		move(b, modeCopy, dst, src, layout.Tensor{}, false)
		return
	}
	if view := src.Reshape(dst.Shape()...); view.Err() == nil {
		move(b, modeCopy, dst, view, layout.Tensor{}, false)
		return
	}
	// A dense tensor can take either shape. It stands in for the side that has no blocks to keep.
	if dst.Type.Quantized() {
		dense := DenseCopy(b, src, src.Type)
		defer b.Recycle(dense.Buffer)
		RecordCopy(b, dst, dense.Reshape(dst.Shape()...))
		return
	}
	dense := DenseCopy(b, src, dst.Type)
	defer b.Recycle(dense.Buffer)
	RecordCopy(b, dst, dense)
}
