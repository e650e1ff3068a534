package jit

import (
	"context"
	"math"
	"time"

	"github.com/prewgsl/prewgsl/internal/timing"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/tuning"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// testBench runs candidates on copies of the buffers that they write.
type testBench struct {
	device   *Device
	template *prewgsl.Template
	job      *TuneJob

	outputs  tuning.Outputs
	byBuffer map[*Buffer]*tuning.Output // The key is the original.
}

// measure checks a candidate and times it. One that is far slower than best is timed only roughly.
func (b *testBench) measure(ctx context.Context, v prewgsl.Variant, best time.Duration) (time.Duration, error) {
	program, err := b.record(ctx, v)
	if err != nil {
		return 0, err
	}
	defer func() { _ = program.Release() }() // It fails only if the device is closed.

	var once time.Duration
	err = b.outputs.Check(ctx, func() (err error) {
		if err = b.device.drain(ctx); err == nil { // The time must not count the writes that came before.
			once, err = program.timePass(ctx, 1)
		}
		return err
	})
	if err != nil || best > 0 && once > 4*best+timing.LongPass {
		return once, err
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
			if !s.Writable || bounds[i].buffer == nil {
				continue
			}
			if err := b.noteWrite(s.Name, bounds[i], s.Type); err != nil {
				return err
			}
		}
	}
	for i := range batch.bounds {
		if o := b.byBuffer[batch.bounds[i].buffer]; o != nil {
			batch.bounds[i].buffer = o.Copy.(contents).Buffer
		}
	}
	return nil
}

func (b *testBench) noteWrite(name string, r Range, typ *wgsl.Type) error {
	if r.buffer.scratch {
		return nil
	}
	o := b.byBuffer[r.buffer]
	if o == nil {
		clone, err := contents{r.buffer}.blank()
		if err != nil {
			return err
		}
		o = &tuning.Output{Name: name, Original: contents{r.buffer}, Copy: contents{clone}}
		b.byBuffer[r.buffer], b.outputs.List = o, append(b.outputs.List, o)
	}
	if r.buffer.texture != nil {
		r, typ = r.buffer.Range(0, math.MaxInt), tuning.ChannelType(r.buffer.texture.Format)
	}
	b.outputs.See(o, tuning.View{Offset: r.offset, Size: r.size, Type: typ})
	return nil
}

func (b *testBench) release() {
	for _, o := range b.outputs.List {
		_ = o.Copy.(contents).Release() // It fails only if the device is closed.
	}
}

// contents are the bytes of a buffer or, level by level, of the texture that it stands for.
type contents struct{ *Buffer }

func (c contents) asTexture() *Texture { return &Texture{owner: c.Buffer, view: c.texture.Whole()} }

// blank returns zeros of the same shape.
func (c contents) blank() (*Buffer, error) {
	if c.texture == nil {
		return c.device.NewBuffer(c.size)
	}
	t, err := c.device.NewTexture(c.asTexture().Desc())
	if err != nil {
		return nil, err
	}
	return t.owner, nil
}

func (c contents) Read(ctx context.Context) (all []byte, err error) {
	if c.texture == nil {
		return Read[byte](ctx, c.Buffer)
	}
	for level := 0; level < int(c.texture.Levels) && err == nil; level++ {
		var data []byte
		data, err = ReadTexture[byte](ctx, c.asTexture().Level(level))
		all = append(all, data...)
	}
	return all, err
}

func (c contents) Write(all []byte) (err error) {
	if c.texture == nil {
		return Write(c.Buffer, all)
	}
	for level := 0; level < int(c.texture.Levels) && err == nil; level++ {
		view := c.asTexture().Level(level)
		size, _ := sizeAs[byte](view) // The write reports the same error.
		all, err = all[size:], WriteTexture(view, all[:size])
	}
	return err
}
