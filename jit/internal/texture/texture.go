// Package texture has WebGPU's rules for textures and their views, and moves texels to and from a driver.
// The native runtimes answer some breaches of those rules by aborting, so nothing reaches them unchecked.
package texture

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/prewgsl/prewgsl/internal/limits"
	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Desc is a texture as a caller describes it. See jit.TextureDesc.
type Desc struct {
	Format               string
	Width, Height, Depth int
	Layers, Levels       int
}

// Shape is a valid texture, and what can be done with it.
type Shape struct {
	driver.TextureDesc
	// A texture that its owner made elsewhere may have several samples, and lack some uses.
	Multisampled, NoSampling, NoReading, NoWriting bool
	// Unfilterable says that the device can't sample the format.
	Unfilterable bool
}

// NewShape checks a description against the limits. The whole texture may take mostBytes.
func NewShape(d Desc, l *limits.Limits, mostBytes int64) (*Shape, error) {
	format, err := texel.Lookup(d.Format)
	if err != nil {
		return nil, err
	}
	dimension, axes := driver.Dim2D, 2
	if d.Depth > 0 {
		dimension, axes = driver.Dim3D, 3
	} else if d.Height == 0 {
		dimension, axes = driver.Dim1D, 1
	}
	longest, layers, levels := max(d.Width, d.Height, d.Depth), max(d.Layers, 1), max(d.Levels, 1)
	switch mostLayers := min(l.TextureLayers, levelStride); {
	case d.Width < 1 || min(d.Height, d.Depth, d.Layers, d.Levels) < 0 || d.Depth > 0 && d.Height == 0:
		return nil, fmt.Errorf("a texture can't be %d wide, %d high and %d deep, with %d layers and %d levels", d.Width, d.Height, d.Depth, d.Layers, d.Levels)
	case longest > l.TextureSize[axes-1]:
		return nil, fmt.Errorf("a side of %d is over the device's limit of %d for a %dD texture", longest, l.TextureSize[axes-1], axes)
	case layers > mostLayers:
		return nil, fmt.Errorf("%d layers are over the device's limit of %d", layers, mostLayers)
	case axes != 2 && (layers > 1 || format.IsDepth()):
		return nil, fmt.Errorf("only a 2D texture can have layers or a depth format, and this one is %dD", axes)
	case axes == 1 && levels > 1:
		return nil, errors.New("a 1D texture has one mip level")
	case levels > bits.Len(uint(longest)):
		return nil, fmt.Errorf("a side of %d has %d mip levels at most, not %d", longest, bits.Len(uint(longest)), levels)
	}
	s := &Shape{TextureDesc: driver.TextureDesc{
		Format: format, Dimension: dimension, Levels: uint32(levels),
		Size: [3]uint32{uint32(d.Width), uint32(max(d.Height, 1)), uint32(max(d.Depth, layers))},
	}}
	var bytes int64
	for level := range levels {
		size := s.sizeAt(level)
		bytes += int64(size[0]) * int64(size[1]) * int64(size[2]) * int64(cmp.Or(format.Bytes(), 4))
	}
	if bytes > mostBytes {
		return nil, fmt.Errorf("a texture of %d bytes is over the device's limit of %d", bytes, mostBytes)
	}
	return s, nil
}

// Create makes the texture, as one that can be bound for storage if the device has that for its format.
func (s *Shape) Create(d driver.Device) (handle driver.Handle, err error) {
	s.Storage = s.Format.Storage
	handle, err = d.NewTexture(s.TextureDesc)
	if s.Storage && err != nil && !errors.Is(err, driver.ErrOutOfMemory) {
		s.Storage = false
		handle, err = d.NewTexture(s.TextureDesc)
	}
	return handle, err
}

// NoteFeatures takes what a device's features mean for the format.
func (s *Shape) NoteFeatures(features []string) {
	switch f := s.Format; {
	case f.IsDepth():
	case f.Encoding == texel.Float && f.ChannelBytes == 4:
		s.Unfilterable = !slices.Contains(features, "float32-filterable")
	case f.ChannelBytes == 2 && (f.Encoding == texel.Unorm || f.Encoding == texel.Snorm):
		// WebGPU's feature has these formats without filtering, and wgpu's own feature has them with it.
		s.Unfilterable = slices.Contains(features, "texture-formats-tier1")
	}
}

// sizeAt returns the width, the height, and the depth or the number of layers of a mip level.
func (s *Shape) sizeAt(level int) [3]uint32 {
	size := s.Size
	for axis := range size {
		if axis < 2 || s.Dimension == driver.Dim3D {
			size[axis] = max(size[axis]>>level, 1)
		}
	}
	return size
}

// Whole returns the view of all levels and layers.
func (s *Shape) Whole() View {
	v := View{Shape: s, Part: Part{Levels: int(s.Levels), Layers: int(s.Size[2])}}
	if s.Dimension == driver.Dim3D {
		v.Layers = 1
	}
	return v
}
