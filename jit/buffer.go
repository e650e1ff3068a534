package jit

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"sync/atomic"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
	"github.com/prewgsl/prewgsl/jit/internal/groups"
	"github.com/prewgsl/prewgsl/jit/internal/texture"
)

// Buffer is memory on a device. One that becomes unreachable is freed in the end, but the
// garbage collector can't see how large it is, so Release it.
type Buffer struct {
	device  *Device
	memory  *memory
	size    int64
	scratch bool // It was lent by Batch.Scratch.
	// holds is the reflect.Kind of the Go numbers that were written to it, if they are all it holds.
	holds atomic.Uint32
	// texture is set if the memory is that of a Texture, whose ranges count levels and layers.
	texture *texture.Shape
}

// memory is the part of a Buffer that caches may point to without keeping it reachable.
type memory struct {
	handle driver.Handle

	// Guarded by Device.mu.
	holders  int // This counts the owner, programs, and reads in progress.
	released bool
	groups.Resource
	marks fault.Marks
}

// NewBuffer returns a buffer of size zeroed bytes.
func (d *Device) NewBuffer(size int64) (*Buffer, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	return d.newBuffer(size)
}

func (d *Device) newBuffer(size int64) (*Buffer, error) {
	if size < 0 {
		return nil, fmt.Errorf("a buffer can't have %d bytes", size)
	}
	if limit := d.limits.BufferSize &^ (widestElement - 1); size > limit {
		return nil, fmt.Errorf("a buffer of %d bytes is over the device's limit of %d", size, limit)
	}
	m, err := d.newMemory(size)
	if err != nil {
		return nil, err
	}
	return d.own(m, size), nil
}

func (d *Device) newMemory(size int64) (*memory, error) {
	handle, err := d.driver.NewBuffer(roundUp(max(size, 1), widestElement))
	if errors.Is(err, ErrOutOfMemory) && size > 2<<30 {
		err = fmt.Errorf("%w, or its driver allows no single buffer this large", err)
	}
	if err != nil {
		return nil, fmt.Errorf("making a buffer of %d bytes: %w", size, err)
	}
	return d.memoryOf(handle), nil
}

func (d *Device) memoryOf(handle driver.Handle) *memory {
	return &memory{Resource: groups.Resource{ID: d.lastID.Add(1)}, handle: handle, holders: 1}
}

func (d *Device) own(m *memory, size int64) *Buffer {
	b := &Buffer{device: d, memory: m, size: size}
	runtime.AddCleanup(b, func(m *memory) {
		d.collect(func() { d.disown(m) })
	}, m)
	return b
}

// disown ends the owner's hold, and reports whether there was one. It needs d.mu.
func (d *Device) disown(m *memory) bool {
	if m.released {
		return false
	}
	m.released = true
	d.drop(m)
	return true
}

// drop ends one hold on m. It needs d.mu.
func (d *Device) drop(m *memory) {
	if m.holders--; m.holders == 0 {
		d.groups.Forget(&m.Resource)
		d.driver.Release(m.handle)
	}
}

// dropAll ends one hold on each memory that is not nil. It needs d.mu.
func (d *Device) dropAll(memories ...*memory) {
	for _, m := range memories {
		if m != nil {
			d.drop(m)
		}
	}
}

// replaceMemory puts new memory in place of some that the device itself holds. It needs d.mu.
func (d *Device) replaceMemory(place **memory, size int64) error {
	m, err := d.newMemory(size)
	if err == nil {
		d.dropAll(*place)
		*place = m
	}
	return err
}

// noteContents records that r now holds numbers of this kind, or unknown ones. What a buffer with
// several kinds in it holds is unknown too.
func (r Range) noteContents(kind reflect.Kind) {
	b := r.buffer
	switch old := reflect.Kind(b.holds.Load()); {
	case r.size == 0:
	case r.size >= b.size:
		b.holds.Store(uint32(kind))
	case old != kind:
		b.holds.Store(uint32(reflect.Invalid))
	}
}

// Size returns the buffer's length in bytes.
func (b *Buffer) Size() int64 { return b.Whole().size }

// Device returns the device that made the buffer.
func (b *Buffer) Device() *Device {
	if b == nil {
		return nil
	}
	return b.device
}

// Release frees the buffer, once submitted work and any Program that uses it are done with it.
// A batch that uses it and is submitted later fails.
func (b *Buffer) Release() error {
	if b.Device() == nil {
		return errNoBuffer
	}
	return b.device.locked(func() error {
		if !b.device.disown(b.memory) {
			return b.errReleased()
		}
		return nil
	})
}

var (
	errNoBuffer       = errors.New("no buffer: make one with Device.NewBuffer or Upload")
	errBufferReleased = fmt.Errorf("a buffer was %w", ErrReleased)
)

func (b *Buffer) errReleased() error {
	if b.texture != nil {
		return fmt.Errorf("a texture was %w", ErrReleased)
	}
	return errBufferReleased
}

// Range is a run of bytes in a buffer. A range out of bounds is an error where it is used.
type Range struct {
	buffer       *Buffer
	offset, size int64
	lead         int32 // The bytes that Aligned added at the start.
	trail        uint8 // The bytes that were added at the end.
	widened      bool
	overwritten  bool
	isFlag       bool // The range is a Fault's flag, in no Buffer.
}

// Region is a *Buffer or a Range.
type Region interface{ Whole() Range }

// Range returns size bytes of the buffer, from offset.
func (b *Buffer) Range(offset, size int64) Range { return Range{buffer: b, offset: offset, size: size} }

// Whole returns all of the buffer.
func (b *Buffer) Whole() Range {
	if b == nil {
		return Range{}
	}
	return b.Range(0, b.size)
}

// Whole returns r.
func (r Range) Whole() Range { return r }

// Aligned widens r as [Limits.Align] does, so that a range at any offset can be bound.
// The kernel has to skip the bytes that this adds.
func (r Range) Aligned() Range {
	if d := r.buffer.Device(); r.check(d) == nil {
		offset, size := d.limits.Align(r.offset, r.size)
		r.lead += int32(r.offset - offset)
		r.trail += uint8(offset + size - r.offset - r.size)
		r.offset, r.size, r.widened = offset, size, true
	}
	return r
}

// Overwritten promises that the kernel replaces every byte of r, and that its results don't depend
// on what was there. The launch then ends any [Fault] that r had. Bytes that Aligned adds don't count.
func (r Range) Overwritten() Range {
	r.overwritten = true
	return r
}

// check reports why r is not memory of device d.
func (r Range) check(d *Device) error {
	switch owner := r.buffer.Device(); {
	case owner == nil:
		return errNoBuffer
	case owner != d:
		return errors.New("the buffer belongs to another device")
	case r.widened:
		return nil
	case r.offset < 0 || r.size < 0 || r.size > r.buffer.size-r.offset:
		return fmt.Errorf("%d bytes at offset %d are outside a buffer of %d", r.size, r.offset, r.buffer.size)
	}
	return nil
}

// inWords extends a range that ends with its buffer into the padding, up to a multiple of 4.
func (r Range) inWords() Range {
	if end := r.offset + r.size; end == r.buffer.size && r.size > 0 {
		r.size = roundUp(end, 4) - r.offset
	}
	return r
}

func (r Range) overlaps(other Range) bool {
	return r.offset < other.offset+other.size && other.offset < r.offset+r.size
}
