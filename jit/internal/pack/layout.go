// Package pack fits the host's data to WGSL types. It lays Go values out by WGSL's rules, and
// refuses buffers that a shader would misread.
package pack

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// Layout is the type of one binding. It is safe for concurrent use.
type Layout struct {
	typ   *wgsl.Type
	vars  VarTypes
	plans sync.Map // This has a plan for each Go pointer type that was packed.

	// The runtime-sized array that the type is or ends in starts at arrayStart. Stride is zero if there is none.
	arrayStart, stride int64
	// Bit k is set if the binding can hold Go numbers of reflect.Kind k.
	accepted uint32
}

// NewLayout returns the layout of a binding of type t.
func NewLayout(t *wgsl.Type, vars VarTypes) *Layout {
	l := &Layout{typ: t, vars: vars, accepted: kinds(reflect.Invalid, reflect.Uint8) | acceptedBy(t, false, map[*wgsl.Type]bool{})}
	if n := len(t.Fields); n > 0 {
		l.arrayStart, t = int64(t.Fields[n-1].Offset), t.Fields[n-1].Type
	}
	if t.Kind == wgsl.Array && t.Count == 0 {
		l.stride = int64(t.Stride())
	}
	return l
}

func kinds(list ...reflect.Kind) (set uint32) {
	for _, kind := range list {
		set |= 1 << kind
	}
	return set
}

// acceptedBy returns the Go kinds that some part of t can hold. A u32 takes any number of up to 32
// bits, since that is how packed data travels. WGSL has no 64-bit numbers, so they need a pair of
// integers, in a vector or a struct.
func acceptedBy(t *wgsl.Type, grouped bool, seen map[*wgsl.Type]bool) (set uint32) {
	switch t.Kind {
	case wgsl.F32:
		return kinds(reflect.Float32)
	case wgsl.F16:
		return kinds(reflect.Uint16, reflect.Int16)
	case wgsl.I32, wgsl.U32:
		if set = kinds(reflect.Int32, reflect.Uint32); grouped {
			set |= kinds(reflect.Int64, reflect.Uint64, reflect.Float64)
		}
		if t.Kind == wgsl.U32 {
			set |= kinds(reflect.Int8, reflect.Int16, reflect.Uint16, reflect.Float32)
		}
		return set
	case wgsl.Struct:
		if seen[t] {
			return 0
		}
		seen[t] = true
		set = kinds(reflect.Uint16, reflect.Uint32) // The raw bits of a struct may come as words.
		for i, field := range t.Fields {
			set |= acceptedBy(field.Type, i > 0 && t.Fields[i-1].Type.Kind == field.Type.Kind, seen)
		}
		return set
	case wgsl.Vector:
		return acceptedBy(t.Elem, t.Count%2 == 0, seen)
	}
	if t.Elem == nil {
		return 0
	}
	return acceptedBy(t.Elem, t.Count == 2, seen)
}

// Accepts reports whether the shader can make sense of a buffer of Go numbers of this kind.
// Bytes, and the invalid kind that stands for unknown contents, suit every binding.
func (l *Layout) Accepts(kind reflect.Kind) bool { return l.accepted&(1<<kind) != 0 }

// CheckSize reports a number of bytes that would end in the middle of an element of a runtime-sized
// array. The shader would never see that element, and the host has most likely left out padding.
func (l *Layout) CheckSize(size int64) error {
	if l.stride == 0 || size < int64(l.typ.Size()) {
		return nil // Too few bytes have an error of their own.
	}
	// Padding up to a word, or up to the alignment of a struct, is not a part of an element.
	words, excess := (size+3)&^3, (size-l.arrayStart)%l.stride
	align := int64(max(l.typ.Align(), 4))
	if excess == 0 || (words-l.arrayStart)%l.stride == 0 || size%align == 0 && excess < align {
		return nil
	}
	return fmt.Errorf("%d bytes are not a whole number of the elements of %s, which lie %d bytes apart with their padding "+
		"(a vec3 takes the room of a vec4)", size-l.arrayStart, l.typ, l.stride)
}
