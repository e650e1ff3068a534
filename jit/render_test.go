//go:build cgo

package jit_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/jittest"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// must returns a value that the test can't go on without.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func adopted(t *testing.T) (jittest.Fixture, *wgpu.Device) {
	t.Helper()
	must(jit.Adapters("builtin")) // This keeps Mesa's notices off stderr.
	instance := wgpu.CreateInstance(nil)
	t.Cleanup(instance.Release)
	adapter := must(instance.RequestAdapter(nil))
	t.Cleanup(adapter.Release)
	device := must(adapter.RequestDevice(nil))
	t.Cleanup(device.Release)
	dev := must(jit.Adopt(adapter, device, jit.Options{CacheDir: t.TempDir()}))
	t.Cleanup(func() { _ = dev.Close() })
	return jittest.Fixture{Device: dev, T: t}, device
}

func ownTexture(device *wgpu.Device, format wgpu.TextureFormat, samples uint32, usage wgpu.TextureUsage) *wgpu.Texture {
	return must(device.CreateTexture(&wgpu.TextureDescriptor{
		Usage: usage, Dimension: wgpu.TextureDimension2D, Size: wgpu.Extent3D{Width: 2, Height: 2, DepthOrArrayLayers: 1},
		Format: format, MipLevelCount: 1, SampleCount: samples,
	}))
}

// The built-in runtime takes neither f16, nor an override, nor a const in a function.
const sprite = `enable f16;
override brightness = 1.0;
struct Corner { @location(3) position: vec2<f32>, @builtin(vertex_index) index: u32, @location(1) shade: u32 }
struct Varying { @builtin(position) position: vec4<f32>, @location(0) shade: f16 }
@group(1) @binding(2) var<uniform> tint: vec4<f32>;
@group(2) @binding(0) var picture: texture_2d<f32>;
@group(2) @binding(1) var blend: sampler;
@vertex fn place(corner: Corner) -> Varying {
    const depth = 0;
    return Varying(vec4(corner.position, depth, tint.a), f16(corner.shade) / 4);
}
@fragment fn paint(in: Varying) -> @location(0) vec4<f32> { return tint * f32(in.shade) * brightness; }
@fragment fn mix() -> @location(0) vec4<f32> { return textureSample(picture, blend, vec2(0.5)); }`

