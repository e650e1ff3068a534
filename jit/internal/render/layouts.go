//go:build cgo

package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/builtin"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/slots"
)

func findEntry(m *wgsl.Module, name string) (*wgsl.EntryPoint, error) {
	var names []string
	for _, e := range m.EntryPoints {
		if names = append(names, e.Name); e.Name == name {
			return e, nil
		}
	}
	return nil, fmt.Errorf("the shader has no entry point %q, only %q", name, names)
}

var stages = map[string]wgpu.ShaderStage{"vertex": wgpu.ShaderStageVertex, "fragment": wgpu.ShaderStageFragment, "compute": wgpu.ShaderStageCompute}

// BindGroups returns a layout for each group up to the last that the entry points use. No names mean all.
func BindGroups(m *wgsl.Module, names []string) ([]wgpu.BindGroupLayoutDescriptor, error) {
	entries := m.EntryPoints
	if len(names) > 0 {
		entries = nil
	}
	for _, name := range names {
		e, err := findEntry(m, name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	var used []*wgsl.Binding
	visibility := map[*wgsl.Binding]wgpu.ShaderStage{}
	for _, e := range entries {
		for _, b := range e.Bindings {
			if visibility[b] == 0 {
				used = append(used, b)
			}
			visibility[b] |= stages[e.Stage]
		}
	}
	bySlot := func(a, b *wgsl.Binding) int { return cmp.Or(a.Group-b.Group, a.Index-b.Index) }
	slices.SortStableFunc(used, bySlot)

	var groups []wgpu.BindGroupLayoutDescriptor
	sampling := slots.FindSampling(m, entries...)
	for i, b := range used {
		slot, err := sampling.Of(b)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", b.Name, err)
		case b.Group >= maxGroups:
			return nil, fmt.Errorf("%s is in group %d, and no device has more than %d groups", b.Name, b.Group, maxGroups)
		case i > 0 && bySlot(used[i-1], b) == 0:
			return nil, fmt.Errorf("%s and %s are both at @group(%d) @binding(%d): name the entry points of one pipeline", used[i-1].Name, b.Name, b.Group, b.Index)
		}
		groups = append(groups, make([]wgpu.BindGroupLayoutDescriptor, b.Group+1-len(groups))...)
		groups[b.Group].Entries = append(groups[b.Group].Entries, layoutEntry(b, slot, visibility[b]))
	}
	return groups, nil
}

// maxGroups is the most that wgpu allows on any adapter.
const maxGroups = 8

var bufferTypes = map[driver.SlotKind]wgpu.BufferBindingType{
	driver.Uniform: wgpu.BufferBindingTypeUniform, driver.ReadOnly: wgpu.BufferBindingTypeReadOnlyStorage, driver.ReadWrite: wgpu.BufferBindingTypeStorage,
}

// layoutEntry relies on the driver's values being in the order of webgpu.h.
func layoutEntry(b *wgsl.Binding, s driver.Slot, visibility wgpu.ShaderStage) wgpu.BindGroupLayoutEntry {
	entry, dimension := wgpu.BindGroupLayoutEntry{Binding: s.Binding, Visibility: visibility}, wgpu.TextureViewDimension(s.Dimension)
	switch {
	case s.Kind.IsBuffer():
		entry.Buffer = wgpu.BufferBindingLayout{Type: bufferTypes[s.Kind], MinBindingSize: uint64(b.Type.Size()+3) &^ 3}
	case s.Kind.IsSampler():
		entry.Sampler.Type = wgpu.SamplerBindingTypeFiltering + wgpu.SamplerBindingType(s.Kind-driver.FilteringSampler)
	case s.Kind == driver.SampledTexture:
		sampleType := wgpu.TextureSampleTypeFloat + wgpu.TextureSampleType(s.SampleType)
		entry.Texture = wgpu.TextureBindingLayout{SampleType: sampleType, ViewDimension: dimension, Multisampled: s.Multisampled}
	default:
		access := wgpu.StorageTextureAccessWriteOnly + wgpu.StorageTextureAccess(s.Kind-driver.WriteOnlyTexture)
		entry.StorageTexture = wgpu.StorageTextureBindingLayout{Access: access, Format: builtin.TextureFormat(s.Format), ViewDimension: dimension}
	}
	return entry
}

// vertexFormats has the format for one to four numbers of each kind. WebGPU has no one or three f16.
var vertexFormats = map[wgsl.Kind][4]wgpu.VertexFormat{
	wgsl.F32: {wgpu.VertexFormatFloat32, wgpu.VertexFormatFloat32x2, wgpu.VertexFormatFloat32x3, wgpu.VertexFormatFloat32x4},
	wgsl.U32: {wgpu.VertexFormatUint32, wgpu.VertexFormatUint32x2, wgpu.VertexFormatUint32x3, wgpu.VertexFormatUint32x4},
	wgsl.I32: {wgpu.VertexFormatSint32, wgpu.VertexFormatSint32x2, wgpu.VertexFormatSint32x3, wgpu.VertexFormatSint32x4},
	wgsl.F16: {1: wgpu.VertexFormatFloat16x2, 3: wgpu.VertexFormatFloat16x4},
}

// Vertices returns the layout of a buffer that has the named inputs without gaps. No names mean all,
// in the order of the source.
func Vertices(m *wgsl.Module, entry string, names []string) (layout wgpu.VertexBufferLayout, err error) {
	e, err := findEntry(m, entry)
	if err != nil {
		return layout, err
	}
	if e.Stage != "vertex" {
		return layout, fmt.Errorf("%s is a %s entry point, which reads no vertices", entry, e.Stage)
	}
	all := slices.DeleteFunc(slices.Clone(e.Inputs), func(p wgsl.Port) bool { return p.Location < 0 })
	chosen := all
	if len(names) > 0 {
		chosen = nil
	}
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(all), func(p wgsl.Port) bool { return p.Name != name })
		if len(matches) != 1 {
			return layout, fmt.Errorf("%s has %d inputs with a @location that are named %q", entry, len(matches), name)
		}
		chosen = append(chosen, matches[0])
	}
	layout.StepMode = wgpu.VertexStepModeVertex
	for _, input := range chosen {
		scalar, count := input.Type, 1
		if scalar.Kind == wgsl.Vector {
			scalar, count = scalar.Elem, scalar.Count
		}
		format := vertexFormats[scalar.Kind][count-1]
		if format == wgpu.VertexFormatUndefined {
			return wgpu.VertexBufferLayout{}, fmt.Errorf("%s is %s, for which there is no vertex format", input.Name, input.Type)
		}
		layout.Attributes = append(layout.Attributes, wgpu.VertexAttribute{Format: format, Offset: layout.ArrayStride, ShaderLocation: uint32(input.Location)})
		layout.ArrayStride += uint64(input.Type.Size())
	}
	return layout, nil
}
