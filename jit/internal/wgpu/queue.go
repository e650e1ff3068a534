package wgpu

/*
#cgo noescape shim_submit
#cgo nocallback shim_submit
#cgo noescape shim_submit_encoded
#cgo nocallback shim_submit_encoded
#include "shim.h"
*/
import "C"

import (
	"context"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

const (
	// A long list is submitted in parts, so that the GPU runs one while the next is encoded.
	commandsPerSubmission = 256
	// maxInFlight bounds the memory of a caller that never waits.
	maxInFlight = 32
	// Dawn submits fewer commands than these in less time than a second submission takes.
	leastSplit = 32
	// It goes through commands about this many times as fast as a GPU runs small ones.
	headShare = 5
)

// The shim reads these types in place.
var (
	_ [unsafe.Sizeof(driver.Command{})]byte     = [C.sizeof_Command]byte{}
	_ [unsafe.Sizeof(driver.Entry{})]byte       = [C.sizeof_Entry]byte{}
	_ [unsafe.Sizeof(driver.TextureCopy{})]byte = [C.sizeof_TextureCopy]byte{}
)

// Submit implements [driver.Device].
func (d *Device) Submit(commands []driver.Command) error {
	for part := range slices.Chunk(commands, commandsPerSubmission) {
		if err := d.submit(context.Background(), part, nil); err != nil {
			return err
		}
	}
	return nil
}

// Encode implements [driver.Encoder].
//
// Dawn does much of its encoding only in the submit. So if the caller waits between its runs, the first
// commands get a submission of their own, and the GPU runs them while Dawn goes through the others.
func (d *Device) Encode(commands []driver.Command) (driver.Handle, error) {
	d.mu.Lock()
	splits := d.abi() == ABIDawn && d.foundIdle && len(commands) >= leastSplit
	d.mu.Unlock()
	if !splits {
		return d.encode(commands)
	}
	head, err := d.encode(commands[:len(commands)/headShare])
	if err != nil {
		return 0, err
	}
	rest, err := d.encode(commands[len(commands)/headShare:])
	if err != nil {
		d.Release(head)
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.objects, head)
	d.objects[rest] = object{release: C.fnCommandBufferRelease, head: C.Object(head)}
	return rest, nil
}

func (d *Device) encode(commands []driver.Command) (driver.Handle, error) {
	return d.allocate(C.fnCommandBufferRelease, func() C.Result { return C.shim_encode(d.c, firstOf(commands), C.size_t(len(commands))) })
}

// SubmitEncoded implements [driver.Encoder].
func (d *Device) SubmitEncoded(encoded driver.Handle, after []driver.Command) error {
	if err := d.lockWithRoom(context.Background()); err != nil {
		return err
	}
	defer d.mu.Unlock()
	head := d.objects[encoded].head
	delete(d.objects, encoded)
	if d.foundIdle = d.finished() == d.submitted; head != 0 {
		if err := d.noteSubmission(C.shim_submit_encoded(d.c, head, nil, 0)); err != nil {
			C.shim_release(d.c, C.fnCommandBufferRelease, C.Object(encoded))
			return err
		}
	}
	return d.noteSubmission(C.shim_submit_encoded(d.c, C.Object(encoded), firstOf(after), C.size_t(len(after))))
}

func firstOf(commands []driver.Command) *C.Command {
	return (*C.Command)(unsafe.Pointer(unsafe.SliceData(commands)))
}

// submit makes one submission, once there is room for it. It is timed if p is not nil.
func (d *Device) submit(ctx context.Context, commands []driver.Command, p *profiler) error {
	if err := d.lockWithRoom(ctx); err != nil {
		return err
	}
	defer d.mu.Unlock()
	return d.submitLocked(commands, p)
}

// lockWithRoom takes mu once there is room for another submission.
func (d *Device) lockWithRoom(ctx context.Context) error {
	room := uint64(maxInFlight)
	if d.info.Software {
		room = 1 // A submit on lavapipe would wait for the previous one anyway, and would ignore ctx.
	}
	return d.lockWhen(ctx, func() bool { return d.submitted-d.finished() < room })
}

func (d *Device) submitLocked(commands []driver.Command, p *profiler) error {
	var timestamps, resolved C.Object
	if p != nil {
		timestamps, resolved = p.timestamps, p.resolved
	}
	return d.noteSubmission(C.shim_submit(d.c, firstOf(commands), C.size_t(len(commands)), timestamps, resolved))
}

func (d *Device) noteSubmission(result C.Result) error {
	if err := d.errorOf(result); err != nil {
		return err
	}
	d.submitted++
	d.unflushed = 0
	return nil
}

func (d *Device) finished() uint64 { return atomic.LoadUint64((*uint64)(&d.c.finished)) }

// Wait implements [driver.Device].
func (d *Device) Wait(ctx context.Context) error {
	d.mu.Lock()
	flush := d.unflushed > 0 || bool(d.c.scoped) // The owner of an adopted device submits work too.
	d.mu.Unlock()
	if flush {
		if err := d.submit(ctx, nil, nil); err != nil {
			return err
		}
	}
	d.mu.Lock()
	target := d.submitted
	d.mu.Unlock()
	return d.await(ctx, func() bool { return d.finished() >= target })
}

// await polls until done, which runs under mu, is true.
func (d *Device) await(ctx context.Context, done func() bool) error {
	err := d.lockWhen(ctx, done)
	if err == nil {
		d.mu.Unlock()
	}
	return err
}

// lockWhen is await, but still holds mu when it succeeds.
func (d *Device) lockWhen(ctx context.Context, done func() bool) error {
	var start time.Time
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := d.lock(); err != nil {
			return err
		}
		if done() {
			return nil
		}
		C.shim_poll(d.c)
		if done() && !d.isLost() {
			return nil
		}
		d.mu.Unlock()
		if start.IsZero() {
			start = time.Now()
		}
		C.shim_pause(C.uint32_t(d.pauseAfter(time.Since(start)).Microseconds()))
	}
}

// pauseAfter spins at first, and then sleeps for a share of the time waited, which bounds how late
// a wait ends. A software adapter needs the core more than we do.
func (d *Device) pauseAfter(waited time.Duration) time.Duration {
	spin := 2 * time.Millisecond
	if d.info.Software {
		spin = 200 * time.Microsecond
	}
	if waited < spin {
		return 0
	}
	return min(waited/64, time.Millisecond)
}
