package kernels

import "github.com/prewgsl/prewgsl/kernels/internal/formats"

// Type is the element type of a tensor.
type Type uint8

// The element types. Those from Q8_0 on are ggml's quantized types, in blocks along the last axis:
// of 32 values for Q8_0 and Q4_0, and of 256 for Q4_K and Q6_K.
const (
	F32  = Type(formats.F32)
	F16  = Type(formats.F16)
	BF16 = Type(formats.BF16)
	I32  = Type(formats.I32)
	I16  = Type(formats.I16)
	I64  = Type(formats.I64)
	U32  = Type(formats.U32)
	Q8_0 = Type(formats.Q8_0)
	Q4_0 = Type(formats.Q4_0)
	Q4_K = Type(formats.Q4_K) //nolint:revive // The name is ggml's.
	Q6_K = Type(formats.Q6_K) //nolint:revive // The name is ggml's.
)

// ParseType returns the type whose String is name, in any case.
func ParseType(name string) (Type, error) {
	t, err := formats.Parse(name)
	return Type(t), err
}

func (t Type) String() string { return formats.Type(t).String() }

// Bytes returns the size of n elements, which for a quantized type are whole blocks.
func (t Type) Bytes(n int) int { return formats.Type(t).Bytes(n) }

// BlockLength returns the number of elements that are stored together, which is 1 unless the type is quantized.
func (t Type) BlockLength() int { return formats.Type(t).BlockLength() }

// Quantize encodes values as Q8_0 or Q4_0, to the bytes that ggml's reference gives. Their number is
// a multiple of the type's block length.
//
// It refuses a value that the type can't hold: a NaN, or one so large that its scale overflows.
func Quantize(typ Type, values []float32) ([]byte, error) {
	return formats.Type(typ).Quantize(values)
}

// Dequantize decodes data of a quantized type in ggml's block layout.
func Dequantize(typ Type, data []byte) ([]float32, error) {
	return formats.Type(typ).Dequantize(data)
}
