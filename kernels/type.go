package kernels

import (
	"fmt"
	"strings"
)

// Type is the element type of a tensor.
type Type uint8

// The element types. Q8_0 and Q4_0 are ggml's quantized types, in blocks of 32 along the last axis.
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
)

var types = [...]struct {
	name                  string
	blockBytes, blockSize int
}{
	F32:  {"f32", 4, 1},
	F16:  {"f16", 2, 1},
	BF16: {"bf16", 2, 1},
	I32:  {"i32", 4, 1},
	I16:  {"i16", 2, 1},
	I64:  {"i64", 8, 1},
	U32:  {"u32", 4, 1},
	Q8_0: {"q8_0", 34, 32},
	Q4_0: {"q4_0", 18, 32},
}

// ParseType returns the type whose String is name.
func ParseType(name string) (Type, error) {
	var names []string
	for t := F32; t.valid(); t++ {
		if t.String() == name {
			return t, nil
		}
		names = append(names, t.String())
	}
	return 0, fmt.Errorf("%q is not one of the types %s", name, strings.Join(names, ", "))
}

func (t Type) String() string {
	if !t.valid() {
		return fmt.Sprintf("Type(%d)", uint8(t))
	}
	return types[t].name
}

// Bytes returns the size of n elements, which for a quantized type are whole blocks.
func (t Type) Bytes(n int) int {
	if !t.valid() {
		return 0
	}
	if t.quantized() {
		n /= types[t].blockSize
	}
	return n * types[t].blockBytes
}

func (t Type) valid() bool     { return t >= F32 && int(t) < len(types) }
func (t Type) quantized() bool { return t == Q8_0 || t == Q4_0 }
func (t Type) float() bool     { return t == F32 || t == F16 || t == BF16 }

// plain types are those that element-wise kernels can load and store.
func (t Type) plain() bool { return t.float() || t == I32 || t == I16 || t == U32 }

// bits is the integer type as wide as a plain type. Moving its values keeps every bit.
func (t Type) bits() Type {
	if t.Bytes(1) == 2 {
		return I16
	}
	return I32
}

// macro is the type's name in templates.
func (t Type) macro() string { return strings.ToUpper(t.String()) }
