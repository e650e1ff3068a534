// Package limits holds the WebGPU limits that matter to compute work, and their default values.
// The checker and the dispatcher both take them from here.
package limits

import "fmt"

// Limits are the limits of a device. Sizes are in bytes.
type Limits struct {
	BufferSize         int64
	StorageBindingSize int64
	UniformBindingSize int64
	StorageAlignment   int64
	UniformAlignment   int64
	StorageBuffers     int
	UniformBuffers     int
	BindGroups         int
	WorkgroupMemory    int
	WorkgroupThreads   int
	WorkgroupSize      [3]int
	WorkgroupsPerAxis  int
	// TextureSize is the longest side of a 1D, a 2D and a 3D texture.
	TextureSize     [3]int
	TextureLayers   int
	SampledTextures int
	StorageTextures int
	Samplers        int
}

// Default returns the limits that every WebGPU device meets.
func Default() Limits {
	return Limits{
		BufferSize:         256 << 20,
		StorageBindingSize: 128 << 20,
		UniformBindingSize: 64 << 10,
		StorageAlignment:   256,
		UniformAlignment:   256,
		StorageBuffers:     8,
		UniformBuffers:     12,
		BindGroups:         4,
		WorkgroupMemory:    16 << 10,
		WorkgroupThreads:   256,
		WorkgroupSize:      [3]int{256, 256, 64},
		WorkgroupsPerAxis:  65535,
		TextureSize:        [3]int{8192, 8192, 2048},
		TextureLayers:      256,
		SampledTextures:    16,
		StorageTextures:    4,
		Samplers:           16,
	}
}

// WidestElement is the size of a vec4<u32>. No alignment is taken to be less.
const WidestElement = 16

// Within returns the stricter of each pair of limits. A zero in caps sets no limit.
func (l *Limits) Within(caps Limits) (Limits, error) {
	for _, alignment := range []int64{caps.StorageAlignment, caps.UniformAlignment} {
		if alignment < 0 || alignment&(alignment-1) != 0 {
			return Limits{}, fmt.Errorf("an alignment of %d is not a power of two", alignment)
		}
	}
	strict := Limits{
		BufferSize:         capped(l.BufferSize, caps.BufferSize),
		StorageBindingSize: capped(l.StorageBindingSize, caps.StorageBindingSize),
		UniformBindingSize: capped(l.UniformBindingSize, caps.UniformBindingSize),
		StorageAlignment:   max(l.StorageAlignment, caps.StorageAlignment, WidestElement),
		UniformAlignment:   max(l.UniformAlignment, caps.UniformAlignment, WidestElement),
		StorageBuffers:     capped(l.StorageBuffers, caps.StorageBuffers),
		UniformBuffers:     capped(l.UniformBuffers, caps.UniformBuffers),
		BindGroups:         capped(l.BindGroups, caps.BindGroups),
		WorkgroupMemory:    capped(l.WorkgroupMemory, caps.WorkgroupMemory),
		WorkgroupThreads:   capped(l.WorkgroupThreads, caps.WorkgroupThreads),
		WorkgroupsPerAxis:  capped(l.WorkgroupsPerAxis, caps.WorkgroupsPerAxis),
		TextureLayers:      capped(l.TextureLayers, caps.TextureLayers),
		SampledTextures:    capped(l.SampledTextures, caps.SampledTextures),
		StorageTextures:    capped(l.StorageTextures, caps.StorageTextures),
		Samplers:           capped(l.Samplers, caps.Samplers),
	}
	for axis := range strict.WorkgroupSize {
		strict.WorkgroupSize[axis] = capped(l.WorkgroupSize[axis], caps.WorkgroupSize[axis])
		strict.TextureSize[axis] = capped(l.TextureSize[axis], caps.TextureSize[axis])
	}
	return strict, nil
}

func capped[T int | int64](limit, ceiling T) T {
	if ceiling > 0 {
		return min(limit, ceiling)
	}
	return limit
}
