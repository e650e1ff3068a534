package kernels

// This file plans the transposes of shaders/include/tile.wgsl.

const (
	tileBytes      = 6400 // of workgroup memory
	fewestTileRows = 20
)

// tileColumnChoices are the threads across a tile, best first. With 8, a warp loads one column.
var tileColumnChoices = []int{8, 7, 9, 6, 10, 5, 11, 4}

// suitsTiles reports whether there are rows to fill a tile, and no large input runs along them.
func (s *space) suitsTiles(leader, rows int) bool {
	_, leaderSize := s.extent(leader)
	for operand := 1; operand < s.operands; operand++ {
		if _, size := s.extent(operand); s.axes[0].stride[operand] == 1 && 4*size > leaderSize {
			return false
		}
	}
	return rows >= fewestTileRows && s.axes[0].size >= 2*s.lanes()
}

func (s *space) planTiles(p *plan, rows, rowChunks int) {
	// Two ragged chunks of 16-bit lanes take more registers than NVIDIA's compiler gives a thread.
	steps := 2
	if s.lanes() == maxLanes && p.class.walk == walkRagged || rowChunks%2 == 1 && rowChunks < 2*patchChunks {
		steps = 1
	}
	p.class.steps, p.class.banding.tiled = uint8(steps), true

	bandRows := tileRows(rows, steps)
	columns := usualGroupSize / (divideUp(bandRows, steps) * steps)
	bands, rowThreads := divideUp(rows, bandRows), divideUp(rowChunks, steps)
	params := &p.params
	params.setBands(bandRows, rowThreads)
	params.TileColumns, params.StackedBands = uint32(columns), 0
	params.TileWidthInverse, params.BandRowsInverse = localInverse(columns*steps), localInverse(bandRows)
	tiles := divideUp(bands*rowThreads, columns)
	// Neighbouring bands share cache sectors of the input, which a long band would push out.
	if across := divideUp(rowThreads, columns); across > max(bands, 32) && across < maxQuotient {
		params.StackedBands, params.StackedBandsInverse = uint32(bands), inverse(bands)
		tiles = bands * across
	}
	p.threads = tiles * usualGroupSize
}

// tileRows returns the height of the best tile, unless another saves more than a twentieth of the tiles.
func tileRows(rows, steps int) (best int) {
	var least float64
	for _, columns := range tileColumnChoices {
		height := usualGroupSize / columns / steps * steps
		if tiles := float64(divideUp(rows, height)) / float64(columns); best == 0 || tiles < 0.95*least {
			best, least = min(height, rows), tiles
		}
	}
	return best
}

// localInverse is for divide_local in the shader.
func localInverse(n int) uint32 { return uint32(divideUp(1<<20, n)) }
