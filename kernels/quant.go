package kernels

import (
	byteorder "encoding/binary"
	"fmt"
	"math"

	"github.com/x448/float16"
)

// On the device, blocks lie in groups: their scales, then their values. That aligns every block's
// values for 16-byte loads, and keeps a range of rows in one range of bytes.
// shaders/include/blocks.wgsl reads this layout.
const (
	blockLength = 32
	scaleBytes  = 2
	groupBlocks = 8
	groupLength = groupBlocks * blockLength
)

// Quantize encodes values as Q8_0 or Q4_0, in ggml's block layout. Their number is a multiple of 32.
// It refuses a value that the type can't hold: a NaN, or one so large that its scale overflows.
func Quantize(typ Type, values []float32) ([]byte, error) {
	if !typ.quantized() {
		return nil, fmt.Errorf("%s is not a quantized type", typ)
	}
	if len(values)%blockLength != 0 {
		return nil, fmt.Errorf("%d values are not whole blocks of %d", len(values), blockLength)
	}
	data, size := make([]byte, typ.Bytes(len(values))), typ.Bytes(blockLength)
	for at, block := 0, data; at < len(values); at, block = at+blockLength, block[size:] {
		source := (*[blockLength]float32)(values[at:])
		extreme := extremeOf(source)
		var scale float32
		if typ == Q8_0 {
			scale = encodeQ8(block[scaleBytes:], source, source[extreme])
		} else {
			scale = encodeQ4(block[scaleBytes:], source, source[extreme])
		}
		half := float16.Fromfloat32(scale)
		if !half.IsFinite() {
			return nil, fmt.Errorf("value %d is %v, which %s can't hold", at+extreme, source[extreme], typ)
		}
		byteorder.LittleEndian.PutUint16(block, half.Bits())
	}
	return data, nil
}

// extremeOf returns the index of the first value of the largest magnitude. A NaN counts as largest.
func extremeOf(values *[blockLength]float32) (index int) {
	var largest uint32
	for i, value := range values {
		if magnitude := math.Float32bits(value) << 1; magnitude > largest {
			index, largest = i, magnitude
		}
	}
	return index
}

func encodeQ8(out []byte, values *[blockLength]float32, extreme float32) (scale float32) {
	if scale = float32(math.Abs(float64(extreme))) / 127; scale != 0 {
		for i, value := range values {
			steps := float64(value / scale)
			out[i] = byte(int32(steps + math.Copysign(0.5, steps)))
		}
	}
	return scale
}

func encodeQ4(out []byte, values *[blockLength]float32, extreme float32) (scale float32) {
	scale = extreme / -8
	nibble := func(value float32) byte {
		if scale == 0 {
			return 8
		}
		return byte(min(15, int32(value/scale+8.5)))
	}
	for i := range blockLength / 2 {
		out[i] = nibble(values[i]) | nibble(values[i+blockLength/2])<<4
	}
	return scale
}

// Dequantize decodes Q8_0 or Q4_0 data in ggml's block layout.
func Dequantize(typ Type, data []byte) ([]float32, error) {
	if !typ.quantized() {
		return nil, fmt.Errorf("%s is not a quantized type", typ)
	}
	size := typ.Bytes(blockLength)
	if len(data)%size != 0 {
		return nil, fmt.Errorf("%d bytes are not whole %s blocks of %d", len(data), typ, size)
	}
	values := make([]float32, len(data)/size*blockLength)
	for out := values; len(data) > 0; out, data = out[blockLength:], data[size:] {
		scale := float16.Frombits(byteorder.LittleEndian.Uint16(data)).Float32()
		for i, bits := range data[scaleBytes:size] {
			if typ == Q8_0 {
				out[i] = scale * float32(int8(bits))
			} else {
				out[i], out[i+blockLength/2] = scale*float32(int(bits&15)-8), scale*float32(int(bits>>4)-8)
			}
		}
	}
	return values, nil
}

// eachBlockPart pairs the scale and the values of every block of plain, in ggml's layout, with
// their places in grouped, in the device's.
func eachBlockPart(typ Type, plain, grouped []byte, visit func(plain, grouped []byte)) {
	size := typ.Bytes(blockLength)
	for i := range len(plain) / size {
		block, group, slot := plain[i*size:][:size], grouped[i/groupBlocks*groupBlocks*size:], i%groupBlocks
		visit(block[:scaleBytes], group[slot*scaleBytes:])
		visit(block[scaleBytes:], group[groupBlocks*scaleBytes+slot*(size-scaleBytes):])
	}
}

// byteRange returns the bytes of a buffer that hold span elements from first.
func (t Type) byteRange(first, span int) (offset, size int64) {
	if t.quantized() {
		skipped := first % groupLength
		first, span = first-skipped, divideUp(skipped+span, groupLength)*groupLength
	}
	return int64(t.Bytes(first)), int64(t.Bytes(span))
}

// bufferBytes returns the size of a buffer that holds n elements.
func (t Type) bufferBytes(n int) int64 {
	_, size := t.byteRange(0, n)
	return size
}