func TestAProgramRendersWithAShader(t *testing.T) {
	f, device := adopted(t)
	dev, ctx, template, variant := f.Device, t.Context(), f.Parse(sprite), prewgsl.Variant{}
	stopOn := f.Check

	shader, err := dev.Shader(ctx, template, variant, jit.Override("brightness", 0.8))
	stopOn(err)
	groups, err := shader.BindGroupLayouts("place", "paint")
	stopOn(err)
	vertices, err := shader.VertexLayout("place")
	stopOn(err)
	vertex := wgpu.VertexState{Module: shader.Module, EntryPoint: shader.EntryPoint("place"), Buffers: []wgpu.VertexBufferLayout{vertices}}

	if again := must(dev.Shader(ctx, template, variant, jit.Override("brightness", 0.8))); again != shader || len(groups) != 2 {
		t.Fatalf("got %d groups, and the same module again: %v", len(groups), again == shader)
	}
	layouts := []*wgpu.BindGroupLayout{must(device.CreateBindGroupLayout(&groups[0])), must(device.CreateBindGroupLayout(&groups[1]))}
	pipeline := must(device.CreateRenderPipeline(&wgpu.RenderPipelineDescriptor{
		Layout: must(device.CreatePipelineLayout(&wgpu.PipelineLayoutDescriptor{BindGroupLayouts: layouts})), Vertex: vertex,
		Fragment: &wgpu.FragmentState{
			Module: shader.Module, EntryPoint: shader.EntryPoint("paint"),
			Targets: []wgpu.ColorTargetState{{Format: wgpu.TextureFormatRGBA8Unorm, WriteMask: wgpu.ColorWriteMaskAll}},
		},
		Primitive:   wgpu.PrimitiveState{Topology: wgpu.PrimitiveTopologyTriangleList},
		Multisample: wgpu.MultisampleState{Count: 4, Mask: 0xf},
	}))
	type corner struct {
		position [2]float32
		shade    uint32
	}
	buffer := func(data []byte, usage wgpu.BufferUsage) *wgpu.Buffer {
		return must(device.CreateBufferInit(&wgpu.BufferInitDescriptor{Contents: data, Usage: usage}))
	}
	corners := buffer(wgpu.ToBytes([]corner{{[2]float32{-1, -1}, 2}, {[2]float32{3, -1}, 2}, {[2]float32{-1, 3}, 2}}), wgpu.BufferUsageVertex)
	tint := wgpu.BindGroupEntry{Binding: 2, Buffer: buffer(wgpu.ToBytes([]float32{1, 0.5, 0, 1}), wgpu.BufferUsageUniform), Size: 16}
	samples := ownTexture(device, wgpu.TextureFormatRGBA8Unorm, 4, wgpu.TextureUsageRenderAttachment|wgpu.TextureUsageTextureBinding)
	resolved := ownTexture(device, wgpu.TextureFormatRGBA8Unorm, 1, wgpu.TextureUsageRenderAttachment|wgpu.TextureUsageCopySrc)

	encoder := must(device.CreateCommandEncoder(nil))
	pass := encoder.BeginRenderPass(&wgpu.RenderPassDescriptor{ColorAttachments: []wgpu.RenderPassColorAttachment{{
		View: must(samples.CreateView(nil)), ResolveTarget: must(resolved.CreateView(nil)), LoadOp: wgpu.LoadOpClear, StoreOp: wgpu.StoreOpStore,
	}}})
	pass.SetPipeline(pipeline)
	pass.SetBindGroup(0, must(device.CreateBindGroup(&wgpu.BindGroupDescriptor{Layout: layouts[0]})), nil)
	pass.SetBindGroup(1, must(device.CreateBindGroup(&wgpu.BindGroupDescriptor{Layout: layouts[1], Entries: []wgpu.BindGroupEntry{tint}})), nil)
	pass.SetVertexBuffer(0, corners, 0, wgpu.WholeSize)
	pass.Draw(3, 1, 0, 0)
	f.Check(pass.End())
	pass.Release()
	device.GetQueue().Submit(must(encoder.Finish(nil)))

	if got, want := must(jit.ReadTexture[byte](ctx, must(dev.AdoptTexture(resolved)))), slices.Repeat([]byte{102, 51, 0, 102}, 4); !slices.Equal(got, want) {
		t.Errorf("rendered %v, want %v", got, want)
	}
	o, b := f.Buffer(4), dev.Batch()
	b.Dispatch(f.Kernel(`@group(0) @binding(0) var t: texture_multisampled_2d<f32>;
@group(0) @binding(1) var<storage, read_write> o: u32;
@compute @workgroup_size(1) fn main() { o = u32(round(255 * textureLoad(t, vec2(1, 1), 3u).g)); }`),
		jit.Groups(1), jit.Args{"t": must(dev.AdoptTexture(samples)), "o": o})
	f.Check(b.Submit())
	f.ExpectWord(o, 51)
}

