package texture

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Texels move through a buffer of about this size, so that a large texture is never on the device twice.
const stagingSize = 16 << 20

// Bytes returns the size of the view's texels on the host, or why they can't be moved as numbers of a kind.
func (v *View) Bytes(kind reflect.Kind) (int, error) {
	f, size := v.Shape.Format, v.size()
	switch own := kindOf(f); {
	case v.Levels > 1:
		return 0, fmt.Errorf("the texture has %d mip levels: choose one with Level", v.Levels)
	case f.Channels == 0 || v.Shape.Multisampled:
		return 0, fmt.Errorf("WebGPU doesn't copy this %s texture: read it in a kernel", f)
	case kind != own && kind != reflect.Uint8 && (kind != reflect.Uint32 || f.Bytes() != 4 || f.Channels == 1):
		return 0, fmt.Errorf("a channel of %s is a %s in Go, not a %s: convert the values, or use bytes if their bits are meant", f, own, kind)
	}
	return int(size[0]) * int(size[1]) * int(size[2]) * f.Bytes(), nil
}

func kindOf(f *texel.Format) reflect.Kind {
	switch index := f.ChannelBytes / 2; {
	case f.Encoding == texel.Float && f.ChannelBytes == 4:
		return reflect.Float32
	case f.Encoding == texel.Sint || f.Encoding == texel.Snorm:
		return [...]reflect.Kind{reflect.Int8, reflect.Int16, reflect.Int32}[index]
	default:
		return [...]reflect.Kind{reflect.Uint8, reflect.Uint16, reflect.Uint32}[index]
	}
}

// transfer moves one level of a view in pieces, each of whole layers or of whole rows of one layer.
type transfer struct {
	view         *View
	first        driver.TextureCopy
	rows, layers uint32 // of a piece
	// offset is where a piece starts in the staging buffer.
	offset int64
	// padded has the rows of a piece with the gaps that WebGPU wants. It is nil if they need none.
	padded   []byte
	rowBytes int
}

func (v *View) start(d driver.Device, texture driver.Handle) (t *transfer, err error) {
	size := v.size()
	t = &transfer{view: v, rowBytes: int(size[0]) * v.Shape.Format.Bytes()}
	pitch := uint32(t.rowBytes+driver.RowAlignment-1) &^ (driver.RowAlignment - 1)
	t.rows, t.layers = min(size[1], max(stagingSize/pitch, 1)), min(size[2], max(stagingSize/pitch/size[1], 1))
	t.first = driver.TextureCopy{Texture: texture, Level: uint32(v.FirstLevel), Size: [3]uint32{size[0], t.rows, t.layers}, RowBytes: pitch}
	if v.Shape.Format.IsDepth() {
		// WebGPU copies depths only in whole layers, and the 2024 runtime only all of them at once.
		t.rows, t.layers, t.first.Size = size[1], size[2], v.Shape.sizeAt(v.FirstLevel)
		t.offset = int64(v.FirstLayer) * int64(pitch) * int64(t.rows)
	}
	if int(pitch) != t.rowBytes {
		t.padded = make([]byte, int(pitch)*int(t.rows)*int(t.layers))
	}
	t.first.Buffer, err = d.NewBuffer(int64(pitch) * int64(t.first.Size[1]) * int64(t.first.Size[2]))
	return t, err
}

// pieces yields each copy with its part of data.
func (t *transfer) pieces(data []byte) iter.Seq2[driver.TextureCopy, []byte] {
	return func(yield func(driver.TextureCopy, []byte) bool) {
		c, size := t.first, t.view.size()
		if t.view.Shape.Format.IsDepth() {
			yield(c, data)
			return
		}
		for z := uint32(0); z < size[2]; z += t.layers {
			for y := uint32(0); y < size[1]; y += t.rows {
				c.Origin = [3]uint32{0, y, uint32(t.view.FirstLayer) + z}
				c.Size = [3]uint32{size[0], min(t.rows, size[1]-y), min(t.layers, size[2]-z)}
				length := int(c.Size[1]*c.Size[2]) * t.rowBytes
				if !yield(c, data[:length]) {
					return
				}
				data = data[length:]
			}
		}
	}
}

// staged returns the memory that the staging buffer is copied from or to.
func (t *transfer) staged(piece []byte) []byte {
	if t.padded == nil {
		return piece
	}
	return t.padded[:len(piece)/t.rowBytes*int(t.first.RowBytes)]
}

func (t *transfer) eachPaddedRow(piece []byte, visit func(packed, padded []byte)) {
	for row := 0; t.padded != nil && row < len(piece)/t.rowBytes; row++ {
		visit(piece[row*t.rowBytes:][:t.rowBytes], t.padded[row*int(t.first.RowBytes):][:t.rowBytes])
	}
}

// Write queues a copy of data, whose size is that of [View.Bytes], to the view.
func (v *View) Write(d driver.Device, texture driver.Handle, data []byte) error {
	switch f := v.Shape.Format; {
	case v.Shape.NoWriting:
		return errors.New("the texture's usage lacks CopyDst")
	case f.IsDepth() && f.Encoding == texel.Float:
		return fmt.Errorf("WebGPU can't write to %s: use depth16unorm", f)
	}
	t, err := v.start(d, texture)
	if err != nil {
		return err
	}
	defer d.Release(t.first.Buffer)
	if t.first.Size[2] > t.layers { // The layers outside the view go along, and must keep their depths.
		if err := d.CopyTexture(t.first); err != nil {
			return err
		}
	}
	t.first.ToTexture = true
	for c, piece := range t.pieces(data) {
		t.eachPaddedRow(piece, func(packed, padded []byte) { copy(padded, packed) })
		if err := d.Write(c.Buffer, t.offset, t.staged(piece)); err != nil {
			return err
		}
		if err := d.CopyTexture(c); err != nil {
			return err
		}
	}
	return nil
}

// Read waits for submitted work and fills data, whose size is that of [View.Bytes].
func (v *View) Read(ctx context.Context, d driver.Device, texture driver.Handle, data []byte) error {
	if v.Shape.NoReading {
		return errors.New("the texture's usage lacks CopySrc")
	}
	// CopyTexture would wait for a busy device too, but couldn't be cancelled.
	if err := d.Wait(ctx); err != nil {
		return err
	}
	t, err := v.start(d, texture)
	if err != nil {
		return err
	}
	defer d.Release(t.first.Buffer)
	for c, piece := range t.pieces(data) {
		if err := d.CopyTexture(c); err != nil {
			return err
		}
		if err := d.Read(ctx, c.Buffer, t.offset, t.staged(piece)); err != nil {
			return err
		}
		t.eachPaddedRow(piece, func(packed, padded []byte) { copy(packed, padded) })
	}
	return nil
}
