package kernels

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
)

const (
	maxInputs   = 10
	maxOperands = 1 + maxInputs
	maxAxes     = 2 * MaxRank // a repeating input cuts an axis in two
)

// space is the index space of an element-wise operation, with where each index lies in each
// operand. Operand 0 is the destination. Axes run fastest first.
type space struct {
	rank, operands int
	fixed          int // the first axes, which are neither merged nor cut
	axes           [maxAxes]axis
	offset         [maxOperands]int
	width          [maxOperands]int // an element's bytes
}

type axis struct {
	size   int
	stride [maxOperands]int
}

// init spans the destination, which isn't empty. Along each axis an input has the same size or
// a size of 1, except that one input may have any divisor, and then repeats.
func (s *space) init(dst *layout, inputs []Tensor) {
	s.addAxes(dst, inputs, -1)
	s.ensureAxis()
}

// initRows is init with the last axis first and merged with no other. Its size is given, since
// the destination may have one element a row.
func (s *space) initRows(dst *layout, inputs []Tensor, length int) {
	s.rank, s.fixed, s.axes[0].size = 1, 1, length
	_, s.axes[0].stride[0] = dst.fromEnd(0)
	for i := range inputs {
		_, s.axes[0].stride[1+i] = inputs[i].fromEnd(0)
	}
	s.addAxes(dst, inputs, dst.rank-1)
}

func (s *space) addAxes(dst *layout, inputs []Tensor, except int) {
	s.operands = 1 + len(inputs)
	s.offset[0], s.width[0] = dst.offset, dst.typ.Bytes(1)
	for i := range inputs {
		s.offset[1+i], s.width[1+i] = inputs[i].offset, inputs[i].typ.Bytes(1)
	}
	order := dst.axesByStride()
	for _, dstAxis := range order[:dst.rank] {
		if dstAxis == except {
			continue
		}
		whole := axis{size: dst.shape[dstAxis]}
		whole.stride[0] = dst.strides[dstAxis]
		period, repeater := whole.size, 0
		for i := range inputs {
			size, stride := inputs[i].fromEnd(dst.rank - 1 - dstAxis)
			whole.stride[1+i] = stride
			if size > 1 && size < whole.size {
				period, repeater = size, 1+i
			}
		}
		if repeater == 0 {
			s.push(&whole)
			continue
		}
		repeats := whole.every(period)
		repeats.stride[repeater] = 0
		whole.size = period
		s.push(&whole)
		s.push(&repeats)
	}
}

// push adds a slower axis, merging it into the last where no operand can tell.
func (s *space) push(next *axis) {
	if next.size == 1 && s.rank >= s.fixed {
		return
	}
	if s.rank > s.fixed {
		last := &s.axes[s.rank-1]
		continues := true
		for operand := range s.operands {
			continues = continues && next.stride[operand] == last.size*last.stride[operand]
		}
		if continues {
			last.size *= next.size
			return
		}
	}
	s.axes[s.rank] = *next
	s.rank++
}

// ensureAxis gives a single element an axis to lie on.
func (s *space) ensureAxis() {
	if s.rank == 0 {
		s.rank, s.axes[0].size = 1, 1
		for operand := range s.operands {
			s.axes[0].stride[operand] = 1
		}
	}
}

// every returns the axis of every nth index, from the first.
func (a *axis) every(n int) axis {
	sparse := axis{size: divideUp(a.size, n)}
	for operand, stride := range a.stride {
		sparse.stride[operand] = stride * n
	}
	return sparse
}

// part returns the space with one axis cut down to size indices, step apart, from start.
func (s *space) part(cut, start, size, step int) *space {
	p := &space{operands: s.operands, fixed: s.fixed, offset: s.offset, width: s.width}
	for operand := range s.operands {
		p.offset[operand] += start * s.axes[cut].stride[operand]
	}
	for i, a := range s.axes[:s.rank] {
		if i == cut {
			a = a.every(step)
			a.size = size
		}
		p.push(&a)
	}
	p.ensureAxis()
	return p
}

func (s *space) count() int { return s.countBelow(s.rank) }

// countBelow returns the number of indices in the first rank axes.
func (s *space) countBelow(rank int) int {
	n := 1
	for i := range rank {
		n *= s.axes[i].size
	}
	return n
}

// extent returns the bytes that an operand spans.
func (s *space) extent(operand int) (offset, size int64) {
	span := 1
	for i := range s.rank {
		span += (s.axes[i].size - 1) * s.axes[i].stride[operand]
	}
	return int64(s.offset[operand] * s.width[operand]), int64(span * s.width[operand])
}

// Shaders index with 32 bits, and these leave them room to round up.
const (
	maxLaunchCount = 1 << 30
	maxBindingSize = 1 << 31
)

// oversized returns the axis to cut so that the space comes nearer to fitting in one launch,
// or -1 if it fits.
func (s *space) oversized(limits *jit.Limits) (cut int, err error) {
	limit := min(limits.StorageBindingSize, maxBindingSize)
	for operand := range s.operands {
		_, size := limits.Align(s.extent(operand))
		if size <= limit {
			continue
		}
		cut, longest := -1, 0
		for i := s.fixed; i < s.rank; i++ {
			if reach := (s.axes[i].size - 1) * s.axes[i].stride[operand]; reach > longest {
				cut, longest = i, reach
			}
		}
		if cut < 0 {
			return -1, fmt.Errorf("the device's limit of %d bytes for one binding is too small: %d are needed", limit, size)
		}
		return cut, nil
	}
	// A thread takes at least one element, and bands may leave many threads idle.
	const idleFactor = 16
	threads := min(usualGroupSize, largestTeam(limits)) * limits.WorkgroupsPerAxis * limits.WorkgroupsPerAxis
	most := min(maxLaunchCount, max(1, threads/idleFactor))
	if s.rank > s.fixed && s.count() > most {
		return s.longestAxis(), nil
	}
	return -1, nil
}

// longestAxis returns the axis after the first where a cut leaves the longest pieces, and so
// splits the fewest cache lines between launches.
func (s *space) longestAxis() int {
	longest := min(1, s.rank-1)
	for i := longest + 1; i < s.rank; i++ {
		if s.axes[i].size >= s.axes[longest].size {
			longest = i
		}
	}
	return longest
}

// halves cuts an axis in two, where possible at a point that keeps chunks aligned.
func (s *space) halves(cut int) (first, second *space) {
	size := s.axes[cut].size
	middle := size / 2
	if middle > maxLanes {
		middle -= middle % maxLanes
	}
	return s.part(cut, 0, middle, 1), s.part(cut, middle, size-middle, 1)
}

func divideUp(n, by int) int { return (n + by - 1) / by }
