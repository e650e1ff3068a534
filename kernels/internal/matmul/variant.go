package matmul

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// This file turns a product's plan into a kernel. The planner's sizes go in as PLANNED_X, which is
// the default of the param X. That leaves X itself free for tuning.

type productClass struct {
	weights, x             formats.Type
	sharedWeights, sharedX bool // with the destination's buffer
	storesQuads            bool
}

func (c productClass) operands() (spec string, defines []string) {
	x := "NONE"
	if c.x != 0 {
		x = c.x.Macro()
	}
	defines = []string{"IN0_ACCESS=" + launch.Access(c.sharedWeights), "IN1_ACCESS=" + launch.Access(c.sharedX)}
	return fmt.Sprintf("weights=%s x=%s", c.weights.Macro(), x), defines
}

func (t tileShape) spec(storesQuads bool) string {
	return fmt.Sprintf("store=%s PLANNED_TILE_M=%d PLANNED_TILE_N=%d PLANNED_TILE_K=%d PLANNED_PART_M=%d PLANNED_PART_N=%d",
		calc.Either(storesQuads, "VECTOR", "SCATTER"), t.m, t.n, t.k, t.partM, t.partN)
}

type tileClass struct {
	productClass
	tileShape
	layouts [2]string
	// lanesApart says that threads may store to different lanes of one vector at once.
	lanesApart bool
}

var tileFamily = launch.NewFamily(shaders, "matmul_tile.wgsl", func(c tileClass) (string, []string) {
	spec, defines := c.operands()
	return fmt.Sprintf("%s layout=%s x_layout=%s %s LANES_APART=%d", spec, c.layouts[0], c.layouts[1], c.spec(c.storesQuads), calc.Either(c.lanesApart, 1, 0)), defines
})

type teamClass struct {
	productClass
	teamShape
	load   launch.Load
	inStep bool
}

var teamFamily = launch.NewFamily(shaders, "matmul_vector.wgsl", func(c teamClass) (string, []string) {
	spec, defines := c.operands()
	return fmt.Sprintf("%s load=%s COLUMNS=%d PLANNED_ROWS=%d PLANNED_LANES=%d PLANNED_UNROLL=%d blocks=%s",
		spec, c.load, c.columns, c.rows, c.lanes, c.unroll, calc.Either(c.inStep, "IN_STEP", "ANYWHERE")), defines
})

type matrixClass struct {
	tileShape
	// These are for the weights and x.
	forms       [2]string
	shared      [2]bool
	storesQuads bool
}

var matrixFamily = launch.NewFamily(shaders, "matmul_matrix.wgsl", matrixClass.describe)

func (c matrixClass) describe() (string, []string) {
	return fmt.Sprintf("weights=%s x=%s %s IN0_ACCESS=%s IN1_ACCESS=%s", c.forms[0], c.forms[1], c.spec(c.storesQuads), launch.Access(c.shared[0]), launch.Access(c.shared[1])), nil
}

func (p *productPlan) variant(s *space) (*prewgsl.Template, prewgsl.Variant, error) {
	class := productClass{weights: s.Types[1], x: s.Types[2]}
	if p.slices == 1 {
		// Slices go to scratch memory, which no input shares.
		class.sharedWeights, class.sharedX = s.Shared(1), s.Shared(2)
		class.storesQuads = p.template != inTeams && s.InQuads(0, axisM)
	} else {
		class.storesQuads = p.template != inTeams && s.Axes[axisM].Size%4 == 0
	}
	switch p.template {
	case inMatrices:
		shared := [2]bool{class.sharedWeights && !s.needsRounding(1), class.sharedX && !s.needsRounding(2)}
		return matrixFamily.Variant(matrixClass{p.tile, [2]string{s.matrixForm(1), s.matrixForm(2)}, shared, class.storesQuads})
	case inTiles:
		return tileFamily.Variant(tileClass{class, p.tile, [2]string{s.tileLayout(1), s.tileLayout(2)}, p.lanesApart})
	}
	inStep := class.weights.Format().Grouped && s.Axes[axisM].Strides[1]%class.weights.GroupLength() == 0
	return teamFamily.Variant(teamClass{class, p.team, s.teamLoad(), inStep})
}

// compile returns the plan's kernel. If tuning found better sizes, it changes the plan to those.
func (p *recorder) compile(s *space, plan *productPlan) *jit.Kernel {
	b := p.batch
	t, planned, err := plan.variant(s)
	if b.Fail(err); err != nil {
		return nil
	}
	m, columns, k := s.sizes()
	bucket := jit.BucketOf(m, columns, k, s.Batch())
	var kernel *jit.Kernel
	v := b.Device().Tuned(t, planned, bucket)
	if p.trial != nil && p.trial.claims(t, planned, bucket) {
		kernel, v = p.trial.kernel, p.trial.candidate
	}
	if v != planned {
		plan.adopt(v)
	}
	if kernel == nil {
		kernel, err = b.Device().Compile(context.Background(), t, p.withEpilogue(v, plan), jit.Async())
		b.Fail(err)
	}
	return kernel
}

var tunedSizes = cache.Memo[prewgsl.Variant, map[string]int]{Limit: launch.MaxRememberedClasses}

// adopt takes from a variant the sizes that decide the grid.
func (p *productPlan) adopt(v prewgsl.Variant) {
	sizes, _ := launch.Remembered(&tunedSizes, v, numbersIn) // it never fails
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
