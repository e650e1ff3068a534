package constant

import (
	"math"
	"math/bits"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
	"github.com/x448/float16"
)

// A Function evaluates a built-in function whose arguments already have the overload's types.
type Function func(f *Folder, args []*Value, result *types.Type) *Value

// Functions gives, by name, the built-in functions that a constant expression may call.
func Functions() map[string]Function {
	folds := map[string]Function{
		"abs": componentwise(foldAbs), "sign": componentwise(foldSign), "select": componentwise(foldSelect),
		"min": componentwise(foldMin), "max": componentwise(foldMax), "clamp": componentwise(foldClamp),
		"extractBits": componentwise(foldExtractBits), "insertBits": componentwise(foldInsertBits),
		"ldexp": componentwise(foldLdexp), "all": foldAll, "any": foldAny,
		"dot": foldDot, "length": foldLength, "distance": foldDistance, "normalize": foldNormalize, "cross": foldCross,
		"faceForward": foldFaceForward, "reflect": foldReflect, "refract": foldRefract,
		"transpose": foldTranspose, "determinant": foldDeterminant, "frexp": foldFrexp, "modf": foldModf,

		"atan2": ofFloats(func(x [3]float64) float64 { return math.Atan2(x[0], x[1]) }),
		"step":  ofFloats(step), "smoothstep": componentwise(foldSmoothstep), "pow": componentwise(foldPow),
		"fma": componentwise(foldFMA), "mix": componentwise(foldMix), "quantizeToF16": componentwise(foldQuantize),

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
	"atanh": math.Atanh, "ceil": math.Ceil, "cos": math.Cos, "cosh": growing(math.Cosh), "exp": growing(math.Exp), "exp2": math.Exp2,
	"floor": math.Floor, "log": math.Log, "log2": math.Log2, "round": math.RoundToEven, "sin": math.Sin,
	"sinh": growing(math.Sinh), "sqrt": math.Sqrt, "tan": math.Tan, "tanh": math.Tanh, "trunc": math.Trunc,
	"degrees":     func(x float64) float64 { return x * (180 / math.Pi) },
	"radians":     func(x float64) float64 { return x * (math.Pi / 180) },
	"fract":       func(x float64) float64 { return x - math.Floor(x) },
	"inverseSqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
	"saturate":    func(x float64) float64 { return min(max(x, 0), 1) },
}

// growing extends a function that grows as exp does to the end of the range of an abstract float. Go's
// overflow early, at a point that depends on the processor.
func growing(function func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		if y := function(x); !math.IsInf(y, 0) {
			return y
		}
		return function(x/2) * math.Exp(math.Abs(x/2))
	}
}

func componentwise(scalar Function) Function {
	return func(f *Folder, args []*Value, result *types.Type) *Value {
		components := make([]*Value, len(args))
		return f.Composite(result, func(i int, t *types.Type) *Value {
			for j, arg := range args {
				components[j] = arg.Part(i)
			}
			return scalar(f, components, t)
		})
	}
}

func ofFloats(function func([3]float64) float64) Function {
	return componentwise(func(f *Folder, args []*Value, t *types.Type) *Value {
		var x [3]float64
		for i, arg := range args {
			x[i] = arg.Float
		}
		return f.Float(t, function(x))
	})
}

func ofBits(function func(uint32) int) Function {
	return componentwise(func(f *Folder, args []*Value, t *types.Type) *Value {
		return f.integer(t, int64(function(uint32(args[0].Int))))
	})
}

func step(x [3]float64) float64 {
	if x[0] <= x[1] {
		return 1
	}
	return 0
}

// The functions that WGSL defines by a formula follow it step by step, since an overflow on the way is an error too.

func foldSmoothstep(f *Folder, args []*Value, t *types.Type) *Value {
	ratio := f.Binary(syntax.Slash, f.subtract(args[2], args[0]), f.subtract(args[1], args[0]), t)
	x := min(max(ratio.Float, 0), 1)
	return f.Float(t, x*x*(3-2*x))
}

func foldFMA(f *Folder, args []*Value, _ *types.Type) *Value {
	return f.Add(f.multiply(args[0], args[1]), args[2])
}

func foldMix(f *Folder, args []*Value, t *types.Type) *Value {
	return f.Add(f.multiply(args[0], f.subtract(f.Float(t, 1), args[2])), f.multiply(args[1], args[2]))
}

func foldPow(f *Folder, args []*Value, t *types.Type) *Value {
	base, exponent := args[0].Float, args[1].Float
	if base < 0 || base == 0 && exponent <= 0 {
		f.Fail("pow(%v, %v) is not defined: the base must be positive, or zero with a positive exponent", base, exponent)
	}
	return f.Float(t, math.Pow(base, exponent))
}

func foldQuantize(f *Folder, args []*Value, t *types.Type) *Value {
	return f.Convert(f.Convert(args[0], types.F16Type), t)
}

