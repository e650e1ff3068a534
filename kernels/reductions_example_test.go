package kernels_test

import (
	"context"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func ExampleTopK() {
	dev, err := jit.Open(jit.Options{})
	stopOn(err)
	tensor := func(typ kernels.Type, shape ...int) kernels.Tensor {
		t, err := kernels.New(dev, typ, shape...)
		stopOn(err)
		return t
	}

	x, err := kernels.Upload(dev, kernels.F32, []float32{1, 7, 7, 6, 2, 4}, 2, 3)
	stopOn(err)
	totals, best := tensor(kernels.F32, 3), tensor(kernels.I32, 2)
	values, indices := tensor(kernels.F32, 2, 2), tensor(kernels.I32, 2, 2)
	b := dev.Batch()
	kernels.Sum(b, totals, x, 0)            // [7 9 11]
	kernels.ArgMax(b, best, x, -1)          // [1 0]
	kernels.TopK(b, values, indices, x, -1) // [7 7 6 4] and [1 2 0 2]
	kernels.CumSum(b, x, x, -1)             // [1 8 15 6 8 12]
	stopOn(b.Submit())

	for _, t := range []kernels.Tensor{totals, values, x} {
		result, err := kernels.Read[float32](context.Background(), t)
		stopOn(err)
		fmt.Println(result)
	}
	for _, t := range []kernels.Tensor{best, indices} {
		result, err := kernels.Read[int32](context.Background(), t)
		stopOn(err)
		fmt.Println(result)
	}
	stopOn(dev.Close())
	// Output:
	// [7 9 11]
	// [7 7 6 4]
	// [1 8 15 6 8 12]
	// [1 0]
	// [1 2 0 2]
}
