package matmul

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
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
	// lanesApart is the target's.
	lanesApart bool
}

// tileShape is a workgroup's share of the product, and that of each of its threads or subgroups.
type tileShape struct{ m, n, k, partM, partN int }

func (t tileShape) parts() int { return t.m / t.partM * (t.n / t.partN) }

// teamShape is the params of shaders/matmul_vector.wgsl.
type teamShape struct{ columns, rows, lanes, unroll int }

const (
	// MaxTeamColumns is the most columns for which reading the weights costs more than the arithmetic.
	MaxTeamColumns = 8
	minLanes       = 8
	maxTeamLanes   = 256
	teamGroupSize  = 128
	// A piece of this many terms takes so many registers that a team does best with fewer threads.
	longPiece = 32
	// With fewer weights than this, the wait for a team's first loads and last sums outweighs its loop.
	fewWeights = 1 << 24
	// softwareProcessors takes the place of launch.Processors on a software device.
	softwareProcessors = 4
	// A software device ends an invocation's loops after 65,535 turns in all.
	maxTurns = 1 << 15
)

// tiny reports whether the matrices are too small for a team or a tile to share any work.
func (s *space) tiny() bool {
	const side = 16
	m, columns, k := s.sizes()
	return m <= side && columns <= side && k <= side
}

// wantsExchange reports whether x is the matrix, and the weights are the few vectors.
func (s *space) wantsExchange() bool {
	m, columns, _ := s.sizes()
	return m <= MaxTeamColumns && columns > 2*MaxTeamColumns
}

// suitsTeams reports whether one side is too short for tiles.
func (s *space) suitsTeams(on *target) bool {
	m, columns, _ := s.sizes()
	// Tiles load quantized weights so slowly that reading the weights twice is faster.
	twoTeams := s.Types[1].Quantized() && columns <= 2*MaxTeamColumns && on.subgroup == 0 && on.WorkgroupThreads >= teamGroupSize
	return s.tiny() || min(m, columns) <= MaxTeamColumns || twoTeams
}

func (s *space) teamLoad() launch.Load {
	switch m, k := s.Axes[axisM], s.Axes[axisK]; {
	case s.Types[2] == 0:
		return launch.Across
	case s.InQuads(1, axisK) && s.InQuads(2, axisK):
		return launch.Vector
	case s.InQuads(1, axisM) && s.InQuads(2, axisK) && !s.tiny():
		return launch.Quads
	case m.Size > 1 && m.Strides[1] < k.Strides[1]:
		return launch.Across
	}
	return launch.Gather
}

// target is what the planner knows of a device.
type target struct {
	jit.Limits
	software bool
	// subgroup is the size of a subgroup if subgroup matrices are to be used, and otherwise zero.
	subgroup int
	// lanesApart says that the lanes of a vector in memory are stored apart, as SPIR-V promises.
	lanesApart bool
}

// planProduct plans a product whose operands each fit one binding.
func planProduct(s *space, on *target) productPlan {
	plan, limits := productPlan{slices: 1}, &on.Limits
	var want int
	if s.suitsTeams(on) {
		plan.team, want = chooseTeam(s, on)
	} else if tile, ok := chooseMatrixTile(s, limits, on.subgroup); ok {
		plan.template, plan.tile = inMatrices, tile
		want = min(launch.Processors/plan.items(s), s.Axes[axisK].Size/(4*tile.k))
	} else {
		plan.template, plan.lanesApart = inTiles, on.lanesApart
		plan.tile, want = chooseTile(s, on)
	}
	plan.slice(s, limits, want)
	return plan
}

// slice cuts k into at most want slices, as far as their sums fit one launch.
func (p *productPlan) slice(s *space, limits *jit.Limits, want int) {
	p.slices = 1
	if limits.WorkgroupThreads < teamGroupSize {
		return // The launch that adds slices up would have too many threads.
	}
	room := int(min(limits.StorageBindingSize, limits.BufferSize, layout.MaxBindingSize)-layout.ChunkBytes) / formats.F32.Bytes(s.results())
	p.slices = max(1, min(want, room, layout.MaxGroups(limits)/p.groups(s)))
	p.slices = calc.DivideUp(s.Axes[axisK].Size, p.sliceLength(s))
}

func (p *productPlan) sliceLength(s *space) int { return s.sliceLength(p.slices) }

// sliceLength returns the terms in each of some slices, as whole blocks and whole steps of any tile.
func (s *space) sliceLength(slices int) int {
	unit := max(longestTileStep, s.Grain(axisK))
	return calc.DivideUp(s.Axes[axisK].Size, slices*unit) * unit
}

