package hostdata

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// padding maps an array's packed rows to the elements of a binding that have gaps in them.
type padding struct {
	offsets []int // These say where in an element each number of a row lies.
	stride  int
}

// Fit makes the array suit a binding, or reports why the shader would misread it. 64-bit numbers take
// the binding's type. Rows that lack WGSL's padding get it in [Array.DeviceData].
func (a *Array) Fit(b *reflection.Binding) error {
	switch {
	case a.Texture != nil && b.Texture != nil:
		return a.fitTexture(*b.Texture)
	case a.Texture != nil || b.Space == reflection.Handle:
		return fmt.Errorf("%s is %s in the shader, so it needs %s", a.Name, b.Type, FlagFor(b))
	}
	kinds := map[reflection.Kind]bool{}
	collectScalars(b.Type, kinds, map[*reflection.Type]bool{})
	wide := a.Type
	element, stride := innermost(b.Type)
	narrow := narrowTypes[wide.kind]
	if !wide.Float() && kinds[reflection.U32] != kinds[reflection.I32] {
		if narrow = typeI32; kinds[reflection.U32] {
			narrow = typeU32
		}
	}
	if err := a.narrowTo(narrow); err != nil {
		return err
	}
	switch {
	case kinds[reflection.Kind(a.Type.name)]:
	case kinds[reflection.I32] && a.Type == typeU32:
	case kinds[reflection.U32] && (wide.bytes < 8 || !wide.Float()):
		// Packed data travels in u32, but narrowed floats no longer have the bits that were saved.
	case element.Kind == reflection.Struct && (a.Type.bytes == 1 || a.Type.kind == 'u'):
		// The raw bits of a struct come as bytes or as unsigned words.
	default:
		return fmt.Errorf("the buffer %s holds %s, and the shader reads it as %s", a.Name, wide, b.Type)
	}
	if err := a.fitRows(b, element, stride); err != nil {
		return err
	}
	return a.checkIntegerMembers(element, stride)
}

// checkIntegerMembers refuses floats for a struct of floats and integers, if an integer member was plainly
// written as a float. A file may hold real bits, so there that means a small whole number in every element.
func (a *Array) checkIntegerMembers(element *reflection.Type, stride int) error {
	stride = cmp.Or(stride, element.Size)
	if a.Type != typeF32 || element.Kind != reflection.Struct || a.Data == nil || stride == 0 || stride > a.DeviceSize() {
		return nil
	}
	var integers []leaf
	hasFloats := false
	for l := range leavesOf(element, 0) {
		if hasFloats = hasFloats || l.typ.Kind == reflection.F32; l.typ.Kind == reflection.U32 || l.typ.Kind == reflection.I32 {
			integers = append(integers, l)
		}
	}
	if !hasFloats || integers == nil {
		return nil
	}
	data := a.DeviceData()
	tail, hasHeader := tailOf(element)
	for _, l := range integers {
		example, isFloat, step := 0.0, true, stride
		if hasHeader && l.offset < tail.Offset {
			step = len(data) // A member before the array is there only once.
		} else if hasHeader {
			step = tail.Type.Stride
		}
		for at := l.offset; at+4 <= len(data) && isFloat; at += step {
			value := float64(a.Type.toFloat(a.Type.load(data[at : at+4])))
			example = cmp.Or(example, value)
			isFloat = a.Path == "" || value == math.Trunc(value) && math.Abs(value) < 1<<23
		}
		if isFloat && example != 0 {
			return fmt.Errorf("the buffer %s has the float %v at byte %d of %s, which the shader reads as %s: give the structs as u32, with the bits of their floats",
				a.Name, example, l.offset, element, l.typ)
		}
	}
	return nil
}

// FitAlone is Fit for an array that no binding uses. It narrows 64-bit numbers, and takes a texture's file to be 2D.
func (a *Array) FitAlone() error {
	if a.Texture == nil {
		return a.Narrow()
	}
	layout := reflection.TextureLayout{Dimension: "2d", SampleType: "float"}
	if a.Type.bytes >= 4 && !a.Type.Float() {
		layout.SampleType = map[byte]string{'i': "sint", 'u': "uint"}[a.Type.kind]
	}
	return a.fitTexture(layout)
}

// FlagFor returns the flag that gives a binding its value.
func FlagFor(b *reflection.Binding) string {
	switch {
	case b.Texture != nil:
		return "--texture"
	case b.Sampler != nil:
		return "--sampler"
	}
	return "--buffer"
}

