package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func stopOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	dev, err := jit.Open(jit.Options{})
	stopOn(err)

	a, err := kernels.Upload(dev, kernels.F32, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	stopOn(err)
	bias, err := kernels.Upload(dev, kernels.F32, []float32{10, 20, 30}, 3)
	stopOn(err)
	half, err := kernels.New(dev, kernels.F16, 3, 2)
	stopOn(err)

	b := dev.Batch()
	kernels.Add(b, a, a, bias)
	kernels.Copy(b, half, a.Permute(1, 0))
	stopOn(b.Submit())
	values, err := kernels.Read[float32](ctx, half)
	stopOn(err)

	fmt.Println(values)
	stopOn(dev.Close())
	// Output: [11 14 22 25 33 36]
}

func ExampleEval() {
	dev, err := jit.Open(jit.Options{})
	stopOn(err)
	x, err := kernels.Upload(dev, kernels.F32, []float32{1, 2, 3, 10, 20, 60}, 2, 3)
	stopOn(err)

	b := dev.Batch()
	kernels.Eval(b, x, "relu(x - row_min(x) - margin)", kernels.Operands{"x": x, "margin": 0.5})
	stopOn(b.Submit())

	values, err := kernels.Read[float32](context.Background(), x)
	stopOn(err)
	fmt.Println(values)
	stopOn(dev.Close())
	// Output: [0 0.5 1.5 0 9.5 49.5]
}

func ExampleSupports() {
	fmt.Println(kernels.Supports(kernels.OpCopy, kernels.F16, kernels.F32))
	fmt.Println(kernels.Supports(kernels.OpDup, kernels.F16, kernels.F32))
	// Output:
	// <nil>
	// unsupported operation: DUP from [f32] to f16: it keeps the type; CPY can cast
}
