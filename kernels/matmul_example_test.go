package kernels_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func ExampleMulMat() {
	dev, err := jit.Open(jit.Options{})
	stopOn(err)
	const m, n, k = 2, 3, 32
	values := slices.Concat(slices.Repeat([]float32{1}, k), slices.Repeat([]float32{-2}, k))

	weights, err := kernels.Upload(dev, kernels.Q4_0, values, m, k)
	stopOn(err)
	x, err := kernels.Upload(dev, kernels.F32, slices.Repeat([]float32{0.5}, n*k), n, k)
	stopOn(err)
	y, err := kernels.New(dev, kernels.F32, n, m)
	stopOn(err)
	b := dev.Batch()
	kernels.MulMat(b, y, weights, x)
	stopOn(b.Submit())

	result, err := kernels.Read[float32](context.Background(), y)
	stopOn(err)
	fmt.Println(result)
	stopOn(dev.Close())
	// Output: [16 -32 16 -32 16 -32]
}

func ExampleGetRows() {
	dev, err := jit.Open(jit.Options{})
	stopOn(err)
	table, err := kernels.Upload(dev, kernels.F16, []float32{0, 1, 10, 11, 20, 21}, 3, 2)
	stopOn(err)
	tokens, err := kernels.Upload(dev, kernels.I32, []int32{2, 0}, 2)
	stopOn(err)
	rows, err := kernels.New(dev, kernels.F32, 2, 2)
	stopOn(err)
	b := dev.Batch()
	kernels.GetRows(b, rows, table, tokens)
	stopOn(b.Submit())

	result, err := kernels.Read[float32](context.Background(), rows)
	stopOn(err)
	fmt.Println(result)
	stopOn(dev.Close())
	// Output: [20 21 0 1]
}
