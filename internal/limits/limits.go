// Package limits holds the WebGPU limits that matter to compute work, and their default values.
// The checker and the dispatcher both take them from here.
package limits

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
