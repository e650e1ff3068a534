package jit

import "github.com/prewgsl/prewgsl/internal/limits"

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
const widestElement = limits.WidestElement

// Align widens a range of bytes to one that can be bound as storage and read 16 bytes at a time.
func (l *Limits) Align(offset, size int64) (alignedOffset, alignedSize int64) {
	start := offset &^ (l.StorageAlignment - 1)
	return start, roundUp(offset+size, widestElement) - start
}

func roundUp[T int | int64](n, multiple T) T { return divideUp(n, multiple) * multiple }

func divideUp[T int | int64](n, by T) T { return n/by + min(n%by, 1) }
