package kernels

import "math"

// This file chooses the tile of a product, by a model of its time. docs/matmul.md says how it was fitted.
// Times are in multiplications by one processor, over the speeds below.

const (
	fittedProcessors = 132
	launchTime       = 10700
	sumTime          = 0.0069 // to store and read again one sum of a slice
	// Filling a tile's first step and storing it cost as much as this many terms.
	startTerms, scatteredStartTerms = 6, 42
	// Loading a weight in a slow way costs as much as this many more columns.
	quantizedColumns, gatheredColumns = 6, 12
)

// tileModel times one shape. A processor takes its tiles in waves of up to perWave, and each wave
// waits for memory. wait is in units of the time that one tile computes for.
type tileModel struct {
	tileShape
	speed, wait float64
	perWave     int
}

var tiles = []tileModel{
	{tileShape{256, 128, 16, 16, 8}, 39.7, 0.06, 32},
	{tileShape{128, 64, 16, 8, 8}, 49.4, 0.84, 3},
	{tileShape{128, 32, 16, 8, 8}, 51.3, 2.22, 4},
	{tileShape{64, 64, 16, 8, 4}, 41.6, 0.89, 4},
	{tileShape{64, 16, 32, 4, 4}, 39.3, 2.33, 4},
	{tileShape{32, 32, 32, 4, 4}, 42.5, 1.9, 4},
	{tileShape{32, 32, 16, 4, 4}, 28.9, 1.91, 12},
}

// chooseTile returns the shape and the number of slices with the least estimated time.
func chooseTile(n *nest, on *target) (best tileShape, slices int) {
	const mostTurns = 16 // with more, slices can't even the load out any further
	m, columns, k := n.sizes()
	processors, results := either(on.software, softwareProcessors, fittedProcessors), float64(n.results())
	start := either(m%4 == 0, startTerms, scatteredStartTerms)
	loading := either(n.types[1].quantized(), quantizedColumns, either(n.productLoad(inTiles) == rowsGathered, gatheredColumns, 0))
	best, slices, least := tiles[len(tiles)-1].tileShape, 1, math.Inf(1)
	for _, t := range tiles {
		if F32.Bytes((t.m+t.n)*t.k) > on.WorkgroupMemory || t.parts() > on.WorkgroupThreads {
			continue
		}
		count := divideUp(m, t.m) * divideUp(columns, t.n) * n.batch()
		most := min(k/(2*blockLength), mostTurns*processors/count)
		// The candidates are 1, 2, 3, 4, 6, 8, 12 and so on.
		for want := 1; want == 1 || want <= most; want += max(1, floorPowerOfTwo(want)/2) {
			length := sliceLength(k, want)
			s := divideUp(k, length)
			turns := divideUp(count*s, processors)
			waves := float64(turns) / float64(t.perWave)
			if !on.software {
				waves = math.Ceil(waves)
			}
			work := float64(turns*(t.n+loading)) + t.wait*waves*float64(t.n)
			time := work * float64(t.m*(length+start)) / t.speed
			if s > 1 {
				time += launchTime + sumTime*results*float64(s)
			}
			if time < least {
				best, slices, least = t.tileShape, want, time
			}
		}
	}
	return best, slices
}
