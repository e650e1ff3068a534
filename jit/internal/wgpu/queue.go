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
func (d *Device) Encode(commands []driver.Command) (driver.Handle, error) {
	return d.allocate(C.fnCommandBufferRelease, func() C.Result { return C.shim_encode(d.c, firstOf(commands), C.size_t(len(commands))) })
}

// SubmitEncoded implements [driver.Encoder].
func (d *Device) SubmitEncoded(encoded driver.Handle, after []driver.Command) error {
	if err := d.lockWithRoom(context.Background()); err != nil {
		return err
	}
	defer d.mu.Unlock()
	delete(d.objects, encoded)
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
