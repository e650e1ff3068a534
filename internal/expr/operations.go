package expr

import "sync"

// Kind is the type that a value is computed in. Where kinds meet, the later one wins.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota
	Int
	Uint
	Float
)

func (k Kind) String() string { return [...]string{"bool", "i32", "u32", "f32"}[k] }

// signature says how an operation converts its arguments, and what it gives.
type signature uint8

const (
	arithmetic signature = iota // to their common kind, at least Int
	onFloats                    // to Float
	onIntegers                  // as arithmetic, and floats are refused
	bitwise                     // as onIntegers, but bools stay bools
	comparison                  // as arithmetic, and gives Bool
	logic                       // to Bool
	choice                      // the last to Bool, the others to their common kind
	conversion                  // left alone
)

// operation is an operator or function. In its code, $0, $1 and $2 are the arguments, and $T is
// the kind of the result. What isn't WGSL's own is in kernels/shaders/include/math.wgsl.
type operation struct {
	arguments int
	signature signature
	code      string
}

var precedence = map[string]int{
	"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, "<=": 7, ">": 7, ">=": 7,
	"<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10,
}

var operations = sync.OnceValue(func() map[string]operation {
	ops := map[string]operation{
		"/":  {2, arithmetic, "$0 / $1"},
		"%":  {2, arithmetic, "remainder_$T($0, $1)"},
		"<<": {2, onIntegers, "$0 << vec4<u32>($1)"},
		">>": {2, onIntegers, "$0 >> vec4<u32>($1)"},
		"&":  {2, bitwise, "$0 & $1"},
		"|":  {2, bitwise, "$0 | $1"},
		"^":  {2, onIntegers, "$0 ^ $1"},
		"&&": {2, logic, "$0 & $1"},
		"||": {2, logic, "$0 | $1"},

		"prefix -":      {1, arithmetic, "negate_$T($0)"},
		"prefix !":      {1, logic, "!$0"},
		"prefix ~":      {1, onIntegers, "~$0"},
		"reciprocal of": {1, onFloats, "1.0 / $0"},
		"equals itself": {1, onFloats, "!is_nan($0)"},
		"cast":          {1, conversion, "vec4<$T>($0)"},

		"abs":    {1, arithmetic, "abs($0)"},
		"sign":   {1, arithmetic, "SIGN($T, $0)"},
		"relu":   {1, arithmetic, "RELU($T, $0)"},
		"min":    {2, arithmetic, "min($0, $1)"},
		"max":    {2, arithmetic, "max($0, $1)"},
		"clamp":  {3, arithmetic, "min(max($0, $1), $2)"},
		"select": {3, choice, "select($0, $1, $2)"},

		"f16":           {1, onFloats, "round_to_f16($0)"},
		"quantizeToF16": {1, onFloats, "round_to_f16($0)"},
		"bf16":          {1, onFloats, "decode_BF16(encode_BF16($0))"},
		"step":          {2, onFloats, "step($0, $1)"},
		"pow":           {2, onFloats, "math_pow($0, $1)"},
		"atan2":         {2, onFloats, "math_atan2($0, $1)"},
		"ldexp":         {2, onFloats, "math_ldexp($0, $1)"},
		"fma":           {3, onFloats, "fma($0, $1, $2)"},
		"mix":           {3, onFloats, "mix($0, $1, $2)"},
		"smoothstep":    {3, onFloats, "math_smoothstep($0, $1, $2)"},
	}
	for _, operator := range []string{"+", "-", "*"} {
		ops[operator] = operation{2, arithmetic, "$0 " + operator + " $1"}
	}
	for _, operator := range []string{"==", "!=", "<", "<=", ">", ">="} {
		ops[operator] = operation{2, comparison, "$0 " + operator + " $1"}
	}
	for _, name := range []string{
		"countLeadingZeros", "countOneBits", "countTrailingZeros", "firstLeadingBit", "firstTrailingBit", "reverseBits",
	} {
		ops[name] = operation{1, onIntegers, name + "($0)"}
	}
	for _, name := range []string{
		"ceil", "cos", "degrees", "exp", "exp2", "floor", "fract", "inverseSqrt", "log", "log2",
		"radians", "round", "saturate", "sin", "sqrt", "tan", "trunc",
	} {
		ops[name] = operation{1, onFloats, name + "($0)"}
	}
	for _, name := range []string{
		"acos", "acosh", "asin", "asinh", "atan", "atanh", "cosh", "erf", "gelu", "gelu_erf", "sigmoid", "silu", "sinh", "tanh",
	} {
		ops[name] = operation{1, onFloats, "math_" + name + "($0)"}
	}
	return ops
})

// otherNames says what to write for the functions of NumPy and PyTorch.
var otherNames = map[string]string{
	"sum": "row_sum", "mean": "row_mean", "amax": "row_max", "amin": "row_min", "maximum": "max", "minimum": "min",
	"rsqrt": "inverseSqrt", "clip": "clamp", "where": "select(if_false, if_true, condition)", "isnan": "x != x",
}

var casts = map[string]Kind{"bool": Bool, "i32": Int, "u32": Uint, "f32": Float}

// reductions gives the name that kernels/shaders/include/reduce.wgsl knows each by.
var reductions = map[string]string{"row_sum": "SUM", "row_max": "MAX", "row_min": "MIN", "row_mean": "SUM"}
