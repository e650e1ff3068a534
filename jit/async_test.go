package jit_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// hookedDriver builds a pipeline only if before lets it.
type hookedDriver struct {
	driver.Device
	before func() error
}

func (g hookedDriver) NewPipeline(ctx context.Context, desc driver.PipelineDesc) (driver.Handle, error) {
	if err := g.before(); err != nil {
		return 0, err
	}
	return g.Device.NewPipeline(ctx, desc)
}

func TestAsyncPipelinesAreBuiltSideBySide(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	f := newFixture(t, jit.Options{})
	// Neither build can end before the other has begun.
	var begun sync.WaitGroup
	begun.Add(2)
	f.SetDriver(hookedDriver{f.Driver(), func() error {
		begun.Done()
		begun.Wait()
		return nil
	}})
	template := f.Parse(storeShader)
	one := f.compile(template, "value=1 unused=A", jit.Async())
	two := f.compile(template, "value=2 unused=A", jit.Async(), jit.Evictable())
	f.expectStores(one, 1)
	f.expectStores(two, 2)
}

func TestAnAsyncFailureComesFromSubmitAndIsNotKept(t *testing.T) {
	f := newFixture(t, jit.Options{})
	var failure atomic.Pointer[error]
	f.SetDriver(hookedDriver{f.Driver(), func() error { return *failure.Load() }})
	failure.Store(new(jit.ErrOutOfMemory))
	k, data := f.compile(f.Parse(storeShader), "value=1 unused=A", jit.Async()), f.Buffer(4)
	if err := f.Count(k, data, 0); !errors.Is(err, jit.ErrOutOfMemory) {
		t.Errorf("got %v, want the driver's error", err)
	}
	failure.Store(new(error(&driver.CompileError{Message: "too hard", Offset: -1})))
	if err := f.Count(k, data, 0); err == nil || !strings.Contains(err.Error(), ":4:") || !strings.Contains(err.Error(), "too hard") {
		t.Errorf("got %v, want the driver's message at the entry point's line", err)
	}
	failure.Store(new(error(nil)))
	f.expectStores(k, 1)
}

func TestAsyncCompilesCannotOutrunTheDriver(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const kernels, backlog = 48, 16
	f := newFixture(t, jit.Options{})
	template := f.Parse(storeShader)
	f.compile(template, "value=1 unused=A") // This runs the probes.
	var tried atomic.Int64
	f.SetDriver(hookedDriver{f.Driver(), func() error {
		time.Sleep(2 * time.Millisecond)
		tried.Add(1)
		return jit.ErrOutOfMemory
	}})
	for i := range kernels {
		f.compile(f.Parse(fmt.Sprintf("%s\nconst extra = %d;", storeShader, i)), "value=1 unused=A", jit.Async())
		if waiting := int64(i+1) - tried.Load(); waiting > backlog {
			t.Fatalf("%d pipelines wait to be built", waiting)
		}
	}
}
