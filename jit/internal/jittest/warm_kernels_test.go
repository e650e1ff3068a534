package jittest

import (
	"errors"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func TestWarmStartCoversTheKernels(t *testing.T) {
	opts := jit.Options{CacheDir: t.TempDir()}
	misses := func() int64 {
		dev, err := jit.Open(opts)
		if err != nil {
			t.Fatal(err)
		}
		warmErr := dev.WarmStart(t.Context(), "test", kernels.Templates()...)()
		warmed := dev.Stats().Misses

		x, xErr := kernels.Upload(dev, kernels.F32, slices.Repeat([]float32{1}, 64*64), 64, 64)
		y, yErr := kernels.New(dev, kernels.F32, 64, 64)
		b := dev.Batch()
		kernels.Dup(b, y, x.Permute(1, 0))
		kernels.Add(b, x, x, y)
		kernels.MulMat(b, y, x, x)
		kernels.Eval(b, x, "silu(y) - row_mean(y)", kernels.Operands{"y": y})
		if err := errors.Join(warmErr, xErr, yErr, b.Submit(), dev.Close()); err != nil {
			t.Fatal(err)
		}
		return dev.Stats().Misses - warmed
	}
	if first, second := misses(), misses(); first < 4 || second != 0 {
		t.Errorf("%d variants were compiled on demand in the first run, and %d in the second", first, second)
	}
}
