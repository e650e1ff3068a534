package wgsl

import (
	"fmt"
	"math"
)

// Kind is the sort of a type.
type Kind uint8

// The kinds of type. The scalars are in the order in which an abstract number prefers them.
const (
	// Unknown is a type that isn't modelled, or that of a faulty expression.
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
	traits      traits
	scalar      *Type          // the innermost element; nil for a struct
	space       addressSpace   // of a pointer
	access      accessMode     // of a pointer or storage texture
	family      string         // of a sampler, or of a texture: its name between "texture_" and "<"
	concrete    *Type          // of an abstract struct
	fieldIndex  map[string]int // of a struct with many fields: each one's place, from 1
}

// Field is a member of a struct.
type Field struct {
	Name   string
	Offset int // in bytes
	Type   *Type

	io inOut
}

// traits pass from an element or member to the type that holds it.
type traits uint16

const (
	holdsAbstract traits = 1 << iota
	holdsBool
	holdsF16
	holdsAtomic
	holdsUnknown
	runtimeSized
	overrideSized
	opaque       // a pointer, texture or sampler
	unpadded     // short of the padding that older runtimes want in a uniform buffer
	overaligned  // by an @align
	manyElements // an array of maxElements or more
)

const uniformAlignment = 16

type addressSpace uint8

const (
	noSpace addressSpace = iota
	functionSpace
	privateSpace
	workgroupSpace
	uniformSpace
	storageSpace
	immediateSpace
	pixelLocalSpace
	handleSpace
)

var spaceNames = []string{"", "function", "private", "workgroup", "uniform", "storage", "immediate", "pixel_local", "handle"}

func (s addressSpace) String() string { return spaceNames[s] }

func (s addressSpace) defaultAccess() accessMode {
	if s == functionSpace || s == privateSpace || s == workgroupSpace || s == pixelLocalSpace {
		return readWrite
	}
	return readable
}

type accessMode uint8

const (
	readable accessMode = 1 << iota
	writable
	readWrite = readable | writable
)

var accessNames = []string{"", "read", "write", "read_write"}

func (a accessMode) String() string { return accessNames[a] }

var (
	unknownType   = &Type{Name: "unknown", size: 4, align: 4, traits: holdsUnknown}
	abstractInt   = newScalar(AbstractInt, "abstract-int", 4, holdsAbstract)
	abstractFloat = newScalar(AbstractFloat, "abstract-float", 4, holdsAbstract)
	i32Type       = newScalar(I32, "i32", 4, 0)
	u32Type       = newScalar(U32, "u32", 4, 0)
	f32Type       = newScalar(F32, "f32", 4, 0)
	f16Type       = newScalar(F16, "f16", 2, holdsF16)
	boolType      = newScalar(Bool, "bool", 4, holdsBool)

	scalarTypes = [...]*Type{nil, abstractInt, i32Type, u32Type, abstractFloat, f32Type, f16Type, boolType}
	shapedTypes = newShapedTypes()
)

func newScalar(kind Kind, name string, size int, has traits) *Type {
	t := &Type{Kind: kind, Name: name, size: size, align: size, traits: has}
	t.scalar = t
	return t
}

