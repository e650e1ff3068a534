package bench

import (
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, binaryCases, copyCases, permutationCases) }

const (
	f32  = kernels.F32
	f16  = kernels.F16
	bf16 = kernels.BF16
)

// operand makes a tensor for a case.
type operand func(s *Session, typ kernels.Type) kernels.Tensor

func dense(shape ...int) operand {
	return func(s *Session, typ kernels.Type) kernels.Tensor { return s.tensor(typ, shape...) }
}

// trimmed is a matrix less its first few columns, so that its rows are not aligned.
func trimmed(rows, columns, less int) operand {
	return func(s *Session, typ kernels.Type) kernels.Tensor {
		return s.tensor(typ, rows, columns+less).Slice(1, less, columns+less)
	}
}

func permuted(shape []int, order ...int) operand {
	return func(s *Session, typ kernels.Type) kernels.Tensor { return s.tensor(typ, shape...).Permute(order...) }
}

type binaryFunc func(b *jit.Batch, dst, x, y kernels.Tensor)

func binaryCase(op kernels.Op, record binaryFunc, typ kernels.Type, name string, left, right operand) Case {
	return Case{Op: op, Name: fmt.Sprintf("type=%s,%s", typ, name), setUp: func(s *Session) work {
		x, y := left(s, typ), right(s, typ)
		dst := s.tensor(typ, x.Shape()...)
		return work{
			record:   func(b *jit.Batch) { record(b, dst, x, y) },
			baseline: s.baseline(op, dst, x, y),
			bytes:    bytesOf(dst, x, y),
		}
	}}
}

// matrix returns the sides of a matrix of s.elements that is twice as tall as it is wide.
func (s *Session) matrix() (rows, columns int) {
	columns = int(math.Sqrt(float64(s.elements / 2)))
	return 2 * columns, columns
}

func binaryCases(s *Session) []Case {
	var cases []Case
	rows, columns := s.matrix()
	rows *= 2
	whole, size := dense(rows, columns), "shape="+shapeName([]int{rows, columns})
	for _, typ := range []kernels.Type{f32, f16} {
		add := func(name string, left, right operand) {
			cases = append(cases, binaryCase(kernels.OpAdd, kernels.Add, typ, name, left, right))
		}
		add(size, whole, whole)
		add(size+",b=row", whole, dense(columns))
		add(size+",b=column", whole, dense(rows, 1))
		add(size+",b=transposed", whole, permuted([]int{columns, rows}, 1, 0))
		add(size+",unaligned", trimmed(rows, columns, 1), trimmed(rows, columns, 3))
		add("shape="+shapeName([]int{rows - 1, columns - 1})+",b=row", dense(rows-1, columns-1), dense(columns-1))
	}
	cases = append(cases, tinyCase(false), tinyCase(true))
	for _, typ := range []kernels.Type{f32, f16} {
		cases = append(cases,
			binaryCase(kernels.OpSub, kernels.Sub, typ, size, whole, whole),
			binaryCase(kernels.OpMul, kernels.Mul, typ, size, whole, whole),
			binaryCase(kernels.OpDiv, kernels.Div, typ, size, whole, whole))
	}
	return cases
}

// tinyCase is a long chain of small additions, each of which waits for the one before.
func tinyCase(replayed bool) Case {
	const length, chain = 256, 64
	name := fmt.Sprintf("type=f32,shape=[%d],dependent,replayed=%t", length, replayed)
	return Case{Op: kernels.OpAdd, Name: name, setUp: func(s *Session) work {
		x, y, step := s.tensor(f32, length), s.tensor(f32, length), s.tensor(f32, length)
		w := work{
			record:   func(b *jit.Batch) { kernels.Add(b, x, x, step) },
			baseline: s.baseline(kernels.OpAdd, y, x, step),
			bytes:    bytesOf(x, x, step),
		}
		if !replayed {
			w.record, w.baseline, w.hostOps = repeat(chain, w.record), repeat(chain, w.baseline), chain
		}
		return w
	}}
}

