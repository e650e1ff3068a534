package layout

import "github.com/prewgsl/prewgsl/jit"

// Aliasing is how an input relates to the destination's buffer.
type Aliasing uint8

const (
	// Apart is an input in another buffer, which is bound read-only.
	Apart Aliasing = iota
	// Beside is an input in the same buffer. It has a binding of its own, which must be read_write.
	Beside
	// Same is an input with the very same elements, which is read through the destination's binding.
	Same
	// Overlapping is an input whose binding would overlap another, so it must be copied aside first.
	Overlapping
)

// InferAliasing fills in modes, one for each input. inPlace says that the kernel can read an
// input through the destination: it reads only the elements that it then writes.
func InferAliasing(modes []Aliasing, limits *jit.Limits, dst *Tensor, inputs []Tensor, inPlace bool) {
	for i := range inputs {
		input := &inputs[i]
		switch {
		case input.Buffer != dst.Buffer:
			modes[i] = Apart
		case inPlace && input.sameElements(&dst.Layout):
			modes[i] = Same
		case bindingsOverlap(limits, &input.Layout, &dst.Layout):
			modes[i] = Overlapping
		default:
			modes[i] = Beside
			for j := range i {
				if modes[j] == Beside && bindingsOverlap(limits, &input.Layout, &inputs[j].Layout) {
					modes[i] = Overlapping
				}
			}
		}
	}
}

func bindingsOverlap(limits *jit.Limits, a, b *Layout) bool {
	aStart, aSize := limits.Align(a.Extent())
	bStart, bSize := limits.Align(b.Extent())
	return aStart < bStart+bSize && bStart < aStart+aSize
}

// sameElements reports whether l, broadcast to the shape of dst, has the same bytes at each index.
func (l *Layout) sameElements(dst *Layout) bool {
	if l.Offset != dst.Offset || l.Type.Bytes(1) != dst.Type.Bytes(1) {
		return false
	}
	for back := range dst.Rank {
		size, stride := l.FromEnd(back)
		if wantSize, wantStride := dst.FromEnd(back); size != wantSize || stride != wantStride {
			return false
		}
	}
	return true
}
