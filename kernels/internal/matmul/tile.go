package matmul

import (
	"math"

	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
)

// This file chooses the tile of a product. docs/matmul.md says how its figures were measured.

// Cuts along m and n are at multiples of the longest side, and slices at multiples of the longest step.
const longestTileSide, longestTileStep = 256, 32

// tileCost is what a tile takes for each term of k.
type tileCost struct {
	tileShape
	// speed is the TFLOP/s of its arithmetic, were there no waits.
	speed float64
	// A processor runs up to resident workgroups at once, and each such wave waits this many
	// nanoseconds for memory and barriers.
	wait     float64
	resident int
}

var tileCosts = []tileCost{
	{tileShape{128, 256, 8, 8, 16}, 49.1, 16.7, 1},
	{tileShape{128, 128, 8, 16, 8}, 52.3, 24.8, 2},
	{tileShape{128, 64, 16, 8, 8}, 54.6, 21.2, 3},
	{tileShape{64, 64, 16, 8, 4}, 50.9, 13.6, 3},
	{tileShape{128, 32, 16, 8, 4}, 49.4, 15.5, 4},
	{tileShape{64, 32, 16, 8, 4}, 50.8, 18.9, 6},
	{tileShape{32, 32, 16, 4, 4}, 40.0, 12.2, 8},
	{tileShape{32, 32, 32, 4, 4}, 42.5, 12.1, 4},
	{tileShape{64, 16, 32, 4, 4}, 39.3, 16.0, 4},
}

const (
	// Starting a tile and storing its sums cost as much as this many terms.
	startTerms, scatteredStartTerms = 16, 74
	// Decoding a quantized weight costs as much as this many more columns.
	decodingColumns = 5
	// These are the nanoseconds for the launch that adds slices up, and for each sum that it reads.
	launchTime, sumTime = 2600, 0.002
)

// memory is the most workgroup memory that shaders/include/tile.wgsl takes, padding included.
func (t tileShape) memory() int { return formats.F32.Bytes((t.m + t.n + 8) * t.k) }

// chooseTile returns the shape and the number of slices that should take the least time.
func chooseTile(s *space, on *target) (best tileShape, slices int) {
	const mostWaves = 4 // With more, slices can't even the load out any further.
	m, columns, k := s.sizes()
	processors := calc.Either(on.software, softwareProcessors, launch.Processors)
	start := calc.Either(m%4 == 0, startTerms, scatteredStartTerms)
	decoding := calc.Either(s.Types[1].Quantized(), decodingColumns, 0)
	// Should the limits allow no tile, compiling this one says which is in the way.
	best, slices, least := tileShape{32, 32, 16, 4, 4}, 1, math.Inf(1)
	for _, t := range tileCosts {
		if t.memory() > on.WorkgroupMemory || t.parts() > on.WorkgroupThreads {
			continue
		}
		tiles := calc.DivideUp(m, t.m) * calc.DivideUp(columns, t.n) * s.Batch()
		arithmetic := float64(2*t.m*(t.n+decoding)*launch.Processors) / (t.speed * 1e3)
		most := min(k/longestTileStep, mostWaves*t.resident*processors/tiles)
		for want := 1; want == 1 || want <= most; want += max(1, want/4) {
			length := min(s.sliceLength(want), k)
			cuts := calc.DivideUp(k, length)
			// Every processor waits for the busiest. A CPU's core has no waves.
			turns := calc.DivideUp(tiles*cuts, processors)
			waves := calc.Either(on.software, float64(turns)/float64(t.resident), float64(calc.DivideUp(turns, t.resident)))
			time := float64(length+start) * (float64(turns)*arithmetic + waves*t.wait)
			if cuts > 1 {
				time += launchTime + sumTime*float64(cuts*s.results())
			}
			if time < least {
				best, slices, least = t.tileShape, want, time
			}
		}
	}
	return best, slices
}

// tileLayout returns INK_LAYOUT in shaders/include/tile.wgsl for the weights or for x.
func (s *space) tileLayout(operand int) string {
	rows := calc.Either(operand == 1, axisM, axisN)
	switch {
	case s.InQuads(operand, axisK):
		return "ALONG"
	case s.InQuads(operand, rows):
		return "ACROSS"
	case s.Axes[rows].Strides[operand] < s.Axes[axisK].Strides[operand]:
		return "GATHER_ACROSS"
	}
	return "GATHER_ALONG"
}
