package expr

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
)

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
// the kind of the result. What isn't WGSL's own is in the kernels' include/math folder.
type operation struct {
	arguments int
	signature signature
	code      string
}

// library is a file of that folder, which a kernel includes only if it calls one of the functions.
type library struct {
	macro string
	// work is about the length of each function, in instructions that the compiler must handle.
	work      int
	functions []string
}

var libraries = []library{
	{"USES_EXACT", 8, []string{
		"settled value", "exact to", "low bits of", "signed like", "rounding step", "truncating step", "power from",
		"suits long division", "fraction from", "floor of quotient", "off a tie",
	}},
	{"USES_EXPONENTIAL", 16, []string{"exp", "log", "log2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"}},
	{"USES_POWER", 64, []string{"pow"}},
	{"USES_TRIGONOMETRY", 64, []string{"sin", "cos", "tan", "asin", "acos", "atan", "atan2"}},
	{"USES_ACTIVATIONS", 16, []string{"erf", "sigmoid", "silu", "gelu", "gelu_erf"}},
}

// roughForms are shorter code for floats that only scale the result. A kernel that stores 16-bit
// floats uses it, since the store rounds the difference away.
var roughForms = map[string]string{
	"/":    "ROUGH_OR(rough_divide, divide_f32)($0, $1)",
	"sqrt": "ROUGH_OR(sqrt, math_sqrt)($0)",
	"log":  "ROUGH_OR(rough_log, math_log)($0)",
	"pow":  "ROUGH_OR(rough_pow, math_pow)($0, $1)",
}

var precedence = map[string]int{
	"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, "<=": 7, ">": 7, ">=": 7,
	"<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10,
}

