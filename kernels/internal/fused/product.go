package fused

import (
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file plans the parts that have products. Its constants were measured on a large GPU.

// walk is how a thread goes through the weights: see shaders/include/product.wgsl.
type walk string

const (
	walkPieces walk = "PIECES"
	walkQuads  walk = "QUADS"
	walkAlong  walk = "ALONG"
	walkAcross walk = "ACROSS"
)

// productPlan is the macros of shaders/include/product.wgsl.
type productPlan struct {
	walk walk
	// products is how many each index has, and piece how many terms a thread takes in one load.
	products, piece int
	// A team of lanes threads takes some loads of indices, and each thread unroll pieces of each in a turn.
	lanes, loads, unroll int
}

const (
	maxProducts = 4
	// A software device ends an invocation's loops after 65,535 turns in all.
	maxTurns = 1 << 14
	// leastGroups can take all that memory gives.
	leastGroups = launch.Processors / 3
	// cachedBytes is about the most weights that stay in such a GPU's cache between launches.
	cachedBytes = 40 << 20
	// Weights that meet several vectors are read once for each, which up to this size the cache makes cheap.
	maxRereadBytes = 24 << 20
	// With more weights than this in each of too few workgroups, it is faster to cut the sums into slices.
	maxLoneGroupBytes = 192 << 10
	// With fewer rows than this to a vector, most of a workgroup is idle.
	minRows = 16
	// busyThreads are enough to keep the processors busy, and manyRows give each of them many workgroups.
	busyThreads, manyRows = 1024 * launch.Processors, 1 << 14
)

// indices returns how many a workgroup takes.
func (p *productPlan) indices(groupSize int) int {
	return groupSize / p.lanes * p.loads * calc.Either(p.walk == walkQuads, 4, 1)
}

// partials returns the shape that the lanes' sums take in workgroup memory. An odd pitch spreads them over its banks.
func (p *plan) partials() (folds, pitch int) {
	for i := range p.parts {
		if product := &p.parts[i].product; product.products > 0 {
			sums := product.products * product.indices(p.groupSize)
			folds, pitch = max(folds, fold(product.lanes)), max(pitch, product.lanes/fold(product.lanes)*sums|1)
		}
	}
	return folds, pitch
}

// staging returns the shape that a vector of X takes in workgroup memory, in quads. With this
// pitch, eight consecutive quads are in different banks.
func (k *Kernel) staging(p *plan) (quads, pitch int) {
	if p.prologue.steps == 0 {
		return 0, 0
	}
	quads = calc.DivideUp(p.parts[0].product.piece, 4)
	return quads, calc.DivideUp(k.Terms, 32*quads)*8 + 8/quads%8
}

// walkOf returns how to go through some weights, and the terms in a piece.
func walkOf(weights *View) (w walk, piece int) {
	if weights.Type.Quantized() {
		return walkPieces, weights.Type.Format().PieceLength
	}
	piece = layout.ChunkBytes / weights.Type.Bytes(1)
	switch {
	case weights.Along.Stride == 1 && weights.Along.Size%piece == 0 && weights.alignedFrom(0, piece):
		return walkPieces, piece
	case weights.inQuads():
		return walkQuads, 1
	case weights.Rank > 0 && weights.Axes[0].Stride < weights.Along.Stride:
		return walkAcross, 1
	}
	return walkAlong, 1
}

func (k *Kernel) planProducts(p *plan, limits *jit.Limits, largest int) bool {
	var rows, bytes, rereadBytes int
	for i := range k.Parts {
		part := &k.Parts[i]
		weights := part.weights()
		product := productPlan{products: len(weights)}
		product.walk, product.piece = walkOf(weights[0])
		for _, w := range weights {
			if walk, piece := walkOf(w); walk != product.walk || piece != product.piece || walk == walkQuads && part.Row%4 != 0 {
				return false
			}
			read := w.Type.Bytes(part.Count * k.Terms)
			rows, bytes = rows+part.Count, bytes+read
			if slices.ContainsFunc(w.axes(), func(a Axis) bool { return a.Stride == 0 }) {
				rereadBytes += read
			}
		}
		if product.products > maxProducts || part.reductions() > 0 || part.Row*product.products < minRows && part.Count > part.Row {
			return false
		}
		p.parts = append(p.parts, partPlan{rowPlan: rowPlan{width: 1, steps: 1}, product: product})
	}

	hasPrologue := len(k.Prologue.Statements) > 0
	if k.Prologue.Row != 0 && k.Prologue.Row != k.Terms {
		return false
	}
	// Threads that take long pieces of X from memory would each ask for a cache line of their own.
	isQuantized := k.Parts[0].weights()[0].Type.Quantized()
	wantsStaging := isQuantized || p.parts[0].product.isAcross()
	stages := func(largest int) bool {
		return k.shareProducts(p, rows, largest, true) && p.prologue.steps <= maxSteps && k.memory(p) <= limits.WorkgroupMemory
	}
	// The sums of a smaller workgroup leave more room for X.
	isStaged := (hasPrologue || wantsStaging) && (stages(largest) || isQuantized && stages(min(largest, 2*usualGroupSize)))
	if !isStaged && (hasPrologue || !k.shareProducts(p, rows, largest, false)) {
		return false
	}
	isCrowded := p.groups() < leastGroups && bytes/p.groups() > maxLoneGroupBytes
	// Slices are also faster if X is too long to stage, and a workgroup takes under a cache line of each term.
	const cacheLine = 128
	first := &p.parts[0].product
	isNarrow := first.walk == walkQuads && !isStaged && k.Parts[0].weights()[0].Type.Bytes(first.indices(p.groupSize)) < cacheLine
	return rereadBytes <= maxRereadBytes && !isCrowded && !isNarrow
}

// shareProducts sizes the workgroups and the teams of a kernel with this many rows of weights.
func (k *Kernel) shareProducts(p *plan, rows, largest int, isStaged bool) bool {
	p.groupSize, p.prologue = min(p.parts[0].product.groupSize(k.Parts[0].weights()[0], rows, isStaged), largest), rowPlan{}
	if isStaged {
		width := calc.Either(k.Terms%4 == 0, 4, 1)
		p.prologue = rowPlan{k.Terms, p.groupSize, width, calc.DivideUp(k.Terms, p.groupSize*width)}
	}
	for i := range p.parts {
		part, product := &k.Parts[i], &p.parts[i].product
		product.share(part.weights()[0], rows, p.groupSize, isStaged)
		p.parts[i].groups = part.Count / part.Row * calc.DivideUp(part.Row, product.indices(p.groupSize))
		if k.Terms/(product.piece*product.lanes*product.unroll) > maxTurns || product.indices(p.groupSize) > p.groupSize {
			return false
		}
	}
	return true
}

func (p *productPlan) isAcross() bool { return p.walk == walkQuads || p.walk == walkAcross }

// groupSize returns the threads of a workgroup for a kernel with this many rows of weights.
func (p *productPlan) groupSize(weights *View, rows int, isStaged bool) int {
	pieces := weights.Along.Size / p.piece
	switch {
	case p.isAcross():
		// A thread has at least a few terms to load at once.
		return min(max(calc.FloorPowerOfTwo(p.teamsAcross(weights, rows, isStaged)*pieces/6), usualGroupSize), calc.Either(rows > manyRows, usualGroupSize, 1024))
	case weights.Type.Quantized() && isStaged:
		// Each workgroup stages all of X, which has to serve several teams. A long X is shared by more
		// threads, unless that leaves many processors without a workgroup.
		const leastTeams, termsPerThread, fewestGroups = 8, 8, launch.Processors * 2 / 3
		lanes := stagedLanes(rows, pieces)
		sharing := min(calc.CeilPowerOfTwo(weights.Along.Size/termsPerThread), calc.FloorPowerOfTwo(rows/2*lanes/fewestGroups))
		return max(usualGroupSize, leastTeams*lanes, sharing)
	}
	return usualGroupSize
}

// teamsAcross returns how many neighbours load neighbouring rows: a cache line's worth or more, unless that leaves processors idle.
func (p *productPlan) teamsAcross(weights *View, rows int, isStaged bool) int {
	if p.walk == walkAcross {
		return calc.Either(rows < 16*launch.Processors, 8, 32)
	}
	teams := calc.Either(rows > manyRows, 32, calc.Either(rows < 16*launch.Processors, 4, 8))
	if isStaged && weights.Type.Bytes(rows*weights.Along.Size) > cachedBytes {
		// Memory is slow with short pieces, and a third of the processors can take all that it gives,
		// unless they wait for X too.
		return min(max(calc.FloorPowerOfTwo(rows/4/leastGroups), teams), 32)
	}
	return teams
}

// stagedLanes returns the size of a team that takes two rows of quantized weights. Few lanes share the work of
// staging and of adding up between more rows, so there are no more than the GPU runs at once.
func stagedLanes(rows, pieces int) int {
	least := calc.Either(rows > 4*manyRows, 8, 16)
	return min(max(calc.FloorPowerOfTwo(2*busyThreads/rows), least), calc.CeilPowerOfTwo(pieces), 64)
}

// share chooses the teams.
func (p *productPlan) share(weights *View, rows, groupSize int, isStaged bool) {
	pieces := weights.Along.Size / p.piece
	p.loads, p.unroll = max(1, 2/p.products), 2
	switch {
	case p.isAcross():
		p.lanes, p.loads, p.unroll = groupSize/p.teamsAcross(weights, rows, isStaged), 1, 16/p.products
	case weights.Type.Quantized() && !isStaged:
		// A piece of X is then slow to load, and has to serve many rows.
		p.lanes, p.loads, p.unroll = min(max(calc.FloorPowerOfTwo(pieces), 8), 128), max(1, 8/p.products), 1
	case weights.Type.Quantized():
		// Unrolling takes registers that are better spent on more threads, unless the teams are small.
		p.lanes = stagedLanes(rows, pieces)
		p.unroll = calc.Either(p.lanes <= 8, 2, 1)
	default:
		p.lanes = min(max(calc.CeilPowerOfTwo(pieces/2), 8), calc.FloorPowerOfTwo(pieces), 128)
		if p.piece == 1 {
			p.unroll = 8
		}
	}
	p.lanes = min(max(p.lanes, 4), groupSize)
	// A last turn for one more piece would wait as long as a whole one.
	if steps := calc.DivideUp(pieces, p.lanes); steps <= p.unroll || steps == p.unroll+1 && !weights.Type.Quantized() {
		p.unroll = steps
	}
}
