package matmul

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

func denseOf(typ formats.Type, shape ...int) *layout.Tensor {
	l, _ := layout.Dense(typ, shape)
	return &layout.Tensor{Layout: l}
}

func spaceOf(typ formats.Type, batch, m, n, k int) space {
	return newSpace(denseOf(formats.F32, batch, n, m), denseOf(typ, batch, m, k), denseOf(formats.F32, batch, n, k))
}

func roomyTarget() target {
	on := target{Limits: jit.DefaultLimits()}
	on.WorkgroupMemory, on.StorageBindingSize, on.BufferSize = 48<<10, 1<<31, 1<<31
	return on
}

func TestProductPlans(t *testing.T) {
	for _, c := range []struct {
		name     string
		s        space
		subgroup int
		want     productPlan
	}{
		{"a vector", spaceOf(formats.F16, 1, 4096, 1, 14336), 0, productPlan{team: teamShape{1, 4, 256, 2}, slices: 1}},
		{"tiny matrices", spaceOf(formats.F16, 1<<17, 2, 3, 4), 0, productPlan{team: teamShape{3, 1, 1, 1}, slices: 1}},
		{"one long sum", spaceOf(formats.F32, 1, 1, 1, 1<<24), 0, productPlan{team: teamShape{1, 2, 256, 2}, slices: 512}},
		{"a square", spaceOf(formats.F32, 1, 4096, 4096, 4096), 0, productPlan{template: inTiles, tile: tileShape{128, 128, 8, 16, 8}, slices: 1}},
		{"few columns", spaceOf(formats.F16, 1, 4096, 16, 4096), 0, productPlan{template: inTiles, tile: tileShape{64, 16, 32, 4, 4}, slices: 8}},
		{"as few, quantized", spaceOf(formats.Q4_0, 1, 4096, 16, 4096), 0, productPlan{team: teamShape{8, 8, 32, 1}, slices: 1}},
		{"as few, to be rounded", spaceOf(formats.Q4_0, 1, 4096, 16, 4096), 32, productPlan{template: inMatrices, tile: tileShape{128, 32, 128, 32, 32}, slices: 4}},
		{"subgroup matrices", spaceOf(formats.F16, 1, 4096, 512, 4096), 32, productPlan{template: inMatrices, tile: tileShape{128, 128, 64, 64, 64}, slices: 1}},
	} {
		on := roomyTarget()
		on.subgroup = c.subgroup
		if got := planProduct(&c.s, &on); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

// Whatever the sizes, a plan stays within the limits, and its template has the variant.
func TestProductPlansAreSound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	size := func(bits int) int { return 1 + random.IntN(1<<random.IntN(bits)) }
	weights := slices.DeleteFunc(formats.All(), func(t formats.Type) bool { return !t.Float() && !t.Quantized() })
	for range 2000 {
		on := calc.Either(random.IntN(2) == 0, roomyTarget(), target{Limits: jit.DefaultLimits()})
		on.software, on.subgroup = random.IntN(3) == 0, 32*random.IntN(3)
		typ := weights[random.IntN(len(weights))]
		s := spaceOf(typ, size(6), size(13), size(13), size(12)*typ.BlockLength())
		plan := planProduct(&s, &on)
		m, columns, k := s.sizes()
		tile := plan.tile
		switch length := plan.sliceLength(&s); {
		case length*plan.slices < k || length*(plan.slices-1) >= k:
			t.Errorf("%d slices of %d don't make %d", plan.slices, length, k)
		case plan.slices > 1 && int64(formats.F32.Bytes(plan.slices*s.results())) > on.StorageBindingSize:
			t.Errorf("the sums of %d slices of %d×%d don't fit a binding", plan.slices, m, columns)
		case plan.template == inTiles && (tile.memory() > on.WorkgroupMemory || tile.parts() > on.WorkgroupThreads):
			t.Errorf("the tile %v is over the limits", tile)
		}
		template, v, err := plan.variant(&s)
		if err == nil && random.IntN(10) == 0 {
			_, err = template.Expand(v)
		}
		if err != nil {
			t.Fatalf("%s %d×%d×%d: %v", typ, m, columns, k, err)
		}
	}
}

func TestABatchThatSharesWeightsBecomesColumns(t *testing.T) {
	s := newSpace(denseOf(formats.F32, 32, 1, 100), denseOf(formats.F16, 8, 100, 64), denseOf(formats.F32, 32, 1, 64))
	if _, columns, _ := s.sizes(); columns != 4 || s.Batch() != 8 {
		t.Errorf("got %d columns and a batch of %d, want 4 and 8", columns, s.Batch())
	}
}

func TestRoundedCopiesAreBounded(t *testing.T) {
	on := roomyTarget()
	if s := spaceOf(formats.Q4_0, 1, 1<<17, 2048, 4096); s.overlongRounding(&on.Limits) != axisM {
		t.Error("1 GiB of rounded weights was not cut by rows")
	}
	for _, typ := range []formats.Type{formats.F16, formats.Q4_0} {
		if s := spaceOf(typ, 1, 1<<17, 64, 4096); s.overlongRounding(&on.Limits) != -1 {
			t.Errorf("%s weights need no copy, and were cut", typ)
		}
	}
}

func TestSlicesNeedRoomForTheLaunchThatAddsThem(t *testing.T) {
	s, on := spaceOf(formats.F32, 1, 256, 32, 4096), roomyTarget()
	roomy := planProduct(&s, &on)
	on.WorkgroupThreads = teamGroupSize / 2
	if narrow := planProduct(&s, &on); roomy.slices == 1 || narrow.slices != 1 {
		t.Errorf("got %d slices, and %d with small workgroups", roomy.slices, narrow.slices)
	}
}

// Finding a new variant's key takes a whole expansion, which a warm launch can't afford.
func TestAnEpilogueKeepsItsVariant(t *testing.T) {
	s, on := spaceOf(formats.F32, 1, 512, 512, 64), roomyTarget()
	plan := planProduct(&s, &on)
	_, plain, err := plan.variant(&s)
	if err != nil {
		t.Fatal(err)
	}
	p := recorder{batch: new(jit.Batch), epilogue: func(int) (string, jit.Args) { return "EPILOGUE\nVIEWS=4", nil }}
	if first, second := p.withEpilogue(plain, &plan), p.withEpilogue(plain, &plan); first == plain || first != second {
		t.Error("the same epilogue did not give the same new variant")
	}
}
