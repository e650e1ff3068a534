package relay

import (
	"context"
	"errors"
	"fmt"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// These bound one load. A second is being worked on meanwhile.
const (
	mostSubmits = 8
	mostBytes   = 1 << 20
	callBytes   = 128 // what a write counts as, beside its data
)

type callKind uint8

const (
	submit callKind = iota
	write
	release
)

type call struct {
	kind     callKind
	object   driver.Handle
	offset   int64
	data     []byte
	commands []driver.Command
}

func (c *call) makeOn(device driver.Device) error {
	switch c.kind {
	case submit:
		return device.Submit(c.commands)
	case write:
		return device.Write(c.object, c.offset, c.data)
	default:
		device.Release(c.object)
		return nil
	}
}

// load is a list of calls, with the memory that their slices point into.
type load struct {
	calls    []call
	submits  int
	data     []byte
	commands []driver.Command
	done     chan struct{} // made by the first to wait for these calls
}

// hasRoomFor always takes a release, so that no release waits for the GPU.
func (l *load) hasRoomFor(kind callKind) bool {
	return kind == release || kind == submit && l.submits < mostSubmits || kind == write && len(l.data)+callBytes*len(l.calls) < mostBytes
}

func (l *load) add(c call) {
	if c.kind == submit {
		l.submits++
	}
	c.data, c.commands = keep(&l.data, c.data), keep(&l.commands, c.commands)
	l.calls = append(l.calls, c)
}

func keep[T any](store *[]T, values []T) []T {
	*store = append(*store, values...)
	return (*store)[len(*store)-len(values):]
}

// send makes a call at once, unless it is to be put off or earlier ones have been.
func (d *Device) send(c call, putOff bool) error {
	d.mu.Lock()
	for !d.queued.hasRoomFor(c.kind) {
		d.room.Wait()
	}
	if err := d.lost; err != nil && c.kind != release {
		d.mu.Unlock()
		return err
	}
	if !putOff && !d.busy {
		d.mu.Unlock()
		return d.noting(c.makeOn(d.Device))
	}
	defer d.mu.Unlock()
	if d.queued.add(c); !d.busy {
		d.busy = true
		go d.serve()
	}
	return nil
}

func (d *Device) serve() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.queued.calls) > 0 || d.queued.done != nil {
		d.taken, d.queued = d.queued, load{calls: d.taken.calls[:0], data: d.taken.data[:0], commands: d.taken.commands[:0]}
		d.room.Broadcast()
		lost := d.lost
		d.mu.Unlock()
		for i := range d.taken.calls {
			if c := &d.taken.calls[i]; lost == nil || c.kind == release {
				if err := c.makeOn(d.Device); err != nil {
					lost = d.noting(asLoss(err))
				}
			}
		}
		d.mu.Lock()
		if d.taken.done != nil {
			close(d.taken.done)
		}
	}
	d.busy = false
}

// asLoss keeps only the text of the cause, since a caller may retry after ErrOutOfMemory.
func asLoss(err error) error {
	if errors.Is(err, driver.ErrLost) {
		return err
	}
	return fmt.Errorf("%w: earlier work could not be submitted: %s", driver.ErrLost, err.Error())
}

// catchUp ends the stream, and returns once the calls put off so far have been made.
func (d *Device) catchUp(ctx context.Context) error {
	d.endStream()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.busy {
		return d.lost
	}
	if d.queued.done == nil {
		d.queued.done = make(chan struct{})
	}
	done := d.queued.done
	d.mu.Unlock()
	select {
	case <-done:
		d.mu.Lock()
		return d.lost
	case <-ctx.Done():
		d.mu.Lock()
		return ctx.Err()
	}
}
