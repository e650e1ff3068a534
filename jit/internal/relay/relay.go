// Package relay hands a long stream of batches to a driver on another goroutine. Encoding a launch
// costs the runtime twice what planning it costs us, and this way the two overlap.
package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

const (
	// A stream is the commands that Stream gets until a call waits for them or releases an object.
	// In a stream shorter than this, waking threads costs more than it saves.
	longStream = 2048
	// Fewer commands than this take less time to encode than a thread takes to wake.
	leastCommands = 16
	largestWrite  = 256 << 10 // that is put off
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
	lost               error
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
	d.mu.Unlock()
	return d.send(call{kind: submit, commands: commands}, pays)
}

func (d *Device) endStream() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stream > 0 {
		d.stream, d.lastStream = 0, d.stream
	}
}

// Submit implements [driver.Device].
func (d *Device) Submit(commands []driver.Command) error {
	return d.send(call{kind: submit, commands: commands}, false)
}

// Write implements [driver.Device].
func (d *Device) Write(buffer driver.Handle, offset int64, data []byte) error {
	if len(data) > largestWrite {
		return d.after(context.Background(), func() error { return d.Device.Write(buffer, offset, data) })
	}
	return d.send(call{kind: write, object: buffer, offset: offset, data: data}, false)
}

// Release implements [driver.Device].
func (d *Device) Release(object driver.Handle) {
	// Work that releases objects also makes them, which waits for the goroutine's turn at the driver.
	d.endStream()
	_ = d.send(call{kind: release, object: object}, false) // a release can't fail
}

// Read implements [driver.Device].
func (d *Device) Read(ctx context.Context, buffer driver.Handle, offset int64, data []byte) error {
	return d.after(ctx, func() error { return d.Device.Read(ctx, buffer, offset, data) })
}

// Profile implements [driver.Device].
func (d *Device) Profile(ctx context.Context, commands []driver.Command) (times []time.Duration, err error) {
	err = d.after(ctx, func() (err error) {
		times, err = d.Device.Profile(ctx, commands)
		return err
	})
	return times, err
}

// Wait implements [driver.Device].
func (d *Device) Wait(ctx context.Context) error {
	return d.after(ctx, func() error { return d.Device.Wait(ctx) })
}

// NewBuffer implements [driver.Device].
func (d *Device) NewBuffer(size int64) (driver.Handle, error) {
	create := func() (driver.Handle, error) { return d.Device.NewBuffer(size) }
	buffer, err := unlessLost(d, create)
	if errors.Is(err, driver.ErrOutOfMemory) && d.catchUp(context.Background()) == nil {
		return unlessLost(d, create) // a release may have been put off
	}
	return buffer, err
}

// NewPipeline implements [driver.Device].
func (d *Device) NewPipeline(ctx context.Context, desc driver.PipelineDesc) (driver.Handle, error) {
	return unlessLost(d, func() (driver.Handle, error) { return d.Device.NewPipeline(ctx, desc) })
}

// NewBindGroup implements [driver.Device].
func (d *Device) NewBindGroup(pipeline driver.Handle, group int, entries []driver.Entry) (driver.Handle, error) {
	return unlessLost(d, func() (driver.Handle, error) { return d.Device.NewBindGroup(pipeline, group, entries) })
}

// Close implements [driver.Device].
func (d *Device) Close() {
	_ = d.catchUp(context.Background()) // a lost device closes too
	d.Device.Close()
}

func (d *Device) after(ctx context.Context, f func() error) error {
	if err := d.catchUp(ctx); err != nil {
		return err
	}
	return d.noting(f())
}

func unlessLost[T any](d *Device, f func() (T, error)) (result T, err error) {
	d.mu.Lock()
	err = d.lost
	d.mu.Unlock()
	if err == nil {
		result, err = f()
	}
	return result, d.noting(err)
}

// noting remembers a loss, so that no later call is put off and reports success.
func (d *Device) noting(err error) error {
	if errors.Is(err, driver.ErrLost) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.lost = err
	}
	return err
}
