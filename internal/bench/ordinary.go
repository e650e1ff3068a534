package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, ordinaryCases) }

// These are single operations at the sizes of vision, speech and language models, which are seldom
// round or large. They have no baseline, and are for comparing with other libraries.

const opOrdinary kernels.Op = "ORDINARY"

// ordinaryKind sets up an operation on x.
type ordinaryKind func(s *Session, x kernels.Tensor) (dst kernels.Tensor, record func(*jit.Batch))

// mapping is an operation with a result like x, and a vector as long as x's rows.
func mapping(record func(b *jit.Batch, dst, x, row kernels.Tensor)) ordinaryKind {
	return func(s *Session, x kernels.Tensor) (kernels.Tensor, func(*jit.Batch)) {
		shape := x.Shape()
		dst, row := s.ownTensor(x.Type(), shape...), s.ownTensor(x.Type(), shape[len(shape)-1])
		return dst, func(b *jit.Batch) { record(b, dst, x, row) }
	}
}

func permuting(order ...int) ordinaryKind {
	return func(s *Session, x kernels.Tensor) (kernels.Tensor, func(*jit.Batch)) {
		view := x.Permute(order...)
		dst := s.ownTensor(x.Type(), view.Shape()...)
		return dst, func(b *jit.Batch) { kernels.Dup(b, dst, view) }
	}
}

func summing(axis int) ordinaryKind {
	return func(s *Session, x kernels.Tensor) (kernels.Tensor, func(*jit.Batch)) {
		dst := s.ownTensor(x.Type(), slices.Delete(x.Shape(), axis, axis+1)...)
		return dst, func(b *jit.Batch) { kernels.Sum(b, dst, x, axis) }
	}
}

var ordinaryKinds = map[string]ordinaryKind{
	"bias": mapping(kernels.Add),
	"gelu": mapping(func(b *jit.Batch, dst, x, _ kernels.Tensor) {
		kernels.Eval(b, dst, "gelu(x)", kernels.Operands{"x": x})
	}),
	"layer_norm":    mapping(func(b *jit.Batch, dst, x, row kernels.Tensor) { kernels.LayerNorm(b, dst, x, row, row, 1e-5) }),
	"rms_norm":      mapping(func(b *jit.Batch, dst, x, row kernels.Tensor) { kernels.RMSNorm(b, dst, x, row, 1e-5) }),
	"soft_max":      mapping(func(b *jit.Batch, dst, x, _ kernels.Tensor) { kernels.SoftMax(b, dst, x) }),
	"channels_last": permuting(0, 2, 3, 1),
	"split_heads":   permuting(0, 2, 1, 3),
	"row_sum":       summing(1),
	"column_sum":    summing(0),
}

func ordinaryCase(kind string, typ kernels.Type, shape ...int) Case {
	return Case{Op: opOrdinary, Name: fmt.Sprintf("%s,type=%s,shape=%s", kind, typ, shapeName(shape)), setUp: func(s *Session) work {
		x := s.ownTensor(typ, shape...)
		dst, record := ordinaryKinds[kind](s, x)
		return work{record: record, bytes: bytesOf(dst, x)}
	}}
}

// ordinaryProduct has operands of one type. Those that transposed names, w or x, are stored with k slowest.
func ordinaryProduct(typ kernels.Type, batch, m, n, k int, transposed ...string) Case {
	name := fmt.Sprintf("product,type=%s,batch=%d,m=%d,n=%d,k=%d", typ, batch, m, n, k)
	if len(transposed) > 0 {
		name += "," + strings.Join(transposed, "=transposed,") + "=transposed"
	}
	return Case{Op: opOrdinary, Name: name, setUp: func(s *Session) work {
		input := func(operand string, rows int) kernels.Tensor {
			if slices.Contains(transposed, operand) {
				return s.ownTensor(typ, batch, k, rows).Permute(0, 2, 1)
			}
			return s.ownTensor(typ, batch, rows, k)
		}
		dst, weights, x := s.ownTensor(typ, batch, n, m), input("w", m), input("x", n)
		return work{record: func(b *jit.Batch) { kernels.MulMat(b, dst, weights, x) }, bytes: bytesOf(dst, weights, x), flops: 2 * dst.Len() * k}
	}}
}

func ordinaryCases(s *Session) []Case {
	small := []Case{
		ordinaryCase("rms_norm", f32, 1, 4096), ordinaryCase("layer_norm", f32, 77, 768), ordinaryCase("soft_max", f32, 1, 50257),
		ordinaryProduct(f16, 8, 700, 4, 128), ordinaryProduct(f16, 8, 128, 4, 700, "w"),
	}
	if s.software {
		return append(small, ordinaryCase("split_heads", f16, 2, 50, 3, 64), ordinaryCase("column_sum", f32, 1000, 12))
	}
	return append(small,
		ordinaryCase("bias", f32, 32, 197, 768), ordinaryCase("gelu", f16, 8, 1500, 5120),
		ordinaryCase("channels_last", f32, 32, 96, 56, 56), ordinaryCase("split_heads", f16, 8, 1500, 20, 64),
		ordinaryCase("layer_norm", f32, 12000, 1280), ordinaryCase("rms_norm", f16, 3000, 3584),
		ordinaryCase("soft_max", f32, 75648, 197), ordinaryCase("soft_max", f32, 12000, 1500), ordinaryCase("soft_max", f32, 64, 151936),
		ordinaryCase("row_sum", f32, 500000, 49), ordinaryCase("row_sum", f32, 6000, 3136), ordinaryCase("row_sum", f32, 12, 1600000),
		ordinaryCase("column_sum", f32, 6304, 3072), ordinaryCase("column_sum", f32, 2000000, 10), ordinaryCase("column_sum", f32, 48, 400000),
		ordinaryProduct(f32, 1, 5120, 1, 1280), ordinaryProduct(f16, 1, 11008, 1, 4096), ordinaryProduct(f32, 1, 50257, 1, 768),
		ordinaryProduct(f32, 1, 3000, 1, 5000, "w"), ordinaryProduct(f16, 1, 4096, 1, 11008, "w"),
		ordinaryProduct(f32, 1, 1000, 1000, 1000), ordinaryProduct(f32, 1, 1280, 1500, 1280), ordinaryProduct(f32, 1, 2304, 1576, 2304, "w"),
		ordinaryProduct(f32, 1, 3000, 2000, 1200, "x"), ordinaryProduct(f32, 1, 1999, 2501, 1777), ordinaryProduct(f32, 1, 2560, 2560, 2560, "w", "x"),
		ordinaryProduct(f32, 8, 1024, 1024, 1024), ordinaryProduct(f32, 4, 1500, 1500, 1100, "w"),
		ordinaryProduct(f16, 1, 2304, 1576, 2304), ordinaryProduct(f16, 1, 4096, 2048, 4096),
	)
}
