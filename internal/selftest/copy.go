package selftest

import (
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, dupCases, contCases, copyCases, reshapingCases, fillCases) }

const (
	f32  = kernels.F32
	f16  = kernels.F16
	bf16 = kernels.BF16
	i32  = kernels.I32
	i16  = kernels.I16
)

var (
	floatTypes = []kernels.Type{f32, f16, bf16}
	plainTypes = []kernels.Type{f32, f16, bf16, i32, i16}
)

func permuteName(key string, order ne) string {
	if order == unpermuted {
		return ""
	}
	return fmt.Sprintf(",%s=%s", key, order)
}

// outputLike returns a dense, poisoned tensor with the shape of t.
func (r *rig) outputLike(typ kernels.Type, t kernels.Tensor) kernels.Tensor {
	return r.output(typ, dims(t.Len())).Reshape(t.Shape()...)
}

func (r *rig) dup(src kernels.Tensor) {
	dst := r.outputLike(src.Type(), src)
	kernels.Dup(r.batch, dst, src)
	r.expectBits(dst, src)
}

func (r *rig) copy(dst, src kernels.Tensor) {
	kernels.Copy(r.batch, dst, src)
	if dst.Type() == src.Type() {
		r.expectBits(dst, src)
	} else {
		r.expect(dst, r.values(src), nil)
	}
}

// source returns what a copy to type to should be tried on.
func (r *rig) source(from, to kernels.Type, n ne) kernels.Tensor {
	if from == to || from == i32 {
		return r.noise(from, n)
	}
	return r.input(from, n, -150, 150)
}

func dupCase(op kernels.Op, typ kernels.Type, n, order ne) Case {
	name := fmt.Sprintf("type=%s,ne=%s%s", typ, n, permuteName("permute", order))
	return Case{Op: op, Name: name, Large: n.count() >= large, build: func(r *rig) { r.dup(permuted(r.noise(typ, n), order)) }}
}

func dupCases() []Case {
	var cases []Case
	for _, typ := range plainTypes {
		cases = append(cases, dupCase(kernels.OpDup, typ, dims(10, 10, 20), unpermuted))
	}
	for _, typ := range []kernels.Type{f32, f16} {
		cases = append(cases, dupCase(kernels.OpDup, typ, dims(10, 10, 5), p0213), dupCase(kernels.OpDup, typ, dims(10, 10, 5), p1023))
	}
	return append(cases,
		dupCase(kernels.OpDup, i16, dims(10, 8, 3), p0213),
		dupCase(kernels.OpDup, i16, dims(10, 8, 3), p1203),
		dupCase(kernels.OpDup, i16, dims(7, 3, 5), unpermuted),
	)
}

// orders returns the 24 orders of four axes.
func orders() []ne {
	var all []ne
	for code := range 256 {
		order := ne{code >> 6, code >> 4 & 3, code >> 2 & 3, code & 3}
		if 1<<order[0]|1<<order[1]|1<<order[2]|1<<order[3] == 15 {
			all = append(all, order)
		}
	}
	return all
}

func contCases() []Case {
	var cases []Case
	for _, typ := range plainTypes {
		for _, n := range []ne{dims(2), dims(2, 1, 3, 5), dims(2, 3, 5, 7), dims(1, 4, 4), dims(1, 8, 17), dims(10, 10, 10)} {
			cases = append(cases, dupCase(kernels.OpCont, typ, n, p1023), Case{
				Op: kernels.OpCont, Name: fmt.Sprintf("type=%s,ne=%s,slice=1", typ, n),
				build: func(r *rig) {
					parent := r.noise(typ, n)
					r.dup(parent.Strided(n[1]-1, ne{n[0], 1, n[2], n[3]}.shape(), parent.Strides()))
				},
			})
		}
	}
	for _, typ := range []kernels.Type{f32, f16} {
		for _, n := range []ne{
			dims(10, 10, 10), dims(33, 5, 7), dims(64, 3, 65), dims(2, 3, 5, 7),
			dims(1024, 64, 64), dims(2304, 64, 64), dims(1000, 33, 65),
		} {
			for _, order := range []ne{p2103, p1203, p0213} {
				cases = append(cases, dupCase(kernels.OpCont, typ, n, order))
			}
		}
		for _, n := range []ne{dims(37, 2301), dims(101, 2203), dims(64, 4104)} { // few long rows
			cases = append(cases, dupCase(kernels.OpCont, typ, n, p1023))
		}
		cases = append(cases, dupCase(kernels.OpCont, typ, dims(3, 5, 21, 601), ne{1, 3, 0, 2})) // an input of tiny pieces
		for _, order := range orders() {
			for _, n := range []ne{dims(33, 7, 35, 9), dims(32, 8, 40, 16), dims(3, 67, 2, 53)} {
				cases = append(cases, dupCase(kernels.OpCont, typ, n, order))
			}
		}
	}
	return cases
}

func copyCase(from, to kernels.Type, n, srcOrder, dstOrder ne) Case {
	name := fmt.Sprintf("type_src=%s,type_dst=%s,ne=%s%s%s", from, to, n, permuteName("permute_src", srcOrder), permuteName("permute_dst", dstOrder))
	return Case{Op: kernels.OpCopy, Name: name, Large: n.count() >= large, build: func(r *rig) {
		src := permuted(r.source(from, to, n), srcOrder)
		r.copy(permuted(r.outputLike(to, src), dstOrder), src)
	}}
}

