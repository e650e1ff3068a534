package elementwise

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

type copyClass struct {
	from, to formats.Type // from is zero for a fill
	layoutClass
}

var copyFamily = launch.NewFamily(Shaders, "copy.wgsl", func(c copyClass) (string, []string) {
	from, defines := "NONE", c.defines(0)
	if c.from != 0 {
		from, defines = c.from.Macro(), c.defines(1)
	}
	return fmt.Sprintf("from=%s to=%s walk=%s", from, c.to.Macro(), c.walk), defines
})

// RecordCopy copies between tensors of one length that aren't quantized, pairing their elements in
// row-major order, and casts if their types differ.
func RecordCopy(b *jit.Batch, dst, src layout.Tensor) {
	if b.Err() != nil {
		return
	}
	if !dst.SameShape(&src.Layout) {
		if view, ok := dst.Reshaped(&src.Layout); ok {
			dst = view
		} else if view, ok := src.Reshaped(&dst.Layout); ok {
			src = view
		} else {
			// Neither side's strides can take the other's shape, but a dense tensor takes both.
			dense := launch.Scratch(b, src.Type, src.Shape())
			defer b.Recycle(dense.Buffer)
			RecordCopy(b, dense, src)
			src, _ = dense.Reshaped(&dst.Layout)
		}
	}
	if dst.Type == formats.I64 {
		copyWords(b, dst, src)
		return
	}
	class := copyClass{from: src.Type, to: dst.Type}
	if src.Type == dst.Type {
		// Moving bits is the same for all types of one size, so they share pipelines.
		class.from, class.to = src.Type.Bits(), src.Type.Bits()
	}
	mapElements(b, &dst, []layout.Tensor{src}, extras{}, func(c layoutClass) *jit.Kernel {
		class.layoutClass = c
		return copyFamily.Kernel(b, class)
	})
}

// copyWords copies i64 tensors of one shape, their low words and then their high ones.
func copyWords(b *jit.Batch, dst, src layout.Tensor) {
	for word := range 2 {
		RecordCopy(b, dst.WordsAt(word), src.WordsAt(word))
	}
}
