package selftest

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/kernels"
)

// This file holds every function of the expression language to a reference.

func init() { suites = append(suites, functionCases) }

// nearest is the bound of a result that is rounded to nearest, unless it is all but a tie.
const nearest = 0.501

// flushedStep bounds what a subnormal step costs a result, such as an activation's gate far below zero.
const flushedStep = 1e-35

// roughBound is in the last place of a 16-bit result.
const roughBound = 0.6

func of1(f func(x float64) float64) func(arguments) float64 {
	return func(a arguments) float64 { return f(a[0]) }
}

func of2(f func(x, y float64) float64) func(arguments) float64 {
	return func(a arguments) float64 { return f(a[0], a[1]) }
}

func holds(f func(x, y float64) bool) func(arguments) float64 {
	return func(a arguments) float64 { return truth(f(a[0], a[1])) }
}

// gatedBy is x * gate(x), with its limit at -∞.
func gatedBy(gate func(x float64) float64) func(arguments) float64 {
	return of1(func(x float64) float64 { return max(x, -math.MaxFloat32) * gate(x) })
}

func unlessNaN(value float64, args ...float64) float64 {
	if slices.ContainsFunc(args, math.IsNaN) {
		return math.NaN()
	}
	return value
}

// power avoids math.Pow's repeated squaring where that would lose digits that f32 has.
func power(x, y float64) float64 {
	result := math.Pow(x, y)
	if math.Abs(y) > 1024 && result != 0 && math.Abs(result) < math.MaxFloat64 && math.Abs(x) != 1 {
		return math.Copysign(math.Exp(y*math.Log(math.Abs(x))), result)
	}
	return result
}

func truncated(low, high float64) func(arguments) float64 {
	return of1(func(x float64) float64 {
		if math.IsNaN(x) {
			return 0
		}
		return rounded(f32, min(max(math.Trunc(x), low), high))
	})
}

func smoothstep(a arguments) float64 {
	t := min(max(rounded(f32, a[2]-a[0])/rounded(f32, a[1]-a[0]), 0), 1)
	return t * t * (3 - 2*t)
}

// short draws a number of at most the given bits, times a power of two up to the given one.
func short(random *rand.Rand, width, reach int) float64 {
	return math.Ldexp(float64(1+random.IntN(1<<(1+random.IntN(width)))), pick(random, 0, random.IntN(2*reach)-reach))
}

func exactQuotient(random *rand.Rand) arguments {
	divisor := signed(random, short(random, 12, 60))
	return arguments{divisor * short(random, 12, 60), divisor}
}

func square(random *rand.Rand) arguments {
	root := short(random, 12, 60)
	return arguments{root * root}
}

func powerOfTwo(random *rand.Rand) arguments { return arguments{math.Ldexp(1, random.IntN(254)-126)} }

// hardPower draws whole powers, roots of whole powers, and results of any size.
func hardPower(random *rand.Rand) arguments {
	base, whole := short(random, 8, 12), float64(random.IntN(20)-3)
	switch random.IntN(4) {
	case 0:
		return arguments{signed(random, base), whole}
	case 1:
		return arguments{base * base, whole / 2}
	}
	x := rounded(f32, math.Abs(anyFloat(random)))
	return arguments{x, (256*random.Float64() - 128) / math.Log2(x)}
}

// nearQuarterTurn includes the floats that come closest of all, small and large.
func nearQuarterTurn(random *rand.Rand) arguments {
	if random.IntN(100) == 0 {
		return arguments{pick(random, 0x1.f9cbe2p7, 0x1.47d0fep34, 0x1.f37c8ap95)}
	}
	return arguments{signed(random, short(random, 20, 1)*math.Pi/2)}
}

