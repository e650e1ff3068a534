//go:build stress

package jittest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

// A blocking poll of the built-in runtime gives up after five seconds and reports success.
func TestStressLongJob(t *testing.T) {
	f := New(t, jit.Options{})
	k := f.Kernel(`
@group(0) @binding(0) var<storage, read_write> data: array<atomic<u32>>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
	var x = id.x;
	for (var i = 0u; i < 60000u; i++) { x = (x ^ (x >> 7u)) * 1664525u + 1013904223u; }
	atomicXor(&data[1], x);
	atomicAdd(&data[0], 1u);
}`)
	const launches = 100 // one submission, of dispatches too short for a watchdog
	for groups := 1; ; {
		data, b := f.Buffer(8), f.Batch()
		for range launches {
			b.Dispatch(k, jit.Groups(groups), jit.Args{"data": data})
		}
		start := time.Now()
		f.Check(b.Submit())
		impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, impatientErr := jit.Read[uint32](impatient, data)
		cancel()
		f.ExpectWord(data, uint32(launches*groups*64))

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
	f := New(t, jit.Options{})
	defer drivertest.Churn()()
	data := f.Buffer(4)
	for i := range uint32(100_000) {
		f.Check(jit.Write(data, []uint32{i}))
		f.ExpectWord(data, i)
	}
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
	// glibc gives each thread a heap of its own, so a goroutine that moves would fill one after another.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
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
		f := New(t, jit.Options{})
		k, data, b := f.Kernel(CounterShader), f.Buffer(4), f.Batch()
		expectFlat(t, 1_000_000, 8<<20, func(i int) {
			b.Dispatch(k, jit.Groups(1), jit.Args{"data": data, "amount": uint32(1)})
			if i%50 == 49 {
				f.Check(b.Submit())
			}
		})
		f.ExpectWord(data, 1_000_000)
	})
	t.Run("writes", func(t *testing.T) {
		f := New(t, jit.Options{})
		data, values := f.Buffer(1<<20), make([]byte, 1<<20)
		sizes := append(slices.Repeat([]int{4}, 998), 100<<10, 1<<20)
		expectFlat(t, 200_000, 16<<20, func(i int) { f.Check(jit.Write(data, values[:sizes[i%len(sizes)]])) })
	})
	t.Run("buffers and bind groups", func(t *testing.T) {
		f := New(t, jit.Options{})
		k := f.Kernel(CounterShader)
		expectFlat(t, 20_000, 16<<20, func(int) {
			data := f.Buffer(64 << 10)
			f.Check(f.Count(k, data, 1))
			f.Check(data.Release())
		})
	})
	t.Run("buffers that are only written", func(t *testing.T) {
		f := New(t, jit.Options{})
		expectFlat(t, 2000, 64<<20, func(int) {
			data := f.Buffer(1 << 20)
			f.Check(jit.Write(data, []uint32{1}))
			f.Check(data.Release())
		})
	})
	t.Run("evictable kernels", func(t *testing.T) {
		f := New(t, jit.Options{})
		template := f.Parse(strings.Replace(CounterShader, "amount;", "amount + EXTRA;", 1))
		// A pipeline takes 64 KiB of lavapipe, and Mesa 22 itself loses 6 of them.
		expectFlat(t, 10_000, 160<<20, func(i int) {
			_, err := f.Compile(t.Context(), template, f.Variant(template, "", fmt.Sprintf("EXTRA=%du", i)), jit.Evictable())
			f.Check(err)
		})
	})
	t.Run("devices", func(t *testing.T) {
		expectFlat(t, 80, 32<<20, func(int) {
			f := New(t, jit.Options{})
			data := f.Buffer(4 << 20)
			f.Check(f.Count(f.Kernel(CounterShader), data, 1))
			f.ExpectWord(data, 1)
			f.Check(f.Close())
		})
	})
}

func TestStressOutOfMemory(t *testing.T) {
	f := New(t, jit.Options{})
	k, data := f.Kernel(CounterShader), f.Buffer(4)
	f.Check(f.Count(k, data, 1))
	f.ExpectWord(data, 1)

	if !f.Info().Software {
		t.Skip("filling a GPU would spill into the machine's memory")
	}
	size := f.Limits().BufferSize
	virtual, _ := processMemory(t)
	prlimit(t, fmt.Sprintf("--as=%d:", virtual+size/2))
	_, err := f.NewBuffer(size)
	prlimit(t, "--as=unlimited:")
	if !errors.Is(err, jit.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
	f.Check(f.Count(k, data, 1))
	f.ExpectWord(data, 2)
}
