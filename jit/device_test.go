package jit_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
	"github.com/prewgsl/prewgsl/jit/internal/jittest"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// countingDriver counts the calls that wait for the GPU.
type countingDriver struct {
	driver.Device
	trips int
}

func (d *countingDriver) Read(ctx context.Context, buffer driver.Handle, offset int64, data []byte, more ...driver.Transfer) error {
	d.trips++
	return d.Device.Read(ctx, buffer, offset, data, more...)
}

func TestFlagsCostAReadNoTrip(t *testing.T) {
	f := newFixture(t, jit.Options{})
	k, data, b, raised := f.Kernel(jittest.CounterShader), f.Buffer(4), f.Batch(), errors.New("raised")
	b.Dispatch(k, jit.Groups(1), jit.Args{"data": jit.Fault{Err: raised}, "amount": uint32(1)})
	p, counter := f.Record(b), &countingDriver{Device: f.Driver()}
	f.SetDriver(counter)
	f.Check(p.Run())
	f.ExpectWord(data, 0)
	if err := f.Wait(t.Context()); !errors.Is(err, raised) || counter.trips != 1 {
		t.Errorf("got %v after %d reads of the device", err, counter.trips)
	}
}

// everyUse returns a function that calls each method that needs a live device.
func (f fixture) everyUse() func() []map[string]error {
	k, data := f.Kernel(jittest.CounterShader), f.Buffer(64)
	b := f.Batch()
	b.Dispatch(k, jit.Groups(1), jit.Args{"data": data, "amount": uint32(1)})
	program, err := b.Record()
	f.Check(err)
	fresh := f.Parse(jittest.CounterShader + "// not compiled yet")
	return func() []map[string]error {
		ctx := f.T.Context()
		moves := jittest.Transfers(ctx, data.Whole())
		_, bufferErr := f.NewBuffer(4)
		_, compileErr := f.Compile(ctx, fresh, prewgsl.Variant{})
		_, timeErr := program.Time(ctx)
		return []map[string]error{moves, {
			"NewBuffer": bufferErr, "Compile": compileErr, "Time": timeErr,
			"Submit": f.Count(k, data, 1), "Run": program.Run(), "Wait": f.Wait(ctx),
		}}
	}
}

func TestUseAfterClose(t *testing.T) {
	f := newFixture(t, jit.Options{})
	use := f.everyUse()
	f.Check(f.Close())
	jittest.ExpectErrors(t, "closed", jit.ErrClosed, append(use(), map[string]error{"Close": f.Close()})...)
}

func TestUseAfterLoss(t *testing.T) {
	f := newFixture(t, jit.Options{})
	use := f.everyUse()
	drivertest.Lose(f.Driver())
	use() // a runtime may learn of the loss only from a call that waits
	jittest.ExpectErrors(t, "lost", jit.ErrLost, use()...)
	f.Check(f.Close())

	again := newFixture(t, jit.Options{})
	data := again.Buffer(4)
	again.Check(again.Count(again.Kernel(jittest.CounterShader), data, 3))
	again.ExpectWord(data, 3)
}

func TestCancelBehindABlockedSubmit(t *testing.T) {
	f := newFixture(t, jit.Options{})
	data := f.Buffer(4)
	f.Mutex().Lock() // as a submit does while the GPU is far behind
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := jit.Read[uint32](ctx, data)
	f.Mutex().Unlock()
	jittest.ExpectErrors(t, "blocked", context.DeadlineExceeded, map[string]error{"Read": err})
	f.ExpectWord(data, 0)
}

func TestProgramKeepsItsBuffersAlive(t *testing.T) {
	f := newFixture(t, jit.Options{})
	amount, err := jit.Upload(f.Device, []uint32{7})
	f.Check(err)
	data, b := f.Buffer(4), f.Batch()
	b.Dispatch(f.Kernel(jittest.CounterShader), jit.Groups(1), jit.Args{"data": data, "amount": amount})
	p := f.Record(b)
	f.Check(amount.Release())
	runtime.GC()
	f.Check(p.Run())
	f.ExpectWord(data, 7)

	f.Check(p.Release())
	if amount.Holders() != 0 {
		t.Errorf("the released buffer still has %d holders", amount.Holders())
	}
	if err := p.Run(); !errors.Is(err, jit.ErrReleased) {
		t.Errorf("Run after Release returned %v", err)
	}
}

// gatedDriver holds every compile until its gate is closed.
type gatedDriver struct {
	driver.Device
	entered, gate chan struct{}
}

func (g gatedDriver) NewPipeline(ctx context.Context, desc driver.PipelineDesc) (driver.Handle, error) {
	g.entered <- struct{}{}
	<-g.gate
	return g.Device.NewPipeline(ctx, desc)
}

func TestWarmingHoldsUpNoWarmKernel(t *testing.T) {
	f := newFixture(t, jit.Options{})
	counter, data := f.Parse(jittest.CounterShader), f.Buffer(4)
	_, err := f.Compile(t.Context(), counter, prewgsl.Variant{})
	f.Check(err)
	gated := gatedDriver{f.Driver(), make(chan struct{}, 1), make(chan struct{})}
	f.SetDriver(gated)
	list := fmt.Sprintf(`{"version": 1, "variants": [{"template": %q}]}`, counter.Name())
	wait := f.Warm(t.Context(), []byte(list), f.Parse(jittest.CounterShader+"const more = 1;"))

	<-gated.entered
	k, err := f.Compile(t.Context(), counter, prewgsl.Variant{})
	f.Check(err)
	f.Check(f.Count(k, data, 2))
	f.ExpectWord(data, 2)
	close(gated.gate)
	f.Check(wait())
}
