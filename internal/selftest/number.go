package selftest

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/kernels"
)

var le = binary.LittleEndian

// encode stores a value as f32 arithmetic followed by a cast would: integers truncate, and
// floats round to nearest even.
func encode(typ kernels.Type, element []byte, value float64) {
	switch single := float32(value); typ {
	case kernels.F32:
		le.PutUint32(element, math.Float32bits(single))
	case kernels.F16:
		le.PutUint16(element, float16.Fromfloat32(single).Bits())
	case kernels.BF16:
		// 8 significant bits, and none below those of the smallest normal number.
		_, exponent := math.Frexp(float64(single))
		lastBit := max(exponent, -125) - 8
		nearest := math.Ldexp(math.RoundToEven(math.Ldexp(float64(single), -lastBit)), lastBit)
		le.PutUint16(element, uint16(math.Float32bits(float32(nearest))>>16))
	case kernels.I16:
		le.PutUint16(element, uint16(int16(value)))
	case kernels.I32:
		le.PutUint32(element, uint32(int32(value)))
	case kernels.U32:
		le.PutUint32(element, uint32(int64(value)))
	default:
		le.PutUint64(element, uint64(int64(value)))
	}
}

func decode(typ kernels.Type, element []byte) float64 {
	switch typ {
	case kernels.F32:
		return float64(math.Float32frombits(le.Uint32(element)))
	case kernels.F16:
		return float64(float16.Frombits(le.Uint16(element)).Float32())
	case kernels.BF16:
		return float64(math.Float32frombits(uint32(le.Uint16(element)) << 16))
	case kernels.I16:
		return float64(int16(le.Uint16(element)))
	case kernels.I32:
		return float64(int32(le.Uint32(element)))
	case kernels.U32:
		return float64(le.Uint32(element))
	default:
		return float64(int64(le.Uint64(element)))
	}
}

func rounded(typ kernels.Type, value float64) float64 {
	var element [8]byte
	encode(typ, element[:], value)
	return decode(typ, element[:])
}

// lastPlace is the most that a type's last bit is worth, as a share of the value.
var lastPlace = map[kernels.Type]float64{kernels.F32: 0x1p-23, kernels.F16: 0x1p-10, kernels.BF16: 0x1p-7}
