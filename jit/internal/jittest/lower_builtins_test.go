package jittest

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

// I, U, F and H make an i32, u32, f32 and f16. Each expression is an integer, a bool or a float.
const builtinExpressions = `abs(I(-5)); abs(I(-2147483648)); abs(U(0xfffffff0)); sign(I(-3)); sign(F(-0.5)); sign(F(0))
min(U(0xffffffff), U(1)); max(I(-1), I(1)); clamp(I(-9), I(-2), I(2)); clamp(U(0xf0000000), U(1), U(9)); saturate(F(2))
countLeadingZeros(I(-1)); countLeadingZeros(I(-70000)); countLeadingZeros(U(0)); countLeadingZeros(U(0x80000000)); countLeadingZeros(vec2(I(5), I(-5))).y
countTrailingZeros(U(0)); countTrailingZeros(I(-8)); countOneBits(I(-2)); reverseBits(I(6))
firstLeadingBit(I(-1)); firstLeadingBit(I(-70000)); firstLeadingBit(U(0x80000000)); firstLeadingBit(U(0)); firstTrailingBit(U(0)); firstTrailingBit(I(-8))
extractBits(I(0xf0), U(4), U(4)); extractBits(U(0xf0), U(4), U(0)); extractBits(U(0xfffffff0), U(0), U(32)); insertBits(U(1), U(0xff), U(28), U(4))
I(-7) / I(2); I(-7) % I(2); I(7) % I(-2); U(0xffffffff) / U(2); I(-8) >> U(1); U(0x80000000) >> U(31); I(3) << U(4); -I(-2147483648)
I(2147483647) + I(1); U(0) - U(1); ~I(5); I(-1) < I(1); U(0xffffffff) < U(1); (vec2(I(9), I(-9)) % I(4)).y; (U(9) / vec2(U(2), U(4))).y
F(-7.5) % F(2); F(7.5) % F(-2); i32(F(-2.9)); u32(F(-2.9)); u32(F(3e9)); f32(U(0xffffffff)); f32(I(-3)); bool(F(-0.1)); bool(I(0)); f32(I(1) == I(1)); u32(I(-1))
round(F(2.5)); round(F(-3.5)); fract(F(-0.25)); trunc(F(-1.5)); ceil(F(-1.5)); floor(F(-1.5)); step(F(1), F(1)); smoothstep(F(0), F(4), F(1))
mix(vec2(F(0), F(8)), vec2(F(4)), F(0.25)).y; fma(F(2), F(3), F(4)); pow(F(2), F(0.5)); ldexp(F(3), I(-2)); inverseSqrt(F(4)); atan2(F(-1), F(-1))
frexp(F(-12)).fract; frexp(vec2(F(12))).exp.y; modf(F(-1.5)).fract; modf(F(-1.5)).whole; degrees(F(1)); radians(F(90)); quantizeToF16(F(2048.5))
sinh(F(1)); cosh(F(1)); tanh(F(1)); asinh(F(1)); acosh(F(2)); atanh(F(0.5)); exp2(F(3)); log2(F(10)); tan(F(1))
dot(vec3(I(1), I(-2), I(3)), vec3(I(4))); dot(vec2(U(2)), vec2(U(3))); length(F(-3)); distance(vec2(F(1)), vec2(F(4), F(5))); normalize(vec2(F(3), F(4))).x
cross(vec3(F(1), F(2), F(3)), vec3(F(4), F(6), F(5))).y; reflect(vec2(F(1), F(-1)), vec2(F(0), F(1))).y; refract(vec2(F(0.6), F(-0.8)), vec2(F(0), F(1)), F(0.5)).y
faceForward(vec2(F(1)), vec2(F(1)), vec2(F(1))).x; determinant(mat2x2(F(1), F(2), F(3), F(5))); transpose(mat2x3(F(1), 2, 3, 4, 5, 6))[2].y
(mat2x3(F(1), 2, 3, 4, 5, 6) * vec2(F(1), F(10))).z; (vec3(F(1), 10, 100) * mat2x3(F(1), 2, 3, 4, 5, 6)).y; (mat2x2(F(1), 2, 3, 4) - mat2x2(F(4), 3, 2, 0) * F(2))[1].x
select(vec2(I(1)), vec2(I(2)), I(1) > I(0)).x; all(vec2(I(1), I(2)) > vec2(I(1))); any(I(1) > I(0)); (I(1) > I(0)) & (I(1) < I(0)); (I(1) > I(0)) != (I(1) < I(0))
pack4x8snorm(vec4(F(-2), F(1), F(0.25), F(0))); pack4x8unorm(vec4(F(0.2))); pack2x16unorm(vec2(F(1), F(0.25))); pack2x16float(vec2(F(1), F(-2)))
unpack4x8snorm(U(0x7f400000)).z; unpack4x8unorm(U(0x33660000)).w; unpack2x16unorm(U(0x40000000)).y; unpack2x16float(U(0xc0003c00)).x; pack2x16snorm(vec2(F(-1), F(0.25)))
unpack4x8snorm(U(0x80)).x; unpack2x16snorm(U(0x40000000)).y; unpack2x16float(U(0xc0003c00)).y; pack4xI8(vec4(I(-1), 2, 300, 4)); pack4xU8Clamp(vec4(U(300)))
H(0.1) * H(3); H(1) / H(3); f16(U(4097)) - H(4096); i32(H(-2.5)); bool(H(0.5)); f16(I(1) > I(0)); saturate(H(3)); frexp(H(12)).exp; bitcast<u32>(vec2(H(1), H(-2)))
dot(vec2(H(1), H(2)), vec2(H(3))); (mat2x2(H(1), 2, 3, 4) * vec2(H(1), H(10))).y; mat2x2h(mat2x2(F(0.1), 2, 3, 4))[0].x; sqrt(H(2))`

// Three evaluators check each other: a runtime's built-in functions, its compiler's folding of
// variables whose values it knows, and our evaluation of constants.
func TestRunTimeMatchesConstantEvaluation(t *testing.T) {
	f := New(t, jit.Options{})
	expressions := strings.FieldsFunc(builtinExpressions, func(r rune) bool { return r == ';' || r == '\n' })
	var body strings.Builder
	for i, e := range expressions {
		// The second word tells large integers apart, which f32 doesn't.
		fmt.Fprintf(&body, "{ let x = %s; o[%d] = vec2(f32(x), f32(u32(x) & 0xffff)); }\n", e, i)
	}
	results := func(zero string) []float32 {
		source := fmt.Sprintf(`enable f16;
#define I(x) (i32(x) + i32(%[1]s))
#define U(x) (u32(x) + u32(%[1]s))
#define F(x) (f32(x) + f32(%[1]s))
#define H(x) (f16(x) + f16(%[1]s))
@group(0) @binding(0) var<storage, read_write> o: array<vec2f>;
@compute @workgroup_size(1) fn main() {
let zero = o[0].x;
var known = 0f;
%[2]s}`, zero, &body)
		return RunOn(f, f.Kernel(source), jit.Groups(1), make([]float32, 2*len(expressions)))
	}
	want := results("0")
	for _, zero := range []string{"zero", "known"} {
		got := results(zero)
		for i := range want {
			tolerance := 1e-3 * math.Abs(float64(want[i])) * float64(1-i%2)
			if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
				t.Errorf("%s is %v with %s added, and %v as a constant", expressions[i/2], got[i&^1:][:2], zero, want[i&^1:][:2])
			}
		}
	}
}