func lowestBit(x uint32) int { return bits.Len32(x&-x) - 1 }

func foldFirstLeadingBit(f *Folder, args []*Value, t *types.Type) *Value {
	return f.integer(t, int64(highestBit(args[0].Int)))
}

func foldAbs(f *Folder, args []*Value, _ *types.Type) *Value {
	if x := args[0]; math.Signbit(x.Number()) {
		return f.Unary(syntax.Minus, x)
	}
	return args[0]
}

func foldSign(f *Folder, args []*Value, t *types.Type) *Value {
	return f.Convert(f.integer(types.AbstractIntType, int64(Compare(args[0], f.Zero(t)))), t)
}

func foldSelect(_ *Folder, args []*Value, _ *types.Type) *Value { return args[args[2].Int] }

func foldMin(_ *Folder, args []*Value, _ *types.Type) *Value {
	if Compare(args[1], args[0]) < 0 {
		return args[1]
	}
	return args[0]
}

func foldMax(_ *Folder, args []*Value, _ *types.Type) *Value {
	if Compare(args[1], args[0]) > 0 {
		return args[1]
	}
	return args[0]
}

func foldClamp(f *Folder, args []*Value, t *types.Type) *Value {
	return foldMin(f, []*Value{foldMax(f, args, t), args[2]}, t)
}

func foldExtractBits(f *Folder, args []*Value, t *types.Type) *Value {
	offset, count := args[1].Int, args[2].Int
	if count == 0 || offset+count > 32 {
		return f.Zero(t)
	}
	// The field goes to the top, so that the shift back extends the sign of an i32.
	top := f.integer(t, args[0].Int<<(32-offset-count))
	return f.integer(t, top.Int>>(32-count))
}

func foldInsertBits(f *Folder, args []*Value, t *types.Type) *Value {
	offset, count := args[2].Int, args[3].Int
	mask := (int64(1)<<count - 1) << offset
	return f.integer(t, args[0].Int&^mask|args[1].Int<<offset&mask)
}

func foldLdexp(f *Folder, args []*Value, t *types.Type) *Value {
	return f.Float(t, math.Ldexp(args[0].Float, int(max(args[1].Int, math.MinInt16))))
}

func foldAll(f *Folder, args []*Value, _ *types.Type) *Value {
	return f.Boolean(!args[0].Any(func(_ int, b *Value) bool { return b.Int == 0 }))
}

func foldAny(f *Folder, args []*Value, _ *types.Type) *Value {
	return f.Boolean(args[0].Any(func(_ int, b *Value) bool { return b.Int != 0 }))
}

func foldDot(f *Folder, args []*Value, _ *types.Type) *Value { return f.dot(args[0], args[1]) }

func foldLength(f *Folder, args []*Value, t *types.Type) *Value {
	if args[0].Type.IsScalar() {
		return foldAbs(f, args, t)
	}
	return f.Float(t, math.Sqrt(f.dot(args[0], args[0]).Float))
}

func foldDistance(f *Folder, args []*Value, t *types.Type) *Value {
	return foldLength(f, []*Value{f.subtract(args[0], args[1])}, t)
}

func foldNormalize(f *Folder, args []*Value, t *types.Type) *Value {
	return f.Binary(syntax.Slash, args[0], foldLength(f, args, t.Scalar), t)
}

func foldCross(f *Folder, args []*Value, t *types.Type) *Value {
	a, b := args[0], args[1]
	return f.Composite(t, func(i int, _ *types.Type) *Value {
		j, k := (i+1)%3, (i+2)%3
		return f.subtract(f.multiply(a.Part(j), b.Part(k)), f.multiply(a.Part(k), b.Part(j)))
	})
}

func foldFaceForward(f *Folder, args []*Value, _ *types.Type) *Value {
	if f.dot(args[1], args[2]).Float < 0 {
		return args[0]
	}
	return f.Unary(syntax.Minus, args[0])
}

func foldReflect(f *Folder, args []*Value, _ *types.Type) *Value {
	along := f.dot(args[1], args[0])
	return f.subtract(args[0], f.multiply(args[1], f.Add(along, along)))
}

func foldRefract(f *Folder, args []*Value, t *types.Type) *Value {
	along, ratio, one := f.dot(args[1], args[0]), args[2], f.Float(t.Scalar, 1)
	k := f.subtract(one, f.multiply(f.multiply(ratio, ratio), f.subtract(one, f.multiply(along, along)))).Float
	if k < 0 {
		return f.Zero(t)
	}
	scale := f.Add(f.multiply(ratio, along), f.Float(t.Scalar, math.Sqrt(k)))
	return f.subtract(f.multiply(args[0], ratio), f.multiply(args[1], scale))
}

