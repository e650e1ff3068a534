package bench

import (
	"fmt"
	"math"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, programCases) }

// Programs are written an operation at a time, with nothing merged by hand. Only the variance marks a
// tensor as temporary. They have no baseline.

const opProgram kernels.Op = "PROGRAM"

func programCases(s *Session) []Case {
	if s.software {
		return []Case{decoder{"small", 256, 512, 2, 4, 2, 1000}.caseOf(64), sharpenCase(270, 480), diffusionCase(200), varianceCase(2000, 500)}
	}
	var cases []Case
	for _, d := range []decoder{{"llama-1b", 2048, 8192, 16, 32, 8, 128256}, {"llama-3b", 3072, 8192, 28, 24, 8, 128256}} {
		cases = append(cases, d.caseOf(256), d.caseOf(4096))
	}
	return append(cases, sharpenCase(1080, 1920), diffusionCase(2000), varianceCase(20000, 1000))
}

// decoder is the shape of a language model.
type decoder struct {
	name                                              string
	width, hidden, layers, heads, kvHeads, vocabulary int
}

// caseOf decodes the last token of a context, with q4_0 weights and an f16 cache, and reads the logits.
// It spells attention and the rotation out as products and expressions. examples/llama uses the
// operations that are made for them.
func (d decoder) caseOf(context int) Case {
	return Case{Op: opProgram, Name: fmt.Sprintf("decode=%s,context=%d", d.name, context), setUp: func(s *Session) work {
		var w work
		read := func(t kernels.Tensor) kernels.Tensor {
			w.bytes += bytesOf(t)
			return t
		}
		weights := func(rows, columns int) kernels.Tensor { return read(s.anyTensor(q4, rows, columns)) }
		vector := func(shape ...int) kernels.Tensor { return s.ownTensor(f32, shape...) }
		head := d.width / d.heads
		kvWidth := d.kvHeads * head
		x, normed, mixed, out := vector(1, d.width), vector(1, d.width), vector(1, d.width), vector(1, d.width)
		q, k, v, turnedQ, turnedK := vector(1, d.width), vector(1, kvWidth), vector(1, kvWidth), vector(1, d.width), vector(1, kvWidth)
		gate, up, active := vector(1, d.hidden), vector(1, d.hidden), vector(1, d.hidden)
		scores, mask, logits := vector(d.heads, 1, context), vector(context), vector(1, d.vocabulary)
		angles, turn := vector(context, head), vector(1, head)
		token, position := s.indices(7), s.indices(int32(context-1))

		rotate := func(b *jit.Batch, dst, src kernels.Tensor) {
			member := func(t kernels.Tensor, i int) kernels.Tensor { return t.Reshape(-1, head/2, 2).Slice(2, i, i+1) }
			operands := kernels.Operands{"a": member(src, 0), "b": member(src, 1), "c": member(turn, 0), "s": member(turn, 1)}
			kernels.Eval(b, member(dst, 0), "a * c - b * s", operands)
			kernels.Eval(b, member(dst, 1), "a * s + b * c", operands)
		}
		var layers []func(*jit.Batch)
		for range d.layers {
			wq, wk, wv, wo := weights(d.width, d.width), weights(kvWidth, d.width), weights(kvWidth, d.width), weights(d.width, d.width)
			wGate, wUp, wDown := weights(d.hidden, d.width), weights(d.hidden, d.width), weights(d.width, d.hidden)
			attentionNorm, feedForwardNorm := vector(d.width), vector(d.width)
			keys, values := read(s.ownTensor(f16, context, kvWidth)), read(s.ownTensor(f16, context, kvWidth))
			layers = append(layers, func(b *jit.Batch) {
				kernels.RMSNorm(b, normed, x, attentionNorm, 1e-5)
				kernels.MulMat(b, q, wq, normed)
				kernels.MulMat(b, k, wk, normed)
				kernels.MulMat(b, v, wv, normed)
				rotate(b, turnedQ, q)
				rotate(b, turnedK, k)
				kernels.SetRows(b, keys, turnedK, position)
				kernels.SetRows(b, values, v, position)
				kernels.MulMat(b, scores, keys.Reshape(context, d.kvHeads, head).Permute(1, 0, 2), turnedQ.Reshape(d.heads, 1, head))
				kernels.Eval(b, scores, "exp(x * scale + mask - row_max(x * scale + mask)) / row_sum(exp(x * scale + mask - row_max(x * scale + mask)))",
					kernels.Operands{"x": scores, "mask": mask, "scale": 1 / math.Sqrt(float64(head))})
				kernels.MulMat(b, mixed.Reshape(d.heads, 1, head), values.Reshape(context, d.kvHeads, head).Permute(1, 2, 0), scores)
				kernels.MulMat(b, out, wo, mixed)
				kernels.Add(b, x, x, out)
				kernels.RMSNorm(b, normed, x, feedForwardNorm, 1e-5)
				kernels.MulMat(b, gate, wGate, normed)
				kernels.MulMat(b, up, wUp, normed)
				kernels.SwiGLU(b, active, gate, up)
				kernels.MulMat(b, out, wDown, active)
				kernels.Add(b, x, x, out)
			})
		}
		embeddings, outputNorm := weights(d.vocabulary, d.width), vector(d.width)
		w.result = logits.Buffer()
		w.record = func(b *jit.Batch) {
			kernels.GetRows(b, x, embeddings, token)
			kernels.GetRows(b, turn, angles, position)
			for _, layer := range layers {
				layer(b)
			}
			kernels.RMSNorm(b, normed, x, outputNorm, 1e-5)
			kernels.MulMat(b, logits, embeddings, normed)
		}
		return w
	}}
}

