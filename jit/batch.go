package jit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sort"

	"github.com/prewgsl/prewgsl/jit/internal/pack"
)

// Batch is a list of launches that go to the device together, and run in order.
// Its methods record the first error, and Submit or Record returns it.
// A batch belongs to one goroutine at a time.
type Batch struct {
	device *Device
	err    error
	recording
	borrowed []*Buffer // These are the scratch buffers in use, by slot.
	note     *Note
	// unplanned has what was added, while planners fill the recording anew.
	unplanned recording
}

// recording holds resolved launches in flat lists, which a batch reuses.
type recording struct {
	launches []launch
	bounds   []bound
	params   pack.Params
	flags    []error
	loans    []loan
	deferred []deferral
	// isHeld says that a Program keeps the buffers alive, even if they were released.
	isHeld bool
}

// loan is a scratch buffer, lent to the launches from this one on.
type loan struct {
	memory      *memory
	firstLaunch int
}

// launch is a dispatch with a bound for each of its kernel's slots or, without a kernel, a copy
// from its first bound to its second.
type launch struct {
	kernel                 *Kernel
	grid                   [3]uint32
	isIndirect             bool // The grid is in a further bound.
	firstBound             int
	firstParam, paramLimit int
	note                   *Note
}

// bound is the range that a slot gets. With no buffer, it is a flag, a sampler or a range of recording.params.
type bound = Range

// Batch returns an empty batch.
func (d *Device) Batch() *Batch {
	if d == nil || d.driver == nil {
		return &Batch{err: errNoDevice}
	}
	return &Batch{device: d}
}

// Device returns the device that the batch runs on.
func (b *Batch) Device() *Device { return b.device }

// Err returns the first error recorded.
func (b *Batch) Err() error {
	if b.device == nil {
		return errNoDevice
	}
	return b.err
}

// Fail records err, unless it is nil or the batch has failed already.
// It is for code that adds its own kind of work to a batch.
func (b *Batch) Fail(err error) {
	if b.err == nil {
		b.err = b.note.label(err)
	}
}

var errNoKernel = errors.New("no kernel: use the one that Device.Compile returns")

// Dispatch adds a launch of k. Parameters are copied now.
func (b *Batch) Dispatch(k *Kernel, grid Grid, args Args) {
	switch {
	case b.Err() != nil:
	case k == nil || k.pipeline == nil:
		b.Fail(errNoKernel)
	default:
		if err := b.dispatch(k, grid, args); err != nil {
			b.Fail(fmt.Errorf("%s: %w", k, err))
		}
	}
}

func (b *Batch) dispatch(k *Kernel, grid Grid, args Args) error {
	if k.device != b.device {
		return errors.New("the kernel was compiled for another device")
	}
	if grid.counts != nil {
		return b.dispatchIndirect(k, grid, args)
	}
	groups, err := grid.work.Resolve(&k.pipeline.entry, b.device.limits.WorkgroupsPerAxis)
	if err != nil {
		return err
	}
	empty := groups[0] == 0
	l := launch{kernel: k, grid: groups, firstBound: len(b.bounds), firstParam: len(b.params.Bytes), note: b.note}
	varCount, flagCount := len(b.params.Vars), len(b.flags)
	if err := b.bindAll(k.pipeline, args, empty); err != nil {
		return err
	}
	if empty {
		b.bounds, b.params.Bytes, b.params.Vars = b.bounds[:l.firstBound], b.params.Bytes[:l.firstParam], b.params.Vars[:varCount]
		b.flags = b.flags[:flagCount]
		return nil
	}
	l.paramLimit = len(b.params.Bytes)
	b.launches = append(b.launches, l)
	return nil
}

// Copy adds a copy of all of one region to the start of another. Offsets and the length are
// multiples of 4. The regions may overlap.
func (b *Batch) Copy(to, from Region) {
	if b.Err() != nil {
		return
	}
	if err := b.copy(to, from); err != nil {
		b.Fail(fmt.Errorf("copy: %w", err))
	}
}

