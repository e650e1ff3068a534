package wgpu

/*
#cgo noescape shim_write
#cgo nocallback shim_write
#include "shim.h"
*/
import "C"

import (
	"context"
	"errors"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

const (
	// A transfer moves through the staging buffers in chunks, so that the GPU copies one while the
	// CPU copies another.
	chunkSize    = 8 << 20
	minStageSize = 64 << 10
	// Fewer bytes than these aren't worth waking a core for.
	uploadShare, downloadShare = 128 << 10, 1 << 20
	cacheLine                  = 64

	// The runtime stages a write up to this size itself, and sends it with the next submission.
	smallWrite = 256 << 10
	// Each costs it this much beside the data. Past maxUnflushed we make that submission.
	writeOverhead = 4 << 10
	maxUnflushed  = 1 << 20
)

var errMapFailed = errors.New("the driver could not map a staging buffer")

// staging is a ring of mappable buffers for one direction. They grow on demand, up to chunkSize.
type staging struct {
	turn   chan struct{} // held by the transfer in progress
	stages [C.STAGES]stage
	next   int
	crew   crew
}

type stage struct {
	buffer C.Object
	size   int
	state  *C.int32_t // a MapState
}

func (s *stage) is(state int32) bool { return atomic.LoadInt32((*int32)(s.state)) == state }

func (s *staging) init(c *C.Context, firstState int) {
	s.turn = make(chan struct{}, 1)
	for i := range s.stages {
		s.stages[i].state = &c.maps[firstState+i]
	}
}

func (s *staging) pending() bool {
	for i := range s.stages {
		if s.stages[i].is(C.MAP_PENDING) {
			return true
		}
	}
	return false
}

func (s *staging) release(d *Device) {
	for _, st := range s.stages {
		C.shim_release(d.c, C.fnBufferRelease, st.buffer)
	}
}

// reserve waits until the GPU is done with st, and makes it hold at least size bytes.
func (d *Device) reserve(ctx context.Context, st *stage, size int, usage C.uint32_t) error {
	if err := d.lockWhen(ctx, func() bool { return !st.is(C.MAP_PENDING) }); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if st.size >= size {
		return nil
	}
	size = max(1<<bits.Len(uint(size-1)), minStageSize)
	buffer, err := d.made(C.shim_new_buffer(d.c, usage, C.uint64_t(size)), C.fnBufferRelease)
	if err != nil {
		return err
	}
	C.shim_release(d.c, C.fnBufferRelease, st.buffer)
	st.buffer, st.size = buffer, size
	atomic.StoreInt32((*int32)(st.state), C.MAP_NONE)
	return nil
}

func (d *Device) startMap(st *stage, mode C.uint32_t, size int) error {
	if err := d.lock(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	return d.errorOf(C.shim_map(d.c, st.buffer, mode, C.size_t(size), st.state))
}

// mapped waits for the map that was started, and returns the first size bytes.
func (d *Device) mapped(ctx context.Context, st *stage, size int) ([]byte, error) {
	if err := d.lockWhen(ctx, func() bool { return !st.is(C.MAP_PENDING) }); err != nil {
		return nil, err
	}
	defer d.mu.Unlock()
	if !st.is(C.MAP_READY) {
		return nil, errMapFailed
	}
	return unsafe.Slice((*byte)(C.shim_mapped(d.c, st.buffer, C.size_t(size))), size), nil
}

func (d *Device) unmap(st *stage) error {
	if !st.is(C.MAP_READY) {
		return nil
	}
	if err := d.lock(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	atomic.StoreInt32((*int32)(st.state), C.MAP_NONE)
	return d.errorOf(C.shim_unmap(d.c, st.buffer))
}

// Write implements [driver.Device].
func (d *Device) Write(buffer driver.Handle, offset int64, data []byte) error {
	if len(data) <= smallWrite {
		return d.writeSmall(buffer, offset, data)
	}
	return d.WriteFrom(buffer, offset, driver.Source{Size: len(data), Unit: cacheLine, Fill: func(part []byte, at int) { copy(part, data[at:]) }})
}

// WriteFrom implements [driver.Device].
func (d *Device) WriteFrom(buffer driver.Handle, offset int64, from driver.Source) error {
	if from.Size <= smallWrite {
		return from.WriteVia(d, buffer, offset, smallWrite)
	}
	d.uploads.turn <- struct{}{}
	defer func() { <-d.uploads.turn }()
	for at, size := range from.Parts(chunkSize) {
		err := d.upload(buffer, offset+int64(at), size, func(memory []byte) {
			d.uploads.crew.do(size, from.Unit, uploadShare, func(start, end int) { from.Fill(memory[start:end], at+start) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Device) writeSmall(buffer driver.Handle, offset int64, data []byte) error {
	if err := d.lock(); err != nil {
		return err
	}
	err := d.errorOf(C.shim_write(d.c, C.Object(buffer), C.uint64_t(offset), unsafe.Pointer(&data[0]), C.size_t(len(data))))
	d.unflushed += len(data) + writeOverhead
	flush := d.unflushed > maxUnflushed
	d.mu.Unlock()
	if err != nil || !flush {
		return err
	}
	return d.submit(context.Background(), nil, nil)
}

// upload sends one chunk, and starts to map its stage again for a later one.
func (d *Device) upload(buffer driver.Handle, offset int64, size int, fill func([]byte)) error {
	ctx := context.Background()
	st := &d.uploads.stages[d.uploads.next]
	d.uploads.next = (d.uploads.next + 1) % len(d.uploads.stages)
	if err := d.reserve(ctx, st, size, mapWrite|copySource); err != nil {
		return err
	}
	if !st.is(C.MAP_READY) {
		if err := d.startMap(st, mapWrite, st.size); err != nil {
			return err
		}
	}
	memory, err := d.mapped(ctx, st, size)
	if err != nil {
		return err
	}
	fill(memory)
	if err := d.unmap(st); err != nil {
		return err
	}
	move := driver.Command{From: driver.Handle(st.buffer), To: buffer, ToOffset: offset, Size: int64(size)}
	if err := d.submit(ctx, []driver.Command{move}, nil); err != nil {
		return err
	}
	return d.startMap(st, mapWrite, st.size)
}

// Read implements [driver.Device].
func (d *Device) Read(ctx context.Context, buffer driver.Handle, offset int64, data []byte, more ...driver.Transfer) error {
	select {
	case d.downloads.turn <- struct{}{}:
		defer func() { <-d.downloads.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	stageAt := func(at int) *stage { return &d.downloads.stages[at/chunkSize%C.STAGES] }
	all := append(append(make(driver.Transfers, 0, 2), driver.Transfer{Buffer: buffer, Offset: offset, Data: data}), more...)
	total, requested := all.Size(), 0
	for at := 0; at < total; at += chunkSize {
		for ; requested < min(total, at+C.STAGES*chunkSize); requested += chunkSize {
			moves, size := make([]driver.Command, 0, 2), min(chunkSize, total-requested)
			for place, part := range all.Chunk(requested, size) {
				moves = append(moves, moveOut(part.Buffer, part.Offset, len(part.Data), place))
			}
			if err := d.request(ctx, stageAt(requested), moves, size); err != nil {
				return err
			}
		}
		memory, err := d.mapped(ctx, stageAt(at), min(chunkSize, total-at))
		if err != nil {
			return err
		}
		for place, part := range all.Chunk(at, len(memory)) {
			d.downloads.copyOut(part.Data, memory[place:])
		}
	}
	return nil
}

// Lend implements [driver.Lender].
func (d *Device) Lend(ctx context.Context, buffer driver.Handle, offset int64, size int, more driver.Transfer) (data []byte, err error) {
	total := size + len(more.Data)
	if total > chunkSize || d.isLent.Swap(true) {
		return nil, nil
	}
	moves := append(make([]driver.Command, 0, 2), moveOut(buffer, offset, size, 0))
	if len(more.Data) > 0 {
		moves = append(moves, moveOut(more.Buffer, more.Offset, len(more.Data), size))
	}
	if err = d.request(ctx, &d.lent, moves, total); err == nil {
		data, err = d.mapped(ctx, &d.lent, total)
	}
	if err != nil {
		d.EndLoan()
		return nil, err
	}
	copy(more.Data, data[size:])
	return data[:size:size], nil
}

// EndLoan implements [driver.Lender].
func (d *Device) EndLoan() { d.isLent.Store(false) }

// moveOut returns a copy to a place in whichever stage it is requested for.
func moveOut(buffer driver.Handle, offset int64, size, place int) driver.Command {
	return driver.Command{From: buffer, FromOffset: offset, ToOffset: int64(place), Size: int64(size)}
}

// request starts to fetch one chunk. An earlier read may have left st mapped or, if it was
// cancelled, still in use.
func (d *Device) request(ctx context.Context, st *stage, moves []driver.Command, size int) error {
	if err := d.reserve(ctx, st, size, mapRead|copyTarget); err != nil {
		return err
	}
	if err := d.unmap(st); err != nil {
		return err
	}
	for i := range moves {
		moves[i].To = driver.Handle(st.buffer)
	}
	if err := d.submit(ctx, moves, nil); err != nil {
		return err
	}
	return d.startMap(st, mapRead, size)
}

func (s *staging) copyOut(to, staged []byte) {
	if len(to) < 2*downloadShare {
		copy(to, staged) // This allocates nothing.
		return
	}
	s.crew.do(len(to), cacheLine, downloadShare, func(start, end int) { copy(to[start:end], staged[start:]) })
}
