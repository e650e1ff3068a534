package kernels

import (
	"errors"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

// zerosOn returns a function that makes tensors of zeros.
func zerosOn(t *testing.T, dev *jit.Device) func(typ Type, shape ...int) Tensor {
	return func(typ Type, shape ...int) Tensor {
		t.Helper()
		x, err := New(dev, typ, shape...)
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
}

func TestReductionsRefuse(t *testing.T) {
	dev := openDevice(t)
	of := zerosOn(t, dev)
	x := of(F32, 3, 5)
	for want, record := range map[string]func(*jit.Batch){
		"sum: f32[3 5] has no axis 2":     func(b *jit.Batch) { Sum(b, of(F32, 3), x, 2) },
		"ARGMAX: f32[3 5] has no axis -3": func(b *jit.Batch) { ArgMax(b, of(I32, 3), x, -3) },
		"CUMSUM: f32[] has no axis 0":     func(b *jit.Batch) { CumSum(b, of(F32), of(F32), 0) },
		"without axis 0":                  func(b *jit.Batch) { Mean(b, of(F32, 3), x, 0) },
		"without axis 1":                  func(b *jit.Batch) { Max(b, x, x, 1) },
		"without axis -1":                 func(b *jit.Batch) { ArgMin(b, of(I32, 1, 3), x, -1) },
		"no tensor":                       func(b *jit.Batch) { Sum(b, x, Tensor{}, 0) },
		"no elements to reduce":           func(b *jit.Batch) { Min(b, of(F32, 3), of(F32, 3, 0), 1) },
		"no elements to choose from":      func(b *jit.Batch) { ArgMax(b, of(I32, 3), of(F32, 3, 0), 1) },
		"indices are i32 or u32":          func(b *jit.Batch) { ArgMax(b, of(F32, 3), x, 1) },
		"2^31 elements":                   func(b *jit.Batch) { ArgMax(b, of(I32), x.Strided(0, []int{1 << 31}, []int{0}), 0) },
		"the type of the source":          func(b *jit.Batch) { TopK(b, of(F16, 3, 2), of(I32, 3, 2), x, 1) },
		"with k as the size of axis 0":    func(b *jit.Batch) { TopK(b, of(F32, 3, 2), of(I32, 3, 2), x, 0) },
		"fewer elements than the 6":       func(b *jit.Batch) { TopK(b, of(F32, 3, 6), of(I32, 3, 6), x, 1) },
		"share memory": func(b *jit.Batch) {
			both := of(I32, 3)
			TopK(b, both.Slice(0, 0, 2), both.Slice(0, 1, 3), of(I32, 5), 0)
		},
		"sums floats into a float type": func(b *jit.Batch) { CumSum(b, of(I32, 3, 5), x, 1) },
		"needs the shape of the source": func(b *jit.Batch) { CumSum(b, of(F32, 5, 3), x, 1) },
	} {
		b := dev.Batch()
		record(b)
		expectMessage(t, b.Submit(), want)
	}
}

func TestASumOfNothingIsZero(t *testing.T) {
	dev := openDevice(t)
	b, sums := dev.Batch(), counting(t, dev, F32, 3)
	Sum(b, sums, zerosOn(t, dev)(F32, 0, 3), 0)
	if err := b.Submit(); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, sums, 0, 0, 0)

	sums = counting(t, dev, F32, 3)
	Sum(b, sums, counting(t, dev, F32, 2, 3).Prefix(0, jit.NewVar[uint32](0)), 0)
	recordAndRun(t, b)
	expectFloats(t, sums, 0, 0, 0)
}

func TestReductionsFollowAPrefix(t *testing.T) {
	dev := openDevice(t)
	of, length := zerosOn(t, dev), jit.NewVar[uint32](4)
	x, sums, best, asFloats := counting(t, dev, F32, 4, 2).Prefix(0, length), of(F32, 2), of(I32, 2), of(F32, 2)
	b := dev.Batch()
	Sum(b, sums, x, 0)
	ArgMax(b, best, x, 0)
	Copy(b, asFloats, best)
	program, err := b.Record()
	length.Set(3)
	if err := errors.Join(err, program.Run()); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, sums, 6, 9)
	expectFloats(t, asFloats, 2, 2)
}

func TestASumOfIntegersIntoFloatsDoesNotWrap(t *testing.T) {
	dev := openDevice(t)
	x, err := Upload(dev, I32, []int32{2e9, 2e9 + 1, 2e9, -2e9}, 2, 2)
	b, sum := dev.Batch(), zerosOn(t, dev)(F32, 2)
	Sum(b, sum, x, 0)
	if err := errors.Join(err, b.Submit()); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, sum, 4e9, 1)
}