var accuracies = []accuracy{
	{expression: "x + y", reference: of2(add.reference), ulp: nearest},
	{expression: "x - y", reference: of2(sub.reference), ulp: nearest},
	{expression: "x * y", reference: of2(mul.reference), ulp: nearest},
	{expression: "x / y", reference: of2(div.reference), ulp: nearest, draw: exactQuotient, rough: true},
	{expression: "x % y", reference: of2(math.Mod)},
	{expression: "-x", reference: of1(func(x float64) float64 { return -x })},
	{expression: "x < y", reference: holds(func(x, y float64) bool { return x < y })},
	{expression: "!(x >= y)", reference: holds(func(x, y float64) bool { return !(x >= y) })},
	{expression: "x == y", reference: holds(func(x, y float64) bool { return x == y })},
	{expression: "x != y", reference: holds(func(x, y float64) bool { return x != y })},
	{expression: "x != x", reference: holds(func(x, _ float64) bool { return math.IsNaN(x) })},
	{expression: "select(x, y, x < y)", reference: func(a arguments) float64 { return a[int(truth(a[0] < a[1]))] }},
	{expression: "select(x, 0, !(x > 0))", reference: of1(func(x float64) float64 { return []float64{0, x}[int(truth(x > 0))] })},

	{expression: "abs(x)", reference: of1(math.Abs)},
	{expression: "sign(x)", reference: of1(func(x float64) float64 { return unlessNaN(truth(x > 0)-truth(x < 0), x) })},
	{expression: "min(x, y)", reference: of2(func(x, y float64) float64 { return min(x, y) })},
	{expression: "max(x, y)", reference: of2(func(x, y float64) float64 { return max(x, y) })},
	{expression: "clamp(x, y, z)", reference: func(a arguments) float64 { return min(max(a[0], a[1]), a[2]) }},
	{expression: "relu(x)", reference: of1(func(x float64) float64 { return max(x, 0) })},
	{expression: "saturate(x)", reference: of1(func(x float64) float64 { return min(max(x, 0), 1) })},
	{expression: "step(x, y)", reference: of2(func(edge, y float64) float64 { return unlessNaN(truth(y >= edge), edge, y) })},
	{expression: "ceil(x)", reference: of1(math.Ceil)},
	{expression: "floor(x)", reference: of1(math.Floor)},
	{expression: "round(x)", reference: of1(math.RoundToEven)},
	{expression: "trunc(x)", reference: of1(math.Trunc)},
	{expression: "fract(x)", reference: of1(func(x float64) float64 { return x - math.Floor(x) }), ulp: nearest},
	{expression: "ldexp(x, y)", reference: of2(func(x, y float64) float64 { return unlessNaN(math.Ldexp(x, int(min(max(y, -400), 400))), y) })},

	{expression: "bool(x)", reference: holds(func(x, _ float64) bool { return x != 0 })},
	{expression: "i32(x)", reference: truncated(math.MinInt32, math.MaxInt32)},
	{expression: "u32(x)", reference: truncated(0, math.MaxUint32)},
	{expression: "f16(x)", reference: of1(func(x float64) float64 { return rounded(f16, x) })},
	{expression: "quantizeToF16(x)", reference: of1(func(x float64) float64 { return rounded(f16, x) })},
	{expression: "bf16(x)", reference: of1(func(x float64) float64 { return rounded(bf16, x) })},

	{
		expression: "fma(x, y, z)", reference: func(a arguments) float64 { return a[0]*a[1] + a[2] }, ulp: 1.5, inexact: true, absolute: flushedStep,
		largestTerm: func(a arguments) float64 { return math.Abs(a[0]*a[1]) + math.Abs(a[2]) },
	},
	{
		expression: "mix(x, y, z)", reference: func(a arguments) float64 { return a[0]*(1-a[2]) + a[1]*a[2] }, ulp: 2.5, inexact: true, absolute: flushedStep,
		largestTerm: func(a arguments) float64 { return math.Abs(a[0]*(1-a[2])) + math.Abs(a[1]*a[2]) },
		draw:        func(r *rand.Rand) arguments { return arguments{anyFloat(r), anyFloat(r), pick(r, 0, 1, r.Float64())} },
	},
	{expression: "smoothstep(x, y, z)", reference: smoothstep, ulp: 4, inexact: true, absolute: flushedStep},
	{expression: "degrees(x)", reference: of1(func(x float64) float64 { return x * (180 / math.Pi) }), ulp: 2},
	{expression: "radians(x)", reference: of1(func(x float64) float64 { return x * (math.Pi / 180) }), ulp: 2},

	{expression: "sqrt(x)", reference: of1(math.Sqrt), ulp: nearest, draw: square, rough: true},
	{expression: "inverseSqrt(x)", reference: of1(func(x float64) float64 { return 1 / math.Sqrt(x) }), ulp: 2, draw: powerOfTwo},
	{expression: "pow(x, y)", reference: of2(power), ulp: 4, draw: hardPower, rough: true},
	{expression: "pow(x, 3)", reference: of1(func(x float64) float64 { return x * x * x }), ulp: 2},
	{expression: "exp(x)", reference: of1(math.Exp), ulp: 6, rough: true},
	{expression: "exp2(x)", reference: of1(math.Exp2), ulp: 4},
	{expression: "log(x)", reference: of1(math.Log), ulp: 2, rough: true},
	{expression: "log2(x)", reference: of1(math.Log2), ulp: 2, draw: powerOfTwo},

	{expression: "sin(x)", reference: of1(math.Sin), ulp: 4, draw: nearQuarterTurn},
	{expression: "cos(x)", reference: of1(math.Cos), ulp: 4, draw: nearQuarterTurn},
	{expression: "tan(x)", reference: of1(math.Tan), ulp: 6, draw: nearQuarterTurn},
	{expression: "asin(x)", reference: of1(math.Asin), ulp: 4},
	{expression: "acos(x)", reference: of1(math.Acos), ulp: 4},
	{expression: "atan(x)", reference: of1(math.Atan), ulp: 4},
	{expression: "atan2(x, y)", reference: of2(atan2), ulp: 4},
	{expression: "sinh(x)", reference: of1(math.Sinh), ulp: 8, rough: true},
	{expression: "cosh(x)", reference: of1(math.Cosh), ulp: 8, rough: true},
	{expression: "tanh(x)", reference: of1(math.Tanh), ulp: 4},
	{expression: "asinh(x)", reference: of1(math.Asinh), ulp: 4},
	{expression: "acosh(x)", reference: of1(math.Acosh), ulp: 4},
	{expression: "atanh(x)", reference: of1(math.Atanh), ulp: 4},

	{expression: "erf(x)", reference: of1(math.Erf), ulp: 4, rough: true},
	{expression: "sigmoid(x)", reference: of1(sigmoid), ulp: 8, rough: true},
	{expression: "silu(x)", reference: gatedBy(sigmoid), ulp: 8, absolute: flushedStep, rough: true},
	{expression: "gelu(x)", reference: gatedBy(geluGate), ulp: 10, absolute: flushedStep, rough: true},
	{expression: "gelu_erf(x)", reference: gatedBy(func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }), ulp: 10, absolute: flushedStep, rough: true},
}

