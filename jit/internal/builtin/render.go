package builtin

/*
#include <stdint.h>
extern void wgpuTextureReference(uintptr_t texture);
*/
import "C"

import (
	"errors"
	"fmt"

	cogent "github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/texture"
	"github.com/prewgsl/prewgsl/jit/internal/wgpu"
)

// Texture returns a handle with its own reference to the texture, and what the texture is like.
func (a *Adopted) Texture(t *cogent.Texture) (driver.Handle, *texture.Shape, error) {
	switch {
	case t == nil || private(t, "ref") == 0:
		return 0, nil, errors.New("there is no texture to adopt")
	case private(t, "deviceRef") != a.device:
		return 0, nil, errors.New("the texture belongs to another device")
	}
	lacks := func(usage cogent.TextureUsage) bool { return t.GetUsage()&usage == 0 }
	shape := &texture.Shape{
		TextureDesc: driver.TextureDesc{
			Dimension: [...]driver.Dimension{driver.Dim1D, driver.Dim2D, driver.Dim3D}[t.GetDimension()],
			Size:      [3]uint32{t.GetWidth(), t.GetHeight(), t.GetDepthOrArrayLayers()},
			Levels:    t.GetMipLevelCount(), Storage: !lacks(cogent.TextureUsageStorageBinding),
		},
		Multisampled: t.GetSampleCount() > 1, NoSampling: lacks(cogent.TextureUsageTextureBinding),
		NoReading: lacks(cogent.TextureUsageCopySrc), NoWriting: lacks(cogent.TextureUsageCopyDst),
	}
	for _, name := range texel.Names() {
		if f, _ := texel.Lookup(name); TextureFormat(f) == t.GetFormat() {
			shape.Format = f
		}
	}
	if shape.Format == nil {
		return 0, nil, fmt.Errorf("the texture's format is %v, and only uncompressed colours and depths can be bound", t.GetFormat())
	}
	handle, err := a.AdoptTexture(private(t, "ref"))
	if err != nil {
		return 0, nil, err
	}
	C.wgpuTextureReference(C.uintptr_t(handle))
	return handle, shape, nil
}

// TextureFormat returns the binding's value for a format.
func TextureFormat(f *texel.Format) cogent.TextureFormat {
	return cogent.TextureFormat(wgpu.FormatCode(f))
}

// NewModule makes a shader module, which lives until Close, from source that has passed Validate.
func (a *Adopted) NewModule(label, source string) (module *cogent.ShaderModule, err error) {
	err = a.Exclusively(func() error {
		module, err = a.binding.CreateShaderModule(&cogent.ShaderModuleDescriptor{
			Label: label, WGSLDescriptor: &cogent.ShaderModuleWGSLDescriptor{Code: source},
		})
		if err == nil {
			a.modules = append(a.modules, module)
		}
		return err
	})
	return module, err
}

// Close implements [driver.Device].
func (a *Adopted) Close() {
	_ = a.Exclusively(func() error { // Releasing the objects of a lost device would abort.
		for _, module := range a.modules {
			module.Release()
		}
		return nil
	})
	a.Device.Close()
}
