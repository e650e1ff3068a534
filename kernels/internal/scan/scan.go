// Package scan is the family of kernels whose results depend on the order of the elements along an
// axis: the index of the greatest, the greatest few, and cumulative sums.
package scan

import (
	"embed"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

//go:embed shaders
var shaders embed.FS

// maxLength is the longest line, all of whose indices an i32 can hold.
const maxLength = 1<<31 - 1

// checkAxis reports an axis that x doesn't have, or that is too long.
func checkAxis(x *layout.Tensor, axis int) error {
	lines := x.AxisLast(axis)
	if lines.Err() == nil && lines.SizeFromEnd(0) > maxLength {
		return fmt.Errorf("axis %d of %s has 2^31 elements or more", axis, x)
	}
	return lines.Err()
}

func isIndex(t formats.Type) bool { return t == formats.I32 || t == formats.U32 }

// loaded returns the type that kernels load t as.
func loaded(t formats.Type) formats.Type { return calc.Either(t == formats.U32, formats.I32, t) }

// flipFor returns the bits to flip in the keys of a type: see shaders/include/keys.wgsl.
func flipFor(t formats.Type, least bool) uint32 {
	return calc.Either[uint32](t == formats.I32 || t == formats.I16, 1<<31, 0) ^ calc.Either[uint32](least, 1<<32-1, 0)
}

// window is Window in shaders/include/window.wgsl.
type window struct{ SegmentLength, Segments, FirstIndex, FirstSegment, Flip, Kept, IsLast uint32 }

// recorder has what the launches of one operation share.
type recorder struct {
	batch  *jit.Batch
	limits jit.Limits
}

func newRecorder(b *jit.Batch) *recorder { return &recorder{b, b.Device().Limits()} }

// apart returns x, or a copy of it if one launch couldn't read it and write dst, and a function to call when done.
func (r *recorder) apart(dst *layout.Tensor, x layout.Tensor) (layout.Tensor, func()) {
	var mode [1]layout.Aliasing
	if layout.InferAliasing(mode[:], &r.limits, dst, []layout.Tensor{x}, false); mode[0] != layout.Overlapping {
		return x, func() {}
	}
	aside := launch.Scratch(r.batch, x.Type, x.Shape())
	elementwise.RecordCopy(r.batch, aside, x)
	return aside, func() { r.batch.Recycle(aside.Buffer) }
}

// inParts plans a space, and calls record for each part of it that fits the device.
func (r *recorder) inParts(s layout.Space, planner func(*layout.Space) plan, record func(*layout.Space, *plan)) {
	p := planner(&s)
	cut, err := p.cutUp(&s, &r.limits)
	switch r.batch.Fail(err); {
	case r.batch.Err() != nil:
	case cut >= 0:
		first, second := s.Halves(cut, 1)
		r.inParts(first, planner, record)
		r.inParts(second, planner, record)
	default:
		record(&s, &p)
	}
}

// words returns scratch memory with a number of 32-bit words for each line.
func (r *recorder) words(s *layout.Space, perLine int) layout.Tensor {
	return launch.Scratch(r.batch, formats.I32, []int{s.Batch() * perLine})
}

// launch runs a kernel of shaders/include/lines.wgsl on each window, which place may first change.
func (r *recorder) launch(p *plan, w window, place func(*layout.Space), kernelFor func(*layout.Space) *jit.Kernel) {
	w.SegmentLength = uint32(p.segmentLength)
	for _, s := range p.windows {
		if r.batch.Err() != nil {
			return
		}
		if place != nil {
			place(&s)
		}
		segments := p.segmentsOf(&s)
		w.Segments, w.FirstIndex = uint32(segments), uint32(s.Axes[0].Start)
		// A binding that is both read and written, as in place, has to keep its faults.
		a := launch.Bind(&s, &r.limits, launch.Params{Count: uint32(s.Batch())}, !s.Shared(1))
		a.Args["window"] = &w
		a.Dispatch(r.batch, kernelFor(&s), jit.Groups(p.groupsOf(&s)*segments))
		w.FirstSegment += uint32(segments)
	}
}

// entriesOf returns the space whose input is the keys of the entries in some scratch memory, count
// for each line. Its destination is that of s.
func entriesOf(s *layout.Space, entries *layout.Tensor, count int) layout.Space {
	next := *s
	next.PlaceParts(1, entries, 1, 2*count)
	next.Axes[0].Size, next.Axes[0].Strides[1], next.Overhang[1] = count, 2, 1
	return next
}
