package bench

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, reductionCases) }

// reductionCases work along one axis of a matrix. Their baseline copies the matrix.
func reductionCases(s *Session) []Case {
	const vocabulary, kept = 128256, 40
	var cases []Case
	for _, op := range []kernels.Op{"REDUCE", kernels.OpArgMax, kernels.OpTopK, kernels.OpCumSum} {
		for _, c := range []struct{ rows, columns, axis int }{
			{1, vocabulary, 1}, {s.elements / 4096, 4096, 1}, {1, s.elements, 1},
			{s.elements / 4096, 4096, 0}, {s.elements / 10, 10, 0}, {64, s.elements / 64, 0},
		} {
			shape := []int{c.rows, c.columns}
			cases = append(cases, Case{Op: op, Name: fmt.Sprintf("type=f32,shape=%s,axis=%d", shapeName(shape), c.axis), setUp: func(s *Session) work {
				resized := func(typ kernels.Type, size int) kernels.Tensor {
					sizes := [2]int(shape)
					sizes[c.axis] = size
					return s.tensor(typ, sizes[:]...)
				}
				x, whole := s.freshTensor(f32, c.rows*c.columns).Reshape(shape...), s.tensor(f32, shape...)
				w := work{baseline: func(b *jit.Batch) { kernels.Dup(b, whole, x) }}
				switch op {
				case kernels.OpArgMax:
					dst := resized(kernels.I32, 1)
					w.record, w.bytes = func(b *jit.Batch) { kernels.ArgMax(b, dst, x, c.axis) }, bytesOf(dst, x)
				case kernels.OpTopK:
					values, indices := resized(f32, kept), resized(kernels.I32, kept)
					w.record, w.bytes = func(b *jit.Batch) { kernels.TopK(b, values, indices, x, c.axis) }, bytesOf(values, indices, x)
				case kernels.OpCumSum:
					w.record, w.bytes = func(b *jit.Batch) { kernels.CumSum(b, whole, x, c.axis) }, bytesOf(whole, x)
				default:
					dst := resized(f32, 1)
					w.record, w.bytes = func(b *jit.Batch) { kernels.Sum(b, dst, x, c.axis) }, bytesOf(dst, x)
				}
				return w
			}})
		}
	}
	return cases
}