func collectScalars(t *reflection.Type, kinds map[reflection.Kind]bool, seen map[*reflection.Type]bool) {
	switch {
	case seen[t]:
	case t.Elem != nil:
		collectScalars(t.Elem, kinds, seen)
	case t.Kind == reflection.Struct:
		seen[t] = true
		for _, field := range t.Fields {
			collectScalars(field.Type, kinds, seen)
		}
	default:
		kinds[t.Kind] = true
	}
}

// innermost returns the element of an array, through any nesting, or the column of a matrix, and the
// distance between two of them. A struct that only wraps an array counts as that array.
func innermost(t *reflection.Type) (element *reflection.Type, stride int) {
	for {
		switch {
		case t.Kind == reflection.Array || t.Kind == reflection.Matrix:
			t, stride = t.Elem, t.Stride
		case stride == 0 && len(t.Fields) == 1 && t.Fields[0].Type.Kind == reflection.Array:
			t = t.Fields[0].Type
		default:
			return t, stride
		}
	}
}

// tailOf returns the runtime-sized array that a struct ends in.
func tailOf(t *reflection.Type) (tail reflection.Field, ok bool) {
	if len(t.Fields) == 0 {
		return tail, false
	}
	tail = t.Fields[len(t.Fields)-1]
	return tail, tail.Type.Kind == reflection.Array && tail.Type.Count == 0
}

// fitRows decides by the shape whether the array has the padding of the binding's elements. Where its
// numbers could be whole elements both with and without that padding, it is refused.
func (a *Array) fitRows(b *reflection.Binding, element *reflection.Type, stride int) error {
	width := a.Type.bytes
	tail, hasHeader := tailOf(element)
	if hasHeader {
		element, stride = innermost(tail.Type)
	}
	if stride == 0 || stride/max(width, 4) > a.Size() {
		return nil // There is no array, or the data is far too short for one element.
	}
	var offsets []int
	for l := range leavesOf(element, 0) {
		if l.typ.Size != width {
			return nil
		}
		offsets = append(offsets, l.offset)
	}
	if len(offsets)*width == stride {
		return nil
	}
	row := 1
	for _, size := range slices.Backward(a.Shape) {
		switch row *= size; {
		case row == len(offsets) && hasHeader:
			return fmt.Errorf("the buffer %s has the shape %v, and %s has other members before its array, and each %s there has %d numbers in the room of %d: "+
				"give all of the struct, with its padding", a.Name, a.Shape, b.Type, element, len(offsets), stride/width)
		case row == len(offsets):
			a.padding = &padding{offsets, stride}
			return nil
		case row == stride/width:
			return nil
		}
	}
	if hasHeader || row%len(offsets) != 0 {
		return nil // The data can only be padded, and the launch checks that its elements are whole.
	}
	return fmt.Errorf("the buffer %s has the shape %v, and each %s of %s has %d numbers in the room of %d: "+
		"give it the shape [N,%[5]d] to have the padding added, or [N,%[6]d] if it is there", a.Name, a.Shape, element, b.Type, len(offsets), stride/width)
}

// DeviceSize returns the number of bytes that the array takes on a device.
func (a *Array) DeviceSize() int {
	if p := a.padding; p != nil {
		return a.Size() / (len(p.offsets) * a.Type.bytes) * p.stride
	}
	return a.Size()
}

// DeviceData returns the data as the binding needs it, or nil for an array of zeros.
func (a *Array) DeviceData() []byte {
	if a.padding == nil || a.Data == nil {
		return a.inOtherOrder(a.Data)
	}
	padded := make([]byte, a.DeviceSize())
	a.eachNumber(padded, func(packed, padded []byte) { copy(padded, packed) })
	return padded
}

// SetDeviceData takes the array's values from what a device held.
func (a *Array) SetDeviceData(data []byte) {
	if a.Data = a.inOtherOrder(data); a.padding != nil {
		a.Data = make([]byte, a.Size())
		a.eachNumber(data, func(packed, padded []byte) { copy(packed, padded) })
	}
}

func (a *Array) eachNumber(padded []byte, visit func(packed, padded []byte)) {
	packed, width := a.Data, a.Type.bytes
	for element := range slices.Chunk(padded, a.padding.stride) {
		for _, offset := range a.padding.offsets {
			visit(packed[:width], element[offset:offset+width])
			packed = packed[width:]
		}
	}
}
