package fused

import (
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// View gives an address for each index of a flat range. It has no shape, so tensors that go over
// the same elements in the same order have equal views, however they were reshaped.
type View struct {
	// Buffer is nil for a view whose elements are their own addresses.
	Buffer *jit.Buffer
	Type   formats.Type
	Offset int
	// Axes are the digits of an index, fastest first. None has one element, and no two could merge.
	Axes [layout.MaxAxes]Axis
	Rank int
	// Along is an axis that the kernel moves along by itself, if it has a size: the terms of a sum,
	// or the rows of a table.
	Along Axis
}

// Axis is a digit of an index.
type Axis struct{ Size, Stride int }

// ViewOf returns the elements of a tensor in row-major order.
func ViewOf(t *layout.Tensor) View { return Broadcast(t, &t.Layout) }

// Broadcast returns the view of a tensor that repeats to fill a shape.
func Broadcast(t *layout.Tensor, shape *layout.Layout) View {
	v := View{Buffer: t.Buffer, Type: t.Type, Offset: t.Offset}
	for back := range layout.MaxRank {
		size, stride := t.FromEnd(back)
		v.Push(Axis{size, stride})
		v.Push(Axis{Size: shape.SizeFromEnd(back) / max(size, 1)})
	}
	return v
}

// Push adds a slower axis, and reports whether there was room for it.
func (v *View) Push(next Axis) bool {
	switch {
	case next.Size == 1:
	case v.Rank > 0 && next.Stride == v.Axes[v.Rank-1].Size*v.Axes[v.Rank-1].Stride:
		v.Axes[v.Rank-1].Size *= next.Size
	case v.Rank == len(v.Axes):
		return false
	default:
		v.Axes[v.Rank] = next
		v.Rank++
	}
	return true
}

func (v *View) axes() []Axis { return v.Axes[:v.Rank] }

func (v *View) withoutAxes() View {
	return View{Buffer: v.Buffer, Type: v.Type, Offset: v.Offset, Along: v.Along}
}

// Periods returns the number of indices in the first axis, in the first two, and so on, after a 1.
func (v *View) Periods() []int {
	periods := []int{1}
	for i, a := range v.axes() {
		periods = append(periods, periods[i]*a.Size)
	}
	return periods
}

// Share takes the indices in runs of a given length, deals the runs out to some hands in turn, and
// returns the view of one hand. It fails if an axis ends in the middle of a run or of a round.
func (v *View) Share(run, hands, hand int) (View, bool) {
	share, isDealt := v.withoutAxes(), false
	for _, a := range v.axes() {
		switch {
		case isDealt:
		case run%a.Size == 0:
			run /= a.Size
		case a.Size%(run*hands) == 0:
			share.Push(Axis{run, a.Stride})
			share.Offset += hand * run * a.Stride
			a, isDealt = Axis{a.Size / (run * hands), a.Stride * run * hands}, true
		default:
			return View{}, false
		}
		if !share.Push(a) {
			return View{}, false
		}
	}
	return share, isDealt
}

// Stretched returns the view in which each index stands several times in a row.
func (v *View) Stretched(times int) (View, bool) {
	stretched := v.withoutAxes()
	ok := stretched.Push(Axis{Size: times})
	for _, a := range v.axes() {
		ok = ok && stretched.Push(a)
	}
	return stretched, ok
}

// At returns the elements at some indices as a tensor, in which an axis that stands still has a size
// of 1. It fails if going along an axis of the indices would carry from one digit into the next.
func (v *View) At(indices *layout.Layout) (layout.Tensor, bool) {
	t := layout.Tensor{Buffer: v.Buffer, Layout: *indices}
	t.Type, t.Offset = v.Type, v.Offset
	periods := v.Periods()
	var reach [layout.MaxAxes]int
	for digit, a := range v.axes() {
		reach[digit] = indices.Offset / periods[digit] % a.Size
		t.Offset += reach[digit] * a.Stride
	}
	for axis, step := range indices.Strides[:indices.Rank] {
		if t.Sizes[axis] == 1 {
			continue
		}
		digit := slices.IndexFunc(periods, func(period int) bool { return period > step }) - 1
		if digit < 0 || step%periods[digit] != 0 {
			return t, false
		}
		if reach[digit] += (t.Sizes[axis] - 1) * step / periods[digit]; reach[digit] >= v.Axes[digit].Size {
			return t, false
		}
		if t.Strides[axis] = step / periods[digit] * v.Axes[digit].Stride; t.Strides[axis] == 0 {
			t.Sizes[axis] = 1
		}
	}
	return t, true
}

// repeats reports whether the first axis stands still, as it does for a result with one value a row.
func (v *View) repeats() bool { return v.Rank > 0 && v.Axes[0].Stride == 0 }

// inQuads reports whether each four indices from a multiple of four are an aligned quad.
func (v *View) inQuads() bool {
	return v.Rank > 0 && v.Axes[0].Stride == 1 && v.Axes[0].Size%4 == 0 && v.Along.Stride%4 == 0 && v.alignedFrom(1, 4)
}

// alignedFrom reports whether the offset, and the strides from an axis on, are multiples of a unit.
func (v *View) alignedFrom(axis, unit int) bool {
	return v.Offset%unit == 0 && !slices.ContainsFunc(v.axes()[axis:], func(a Axis) bool { return a.Stride%unit != 0 })
}

// span returns the elements from the first to the last, leaving out the axes whose strides in bytes
// are multiples of a period, unless that is zero.
func (v *View) span(period int) int {
	span := 1
	add := func(a Axis) {
		if a.Size > 0 && (period == 0 || v.Type.Bytes(a.Stride)%period != 0) {
			span += (a.Size - 1) * a.Stride
		}
	}
	add(v.Along)
	for _, a := range v.axes() {
		add(a)
	}
	return span
}

// Extent returns the bytes from the first element to the end of the last.
func (v *View) Extent() (offset, size int64) { return v.Type.ByteRange(v.Offset, v.span(0)) }

// Overlaps reports whether two views may share a byte. It sees that interleaved views don't.
func (v *View) Overlaps(other *View) bool {
	if v.Buffer != other.Buffer || v.Buffer == nil {
		return false
	}
	if v.Offset == other.Offset && v.Type == other.Type {
		return true
	}
	start, size := v.Extent()
	otherStart, otherSize := other.Extent()
	if start >= otherStart+otherSize || otherStart >= start+size {
		return false
	}
	return v.Type.Quantized() || other.Type.Quantized() || !v.interleaves(other) && !other.interleaves(v)
}

// interleaves reports whether, modulo one of v's strides, the views keep to separate ranges of bytes.
func (v *View) interleaves(other *View) bool {
	separates := func(a Axis) bool {
		period := v.Type.Bytes(a.Stride)
		if period == 0 {
			return false
		}
		ahead := ((other.Type.Bytes(other.Offset)-v.Type.Bytes(v.Offset))%period + period) % period
		return v.Type.Bytes(v.span(period)) <= ahead && ahead+other.Type.Bytes(other.span(period)) <= period
	}
	return separates(v.Along) || slices.ContainsFunc(v.axes(), separates)
}

// isSolid reports whether a destination leaves no byte of its extent out.
func (v *View) isSolid() bool {
	count := 1
	for _, a := range v.axes() {
		if a.Stride != 0 {
			count *= a.Size
		}
	}
	return v.Along.Size == 0 && count == v.span(0)
}

// Covers reports whether storing to v replaces all of another view.
func (v *View) Covers(other *View) bool {
	start, size := v.Extent()
	otherStart, otherSize := other.Extent()
	return v.same(other) || v.Buffer == other.Buffer && v.isSolid() && start <= otherStart && otherStart+otherSize <= start+size
}

// same reports whether each index is one element, and the same one in both views.
func (v *View) same(other *View) bool { return *v == *other && v.Along.Size == 0 }
