package bench

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, attentionCases, ropeCases) }

// attentionCases have the heads of a small Llama and of a large one. Their baseline stores its scores:
// two products with a soft max between them.
func attentionCases(s *Session) []Case {
	const heads, kvHeads = 32, 8
	sizes := [][2]int{{1, 128}, {1, 4096}, {1, 32768}, {512, 512}, {512, 4096}}
	if s.software {
		sizes = [][2]int{{1, 512}, {32, 64}}
	}
	var cases []Case
	for _, dim := range []int{64, 128} {
		for _, size := range sizes {
			tokens, context := size[0], size[1]
			name := fmt.Sprintf("type=f16,heads=%d/%d,dim=%d,tokens=%d,context=%d", heads, kvHeads, dim, tokens, context)
			cases = append(cases, Case{Op: kernels.OpAttention, Name: name, setUp: func(s *Session) work {
				fresh := func(typ kernels.Type, length, heads int) kernels.Tensor {
					return s.freshTensor(typ, length*heads*dim).Reshape(length, heads, dim)
				}
				dst, q, k, v := fresh(f32, tokens, heads), fresh(f32, tokens, heads), fresh(f16, context, kvHeads), fresh(f16, context, kvHeads)
				scores := s.tensor(f32, heads, tokens, context)
				return work{
					record: func(b *jit.Batch) { kernels.Attention(b, dst, q, k, v, kernels.AttentionOptions{}) },
					baseline: func(b *jit.Batch) {
						kernels.MulMat(b, scores, k.Permute(1, 0, 2), q.Permute(1, 0, 2))
						kernels.SoftMax(b, scores, scores)
						kernels.MulMat(b, dst.Permute(1, 0, 2), v.Permute(1, 2, 0), scores)
					},
					bytes: bytesOf(dst, q, k, v), flops: 4 * scores.Len() * dim,
				}
			}})
		}
	}
	return cases
}

// The baseline of ropeCases only copies, so it shows what the rotation costs.
func ropeCases(s *Session) []Case {
	const heads, dim = 32, 128
	var cases []Case
	for pairing, name := range []string{kernels.Adjacent: "adjacent", kernels.Halves: "halves"} {
		shape := []int{max(1, s.elements/heads/dim), heads, dim}
		cases = append(cases, Case{Op: kernels.OpRoPE, Name: fmt.Sprintf("type=f32,shape=%s,pairing=%s", shapeName(shape), name), setUp: func(s *Session) work {
			dst, x := s.tensor(f32, shape...), s.tensor(f32, shape...)
			return work{
				record:   func(b *jit.Batch) { kernels.RoPE(b, dst, x, 0, kernels.Rotation{Pairing: kernels.Pairing(pairing)}) },
				baseline: func(b *jit.Batch) { kernels.Dup(b, dst, x) },
				bytes:    bytesOf(dst, x),
			}
		}})
	}
	return cases
}
