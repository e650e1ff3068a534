// Package picture converts between Go's images and texels.
//
// Values keep their encoding, so nothing converts between sRGB and linear light. Alpha is not
// premultiplied. A format of floats has 0 for black and 1 for white.
package picture

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"math"
	"reflect"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/internal/texel"
)

// IsEmpty reports whether an image is nil or has no pixels.
func IsEmpty(img image.Image) bool {
	v := reflect.ValueOf(img)
	return img == nil || v.Kind() == reflect.Pointer && v.IsNil() || img.Bounds().Empty()
}

// IsDeep reports whether an image has more than 8 bits a channel.
func IsDeep(img image.Image) bool {
	m := img.ColorModel()
	return m == color.RGBA64Model || m == color.NRGBA64Model || m == color.Gray16Model || m == color.Alpha16Model
}

// FormatFor names a format that every device has, and that loses nothing of the image.
func FormatFor(img image.Image) string {
	if IsDeep(img) {
		return "rgba32float"
	}
	return "rgba8unorm"
}

// Check reports why a format has no image. Integers of 32 bits and signed ones have no white.
func Check(f *texel.Format) error {
	if f.Channels == 0 || f.Encoding == texel.Sint || f.Encoding == texel.Uint && f.ChannelBytes == 4 {
		return fmt.Errorf("the texels of %s are not the colours of an image: move them as numbers", f)
	}
	return nil
}

const white = 0xffff

// Texels returns the image's pixels row by row. Channels that the format lacks are dropped.
// The result may be the image's own memory.
func Texels(img image.Image, f *texel.Format) ([]byte, error) {
	if err := Check(f); err != nil {
		return nil, err
	}
	bounds := img.Bounds()
	size := bounds.Dx() * bounds.Dy() * f.Bytes()
	if pixels := plainPixels(img, f); pixels != nil {
		return pixels[:size], nil
	}
	data, at := make([]byte, 0, size), colours(img)
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			c := at(x, y)
			if f.BGR {
				c.R, c.B = c.B, c.R
			}
			channels := [4]uint16{c.R, c.G, c.B, c.A}
			for _, value := range channels[:f.Channels] {
				data = appendChannel(data, f, value)
			}
		}
	}
	return data, nil
}

func hasBytes(f *texel.Format) bool {
	return f.ChannelBytes == 1 && f.Encoding != texel.Snorm && !f.BGR
}

// plainPixels returns the image's memory if that is laid out as the format is, or else nil.
func plainPixels(img image.Image, f *texel.Format) []byte {
	var pixels []byte
	channels, stride := 4, 0
	switch img := img.(type) {
	case *image.NRGBA:
		pixels, stride = img.Pix, img.Stride
	case *image.RGBA:
		if img.Opaque() {
			pixels, stride = img.Pix, img.Stride
		}
	case *image.Gray:
		pixels, stride, channels = img.Pix, img.Stride, 1
	}
	if !hasBytes(f) || f.Channels != channels || stride != channels*img.Bounds().Dx() {
		return nil
	}
	return pixels
}

// colours returns the reader of an image's pixels. A colour that is not premultiplied never passes
// through one that is, which would lose it where it is transparent.
func colours(img image.Image) func(x, y int) color.NRGBA64 {
	const widen = white / 0xff
	wide := func(c color.NRGBA) color.NRGBA64 {
		return color.NRGBA64{R: uint16(c.R) * widen, G: uint16(c.G) * widen, B: uint16(c.B) * widen, A: uint16(c.A) * widen}
	}
	general := func(x, y int) color.NRGBA64 {
		pixel := img.At(x, y)
		if c, ok := pixel.(color.NRGBA); ok {
			return wide(c)
		}
		return color.NRGBA64Model.Convert(pixel).(color.NRGBA64)
	}
	switch img := img.(type) {
	case *image.NRGBA:
		return func(x, y int) color.NRGBA64 { return wide(img.NRGBAAt(x, y)) }
	case *image.NRGBA64:
		return img.NRGBA64At
	case image.RGBA64Image:
		return func(x, y int) color.NRGBA64 {
			if c := img.RGBA64At(x, y); c.A == white { // This allocates nothing, unlike At.
				return color.NRGBA64(c)
			}
			return general(x, y)
		}
	}
	return general
}

