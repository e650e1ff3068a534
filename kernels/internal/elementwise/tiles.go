package elementwise

import "github.com/prewgsl/prewgsl/kernels/internal/calc"

// This file plans the transposes of shaders/include/tile.wgsl.

const (
	tileRows       = 32
	tileThreads    = usualGroupSize / tileRows // in one row
	tileBytes      = 6 << 10                   // of workgroup memory
	fewestTileRows = 20
	fewBands       = 16 // with more, a last band of idle rows costs little
)

// tiling is the direction in which tiles follow each other.
type tiling uint8

const (
	untiled tiling = iota
	tilesAlong
	tilesDown
)

func (t tiling) String() string { return [...]string{"DIRECT", "ALONG", "DOWN"}[t] }

// suitsTiles reports whether there are rows to fill a tile, and no large input runs along them.
// The leader may, if only for a few elements at a time.
func (s *space) suitsTiles(leader, rows int) bool {
	_, leaderSize := s.Extent(leader)
	for operand := 1; operand < s.Operands; operand++ {
		if _, size := s.Extent(operand); s.Axes[0].Strides[operand] == 1 && 4*size > leaderSize && (operand != leader || !s.linesUnderTwoChunks()) {
			return false
		}
	}
	return rows >= fewestTileRows
}

func (s *space) linesUnderTwoChunks() bool { return s.Axes[0].Size < 2*s.lanes() }

func (s *space) planTiles(p *plan, rows, rowChunks, adjacentRows int) {
	// Two ragged chunks of 16-bit lanes take more registers than NVIDIA's compiler gives a thread.
	// And a thread's chunks may span two lines, but not three.
	steps := 2
	if s.linesUnderTwoChunks() || s.lanes() == maxLanes && p.class.walk == walkRagged || rowChunks%2 == 1 && rowChunks < 2*patchChunks {
		steps = 1
	}
	rowThreads := calc.DivideUp(rowChunks, steps)
	p.class.steps, p.params.RowsInverse = uint8(steps), inverse(rows)
	p.params.setBands(tileRows, rowThreads)

	// Tiles take the shorter way first, so that neighbours both ways meet in the cache. But where the
	// input goes on along the rows they follow it, unless a last band of idle rows would count.
	bands, across := calc.DivideUp(rows, tileRows), calc.DivideUp(rowThreads, tileThreads)
	if bands < across && across < maxQuotient && (adjacentRows == rows || bands <= fewBands) {
		p.class.banding.tiling, p.threads = tilesDown, calc.DivideUp(across*rows, tileRows)*usualGroupSize
	} else {
		p.class.banding.tiling, p.threads = tilesAlong, bands*rowThreads*tileRows
	}
}
