package jit

import (
	"encoding/binary"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// queue sends recordings to the driver. All of them put their parameters in one ring buffer.
// The driver orders a write after the work submitted before it, so the ring can start over at
// every submit, and nobody ever waits for a slot.
type queue struct {
	slots    int
	ring     *memory
	ringSize int
	commands []driver.Command
	entries  []driver.Entry
	memories []*memory
}

// submit needs d.mu.
func (d *Device) submit(r *recording) error {
	if err := r.checkLive(); err != nil {
		return err
	}
	if err := d.reserveFlags(len(r.flags)); err != nil {
		return err
	}
	zero, save, err := d.prepareFlags(len(r.flags), d.faults.live)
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
			command, err := d.encode(r, &part[i], q.ring, start, d.groups.get)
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

// groupSource gives the bind group for some entries. memories are the buffers that they name.
type groupSource func(p *pipeline, group int, entries []driver.Entry, memories []*memory) (driver.Handle, error)

// encode turns a launch into a command. The buffer params holds r.params from offset start on.
func (d *Device) encode(r *recording, l *launch, params *memory, start int, groups groupSource) (driver.Command, error) {
	bounds := r.bounds[l.firstBound:]
	if l.kernel == nil {
		from, to := bounds[0], bounds[1]
		return driver.Command{
			From: from.buffer.memory.handle, FromOffset: from.offset,
			To: to.buffer.memory.handle, ToOffset: to.offset,
			Size: to.size,
		}, nil
	}

	p, q := l.kernel.pipeline, &d.queue
	if err := d.makeResident(p); err != nil {
		return driver.Command{}, err
	}
	command := driver.Command{Pipeline: p.handle, Grid: l.grid, DynamicGroup: -1}
	if l.isIndirect {
		grid := bounds[len(p.slots)]
		command.From, command.FromOffset = grid.buffer.memory.handle, grid.offset
	}
	next := 0
	for group := range p.groupCount {
		q.entries, q.memories = q.entries[:0], q.memories[:0]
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
			q.entries = append(q.entries, driver.Entry{Binding: uint32(s.Index), Buffer: m.handle, Offset: offset, Size: b.size})
			q.memories = append(q.memories, m)
		}
		handle, err := groups(p, group, q.entries, q.memories)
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
func (d *Device) addHandle(s *slot, b bound) (err error) {
	var m *memory
	entry := driver.Entry{Binding: s.desc.Binding}
	if b.buffer != nil {
		m = b.buffer.memory
		entry.Texture, entry.View = m.handle, b.part().For(&s.desc, b.buffer.texture)
	} else if m, err = d.sampler(b.size); err == nil {
		entry.Sampler = m.handle
	}
	d.queue.entries, d.queue.memories = append(d.queue.entries, entry), append(d.queue.memories, m)
	return err
}

type groupKey = xxh3.Uint128

func keyOfGroup(p *pipeline, group int, entries []driver.Entry, memories []*memory) groupKey {
	var room [256]byte
	key := binary.LittleEndian.AppendUint64(room[:0], p.id*driver.MaxGroups+uint64(group))
	for i := range entries {
		// An entry has a range or a view, and the other is zero.
		e, v := &entries[i], &entries[i].View
		key = binary.LittleEndian.AppendUint64(key, memories[i].id)
		key = binary.LittleEndian.AppendUint64(key, uint64(e.Offset)|uint64(v.FirstLevel)<<32|uint64(v.FirstLayer))
		key = binary.LittleEndian.AppendUint64(key, uint64(e.Size)|uint64(v.Levels)<<32|uint64(v.Layers))
	}
	return xxh3.Hash128(key)
}

// groupCache keeps the bind groups used last. It needs Device.mu.
type groupCache struct {
	driver driver.Device
	recent *simplelru.LRU[groupKey, cachedGroup]
}

type cachedGroup struct {
	handle   driver.Handle
	memories []*memory
}

const minCachedGroups = 8192

func newGroupCache(drv driver.Device, slots int) *groupCache {
	// With room for a whole submit, no group is evicted between its lookup and its use.
	size := max(minCachedGroups, slots*driver.MaxGroups)
	recent, _ := simplelru.NewLRU(size, func(key groupKey, group cachedGroup) { // It fails only for a size below 1.
		for _, m := range group.memories {
			delete(m.groups, key)
		}
		drv.Release(group.handle)
	})
	return &groupCache{driver: drv, recent: recent}
}

func (c *groupCache) get(p *pipeline, group int, entries []driver.Entry, memories []*memory) (driver.Handle, error) {
	key := keyOfGroup(p, group, entries, memories)
	if cached, ok := c.recent.Get(key); ok {
		return cached.handle, nil
	}
	handle, err := c.driver.NewBindGroup(p.handle, group, entries)
	if err != nil {
		return 0, err
	}
	for _, m := range memories {
		if m.groups == nil {
			m.groups = map[groupKey]struct{}{}
		}
		m.groups[key] = struct{}{}
	}
	c.recent.Add(key, cachedGroup{handle, append([]*memory(nil), memories...)})
	return handle, nil
}

// forget releases the groups that bind m, since they would keep its memory allocated.
func (c *groupCache) forget(m *memory) {
	for key := range m.groups {
		c.recent.Remove(key)
	}
}
