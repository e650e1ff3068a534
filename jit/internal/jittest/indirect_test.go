package jittest

import (
	"errors"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

// countThreads adds the number of its threads to o[0], and leaves the grid in o[1], o[2] and o[3].
const countThreads = `@group(0) @binding(0) var<storage, read_write> o: array<atomic<u32>>;
@compute @workgroup_size(4) fn main(@builtin(num_workgroups) groups: vec3<u32>, @builtin(workgroup_id) id: vec3<u32>) {
    atomicAdd(&o[0], 1u);
    if (id.y == 0u) { for (var axis = 0; axis < 3; axis++) { atomicStore(&o[1 + axis], groups[axis]); } }
}`

func TestIndirectLaunches(t *testing.T) {
	f := New(t, jit.Options{Limits: jit.Limits{WorkgroupsPerAxis: 10}})
	k, counts, o := f.Kernel(countThreads), f.Buffer(512), f.Buffer(16)
	at := counts.Range(260, 12)
	for name, c := range map[string]struct {
		grid         jit.Grid
		counts, want []uint32 // Nothing is wanted of a launch that is over the limit.
	}{
		"groups":          {jit.IndirectGroups(at), []uint32{2, 3, 10}, []uint32{240, 2, 3, 10}},
		"no groups":       {jit.IndirectGroups(at), []uint32{99, 0, 1}, []uint32{0, 0, 0, 0}},
		"too many groups": {jit.IndirectGroups(at), []uint32{1, 1, 11}, nil},
		"threads":         {jit.IndirectThreads(at), []uint32{9}, []uint32{12, 3, 1, 1}},
		"no threads":      {jit.IndirectThreads(at), []uint32{0}, []uint32{0, 0, 0, 0}},
		"folded threads":  {jit.IndirectThreads(at), []uint32{41}, []uint32{48, 6, 2, 1}},
		"all the threads": {jit.IndirectThreads(at), []uint32{1<<32 - 1}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f, b := Fixture{f.Device, t}, f.Batch()
			b.Dispatch(k, c.grid, jit.Args{"o": o})
			program := f.Record(b)
			for _, run := range []func() error{program.Run, func() error { return f.launch(k, c.grid, jit.Args{"o": o}) }} {
				f.Check(errors.Join(jit.Write(at, c.counts), jit.Write(o, make([]uint32, 4)), run()))
				if c.want != nil {
					ExpectValues(f, o, c.want...)
				} else if _, err := jit.Read[uint32](t.Context(), o); !errors.Is(err, jit.ErrOverLimit) {
					t.Errorf("got %v, want an error for the limit", err)
				}
			}
		})
	}
}

func TestAKernelChangesItsOwnCount(t *testing.T) {
	f := New(t, jit.Options{Limits: jit.Limits{WorkgroupsPerAxis: 10}})
	k, b := f.Kernel(`@group(0) @binding(0) var<storage, read_write> n: atomic<u32>;
@compute @workgroup_size(1) fn main() { atomicAdd(&n, 1u); }`), f.Batch()
	n, err := jit.Upload(f.Device, []uint32{3})
	f.Check(err)
	for range 2 {
		b.Dispatch(k, jit.IndirectThreads(n), jit.Args{"n": n})
	}
	f.Check(b.Submit())
	f.ExpectWord(n, 12)
	// This kernel can't see a fold.
	f.Check(f.launch(k, jit.IndirectThreads(n), jit.Args{"n": n}))
	ExpectError(t, f.Wait(t.Context()), "test.wgsl: an indirect launch didn't run")
}

func TestMisusedCountsAreErrors(t *testing.T) {
	f := New(t, jit.Options{})
	k, released := f.Kernel(countThreads), f.Buffer(12)
	floats, err := jit.Upload(f.Device, []float32{1, 1, 1})
	f.Check(errors.Join(err, released.Release()))
	for want, counts := range map[string]jit.Region{
		"no buffer":         nil,
		"12 bytes don't":    f.Buffer(8),
		"multiple of 4":     f.Buffer(16).Range(2, 12),
		"holds float32":     floats,
		"after its release": released,
		"another device":    New(t, jit.Options{}).Buffer(12),
	} {
		ExpectError(t, f.launch(k, jit.IndirectGroups(counts), jit.Args{"o": f.Buffer(16)}), want)
	}
	flat := f.Kernel("@compute @workgroup_size(2, 2) fn main() {}")
	ExpectError(t, f.launch(flat, jit.IndirectThreads(f.Buffer(4)), nil), "threads along y")
}
