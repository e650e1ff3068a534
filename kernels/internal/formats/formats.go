// Package formats is the table of element types. A quantized type is one descriptor here and one
// include in shaders, and no other code names it.
package formats

import (
	"embed"
	"fmt"
	"strings"
)

// Shaders has packing.wgsl, which reads and writes the plain types, and an include for each quantized one.
//
//go:embed shaders
var Shaders embed.FS

// Type is an element type. The zero value stands for an operand that is absent.
type Type uint8

// The element types.
const (
	F32 Type = iota + 1
	F16
	BF16
	I32
	I16
	I64
	U32
	Q8_0
	Q4_0
	Q4_K //nolint:revive // The name is ggml's.
	Q6_K //nolint:revive // The name is ggml's.
)

// Format describes a type. A type that isn't quantized has blocks of one element.
type Format struct {
	Name                    string
	BlockLength, BlockBytes int

	// Grouped says that a block is an f16 scale, first unless ScaleLast, and whole 16-byte chunks
	// besides. Such blocks lie in groups on the device: see [Type.ToDevice]. The blocks of any other
	// quantized format must be whole chunks, and follow each other as they do in ggml.
	Grouped, ScaleLast bool
	// PieceLength is how many terms a thread of a matrix-vector product takes at once.
	// It is PIECE in the format's include.
	PieceLength int

	// decode fills values from one block in ggml's layout.
	decode func(values []float32, block []byte)
	// encode is the reverse, and is nil for a format that is only read. extreme is the first value
	// of the largest magnitude. It reports whether the format can hold that value.
	encode func(block []byte, values []float32, extreme float32) bool
	// shuffle copies a block's chunks from ggml's order of bits to the one that the include reads, or
	// back, for it is its own inverse. It is nil if the two are the same.
	shuffle func(to, from []byte)
}

var table = [...]Format{
	F32:  plainFormat("f32", 4),
	F16:  plainFormat("f16", 2),
	BF16: plainFormat("bf16", 2),
	I32:  plainFormat("i32", 4),
	I16:  plainFormat("i16", 2),
	I64:  plainFormat("i64", 8),
	U32:  plainFormat("u32", 4),
	Q8_0: q8,
	Q4_0: q4,
	Q4_K: q4k,
	Q6_K: q6k,
}

func plainFormat(name string, bytes int) Format {
	return Format{Name: name, BlockLength: 1, BlockBytes: bytes, PieceLength: 4}
}

// All returns every type.
func All() []Type {
	var all []Type
	for t := F32; t.Valid(); t++ {
		all = append(all, t)
	}
	return all
}

// Parse returns the type whose String is name, in any case.
func Parse(name string) (Type, error) {
	var names []string
	for _, t := range All() {
		if strings.EqualFold(t.String(), name) {
			return t, nil
		}
		names = append(names, t.String())
	}
	return 0, fmt.Errorf("%q is not one of the types %s", name, strings.Join(names, ", "))
}

// Format returns the type's descriptor, which is all zeros if the type isn't valid.
func (t Type) Format() *Format {
	if !t.Valid() {
		return &table[0]
	}
	return &table[t]
}

func (t Type) String() string {
	if !t.Valid() {
		return fmt.Sprintf("Type(%d)", uint8(t))
	}
	return table[t].Name
}

// Macro is the type's name in templates.
func (t Type) Macro() string { return strings.ToUpper(t.String()) }

// Bytes returns the size of n elements, which for a quantized type are whole blocks.
func (t Type) Bytes(n int) int {
	f := t.Format()
	if f.BlockLength > 1 {
		n /= f.BlockLength
	}
	return n * f.BlockBytes
}

// BlockLength is the number of elements that are stored together.
func (t Type) BlockLength() int { return t.Format().BlockLength }

// Valid reports whether t is one of the types.
func (t Type) Valid() bool { return t >= F32 && int(t) < len(table) }

// Quantized reports whether the elements are stored in blocks.
func (t Type) Quantized() bool { return t.BlockLength() > 1 }

// Encodable reports whether floats can be quantized to this type.
func (t Type) Encodable() bool { return t.Format().encode != nil }

// Float reports whether t is f32, f16 or bf16.
func (t Type) Float() bool { return t == F32 || t == F16 || t == BF16 }

// Plain reports whether element-wise kernels can load and store this type.
func (t Type) Plain() bool { return t.Float() || t == I32 || t == I16 || t == U32 }

// Bits is the integer type as wide as a plain type. Moving its values keeps every bit.
func (t Type) Bits() Type {
	if t.Bytes(1) == 2 {
		return I16
	}
	return I32
}
