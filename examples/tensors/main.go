// Tensors runs the ready-made kernels: a broadcast sum in place, a transposing cast, and a fused
// expression that is recorded once and replayed with a new scalar.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dev, err := jit.Open(jit.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = dev.Close() }()
	a, errA := kernels.Upload(dev, kernels.F32, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	bias, errBias := kernels.Upload(dev, kernels.F32, []float32{10, 20, 30}, 3)
	half, errHalf := kernels.New(dev, kernels.F16, 3, 2)
	if err := errors.Join(errA, errBias, errHalf); err != nil {
		return err
	}
	show := func(label string, t kernels.Tensor) error {
		values, err := kernels.Read[float32](ctx, t)
		if err == nil {
			fmt.Println(label, t, values)
		}
		return err
	}

	b := dev.Batch()
	kernels.Add(b, a, a, bias)
	kernels.Copy(b, half, a.Permute(1, 0))
	if err := errors.Join(b.Submit(), show("transposed:", half)); err != nil {
		return err
	}

	floor := jit.NewVar[float32](0)
	kernels.Eval(b, half.Permute(1, 0), "max(a - row_mean(a), floor)", kernels.Operands{"a": a, "floor": floor})
	program, err := b.Record()
	if err != nil {
		return err
	}
	for _, value := range []float32{0, -5} {
		floor.Set(value)
		if err := errors.Join(program.Run(), show(fmt.Sprintf("floor %v:", value), half)); err != nil {
			return err
		}
	}
	return nil
}
