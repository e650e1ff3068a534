package kernels

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// This file turns a product's plan into a kernel. The planner's sizes go in as PLANNED_X, which is
// the default of the param X. That leaves X itself free for tuning.

type productClass struct {
	weights, x  Type
	load        rowLoad
	shared      [nestOperands]bool
	storesQuads bool
}

func (c productClass) operands() (spec string, defines []string) {
	x := "NONE"
	if c.x != 0 {
		x = c.x.macro()
	}
	defines = []string{"IN0_ACCESS=" + accessOf(c.shared[1]), "IN1_ACCESS=" + accessOf(c.shared[2])}
	return fmt.Sprintf("weights=%s x=%s load=%s", c.weights.macro(), x, c.load), defines
}

func (t tileShape) spec(storesQuads bool) string {
	return fmt.Sprintf("store=%s PLANNED_TILE_M=%d PLANNED_TILE_N=%d PLANNED_TILE_K=%d PLANNED_PART_M=%d PLANNED_PART_N=%d",
		either(storesQuads, "VECTOR", "SCATTER"), t.m, t.n, t.k, t.partM, t.partN)
}

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

type tileClass struct {
	productClass
	tileShape
	whole bool
}

var tileFamily = newFamily("matmul_tile.wgsl", func(c tileClass) (string, []string) {
	spec, defines := c.operands()
	return fmt.Sprintf("%s %s steps=%s", spec, c.spec(c.storesQuads), either(c.whole, "WHOLE", "RAGGED")), defines
})

type teamClass struct {
	productClass
	teamShape
	inStep bool
}

var teamFamily = newFamily("matmul_vector.wgsl", func(c teamClass) (string, []string) {
	spec, defines := c.operands()
	return fmt.Sprintf("%s COLUMNS=%d PLANNED_ROWS=%d PLANNED_LANES=%d PLANNED_UNROLL=%d blocks=%s",
		spec, c.columns, c.rows, c.lanes, c.unroll, either(c.inStep, "IN_STEP", "ANYWHERE")), defines
})

type matrixClass struct {
	tileShape
	stored, shared, storesQuads bool
}

var matrixFamily = newFamily("matmul_matrix.wgsl", func(c matrixClass) (string, []string) {
	return fmt.Sprintf("weights=%s %s IN0_ACCESS=%s", either(c.stored, "STORED", "ROUNDED"), c.spec(c.storesQuads), accessOf(c.shared)), nil
})

func (p *productPlan) variant(n *nest) (*prewgsl.Template, prewgsl.Variant, error) {
	class := productClass{weights: n.types[1], x: n.types[2], load: n.productLoad(p.template)}
	if p.slices == 1 {
		// Slices go to scratch memory, which no input shares.
		class.shared, class.storesQuads = n.shared, p.template != inTeams && n.inQuads(0, axisM)
	} else {
		class.storesQuads = p.template != inTeams && n.axes[axisM].size%4 == 0
	}
	switch p.template {
	case inMatrices:
		stored := n.isHalves(1)
		return matrixFamily.variant(matrixClass{p.tile, stored, stored && class.shared[1], class.storesQuads})
	case inTiles:
		return tileFamily.variant(tileClass{class, p.tile, n.axes[axisK].size%blockLength == 0})
	}
	inStep := class.weights.quantized() && n.axes[axisM].strides[1]%groupLength == 0
	return teamFamily.variant(teamClass{class, p.team, inStep})
}

// compile returns the plan's kernel. If tuning found better sizes, it changes the plan to those.
func (p *product) compile(n *nest, plan *productPlan) *jit.Kernel {
	b := p.batch
	t, planned, err := plan.variant(n)
	if b.Fail(err); err != nil {
		return nil
	}
	m, columns, k := n.sizes()
	bucket := jit.BucketOf(m, columns, k, n.batch())
	var kernel *jit.Kernel
	v := b.Device().Tuned(t, planned, bucket)
	if p.trial != nil && p.trial.claims(t, planned, bucket) {
		kernel, v = p.trial.kernel, p.trial.candidate
	}
	if v != planned {
		plan.adopt(v)
	}
	if kernel == nil {
		kernel, err = b.Device().Compile(context.Background(), t, v)
		b.Fail(err)
	}
	return kernel
}

var tunedSizes = cache.Memo[prewgsl.Variant, map[string]int]{Limit: maxRememberedClasses}

// adopt takes from a variant the sizes that decide the grid.
func (p *productPlan) adopt(v prewgsl.Variant) {
	sizes, _ := remembered(&tunedSizes, v, numbersIn) // it never fails
	take := func(size *int, name string) {
		if tuned, ok := sizes[name]; ok {
			*size = tuned
		}
	}
	take(&p.tile.m, "TILE_M")
	take(&p.tile.n, "TILE_N")
	take(&p.team.rows, "ROWS")
	take(&p.team.lanes, "LANES")
}

// numbersIn returns the macros of a variant whose values are numbers.
func numbersIn(v prewgsl.Variant) (map[string]int, error) {
	numbers := map[string]int{}
	for _, define := range v.Defines() {
		name, value, _ := strings.Cut(define, "=")
		if number, err := strconv.Atoi(value); err == nil {
			numbers[name] = number
		}
	}
	return numbers, nil
}
