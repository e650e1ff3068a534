package kernels

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
)

// Add records dst = x + y. The three have one type, f32 or f16, and dst has the shape of x.
//
// y repeats to fill that shape. Its axes line up with the last axes of x, and each must divide
// its counterpart: y = [a, b] against four elements is a, b, a, b.
func Add(b *jit.Batch, dst, x, y Tensor) { binary(b, OpAdd, &dst, &x, &y) }

// Sub records dst = x - y, as Add does.
func Sub(b *jit.Batch, dst, x, y Tensor) { binary(b, OpSub, &dst, &x, &y) }

// Mul records dst = x * y, as Add does.
func Mul(b *jit.Batch, dst, x, y Tensor) { binary(b, OpMul, &dst, &x, &y) }

// Div records dst = x / y, as Add does.
func Div(b *jit.Batch, dst, x, y Tensor) { binary(b, OpDiv, &dst, &x, &y) }

func refuseBinary(dst Type, sources [2]Type) string {
	if (dst != F32 && dst != F16) || sources[0] != dst || sources[1] != dst {
		return "the three tensors are all f32 or all f16; an expression takes any mix"
	}
	return ""
}

type binaryClass struct {
	op  Op
	typ Type
	layoutClass
}

var binaryFamily = newFamily("binary.wgsl", func(c binaryClass) (string, []string) {
	alias := map[[2]bool]string{
		{false, false}: "DEFAULT",
		{true, false}:  "INPLACE",
		{false, true}:  "OVERLAP",
		{true, true}:   "BOTH",
	}[[2]bool{c.aliasing[0] == same, c.aliasing[1] == same}]
	return fmt.Sprintf("op=%s type=%s alias=%s walk=%s", c.op, c.typ.macro(), alias, c.walk), c.defines(2)
})

func binary(b *jit.Batch, op Op, dst, x, y *Tensor) {
	switch {
	case !admit(b, op, dst, x, y):
	case !dst.sameShape(&x.layout):
		b.Fail(fmt.Errorf("%s: the destination %s needs the shape of the first source, %s", op, dst.layout, x.layout))
	case !fitsAxes(&y.layout, 0, &x.layout, 0, divides):
		b.Fail(fmt.Errorf("%s: %s can't repeat to fill %s: each of its axes must divide the other's", op, y.layout, x.layout))
	default:
		typ := dst.typ
		mapElements(b, dst, []Tensor{*x, *y}, extras{}, func(c layoutClass) *jit.Kernel {
			return binaryFamily.kernel(b, binaryClass{op, typ, c})
		})
	}
}
