package jit_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
	"github.com/prewgsl/prewgsl/prewgsl"
)

const doubleShader = `
//#param WG_SIZE 64 tune 128 256
@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
	if id.x < arrayLength(&x) { x[id.x] *= 2; }
}`

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleDevice_Tune() {
	ctx := context.Background()
	cacheDir, err := os.MkdirTemp("", "example")
	exitOn(err)
	defer func() { exitOn(os.RemoveAll(cacheDir)) }()
	dev, err := jit.Open(jit.Options{CacheDir: cacheDir})
	exitOn(err)
	defer func() { exitOn(dev.Close()) }()

	const n = 100_000
	t, err := prewgsl.Parse("double.wgsl", doubleShader)
	exitOn(err)
	x, err := jit.Upload(dev, slices.Repeat([]float32{1}, n))
	exitOn(err)
	result, err := dev.Tune(ctx, t, prewgsl.Variant{}, jit.TuneJob{
		Bucket: jit.BucketOf(n),
		Launch: func(b *jit.Batch, k *jit.Kernel, _ prewgsl.Variant) {
			b.Dispatch(k, jit.Threads(n), jit.Args{"x": x})
		},
	})
	exitOn(err)

	// Any later process gets the winner too, for any size in the same bucket.
	v := dev.Tuned(t, prewgsl.Variant{}, jit.BucketOf(120_000))
	fmt.Println(len(result.Trials), v.Key() == result.Best.Variant.Key())
	// Output: 3 true
}

func ExampleDevice_WarmStart() {
	ctx := context.Background()
	t, err := prewgsl.Parse("double.wgsl", doubleShader)
	exitOn(err)
	cacheDir, err := os.MkdirTemp("", "example")
	exitOn(err)
	defer func() { exitOn(os.RemoveAll(cacheDir)) }()

	dev, err := jit.Open(jit.Options{CacheDir: cacheDir})
	exitOn(err)
	dev.WarmStart(ctx, "myapp", append(kernels.Templates(), t)...)
	_, err = dev.Compile(ctx, t, prewgsl.Variant{})
	exitOn(err)
	exitOn(dev.Close())

	// The next run.
	dev, err = jit.Open(jit.Options{CacheDir: cacheDir})
	exitOn(err)
	wait := dev.WarmStart(ctx, "myapp", t)
	exitOn(wait())
	fmt.Println(dev.Stats().Pipelines, "pipeline is ready")
	exitOn(dev.Close())
	// Output: 1 pipeline is ready
}

func ExampleDevice_Warm() {
	ctx := context.Background()
	t, err := prewgsl.Parse("double.wgsl", doubleShader)
	exitOn(err)
	dev, err := jit.Open(jit.Options{})
	exitOn(err)
	defer func() { exitOn(dev.Close()) }()

	// What WarmList returned after an earlier run.
	list := []byte(`{"version": 1, "variants": [{"template": "double.wgsl", "variant": "WG_SIZE=128"}]}`)
	wait := dev.Warm(ctx, list, t)
	exitOn(wait())
	fmt.Println(dev.Stats().Pipelines, "pipeline is ready")
	// Output: 1 pipeline is ready
}
