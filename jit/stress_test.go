//go:build stress

package jit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// A blocking poll of the built-in runtime gives up after five seconds and reports success.
func TestStressLongJob(t *testing.T) {
	f := newFixture(t, Options{})
	k := f.kernel(`
@group(0) @binding(0) var<storage, read_write> data: array<atomic<u32>>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
	var x = id.x;
	for (var i = 0u; i < 60000u; i++) { x = (x ^ (x >> 7u)) * 1664525u + 1013904223u; }
	atomicXor(&data[1], x);
	atomicAdd(&data[0], 1u);
}`)
	const launches = 100 // one submission, of dispatches too short for a watchdog
	for groups := 1; ; {
		data, b := f.buffer(8), f.Batch()
		for range launches {
			b.Dispatch(k, Groups(groups), Args{"data": data})
		}
		start := time.Now()
		f.check(b.Submit())
		impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, impatientErr := Read[uint32](impatient, data)
		cancel()
		f.expectWord(data, uint32(launches*groups*64))

		took := time.Since(start)
		if took > 6*time.Second {
			if !errors.Is(impatientErr, context.DeadlineExceeded) {
				t.Errorf("a read with a deadline returned %v", impatientErr)
			}
			t.Logf("read back right after %v", took)
			return
		}
		groups = 1 + int(float64(groups)*min(7.5/took.Seconds(), 30))
	}
}

func TestStressReadbacksUnderGC(t *testing.T) {
	f := newFixture(t, Options{})
	defer drivertest.Churn()()
	data := f.buffer(4)
	for i := range uint32(100_000) {
		f.check(Write(data, []uint32{i}))
		f.expectWord(data, i)
	}
}

func TestStressCompileWhileDispatching(t *testing.T) {
	f := newFixture(t, Options{})
	var wg sync.WaitGroup
	for worker := range 32 {
		wg.Go(func() {
			if err := f.compileAndCount(worker); err != nil {
				t.Errorf("worker %d: %v", worker, err)
			}
		})
	}
	wg.Wait()
}

func (f fixture) compileAndCount(worker int) error {
	ctx := f.t.Context()
	compile := func(body string, opts ...Option) (*Kernel, error) {
		template, err := prewgsl.Parse("test.wgsl", strings.Replace(counterShader, "data[0] += amount;", body, 1))
		if err != nil {
			return nil, err
		}
		return f.Compile(ctx, template, prewgsl.Variant{}, opts...)
	}
	for round := range 12 {
		name := fmt.Sprintf("missing_%d_%d_", worker, round)
		// Our own checker catches this one, so the driver is asked directly too.
		_, err := compile("data[0] = " + name + ";")
		for _, err := range []error{err, f.driver.Validate(ctx, "const x = "+name+";")} {
			if err == nil || !strings.Contains(err.Error(), name) {
				return errors.Join(errors.New("no error about "+name), err)
			}
		}

		own := uint32(worker*100 + round)
		k, compileErr := compile(fmt.Sprintf("data[0] += amount + %du;", own), Evictable())
		data, bufferErr := f.NewBuffer(4)
		if err := errors.Join(compileErr, bufferErr); err != nil {
			return err
		}
		for range 50 {
			if err := f.count(k, data, 1); err != nil {
				return err
			}
		}
		got, err := Read[uint32](ctx, data)
		if err := errors.Join(err, data.Release()); err != nil {
			return err
		}
		if got[0] != 50*(own+1) {
			return fmt.Errorf("counted %d, want %d", got[0], 50*(own+1))
		}
	}
	return nil
}

// processMemory returns the address space and the resident size, in bytes.
func processMemory(t *testing.T) (virtual, resident int64) {
	t.Helper()
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		t.Skipf("this needs Linux: %v", err)
	}
	if _, err := fmt.Sscan(string(statm), &virtual, &resident); err != nil {
		t.Fatal(err)
	}
	const page = 4096
	return virtual * page, resident * page
}

