package elementwise

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file cuts a launch into rows and bands, in the order that its inputs read fastest in.

const (
	maxRowAxes  = 4
	patchChunks = 4
	// widePatchChunks suits an input that runs along the rows, whose loads then touch fewer cache lines.
	widePatchChunks = 16
	maxBandRows     = 128
	// An input that is contiguous for this many bytes reads at full speed in any order.
	longPieceBytes = 1024
	// Memory is fetched this many bytes at a time, so a shorter piece wastes the rest.
	fetchBytes = 64
	// What one row of up to this many bytes has fetched is still in the cache for the next.
	cachedRowBytes = 64 << 10
	// Pieces of fewer bytes are slow enough that slightly shorter lines do better.
	shortPieceBytes = 96
	// A transpose's rows grow no further once they have this many bytes, so other axes can follow the input.
	longRowBytes = 256
	// Rows of fewer bytes leave too many threads idle at their ends.
	longLineBytes = 160
	// From this stride on, each lane of a chunk is likely to be in another memory page.
	farStrideBytes = 512 << 10
)

// banding is the part of a layoutClass for rows that follow an input. It is zero if they don't.
type banding struct {
	rank, rowRank        uint8
	oneRun, fewLines     bool
	widePatches, rotated bool
	tiling               tiling
}

func (b banding) defines() (defines []string) {
	if b.rank > 0 {
		defines = append(defines, fmt.Sprintf("RANK=%du", b.rank), fmt.Sprintf("ROW_RANK=%du", b.rowRank),
			fmt.Sprintf("ONE_RUN=%t", b.oneRun), fmt.Sprintf("FEW_LINES=%t", b.fewLines), fmt.Sprintf("PATCH_CHUNKS=%du", b.patchChunks()))
	}
	if b.tiling != untiled {
		defines = append(defines, "TILED="+b.tiling.String())
	}
	if b.rotated {
		defines = append(defines, "ROTATED")
	}
	return defines
}

func (b banding) patchChunks() int { return calc.Either(b.widePatches, widePatchChunks, patchChunks) }

// preferredAxis returns the axis that an input wants threads to go down next, when going in the
// destination's order would read it in short scattered pieces. Otherwise it returns 0.
func (s *space) preferredAxis(operand int) int { return s.preferredAxisAfter(operand, 0) }

// preferredAxisAfter is preferredAxis for rows that already have the axes up to passed.
func (s *space) preferredAxisAfter(operand, passed int) int {
	piece, next := s.Width(operand), 0
	for piece < longPieceBytes {
		fastest := -1
		for i := next; i < s.Rank; i++ {
			if stride := s.Axes[i].Strides[operand]; stride > 0 && (fastest < 0 || stride < s.Axes[fastest].Strides[operand]) {
				fastest = i
			}
		}
		if fastest < 0 {
			return 0
		}
		for i := next; i < fastest; i++ {
			if s.Axes[i].Strides[operand] > 0 && fastest > passed {
				return fastest
			}
		}
		piece, next = piece*s.Axes[fastest].Size, fastest+1
	}
	return 0
}

// leadingInput returns the largest input that has a preferred axis, or 0.
func (s *space) leadingInput() (leader int) {
	var largest int64
	for operand := 1; operand < s.Operands; operand++ {
		if _, size := s.Extent(operand); size > largest && s.preferredAxis(operand) > 0 {
			leader, largest = operand, size
		}
	}
	return leader
}

// cutRows returns how many axes make a row, and whether bands of such rows help the leader.
func (s *space) cutRows(w walk, leader, preferred int) (rowRank int, banded bool) {
	run := s.runRank()
	grown := func(rank, most, bytes int) int {
		for rank < most && s.CountBelow(rank)*s.Width(0) < bytes {
			rank++
		}
		return rank
	}
	if s.Axes[0].Strides[leader] == 1 {
		rowRank = grown(1, min(run, preferred), longPieceBytes)
	} else {
		rowRank = grown(1, min(run, preferred), longRowBytes)
		if rowRank > 1 && s.prefersLines(leader, preferred, rowRank) {
			return 1, true
		}
	}
	if s.CountBelow(rowRank) >= s.shortestBandedRow(w, leader) {
		return rowRank, true
	}
	rowRank = grown(rowRank, run, longPieceBytes)
	// If the input still comes in short pieces, whose fetches the cache won't keep until the next row,
	// follow its next axis instead. That axis's stride is the length of a piece.
	if next := s.preferredAxisAfter(leader, preferred); next > 0 {
		piece, row := s.Axes[next].Strides[leader]*s.Width(leader), s.CountBelow(rowRank)*s.Width(0)
		if piece < layout.ChunkBytes || piece < fetchBytes && row > cachedRowBytes {
			return s.cutRows(w, leader, next)
		}
	}
	return rowRank, false
}

// prefersLines reports whether to store single lines, where longer rows would load short pieces
// from many pages. Short lines pay only if the pieces are very short, and the lines share pages.
func (s *space) prefersLines(leader, preferred, rowRank int) bool {
	line, piece := s.Axes[0].Size*s.Width(0), s.adjacentRows(rowRank, leader)*s.Width(leader)
	switch {
	case !s.isFar(leader) || line < patchChunks*layout.ChunkBytes:
		return false
	case line >= longLineBytes:
		return piece < longPieceBytes/2
	case line >= longLineBytes-layout.ChunkBytes && piece < shortPieceBytes:
		return true
	}
	return piece < longPieceBytes/8 && s.Axes[preferred].Strides[0]*s.Width(0) < farStrideBytes
}

