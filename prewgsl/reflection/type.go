package reflection

// Type is a WGSL type with its layout in memory. Within one [Shader], equal types are the same pointer.
type Type struct {
	Kind Kind
	// Name spells the type in WGSL with aliases resolved, as in "array<vec3<f32>, 4>" or "Params".
	Name string
	// Size counts one element of a runtime-sized array. Size and Align are 0 for a type that has
	// no known layout: a texture, a sampler, an Other, and whatever holds one, whose strides and
	// offsets are then 0 too.
	Size, Align int
	// Elem is what a vector, an array or an atomic holds. A matrix's Elem is its column.
	Elem *Type
	// Count is the number of elements or columns. It is 0 for a runtime-sized array.
	Count int
	// Stride is the distance between the elements of a vector or an array, or the columns of a matrix.
	Stride int
	// Fields are the members of a struct.
	Fields []Field
}

// String returns the type's name.
func (t *Type) String() string { return t.Name }

// Field is a member of a struct.
type Field struct {
	Name   string `json:"name"`
	Type   *Type  `json:"type"`
	Offset int    `json:"offset"`
}

// Kind is the sort of a [Type].
type Kind string

// The kinds of type.
const (
	Bool    Kind = "bool"
	I32     Kind = "i32"
	U32     Kind = "u32"
	F32     Kind = "f32"
	F16     Kind = "f16"
	Vector  Kind = "vector"
	Matrix  Kind = "matrix"
	Array   Kind = "array"
	Struct  Kind = "struct"
	Atomic  Kind = "atomic"
	Texture Kind = "texture"
	Sampler Kind = "sampler"
	Other   Kind = "other" // a type from an extension, whose layout is not known
)
