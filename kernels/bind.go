package kernels

import (
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// BindTo lets a tensor stand in [jit.Args], for a kernel of your own. The kernel sees its elements
// in row-major order, so the tensor must be dense and start at an offset that the device can bind.
// The binding must hold the tensor's type, or u32 for its raw bits.
func (t Tensor) BindTo(b *reflection.Binding) (jit.Range, error) {
	if err := t.Err(); err != nil {
		return jit.Range{}, err
	}
	offset, size := t.view.Extent()
	switch alignment := t.Buffer().Device().Limits().StorageAlignment; {
	case t.view.Type.Quantized():
		return jit.Range{}, fmt.Errorf("%s has a layout that only the built-in operations know: convert it with Dup", t)
	case t.view.Varies():
		return jit.Range{}, fmt.Errorf("%s has a length that is a Var, and a binding has one size: bind all of it, and pass the Var as a parameter", t)
	case !t.isRowMajor():
		return jit.Range{}, fmt.Errorf("%s has the strides %v, which the kernel can't see: Dup it first", t, t.Strides())
	case offset%alignment != 0:
		return jit.Range{}, fmt.Errorf("%s starts at byte %d, and the device binds only at multiples of %d: Dup it first", t, offset, alignment)
	case !holds(b.Type, t.Type()):
		return jit.Range{}, fmt.Errorf("the tensor is %s, and the shader reads it as %s", t, b.Type)
	}
	return t.Buffer().Range(offset, size), nil
}

func (t Tensor) isRowMajor() bool {
	for axis, stride := t.view.Rank-1, 1; axis >= 0; axis-- {
		if t.view.Sizes[axis] > 1 && t.view.Strides[axis] != stride {
			return t.Len() == 0
		}
		stride *= t.view.Sizes[axis]
	}
	return true
}

// holds reports whether some number of a WGSL type can be an element of a tensor.
func holds(in *reflection.Type, typ Type) bool {
	for in.Elem != nil {
		in = in.Elem
	}
	return in.Kind == reflection.U32 || in.Kind == reflection.F32 && typ == F32 || in.Kind == reflection.F16 && typ == F16 ||
		in.Kind == reflection.I32 && (typ == I32 || typ == U32) ||
		slices.ContainsFunc(in.Fields, func(f reflection.Field) bool { return holds(f.Type, typ) })
}
