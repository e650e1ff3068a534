package jit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// testBench runs candidates on copies of the buffers that they write.
type testBench struct {
	device   *Device
	template *prewgsl.Template
	job      *TuneJob

	copies  map[*Buffer]*Buffer // by original
	outputs []*output           // the buffers that the default writes
	primed  bool                // outputs hold the default's results
}

// Each candidate runs from two starting states. The caller's contents suit work in place. Zeros
// expose a candidate that skips elements which happened to hold the right answer already.
type startState int

const (
	fromContents startState = iota
	fromZeros
)

type output struct {
	name     string
	original *Buffer
	views    []typedRange
	want     [2][]byte // by startState
	changed  bool      // by the default
}

// typedRange is a part of a buffer as a kernel sees it.
type typedRange struct {
	Range
	typ *wgsl.Type
}

var errNothingWritten = errors.New("the default variant changes no buffer, so wrong candidates can't be told " +
	"from right ones: give it inputs that aren't all zero")

// measure checks a candidate and times it. One that is far slower than best is timed only roughly.
func (b *testBench) measure(ctx context.Context, v prewgsl.Variant, best time.Duration) (time.Duration, error) {
	program, err := b.record(ctx, v)
	if err != nil {
		return 0, err
	}
	defer func() { _ = program.Release() }() // fails only if the device is closed

	var once time.Duration
	for _, state := range []startState{fromContents, fromZeros} {
		if err := b.reset(ctx, state); err != nil {
			return 0, err
		}
		if once, err = program.timePass(ctx, 1); err != nil {
			return 0, err
		}
		for _, o := range b.outputs {
			if err := b.check(ctx, o, state); err != nil {
				return 0, err
			}
		}
	}
	if !b.primed && !slices.ContainsFunc(b.outputs, func(o *output) bool { return o.changed }) {
		return 0, errNothingWritten
	}
	b.primed = true

	if hopeless := 4*best + timingPass; best > 0 && once > hopeless {
		return once, nil
	}
	if err := b.reset(ctx, fromContents); err != nil {
		return 0, err
	}
	return program.Time(ctx)
}

func (b *testBench) record(ctx context.Context, v prewgsl.Variant) (*Program, error) {
	d := b.device
	// Outside the caches, a candidate's pipeline is freed again.
	s := gather(append([]Option{Evictable()}, b.job.Options...))
	full, err := d.withDeviceMacros(ctx, v)
	if err != nil {
		return nil, err
	}
	k, err := d.newKernel(ctx, b.template, full, s)
	if err != nil {
		return nil, err
	}
	batch := d.Batch()
	b.job.Launch(batch, k, v)
	batch.Fail(b.redirect(batch))
	return batch.Record()
}

// redirect makes the batch use a copy wherever it uses a buffer that it writes.
func (b *testBench) redirect(batch *Batch) error {
	if err := batch.Err(); err != nil {
		return err
	}
	for _, l := range batch.launches {
		bounds := batch.bounds[l.firstBound:]
		if l.kernel == nil {
			if err := b.noteWrite("a copy's target", bounds[1], nil); err != nil {
				return err
			}
			continue
		}
		for i, s := range l.kernel.pipeline.slots {
			if !s.Writable || bounds[i].isFlag {
				continue
			}
			if err := b.noteWrite(s.Name, bounds[i], s.Type); err != nil {
				return err
			}
		}
	}
	for i := range batch.bounds {
		if standIn := b.copies[batch.bounds[i].buffer]; standIn != nil {
			batch.bounds[i].buffer = standIn
		}
	}
	return nil
}

func (b *testBench) noteWrite(name string, r Range, typ *wgsl.Type) error {
	if r.buffer.scratch {
		return nil
	}
	if b.copies[r.buffer] == nil {
		standIn, err := b.device.NewBuffer(r.buffer.size)
		if err != nil {
			return err
		}
		if b.copies == nil {
			b.copies = map[*Buffer]*Buffer{}
		}
		b.copies[r.buffer] = standIn
		if !b.primed {
			b.outputs = append(b.outputs, &output{name: name, original: r.buffer})
		}
	}
	for _, o := range b.outputs {
		if view := (typedRange{r, typ}); o.original == r.buffer && typ != nil && !b.primed && !slices.Contains(o.views, view) {
			o.views = append(o.views, view)
		}
	}
	return nil
}

// reset puts every copy in a starting state, and waits.
func (b *testBench) reset(ctx context.Context, state startState) error {
	batch := b.device.Batch()
	for original, standIn := range b.copies {
		if state == fromContents {
			batch.Copy(standIn, original)
		} else {
			batch.Fail(Write(standIn, make([]byte, standIn.size)))
		}
	}
	if err := batch.Submit(); err != nil {
		return err
	}
	return b.device.drain(ctx)
}

// check compares an output with the default's or, if this is the default, keeps it.
func (b *testBench) check(ctx context.Context, o *output, state startState) error {
	got, err := Read[byte](ctx, b.copies[o.original])
	switch {
	case err != nil:
		return err
	case !b.primed:
		before := make([]byte, len(got))
		if state == fromContents {
			err = ReadInto(ctx, o.original, before)
		}
		o.want[state], o.changed = got, o.changed || !bytes.Equal(got, before)
		return err
	case b.job.Same == nil:
		if at := firstDifference(o.want[state], got, o.views, b.job.Tolerance); at >= 0 {
			return fmt.Errorf("%s differs from the default's at byte %d", o.name, at)
		}
	case !b.job.Same(o.want[state], got):
		return fmt.Errorf("%s differs from the default's", o.name)
	}
	return nil
}

func (b *testBench) release() {
	for _, standIn := range b.copies {
		_ = standIn.Release() // fails only if the device is closed
	}
}
