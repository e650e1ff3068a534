package tuning

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

func bytesOf(values []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func TestOutputsCompareByType(t *testing.T) {
	module, err := wgsl.Parse(`struct Item { value: f32, index: u32 }
@group(0) @binding(0) var<storage, read_write> items: array<Item>;
@compute @workgroup_size(1) fn main() { items[0].index = 1; }`)
	if err != nil {
		t.Fatal(err)
	}
	views := []View{{0, 48, module.EntryPoints[0].Bindings[0].Type}}
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	want := []float32{1, 1, 0, 1, -1e30, 1, nan, 1, inf, 1, 2, 1}
	for _, test := range []struct {
		at    int
		value float32
		same  bool
	}{
		{0, 1.00001, true}, {0, 1.01, false}, {0, nan, false},
		{1, 1.0000001, false}, // an integer
		{2, 1e-6, true}, {2, 0.1, false},
		{6, -nan, true}, {6, 0, false},
		{8, 1e38, false}, {8, -inf, false},
	} {
		got := slices.Clone(want)
		got[test.at] = test.value
		if at := FirstDifference(bytesOf(want), bytesOf(got), views, 0); (at < 0) != test.same {
			t.Errorf("%v for %v: the difference is at %d", test.value, want[test.at], at)
		}
	}
}