// chooseTeam returns the shape of a team, and the number of slices that would fill the device.
func chooseTeam(s *space, on *target) (t teamShape, slices int) {
	m, columns, k := s.sizes()
	weights := s.Types[1]
	piece := weights.Format().PieceLength
	pieces := calc.DivideUp(k, piece)
	t = teamShape{columns: calc.EvenShare(columns, MaxTeamColumns), rows: 8, lanes: 1, unroll: 1}

	if s.tiny() {
		// With a row to a thread, neighbours load and store neighbouring memory.
		t.rows = 1
		return t, 1
	}

	// More rows read x less often, but take more registers, so that fewer threads run at once.
	// Lanes come in powers of two, and rounding them up would overfill the device.
	threads := 256 * calc.FloorPowerOfTwo(launch.Processors)
	load := s.teamLoad()
	switch {
	case weights.Float() && t.columns == 1:
		t.rows, threads = 4, 8*threads
	case load.IsAcross():
		threads *= 4
	case piece < longPiece && t.columns <= 2, weights.Float() && t.columns == 3:
		t.rows, threads = 4, 4*threads
	case weights.Quantized() && t.columns > 2 && m*k*s.Batch() < fewWeights:
		t.rows = 4
	case t.columns == 1, weights.Quantized() && piece < longPiece && t.columns == 3, weights.Float() && t.columns <= 5:
		threads *= 2
	}
	mostLanes := min(calc.FloorPowerOfTwo(pieces), maxTeamLanes, calc.FloorPowerOfTwo(on.WorkgroupThreads))
	leastLanes := min(max(calc.FloorPowerOfTwo(pieces/4), minLanes), 32)
	if on.software {
		// Barriers are slow on a CPU, and so is compiling long shaders.
		t.rows, threads, leastLanes = 4, 32*softwareProcessors, 1
	}
	leastRows := 2
	if load.IsAcross() {
		leastRows = calc.Either(load == launch.Quads, 4, 1)
		t.rows, mostLanes, leastLanes = leastRows, min(mostLanes, minLanes), 1
	}
	if mostLanes < minLanes {
		mostLanes = 1
	}
	teams := func() int { return calc.DivideUp(m, t.rows) * calc.DivideUp(columns, t.columns) * s.Batch() }
	for t.rows > leastRows && (t.rows >= 2*m || 2*teams()*mostLanes < threads) {
		t.rows /= 2
	}
	if t.lanes = min(max(calc.CeilPowerOfTwo(threads/teams()), leastLanes), mostLanes); t.lanes < minLanes {
		t.lanes = 1
	}
	if weights.Float() && pieces >= 2*t.lanes && !on.software {
		t.unroll = 2
	}
	if s.Types[2] == 0 {
		return t, 1 // it is itself the sum of slices
	}
	const leastPieces = 8 // for a lane, in a slice
	return t, min(threads/2/(teams()*t.lanes), pieces/(t.lanes*leastPieces))
}

// groupSize is WG_SIZE in shaders/matmul_vector.wgsl.
func (t teamShape) groupSize(load launch.Load) int {
	if t.lanes >= 32 && t.lanes <= 64 && !load.IsAcross() {
		return 64
	}
	return max(t.lanes, teamGroupSize)
}

// items is the number of tiles or of teams.
func (p *productPlan) items(s *space) int {
	m, columns, _ := s.sizes()
	if p.template == inTeams {
		return calc.DivideUp(m, p.team.rows) * calc.DivideUp(columns, p.team.columns) * p.slices * s.Batch()
	}
	return calc.DivideUp(m, p.tile.m) * calc.DivideUp(columns, p.tile.n) * p.slices * s.Batch()
}

func (p *productPlan) groups(s *space) int {
	if p.template == inTeams {
		return calc.DivideUp(p.items(s), p.team.groupSize(s.teamLoad())/p.team.lanes)
	}
	return p.items(s)
}

// overlong returns the axis to cut if the launch has too many workgroups or too long a loop, or -1.
func (p *productPlan) overlong(s *space, limits *jit.Limits) int {
	turns := p.sliceLength(s)
	if p.template == inTeams {
		turns /= p.team.lanes * s.Types[1].Format().PieceLength
	}
	switch {
	case p.groups(s) > layout.MaxGroups(limits) && p.slices > 1, turns > maxTurns:
		return axisK
	case p.groups(s) > layout.MaxGroups(limits):
		return s.SlowestAxis(axisM)
	case p.template == inMatrices:
		return s.overlongRounding(limits)
	}
	return -1
}
