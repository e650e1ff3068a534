package formats

// A block of q4_0 is an f16 scale and then 16 bytes. Byte j has value j in its low nibble and value
// j+16 in its high one. shaders/q4_0.wgsl is the device's side.
var q4 = Format{Name: "q4_0", BlockLength: 32, BlockBytes: 18, Grouped: true, PieceLength: 32, decode: decodeQ4, encode: encodeQ4}

func decodeQ4(values []float32, block []byte) {
	scale := scaleIn(block)
	for i, nibbles := range block[scaleBytes:] {
		values[i], values[i+16] = scale*float32(int(nibbles&15)-8), scale*float32(int(nibbles>>4)-8)
	}
}

func encodeQ4(block []byte, values []float32, extreme float32) bool {
	scale := extreme / -8
	if reciprocal, ok := reciprocalOf(scale); ok {
		// The conversion rounds the product, which some processors would otherwise fuse with the sum.
		nibble := func(value float32) byte { return byte(min(15, int32(float32(value*reciprocal)+8.5))) }
		for i := range 16 {
			block[scaleBytes+i] = nibble(values[i]) | nibble(values[i+16])<<4
		}
	}
	return putScale(block, scale)
}
