package jit

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
)

func expectValues[T Element](f fixture, from Region, want ...T) {
	f.t.Helper()
	got, err := Read[T](f.t.Context(), from)
	if f.check(err); !slices.Equal(got, want) {
		f.t.Fatalf("read %v, want %v", got, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestLongWorkFoldsIntoAGrid(t *testing.T) {
	f := newFixture(t, Options{Limits: Limits{WorkgroupsPerAxis: 7}})
	const shader = `#include "prewgsl/grid.wgsl"
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> count: u32;
@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
	let i = grid_thread(id, groups, 4u);
	if (i < count) { data[i] += 1u; }
}`
	k, b := f.kernel(shader), f.Batch()
	for _, count := range []int{0, 1, 28, 29, 57, 196} {
		data := f.buffer(4 * 200)
		b.Dispatch(k, Threads(count), Args{"data": data, "count": uint32(count)})
		f.check(b.Submit())
		expectValues(f, data, slices.Concat(slices.Repeat([]uint32{1}, count), make([]uint32, 200-count))...)
	}

	args := Args{"data": f.buffer(4), "count": uint32(0)}
	b.Dispatch(k, Threads(197), args)
	expectError(t, b.Submit(), "limit of 7")
	b.Dispatch(f.kernel(strings.Replace(shader, "grid_thread(id, groups, 4u)", "id.x", 1)), Threads(29), args)
	expectError(t, b.Submit(), "can't see a 2D grid")
}

func TestAFailedBatchRunsNothing(t *testing.T) {
	f := newFixture(t, Options{})
	k, data, b := f.kernel(counterShader), f.buffer(4), f.Batch()
	b.Dispatch(k, Groups(1), Args{"data": data, "amount": uint32(1)})
	b.Dispatch(k, Groups(1), Args{"data": data})
	b.Dispatch(k, Groups(1), Args{"amount": uint32(1)})
	expectError(t, b.Submit(), "nothing is bound to amount")
	f.expectWord(data, 0)

	b.Dispatch(k, Groups(1), Args{"data": data, "amount": uint32(2)})
	f.check(b.Submit())
	f.expectWord(data, 2)
}

func TestBindingRules(t *testing.T) {
	f := newFixture(t, Options{Limits: Limits{StorageAlignment: 256, StorageBindingSize: 1024}})
	pair := func(access string) *Kernel {
		return f.kernel(`@group(0) @binding(0) var<storage, ` + access + `> a: array<u32>;
			@group(2) @binding(5) var<storage, read_write> b: array<u32>;
			@compute @workgroup_size(1) fn main() { b[0] = a[0] + 1u; }`)
	}
	mixed, writable, all := pair("read"), pair("read_write"), f.buffer(2048)
	for _, c := range []struct {
		kernel *Kernel
		a, b   Range
		want   string
	}{
		{mixed, all.Range(0, 4), all.Range(256, 4), "both must be read_write"},
		{writable, all.Range(0, 260), all.Range(256, 4), "overlap"},
		{writable, all.Range(4, 4), all.Range(256, 4), "not a multiple of 256"},
		{writable, all.Range(0, 6), all.Range(256, 4), "not a multiple of 4"},
		{writable, all.Range(0, 0), all.Range(256, 4), "too few"},
		{writable, all.Range(0, 4), all.Range(256, 1028), "limit of 1024"},
	} {
		b := f.Batch()
		b.Dispatch(c.kernel, Groups(1), Args{"a": c.a, "b": c.b})
		expectError(t, b.Submit(), c.want)
	}
	b := f.Batch()
	b.Dispatch(writable, Groups(1), Args{"a": all.Range(3, 2).Aligned(), "b": all.Range(256, 4)})
	f.check(b.Submit())
	expectValues[uint32](f, all.Range(256, 4), 1)
}

func TestParametersFollowWGSLLayout(t *testing.T) {
	f := newFixture(t, Options{})
	k := f.kernel(`
struct Inner { row_count: i32, @size(28) scale: f32 }
struct Params { n: u32, v: vec3<f32>, m: mat2x4<f32>, inner: array<Inner, 2> }
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<uniform> more: f32;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@compute @workgroup_size(1) fn main() {
	out[0] = f32(params.n); out[1] = params.v.z; out[2] = params.m[1].y;
	out[3] = f32(params.inner[1].row_count); out[4] = params.inner[1].scale; out[5] = more;
}`)
	type inner struct {
		Factor   float32 `wgsl:"scale"`
		RowCount int32
	}
	type params struct {
		Inner []inner
		M     [2][4]float32
		_     byte
		V     [3]float32
		N     uint32
	}
	out, b := f.buffer(24), f.Batch()
	value := params{Inner: []inner{{}, {5, -4}}, M: [2][4]float32{1: {1: 3}}, V: [3]float32{2: 2}, N: 1}
	b.Dispatch(k, Groups(1), Args{"params": &value, "more": float32(6), "out": out})
	value.N = 99 // too late
	f.check(b.Submit())
	expectValues[float32](f, out, 1, 2, 3, -4, 5, 6)

	for want, wrong := range map[string]any{
		"no field for v":                      struct{ N uint32 }{},
		"field n is int in Go and u32":        struct{ N int }{},
		"has no field for Extra":              struct{ Extra uint32 }{},
		"field v is [4]float32 in Go":         struct{ V [4]float32 }{},
		"3 elements, and the shader has room": params{Inner: make([]inner, 3)},
		"nil":                                 (*params)(nil),
		"too few":                             make([]byte, 8),
	} {
		b.Dispatch(k, Groups(1), Args{"params": wrong, "more": float32(0), "out": out})
		expectError(t, b.Submit(), want)
	}
}

func TestTransfersAtAnyOffsetAndLength(t *testing.T) {
	f := newFixture(t, Options{})
	const size = 11
	want, data := make([]byte, size), f.buffer(size)
	for start := range size + 1 {
		for end := start; end <= size; end++ {
			for i := start; i < end; i++ {
				want[i] += byte(1 + i)
			}
			part := data.Range(int64(start), int64(end-start))
			f.check(Write(part, want[start:end]))
			expectValues(f, part, want[start:end]...)
			expectValues(f, data, want...)
		}
	}
}

func TestCopyWithinOneBuffer(t *testing.T) {
	f := newFixture(t, Options{})
	data, err := Upload(f.Device, []int32{1, 2, 3, 4})
	f.check(err)
	b := f.Batch()
	b.Copy(data.Range(4, 12), data.Range(0, 12))
	f.check(b.Submit())
	expectValues[int32](f, data, 1, 1, 2, 3)

	b.Copy(data, data.Range(0, 6))
	expectError(t, b.Submit(), "multiple of 4")
	b.Copy(data.Range(math.MaxInt64, 4), data.Range(0, 4))
	expectError(t, b.Submit(), "outside")
}

func TestAPointerToARangeIsReadAtDispatch(t *testing.T) {
	f := newFixture(t, Options{})
	k, first, second := f.kernel(counterShader), f.buffer(4), f.buffer(4)
	var target Range
	b, args := f.Batch(), Args{"data": &target, "amount": uint32(3)}
	for _, buffer := range []*Buffer{first, second, second} {
		target = buffer.Whole()
		b.Dispatch(k, Groups(1), args)
	}
	f.check(b.Submit())
	f.expectWord(first, 3)
	f.expectWord(second, 6)

	args["data"] = (*Range)(nil)
	if b.Dispatch(k, Groups(1), args); !errors.Is(b.Submit(), errNoBuffer) {
		t.Error("a nil range was bound")
	}
}

// Each submit writes the parameter ring again, while earlier ones have yet to run.
func TestALongStreamKeepsItsOrder(t *testing.T) {
	f := newFixture(t, Options{})
	k, data := f.kernel(counterShader), f.buffer(4)
	for range 2 {
		f.check(Write(data, []uint32{0}))
		total, err := f.countInBatches(k, data, 60)
		f.check(err)
		f.expectWord(data, total)
	}
}

func TestThreadsAlongEachAxis(t *testing.T) {
	f := newFixture(t, Options{})
	k := f.kernel(`@group(0) @binding(0) var<storage, read_write> count: atomic<u32>;
@compute @workgroup_size(4, 2) fn main() { atomicAdd(&count, 1u); }`)
	b := f.Batch()
	for grid, want := range map[Grid]uint32{Threads2D(5, 3): 8 * 4, Threads2D(9, 1): 12 * 2, Threads3D(4, 4, 3): 48, Threads2D(4, 0): 0} {
		count := f.buffer(4)
		b.Dispatch(k, grid, Args{"count": count})
		f.check(b.Submit())
		f.expectWord(count, want)
	}
	b.Dispatch(k, Threads(8), Args{"count": f.buffer(4)})
	expectError(t, b.Submit(), "4×2×1")
}

func TestBuffersThatWouldBeMisread(t *testing.T) {
	f := newFixture(t, Options{})
	k := f.kernel(`@group(0) @binding(0) var<storage, read> x: array<vec3f>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(1) fn main() { y[0] = x[0].x; }`)
	launch := func(x, y any) error {
		b := f.Batch()
		b.Dispatch(k, Groups(1), Args{"x": x, "y": y})
		return b.Submit()
	}
	doubles, err := Upload(f.Device, []float64{1, 2})
	f.check(err)
	out := f.buffer(4)
	expectError(t, launch(doubles, out), "holds float64")
	expectError(t, launch(doubles.Range(0, 16), out), "holds float64")
	expectError(t, launch(f.buffer(36), out), "16 bytes apart")
	expectError(t, launch(make([]byte, 24), out), "16 bytes apart")
	inPlace := f.Batch()
	inPlace.Dispatch(f.kernel(counterShader), Groups(1), Args{"data": doubles, "amount": uint32(1)})
	expectError(t, inPlace.Submit(), "holds float64")
	f.check(launch(doubles.Whole().Aligned(), out))
	f.check(launch(f.buffer(16), doubles)) // The kernel only stores, and leaves floats there.
	f.check(launch(doubles, out))
}
