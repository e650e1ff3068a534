package kernels

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/prewgsl/prewgsl/jit"
)

// productPlan is one launch of a product.
type productPlan struct {
	tiled  bool
	tile   tileShape
	team   teamShape
	slices int
	extra  string
}

// tileShape is the params of shaders/matmul_tile.wgsl.
type tileShape struct{ m, n, k, threadM, threadN int }

// teamShape is the params of shaders/matmul_vector.wgsl.
type teamShape struct{ columns, rows, lanes, groupSize, unroll int }

const (
	// Up to this many columns, reading the weights costs more than the arithmetic.
	maxTeamColumns = 8
	// A GPU is kept busy by about this many tiles, or this many threads that only read.
	busyTiles   = 256
	busyThreads = 1 << 16
	// A software device ends an invocation's loops after 65,535 turns in all.
	maxTurns = 1 << 15
)

func ceilPowerOfTwo(n int) int  { return 1 << bits.Len(uint(max(n, 1)-1)) }
func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

// pieceLength is the terms that a lane takes at once.
func pieceLength(weights Type) int {
	switch weights {
	case Q4_0:
		return 32
	case Q8_0:
		return 16
	}
	return 4
}

func (n *nest) sizes() (m, columns, k int) {
	return n.axes[axisM].size, n.axes[axisN].size, n.axes[axisK].size
}

// wantsExchange reports whether x is the matrix, and the weights are the few vectors.
func (n *nest) wantsExchange() bool {
	m, columns, _ := n.sizes()
	return m <= maxTeamColumns && columns > 2*maxTeamColumns
}

var dealMode = 0

func (n *nest) wantsDealing() bool {
	return dealMode == 1 && n.types[1].quantized()
}

func (n *nest) productLoad(tiled bool) rowLoad {
	switch m, k := n.axes[axisM], n.axes[axisK]; {
	case n.types[2] == 0:
		return rowsAcross
	case n.inQuads(1, axisK) && n.inQuads(2, axisK):
		return rowsInQuads
	case !tiled && m.size > 1 && m.strides[1] < k.strides[1]:
		return rowsAcross
	}
	return rowsGathered
}

// planProduct plans a product whose operands each fit one binding.
func planProduct(n *nest, limits *jit.Limits, software bool) productPlan {
	m, columns, k := n.sizes()
	plan := productPlan{slices: 1, tiled: columns > 2*maxTeamColumns && m > 2*maxTeamColumns}
	want := 1
	if plan.tiled {
		plan.tile = chooseTile(n, limits)
		want = min(busyTiles/plan.items(n), k/256)
	} else {
		plan.team = chooseTeam(n, limits)
		want = min(busyThreads/2/(plan.items(n)*plan.team.lanes), k/(plan.team.lanes*pieceLength(n.types[1])*8))
	}
	if n.types[2] != 0 {
		plan.slice(n, limits, want)
	}
	return plan
}

// slice cuts k into at most want slices, as far as their sums fit one launch.
func (p *productPlan) slice(n *nest, limits *jit.Limits, want int) {
	p.slices = 1
	room := int(min(limits.StorageBindingSize, limits.BufferSize, maxBindingSize)-chunkBytes) / F32.Bytes(n.results())
	p.slices = max(1, min(want, room, maxGroups(limits)/p.groups(n)))
	p.slices = divideUp(n.axes[axisK].size, p.sliceLength(n))
}

func (p *productPlan) sliceLength(n *nest) int {
	return divideUp(n.axes[axisK].size, p.slices*blockLength) * blockLength
}

func chooseTile(n *nest, limits *jit.Limits) tileShape {
	m, columns, _ := n.sizes()
	if m <= 64 || columns <= 64 {
		return tileShape{64, 64, 16, 8, 4}
	}
	return tileShape{128, 128, 16, 8, 8}
}

