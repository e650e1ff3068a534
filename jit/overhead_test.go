package jit_test

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// idleDriver drops all work, which leaves only what jit itself costs.
type idleDriver struct{ driver.Device }

func (idleDriver) Submit([]driver.Command) error            { return nil }
func (idleDriver) Write(driver.Handle, int64, []byte) error { return nil }

func BenchmarkOverhead(b *testing.B) {
	f := newFixture(b, jit.Options{Limits: jit.DefaultLimits()})
	template := f.Parse(`//#param WG 64 tune 128
struct Params { n: u32, scale: f32 }
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read> y: array<f32>;
@group(0) @binding(2) var<storage, read_write> z: array<f32>;
@group(0) @binding(3) var<uniform> params: Params;
@compute @workgroup_size(WG) fn main() { z[params.n] = x[0] * params.scale + y[0]; }`)
	v, ctx := f.Variant(template, ""), b.Context()
	k, err := f.Compile(ctx, template, v)
	f.Check(err)
	x, y, z := f.Buffer(256), f.Buffer(256), f.Buffer(256)
	f.SetDriver(idleDriver{f.Driver()})
	type params struct {
		N     uint32
		Scale float32
	}

	b.Run("Compile", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, _ = f.Compile(ctx, template, v)
		}
	})
	b.Run("Tuned", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			f.Tuned(template, v, jit.BucketOf(4096, 8, 14336))
		}
	})
	b.Run("Dispatch", func(b *testing.B) {
		b.ReportAllocs()
		batch := f.Batch()
		for i := uint32(0); b.Loop(); i++ {
			batch.Dispatch(k, jit.Threads(64), jit.Args{"x": x, "y": y, "z": z, "params": params{i, 2}})
			if i%64 == 63 {
				f.Check(batch.Submit())
			}
		}
	})
}
