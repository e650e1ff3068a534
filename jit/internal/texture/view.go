package texture

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Part is some mip levels of some layers.
type Part struct{ FirstLevel, Levels, FirstLayer, Layers int }

// levelStride numbers the layers of all levels along one line, so that a part can be stored and its
// faults followed like a range of a buffer.
const levelStride = 1 << 16

// Hull returns the shortest run of that line which has all of the part.
func (p Part) Hull() (offset, size int64) {
	return int64(p.FirstLevel)*levelStride + int64(p.FirstLayer), int64(p.Levels-1)*levelStride + int64(p.Layers)
}

// PartOf undoes [Part.Hull].
func PartOf(offset, size int64) Part {
	first, last := uint64(offset), uint64(size-1)
	return Part{int(first / levelStride), int(last/levelStride) + 1, int(first % levelStride), int(last%levelStride) + 1}
}

// Runs yields the start and the end of each run of that line which the part has.
func (p Part) Runs() iter.Seq2[int64, int64] {
	return func(yield func(start, end int64) bool) {
		start, _ := p.Hull()
		for level := range int64(p.Levels) {
			if at := start + level*levelStride; !yield(at, at+int64(p.Layers)) {
				return
			}
		}
	}
}

// Overlaps reports whether two parts of a texture have a layer of a level in common.
func (p Part) Overlaps(q Part) bool {
	return p.FirstLevel < q.FirstLevel+q.Levels && q.FirstLevel < p.FirstLevel+p.Levels &&
		p.FirstLayer < q.FirstLayer+q.Layers && q.FirstLayer < p.FirstLayer+p.Layers
}

// For returns the part as a slot shows it.
func (p Part) For(slot *driver.Slot, s *Shape) driver.View {
	return driver.View{
		Dimension: slot.Dimension, DepthOnly: s.Format.IsDepth(),
		FirstLevel: uint32(p.FirstLevel), Levels: uint32(p.Levels), FirstLayer: uint32(p.FirstLayer), Layers: uint32(p.Layers),
	}
}

// View is a part of a texture, or the reason why it couldn't be taken.
type View struct {
	Shape *Shape
	Part
	Err error
}

// WithLevels keeps some of the view's mip levels.
func (v View) WithLevels(first, count int) View {
	v.narrow(&v.FirstLevel, &v.Levels, first, count, "mip levels")
	return v
}

// WithLayers keeps some of the view's layers.
func (v View) WithLayers(first, count int) View {
	v.narrow(&v.FirstLayer, &v.Layers, first, count, "layers")
	return v
}

func (v *View) narrow(start, length *int, first, count int, what string) {
	if first < 0 || count < 1 || count > *length-first {
		v.Err = cmp.Or(v.Err, fmt.Errorf("%d %s from number %d on are not among the texture's %d", count, what, first, *length))
		return
	}
	*start, *length = *start+first, count
}

// size returns the width, the height, and the depth or the number of layers of the view's first level.
func (v *View) size() [3]uint32 {
	size := v.Shape.sizeAt(v.FirstLevel)
	if v.Shape.Dimension != driver.Dim3D {
		size[2] = uint32(v.Layers)
	}
	return size
}

// Desc describes a texture that is like the view.
func (v *View) Desc() Desc {
	size := v.size()
	d := Desc{Format: v.Shape.Format.Name, Width: int(size[0]), Layers: v.Layers, Levels: v.Levels}
	if v.Shape.Dimension != driver.Dim1D {
		d.Height = int(size[1])
	}
	if v.Shape.Dimension == driver.Dim3D {
		d.Depth = int(size[2])
	}
	return d
}

// Fit reports why the view can't be bound to a slot for a texture.
func (v *View) Fit(slot *driver.Slot) error {
	s := v.Shape
	if err := v.fitDimension(slot.Dimension); err != nil {
		return err
	}
	switch stored := slot.Kind != driver.SampledTexture; {
	case slot.Multisampled && !s.Multisampled:
		return errors.New("the texture has one sample a texel")
	case !slot.Multisampled && s.Multisampled:
		return errors.New("the texture is multisampled")
	case stored && slot.Format != s.Format, !stored && !takes(slot.SampleType, s.Format.SampleType):
		return fmt.Errorf("the texture's format is %s", s.Format)
	case stored && !s.Storage:
		return fmt.Errorf("this %s texture can't be bound for storage: the device lacks that for the format, or its owner left the usage out", s.Format)
	case stored && v.Levels > 1:
		return fmt.Errorf("the texture has %d mip levels, and a storage texture has one: choose it with Level", v.Levels)
	case !stored && s.NoSampling:
		return errors.New("the texture's usage lacks TextureBinding")
	case !stored && slot.SampleType == driver.Filterable && s.Unfilterable:
		return fmt.Errorf("this device can't sample %s: read it with textureLoad, or use a format such as rgba16float", s.Format)
	}
	return nil
}

func takes(slot driver.SampleType, sampleType string) bool {
	if slot == driver.Unfilterable {
		return sampleType == "float" || sampleType == "depth"
	}
	return driver.SampleTypeNames[slot] == sampleType
}

func (v *View) fitDimension(want driver.Dimension) error {
	const faces = 6
	s, isCube := v.Shape, want == driver.DimCube || want == driver.DimCubeArray
	switch {
	case s.Dimension != want && (s.Dimension != driver.Dim2D || want == driver.Dim1D || want == driver.Dim3D):
		return fmt.Errorf("the texture is %s", s.Dimension)
	case want == driver.Dim2D && v.Layers > 1:
		return fmt.Errorf("the texture has %d layers: choose one with Layer", v.Layers)
	case isCube && s.Size[0] != s.Size[1]:
		return fmt.Errorf("the texture is %d×%d, and a cube's faces are square", s.Size[0], s.Size[1])
	case isCube && s.Size[2]%faces != 0:
		// The 2024 runtime prepares no other texture for cubes.
		return fmt.Errorf("the texture has %d layers, and each cube takes six", s.Size[2])
	case isCube && v.Layers%faces != 0, want == driver.DimCube && v.Layers != faces:
		return fmt.Errorf("%d layers are bound, and each cube takes six", v.Layers)
	}
	return nil
}
