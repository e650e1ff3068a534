package types

import "math"

// MaxSize is the most bytes that a type may take.
const MaxSize = min(math.MaxUint32, math.MaxInt)

// RoundUp is the least multiple of a number that is at least n.
func RoundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// Size is the type's size in bytes. A runtime-sized array counts as one element.
func (t *Type) Size() int { return t.size }

// Align is the type's alignment in bytes.
func (t *Type) Align() int { return t.align }

// Stride is the distance in bytes between the elements of an array or vector, or the columns of a
// matrix. For any other type it is the distance between the elements of an array of it.
func (t *Type) Stride() int {
	if t.IsIndexable() {
		return t.Elem.ArrayStride()
	}
	return t.ArrayStride()
}

const uniformAlignment = 16

// PartOffset is the offset in bytes at which element, column or member i of a type starts.
func PartOffset(t *Type, i int) int {
	if t.Kind == Struct {
		return t.Fields[i].Offset
	}
	return i * t.Stride()
}

// WorkgroupBytes is what a workgroup variable counts for against a device's limit.
func WorkgroupBytes(size int) int { return RoundUp(size, 16) }

// manyFields is the number of members from which a map finds one faster than a search does.
const manyFields = 32

// lacksUniformPadding reports whether a struct's next member, at this offset, breaks the older rules for uniform
// buffers, which start arrays and structs at multiples of 16 bytes.
func (t *Type) lacksUniformPadding(offset int, next *Type) bool {
	if (next.Kind == Struct || next.Kind == Array) && offset%uniformAlignment != 0 {
		return true
	}
	if len(t.Fields) == 0 {
		return false
	}
	last := t.Fields[len(t.Fields)-1]
	return last.Type.Kind == Struct && offset-last.Offset < RoundUp(last.Type.size, uniformAlignment)
}

// ArrayStride is the distance in bytes between the elements of an array of t.
func (t *Type) ArrayStride() int { return RoundUp(t.size, t.align) }

// NewStruct starts a struct with room for a number of members, which AddField then lays out.
func NewStruct(name string, members int) *Type {
	t := &Type{Kind: Struct, Name: name, align: 1, Fields: make([]Field, 0, members)}
	if members > manyFields {
		t.fieldIndex = make(map[string]int, members)
	}
	return t
}

// AddField lays out the next member of a struct. The size and alignment are those of the member's
// type, or the larger ones that @size and @align ask for.
func (t *Type) AddField(name string, member *Type, size, align int) {
	offset := RoundUp(t.end, align)
	if align > member.align {
		t.traits |= Overaligned
	}
	if t.lacksUniformPadding(offset, member) {
		t.traits |= Unpadded
	}
	if t.fieldIndex != nil {
		t.fieldIndex[name] = len(t.Fields) + 1
	}
	t.Fields = append(t.Fields, Field{Name: name, Offset: offset, Type: member})
	t.end, t.align = offset+size, max(t.align, align)
	t.size = RoundUp(t.end, t.align)
	t.depth, t.traits = max(t.depth, member.depth+1), t.traits|member.traits
}
