package drivertest

import (
	"testing"

	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

func (r rig) texture(format string, storage bool) (driver.Handle, *texel.Format) {
	r.tb.Helper()
	f, err := texel.Lookup(format)
	r.check(err)
	return r.keep(r.NewTexture(driver.TextureDesc{Format: f, Dimension: driver.Dim2D, Size: [3]uint32{4, 4, 2}, Levels: 2, Storage: storage})), f
}

// testTextures samples between two texels of one level and layer, and stores that in another texture.
func testTextures(t *testing.T, r rig) {
	source, _ := r.texture("rgba8unorm", false)
	target, format := r.texture("r32uint", true)
	staging := r.buffer(2 * driver.RowAlignment)
	move := driver.TextureCopy{Buffer: staging, Level: 1, Origin: [3]uint32{0, 0, 1}, Size: [3]uint32{2, 2, 1}, RowBytes: driver.RowAlignment}
	r.writeWords(staging, driver.RowAlignment, 100, 200)
	for _, move.Texture = range []driver.Handle{source, target} {
		move.ToTexture = true
		r.check(r.CopyTexture(move))
	}

	pipeline := r.keep(r.NewPipeline(t.Context(), driver.PipelineDesc{
		Source: `@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var blend: sampler;
@group(0) @binding(2) var reds: texture_storage_2d<r32uint, write>;
@compute @workgroup_size(1) fn main() {
    let red = u32(round(255.0 * textureSampleLevel(source, blend, vec2(1.0, 0.75), 0.0).r));
    textureStore(reds, vec2(1i, 1i), vec4(red));
}`,
		Entry: "main",
		Groups: [][]driver.Slot{{
			{Binding: 0, Kind: driver.SampledTexture, Dimension: driver.Dim2D},
			{Binding: 1, Kind: driver.FilteringSampler},
			{Binding: 2, Kind: driver.WriteOnlyTexture, Dimension: driver.Dim2D, Format: format},
		}},
	}))
	sampler := r.keep(r.NewSampler(driver.SamplerDesc{Filter: "linear", MipFilter: "nearest", Address: [3]string{"repeat", "clamp-to-edge", "mirror-repeat"}}))
	view := driver.View{Dimension: driver.Dim2D, FirstLevel: 1, Levels: 1, FirstLayer: 1, Layers: 1}
	command := driver.Command{Pipeline: pipeline, Grid: [3]uint32{1, 1, 1}, DynamicGroup: -1}
	command.Groups[0] = r.keep(r.NewBindGroup(pipeline, 0, []driver.Entry{
		{Binding: 0, Texture: source, View: view}, {Binding: 1, Sampler: sampler}, {Binding: 2, Texture: target, View: view},
	}))
	r.submit(command)
	move.Texture, move.ToTexture = target, false
	r.check(r.CopyTexture(move))
	r.expectWord(staging, driver.RowAlignment, 100)
	r.expectWord(staging, driver.RowAlignment+4, 150)

	srgb, err := texel.Lookup("rgba8unorm-srgb")
	r.check(err)
	if _, err := r.NewTexture(driver.TextureDesc{Format: srgb, Dimension: driver.Dim2D, Size: [3]uint32{1, 1, 1}, Levels: 1, Storage: true}); err == nil {
		t.Error("a texture was made for a use that its format lacks")
	}
}

func testIndirect(_ *testing.T, r rig) {
	j, counts := r.job(add, 5), r.buffer(16)
	r.writeWords(counts, 4, 3, 1, 1)
	j.From, j.FromOffset = counts, 4
	r.submit(j.Command)
	r.expectWord(j.data, 8, 5)
	r.expectWord(j.data, 12, 0)
}
