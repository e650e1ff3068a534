// Package types describes the types of WGSL and how they are laid out in memory. The rules for size,
// alignment and stride stand only here.
package types

import (
	"fmt"
	"strings"
)

// Kind is the sort of a type.
type Kind uint8

// These are the kinds of type. The scalars are in the order in which an abstract number prefers them.
const (
	// Unknown is a type that isn't modelled, or that of an invalid expression.
	Unknown Kind = iota
	AbstractInt
	I32
	U32
	AbstractFloat
	F32
	F16
	Bool
	Vector
	Matrix
	Array
	Struct
	Atomic
	Pointer
	Sampler
	Texture
	SubgroupMatrix
)

// Type is a WGSL type. Within one shader, equal types are the same pointer.
type Type struct {
	Kind Kind
	// Elem is what a vector, array, atomic or pointer holds. For a matrix it is the type of a column.
	Elem *Type
	// Count is the number of elements or columns, and 0 for a runtime-sized array.
	Count  int
	Fields []Field
	// Name is a struct's name, or the spelling of a scalar, texture, sampler or subgroup matrix.
	Name string
	// Scalar is the innermost element, or what a texture's texels are read as. It is nil for a struct.
	Scalar *Type
	// Space is set for a pointer, and Access for a pointer or a storage texture.
	Space  AddressSpace
	Access AccessMode
	// Family is a sampler's name, or the part of a texture's name between "texture_" and "<".
	Family string
	// Format is the texel format of a storage texture.
	Format string

	size, align int
	depth       int
	traits      Traits
	concrete    *Type          // what an abstract struct converts to
	sizer       string         // how the source spells a count that awaits the values of overrides
	end         int            // where a struct's last member ends
	fieldIndex  map[string]int // for a struct with many members, the place of each, counted from 1
}

// Field is a member of a struct.
type Field struct {
	Name   string
	Offset int // in bytes
	Type   *Type
}

// Traits are properties that pass from an element or member to every type that holds it.
type Traits uint16

// These are the traits.
const (
	HoldsAbstract Traits = 1 << iota
	HoldsBool
	HoldsF16
	HoldsAtomic
	HoldsArray
	HoldsSubgroupMatrix
	holdsUnknown
	RuntimeSized
	OverrideSized
	Opaque       // It is a pointer, texture or sampler.
	Unpadded     // It lacks the padding that older runtimes want in a uniform buffer.
	Overaligned  // An @align has raised its alignment.
	ManyElements // It is an array that is too long for any memory but storage.
)

// AddressSpace is the sort of memory that a variable is in.
type AddressSpace uint8

// These are the address spaces. Textures and samplers are in HandleSpace, which a shader can't name.
const (
	NoSpace AddressSpace = iota
	FunctionSpace
	PrivateSpace
	WorkgroupSpace
	UniformSpace
	StorageSpace
	ImmediateSpace
	PixelLocalSpace
	HandleSpace
)

var spaceNames = []string{"", "function", "private", "workgroup", "uniform", "storage", "immediate", "pixel_local", "handle"}

func (s AddressSpace) String() string { return spaceNames[s] }

// DefaultAccess is the access mode of a variable or pointer that doesn't give one.
func (s AddressSpace) DefaultAccess() AccessMode {
	if s == FunctionSpace || s == PrivateSpace || s == WorkgroupSpace || s == PixelLocalSpace {
		return ReadWrite
	}
	return Readable
}

// AccessMode says whether memory can be read, written or both.
type AccessMode uint8

// These are the access modes.
const (
	Readable AccessMode = 1 << iota
	Writable
	ReadWrite = Readable | Writable
)

var accessNames = []string{"", "read", "write", "read_write"}

func (a AccessMode) String() string { return accessNames[a] }

// These types are shared by all shaders, as are the vectors and matrices.
var (
	UnknownType       = &Type{Name: "unknown", size: 4, align: 4, traits: holdsUnknown}
	AbstractIntType   = newScalar(AbstractInt, "abstract-int", 4, HoldsAbstract)
	AbstractFloatType = newScalar(AbstractFloat, "abstract-float", 4, HoldsAbstract)
	I32Type           = newScalar(I32, "i32", 4, 0)
	U32Type           = newScalar(U32, "u32", 4, 0)
	F32Type           = newScalar(F32, "f32", 4, 0)
	F16Type           = newScalar(F16, "f16", 2, HoldsF16)
	BoolType          = newScalar(Bool, "bool", 4, HoldsBool)

	// ScalarTypes gives the scalar type of each kind from AbstractInt to Bool.
	ScalarTypes = [...]*Type{nil, AbstractIntType, I32Type, U32Type, AbstractFloatType, F32Type, F16Type, BoolType}
	shapedTypes = newShapedTypes()
)

