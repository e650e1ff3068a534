package kernels

import "github.com/prewgsl/prewgsl/jit"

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
	return floorPowerOfTwo(most)
}

// longestRow is the most elements that one team can reduce.
func longestRow(limits *jit.Limits) int {
	return max(2, min(maxThreadElements*largestTeam(limits), bindableBytes(limits)/F32.Bytes(1)))
}

// bindableBytes is a length that fits in one binding, at any offset.
func bindableBytes(limits *jit.Limits) int {
	return int(min(limits.StorageBindingSize, maxBindingSize) - limits.StorageAlignment - chunkBytes)
}

// planReduction is plan for a space of rows.
func (s *space) planReduction(p *plan, modes []aliasing, limits *jit.Limits) {
	length, largest := s.axes[0].size, largestTeam(limits)
	w, lanes, chunks := walkLines, s.lanes(), s.chunksFor(length)
	switch {
	case s.isColumn():
		w, chunks = walkColumn, divideUp(length, lanes)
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
	rows := s.count() / length
	p.params.Rows, p.params.RowThreads = uint32(rows), uint32(team)
	p.threads = rows * team
}

// shareRow shares a row's chunks out with the fewest idle steps. Between equals it avoids a team
// beyond the usual workgroup, since few of those fit on a core and it idles at their barriers.
func shareRow(chunks, lanes, smallest, largest int) (team, steps int) {
	for _, choice := range either(lanes == 1 && chunks <= shortRow, shortRowSteps, stepChoices[lanes]) {
		threads := max(smallest, ceilPowerOfTwo(divideUp(chunks, choice)))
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
func reduceRows(b *jit.Batch, dst *Tensor, inputs []Tensor, length, segment int, more extras, kernelFor func(layoutClass) *jit.Kernel) {
	e := newElementwise(b, len(inputs), more)
	defer e.finish()
	width := dst.sizeFromEnd(0)
	scratch := untangle(b, e.modes, dst, inputs, width == length)
	for i := range inputs {
		// Reading a row with a stride wastes most of each cache sector, and of the binding.
		_, size := inputs[i].extent()
		if _, stride := inputs[i].fromEnd(0); stride > 1 && e.modes[i] != same && int(size) > min(cachedBytes, bindableBytes(&e.limits)) {
			dense, _ := denseLayout(F32, inputs[i].Shape())
			inputs[i], e.modes[i] = setAside(b, inputs[i], &dense), apart
			scratch = append(scratch, inputs[i].buffer)
		}
	}
	defer recycle(b, scratch)
	e.bindTo(dst, inputs)

	var s space
	s.initRows(&dst.layout, inputs, length)
	if segment >= length {
		e.launch(&s, kernelFor)
		return
	}
	whole := length / segment
	e.launch(s.segments(0, whole, segment), kernelFor)
	if rest := length % segment; rest > 0 {
		tail := s.segments(whole, 1, segment)
		tail.axes[0].size = rest
		e.launch(tail, kernelFor)
	}
}

// segments returns the space whose rows are count pieces of each row of s, from piece first on.
// The destination has one element for each piece.
func (s *space) segments(first, count, length int) *space {
	cut := &space{operands: s.operands, fixed: 1, offset: s.offset, width: s.width}
	along, across := s.axes[0], s.axes[0].every(length)
	along.size, along.stride[0] = length, 0
	across.size, across.stride[0] = count, 1
	for operand := range s.operands {
		cut.offset[operand] += first * across.stride[operand]
	}
	cut.push(&along)
	cut.push(&across)
	for i := 1; i < s.rank; i++ {
		cut.push(&s.axes[i])
	}
	return cut
}
