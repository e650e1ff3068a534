package browser

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall/js"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Bits of GPUBufferUsage.
const (
	mapRead      = 0x1
	copySource   = 0x4
	copyTarget   = 0x8
	uniform      = 0x40
	storage      = 0x80
	indirect     = 0x100
	queryResolve = 0x200
)

// device is a [driver.Device].
type device struct {
	gpu, queue js.Value
	info       driver.Info
	loss       *future

	// mu guards these fields and the stack of error scopes. Nothing waits for a promise under it.
	mu       sync.Mutex
	objects  map[driver.Handle]resource
	last     driver.Handle
	backlog  int     // the cost of the work queued since fence
	fence    *future // settles when the work before it is done
	scratch  js.Value
	offsets  js.Value // the array that passes a dynamic offset
	readback stage
}

type resource struct {
	js.Value
	size    int   // of a buffer, or roughly of a texture
	layouts []any // of a pipeline's groups
}

func newDevice(gpu js.Value, info driver.Info) *device {
	d := &device{
		gpu: gpu, queue: gpu.Get("queue"), info: info, loss: watch(gpu.Get("lost")),
		objects: map[driver.Handle]resource{},
		scratch: js.Global().Get("Uint8Array").New(writeChunk),
		offsets: js.ValueOf([]any{0}),
	}
	d.pushScopes() // for the errors that are reported late
	return d
}

// Info implements [driver.Device].
func (d *device) Info() driver.Info { return d.info }

func (d *device) lost() error {
	select {
	case <-d.loss.done:
		return fmt.Errorf("%w: %s", driver.ErrLost, text(d.loss.value, "message"))
	default:
		return nil
	}
}

// do runs calls under mu, unless the device is lost.
func (d *device) do(calls func()) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer catch(&err)
	if err := d.lost(); err != nil {
		return err
	}
	calls()
	return nil
}

// verdict is what a set of error scopes caught.
type verdict struct{ memory, validation *future }

func (d *device) pushScopes() {
	d.gpu.Call("pushErrorScope", "validation")
	d.gpu.Call("pushErrorScope", "out-of-memory")
}

func (d *device) popScopes() verdict {
	return verdict{watch(d.gpu.Call("popErrorScope")), watch(d.gpu.Call("popErrorScope"))}
}

// try is do, with the errors of these calls kept apart from all others.
func (d *device) try(calls func()) (v verdict, err error) {
	err = d.do(func() {
		d.pushScopes()
		defer func() { v = d.popScopes() }()
		calls()
	})
	return v, err
}

func (d *device) judge(ctx context.Context, v verdict) error {
	memory, memoryErr := v.memory.wait(ctx)
	validation, validationErr := v.validation.wait(ctx)
	switch {
	case d.lost() != nil:
		return d.lost()
	case memoryErr != nil:
		return memoryErr
	case memory.Truthy():
		return driver.ErrOutOfMemory
	case validation.Truthy():
		return errorOf(validation)
	}
	return validationErr
}

// add runs under mu.
func (d *device) add(r resource) driver.Handle {
	d.last++
	d.objects[d.last] = r
	return d.last
}

// NewBuffer implements [driver.Device].
func (d *device) NewBuffer(size int64) (driver.Handle, error) {
	return d.allocate(func() resource {
		return resource{Value: d.createBuffer(size, copySource|copyTarget|uniform|storage|indirect), size: int(size)}
	})
}

// allocate makes an object, and waits to hear that the runtime could.
func (d *device) allocate(create func() resource) (driver.Handle, error) {
	made, err := d.tryToAllocate(create)
	if errors.Is(err, driver.ErrOutOfMemory) {
		// Released objects keep their memory until the work that uses them is done.
		if err := d.Wait(context.Background()); err != nil {
			return 0, err
		}
		return d.tryToAllocate(create)
	}
	return made, err
}

func (d *device) tryToAllocate(create func() resource) (made driver.Handle, err error) {
	v, err := d.try(func() { made = d.add(create()) })
	if err == nil {
		err = d.judge(context.Background(), v)
	}
	if err != nil {
		d.Release(made)
		return 0, err
	}
	return made, nil
}

func (d *device) createBuffer(size int64, usage int) js.Value {
	return d.gpu.Call("createBuffer", object{"size": size, "usage": usage})
}

// NewBindGroup implements [driver.Device].
func (d *device) NewBindGroup(pipeline driver.Handle, group int, entries []driver.Entry) (made driver.Handle, err error) {
	err = d.do(func() {
		list := make([]any, len(entries))
		for i, e := range entries {
			var binding any
			switch {
			case e.Texture != 0:
				binding = d.createView(e.Texture, e.View)
			case e.Sampler != 0:
				binding = d.objects[e.Sampler].Value
			default:
				binding = object{"buffer": d.objects[e.Buffer].Value, "offset": e.Offset, "size": e.Size}
			}
			list[i] = object{"binding": e.Binding, "resource": binding}
		}
		descriptor := object{"layout": d.objects[pipeline].layouts[group], "entries": list}
		made = d.add(resource{Value: d.gpu.Call("createBindGroup", descriptor)})
	})
	return made, err
}

// Release implements [driver.Device].
func (d *device) Release(handle driver.Handle) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r := d.objects[handle]; r.size > 0 {
		r.Call("destroy")
		d.backlog += r.size // Its memory comes back only once the queue has moved on.
	}
	delete(d.objects, handle)
}

// Lose destroys the device, so that tests can see what follows a loss.
func (d *device) Lose() { d.gpu.Call("destroy") }

// Close implements [driver.Device].
func (d *device) Close() {
	d.Lose()
	<-d.loss.done // Its callback must not outlive the program.
	d.objects, d.scratch = nil, js.Undefined()
}
