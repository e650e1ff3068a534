package picture

import (
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/internal/texel"
)

func format(t *testing.T, name string) *texel.Format {
	t.Helper()
	f, err := texel.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestEveryFormatKeepsAColour(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 1, 1))
	img.Pix = []byte{200, 100, 50, 25}
	for _, name := range texel.Names() {
		f := format(t, name)
		if Check(f) != nil {
			continue
		}
		data, _ := Texels(img, f)
		back, _ := Image(data, f, 1, 1)
		got := colours(back)(0, 0)
		want := map[int][4]float64{1: {200, 200, 200, 255}, 2: {200, 100, 0, 255}, 4: {200, 100, 50, 25}}[f.Channels]
		for i, value := range []uint16{got.R, got.G, got.B, got.A} {
			if slack := map[texel.Encoding]float64{texel.Snorm: 1, texel.Float: 0.1}[f.Encoding]; math.Abs(float64(value)/257-want[i]) > slack {
				t.Errorf("%s gives %v, want %v", name, got, want)
			}
		}
	}
}

func TestEachKindOfImageGivesStraightAlpha(t *testing.T) {
	bounds := image.Rect(3, 4, 5, 6)
	premultiplied, wide := image.NewRGBA(bounds), image.NewNRGBA(image.Rect(0, 0, 9, 9))
	premultiplied.SetRGBA(4, 5, color.RGBA{R: 51, B: 17, A: 51})
	wide.SetNRGBA(4, 5, color.NRGBA{R: 255, B: 85, A: 51})
	indexed := image.NewPaletted(bounds, color.Palette{color.Transparent, wide.At(4, 5)})
	indexed.SetColorIndex(4, 5, 1)
	for _, img := range []image.Image{premultiplied, wide.SubImage(bounds), indexed} {
		if got, err := Texels(img, format(t, "rgba8unorm")); err != nil || !slices.Equal(got, append(make([]byte, 12), 255, 0, 85, 51)) {
			t.Errorf("a %T gives %v, %v", img, got, err)
		}
	}
}

func TestFloatsAreClamped(t *testing.T) {
	const nan, minusOne, infinity = 0x7e, 0xbc, 0x7c // These are the upper bytes of f16.
	img, err := Image([]byte{0, nan, 0, minusOne, 0, infinity}, format(t, "r16float"), 3, 1)
	if err != nil || !slices.Equal(img.(*image.Gray16).Pix, []byte{0, 0, 0, 0, 255, 255}) {
		t.Errorf("got %v, %v", img, err)
	}
}
