// Package relay hands a long stream of batches to a driver on another goroutine. Encoding a launch
// costs the runtime twice what planning it costs us, and this way the two overlap.
package relay

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

const (
	// A stream is the commands between two waits. In a shorter one, waking threads costs more than it saves.
	longStream = 2048
	// A shorter batch takes less time to encode than a thread takes to wake.
	leastCommands = 16

	mostCalls = 16
	mostBytes = 256 << 10 // of one write
)

// Device is a [driver.Device] that may put calls off. They still take effect in order.
// Such a call has already reported success, so if it fails the device is lost.
type Device struct {
	driver.Device

	mu sync.Mutex
	// The goroutine takes all the queued calls at once, so a caller that is ahead wakes seldom.
	queued, taken load
	room          sync.Cond
	busy          bool // the goroutine is running
	// A loop's next stream is likely to be as long as its last.
	stream, lastStream int
	failure            error
}

// load is a list of calls, with the memory that their slices point into.
type load struct {
	calls    []call
	data     []byte
	commands []driver.Command
	done     chan struct{} // made by the first to wait for these calls
}

// call is a write if it has a buffer, and otherwise a submit.
type call struct {
	buffer   driver.Handle
	offset   int64
	data     []byte
	commands []driver.Command
}

// New takes over inner.
func New(inner driver.Device) *Device {
	d := &Device{Device: inner}
	d.room.L = &d.mu
	return d
}

// Stream is Submit for a caller that has its next batch to plan meanwhile.
func (d *Device) Stream(commands []driver.Command) error {
	d.mu.Lock()
	d.stream += len(commands)
	pays := max(d.stream, d.lastStream) >= longStream && len(commands) >= leastCommands
	if pays || d.busy || d.failure != nil {
		defer d.mu.Unlock()
		return d.putOff(call{commands: commands})
	}
	d.mu.Unlock()
	return d.Device.Submit(commands)
}

// Write implements [driver.Device].
func (d *Device) Write(buffer driver.Handle, offset int64, data []byte) error {
	if len(data) > mostBytes {
		return d.after(context.Background(), func() error { return d.Device.Write(buffer, offset, data) })
	}
	d.mu.Lock()
	if d.busy || d.failure != nil {
		defer d.mu.Unlock()
		return d.putOff(call{buffer: buffer, offset: offset, data: data})
	}
	d.mu.Unlock()
	return d.Device.Write(buffer, offset, data)
}

// putOff queues a copy of c. It needs mu.
func (d *Device) putOff(c call) error {
	for len(d.queued.calls) >= mostCalls {
		d.room.Wait()
	}
	if d.failure != nil {
		return d.failure
	}
	c.data, c.commands = keep(&d.queued.data, c.data), keep(&d.queued.commands, c.commands)
	d.queued.calls = append(d.queued.calls, c)
	if !d.busy {
		d.busy = true
		go d.serve()
	}
	return nil
}

func keep[T any](store *[]T, values []T) []T {
	*store = append(*store, values...)
	return (*store)[len(*store)-len(values):]
}

func (d *Device) serve() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.queued.calls) > 0 || d.queued.done != nil {
		d.taken, d.queued = d.queued, load{calls: d.taken.calls[:0], data: d.taken.data[:0], commands: d.taken.commands[:0]}
		d.room.Broadcast()
		if d.failure == nil {
			d.mu.Unlock()
			err := d.perform(d.taken.calls)
			d.mu.Lock()
			d.failure = err
		}
		if d.taken.done != nil {
			close(d.taken.done)
		}
	}
	d.busy = false
}

func (d *Device) perform(calls []call) (err error) {
	for _, c := range calls {
		if c.buffer != 0 {
			err = d.Device.Write(c.buffer, c.offset, c.data)
		} else {
			err = d.Device.Submit(c.commands)
		}
		if err != nil {
			return fmt.Errorf("%w: earlier work could not be submitted: %w", driver.ErrLost, err)
		}
	}
	return nil
}

// catchUp ends the stream, and returns once the calls put off so far have been made.
func (d *Device) catchUp(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stream > 0 {
		d.stream, d.lastStream = 0, d.stream
	}
	if !d.busy {
		return d.failure
	}
	if d.queued.done == nil {
		d.queued.done = make(chan struct{})
	}
	done := d.queued.done
	d.mu.Unlock()
	select {
	case <-done:
		d.mu.Lock()
		return d.failure
	case <-ctx.Done():
		d.mu.Lock()
		return ctx.Err()
	}
}

func (d *Device) after(ctx context.Context, call func() error) error {
	if err := d.catchUp(ctx); err != nil {
		return err
	}
	return call()
}

// Submit implements [driver.Device].
func (d *Device) Submit(commands []driver.Command) error {
	return d.after(context.Background(), func() error { return d.Device.Submit(commands) })
}

// Read implements [driver.Device].
func (d *Device) Read(ctx context.Context, buffer driver.Handle, offset int64, data []byte) error {
	return d.after(ctx, func() error { return d.Device.Read(ctx, buffer, offset, data) })
}

// Profile implements [driver.Device].
func (d *Device) Profile(ctx context.Context, commands []driver.Command) ([]time.Duration, error) {
	if err := d.catchUp(ctx); err != nil {
		return nil, err
	}
	return d.Device.Profile(ctx, commands)
}

// Wait implements [driver.Device].
func (d *Device) Wait(ctx context.Context) error {
	return d.after(ctx, func() error { return d.Device.Wait(ctx) })
}

// Release implements [driver.Device].
func (d *Device) Release(object driver.Handle) {
	_ = d.catchUp(context.Background()) // a lost device's objects are released too
	d.Device.Release(object)
}

// Close implements [driver.Device].
func (d *Device) Close() {
	_ = d.catchUp(context.Background())
	d.Device.Close()
}
