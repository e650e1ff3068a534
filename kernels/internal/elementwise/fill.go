package elementwise

import (
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/internal/bfloat"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

// FillKind is the kind of Fill.
var FillKind = operation.Define("FILL", 0, refuseFill)

// Fill sets every element of the destination to Value.
type Fill struct {
	operation.Call
	Value float64
}

func refuseFill(dst formats.Type, _ operation.Types) string {
	if !dst.Plain() {
		return "it takes f32, f16, bf16, i32, i16 and u32"
	}
	return ""
}

// Check reports a value that an integer type can't hold.
func (op *Fill) Check() error {
	if _, ok := bitsOf(op.Dst.Type, op.Value); !ok {
		return fmt.Errorf("%s: %v is not a value of %s", op.Kind, op.Value, op.Dst.Type)
	}
	return nil
}

// Record adds the launches to the batch.
func (op *Fill) Record(b *jit.Batch) {
	bits, _ := bitsOf(op.Dst.Type, op.Value)
	mapElements(b, &op.Dst, nil, extras{fill: bits}, func(c layoutClass) *jit.Kernel {
		return copyFamily.Kernel(b, copyClass{to: op.Dst.Type.Bits(), layoutClass: c})
	})
}

func bitsOf(typ formats.Type, value float64) (bits uint32, ok bool) {
	switch typ {
	case formats.I32:
		return uint32(int32(value)), float64(int32(value)) == value
	case formats.I16:
		return uint32(uint16(int16(value))), float64(int16(value)) == value
	case formats.U32:
		return uint32(value), float64(uint32(value)) == value
	case formats.F16:
		return uint32(float16.Fromfloat32(float32(value)).Bits()), true
	case formats.BF16:
		return uint32(bfloat.Bits(value)), true
	}
	return math.Float32bits(float32(value)), true
}
