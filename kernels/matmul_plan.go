package kernels

import (
	"math/bits"

	"github.com/prewgsl/prewgsl/jit"
)

// This file plans one launch of a product. Its constants were measured on a large GPU. A smaller
// one is only given more workgroups than it needs.

type productTemplate uint8

const (
	inTeams    productTemplate = iota // shaders/matmul_vector.wgsl
	inTiles                           // shaders/matmul_tile.wgsl
	inMatrices                        // shaders/matmul_matrix.wgsl
)

// productPlan is one launch of a product.
type productPlan struct {
	template productTemplate
	tile     tileShape
	team     teamShape
	// slices is how many parts k is cut into, to give a small result enough workgroups.
	slices int
}

// tileShape is a workgroup's share of the product, and that of each of its threads or subgroups.
type tileShape struct{ m, n, k, partM, partN int }

func (t tileShape) parts() int { return t.m / t.partM * (t.n / t.partN) }

// teamShape is the params of shaders/matmul_vector.wgsl.
type teamShape struct{ columns, rows, lanes, unroll int }

const (
	// Up to this many columns, reading the weights costs more than the arithmetic.
	maxTeamColumns = 8
	minLanes       = 8
	maxTeamLanes   = 256
	teamGroupSize  = 128
	// With fewer weights than this, the wait for a team's first loads and last sums outweighs its loop.
	fewWeights = 1 << 24
	// How many workgroups a device works on at once, if each has a processor to itself.
	gpuProcessors      = 128
	softwareProcessors = 4
	// A software device ends an invocation's loops after 65,535 turns in all.
	maxTurns = 1 << 15
)

func ceilPowerOfTwo(n int) int  { return 1 << bits.Len(uint(max(n, 1)-1)) }
func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

// pieceLength is the terms that a lane takes at once.
func pieceLength(weights Type) int {
	if weights.quantized() {
		return blockLength * chunkBytes / (weights.Bytes(blockLength) - scaleBytes)
	}
	return 4
}

func (n *nest) sizes() (m, columns, k int) {
	return n.axes[axisM].size, n.axes[axisN].size, n.axes[axisK].size
}

// tiny reports whether the matrices are too small for a team or a tile to share any work.
func (n *nest) tiny() bool {
	const side = 16
	m, columns, k := n.sizes()
	return m <= side && columns <= side && k <= side
}

// wantsExchange reports whether x is the matrix, and the weights are the few vectors.
func (n *nest) wantsExchange() bool {
	m, columns, _ := n.sizes()
	return m <= maxTeamColumns && columns > 2*maxTeamColumns
}

// suitsTeams reports whether one side is too short for tiles.
func (n *nest) suitsTeams(on *target) bool {
	m, columns, _ := n.sizes()
	// Tiles load quantized weights so slowly that reading the weights twice is faster.
	twoTeams := n.types[1].quantized() && columns <= 2*maxTeamColumns && on.subgroup == 0 && on.WorkgroupThreads >= teamGroupSize
	return n.tiny() || min(m, columns) <= maxTeamColumns || twoTeams
}

func (n *nest) productLoad(template productTemplate) rowLoad {
	switch m, k := n.axes[axisM], n.axes[axisK]; {
	case n.types[2] == 0:
		return rowsAcross
	case n.inQuads(1, axisK) && n.inQuads(2, axisK):
		return rowsInQuads
	case template == inTeams && m.size > 1 && m.strides[1] < k.strides[1]:
		return rowsAcross
	}
	return rowsGathered
}

// target is what the planner knows of a device.
type target struct {
	jit.Limits
	software bool
	// subgroup is the size of a subgroup if subgroup matrices are to be used, and otherwise zero.
	subgroup int
}

// planProduct plans a product whose operands each fit one binding.
func planProduct(n *nest, on *target) productPlan {
	plan, limits := productPlan{slices: 1}, &on.Limits
	var want int
	if n.suitsTeams(on) {
		plan.team, want = chooseTeam(n, on)
	} else if tile, ok := chooseMatrixTile(n, limits, on.subgroup); ok {
		plan.template, plan.tile = inMatrices, tile
		want = min(gpuProcessors/plan.items(n), n.axes[axisK].size/(4*tile.k))
	} else {
		plan.template = inTiles
		plan.tile, want = chooseTile(n, on)
	}
	plan.slice(n, limits, want)
	return plan
}

