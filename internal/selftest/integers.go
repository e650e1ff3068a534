package selftest

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/prewgsl/prewgsl/kernels"
)

// This file has floats that are computed from integers, which keep their digits past the 24 bits of an f32.

func init() { suites = append(suites, exactCases) }

// wholes are the arguments of such an expression. x and y have any size and are often close, r is at
// most a million, and n is from -3 to 33.
type wholes struct{ x, y, r, n float64 }

// Float64 holds every step of these references, or comes near enough to round and truncate alike.
var exactExpressions = []struct {
	expression string
	reference  func(w wholes) float64
}{
	{"round(x)", func(w wholes) float64 { return w.x }},
	{"ceil(x) - floor(y) + trunc(n)", func(w wholes) float64 { return w.x - w.y + w.n }},
	{"pow(r % 9, n)", func(w wholes) float64 { return math.Pow(float64(int(w.r)%9), w.n) }},
	{"pow(r, 2) - pow(r - 1, 2) + pow(r % 1291, 3)", func(w wholes) float64 { return 2*w.r - 1 + math.Pow(math.Mod(w.r, 1291), 3) }},
	{"pow(-1, x) + pow(y, 1)", func(w wholes) float64 { return math.Pow(-1, w.x) + w.y }},
	{"exp2(abs(n)) - 1", func(w wholes) float64 { return math.Exp2(math.Abs(w.n)) - 1 }},
	{"ldexp(x, n % 4)", func(w wholes) float64 { return math.Ldexp(w.x, int(w.n)%4) }},
	{"fma(r, r % 4099, x)", func(w wholes) float64 { return w.r*math.Mod(w.r, 4099) + w.x }},
	{"mix(x, y, n > 9)", func(w wholes) float64 { return []float64{w.x, w.y}[int(truth(w.n > 9))] }},
	{"step(x, y) + 2 * (round(x) == y) + 4 * (round(x) > y)", func(w wholes) float64 { return truth(w.x <= w.y) + 2*truth(w.x == w.y) + 4*truth(w.x > w.y) }},
	{"clamp(abs(round(x)), y, 4000000001) * sign(round(n))", func(w wholes) float64 {
		return min(max(math.Abs(w.x), w.y), 4000000001) * (truth(w.n > 0) - truth(w.n < 0))
	}},
	{"select(relu(round(x)), -round(y), n > 9)", func(w wholes) float64 { return []float64{max(w.x, 0), -w.y}[int(truth(w.n > 9))] }},
	{"round(x) / (2 * n + 1)", func(w wholes) float64 { return w.x / (2*w.n + 1) }},
	{"round(round(x) / 2) + ceil(round(x) / -7)", func(w wholes) float64 { return math.RoundToEven(w.x/2) + math.Ceil(w.x/-7) }},
	{"round(x) * r % (y | 1)", func(w wholes) float64 { return math.Mod(w.x*w.r, float64(int64(w.y)|1)) }},
	{"f32(round(x)) - 1", func(w wholes) float64 { return rounded(f32, rounded(f32, w.x)-1) }},
}

// anyInteger draws from all of a type's range, with more near its ends.
func (r *rig) anyInteger(typ kernels.Type) float64 {
	bits := r.random.Uint32() >> pick(r.random, 0, 0, r.random.IntN(32))
	bits = pick(r.random, bits, ^bits) ^ pick[uint32](r.random, 0, 0, 1<<31)
	return decode(typ, le.AppendUint32(nil, bits))
}

func clamped(typ kernels.Type, x float64) float64 {
	if typ == i32 {
		return min(max(x, math.MinInt32), math.MaxInt32)
	}
	return min(max(x, 0), math.MaxUint32)
}

