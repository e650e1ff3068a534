package elementwise

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file plans and records the launches of shaders/include/reduce.wgsl.

// maxThreadElements is the most of a row that a thread of the largest team keeps in registers.
const maxThreadElements = 32

// leastRowThreads is the size of a workgroup of small teams. In a larger one they wait for each
// other at barriers, and smaller ones can't fill a processor.
const leastRowThreads = 64

// stepChoices are the chunks that a thread may take, by the lanes in one. The first is the
// fastest, one is maxThreadElements, and the others leave fewer threads idle at some lengths.
var stepChoices = map[int][]int{1: {16, 4, 32}, 4: {4, 5, 6, 2, 8}, 8: {4, 5, 6, 3, 2, 1, 8}}

// Up to shortRow single elements, a few steps leave a team wide enough to load whole sectors.
const shortRow = 40

var shortRowSteps = []int{4, 5, 3, 2, 32}

// largestTeam is the most threads that can share a row.
func largestTeam(limits *jit.Limits) int {
	const bytesPerThread = 8
	most := min(1024, limits.WorkgroupThreads, limits.WorkgroupSize[0], limits.WorkgroupMemory/bytesPerThread)
	return calc.FloorPowerOfTwo(most)
}

// longestRow is the most elements that one team can reduce.
func longestRow(limits *jit.Limits) int {
	return max(2, min(maxThreadElements*largestTeam(limits), bindableBytes(limits)/formats.F32.Bytes(1)))
}

// bindableBytes is a length that fits in one binding, at any offset.
func bindableBytes(limits *jit.Limits) int {
	return int(min(limits.StorageBindingSize, layout.MaxBindingSize) - limits.StorageAlignment - layout.ChunkBytes)
}

// planReduction is plan for a space of rows.
func (s *space) planReduction(p *plan, modes []layout.Aliasing, limits *jit.Limits) {
	length, largest := s.Axes[0].Size, largestTeam(limits)
	w, lanes, chunks := walkLines, s.lanes(), s.chunksFor(length)
	switch {
	case s.isColumn():
		w, chunks = walkColumn, calc.DivideUp(length, lanes)
	case s.runRank() == 0 || s.crowdedAxis() >= 0 || chunks*lanes > maxThreadElements*largest || largest == 1:
		w, lanes, chunks = walkSingle, 1, length
	}
	p.class = s.classFor(w, modes)
	p.class.wholeChunks = w != walkSingle && chunks*lanes == length
	smallest := 1
	if w == walkLines && !p.class.wholeChunks {
		smallest = 2 // both of a row's edges are taken in its threads' first step
	}
	team, steps := shareRow(chunks, lanes, smallest, largest)
	p.class.steps, p.class.groupSize = uint8(steps), uint16(min(max(team, leastRowThreads), largest))
	s.describe(&p.params, limits)
	rows := s.Count() / length
	p.params.Rows, p.params.RowThreads = uint32(rows), uint32(team)
	p.threads = rows * team
}

// shareRow shares a row's chunks out with the fewest idle steps. Between equals it avoids a team
// beyond the usual workgroup, since few of those fit on a core and it idles at their barriers.
func shareRow(chunks, lanes, smallest, largest int) (team, steps int) {
	for _, choice := range calc.Either(lanes == 1 && chunks <= shortRow, shortRowSteps, stepChoices[lanes]) {
		threads := max(smallest, calc.CeilPowerOfTwo(calc.DivideUp(chunks, choice)))
		smaller := threads*choice == team*steps && team > max(threads, usualGroupSize)
		if threads <= largest && (team == 0 || threads*choice < team*steps || smaller) {
			team, steps = threads, choice
		}
	}
	return team, steps
}

// reduceRows records dst = f(inputs), where f reduces rows of the given length. dst has that
// length too, or one element a row. If segment is less than the length, the rows are cut into
// segments that long, and dst, which is dense, takes one value for each.
func reduceRows(b *jit.Batch, dst *layout.Tensor, inputs []layout.Tensor, length, segment int, more extras, kernelFor func(layoutClass) *jit.Kernel) {
	e := newLauncher(b, len(inputs), more)
	defer e.finish()
	width := dst.SizeFromEnd(0)
	scratch := copyOverlapping(b, e.modes, dst, inputs, width == length)
	for i := range inputs {
		// Reading a row with a stride wastes most of each cache sector, and of the binding.
		_, size := inputs[i].Extent()
		if _, stride := inputs[i].FromEnd(0); stride > 1 && e.modes[i] != layout.Same && int(size) > min(cachedBytes, bindableBytes(&e.limits)) {
			dense, _ := layout.Dense(formats.F32, inputs[i].Shape())
			inputs[i], e.modes[i] = setAside(b, inputs[i], &dense), layout.Apart
			scratch = append(scratch, inputs[i].Buffer)
		}
	}
	defer launch.Recycle(b, scratch)

	var s space
	s.initRows(dst, inputs, length)
	if segment >= length {
		e.launch(&s, kernelFor)
		return
	}
	whole := length / segment
	e.launch(s.segments(0, whole, segment), kernelFor)
	if rest := length % segment; rest > 0 {
		tail := s.segments(whole, 1, segment)
		tail.Axes[0].Size = rest
		e.launch(tail, kernelFor)
	}
}

// segments returns the space whose rows are count pieces of each row of s, from piece first on.
// The destination has one element for each piece.
func (s *space) segments(first, count, length int) *space {
	cut := &space{s.Space}
	cut.Rank = 0
	along, across := s.Axes[0], s.Axes[0].Every(length)
	along.Size, along.Strides[0] = length, 0
	across.Size, across.Strides[0] = count, 1
	for operand := range s.Operands {
		cut.Offsets[operand] += first * across.Strides[operand]
	}
	cut.Push(along)
	cut.Push(across)
	for i := 1; i < s.Rank; i++ {
		cut.Push(s.Axes[i])
	}
	return cut
}
