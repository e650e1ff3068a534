package constant

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Unary applies -, ! or ~.
func (f *Folder) Unary(op syntax.TokenKind, x *Value) *Value {
	t := x.Type
	switch {
	case !t.IsScalar():
		return f.Composite(t, func(i int, _ *types.Type) *Value { return f.Unary(op, x.Part(i)) })
	case op == syntax.Not:
		return f.Boolean(x.Int == 0)
	case op == syntax.Tilde:
		return f.integer(t, ^x.Int)
	case t.IsFloat():
		return f.Float(t, -x.Float)
	}
	return f.integer(t, -x.Int)
}

// Binary applies an operator to operands that already have the types of one of its overloads.
func (f *Folder) Binary(op syntax.TokenKind, x, y *Value, result *types.Type) *Value {
	switch {
	case op == syntax.Star && (x.Type.Kind == types.Matrix || y.Type.Kind == types.Matrix) && !x.Type.IsScalar() && !y.Type.IsScalar():
		return f.matrixProduct(x, y, result)
	case !result.IsScalar():
		return f.Composite(result, func(i int, t *types.Type) *Value { return f.Binary(op, x.Part(i), y.Part(i), t) })
	case op.Precedence() == syntax.Comparison:
		return f.Boolean(holds(op, Compare(x, y)))
	case op.Precedence() == syntax.Shift:
		return f.shift(op, x, y.Int)
	case result.IsFloat():
		return f.floatArithmetic(op, x, y)
	}
	return f.integerArithmetic(op, x, y)
}

// Add is the sum of two values of one type.
func (f *Folder) Add(x, y *Value) *Value { return f.Binary(syntax.Plus, x, y, x.Type) }

func (f *Folder) subtract(x, y *Value) *Value { return f.Binary(syntax.Minus, x, y, x.Type) }
func (f *Folder) multiply(x, y *Value) *Value { return f.Binary(syntax.Star, x, y, x.Type) }

// Compare orders two scalars of one type, as cmp.Compare does.
func Compare(x, y *Value) int {
	return cmp.Or(cmp.Compare(x.Int, y.Int), cmp.Compare(x.Float, y.Float))
}

func holds(op syntax.TokenKind, order int) bool {
	switch op {
	case syntax.Less:
		return order < 0
	case syntax.Greater:
		return order > 0
	case syntax.LessEqual:
		return order <= 0
	case syntax.GreaterEqual:
		return order >= 0
	}
	return (order == 0) == (op == syntax.Equal)
}

func (f *Folder) floatArithmetic(op syntax.TokenKind, x, y *Value) *Value {
	switch op {
	case syntax.Plus:
		return f.Float(x.Type, x.Float+y.Float)
	case syntax.Minus:
		return f.Float(x.Type, x.Float-y.Float)
	case syntax.Star:
		return f.Float(x.Type, x.Float*y.Float)
	}
	if y.Float == 0 {
		f.Fail("division by zero")
	}
	if op == syntax.Slash {
		return f.Float(x.Type, x.Float/y.Float)
	}
	// WGSL defines the remainder by the quotient, so that may not overflow. Tint divides f16 as f32.
	if x.Type != types.F16Type {
		f.Float(x.Type, x.Float/y.Float)
	}
	return f.Float(x.Type, math.Mod(x.Float, y.Float))
}

// integerArithmetic applies an operator to integers or bools. Concrete integers wrap around, but for abstract ones
// an overflow is a failure.
func (f *Folder) integerArithmetic(op syntax.TokenKind, x, y *Value) *Value {
	a, b := x.Int, y.Int
	var result int64
	var overflows bool
	switch op {
	case syntax.And, syntax.AndAnd:
		result = a & b
	case syntax.Or, syntax.OrOr:
		result = a | b
	case syntax.Xor:
		result = a ^ b
	case syntax.Plus:
		result = a + b
		overflows = (result > a) != (b > 0)
	case syntax.Minus:
		result = a - b
		overflows = (result < a) != (b > 0)
	case syntax.Star:
		result = a * b
		overflows = a != 0 && (result/a != b || a == -1 && b == math.MinInt64)
	default:
		return f.divide(op, x, y)
	}
	if overflows && x.Type.Kind == types.AbstractInt {
		f.Fail("%d %s %d overflows %s", a, op, b, x.Type)
	}
	return f.integer(x.Type, result)
}

func (f *Folder) divide(op syntax.TokenKind, x, y *Value) *Value {
	switch lowest, _ := IntegerRange(x.Type); {
	case y.Int == 0:
		f.Fail("division by zero")
		return x
	case x.Int == lowest && y.Int == -1:
		f.Fail("%d %s -1 overflows %s", x.Int, op, x.Type)
	}
	if op == syntax.Slash {
		return f.integer(x.Type, x.Int/y.Int)
	}
	return f.integer(x.Type, x.Int%y.Int)
}

func (f *Folder) shift(op syntax.TokenKind, x *Value, by int64) *Value {
	if x.Type.Kind != types.AbstractInt && by >= 32 {
		f.Fail("a shift of %s by %d is not less than its 32 bits", x.Type, by)
	}
	if op == syntax.ShiftRight {
		return f.integer(x.Type, x.Int>>by)
	}
	result := f.integer(x.Type, x.Int<<by)
	if result.Int>>by != x.Int {
		f.Fail("%d << %d overflows %s", x.Int, by, x.Type)
	}
	return result
}

func (f *Folder) matrixProduct(x, y *Value, result *types.Type) *Value {
	return f.Composite(result, func(i int, t *types.Type) *Value {
		switch {
		case x.Type.Kind == types.Vector:
			return f.dot(x, y.Part(i))
		case y.Type.Kind == types.Vector:
			return f.dot(f.row(x, i), y)
		}
		return f.matrixProduct(x, y.Part(i), t)
	})
}

func (f *Folder) row(matrix *Value, row int) *Value {
	t := types.VectorOf(matrix.Type.Scalar, matrix.Type.Count)
	return f.Composite(t, func(column int, _ *types.Type) *Value { return matrix.Part(column).Part(row) })
}

func (f *Folder) dot(x, y *Value) *Value {
	sum := f.Zero(x.Type.Scalar)
	for i := range x.Type.Width() {
		sum = f.Add(sum, f.multiply(x.Part(i), y.Part(i)))
	}
	return sum
}

// highestBit is the position of the first bit that differs from the sign, or -1.
func highestBit(i int64) int { return bits.Len64(uint64(max(i, ^i))) - 1 }