func chooseTeam(n *nest, limits *jit.Limits) teamShape {
	m, columns, k := n.sizes()
	t := teamShape{columns: min(ceilPowerOfTwo(columns), maxTeamColumns), rows: min(4, ceilPowerOfTwo(m)), groupSize: 128, unroll: 1}
	pieces := divideUp(k, pieceLength(n.types[1]))
	t.lanes = 1
	if pieces >= 8 {
		t.lanes = 8
	}
	if pieces >= 128 {
		t.lanes = 64
	}
	if n.productLoad(false) == rowsAcross {
		t.rows, t.lanes = 1, min(t.lanes, 4)
	}
	for t.memory() > limits.WorkgroupMemory && t.rows > 1 {
		t.rows /= 2
	}
	return t
}

func (t teamShape) memory() int {
	if t.lanes == 1 {
		return 0
	}
	pitch := t.lanes + 1
	if t.lanes > 16 {
		pitch = t.lanes + 8
	}
	return F32.Bytes(t.groupSize / t.lanes * t.rows * t.columns * pitch)
}

// items is the number of tiles or of teams.
func (p *productPlan) items(n *nest) int {
	m, columns, _ := n.sizes()
	if p.tiled {
		return divideUp(m, p.tile.m) * divideUp(columns, p.tile.n) * p.slices * n.batch()
	}
	return divideUp(m, p.team.rows) * divideUp(columns, p.team.columns) * p.slices * n.batch()
}

func (p *productPlan) groups(n *nest) int {
	if p.tiled {
		return p.items(n)
	}
	return divideUp(p.items(n), p.team.groupSize/p.team.lanes)
}

// overlong returns the axis to cut if the launch has too many workgroups or too long a loop, or -1.
func (p *productPlan) overlong(n *nest, limits *jit.Limits) int {
	turns := p.sliceLength(n)
	if !p.tiled {
		turns /= p.team.lanes * pieceLength(n.types[1])
	}
	switch {
	case p.groups(n) > maxGroups(limits):
		return n.slowestAxis(axisM)
	case turns > maxTurns:
		return axisK
	}
	return -1
}

type productClass struct {
	weights, x Type
	load       rowLoad
	shared     [nestOperands]bool
	extra      string
}

func (c productClass) describe() (string, []string) {
	x := "NONE"
	if c.x != 0 {
		x = c.x.macro()
	}
	return fmt.Sprintf("weights=%s x=%s load=%s", c.weights.macro(), x, c.load),
		append(strings.Fields(c.extra), "IN0_ACCESS="+accessOf(c.shared[1]), "IN1_ACCESS="+accessOf(c.shared[2]))
}

type tileClass struct {
	productClass
	tileShape
	storesQuads bool
}

var tileFamily = newFamily("matmul_tile.wgsl", func(c tileClass) (string, []string) {
	spec, defines := c.describe()
	store := "SCATTER"
	if c.storesQuads {
		store = "VECTOR"
	}
	return fmt.Sprintf("%s store=%s TILE_M=%d TILE_N=%d TILE_K=%d THREAD_M=%d THREAD_N=%d",
		spec, store, c.m, c.n, c.k, c.threadM, c.threadN), defines
})

type teamClass struct {
	productClass
	teamShape
	dealt bool
}

var teamFamily = newFamily("matmul_vector.wgsl", func(c teamClass) (string, []string) {
	spec, defines := c.describe()
	if c.dealt {
		defines = append(defines, "DEALT")
	}
	return fmt.Sprintf("%s COLUMNS=%d ROWS=%d LANES=%d WG_SIZE=%d UNROLL=%d",
		spec, c.columns, c.rows, c.lanes, c.groupSize, c.unroll), defines
})

func (p *productPlan) kernel(b *jit.Batch, n *nest) *jit.Kernel {
	class := productClass{weights: n.types[1], x: n.types[2], load: n.productLoad(p.tiled), shared: n.shared, extra: p.extra}
	if p.tiled {
		return tileFamily.kernel(b, tileClass{class, p.tile, n.inQuads(0, axisM)})
	}
	return teamFamily.kernel(b, teamClass{class, p.team, n.dealt})
}
