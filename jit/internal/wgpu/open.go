package wgpu

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Values of WGPUBackendType.
const (
	d3d12  = 4
	metal  = 5
	vulkan = 6
)

var backends = map[C.uint32_t]string{d3d12: "d3d12", metal: "metal", vulkan: "vulkan"}

type adapter struct {
	object C.Object
	info   C.Adapter
}

func (a *adapter) label() string { return C.GoString(&a.info.name[0]) }

// maxBufferSize stands in for what the runtime reports as unlimited.
func (a *adapter) maxBufferSize() C.uint64_t {
	if a.info.backend == vulkan {
		return 4094 << 20 // NVIDIA allocates no more at once, and says it is out of memory
	}
	return 1 << 40
}

// quietMesa stops two lines that Mesa prints on stderr in every process: that lavapipe is for
// testing, and, from its device-selection layer, that there is no Wayland session.
var quietMesa = sync.OnceFunc(func() {
	if runtime.GOOS != "linux" {
		return
	}
	setDefault := func(name string) { _ = os.Setenv(name, cmp.Or(os.Getenv(name), "1")) }
	setDefault("MESA_VK_IGNORE_CONFORMANCE_WARNING")
	if os.Getenv("XDG_RUNTIME_DIR") == "" && os.Getenv("MESA_VK_DEVICE_SELECT") == "" {
		setDefault("NODEVICE_SELECT")
	}
})

// newDevice returns a device that is not attached to anything yet.
func (r *Runtime) newDevice() *Device {
	c := (*C.Context)(C.calloc(1, C.sizeof_Context))
	c.runtime.abi = C.ABI(r.ABI)
	for i, address := range r.Functions {
		c.runtime.functions[i] = C.uintptr_t(address)
	}
	d := &Device{c: c, objects: map[driver.Handle]object{}}
	d.uploads.init(c, 0)
	d.downloads.init(c, C.STAGES)
	d.lent.state = &c.maps[2*C.STAGES]
	return d
}

// findAdapters starts an instance and returns its adapters, best first. Close releases them.
func (d *Device) findAdapters() []adapter {
	quietMesa()
	instance := C.shim_new_instance(d.c)
	d.owned = append(d.owned, owned{C.fnInstanceRelease, instance})
	if instance == 0 {
		return nil
	}
	objects := make([]C.Object, C.shim_adapters(d.c, nil))
	if len(objects) == 0 {
		return nil
	}
	var adapters []adapter
	for _, object := range objects[:C.shim_adapters(d.c, &objects[0])] {
		d.owned = append(d.owned, owned{C.fnAdapterRelease, object})
		a := adapter{object, C.shim_describe(d.c, object)}
		// Dawn answers several requests with one GPU, and as a last resort with a back end that runs nothing.
		repeated := d.abi() == ABIDawn && slices.ContainsFunc(adapters, func(b adapter) bool { return a.info == b.info })
		if !repeated && backends[a.info.backend] != "" {
			adapters = append(adapters, a)
		}
	}
	rank := [...]int{C.DISCRETE: 0, C.INTEGRATED: 1, C.OTHER: 2, C.SOFTWARE: 3}
	slices.SortStableFunc(adapters, func(a, b adapter) int { return rank[a.info.kind] - rank[b.info.kind] })
	return adapters
}

// labels numbers identical GPUs from the second on, so that each can be chosen.
func labels(adapters []adapter) []string {
	var names []string
	seen := map[string]int{}
	for _, a := range adapters {
		name := a.label()
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, seen[name])
		}
		names = append(names, name)
	}
	return names
}

// Adapters returns the names of the adapters, best first.
func (r *Runtime) Adapters() ([]string, error) {
	d := r.newDevice()
	defer d.Close()
	adapters := d.findAdapters()
	if len(adapters) == 0 {
		return nil, r.noAdapter()
	}
	return labels(adapters), nil
}

func (r *Runtime) noAdapter() error {
	if r.ABI == ABIDawn {
		return fmt.Errorf("%w: Dawn needs a recent driver for the GPU, and refuses Mesa 22's software one", driver.ErrNoAdapter)
	}
	if runtime.GOOS == "windows" {
		return fmt.Errorf("%w: this driver needs Vulkan, so install the GPU maker's own driver, "+
			"or use the dawn driver, which runs on Direct3D 12", driver.ErrNoAdapter)
	}
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: install or update the GPU's driver", driver.ErrNoAdapter)
	}
	return fmt.Errorf("%w: install the GPU's Vulkan driver, or Mesa's software one "+
		"(on Debian and Ubuntu: apt install mesa-vulkan-drivers libvulkan1)", driver.ErrNoAdapter)
}