// shortestBandedRow is a number of elements. Shorter rows lie so close together that the cache
// serves the input in the destination's order. That holds for longer when bands would cut rows
// into ragged chunks of eight, which leaves many threads idle.
func (s *space) shortestBandedRow(w walk, leader int) int {
	switch {
	case s.lanes() < maxLanes || w != walkRagged:
		return patchChunks * s.lanes()
	case s.isFar(leader) || s.Axes[0].Strides[leader]%maxLanes == 0: // then a warp's loads share cache banks
		return 48
	}
	return 100
}

// adjacentRows returns how many rows start side by side in an input.
func (s *space) adjacentRows(rowRank, operand int) int {
	for rows := 1; ; {
		next := slices.IndexFunc(s.Axes[rowRank:s.Rank], func(a layout.Axis) bool { return a.Strides[operand] == rows })
		if next < 0 {
			return rows
		}
		rows *= s.Axes[rowRank+next].Size
	}
}

func (s *space) isFar(operand int) bool {
	return s.Axes[0].Strides[operand]*s.Width(operand) >= farStrideBytes
}

func (s *space) planRows(p *plan, canTile bool) {
	run, leader := s.runRank(), s.leadingInput()
	rowRank, banded := run, false
	if leader > 0 {
		rowRank, banded = s.cutRows(p.class.walk, leader, s.preferredAxis(leader))
	}
	rowSize := s.CountBelow(rowRank)
	rows, rowChunks := s.Count()/rowSize, s.chunksFor(rowSize)

	class, params := &p.class, &p.params
	params.RunSize, params.RowSize, params.Rows = uint32(s.CountBelow(run)), uint32(rowSize), uint32(rows)
	params.RowRank, params.RowAxes[0] = 1, [4]uint32{uint32(rows), uint32(rowSize)}
	if banded || rowRank < run {
		s.orderRows(params, rowRank, leader)
	}
	filled := leader > 0 && s.fillsPatches(class.walk, leader, rowChunks)
	if leader > 0 {
		transposed := s.Axes[0].Strides[leader] != 1
		class.banding = banding{
			rank: uint8(s.Rank), rowRank: uint8(params.RowRank),
			oneRun: run == s.Rank, fewLines: s.Count()/s.Axes[0].Size < maxQuotient,
			widePatches: !transposed && !filled,
			rotated:     transposed && class.walk == walkRagged,
		}
	}
	for i := range params.RowRank {
		params.RowAxisInverses[i] = inverse(int(params.RowAxes[i][0]))
	}

	bandRows := 1
	switch {
	case !banded:
	case filled:
		class.steps, bandRows = 2, calc.EvenShare(rows, maxBandRows)
	case canTile && s.suitsTiles(leader, rows):
		s.planTiles(p, rows, rowChunks, s.adjacentRows(rowRank, leader))
		return
	default:
		bandRows = calc.EvenShare(rows, maxBandRows)
	}
	rowThreads, patch := rowChunks/int(class.steps), class.banding.patchChunks()
	params.setBands(bandRows, rowThreads)
	p.threads = calc.DivideUp(calc.DivideUp(rows, bandRows)*rowThreads, patch) * patch * bandRows
}

func (p *layoutParams) setBands(bandRows, rowThreads int) {
	p.BandRows, p.RowThreads, p.RowThreadsInverse = uint32(bandRows), uint32(rowThreads), inverse(rowThreads)
}

// chunksFor returns the most chunks that a stretch of the destination can touch.
func (s *space) chunksFor(elements int) int {
	if !s.runsAligned() {
		elements += s.lanes() - 1
	}
	return calc.DivideUp(elements, s.lanes())
}

// fillsPatches reports whether each thread can take a chunk from two patches side by side.
// A thread's chunks may span two lines, but not three. Patches touch more pages than tiles do.
func (s *space) fillsPatches(w walk, leader, rowChunks int) bool {
	whole := w == walkLines && s.runsAligned() && rowChunks%(2*patchChunks) == 0
	return whole && s.Axes[0].Size > patchChunks*s.lanes() && s.Axes[0].Strides[leader]*s.Width(leader) < farStrideBytes/2
}

// orderRows numbers the rows in the order in which an input has them, if the shader has room.
func (s *space) orderRows(params *layoutParams, rowRank, leader int) {
	if s.Rank-rowRank > maxRowAxes {
		return
	}
	var room [maxRowAxes]int
	order := room[:0]
	for i := rowRank; i < s.Rank; i++ {
		order = append(order, i)
	}
	// As unsigned numbers less one, strides of zero come last.
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(uint(s.Axes[a].Strides[leader]-1), uint(s.Axes[b].Strides[leader]-1))
	})
	params.RowRank = 0
	for n, i := range order {
		if n > 0 && order[n-1] == i-1 {
			params.RowAxes[params.RowRank-1][0] *= uint32(s.Axes[i].Size)
			continue
		}
		params.RowAxes[params.RowRank] = [4]uint32{uint32(s.Axes[i].Size), uint32(s.CountBelow(i))}
		params.RowRank++
	}
}
