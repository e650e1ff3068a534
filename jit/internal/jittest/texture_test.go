package jittest

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func (f Fixture) texture(desc jit.TextureDesc) *jit.Texture {
	f.T.Helper()
	t, err := f.NewTexture(desc)
	f.Check(err)
	return t
}

func square(format string, side int) jit.TextureDesc {
	return jit.TextureDesc{Format: format, Width: side, Height: side}
}

func filled[T jit.Element](f Fixture, desc jit.TextureDesc, values ...T) *jit.Texture {
	f.T.Helper()
	t := f.texture(desc)
	f.Check(jit.WriteTexture(t, values))
	return t
}

func expectTexels[T jit.Element](f Fixture, from *jit.Texture, want ...T) {
	f.T.Helper()
	got, err := jit.ReadTexture[T](f.T.Context(), from)
	if f.Check(err); !slices.Equal(got, want) {
		f.T.Fatalf("read %v, want %v", got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

func (f Fixture) launch(k *jit.Kernel, grid jit.Grid, args jit.Args) error {
	b := f.Batch()
	b.Dispatch(k, grid, args)
	return b.Submit()
}

// withHandles is a kernel of one thread, with an output o and with these textures and samplers.
func withHandles(body string, handles ...string) string {
	lines := []string{"@group(0) @binding(0) var<storage, read_write> o: array<f32>;"}
	for i, handle := range handles {
		lines = append(lines, fmt.Sprintf("@group(1) @binding(%d) var %s;", i, handle))
	}
	return strings.Join(lines, "\n") + "\n@compute @workgroup_size(1) fn main() { " + body + " }\n"
}

func TestEveryFormatKeepsItsBytes(t *testing.T) {
	f, random := New(t, jit.Options{}), rand.NewChaCha8([32]byte{1})
	for _, name := range texel.Names() {
		texture, err := f.NewTexture(jit.TextureDesc{Format: name, Width: 5, Height: 3, Layers: 2})
		if err != nil && strings.HasSuffix(name, "norm") && strings.Contains(name, "16") && name != "depth16unorm" {
			continue // These are optional.
		}
		f.Check(err)
		format, _ := texel.Lookup(name)
		data := make([]byte, 30*format.Bytes())
		if format.IsDepth() && name != "depth16unorm" {
			ExpectError(t, jit.WriteTexture(texture, data), "WebGPU")
			continue
		}
		expectTexels(f, texture, data...)
		_, _ = random.Read(data)
		f.Check(jit.WriteTexture(texture, data))
		expectTexels(f, texture, data...)
		first, second := data[:len(data)/2], data[len(data)/2:]
		expectTexels(f, texture.Layer(1), second...)
		f.Check(jit.WriteTexture(texture.Layer(1), first))
		expectTexels(f, texture, slices.Concat(first, first)...)
	}
}

func TestLargeTexturesMoveInPieces(t *testing.T) {
	f := New(t, jit.Options{})
	for _, desc := range []jit.TextureDesc{{Width: 2100, Height: 2100}, {Width: 1024, Height: 700, Depth: 7}} {
		desc.Format = "r32uint"
		values := make([]uint32, desc.Width*desc.Height*max(desc.Depth, 1))
		for i := range values {
			values[i] = uint32(i)
		}
		expectTexels(f, filled(f, desc, values...), values...)
	}
}

func TestEveryKindOfTextureBinds(t *testing.T) {
	f := New(t, jit.Options{})
	count := func(desc jit.TextureDesc) *jit.Texture {
		desc.Format = "r8unorm"
		texture, next := f.texture(desc), byte(0)
		for level := range max(desc.Levels, 1) {
			values, err := jit.ReadTexture[byte](t.Context(), texture.Level(level))
			f.Check(err)
			for i := range values {
				next += 2
				values[i] = next
			}
			f.Check(jit.WriteTexture(texture.Level(level), values))
		}
		return texture
	}
	line, volume := count(jit.TextureDesc{Width: 4}), count(jit.TextureDesc{Width: 2, Height: 2, Depth: 2, Levels: 2})
	stack := count(jit.TextureDesc{Width: 2, Height: 2, Layers: 12, Levels: 2})
	depths := filled[uint16](f, square("depth16unorm", 1), 0x8000)
	for _, c := range []struct {
		typ, value string
		texture    *jit.Texture
		sampler    jit.Sampler
		want       float32
	}{
		{"1d<f32>", "textureLoad(t, 2, 0).r * 255", line, jit.Sampler{}, 6},
		{"2d<f32>", "textureLoad(t, vec2(1, 1), 0).r * 255", stack.Layer(2), jit.Sampler{}, 24},
		{"2d<f32>", "textureLoad(t, vec2(0, 0), 0).r * 255", stack.Layers(1, 4).Level(1).Layer(1), jit.Sampler{}, 102},
		{"2d<f32>", "textureSampleBaseClampToEdge(t, s, vec2(1, 0)).r * 255", stack.Layer(0), jit.Sampler{Filter: jit.Linear, U: jit.Repeat}, 4},
		{"2d_array<f32>", "textureLoad(t, vec2(0, 0), 1, 1u).r * 255", stack.Layers(3, 2), jit.Sampler{}, 106},
		{"3d<f32>", "textureLoad(t, vec3(1, 0, 1), 0).r * 255", volume, jit.Sampler{}, 12},
		{"3d<f32>", "textureSampleLevel(t, s, vec3(0.25, 0.25, 1.25), 0).r * 255", volume, jit.Sampler{W: jit.Repeat}, 2},
		{"cube<f32>", "textureSampleLevel(t, s, vec3(0, 1, 0), 1).r * 255", stack.Layers(6, 6), jit.Sampler{}, 114},
		{"cube_array<f32>", "textureSampleLevel(t, s, vec3(0, 0, -1), 1, 1).r * 255", stack, jit.Sampler{}, 120},
		{"2d<f32>", "textureSampleLevel(t, s, vec2(0.5, 0.25), 0).r * 255", stack.Layer(0), jit.Sampler{Filter: jit.Linear}, 3},
		{"2d<f32>", "textureSampleLevel(t, s, vec2(0.25, 0.25), 0.5).r * 255", stack.Layer(0), jit.Sampler{MipFilter: jit.Linear}, 50},
		{"2d<f32>", "textureSampleLevel(t, s, vec2(1.75, 1.25), 0).r * 255", stack.Layer(0), jit.Sampler{}, 8},
		{"2d<f32>", "textureSampleLevel(t, s, vec2(1.75, 1.25), 0).r * 255", stack.Layer(0), jit.Sampler{U: jit.Mirror, V: jit.Repeat}, 2},
		{"2d<f32>", "textureLoad(t, vec2(0, 0), 0).r * 100", depths, jit.Sampler{}, 50},
		{"2d<f32>", "textureLoad(t, vec2(0, 0), 0).r * 100", filled[byte](f, square("bgra8unorm-srgb", 1), 0, 0, 188, 0), jit.Sampler{}, 50},
		{"2d<i32>", "f32(textureLoad(t, vec2(0, 0), 0).g)", filled[int16](f, square("rg16sint", 1), 1, -7), jit.Sampler{}, -7},
		{"2d<u32>", "f32(textureGather(0, t, s, vec2(0.5)).w)", filled[uint32](f, square("r32uint", 2), 1, 2, 3, 4), jit.Sampler{}, 1},
		{"depth_2d", "textureSampleLevel(t, s, vec2(0.5), 0) * 100", depths, jit.Sampler{}, 50},
		{"depth_2d", "textureSampleCompareLevel(t, s, vec2(0.5), 0.4)", depths, jit.Sampler{Compare: jit.LessEqual}, 1},
		{"depth_2d", "textureSampleCompareLevel(t, s, vec2(0.5), 0.4)", depths, jit.Sampler{Compare: jit.Greater}, 0},
		{"depth_2d", "textureLoad(t, vec2(0, 0), 0)", f.texture(square("depth24plus-stencil8", 1)), jit.Sampler{}, 0},
		{"storage_2d<r32float, read>", "textureLoad(t, vec2(0, 0)).r", filled[float32](f, square("r32float", 1), 9), jit.Sampler{}, 9},
	} {
		sampler := "s: sampler"
		if c.sampler.Compare != 0 {
			sampler += "_comparison"
		}
		o := f.Buffer(4)
		k := f.Kernel(withHandles("o[0] = round("+c.value+");", "t: texture_"+c.typ, sampler))
		f.Check(f.launch(k, jit.Groups(1), jit.Args{"o": o, "t": c.texture, "s": c.sampler}))
		if got, err := jit.Read[float32](t.Context(), o); err != nil || got[0] != c.want {
			t.Errorf("%s of a texture_%s with %+v: got %v, %v, want %v", c.value, c.typ, c.sampler, got, err, c.want)
		}
	}
}

func TestKernelsStoreToTextures(t *testing.T) {
	f := New(t, jit.Options{})
	for dimension, c := range map[string]struct {
		desc jit.TextureDesc
		at   string
	}{
		"1d":       {jit.TextureDesc{Width: 2}, "1"},
		"2d":       {jit.TextureDesc{Width: 1, Height: 2}, "vec2(0, 1)"},
		"2d_array": {jit.TextureDesc{Width: 1, Height: 1, Layers: 2}, "vec2(0, 0), 1"},
		"3d":       {jit.TextureDesc{Width: 1, Height: 1, Depth: 2}, "vec3(0, 0, 1)"},
	} {
		c.desc.Format = "r32sint"
		texture := filled[int32](f, c.desc, 1, 2)
		b := f.Batch()
		b.Dispatch(f.Kernel(withHandles(fmt.Sprintf("textureStore(t, %s, textureLoad(t, %[1]s) * -3);", c.at),
			"t: texture_storage_"+dimension+"<r32sint, read_write>")), jit.Groups(1), jit.Args{"t": texture})
		program := f.Record(b)
		f.Check(errors.Join(program.Run(), program.Run()))
		expectTexels[int32](f, texture, 1, 18)
		f.Check(errors.Join(texture.Release(), program.Run(), f.Wait(t.Context())))
	}
}

const halve = `@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var half: texture_storage_2d<r32float, write>;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = id.xy * 2;
    store(half, id.xy, textureLoad(source, at, 0) + textureLoad(source, at + 1, 0));
}
fn store(to: texture_storage_2d<r32float, write>, at: vec2<u32>, value: vec4<f32>) { textureStore((to), at, value); }`

func TestOneLevelIsMadeFromAnother(t *testing.T) {
	f := New(t, jit.Options{})
	texture, k, b := f.texture(jit.TextureDesc{Format: "r32float", Width: 4, Height: 4, Levels: 3}), f.Kernel(halve), f.Batch()
	f.Check(jit.WriteTexture(texture.Level(0), []float32{1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 4, 0, 0, 0, 0, 8}))
	for level := range 2 {
		half := texture.Level(level + 1)
		b.Dispatch(k, jit.Threads2D(half.Desc().Width, half.Desc().Height), jit.Args{"source": texture.Level(level), "half": half})
	}
	f.Check(b.Submit())
	expectTexels[float32](f, texture.Level(2), 15)
}

func TestImagesComeBackAsTheyWere(t *testing.T) {
	f, bounds := New(t, jit.Options{}), image.Rect(0, 0, 3, 2)
	narrow, deep := image.NewNRGBA(bounds), image.NewNRGBA64(bounds)
	narrow.SetNRGBA(2, 1, color.NRGBA{R: 200, G: 100, B: 3, A: 0})
	deep.SetNRGBA64(1, 1, color.NRGBA64{R: 65535, G: 1, B: 30001, A: 7})
	for _, img := range []image.Image{narrow, deep} {
		texture, err := jit.UploadImage(f.Device, img)
		f.Check(err)
		got, err := jit.ReadImage(t.Context(), texture)
		if f.Check(err); !reflect.DeepEqual(got, img) {
			t.Errorf("got %v, want %v", got, img)
		}
	}
	layers := f.texture(jit.TextureDesc{Format: "r32float", Width: 1, Height: 1, Layers: 2})
	f.Check(jit.WriteImage(layers, narrow.SubImage(image.Rect(2, 0, 3, 2))))
	expectTexels[float32](f, layers, 0, 200.0/255)
}

func TestFaultsFollowTextures(t *testing.T) {
	f, spoiled, ctx := New(t, jit.Options{}), errors.New("spoiled"), t.Context()
	texture, o := f.texture(jit.TextureDesc{Format: "r32float", Width: 4, Height: 4, Layers: 2, Levels: 3}), f.Buffer(4)
	spoil := f.Kernel(`@group(0) @binding(0) var t: texture_storage_2d<r32float, write>;
@group(0) @binding(1) var<storage, read_write> flag: u32;
@compute @workgroup_size(1) fn main() { textureStore(t, vec2(0, 0), vec4(1.0)); flag = 1; }`)
	load := f.Kernel(withHandles("o[0] = textureSampleLevel(t, s, vec2(0.5), 0).r;", "t: texture_2d<f32>", "s: sampler"))
	expect := func(what string, got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	read := func(view *jit.Texture) error {
		_, err := jit.ReadImage(ctx, view)
		return err
	}
	bad, next := texture.Layer(1).Level(0), texture.Layer(1).Level(1)
	f.Check(f.launch(spoil, jit.Groups(1), jit.Args{"t": bad, "flag": jit.Fault{Err: spoiled}}))
	f.Check(f.launch(load, jit.Groups(1), jit.Args{"t": texture.Layer(0), "s": jit.Sampler{}, "o": o}))
	expect("computed from another layer", jit.TakeFaults(ctx, o), nil)
	f.Check(f.launch(f.Kernel(halve), jit.Groups(1), jit.Args{"source": bad, "half": next}))
	expect("written", read(bad), spoiled)
	expect("computed from it", read(next), spoiled)
	expect("another level", read(texture.Level(2)), nil)
	f.Check(f.launch(load, jit.Groups(1), jit.Args{"t": texture.Layer(1), "s": jit.Sampler{}, "o": o}))
	expect("a buffer computed from it", jit.TakeFaults(ctx, o), spoiled)
	f.Check(jit.WriteTexture(bad, make([]float32, 16)))
	expect("replaced", read(bad), nil)
	expect("taken", texture.TakeFaults(ctx), spoiled)
	expect("after it was taken", read(next), nil)
}

func TestMisusedTexturesAreErrors(t *testing.T) {
	f, other := New(t, jit.Options{Limits: jit.DefaultLimits()}), New(t, jit.Options{})
	for want, desc := range map[string]jit.TextureDesc{
		"did you mean":         square("rgba8norm", 1),
		"can't be 0 wide":      {Format: "r8unorm"},
		"-1 high":              {Format: "r8unorm", Width: 1, Height: -1},
		"limit of 8192":        square("r8unorm", 8193),
		"limit of 2048":        {Format: "r8unorm", Width: 2049, Height: 1, Depth: 1},
		"limit of 256":         {Format: "r8unorm", Width: 1, Height: 1, Layers: 257},
		"this one is 3D":       {Format: "r8unorm", Width: 1, Height: 1, Depth: 2, Layers: 2},
		"this one is 1D":       {Format: "depth16unorm", Width: 1},
		"has one mip level":    {Format: "r8unorm", Width: 4, Levels: 2},
		"3 mip levels at most": {Format: "r8unorm", Width: 7, Height: 1, Levels: 4},
		"bytes is over":        {Format: "rgba32float", Width: 8192, Height: 8192, Layers: 256},
	} {
		_, err := f.NewTexture(desc)
		ExpectError(t, err, want)
	}

	plain, released := f.texture(square("r32float", 2)), f.texture(square("r32float", 2))
	stack := f.texture(jit.TextureDesc{Format: "r32float", Width: 2, Height: 2, Layers: 7, Levels: 2})
	f.Check(released.Release())
	k := f.Kernel(halve)
	for want, pair := range map[string][2]any{
		"needs a *jit.Texture":    {f.Buffer(16), plain},
		"no texture":              {(*jit.Texture)(nil), plain},
		"make one with":           {new(jit.Texture).Level(0), plain},
		"another device":          {other.texture(square("r32float", 2)), plain},
		"a texture was used":      {released, plain},
		"format is r32uint":       {f.texture(square("r32uint", 2)), plain},
		"format is rgba8unorm":    {plain, f.texture(square("rgba8unorm", 2))},
		"the texture is 1d":       {f.texture(jit.TextureDesc{Format: "r32float", Width: 2}), plain},
		"choose one with Layer":   {stack, plain},
		"choose it with Level":    {plain, stack.Layer(0)},
		"among the texture's 7":   {stack.Layer(7).Level(0), plain},
		"among the texture's 2":   {stack.Levels(1, -1), plain},
		"share a level and layer": {stack.Layer(3), stack.Layer(3).Level(1)},
	} {
		ExpectError(t, f.launch(k, jit.Groups(1), jit.Args{"source": pair[0], "half": pair[1]}), want)
	}

	// The pairing of the texture with the sampler is seen through a call.
	gather := f.Kernel(withHandles("o[0] = first(t, s);", "t: texture_cube<u32>", "s: sampler") +
		"fn first(a: texture_cube<u32>, b: sampler) -> f32 { return f32(textureGather(0, a, b, vec3(1.0)).x); }")
	cube := f.texture(jit.TextureDesc{Format: "r8uint", Width: 1, Height: 1, Layers: 6})
	for want, change := range map[string]jit.Args{
		"must be nearest":     {"s": jit.Sampler{Filter: jit.Linear}},
		"doesn't exist":       {"s": jit.Sampler{V: 9}},
		"needs Compare":       {"s": jit.Sampler{Compare: jit.Less}},
		"needs a jit.Sampler": {"s": cube},
		"needs a buffer":      {"o": cube},
		"takes six":           {"t": cube.Layers(0, 5)},
		"has 7 layers":        {"t": stack.Layers(0, 6)},
		"are square":          {"t": f.texture(jit.TextureDesc{Format: "r8uint", Width: 2, Height: 1, Layers: 6})},
	} {
		args := jit.Args{"o": f.Buffer(4), "t": cube, "s": jit.Sampler{}}
		maps.Copy(args, change)
		ExpectError(t, f.launch(gather, jit.Groups(1), args), want)
	}

	_, readErr := jit.ReadTexture[byte](t.Context(), released)
	_, imageErr := jit.ReadImage(t.Context(), f.texture(square("r32sint", 1)))
	_, uploadErr := jit.UploadImage(f.Device, (*image.Gray)(nil))
	_, limitErr := f.Compile(t.Context(), f.Parse(withHandles("_ = a; _ = b; _ = c; _ = d; _ = e;", strings.Split(strings.ReplaceAll(
		"a: T;b: T;c: T;d: T;e: T", "T", "texture_storage_2d<r32float, write>"), ";")...)), prewgsl.Variant{})
	for want, err := range map[string]error{
		"has 4 values of float32, not 3": jit.WriteTexture(plain, []float32{1, 2, 3}),
		"is a float32 in Go":             jit.WriteTexture(plain, []uint32{1, 2, 3, 4}),
		"choose one with Level":          jit.WriteTexture(stack, []byte{}),
		"the image is 1×1":               jit.WriteImage(plain, image.NewGray(image.Rect(0, 0, 1, 1))),
		"after its release":              released.Release(),
		"a texture was":                  readErr,
		"not the colours":                imageErr,
		"nil or empty":                   uploadErr,
		"limit of 4 storage textures":    limitErr,
	} {
		ExpectError(t, err, want)
	}
	f.Check(f.Wait(t.Context()))
}

func TestTuningComparesTextures(t *testing.T) {
	f := New(t, jit.Options{})
	template := f.Parse(`//#param STEP 1 tune 2
@group(0) @binding(0) var t: texture_storage_2d<r32float, read_write>;
@compute @workgroup_size(1) fn main() { textureStore(t, vec2(0, 0), textureLoad(t, vec2(0, 0)) + STEP); }`)
	texture := filled[float32](f, square("r32float", 1), 5)
	result, err := f.Tune(t.Context(), template, prewgsl.Variant{}, jit.TuneJob{
		Launch: func(b *jit.Batch, k *jit.Kernel, _ prewgsl.Variant) {
			b.Dispatch(k, jit.Groups(1), jit.Args{"t": texture})
		},
	})
	f.Check(err)
	ExpectError(t, result.Trials[1].Err, "t differs")
	expectTexels[float32](f, texture, 5)
}