// expectFlat runs step often and never waits. Memory must not grow after the first fifth.
func expectFlat(t *testing.T, steps int, allowance int64, step func(i int)) {
	t.Helper()
	var early, peak int64
	for i := range steps {
		step(i)
		if (i+1)%(steps/20) != 0 {
			continue
		}
		debug.FreeOSMemory()
		_, resident := processMemory(t)
		if peak = max(peak, resident); i < steps/5 {
			early = peak
		}
	}
	t.Logf("%d MiB after a fifth, %d MiB at most", early>>20, peak>>20)
	if runtime.GOOS == "js" {
		allowance *= 4 // JavaScript's collector takes its time
	}
	if peak > early+allowance {
		t.Error("memory grew")
	}
}

func TestStressMemoryIsFlat(t *testing.T) {
	t.Run("a million dispatches", func(t *testing.T) {
		f := newFixture(t, Options{})
		k, data, b := f.kernel(counterShader), f.buffer(4), f.Batch()
		expectFlat(t, 1_000_000, 8<<20, func(i int) {
			b.Dispatch(k, Groups(1), Args{"data": data, "amount": uint32(1)})
			if i%50 == 49 {
				f.check(b.Submit())
			}
		})
		f.expectWord(data, 1_000_000)
	})
	t.Run("writes", func(t *testing.T) {
		f := newFixture(t, Options{})
		data, values := f.buffer(1<<20), make([]byte, 1<<20)
		sizes := append(slices.Repeat([]int{4}, 998), 100<<10, 1<<20)
		expectFlat(t, 200_000, 16<<20, func(i int) { f.check(Write(data, values[:sizes[i%len(sizes)]])) })
	})
	t.Run("buffers and bind groups", func(t *testing.T) {
		f := newFixture(t, Options{})
		k := f.kernel(counterShader)
		expectFlat(t, 20_000, 16<<20, func(int) {
			data := f.buffer(64 << 10)
			f.check(f.count(k, data, 1))
			f.check(data.Release())
		})
	})
	t.Run("buffers that are only written", func(t *testing.T) {
		f := newFixture(t, Options{})
		expectFlat(t, 2000, 64<<20, func(int) {
			data := f.buffer(1 << 20)
			f.check(Write(data, []uint32{1}))
			f.check(data.Release())
		})
	})
	t.Run("evictable kernels", func(t *testing.T) {
		f := newFixture(t, Options{})
		template := f.parse(strings.Replace(counterShader, "amount;", "amount + EXTRA;", 1))
		// A pipeline takes 64 KiB of lavapipe, and Mesa 22 itself loses 6 of them.
		expectFlat(t, 10_000, 160<<20, func(i int) {
			_, err := f.Compile(t.Context(), template, f.variant(template, "", fmt.Sprintf("EXTRA=%du", i)), Evictable())
			f.check(err)
		})
	})
	t.Run("devices", func(t *testing.T) {
		expectFlat(t, 80, 32<<20, func(int) {
			f := newFixture(t, Options{})
			data := f.buffer(4 << 20)
			f.check(f.count(f.kernel(counterShader), data, 1))
			f.expectWord(data, 1)
			f.check(f.Close())
		})
	})
}

func TestStressOutOfMemory(t *testing.T) {
	f := newFixture(t, Options{})
	k, data := f.kernel(counterShader), f.buffer(4)
	f.check(f.count(k, data, 1))
	f.expectWord(data, 1)

	if !f.Info().Software {
		t.Skip("filling a GPU would spill into the machine's memory")
	}
	size := f.Limits().BufferSize
	virtual, _ := processMemory(t)
	prlimit(t, fmt.Sprintf("--as=%d:", virtual+size/2))
	_, err := f.NewBuffer(size)
	prlimit(t, "--as=unlimited:")
	if !errors.Is(err, ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
	f.check(f.count(k, data, 1))
	f.expectWord(data, 2)
}