func appendChannel(data []byte, f *texel.Format, value uint16) []byte {
	bits := uint32(value)
	switch {
	case f.ChannelBytes == 4:
		return binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value)/white))
	case f.Encoding == texel.Float:
		bits = uint32(float16.Fromfloat32(float32(value) / white).Bits())
	default:
		bits = (bits*White(f) + white/2) / white
	}
	if f.ChannelBytes == 1 {
		return append(data, byte(bits))
	}
	return binary.LittleEndian.AppendUint16(data, uint16(bits))
}

// White returns the integer that stands for 1 in a format of fractions.
func White(f *texel.Format) uint32 {
	if f.Encoding == texel.Snorm {
		return 1<<(8*f.ChannelBytes-1) - 1
	}
	return 1<<(8*f.ChannelBytes) - 1
}

// Value returns the channel at the start of data as a shader reads it, but with no conversion from sRGB.
// An integer counts as a share of the largest one.
func Value(f *texel.Format, data []byte) float32 {
	if f.ChannelBytes == 4 {
		return math.Float32frombits(binary.LittleEndian.Uint32(data))
	}
	unsigned, signed := uint16(data[0]), int16(int8(data[0]))
	if f.ChannelBytes == 2 {
		unsigned = binary.LittleEndian.Uint16(data)
		signed = int16(unsigned)
	}
	switch f.Encoding {
	case texel.Float:
		return float16.Frombits(unsigned).Float32()
	case texel.Snorm:
		return max(float32(signed)/float32(White(f)), -1)
	}
	return float32(unsigned) / float32(White(f))
}

// Image returns texels as an image, which may share their memory. One channel is grey, and channels of
// more than 8 bits have 16. Values below 0 or above 1 are clamped, and a NaN is 0.
func Image(data []byte, f *texel.Format, width, height int) (image.Image, error) {
	if err := Check(f); err != nil {
		return nil, err
	}
	channels, depth := 4, min(f.ChannelBytes, 2)
	if f.Channels == 1 {
		channels = 1
	}
	if !hasBytes(f) || channels != f.Channels {
		data = pixelsOf(data, f, channels, depth)
	}
	bounds, stride := image.Rect(0, 0, width, height), width*channels*depth
	switch {
	case channels == 1 && depth == 1:
		return &image.Gray{Pix: data, Stride: stride, Rect: bounds}, nil
	case channels == 1:
		return &image.Gray16{Pix: data, Stride: stride, Rect: bounds}, nil
	case depth == 1:
		return &image.NRGBA{Pix: data, Stride: stride, Rect: bounds}, nil
	}
	return &image.NRGBA64{Pix: data, Stride: stride, Rect: bounds}, nil
}

// pixelsOf lays texels out as Go's images have them, with channels of depth bytes.
func pixelsOf(data []byte, f *texel.Format, channels, depth int) []byte {
	pixels, scale := make([]byte, 0, len(data)/f.Bytes()*channels*depth), float32(int(1)<<(8*depth)-1)
	for ; len(data) > 0; data = data[f.Bytes():] {
		values := [4]float32{3: 1}
		for i := range f.Channels {
			values[i] = Value(f, data[i*f.ChannelBytes:])
		}
		if f.BGR {
			values[0], values[2] = values[2], values[0]
		}
		for _, value := range values[:channels] {
			var level uint16
			if value > 0 {
				level = uint16(min(value, 1)*scale + 0.5)
			}
			if depth == 2 {
				pixels = append(pixels, byte(level>>8))
			}
			pixels = append(pixels, byte(level))
		}
	}
	return pixels
}
