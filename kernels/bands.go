package kernels

import (
	"cmp"
	"slices"
)

// This file cuts a launch into rows and bands, in the order that its inputs read fastest in.

const (
	maxRowAxes  = 4
	patchChunks = 4
	tileRows    = 32
	tileBytes   = 11 << 10 // of workgroup memory
	maxBandRows = 128
	// An input that is contiguous for this many bytes reads at full speed in any order.
	longPieceBytes = 1024
	// Rows grow no further once they have this many bytes, so other axes can follow the input.
	longRowBytes = 256
	// From this stride on, each lane of a chunk is likely to be in another memory page.
	farStrideBytes = 512 << 10
)

// preferredAxis returns the axis that an input wants threads to go down next, when going in the
// destination's order would read it in short scattered pieces. Otherwise it returns 0.
func (s *space) preferredAxis(operand int) int {
	piece, next := s.width[operand], 0
	for piece < longPieceBytes {
		fastest := -1
		for i := next; i < s.rank; i++ {
			if stride := s.axes[i].stride[operand]; stride > 0 && (fastest < 0 || stride < s.axes[fastest].stride[operand]) {
				fastest = i
			}
		}
		if fastest < 0 {
			return 0
		}
		for i := next; i < fastest; i++ {
			if s.axes[i].stride[operand] > 0 {
				return fastest
			}
		}
		piece, next = piece*s.axes[fastest].size, fastest+1
	}
	return 0
}

// leadingInput returns the largest input that has a preferred axis, or 0.
func (s *space) leadingInput() (leader int) {
	var largest int64
	for operand := 1; operand < s.operands; operand++ {
		if _, size := s.extent(operand); size > largest && s.preferredAxis(operand) > 0 {
			leader, largest = operand, size
		}
	}
	return leader
}

func (s *space) planRows(p *plan, canTile bool) {
	run := s.runRank()
	rowRank, leader := run, s.leadingInput()
	if leader > 0 {
		most := min(run, s.preferredAxis(leader))
		for rowRank = 1; rowRank < most && s.countBelow(rowRank)*s.width[0] < longRowBytes; {
			rowRank++
		}
		// Rows too short for a patch are so close together that the cache serves the input anyway.
		if s.countBelow(rowRank) < patchChunks*s.lanes() {
			rowRank, leader = run, 0
		}
	}
	rowSize := s.countBelow(rowRank)
	rows, rowChunks := s.count()/rowSize, s.chunksFor(rowSize)

	params := &p.params
	params.RowRank, params.RowAxes[0] = 1, [4]uint32{uint32(rows), uint32(rowSize)}
	bandRows := 1
	if leader > 0 {
		s.orderRows(params, rowRank, leader)
		bandRows = s.shapeBands(&p.class, leader, rows, rowChunks, canTile)
	}
	rowThreads := divideUp(rowChunks, int(p.class.steps))
	params.RunSize, params.RowSize = uint32(s.countBelow(run)), uint32(rowSize)
	params.Rows, params.RowThreads, params.BandRows = uint32(rows), uint32(rowThreads), uint32(bandRows)
	params.RowThreadsInverse = inverse(rowThreads)
	for i := range params.RowRank {
		params.RowAxisInverses[i] = inverse(int(params.RowAxes[i][0]))
	}
	p.threads = divideUp(divideUp(rows, bandRows)*rowThreads, patchChunks) * patchChunks * bandRows
}

// chunksFor returns the most chunks that a stretch of the destination can touch.
func (s *space) chunksFor(elements int) int {
	if !s.runsAligned() {
		elements += s.lanes() - 1
	}
	return divideUp(elements, s.lanes())
}

// shapeBands chooses how a transpose goes down the rows, and returns the rows in a band.
// A thread's chunks may span two lines, but not three.
func (s *space) shapeBands(class *layoutClass, leader, rows, rowChunks int, canTile bool) (bandRows int) {
	line := &s.axes[0]
	wholePatches := class.walk == walkLines && s.runsAligned() && rowChunks%(2*patchChunks) == 0
	switch {
	case wholePatches && line.size > patchChunks*s.lanes() && line.stride[leader]*s.width[leader] < farStrideBytes:
		class.steps = 2
	case canTile && line.size >= 2*s.lanes() && s.suitsTiles(leader, rows):
		class.tiled = true
		if rowChunks%2 == 0 || rowChunks > 2*patchChunks {
			class.steps = 2
		}
		return tileRows
	}
	return divideUp(rows, divideUp(rows, maxBandRows))
}

// suitsTiles reports whether the rows fill their tiles, and no large input runs along them.
func (s *space) suitsTiles(leader, rows int) bool {
	_, leaderSize := s.extent(leader)
	for operand := 1; operand < s.operands; operand++ {
		if _, size := s.extent(operand); s.axes[0].stride[operand] == 1 && 4*size > leaderSize {
			return false
		}
	}
	idleRows := -rows & (tileRows - 1)
	return 4*idleRows <= rows
}

// orderRows numbers the rows in the order in which an input has them, if the shader has room.
func (s *space) orderRows(params *layoutParams, rowRank, leader int) {
	if s.rank-rowRank > maxRowAxes {
		return
	}
	var room [maxRowAxes]int
	order := room[:0]
	for i := rowRank; i < s.rank; i++ {
		order = append(order, i)
	}
	// As unsigned numbers less one, strides of zero come last.
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(uint(s.axes[a].stride[leader]-1), uint(s.axes[b].stride[leader]-1))
	})
	params.RowRank = 0
	for n, i := range order {
		if n > 0 && order[n-1] == i-1 {
			params.RowAxes[params.RowRank-1][0] *= uint32(s.axes[i].size)
			continue
		}
		params.RowAxes[params.RowRank] = [4]uint32{uint32(s.axes[i].size), uint32(s.countBelow(i))}
		params.RowRank++
	}
}
