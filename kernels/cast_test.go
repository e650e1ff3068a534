package kernels

import (
	"errors"
	"math"
	"slices"
	"testing"
)

// A fused copy becomes an expression, so the two must agree.
func TestACopyToIntegersClampsAsAnExpressionDoes(t *testing.T) {
	dev := openDevice(t)
	x, err := Upload(dev, F32, []float32{float32(math.NaN()), 3e9, -3e9, float32(math.Inf(1)), -1.9}, 5)
	b, copied, computed := dev.Batch(), zerosOn(t, dev)(I32, 5), zerosOn(t, dev)(I32, 5)
	Copy(b, copied, x)
	Eval(b, computed, "x", Operands{"x": x})
	if err := errors.Join(err, b.Submit()); err != nil {
		t.Fatal(err)
	}
	for _, result := range []Tensor{copied, computed} {
		if got, err := Read[int32](t.Context(), result); err != nil || !slices.Equal(got, []int32{0, math.MaxInt32, math.MinInt32, math.MaxInt32, -1}) {
			t.Errorf("got %v (%v)", got, err)
		}
	}
}