// atan2 gives its result the sign of y, which math.Atan2 loses when the quotient underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

func (a *accuracy) caseOf(op kernels.Op, name string, record func(r *rig, dst, x, y, z kernels.Tensor)) Case {
	return Case{Op: op, Name: name, build: func(r *rig) {
		all := a.arguments(r.random)
		var columns [3][]float64
		want := make([]float64, len(all))
		for i, args := range all {
			want[i] = a.reference(args)
			for k, value := range args {
				columns[k] = append(columns[k], value)
			}
		}
		dst := r.output(cmp.Or(a.result, f32), dims(len(all)))
		record(r, dst, r.literal(f32, columns[0]...), r.literal(f32, columns[1]...), r.literal(f32, columns[2]...))
		r.expect(dst, want, a.judge(all))
	}}
}

// bitFunctions take an i32, and are exact.
var bitFunctions = []struct {
	expression string
	reference  func(x uint32) int
}{
	{"countOneBits(x)", bits.OnesCount32},
	{"countLeadingZeros(x)", bits.LeadingZeros32},
	{"countTrailingZeros(x)", bits.TrailingZeros32},
	{"firstLeadingBit(x)", func(x uint32) int { return bits.Len32(x^uint32(int32(x)>>31)) - 1 }},
	{"firstTrailingBit(x)", func(x uint32) int { return bits.Len32(x&-x) - 1 }},
	{"reverseBits(x)", func(x uint32) int { return int(int32(bits.Reverse32(x))) }},
	{"f32(x)", func(x uint32) int { return int(min(float64(float32(int32(x))), math.MaxInt32)) }},
}

