package formats

import (
	"encoding/binary"
	"slices"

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
// Each byte of the device's is written once and in order, which is what staging memory is fast at.
func (t Type) ToDevice(device, ggml []byte) {
	f := t.Format()
	size := f.BlockBytes
	if !f.Grouped {
		f.moveBodies(device, size, ggml, size, len(ggml)/size)
		return
	}
	scaleAt, bodyAt := f.places()
	for ; len(ggml) >= groupBlocks*size; device, ggml = device[groupBlocks*size:], ggml[groupBlocks*size:] {
		scales := func(first int) (four uint64) {
			for i := range 4 {
				four |= uint64(binary.LittleEndian.Uint16(ggml[(first+i)*size+scaleAt:])) << (16 * i)
			}
			return four
		}
		binary.LittleEndian.PutUint64(device, scales(0))
		binary.LittleEndian.PutUint64(device[8:], scales(4))
		f.moveBodies(device[chunkBytes:], size-scaleBytes, ggml[bodyAt:], size, groupBlocks)
	}
	if len(ggml) > 0 {
		t.ToDevice(device, slices.Concat(ggml, make([]byte, groupBlocks*size-len(ggml))))
	}
}

// FromDevice is the reverse of ToDevice.
func (t Type) FromDevice(ggml, device []byte) {
	f := t.Format()
	size := f.BlockBytes
	if !f.Grouped {
		f.moveBodies(ggml, size, device, size, len(ggml)/size)
		return
	}
	scaleAt, bodyAt := f.places()
	for blocks := range slices.Chunk(ggml, groupBlocks*size) {
		for i := range len(blocks) / size {
			copy(blocks[i*size+scaleAt:], device[i*scaleBytes:][:scaleBytes])
		}
		f.moveBodies(blocks[bodyAt:], size, device[chunkBytes:], size-scaleBytes, len(blocks)/size)
		device = device[groupBlocks*size:]
	}
}

// places returns where a grouped block has its scale and its chunks in ggml's layout.
func (f *Format) places() (scale, body int) {
	if f.ScaleLast {
		return f.BlockBytes - scaleBytes, 0
	}
	return 0, scaleBytes
}

// moveBodies moves the chunks of some blocks, which are a step apart, from either layout to the other.
func (f *Format) moveBodies(to []byte, toStep int, from []byte, fromStep, blocks int) {
	body := min(toStep, fromStep)
	switch {
	case f.shuffle != nil:
		for i := range blocks {
			f.shuffle(to[i*toStep:], from[i*fromStep:])
		}
	case body == chunkBytes: // A call of copy would take far longer than the move.
		for i := range blocks {
			*(*[chunkBytes]byte)(to[i*toStep:]) = [chunkBytes]byte(from[i*fromStep:])
		}
	default:
		for i := range blocks {
			copy(to[i*toStep:][:body], from[i*fromStep:])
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
