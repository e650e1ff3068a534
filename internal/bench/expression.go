package bench

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, fusedCases, functionCases, layerCases) }

// The baseline of a fused kernel is the same work as one kernel for each operation.

const opExpression kernels.Op = "EXPR"

func fusedCases(s *Session) []Case {
	var cases []Case
	rows, columns := s.matrix()
	for _, typ := range []kernels.Type{f32, f16} {
		for _, c := range []struct {
			fused string
			steps []string // each reads t, the result of the one before
		}{
			{"silu(a) * b + row", []string{"silu(a)", "t * b", "t + row"}},
			{"gelu(a * 0.5 + b)", []string{"a * 0.5", "t + b", "gelu(t)"}},
			{"select(a, tanh(b), a > b)", []string{"tanh(b)", "select(a, t, a > b)"}},
		} {
			shape := []int{rows * 4 / typ.Bytes(1), columns}
			name := fmt.Sprintf("type=%s,shape=%s,%s", typ, shapeName(shape), c.fused)
			cases = append(cases, Case{Op: opExpression, Name: name, setUp: func(s *Session) work {
				dst, a, other := s.tensor(typ, shape...), s.tensor(typ, shape...), s.tensor(typ, shape...)
				operands := kernels.Operands{"t": dst, "a": a, "b": other, "row": s.tensor(typ, columns)}
				return work{
					record: func(b *jit.Batch) { kernels.Eval(b, dst, c.fused, operands) },
					baseline: func(b *jit.Batch) {
						for _, step := range c.steps {
							kernels.Eval(b, dst, step, operands)
						}
					},
					bytes: bytesOf(dst, a, other),
				}
			}})
		}
	}
	return append(cases, chainCase(s.elements/4))
}

// functionCases have one function each. Their baseline only copies, so it shows what the arithmetic costs.
func functionCases(s *Session) []Case {
	var cases []Case
	rows, columns := s.matrix()
	for _, typ := range []kernels.Type{f32, f16} {
		for _, text := range []string{"relu(x)", "exp(x)", "log(x)", "sqrt(x)", "pow(abs(x), 1.7)", "sin(x)", "sin(x * 1e6)", "gelu(x)", "gelu_erf(x)", "x / row_sum(x)"} {
			shape := []int{rows * 4 / typ.Bytes(1), columns}
			name := fmt.Sprintf("type=%s,shape=%s,function=%s", typ, shapeName(shape), text)
			cases = append(cases, Case{Op: opExpression, Name: name, setUp: func(s *Session) work {
				dst, x := s.tensor(typ, shape...), s.tensor(typ, shape...)
				eval := func(text string) func(*jit.Batch) {
					return func(b *jit.Batch) { kernels.Eval(b, dst, text, kernels.Operands{"x": x}) }
				}
				return work{record: eval(text), baseline: eval("x"), bytes: bytesOf(dst, x)}
			}})
		}
	}
	return cases
}

// chainCase adds 16 tensors to a first.
func chainCase(length int) Case {
	const additions, perArena = 16, 8
	return Case{Op: opExpression, Name: fmt.Sprintf("type=f32,shape=[%d],chain_of_16_adds", length), setUp: func(s *Session) work {
		dst, first := s.tensor(f32, length), s.tensor(f32, length)
		text, operands, terms := "first", kernels.Operands{"first": first}, []kernels.Tensor{}
		for len(terms) < additions {
			block := s.tensor(f32, perArena, length)
			for i := range perArena {
				name, term := fmt.Sprint("x", len(terms)), block.Slice(0, i, i+1).Reshape(length)
				text, operands[name], terms = text+" + "+name, term, append(terms, term)
			}
		}
		return work{
			record: func(b *jit.Batch) { kernels.Eval(b, dst, text, operands) },
			baseline: func(b *jit.Batch) {
				for total, rest := first, terms; len(rest) > 0; total, rest = dst, rest[1:] {
					kernels.Add(b, dst, total, rest[0])
				}
			},
			bytes: bytesOf(dst, first) + bytesOf(terms...),
		}
	}}
}

// layer is an operation on rows. Its baseline reduces into the column c, then d, and applies those.
type layer struct {
	op         kernels.Op
	record     func(b *jit.Batch, dst, x, weight kernels.Tensor)
	reductions []string
	apply      string
}

var layers = []layer{
	{
		"RMS_NORM", func(b *jit.Batch, dst, x, weight kernels.Tensor) { kernels.RMSNorm(b, dst, x, weight, 1e-5) },
		[]string{"row_mean(x * x)"}, "x * inverseSqrt(c + 1e-5) * weight",
	},
	{
		"LAYER_NORM", func(b *jit.Batch, dst, x, weight kernels.Tensor) { kernels.LayerNorm(b, dst, x, weight, weight, 1e-5) },
		[]string{"row_mean(x)", "row_mean(pow(x - c, 2))"}, "(x - c) * inverseSqrt(d + 1e-5) * weight + weight",
	},
	{
		"SOFT_MAX", func(b *jit.Batch, dst, x, _ kernels.Tensor) { kernels.SoftMax(b, dst, x) },
		[]string{"row_max(x)", "row_sum(exp(x - c))"}, "exp(x - c) / d",
	},
}

func layerCases(s *Session) []Case {
	var cases []Case
	for _, l := range layers {
		for _, typ := range []kernels.Type{f32, f16} {
			for _, length := range []int{4096, 8, 64, 768, 1023, 5120, 32000, 151936, s.elements} {
				cases = append(cases, l.caseOf(typ, s.elements*4/typ.Bytes(1)/length, length))
			}
		}
	}
	return cases
}

func (l layer) caseOf(typ kernels.Type, rows, length int) Case {
	return Case{Op: l.op, Name: fmt.Sprintf("type=%s,shape=[%d,%d]", typ, rows, length), setUp: func(s *Session) work {
		dst, x, weight := s.tensor(typ, rows, length), s.tensor(typ, rows, length), s.tensor(typ, length)
		columns := []kernels.Tensor{s.tensor(f32, rows, 1), s.tensor(f32, rows, 1)}
		operands := kernels.Operands{"x": x, "weight": weight, "c": columns[0], "d": columns[1]}
		return work{
			record: func(b *jit.Batch) { l.record(b, dst, x, weight) },
			baseline: func(b *jit.Batch) {
				for i, reduction := range l.reductions {
					kernels.Eval(b, columns[i], reduction, operands)
				}
				kernels.Eval(b, dst, l.apply, operands)
			},
			bytes: bytesOf(dst, x),
		}
	}}
}
