package attention

import (
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

func TestEveryHeadFitsTheDefaultLimits(t *testing.T) {
	limits := jit.DefaultLimits()
	for _, rows := range []int{1, 4, 32, 2048} {
		for keyDim := 4; keyDim <= maxKeyDim; keyDim += 4 {
			for valueDim := 4; valueDim <= maxValueDim; valueDim += 4 {
				chosen := chooseTiling(rows, 4096, keyDim, valueDim, &limits)
				if bytes := chosen.memory(keyDim/4, valueDim/4); bytes > limits.WorkgroupMemory || chosen.team > chosen.threads {
					t.Fatalf("%d rows of %d and %d get %+v, which needs %d bytes", rows, keyDim, valueDim, chosen, bytes)
				}
			}
		}
	}
}

func TestTheContextIsSplitOnlyWhereThatPays(t *testing.T) {
	limits := jit.DefaultLimits()
	for _, c := range []struct {
		tokens, context int
		software        bool
		splits, windows bool
	}{
		{tokens: 1, context: 128},
		{tokens: 1, context: 4096, splits: true},
		{tokens: 512, context: 4096},
		{tokens: 256, context: 20000, software: true, splits: true},
		{tokens: 1, context: 200000, splits: true, windows: true},
	} {
		dense := func(typ formats.Type, shape ...int) layout.Tensor {
			l, _ := layout.Dense(typ, shape)
			return layout.Tensor{Layout: l}
		}
		q, cache := dense(formats.F32, c.tokens, 32, 64), dense(formats.F16, c.context, 8, 64)
		s, chosen := (&operands{q, cache, cache, q}).space(), chooseTiling(4*c.tokens, c.context, 64, 64, &limits)
		p, cut, err := planFor(&s, &chosen, &limits, c.software)
		if err != nil || cut >= 0 || p.splits > 1 != c.splits || len(p.windows) > 1 != c.windows {
			t.Errorf("%+v: got %d splits of %d windows, a cut along %d, and %v", c, p.splits, len(p.windows), cut, err)
		}
	}
}

func TestMatricesAreChosenOnlyWhereTheyFit(t *testing.T) {
	for _, c := range []struct {
		tokens, dim, memory, least, most int
		has                              bool
		rows                             int // zero without matrices
	}{
		{2048, 128, 48 << 10, 32, 32, true, 128},
		{512, 128, 48 << 10, 32, 32, true, 64},
		{2048, 64, 48 << 10, 32, 32, true, 64},
		{2048, 128, 32 << 10, 32, 32, true, 64},
		{2048, 128, 48 << 10, 32, 64, true, 64},
		{2048, 128, 48 << 10, 32, 32, false, 0},
		{2048, 128, 48 << 10, 8, 32, true, 0},
		{2048, 64, 16 << 10, 32, 32, true, 0},
		{2048, 132, 64 << 10, 32, 32, true, 0},
	} {
		limits := jit.DefaultLimits()
		limits.WorkgroupMemory = c.memory
		features := jit.Features{SubgroupMatrix: c.has, MinSubgroupSize: c.least, MaxSubgroupSize: c.most}
		chosen, ok := chooseMatrixTiling(4*c.tokens, 32*c.tokens, c.dim, c.dim, &features, &limits)
		if ok != (c.rows > 0) || ok && chosen.rows != c.rows {
			t.Errorf("%+v: got %+v and %t", c, chosen, ok)
		}
	}
}
