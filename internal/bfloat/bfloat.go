// Package bfloat rounds to bf16, which is the upper half of an f32.
package bfloat

import "math"

// Bits returns the bf16 nearest to float32(value), with ties to even.
func Bits(value float64) uint16 {
	single := math.Float32bits(float32(value))
	if !math.IsNaN(value) { // rounding could carry a NaN's payload into its sign
		single += 0x7fff + single>>16&1
	}
	return uint16(single >> 16)
}
