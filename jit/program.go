package jit

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
	"github.com/prewgsl/prewgsl/jit/internal/groups"
)

// Program is a recorded batch. Running it plans nothing, looks nothing up and allocates nothing.
// It keeps its buffers alive, and each run uses the current value of every [Var] among its
// parameters. The exception is work that a [Planner] has left to each run. It is safe for concurrent use.
type Program struct {
	device *Device
	recording
	commands []driver.Command
	flow     *fault.Flow
	held     *programHolds
	// timed is the last result of Time, until a Var changes what a run does. It is guarded by Device.mu.
	timed time.Duration

	// If some work is left to each run, next gets the launches of one.
	nextMu sync.Mutex
	next   Batch
}

// programHolds is what a Program must give back. It is guarded by Device.mu.
type programHolds struct {
	params    *memory
	flags     *memory
	zeros     *memory
	encoded   driver.Handle // This is the start of the next run.
	memories  []*memory
	pipelines []*pipeline
	groups    *groups.Kept
	released  bool
}

// Record turns the batch into a Program without running it, or returns the first error recorded.
// Either way the batch is then empty and can be used again.
func (b *Batch) Record() (*Program, error) {
	defer b.reset()
	if err := b.complete(true); err != nil {
		return nil, err
	}
	d := b.device
	p := &Program{device: d, recording: b.recording, held: &programHolds{groups: groups.NewKept(d.driver)}}
	b.recording = recording{}
	err := d.locked(func() error {
		err := p.prepare()
		if err != nil {
			p.held.release(d)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	runtime.AddCleanup(p, func(held *programHolds) {
		d.collect(func() { held.release(d) })
	}, p.held)
	return p, nil
}

func (p *Program) prepare() (err error) {
	d, held := p.device, p.held
	if err := p.checkLive(); err != nil {
		return err
	}
	for _, b := range p.bounds {
		if b.buffer != nil {
			b.buffer.memory.holders++
			held.memories = append(held.memories, b.buffer.memory)
		}
	}
	if len(p.deferred) > 0 {
		return p.holdDeferred()
	}
	if len(p.params.Bytes) > 0 {
		if held.params, err = d.newMemory(int64(len(p.params.Bytes))); err != nil {
			return err
		}
		held.memories = append(held.memories, held.params)
		if err := d.driver.Write(held.params.handle, 0, p.params.Bytes); err != nil {
			return err
		}
	}
	if len(p.flags) > 0 {
		if err := d.reserveFlags(len(p.flags)); err != nil {
			return err
		}
		held.flags, held.zeros = d.faults.live, d.faults.zeros
		held.flags.holders++
		held.zeros.holders++
		held.memories = append(held.memories, held.flags, held.zeros)
	}
	p.flow = p.describe(new(fault.Flow))
	p.commands = make([]driver.Command, len(p.launches))
	for i := range p.launches {
		if p.commands[i], err = d.encode(&p.recording, &p.launches[i], held.params, 0, held.groups); err != nil {
			return err
		}
		if k := p.launches[i].kernel; k != nil && k.pipeline.isEvictable {
			k.pipeline.holders++
			held.pipelines = append(held.pipelines, k.pipeline)
		}
	}
	return nil
}

// holdDeferred keeps the buffers of the work that is left to each run.
func (p *Program) holdDeferred() error {
	for _, d := range p.deferred {
		for _, buffer := range d.uses {
			if buffer.memory.released {
				return d.note.label(buffer.errReleased())
			}
			buffer.memory.holders++
			p.held.memories = append(p.held.memories, buffer.memory)
		}
	}
	return nil
}

// withNext calls f with the launches of one run of a program that leaves work to each.
func (p *Program) withNext(f func(b *Batch) error) error {
	p.nextMu.Lock()
	defer p.nextMu.Unlock()
	b := &p.next
	defer b.reset()
	b.device, b.isHeld = p.device, true
	p.params.Refresh()
	b.plan(&p.recording, false)
	if b.awaitPipelines(); b.err != nil {
		return b.err
	}
	b.params.Refresh()
	return f(b)
}

// fixed calls f with p or, if p leaves work to each run, with a program of the launches that a run would have now.
func (p *Program) fixed(f func(p *Program) error) error {
	if p == nil || len(p.deferred) == 0 {
		return f(p)
	}
	return p.withNext(func(b *Batch) error {
		if err := p.locked(func() error { return nil }); err != nil {
			return err
		}
		now, err := b.Record()
		if err != nil {
			return err
		}
		return errors.Join(f(now), now.Release())
	})
}

func (h *programHolds) release(d *Device) {
	if h.encoded != 0 {
		d.driver.Release(h.encoded)
	}
	h.groups.Release()
	for _, m := range h.memories {
		d.drop(m)
	}
	for _, p := range h.pipelines {
		d.dropPipeline(p)
	}
	*h = programHolds{released: true}
}

// Run queues the program's launches and returns without waiting for them.
func (p *Program) Run() error {
	if p != nil && len(p.deferred) > 0 {
		return p.withNext(func(b *Batch) error { return p.locked(func() error { return p.device.submit(&b.recording) }) })
	}
	return p.locked(func() error { return p.submit(p.commands, 1) })
}

// Release frees the program, and those of its buffers that were released meanwhile.
func (p *Program) Release() error {
	if p != nil {
		p.nextMu.Lock() // A run that is being planned counts on the program's holds.
		defer p.nextMu.Unlock()
	}
	return p.locked(func() error {
		p.held.release(p.device)
		return nil
	})
}

func (p *Program) locked(f func() error) error {
	if p == nil || p.device == nil {
		return errors.New("no program: use the one that Batch.Record returns")
	}
	return p.device.locked(func() error {
		if p.held.released {
			return fmt.Errorf("a program was %w", ErrReleased)
		}
		return f()
	})
}

// submit sends the commands of this many runs in parts, so that the GPU runs one part while the
// host encodes the next.
func (p *Program) submit(commands []driver.Command, runs int) error {
	d := p.device
	if d.checker != nil {
		p.params.Refresh()
		return d.submitChecked(&p.recording, runs)
	}
	zero, save, err := p.prepareRun()
	if err != nil || len(commands) == 0 {
		return err
	}
	if q := &d.queue; len(p.flags) > 0 {
		q.commands = append(append(append(q.commands[:0], zero), commands...), save)
		commands = q.commands
	}
	rest := commands
	if encoded := p.held.encoded; encoded != 0 && runs == 1 {
		// The command that saves the flags is another in each run, and saves a submission by going along.
		rest, p.held.encoded = rest[p.encodedCount():], 0
		after := rest[:min(len(rest), 1)]
		if err := d.driver.(driver.Encoder).SubmitEncoded(encoded, after); err != nil {
			return err
		}
		rest = rest[len(after):]
	}
	for part := range slices.Chunk(rest, d.queue.slots) {
		if err := d.driver.Submit(part); err != nil {
			return err
		}
	}
	d.faults.log.Add(p.flow, runs)
	if encoder, ok := d.driver.(driver.Encoder); ok && runs == 1 {
		// While the GPU works, the host encodes the next run, which can then start at once.
		p.held.encoded, _ = encoder.Encode(commands[:p.encodedCount()]) // That run would meet any error itself.
	}
	return nil
}

// encodedCount returns how many commands of a run are encoded ahead, with the one that zeroes the flags.
func (p *Program) encodedCount() int {
	return min(len(p.commands)+min(len(p.flags), 1), p.device.queue.slots)
}

// prepareRun returns the commands that go before and after a run if the program has flags.
func (p *Program) prepareRun() (zero, save driver.Command, err error) {
	if err := p.sendVars(); err != nil {
		return zero, save, err
	}
	return p.device.prepareFlags(len(p.flags), p.held.flags, p.held.zeros)
}

// sendVars sends the span of parameter bytes in which a Var has changed.
func (p *Program) sendVars() error {
	start, end := p.params.Refresh()
	if end == 0 {
		return nil
	}
	p.timed = 0
	return p.device.driver.Write(p.held.params.handle, int64(start), p.params.Bytes[start:end])
}
