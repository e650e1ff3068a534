package kernels

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

func evalNow(t *testing.T, dst Tensor, expression string, operands Operands) {
	t.Helper()
	b := dst.Buffer().Device().Batch()
	Eval(b, dst, expression, operands)
	if err := b.Submit(); err != nil {
		t.Fatal(err)
	}
}

func TestScalarsAreAnyGoNumber(t *testing.T) {
	type degrees float64
	x := counting(t, openDevice(t), F32)
	evalNow(t, x, "select(0, a + b + c + d, flag)", Operands{
		"a": degrees(512), "b": int64(-256), "c": uint8(128), "d": uint32(1 << 31), "flag": true,
	})
	expectFloats(t, x, 1<<31+512)
}

func TestUnsignedTensors(t *testing.T) {
	x, err := New(openDevice(t), U32, 2, 2)
	if err != nil {
		t.Fatal(err)
	}
	b := x.Buffer().Device().Batch()
	Fill(b, x, math.MaxUint32)
	Eval(b, x.Slice(0, 1, 2), "x / 2", Operands{"x": x.Slice(0, 0, 1)})
	if err := b.Submit(); err != nil {
		t.Fatal(err)
	}
	got, err := Read[uint32](t.Context(), x.Permute(1, 0))
	if want := slices.Repeat([]uint32{math.MaxUint32, math.MaxInt32}, 2); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}

// Each limit meets more operands than can be bound, integer reductions of short and long rows,
// one value a row stored into an input, and a transpose.
func TestExpressionsUnderTinyLimits(t *testing.T) {
	for _, limits := range []jit.Limits{
		{WorkgroupThreads: 16, WorkgroupsPerAxis: 2},
		{WorkgroupSize: [3]int{100, 1, 1}, StorageBuffers: 4},
		{WorkgroupMemory: 4096, StorageBindingSize: 5000, StorageAlignment: 4096},
	} {
		t.Run(fmt.Sprint(limits), func(t *testing.T) {
			dev := openWithin(t, limits)
			for _, n := range []int{5, 1501} {
				operands, terms := Operands{}, make([]string, 12)
				for i := range terms {
					terms[i] = fmt.Sprint("x", i)
					operands[terms[i]] = counting(t, dev, F32, 2, n)
				}
				column := operands["x0"].(Tensor).Slice(1, 1, 2)
				operands["old"] = column
				evalNow(t, column, "old + row_sum(i32("+strings.Join(terms, "+")+") % 24 == 0) - row_min(u32(x5))", operands)
				expectFloats(t, column, float32(1+(n+1)/2), float32(1+n/2))
			}
			x := counting(t, dev, F32, 64, 67)
			evalNow(t, x.Reshape(67, 64), "x", Operands{"x": x.Permute(1, 0)})
			expectFloats(t, x.Reshape(67, 64).Slice(0, 65, 67).Slice(1, 62, 64), 4219, 4286, 4220, 4287)
		})
	}
}

func TestLongExpressionsAreCutIntoKernelsOfBoundedSize(t *testing.T) {
	x := counting(t, openDevice(t), F32, 3)
	var terms strings.Builder
	for i := range 300 {
		fmt.Fprintf(&terms, " + tanh(x * %d) * x", 50+i)
	}
	for format, want := range map[string][]float32{"x%s": {0, 301, 602}, "x + row_sum(x%s)": {903, 904, 905}} {
		expression := fmt.Sprintf(format, &terms)
		sources, err := EvalSource(x, expression, Operands{"x": x})
		if err != nil {
			t.Fatal(err)
		}
		for _, source := range sources {
			if calls := strings.Count(source, "math_tanh("); calls > 150 {
				t.Errorf("a kernel has %d calls", calls)
			}
		}
		dst := counting(t, x.Buffer().Device(), F32, 3)
		evalNow(t, dst, "round("+expression+")", Operands{"x": x})
		expectFloats(t, dst, want...)
	}
}

