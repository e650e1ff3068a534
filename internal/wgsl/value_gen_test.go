package wgsl_test

import (
	"fmt"
	"strings"
)

// edges are numbers at and around the limits of each type and of the domains of the built-in functions.
var edges = map[string][]string{
	"": strings.Fields(`0 1 2 -1 -2 31 32 33 63 64 127 128 129 255 65504 65505 65519 65520 16777217 2147483647 2147483648 -2147483648
		-2147483649 4294967295 4294967296 9223372036854775807 (-9223372036854775807-1)`),
	"i": strings.Fields(`0i 1i 2i -1i -7i 16i 17i 31i 32i 128i 129i -200i 65505i 1073741824i 2147483647i i32(-2147483648)`),
	"u": strings.Fields(`0u 1u 2u 16u 31u 32u 33u 65505u 0x7c00u 0x7f800000u 0x7fc00000u 2147483648u 4294967295u`),
	".": strings.Fields(`0.0 -0.0 0.5 1.0 -1.0 2.0 -2.0 1.5 89.0 128.0 710.0 1024.0 65504.0 65504.5 65520.0 1e-50 1e-320 3e9 5e9 1e19 1e20 3.4028234e38
		3.40282347e38 3.4028235e38 -3.4028235e38 1e39 1e200 1.7976931348623157e308 0x1p-149 0x1p-150 0x1.fffffep127 0x1.ffffffp127`),
	"f": strings.Fields(`0f -0f 0.5f 1f -1f 2f -2f 1.5f 89f 128f 65504f 65505f 65520f 1e-40f 1e-50f 3e9f 5e9f 1e20f -1e20f 3.4028234e38f 3e38f -3e38f
		3.4028235e38f 0x1.000002p0f 0x1.000001p0f 0x1p-149f 0x1p-150f`),
	"h": strings.Fields(`0h 0.5h 1h -1h 2h -2h 12h 16h 256h 300h 1e-7h 1e-9h 60000h -60000h 65504h 65505h 0x1.004p0h 0x1.002p0h 0x1p-25h`),
}

// functions lists built-in functions and constructors by their number of arguments.
var functions = [...][]string{
	1: strings.Fields(`abs acos acosh asin asinh atan atanh ceil cos cosh countLeadingZeros countOneBits countTrailingZeros degrees exp exp2
		firstLeadingBit firstTrailingBit floor fract frexp inverseSqrt length log log2 modf normalize quantizeToF16 radians reverseBits
		round saturate sign sin sinh sqrt tan tanh trunc pack2x16float pack2x16snorm pack4x8unorm pack4xI8 pack4xU8Clamp unpack2x16float
		unpack4xI8 unpack4x8snorm i32 u32 f32 f16 bool i32 u32 f32 f16 bitcast<f32> bitcast<u32> bitcast<i32> bitcast<vec2h> vec2f vec2h vec2u vec2 - ~`),
	2: strings.Fields(`atan2 cross distance dot dot4I8Packed ldexp max min pow pow reflect step vec2 vec2f array`),
	3: strings.Fields(`clamp extractBits faceForward fma mix refract smoothstep`),
	4: strings.Fields(`insertBits mat2x2 mat2x2h`),
}

// valueProgram makes a shader around one expression of extreme numbers, most often a constant one.
func valueProgram(seed int) string {
	g := newGenerator(seed)
	kind := g.pick("", "i", "u", ".", ".", "f", "f", "h")
	width := max(1, g.IntN(7)-2)
	var expression func(depth int) string
	expression = func(depth int) string {
		if depth == 0 {
			return g.operand(kind, width)
		}
		if g.oneIn(3) {
			operator := g.pick("+", "-", "*", "/", "%", "<<", ">>", "&", "==")
			return "(" + expression(g.IntN(depth)) + " " + operator + " " + expression(0) + ")"
		}
		count := []int{1, 1, 1, 1, 2, 2, 3, 3, 4}[g.IntN(9)]
		args := []string{expression(g.IntN(depth))}
		for len(args) < count {
			args = append(args, expression(0))
		}
		return g.pick(functions[count]...) + "(" + strings.Join(args, ", ") + ")"
	}
	statement := g.pick("_ = %s;", "let x = %s;", "const x = %s;", "const x = %s;", "var x: "+g.pick("f32", "f16", "i32", "u32")+" = %s;")
	return "enable f16;\nfn f(ri: i32, ru: u32, rf: f32, rh: f16) {\n" + fmt.Sprintf(statement, expression([]int{0, 1, 1, 1, 1, 2}[g.IntN(6)])) + "\n}"
}

func (g generator) operand(kind string, width int) string {
	if g.oneIn(8) {
		kind, width = g.pick("", "", "u", "i", "."), []int{1, width}[g.IntN(2)]
	}
	if width > 1 {
		return fmt.Sprintf("vec%d(%s)", width, g.operand(kind, 1))
	}
	if g.oneIn(8) && kind != "" && kind != "." {
		return "r" + kind
	}
	return g.pick(edges[kind]...)
}