func foldTranspose(f *Folder, args []*Value, t *types.Type) *Value {
	return f.Composite(t, func(i int, _ *types.Type) *Value { return f.row(args[0], i) })
}

func foldDeterminant(f *Folder, args []*Value, t *types.Type) *Value {
	// minor expands the columns from one on, over the rows that aren't yet used.
	var minor func(column int, usedRows uint) *Value
	minor = func(column int, usedRows uint) *Value {
		if column == args[0].Type.Count {
			return f.Float(t, 1)
		}
		sum, op, next := f.Zero(t), syntax.Plus, syntax.Minus
		for row := range args[0].Type.Count {
			if usedRows&(1<<row) == 0 {
				sum = f.Binary(op, sum, f.multiply(args[0].Part(column).Part(row), minor(column+1, usedRows|1<<row)), t)
				op, next = next, op
			}
		}
		return sum
	}
	return minor(0, 0)
}

// split builds the two members of frexp's or modf's result.
func (f *Folder) split(x *Value, result *types.Type, halves func(float64) (float64, float64)) *Value {
	return f.Composite(result, func(member int, t *types.Type) *Value {
		return f.Composite(t, func(i int, scalar *types.Type) *Value {
			first, second := halves(x.Part(i).Float)
			return f.Convert(f.Float(types.AbstractFloatType, [2]float64{first, second}[member]), scalar)
		})
	})
}

func foldFrexp(f *Folder, args []*Value, t *types.Type) *Value {
	return f.split(args[0], t, func(x float64) (float64, float64) {
		fraction, exponent := math.Frexp(x)
		return fraction, float64(exponent)
	})
}

func foldModf(f *Folder, args []*Value, t *types.Type) *Value {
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

func (p packing) pack(f *Folder, args []*Value, t *types.Type) *Value {
	lowest, highest := p.bounds()
	var word int64
	for i := range 32 / p.bits {
		component := args[0].Part(i)
		field := component.Int
		switch {
		case p.isHalf:
			field = Bits(f.Convert(component, types.F16Type))
		case p.norm:
			field = int64(math.Floor(0.5 + float64(highest)*min(max(component.Float, max(float64(lowest), -1)), 1)))
		case p.clamped:
			field = min(max(field, lowest), highest)
		}
		word |= field & (1<<p.bits - 1) << (i * p.bits)
	}
	return f.integer(t, word)
}

func (p packing) field(word *Value, i int) int64 {
	field := word.Int >> (i * p.bits) & (1<<p.bits - 1)
	if _, highest := p.bounds(); field > highest {
		return field - 1<<p.bits
	}
	return field
}

func (p packing) unpack(f *Folder, args []*Value, result *types.Type) *Value {
	return f.Composite(result, func(i int, t *types.Type) *Value {
		switch field := p.field(args[0], i); {
		case p.isHalf:
			return f.Convert(f.fromBits(types.F16Type, field), t)
		case p.norm:
			_, highest := p.bounds()
			return f.Float(t, max(float64(field)/float64(highest), -1))
		default:
			return f.integer(t, field)
		}
	})
}

func (p packing) dot(f *Folder, args []*Value, t *types.Type) *Value {
	var sum int64
	for i := range 32 / p.bits {
		sum += p.field(args[0], i) * p.field(args[1], i)
	}
	return f.integer(t, sum)
}

// Bits is the bit pattern of a concrete scalar.
func Bits(v *Value) int64 {
	switch v.Type.Kind {
	case types.F32:
		return int64(math.Float32bits(float32(v.Float)))
	case types.F16:
		return int64(float16.Fromfloat32(float32(v.Float)).Bits())
	}
	return int64(uint32(v.Int))
}

func (f *Folder) fromBits(t *types.Type, pattern int64) *Value {
	switch t.Kind {
	case types.F32:
		return f.Float(t, float64(math.Float32frombits(uint32(pattern))))
	case types.F16:
		return f.Float(t, float64(float16.Frombits(uint16(pattern)).Float32()))
	}
	return f.integer(t, pattern)
}

// Bitcast reads the bits of a scalar or vector as another type of the same size.
func (f *Folder) Bitcast(v *Value, to *types.Type) *Value {
	from := v.Type.Scalar
	return f.Composite(to, func(i int, t *types.Type) *Value {
		switch {
		case from.Size() < t.Size():
			return f.fromBits(t, Bits(v.Part(2*i))|Bits(v.Part(2*i+1))<<16)
		case from.Size() > t.Size():
			return f.fromBits(t, Bits(v.Part(i/2))>>(i%2*16))
		}
		return f.fromBits(t, Bits(v.Part(i)))
	})
}

// Ldexp is the built-in function of that name, which undoes frexp.
func (f *Folder) Ldexp(fraction, exponent *Value) *Value {
	return componentwise(foldLdexp)(f, []*Value{fraction, exponent}, fraction.Type)
}