func copyCases() []Case {
	var cases []Case
	with := func(from, to kernels.Type, n, order ne) {
		cases = append(cases, copyCase(from, to, n, order, unpermuted))
	}
	for _, typ := range plainTypes {
		for first := 1; first <= 3; first++ {
			with(typ, typ, dims(first, 2, 3, 4), unpermuted)
			with(typ, typ, dims(first, 2, 3, 4), p0213)
			cases = append(cases, copyCase(typ, typ, dims(first, 2, 3, 4), p0312, p0213))
		}
		for _, n := range []ne{dims(256, 4, 3), dims(256, 4, 3, 3), dims(256, 4)} {
			with(typ, typ, n, p1023)
		}
		with(typ, typ, dims(256, 1, 4), p1203)
		cases = append(cases, viewCases(typ)...)
	}
	for _, from := range floatTypes {
		for _, to := range floatTypes {
			with(from, to, dims(256, 4, 4, 4), unpermuted)
			with(from, to, dims(256, 2, 3, 4), p0213)
			with(from, to, dims(256, 2, 3, 4), p1023)
			if from != to {
				cases = append(cases, roundingCase(from, to), unalignedCase(from, to))
			}
		}
	}
	for _, order := range []ne{unpermuted, p1023} {
		with(f32, i32, dims(256, 2, 3, 4), order)
		with(i32, f32, dims(256, 2, 3, 4), order)
	}
	cases = append(cases, unalignedCase(f32, i32), unalignedCase(i32, f32))
	with(f32, f32, dims(2, 2097121), p1023)
	with(f32, f32, dims(2, 2, 524281), p1023)
	with(i16, i16, dims(2, 3, 3000001), p1023) // more lines and planes than one launch can divide
	return cases
}

// viewCases copy into parts of a larger tensor, whose other elements must stay.
func viewCases(typ kernels.Type) []Case {
	into := func(name string, parent ne, view func(kernels.Tensor) kernels.Tensor) Case {
		return Case{Op: kernels.OpCopy, Name: fmt.Sprintf("type=%s,ne=%s,dst=%s", typ, parent, name), build: func(r *rig) {
			dst := view(r.noise(typ, parent))
			r.copy(dst, r.noise(typ, dims(dst.Len()+1)).Slice(3, 1, dst.Len()+1))
		}}
	}
	return []Case{
		into("corner", dims(128, 4, 3), func(t kernels.Tensor) kernels.Tensor { return t.Slice(2, 0, 2) }),
		into("odd_offset", dims(100), func(t kernels.Tensor) kernels.Tensor { return t.Slice(3, 3, 96) }),
		into("all_but_a_column", dims(131, 67, 3), func(t kernels.Tensor) kernels.Tensor { return t.Slice(3, 1, 131) }),
		into("every_other", dims(2, 501), func(t kernels.Tensor) kernels.Tensor { return t.Slice(3, 1, 2) }),
	}
}

// unalignedCase casts from each offset within a chunk.
func unalignedCase(from, to kernels.Type) Case {
	return Case{Op: kernels.OpCopy, Name: fmt.Sprintf("type_src=%s,type_dst=%s,src=unaligned", from, to), build: func(r *rig) {
		const length = 67
		for offset := range 8 {
			r.copy(r.output(to, dims(length)), r.source(from, to, dims(offset+length)).Slice(3, offset, offset+length))
		}
	}}
}

// roundingCase tries the ties, the subnormal results and the values at the ends of the range.
func roundingCase(from, to kernels.Type) Case {
	return Case{Op: kernels.OpCopy, Name: fmt.Sprintf("type_src=%s,type_dst=%s,values=special", from, to), build: func(r *rig) {
		values := []float64{0, 65504, 65519, 65520, 65536, 1e30, math.MaxFloat32, math.Inf(1), math.NaN()}
		for exponent := -27; exponent <= 17; exponent++ {
			for _, fraction := range []float64{0, 0x1p-11, 0x3p-11, 0x1p-11 + 0x1p-23, 0x1p-8, 0x3p-8, 0.25, 0.5, 0.75, 1 - 0x1p-11} {
				values = append(values, math.Ldexp(1+fraction, exponent))
			}
		}
		for _, value := range slices.Clone(values) {
			values = append(values, -value)
		}
		src, dst := r.literal(from, values...), r.output(to, dims(len(values)))
		kernels.Copy(r.batch, dst, src)
		r.expect(dst, r.values(src), near(to, 0, 0))
	}}
}

func reshapingCases() []Case {
	var cases []Case
	sizes := ne{3, 5, 7, 32}
	for _, typ := range []kernels.Type{f32, f16} {
		for _, order := range orders() {
			from := ne{sizes[order[0]], sizes[order[1]], sizes[order[2]], sizes[order[3]]}
			for _, to := range []ne{sizes, {32, 7, 5, 3}} {
				if from != to {
					cases = append(cases, Case{
						Op: kernels.OpCopy, Name: fmt.Sprintf("type=%s,ne_src=%s,ne_dst=%s", typ, from, to),
						build: func(r *rig) { r.copy(r.output(typ, to), r.noise(typ, from)) },
					})
				}
			}
		}
	}
	return cases
}

func fillCases() []Case {
	var cases []Case
	for _, typ := range plainTypes {
		for _, order := range []ne{unpermuted, p1023} {
			name := fmt.Sprintf("type=%s,ne=[33,5,7,1],slice=1%s", typ, permuteName("permute", order))
			cases = append(cases, Case{Op: kernels.OpFill, Name: name, build: func(r *rig) {
				dst := permuted(r.noise(typ, dims(33, 5, 7)), order).Slice(2, 1, 4)
				kernels.Fill(r.batch, dst, -1027)
				r.expect(dst, slices.Repeat([]float64{-1027}, dst.Len()), nil)
			}})
		}
	}
	return cases
}