func TestLayoutsOfAShader(t *testing.T) {
	f, _ := adopted(t)
	shader := must(f.Shader(t.Context(), f.Parse(sprite), prewgsl.Variant{}))
	both := wgpu.ShaderStageVertex | wgpu.ShaderStageFragment
	wantGroups := []wgpu.BindGroupLayoutDescriptor{{}, {Entries: []wgpu.BindGroupLayoutEntry{
		{Binding: 2, Visibility: both, Buffer: wgpu.BufferBindingLayout{Type: wgpu.BufferBindingTypeUniform, MinBindingSize: 16}},
	}}, {Entries: []wgpu.BindGroupLayoutEntry{
		{Visibility: wgpu.ShaderStageFragment, Texture: wgpu.TextureBindingLayout{SampleType: wgpu.TextureSampleTypeFloat, ViewDimension: wgpu.TextureViewDimension2D}},
		{Binding: 1, Visibility: wgpu.ShaderStageFragment, Sampler: wgpu.SamplerBindingLayout{Type: wgpu.SamplerBindingTypeFiltering}},
	}}}
	if got := must(shader.BindGroupLayouts()); !reflect.DeepEqual(got, wantGroups) {
		t.Errorf("got %+v, want %+v", got, wantGroups)
	}
	want := wgpu.VertexBufferLayout{ArrayStride: 12, StepMode: wgpu.VertexStepModeVertex, Attributes: []wgpu.VertexAttribute{
		{Format: wgpu.VertexFormatUint32, ShaderLocation: 1}, {Format: wgpu.VertexFormatFloat32x2, Offset: 4, ShaderLocation: 3},
	}}
	if got := must(shader.VertexLayout("place", "shade", "position")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMisusedRenderingIsAnError(t *testing.T) {
	f, device := adopted(t)
	_, other := adopted(t)
	ctx, second := t.Context(), func(_ any, err error) error { return err }
	shader := must(f.Shader(ctx, f.Parse(sprite), prewgsl.Variant{}))
	own := ownTexture(device, wgpu.TextureFormatR32Float, 1, wgpu.TextureUsageRenderAttachment)
	texture := must(f.AdoptTexture(own))
	bind := func(typ string) error {
		b := f.Batch()
		b.Dispatch(f.Kernel("@group(0) @binding(0) var t: "+typ+"; @compute @workgroup_size(1) fn main() { _ = t; }"), jit.Groups(1), jit.Args{"t": texture})
		return b.Submit()
	}
	for want, err := range map[string]error{
		"only a device from jit.Adopt": second(jittest.New(t, jit.Options{}).Shader(ctx, f.Parse(sprite), prewgsl.Variant{})),
		"no template":                  second(f.Shader(ctx, nil, prewgsl.Variant{})),
		"test.wgsl:3":                  second(f.Shader(ctx, f.Parse("#define X y\n\n@fragment fn f() { _ = X; }"), prewgsl.Variant{})),
		"test.wgsl:2":                  second(f.Shader(ctx, f.Parse("#define T texture_storage_2d<rg11b10ufloat, write>\n@group(0) @binding(0) var t: T;\n@fragment fn f() { _ = t; }"), prewgsl.Variant{})),
		`no entry point "draw"`:        second(shader.BindGroupLayouts("draw")),
		"reads no vertices":            second(shader.VertexLayout("paint")),
		`named "index"`:                second(shader.VertexLayout("place", "index")),
		"no texture to adopt":          second(f.AdoptTexture(nil)),
		"adopted already":              second(f.AdoptTexture(own)),
		"another device":               second(f.AdoptTexture(ownTexture(other, wgpu.TextureFormatR32Float, 1, wgpu.TextureUsageCopySrc))),
		"only uncompressed":            second(f.AdoptTexture(ownTexture(device, wgpu.TextureFormatStencil8, 1, wgpu.TextureUsageCopySrc))),
		"lacks CopySrc":                second(jit.ReadImage(ctx, texture)),
		"lacks CopyDst":                jit.WriteTexture(texture, make([]float32, 4)),
		"lacks TextureBinding":         bind("texture_2d<f32>"),
		"left the usage out":           bind("texture_storage_2d<r32float, write>"),
		"one sample a texel":           bind("texture_multisampled_2d<f32>"),
	} {
		jittest.ExpectError(t, err, want)
	}
	if f.Check(texture.Release()); own.GetWidth() != 2 {
		t.Error("the program's texture changed")
	}
}
