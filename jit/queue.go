package jit

import (
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/groups"
)

// queue sends recordings to the driver. All of them put their parameters in one ring buffer.
// The driver orders a write after the work submitted before it, so the ring can start over at
// every submit, and nobody ever waits for a slot.
type queue struct {
	slots    int
	ring     *memory
	ringSize int
	commands []driver.Command
	group    groups.Group
}

// submit needs d.mu.
func (d *Device) submit(r *recording) error {
	if err := r.checkLive(); err != nil {
		return err
	}
	if d.checker != nil {
		return d.submitChecked(r, 1)
	}
	if err := d.reserveFlags(len(r.flags)); err != nil {
		return err
	}
	zero, save, err := d.prepareFlags(len(r.flags), d.faults.live, d.faults.zeros)
	if err != nil {
		return err
	}
	q := &d.queue
	for rest := r.launches; len(rest) > 0; {
		q.commands = q.commands[:0]
		if len(r.flags) > 0 && len(rest) == len(r.launches) {
			q.commands = append(q.commands, zero)
		}
		part := rest[:min(len(rest), q.slots)]
		rest = rest[len(part):]
		start := part[0].firstParam
		if err := d.fillRing(r.params.Bytes[start:part[len(part)-1].paramLimit]); err != nil {
			return err
		}
		for i := range part {
			command, err := d.encode(r, &part[i], q.ring, start, d.groups)
			if err != nil {
				return err
			}
			q.commands = append(q.commands, command)
		}
		if len(r.flags) > 0 && len(rest) == 0 {
			q.commands = append(q.commands, save)
		}
		if err := d.driver.Submit(q.commands); err != nil {
			return err
		}
	}
	if log := &d.faults.log; len(r.launches) > 0 && d.concernsFaults(r) {
		log.Add(r.describe(log.NewFlow()), 1)
	}
	return nil
}

func (d *Device) fillRing(params []byte) error {
	q := &d.queue
	if len(params) == 0 {
		return nil
	}
	if len(params) > q.ringSize {
		size := max(2*len(params), q.slots*int(d.limits.UniformAlignment))
		if err := d.replaceMemory(&q.ring, int64(size)); err != nil {
			return err
		}
		q.ringSize = size
	}
	return d.driver.Write(q.ring.handle, 0, params)
}

// encode turns a launch into a command. The buffer params holds r.params from offset start on.
func (d *Device) encode(r *recording, l *launch, params *memory, start int, source groups.Source) (driver.Command, error) {
	bounds := r.bounds[l.firstBound:]
	if l.kernel == nil {
		from, to := bounds[0], bounds[1]
		return driver.Command{
			From: from.buffer.memory.handle, FromOffset: from.offset,
			To: to.buffer.memory.handle, ToOffset: to.offset,
			Size: to.size,
		}, nil
	}

	p, g := l.kernel.pipeline, &d.queue.group
	if err := d.makeResident(p); err != nil {
		return driver.Command{}, err
	}
	command := driver.Command{Pipeline: p.handle, Grid: l.grid, DynamicGroup: -1}
	if l.isIndirect {
		grid := bounds[len(p.slots)]
		command.From, command.FromOffset = grid.buffer.memory.handle, grid.offset
	}
	g.Pipeline, g.PipelineID = p.handle, p.id
	next := 0
	for group := range p.groupCount {
		g.Index, g.Entries, g.Resources = group, g.Entries[:0], g.Resources[:0]
		for ; next < len(p.slots) && p.slots[next].Group == group; next++ {
			s, b := &p.slots[next], bounds[next]
			if !s.desc.Kind.IsBuffer() {
				if err := d.addHandle(s, b); err != nil {
					return command, err
				}
				continue
			}
			m, offset := params, b.offset-int64(start)
			if b.buffer != nil {
				m, offset = b.buffer.memory, b.offset
			} else if b.isFlag {
				m, offset = d.faults.live, b.offset
			}
			if s.desc.Dynamic {
				command.DynamicGroup = int32(group)
				if b.buffer == nil {
					command.DynamicOffset, offset = uint32(offset), 0
				}
			}
			g.Add(driver.Entry{Binding: s.desc.Binding, Buffer: m.handle, Offset: offset, Size: b.size}, &m.Resource)
		}
		handle, err := source.Get(g)
		if err != nil {
			return command, err
		}
		command.Groups[group] = handle
	}
	if p.tables.group != 0 {
		command.Groups[p.groupCount] = p.tables.group
	}
	return command, nil
}

// addHandle adds the entry for a texture or a sampler to the group that is being encoded.
func (d *Device) addHandle(s *slot, b bound) error {
	g := &d.queue.group
	if t := b.buffer; t != nil {
		g.Add(driver.Entry{Binding: s.desc.Binding, Texture: t.memory.handle, View: b.part().For(&s.desc, t.texture)}, &t.memory.Resource)
		return nil
	}
	m, err := d.sampler(b.size)
	if err == nil {
		g.Add(driver.Entry{Binding: s.desc.Binding, Sampler: m.handle}, &m.Resource)
	}
	return err
}
