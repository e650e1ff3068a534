package formats

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDescriptorsFitTheDeviceLayout(t *testing.T) {
	for _, typ := range All() {
		f := typ.Format()
		if !typ.Quantized() {
			continue
		}
		if typ.Bytes(typ.GroupLength())%16 != 0 || f.BlockLength%f.PieceLength != 0 || f.decode == nil {
			t.Errorf("%s needs groups of whole chunks, blocks of whole pieces and a decoder: %+v", typ, f)
		}
		include, err := Shaders.ReadFile("shaders/" + f.Name + ".wgsl")
		if err != nil {
			t.Fatal(err)
		}
		for name, value := range map[string]any{"BLOCK_LENGTH": f.BlockLength, "GROUPED": f.Grouped, "CHUNKS": f.BlockBytes / 16, "PIECE": f.PieceLength} {
			if line := fmt.Sprintf("#define %s_%s %v\n", name, typ.Macro(), value); !bytes.Contains(include, []byte(line)) {
				t.Errorf("the include of %s lacks %q", typ, line)
			}
		}
	}
}

func randomBlocks(typ Type, blocks int) []byte {
	data := make([]byte, blocks*typ.Format().BlockBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	return data
}

func TestBlocksComeBackFromTheDeviceLayout(t *testing.T) {
	for _, typ := range slices.DeleteFunc(All(), func(t Type) bool { return !t.Quantized() }) {
		for _, blocks := range []int{1, 8, 11} {
			ggml := randomBlocks(typ, blocks)
			device, back := make([]byte, typ.BufferBytes(blocks*typ.BlockLength())), make([]byte, len(ggml))
			typ.ToDevice(device, ggml)
			if typ.FromDevice(back, device); !bytes.Equal(back, ggml) {
				t.Errorf("%d blocks of %s changed", blocks, typ)
			}
		}
	}
}

// Each sum is the CRC-32 of the f32 values that ggml's dequantize_row function gives for the same bytes.
func TestKQuantsDecodeAsGGMLDoes(t *testing.T) {
	for typ, want := range map[Type]uint32{Q4_K: 0xe63831cf, Q6_K: 0x2c7307fb} {
		data := make([]byte, 4*typ.Format().BlockBytes)
		for i := range data {
			data[i] = byte(i*i*7 + i/3)
		}
		values, err := typ.Dequantize(data)
		bits, _ := binary.Append(nil, binary.LittleEndian, values)
		if got := crc32.ChecksumIEEE(bits); err != nil || got != want {
			t.Errorf("%s: got %#x (%v), want %#x", typ, got, err, want)
		}
	}
}

func BenchmarkToDevice(b *testing.B) {
	for _, typ := range slices.DeleteFunc(All(), func(t Type) bool { return !t.Quantized() }) {
		b.Run(typ.String(), func(b *testing.B) {
			ggml := randomBlocks(typ, 4096)
			device := make([]byte, len(ggml))
			b.SetBytes(int64(len(ggml)))
			for b.Loop() {
				typ.ToDevice(device, ggml)
			}
		})
	}
}
