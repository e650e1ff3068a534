package elementwise

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// space is the iteration space of an element-wise kernel. If the kernel reduces rows, axis 0 is
// fixed and runs along them.
type space struct{ layout.Space }

// init spans the destination, which isn't empty. Along each axis an input has the same size or
// a size of 1, except that one input may have any divisor, and then repeats.
func (s *space) init(dst *layout.Tensor, inputs []layout.Tensor) {
	s.addAxes(dst, inputs, -1)
	s.EnsureAxis()
}

// initRows is init with the last axis first and merged with no other. Its size is given, since
// the destination may have one element a row.
func (s *space) initRows(dst *layout.Tensor, inputs []layout.Tensor, length int) {
	s.Rank, s.Fixed, s.Axes[0].Size = 1, 1, length
	_, s.Axes[0].Strides[0] = dst.FromEnd(0)
	for i := range inputs {
		_, s.Axes[0].Strides[1+i] = inputs[i].FromEnd(0)
	}
	s.addAxes(dst, inputs, dst.Rank-1)
}

// addAxes adds the destination's axes but one, in the order of its strides.
func (s *space) addAxes(dst *layout.Tensor, inputs []layout.Tensor, except int) {
	s.Place(0, dst)
	for i := range inputs {
		s.Place(1+i, &inputs[i])
	}
	order := dst.AxesByStride()
	for _, dstAxis := range order[:dst.Rank] {
		if dstAxis == except {
			continue
		}
		whole := layout.Axis{Size: dst.Sizes[dstAxis]}
		whole.Strides[0] = dst.Strides[dstAxis]
		period, repeater := whole.Size, 0
		for i := range inputs {
			size, stride := inputs[i].FromEnd(dst.Rank - 1 - dstAxis)
			whole.Strides[1+i] = stride
			if size > 1 && size < whole.Size {
				period, repeater = size, 1+i
			}
		}
		if repeater == 0 {
			s.Push(whole)
			continue
		}
		inner, outer := whole.Repeat(repeater, period)
		s.Push(inner)
		s.Push(outer)
	}
}

// maxLaunchCount leaves shaders, which index with 32 bits, room to round up.
const maxLaunchCount = 1 << 30

// oversized returns the axis to cut so that the space comes nearer to fitting in one launch,
// or -1 if it fits. A row that is reduced is never cut.
func (s *space) oversized(limits *jit.Limits) (cut int, err error) {
	if cut, err = s.Oversized(limits, s.Fixed); cut >= 0 || err != nil {
		return cut, err
	}
	// A thread takes at least one element, and bands may leave many threads idle.
	const idleFactor = 16
	threads := min(usualGroupSize, largestTeam(limits)) * limits.WorkgroupsPerAxis * limits.WorkgroupsPerAxis
	most := min(maxLaunchCount, max(1, threads/idleFactor))
	if s.Rank > s.Fixed && s.Count() > most {
		return s.longestAxis(), nil
	}
	return -1, nil
}

// longestAxis returns the axis after the first where a cut leaves the longest pieces, and so
// splits the fewest cache lines between launches.
func (s *space) longestAxis() int {
	longest := min(1, s.Rank-1)
	for i := longest + 1; i < s.Rank; i++ {
		if s.Axes[i].Size >= s.Axes[longest].Size {
			longest = i
		}
	}
	return longest
}
