package builtin

/*
#include <stdint.h>
extern void wgpuDeviceReference(uintptr_t device);
extern void wgpuBufferReference(uintptr_t buffer);
*/
import "C"

import (
	"errors"
	"fmt"
	"reflect"

	cogent "github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/wgpu"
)

// Adopted is a device that the program opened through the binding.
type Adopted struct {
	*wgpu.Device
	device  uintptr
	binding *cogent.Device
	modules []*cogent.ShaderModule // guarded by Exclusively

	// Shaders keeps what jit makes of each variant for the program's own pipelines.
	Shaders cache.Memo[any, any]
}

// private reads a C pointer from one of the binding's objects. A test pins these fields.
func private(object any, field string) uintptr {
	return reflect.ValueOf(object).Elem().FieldByName(field).Pointer()
}

// Adopt holds its own reference to the device, until Close.
func Adopt(adapter *cogent.Adapter, device *cogent.Device) (*Adopted, error) {
	if adapter == nil || device == nil || private(adapter, "ref") == 0 || private(device, "ref") == 0 {
		return nil, errors.New("adopting a device needs an open adapter and device")
	}
	if adapter.GetInfo().BackendType == cogent.BackendTypeD3D12 {
		return nil, errors.New("this runtime aborts on many shaders under Direct3D 12: ask for an adapter with BackendTypeVulkan")
	}
	ref := private(device, "ref")
	C.wgpuDeviceReference(C.uintptr_t(ref))
	return &Adopted{Device: linked().Adopt(private(adapter, "ref"), ref), device: ref, binding: device}, nil
}

// Buffer returns a handle with its own reference to the buffer, and the buffer's size.
func (a *Adopted) Buffer(buffer *cogent.Buffer) (driver.Handle, int64, error) {
	const needed = cogent.BufferUsageStorage | cogent.BufferUsageCopySrc | cogent.BufferUsageCopyDst
	switch {
	case buffer == nil || private(buffer, "ref") == 0:
		return 0, 0, errors.New("there is no buffer to adopt")
	case private(buffer, "deviceRef") != a.device:
		return 0, 0, errors.New("the buffer belongs to another device")
	case buffer.GetUsage()&needed != needed:
		return 0, 0, errors.New("the buffer's usage must include Storage, CopySrc and CopyDst")
	case buffer.GetSize()%sizeUnit != 0:
		return 0, 0, fmt.Errorf("the buffer's size must be a multiple of %d, not %d", sizeUnit, buffer.GetSize())
	}
	ref := private(buffer, "ref")
	handle, err := a.AdoptBuffer(ref)
	if err != nil {
		return 0, 0, err
	}
	C.wgpuBufferReference(C.uintptr_t(ref))
	return handle, int64(buffer.GetSize()), nil
}

// sizeUnit is the widest element that a kernel moves. jit pads its own buffers to it.
const sizeUnit = 16
