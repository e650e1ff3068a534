package kernels

import (
	"context"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/transfer"
)

// Element is a Go type that tensors are written from and read into, in row-major order:
//
//   - float32 for any float or quantized tensor, converted;
//   - uint16 for the bits of f16 and bf16;
//   - int16, int32, int64 and uint32 for their own types;
//   - byte for the little-endian bytes of any tensor, with a quantized one in ggml's block layout.
type Element interface {
	~float32 | ~uint16 | ~int16 | ~int32 | ~int64 | ~uint32 | ~byte
}

// Upload returns a new dense tensor that holds values.
func Upload[T Element](d *jit.Device, typ Type, values []T, shape ...int) (Tensor, error) {
	t, err := transfer.Upload(d, formats.Type(typ), values, shape...)
	return Tensor{t}, err
}

// Write replaces the elements of t, after work already submitted.
func Write[T Element](t Tensor, values []T) error { return transfer.Write(t.view.Now(), values) }

// Read waits for submitted work and returns the elements of t.
func Read[T Element](ctx context.Context, t Tensor) ([]T, error) {
	return transfer.Read[T](ctx, t.view.Now())
}

// ReadInto is [Read] into a slice of just that length, which spares the allocation.
func ReadInto[T Element](ctx context.Context, t Tensor, values []T) error {
	return transfer.ReadInto(ctx, t.view.Now(), values)
}
