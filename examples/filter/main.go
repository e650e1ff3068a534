// Filter runs a variant of an image filter on a PNG file, or on a test card, and writes a PNG file.
//
//	go run ./examples/filter -variant 'filter=EDGES color=GRAY' -in photo.png -out edges.png
package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"flag"
	"image"
	"image/color"
	"image/png"
	"log"
	"os"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

//go:embed filter.wgsl
var shaders embed.FS

func main() {
	spec := flag.String("variant", "filter=EDGES", "the filter is BLUR, SHARPEN or EDGES, and the color RGB or GRAY")
	in := flag.String("in", "", "the PNG file to read (default: a test card)")
	out := flag.String("out", "filtered.png", "the PNG file to write, which must not exist yet")
	flag.Parse()
	if err := run(context.Background(), *spec, *in, *out); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, spec, in, out string) error {
	img, err := load(in)
	if err != nil {
		return err
	}
	template, err := prewgsl.ParseFS(shaders, "filter.wgsl")
	if err != nil {
		return err
	}
	variant, err := template.Variant(spec)
	if err != nil {
		return err
	}
	dev, err := jit.Open(jit.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = dev.Close() }()
	kernel, err := dev.Compile(ctx, template, variant)
	if err != nil {
		return err
	}
	filtered, err := apply(ctx, dev, kernel, img)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(file, filtered), file.Close())
}

func apply(ctx context.Context, dev *jit.Device, kernel *jit.Kernel, img image.Image) (image.Image, error) {
	source, err := jit.UploadImage(dev, img)
	if err != nil {
		return nil, err
	}
	size := img.Bounds().Size()
	result, err := dev.NewTexture(jit.TextureDesc{Format: "rgba8unorm", Width: size.X, Height: size.Y})
	if err != nil {
		return nil, err
	}
	batch := dev.Batch()
	batch.Dispatch(kernel, jit.Threads2D(size.X, size.Y), jit.Args{
		"source": source,
		"edges":  jit.Sampler{U: jit.Mirror, V: jit.Mirror},
		"result": result,
	})
	if err := batch.Submit(); err != nil {
		return nil, err
	}
	return jit.ReadImage(ctx, result)
}

func load(path string) (image.Image, error) {
	if path == "" {
		return testCard(), nil
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return png.Decode(bytes.NewReader(file))
}

// testCard draws a yellow disc on red and blue squares.
func testCard() image.Image {
	const width, height, square, radius = 250, 150, 25, 50
	card := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			c := color.NRGBA{R: 40, G: 60, B: 200, A: 255}
			if dx, dy := x-width/2, y-height/2; dx*dx+dy*dy < radius*radius {
				c.R, c.G, c.B = 250, 220, 30
			} else if (x/square+y/square)%2 == 0 {
				c.R, c.B = c.B, c.R
			}
			card.SetNRGBA(x, y, c)
		}
	}
	return card
}