func newScalar(kind Kind, name string, size int, has Traits) *Type {
	t := &Type{Kind: kind, Name: name, size: size, align: size, traits: has}
	t.Scalar = t
	return t
}

// newShapedTypes makes every vector and matrix, indexed by scalar, columns and rows.
func newShapedTypes() (types [Bool + 1][5][5]*Type) {
	for _, s := range ScalarTypes[1:] {
		types[s.Kind][1][1] = s
		for rows := 2; rows <= 4; rows++ {
			vector := holding(Vector, s, rows)
			vector.size, vector.align = rows*s.size, RoundUp(rows, 2)*s.size
			types[s.Kind][1][rows] = vector
			for columns := 2; columns <= 4; columns++ {
				types[s.Kind][columns][rows] = holding(Matrix, vector, columns)
			}
		}
	}
	return types
}

// holding makes a type of count elements, laid out like an array.
func holding(kind Kind, elem *Type, count int) *Type {
	return &Type{
		Kind: kind, Elem: elem, Count: count,
		size: max(count, 1) * elem.ArrayStride(), align: elem.align,
		depth: elem.depth + 1, traits: elem.traits, Scalar: elem.Scalar,
	}
}

// VectorOf is the vector of a scalar type and a width. For a width of 1 it is the scalar itself.
func VectorOf(scalar *Type, width int) *Type { return shapedTypes[scalar.Kind][1][width] }

// MatrixOf is the matrix of a scalar type and a shape. For one column it is the same as VectorOf.
func MatrixOf(scalar *Type, columns, rows int) *Type { return shapedTypes[scalar.Kind][columns][rows] }

// builtinStruct makes the result type of frexp, modf or atomicCompareExchangeWeak.
func builtinStruct(name, first string, firstType *Type, second string, secondType *Type) *Type {
	return &Type{
		Kind: Struct, Name: name, size: 2 * firstType.align, align: firstType.align,
		traits: firstType.traits | secondType.traits,
		Fields: []Field{{Name: first, Type: firstType}, {Name: second, Type: secondType}},
	}
}

// String spells the type in WGSL.
func (t *Type) String() string { return t.spell(func(leaf *Type) string { return leaf.Name }, true) }

// Spell writes the type in WGSL, and asks named for each scalar, struct or other type that has a Name.
func (t *Type) Spell(named func(*Type) string) string { return t.spell(named, false) }

func (t *Type) spell(named func(*Type) string, showsSizer bool) string {
	switch t.Kind {
	case Vector:
		return fmt.Sprintf("vec%d<%s>", t.Count, named(t.Scalar))
	case Matrix:
		return fmt.Sprintf("mat%dx%d<%s>", t.Count, t.Elem.Count, named(t.Scalar))
	case Atomic:
		return "atomic<" + t.Elem.spell(named, showsSizer) + ">"
	case Array:
		if showsSizer && t.sizer != "" {
			return "array<" + t.Elem.spell(named, showsSizer) + ", " + t.sizer + ">"
		}
		if t.Count == 0 {
			return "array<" + t.Elem.spell(named, showsSizer) + ">"
		}
		return fmt.Sprintf("array<%s, %d>", t.Elem.spell(named, showsSizer), t.Count)
	case Pointer:
		if t.Space == StorageSpace {
			return fmt.Sprintf("ptr<storage, %s, %s>", t.Elem.spell(named, showsSizer), t.Access)
		}
		return fmt.Sprintf("ptr<%s, %s>", t.Space, t.Elem.spell(named, showsSizer))
	}
	return named(t)
}

// Has reports whether the type has any of the traits.
func (t *Type) Has(some Traits) bool { return t.traits&some != 0 }

// IsUnknown reports whether the type is, or holds, one that the checker doesn't know.
func (t *Type) IsUnknown() bool { return t.Has(holdsUnknown) }

