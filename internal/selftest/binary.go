package selftest

import (
	"fmt"
	"math"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, binaryCases) }

type binaryOp struct {
	name      kernels.Op
	record    func(b *jit.Batch, dst, x, y kernels.Tensor)
	reference func(x, y float64) float64
	// low and high bound the inputs.
	low, high float64
}

var (
	add       = binaryOp{kernels.OpAdd, kernels.Add, func(x, y float64) float64 { return x + y }, -1, 1}
	sub       = binaryOp{kernels.OpSub, kernels.Sub, func(x, y float64) float64 { return x - y }, -1, 1}
	mul       = binaryOp{kernels.OpMul, kernels.Mul, func(x, y float64) float64 { return x * y }, 0.9, 1.1}
	div       = binaryOp{kernels.OpDiv, kernels.Div, func(x, y float64) float64 { return x / y }, 0.9, 1.1}
	binaryOps = []binaryOp{add, sub, mul, div}
)

func (op binaryOp) input(r *rig, typ kernels.Type, n ne) kernels.Tensor {
	return r.input(typ, n, op.low, op.high)
}

// apply records the operation and its reference. Only division may miss the nearest value, where
// the quotient is all but halfway between two.
func (op binaryOp) apply(r *rig, dst, x, y kernels.Tensor) {
	var j judge
	if op.name == kernels.OpDiv && dst.Type() == f32 {
		j = near(f32, lastPlace[f32], 0)
	}
	op.applyJudged(r, dst, x, y, j)
}

func (op binaryOp) applyJudged(r *rig, dst, x, y kernels.Tensor, j judge) {
	if op.record(r.batch, dst, x, y); r.batch.Err() != nil {
		return
	}
	want, right := r.values(x), r.broadcast(y, x.Shape())
	for i := range want {
		want[i] = op.reference(want[i], right[i])
	}
	r.expect(dst, want, j)
}

// repeated is the shape of the second source, and how often the first repeats it.
type repeated struct{ n, times ne }

func smallBinaryShapes() []repeated {
	shapes := []repeated{
		{dims(1, 1, 8), dims()}, {dims(1), dims(32)}, {dims(1, 1, 320, 320), dims()},
		{dims(10, 5), dims()}, {dims(10, 5, 4), dims()},
	}
	for _, times := range []ne{dims(), dims(2), dims(1, 2), dims(1, 1, 2), dims(1, 1, 1, 2), dims(1, 1, 2, 2), dims(1, 2, 2, 2), dims(2, 2, 2, 2)} {
		shapes = append(shapes, repeated{dims(10, 5, 4, 3), times})
	}
	return shapes
}

var largeBinaryShapes = []repeated{
	{dims(1, 1, 65536), dims(256)},
	{dims(1280), dims()}, {dims(1280), dims(1, 16, 16)}, {dims(1280), dims(1, 256)},
	{dims(1280, 16, 16), dims()}, {dims(16, 16, 1280), dims()},
	{dims(1, 1, 1280), dims(16, 16)}, {dims(1, 1, 1920), dims(16, 16)}, {dims(1, 1, 2560), dims(16, 16)},
	{dims(1, 1, 640), dims(32, 32)}, {dims(1, 1, 1280), dims(32, 32)}, {dims(1, 1, 1920), dims(32, 32)},
	{dims(5120), dims(1, 256)}, {dims(640), dims()}, {dims(64, 262144), dims()},
}

func binaryCases() []Case {
	var cases []Case
	for _, op := range binaryOps {
		for _, typ := range []kernels.Type{kernels.F32, kernels.F16} {
			for _, s := range smallBinaryShapes() {
				cases = append(cases, op.broadcastCase(typ, s, false), op.broadcastCase(typ, s, true))
			}
			for _, s := range largeBinaryShapes {
				cases = append(cases, op.broadcastCase(typ, s, false))
			}
			for _, n := range []ne{dims(10, 5, 4, 6), dims(10, 5, 4, 5), dims(1, 1, 120, 120), dims(1, 1, 4, 320)} {
				cases = append(cases, op.overlappingSourcesCase(typ, n))
			}
			cases = append(cases, op.aliasCases(typ)...)
			cases = append(cases, op.specialValuesCase(typ))
		}
		cases = append(cases, op.anyHalvesCase(), op.chainCase(repeated{dims(16, 5, 4, 3), dims()}, 16, true))
	}
	for _, chain := range []struct {
		first int
		times ne
		steps int
	}{
		{10, dims(2), 2}, {10, dims(1, 1, 2), 4}, {10, dims(1, 1, 2, 2), 6}, {10, dims(1, 2, 2, 2), 7},
		{16, dims(1, 2), 3}, {16, dims(1, 1, 1, 2), 5}, {16, dims(2, 2, 2, 2), 8}, {16, dims(), 16},
	} {
		cases = append(cases, add.chainCase(repeated{dims(chain.first, 5, 4, 3), chain.times}, chain.steps, false))
	}
	return cases
}

