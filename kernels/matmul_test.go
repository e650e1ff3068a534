package kernels

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

func denseOf(typ Type, shape ...int) *Tensor {
	l, _ := denseLayout(typ, shape)
	return &Tensor{layout: l}
}

func nestOf(typ Type, batch, m, n, k int) nest {
	return productNest(denseOf(F32, batch, n, m), denseOf(typ, batch, m, k), denseOf(F32, batch, n, k))
}

func roomyTarget() target {
	on := target{Limits: jit.DefaultLimits()}
	on.WorkgroupMemory, on.StorageBindingSize, on.BufferSize = 48<<10, 1<<31, 1<<31
	return on
}

func TestProductPlans(t *testing.T) {
	for _, c := range []struct {
		name     string
		n        nest
		subgroup int
		want     productPlan
	}{
		{"a vector", nestOf(F16, 1, 4096, 1, 14336), 0, productPlan{team: teamShape{1, 4, 256, 2}, slices: 1}},
		{"tiny matrices", nestOf(F16, 1<<17, 2, 3, 4), 0, productPlan{team: teamShape{3, 1, 1, 1}, slices: 1}},
		{"one long sum", nestOf(F32, 1, 1, 1, 1<<24), 0, productPlan{team: teamShape{1, 2, 256, 2}, slices: 512}},
		{"a square", nestOf(F32, 1, 4096, 4096, 4096), 0, productPlan{template: inTiles, tile: tileShape{256, 128, 16, 16, 8}, slices: 1}},
		{"few columns", nestOf(F16, 1, 4096, 16, 4096), 0, productPlan{template: inTiles, tile: tileShape{64, 16, 32, 4, 4}, slices: 8}},
		{"as few, quantized", nestOf(Q4_0, 1, 4096, 16, 4096), 0, productPlan{team: teamShape{8, 8, 32, 1}, slices: 1}},
		{"as few, to be rounded", nestOf(Q4_0, 1, 4096, 16, 4096), 32, productPlan{template: inMatrices, tile: tileShape{128, 32, 128, 32, 32}, slices: 4}},
		{"subgroup matrices", nestOf(F16, 1, 4096, 512, 4096), 32, productPlan{template: inMatrices, tile: tileShape{128, 128, 64, 64, 64}, slices: 1}},
	} {
		on := roomyTarget()
		on.subgroup = c.subgroup
		if got := planProduct(&c.n, &on); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

// Whatever the sizes, a plan stays within the limits, and its template has the variant.
func TestProductPlansAreSound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	size := func(bits int) int { return 1 + random.IntN(1<<random.IntN(bits)) }
	for range 2000 {
		on := either(random.IntN(2) == 0, roomyTarget(), target{Limits: jit.DefaultLimits()})
		on.software, on.subgroup = random.IntN(3) == 0, 32*random.IntN(3)
		typ := []Type{F32, F16, Q8_0, Q4_0}[random.IntN(4)]
		n := nestOf(typ, size(6), size(13), size(13), size(12)*either(typ.quantized(), blockLength, 1))
		plan := planProduct(&n, &on)
		m, columns, k := n.sizes()
		tile := plan.tile
		switch length := plan.sliceLength(&n); {
		case length*plan.slices < k || length*(plan.slices-1) >= k:
			t.Errorf("%d slices of %d don't make %d", plan.slices, length, k)
		case plan.slices > 1 && int64(F32.Bytes(plan.slices*n.results())) > on.StorageBindingSize:
			t.Errorf("the sums of %d slices of %d×%d don't fit a binding", plan.slices, m, columns)
		case plan.template == inTiles && (F32.Bytes((tile.m+tile.n)*tile.k) > on.WorkgroupMemory || tile.parts() > on.WorkgroupThreads):
			t.Errorf("the tile %v is over the limits", tile)
		}
		template, v, err := plan.variant(&n)
		if err == nil && random.IntN(10) == 0 {
			_, err = template.Expand(v)
		}
		if err != nil {
			t.Fatalf("%s %d×%d×%d: %v", typ, m, columns, k, err)
		}
	}
}

func TestABatchThatSharesWeightsBecomesColumns(t *testing.T) {
	n := productNest(denseOf(F32, 32, 1, 100), denseOf(F16, 8, 100, 64), denseOf(F32, 32, 1, 64))
	if _, columns, _ := n.sizes(); columns != 4 || n.batch() != 8 {
		t.Errorf("got %d columns and a batch of %d, want 4 and 8", columns, n.batch())
	}
}

func TestRoundedCopiesAreBounded(t *testing.T) {
	on := roomyTarget()
	if n := nestOf(Q4_0, 1, 1<<17, 64, 4096); n.overlongRounding(&on.Limits) != axisM {
		t.Error("1 GiB of rounded weights was not cut by rows")
	}
	if n := nestOf(F16, 1, 1<<17, 64, 4096); n.overlongRounding(&on.Limits) != -1 {
		t.Error("weights that need no copy were cut")
	}
}

func TestMulMatOfAVector(t *testing.T) {
	dev := openDevice(t)
	dst, b := counting(t, dev, F16, 2, 2), dev.Batch()
	MulMat(b, dst, counting(t, dev, F32, 2, 2, 3), counting(t, dev, BF16, 3))
	if err := b.Submit(); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, dst, 5, 14, 23, 32)
}

