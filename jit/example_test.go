package jit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

const scaleTemplate = `//#variant op ADD MUL -> OP_{op}
struct Params { count: u32, by: f32 }
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> x: array<f32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if (id.x >= params.count) { return; }
#ifdef OP_ADD
    x[id.x] += params.by;
#else
    x[id.x] *= params.by;
#endif
}`

func stopOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	template, err := prewgsl.Parse("scale.wgsl", scaleTemplate)
	stopOn(err)
	variant, err := template.Variant("op=MUL")
	stopOn(err)

	dev, err := jit.Open(jit.Options{})
	stopOn(err)
	kernel, err := dev.Compile(ctx, template, variant)
	stopOn(err)
	x, err := jit.Upload(dev, []float32{1, 2, 3})
	stopOn(err)

	type Params struct {
		Count uint32
		By    float32
	}
	batch := dev.Batch()
	batch.Dispatch(kernel, jit.Threads(3), jit.Args{"x": x, "params": Params{Count: 3, By: 10}})
	stopOn(batch.Submit())
	result, err := jit.Read[float32](ctx, x)
	stopOn(err)
	fmt.Println(result)

	type Replayed struct {
		Count uint32
		By    *jit.Var[float32]
	}
	by := jit.NewVar[float32](1)
	batch.Dispatch(kernel, jit.Threads(3), jit.Args{"x": x, "params": Replayed{Count: 3, By: by}})
	program, err := batch.Record()
	stopOn(err)
	for _, value := range []float32{2, 0.25} {
		by.Set(value)
		stopOn(program.Run())
	}

	result, err = jit.Read[float32](ctx, x)
	stopOn(err)
	fmt.Println(result)
	stopOn(dev.Close())
	// Output:
	// [10 20 30]
	// [5 10 15]
}