// Open opens the best adapter whose name contains part, in any case.
func (r *Runtime) Open(part string) (driver.Device, error) {
	d := r.newDevice()
	if err := d.open(r, part); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Device) open(r *Runtime, part string) error {
	adapters := d.findAdapters()
	if len(adapters) == 0 {
		return r.noAdapter()
	}
	i, err := driver.PickAdapter(labels(adapters), part)
	if err != nil {
		return err
	}
	chosen := adapters[i]

	var codes []C.uint32_t
	for _, f := range r.features() {
		if C.shim_has_feature(d.c, C.fnAdapterHasFeature, chosen.object, f.code) {
			codes = append(codes, f.code)
		}
	}
	result := C.shim_open(d.c, chosen.object, unsafe.SliceData(codes), C.size_t(len(codes)), chosen.maxBufferSize())
	if err := d.errorOf(result); err != nil {
		return fmt.Errorf("open %s: %w", chosen.label(), err)
	}
	d.attach(r, chosen, result.object)
	return nil
}

// Adopt drives a device that someone else opened on the 2024 runtime. It takes over one reference
// to the device.
func (r *Runtime) Adopt(adapterObject, device uintptr) *Device {
	d := r.newDevice()
	d.c.scoped = true
	d.attach(r, adapter{info: C.shim_describe(d.c, C.Object(adapterObject))}, C.Object(device))
	return d
}

func (d *Device) attach(r *Runtime, a adapter, device C.Object) {
	C.shim_attach(d.c, device)
	d.owned = append(d.owned, owned{C.fnDeviceRelease, device}, owned{C.fnQueueRelease, d.c.queue})
	d.info = driver.Info{
		Driver:   r.Driver,
		Adapter:  a.label(),
		Backend:  backends[a.info.backend],
		Version:  r.Version + ", " + strings.TrimSpace(C.GoString(&a.info.driver[0])),
		Software: a.info.kind == C.SOFTWARE,
		Limits:   d.limits(a.maxBufferSize()),

		MinSubgroupSize: int(a.info.minSubgroupSize),
		MaxSubgroupSize: int(a.info.maxSubgroupSize),
	}
	if !d.info.Software {
		d.uploads.crew.patience, d.downloads.crew.patience = crewPatience, crewPatience
	}
	has := func(code C.uint32_t) bool { return bool(C.shim_has_feature(d.c, C.fnDeviceHasFeature, device, code)) }
	for _, f := range r.features() {
		if f.name != "" && has(f.code) {
			d.info.Features = append(d.info.Features, f.name)
		}
	}
	d.info.Timestamps = slices.Contains(d.info.Features, "timestamp-query")
	for _, m := range a.info.matrices[:a.info.matrixCount] {
		d.info.SubgroupMatrices = append(d.info.SubgroupMatrices, driver.MatrixConfig{
			Component: componentTypes[m.component], Result: componentTypes[m.result], M: int(m.m), N: int(m.n), K: int(m.k),
		})
	}
}

// componentTypes names the values of WGPUSubgroupMatrixComponentType.
var componentTypes = map[C.uint32_t]string{1: "f32", 2: "f16", 3: "u32", 4: "i32", 5: "u8", 6: "i8"}

func (d *Device) limits(maxBufferSize C.uint64_t) driver.Limits {
	var compute C.ComputeLimits
	l := C.shim_limits(d.c, &compute)
	// Several are 2^31-1 as reported.
	aligned := func(size C.uint64_t) int64 { return int64(min(size, l.bufferSize, maxBufferSize)) &^ 255 }
	return driver.Limits{
		BufferSize:         aligned(l.bufferSize),
		StorageBindingSize: aligned(l.storageBindingSize),
		UniformBindingSize: aligned(l.uniformBindingSize),
		StorageAlignment:   int64(l.storageAlignment),
		UniformAlignment:   int64(l.uniformAlignment),
		StorageBuffers:     min(int(l.storageBuffers), maxBindings),
		UniformBuffers:     min(int(l.uniformBuffers), maxBindings),
		BindGroups:         min(int(l.bindGroups), driver.MaxGroups),
		WorkgroupMemory:    int(compute.storageBytes),
		WorkgroupThreads:   int(compute.threads),
		WorkgroupSize:      [3]int{int(compute.size[0]), int(compute.size[1]), int(compute.size[2])},
		WorkgroupsPerAxis:  int(compute.perAxis),
		TextureSize:        [3]int{int(l.textureSize[0]), int(l.textureSize[1]), int(l.textureSize[2])},
		TextureLayers:      int(l.textureLayers),
		SampledTextures:    min(int(l.sampledTextures), maxBindings),
		StorageTextures:    min(int(l.storageTextures), maxBindings),
		Samplers:           min(int(l.samplers), maxBindings),
	}
}

// maxBindings keeps the shim's arrays of bindings, which are on the stack, small. NVIDIA allows 2^20.
const maxBindings = 256
