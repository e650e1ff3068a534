// Package constant holds the values of constant expressions, and evaluates the operators and
// built-in functions of WGSL on them.
package constant

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/slab"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A Value is the result of a constant expression. It never changes.
type Value struct {
	Type  *types.Type
	Int   int64    // an integer, or a bool as 0 or 1
	Float float64  // a float, already rounded to its type
	Parts []*Value // of a composite; nil if it is all zeros
}

// Part is element, column or member i. For a scalar it is the value itself, so that a scalar can stand for every
// component of a vector.
func (v *Value) Part(i int) *Value {
	switch {
	case v.Parts != nil:
		return v.Parts[i]
	case v.Type.IsScalar():
		return v
	}
	return &Value{Type: v.Type.Part(i)}
}

// Number is the value of a scalar of any type, as a float64.
func (v *Value) Number() float64 {
	if v.Type.IsFloat() {
		return v.Float
	}
	return float64(v.Int)
}

// Any reports whether a scalar, or some component of a vector, passes a test.
func (v *Value) Any(test func(i int, component *Value) bool) bool {
	for i := range v.Type.Width() {
		if test(i, v.Part(i)) {
			return true
		}
	}
	return false
}

// A Folder evaluates constant expressions. If an operation has no result, the folder records why and carries on
// with a stand-in, so the caller asks TakeFailure once at the end. The zero Folder is ready to use. It panics with
// a *syntax.Error once it has made too many values.
type Folder struct {
	// Values is where it makes values.
	Values slab.Slab[Value]

	failure string
	made    int
	// arrays remembers conversions, since an abstract table is converted at each use.
	arrays map[conversion]*Value
}

type conversion struct {
	from *Value
	to   *types.Type
}

// Fail records why an operation has no result, unless there is already a reason.
func (f *Folder) Fail(format string, args ...any) {
	if f.failure == "" {
		f.failure = fmt.Sprintf(format, args...)
	}
}

// maxConstantValues bounds the memory that one shader's constants take.
const maxConstantValues = 2 << 20

// Zero makes the zero value of a type.
func (f *Folder) Zero(t *types.Type) *Value {
	if f.made++; f.made > maxConstantValues {
		panic(syntax.Errorf(syntax.Span{}, "the shader's constant expressions make more than %d values", maxConstantValues))
	}
	v := f.Values.New()
	v.Type = t
	return v
}

// smallIntegers holds, by kind, the numbers that make up most of a shader's constants. Values never
// change, so all shaders can share these.
var smallIntegers = func() (table [types.U32 + 1][65]Value) {
	for kind := types.AbstractInt; kind <= types.U32; kind++ {
		for i := range table[kind] {
			table[kind][i] = Value{Type: types.ScalarTypes[kind], Int: int64(i)}
		}
	}
	return table
}()

// integer makes an integer, which wraps around if it doesn't fit the type.
func (f *Folder) integer(t *types.Type, i int64) *Value {
	if t.IsInteger() && i >= 0 && i < int64(len(smallIntegers[t.Kind])) {
		return &smallIntegers[t.Kind][i]
	}
	v := f.Zero(t)
	switch t.Kind {
	case types.I32:
		v.Int = int64(int32(i))
	case types.U32:
		v.Int = int64(uint32(i))
	default:
		v.Int = i
	}
	return v
}

// Boolean makes a bool.
func (f *Folder) Boolean(b bool) *Value {
	v := f.Zero(types.BoolType)
	if b {
		v.Int = 1
	}
	return v
}

// Float rounds a number to a float type. It fails if the result is not finite.
func (f *Folder) Float(t *types.Type, x float64) *Value {
	v := f.Zero(t)
	switch t.Kind {
	case types.F32:
		v.Float = float64(float32(x))
	case types.F16:
		if v.Float = roundToF16(x); math.Abs(float64(float32(x))) > largestF16 {
			v.Float = math.Inf(1)
		}
	default:
		v.Float = x
	}
	if math.IsInf(v.Float, 0) || math.IsNaN(v.Float) {
		f.Fail("the value %v can't be represented as %s", x, t)
		v.Float = 0
	}
	return v
}

const largestF16 = 65504

// convertFloat is Float for a literal or a conversion. A number past the largest of the type fails, even if it
// would round to that.
func (f *Folder) convertFloat(t *types.Type, x float64) *Value {
	switch {
	case t.Kind == types.F32 && math.Abs(x) > math.MaxFloat32:
		f.Fail("the value %v can't be represented as f32, whose largest is 3.4028234e38", x)
	case t.Kind == types.F16 && math.Abs(x) > largestF16:
		f.Fail("the value %v can't be represented as f16, whose largest is %d", x, largestF16)
	}
	return f.Float(t, x)
}

// roundToF16 rounds straight to the nearest f16, because going through float32 would round twice.
func roundToF16(x float64) float64 {
	const mantissaBits, finestStep = 11, -24
	_, exponent := math.Frexp(x)
	step := math.Ldexp(1, max(exponent-mantissaBits, finestStep))
	if rounded := math.RoundToEven(x/step) * step; math.Abs(rounded) <= largestF16 {
		return rounded
	}
	return math.Inf(1)
}

