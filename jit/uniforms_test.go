package jit_test

import (
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

// The lavapipe that cuts loops would compile this shader again at each launch, and keep every copy.
func TestUniformsAreStorageOnlyOnOldLavapipe(t *testing.T) {
	f := newFixture(t, jit.Options{})
	k := f.Kernel(`@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var < /* the count */ uniform> amount: u32;
fn load(from_: ptr<uniform, u32>) -> u32 { return *from_; }
@compute @workgroup_size(1) fn main() { for (var i = 0u; i < load(&amount); i++) { data[0] += 2u; } }`)
	if strings.Contains(k.Code(), "uniform") == f.cutsLoops() {
		t.Errorf("on %s, the code is\n%s", f.Info().Adapter, k.Code())
	}
	data, b := f.Buffer(4), f.Batch()
	for _, amount := range []uint32{3, 40} {
		b.Dispatch(k, jit.Groups(1), jit.Args{"data": data, "amount": amount})
	}
	f.Check(b.Submit())
	if got, err := jit.Read[uint32](t.Context(), data); err != nil || got[0] != 86 {
		t.Errorf("got %v (%v), want 86", got, err)
	}
}
