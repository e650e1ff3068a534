package driver

import "github.com/prewgsl/prewgsl/internal/texel"

// Dimension is the shape of a texture, or of a view of one. Every webgpu.h has these numbers for views.
type Dimension uint32

// The dimensions. A texture itself is Dim1D, Dim2D or Dim3D.
const (
	Dim1D Dimension = iota + 1
	Dim2D
	Dim2DArray
	DimCube
	DimCubeArray
	Dim3D
)

// DimensionNames has WebGPU's name for each Dimension.
var DimensionNames = []string{"", "1d", "2d", "2d-array", "cube", "cube-array", "3d"}

func (d Dimension) String() string { return DimensionNames[d] }

// TextureDesc describes a texture that can be sampled, and copied both ways.
type TextureDesc struct {
	Format    *texel.Format
	Dimension Dimension
	// Size is the width, the height, and the depth or the number of layers. Each is at least 1.
	Size   [3]uint32
	Levels uint32
	// Storage lets it be bound as a storage texture too.
	Storage bool
}

// SampleType is what a sampled texture's slot takes.
type SampleType uint8

// The sample types, in the order of every webgpu.h.
const (
	Filterable SampleType = iota
	Unfilterable
	Depth
	Sint
	Uint
)

// SampleTypeNames has WebGPU's name for each SampleType.
var SampleTypeNames = []string{"float", "unfilterable-float", "depth", "sint", "uint"}

// View is the part of a texture that a binding shows.
type View struct {
	Dimension          Dimension
	FirstLevel, Levels uint32
	FirstLayer, Layers uint32
	// DepthOnly leaves out the stencil of a depth format.
	DepthOnly bool
}

// SamplerDesc describes a sampler, in WebGPU's words. Compare is empty unless the sampler compares.
type SamplerDesc struct {
	Filter, MipFilter string
	Address           [3]string
	Compare           string
}

// RowAlignment is what the rows of a TextureCopy are padded to.
const RowAlignment = 256

// TextureCopy moves a box of texels between one mip level and the start of a buffer.
type TextureCopy struct {
	Texture, Buffer Handle
	Level           uint32
	Origin, Size    [3]uint32
	// RowBytes is the distance between two rows in the buffer.
	RowBytes  uint32
	ToTexture bool
}
