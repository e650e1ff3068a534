package browser

import (
	"syscall/js"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// NewTexture implements [driver.Device].
func (d *device) NewTexture(desc driver.TextureDesc) (driver.Handle, error) {
	const copyAndSample, storageBinding = 0x1 | 0x2 | 0x4, 0x8 // bits of GPUTextureUsage
	usage := copyAndSample
	if desc.Storage {
		usage |= storageBinding
	}
	return d.allocate(func() resource {
		texture := d.gpu.Call("createTexture", object{
			"format": desc.Format.Name, "dimension": desc.Dimension.String(), "size": triple(desc.Size),
			"mipLevelCount": desc.Levels, "usage": usage,
		})
		return resource{Value: texture, size: int(desc.Size[0]) * int(desc.Size[1]) * int(desc.Size[2]) * max(desc.Format.Bytes(), 1)}
	})
}

func triple(values [3]uint32) []any { return []any{values[0], values[1], values[2]} }

// NewSampler implements [driver.Device].
func (d *device) NewSampler(desc driver.SamplerDesc) (driver.Handle, error) {
	fields := object{
		"magFilter": desc.Filter, "minFilter": desc.Filter, "mipmapFilter": desc.MipFilter,
		"addressModeU": desc.Address[0], "addressModeV": desc.Address[1], "addressModeW": desc.Address[2],
	}
	if desc.Compare != "" {
		fields["compare"] = desc.Compare
	}
	return d.allocate(func() resource { return resource{Value: d.gpu.Call("createSampler", fields)} })
}

func (d *device) createView(texture driver.Handle, v driver.View) js.Value {
	fields := object{
		"dimension": v.Dimension.String(), "baseMipLevel": v.FirstLevel, "mipLevelCount": v.Levels,
		"baseArrayLayer": v.FirstLayer, "arrayLayerCount": v.Layers,
	}
	if v.DepthOnly {
		fields["aspect"] = "depth-only"
	}
	return d.objects[texture].Call("createView", fields)
}

// CopyTexture implements [driver.Device].
func (d *device) CopyTexture(c driver.TextureCopy) error {
	return d.enqueue(commandCost, func() {
		buffer := object{"buffer": d.objects[c.Buffer].Value, "bytesPerRow": c.RowBytes, "rowsPerImage": c.Size[1]}
		texture := object{"texture": d.objects[c.Texture].Value, "mipLevel": c.Level, "origin": triple(c.Origin)}
		e := d.newEncoder()
		if c.ToTexture {
			e.commands.Call("copyBufferToTexture", buffer, texture, triple(c.Size))
		} else {
			e.commands.Call("copyTextureToBuffer", texture, buffer, triple(c.Size))
		}
		e.submit()
	})
}
