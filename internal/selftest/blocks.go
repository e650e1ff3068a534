package selftest

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/kernels"
)

const (
	q8  = kernels.Q8_0
	q4  = kernels.Q4_0
	q4k = kernels.Q4_K
	q6k = kernels.Q6_K

	// blockLength is that of the types that floats can be quantized to.
	blockLength = 32
	// guardBlocks lie on both sides of a quantized tensor. Their number is odd, so that the tensor
	// shares a word of scales with its guard.
	guardBlocks = 3
)

func quantized(typ kernels.Type) bool { return typ.BlockLength() > 1 }

// blockFormats are the reference for the quantized types, a value at a time.
var blockFormats = map[kernels.Type]struct {
	factors []int   // where the block's f16 numbers are
	steps   float32 // half of the most that one of those is multiplied by
	value   func(block []byte, firstFactor float64, i int) float64
}{
	q8: {[]int{0}, 64, func(block []byte, d float64, i int) float64 { return d * float64(int8(block[2+i])) }},
	q4: {[]int{0}, 4, func(block []byte, d float64, i int) float64 { return d * (float64(block[2+i%16]>>(i/16*4)&15) - 8) }},
	q4k: {[]int{0, 2}, 512, func(block []byte, d float64, i int) float64 {
		// Kind 0 is the scale of the value's run, and kind 1 its minimum.
		sixBits := func(kind int) float64 {
			early := block[4+4*kind+i/32%4]
			if i < 128 {
				return float64(early % 64)
			}
			return float64(early/64*16 + block[12+i/32%4]>>(4*kind)%16)
		}
		return d*sixBits(0)*float64(block[16+i/64*32+i%32]>>(i/32%2*4)%16) - decode(f16, block[2:])*sixBits(1)
	}},
	q6k: {[]int{208}, 2048, func(block []byte, d float64, i int) float64 {
		low, top := block[i/128*64+i%64]>>(i/64%2*4)%16, block[128+i/128*32+i%32]>>(i/32%4*2)%4
		return d * float64(int8(block[192+i/16])) * (float64(top*16+low) - 32)
	}},
}

// stored is a tensor of any type with the host's copy of its buffer, in ggml's layout if quantized.
type stored struct {
	kernels.Tensor
	memory []byte
}

func (r *rig) plain(t kernels.Tensor) stored { return stored{t, r.mirrors[t.Buffer()]} }

// viewed returns another view of the same memory.
func (s stored) viewed(view kernels.Tensor) stored { return stored{view, s.memory} }

// anyInput returns a tensor of values from about -1 to 1.
func (r *rig) anyInput(typ kernels.Type, n ne) stored { return r.scaledInput(typ, n, 1) }

// scaledInput is anyInput with values that are size times as large.
func (r *rig) scaledInput(typ kernels.Type, n ne, size float64) stored {
	if !quantized(typ) {
		return r.plain(r.input(typ, n, -size, size))
	}
	guardLength := guardBlocks * typ.BlockLength()
	length := n.count() + 2*guardLength
	memory := make([]byte, typ.Bytes(length))
	_, _ = rand.NewChaCha8([32]byte{byte(r.random.Uint32())}).Read(memory) // never fails
	for block := range slices.Chunk(memory, typ.Bytes(typ.BlockLength())) {
		for _, at := range blockFormats[typ].factors {
			le.PutUint16(block[at:], float16.Fromfloat32((r.random.Float32()-0.5)*float32(size)/blockFormats[typ].steps).Bits())
		}
	}
	whole, err := kernels.Upload(r.dev, typ, memory, length)
	r.batch.Fail(err)
	r.afterwards = append(r.afterwards, func() error {
		got, err := kernels.Read[byte](r.ctx, whole)
		if err == nil && !bytes.Equal(got, memory) {
			err = firstDifference(got, memory)
		}
		return errors.Join(err, whole.Release())
	})
	return stored{whole.Slice(0, guardLength, length-guardLength).Reshape(n.shape()...), memory}
}

// rowAt returns the address of the row that has these indices on the axes before the last.
// Indices of axes that the tensor lacks come first, and are ignored.
func rowAt(t kernels.Tensor, strides, index []int) int {
	at, leading := t.Offset(), len(strides)-1
	for axis := range leading {
		at += strides[axis] * index[len(index)-leading+axis]
	}
	return at
}

// readRow decodes the elements that are step apart from an address.
func (s stored) readRow(row []float64, at, step int) {
	typ := s.Type()
	if !quantized(typ) {
		width := typ.Bytes(1)
		for i := range row {
			row[i] = decode(typ, s.memory[(at+i*step)*width:])
		}
		return
	}
	length, value := typ.BlockLength(), blockFormats[typ].value
	for first := 0; first < len(row); first += length {
		block := s.memory[typ.Bytes(at+first):]
		unit := decode(f16, block[blockFormats[typ].factors[0]:])
		for i := range length {
			row[first+i] = float64(float32(value(block, unit, i)))
		}
	}
}

// writeRow is the reverse of readRow.
func (s stored) writeRow(row []float64, at, step int) {
	typ := s.Type()
	if quantized(typ) {
		for first := 0; first < len(row); first += blockLength {
			encodeBlock(typ, s.memory[typ.Bytes(at+first):][:typ.Bytes(blockLength)], row[first:][:blockLength])
		}
		return
	}
	width := typ.Bytes(1)
	for i, value := range row {
		encode(typ, s.memory[(at+i*step)*width:], value)
	}
}

func encodeBlock(typ kernels.Type, block []byte, values []float64) {
	extreme := 0.0
	for _, value := range values {
		if math.Abs(value) > math.Abs(extreme) {
			extreme = value
		}
	}
	scale := float32(extreme) / -8
	if typ == q8 {
		scale = float32(math.Abs(extreme)) / 127
	}
	clear(block)
	encode(f16, block, float64(scale))
	var reciprocal float32
	if scale != 0 {
		reciprocal = 1 / scale
	}
	for i, value := range values {
		// The outer conversion keeps the product from being fused with a sum.
		steps := float32(float32(value) * reciprocal)
		if typ == q8 {
			block[2+i] = byte(int8(math.Round(float64(steps))))
		} else {
			block[2+i%16] |= byte(min(15, int(steps+8.5))) << (i / 16 * 4)
		}
	}
}

// eachIndex calls visit with every index of a shape, in row-major order.
func eachIndex(shape []int, visit func(index []int)) {
	if slices.Contains(shape, 0) {
		return
	}
	index := make([]int, len(shape))
	for more := true; more; {
		visit(index)
		more = false
		for axis, size := range slices.Backward(shape) {
			index[axis] = (index[axis] + 1) % size
			if more = index[axis] != 0; more {
				break
			}
		}
	}
}

// spreadIndex sets the last indices of own, for a shape that spreads over whole by division.
func spreadIndex(own, shape, index, whole []int) {
	for back := 1; back <= len(shape); back++ {
		own[len(shape)-back] = index[len(index)-back] / (whole[len(whole)-back] / shape[len(shape)-back])
	}
}
