package formats

import "github.com/prewgsl/prewgsl/kernels/internal/calc"

// groupBlocks is the number of scales that fill a 16-byte chunk.
const groupBlocks = 8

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
func (t Type) ToDevice(device, ggml []byte) {
	t.Format().pairParts(ggml, device, func(ggml, device []byte) { copy(device, ggml) })
}

// FromDevice is the reverse of ToDevice.
func (t Type) FromDevice(ggml, device []byte) {
	t.Format().pairParts(ggml, device, func(ggml, device []byte) { copy(ggml, device) })
}

// pairParts visits each stretch of ggml that stays in one piece, with its place in device.
func (f *Format) pairParts(ggml, device []byte, visit func(ggml, device []byte)) {
	if !f.Grouped {
		visit(ggml, device)
		return
	}
	size := f.BlockBytes
	for i := range len(ggml) / size {
		block, group, slot := ggml[i*size:][:size], device[i/groupBlocks*groupBlocks*size:], i%groupBlocks
		rest := group[groupBlocks*scaleBytes+slot*(size-scaleBytes):]
		if f.ScaleAt > 0 {
			visit(block[:f.ScaleAt], rest)
		}
		visit(block[f.ScaleAt:][:scaleBytes], group[slot*scaleBytes:])
		visit(block[f.ScaleAt+scaleBytes:], rest[f.ScaleAt:])
	}
}
