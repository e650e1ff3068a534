package kernels

import (
	"context"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
)

// This file has the product on subgroup matrices, whose inputs are first rounded to f16.

const (
	halvesInChunk = chunkBytes / 2
	// A larger product is done in parts, so that its rounded copies take little memory.
	maxRoundedBytes = 256 << 20
)

// rounding says when a product may use subgroup matrices.
type rounding uint8

const (
	roundNever rounding = iota
	roundIfLarge
	roundAlways
)

// With fewer multiplications than this, the launches that round cost more than they save.
const minRoundedWork = 1 << 28

// subgroupForMatrices returns the size of a subgroup if the product is to use subgroup matrices, or 0.
func (p *product) subgroupForMatrices(n *nest) int {
	_, columns, k := n.sizes()
	small := columns <= 2*maxTeamColumns || float64(n.results())*float64(k) < minRoundedWork
	if p.rounding == roundNever || p.rounding == roundIfLarge && small {
		return 0
	}
	features, err := p.batch.Device().Features(context.Background())
	if p.batch.Fail(err); !features.SubgroupMatrix {
		return 0
	}
	return features.MaxSubgroupSize
}

// chooseMatrixTile returns false if the device's limits allow none.
func chooseMatrixTile(n *nest, limits *jit.Limits, subgroup int) (tileShape, bool) {
	tile := tileShape{128, 128, 64, 64, 64}
	if columns := n.axes[axisN].size; columns <= 32 {
		tile = tileShape{128, 32, 128, 32, 32}
	} else if columns <= 64 {
		tile = tileShape{128, 64, 64, 64, 32}
	}
	memory := func() int { return F16.Bytes((tile.m + tile.n) * (tile.k + halvesInChunk)) }
	if memory() > limits.WorkgroupMemory {
		tile.k /= 2
	}
	const leastMemory = 32 << 10 // which also holds the sums on their way out
	return tile, limits.WorkgroupMemory >= leastMemory && subgroup >= 8 && subgroup <= 64 && tile.parts()*subgroup <= limits.WorkgroupThreads
}

// roundedPitch leaves room for the chunk that has a row's power of two, and keeps rows on cache lines.
func roundedPitch(k int) int { return divideUp(k+halvesInChunk, 32) * 32 }

// isHalves reports whether an input is in the form that the template reads.
func (n *nest) isHalves(operand int) bool {
	return n.types[operand] == F16 && n.inPieces(operand, axisK, halvesInChunk)
}

// roundedCopy returns the nest that copies an input's rows, each once, and the product of that copy.
func (n *nest) roundedCopy(operand int) (copying, rounded nest) {
	k := n.axes[axisK]
	copying, rounded = newNest(nestAxis{size: k.size, strides: [nestOperands]int{1, k.strides[operand]}}), *n
	rounded.axes[axisK].strides[operand] = 1
	stride := roundedPitch(k.size)
	for i := axisM; i < n.rank; i++ {
		if a := n.axes[i]; a.strides[operand] != 0 {
			copying.push(nestAxis{size: a.size, strides: [nestOperands]int{stride, a.strides[operand]}})
			rounded.axes[i].strides[operand] = stride
			stride *= a.size
		}
	}
	copying.types, copying.offsets[1], copying.buffers[1] = [nestOperands]Type{F16, n.types[operand]}, n.offsets[operand], n.buffers[operand]
	rounded.types[operand], rounded.offsets[operand], rounded.shared[operand] = F16, 0, false
	copying.overhang[0] = roundedPitch(k.size) - k.size
	rounded.overhang[operand] = copying.overhang[0]
	return copying, rounded
}

// overlongRounding returns the axis to cut if an input's rounded copy would be too large, or -1.
func (n *nest) overlongRounding(limits *jit.Limits) int {
	room := min(limits.StorageBindingSize, limits.BufferSize, maxRoundedBytes)
	for operand := 1; operand < nestOperands; operand++ {
		if operand == 1 && n.isHalves(1) {
			continue
		}
		copying, rounded := n.roundedCopy(operand)
		if _, size := copying.extent(0); size <= room && copying.batch() <= maxGroups(limits) {
			continue
		}
		for axis := n.rank - 1; axis > axisK; axis-- {
			if a := rounded.axes[axis]; a.size > 1 && a.strides[operand] != 0 {
				return axis
			}
		}
		return axisK
	}
	return -1
}

type roundClass struct {
	from Type
	load rowLoad
}

var roundFamily = newFamily("matmul_round.wgsl", func(c roundClass) (string, []string) {
	return fmt.Sprintf("from=%s load=%s", c.from.macro(), c.load), nil
})

// round records the rounding of an input, and makes n the product of the copy, which it returns.
func (p *product) round(n *nest, operand int) *jit.Buffer {
	copying, rounded := n.roundedCopy(operand)
	_, size := copying.extent(0)
	scratch := p.batch.Scratch(size)
	copying.buffers[0], rounded.buffers[operand] = scratch, scratch
	class := roundClass{from: copying.types[1], load: rowsGathered}
	if copying.inQuads(1, axisK) {
		class.load = rowsInQuads
	}
	rows := copying.batch()
	copying.bind(&p.limits, nestParams{Count: uint32(rows)}).dispatch(p.batch, roundFamily.kernel(p.batch, class), jit.Groups(rows))
	*n = rounded
	return scratch
}
