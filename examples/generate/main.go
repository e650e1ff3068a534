// Command generate runs a shader that go generate expanded at build time.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

//go:generate go run github.com/prewgsl/prewgsl/cmd/prewgsl gen scale.wgsl --lang go -o shaders.go

func main() {
	result, err := run(context.Background(), ScaleVariant{Activation: ScaleActivationRelu}, []float32{1, 2, 3, 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
}

func run(ctx context.Context, variant ScaleVariant, input []float32) ([]float32, error) {
	// The code is plain WGSL, so any WebGPU library could take it from here.
	code, ok := variant.Source()
	if !ok {
		return nil, fmt.Errorf("there is no variant %s", variant)
	}
	shader, err := prewgsl.Parse("scale.wgsl", code)
	if err != nil {
		return nil, err
	}

	dev, err := jit.Open(jit.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = dev.Close() }()
	kernel, err := dev.Compile(ctx, shader, prewgsl.Variant{})
	if err != nil {
		return nil, err
	}
	values, err := jit.Upload(dev, input)
	if err != nil {
		return nil, err
	}

	params := ScaleParams{Count: uint32(len(input)), FactorOffset: [2]float32{10, -25}}
	batch := dev.Batch()
	batch.Dispatch(kernel, jit.Threads(len(input)), jit.Args{"values": values, "params": params})
	if err := batch.Submit(); err != nil {
		return nil, err
	}
	return jit.Read[float32](ctx, values)
}
