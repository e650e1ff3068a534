package formats

import "encoding/binary"

// A block of q6_K is 128 bytes with the low four bits of each value, 64 with the top two, a signed
// scale for each 16 values, and an f16 factor. In each half of a block, 32 bytes of nibbles serve
// runs 0 and 2 of 32 values, the next 32 serve runs 1 and 3, and 32 bytes of top bits serve all four.
// shaders/q6_K.wgsl is the device's side.
var q6k = Format{Name: "q6_K", BlockLength: 256, BlockBytes: 210, Grouped: true, ScaleLast: true, PieceLength: 32, decode: decodeQ6K, shuffle: shuffleQ6K}

const q6kTops, q6kScales, q6kFactor = 128, 192, 208

func decodeQ6K(values []float32, block []byte) {
	unit := scaleIn(block[q6kFactor:])
	for run := range 8 {
		nibbles, tops := block[run/4*64+run%2*32:][:32], block[q6kTops+run/4*32:][:32]
		for i, pair := range nibbles {
			steps := int(pair>>(run&2*2)&15|tops[i]>>(run%4*2)&3<<4) - 32
			values[run*32+i] = unit * float32(int8(block[q6kScales+run*2+i/16])) * float32(steps)
		}
	}
}

// shuffleQ6K gives the nibbles of each run a chunk of their own, and the top bits of each 16 values a word.
func shuffleQ6K(to, from []byte) {
	separateRuns(to, from[:q6kTops])
	// A chunk of top bits is four words by four 2-bit fields of their bytes, which this transposes.
	swapFields := func(words uint64) uint64 {
		differing := (words>>2 ^ words>>32) & 0x33333333
		return words ^ differing<<2 ^ differing<<32
	}
	for at := q6kTops; at < q6kScales; at += chunkBytes {
		first, second := swapNibbles(binary.LittleEndian.Uint64(from[at:]), binary.LittleEndian.Uint64(from[at+8:]))
		binary.LittleEndian.PutUint64(to[at:], swapFields(first))
		binary.LittleEndian.PutUint64(to[at+8:], swapFields(second))
	}
	copy(to[q6kScales:q6kFactor], from[q6kScales:])
}
