package jit

import (
	"fmt"

	"github.com/prewgsl/prewgsl/internal/limits"
)

// Limits are the WebGPU limits that matter to compute work. Sizes are in bytes.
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

// DefaultLimits returns the limits that every WebGPU device meets.
func DefaultLimits() Limits { return Limits(limits.Default()) }

// widestElement is the size of a vec4<u32>. Buffers are padded to it, so that a kernel can
// read the last bytes of any buffer at full width.
const widestElement = 16

// Align widens a range of bytes to one that can be bound as storage and read 16 bytes at a time.
func (l *Limits) Align(offset, size int64) (alignedOffset, alignedSize int64) {
	start := offset &^ (l.StorageAlignment - 1)
	return start, roundUp(offset+size, widestElement) - start
}

// within returns the stricter of each pair of limits. A zero in caps sets no limit.
func (l *Limits) within(caps Limits) (Limits, error) {
	for _, alignment := range []int64{caps.StorageAlignment, caps.UniformAlignment} {
		if alignment < 0 || alignment&(alignment-1) != 0 {
			return Limits{}, fmt.Errorf("an alignment of %d is not a power of two", alignment)
		}
	}
	strict := Limits{
		BufferSize:         capped(l.BufferSize, caps.BufferSize),
		StorageBindingSize: capped(l.StorageBindingSize, caps.StorageBindingSize),
		UniformBindingSize: capped(l.UniformBindingSize, caps.UniformBindingSize),
		StorageAlignment:   max(l.StorageAlignment, caps.StorageAlignment, widestElement),
		UniformAlignment:   max(l.UniformAlignment, caps.UniformAlignment, widestElement),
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

func roundUp[T int | int64](n, multiple T) T { return divideUp(n, multiple) * multiple }

func divideUp[T int | int64](n, by T) T { return n/by + min(n%by, 1) }