// slice cuts k into at most want slices, as far as their sums fit one launch.
func (p *productPlan) slice(n *nest, limits *jit.Limits, want int) {
	p.slices = 1
	room := int(min(limits.StorageBindingSize, limits.BufferSize, maxBindingSize)-chunkBytes) / F32.Bytes(n.results())
	p.slices = max(1, min(want, room, maxGroups(limits)/p.groups(n)))
	p.slices = divideUp(n.axes[axisK].size, p.sliceLength(n))
}

func (p *productPlan) sliceLength(n *nest) int { return sliceLength(n.axes[axisK].size, p.slices) }

func sliceLength(k, slices int) int { return divideUp(k, slices*blockLength) * blockLength }

// chooseTeam returns the shape of a team, and the number of slices that would fill the device.
func chooseTeam(n *nest, on *target) (t teamShape, slices int) {
	m, columns, k := n.sizes()
	weights := n.types[1]
	pieces := divideUp(k, pieceLength(weights))
	t = teamShape{columns: evenShare(columns, maxTeamColumns), rows: 8, lanes: 1, unroll: 1}

	if n.tiny() {
		// With a row to a thread, neighbours load and store neighbouring memory.
		t.rows = 1
		return t, 1
	}

	// More rows read x less often, but take more registers, so that fewer threads run at once.
	threads := 256 * gpuProcessors
	switch {
	case weights.float() && t.columns == 1:
		t.rows, threads = 4, 8*threads
	case weights != Q4_0 && t.columns <= 2, weights.float() && t.columns == 3:
		t.rows, threads = 4, 4*threads
	case weights.quantized() && t.columns > 2 && m*k*n.batch() < fewWeights:
		t.rows = 4
	case t.columns == 1, weights == Q8_0 && t.columns == 3, weights.float() && t.columns <= 5:
		threads *= 2
	}
	mostLanes := min(floorPowerOfTwo(pieces), maxTeamLanes, floorPowerOfTwo(on.WorkgroupThreads))
	leastLanes := min(max(floorPowerOfTwo(pieces/4), minLanes), 32)
	if on.software {
		// Barriers are slow on a CPU, and so is compiling long shaders.
		t.rows, threads, leastLanes = 4, 32*softwareProcessors, 1
	}
	if n.productLoad(inTeams) == rowsAcross {
		t.rows, mostLanes, leastLanes = 1, min(mostLanes, minLanes), 1
	}
	if mostLanes < minLanes {
		mostLanes = 1
	}
	teams := func() int { return divideUp(m, t.rows) * divideUp(columns, t.columns) * n.batch() }
	for t.rows > 2 && (t.rows >= 2*m || 2*teams()*mostLanes < threads) {
		t.rows /= 2
	}
	if t.lanes = min(max(ceilPowerOfTwo(threads/teams()), leastLanes), mostLanes); t.lanes < minLanes {
		t.lanes = 1
	}
	if weights.float() && pieces >= 2*t.lanes && !on.software {
		t.unroll = 2
	}
	if n.types[2] == 0 {
		return t, 1 // it is itself the sum of slices
	}
	const leastPieces = 8 // for a lane, in a slice
	return t, min(threads/2/(teams()*t.lanes), pieces/(t.lanes*leastPieces))
}

// groupSize is WG_SIZE in shaders/matmul_vector.wgsl.
func (t teamShape) groupSize(load rowLoad) int {
	if t.lanes >= 32 && t.lanes <= 64 && load != rowsAcross {
		return 64
	}
	return max(t.lanes, teamGroupSize)
}

// items is the number of tiles or of teams.
func (p *productPlan) items(n *nest) int {
	m, columns, _ := n.sizes()
	if p.template == inTeams {
		return divideUp(m, p.team.rows) * divideUp(columns, p.team.columns) * p.slices * n.batch()
	}
	return divideUp(m, p.tile.m) * divideUp(columns, p.tile.n) * p.slices * n.batch()
}

func (p *productPlan) groups(n *nest) int {
	if p.template == inTeams {
		return divideUp(p.items(n), p.team.groupSize(n.productLoad(inTeams))/p.team.lanes)
	}
	return p.items(n)
}

// overlong returns the axis to cut if the launch has too many workgroups or too long a loop, or -1.
func (p *productPlan) overlong(n *nest, limits *jit.Limits) int {
	turns := p.sliceLength(n)
	if p.template == inTeams {
		turns /= p.team.lanes * pieceLength(n.types[1])
	}
	switch {
	case p.groups(n) > maxGroups(limits) && p.slices > 1, turns > maxTurns:
		return axisK
	case p.groups(n) > maxGroups(limits):
		return n.slowestAxis(axisM)
	case p.template == inMatrices:
		return n.overlongRounding(limits)
	}
	return -1
}
