package jittest

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

func TestLongWorkFoldsIntoAGrid(t *testing.T) {
	f := New(t, jit.Options{Limits: jit.Limits{WorkgroupsPerAxis: 7}})
	const shader = `#include "prewgsl/grid.wgsl"
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> count: u32;
@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
	let i = grid_thread(id, groups, 4u);
	if (i < count) { data[i] += 1u; }
}`
	k, b := f.Kernel(shader), f.Batch()
	for _, count := range []int{0, 1, 28, 29, 57, 196} {
		data := f.Buffer(4 * 200)
		b.Dispatch(k, jit.Threads(count), jit.Args{"data": data, "count": uint32(count)})
		f.Check(b.Submit())
		ExpectValues(f, data, slices.Concat(slices.Repeat([]uint32{1}, count), make([]uint32, 200-count))...)
	}

	args := jit.Args{"data": f.Buffer(4), "count": uint32(0)}
	b.Dispatch(k, jit.Threads(197), args)
	ExpectError(t, b.Submit(), "limit of 7")
	b.Dispatch(f.Kernel(strings.Replace(shader, "grid_thread(id, groups, 4u)", "id.x", 1)), jit.Threads(29), args)
	ExpectError(t, b.Submit(), "can't see a 2D grid")
}

func TestAFailedBatchRunsNothing(t *testing.T) {
	f := New(t, jit.Options{})
	k, data, b := f.Kernel(CounterShader), f.Buffer(4), f.Batch()
	b.Dispatch(k, jit.Groups(1), jit.Args{"data": data, "amount": uint32(1)})
	b.Dispatch(k, jit.Groups(1), jit.Args{"data": data})
	b.Dispatch(k, jit.Groups(1), jit.Args{"amount": uint32(1)})
	ExpectError(t, b.Submit(), "nothing is bound to amount")
	f.ExpectWord(data, 0)

	b.Dispatch(k, jit.Groups(1), jit.Args{"data": data, "amount": uint32(2)})
	f.Check(b.Submit())
	f.ExpectWord(data, 2)
}

func TestBindingRules(t *testing.T) {
	f := New(t, jit.Options{Limits: jit.Limits{StorageAlignment: 256, StorageBindingSize: 1024}})
	pair := func(access string) *jit.Kernel {
		return f.Kernel(`@group(0) @binding(0) var<storage, ` + access + `> a: array<u32>;
			@group(2) @binding(5) var<storage, read_write> b: array<u32>;
			@compute @workgroup_size(1) fn main() { b[0] = a[0] + 1u; }`)
	}
	mixed, writable, all := pair("read"), pair("read_write"), f.Buffer(2048)
	for _, c := range []struct {
		kernel *jit.Kernel
		a, b   jit.Range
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
		b.Dispatch(c.kernel, jit.Groups(1), jit.Args{"a": c.a, "b": c.b})
		ExpectError(t, b.Submit(), c.want)
	}
	b := f.Batch()
	b.Dispatch(writable, jit.Groups(1), jit.Args{"a": all.Range(3, 2).Aligned(), "b": all.Range(256, 4)})
	f.Check(b.Submit())
	ExpectValues[uint32](f, all.Range(256, 4), 1)
}

