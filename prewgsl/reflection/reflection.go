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
	// WorkgroupMemory is what its workgroup variables count for against a device's limit.
	WorkgroupMemory int `json:"workgroup_memory"`
	// Bindings are the resources that it uses, itself or through calls, sorted by group and binding.
	Bindings []*Binding `json:"bindings"`
	// Offset is where it is declared in the expanded code. Source.Diagnose in package prewgsl takes it.
	Offset int `json:"-"`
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
	// Offset is where it is declared in the expanded code. Source.Diagnose in package prewgsl takes it.
	Offset int `json:"-"`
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
