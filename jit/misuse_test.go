package jit

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// bufferUses is every way to reach the device through a region.
func (f fixture) bufferUses(k *Kernel, r Range) map[string]error {
	inBatch := func(add func(*Batch)) error {
		b := f.Batch()
		add(b)
		return b.Submit()
	}
	dispatch := func(b *Batch) { b.Dispatch(k, Groups(1), Args{"data": r, "amount": uint32(1)}) }
	recorded := f.Batch()
	dispatch(recorded)
	_, recordErr := recorded.Record()
	spare, _ := f.NewBuffer(64)
	return map[string]error{
		"Dispatch":  inBatch(dispatch),
		"Record":    recordErr,
		"Copy from": inBatch(func(b *Batch) { b.Copy(spare, r) }),
		"Copy to":   inBatch(func(b *Batch) { b.Copy(r, spare.Range(0, 4)) }),
	}
}

func transfers(ctx context.Context, r Range) map[string]error {
	_, readErr := Read[byte](ctx, r)
	return map[string]error{"Read": readErr, "Write": Write(r, []uint32{1}), "ragged Write": Write(r, []byte{1})}
}

// expectErrors wants each to be target or, if that is nil, any error.
func expectErrors(t *testing.T, what string, target error, groups ...map[string]error) {
	t.Helper()
	for _, errs := range groups {
		for use, err := range errs {
			if err == nil || target != nil && !errors.Is(err, target) {
				t.Errorf("%s, %s: got %v, want an error (%v)", what, use, err, target)
			}
		}
	}
}

func TestMisusedBuffers(t *testing.T) {
	f := newFixture(t, Options{})
	k, good, released := f.kernel(counterShader), f.buffer(64), f.buffer(64)
	f.check(f.count(k, released, 1)) // its bind group is cached
	late := f.Batch()
	late.Dispatch(k, Groups(1), Args{"data": released, "amount": uint32(1)})
	f.check(released.Release())

	expectErrors(t, "released", ErrReleased, f.bufferUses(k, released.Whole()), transfers(t.Context(), released.Whole()),
		map[string]error{"Release": released.Release(), "Submit": late.Submit()})
	expectErrors(t, "foreign", nil, f.bufferUses(k, newFixture(t, Options{}).buffer(64).Whole()))
	for what, r := range map[string]Range{
		"no buffer":         {},
		"zero Buffer":       new(Buffer).Whole(),
		"past the end":      good.Range(64, 4),
		"negative offset":   good.Range(-256, 4),
		"negative size":     good.Range(0, -4),
		"offset of 2^32":    good.Range(1<<32, 4),
		"size of 2^32 + 4":  good.Range(0, 1<<32+4),
		"end past 2^63":     good.Range(math.MaxInt64-3, 8),
		"aligned, past end": good.Range(256, 4).Aligned(),
	} {
		expectErrors(t, what, nil, f.bufferUses(k, r), transfers(t.Context(), r))
	}
	for _, size := range []int64{-1, f.Limits().BufferSize + 1, math.MaxInt64} {
		_, err := f.NewBuffer(size)
		expectErrors(t, "size", nil, map[string]error{"NewBuffer": err})
	}
	for _, grid := range []Grid{Groups(-1), Groups(1<<32 + 1), Threads(math.MaxInt), Groups3D(1, 1<<32+1, 1)} {
		b := f.Batch()
		b.Dispatch(k, grid, Args{"data": good, "amount": uint32(1)})
		expectErrors(t, "grid", nil, map[string]error{"Dispatch": b.Submit()})
	}

	f.check(f.count(k, good, 7))
	f.expectWord(good, 7)
}

// everyUse returns a function that calls each method that needs a live device.
func (f fixture) everyUse() func() []map[string]error {
	k, data := f.kernel(counterShader), f.buffer(64)
	b := f.Batch()
	b.Dispatch(k, Groups(1), Args{"data": data, "amount": uint32(1)})
	program, err := b.Record()
	f.check(err)
	fresh := f.parse(counterShader + "// not compiled yet")
	return func() []map[string]error {
		ctx := f.t.Context()
		moves := transfers(ctx, data.Whole())
		_, bufferErr := f.NewBuffer(4)
		_, compileErr := f.Compile(ctx, fresh, prewgsl.Variant{})
		_, timeErr := program.Time(ctx)
		return []map[string]error{moves, {
			"NewBuffer": bufferErr, "Compile": compileErr, "Time": timeErr,
			"Submit": f.count(k, data, 1), "Run": program.Run(), "Wait": f.Wait(ctx),
		}}
	}
}

