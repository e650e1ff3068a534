package wgsl

import (
	"math"
	"math/bits"

	"github.com/x448/float16"
)

// A fold evaluates a built-in function whose arguments already have the overload's types.
type fold func(f *folder, args []*value, result *Type) *value

func constantFunctions() map[string]fold {
	folds := map[string]fold{
		"abs": componentwise(foldAbs), "sign": componentwise(foldSign), "select": componentwise(foldSelect),
		"min": componentwise(foldMin), "max": componentwise(foldMax), "clamp": componentwise(foldClamp),
		"extractBits": componentwise(foldExtractBits), "insertBits": componentwise(foldInsertBits),
		"ldexp": componentwise(foldLdexp), "all": foldAll, "any": foldAny,
		"dot": foldDot, "length": foldLength, "distance": foldDistance, "normalize": foldNormalize, "cross": foldCross,
		"faceForward": foldFaceForward, "reflect": foldReflect, "refract": foldRefract,
		"transpose": foldTranspose, "determinant": foldDeterminant, "frexp": foldFrexp, "modf": foldModf,

		"atan2": ofFloats(func(x [3]float64) float64 { return math.Atan2(x[0], x[1]) }),
		"pow":   ofFloats(func(x [3]float64) float64 { return math.Pow(x[0], x[1]) }),
		"fma":   ofFloats(func(x [3]float64) float64 { return math.FMA(x[0], x[1], x[2]) }),
		"mix":   ofFloats(func(x [3]float64) float64 { return x[0]*(1-x[2]) + x[1]*x[2] }),
		"step":  ofFloats(step), "smoothstep": ofFloats(smoothstep),

		"countLeadingZeros": ofBits(bits.LeadingZeros32), "countTrailingZeros": ofBits(bits.TrailingZeros32),
		"countOneBits": ofBits(bits.OnesCount32), "firstTrailingBit": ofBits(lowestBit),
		"reverseBits":     ofBits(func(x uint32) int { return int(bits.Reverse32(x)) }),
		"firstLeadingBit": componentwise(foldFirstLeadingBit),
	}
	for name, function := range floatFunctions {
		folds[name] = ofFloats(func(x [3]float64) float64 { return function(x[0]) })
	}
	for name, p := range packings {
		folds["pack"+name], folds["unpack"+name] = p.pack, p.unpack
	}
	folds["dot4I8Packed"], folds["dot4U8Packed"] = packings["4xI8"].dot, packings["4xU8"].dot
	return folds
}

var floatFunctions = map[string]func(float64) float64{
	"acos": math.Acos, "acosh": math.Acosh, "asin": math.Asin, "asinh": math.Asinh, "atan": math.Atan,
	"atanh": math.Atanh, "ceil": math.Ceil, "cos": math.Cos, "cosh": math.Cosh, "exp": math.Exp, "exp2": math.Exp2,
	"floor": math.Floor, "log": math.Log, "log2": math.Log2, "round": math.RoundToEven, "sin": math.Sin,
	"sinh": math.Sinh, "sqrt": math.Sqrt, "tan": math.Tan, "tanh": math.Tanh, "trunc": math.Trunc,
	"quantizeToF16": roundToF16,
	"degrees":       func(x float64) float64 { return x * (180 / math.Pi) },
	"radians":       func(x float64) float64 { return x * (math.Pi / 180) },
	"fract":         func(x float64) float64 { return x - math.Floor(x) },
	"inverseSqrt":   func(x float64) float64 { return 1 / math.Sqrt(x) },
	"saturate":      func(x float64) float64 { return min(max(x, 0), 1) },
}

func componentwise(scalar fold) fold {
	return func(f *folder, args []*value, result *Type) *value {
		components := make([]*value, len(args))
		return f.composite(result, func(i int, t *Type) *value {
			for j, arg := range args {
				components[j] = arg.part(i)
			}
			return scalar(f, components, t)
		})
	}
}

func ofFloats(function func([3]float64) float64) fold {
	return componentwise(func(f *folder, args []*value, t *Type) *value {
		var x [3]float64
		for i, arg := range args {
			x[i] = arg.f
		}
		return f.float(t, function(x))
	})
}

func ofBits(function func(uint32) int) fold {
	return componentwise(func(f *folder, args []*value, t *Type) *value {
		return f.integer(t, int64(function(uint32(args[0].i))))
	})
}

func step(x [3]float64) float64 {
	if x[0] <= x[1] {
		return 1
	}
	return 0
}

func smoothstep(x [3]float64) float64 {
	t := min(max((x[2]-x[0])/(x[1]-x[0]), 0), 1)
	return t * t * (3 - 2*t)
}

