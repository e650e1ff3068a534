package selftest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, scanCases, reductionCases) }

// lines describes the source of an operation along an axis, which counts from the fastest.
type lines struct {
	typ  kernels.Type
	n    ne
	axis int
	// values is "ties" for a few distinct ones, "special" for those with NaNs, infinities and zeros
	// of both signs among them, or "lowest" for the least of the type.
	values string
	limits string
}

func (l lines) asCase(op kernels.Op, more string, build func(r *rig, x kernels.Tensor, axis int)) Case {
	return Case{
		Op: op, Name: fmt.Sprintf("type=%s,ne=%s,axis=%d,%svalues=%s,limits=%s", l.typ, l.n, l.axis, more, cmp.Or(l.values, "random"), cmp.Or(l.limits, "own")),
		Large: l.n.count() >= large/4, strict: namedLimits[l.limits],
		build: func(r *rig) { build(r, l.input(r), 3-l.axis) },
	}
}

func (l lines) input(r *rig) kernels.Tensor {
	low, high := -1.0, 1.0
	switch l.typ {
	case i32, i16:
		low, high = -30000, 30000
	case kernels.U32:
		low, high = 0, 4e9
	}
	choices := map[string][]float64{
		"ties": {1, 2, 3}, "lowest": {map[kernels.Type]float64{f32: math.Inf(-1), i32: math.MinInt32}[l.typ]},
		"special": {0, math.Copysign(0, -1), -1, 1, math.Inf(1), math.Inf(-1), math.NaN(), -math.NaN()},
	}[l.values]
	if choices == nil {
		return r.input(l.typ, l.n, low, high)
	}
	values := make([]float64, l.n.count())
	for i := range values {
		values[i] = choices[r.random.IntN(len(choices))]
	}
	return r.literal(l.typ, values...).Reshape(l.n.shape()...)
}

// axisLast moves one of four axes to the end.
func axisLast(t kernels.Tensor, axis int) kernels.Tensor {
	return t.Permute(append(slices.Delete([]int{0, 1, 2, 3}, axis, axis+1), axis)...)
}

// expectLines says that each line of dst along an axis is a function of that of x.
func (r *rig) expectLines(dst, x kernels.Tensor, axis int, j judge, f func(line []float64) []float64) {
	var want []float64
	for line := range slices.Chunk(r.values(axisLast(x, axis)), x.Shape()[axis]) {
		want = append(want, f(line)...)
	}
	r.expect(axisLast(dst, axis), want, j)
}

// resized returns an output in the shape of x, but for one axis.
func (r *rig) resized(typ kernels.Type, x kernels.Tensor, axis, size int) kernels.Tensor {
	shape := x.Shape()
	shape[axis] = size
	slices.Reverse(shape)
	return r.output(typ, dims(shape...))
}

// greatestFirst returns the indices of a line in the order of a stable sort, with NaNs first.
func greatestFirst(line []float64, sign float64) []float64 {
	order := make([]float64, len(line))
	for i := range order {
		order[i] = float64(i)
	}
	slices.SortStableFunc(order, func(a, b float64) int { return cmp.Compare(-sign*line[int(a)], -sign*line[int(b)]) })
	return order
}

// sameNumbers lets NaNs differ in their bits, but not zeros in their sign.
func sameNumbers(got, want []float64) error {
	for i := range want {
		if math.Float64bits(got[i]) != math.Float64bits(want[i]) && (!math.IsNaN(got[i]) || !math.IsNaN(want[i])) {
			return fmt.Errorf("element %d is %v, want %v", i, got[i], want[i])
		}
	}
	return nil
}

func (r *rig) argMax(op kernels.Op, dst, x kernels.Tensor, axis int) {
	record, sign := kernels.ArgMax, 1.0
	if op == kernels.OpArgMin {
		record, sign = kernels.ArgMin, -1
	}
	record(r.batch, dst, x, axis)
	r.expectLines(dst, x, axis, nil, func(line []float64) []float64 { return greatestFirst(line, sign)[:1] })
}

func (r *rig) topK(values, x kernels.Tensor, axis int) {
	k := values.Shape()[axis]
	indices := r.resized(i32, x, axis, k)
	kernels.TopK(r.batch, values, indices, x, axis)
	r.expectLines(indices, x, axis, nil, func(line []float64) []float64 { return greatestFirst(line, 1)[:k] })
	r.expectLines(values, x, axis, sameNumbers, func(line []float64) []float64 {
		best := greatestFirst(line, 1)[:k]
		for i, at := range best {
			best[i] = line[int(at)]
		}
		return best
	})
}

