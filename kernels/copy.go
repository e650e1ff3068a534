package kernels

import (
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/internal/bfloat"
	"github.com/prewgsl/prewgsl/jit"
)

// Dup records a bit-exact copy of src into dst, which has the same shape and type. With a dense
// dst, that makes any view contiguous.
func Dup(b *jit.Batch, dst, src Tensor) {
	switch {
	case !admit(b, OpDup, &dst, &src):
	case !dst.sameShape(&src.layout):
		b.Fail(fmt.Errorf("%s: the destination %s needs the shape of the source, %s", OpDup, dst.layout, src.layout))
	default:
		copyElements(b, dst, src)
	}
}

// Copy records a copy of src into dst, pairing their elements in row-major order. Their shapes
// may differ, but not their lengths. Between two float types it rounds to nearest even, from f32
// to i32 it truncates, and without a cast it is bit-exact.
func Copy(b *jit.Batch, dst, src Tensor) {
	switch {
	case !admit(b, OpCopy, &dst, &src):
	case dst.count() != src.count():
		b.Fail(fmt.Errorf("%s: %s has %d elements and %s has %d", OpCopy, dst.layout, dst.count(), src.layout, src.count()))
	default:
		copyElements(b, dst, src)
	}
}

// Fill records setting every element of dst to value, which for an integer type is a whole
// number in its range.
func Fill(b *jit.Batch, dst Tensor, value float64) {
	if !admit(b, OpFill, &dst) {
		return
	}
	bits, ok := bitsOf(dst.typ, value)
	if !ok {
		b.Fail(fmt.Errorf("%s: %v is not a value of %s", OpFill, value, dst.typ))
		return
	}
	mapElements(b, &dst, nil, extras{fill: bits}, func(c layoutClass) *jit.Kernel {
		return copyFamily.kernel(b, copyClass{to: dst.typ.bits(), layoutClass: c})
	})
}

func bitsOf(typ Type, value float64) (bits uint32, ok bool) {
	switch typ {
	case I32:
		return uint32(int32(value)), float64(int32(value)) == value
	case I16:
		return uint32(uint16(int16(value))), float64(int16(value)) == value
	case U32:
		return uint32(value), float64(uint32(value)) == value
	case F16:
		return uint32(float16.Fromfloat32(float32(value)).Bits()), true
	case BF16:
		return uint32(bfloat.Bits(value)), true
	}
	return math.Float32bits(float32(value)), true
}

func refuseFill(dst Type, _ [2]Type) string {
	if !dst.plain() {
		return "it takes f32, f16, bf16, i32, i16 and u32"
	}
	return ""
}

func refuseDup(dst Type, sources [2]Type) string {
	if dst != sources[0] {
		return "it keeps the type; CPY can cast"
	}
	return refuseCopy(dst, sources)
}

func refuseCopy(dst Type, sources [2]Type) string {
	switch src := sources[0]; {
	case src == dst && dst.valid(), convertsBlocks(dst, src):
		return ""
	case src.float() && dst.float(), src == F32 && dst == I32, src == I32 && dst == F32:
		return ""
	}
	return "it casts between the float types, between those and the quantized types, and between f32 and i32"
}

type copyClass struct {
	from, to Type // from is zero for a fill
	layoutClass
}

var copyFamily = newFamily("copy.wgsl", func(c copyClass) (string, []string) {
	from, defines := "NONE", c.defines(0)
	if c.from != 0 {
		from, defines = c.from.macro(), c.defines(1)
	}
	return fmt.Sprintf("from=%s to=%s walk=%s", from, c.to.macro(), c.walk), defines
})

func copyElements(b *jit.Batch, dst, src Tensor) {
	if convertsBlocks(dst.typ, src.typ) {
		copyBlocks(b, dst, src)
		return
	}
	if !dst.sameShape(&src.layout) {
		if view, ok := dst.reshaped(&src.layout); ok {
			dst = view
		} else if view, ok := src.reshaped(&dst.layout); ok {
			src = view
		} else {
			// Neither side's strides can take the other's shape, but a dense tensor takes both.
			dense := scratchTensor(b, src.typ, src.Shape())
			defer b.Recycle(dense.buffer)
			copyElements(b, dense, src)
			src, _ = dense.reshaped(&dst.layout)
		}
	}
	if dst.typ == I64 {
		copyWords(b, dst, src)
		return
	}
	class := copyClass{from: src.typ, to: dst.typ}
	if src.typ == dst.typ {
		// Moving bits is the same for all types of one size, so they share pipelines.
		class.from, class.to = src.typ.bits(), src.typ.bits()
	}
	mapElements(b, &dst, []Tensor{src}, extras{}, func(c layoutClass) *jit.Kernel {
		class.layoutClass = c
		return copyFamily.kernel(b, class)
	})
}

// copyWords copies i64 tensors of one shape, their low words and then their high ones.
func copyWords(b *jit.Batch, dst, src Tensor) {
	for word := range 2 {
		copyElements(b, dst.wordsAt(word), src.wordsAt(word))
	}
}

// wordsAt views one of the two words of each element of an i64 tensor.
func (t Tensor) wordsAt(word int) Tensor {
	t.typ, t.offset = I32, 2*t.offset+word
	for axis := range t.strides {
		t.strides[axis] *= 2
	}
	return t
}
