package matmul

import (
	"context"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file has the product on subgroup matrices, whose inputs are first rounded to f16.

const (
	halvesInChunk = layout.ChunkBytes / 2
	// A larger product is done in parts, so that its rounded copies take little memory.
	maxRoundedBytes = 256 << 20
	// Each tile decodes its quantized weights anew. With more columns than this, one rounded copy costs less.
	maxDecodedColumns = 128
)

// With fewer multiplications than this, the launches that round cost more than they save.
const minRoundedWork = 1 << 28

// subgroupForMatrices returns the size of a subgroup if the product is to use subgroup matrices, or 0.
func (p *recorder) subgroupForMatrices(s *space) int {
	_, columns, k := s.sizes()
	small := columns <= 2*MaxTeamColumns || float64(s.results())*float64(k) < minRoundedWork
	if p.rounding == RoundNever || p.rounding == RoundIfLarge && small {
		return 0
	}
	return matrixSubgroup(p.batch)
}

// matrixSubgroup returns 0 for a device without subgroup matrices. Tests replace it in order to emulate them.
var matrixSubgroup = func(b *jit.Batch) int {
	features, err := b.Device().Features(context.Background())
	if b.Fail(err); !features.SubgroupMatrix {
		return 0
	}
	return features.MaxSubgroupSize
}

// chooseMatrixTile returns false if the device's limits allow none.
func chooseMatrixTile(s *space, limits *jit.Limits, subgroup int) (tileShape, bool) {
	tile := tileShape{128, 128, 64, 64, 64}
	if columns := s.Axes[axisN].Size; columns <= 32 {
		tile = tileShape{128, 32, 128, 32, 32}
	} else if columns <= 64 {
		tile = tileShape{128, 64, 64, 64, 32}
	}
	exponents := formats.U32.Bytes(tile.m+tile.n) + layout.ChunkBytes
	if formats.F16.Bytes((tile.m+tile.n)*(tile.k+halvesInChunk))+exponents > limits.WorkgroupMemory {
		tile.k /= 2
	}
	const leastMemory = 32 << 10 // which holds each of these tiles
	return tile, limits.WorkgroupMemory >= leastMemory && subgroup >= 8 && subgroup <= 64 && tile.parts()*subgroup <= limits.WorkgroupThreads
}

// roundedPitch leaves room for the chunk that has a row's power of two, and keeps rows on cache lines.
func roundedPitch(k int) int { return calc.DivideUp(k+halvesInChunk, 32) * 32 }

// isHalves reports whether an input is f16 in the chunks that the template reads.
func (s *space) isHalves(operand int) bool {
	return s.Types[operand] == formats.F16 && s.InPieces(operand, axisK, halvesInChunk)
}

// needsRounding reports whether the template reads a rounded copy in place of an input.
func (s *space) needsRounding(operand int) bool {
	decodes := s.Types[operand].Quantized() && s.Axes[axisN].Size <= maxDecodedColumns
	return !decodes && !s.isHalves(operand)
}

// matrixForm returns what shaders/matmul_matrix.wgsl calls the form of an input.
func (s *space) matrixForm(operand int) string {
	switch {
	case s.needsRounding(operand):
		return "ROUNDED"
	case s.isHalves(operand):
		return "STORED"
	}
	return s.Types[operand].Macro()
}

// roundedCopy returns the space that copies an input's rows, each once, and the product of that copy.
func (s *space) roundedCopy(operand int) (copying, rounded space) {
	k := s.Axes[axisK]
	copying, rounded = space{layout.NewSpace(layout.Axis{Size: k.Size, Strides: layout.PerOperand{1, k.Strides[operand]}})}, *s
	rounded.Axes[axisK].Strides[operand] = 1
	stride := roundedPitch(k.Size)
	for i := axisM; i < s.Rank; i++ {
		if a := s.Axes[i]; a.Strides[operand] != 0 {
			copying.Push(layout.Axis{Size: a.Size, Strides: layout.PerOperand{stride, a.Strides[operand]}})
			rounded.Axes[i].Strides[operand] = stride
			stride *= a.Size
		}
	}
	halves := layout.Tensor{Layout: layout.Layout{Type: formats.F16}} // round gives it a buffer
	copying.Place(0, &halves)
	copying.Place(1, s.tensor(operand))
	rounded.Place(operand, &halves)
	copying.Overhang[0] = roundedPitch(k.Size) - k.Size
	rounded.Overhang[operand] = copying.Overhang[0]
	return copying, rounded
}

// overlongRounding returns the axis to cut if an input's rounded copy would be too large, or -1.
func (s *space) overlongRounding(limits *jit.Limits) int {
	room := min(limits.StorageBindingSize, limits.BufferSize, maxRoundedBytes)
	for operand := 1; operand < s.Operands; operand++ {
		if !s.needsRounding(operand) {
			continue
		}
		copying, rounded := s.roundedCopy(operand)
		if _, size := copying.Extent(0); size <= room && copying.Batch() <= layout.MaxGroups(limits) {
			continue
		}
		for axis := s.Rank - 1; axis > axisK; axis-- {
			if a := rounded.Axes[axis]; a.Size > 1 && a.Strides[operand] != 0 {
				return axis
			}
		}
		return axisK
	}
	return -1
}

type roundClass struct {
	from formats.Type
	load launch.Load
}

var roundFamily = launch.NewFamily(shaders, "matmul_round.wgsl", func(c roundClass) (string, []string) {
	return fmt.Sprintf("from=%s load=%s", c.from.Macro(), c.load), nil
})

// round records the rounding of an input, and makes s the product of the copy, which it returns.
func (p *recorder) round(s *space, operand int) *jit.Buffer {
	copying, rounded := s.roundedCopy(operand)
	_, size := copying.Extent(0)
	scratch := p.batch.Scratch(size)
	copying.Buffers[0], rounded.Buffers[operand] = scratch, scratch
	class := roundClass{from: copying.Types[1], load: launch.Gather}
	if copying.InQuads(1, axisK) {
		class.load = launch.Vector
	}
	rows := copying.Batch()
	launch.Bind(&copying.Space, &p.limits, launch.Params{Count: uint32(rows)}, true).Dispatch(p.batch, roundFamily.Kernel(p.batch, class), jit.Groups(rows))
	*s = rounded
	return scratch
}
