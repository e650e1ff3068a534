package wgpu

// #include "shim.h"
import "C"

import (
	"context"
	"slices"
	"strings"
	"unsafe"

	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// These have the WGPUTextureFormat of each format. Both versions of wgpu have the normalized 16-bit
// formats as an extension, and the standard has since given them places among the others.
var formatCodes, dawnFormatCodes = func() (wgpu, dawn map[string]uint32) {
	const standard = `r8unorm r8snorm r8uint r8sint r16unorm r16snorm r16uint r16sint r16float rg8unorm rg8snorm rg8uint rg8sint
		r32float r32uint r32sint rg16unorm rg16snorm rg16uint rg16sint rg16float rgba8unorm rgba8unorm-srgb rgba8snorm rgba8uint rgba8sint
		bgra8unorm bgra8unorm-srgb rgb10a2uint rgb10a2unorm rg11b10ufloat rgb9e5ufloat rg32float rg32uint rg32sint
		rgba16unorm rgba16snorm rgba16uint rgba16sint rgba16float rgba32float rgba32uint rgba32sint
		stencil8 depth16unorm depth24plus depth24plus-stencil8 depth32float`
	wgpu, dawn = map[string]uint32{}, map[string]uint32{}
	extensions := uint32(0)
	for i, name := range strings.Fields(standard) {
		dawn[name] = 1 + uint32(i)
		wgpu[name] = dawn[name] - extensions
		if name[0] == 'r' && strings.Contains(name, "16") && strings.HasSuffix(name, "norm") {
			extensions++
			wgpu[name] = 0x30000 + extensions
		}
	}
	return wgpu, dawn
}()

func (d *Device) formatCode(f *texel.Format) C.uint32_t {
	if d.abi() == ABIDawn {
		return C.uint32_t(dawnFormatCodes[f.Name])
	}
	return C.uint32_t(FormatCode(f))
}

// FormatCode returns a format's WGPUTextureFormat in wgpu.
func FormatCode(f *texel.Format) uint32 { return formatCodes[f.Name] }

// counted turns a value of the 2024 header into the runtime's, for the many enums that version 27
// counts from one higher.
func (d *Device) counted(value2024 int) C.uint32_t {
	if d.abi() >= ABI27 {
		value2024++
	}
	return C.uint32_t(value2024)
}

// NewTexture implements [driver.Device].
func (d *Device) NewTexture(desc driver.TextureDesc) (driver.Handle, error) {
	const copyAndSample, storageBinding = 0x1 | 0x2 | 0x4, 0x8 // bits of WGPUTextureUsage
	usage := C.uint32_t(copyAndSample)
	if desc.Storage {
		usage |= storageBinding
	}
	shape := C.TextureShape{
		dimension: d.counted(slices.Index([]driver.Dimension{driver.Dim1D, driver.Dim2D, driver.Dim3D}, desc.Dimension)),
		format:    d.formatCode(desc.Format), levels: C.uint32_t(desc.Levels), samples: 1,
	}
	for axis, size := range desc.Size {
		shape.size[axis] = C.uint32_t(size)
	}
	return d.allocate(C.fnTextureRelease, func() C.Result { return C.shim_new_texture(d.c, usage, shape) })
}

// These are the values of WGPUAddressMode and WGPUCompareFunction. Dawn's are those of version 27.
var (
	addressModes = [...][]string{
		ABI2024: {"repeat", "mirror-repeat", "clamp-to-edge"},
		ABI27:   {"", "clamp-to-edge", "repeat", "mirror-repeat"},
	}
	comparisons = [...][]string{
		ABI2024: {"", "never", "less", "less-equal", "greater", "greater-equal", "equal", "not-equal", "always"},
		ABI27:   {"", "never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always"},
	}
)

// NewSampler implements [driver.Device].
func (d *Device) NewSampler(desc driver.SamplerDesc) (driver.Handle, error) {
	filter := func(name string) C.uint32_t { return d.counted(slices.Index([]string{"nearest", "linear"}, name)) }
	fields := C.SamplerFields{
		magFilter: filter(desc.Filter), minFilter: filter(desc.Filter), mipFilter: filter(desc.MipFilter),
		compare:  C.uint32_t(slices.Index(comparisons[min(d.abi(), ABI27)], desc.Compare)),
		maxLevel: 32, maxAnisotropy: 1,
	}
	for axis, mode := range desc.Address {
		fields.address[axis] = C.uint32_t(slices.Index(addressModes[min(d.abi(), ABI27)], mode))
	}
	return d.allocate(C.fnSamplerRelease, func() C.Result { return C.shim_new_sampler(d.c, fields) })
}

// CopyTexture implements [driver.Device].
func (d *Device) CopyTexture(c driver.TextureCopy) error {
	if err := d.lockWithRoom(context.Background()); err != nil {
		return err
	}
	defer d.mu.Unlock()
	return d.noteSubmission(C.shim_copy_texture(d.c, (*C.TextureCopy)(unsafe.Pointer(&c))))
}

// slotsOf puts the slots of a layout in the runtime's numbers.
func (d *Device) slotsOf(slots []driver.Slot) []C.Slot {
	boolean := map[bool]C.uint32_t{true: 1}
	converted := make([]C.Slot, len(slots))
	for i, s := range slots {
		converted[i].binding = C.uint32_t(s.Binding)
		switch l := &converted[i].layout; {
		case s.Kind.IsBuffer():
			l.buffer.kind = d.counted([...]int{driver.Uniform: 1, driver.ReadWrite: 2, driver.ReadOnly: 3}[s.Kind])
			l.buffer.dynamic = boolean[s.Dynamic]
		case s.Kind.IsSampler():
			l.sampler.kind = d.counted(1 + int(s.Kind-driver.FilteringSampler))
		case s.Kind == driver.SampledTexture:
			l.texture.sampleType = d.counted(1 + int(s.SampleType))
			l.texture.dimension, l.texture.multisampled = C.uint32_t(s.Dimension), boolean[s.Multisampled]
		default:
			l.storageTexture.access = d.counted(1 + int(s.Kind-driver.WriteOnlyTexture))
			l.storageTexture.format, l.storageTexture.dimension = d.formatCode(s.Format), C.uint32_t(s.Dimension)
		}
	}
	return converted
}
