package types

import "strings"

// NewSampler makes the type "sampler" or "sampler_comparison".
func NewSampler(name string) *Type {
	return &Type{Kind: Sampler, Name: name, Family: name, traits: Opaque, align: 1}
}

// NewTexture makes a texture type that has no template arguments, such as that of the family "depth_2d".
func NewTexture(family string) *Type {
	return &Type{Kind: Texture, Name: "texture_" + family, Family: family, traits: Opaque, align: 1}
}

// SampledTexture gives the type of a texture, of a family such as "2d_array", whose texels are read as a scalar type.
func (table *Table) SampledTexture(family string, channel *Type) *Type {
	return table.texture(family, channel.Name, channel, "", 0)
}

// StorageTexture gives the type of a storage texture of a family such as "storage_2d".
func (table *Table) StorageTexture(family, format string, access AccessMode) *Type {
	channel := F32Type
	if strings.HasSuffix(format, "sint") {
		channel = I32Type
	} else if strings.HasSuffix(format, "uint") {
		channel = U32Type
	}
	return table.texture(family, format+", "+access.String(), channel, format, access)
}

func (table *Table) texture(family, arguments string, channel *Type, format string, access AccessMode) *Type {
	name := "texture_" + family + "<" + arguments + ">"
	return table.intern(typeKey{kind: Texture, name: name}, func() *Type {
		return &Type{Kind: Texture, Name: name, Family: family, Scalar: channel, Format: format, Access: access, traits: Opaque, align: 1}
	})
}

// TextureInfo describes a texture type in the words that WebGPU uses for a bind group layout.
type TextureInfo struct {
	// Dimension is "1d", "2d", "2d-array", "3d", "cube" or "cube-array".
	Dimension string
	// SampleType is "float", "sint", "uint" or "depth".
	SampleType string
	// Format is a texel format such as "rgba8unorm", and Access is "read-only", "write-only" or
	// "read-write". Both are empty unless it is a storage texture.
	Format, Access string

	Multisampled, Depth, External bool
}

// Texture describes a texture type. It is nil for any other type.
func (t *Type) Texture() *TextureInfo {
	if t.Kind != Texture {
		return nil
	}
	info := &TextureInfo{
		SampleType: "float", Format: t.Format, Access: [...]string{"", "read-only", "write-only", "read-write"}[t.Access],
	}
	shape := strings.TrimPrefix(t.Family, "storage_")
	shape, info.Depth = strings.CutPrefix(shape, "depth_")
	shape, info.Multisampled = strings.CutPrefix(shape, "multisampled_")
	info.Dimension = strings.ReplaceAll(shape, "_", "-")
	switch {
	case shape == "external":
		info.Dimension, info.External = "2d", true
	case info.Depth:
		info.SampleType = "depth"
	case t.Scalar == I32Type:
		info.SampleType = "sint"
	case t.Scalar == U32Type:
		info.SampleType = "uint"
	}
	return info
}

// IsComparisonSampler reports whether t is sampler_comparison.
func (t *Type) IsComparisonSampler() bool { return t.Kind == Sampler && t.Name == "sampler_comparison" }
