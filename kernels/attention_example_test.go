package kernels_test

import (
	"context"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

// Queries of zero weigh all positions alike, so each step gives the mean of the values so far.
func ExampleAttention() {
	dev, err := jit.Open(jit.Options{})
	stopOn(err)
	const room, heads, kvHeads, dim = 1024, 2, 1, 4
	tensor := func(typ kernels.Type, shape ...int) kernels.Tensor {
		t, err := kernels.New(dev, typ, shape...)
		stopOn(err)
		return t
	}
	keys, values := tensor(kernels.F16, room, kvHeads, dim), tensor(kernels.F16, room, kvHeads, dim)
	out, q := tensor(kernels.F32, 1, heads, dim), tensor(kernels.F32, 1, heads, dim)
	k, v := tensor(kernels.F32, 1, kvHeads, dim), tensor(kernels.F32, 1, kvHeads, dim)

	length := jit.NewVar[uint32](1)
	b := dev.Batch()
	kernels.Attention(b, out, q, keys.Prefix(0, length), values.Prefix(0, length), kernels.AttentionOptions{
		Causal: true, NewKeys: k, NewValues: v, Rotation: &kernels.Rotation{Base: 500000},
	})
	step, err := b.Record()
	stopOn(err)

	for position, value := range []float32{10, 20, 60} {
		stopOn(kernels.Write(v, []float32{value, 0, 0, 0}))
		length.Set(uint32(position + 1))
		stopOn(step.Run())
		result, err := kernels.Read[float32](context.Background(), out)
		stopOn(err)
		fmt.Printf("%.1f\n", result[0])
	}
	stopOn(dev.Close())
	// Output:
	// 10.0
	// 15.0
	// 30.0
}

func ExampleRoPE() {
	dev, err := jit.Open(jit.Options{})
	stopOn(err)
	x, err := kernels.Upload(dev, kernels.F32, []float32{1, 0, 1, 0}, 2, 1, 2)
	stopOn(err)
	b := dev.Batch()
	kernels.RoPE(b, x, x, 1000000, kernels.Rotation{Pairing: kernels.Halves})
	stopOn(b.Submit())

	result, err := kernels.Read[float32](context.Background(), x)
	stopOn(err)
	fmt.Printf("%.4f\n", result)
	stopOn(dev.Close())
	// Output: [0.9368 -0.3500 0.8006 0.5991]
}
