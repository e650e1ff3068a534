// Package matmul is the family of kernels that multiply matrices.
package matmul

import (
	"embed"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

//go:embed shaders
var ownShaders embed.FS

// An epilogue calls the functions of expressions.
var shaders = launch.Overlay{ownShaders, elementwise.Shaders}

// Kind is the kind of Product.
var Kind = operation.Define("MUL_MAT", 2, refuseMulMat)

// Rounding says when a product may use subgroup matrices, which take inputs rounded to f16.
type Rounding uint8

// RoundIfLarge rounds only a large product whose weights are f16 or quantized.
const (
	RoundNever Rounding = iota
	RoundIfLarge
	RoundAlways
)

// Product is dst[..., n, m] = the sum over k of weights[..., m, k] * x[..., n, k].
// Its inputs are the weights and x.
type Product struct {
	operation.Call
	Rounding Rounding
	epilogue Epilogue
}

// Check compares the shapes.
func (op *Product) Check() error {
	dst := op.Matrices()
	return checkProduct(&dst.Layout, &op.Inputs[0].Layout, &op.Inputs[1].Layout)
}

// Matrices returns the destination with an axis for n, which it may lack if x is a vector.
func (op *Product) Matrices() layout.Tensor {
	dst := op.Dst
	if last := dst.Rank - 1; last >= 0 && op.Inputs[1].Rank == 1 && dst.Rank < op.Inputs[0].Rank {
		dst.Sizes[last], dst.Sizes[last+1], dst.Strides[last+1] = 1, dst.Sizes[last], dst.Strides[last]
		dst.Rank++
	}
	return dst
}

// Record adds the launches to the batch.
func (op *Product) Record(b *jit.Batch) { op.record(b, nil) }

func (op *Product) record(b *jit.Batch, t *trial) {
	dst, weights, x := op.Matrices(), op.Inputs[0], op.Inputs[1]
	switch {
	case dst.Count() == 0:
	case x.Count() == 0:
		(&elementwise.Fill{Call: elementwise.FillKind.Of(dst)}).Record(b)
	default:
		p := recorder{batch: b, limits: b.Device().Limits(), rounding: op.Rounding, trial: t, epilogue: op.epilogue}
		if p.rounding == RoundIfLarge && weights.Type != formats.F16 && !weights.Type.Quantized() {
			p.rounding = RoundNever
		}
		p.record(dst, weights, x)
	}
}

func refuseMulMat(dst formats.Type, sources operation.Types) string {
	if weights, x := sources[0], sources[1]; !dst.Float() || !x.Float() || !weights.Float() && !weights.Quantized() {
		return "the weights have a float or quantized type, and the others a float type"
	}
	return ""
}

func checkProduct(dst, weights, x *layout.Layout) error {
	var why string
	switch {
	case weights.Rank == 0 || x.Rank == 0 || weights.SizeFromEnd(0) != x.SizeFromEnd(0):
		why = "the weights and x need last axes of the same size"
	case dst.SizeFromEnd(0) != weights.SizeFromEnd(1) || dst.SizeFromEnd(1) != x.SizeFromEnd(1):
		why = fmt.Sprintf("the destination's last axes must be [%d %d]", x.SizeFromEnd(1), weights.SizeFromEnd(1))
	case !layout.FitsAxes(weights, 2, dst, 2, layout.Divides):
		why = "each leading axis of the weights must divide the destination's"
	case !layout.FitsAxes(x, 2, dst, 2, func(size, whole int) bool { return size == whole || size == 1 }):
		why = "each leading axis of x must be the destination's, or 1"
	default:
		return nil
	}
	return fmt.Errorf("%s of the weights %s and x %s into %s: %s", Kind, weights, x, dst, why)
}