// IsScalar reports whether the type is a number or bool.
func (t *Type) IsScalar() bool { return t.Kind >= AbstractInt && t.Kind <= Bool }

// IsInteger reports whether the type is i32, u32 or an abstract integer.
func (t *Type) IsInteger() bool { return t.Kind >= AbstractInt && t.Kind <= U32 }

// IsFloat reports whether the type is f32, f16 or an abstract float.
func (t *Type) IsFloat() bool { return t.Kind >= AbstractFloat && t.Kind <= F16 }

// IsIndexable reports whether the type is a vector, matrix or array.
func (t *Type) IsIndexable() bool { return t.Kind >= Vector && t.Kind <= Array }

// IsHandle reports whether the type is a texture or sampler.
func (t *Type) IsHandle() bool { return t.Kind == Sampler || t.Kind == Texture }

// IsConstructible reports whether a value of the type can be made, loaded, stored and returned.
func (t *Type) IsConstructible() bool {
	return !t.Has(HoldsAtomic | RuntimeSized | OverrideSized | Opaque)
}

// Width is 1 for a scalar, the count of a vector, and otherwise 0.
func (t *Type) Width() int {
	switch {
	case t.IsScalar():
		return 1
	case t.Kind == Vector:
		return t.Count
	}
	return 0
}

// Parts is the number of elements, columns or members.
func (t *Type) Parts() int { return max(t.Count, len(t.Fields)) }

// Part is the type of element, column or member i.
func (t *Type) Part(i int) *Type {
	if t.Kind == Struct {
		return t.Fields[i].Type
	}
	return t.Elem
}

// Converts reports whether WGSL turns a value of one type into the other automatically.
func Converts(from, to *Type) bool {
	switch {
	case from == to || from.IsUnknown() || to.IsUnknown():
		return true
	case from.Kind == AbstractInt:
		return to.Kind > AbstractInt && to.Kind <= F16
	case from.Kind == AbstractFloat:
		return to.IsFloat()
	case !from.Has(HoldsAbstract) || from.Kind != to.Kind:
		return false
	case from.Kind == Struct:
		return from.concrete == to
	}
	return from.Count == to.Count && Converts(from.Elem, to.Elem)
}

// Common is the type that both a and b convert to, or nil if there is none. If a is nil it is b, so that a loop
// can start with no type.
func Common(a, b *Type) *Type {
	switch {
	case a == nil || Converts(a, b):
		return b
	case Converts(b, a):
		return a
	}
	return nil
}

// IsBuiltinStruct reports whether the type is the result of a function such as frexp, which a shader can't name.
func (t *Type) IsBuiltinStruct() bool { return t.Kind == Struct && strings.HasPrefix(t.Name, "__") }

// WithScalar is the scalar, vector or matrix that has the shape of t and another scalar type.
func WithScalar(t, scalar *Type) *Type {
	if t.Kind == Matrix {
		return MatrixOf(scalar, t.Count, t.Elem.Count)
	}
	return VectorOf(scalar, t.Width())
}

// IsConversion reports whether two types have the same shape, so that a constructor converts one to the other.
func IsConversion(from, to *Type) bool {
	if to.Kind == Matrix {
		return from.Kind == Matrix && WithScalar(from, to.Scalar) == to
	}
	return to.Width() > 0 && from.Width() == to.Width()
}

// Pointee is what a pointer type points at. For any other type it is the type itself.
func Pointee(t *Type) *Type {
	if t.Kind == Pointer {
		return t.Elem
	}
	return t
}

// Field is the index of a struct's member, or -1 if it has none of that name.
func (t *Type) Field(name string) int {
	if t.fieldIndex != nil {
		return t.fieldIndex[name] - 1
	}
	for i := range t.Fields {
		if t.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

// ComponentIndex is the component that letter i of a swizzle names, or -1 if the letter is not valid there.
func ComponentIndex(swizzle string, i int) int {
	if strings.IndexByte("xyzw", swizzle[0]) >= 0 {
		return strings.IndexByte("xyzw", swizzle[i])
	}
	return strings.IndexByte("rgba", swizzle[i])
}

// Depth is how deeply other types are nested in t.
func (t *Type) Depth() int { return t.depth }