func TestProgramsShareScratchMemory(t *testing.T) {
	dev := openDevice(t)
	var group sync.WaitGroup
	for value := range 6 {
		x := counting(t, dev, F32, 40000+9000*value)
		n := x.Len()
		group.Go(func() {
			b := dev.Batch()
			Fill(b, x, float64(value))
			Eval(b, x, "x + row_max(x)", Operands{"x": x})
			Add(b, x.Slice(0, 1, n), x.Slice(0, 0, n-1), x.Slice(0, 1, n))
			program, err := b.Record()
			for i := 0; i < 10 && err == nil; i++ {
				err = program.Run()
				expectFloats(t, x.Strided(0, []int{2}, []int{n - 1}), float32(2*value), float32(4*value))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestIndexCountsAlongAnAxis(t *testing.T) {
	dev := openDevice(t)
	for _, typ := range []Type{F32, F16} {
		x := counting(t, dev, typ, 2, 3, 11)
		evalNow(t, x, "x - (index(0) * 33 + index(1) * 11 + index(-1))", Operands{"x": x})
		expectFloats(t, x, make([]float32, x.Len())...)
	}
	x, sums := counting(t, dev, F32, 3, 2), counting(t, dev, F32, 2, 1)
	evalNow(t, sums, "row_sum(x * index(-1))", Operands{"x": x.Permute(1, 0)})
	expectFloats(t, sums, 2+2*4, 3+2*5)
	evalNow(t, x.Permute(1, 0), "index(-1) < n", Operands{"n": 2})
	expectFloats(t, x, 1, 1, 1, 1, 0, 0)

	long := counting(t, openWithin(t, jit.Limits{StorageBindingSize: 4096}), F32, 5000)
	evalNow(t, long, "x - index(0)", Operands{"x": long})
	expectFloats(t, long, make([]float32, long.Len())...)

	for expression, want := range map[string]string{"index(2)": "no such axis", "index(-3)": "no such axis", "index(x)": "the number of an axis"} {
		b := dev.Batch()
		Eval(b, x, expression, Operands{"x": x})
		if err := b.Submit(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", expression, err, want)
		}
	}
}

func TestUnsignedVarsAndRowIndices(t *testing.T) {
	dev := openDevice(t)
	table, row, index := counting(t, dev, F32, 3, 2), counting(t, dev, F32, 1, 2), counting(t, dev, F32, 1)
	index = View(index.Buffer(), 0, U32, 1)
	position := jit.NewVar[uint32](0)
	b := dev.Batch()
	Eval(b, index, "position >> 30", Operands{"position": position})
	GetRows(b, row, table, index)
	program, err := b.Record()
	if err != nil {
		t.Fatal(err)
	}
	position.Set(1 << 31)
	if err := program.Run(); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, row, 4, 5)
}

func TestSoftMaxOfIntegersDoesNotWrap(t *testing.T) {
	dev := openDevice(t)
	x, err := Upload(dev, U32, []uint32{0, math.MaxUint32, math.MaxUint32 - 120, math.MaxUint32}, 4)
	b, dst := dev.Batch(), counting(t, dev, F32, 4)
	SoftMax(b, dst, x)
	if err := errors.Join(err, b.Submit()); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, dst, 0, 0.5, 0, 0.5)
}

func TestChainsAreRoundedStepByStep(t *testing.T) {
	dev := openDevice(t)
	x := counting(t, dev, F32, 3)
	for expression, want := range map[string][]float32{
		"let y = x + 1e8; y - 1e8":         {0, 0, 0},
		"-(x + 1e8) + 1e8":                 {0, 0, 0},
		"(x + 4095) * 4097 - 16785408":     {-8193, -4096, 0},
		"(x * 1e30) * 1e30 * 1e-30 > 1e38": {0, 1, 1},
	} {
		dst := counting(t, dev, F32, 3)
		evalNow(t, dst, expression, Operands{"x": x})
		expectFloats(t, dst, want...)
	}
}

func TestInfinityLessItselfIsNaN(t *testing.T) {
	dev := openDevice(t)
	for name, record := range map[string]func(*jit.Batch, Tensor){
		"Sub in place":  func(b *jit.Batch, x Tensor) { Sub(b, x, x, x) },
		"two names":     func(b *jit.Batch, x Tensor) { Eval(b, x, "x - y", Operands{"x": x, "y": x}) },
		"one sum":       func(b *jit.Batch, x Tensor) { Eval(b, x, "(x + 1) - (x + 1)", Operands{"x": x}) },
		"two spellings": func(b *jit.Batch, x Tensor) { Eval(b, x, "-(-x) - x", Operands{"x": x}) },
	} {
		b, x := dev.Batch(), counting(t, dev, F32, 4)
		Fill(b, x, math.Inf(1))
		record(b, x)
		Eval(b, x, "x != x", Operands{"x": x})
		if err := b.Submit(); err != nil {
			t.Fatal(name, err)
		}
		expectFloats(t, x, 1, 1, 1, 1)
	}
}

func TestACutKeepsTheDigitsOfIntegers(t *testing.T) {
	const steps, modulus = 12, 1000000007
	want := int64(1<<30 + 1)
	x, err := Upload(openDevice(t), I32, []int32{int32(want)}, 1)
	if err != nil {
		t.Fatal(err)
	}
	for range steps {
		want = (want*7 + 1) % modulus
	}
	evalNow(t, x, strings.Repeat("let x = (round(x) * 7 + 1) % m; ", steps)+"x", Operands{"x": x, "m": modulus})
	if got, err := Read[int32](t.Context(), x); err != nil || int64(got[0]) != want {
		t.Errorf("got %v (%v), want %d", got, err, want)
	}
}
