package formats

import (
	"bytes"
	"fmt"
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

// The sizes are those of ggml's q4_0, q6_K and q4_K.
func TestBlocksLieInWholeChunksOnTheDevice(t *testing.T) {
	const blocks, block = 11, 9
	for _, c := range []struct {
		format      Format
		scale, rest int // where the block's scale and its first other byte go
	}{
		{Format{BlockBytes: 18, Grouped: true}, 8*18 + 2, 8*18 + 16 + 16},
		{Format{BlockBytes: 210, Grouped: true, ScaleAt: 208}, 8*210 + 2, 8*210 + 16 + 208},
		{Format{BlockBytes: 144}, block * 144, block*144 + 2},
	} {
		f := c.format
		ggml, device := make([]byte, blocks*f.BlockBytes), make([]byte, 2*groupBlocks*f.BlockBytes)
		_, _ = rand.NewChaCha8([32]byte{}).Read(ggml) // never fails
		f.pairParts(ggml, device, func(ggml, device []byte) { copy(device, ggml) })
		own := ggml[block*f.BlockBytes:][:f.BlockBytes]
		scale, rest := own[f.ScaleAt:][:scaleBytes], slices.Concat(own[:f.ScaleAt], own[f.ScaleAt+scaleBytes:])
		if !bytes.HasPrefix(device[c.scale:], scale) || !bytes.HasPrefix(device[c.rest:], rest) {
			t.Errorf("a block of %d bytes is not at %d and %d", f.BlockBytes, c.scale, c.rest)
		}
	}
}