func TestProductsAndRowsRefuseBadOperands(t *testing.T) {
	dev := openDevice(t)
	of := func(typ Type, shape ...int) Tensor {
		x, err := New(dev, typ, shape...)
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
	for _, c := range []struct {
		record    func(b *jit.Batch, dst, a, c Tensor)
		dst, a, c Tensor
		want      string
	}{
		{MulMat, of(F32, 2, 3), of(F32, 3, 4), of(F32, 2, 5), "last axes of the same size"},
		{MulMat, of(F32, 3, 2), of(F32, 3, 4), of(F32, 2, 4), "must be [2 3]"},
		{MulMat, of(F32, 3, 1, 1), of(F32, 2, 1, 4), of(F32, 3, 1, 4), "must divide"},
		{MulMat, of(F32, 4, 1, 1), of(F32, 1, 4), of(F32, 2, 1, 4), "the destination's, or 1"},
		{MulMat, of(F32, 1, 1), of(F32, 1, 32), of(Q8_0, 1, 32), "the others a float type"},
		{MulMat, of(F32, 1, 1), Tensor{}, of(F32, 1, 1), "no tensor"},
		{GetRows, of(F32, 2, 3), of(F32, 5, 4), of(I32, 2), "rows as long"},
		{GetRows, of(F32, 2, 4), of(F32, 5, 4), of(I32, 3), "without its last axis"},
		{GetRows, of(F32, 3, 1, 4), of(F32, 2, 5, 4), of(I32, 3, 1), "must divide"},
		{GetRows, of(F32, 2, 4), of(F32, 5, 4), of(F32, 2), "i32 or i64"},
		{GetRows, of(F32, 2, 4), of(I32, 5, 4), of(I32, 2), "keeps the type"},
		{SetRows, of(F32, 2, 5, 4), of(F32, 3, 1, 4), of(I32, 1), "only in its number of rows"},
		{SetRows, of(F32, 5, 4), of(F32, 2, 4), of(I32, 3), "one for each row"},
	} {
		b := dev.Batch()
		c.record(b, c.dst, c.a, c.c)
		expectMessage(t, b.Submit(), c.want)
	}
}

func TestABadIndexIsReportedInEachRun(t *testing.T) {
	dev := openDevice(t)
	indices, err := Upload(dev, I64, []int64{1, 7}, 2)
	dst, b := counting(t, dev, F32, 2, 1), dev.Batch()
	b.Fail(err)
	GetRows(b, dst, counting(t, dev, F32, 3, 1), indices)
	program, err := b.Record()
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		err := program.Run()
		if _, readErr := Read[float32](t.Context(), dst); err != nil || !errors.Is(readErr, ErrIndexOutOfRange) {
			t.Errorf("got %v and %v", err, readErr)
		}
		if err := jit.TakeFaults(t.Context(), dst.Buffer()); !errors.Is(err, ErrIndexOutOfRange) {
			t.Errorf("took %v", err)
		}
		expectFloats(t, dst, 1, 1)
	}
}

func TestATunedProductIsTheSame(t *testing.T) {
	dev := openDevice(t)
	weights, x := counting(t, dev, F16, 40, 32), counting(t, dev, F32, 1, 32)
	multiply := func() []float32 {
		dst, b := counting(t, dev, F32, 1, 40), dev.Batch()
		MulMat(b, dst, weights, x)
		submitErr := b.Submit()
		got, err := Read[float32](t.Context(), dst)
		if err = errors.Join(submitErr, err); err != nil {
			t.Fatal(err)
		}
		return got
	}
	want := multiply()
	tuning, err := TuneMulMat(t.Context(), counting(t, dev, F32, 1, 40), weights, x, nil)
	if err != nil || len(tuning.Trials) < 2 {
		t.Fatalf("got %+v, %v", tuning, err)
	}
	// Each candidate was compared with the default, on the grid that its own sizes call for.
	for _, trial := range tuning.Trials {
		if trial.Err != nil {
			t.Errorf("%v: %v", trial.Params, trial.Err)
		}
	}
	if got := multiply(); !slices.Equal(got, want) {
		t.Errorf("with %v the product is %v, want %v", tuning.Best.Params, got, want)
	}
}

func BenchmarkRecordMulMat(b *testing.B) {
	dev := openDevice(b)
	dst, weights, x := counting(b, dev, F32, 1, 64), counting(b, dev, Q4_0, 64, 256), counting(b, dev, F32, 1, 256)
	b.ReportAllocs()
	for b.Loop() {
		batch := dev.Batch()
		for range 100 {
			MulMat(batch, dst, weights, x)
		}
	}
}
