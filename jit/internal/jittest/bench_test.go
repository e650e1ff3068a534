package jittest

import (
	"errors"
	"image"
	"slices"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/jit"
)

// BenchmarkLaunch times the host alone, in batches of 64. The wait for each batch is left out.
func BenchmarkLaunch(b *testing.B) {
	f := New(b, jit.Options{})
	kernel := func(declarations, body string) *jit.Kernel {
		return f.Kernel(declarations + "@group(0) @binding(3) var<uniform> n: u32; @compute @workgroup_size(1) fn main() {" + body + "}")
	}
	buffers := kernel(`@group(0) @binding(0) var<storage, read> x: array<f32>; @group(0) @binding(1) var<storage, read> y: array<f32>;
		@group(0) @binding(2) var<storage, read_write> z: array<f32>;`, "z[n] = x[0] + y[0];")
	textures := kernel(`@group(0) @binding(0) var x: texture_2d<f32>; @group(0) @binding(1) var y: sampler;
		@group(0) @binding(2) var z: texture_storage_2d<rgba8unorm, write>;`, "textureStore(z, vec2(n), textureSampleLevel(x, y, vec2(0.5), 0));")
	count, err := jit.Upload(f.Device, []uint32{1})
	f.Check(err)
	plain := jit.Args{"x": f.Buffer(256), "y": f.Buffer(256), "z": f.Buffer(256), "n": new(uint32)}
	for _, c := range []struct {
		name   string
		kernel *jit.Kernel
		grid   jit.Grid
		args   jit.Args
	}{
		{"Buffers", buffers, jit.Groups(1), plain},
		{"Textures", textures, jit.Groups(1), jit.Args{
			"x": f.texture(square("rgba8unorm", 8)), "y": jit.Sampler{Filter: jit.Linear}, "z": f.texture(square("rgba8unorm", 8)), "n": new(uint32),
		}},
		{"Indirect", buffers, jit.IndirectThreads(count), plain},
	} {
		b.Run(c.name, func(b *testing.B) {
			const length = 64
			var own, all time.Duration
			batch := f.Batch()
			f.Check(f.launch(c.kernel, c.grid, c.args))
			for b.Loop() {
				f.Check(f.Wait(b.Context()))
				start := time.Now()
				for range length {
					batch.Dispatch(c.kernel, c.grid, c.args)
				}
				own += time.Since(start)
				f.Check(batch.Submit())
				all += time.Since(start)
			}
			b.ReportMetric(float64(own)/float64(b.N*length), "ns/dispatch")
			b.ReportMetric(float64(all)/float64(b.N*length), "ns/launch")
		})
	}
}

// BenchmarkUpload moves 64 MiB to the device, and waits for it.
func BenchmarkUpload(b *testing.B) {
	const size = 64 << 20
	type padded struct {
		Position, Velocity vec3
		Age                float32
	}
	type same struct {
		Position vec3
		_        float32
		Velocity vec3
		Age      float32
	}
	f := New(b, jit.Options{})
	k := f.Kernel(`struct Particle { position: vec3f, velocity: vec3f, age: f32 }
@group(0) @binding(0) var<storage, read> particles: array<Particle>;
@group(0) @binding(1) var<storage, read> points: array<vec3f>;
@compute @workgroup_size(1) fn main() { _ = particles[0]; _ = points[0]; }`)
	buffer, texture := f.Buffer(size), f.texture(square("rgba8unorm", 4096))
	// Each slice is written first, since pages that never were are all one page of zeros.
	floats, img := slices.Repeat([]float32{1}, size/4), image.NewNRGBA(image.Rect(0, 0, 4096, 4096))
	copy(img.Pix, slices.Repeat([]byte{1}, size))
	for _, c := range []struct {
		name  string
		write func() error
	}{
		{"Plain", func() error { return jit.Write(buffer, floats) }},
		{"SameLayout", writer(f, k, "particles", buffer, same{Age: 1}, size/32)},
		{"Structs", writer(f, k, "particles", buffer, padded{Age: 1}, size/32)},
		{"Vec3", writer(f, k, "points", buffer, vec3{X: 1}, size/16)},
		{"Image", func() error { return jit.WriteImage(texture, img) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(size)
			f.Check(errors.Join(c.write(), f.Wait(b.Context())))
			for b.Loop() {
				f.Check(errors.Join(c.write(), f.Wait(b.Context())))
			}
		})
	}
}

func writer[T any](f Fixture, k *jit.Kernel, binding string, to *jit.Buffer, value T, count int) func() error {
	layout, values := layoutOf[T](f, k, binding), slices.Repeat([]T{value}, count)
	return func() error { return layout.Write(to, values) }
}
