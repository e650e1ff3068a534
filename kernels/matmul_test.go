package kernels

import (
	"errors"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

func TestMulMatOfAVector(t *testing.T) {
	dev := openDevice(t)
	dst, b := counting(t, dev, F16, 2, 2), dev.Batch()
	MulMat(b, dst, counting(t, dev, F32, 2, 2, 3), counting(t, dev, BF16, 3))
	if err := b.Submit(); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, dst, 5, 14, 23, 32)
}

func TestProductsAndRowsRefuseBadOperands(t *testing.T) {
	dev := openDevice(t)
	of := func(typ Type, shape ...int) Tensor {
		x, err := New(dev, typ, shape...)
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
	for _, c := range []struct {
		record    func(b *jit.Batch, dst, a, c Tensor)
		dst, a, c Tensor
		want      string
	}{
		{MulMat, of(F32, 2, 3), of(F32, 3, 4), of(F32, 2, 5), "last axes of the same size"},
		{MulMat, of(F32, 3, 2), of(F32, 3, 4), of(F32, 2, 4), "must be [2 3]"},
		{MulMat, of(F32, 3, 1, 1), of(F32, 2, 1, 4), of(F32, 3, 1, 4), "must divide"},
		{MulMat, of(F32, 4, 1, 1), of(F32, 1, 4), of(F32, 2, 1, 4), "the destination's, or 1"},
		{MulMat, of(F32, 1, 1), of(F32, 1, 32), of(Q8_0, 1, 32), "the others a float type"},
		{MulMat, of(F32, 1, 1), Tensor{}, of(F32, 1, 1), "no tensor"},
		{GetRows, of(F32, 2, 3), of(F32, 5, 4), of(I32, 2), "rows as long"},
		{GetRows, of(F32, 2, 4), of(F32, 5, 4), of(I32, 3), "without its last axis"},
		{GetRows, of(F32, 3, 1, 4), of(F32, 2, 5, 4), of(I32, 3, 1), "must divide"},
		{GetRows, of(F32, 2, 4), of(F32, 5, 4), of(F32, 2), "i32, u32 or i64"},
		{GetRows, of(F32, 2, 4), of(I32, 5, 4), of(I32, 2), "keeps the type"},
		{SetRows, of(F32, 2, 5, 4), of(F32, 3, 1, 4), of(I32, 1), "only in its number of rows"},
		{SetRows, of(F32, 5, 4), of(F32, 2, 4), of(I32, 3), "one for each row"},
	} {
		b := dev.Batch()
		c.record(b, c.dst, c.a, c.c)
		expectMessage(t, b.Submit(), c.want)
	}
}

func TestABadIndexIsReportedInEachRun(t *testing.T) {
	dev := openDevice(t)
	indices, err := Upload(dev, I64, []int64{1, 7}, 2)
	dst, b := counting(t, dev, F32, 2, 1), dev.Batch()
	b.Fail(err)
	GetRows(b, dst, counting(t, dev, F32, 3, 1), indices)
	program, err := b.Record()
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		err := program.Run()
		if _, readErr := Read[float32](t.Context(), dst); err != nil || !errors.Is(readErr, ErrIndexOutOfRange) {
			t.Errorf("got %v and %v", err, readErr)
		}
		if err := jit.TakeFaults(t.Context(), dst.Buffer()); !errors.Is(err, ErrIndexOutOfRange) {
			t.Errorf("took %v", err)
		}
		expectFloats(t, dst, 1, 1)
	}
}

func TestATunedProductIsTheSame(t *testing.T) {
	dev := openDevice(t)
	weights, x := counting(t, dev, F16, 40, 32), counting(t, dev, F32, 1, 32)
	multiply := func() []float32 {
		dst, b := counting(t, dev, F32, 1, 40), dev.Batch()
		MulMat(b, dst, weights, x)
		submitErr := b.Submit()
		got, err := Read[float32](t.Context(), dst)
		if err = errors.Join(submitErr, err); err != nil {
			t.Fatal(err)
		}
		return got
	}
	want := multiply()
	tuning, err := TuneMulMat(t.Context(), counting(t, dev, F32, 1, 40), weights, x, nil)
	if err != nil || len(tuning.Trials) < 2 {
		t.Fatalf("got %+v, %v", tuning, err)
	}
	// Each candidate was compared with the default, on the grid that its own sizes call for.
	for _, trial := range tuning.Trials {
		if trial.Err != nil {
			t.Errorf("%v: %v", trial.Params, trial.Err)
		}
	}
	if got := multiply(); !slices.Equal(got, want) {
		t.Errorf("with %v the product is %v, want %v", tuning.Best.Params, got, want)
	}
}

func BenchmarkRecordMulMat(b *testing.B) {
	dev := openDevice(b)
	dst, weights, x := counting(b, dev, F32, 1, 64), counting(b, dev, Q4_0, 64, 256), counting(b, dev, F32, 1, 256)
	b.ReportAllocs()
	for b.Loop() {
		batch := dev.Batch()
		for range 100 {
			MulMat(batch, dst, weights, x)
		}
		batch.Defer(failing{errors.ErrUnsupported})
		if err := batch.Submit(); !errors.Is(err, errors.ErrUnsupported) {
			b.Fatal(err)
		}
	}
}
