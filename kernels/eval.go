package kernels

import (
	"cmp"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/fusion"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

// Operands gives each name in an expression its value: a [Tensor] of f32, f16, bf16, i32, i16
// or u32, a Go number or bool, or a *[jit.Var]. A uint32 is a u32, and other
// integers are i32.
// Scalars are parameters, so a new value compiles nothing.
type Operands map[string]any

// Eval records dst = expression, as one kernel that reads each operand once.
//
// The expression has WGSL's operators, select, math functions and casts, and sigmoid, silu, gelu
// and relu. row_sum, row_max, row_min and row_mean reduce the last axis and broadcast back.
// Tensors broadcast to the shape of dst as in NumPy, and the result is converted to its type.
// index(axis) is the element's index along an axis, which counts from the end if it is negative.
// A part can be named, as in "let e = exp(x); e / (1 + e)".
// If the result is the same all along a row, dst may have a last axis of 1.
//
// Very long rows or expressions, and more tensors than the device can bind, take further kernels.
// A mistake in the expression is a *prewgsl.Diagnostic that points at its column.
func Eval(b *jit.Batch, dst Tensor, expression string, operands Operands) {
	op, err := elementwise.NewExpression(dst.view, expression, operands, tensorOf)
	if err != nil {
		fusion.Fail(b, err)
		return
	}
	fusion.Add(b, op)
}

// EvalSource returns the WGSL of each kernel that Eval would generate. It runs nothing.
func EvalSource(dst Tensor, expression string, operands Operands) ([]string, error) {
	op, err := elementwise.NewExpression(dst.view, expression, operands, tensorOf)
	if err = cmp.Or(dst.Err(), err); err != nil {
		return nil, err
	}
	unsent := dst.Buffer().Device().Batch()
	if !operation.Validate(unsent, op) {
		return nil, unsent.Err()
	}
	sources := op.RecordSources(unsent)
	return sources, unsent.Err()
}

// Infer returns the type and shape that the result of an expression has by itself: f32, i32 or
// u32, and the shape that its tensors broadcast to.
func Infer(expression string, operands Operands) (Type, []int, error) {
	typ, shape, err := elementwise.Infer(expression, operands, tensorOf)
	return Type(typ), shape, err
}

func tensorOf(value any) (layout.Tensor, bool) {
	t, ok := value.(Tensor)
	return t.view, ok
}