func lowestBit(x uint32) int { return bits.Len32(x&-x) - 1 }

func foldFirstLeadingBit(f *folder, args []*value, t *Type) *value {
	return f.integer(t, int64(highestBit(args[0].i)))
}

func foldAbs(f *folder, args []*value, _ *Type) *value {
	if x := args[0]; math.Signbit(x.number()) {
		return f.unary(tMinus, x)
	}
	return args[0]
}

func foldSign(f *folder, args []*value, t *Type) *value {
	return f.convert(f.integer(abstractInt, int64(compare(args[0], f.zero(t)))), t)
}

func foldSelect(_ *folder, args []*value, _ *Type) *value { return args[args[2].i] }

func foldMin(_ *folder, args []*value, _ *Type) *value {
	if compare(args[1], args[0]) < 0 {
		return args[1]
	}
	return args[0]
}

func foldMax(_ *folder, args []*value, _ *Type) *value {
	if compare(args[1], args[0]) > 0 {
		return args[1]
	}
	return args[0]
}

func foldClamp(f *folder, args []*value, t *Type) *value {
	return foldMin(f, []*value{foldMax(f, args, t), args[2]}, t)
}

func foldExtractBits(f *folder, args []*value, t *Type) *value {
	offset, count := args[1].i, args[2].i
	if count == 0 || offset+count > 32 {
		return f.zero(t)
	}
	// The field goes to the top, so that the shift back extends the sign of an i32.
	top := f.integer(t, args[0].i<<(32-offset-count))
	return f.integer(t, top.i>>(32-count))
}

func foldInsertBits(f *folder, args []*value, t *Type) *value {
	offset, count := args[2].i, args[3].i
	mask := (int64(1)<<count - 1) << offset
	return f.integer(t, args[0].i&^mask|args[1].i<<offset&mask)
}

func foldLdexp(f *folder, args []*value, t *Type) *value {
	return f.float(t, math.Ldexp(args[0].f, int(args[1].i)))
}

func foldAll(f *folder, args []*value, _ *Type) *value {
	return f.boolean(!args[0].any(func(_ int, b *value) bool { return b.i == 0 }))
}

func foldAny(f *folder, args []*value, _ *Type) *value {
	return f.boolean(args[0].any(func(_ int, b *value) bool { return b.i != 0 }))
}

func foldDot(f *folder, args []*value, _ *Type) *value { return f.dot(args[0], args[1]) }

func foldLength(f *folder, args []*value, t *Type) *value {
	length := 0.0
	for i := range args[0].typ.width() {
		length = math.Hypot(length, args[0].part(i).f)
	}
	return f.float(t, length)
}

func foldDistance(f *folder, args []*value, t *Type) *value {
	return foldLength(f, []*value{f.subtract(args[0], args[1])}, t)
}

func foldNormalize(f *folder, args []*value, t *Type) *value {
	return f.binary(tSlash, args[0], foldLength(f, args, t.scalar), t)
}

func foldCross(f *folder, args []*value, t *Type) *value {
	a, b := args[0], args[1]
	return f.composite(t, func(i int, _ *Type) *value {
		j, k := (i+1)%3, (i+2)%3
		return f.subtract(f.multiply(a.part(j), b.part(k)), f.multiply(a.part(k), b.part(j)))
	})
}

func foldFaceForward(f *folder, args []*value, _ *Type) *value {
	if f.dot(args[1], args[2]).f < 0 {
		return args[0]
	}
	return f.unary(tMinus, args[0])
}

func foldReflect(f *folder, args []*value, _ *Type) *value {
	along := f.dot(args[1], args[0])
	return f.subtract(args[0], f.multiply(args[1], f.add(along, along)))
}

func foldRefract(f *folder, args []*value, t *Type) *value {
	along, ratio := f.dot(args[1], args[0]).f, args[2].f
	k := 1 - ratio*ratio*(1-along*along)
	if k < 0 {
		return f.zero(t)
	}
	return f.subtract(f.multiply(args[0], args[2]), f.multiply(args[1], f.float(t.scalar, ratio*along+math.Sqrt(k))))
}

func foldTranspose(f *folder, args []*value, t *Type) *value {
	return f.composite(t, func(i int, _ *Type) *value { return f.row(args[0], i) })
}

func foldDeterminant(f *folder, args []*value, t *Type) *value {
	// minor expands the columns from one on, over the rows that aren't yet used.
	var minor func(column int, usedRows uint) float64
	minor = func(column int, usedRows uint) float64 {
		if column == args[0].typ.Count {
			return 1
		}
		sum, sign := 0.0, 1.0
		for row := range args[0].typ.Count {
			if usedRows&(1<<row) == 0 {
				sum += sign * args[0].part(column).part(row).f * minor(column+1, usedRows|1<<row)
				sign = -sign
			}
		}
		return sum
	}
	return f.float(t, minor(0, 0))
}

