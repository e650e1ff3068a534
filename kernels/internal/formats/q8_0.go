package formats

import "math"

// A block of q8_0 is an f16 scale and then 32 signed bytes. shaders/q8_0.wgsl is the device's side.
var q8 = Format{Name: "q8_0", BlockLength: 32, BlockBytes: 34, Grouped: true, PieceLength: 16, decode: decodeQ8, encode: encodeQ8}

func decodeQ8(values []float32, block []byte) {
	scale := scaleIn(block)
	for i, steps := range block[scaleBytes:] {
		values[i] = scale * float32(int8(steps))
	}
}

func encodeQ8(block []byte, values []float32, extreme float32) bool {
	scale := float32(math.Abs(float64(extreme))) / 127
	if reciprocal, ok := reciprocalOf(scale); ok {
		for i, value := range values {
			steps := float64(float32(value * reciprocal))
			block[scaleBytes+i] = byte(int32(steps + math.Copysign(0.5, steps)))
		}
	}
	return putScale(block, scale)
}
