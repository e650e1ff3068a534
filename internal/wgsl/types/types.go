// Package types describes the types of WGSL and how they are laid out in memory. The rules for size,
// alignment and stride stand only here.
package types

import (
	"fmt"
	"strings"
)

// Kind is the sort of a type.
type Kind uint8

// The kinds of type. The scalars are in the order in which an abstract number prefers them.
const (
	// Unknown is a type that isn't modelled, or that of a invalid expression.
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

// Type is a WGSL type. Within a Module, equal types are the same pointer.
type Type struct {
	Kind Kind
	// Elem is what a vector, array, atomic or pointer holds. A matrix's is its column.
	Elem *Type
	// Count is the number of elements or columns, and 0 for a runtime-sized array.
	Count  int
	Fields []Field
	// Name is a struct's name, or the spelling of a scalar, texture, sampler or subgroup matrix.
	Name string

	size, align int
	depth       int
	traits      Traits
	Scalar      *Type          // the innermost element; nil for a struct
	Space       AddressSpace   // of a pointer
	Access      AccessMode     // of a pointer or storage texture
	Family      string         // of a sampler, or of a texture: its name between "texture_" and "<"
	concrete    *Type          // of an abstract struct
	Format      string         // of a storage texture
	end         int            // of a struct: where its last member ends
	fieldIndex  map[string]int // of a struct with many fields: each one's place, from 1
}

// Field is a member of a struct.
type Field struct {
	Name   string
	Offset int // in bytes
	Type   *Type
}

// Traits pass from an element or member to the type that holds it.
type Traits uint16

const (
	HoldsAbstract Traits = 1 << iota
	HoldsBool
	HoldsF16
	HoldsAtomic
	holdsUnknown
	RuntimeSized
	OverrideSized
	Opaque       // a pointer, texture or sampler
	Unpadded     // short of the padding that older runtimes want in a uniform buffer
	Overaligned  // by an @align
	ManyElements // an array of maxElements or more
)

type AddressSpace uint8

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

func (s AddressSpace) DefaultAccess() AccessMode {
	if s == FunctionSpace || s == PrivateSpace || s == WorkgroupSpace || s == PixelLocalSpace {
		return ReadWrite
	}
	return Readable
}

type AccessMode uint8

const (
	Readable AccessMode = 1 << iota
	Writable
	ReadWrite = Readable | Writable
)

var accessNames = []string{"", "read", "write", "read_write"}

func (a AccessMode) String() string { return accessNames[a] }

var (
	UnknownType       = &Type{Name: "unknown", size: 4, align: 4, traits: holdsUnknown}
	AbstractIntType   = newScalar(AbstractInt, "abstract-int", 4, HoldsAbstract)
	AbstractFloatType = newScalar(AbstractFloat, "abstract-float", 4, HoldsAbstract)
	I32Type           = newScalar(I32, "i32", 4, 0)
	U32Type           = newScalar(U32, "u32", 4, 0)
	F32Type           = newScalar(F32, "f32", 4, 0)
	F16Type           = newScalar(F16, "f16", 2, HoldsF16)
	BoolType          = newScalar(Bool, "bool", 4, HoldsBool)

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

// VectorOf gives the scalar itself for a width of 1.
func VectorOf(scalar *Type, width int) *Type { return shapedTypes[scalar.Kind][1][width] }

// MatrixOf gives a vector for one column, and the scalar itself if there is also one row.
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
func (t *Type) String() string { return t.Spell(func(leaf *Type) string { return leaf.Name }) }

// Spell writes the type, leaving the types that have a name to the caller.
func (t *Type) Spell(named func(*Type) string) string {
	switch t.Kind {
	case Vector:
		return fmt.Sprintf("vec%d<%s>", t.Count, named(t.Scalar))
	case Matrix:
		return fmt.Sprintf("mat%dx%d<%s>", t.Count, t.Elem.Count, named(t.Scalar))
	case Atomic:
		return "atomic<" + t.Elem.Spell(named) + ">"
	case Array:
		if t.Count == 0 {
			return "array<" + t.Elem.Spell(named) + ">"
		}
		return fmt.Sprintf("array<%s, %d>", t.Elem.Spell(named), t.Count)
	case Pointer:
		if t.Space == StorageSpace {
			return fmt.Sprintf("ptr<storage, %s, %s>", t.Elem.Spell(named), t.Access)
		}
		return fmt.Sprintf("ptr<%s, %s>", t.Space, t.Elem.Spell(named))
	}
	return named(t)
}

func (t *Type) Has(some Traits) bool { return t.traits&some != 0 }
func (t *Type) IsUnknown() bool      { return t.Has(holdsUnknown) }
func (t *Type) IsScalar() bool       { return t.Kind >= AbstractInt && t.Kind <= Bool }
func (t *Type) IsInteger() bool      { return t.Kind >= AbstractInt && t.Kind <= U32 }
func (t *Type) IsFloat() bool        { return t.Kind >= AbstractFloat && t.Kind <= F16 }
func (t *Type) IsIndexable() bool    { return t.Kind >= Vector && t.Kind <= Array }
func (t *Type) IsHandle() bool       { return t.Kind == Sampler || t.Kind == Texture }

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

func (t *Type) Part(i int) *Type {
	if t.Kind == Struct {
		return t.Fields[i].Type
	}
	return t.Elem
}

// Converts says whether WGSL turns one type into the other without being asked.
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

// Common is the type that both convert to, or nil. A nil a stands for no type yet.
func Common(a, b *Type) *Type {
	switch {
	case a == nil || Converts(a, b):
		return b
	case Converts(b, a):
		return a
	}
	return nil
}

func (t *Type) IsBuiltinStruct() bool { return t.Kind == Struct && strings.HasPrefix(t.Name, "__") }

// WithScalar is a scalar, vector or matrix of the same shape as t.
func WithScalar(t, scalar *Type) *Type {
	if t.Kind == Matrix {
		return MatrixOf(scalar, t.Count, t.Elem.Count)
	}
	return VectorOf(scalar, t.Width())
}

// IsConversion says that the types have the same shape, so that one constructs the other.
func IsConversion(from, to *Type) bool {
	if to.Kind == Matrix {
		return from.Kind == Matrix && WithScalar(from, to.Scalar) == to
	}
	return to.Width() > 0 && from.Width() == to.Width()
}

func Pointee(t *Type) *Type {
	if t.Kind == Pointer {
		return t.Elem
	}
	return t
}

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

// ComponentIndex is the place of a swizzle's letter i, or -1.
func ComponentIndex(swizzle string, i int) int {
	if strings.IndexByte("xyzw", swizzle[0]) >= 0 {
		return strings.IndexByte("xyzw", swizzle[i])
	}
	return strings.IndexByte("rgba", swizzle[i])
}

// Depth is how deeply other types are nested in t.
func (t *Type) Depth() int { return t.depth }