// split builds the two members of frexp's or modf's result.
func (f *folder) split(x *value, result *Type, halves func(float64) (float64, float64)) *value {
	return f.composite(result, func(member int, t *Type) *value {
		return f.composite(t, func(i int, scalar *Type) *value {
			first, second := halves(x.part(i).f)
			return f.convert(f.float(abstractFloat, [2]float64{first, second}[member]), scalar)
		})
	})
}

func foldFrexp(f *folder, args []*value, t *Type) *value {
	return f.split(args[0], t, func(x float64) (float64, float64) {
		fraction, exponent := math.Frexp(x)
		return fraction, float64(exponent)
	})
}

func foldModf(f *folder, args []*value, t *Type) *value {
	return f.split(args[0], t, func(x float64) (float64, float64) {
		whole, fraction := math.Modf(x)
		return fraction, whole
	})
}

// A packing is a way to keep the components of a vector in one u32.
type packing struct {
	bits                          int
	signed, clamped, norm, isHalf bool
}

var packings = map[string]packing{
	"4x8snorm": {bits: 8, signed: true, norm: true}, "4x8unorm": {bits: 8, norm: true},
	"2x16snorm": {bits: 16, signed: true, norm: true}, "2x16unorm": {bits: 16, norm: true},
	"4xI8": {bits: 8, signed: true}, "4xI8Clamp": {bits: 8, signed: true, clamped: true},
	"4xU8": {bits: 8}, "4xU8Clamp": {bits: 8, clamped: true},
	"2x16float": {bits: 16, isHalf: true},
}

func (p packing) bounds() (lowest, highest int64) {
	if p.signed {
		return -1 << (p.bits - 1), 1<<(p.bits-1) - 1
	}
	return 0, 1<<p.bits - 1
}

func (p packing) pack(f *folder, args []*value, t *Type) *value {
	lowest, highest := p.bounds()
	var word int64
	for i := range 32 / p.bits {
		component := args[0].part(i)
		field := component.i
		switch {
		case p.isHalf:
			field = bitsOf(f.convert(component, f16Type))
		case p.norm:
			field = int64(math.Floor(0.5 + float64(highest)*min(max(component.f, max(float64(lowest), -1)), 1)))
		case p.clamped:
			field = min(max(field, lowest), highest)
		}
		word |= field & (1<<p.bits - 1) << (i * p.bits)
	}
	return f.integer(t, word)
}

func (p packing) field(word *value, i int) int64 {
	field := word.i >> (i * p.bits) & (1<<p.bits - 1)
	if _, highest := p.bounds(); field > highest {
		return field - 1<<p.bits
	}
	return field
}

func (p packing) unpack(f *folder, args []*value, result *Type) *value {
	return f.composite(result, func(i int, t *Type) *value {
		switch field := p.field(args[0], i); {
		case p.isHalf:
			return f.convert(f.fromBits(f16Type, field), t)
		case p.norm:
			_, highest := p.bounds()
			return f.float(t, max(float64(field)/float64(highest), -1))
		default:
			return f.integer(t, field)
		}
	})
}

func (p packing) dot(f *folder, args []*value, t *Type) *value {
	var sum int64
	for i := range 32 / p.bits {
		sum += p.field(args[0], i) * p.field(args[1], i)
	}
	return f.integer(t, sum)
}

func bitsOf(v *value) int64 {
	switch v.typ.Kind {
	case F32:
		return int64(math.Float32bits(float32(v.f)))
	case F16:
		return int64(float16.Fromfloat32(float32(v.f)).Bits())
	}
	return int64(uint32(v.i))
}

func (f *folder) fromBits(t *Type, pattern int64) *value {
	switch t.Kind {
	case F32:
		return f.float(t, float64(math.Float32frombits(uint32(pattern))))
	case F16:
		return f.float(t, float64(float16.Frombits(uint16(pattern)).Float32()))
	}
	return f.integer(t, pattern)
}

func (f *folder) bitcast(v *value, to *Type) *value {
	from := v.typ.scalar
	return f.composite(to, func(i int, t *Type) *value {
		switch {
		case from.size < t.size:
			return f.fromBits(t, bitsOf(v.part(2*i))|bitsOf(v.part(2*i+1))<<16)
		case from.size > t.size:
			return f.fromBits(t, bitsOf(v.part(i/2))>>(i%2*16))
		}
		return f.fromBits(t, bitsOf(v.part(i)))
	})
}