// sharpenCase is an unsharp mask on an RGB image: a blur along each axis, a difference, and a tone curve.
func sharpenCase(height, width int) Case {
	return Case{Op: opProgram, Name: "sharpen=" + shapeName([]int{height, width, 3}), setUp: func(s *Session) work {
		image, across := s.ownTensor(f32, height+2, width+2, 3), s.ownTensor(f32, height+2, width, 3)
		blurred, detail, sharp := s.ownTensor(f32, height, width, 3), s.ownTensor(f32, height, width, 3), s.ownTensor(f32, height, width, 3)
		toned, gains, centre := s.ownTensor(f16, height, width, 3), s.ownTensor(f32, 3), image.Slice(0, 1, height+1).Slice(1, 1, width+1)
		blur := func(b *jit.Batch, dst, src kernels.Tensor, axis int) {
			tap := func(i int) kernels.Tensor { return src.Slice(axis, i, i+dst.Shape()[axis]) }
			kernels.Eval(b, dst, "0.25 * (a + c) + 0.5 * b", kernels.Operands{"a": tap(0), "b": tap(1), "c": tap(2)})
		}
		return work{bytes: bytesOf(image, toned), record: func(b *jit.Batch) {
			blur(b, across, image, 1)
			blur(b, blurred, across, 0)
			kernels.Sub(b, detail, centre, blurred)
			kernels.Eval(b, sharp, "x + 1.5 * detail", kernels.Operands{"x": centre, "detail": detail})
			kernels.Mul(b, sharp, sharp, gains)
			kernels.Eval(b, sharp, "sqrt(saturate(x))", kernels.Operands{"x": sharp})
			kernels.Copy(b, toned, sharp)
		}}
	}}
}

// diffusionCase is a step of a five-point stencil, and the largest change in each row.
func diffusionCase(side int) Case {
	return Case{Op: opProgram, Name: "diffusion=" + shapeName([]int{side, side}), setUp: func(s *Session) work {
		field, largest := s.ownTensor(f32, side+2, side+2), s.ownTensor(f32, side, 1)
		sum, change, next := s.ownTensor(f32, side, side), s.ownTensor(f32, side, side), s.ownTensor(f32, side, side)
		at := func(row, column int) kernels.Tensor {
			return field.Slice(0, row, row+side).Slice(1, column, column+side)
		}
		return work{bytes: bytesOf(field, next), record: func(b *jit.Batch) {
			kernels.Add(b, sum, at(0, 1), at(2, 1))
			kernels.Add(b, sum, sum, at(1, 0))
			kernels.Add(b, sum, sum, at(1, 2))
			kernels.Eval(b, change, "0.2 * (sum - 4 * u)", kernels.Operands{"sum": sum, "u": at(1, 1)})
			kernels.Add(b, next, at(1, 1), change)
			kernels.Eval(b, largest, "row_max(abs(change))", kernels.Operands{"change": change})
		}}
	}}
}

// varianceCase is the variance of each column, about means that are known.
func varianceCase(rows, columns int) Case {
	return Case{Op: opProgram, Name: "variance=" + shapeName([]int{rows, columns}), setUp: func(s *Session) work {
		x, squares := s.ownTensor(f32, rows, columns), s.ownTensor(f32, rows, columns).Temporary()
		means, variances := s.ownTensor(f32, columns), s.ownTensor(f32, columns)
		return work{bytes: bytesOf(x), record: func(b *jit.Batch) {
			kernels.Sub(b, squares, x, means)
			kernels.Mul(b, squares, squares, squares)
			kernels.Mean(b, variances, squares, 0)
		}}
	}}
}
