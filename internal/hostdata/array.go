// Package hostdata reads and writes the arrays and parameters of the command line.
package hostdata

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/internal/bfloat"
	"github.com/prewgsl/prewgsl/internal/texel/picture"
)

// Array is a named, dense, row-major array of little-endian numbers.
type Array struct {
	Name  string
	Type  Type
	Shape []int
	// Data is nil for an array of zeros that has not been read back.
	Data []byte
	// Path is the file that the array came from, if any.
	Path string

	// Texture is nil for a buffer.
	Texture *Texture

	isLossy bool // Its file has more than the array keeps, such as 64-bit numbers.
	padding *padding
}

// Size returns the number of bytes that the shape takes.
func (a *Array) Size() int {
	size := a.Type.bytes
	for _, n := range a.Shape {
		size *= n
	}
	return size
}

// HasFractions reports whether a shader sees the array's numbers as floats.
func (a *Array) HasFractions() bool { return a.Type.Float() || a.isNormalized() }

// RandomFloats returns data for an array that has fractions, with values from 0 to 1.
func (a *Array) RandomFloats(random *rand.Rand) []byte {
	size := a.Size()
	data := make([]byte, 0, size)
	for len(data) < size {
		bits, _ := a.Type.fromFloat(1 - random.Float64()) // Every type has that range.
		if a.isNormalized() {
			bits = 1 + random.Uint64N(uint64(picture.White(a.Texture.Format)))
		}
		data = a.Type.append(data, bits)
	}
	return data
}

// Text returns the values on one line, each in the shortest form that reads back the same.
func (a *Array) Text() []byte {
	var line []byte
	for at := 0; at < len(a.Data); at += a.Type.bytes {
		if at > 0 {
			line = append(line, ' ')
		}
		if a.isNormalized() {
			line = strconv.AppendFloat(line, float64(picture.Value(a.Texture.Format, a.Data[at:])), 'g', -1, 32)
		} else {
			line = a.Type.format(line, a.Data[at:])
		}
	}
	return append(line, '\n')
}

// Type is the type of an array's elements.
type Type struct {
	name  string
	kind  byte // f, i or u, as NumPy has them, or b for bf16
	bytes int
}

var (
	typeF32  = Type{"f32", 'f', 4}
	typeI32  = Type{"i32", 'i', 4}
	typeU32  = Type{"u32", 'u', 4}
	allTypes = []Type{
		typeF32, {"f16", 'f', 2}, {"bf16", 'b', 2}, typeI32, typeU32,
		{"i16", 'i', 2}, {"u16", 'u', 2}, {"i8", 'i', 1}, {"u8", 'u', 1},
	}
)

// ParseType returns the type whose String is name.
func ParseType(name string) (Type, error) {
	var names []string
	for _, t := range allTypes {
		if t.name == name {
			return t, nil
		}
		names = append(names, t.name)
	}
	return Type{}, fmt.Errorf("%q is not one of the types %s", name, strings.Join(names, ", "))
}

func (t Type) String() string { return t.name }

// Float reports whether the type is not an integer.
func (t Type) Float() bool { return t.kind == 'f' || t.kind == 'b' }

func (t Type) load(element []byte) uint64 {
	var word [8]byte
	copy(word[:], element[:t.bytes])
	return binary.LittleEndian.Uint64(word[:])
}

func (t Type) signed(element []byte) int64 {
	unused := 64 - 8*t.bytes
	return int64(t.load(element)) << unused >> unused
}

func (t Type) append(data []byte, bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+t.bytes]
}

func (t Type) toFloat(bits uint64) float32 {
	switch {
	case t.kind == 'b':
		return math.Float32frombits(uint32(bits) << 16)
	case t.bytes == 2:
		return float16.Frombits(uint16(bits)).Float32()
	}
	return math.Float32frombits(uint32(bits))
}

// fromFloat rounds to nearest, and reports whether a finite value stayed finite.
func (t Type) fromFloat(value float64) (bits uint64, ok bool) {
	bits = uint64(math.Float32bits(float32(value)))
	switch {
	case t.kind == 'b':
		bits = uint64(bfloat.Bits(value))
	case t.bytes == 2:
		bits = uint64(float16.Fromfloat32(float32(value)).Bits())
	}
	return bits, math.IsInf(value, 0) || !math.IsInf(float64(t.toFloat(bits)), 0)
}

func (t Type) format(line, element []byte) []byte {
	switch t.kind {
	case 'i':
		return strconv.AppendInt(line, t.signed(element), 10)
	case 'u':
		return strconv.AppendUint(line, t.load(element), 10)
	}
	value, style := float64(t.toFloat(t.load(element))), byte('g')
	if size := math.Abs(value); size >= 1 && size < 1e15 {
		style = 'f'
	}
	return strconv.AppendFloat(line, value, style, -1, 32)
}

// parse appends the number that text spells.
func (t Type) parse(data []byte, text string) ([]byte, error) {
	text = strings.TrimSpace(text)
	base, digits := 10, text
	if hex, ok := strings.CutPrefix(text, "0x"); ok {
		base, digits = 16, hex
	}
	var bits uint64
	var err error
	fits := true
	switch t.kind {
	case 'i':
		var value int64
		value, err = strconv.ParseInt(digits, base, 8*t.bytes)
		bits = uint64(value)
	case 'u':
		bits, err = strconv.ParseUint(digits, base, 8*t.bytes)
	default:
		var value float64
		value, err = strconv.ParseFloat(text, 64)
		bits, fits = t.fromFloat(value)
	}
	if err != nil || !fits {
		return nil, fmt.Errorf("%q is not a number that %s can hold", text, t)
	}
	return t.append(data, bits), nil
}
