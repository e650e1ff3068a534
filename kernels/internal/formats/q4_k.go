package formats

// A block of q4_K is two f16 factors, 12 bytes that hold a 6-bit scale and a 6-bit minimum for each
// run of 32 values, and 128 bytes of nibbles. Each 32 bytes have one run in their low nibbles and
// the next in their high ones. shaders/q4_K.wgsl is the device's side.
var q4k = Format{Name: "q4_K", BlockLength: 256, BlockBytes: 144, PieceLength: 32, decode: decodeQ4K, shuffle: shuffleQ4K}

func decodeQ4K(values []float32, block []byte) {
	scaleUnit, minimumUnit, sixes, nibbles := scaleIn(block), scaleIn(block[scaleBytes:]), block[4:16], block[16:]
	for run := range 8 {
		scale, minimum := sixes[run%4]&63, sixes[4+run%4]&63
		if run >= 4 {
			// The later runs take their top two bits from the bytes of the earlier ones.
			scale, minimum = sixes[4+run]&15|sixes[run-4]>>6<<4, sixes[4+run]>>4|sixes[run]>>6<<4
		}
		step, lowest := scaleUnit*float32(scale), minimumUnit*float32(minimum)
		for i, pair := range nibbles[run/2*32:][:32] {
			values[run*32+i] = step*float32(pair>>(run%2*4)&15) - lowest
		}
	}
}

// shuffleQ4K gives each run a chunk of its own.
func shuffleQ4K(to, from []byte) {
	copy(to[:chunkBytes], from)
	separateRuns(to[chunkBytes:], from[chunkBytes:][:128])
}
