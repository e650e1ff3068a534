package formats

import (
	"encoding/binary"

	"github.com/prewgsl/prewgsl/kernels/internal/calc"
)

// A chunk is the most that a thread loads at once, and the scales of a group fill one.
const (
	chunkBytes  = 16
	groupBlocks = chunkBytes / scaleBytes
)

// GroupLength is the number of elements whose bytes can't be told apart on the device without
// knowing the format: a group of blocks, a block, or one element.
func (t Type) GroupLength() int {
	f := t.Format()
	return f.BlockLength * calc.Either(f.Grouped, groupBlocks, 1)
}

// ByteRange returns the bytes of a buffer that hold span elements from first.
func (t Type) ByteRange(first, span int) (offset, size int64) {
	if t.Quantized() {
		group := t.GroupLength()
		skipped := first % group
		first, span = first-skipped, calc.DivideUp(skipped+span, group)*group
	}
	return int64(t.Bytes(first)), int64(t.Bytes(span))
}

// BufferBytes returns the size of a buffer that holds n elements.
func (t Type) BufferBytes(n int) int64 {
	_, size := t.ByteRange(0, n)
	return size
}

// ToDevice rearranges blocks from ggml's layout into the device's, which needs room for whole groups.
//
// A group is the scales of eight blocks and then the rest of each. That aligns every block for
// 16-byte loads, and keeps a range of rows in one range of bytes. shaders/blocks.wgsl reads it.
func (t Type) ToDevice(device, ggml []byte) { t.Format().rearrange(ggml, device, true) }

// FromDevice is the reverse of ToDevice.
func (t Type) FromDevice(ggml, device []byte) { t.Format().rearrange(ggml, device, false) }

func (f *Format) rearrange(ggml, device []byte, toDevice bool) {
	size, body := f.BlockBytes, f.BlockBytes/chunkBytes*chunkBytes
	scaleAt, bodyAt := calc.Either(f.ScaleLast, body, 0), calc.Either(f.ScaleLast, 0, size-body)
	groupSize, scalesSize := groupBlocks*size, groupBlocks*(size-body)
	for ; len(ggml) > 0; ggml, device = ggml[min(groupSize, len(ggml)):], device[min(groupSize, len(device)):] {
		for slot := 0; slot < groupBlocks && slot*size < len(ggml); slot++ {
			block := ggml[slot*size:][:size]
			to, from := device[scalesSize+slot*body:][:body], block[bodyAt:][:body]
			if !toDevice {
				to, from = from, to
			}
			if f.shuffle != nil {
				f.shuffle(to, from)
			} else {
				// A call of copy would take longer than these few moves.
				for at := 0; at < body; at += chunkBytes {
					*(*[chunkBytes]byte)(to[at:]) = [chunkBytes]byte(from[at:])
				}
			}
			if f.Grouped {
				to, from := (*[scaleBytes]byte)(device[slot*scaleBytes:]), (*[scaleBytes]byte)(block[scaleAt:])
				if !toDevice {
					to, from = from, to
				}
				*to = *from
			}
		}
	}
}

// separateRuns takes each 32 bytes that have one run of values in their low nibbles and another in
// their high ones, and gives each run 16 bytes: byte j has value j and, above it, value j+16.
// A thread then needs only one load for a run. Doing it again undoes it.
func separateRuns(to, from []byte) {
	for ; len(from) >= 32; to, from = to[32:], from[32:] {
		to, from := (*[32]byte)(to), (*[32]byte)(from)
		a, c := swapNibbles(binary.LittleEndian.Uint64(from[:]), binary.LittleEndian.Uint64(from[16:]))
		b, d := swapNibbles(binary.LittleEndian.Uint64(from[8:]), binary.LittleEndian.Uint64(from[24:]))
		binary.LittleEndian.PutUint64(to[:], a)
		binary.LittleEndian.PutUint64(to[8:], b)
		binary.LittleEndian.PutUint64(to[16:], c)
		binary.LittleEndian.PutUint64(to[24:], d)
	}
}

// swapNibbles exchanges the high nibbles of a's bytes with the low ones of b's.
func swapNibbles(a, b uint64) (uint64, uint64) {
	differing := (a>>4 ^ b) & 0x0f0f0f0f0f0f0f0f
	return a ^ differing<<4, b ^ differing
}
