package jit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/tuning"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// testBench runs candidates on copies of the buffers that they write.
type testBench struct {
	device   *Device
	template *prewgsl.Template
	job      *TuneJob

	copies     map[*Buffer]*Buffer // The key is the original.
	outputs    []*output           // These are the buffers that the default writes.
	hasDefault bool                // The outputs hold the default's results.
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
	views    []tuning.View
	want     [2][]byte // The index is a startState.
	changed  bool      // The default changes it.
}

var errNothingWritten = errors.New("the default variant changes no buffer, so wrong candidates can't be told " +
	"from right ones: give it inputs that aren't all zero")

// measure checks a candidate and times it. One that is far slower than best is timed only roughly.
func (b *testBench) measure(ctx context.Context, v prewgsl.Variant, best time.Duration) (time.Duration, error) {
	program, err := b.record(ctx, v)
	if err != nil {
		return 0, err
	}
	defer func() { _ = program.Release() }() // It fails only if the device is closed.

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
	if !b.hasDefault && !slices.ContainsFunc(b.outputs, func(o *output) bool { return o.changed }) {
		return 0, errNothingWritten
	}
	b.hasDefault = true

	if best > 0 && once > 4*best+timingPass {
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
		if clone := b.copies[batch.bounds[i].buffer]; clone != nil {
			batch.bounds[i].buffer = clone
		}
	}
	return nil
}

func (b *testBench) noteWrite(name string, r Range, typ *wgsl.Type) error {
	if r.buffer.scratch {
		return nil
	}
	if b.copies[r.buffer] == nil {
		clone, err := r.buffer.blankCopy()
		if err != nil {
			return err
		}
		if b.copies == nil {
			b.copies = map[*Buffer]*Buffer{}
		}
		b.copies[r.buffer] = clone
		if !b.hasDefault {
			b.outputs = append(b.outputs, &output{name: name, original: r.buffer})
		}
	}
	if r.buffer.texture != nil {
		r, typ = r.buffer.Range(0, math.MaxInt), tuning.ChannelType(r.buffer.texture.Format)
	}
	for _, o := range b.outputs {
		if view := (tuning.View{Offset: r.offset, Size: r.size, Type: typ}); o.original == r.buffer && typ != nil && !b.hasDefault && !slices.Contains(o.views, view) {
			o.views = append(o.views, view)
		}
	}
	return nil
}

// reset puts every copy in a starting state, and waits.
func (b *testBench) reset(ctx context.Context, state startState) error {
	batch := b.device.Batch()
	for original, clone := range b.copies {
		switch {
		case clone.texture != nil:
			batch.Fail(resetTexture(ctx, clone, original, state))
		case state == fromContents:
			batch.Copy(clone, original)
		default:
			batch.Fail(Write(clone, make([]byte, clone.size)))
		}
	}
	if err := batch.Submit(); err != nil {
		return err
	}
	return b.device.drain(ctx)
}

// check compares an output with the default's or, if this is the default, keeps it.
func (b *testBench) check(ctx context.Context, o *output, state startState) error {
	got, err := b.copies[o.original].contents(ctx)
	switch {
	case err != nil:
		return err
	case !b.hasDefault:
		before := make([]byte, len(got))
		if state == fromContents {
			before, err = o.original.contents(ctx)
		}
		o.want[state], o.changed = got, o.changed || !bytes.Equal(got, before)
		return err
	case b.job.Same == nil:
		if at := tuning.FirstDifference(o.want[state], got, o.views, b.job.Tolerance); at >= 0 {
			return fmt.Errorf("%s differs from the default's at byte %d", o.name, at)
		}
	case !b.job.Same(o.want[state], got):
		return fmt.Errorf("%s differs from the default's", o.name)
	}
	return nil
}

func (b *testBench) release() {
	for _, clone := range b.copies {
		_ = clone.Release() // It fails only if the device is closed.
	}
}

// asTexture returns all of the texture that a buffer stands for.
func (b *Buffer) asTexture() *Texture { return &Texture{owner: b, view: b.texture.Whole()} }

// blankCopy returns zeros in the shape of a buffer, or of the texture that it stands for.
func (b *Buffer) blankCopy() (*Buffer, error) {
	if b.texture == nil {
		return b.device.NewBuffer(b.size)
	}
	t, err := b.device.NewTexture(b.asTexture().Desc())
	if err != nil {
		return nil, err
	}
	return t.owner, nil
}

// contents returns the bytes of a buffer, or those of a texture level by level.
func (b *Buffer) contents(ctx context.Context) (all []byte, err error) {
	if b.texture == nil {
		return Read[byte](ctx, b)
	}
	for level := range int(b.texture.Levels) {
		data, err := ReadTexture[byte](ctx, b.asTexture().Level(level))
		if err != nil {
			return nil, err
		}
		all = append(all, data...)
	}
	return all, nil
}

func resetTexture(ctx context.Context, clone, original *Buffer, state startState) error {
	for level := range int(original.texture.Levels) {
		data, err := ReadTexture[byte](ctx, original.asTexture().Level(level))
		if state == fromZeros {
			clear(data)
		}
		if err == nil {
			err = WriteTexture(clone.asTexture().Level(level), data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