func repeat(times int, record func(*jit.Batch)) func(*jit.Batch) {
	return func(b *jit.Batch) {
		for range times {
			record(b)
		}
	}
}

// copyCase copies into a dense tensor, unless target is given.
func copyCase(op kernels.Op, from, to kernels.Type, name string, source, target operand) Case {
	types := "type=" + from.String()
	if from != to {
		types = fmt.Sprintf("type_src=%s,type_dst=%s", from, to)
	}
	return Case{Op: op, Name: types + "," + name, setUp: func(s *Session) work {
		src, place := source(s, from), target
		if place == nil {
			place = dense(src.Shape()...)
		}
		dst := place(s, to)
		return work{
			record:   func(b *jit.Batch) { kernels.Copy(b, dst, src) },
			baseline: s.baseline(kernels.OpCopy, dst, src, src),
			bytes:    bytesOf(dst, src),
		}
	}}
}

func copyCases(s *Session) []Case {
	var cases []Case
	for _, typ := range []kernels.Type{f32, f16} {
		rows, columns := s.matrix()
		rows *= 4 / typ.Bytes(1)
		size, odd := "shape="+shapeName([]int{rows, columns}), []int{rows - 1, columns - 3}
		cases = append(cases,
			copyCase(kernels.OpDup, typ, typ, size, dense(rows, columns), nil),
			copyCase(kernels.OpDup, typ, typ, size+",transposed", permuted([]int{rows, columns}, 1, 0), nil),
			copyCase(kernels.OpDup, typ, typ, "shape="+shapeName(odd)+",transposed", permuted(odd, 1, 0), nil),
			copyCase(kernels.OpDup, typ, typ, size+",unaligned", trimmed(rows, columns, 1), nil),
			copyCase(kernels.OpCopy, typ, typ, size+",dst=unaligned", dense(rows, columns), trimmed(rows, columns, 1)),
			Case{Op: kernels.OpFill, Name: fmt.Sprintf("type=%s,%s", typ, size), setUp: func(s *Session) work {
				dst := s.tensor(typ, rows, columns)
				return work{
					record:   func(b *jit.Batch) { kernels.Fill(b, dst, 1) },
					baseline: s.baseline(kernels.OpFill, dst, dst, dst),
					bytes:    bytesOf(dst),
				}
			}})
	}
	rows, columns := s.matrix()
	for _, cast := range [][2]kernels.Type{{f32, f16}, {f16, f32}, {f32, bf16}} {
		cases = append(cases, copyCase(kernels.OpCopy, cast[0], cast[1], "shape="+shapeName([]int{rows, columns}), dense(rows, columns), nil))
	}
	return cases
}

// permutationCases make each order of four axes contiguous, with round sizes and with odd ones.
func permutationCases(s *Session) []Case {
	round, odd := []int{128, 64, 64, 64}, []int{127, 33, 129, 61}
	if s.elements < 32<<20 {
		round, odd = []int{16, 16, 16, 32}, []int{15, 17, 13, 33}
	}
	var cases []Case
	for _, typ := range []kernels.Type{f32, f16} {
		for _, shape := range [][]int{round, odd} {
			shape = slices.Clone(shape)
			shape[0] += shape[0] / 2 * 2 * (2 - typ.Bytes(1)/2) // the same bytes in both types
			for code := range 256 {
				order := []int{code >> 6, code >> 4 & 3, code >> 2 & 3, code & 3}
				if 1<<order[0]|1<<order[1]|1<<order[2]|1<<order[3] == 15 {
					name := fmt.Sprintf("shape=%s,permute=%s", shapeName(shape), shapeName(order))
					cases = append(cases, copyCase(kernels.OpCont, typ, typ, name, permuted(shape, order...), nil))
				}
			}
		}
	}
	return cases
}
