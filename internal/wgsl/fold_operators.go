package wgsl

import (
	"cmp"
	"math"
	"math/bits"
)

func (f *folder) unary(op tokenKind, x *value) *value {
	t := x.typ
	switch {
	case !t.isScalar():
		return f.composite(t, func(i int, _ *Type) *value { return f.unary(op, x.part(i)) })
	case op == tNot:
		return f.boolean(x.i == 0)
	case op == tTilde:
		return f.integer(t, ^x.i)
	case t.isFloat():
		return f.float(t, -x.f)
	}
	return f.integer(t, -x.i)
}

func (f *folder) binary(op tokenKind, x, y *value, result *Type) *value {
	switch {
	case op == tStar && (x.typ.Kind == Matrix || y.typ.Kind == Matrix) && !x.typ.isScalar() && !y.typ.isScalar():
		return f.matrixProduct(x, y, result)
	case !result.isScalar():
		return f.composite(result, func(i int, t *Type) *value { return f.binary(op, x.part(i), y.part(i), t) })
	case precedences[op] == comparison:
		return f.boolean(holds(op, compare(x, y)))
	case precedences[op] == shift:
		return f.shift(op, x, y.i)
	case result.isFloat():
		return f.floatArithmetic(op, x, y)
	}
	return f.integerArithmetic(op, x, y)
}

func (f *folder) add(x, y *value) *value      { return f.binary(tPlus, x, y, x.typ) }
func (f *folder) subtract(x, y *value) *value { return f.binary(tMinus, x, y, x.typ) }
func (f *folder) multiply(x, y *value) *value { return f.binary(tStar, x, y, x.typ) }

func compare(x, y *value) int { return cmp.Or(cmp.Compare(x.i, y.i), cmp.Compare(x.f, y.f)) }

func holds(op tokenKind, order int) bool {
	switch op {
	case tLess:
		return order < 0
	case tGreater:
		return order > 0
	case tLessEqual:
		return order <= 0
	case tGreaterEqual:
		return order >= 0
	}
	return (order == 0) == (op == tEqual)
}

func (f *folder) floatArithmetic(op tokenKind, x, y *value) *value {
	switch op {
	case tPlus:
		return f.float(x.typ, x.f+y.f)
	case tMinus:
		return f.float(x.typ, x.f-y.f)
	case tStar:
		return f.float(x.typ, x.f*y.f)
	}
	if y.f == 0 {
		f.fail("division by zero")
	}
	if op == tSlash {
		return f.float(x.typ, x.f/y.f)
	}
	return f.float(x.typ, math.Mod(x.f, y.f))
}

// integerArithmetic also serves bools. Concrete integers wrap around, and abstract ones must not.
func (f *folder) integerArithmetic(op tokenKind, x, y *value) *value {
	a, b := x.i, y.i
	var result int64
	var overflows bool
	switch op {
	case tAnd, tAndAnd:
		result = a & b
	case tOr, tOrOr:
		result = a | b
	case tXor:
		result = a ^ b
	case tPlus:
		result = a + b
		overflows = (result > a) != (b > 0)
	case tMinus:
		result = a - b
		overflows = (result < a) != (b > 0)
	case tStar:
		result = a * b
		overflows = a != 0 && (result/a != b || a == -1 && b == math.MinInt64)
	default:
		return f.divide(op, x, y)
	}
	if overflows && x.typ.Kind == AbstractInt {
		f.fail("%d %s %d overflows %s", a, op, b, x.typ)
	}
	return f.integer(x.typ, result)
}

func (f *folder) divide(op tokenKind, x, y *value) *value {
	switch lowest, _ := integerRange(x.typ); {
	case y.i == 0:
		f.fail("division by zero")
		return x
	case x.i == lowest && y.i == -1:
		f.fail("%d %s -1 overflows %s", x.i, op, x.typ)
	}
	if op == tSlash {
		return f.integer(x.typ, x.i/y.i)
	}
	return f.integer(x.typ, x.i%y.i)
}

func (f *folder) shift(op tokenKind, x *value, by int64) *value {
	if x.typ.Kind != AbstractInt && by >= 32 {
		f.fail("a shift of %s by %d is not less than its 32 bits", x.typ, by)
	}
	if op == tShiftRight {
		return f.integer(x.typ, x.i>>by)
	}
	result := f.integer(x.typ, x.i<<by)
	if result.i>>by != x.i {
		f.fail("%d << %d overflows %s", x.i, by, x.typ)
	}
	return result
}

func (f *folder) matrixProduct(x, y *value, result *Type) *value {
	return f.composite(result, func(i int, t *Type) *value {
		switch {
		case x.typ.Kind == Vector:
			return f.dot(x, y.part(i))
		case y.typ.Kind == Vector:
			return f.dot(f.row(x, i), y)
		}
		return f.matrixProduct(x, y.part(i), t)
	})
}

func (f *folder) row(matrix *value, row int) *value {
	t := vectorOf(matrix.typ.scalar, matrix.typ.Count)
	return f.composite(t, func(column int, _ *Type) *value { return matrix.part(column).part(row) })
}

func (f *folder) dot(x, y *value) *value {
	sum := f.zero(x.typ.scalar)
	for i := range x.typ.width() {
		sum = f.add(sum, f.multiply(x.part(i), y.part(i)))
	}
	return sum
}

// highestBit is the position of the first bit that differs from the sign, or -1.
func highestBit(i int64) int { return bits.Len64(uint64(max(i, ^i))) - 1 }