func TestUseAfterClose(t *testing.T) {
	f := newFixture(t, Options{})
	use := f.everyUse()
	f.check(f.Close())
	expectErrors(t, "closed", ErrClosed, append(use(), map[string]error{"Close": f.Close()})...)
}

func TestUseAfterLoss(t *testing.T) {
	f := newFixture(t, Options{})
	use := f.everyUse()
	drivertest.Lose(f.driver)
	use() // a runtime may learn of the loss only from a call that waits
	expectErrors(t, "lost", ErrLost, use()...)
	f.check(f.Close())

	again := newFixture(t, Options{})
	data := again.buffer(4)
	again.check(again.count(again.kernel(counterShader), data, 3))
	again.expectWord(data, 3)
}

func TestCloseDuringUse(t *testing.T) {
	f := newFixture(t, Options{})
	k, data := f.kernel(counterShader), f.buffer(4)
	var started, finished sync.WaitGroup
	for range 8 {
		started.Add(1)
		finished.Go(func() {
			var err error
			for round := 0; err == nil; round++ {
				_, readErr := Read[uint32](t.Context(), data)
				if err = errors.Join(readErr, f.count(k, data, 1)); round == 0 {
					started.Done()
				}
			}
			if !errors.Is(err, ErrClosed) {
				t.Error(err)
			}
		})
	}
	started.Wait()
	f.check(f.Close())
	finished.Wait()
}

func TestCancelledContext(t *testing.T) {
	f := newFixture(t, Options{})
	k, data := f.kernel(counterShader), f.buffer(4)
	f.check(f.count(k, data, 5))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, readErr := Read[uint32](ctx, data)
	_, compileErr := f.Compile(ctx, f.parse(counterShader+"//"), prewgsl.Variant{})
	expectErrors(t, "cancelled", context.Canceled, map[string]error{"Read": readErr, "Compile": compileErr, "Wait": f.Wait(ctx)})
	f.expectWord(data, 5)
}

func TestCancelBehindABlockedSubmit(t *testing.T) {
	f := newFixture(t, Options{})
	data := f.buffer(4)
	f.mu.Lock() // as a submit does while the GPU is far behind
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := Read[uint32](ctx, data)
	f.mu.Unlock()
	expectErrors(t, "blocked", context.DeadlineExceeded, map[string]error{"Read": err})
	f.expectWord(data, 0)
}

// Each of these would overflow the stack of a runtime's compiler, or stop it reading early.
func TestShadersThatWouldAbort(t *testing.T) {
	f := newFixture(t, Options{})
	with := func(body string) string { return strings.Replace(counterShader, "data[0] += amount;", body, 1) }
	for name, text := range map[string]string{
		"empty":         "",
		"NUL":           counterShader + "\x00",
		"invalid UTF-8": counterShader + "\xff",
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
		expectErrors(t, name, nil, map[string]error{"Compile": err})
	}
}

func TestUnknownDriver(t *testing.T) {
	t.Setenv(driverVariable, "cuda")
	if _, err := Open(Options{}); err == nil || !strings.Contains(err.Error(), `"cuda"`) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyLimitsAreOverLimit(t *testing.T) {
	f := newFixture(t, Options{Limits: Limits{WorkgroupThreads: 32, WorkgroupMemory: 64}})
	for text, want := range map[string]bool{
		"@compute @workgroup_size(64) fn main() {}":                                        true,
		"var<workgroup> w: array<u32, 99>; @compute @workgroup_size(1) fn f() { w[0]++; }": true,
		"@compute @workgroup_size(1) fn main() { nonsense; }":                              false,
		"override n: u32; @compute @workgroup_size(n) fn main() {}":                        false,
	} {
		if _, err := f.Compile(t.Context(), f.parse(text), prewgsl.Variant{}); err == nil || errors.Is(err, ErrOverLimit) != want {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestPaddedVec3Parameters(t *testing.T) {
	f := newFixture(t, Options{})
	k := f.kernel(`@group(0) @binding(0) var<storage, read_write> data: u32;
@group(0) @binding(1) var<uniform> m: mat2x3f;
@compute @workgroup_size(1) fn main() { data = u32(m[0].z * m[1].x); }`)
	data, b := f.buffer(4), f.Batch()
	b.Dispatch(k, Groups(1), Args{"data": data, "m": [2][4]float32{{1, 2, 3, 99}, {5, 6, 7, 99}}})
	f.check(b.Submit())
	f.expectWord(data, 15)
}
