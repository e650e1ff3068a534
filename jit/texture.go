package jit

import (
	"context"
	"errors"
	"fmt"
	"image"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/prewgsl/prewgsl/internal/texel/picture"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
	"github.com/prewgsl/prewgsl/jit/internal/texture"
)

// TextureDesc describes a texture.
type TextureDesc struct {
	// Format is WebGPU's name for it, such as "rgba8unorm" or "r32float".
	Format string
	// A texture without a Height is 1D, and one with a Depth is 3D.
	Width, Height, Depth int
	// Layers are for 2D textures, and a cube has six. Levels counts mip levels. Zero means one.
	Layers, Levels int
}

// Texture is a texture on a device, or a view of some of its mip levels and layers. The shader's
// declaration decides whether it is sampled or stored to, and whether its layers are an array or cubes.
// A view that can't be made is an error where it is used. Release a texture as you would a [Buffer].
type Texture struct {
	// owner stands for the texture wherever memory is held, released or spoiled. It has no bytes.
	owner       *Buffer
	view        texture.View
	overwritten bool
}

var errNoTexture = errors.New("no texture: make one with Device.NewTexture or UploadImage")

// NewTexture returns a texture of zeros.
func (d *Device) NewTexture(desc TextureDesc) (*Texture, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.leave()
	shape, err := texture.NewShape(texture.Desc(desc), (*driver.Limits)(&d.limits), d.info.Limits.BufferSize)
	if err != nil {
		return nil, err
	}
	handle, err := shape.Create(d.driver)
	if err != nil {
		return nil, fmt.Errorf("making a texture of %s: %w", desc.Format, err)
	}
	return d.ownTexture(handle, shape), nil
}

func (d *Device) ownTexture(handle driver.Handle, shape *texture.Shape) *Texture {
	shape.NoteFeatures(d.info.Features)
	owner := d.own(d.memoryOf(handle), 0)
	owner.texture = shape
	return &Texture{owner: owner, view: shape.Whole()}
}

func (t *Texture) check() error {
	if t == nil || t.owner == nil {
		return errNoTexture
	}
	return t.view.Err
}

// Desc describes the view: its sizes are those of its first mip level.
func (t *Texture) Desc() TextureDesc {
	if t.check() != nil {
		return TextureDesc{}
	}
	return TextureDesc(t.view.Desc())
}

func (t *Texture) changed(change func(*Texture)) *Texture {
	if t.check() != nil {
		return t
	}
	view := *t
	change(&view)
	return &view
}

// Levels returns a view of count mip levels, from first on.
func (t *Texture) Levels(first, count int) *Texture {
	return t.changed(func(t *Texture) { t.view = t.view.WithLevels(first, count) })
}

// Layers returns a view of count layers, from first on.
func (t *Texture) Layers(first, count int) *Texture {
	return t.changed(func(t *Texture) { t.view = t.view.WithLayers(first, count) })
}

// Level returns a view of one mip level.
func (t *Texture) Level(level int) *Texture { return t.Levels(level, 1) }

// Layer returns a view of one layer.
func (t *Texture) Layer(layer int) *Texture { return t.Layers(layer, 1) }

// Overwritten makes the promise of [Range.Overwritten] for every texel of the view.
func (t *Texture) Overwritten() *Texture { return t.changed(func(t *Texture) { t.overwritten = true }) }

// Release frees the texture as [Buffer.Release] does, and so ends every view of it.
func (t *Texture) Release() error {
	if t == nil || t.owner == nil {
		return errNoTexture
	}
	return t.owner.Release()
}

// bound numbers the view's layers and levels as if they were bytes of a buffer.
func (t *Texture) bound() bound {
	offset, size := t.view.Hull()
	return bound{buffer: t.owner, offset: offset, size: size, overwritten: t.overwritten}
}

func (r Range) part() texture.Part { return texture.PartOf(r.offset, r.size) }

// eachSpan visits the one span of a buffer's range, or a span for each mip level of a texture's.
func (r Range) eachSpan(visit func(fault.Span)) {
	if r.buffer.texture == nil {
		visit(r.span())
		return
	}
	for start, end := range r.part().Runs() {
		visit(fault.Span{Marks: &r.buffer.memory.marks, Start: start, End: end})
	}
}

func (b *Batch) bindTexture(s *slot, arg any) (bound, error) {
	t, ok := arg.(*Texture)
	if !ok {
		return bound{}, fmt.Errorf("it is %s, so it needs a *jit.Texture, not a %T", s.Type, arg)
	}
	if err := t.check(); err != nil {
		return bound{}, err
	}
	if t.owner.device != b.device {
		return bound{}, errors.New("the texture belongs to another device")
	}
	if err := t.view.Fit(&s.desc); err != nil {
		return bound{}, fmt.Errorf("it is %s, but %w", s.Type, err)
	}
	return t.bound(), nil
}

