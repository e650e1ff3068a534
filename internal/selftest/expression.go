package selftest

import (
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, functionCases, rowCases, expressionCases) }

const opExpression kernels.Op = "EXPR"

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func gelu(x float64) float64 { return x * sigmoid(2*math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)) }

// functionCases try each function from near zero to the end of f32's range, wherever its true
// value is finite.
func functionCases() []Case {
	var cases []Case
	for _, f := range []struct {
		expression string
		reference  func(x float64) float64
		// Outside this size, or beyond this distance, devices promise nothing.
		largest, absolute float64
	}{
		{expression: "tanh(x)", reference: math.Tanh},
		{expression: "sinh(x)", reference: math.Sinh},
		{expression: "cosh(x)", reference: math.Cosh},
		{expression: "asinh(x)", reference: math.Asinh},
		{expression: "acosh(x)", reference: math.Acosh},
		{expression: "atanh(x)", reference: math.Atanh},
		{expression: "asin(x)", reference: math.Asin},
		{expression: "acos(x)", reference: math.Acos},
		{expression: "atan(x)", reference: math.Atan},
		{expression: "atan2(x, -2)", reference: func(x float64) float64 { return math.Atan2(x, -2) }},
		{expression: "erf(x)", reference: math.Erf},
		{expression: "sigmoid(x)", reference: sigmoid},
		{expression: "silu(x)", reference: func(x float64) float64 { return x * sigmoid(x) }},
		{expression: "gelu(x)", reference: gelu},
		{expression: "gelu_erf(x)", reference: func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }},
		{expression: "relu(x) + sign(x)", reference: func(x float64) float64 { return max(x, 0) + truth(x > 0) - truth(x < 0) }},
		{expression: "exp(x)", reference: math.Exp},
		{expression: "exp2(x)", reference: math.Exp2},
		{expression: "log(x)", reference: math.Log, absolute: 1e-6},
		{expression: "log2(x)", reference: math.Log2, absolute: 1e-6},
		{expression: "sqrt(x)", reference: math.Sqrt},
		{expression: "inverseSqrt(x)", reference: func(x float64) float64 { return 1 / math.Sqrt(x) }},
		{expression: "pow(x, 3)", reference: func(x float64) float64 { return x * x * x }},
		{expression: "pow(x, 0) + pow(x, 2)", reference: func(x float64) float64 { return 1 + x*x }},
		{expression: "pow(2.5, x)", reference: func(x float64) float64 { return math.Pow(2.5, x) }},
		{expression: "sin(x)", reference: math.Sin, largest: 3, absolute: 0x1p-11},
		{expression: "cos(x)", reference: math.Cos, largest: 3, absolute: 0x1p-11},
		{expression: "tan(x)", reference: math.Tan, largest: 1, absolute: 0x1p-9},
		{expression: "x % 0.25", reference: func(x float64) float64 { return math.Mod(x, 0.25) }},
		{expression: "x % -0.7", reference: func(x float64) float64 { return math.Mod(x, rounded(f32, 0.7)) }},
		{expression: "round(x)", reference: math.RoundToEven},
		{expression: "floor(x) / 4 + ceil(x) / 2", reference: func(x float64) float64 { return math.Floor(x)/4 + math.Ceil(x)/2 }},
		{expression: "trunc(x) + fract(abs(x))", reference: func(x float64) float64 { return math.Trunc(x) + math.Mod(math.Abs(x), 1) }},
		{expression: "smoothstep(0, 2, x)", reference: func(x float64) float64 { t := min(max(x/2, 0), 1); return t * t * (3 - 2*t) }},
		{expression: "step(1, x) + saturate(x)", reference: func(x float64) float64 { return truth(x >= 1) + min(max(x, 0), 1) }},
		{expression: "degrees(radians(ldexp(x, -1)))", reference: func(x float64) float64 { return x / 2 }},
		{expression: "f16(x)", reference: func(x float64) float64 { return rounded(f16, x) }},
		{expression: "bf16(x)", reference: func(x float64) float64 { return rounded(bf16, x) }},
	} {
		cases = append(cases, Case{Op: opExpression, Name: f.expression, build: func(r *rig) {
			var inputs, want []float64
			for _, size := range []float64{0, 1e-20, 1e-4, 0.01, 0.19, 0.21, 0.5, 0.75, 1, 1.001, 1.5, 2.5, 3, 6, 20, 89, 100, 1e4, 1e12, 1e20, 1e37} {
				for _, x := range []float64{rounded(f32, size), 0 - rounded(f32, size)} {
					if y := f.reference(x); math.Abs(y) < math.MaxFloat32 && (f.largest == 0 || size <= f.largest) {
						inputs, want = append(inputs, x), append(want, y)
					}
				}
			}
			dst := r.output(f32, dims(len(inputs)))
			kernels.Eval(r.batch, dst, f.expression, kernels.Operands{"x": r.literal(f32, inputs...)})
			r.expect(dst, want, near(f32, 2e-5, max(f.absolute, 1e-35)))
		}})
	}
	return append(cases, integerCases()...)
}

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
