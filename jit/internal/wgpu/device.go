package wgpu

/*
#cgo noescape shim_new_bind_group
#cgo nocallback shim_new_bind_group
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Bits of WGPUBufferUsage. The first two are also the map modes.
const (
	mapRead      = 0x1
	mapWrite     = 0x2
	copySource   = 0x4
	copyTarget   = 0x8
	uniform      = 0x40
	storage      = 0x80
	indirect     = 0x100
	queryResolve = 0x200

	anyUse = copySource | copyTarget | uniform | storage | indirect
)

// Device is a [driver.Device]. Its handles are the runtime's own pointers.
type Device struct {
	c     *C.Context
	info  driver.Info
	owned []owned // released last, in reverse

	// mu guards these fields, and every call into the runtime but a compile.
	// Nothing waits for the GPU while it holds mu.
	mu        sync.Mutex
	objects   map[driver.Handle]object
	submitted uint64 // how many submissions were made
	unflushed int    // the cost of the writes that the runtime holds until the next submission
	foundIdle bool   // whether the last SubmitEncoded came after all earlier work had ended

	uploads, downloads staging
	// lent is apart from the downloads, so that no read waits for a loan to end.
	lent     stage
	isLent   atomic.Bool
	profiler profiler
}

// owned is a reference and the function that drops it.
type owned struct {
	release C.Function
	object  C.Object
}

type object struct {
	release C.Function
	layouts []C.Object // of a pipeline's groups
	head    C.Object   // the commands that go before a command buffer's own
	// shares counts the further owners. Dawn gives one object for equal pipelines, and for equal samplers.
	shares int
}

// Info implements [driver.Device].
func (d *Device) Info() driver.Info { return d.info }

// lock takes mu, unless the device is lost: then most calls would abort.
func (d *Device) lock() error {
	d.mu.Lock()
	if d.isLost() {
		d.mu.Unlock()
		return driver.ErrLost
	}
	return nil
}

// Exclusively runs calls that the caller makes into the runtime itself, while no step of ours does.
func (d *Device) Exclusively(calls func() error) error {
	if err := d.lock(); err != nil {
		return err
	}
	defer d.mu.Unlock()
	return calls()
}

// made returns a step's object, or its error after releasing the object.
func (d *Device) made(result C.Result, release C.Function) (C.Object, error) {
	if err := d.errorOf(result); err != nil {
		C.shim_release(d.c, release, result.object)
		return 0, err
	}
	return result.object, nil
}

// NewBuffer implements [driver.Device].
func (d *Device) NewBuffer(size int64) (driver.Handle, error) {
	return d.allocate(C.fnBufferRelease, func() C.Result { return C.shim_new_buffer(d.c, anyUse, C.uint64_t(size)) })
}

// allocate runs a step that makes an object, and gives the object a handle.
func (d *Device) allocate(release C.Function, step func() C.Result) (driver.Handle, error) {
	try := func() (C.Object, error) {
		if err := d.lock(); err != nil {
			return 0, err
		}
		defer d.mu.Unlock()
		return d.made(step(), release)
	}
	made, err := try()
	if errors.Is(err, driver.ErrOutOfMemory) && d.Wait(context.Background()) == nil {
		// Released objects keep their memory until the work that uses them is done.
		made, err = try()
	}
	if err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.register(made, object{release: release}), nil
}

// register takes over one reference to an object that a step has made.
func (d *Device) register(made C.Object, o object) driver.Handle {
	handle := driver.Handle(made)
	if first, ok := d.objects[handle]; ok {
		d.drop(made, o)
		o = first
		o.shares++
	}
	d.objects[handle] = o
	return handle
}

// AdoptBuffer takes over one reference to a buffer of this device.
func (d *Device) AdoptBuffer(buffer uintptr) (driver.Handle, error) {
	return d.own(buffer, C.fnBufferRelease)
}

// AdoptTexture takes over one reference to a texture of this device.
func (d *Device) AdoptTexture(texture uintptr) (driver.Handle, error) {
	return d.own(texture, C.fnTextureRelease)
}

func (d *Device) own(pointer uintptr, release C.Function) (driver.Handle, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	handle := driver.Handle(pointer)
	if _, ok := d.objects[handle]; ok {
		return 0, errors.New("the buffer or texture is adopted already") // Two names for it would hide their aliasing.
	}
	d.objects[handle] = object{release: release}
	return handle, nil
}

// NewBindGroup implements [driver.Device].
func (d *Device) NewBindGroup(pipeline driver.Handle, group int, entries []driver.Entry) (driver.Handle, error) {
	for _, entry := range entries {
		if entry.Texture == 0 && entry.Sampler == 0 && (entry.Buffer == 0 || entry.Size <= 0) { // The runtime would abort.
			return 0, fmt.Errorf("binding %d is empty", entry.Binding)
		}
	}
	if err := d.lock(); err != nil {
		return 0, err
	}
	defer d.mu.Unlock()
	layout := d.objects[pipeline].layouts[group]
	first := (*C.Entry)(unsafe.Pointer(unsafe.SliceData(entries)))
	made, err := d.made(C.shim_new_bind_group(d.c, layout, first, C.size_t(len(entries))), C.fnBindGroupRelease)
	if err != nil {
		return 0, err
	}
	d.objects[driver.Handle(made)] = object{release: C.fnBindGroupRelease}
	return driver.Handle(made), nil
}

// Release implements [driver.Device].
func (d *Device) Release(handle driver.Handle) {
	d.mu.Lock()
	defer d.mu.Unlock()
	o, ok := d.objects[handle]
	if !ok {
		return
	}
	if o.shares > 0 {
		o.shares--
		d.objects[handle] = o
		return
	}
	delete(d.objects, handle)
	d.drop(C.Object(handle), o)
	if o.release == C.fnBindGroupRelease || d.isLost() {
		return
	}
	// The 2024 runtime frees memory only in a poll, and lavapipe frees pipelines only in a submit.
	C.shim_poll(d.c)
	if idle := d.finished() == d.submitted; idle && o.release == C.fnComputePipelineRelease {
		_ = d.submitLocked(nil, nil) // If this fails, the next call meets the same error.
	}
}

func (d *Device) drop(handle C.Object, o object) {
	C.shim_release(d.c, o.release, handle)
	C.shim_release(d.c, C.fnCommandBufferRelease, o.head)
	for _, layout := range o.layouts {
		C.shim_release(d.c, C.fnBindGroupLayoutRelease, layout)
	}
}

// Lose destroys the device, so that tests can see what follows a loss. The 2024 runtime ignores
// that, so there it only does what the runtime's report of a loss would.
func (d *Device) Lose() {
	d.mu.Lock()
	defer d.mu.Unlock()
	C.shim_release(d.c, C.fnDeviceDestroy, d.c.device)
	if d.abi() == ABI2024 {
		d.markLost()
	}
}

// Close implements [driver.Device].
func (d *Device) Close() {
	lost := d.c.device != 0 && d.drain() != nil
	// Without loss_linux.c, wgpu aborts when it polls a lost device, as it does to release one. So that
	// device's own small object stays, and its buffers are destroyed, which frees them without a poll.
	stranded := lost && runtime.GOOS != "linux" && d.abi() != ABIDawn
	adopted := bool(d.c.scoped)
	for handle, o := range d.objects {
		if stranded && !adopted && o.release == C.fnBufferRelease {
			C.shim_release(d.c, C.fnBufferDestroy, C.Object(handle))
		}
		d.drop(C.Object(handle), o)
	}
	d.uploads.release(d)
	d.downloads.release(d)
	C.shim_release(d.c, C.fnBufferRelease, d.lent.buffer)
	for _, o := range slices.Backward(d.owned) {
		if !stranded || o.object != d.c.device && o.object != d.c.queue {
			C.shim_release(d.c, o.release, o.object)
		}
	}
	// A lost device that lives on may still call back into the context, which therefore stays.
	if !lost || !adopted && !stranded {
		C.free(unsafe.Pointer(d.c))
	}
	d.c = nil
}

// drain returns once no callback is left that would write to d.c, or the device is lost.
func (d *Device) drain() error {
	return d.await(context.Background(), func() bool {
		return d.finished() == d.submitted && !d.uploads.pending() && !d.downloads.pending() && !d.lent.is(C.MAP_PENDING)
	})
}