// newShapedTypes makes every vector and matrix, indexed by scalar, columns and rows.
func newShapedTypes() (types [Bool + 1][5][5]*Type) {
	for _, s := range scalarTypes[1:] {
		types[s.Kind][1][1] = s
		for rows := 2; rows <= 4; rows++ {
			vector := holding(Vector, s, rows)
			vector.size, vector.align = rows*s.size, roundUp(rows, 2)*s.size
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
		size: max(count, 1) * roundUp(elem.size, elem.align), align: elem.align,
		depth: elem.depth + 1, traits: elem.traits, scalar: elem.scalar,
	}
}

// vectorOf gives the scalar itself for a width of 1.
func vectorOf(scalar *Type, width int) *Type { return shapedTypes[scalar.Kind][1][width] }

func matrixOf(scalar *Type, columns, rows int) *Type { return shapedTypes[scalar.Kind][columns][rows] }

// builtinStruct makes the result type of frexp, modf or atomicCompareExchangeWeak.
func builtinStruct(name, first string, firstType *Type, second string, secondType *Type) *Type {
	return &Type{
		Kind: Struct, Name: name, size: 2 * firstType.align, align: firstType.align,
		traits: firstType.traits | secondType.traits,
		Fields: []Field{{Name: first, Type: firstType}, {Name: second, Type: secondType}},
	}
}

// maxSize is the most bytes that a type may take.
const maxSize = min(math.MaxUint32, math.MaxInt)

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// Size is the type's size in bytes. A runtime-sized array counts as one element.
func (t *Type) Size() int { return t.size }

// Align is the type's alignment in bytes.
func (t *Type) Align() int { return t.align }

// Stride is the distance in bytes between the elements of an array or vector, or the columns of a
// matrix. For any other type it is the distance between the elements of an array of it.
func (t *Type) Stride() int {
	if t.isIndexable() {
		return roundUp(t.Elem.size, t.Elem.align)
	}
	return roundUp(t.size, t.align)
}

// String spells the type in WGSL.
func (t *Type) String() string { return t.spell(func(leaf *Type) string { return leaf.Name }) }

// spell writes the type, leaving the types that have a name to the caller.
func (t *Type) spell(named func(*Type) string) string {
	switch t.Kind {
	case Vector:
		return fmt.Sprintf("vec%d<%s>", t.Count, named(t.scalar))
	case Matrix:
		return fmt.Sprintf("mat%dx%d<%s>", t.Count, t.Elem.Count, named(t.scalar))
	case Atomic:
		return "atomic<" + t.Elem.spell(named) + ">"
	case Array:
		if t.Count == 0 {
			return "array<" + t.Elem.spell(named) + ">"
		}
		return fmt.Sprintf("array<%s, %d>", t.Elem.spell(named), t.Count)
	case Pointer:
		if t.space == storageSpace {
			return fmt.Sprintf("ptr<storage, %s, %s>", t.Elem.spell(named), t.access)
		}
		return fmt.Sprintf("ptr<%s, %s>", t.space, t.Elem.spell(named))
	}
	return named(t)
}

func (t *Type) has(some traits) bool { return t.traits&some != 0 }
func (t *Type) isUnknown() bool      { return t.has(holdsUnknown) }
func (t *Type) isScalar() bool       { return t.Kind >= AbstractInt && t.Kind <= Bool }
func (t *Type) isInteger() bool      { return t.Kind >= AbstractInt && t.Kind <= U32 }
func (t *Type) isFloat() bool        { return t.Kind >= AbstractFloat && t.Kind <= F16 }
func (t *Type) isIndexable() bool    { return t.Kind >= Vector && t.Kind <= Array }
func (t *Type) isHandle() bool       { return t.Kind == Sampler || t.Kind == Texture }

func (t *Type) isConstructible() bool {
	return !t.has(holdsAtomic | runtimeSized | overrideSized | opaque)
}

// width is 1 for a scalar, the count of a vector, and otherwise 0.
func (t *Type) width() int {
	switch {
	case t.isScalar():
		return 1
	case t.Kind == Vector:
		return t.Count
	}
	return 0
}

// parts is the number of elements, columns or members.
func (t *Type) parts() int { return max(t.Count, len(t.Fields)) }

func (t *Type) part(i int) *Type {
	if t.Kind == Struct {
		return t.Fields[i].Type
	}
	return t.Elem
}

// converts says whether WGSL turns one type into the other without being asked.
func converts(from, to *Type) bool {
	switch {
	case from == to || from.isUnknown() || to.isUnknown():
		return true
	case from.Kind == AbstractInt:
		return to.Kind > AbstractInt && to.Kind <= F16
	case from.Kind == AbstractFloat:
		return to.isFloat()
	case !from.has(holdsAbstract) || from.Kind != to.Kind:
		return false
	case from.Kind == Struct:
		return from.concrete == to
	}
	return from.Count == to.Count && converts(from.Elem, to.Elem)
}

// common is the type that both convert to, or nil. A nil a stands for no type yet.
func common(a, b *Type) *Type {
	switch {
	case a == nil || converts(a, b):
		return b
	case converts(b, a):
		return a
	}
	return nil
}
