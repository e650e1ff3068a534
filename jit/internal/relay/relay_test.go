package relay

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// recorder notes the number that each call carries. A submit waits for gate, if there is one.
type recorder struct {
	driver.Device
	seen    []int
	gate    chan struct{}
	refused int
	lost    bool
}

func (r *recorder) note(number int) error {
	if number == r.refused {
		return driver.ErrOutOfMemory
	}
	r.seen = append(r.seen, number)
	return nil
}

func (r *recorder) Submit(commands []driver.Command) error {
	if r.gate != nil {
		<-r.gate
	}
	return r.note(int(commands[0].Pipeline))
}

func (r *recorder) Write(_ driver.Handle, _ int64, data []byte) error {
	return r.note(int(data[0]) | int(data[1])<<8)
}

func (r *recorder) Read(_ context.Context, buffer driver.Handle, _ int64, _ []byte) error {
	return r.note(int(buffer))
}

func (r *recorder) Release(object driver.Handle) { _ = r.note(int(object)) }
func (r *recorder) Close()                       {}

func (r *recorder) Wait(context.Context) error {
	if r.lost {
		return driver.ErrLost
	}
	return nil
}

// NewBuffer has memory only once object 9 is released.
func (r *recorder) NewBuffer(int64) (driver.Handle, error) {
	if !slices.Contains(r.seen, 9) {
		return 0, driver.ErrOutOfMemory
	}
	return 1, nil
}

func batch(number, length int) []driver.Command {
	return slices.Repeat([]driver.Command{{Pipeline: driver.Handle(number)}}, length)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCallsKeepTheirOrderAndTheirData(t *testing.T) {
	inner := new(recorder)
	d, random := New(inner), rand.New(rand.NewPCG(1, 1))
	commands, data := make([]driver.Command, 256), make([]byte, largestWrite+4)
	var want []int
	for number := 1; number < 20000; number++ {
		want = append(want, number)
		commands[0].Pipeline, data[0], data[1] = driver.Handle(number), byte(number), byte(number>>8)
		switch kind := random.IntN(200); {
		case kind == 0:
			d.Release(driver.Handle(number))
		case kind == 1:
			check(t, d.Read(t.Context(), driver.Handle(number), 0, nil))
		case kind == 2:
			check(t, d.Submit(commands))
		case kind == 3:
			check(t, d.Write(1, 0, data))
		case kind < 100:
			check(t, d.Write(1, 0, data[:4]))
		default:
			check(t, d.Stream(commands[:1+random.IntN(len(commands))]))
		}
	}
	if d.Close(); !slices.Equal(inner.seen, want) {
		t.Errorf("the driver's %d calls differ from the %d that were made", len(inner.seen), len(want))
	}
}

func TestOnlyLongStreamsArePutOff(t *testing.T) {
	for _, c := range []struct {
		last, now int
		putOff    bool
	}{{1, longStream - 1, false}, {1, longStream, true}, {longStream, leastCommands, true}, {longStream, leastCommands - 1, false}} {
		d := New(&recorder{refused: 2})
		check(t, d.Stream(batch(1, c.last)))
		check(t, d.Wait(t.Context()))
		// Only a call that is made at once can report its failure.
		if err := d.Stream(batch(2, c.now)); (err == nil) != c.putOff {
			t.Errorf("%d commands after a stream of %d: got %v", c.now, c.last, err)
		}
	}
}

func TestALateFailureLosesTheDevice(t *testing.T) {
	inner := &recorder{gate: make(chan struct{}), refused: 2}
	d := New(inner)
	for number := 1; number <= 3; number++ {
		check(t, d.Stream(batch(number, longStream)))
	}
	d.Release(4)
	close(inner.gate)
	ctx := t.Context()
	errs := []error{d.Wait(ctx), d.Read(ctx, 5, 0, nil), d.Write(1, 0, []byte{5, 0}), d.Stream(batch(6, 1)), d.Submit(batch(7, 1))}
	_, bufferErr := d.NewBuffer(4)
	_, pipelineErr := d.NewPipeline(ctx, driver.PipelineDesc{})
	_, groupErr := d.NewBindGroup(1, 0, nil)
	for i, err := range append(errs, bufferErr, pipelineErr, groupErr) {
		if !errors.Is(err, driver.ErrLost) || errors.Is(err, driver.ErrOutOfMemory) || !strings.Contains(err.Error(), "out of memory") {
			t.Errorf("call %d: got %v, want a loss that only names its cause", i, err)
		}
	}
	if d.Release(8); !slices.Equal(inner.seen, []int{1, 4, 8}) {
		t.Errorf("the driver got %v, want only the first submit and the releases", inner.seen)
	}
}

func TestNothingIsPutOffAfterALoss(t *testing.T) {
	d := New(&recorder{lost: true})
	for _, err := range []error{d.Wait(t.Context()), d.Stream(batch(1, longStream))} {
		if !errors.Is(err, driver.ErrLost) {
			t.Errorf("got %v, want ErrLost", err)
		}
	}
}

func TestANewBufferGetsMemoryWhoseReleaseWasPutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := &recorder{gate: make(chan struct{})}
		d := New(inner)
		check(t, d.Stream(batch(1, longStream)))
		d.Release(9)
		made := make(chan error)
		go func() {
			_, err := d.NewBuffer(4)
			made <- err
		}()
		synctest.Wait()
		close(inner.gate)
		check(t, <-made)
	})
}

func TestASlowDriverHoldsUpSubmitsAndNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := &recorder{gate: make(chan struct{})}
		d, sent := New(inner), 0
		go func() {
			for sent < 100 && d.Stream(batch(1, longStream)) == nil {
				sent++
			}
		}()
		if synctest.Wait(); sent > 2*mostSubmits {
			t.Errorf("%d submits were taken while the driver took none", sent)
		}
		// If these waited, synctest would report a deadlock.
		d.Release(2)
		for range 50 {
			check(t, d.Write(1, 0, []byte{3, 0}))
		}
		ctx, cancel := context.WithCancel(t.Context())
		if cancel(); !errors.Is(d.Wait(ctx), context.Canceled) {
			t.Error("a cancelled wait did not say so")
		}
		close(inner.gate)
		if synctest.Wait(); len(inner.seen) != 151 {
			t.Errorf("the driver got %d of 151 calls", len(inner.seen))
		}
	})
}
