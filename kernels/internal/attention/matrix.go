package attention

import (
	"context"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
)

// This file says when attention runs on subgroup matrices, which round what they multiply to f16.

const (
	matrixSide = 16
	// maxMatrixDim bounds the heads whose queries and sums a subgroup has registers for.
	maxMatrixDim = 128
	// matrixRows is a workgroup's usual share, and the fewest rows for each key head that go on the matrices.
	matrixRows = 4 * matrixSide
)

// fitsHalves reports whether a cache has no more precision than the matrices keep.
func fitsHalves(cache formats.Type) bool { return cache == formats.F16 || cache.Quantized() }

// Tests replace featuresOf in order to emulate subgroup matrices.
var featuresOf = (*jit.Device).Features

// preferMatrices replaces the tiling if the device has subgroup matrices and the work suits them.
// sharing is the number of rows that share a key head, and rows the number in all.
func (r *recorder) preferMatrices(sharing, rows int) {
	if sharing < matrixRows {
		return
	}
	features, err := featuresOf(r.batch.Device(), context.Background())
	r.batch.Fail(err)
	if t, ok := chooseMatrixTiling(sharing, rows, r.class.keyDim, r.class.valueDim, &features, &r.limits); ok {
		r.class.tiling = t
	}
}

// chooseMatrixTiling returns false if the heads or the device allow none.
func chooseMatrixTiling(sharing, rows, keyDim, valueDim int, features *jit.Features, limits *jit.Limits) (tiling, bool) {
	t := tiling{many: true, rows: 2 * matrixRows, part: matrixSide, positions: 2 * matrixSide}
	fits := func() bool {
		threads := t.rows / t.part * features.MaxSubgroupSize
		return t.matrixMemory(keyDim, valueDim) <= limits.WorkgroupMemory && threads <= min(limits.WorkgroupThreads, limits.WorkgroupSize[0])
	}
	// Twice the rows load the cache half as often, which pays for long heads if the workgroups still about fill the GPU twice.
	const longHeads, leastGroups = 96, 512
	if min(keyDim, valueDim) <= longHeads || sharing < t.rows || rows/t.rows < leastGroups || !fits() {
		t.rows = matrixRows
	}
	// The threads of a row have to be in one subgroup.
	suits := features.SubgroupMatrix && features.MinSubgroupSize >= 32 && features.MaxSubgroupSize <= 64
	return t, suits && fits() && max(keyDim, valueDim) <= maxMatrixDim
}

// matrixMemory returns the bytes of workgroup memory that attend_matrix.wgsl uses.
func (t *tiling) matrixMemory(keyDim, valueDim int) int {
	pitch := func(halves int) int { return 2*calc.DivideUp(halves, matrixSide) + 1 }
	tiles := t.positions*(pitch(keyDim)+pitch(valueDim)) + t.rows*(pitch(2*t.positions)+pitch(t.positions))
	return quadBytes * (max(tiles, t.rows*pitch(keyDim)) + 1)
}