func (op binaryOp) broadcastCase(typ kernels.Type, s repeated, permute bool) Case {
	whole := s.n.times(s.times)
	name := fmt.Sprintf("type=%s,ne=%s,nr=%s", typ, s.n, s.times)
	if permute {
		name += ",permute=" + p1203.String()
	}
	return Case{Op: op.name, Name: name, Large: whole.count() >= large, build: func(r *rig) {
		stored, order := s.n, unpermuted
		if permute {
			stored, order = ne{s.n[1], s.n[2], s.n[0], s.n[3]}, p1203
		}
		op.apply(r, r.output(typ, whole), op.input(r, typ, whole), permuted(op.input(r, typ, stored), order))
	}}
}

func (op binaryOp) overlappingSourcesCase(typ kernels.Type, n ne) Case {
	return Case{Op: op.name, Name: fmt.Sprintf("type=%s,ne=%s,src_overlap=1", typ, n), build: func(r *rig) {
		both, third := op.input(r, typ, n), n[3]/3
		op.apply(r, r.output(typ, ne{n[0], n[1], n[2], 2 * third}), both.Slice(0, 0, 2*third), both.Slice(0, third, 3*third))
	}}
}

func (op binaryOp) chainCase(s repeated, steps int, inPlace bool) Case {
	name := fmt.Sprintf("type=f32,ne=%s,nr=%s,steps=%d,inplace=%t", s.n, s.times, steps, inPlace)
	return Case{Op: op.name, Name: name, build: func(r *rig) {
		whole := s.n.times(s.times)
		x := r.input(kernels.F32, whole, -1, 1)
		for range steps {
			dst := x
			if !inPlace {
				dst = r.output(kernels.F32, whole)
			}
			op.apply(r, dst, x, op.input(r, kernels.F32, s.n))
			x = dst
		}
	}}
}

// aliasCases place the three operands in one buffer, in every way that they can meet.
func (op binaryOp) aliasCases(typ kernels.Type) []Case {
	const side = 35
	const count = side * side
	var cases []Case
	for _, alias := range []struct {
		name      string
		dst, x, y int // offsets in elements
		yRows     int
		transpose bool
	}{
		{"dst=a", 0, 0, 2048, side, false},
		{"dst=a,broadcast", 3, 3, 2048, 1, false},
		{"dst=b", 1, 2048, 1, side, false},
		{"dst=a=b", 5, 5, 5, side, false},
		{"dst=a,b=row_of_a", 0, 0, side, 1, false},
		{"dst=a,b=a_transposed", 0, 0, 0, side, true},
		{"a=b", 0, 2048, 2048, side, false},
		{"shifted", 1, 0, 2, side, false},
		{"neighbours", count, 0, 2 * count, side, false},
		{"one_buffer", 2048, 0, 4096, side, false},
	} {
		cases = append(cases, Case{Op: op.name, Name: fmt.Sprintf("type=%s,alias=%s", typ, alias.name), build: func(r *rig) {
			all := op.input(r, typ, dims(4096+count))
			matrix := func(offset, rows int) kernels.Tensor { return all.Strided(offset, []int{rows, side}, []int{side, 1}) }
			y := matrix(alias.y, alias.yRows)
			if alias.transpose {
				y = y.Permute(1, 0)
			}
			op.apply(r, matrix(alias.dst, side), matrix(alias.x, side), y)
		}})
	}
	return cases
}

// anyHalvesCase draws f16 operands of every size, whose results must be the nearest.
func (op binaryOp) anyHalvesCase() Case {
	return Case{Op: op.name, Name: "type=f16,values=any", build: func(r *rig) {
		n := dims(1 << 16)
		op.applyJudged(r, r.output(f16, n), r.noise(f16, n), r.noise(f16, n), near(f16, 0, 0))
	}}
}

// specialValuesCase pairs every value with every other: zeros, overflow of f16, infinities and NaN.
func (op binaryOp) specialValuesCase(typ kernels.Type) Case {
	return Case{Op: op.name, Name: fmt.Sprintf("type=%s,values=special", typ), build: func(r *rig) {
		special := []float64{0, 1, -2, 60000, -60000, 0x1p-14, math.Inf(1), math.Inf(-1), math.NaN()}
		n := len(special)
		x := r.literal(typ, special...).Strided(0, []int{n, n}, []int{1, 0})
		dst := r.output(typ, dims(n, n)).Reshape(n, n)
		op.applyJudged(r, dst, x, r.literal(typ, special...), near(typ, 0, 0))
	}}
}