// expectExact stores a result as a float, and as an integer.
func (r *rig) expectExact(typ kernels.Type, n ne, want []float64, record func(dst kernels.Tensor)) {
	floats, integers, inRange := r.output(f32, n), r.output(typ, n), make([]float64, len(want))
	record(floats)
	record(integers)
	for i, x := range want {
		inRange[i] = math.Trunc(clamped(typ, x))
	}
	r.expect(integers, inRange, near(typ, 0, 0))
	r.expect(floats, want, func(got, want []float64) error {
		for i, x := range want {
			if math.Abs(x) < 0x1p52 && rounded(f32, x) == x && got[i] != x {
				return fmt.Errorf("element %d is %v, want exactly %v", i, got[i], x)
			}
		}
		return near(f32, 4*lastPlace[f32], 0)(got, want)
	})
}

func exactCases() []Case {
	var cases []Case
	for i, e := range exactExpressions {
		for _, typ := range []kernels.Type{i32, kernels.U32}[:1+int(truth(i%4 == 0))] {
			cases = append(cases, Case{Op: opExpression, Name: fmt.Sprintf("exact=%s,type=%s", e.expression, typ), build: func(r *rig) {
				const count = 2000
				var xs, ys, rs, ns, want []float64
				for range count {
					w := wholes{x: r.anyInteger(typ), r: float64(r.random.IntN(2e6) - 1e6), n: float64(r.random.IntN(37) - 3)}
					w.y = pick(r.random, r.anyInteger(typ), clamped(typ, w.x+float64(r.random.IntN(3)-1)))
					xs, ys, rs, ns, want = append(xs, w.x), append(ys, w.y), append(rs, w.r), append(ns, w.n), append(want, e.reference(w))
				}
				operands := kernels.Operands{"x": r.literal(typ, xs...), "y": r.literal(typ, ys...), "r": r.literal(i32, rs...), "n": r.literal(i32, ns...)}
				r.expectExact(typ, dims(count), want, func(dst kernels.Tensor) { kernels.Eval(r.batch, dst, e.expression, operands) })
			}})
		}
	}
	return append(cases, exactRowCases()...)
}

// exactDeviations subtracts the mean before it rounds, which float64 is too short for.
func exactDeviations(values []float64, length int) (deviations []float64) {
	for row := range slices.Chunk(values, length) {
		total := int64(sum(row))
		for _, x := range row {
			deviation, _ := big.NewRat(int64(x)*int64(length)-total, int64(length)).Float64()
			deviations = append(deviations, deviation)
		}
	}
	return deviations
}

func exactRowCases() []Case {
	var cases []Case
	for _, e := range []struct {
		expression string
		reference  func(x []float64, length int) []float64
	}{
		{"row_sum(round(x))", func(x []float64, length int) []float64 { return overRows(x, length, sum) }},
		{"row_mean(x)", func(x []float64, length int) []float64 { return overRows(x, length, mean) }},
		{"row_max(round(x)) - row_min(round(x) - 1)", func(x []float64, length int) []float64 {
			return overRows(x, length, func(row []float64) float64 { return slices.Max(row) - slices.Min(row) + 1 })
		}},
		{"round(x - row_mean(x))", func(x []float64, length int) []float64 {
			return zip(exactDeviations(x, length), x, func(deviation, _ float64) float64 { return math.RoundToEven(deviation) })
		}},
	} {
		for i, n := range []ne{dims(3, 400), dims(40001, 6)} {
			typ := []kernels.Type{i32, kernels.U32}[i]
			cases = append(cases, Case{Op: opExpression, Name: fmt.Sprintf("exact=%s,type=%s,ne=%s", e.expression, typ, n), build: func(r *rig) {
				values := make([]float64, n.count())
				for row := range slices.Chunk(values, n[0]) {
					centre, spread := r.anyInteger(typ), pick(r.random, 1, 9, 1000)
					for k := range row {
						row[k] = clamped(typ, centre+float64(r.random.IntN(spread)))
					}
					row[0] = pick(r.random, row[0], r.anyInteger(typ))
				}
				x := r.literal(typ, values...).Reshape(n.shape()...)
				r.expectExact(typ, n, e.reference(values, n[0]), func(dst kernels.Tensor) { kernels.Eval(r.batch, dst, e.expression, kernels.Operands{"x": x}) })
			}})
		}
	}
	return cases
}
