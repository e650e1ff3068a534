package kernels

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/fusion"
	"github.com/prewgsl/prewgsl/kernels/internal/matmul"
)

// MulMat records dst[..., n, m] = the sum over k of weights[..., m, k] * x[..., n, k].
//
// The weights have a float or quantized type, and x and dst a float type. Sums are in f32.
// Each leading axis of the weights divides that of dst, and spreads over it: two matrices against
// four are used in the order 0, 0, 1, 1. Each leading axis of x is that of dst, or 1.
// If x is a vector, dst needs no axis for n.
//
// On a device with subgroup matrices, a large product with f16 or quantized weights rounds its
// inputs to the 11 significant bits of an f16. See [MulMatExact] and [MulMatRounded].
func MulMat(b *jit.Batch, dst, weights, x Tensor) {
	fusion.Add(b, product(dst, weights, x, matmul.RoundIfLarge))
}

// MulMatExact is [MulMat] that never rounds its inputs.
func MulMatExact(b *jit.Batch, dst, weights, x Tensor) {
	fusion.Add(b, product(dst, weights, x, matmul.RoundNever))
}

// MulMatRounded is [MulMat] that may round its inputs whatever the type of the weights.
// Rows are scaled first, so no value becomes infinite for being outside the range of an f16.
func MulMatRounded(b *jit.Batch, dst, weights, x Tensor) {
	fusion.Add(b, product(dst, weights, x, matmul.RoundAlways))
}

func product(dst, weights, x Tensor, r matmul.Rounding) *matmul.Product {
	return &matmul.Product{Call: matmul.Kind.Of(dst.view, weights.view, x.view), Rounding: r}
}
