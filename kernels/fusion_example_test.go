package kernels_test

import (
	"context"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func floats(dev *jit.Device, values []float32, shape ...int) kernels.Tensor {
	t, err := kernels.Upload(dev, kernels.F32, values, shape...)
	stopOn(err)
	return t
}

// Three operations become one launch, which stores only the last result.
func ExampleTensor_Temporary() {
	dev, err := jit.Open(jit.Options{})
	stopOn(err)
	defer func() { stopOn(dev.Close()) }()
	x, scale, weights := floats(dev, []float32{3, 3}, 2), floats(dev, []float32{1, 2}, 2), floats(dev, []float32{1, 1, 1, -1}, 2, 2)
	normed, y, result := floats(dev, []float32{0, 0}, 2), floats(dev, []float32{0, 0}, 2), floats(dev, []float32{0, 0}, 2)

	b := dev.Batch()
	kernels.RMSNorm(b, normed.Temporary(), x, scale, 1e-5)
	kernels.MulMat(b, y.Temporary(), weights, normed)
	kernels.Eval(b, result, "relu(y) + x", kernels.Operands{"y": y, "x": x})
	program, err := b.Record()
	stopOn(err)
	fmt.Print(program)

	stopOn(program.Run())
	values, err := kernels.Read[float32](context.Background(), result)
	stopOn(err)
	fmt.Printf("%.2f\n", values)
	// Output:
	// 1. RMSNorm at fusion_example_test.go:26, MulMat at fusion_example_test.go:27, Eval(relu(y) + x) at fusion_example_test.go:28
	// [6.00 3.00]
}

func ExampleTensor_Prefix() {
	dev, err := jit.Open(jit.Options{})
	stopOn(err)
	defer func() { stopOn(dev.Close()) }()
	values, total, b := floats(dev, []float32{1, 2, 4, 8}, 4), floats(dev, []float32{0}, 1), dev.Batch()

	length := jit.NewVar[uint32](1)
	kernels.Sum(b, total, values.Prefix(0, length), 0)
	program, err := b.Record()
	stopOn(err)
	length.Set(3)
	stopOn(program.Run())

	fmt.Println(kernels.Read[float32](context.Background(), total))
	// Output: [7] <nil>
}
