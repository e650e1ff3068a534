package kernels

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const blockLength = 32

func TestBlockLayouts(t *testing.T) {
	values := make([]float32, blockLength)
	values[0], values[1], values[2], values[16] = 127, 2.5, -2.5, -63.5
	for typ, want := range map[Type][]byte{
		Q8_0: slices.Concat([]byte{0x00, 0x3c, 127, 3, 0xfd}, make([]byte, 13), []byte{0xc0}, make([]byte, 15)),
		Q4_0: slices.Concat([]byte{0xf0, 0xcb, 0xc0}, bytes.Repeat([]byte{0x88}, 15)),
	} {
		got, err := Quantize(typ, values)
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got % x (%v), want % x", typ, got, err, want)
		}
		decoded, err := Dequantize(typ, want)
		if err != nil || decoded[0] != 127 || decoded[3] != 0 || math.Abs(float64(decoded[16])+63.5) > 0.5 {
			t.Errorf("%s decodes to %v (%v)", typ, decoded, err)
		}
	}
}

func TestQuantizeRefuses(t *testing.T) {
	block := func(value float64) []float32 { return append(make([]float32, 2*blockLength-1), float32(value)) }
	for want, values := range map[string][]float32{
		"value 63 is NaN": block(math.NaN()), "value 63 is -Inf": block(math.Inf(-1)), "1e+07, which": block(1e7), "whole blocks": {1},
	} {
		for _, typ := range []Type{Q8_0, Q4_0} {
			_, err := Quantize(typ, values)
			expectMessage(t, err, want)
		}
	}
	_, err := Quantize(F16, nil)
	expectMessage(t, err, "not a quantized type")
	_, err = Quantize(Q4_K, make([]float32, 256))
	expectMessage(t, err, "give its blocks as bytes")
	_, err = Dequantize(Q4_0, make([]byte, 19))
	expectMessage(t, err, "not whole q4_0 blocks")
}

func TestQuantizedViewsAreWrittenAndRead(t *testing.T) {
	const rows, columns = 19, 96
	dev, random := openDevice(t), rand.New(rand.NewPCG(1, 2))
	for _, typ := range []Type{Q8_0, Q4_0} {
		whole, err := New(dev, typ, rows, columns)
		if err != nil {
			t.Fatal(err)
		}
		mirror := make([]byte, typ.Bytes(rows*columns))
		// All of it, whole groups, parts of groups, and parts of rows.
		for _, part := range [][4]int{{0, rows, 0, columns}, {8, 16, 0, columns}, {0, 1, 0, columns}, {0, rows - 1, 0, columns}, {3, 9, 32, 64}} {
			view := whole.Slice(0, part[0], part[1]).Slice(1, part[2], part[3])
			values := make([]float32, view.Len())
			for i := range values {
				values[i] = float32(random.NormFloat64())
			}
			if err := Write(view, values); err != nil {
				t.Fatal(err)
			}
			blocks, _ := Quantize(typ, values)
			for i, row := range slices.Collect(slices.Chunk(blocks, typ.Bytes(part[3]-part[2]))) {
				copy(mirror[typ.Bytes((part[0]+i)*columns+part[2]):], row)
			}
			for x, want := range map[Tensor][]byte{view: blocks, whole: mirror} {
				if got, err := Read[byte](t.Context(), x); err != nil || !bytes.Equal(got, want) {
					t.Errorf("after writing %v of %s, %s reads wrong (%v)", part, whole, x, err)
				}
			}
			decoded, _ := Dequantize(typ, blocks)
			if err := ReadInto(t.Context(), view, values); err != nil || !slices.Equal(values, decoded) {
				t.Errorf("%s decodes wrong (%v)", view, err)
			}
			expectMessage(t, ReadInto(t.Context(), view, values[1:]), "values of float32, not")
		}
		expectMessage(t, whole.Strided(columns, []int{rows, columns}, []int{columns, 1}).Err(), "reaches element")
	}
}

// The bytes are those of ggml's quantize_row_q8_0_ref and quantize_row_q4_0_ref. Dividing by the
// scale, or fusing the product with the sum that rounds it, gives others.
func TestQuantizeRoundsAsGGMLDoes(t *testing.T) {
	negativeZero := float32(math.Copysign(0, -1))
	for _, c := range []struct {
		typ    Type
		values []float32
		want   []byte
	}{
		{Q8_0, []float32{18, -9}, []byte{0x89, 0x30, 0x7f, 0xc0}},
		{Q4_0, []float32{112, 77}, []byte{0x00, 0xcb, 0x80, 0x82}},
		{Q4_0, []float32{48, 27}, []byte{0x00, 0xc6, 0x80, 0x84}},
		{Q4_0, []float32{negativeZero, 0}, []byte{0x00, 0x80, 0x88, 0x88}},
		{Q4_0, []float32{1e-40, 0}, []byte{0x00, 0x80, 0x00, 0x00}},
	} {
		got, err := Quantize(c.typ, append(c.values, make([]float32, blockLength-len(c.values))...))
		if err != nil || !bytes.HasPrefix(got, c.want) {
			t.Errorf("%v as %s is % x (%v), want % x first", c.values, c.typ, got, err, c.want)
		}
	}
}
