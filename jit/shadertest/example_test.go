package shadertest_test

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit/shadertest"
)

func TestLength(t *testing.T) {
	got := shadertest.Call[float32](t, "testdata/shapes.wgsl", "length_of", [2]float32{3, 4})
	if got < 4.999 || got > 5.001 {
		t.Errorf("got %v, want 5", got)
	}
}