func bitCase(expression string, reference func(uint32) int) Case {
	return Case{Op: opExpression, Name: "function=" + expression, build: func(r *rig) {
		inputs, want := make([]float64, samples), make([]float64, samples)
		for i := range inputs {
			x := r.random.Int32() >> r.random.IntN(32) << r.random.IntN(32)
			x = pick(r.random, x, ^x)
			inputs[i], want[i] = float64(x), float64(reference(uint32(x)))
		}
		dst := r.output(i32, dims(samples))
		kernels.Eval(r.batch, dst, expression, kernels.Operands{"x": r.literal(i32, inputs...)})
		r.expect(dst, want, nil)
	}}
}

// rowFunctions are tried on rows whose sums are exact in any order, so the result must be the
// nearest f32. The last one divides by a value that is the same along the row.
var rowFunctions = []struct {
	expression string
	reference  func(x []float64, length int) []float64
}{
	{"row_sum(x)", func(x []float64, length int) []float64 { return overRows(x, length, sum) }},
	{"row_mean(x)", func(x []float64, length int) []float64 { return overRows(x, length, mean) }},
	{"row_max(x)", func(x []float64, length int) []float64 { return overRows(x, length, slices.Max) }},
	{"row_min(x)", func(x []float64, length int) []float64 { return overRows(x, length, slices.Min) }},
	{"x / row_max(x)", func(x []float64, length int) []float64 { return zip(x, overRows(x, length, slices.Max), div.reference) }},
}

func rowFunctionCase(expression string, reference func([]float64, int) []float64, n ne) Case {
	return Case{Op: opExpression, Name: fmt.Sprintf("function=%s,ne=%s", expression, n), build: func(r *rig) {
		values := make([]float64, n.count())
		specials := []float64{math.NaN(), math.Copysign(math.NaN(), -1), math.Inf(1), math.Inf(-1)}
		for row := range slices.Chunk(values, n[0]) {
			unit, spread := signed(r.random, math.Ldexp(1, r.random.IntN(200)-100)), pick(r.random, 1, 100)
			least := r.random.IntN(100) - 20
			for i := range row {
				row[i] = unit * float64(2*(least+r.random.IntN(spread))+1)
			}
			if len(specials) > 0 {
				row[r.random.IntN(len(row))], specials = specials[0], specials[1:]
			}
		}
		dst := r.output(f32, n)
		kernels.Eval(r.batch, dst, expression, kernels.Operands{"x": r.literal(f32, values...).Reshape(n.shape()...)})
		r.expect(dst, reference(values, n[0]), near(f32, 0, 0))
	}}
}

func functionCases() []Case {
	var cases []Case
	for _, a := range accuracies {
		eval := func(r *rig, dst, x, y, z kernels.Tensor) {
			kernels.Eval(r.batch, dst, a.expression, kernels.Operands{"x": x, "y": y, "z": z})
		}
		cases = append(cases, a.caseOf(opExpression, "function="+a.expression, eval))
		for _, typ := range []kernels.Type{f16, bf16} {
			if short := a; a.rough {
				short.result, short.ulp = typ, roughBound
				cases = append(cases, short.caseOf(opExpression, fmt.Sprintf("function=%s,type=%s", a.expression, typ), eval))
			}
		}
		if a.expression == "x / y" {
			cases = append(cases, a.caseOf(kernels.OpDiv, "type=f32,values=any", func(r *rig, dst, x, y, _ kernels.Tensor) { kernels.Div(r.batch, dst, x, y) }))
		}
	}
	for _, f := range bitFunctions {
		cases = append(cases, bitCase(f.expression, f.reference))
	}
	for _, f := range rowFunctions {
		for _, n := range []ne{dims(7, 300), dims(32771, 6)} {
			cases = append(cases, rowFunctionCase(f.expression, f.reference, n))
		}
	}
	return append(cases, missingReferences(cases, expr.Functions())...)
}

// missingReferences returns a failing case for each function that none of the cases is about.
func missingReferences(cases []Case, functions []string) (missing []Case) {
	for _, name := range functions {
		if !slices.ContainsFunc(cases, func(c Case) bool { return strings.HasPrefix(c.Name, "function="+name+"(") }) {
			missing = append(missing, Case{Op: opExpression, Name: "function=" + name, build: func(r *rig) {
				r.batch.Fail(fmt.Errorf("%s has no reference: add one to functions.go", name))
			}})
		}
	}
	return missing
}
