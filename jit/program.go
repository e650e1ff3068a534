package jit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Program is a recorded batch. Running it plans nothing, looks nothing up and allocates nothing.
// It keeps its buffers alive, and each run uses the current value of every [Var] among its
// parameters. It is safe for concurrent use.
type Program struct {
	device *Device
	recording
	commands []driver.Command
	held     *programHolds
}

// programHolds is what a Program must give back. It is guarded by Device.mu.
type programHolds struct {
	params   *memory
	memories []*memory
	groups   map[groupKey]driver.Handle
	released bool
}

// Record turns the batch into a Program without running it, or returns the first error recorded.
// Either way the batch is then empty and can be used again.
func (b *Batch) Record() (*Program, error) {
	defer b.reset()
	if err := b.Err(); err != nil {
		return nil, err
	}
	d := b.device
	p := &Program{device: d, recording: b.recording, held: &programHolds{groups: map[groupKey]driver.Handle{}}}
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
	if len(p.params) > 0 {
		if held.params, err = d.newMemory(int64(len(p.params))); err != nil {
			return err
		}
		held.memories = append(held.memories, held.params)
		if err := d.driver.Write(held.params.handle, 0, p.params); err != nil {
			return err
		}
	}
	p.commands = make([]driver.Command, len(p.launches))
	for i := range p.launches {
		if p.commands[i], err = d.encode(&p.recording, &p.launches[i], held.params, 0, p.ownGroup); err != nil {
			return err
		}
	}
	return nil
}

// ownGroup makes bind groups outside the device's cache, which could evict them.
func (p *Program) ownGroup(pl *pipeline, group int, entries []driver.Entry, memories []*memory) (driver.Handle, error) {
	key := keyOfGroup(pl, group, entries, memories)
	if handle, ok := p.held.groups[key]; ok {
		return handle, nil
	}
	handle, err := p.device.driver.NewBindGroup(pl.handle, group, entries)
	if err == nil {
		p.held.groups[key] = handle
	}
	return handle, err
}

func (h *programHolds) release(d *Device) {
	for _, handle := range h.groups {
		d.driver.Release(handle)
	}
	for _, m := range h.memories {
		d.drop(m)
	}
	*h = programHolds{released: true}
}

// Run queues the program's launches and returns without waiting for them.
func (p *Program) Run() error {
	return p.locked(func() error { return p.submit(p.commands) })
}

// Release frees the program, and those of its buffers that were released meanwhile.
func (p *Program) Release() error {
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

// submit sends commands in parts, so that the GPU runs one while the host encodes the next.
func (p *Program) submit(commands []driver.Command) error {
	if err := p.prepareRun(); err != nil {
		return err
	}
	for part := range slices.Chunk(commands, p.device.queue.slots) {
		if err := p.device.driver.Submit(part); err != nil {
			return err
		}
	}
	return nil
}

// prepareRun sends the span of parameter bytes in which a Var has changed.
func (p *Program) prepareRun() error {
	p.device.faults.arm(p.faults)
	start, end := len(p.params), 0
	for _, use := range p.vars {
		if bits := use.bits.Load(); bits != binary.LittleEndian.Uint32(p.params[use.offset:]) {
			binary.LittleEndian.PutUint32(p.params[use.offset:], bits)
			start, end = min(start, use.offset), max(end, use.offset+4)
		}
	}
	if end == 0 {
		return nil
	}
	return p.device.driver.Write(p.held.params.handle, int64(start), p.params[start:end])
}
