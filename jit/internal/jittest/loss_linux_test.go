package jittest

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Work in flight when the Vulkan driver loses the device gives its right result or ErrLost.
func TestLossAmidWork(t *testing.T) {
	drivertest.InstallLosingLayer(t)
	for _, loseIn := range []string{"submit", "poll", "counter"} {
		t.Setenv("LOSE_IN", "")
		f := New(t, jit.Options{})
		if loseIn == "counter" && f.Info().Driver == "dawn" {
			continue // Dawn waits on fences, and reads no counter.
		}
		k := f.Kernel(CounterShader)
		var warm, done sync.WaitGroup
		for worker := range 8 {
			data := f.Buffer(4)
			warm.Add(1)
			warmed := sync.OnceFunc(warm.Done)
			done.Go(func() {
				defer warmed()
				if err := f.countUntilError(k, data, worker, warmed); !errors.Is(err, jit.ErrLost) {
					t.Errorf("a loss in %s: got %v, want ErrLost", loseIn, err)
				}
			})
		}
		warm.Wait()
		t.Setenv("LOSE_IN", loseIn)
		done.Wait()
		f.Check(f.Close())
	}
}

func TestLossAmidALongStream(t *testing.T) {
	drivertest.InstallLosingLayer(t)
	for _, loseIn := range []string{"submit", "memory"} {
		t.Setenv("LOSE_IN", "")
		f := New(t, jit.Options{})
		k, data := f.Kernel(CounterShader), f.Buffer(4)
		_, err := f.CountInBatches(k, data, 40)
		f.Check(errors.Join(err, f.Wait(t.Context())))
		t.Setenv("LOSE_IN", loseIn)
		if _, err := f.CountInBatches(k, data, 40); !errors.Is(err, jit.ErrLost) {
			t.Errorf("a loss in %s: got %v, want ErrLost", loseIn, err)
		}
		if _, err := jit.Read[uint32](t.Context(), data); !errors.Is(err, jit.ErrLost) {
			t.Errorf("a read after a loss in %s: got %v, want ErrLost", loseIn, err)
		}
		f.Check(f.Close())
	}
}

func (f Fixture) countUntilError(k *jit.Kernel, data *jit.Buffer, worker int, warmed func()) error {
	ctx := f.T.Context()
	for round := uint32(1); round < 10000; round++ {
		other, err := prewgsl.Parse("other.wgsl", fmt.Sprintf("@compute @workgroup_size(1) fn main%d_%d() {}", worker, round))
		if err != nil {
			return err
		}
		if _, err := f.Compile(ctx, other, prewgsl.Variant{}); err != nil {
			return err
		}
		if err := f.Count(k, data, 1); err != nil {
			return err
		}
		words, err := jit.Read[uint32](ctx, data)
		if err != nil {
			return err
		}
		if words[0] != round {
			return fmt.Errorf("round %d read %d", round, words[0])
		}
		warmed()
	}
	return nil
}