var operations = sync.OnceValue(func() map[string]operation {
	ops := map[string]operation{
		"/":  {2, arithmetic, "divide_$T($0, $1)"},
		"%":  {2, arithmetic, "remainder_$T($0, $1)"},
		"<<": {2, onIntegers, "$0 << vec4<u32>($1)"},
		">>": {2, onIntegers, "$0 >> vec4<u32>($1)"},
		"&":  {2, bitwise, "$0 & $1"},
		"|":  {2, bitwise, "$0 | $1"},
		"^":  {2, onIntegers, "$0 ^ $1"},
		"&&": {2, logic, "$0 & $1"},
		"||": {2, logic, "$0 | $1"},

		// No user can write a name with a blank.
		"prefix -":      {1, arithmetic, "negate_$T($0)"},
		"prefix !":      {1, logic, "!$0"},
		"prefix ~":      {1, onIntegers, "~$0"},
		"equals itself": {1, onFloats, "!is_nan($0)"},
		"reciprocal of": {1, onFloats, "1.0 / $0"},
		"device exp":    {1, onFloats, "keeping_nan($0, exp($0))"},
		"mean from":     {2, onFloats, "mean_from($0, $1)"},
		"is nonzero":    {1, onFloats, "!is_zero($0)"},
		"rank of":       {1, onFloats, "rank_of($0)"},
		"float of rank": {1, onIntegers, "float_of_rank($0)"},
		"kept apart":    {1, onFloats, "hidden($0)"},
		"same as":       {1, conversion, "$0"},
		"low half of":   {1, onIntegers, "($0 << vec4(16u)) >> vec4(16u)"},
		"cast to":       {1, conversion, "vec4<$T>($0)"},
		"truncate to":   {1, conversion, "truncate_to_$T($0)"},
		"is finite":     {1, onFloats, "is_finite($0)"},
		"constant zero": {0, onFloats, "vec4(0.0f)"},

		// These are for exact.go, which gives each argument its kind.
		exactValue:            {3, conversion, "$0"},
		"settled value":       {3, conversion, "settled_value($0, $1, $2)"},
		exactOfInteger:        {1, conversion, "vec4<f32>($0)"},
		"exact to":            {2, conversion, "exact_to_$T($0, $1)"},
		"low bits of":         {1, conversion, "low_bits_of($0)"},
		"signed like":         {2, conversion, "with_sign_like($0, $1)"},
		"rounding step":       {2, conversion, "rounding_step($0, $1)"},
		"truncating step":     {2, conversion, "truncating_step($0, $1)"},
		"power from":          {3, conversion, "low_bits_of_power($0, $1, $2)"},
		"suits long division": {3, conversion, "suits_long_division($0, $1, $2)"},
		"fraction from":       {2, conversion, "fraction_from($0, $1)"},
		"floor of quotient":   {3, conversion, "floor_of_quotient($0, $1, $2)"},
		"off a tie":           {3, conversion, "off_bf16_tie($0, $1, $2)"},
		"in the shape of":     {2, conversion, "$0"},

		"abs":    {1, arithmetic, "abs($0)"},
		"sign":   {1, arithmetic, "sign_$T($0)"},
		"relu":   {1, arithmetic, "max_$T($0, vec4<$T>())"},
		"min":    {2, arithmetic, "min_$T($0, $1)"},
		"max":    {2, arithmetic, "max_$T($0, $1)"},
		"clamp":  {3, arithmetic, "min_$T(max_$T($0, $1), $2)"},
		"select": {3, choice, "select($0, $1, $2)"},

		"f16":           {1, onFloats, "round_to_f16($0)"},
		"quantizeToF16": {1, onFloats, "round_to_f16($0)"},
		"bf16":          {1, onFloats, "decode_BF16(encode_BF16($0))"},
		"exp2":          {1, onFloats, "keeping_nan($0, exp2($0))"},
		"fract":         {1, onFloats, "($0 - floor($0))"}, // SwiftShader's own stops short of 1.
		"sqrt":          {1, onFloats, "math_sqrt($0)"},
		"saturate":      {1, onFloats, "saturate_f32($0)"},
		"step":          {2, onFloats, "step_f32($0, $1)"},
		"pow":           {2, onFloats, "math_pow($0, $1)"},
		"atan2":         {2, onFloats, "math_atan2($0, $1)"},
		"ldexp":         {2, onFloats, "math_ldexp($0, $1)"},
		"fma":           {3, onFloats, "fma($0, $1, $2)"},
		"mix":           {3, onFloats, "mix_f32($0, $1, $2)"},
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
	for _, name := range []string{"ceil", "degrees", "floor", "inverseSqrt", "radians", "round", "trunc"} {
		ops[name] = operation{1, onFloats, name + "($0)"}
	}
	for _, l := range libraries {
		for _, name := range l.functions {
			if _, listed := ops[name]; !listed {
				ops[name] = operation{1, onFloats, "math_" + name + "($0)"}
			}
		}
	}
	return ops
})

// Functions returns the name of every function that an expression can call, in order.
func Functions() []string {
	names := slices.Concat(slices.Collect(maps.Keys(operations())), slices.Collect(maps.Keys(reductions)), slices.Collect(maps.Keys(casts)))
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return !unicode.IsLetter(rune(name[0])) || strings.Contains(name, " ") })
}

// otherNames says what to write for the functions of NumPy and PyTorch.
var otherNames = map[string]string{
	"sum": "row_sum", "mean": "row_mean", "amax": "row_max", "amin": "row_min", "maximum": "max", "minimum": "min",
	"rsqrt": "inverseSqrt", "clip": "clamp", "where": "select(if_false, if_true, condition)", "isnan": "x != x",
	"arange": "index(axis)", "iota": "index(axis)",
}

var casts = map[string]Kind{"bool": Bool, "i32": Int, "u32": Uint, "f32": Float}

// reductions gives the name that the kernels' reduce.wgsl knows each by.
var reductions = map[string]string{"row_sum": "SUM", "row_max": "MAX", "row_min": "MIN", "row_mean": "SUM"}
