package main

import (
	"image"
	"math"
	"path/filepath"
	"testing"

	"github.com/prewgsl/prewgsl/jit/shadertest"
)

func channels(img image.Image, x, y int) [3]float64 {
	size := img.Bounds().Size()
	r, g, b, _ := img.At(min(max(x, 0), size.X-1), min(max(y, 0), size.Y-1)).RGBA()
	return [3]float64{float64(r >> 8), float64(g >> 8), float64(b >> 8)}
}

func TestEachVariantMatchesTheCPU(t *testing.T) {
	card := testCard()
	convolve := func(x, y, channel int, weights ...float64) (sum float64) {
		for i, weight := range weights {
			sum += weight * channels(card, x+i%3-1, y+i/3-1)[channel]
		}
		return sum
	}
	for filter, reference := range map[string]func(x, y, c int) float64{
		"BLUR":    func(x, y, c int) float64 { return convolve(x, y, c, 1, 2, 1, 2, 4, 2, 1, 2, 1) / 16 },
		"SHARPEN": func(x, y, c int) float64 { return convolve(x, y, c, 0, -1, 0, -1, 5, -1, 0, -1, 0) },
		"EDGES": func(x, y, c int) float64 {
			return math.Hypot(convolve(x, y, c, -1, 0, 1, -2, 0, 2, -1, 0, 1), convolve(x, y, c, -1, -2, -1, 0, 0, 0, 1, 2, 1)) / 4
		},
	} {
		for _, color := range []string{"RGB", "GRAY"} {
			spec, path := "filter="+filter+" color="+color, filepath.Join(t.TempDir(), "out.png")
			if err := run(t.Context(), spec, "", path); err != nil {
				t.Fatal(err)
			}
			got, err := load(path)
			if err != nil || got.Bounds() != card.Bounds() {
				t.Fatalf("%s wrote no image of the card's size: %v", spec, err)
			}
			for i := range got.Bounds().Dx() * got.Bounds().Dy() {
				x, y := i%got.Bounds().Dx(), i/got.Bounds().Dx()
				want := [3]float64{reference(x, y, 0), reference(x, y, 1), reference(x, y, 2)}
				if gray := 0.2126*want[0] + 0.7152*want[1] + 0.0722*want[2]; color == "GRAY" {
					want = [3]float64{gray, gray, gray}
				}
				for c, value := range channels(got, x, y) {
					if math.Abs(value-min(max(want[c], 0), 255)) > 1 {
						t.Fatalf("%s: the pixel at %d, %d is %v, want %v", spec, x, y, channels(got, x, y), want)
					}
				}
			}
		}
	}
}

func TestWhiteHasFullLuminance(t *testing.T) {
	shader := shadertest.Shader{Path: "filter.wgsl", Variant: "filter=BLUR color=GRAY"}
	if got := shadertest.Call[float64](t, shader, "luminance", [3]float32{1, 1, 1}); math.Abs(got-1) > 1e-6 {
		t.Errorf("got %v, want 1", got)
	}
}
