package kernels

import (
	"slices"

	"github.com/prewgsl/prewgsl/jit"
)

// aliasing is how a source relates to the destination's buffer.
type aliasing uint8

const (
	apart   aliasing = iota // in another buffer, and bound read-only
	beside                  // in the same buffer, in a binding of its own that must be read_write
	same                    // the very same elements, so read through the destination's binding
	tangled                 // its binding would overlap another, so it is copied aside first
)

// access is the WGSL access mode of a source's binding.
func (a aliasing) access() string {
	if a == beside {
		return "read_write"
	}
	return "read"
}

// inferAliasing fills in modes, one for each source. inPlace says that the kernel can read a
// source through the destination: it reads only the elements that it then writes.
func inferAliasing(modes []aliasing, limits *jit.Limits, dst *Tensor, sources []Tensor, inPlace bool) {
	for i := range sources {
		source := &sources[i]
		switch {
		case source.buffer != dst.buffer:
			modes[i] = apart
		case inPlace && source.sameElements(&dst.layout):
			modes[i] = same
		case bindingsOverlap(limits, &source.layout, &dst.layout):
			modes[i] = tangled
		default:
			modes[i] = beside
			for j := range i {
				if modes[j] == beside && bindingsOverlap(limits, &source.layout, &sources[j].layout) {
					modes[i] = tangled
				}
			}
		}
	}
}

func bindingsOverlap(limits *jit.Limits, a, b *layout) bool {
	aStart, aSize := limits.Align(a.extent())
	bStart, bSize := limits.Align(b.extent())
	return aStart < bStart+bSize && bStart < aStart+aSize
}

// sameElements reports whether l, broadcast to the shape of dst, has the same bytes at each index.
func (l *layout) sameElements(dst *layout) bool {
	if l.offset != dst.offset || l.typ.Bytes(1) != dst.typ.Bytes(1) {
		return false
	}
	for back := range dst.rank {
		size, stride := l.fromEnd(back)
		if wantSize, wantStride := dst.fromEnd(back); size != wantSize || stride != wantStride {
			return false
		}
	}
	return true
}

// fromEnd returns an axis counted from the last. An axis that is missing or has one element is
// given a size of 1 and a stride of 0, which is how it broadcasts.
func (l *layout) fromEnd(back int) (size, stride int) {
	if axis := l.rank - 1 - back; axis >= 0 && l.shape[axis] != 1 {
		return l.shape[axis], l.strides[axis]
	}
	return 1, 0
}

// untangle infers aliasing, and replaces each tangled source with a copy that is apart.
// It returns the scratch buffers to recycle once the operation is recorded.
func untangle(b *jit.Batch, modes []aliasing, dst *Tensor, sources []Tensor, inPlace bool) (scratch []*jit.Buffer) {
	limits := b.Device().Limits()
	inferAliasing(modes, &limits, dst, sources, inPlace)
	for i := range sources {
		if modes[i] == tangled {
			sources[i], modes[i] = setAside(b, sources[i], &sources[i].layout), apart
			scratch = append(scratch, sources[i].buffer)
		}
	}
	return scratch
}

// setAside copies t to scratch memory, with its axes in the order in which like has them.
func setAside(b *jit.Batch, t Tensor, like *layout) Tensor {
	aside := scratchTensor(b, t.typ, t.shape[:t.rank])
	order, stride := like.axesByStride(), 1
	for _, likeAxis := range order[:like.rank] {
		if axis := likeAxis - like.rank + t.rank; axis >= 0 {
			aside.strides[axis] = stride
			stride *= t.shape[axis]
		}
	}
	Copy(b, aside, t)
	return aside
}

// scratchTensor returns a dense tensor in the batch's scratch memory.
func scratchTensor(b *jit.Batch, typ Type, shape []int) Tensor {
	l, err := denseLayout(typ, slices.Clone(shape))
	b.Fail(err)
	return Tensor{buffer: b.Scratch(typ.bufferBytes(l.count())), layout: l}
}

func recycle(b *jit.Batch, scratch []*jit.Buffer) {
	for _, buffer := range scratch {
		b.Recycle(buffer)
	}
}