// sumJudge allows for the rounding of sums of numbers up to 1, which grows as the root of their count.
func sumJudge(typ kernels.Type, terms int) judge {
	if lastPlace[typ] == 0 {
		return nil
	}
	return near(typ, 2*lastPlace[typ], 2e-6*math.Sqrt(float64(terms)))
}

func (r *rig) cumSum(dst, x kernels.Tensor, axis int) {
	kernels.CumSum(r.batch, dst, x, axis)
	r.expectLines(dst, x, axis, sumJudge(dst.Type(), x.Shape()[axis]), func(line []float64) []float64 {
		for i := 1; i < len(line); i++ {
			line[i] += line[i-1]
		}
		return line
	})
}

// scanned are the sources of each operation that depends on the order along an axis.
var scanned = []lines{
	{typ: f32, n: dims(1, 3)}, {typ: f32, n: dims(5, 300), values: "special"}, {typ: f32, n: dims(1000, 3, 2)},
	{typ: f32, n: dims(128256)}, {typ: f16, n: dims(50257, 2)}, {typ: f32, n: dims(20000), values: "ties", limits: "default"},
	{typ: bf16, n: dims(1000, 3), values: "special"}, {typ: f32, n: dims(1000, 3), values: "lowest"},
	{typ: i32, n: dims(1000, 3)}, {typ: i16, n: dims(999, 3)}, {typ: kernels.U32, n: dims(1000, 3)},
	{typ: f32, n: dims(37, 70, 3), axis: 1, values: "ties"}, {typ: f16, n: dims(3, 1, 9000), axis: 2},
	{typ: f32, n: dims(12000, 2), limits: "small_binding"}, {typ: f32, n: dims(300, 70), axis: 1, limits: "small_binding"},
	{typ: f32, n: dims(1000, 30), limits: "short_grid"},
	{typ: f32, n: dims(1 << 22)}, {typ: f32, n: dims(4096, 300)}, {typ: f32, n: dims(1000, 3000), axis: 1}, {typ: f16, n: dims(6, 300000)},
}

func scanCases() (cases []Case) {
	for _, op := range []kernels.Op{kernels.OpArgMax, kernels.OpArgMin} {
		for _, l := range scanned {
			cases = append(cases, l.asCase(op, "", func(r *rig, x kernels.Tensor, axis int) { r.argMax(op, r.resized(i32, x, axis, 1), x, axis) }))
		}
		cases = append(cases, lines{typ: i32, n: dims(1000, 3)}.asCase(op, "over_source,", func(r *rig, x kernels.Tensor, axis int) {
			r.argMax(op, x.Slice(axis, 5, 6), x, axis)
		}))
	}

	topK := func(l lines, k int) Case {
		return l.asCase(kernels.OpTopK, fmt.Sprintf("k=%d,", k), func(r *rig, x kernels.Tensor, axis int) { r.topK(r.resized(l.typ, x, axis, k), x, axis) })
	}
	for _, l := range scanned {
		cases = append(cases, topK(l, min(40, l.n[l.axis])))
	}
	cases = append(cases,
		topK(lines{typ: f32, n: dims(64, 100), values: "special"}, 1), topK(lines{typ: f32, n: dims(64, 100)}, 8),
		topK(lines{typ: f32, n: dims(9000, 2), values: "ties"}, 1000), topK(lines{typ: f32, n: dims(9000, 2), values: "special"}, 9000),
		topK(lines{typ: i32, n: dims(9000), values: "lowest"}, 3000),
		lines{typ: f32, n: dims(1000, 3)}.asCase(kernels.OpTopK, "over_source,", func(r *rig, x kernels.Tensor, axis int) {
			r.topK(x.Slice(axis, 0, 40), x, axis)
		}))

	for _, l := range scanned {
		cases = append(cases, l.asCase(kernels.OpCumSum, "", func(r *rig, x kernels.Tensor, axis int) {
			r.cumSum(r.output(cmp.Or(map[kernels.Type]kernels.Type{i16: i32}[l.typ], l.typ), l.n), x, axis)
		}))
	}
	for _, l := range []lines{{typ: f32, n: dims(20000)}, {typ: f16, n: dims(1000, 3)}, {typ: i32, n: dims(37, 70), axis: 1}} {
		cases = append(cases, l.asCase(kernels.OpCumSum, "in_place,", func(r *rig, x kernels.Tensor, axis int) { r.cumSum(x, x, axis) }))
	}
	return append(cases, lines{typ: f32, n: dims(1001)}.asCase(kernels.OpCumSum, "over_source,", func(r *rig, x kernels.Tensor, axis int) {
		r.cumSum(x.Slice(axis, 1, 1001), x.Slice(axis, 0, 1000), axis)
	}))
}