// TakeFaults is the function [TakeFaults] for the view.
func (t *Texture) TakeFaults(ctx context.Context) error {
	if err := t.check(); err != nil {
		return err
	}
	return t.bound().takeFaults(ctx)
}

// sizeAs returns the bytes that the view has as numbers of type T.
func sizeAs[T Element](t *Texture) (int, error) {
	if err := t.check(); err != nil {
		return 0, err
	}
	return t.view.Bytes(reflect.TypeFor[T]().Kind())
}

func texelBytes[T Element](t *Texture, values []T) ([]byte, error) {
	size, err := sizeAs[T](t)
	if count := size / int(unsafe.Sizeof(T(0))); err == nil && count != len(values) {
		err = fmt.Errorf("the texture has %d values of %T, not %d", count, T(0), len(values))
	}
	return bytesOf(values), err
}

// WriteTexture replaces all of a view that has one mip level, in order with submitted work. The values
// are its channels, texel by texel, then row by row, then layer by layer. T is the channels' own type,
// which is uint16 for f16. It can also be byte, or uint32 for a whole texel of four bytes.
func WriteTexture[T Element](to *Texture, values []T) error {
	data, err := texelBytes(to, values)
	if err != nil {
		return err
	}
	d, m := to.owner.device, to.owner.memory
	defer runtime.KeepAlive(to) // Its cleanup counts as a release.
	return d.locked(func() error {
		if m.released {
			return to.owner.errReleased()
		}
		err := to.view.Write(d.driver, m.handle, data)
		if err == nil {
			to.bound().noteReplaced()
		}
		return err
	})
}

// ReadTexture waits for submitted work and returns a view's values, as [WriteTexture] takes them.
// If a [Fault] has spoiled any of it, that error is returned instead.
func ReadTexture[T Element](ctx context.Context, from *Texture) ([]T, error) {
	size, err := sizeAs[T](from)
	if err != nil {
		return nil, err
	}
	values := make([]T, size/int(unsafe.Sizeof(T(0))))
	if err := ReadTextureInto(ctx, from, values); err != nil {
		return nil, err
	}
	return values, nil
}

// ReadTextureInto is ReadTexture without the allocation.
func ReadTextureInto[T Element](ctx context.Context, from *Texture, values []T) error {
	data, err := texelBytes(from, values)
	if err != nil {
		return err
	}
	d := from.owner.device
	return d.fetchWith(ctx, from.owner, func(flags driver.Transfer) error {
		if err := from.view.Read(ctx, d.driver, from.owner.memory.handle, data); err != nil {
			return err
		}
		return driver.Fetch(ctx, d.driver, driver.Transfer{}, flags)
	}, func(log *fault.Log) error { return log.Report(from.bound().span()) })
}

var errNoImage = errors.New("the image is nil or empty")

// UploadImage returns a new 2D texture that holds an image. Its format is rgba8unorm, or rgba32float
// for an image of 16 bits a channel.
func UploadImage(d *Device, img image.Image) (*Texture, error) {
	if picture.IsEmpty(img) {
		return nil, errNoImage
	}
	t, err := d.NewTexture(TextureDesc{Format: picture.FormatFor(img), Width: img.Bounds().Dx(), Height: img.Bounds().Dy()})
	if err != nil {
		return nil, err
	}
	if err := WriteImage(t, img); err != nil {
		_ = t.Release() // The write's error says more than this one could.
		return nil, err
	}
	return t, nil
}

// imageSize is that of the view's layers or slices, one below the other.
func (t *Texture) imageSize() image.Point {
	d := t.Desc()
	return image.Pt(d.Width, max(d.Height, 1)*max(d.Depth, d.Layers))
}

// WriteImage converts an image to the format of a view of its size, and writes it there. Layers and
// the slices of a 3D texture lie one below the other. Alpha is not premultiplied, white is 1 in a format
// of floats, and values are stored as they are, without a conversion from sRGB.
func WriteImage(to *Texture, img image.Image) error {
	switch err := to.check(); {
	case err != nil:
		return err
	case picture.IsEmpty(img):
		return errNoImage
	case img.Bounds().Size() != to.imageSize():
		return fmt.Errorf("the image is %d×%d, and the texture takes %d×%d", img.Bounds().Dx(), img.Bounds().Dy(), to.imageSize().X, to.imageSize().Y)
	}
	data, err := picture.Texels(img, to.view.Shape.Format)
	if err != nil {
		return err
	}
	return WriteTexture(to, data)
}

// ReadImage is [ReadTexture] into an image, the reverse of [WriteImage]. The result is an *image.NRGBA,
// an *image.Gray for one channel, or their twin of 16 bits for wider channels. Floats are clamped.
func ReadImage(ctx context.Context, from *Texture) (image.Image, error) {
	data, err := ReadTexture[byte](ctx, from)
	if err != nil {
		return nil, err
	}
	size := from.imageSize()
	return picture.Image(data, from.view.Shape.Format, size.X, size.Y)
}
