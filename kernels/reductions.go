package kernels

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/fusion"
	"github.com/prewgsl/prewgsl/kernels/internal/scan"
)

// The operations of this file that [Supports] knows. The others are expressions.
const (
	OpArgMax Op = "ARGMAX"
	OpArgMin Op = "ARGMIN"
	OpTopK   Op = "TOP_K"
	OpCumSum Op = "CUMSUM"
)

// Sum records dst = the sum of x along an axis. A negative axis counts from the last.
//
// dst has the shape of x without that axis, or with 1 in its place. Types are as in [Eval].
// A sum of integers wraps at 32 bits, unless dst has a float type.
func Sum(b *jit.Batch, dst, x Tensor, axis int) { reduce(b, "sum", dst, x, axis) }

// Mean records dst = the mean of x along an axis, as Sum does.
func Mean(b *jit.Batch, dst, x Tensor, axis int) { reduce(b, "mean", dst, x, axis) }

// Max records dst = the greatest element of x along an axis, as Sum does. It is NaN if any is.
func Max(b *jit.Batch, dst, x Tensor, axis int) { reduce(b, "max", dst, x, axis) }

// Min records dst = the least element of x along an axis, as Max does.
func Min(b *jit.Batch, dst, x Tensor, axis int) { reduce(b, "min", dst, x, axis) }

func reduce(b *jit.Batch, how string, dst, x Tensor, axis int) {
	results, lines := dst.view.Reduced(&x.view, axis), x.view.AxisLast(axis)
	if err := results.Err(); err != nil {
		fusion.Fail(b, fmt.Errorf("%s: %w", how, err))
		return
	}
	expression := "row_" + how + "(x)"
	if how == "sum" && dst.view.Type.Float() && !x.view.Type.Float() {
		expression = "row_sum(round(x))" // Unlike integers, rounded ones don't wrap.
	}
	op, err := elementwise.NewExpression(results, expression, Operands{"x": Tensor{lines}}, tensorOf)
	if err != nil {
		fusion.Fail(b, err)
		return
	}
	op.IsSum = how == "sum"
	fusion.Add(b, op)
}

// ArgMax records dst = the index of the greatest element of x along an axis. As in NumPy, the first
// of equal elements wins, and so does the first NaN. dst is i32 or u32, and shaped as for [Sum].
func ArgMax(b *jit.Batch, dst, x Tensor, axis int) {
	fusion.Add(b, &scan.ArgMax{Call: scan.ArgMaxKind.Of(dst.view, x.view), Axis: axis})
}

// ArgMin is [ArgMax] for the least element. The first NaN wins here too.
func ArgMin(b *jit.Batch, dst, x Tensor, axis int) {
	fusion.Add(b, &scan.ArgMax{Call: scan.ArgMinKind.Of(dst.view, x.view), Axis: axis})
}

// TopK records the k greatest elements of x along an axis, greatest first, and their indices. Equal
// elements keep their order, and a NaN counts as greater than any number.
//
// values has the type of x, and indices is i32 or u32. Both have the shape of x, with k as the size
// of that axis. If k is the whole axis, this is a stable sort.
func TopK(b *jit.Batch, values, indices, x Tensor, axis int) {
	fusion.Add(b, scan.NewTopK(values.view, indices.view, x.view, axis))
}

// CumSum records dst = the cumulative sums of x along an axis, each of which includes its own element.
// Floats are summed in f32, and integers in 32 bits, which wrap.
func CumSum(b *jit.Batch, dst, x Tensor, axis int) {
	fusion.Add(b, &scan.CumSum{Call: scan.CumSumKind.Of(dst.view, x.view), Axis: axis})
}
