// Quickstart expands a variant of a template, compiles it, runs it on a device and shows the result.
package main

import (
	"context"
	"embed"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

//go:embed scale.wgsl
var shaders embed.FS

// Params matches the WGSL struct by field name and type.
type Params struct {
	Count uint32
	By    float32
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	template, err := prewgsl.ParseFS(shaders, "scale.wgsl")
	if err != nil {
		return err
	}
	variant, err := template.Variant("op=MUL")
	if err != nil {
		return err
	}
	source, err := template.Expand(variant)
	if err != nil {
		return err
	}

	dev, err := jit.Open(jit.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = dev.Close() }()
	kernel, err := dev.Compile(ctx, template, variant)
	if err != nil {
		return err
	}
	values := []float32{1, 2, 3, 4}
	x, err := jit.Upload(dev, values)
	if err != nil {
		return err
	}

	batch := dev.Batch()
	batch.Dispatch(kernel, jit.Threads(len(values)), jit.Args{"x": x, "params": Params{Count: uint32(len(values)), By: 10}})
	if err := batch.Submit(); err != nil {
		return err
	}
	result, err := jit.Read[float32](ctx, x)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "scale.wgsl, %s:\n\n%s\nOn %s:\n%v * 10 = %v\n",
		variant.Name(), source.Text, dev.Info().Adapter, values, result)
	return err
}
