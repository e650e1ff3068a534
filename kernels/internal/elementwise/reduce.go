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

// suitsRereading reports whether rows that are too long for registers are so many that a workgroup
// for each fills the GPU, and so short that the cache holds those in progress.
func suitsRereading(dst *layout.Tensor, length int, limits *jit.Limits) bool {
	const leastRows, mostTurns = 64, 8
	longest := min(mostTurns*longestRow(limits), bindableBytes(limits)/formats.F32.Bytes(1))
	return dst.SizeFromEnd(0) == length && dst.Count()/length >= leastRows && length <= longest
}

// bindableBytes is a length that fits in one binding, at any offset.
func bindableBytes(limits *jit.Limits) int {
	return int(min(limits.StorageBindingSize, layout.MaxBindingSize) - limits.StorageAlignment - layout.ChunkBytes)
}

// planReduction is plan for a space of rows.
func (s *space) planReduction(p *plan, modes []layout.Aliasing, limits *jit.Limits) {
	length, largest := s.Axes[0].Size, largestTeam(limits)
	if rows := s.snugRows(limits); rows != "" {
		// The narrowest team has the least to exchange. An even number of them starts each workgroup on a word.
		team := calc.CeilPowerOfTwo(calc.DivideUp(length, snugSteps))
		p.class = s.classFor(walkSingle, modes)
		p.class.rows = rows
		s.giveRows(p, team, calc.DivideUp(length, team), max(2*team, leastRowThreads), limits)
		return
	}
	rereads := length > longestRow(limits)
	w, lanes, chunks := walkLines, s.lanes(), s.chunksFor(length)
	switch {
	case s.isColumn():
		w, chunks = walkColumn, calc.DivideUp(length, lanes)
	case s.runRank() == 0 || s.crowdedAxis() >= 0 || chunks*lanes > maxThreadElements*largest && !rereads || largest == 1:
		w, lanes, chunks = walkSingle, 1, length
	}
	p.class = s.classFor(w, modes)
	p.class.wholeChunks = w != walkSingle && chunks*lanes == length
	smallest := 1
	if w == walkLines && !p.class.wholeChunks {
		smallest = 2 // both of a row's edges are taken in its threads' first step
	}
	team, steps := shareRow(chunks, lanes, smallest, largest)
	if rereads {
		// With eight lanes, a thread needs more registers than the largest workgroup leaves it.
		p.class.rows, team, steps = "REREAD", min(largest, calc.Either(lanes == maxLanes, 512, 1024)), stepChoices[lanes][0]
	}
	s.giveRows(p, team, steps, min(max(team, leastRowThreads), largest), limits)
}

const (
	// snugSteps is the most single elements that a thread takes.
	snugSteps = 16
	// Up to longestStaged, a team is too narrow to store whole sectors.
	longestStaged, longestSnug = 8 * snugSteps, 64 * snugSteps
)

// snugRows returns SNUG or STAGED for short rows that share chunks, if that beats a launch each for
// the even and the odd ones. Otherwise it returns nothing.
func (s *space) snugRows(limits *jit.Limits) string {
	length := s.Axes[0].Size
	if s.Fixed != 1 || s.runRank() == 0 || length > longestSnug || s.crowdedAxis() < 0 || largestTeam(limits) < usualGroupSize {
		return ""
	}
	endToEnd, stride := s.Offsets[0]*s.Width(0)%4 == 0, 1
	for _, axis := range s.Axes[:s.Rank] {
		endToEnd, stride = endToEnd && axis.Strides[0] == stride, stride*axis.Size
	}
	switch {
	case length <= longestStaged && endToEnd:
		return "STAGED"
	case length > longestStaged && s.Width(0) == 4:
		return "SNUG"
	}
	return ""
}

func (s *space) giveRows(p *plan, team, steps, groupSize int, limits *jit.Limits) {
	p.class.steps, p.class.groupSize = uint8(steps), uint16(groupSize)
	s.describe(&p.params, limits)
	rows := s.Count() / s.Axes[0].Size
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
// length too, or one element a row.
func reduceRows(b *jit.Batch, dst *layout.Tensor, inputs []layout.Tensor, length int, more extras, kernelFor func(layoutClass) *jit.Kernel) {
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
	e.launch(&s, kernelFor)
}
