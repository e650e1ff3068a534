package wgsl

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A value is the result of a constant expression. It never changes.
type value struct {
	typ   *Type
	i     int64    // an integer, or a bool as 0 or 1
	f     float64  // a float, already rounded to its type
	parts []*value // of a composite; nil if it is all zeros
}

// part gives a scalar itself, so that scalars broadcast.
func (v *value) part(i int) *value {
	switch {
	case v.parts != nil:
		return v.parts[i]
	case v.typ.isScalar():
		return v
	}
	return &value{typ: v.typ.part(i)}
}

// number is any scalar as a float.
func (v *value) number() float64 {
	if v.typ.isFloat() {
		return v.f
	}
	return float64(v.i)
}

// any says whether a scalar, or some component of a vector, passes a test.
func (v *value) any(test func(i int, component *value) bool) bool {
	for i := range v.typ.width() {
		if test(i, v.part(i)) {
			return true
		}
	}
	return false
}

// A folder evaluates constant expressions. An operation that has no result sets fault and carries on.
type folder struct {
	fault  string
	made   int
	values slab[value]
	// arrays remembers conversions, since an abstract table is converted at each use.
	arrays map[conversion]*value
}

type conversion struct {
	from *value
	to   *Type
}

func (f *folder) fail(format string, args ...any) {
	if f.fault == "" {
		f.fault = fmt.Sprintf(format, args...)
	}
}

func (f *folder) zero(t *Type) *value {
	if f.made++; f.made > maxConstantValues {
		panic(errorAt(0, "the shader's constant expressions make more than %d values", maxConstantValues))
	}
	v := f.values.new()
	v.typ = t
	return v
}

// integer wraps around to fit the type.
func (f *folder) integer(t *Type, i int64) *value {
	v := f.zero(t)
	switch t.Kind {
	case I32:
		v.i = int64(int32(i))
	case U32:
		v.i = int64(uint32(i))
	default:
		v.i = i
	}
	return v
}

func (f *folder) boolean(b bool) *value {
	v := f.zero(boolType)
	if b {
		v.i = 1
	}
	return v
}

func (f *folder) float(t *Type, x float64) *value {
	v := f.zero(t)
	switch t.Kind {
	case F32:
		v.f = float64(float32(x))
	case F16:
		v.f = roundToF16(x)
	default:
		v.f = x
	}
	if math.IsInf(v.f, 0) || math.IsNaN(v.f) {
		f.fail("the value %v can't be represented as %s", x, t)
		v.f = 0
	}
	return v
}

// roundToF16 rounds once. Going through float32 would round twice.
func roundToF16(x float64) float64 {
	const largest, mantissaBits, finestStep = 65504, 11, -24
	_, exponent := math.Frexp(x)
	step := math.Ldexp(1, max(exponent-mantissaBits, finestStep))
	if rounded := math.RoundToEven(x/step) * step; math.Abs(rounded) <= largest {
		return rounded
	}
	return math.Inf(1)
}

// composite builds a vector, matrix, array or struct part by part. For a scalar type it is part 0.
func (f *folder) composite(t *Type, part func(i int, t *Type) *value) *value {
	if t.isScalar() {
		return part(0, t)
	}
	v := f.zero(t)
	v.parts = make([]*value, t.parts())
	for i := range v.parts {
		v.parts[i] = part(i, t.part(i))
	}
	return v
}

func integerRange(t *Type) (lowest, highest int64) {
	switch t.Kind {
	case I32:
		return math.MinInt32, math.MaxInt32
	case U32:
		return 0, math.MaxUint32
	}
	return math.MinInt64, math.MaxInt64
}

// convert does what a value constructor does with one argument of the same shape.
func (f *folder) convert(v *value, to *Type) *value {
	switch {
	case v.typ == to:
		return v
	case !to.isScalar():
		return f.convertParts(v, to)
	case to.Kind == Bool:
		return f.boolean(v.number() != 0)
	case to.isFloat():
		return f.float(to, v.number())
	}
	lowest, highest := integerRange(to)
	if v.typ.isFloat() {
		if v.typ.Kind == F32 {
			// It saturates at the largest integer that both types have.
			highest = int64(math.Nextafter32(float32(highest), 0))
		}
		return f.integer(to, int64(min(max(v.f, float64(lowest)), float64(highest))))
	}
	if v.typ.Kind == AbstractInt && (v.i < lowest || v.i > highest) {
		f.fail("the value %d can't be represented as %s", v.i, to)
	}
	return f.integer(to, v.i)
}

func (f *folder) convertParts(v *value, to *Type) *value {
	key := conversion{v, to}
	if known := f.arrays[key]; known != nil {
		return known
	}
	converted := f.composite(to, func(i int, t *Type) *value { return f.convert(v.part(i), t) })
	if to.Kind == Array && f.fault == "" {
		f.arrays[key] = converted
	}
	return converted
}

// literal reads a number as the lexer delimited it.
func (f *folder) literal(text string) *value {
	isHex := len(text) > 2 && text[1]|0x20 == 'x'
	hasExponent := isHex && strings.ContainsAny(text, "pP")
	t, digits := abstractInt, text
	if last := text[len(text)-1]; !isDigit(last) && (last != 'f' || !isHex || hasExponent) {
		if i := strings.IndexByte("iufh", last); i >= 0 {
			t, digits = [...]*Type{i32Type, u32Type, f32Type, f16Type}[i], text[:len(text)-1]
		}
	}
	if len(digits) == 1 {
		return f.convert(f.integer(abstractInt, int64(digits[0]-'0')), t)
	}
	isFraction := hasExponent || strings.Contains(digits, ".") || !isHex && strings.ContainsAny(digits, "eE")
	if digits[0] == '0' && !isHex && !isFraction {
		f.fail("a whole number can't start with 0")
	}
	if !isFraction && t.isInteger() {
		i, err := strconv.ParseInt(digits, 0, 64)
		if _, highest := integerRange(t); err != nil || i > highest {
			f.fail("the value %.40s can't be represented as %s", digits, t)
		}
		return f.integer(t, i)
	}
	if isHex && !hasExponent {
		digits += "p0"
	}
	if t == abstractInt {
		t = abstractFloat
	}
	x, _ := strconv.ParseFloat(digits, 64) // out of range is infinite, which float refuses
	return f.float(t, x)
}
