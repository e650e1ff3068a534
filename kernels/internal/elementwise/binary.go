package elementwise

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

// The kinds of Binary.
var (
	Add = operation.Define("ADD", 2, refuseBinary)
	Sub = operation.Define("SUB", 2, refuseBinary)
	Mul = operation.Define("MUL", 2, refuseBinary)
	Div = operation.Define("DIV", 2, refuseBinary)
)

// Binary is dst = x op y, where y repeats to fill the shape of x.
type Binary struct{ operation.Call }

func refuseBinary(dst formats.Type, sources operation.Types) string {
	if (dst != formats.F32 && dst != formats.F16) || sources[0] != dst || sources[1] != dst {
		return "the three tensors are all f32 or all f16; an expression takes any mix"
	}
	return ""
}

type binaryClass struct {
	op  *operation.Kind
	typ formats.Type
	layoutClass
}

var binaryFamily = launch.NewFamily(Shaders, "binary.wgsl", func(c binaryClass) (string, []string) {
	alias := map[[2]bool]string{
		{false, false}: "DEFAULT",
		{true, false}:  "INPLACE",
		{false, true}:  "OVERLAP",
		{true, true}:   "BOTH",
	}[[2]bool{c.aliasing[0] == layout.Same, c.aliasing[1] == layout.Same}]
	return fmt.Sprintf("op=%s type=%s alias=%s walk=%s", c.op, c.typ.Macro(), alias, c.walk), c.defines(2)
})

// Check compares the shapes.
func (op *Binary) Check() error {
	dst, x, y := &op.Dst.Layout, &op.Inputs[0].Layout, &op.Inputs[1].Layout
	switch {
	case !dst.SameShape(x):
		return fmt.Errorf("%s: the destination %s needs the shape of the first source, %s", op.Kind, dst, x)
	case !layout.FitsAxes(y, 0, x, 0, layout.Divides):
		return fmt.Errorf("%s: %s can't repeat to fill %s: each of its axes must divide the other's", op.Kind, y, x)
	}
	return nil
}

// Record adds the launches to the batch.
func (op *Binary) Record(b *jit.Batch) {
	mapElements(b, &op.Dst, []layout.Tensor{op.Inputs[0], op.Inputs[1]}, extras{}, func(c layoutClass) *jit.Kernel {
		return binaryFamily.Kernel(b, binaryClass{op.Kind, op.Dst.Type, c})
	})
}
