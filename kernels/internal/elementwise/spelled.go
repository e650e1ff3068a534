package elementwise

import (
	"math"

	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file spells the family's other operations as expressions, which is how they are fused.
// Such an expression is only for its Formula: an input may repeat where it would have to broadcast.

// Spelled returns an expression of this package's own, whose tensors are layout.Tensor. It is nil if the operands don't suit the text.
func Spelled(dst layout.Tensor, text string, operands map[string]any) *Expression {
	op, _ := NewExpression(dst, text, operands, func(value any) (layout.Tensor, bool) {
		t, ok := value.(layout.Tensor)
		return t, ok
	})
	return op
}

// Identity returns t = t.
func Identity(t layout.Tensor) *Expression { return Spelled(t, "x", map[string]any{"x": t}) }

// Expression returns the operation as an expression.
func (op *Binary) Expression() *Expression {
	text := map[string]string{Add.Name: "x + y", Sub.Name: "x - y", Mul.Name: "x * y", Div.Name: "x / y"}[op.Kind.Name]
	return Spelled(op.Dst, text, map[string]any{"x": op.Inputs[0], "y": op.Inputs[1]})
}

// Expression returns the operation as an expression, or nil if that might store other bits.
func (op *Fill) Expression() *Expression {
	var value any
	switch bits, _ := bitsOf(op.Dst.Type, op.Value); op.Dst.Type {
	case formats.I32, formats.I16:
		value = int32(op.Value)
	case formats.U32:
		value = bits
	case formats.F32, formats.F16:
		value = float32(op.Value)
	}
	if value == nil || math.IsNaN(op.Value) {
		return nil
	}
	return Spelled(op.Dst, "value", map[string]any{"value": value})
}