// Composite builds a vector, matrix, array or struct by asking for each part. For a scalar type it returns part 0.
func (f *Folder) Composite(t *types.Type, part func(i int, t *types.Type) *Value) *Value {
	if t.IsScalar() {
		return part(0, t)
	}
	v := f.Zero(t)
	v.Parts = make([]*Value, t.Parts())
	for i := range v.Parts {
		v.Parts[i] = part(i, t.Part(i))
	}
	return v
}

// IntegerRange gives the least and the greatest value of an integer type.
func IntegerRange(t *types.Type) (lowest, highest int64) {
	switch t.Kind {
	case types.I32:
		return math.MinInt32, math.MaxInt32
	case types.U32:
		return 0, math.MaxUint32
	}
	return math.MinInt64, math.MaxInt64
}

// Convert does what a value constructor does with one argument of the same shape.
func (f *Folder) Convert(v *Value, to *types.Type) *Value {
	switch {
	case v.Type == to:
		return v
	case !to.IsScalar():
		return f.convertParts(v, to)
	case to.Kind == types.Bool:
		return f.Boolean(v.Number() != 0)
	case to.IsFloat():
		return f.convertFloat(to, v.Number())
	}
	lowest, highest := IntegerRange(to)
	if v.Type.IsFloat() {
		if v.Type.Kind == types.F32 {
			// It saturates at the largest integer that both types have.
			highest = int64(math.Nextafter32(float32(highest), 0))
		}
		return f.integer(to, int64(min(max(v.Float, float64(lowest)), float64(highest))))
	}
	if v.Type.Kind == types.AbstractInt && (v.Int < lowest || v.Int > highest) {
		f.Fail("the value %d can't be represented as %s", v.Int, to)
	}
	return f.integer(to, v.Int)
}

func (f *Folder) convertParts(v *Value, to *types.Type) *Value {
	key := conversion{v, to}
	if known := f.arrays[key]; known != nil {
		return known
	}
	converted := f.Composite(to, func(i int, t *types.Type) *Value { return f.Convert(v.Part(i), t) })
	if to.Kind == types.Array && f.failure == "" {
		if f.arrays == nil {
			f.arrays = map[conversion]*Value{}
		}
		f.arrays[key] = converted
	}
	return converted
}

// shortInteger reads an integer literal that is valid at a glance, as most are. Its type is nil for any other.
func shortInteger(text string) (t *types.Type, value int64) {
	const mostDigits = 10
	t, base := types.AbstractIntType, byte(10)
	switch last := len(text) - 1; text[last] {
	case 'i':
		t, text = types.I32Type, text[:last]
	case 'u':
		t, text = types.U32Type, text[:last]
	}
	if len(text) > 2 && text[1] == 'x' {
		base, text = 16, text[2:]
	} else if len(text) > 1 && text[0] == '0' {
		return nil, 0
	}
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			digit = min(text[i]|0x20-'a', 6) + 10
		}
		if digit >= base || i == mostDigits {
			return nil, 0
		}
		value = value*int64(base) + int64(digit)
	}
	if _, highest := IntegerRange(t); value > highest {
		return nil, 0
	}
	return t, value
}

// Literal reads the text of a Number token.
func (f *Folder) Literal(text string) *Value {
	if t, value := shortInteger(text); t != nil {
		return f.integer(t, value)
	}
	isHex := len(text) > 2 && text[1]|0x20 == 'x'
	hasExponent := isHex && (strings.Contains(text, "p") || strings.Contains(text, "P"))
	t, digits := types.AbstractIntType, text
	if last := text[len(text)-1]; last != 'f' || !isHex || hasExponent {
		if i := strings.IndexByte("iufh", last); i >= 0 {
			t, digits = [...]*types.Type{types.I32Type, types.U32Type, types.F32Type, types.F16Type}[i], text[:len(text)-1]
		}
	}
	isFraction := hasExponent || strings.Contains(digits, ".") || !isHex && strings.ContainsAny(digits, "eE")
	if len(digits) > 1 && digits[0] == '0' && !isHex && !isFraction {
		f.Fail("a whole number can't start with 0")
	}
	if !isFraction && t.IsInteger() {
		i, err := strconv.ParseInt(digits, 0, 64)
		if _, highest := IntegerRange(t); err != nil || i > highest {
			f.Fail("the value %.40s can't be represented as %s", digits, t)
		}
		return f.integer(t, i)
	}
	if isHex && !hasExponent {
		digits += "p0"
	}
	if t == types.AbstractIntType {
		t = types.AbstractFloatType
	}
	x, _ := strconv.ParseFloat(digits, 64) // A number out of range becomes infinite, which Float refuses.
	v := f.convertFloat(t, x)
	if isHex && t != types.AbstractFloatType && v.Float != x {
		f.Fail("the value %.40s can't be represented exactly as %s", digits, t)
	}
	return v
}

// TakeFailure returns why an operation since the last call had no result, or "" if all had one.
func (f *Folder) TakeFailure() string {
	failure := f.failure
	f.failure = ""
	return failure
}