func TestParametersFollowWGSLLayout(t *testing.T) {
	f := New(t, jit.Options{})
	k := f.Kernel(`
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
	out, b := f.Buffer(24), f.Batch()
	value := params{Inner: []inner{{}, {5, -4}}, M: [2][4]float32{1: {1: 3}}, V: [3]float32{2: 2}, N: 1}
	b.Dispatch(k, jit.Groups(1), jit.Args{"params": &value, "more": float32(6), "out": out})
	value.N = 99 // too late
	f.Check(b.Submit())
	ExpectValues[float32](f, out, 1, 2, 3, -4, 5, 6)

	for want, wrong := range map[string]any{
		"no field for v":                      struct{ N uint32 }{},
		"field n is int in Go and u32":        struct{ N int }{},
		"has no field for Extra":              struct{ Extra uint32 }{},
		"field v is [4]float32 in Go":         struct{ V [4]float32 }{},
		"3 elements, and the shader has room": params{Inner: make([]inner, 3)},
		"nil":                                 (*params)(nil),
		"too few":                             make([]byte, 8),
	} {
		b.Dispatch(k, jit.Groups(1), jit.Args{"params": wrong, "more": float32(0), "out": out})
		ExpectError(t, b.Submit(), want)
	}
}

func TestTransfersAtAnyOffsetAndLength(t *testing.T) {
	f := New(t, jit.Options{})
	const size = 11
	want, data := make([]byte, size), f.Buffer(size)
	for start := range size + 1 {
		for end := start; end <= size; end++ {
			for i := start; i < end; i++ {
				want[i] += byte(1 + i)
			}
			part := data.Range(int64(start), int64(end-start))
			f.Check(jit.Write(part, want[start:end]))
			ExpectValues(f, part, want[start:end]...)
			ExpectValues(f, data, want...)
		}
	}
}

func TestCopyWithinOneBuffer(t *testing.T) {
	f := New(t, jit.Options{})
	data, err := jit.Upload(f.Device, []int32{1, 2, 3, 4})
	f.Check(err)
	b := f.Batch()
	b.Copy(data.Range(4, 12), data.Range(0, 12))
	f.Check(b.Submit())
	ExpectValues[int32](f, data, 1, 1, 2, 3)

	b.Copy(data, data.Range(0, 6))
	ExpectError(t, b.Submit(), "multiple of 4")
	b.Copy(data.Range(math.MaxInt64, 4), data.Range(0, 4))
	ExpectError(t, b.Submit(), "outside")
}

func TestAPointerToARangeIsReadAtDispatch(t *testing.T) {
	f := New(t, jit.Options{})
	k, first, second := f.Kernel(CounterShader), f.Buffer(4), f.Buffer(4)
	var target jit.Range
	b, args := f.Batch(), jit.Args{"data": &target, "amount": uint32(3)}
	for _, buffer := range []*jit.Buffer{first, second, second} {
		target = buffer.Whole()
		b.Dispatch(k, jit.Groups(1), args)
	}
	f.Check(b.Submit())
	f.ExpectWord(first, 3)
	f.ExpectWord(second, 6)

	args["data"] = (*jit.Range)(nil)
	b.Dispatch(k, jit.Groups(1), args)
	ExpectError(t, b.Submit(), "no buffer")
}

// Each submit writes the parameter ring again, while earlier ones have yet to run.
func TestALongStreamKeepsItsOrder(t *testing.T) {
	f := New(t, jit.Options{})
	k, data := f.Kernel(CounterShader), f.Buffer(4)
	for range 2 {
		f.Check(jit.Write(data, []uint32{0}))
		total, err := f.CountInBatches(k, data, 60)
		f.Check(err)
		f.ExpectWord(data, total)
	}
}

func TestThreadsAlongEachAxis(t *testing.T) {
	f := New(t, jit.Options{})
	k := f.Kernel(`@group(0) @binding(0) var<storage, read_write> count: atomic<u32>;
@compute @workgroup_size(4, 2) fn main() { atomicAdd(&count, 1u); }`)
	b := f.Batch()
	for grid, want := range map[jit.Grid]uint32{jit.Threads2D(5, 3): 8 * 4, jit.Threads2D(9, 1): 12 * 2, jit.Threads3D(4, 4, 3): 48, jit.Threads2D(4, 0): 0} {
		count := f.Buffer(4)
		b.Dispatch(k, grid, jit.Args{"count": count})
		f.Check(b.Submit())
		f.ExpectWord(count, want)
	}
	b.Dispatch(k, jit.Threads(8), jit.Args{"count": f.Buffer(4)})
	ExpectError(t, b.Submit(), "4×2×1")
}

func TestBuffersThatWouldBeMisread(t *testing.T) {
	f := New(t, jit.Options{})
	k := f.Kernel(`@group(0) @binding(0) var<storage, read> x: array<vec3f>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(1) fn main() { y[0] = x[0].x; }`)
	launch := func(x, y any) error {
		b := f.Batch()
		b.Dispatch(k, jit.Groups(1), jit.Args{"x": x, "y": y})
		return b.Submit()
	}
	doubles, err := jit.Upload(f.Device, []float64{1, 2})
	f.Check(err)
	out := f.Buffer(4)
	ExpectError(t, launch(doubles, out), "holds float64")
	ExpectError(t, launch(doubles.Range(0, 16), out), "holds float64")
	ExpectError(t, launch(f.Buffer(36), out), "16 bytes apart")
	ExpectError(t, launch(make([]byte, 24), out), "16 bytes apart")
	inPlace := f.Batch()
	inPlace.Dispatch(f.Kernel(CounterShader), jit.Groups(1), jit.Args{"data": doubles, "amount": uint32(1)})
	ExpectError(t, inPlace.Submit(), "holds float64")
	copied, copying := f.Buffer(16), f.Batch()
	copying.Copy(copied, doubles)
	f.Check(copying.Submit())
	ExpectError(t, launch(copied, out), "holds float64")
	f.Check(launch(doubles.Whole().Aligned(), out))
	f.Check(launch(f.Buffer(16), doubles)) // The kernel only stores, and leaves floats there.
	f.Check(launch(doubles, out))
}

func TestReadFuncShowsWhatReadReturns(t *testing.T) {
	f := New(t, jit.Options{})
	want := make([]byte, 20<<20)
	for i := range want {
		want[i] = byte(i % 251)
	}
	data, err := jit.Upload(f.Device, want)
	f.Check(err)
	for _, c := range [][2]int64{{0, 0}, {3, 0}, {0, 4}, {8, 7}, {1, 1}, {3, 70_002}, {256, 600_000}, {4, 20<<20 - 4}, {4, 12}} {
		var got []byte
		calls := 0
		f.Check(jit.ReadFunc(t.Context(), data.Range(c[0], c[1]), func(values []byte) { got, calls = slices.Clone(values), calls+1 }))
		if calls != 1 || !slices.Equal(got, want[c[0]:][:c[1]]) {
			t.Errorf("%d bytes at %d were shown wrong, in %d calls", c[1], c[0], calls)
		}
	}
	if jit.ReadFunc(t.Context(), data.Range(0, 6), func([]uint32) {}) == nil || jit.ReadFunc[byte](t.Context(), data, nil) == nil {
		t.Error("a part of an element, or no function, was accepted")
	}
}

func TestOtherGoroutinesGoOnDuringReadFunc(t *testing.T) {
	f := New(t, jit.Options{})
	data, err := jit.Upload(f.Device, []uint32{1, 2})
	f.Check(err)
	f.Check(jit.ReadFunc(t.Context(), data, func(before []uint32) {
		var after []uint32
		done := make(chan error)
		go func() {
			done <- errors.Join(jit.Write(data, []uint32{3, 4}), jit.ReadFunc(t.Context(), data, func(v []uint32) { after = slices.Clone(v) }))
		}()
		if err := <-done; err != nil || !slices.Equal(before, []uint32{1, 2}) || !slices.Equal(after, []uint32{3, 4}) {
			t.Errorf("got %v and then %v (%v)", before, after, err)
		}
	}))
}

func TestWriteFuncFillsWholeUnits(t *testing.T) {
	f := New(t, jit.Options{})
	const unit = 144
	for _, units := range []int{0, 1, 3000, 70_000} { // The last takes more than one staging buffer.
		want, data := make([]byte, 4+units*unit+4), f.Buffer(int64(4+units*unit+4))
		for i := range units * unit {
			want[4+i] = byte(i % 251)
		}
		f.Check(jit.WriteFunc(data.Range(4, int64(units*unit)), unit, func(part []byte, offset int) {
			if copy(part, want[4+offset:]); offset%unit != 0 || len(part)%unit != 0 {
				t.Errorf("%d bytes at %d are not whole units", len(part), offset)
			}
		}))
		if got, err := jit.Read[byte](t.Context(), data); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d units read back wrong (%v)", units, err)
		}
	}
	for _, unit := range []int{0, 6, 16, 1 << 20} {
		if jit.WriteFunc(f.Buffer(24), unit, func([]byte, int) {}) == nil {
			t.Errorf("24 bytes were written in units of %d", unit)
		}
	}
}