const opReduce kernels.Op = "REDUCE"

func reductionCases() (cases []Case) {
	sum := func(line []float64) (total float64) {
		for _, value := range line {
			total += value
		}
		return total
	}
	reductions := []struct {
		name   string
		record func(b *jit.Batch, dst, x kernels.Tensor, axis int)
		of     func([]float64) float64
	}{
		{"sum", kernels.Sum, sum},
		{"mean", kernels.Mean, func(line []float64) float64 { return sum(line) / float64(len(line)) }},
		{"max", kernels.Max, slices.Max[[]float64]},
		{"min", kernels.Min, slices.Min[[]float64]},
	}
	for i, l := range []lines{
		{typ: f32, n: dims(37, 70, 3), axis: 1}, {typ: f32, n: dims(64, 3000), axis: 1}, {typ: f16, n: dims(300, 5), axis: 1, values: "special"},
		{typ: f32, n: dims(3, 1, 30000), axis: 2}, {typ: f16, n: dims(1001, 300), axis: 1, limits: "default"},
		{typ: i32, n: dims(5, 7, 100, 2), axis: 2}, {typ: bf16, n: dims(8, 4, 2, 900), axis: 3}, {typ: f32, n: dims(100001, 2)},
		{typ: f32, n: dims(300, 70), axis: 1, limits: "small_binding"}, {typ: f32, n: dims(6000, 3), axis: 1, limits: "small_binding"},
		{typ: f32, n: dims(3000, 30), axis: 1, limits: "short_grid"},
		{typ: f32, n: dims(4096, 1024), axis: 1}, {typ: f16, n: dims(2, 2000000), axis: 1}, {typ: f32, n: dims(1000001, 3), axis: 1},
	} {
		for j, how := range reductions {
			// Each layout has the sum. The first few have the others too, which differ only in their expressions.
			if j > 0 && i > 2 {
				continue
			}
			cases = append(cases, l.asCase(opReduce, how.name+",", func(r *rig, x kernels.Tensor, axis int) {
				dst := r.resized(l.typ, x, axis, 1)
				how.record(r.batch, dst, x, axis)
				r.expectLines(dst, x, axis, sumJudge(l.typ, l.n[l.axis]), func(line []float64) []float64 { return []float64{how.of(line)} })
			}))
		}
	}
	// The last step of this expression uses an operand that the sum uses too, and comes in a later launch.
	cases = append(cases, lines{typ: f16, n: dims(21, 9000), axis: 1}.asCase(opReduce, "expression,", func(r *rig, x kernels.Tensor, axis int) {
		dst, c := r.resized(f32, x, axis, 1), r.input(f32, dims(21), 1, 2)
		kernels.Eval(r.batch, axisLast(dst, axis), "row_sum(select(0, x * c, index(-1) >= 100)) / c + c",
			kernels.Operands{"x": axisLast(x, axis), "c": axisLast(c, axis)})
		offsets := r.values(c)
		r.expectLines(dst, x, axis, sumJudge(f32, 9000), func(line []float64) (result []float64) {
			result, offsets = []float64{sum(line[100:]) + offsets[0]}, offsets[1:]
			return result
		})
	}))
	return append(cases, softMaxCases()...)
}

// softMaxCases have several reductions, over columns, over many long rows, and over short ones that share words.
func softMaxCases() (cases []Case) {
	for _, l := range []lines{
		{typ: f32, n: dims(601, 450), axis: 1},
		{typ: f32, n: dims(2051, 101), limits: "small_groups"}, {typ: f16, n: dims(2056, 100), limits: "small_groups"},
		{typ: f16, n: dims(77, 301), limits: "small_binding"}, {typ: f32, n: dims(197, 35), limits: "short_grid"},
		{typ: f16, n: dims(50257, 201)}, {typ: f32, n: dims(40000, 100)},
	} {
		cases = append(cases, l.asCase(opReduce, "soft_max,", func(r *rig, x kernels.Tensor, axis int) {
			kernels.SoftMax(r.batch, axisLast(x, axis), axisLast(x, axis))
			r.expectLines(x, x, axis, near(l.typ, max(1e-5, lastPlace[l.typ]), 0x1p-24), func(line []float64) []float64 {
				total := 0.0
				for _, value := range line {
					total += math.Exp(value)
				}
				for i, value := range line {
					line[i] = math.Exp(value) / total
				}
				return line
			})
		}))
	}
	return cases
}
