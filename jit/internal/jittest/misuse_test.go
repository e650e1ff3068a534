package jittest

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// bufferUses is every way to reach the device through a region.
func (f Fixture) bufferUses(k *jit.Kernel, r jit.Range) map[string]error {
	inBatch := func(add func(*jit.Batch)) error {
		b := f.Batch()
		add(b)
		return b.Submit()
	}
	dispatch := func(b *jit.Batch) { b.Dispatch(k, jit.Groups(1), jit.Args{"data": r, "amount": uint32(1)}) }
	recorded := f.Batch()
	dispatch(recorded)
	_, recordErr := recorded.Record()
	spare, _ := f.NewBuffer(64)
	return map[string]error{
		"Dispatch":  inBatch(dispatch),
		"Record":    recordErr,
		"Copy from": inBatch(func(b *jit.Batch) { b.Copy(spare, r) }),
		"Copy to":   inBatch(func(b *jit.Batch) { b.Copy(r, spare.Range(0, 4)) }),
	}
}

func TestMisusedBuffers(t *testing.T) {
	f := New(t, jit.Options{})
	k, good, released := f.Kernel(CounterShader), f.Buffer(64), f.Buffer(64)
	f.Check(f.Count(k, released, 1)) // its bind group is cached
	late := f.Batch()
	late.Dispatch(k, jit.Groups(1), jit.Args{"data": released, "amount": uint32(1)})
	f.Check(released.Release())

	ExpectErrors(t, "released", jit.ErrReleased, f.bufferUses(k, released.Whole()), Transfers(t.Context(), released.Whole()),
		map[string]error{"Release": released.Release(), "Submit": late.Submit()})
	ExpectErrors(t, "foreign", nil, f.bufferUses(k, New(t, jit.Options{}).Buffer(64).Whole()))
	for what, r := range map[string]jit.Range{
		"no buffer":         {},
		"zero Buffer":       new(jit.Buffer).Whole(),
		"past the end":      good.Range(64, 4),
		"negative offset":   good.Range(-256, 4),
		"negative size":     good.Range(0, -4),
		"offset of 2^32":    good.Range(1<<32, 4),
		"size of 2^32 + 4":  good.Range(0, 1<<32+4),
		"end past 2^63":     good.Range(math.MaxInt64-3, 8),
		"aligned, past end": good.Range(256, 4).Aligned(),
	} {
		ExpectErrors(t, what, nil, f.bufferUses(k, r), Transfers(t.Context(), r))
	}
	for _, size := range []int64{-1, f.Limits().BufferSize + 1, math.MaxInt64} {
		_, err := f.NewBuffer(size)
		ExpectErrors(t, "size", nil, map[string]error{"NewBuffer": err})
	}
	for _, grid := range []jit.Grid{jit.Groups(-1), jit.Groups(1<<32 + 1), jit.Threads(math.MaxInt), jit.Groups3D(1, 1<<32+1, 1)} {
		b := f.Batch()
		b.Dispatch(k, grid, jit.Args{"data": good, "amount": uint32(1)})
		ExpectErrors(t, "grid", nil, map[string]error{"Dispatch": b.Submit()})
	}

	f.Check(f.Count(k, good, 7))
	f.ExpectWord(good, 7)
}

func TestCloseDuringUse(t *testing.T) {
	f := New(t, jit.Options{})
	k, data := f.Kernel(CounterShader), f.Buffer(4)
	var started, finished sync.WaitGroup
	for range 8 {
		started.Add(1)
		finished.Go(func() {
			var err error
			for round := 0; err == nil; round++ {
				_, readErr := jit.Read[uint32](t.Context(), data)
				if err = errors.Join(readErr, f.Count(k, data, 1)); round == 0 {
					started.Done()
				}
			}
			if !errors.Is(err, jit.ErrClosed) {
				t.Error(err)
			}
		})
	}
	started.Wait()
	f.Check(f.Close())
	finished.Wait()
}

func TestCancelledContext(t *testing.T) {
	f := New(t, jit.Options{})
	k, data := f.Kernel(CounterShader), f.Buffer(4)
	f.Check(f.Count(k, data, 5))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, readErr := jit.Read[uint32](ctx, data)
	_, compileErr := f.Compile(ctx, f.Parse(CounterShader+"//"), prewgsl.Variant{})
	ExpectErrors(t, "cancelled", context.Canceled, map[string]error{"Read": readErr, "Compile": compileErr, "Wait": f.Wait(ctx)})
	f.ExpectWord(data, 5)
}

// Each of these would overflow the stack of a runtime's compiler, or stop it reading early.
func TestShadersThatWouldAbort(t *testing.T) {
	f := New(t, jit.Options{})
	with := func(body string) string { return strings.Replace(CounterShader, "data[0] += amount;", body, 1) }
	for name, text := range map[string]string{
		"empty":         "",
		"NUL":           CounterShader + "\x00",
		"invalid UTF-8": CounterShader + "\xff",
		"parentheses":   with("data[0] = " + strings.Repeat("(", 5000) + "amount" + strings.Repeat(")", 5000) + ";"),
		"long sum":      with("data[0] = amount" + strings.Repeat(" + amount", 50000) + ";"),
		"unary":         with("data[0] = " + strings.Repeat("~", 50000) + "amount;"),
		"swizzles":      with("data[0] = vec2(amount)" + strings.Repeat(".yx", 50000) + ".x;"),
		"blocks":        with(strings.Repeat("{", 5000) + strings.Repeat("}", 5000)),
		"else if":       with("if amount == 0u {}" + strings.Repeat(" else if amount == 1u { data[0] = 1u; }", 20000)),
	} {
		template, err := prewgsl.Parse(name, text)
		if err == nil {
			_, err = f.Compile(t.Context(), template, prewgsl.Variant{})
		}
		ExpectErrors(t, name, nil, map[string]error{"Compile": err})
	}
}

func TestUnknownDriver(t *testing.T) {
	t.Setenv("PREWGSL_DRIVER", "cuda")
	if _, err := jit.Open(jit.Options{}); err == nil || !strings.Contains(err.Error(), `"cuda"`) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyLimitsAreOverLimit(t *testing.T) {
	f := New(t, jit.Options{Limits: jit.Limits{WorkgroupThreads: 32, WorkgroupMemory: 64}})
	for text, want := range map[string]bool{
		"@compute @workgroup_size(64) fn main() {}":                                        true,
		"var<workgroup> w: array<u32, 99>; @compute @workgroup_size(1) fn f() { w[0]++; }": true,
		"@compute @workgroup_size(1) fn main() { nonsense; }":                              false,
		"override n: u32; @compute @workgroup_size(n) fn main() {}":                        false,
	} {
		if _, err := f.Compile(t.Context(), f.Parse(text), prewgsl.Variant{}); err == nil || errors.Is(err, jit.ErrOverLimit) != want {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestPaddedVec3Parameters(t *testing.T) {
	f := New(t, jit.Options{})
	k := f.Kernel(`@group(0) @binding(0) var<storage, read_write> data: u32;
@group(0) @binding(1) var<uniform> m: mat2x3f;
@compute @workgroup_size(1) fn main() { data = u32(m[0].z * m[1].x); }`)
	data, b := f.Buffer(4), f.Batch()
	b.Dispatch(k, jit.Groups(1), jit.Args{"data": data, "m": [2][4]float32{{1, 2, 3, 99}, {5, 6, 7, 99}}})
	f.Check(b.Submit())
	f.ExpectWord(data, 15)
}
