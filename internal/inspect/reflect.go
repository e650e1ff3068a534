package inspect

import (
	"slices"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// ReflectVariant expands, checks and describes a variant. An error points into the template.
func ReflectVariant(v template.Variant) (shader *reflection.Shader, _ error) {
	code, _, err := v.Expand(nil)
	if err != nil {
		return nil, err
	}
	if err := borrow(code, func(m *wgsl.Module) { shader = Reflect(m) }); err != nil {
		return nil, locate(v, err)
	}
	return shader, nil
}

// Reflect describes a module in the public types. The result shares nothing with any other.
func Reflect(m *wgsl.Module) *reflection.Shader {
	r := reflector{types: map[*wgsl.Type]*reflection.Type{}, bindings: map[*wgsl.Binding]*reflection.Binding{}}
	return &reflection.Shader{
		EntryPoints: each(m.EntryPoints, r.entryPoint),
		Bindings:    each(m.Bindings, r.binding),
		Structs:     each(m.Structs, r.typ),
		Overrides:   each(m.Overrides, r.override),
		Enables:     append([]string{}, m.Enables...),
	}
}

// each converts a list. The result is never nil, so that it is an array in JSON.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// A reflector describes each type and binding once, however many places refer to it.
type reflector struct {
	types    map[*wgsl.Type]*reflection.Type
	bindings map[*wgsl.Binding]*reflection.Binding
}

func (r reflector) entryPoint(e *wgsl.EntryPoint) *reflection.EntryPoint {
	entry := &reflection.EntryPoint{
		Name: e.Name, Offset: e.Offset, Stage: reflection.Stage(e.Stage), WorkgroupMemory: e.WorkgroupMemory,
		Bindings: each(e.Bindings, r.binding), Inputs: each(e.Inputs, r.port), Outputs: each(e.Outputs, r.port),
	}
	if entry.Stage == reflection.Compute {
		entry.WorkgroupSize = e.WorkgroupSize
	}
	return entry
}

func (r reflector) port(p wgsl.Port) reflection.Port {
	return reflection.Port{
		Name: p.Name, Type: r.typ(p.Type), Builtin: p.Builtin, Location: unlessNegative(p.Location), BlendSource: unlessNegative(p.BlendSource),
		Interpolation: p.Interpolation, Sampling: p.Sampling, Invariant: p.Invariant,
	}
}

var textureAccess = map[string]reflection.Access{"read-only": reflection.Read, "write-only": reflection.Write, "read-write": reflection.ReadWrite}

func (r reflector) binding(b *wgsl.Binding) *reflection.Binding {
	if known := r.bindings[b]; known != nil {
		return known
	}
	binding := &reflection.Binding{
		Group: b.Group, Binding: b.Index, Name: b.Name, Offset: b.Offset, Space: reflection.Space(b.Space), Type: r.typ(b.Type),
	}
	switch texture := b.Type.Texture(); {
	case texture != nil:
		binding.Access = textureAccess[texture.Access]
		binding.Texture = &reflection.TextureLayout{
			Dimension: texture.Dimension, SampleType: texture.SampleType, Format: texture.Format,
			Multisampled: texture.Multisampled, External: texture.External,
		}
	case b.Type.Kind == wgsl.Sampler:
		binding.Sampler = &reflection.SamplerLayout{Comparison: b.Type.IsComparisonSampler()}
	case binding.Space != reflection.Handle:
		binding.Access, binding.MinSize = reflection.Read, binding.Type.Size
		if b.Writable {
			binding.Access = reflection.ReadWrite
		}
	}
	r.bindings[b] = binding
	return binding
}

func (r reflector) override(o *wgsl.Override) *reflection.Override {
	return &reflection.Override{Name: o.Name, Offset: o.Offset, ID: unlessNegative(o.ID), Type: r.typ(o.Type), HasDefault: o.HasDefault}
}

func unlessNegative(n int) *int {
	if n < 0 {
		return nil
	}
	return &n
}

var kinds = map[wgsl.Kind]reflection.Kind{
	wgsl.Bool: reflection.Bool, wgsl.I32: reflection.I32, wgsl.U32: reflection.U32, wgsl.F32: reflection.F32, wgsl.F16: reflection.F16,
	wgsl.Vector: reflection.Vector, wgsl.Matrix: reflection.Matrix, wgsl.Array: reflection.Array, wgsl.Struct: reflection.Struct,
	wgsl.Atomic: reflection.Atomic, wgsl.Texture: reflection.Texture, wgsl.Sampler: reflection.Sampler,
}

func (r reflector) typ(from *wgsl.Type) *reflection.Type {
	if known := r.types[from]; known != nil {
		return known
	}
	t := &reflection.Type{Kind: kinds[from.Kind], Name: from.String()}
	r.types[from] = t
	switch t.Kind {
	case "":
		t.Kind = reflection.Other
		return t
	case reflection.Texture, reflection.Sampler:
		return t
	case reflection.Vector, reflection.Matrix, reflection.Array:
		t.Elem, t.Count, t.Stride = r.typ(from.Elem), from.Count, from.Stride()
	case reflection.Atomic:
		t.Elem = r.typ(from.Elem)
	case reflection.Struct:
		t.Fields = each(from.Fields, func(f wgsl.Field) reflection.Field {
			return reflection.Field{Name: f.Name, Type: r.typ(f.Type), Offset: f.Offset}
		})
	}
	hasNoLayout := func(f reflection.Field) bool { return f.Type.Align == 0 }
	if t.Elem != nil && t.Elem.Align == 0 || slices.ContainsFunc(t.Fields, hasNoLayout) {
		t.Stride = 0
		for i := range t.Fields {
			t.Fields[i].Offset = 0
		}
		return t
	}
	t.Size, t.Align = from.Size(), from.Align()
	return t
}
