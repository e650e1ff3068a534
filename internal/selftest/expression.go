package selftest

import (
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, integerCases, rowCases, expressionCases) }

const opExpression kernels.Op = "EXPR"

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func geluGate(x float64) float64 { return sigmoid(2 * math.Sqrt(2/math.Pi) * (x + 0.044715*x*x*x)) }

func gelu(x float64) float64 { return x * geluGate(x) }

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// integerCases must be exact, beyond the 24 bits of an f32 too.
func integerCases() []Case {
	var cases []Case
	for _, c := range []struct {
		expression string
		want       []float64
	}{
		{"a + b - 1", []float64{16777218, -6, 4, math.MaxInt32 - 1}},
		{"a / b", []float64{8388608, -3, 5, math.MinInt32}},
		{"a % b", []float64{1, -1, 0, 0}},
		{"(a >> b + 32) + (b << b - 1)", []float64{4194308, 2, 5, -1073741825}},
		{"(a >> 1) ^ (b << 4) | ~a & 2", []float64{8388642, -34, 2, 1073741810}},
		{"i32(u32(a) >> 28u) + countOneBits(b)", []float64{1, 16, 0, 40}},
		{"firstLeadingBit(a) * 100 + countTrailingZeros(b)", []float64{2401, 201, 232, 3000}},
		{"firstTrailingBit(b) * 100 + countLeadingZeros(a)", []float64{107, 100, -71, 0}},
		{"row_max(i32(a % 2.0)) + row_min(u32(a)) / 2.0", slices.Repeat([]float64{3}, 4)},
		{"select(a, -b, a > 5 && b != 0 || !(a != 5))", []float64{-2, -7, 0, math.MinInt32}},
		{"i32(b * 1.75) + (a < 0)", []float64{3, 4, 0, 0}},
		{"row_sum(a >> 1) + row_max(b) * row_min(b) + row_sum(b > 0)", slices.Repeat([]float64{-1065353218}, 4)},
	} {
		cases = append(cases, Case{Op: opExpression, Name: c.expression, build: func(r *rig) {
			dst := r.output(i32, dims(4))
			kernels.Eval(r.batch, dst, c.expression, kernels.Operands{
				"a": r.literal(i32, 1<<24+1, -7, 5, math.MinInt32), "b": r.literal(i16, 2, 2, 0, -1),
			})
			r.expect(dst, c.want, nil)
		}})
	}
	return cases
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func mean(values []float64) float64 { return sum(values) / float64(len(values)) }

// overRows replaces each row with its reduction, repeated.
func overRows(values []float64, length int, reduce func([]float64) float64) []float64 {
	var result []float64
	for row := range slices.Chunk(values, length) {
		result = append(result, slices.Repeat([]float64{reduce(row)}, length)...)
	}
	return result
}

func zip(xs, ys []float64, f func(x, y float64) float64) []float64 {
	result := make([]float64, len(xs))
	for i := range xs {
		result[i] = f(xs[i], ys[i])
	}
	return result
}

// rowCases run the named layers on rows of every class of length.
func rowCases() []Case {
	const eps = 1e-5
	normalized := func(x []float64, length int) []float64 {
		meanSquare := overRows(zip(x, x, mul.reference), length, mean)
		return zip(x, meanSquare, func(x, square float64) float64 { return x / math.Sqrt(square+eps) })
	}
	var cases []Case
	for _, layer := range []struct {
		op  kernels.Op
		run func(r *rig, dst, x kernels.Tensor, length int) (want []float64, absolute float64)
	}{
		{"RMS_NORM", func(r *rig, dst, x kernels.Tensor, length int) ([]float64, float64) {
			weight := r.input(f32, dims(length), -1, 1)
			kernels.RMSNorm(r.batch, dst, x, weight, eps)
			return zip(normalized(r.values(x), length), r.broadcast(weight, x.Shape()), mul.reference), 1e-6
		}},
		{"LAYER_NORM", func(r *rig, dst, x kernels.Tensor, length int) ([]float64, float64) {
			weight, bias := r.input(f32, dims(length), -1, 1), r.input(f16, dims(length), -1, 1)
			kernels.LayerNorm(r.batch, dst, x, weight, bias, eps)
			centred := zip(r.values(x), overRows(r.values(x), length, mean), sub.reference)
			scaled := zip(normalized(centred, length), r.broadcast(weight, x.Shape()), mul.reference)
			return zip(scaled, r.broadcast(bias, x.Shape()), add.reference), 1e-4
		}},
		{"SOFT_MAX", func(r *rig, dst, x kernels.Tensor, length int) ([]float64, float64) {
			kernels.SoftMax(r.batch, dst, x)
			powers := zip(r.values(x), overRows(r.values(x), length, slices.Max), func(x, most float64) float64 { return math.Exp(x - most) })
			return zip(powers, overRows(powers, length, sum), div.reference), map[kernels.Type]float64{f16: 0x1p-24}[dst.Type()]
		}},
	} {
		for _, typ := range []kernels.Type{f32, f16} {
			for _, n := range []ne{
				dims(1, 5), dims(3, 70, 2), dims(10, 6600), dims(33, 71), dims(64, 9, 3, 2), dims(1023, 70), dims(1531, 5), dims(4096, 3), dims(5000, 2),
				dims(16384, 2), dims(32768, 2), dims(32769, 3), dims(5, 600001), dims(4200001),
			} {
				inPlace := n[0]%2 == 1 && n[1]%2 == 0
				name := fmt.Sprintf("type=%s,ne=%s,inplace=%t", typ, n, inPlace)
				cases = append(cases, Case{Op: layer.op, Name: name, Large: n.count() >= large, build: func(r *rig) {
					x := r.input(typ, n, -4, 6)
					dst := x
					if !inPlace {
						dst = r.output(typ, n)
					}
					want, absolute := layer.run(r, dst, x, n[0])
					r.expect(dst, want, near(typ, max(1e-5, lastPlace[typ]), absolute))
				}})
			}
		}
	}
	return cases
}

func expressionCases() []Case {
	cases := []Case{
		{Op: opExpression, Name: "swiglu", build: func(r *rig) {
			gate, up := r.input(f16, dims(33, 7), -9, 9), r.input(f32, dims(33, 7), -1, 1)
			kernels.SwiGLU(r.batch, up, gate, up)
			r.expect(up, zip(r.values(gate), r.values(up), func(g, u float64) float64 { return g * sigmoid(g) * u }), near(f32, 1e-5, 0))
		}},
		{Op: opExpression, Name: "mean_of_huge_values", build: func(r *rig) {
			dst := r.output(f32, dims(1))
			kernels.Eval(r.batch, dst, "row_mean(x)", kernels.Operands{"x": r.literal(f32, 3e38, 3e38, 3e38)})
			r.expect(dst, []float64{3e38}, near(f32, 1e-6, 0))
		}},
		{Op: opExpression, Name: "soft_max_of_special_values", build: func(r *rig) {
			nan, inf, dst := math.NaN(), math.Inf(1), r.output(f32, dims(3, 5)).Reshape(5, 3)
			x := r.literal(f32, 1, nan, 2, -inf, 7, 7, -inf, -inf, -inf, 0, inf, 1, -math.MaxFloat32, -math.MaxFloat32, -inf)
			kernels.SoftMax(r.batch, dst, x.Reshape(5, 3))
			r.expect(dst, []float64{nan, nan, nan, 0, 0.5, 0.5, nan, nan, nan, nan, nan, nan, 0.5, 0.5, 0}, near(f32, 0, 0))
		}},
		{Op: opExpression, Name: "quotient_rounded_up_in_f16", build: func(r *rig) {
			dst := r.output(f16, dims(3))
			kernels.Eval(r.batch, dst, "ceil(a / b)", kernels.Operands{"a": r.literal(f16, 165, 21, 49), "b": r.literal(f16, 15, 7, 7)})
			r.expect(dst, []float64{11, 3, 7}, nil)
		}},
		{Op: opExpression, Name: "operands=40", build: func(r *rig) {
			dst, operands, text := r.output(f32, dims(9, 4)), kernels.Operands{}, "0"
			want := make([]float64, dst.Len())
			for i := range 40 {
				x := r.input(floatTypes[i%3], dims(9, 4-i%2*3), -1, 1)
				operands[fmt.Sprint("x", i)], text = x, fmt.Sprintf("%s - x%d", text, i)
				want = zip(want, r.broadcast(x, dst.Shape()), sub.reference)
			}
			kernels.Eval(r.batch, dst, text, operands)
			r.expect(dst, want, near(f32, 0, 1e-5))
		}},
	}
	return append(cases, seeded(opExpression, 40, randomExpression)...)
}
