package jit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/internal/timing"
	"github.com/prewgsl/prewgsl/jit/internal/checked"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
	"github.com/prewgsl/prewgsl/jit/internal/groups"
	"github.com/prewgsl/prewgsl/jit/internal/probe"
	"github.com/prewgsl/prewgsl/jit/internal/warm"
)

// Errors to test for with errors.Is.
var (
	ErrClosed      = driver.ErrClosed
	ErrReleased    = errors.New("used after its release")
	ErrLost        = driver.ErrLost
	ErrOutOfMemory = driver.ErrOutOfMemory
	// ErrOverLimit is behind the error of a valid shader that only this device is too small for.
	ErrOverLimit = driver.ErrOverLimit
)

// Options choose a device. The zero value takes the best driver and adapter.
type Options struct {
	// Driver is "builtin", "native", "dawn" or "browser". If it is empty, PREWGSL_DRIVER may name one.
	Driver string
	// Adapter is a part of an adapter's name.
	Adapter string
	// Limits makes the device stricter than it is, to try code as it would run on another.
	// Fields that are zero keep the device's own limit.
	Limits Limits
	// ParamSlots is the most launches that go to the GPU at once, 512 by default.
	// A longer batch goes in several parts.
	ParamSlots int
	// CacheDir is where tunings and warm lists are kept: by default the folder that
	// PREWGSL_CACHE names, or else one in the user's cache folder.
	CacheDir string
	// Checks turns on checked mode. If it is zero, PREWGSL_CHECKED may name some.
	Checks Checks
	// Printed gets the lines of #print in checked mode, and is os.Stderr by default. It must not use the device.
	Printed io.Writer
}

const defaultParamSlots = 512

// Info describes the adapter behind a Device.
type Info struct {
	Driver   string
	Adapter  string
	Backend  string
	Version  string
	Software bool
	// Timestamps tells whether Program.Profile works.
	Timestamps bool
}

// Device is an open GPU with its caches. It is safe for concurrent use.
type Device struct {
	driver driver.Device
	info   driver.Info
	limits Limits

	// life is held shared around every call of the driver, so that Close can wait for them.
	life   sync.RWMutex
	closed atomic.Bool
	lastID atomic.Uint64

	compiler compiler
	probes   *probe.Results
	store    cache.Store
	tunings  tunings
	warm     warm.Recorder
	clock    timing.Clock

	// mu orders submits, and guards what follows and the state of every buffer.
	mu        sync.Mutex
	queue     queue
	faults    faults
	groups    *groups.Recent
	residents *residents
	scratch   []*Buffer
	samplers  map[int64]*memory
	checker   *checked.Checker // It is nil outside checked mode.
	arena     *Buffer
}

// Open opens a device. Close it when done.
func Open(opts Options) (*Device, error) {
	drv, err := openDriver(opts)
	if err != nil {
		return nil, err
	}
	return newDevice(drv, opts)
}

func newDevice(drv driver.Device, opts Options) (*Device, error) {
	d := &Device{driver: drv, info: drv.Info(), probes: probe.New(drv), samplers: map[int64]*memory{}}
	own := d.info.Limits
	own.BindGroups = min(own.BindGroups, driver.MaxGroups)
	limits, err := own.Within(driver.Limits(opts.Limits))
	if err == nil {
		d.checker, err = checked.New(drv, opts.Checks, opts.Printed, &limits)
	}
	if err != nil {
		drv.Close()
		return nil, err
	}
	d.limits = Limits(limits)
	d.faults.log.Stride = limits.StorageAlignment
	d.queue.slots = cmp.Or(max(opts.ParamSlots, 0), defaultParamSlots)
	d.info.Timestamps = d.info.Timestamps && d.checker == nil
	d.groups, d.residents = groups.NewRecent(drv, d.queue.slots), d.newResidents()
	d.compiler.recent.Limit, d.compiler.evictable.Limit = maxRecent, maxEvictable
	// A browser builds on threads of its own, though Go has only one there.
	d.compiler.builders, d.compiler.backlog = make(chan struct{}, max(runtime.GOMAXPROCS(0), 2)), make(chan struct{}, 16*runtime.GOMAXPROCS(0))
	d.store, d.tunings.recent.Limit = openStore(opts.CacheDir), maxRecent
	d.tunings.store.Disk = d.store
	return d, nil
}

// Info describes the adapter.
func (d *Device) Info() Info {
	return Info{
		Driver:     d.info.Driver,
		Adapter:    d.info.Adapter,
		Backend:    d.info.Backend,
		Version:    d.info.Version,
		Software:   d.info.Software,
		Timestamps: d.info.Timestamps,
	}
}

// Limits returns the limits that the device enforces.
func (d *Device) Limits() Limits { return d.limits }

// Wait returns once all submitted work is done, whoever submitted it. It reports each [Fault] of
// that work which no read or earlier Wait has reported, and the spoiled data keeps its error.
// To check only your own work on a shared device, read its results or call [TakeFaults].
func (d *Device) Wait(ctx context.Context) error {
	return d.fetch(ctx, nil, driver.Transfer{}, (*fault.Log).ReportRest)
}

// drain is Wait without a look at the faults.
func (d *Device) drain(ctx context.Context) error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	return cmp.Or(d.driver.Wait(ctx), ctx.Err())
}

// Close waits for calls in progress, and frees everything that the device made.
// Later calls, of Close too, return ErrClosed.
func (d *Device) Close() error {
	if d == nil || d.driver == nil {
		return errNoDevice
	}
	d.life.Lock()
	defer d.life.Unlock()
	if d.closed.Swap(true) {
		return ErrClosed
	}
	d.warm.Save()
	d.compiler.clear()
	d.driver.Close()
	return nil
}

var errNoDevice = errors.New("no device: use the one that jit.Open returns")

// enter keeps the device open until leave. Calls must not nest: a waiting Close would deadlock them.
func (d *Device) enter() error {
	if d == nil || d.driver == nil {
		return errNoDevice
	}
	d.life.RLock()
	if d.closed.Load() {
		d.life.RUnlock()
		return ErrClosed
	}
	return nil
}

func (d *Device) leave() { d.life.RUnlock() }

// locked runs f with the device open and mu held.
func (d *Device) locked(f func() error) error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	d.mu.Lock()
	defer d.mu.Unlock()
	return f()
}

// lockUnless takes mu, unless ctx ends first. A submit holds mu for as long as the GPU is behind.
func (d *Device) lockUnless(ctx context.Context) error {
	if d.mu.TryLock() {
		return nil
	}
	taken := make(chan struct{})
	go func() {
		d.mu.Lock()
		select {
		case taken <- struct{}{}:
		case <-ctx.Done():
			d.mu.Unlock()
		}
	}()
	select {
	case <-taken:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// collect frees something that became unreachable. It returns at once, since the runtime's
// cleanups share a goroutine and mu may be held for as long as the GPU is behind.
func (d *Device) collect(free func()) {
	go func() {
		_ = d.locked(func() error { // A closed device has freed everything already.
			free()
			return nil
		})
	}()
}
