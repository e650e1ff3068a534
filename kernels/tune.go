package kernels

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/matmul"
)

// TuneMulMat times other tile sizes for [MulMat] of these tensors, and stores the fastest.
// Products of the same types and of similar sizes then use it, in later runs too.
// The inputs should hold real data. No tensor changes. progress may be nil.
func TuneMulMat(ctx context.Context, dst, weights, x Tensor, progress func(jit.Trial)) (*jit.Tuning, error) {
	return product(dst, weights, x, matmul.RoundIfLarge).Tune(ctx, progress)
}

// Tune runs [TuneMulMat] on the products of a typical language model: each type of weights,
// against one vector and against many. It calls progress, if set, after each.
func Tune(ctx context.Context, dev *jit.Device, progress func(name string, t *jit.Tuning)) error {
	side, batch := 4096, 512
	if dev.Info().Software {
		side, batch = 256, 64
	}
	values := make([]float32, side*side)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range values {
		values[i] = 2*random.Float32() - 1
	}
	for _, typ := range []Type{F32, F16, Q8_0, Q4_0} {
		for _, columns := range []int{1, batch} {
			tuning, err := tuneSquare(ctx, dev, typ, values, side, columns)
			if err != nil {
				return err
			}
			if progress != nil {
				progress(fmt.Sprintf("%s(weights=%s,m=%d,n=%d,k=%[3]d)", OpMulMat, typ, side, columns), tuning)
			}
		}
	}
	return nil
}

func tuneSquare(ctx context.Context, dev *jit.Device, typ Type, values []float32, side, columns int) (*jit.Tuning, error) {
	weights, weightsErr := Upload(dev, typ, values, side, side)
	defer weights.discard()
	x, xErr := Upload(dev, F32, values[:columns*side], columns, side)
	defer x.discard()
	dst, dstErr := New(dev, F32, columns, side)
	defer dst.discard()
	if err := errors.Join(weightsErr, xErr, dstErr); err != nil {
		return nil, err
	}
	return TuneMulMat(ctx, dst, weights, x, nil)
}

// discard releases a temporary tensor. That fails only if the device closed, which freed it.
func (t Tensor) discard() { _ = t.Release() }
