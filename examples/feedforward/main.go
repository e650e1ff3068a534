// Feedforward runs the feed-forward block of a transformer with q4_0 weights: RMS norm, two
// products, SwiGLU, a third product and the residual. It records the block once, checks it against
// the CPU, and times it. The default size is that of an 8-billion-parameter Llama.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

const epsilon = 1e-5

type size struct{ width, hidden, tokens int }

// block is the layer on the host. Its matrices are in ggml's q4_0 layout.
type block struct {
	size
	norm           []float32
	gate, up, down []byte
}

func main() {
	var s size
	flag.IntVar(&s.width, "width", 4096, "the model's width, a multiple of 32")
	flag.IntVar(&s.hidden, "hidden", 14336, "the hidden layer's width, a multiple of 32")
	flag.IntVar(&s.tokens, "tokens", 1, "how many tokens go through at once")
	flag.Parse()
	if err := run(context.Background(), s); err != nil {
		log.Fatal(err)
	}
}

func randomValues(random *rand.Rand, n int, largest float32) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = (2*random.Float32() - 1) * largest
	}
	return values
}

func run(ctx context.Context, s size) error {
	if min(s.width, s.hidden, s.tokens) < 1 {
		return errors.New("every size must be at least 1")
	}
	random := rand.New(rand.NewPCG(1, 2))
	layer := block{size: s, norm: randomValues(random, s.width, 1)}
	for _, matrix := range []*[]byte{&layer.gate, &layer.up, &layer.down} {
		var err error
		if *matrix, err = kernels.Quantize(kernels.Q4_0, randomValues(random, s.width*s.hidden, 0.05)); err != nil {
			return err
		}
	}
	input := randomValues(random, s.tokens*s.width, 1)

	dev, err := jit.Open(jit.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = dev.Close() }()
	program, output, err := layer.record(dev, input)
	if err != nil {
		return err
	}
	if err := program.Run(); err != nil {
		return err
	}
	got, err := kernels.Read[float32](ctx, output)
	if err != nil {
		return err
	}
	nmse, err := layer.compareWithCPU(input, got)
	if err != nil {
		return err
	}
	took, err := program.Time(ctx)
	if err != nil {
		return err
	}
	weights := float64(3 * len(layer.gate))
	fmt.Printf("%s: %d tokens through %d × %d in %v, reading the weights at %.4g GB/s\n",
		dev.Info().Adapter, s.tokens, s.width, s.hidden, took, weights/took.Seconds()/1e9)
	fmt.Printf("normalized mean squared error against the CPU: %.1e\n", nmse)
	return nil
}

func (l *block) record(dev *jit.Device, input []float32) (*jit.Program, kernels.Tensor, error) {
	// A tensor that couldn't be made would also fail the batch, but this keeps the cause.
	b := dev.Batch()
	made := func(t kernels.Tensor, err error) kernels.Tensor {
		b.Fail(err)
		return t
	}
	x := made(kernels.Upload(dev, kernels.F32, input, l.tokens, l.width))
	norm := made(kernels.Upload(dev, kernels.F32, l.norm, l.width))
	gateWeights := made(kernels.Upload(dev, kernels.Q4_0, l.gate, l.hidden, l.width))
	upWeights := made(kernels.Upload(dev, kernels.Q4_0, l.up, l.hidden, l.width))
	downWeights := made(kernels.Upload(dev, kernels.Q4_0, l.down, l.width, l.hidden))
	y := made(kernels.New(dev, kernels.F32, l.tokens, l.width))
	gate := made(kernels.New(dev, kernels.F32, l.tokens, l.hidden))
	up := made(kernels.New(dev, kernels.F32, l.tokens, l.hidden))

	kernels.RMSNorm(b, y, x, norm, epsilon)
	kernels.MulMat(b, gate, gateWeights, y)
	kernels.MulMat(b, up, upWeights, y)
	kernels.SwiGLU(b, gate, gate, up)
	kernels.MulMat(b, y, downWeights, gate)
	kernels.Add(b, y, y, x)
	program, err := b.Record()
	return program, y, err
}
