package matmul

import (
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
)

// This file chooses the tile of a product. docs/matmul.md says how to measure the table again.

// Cuts along m and n are at multiples of the longest side, and slices at multiples of the longest step.
const longestTileSide, longestTileStep = 256, 32

// tileRule is one way to cover a product with workgroups.
type tileRule struct {
	tileShape
	// workgroups is how many a processor needs in order to reach the tile's speed.
	workgroups int
	// shortestSlice is the fewest terms for which a slice of k is worth storing and adding up.
	shortestSlice int
	// speed is the TFLOP/s of an H200 that this rule keeps busy. Only the ratios matter.
	speed float64
}

var tileRules = []tileRule{
	{tileShape{256, 128, 16, 16, 8}, 2, 512, 40},
	{tileShape{128, 64, 16, 8, 8}, 3, 256, 39},
	{tileShape{64, 64, 16, 8, 4}, 4, 256, 35},
	{tileShape{128, 32, 16, 8, 8}, 4, 512, 33},
	{tileShape{32, 32, 32, 4, 4}, 4, 256, 29},
	{tileShape{64, 16, 32, 4, 4}, 4, 256, 24},
	// A small product is often best left whole, and one with very few tiles best cut into short slices.
	{tileShape{32, 32, 32, 4, 4}, 2, 2048, 29},
	{tileShape{32, 32, 32, 4, 4}, 4, 64, 23},
}

// smallestTile is for a device whose limits allow none of the rules.
var smallestTile = tileShape{32, 32, 16, 4, 4}

// chooseTile returns the shape and the number of slices of the rule that is fastest, once its speed
// is scaled by the share of the device's work that goes to results.
func chooseTile(s *space, on *target) (best tileShape, slices int) {
	m, columns, k := s.sizes()
	processors := calc.Either(on.software, softwareProcessors, gpuProcessors)
	best, slices, fastest := smallestTile, 1, 0.0
	for _, rule := range tileRules {
		if formats.F32.Bytes((rule.m+rule.n)*rule.k) > on.WorkgroupMemory || rule.parts() > on.WorkgroupThreads {
			continue
		}
		tiles := calc.DivideUp(m, rule.m) * calc.DivideUp(columns, rule.n) * s.Batch()
		// A CPU's core runs one workgroup at a time.
		full := processors * calc.Either(on.software, 1, rule.workgroups)
		cuts := max(1, min(full/tiles, k/rule.shortestSlice))
		// Every processor waits for the busiest, and one with too few workgroups loses about half of what it lacks.
		paid := calc.DivideUp(tiles*cuts, processors) * processors
		paid += max(full-paid, 0) / 2
		if speed := rule.speed * float64(s.results()*cuts) / float64(paid*rule.m*rule.n); speed > fastest {
			best, slices, fastest = rule.tileShape, cuts, speed
		}
	}
	return best, slices
}