func (b *Batch) copy(toRegion, fromRegion Region) error {
	if toRegion == nil || fromRegion == nil {
		return errNoBuffer
	}
	from := fromRegion.Whole()
	if err := errors.Join(from.check(b.device), toRegion.Whole().check(b.device)); err != nil {
		return err
	}
	to, err := leading(toRegion, int(from.size))
	if err != nil || from.size == 0 {
		return err
	}
	to.noteContents(reflect.Kind(from.buffer.holds.Load()))
	to = to.inWords()
	from.size, from.lead, from.trail = to.size, 0, 0
	if (to.offset|from.offset|to.size)&3 != 0 {
		return fmt.Errorf("%d bytes from offset %d to offset %d: each must be a multiple of 4", to.size, from.offset, to.offset)
	}
	if to.buffer == from.buffer {
		// WebGPU copies only between different buffers.
		via := b.Scratch(from.size)
		defer b.Recycle(via)
		b.addCopy(via.Range(0, from.size), from)
		from = via.Range(0, from.size)
	}
	b.addCopy(to, from)
	return nil
}

func (b *Batch) addCopy(to, from Range) {
	b.launches = append(b.launches, launch{firstBound: len(b.bounds), firstParam: len(b.params.Bytes), paramLimit: len(b.params.Bytes)})
	b.bounds = append(b.bounds, from, to)
}

// Scratch lends a buffer of at least size bytes with any contents, for launches of this batch
// to pass data between them. Don't read, write or release it. It returns nil if the batch fails.
func (b *Batch) Scratch(size int64) *Buffer {
	if b.Err() != nil {
		return nil
	}
	slot := slices.Index(b.borrowed, nil)
	if slot < 0 {
		slot = len(b.borrowed)
		b.borrowed = append(b.borrowed, nil)
	}
	// Batches run one after another, so all of them can share the device's scratch buffers.
	d := b.device
	b.Fail(d.locked(func() error {
		for len(d.scratch) <= slot {
			d.scratch = append(d.scratch, nil)
		}
		if old := d.scratch[slot]; old == nil || old.size < size || old.memory.released {
			roomy := min(old.Size()+old.Size()/2, d.limits.BufferSize&^(widestElement-1))
			grown, err := d.newBuffer(max(size, roomy))
			if err != nil {
				return err
			}
			grown.scratch, d.scratch[slot] = true, grown
		}
		b.borrowed[slot] = d.scratch[slot]
		b.loans = append(b.loans, loan{d.scratch[slot].memory, len(b.launches)})
		return nil
	}))
	return b.borrowed[slot]
}

// Recycle lets a later Scratch of this batch return the same memory.
func (b *Batch) Recycle(scratch *Buffer) {
	if slot := slices.Index(b.borrowed, scratch); slot >= 0 {
		b.borrowed[slot] = nil
	}
}

// Submit queues the launches and returns without waiting for them. If an error was recorded it
// returns the first, and nothing runs. With [Checks] it waits, and returns what they find.
// Either way the batch is then empty and can be used again.
func (b *Batch) Submit() error {
	defer b.reset()
	if err := b.complete(false); err != nil {
		return err
	}
	return b.device.locked(func() error { return b.device.submit(&b.recording) })
}

func (b *Batch) reset() {
	b.err, b.note, b.borrowed = nil, nil, emptied(b.borrowed)
	b.empty()
	b.unplanned.empty()
}

func (r *recording) empty() {
	r.launches, r.bounds, r.deferred = emptied(r.launches), emptied(r.bounds), emptied(r.deferred)
	r.params.Vars, r.flags, r.loans, r.params.Bytes = emptied(r.params.Vars), emptied(r.flags), emptied(r.loans), r.params.Bytes[:0]
}

// emptied keeps the capacity of s but not what it points to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// checkLive reports a buffer that was released after its launch was added. It needs Device.mu.
func (r *recording) checkLive() error {
	for i, b := range r.bounds {
		if b.buffer != nil && b.buffer.memory.released && !r.isHeld {
			next := sort.Search(len(r.launches), func(l int) bool { return r.launches[l].firstBound > i })
			return r.launches[next-1].note.label(b.buffer.errReleased())
		}
	}
	return nil
}
