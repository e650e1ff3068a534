// Package reflection describes a shader as its host sees it: entry points, bindings, overrides and
// the layout of its types. Template.Reflect in package prewgsl returns these descriptions.
//
// Sizes, alignments and offsets are in bytes. A [Shader] marshals to the JSON that
// "prewgsl reflect --json" prints.
package reflection

// Shader describes one variant's code. Each list is in the order of the source.
type Shader struct {
	EntryPoints []*EntryPoint `json:"entry_points"`
	Bindings    []*Binding    `json:"bindings"` // including those that no entry point uses
	Structs     []*Type       `json:"structs"`
	Overrides   []*Override   `json:"overrides"`
	Enables     []string      `json:"enables"` // the extensions that enable directives name
}

// EntryPoint is a function that a pipeline can start from.
type EntryPoint struct {
	Name  string `json:"name"`
	Stage Stage  `json:"stage"`
	// WorkgroupSize is set for the compute stage. It is computed from the defaults of overrides,
	// and holds 0 where it depends on one that has none.
	WorkgroupSize [3]int `json:"workgroup_size"`
	// WorkgroupMemory is what its workgroup variables count for against a device's limit. An array
	// whose size depends on an override with no default counts as one element.
	WorkgroupMemory int `json:"workgroup_memory"`
	// Bindings are the resources that it uses, itself or through calls, sorted by group and binding.
	Bindings []*Binding `json:"bindings"`
	// Inputs and Outputs are its parameters and its result, with each struct replaced by its members.
	Inputs  []Port `json:"inputs"`
	Outputs []Port `json:"outputs"`
	// Offset is where it is declared in the expanded code. Source.Diagnose in package prewgsl takes it.
	Offset int `json:"-"`
}

// Port is an input or an output of an entry point. It has either a Builtin or a Location.
type Port struct {
	Name        string `json:"name,omitempty"` // empty for a result that is not a struct
	Type        *Type  `json:"type"`
	Builtin     string `json:"builtin,omitempty"` // such as "position"
	Location    *int   `json:"location,omitempty"`
	BlendSource *int   `json:"blend_src,omitempty"` // from @blend_src, or nil
	// Interpolation is "perspective", "linear" or "flat", and Sampling is "center", "centroid",
	// "sample", "first" or "either", with WGSL's defaults filled in. They are set only for a location
	// that passes from the vertex stage to the fragment stage.
	Interpolation string `json:"interpolation,omitempty"`
	Sampling      string `json:"sampling,omitempty"`
	Invariant     bool   `json:"invariant,omitempty"`
}

// Stage is the part of a pipeline that an entry point runs in.
type Stage string

// The stages.
const (
	Compute  Stage = "compute"
	Vertex   Stage = "vertex"
	Fragment Stage = "fragment"
)

// Binding is a resource that the host supplies: a buffer, a texture or a sampler.
type Binding struct {
	Group   int    `json:"group"`
	Binding int    `json:"binding"`
	Name    string `json:"name"`
	Space   Space  `json:"space"`
	// Access is set for buffers and storage textures.
	Access Access `json:"access,omitempty"`
	Type   *Type  `json:"type"`
	// MinSize is the smallest buffer that can be bound, which has room for one element of a
	// runtime-sized array. It is 0 for textures and samplers.
	MinSize int `json:"min_size,omitempty"`
	// Texture is set for a texture, and Sampler for a sampler.
	Texture *TextureLayout `json:"texture,omitempty"`
	Sampler *SamplerLayout `json:"sampler,omitempty"`
	// Offset is where it is declared in the expanded code. Source.Diagnose in package prewgsl takes it.
	Offset int `json:"-"`
}

// TextureLayout is what a bind group layout needs to know of a texture, in WebGPU's words.
type TextureLayout struct {
	// Dimension is "1d", "2d", "2d-array", "3d", "cube" or "cube-array".
	Dimension string `json:"dimension"`
	// SampleType is "float", "sint", "uint" or "depth". The shader's types do not say whether a float
	// texture is filterable, so that is the host's choice.
	SampleType string `json:"sample_type"`
	// Format is the texel format of a storage texture, such as "rgba8unorm". It is empty for any other.
	Format       string `json:"format,omitempty"`
	Multisampled bool   `json:"multisampled,omitempty"`
	External     bool   `json:"external,omitempty"` // it is a texture_external
}

// SamplerLayout is what the shader says of a sampler.
type SamplerLayout struct {
	Comparison bool `json:"comparison"` // it is a sampler_comparison
}

// Space is the address space of a binding.
type Space string

// The address spaces of bindings.
const (
	Storage Space = "storage"
	Uniform Space = "uniform"
	Handle  Space = "handle" // textures and samplers
)

// Access says what a shader can do to a binding.
type Access string

// The access modes.
const (
	Read      Access = "read"
	Write     Access = "write"
	ReadWrite Access = "read_write"
)

// Override is a constant that a pipeline can set.
type Override struct {
	Name       string `json:"name"`
	ID         *int   `json:"id,omitempty"` // from @id, or nil
	Type       *Type  `json:"type"`
	HasDefault bool   `json:"has_default"`
	// Offset is where it is declared in the expanded code. Source.Diagnose in package prewgsl takes it.
	Offset int `json:"-"`
}
