package jit_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/jittest"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func (f fixture) cutsLoops() bool {
	f.T.Helper()
	lacks, err := f.Probes().Lacking(f.T.Context(), wgsl.LongLoops)
	f.Check(err)
	return lacks != 0
}

// expectWholeOrCut wants a value, unless the device cuts loops and a line to blame is given.
func (f fixture) expectWholeOrCut(b *jit.Buffer, want uint32, line int) {
	f.T.Helper()
	if line == 0 || !f.cutsLoops() {
		f.ExpectWord(b, want)
		return
	}
	_, err := jit.Read[uint32](f.T.Context(), b)
	if d, ok := errors.AsType[*prewgsl.Diagnostic](err); !ok || d.Line != line || !errors.Is(err, jit.ErrOverLimit) {
		f.T.Errorf("got %v, want an error at line %d", err, line)
	}
}

func TestALoopThatWasCutIsAnErrorAtItsLine(t *testing.T) {
	f := newFixture(t, jit.Options{})
	k := f.Kernel(`struct Turns { first: u32, outer: u32, inner: u32, search: u32, last: u32 }
@group(0) @binding(0) var<storage, read_write> o: u32;
@group(0) @binding(1) var<storage, read> turns: Turns;
fn count(n: u32) { for (var i = 0u; i < n; i++) { o++; } }
fn search() -> u32 { var i = 0u; loop { if i == turns.search { return i; } i++; } }
@compute @workgroup_size(1) fn main() {
	while o < turns.first { o++; }
	for (var i = 0u; i < turns.outer; i++) { count(turns.inner); }
	o += search();
	for (var i = 0u; i < turns.last; i++) { o++; if i == 0xffffff { return; } }
}`)
	const long = 100_000
	for _, c := range []struct {
		turns [5]uint32
		line  int
	}{
		{[5]uint32{long, 1, 1, 1, 1}, 7},
		{[5]uint32{1, 400, 400, 1, 1}, 8},
		{[5]uint32{1, 1, 1, long, 0}, 5},
		{[5]uint32{40_000, 1, 1, 1, 40_000}, 10},
		{[5]uint32{65_000, 3, 3, 3, 3}, 0},
		{[5]uint32{0, 21_000, 1, 0, 0}, 0},
	} {
		turns, err := jit.Upload(f.Device, c.turns[:])
		f.Check(err)
		o, b := f.Buffer(4), f.Batch()
		b.Dispatch(k, jit.Groups(1), jit.Args{"o": o, "turns": turns})
		f.Check(b.Submit())
		f.expectWholeOrCut(o, c.turns[0]+c.turns[1]*c.turns[2]+c.turns[3]+c.turns[4], c.line)
	}
}

// A lane with no invocation in it loads zeros, so for it the search would never end.
func TestShortLoopsAreRightInAnyShapeOfWorkgroup(t *testing.T) {
	f := newFixture(t, jit.Options{})
	for _, size := range [][3]int{{1, 1, 1}, {3, 1, 1}, {1, 16, 1}, {5, 3, 2}} {
		k := f.Kernel(fmt.Sprintf(`@group(0) @binding(0) var<storage, read_write> o: array<u32>;
var<workgroup> seen: atomic<u32>;
@compute @workgroup_size(%d, %d, %d)
fn main(@builtin(local_invocation_index) i: u32, @builtin(local_invocation_id) id: vec3u, @builtin(global_invocation_id) global: vec3u) {
	var at = 0u;
	while o[at] != 3 { at++; }
	atomicAdd(&seen, 1);
	let threads = workgroupUniformLoad(&seen);
	var sum = 0u;
	for (var j = 0u; j <= o[at]; j++) { sum += o[j]; }
	o[4 + i] = sum + threads + id.x + %[1]d * (id.y + %[2]d * global.z) - i;
}`, size[0], size[1], size[2]))
		threads := size[0] * size[1] * size[2]
		got := jittest.RunOn(f.Fixture, k, jit.Groups(1), append([]uint32{0, 1, 2, 3}, make([]uint32, threads)...))[4:]
		if want := slices.Repeat([]uint32{uint32(6 + threads)}, threads); !slices.Equal(got, want) {
			t.Errorf("a workgroup of %v gives %v, want %v", size, got, want)
		}
	}
}

// everyBinding is a shader whose storage buffers fill the groups. Its loop is on line 1.
func everyBinding(count, groups int, bound string) string {
	var uses, declarations strings.Builder
	for i := 1; i < count; i++ {
		fmt.Fprintf(&uses, "_ = x%d; ", i)
		fmt.Fprintf(&declarations, "@group(%d) @binding(%d) var<storage, read> x%[2]d: u32;\n", i%groups, i)
	}
	return fmt.Sprintf("@compute @workgroup_size(1) fn main() { %sfor (var i = 0u; i < %s; i++) { o++; } }\n"+
		"@group(0) @binding(0) var<storage, read_write> o: u32;\n%s", &uses, bound, &declarations)
}

func TestLoopsAreGuardedInAShaderThatUsesEveryBinding(t *testing.T) {
	f := newFixture(t, jit.Options{Limits: jit.DefaultLimits()})
	limits := f.Limits()
	k := f.Kernel(everyBinding(limits.StorageBuffers, limits.BindGroups, "x1"))
	for turns, line := range map[uint32]int{5: 0, 100_000: 1} {
		o, b := f.Buffer(4), f.Batch()
		args := jit.Args{"o": o}
		for _, binding := range k.Bindings()[1:] {
			args[binding.Name] = turns
		}
		b.Dispatch(k, jit.Groups(1), args)
		f.Check(b.Submit())
		f.expectWholeOrCut(o, turns, line)
	}

	// With no binding left in the runtime itself, only a loop that is surely short can be trusted.
	if f = newFixture(t, jit.Options{}); f.cutsLoops() {
		all := f.Limits().StorageBuffers
		f.Kernel(everyBinding(all, 1, "1000"))
		_, err := f.Compile(t.Context(), f.Parse(everyBinding(all, 1, "x1")), prewgsl.Variant{})
		if err == nil || !strings.Contains(err.Error(), "test.wgsl:1:") || !strings.Contains(err.Error(), "takes a storage buffer") {
			t.Errorf("got %v", err)
		}
	}
}
