package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/x448/float16"
)

// Quantize encodes whole blocks of values in ggml's layout, to the bytes that ggml's reference gives.
func (t Type) Quantize(values []float32) ([]byte, error) {
	f := t.Format()
	switch {
	case !t.Quantized():
		return nil, fmt.Errorf("%s is not a quantized type", t)
	case !t.Encodable():
		return nil, fmt.Errorf("%w: floats can't be quantized to %s, so give its blocks as bytes", errors.ErrUnsupported, t)
	case len(values)%f.BlockLength != 0:
		return nil, fmt.Errorf("%d values are not whole blocks of %d", len(values), f.BlockLength)
	}
	data := make([]byte, t.Bytes(len(values)))
	for at, block := 0, data; at < len(values); at, block = at+f.BlockLength, block[f.BlockBytes:] {
		source := values[at:][:f.BlockLength]
		if index, extreme := extremeOf(source); !f.encode(block[:f.BlockBytes], source, extreme) {
			return nil, fmt.Errorf("value %d is %v, which %s can't hold", at+index, extreme, t)
		}
	}
	return data, nil
}

// Dequantize decodes whole blocks in ggml's layout.
func (t Type) Dequantize(data []byte) ([]float32, error) {
	f := t.Format()
	switch {
	case !t.Quantized():
		return nil, fmt.Errorf("%s is not a quantized type", t)
	case len(data)%f.BlockBytes != 0:
		return nil, fmt.Errorf("%d bytes are not whole %s blocks of %d", len(data), t, f.BlockBytes)
	}
	values := make([]float32, len(data)/f.BlockBytes*f.BlockLength)
	for out := values; len(data) > 0; out, data = out[f.BlockLength:], data[f.BlockBytes:] {
		f.decode(out[:f.BlockLength], data[:f.BlockBytes])
	}
	return values, nil
}

// extremeOf finds the first value of the largest magnitude. A NaN counts as the largest, and
// values that are all zero give positive zero whatever their signs.
func extremeOf(values []float32) (index int, extreme float32) {
	var largest uint32
	for i, value := range values {
		if magnitude := math.Float32bits(value) << 1; magnitude > largest {
			index, largest = i, magnitude
		}
	}
	if largest == 0 {
		return 0, 0
	}
	return index, values[index]
}

// reciprocalOf returns what ggml multiplies a block's values by. It rounds differently from dividing
// by the scale. If the reciprocal overflows, ok is false and the caller leaves the block's steps
// zero, as ggml does on x86. Such a scale is zero as an f16, so the steps make no difference.
func reciprocalOf(scale float32) (reciprocal float32, ok bool) {
	if scale == 0 {
		return 0, true
	}
	reciprocal = 1 / scale
	return reciprocal, !math.IsInf(float64(reciprocal), 0)
}

// scaleBytes is the size of a scale, which is an f16.
const scaleBytes = 2

func scaleIn(data []byte) float32 {
	return float16.Frombits(binary.LittleEndian.Uint16(data)).Float32()
}

// putScale reports whether the scale is finite as an f16.
func putScale(data []byte, scale float32) bool {
	half := float16.Fromfloat32(scale)
	binary.LittleEndian.PutUint16(data, half.Bits())
	return half.IsFinite()
}
