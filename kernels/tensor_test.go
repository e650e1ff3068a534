package kernels

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

// The kernels' results are checked in internal/selftest. These tests cover the API around them.

func openDevice(t testing.TB) *jit.Device {
	t.Helper()
	return openWithin(t, jit.Limits{})
}

func openWithin(t testing.TB, limits jit.Limits) *jit.Device {
	t.Helper()
	dev, err := jit.Open(jit.Options{CacheDir: t.TempDir(), Limits: limits})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Close() })
	return dev
}

// counting returns a tensor that holds 0, 1, 2 and so on.
func counting(t testing.TB, dev *jit.Device, typ Type, shape ...int) Tensor {
	t.Helper()
	count := 1
	for _, size := range shape {
		count *= size
	}
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(i)
	}
	x, err := Upload(dev, typ, values, shape...)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func expectFloats(t *testing.T, x Tensor, want ...float32) {
	t.Helper()
	if got, err := Read[float32](t.Context(), x); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s holds %v (%v), want %v", x, got, err, want)
	}
}

func expectMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestViews(t *testing.T) {
	x := counting(t, openDevice(t), F32, 2, 3, 2)
	expectFloats(t, x.Permute(2, 0, 1), 0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11)
	expectFloats(t, x.Slice(1, 1, 3).Slice(2, 1, 2), 3, 5, 9, 11)
	expectFloats(t, x.Reshape(-1, 4).Slice(0, 2, 3), 8, 9, 10, 11)
	expectFloats(t, x.Permute(2, 0, 1).Reshape(2, 1, 6).Slice(2, 4, 6), 8, 10, 9, 11)
	expectFloats(t, x.Strided(1, []int{2, 2}, []int{0, 5}), 1, 6, 1, 6)
	expectFloats(t, View(x.Buffer(), 44, F32), 11)
	expectFloats(t, x.Slice(0, 2, 2))

	for want, view := range map[string]Tensor{
		"not an order":             x.Permute(0, 0, 1),
		"no axis 3":                x.Slice(3, 0, 1),
		"2:4 is not a slice":       x.Slice(1, 2, 4).Permute(0, 1, 2),
		"-1 in [5 -1]":             x.Reshape(5, -1),
		"-1 in [-1 0]":             x.Slice(0, 0, 0).Reshape(-1, 0),
		"has 12 elements":          x.Reshape(5, 2),
		"Dup it first":             x.Permute(1, 0, 2).Reshape(12),
		"at most 6 axes":           x.Reshape(1, 1, 1, 1, 1, 1, 12),
		"reaches byte 52":          x.Strided(0, []int{2}, []int{12}),
		"can't have the strides":   x.Strided(0, []int{4}, []int{math.MaxInt / 2}),
		"can't have the shape":     View(x.Buffer(), 0, F32, 1<<40, 1<<40),
		"can't start at byte 2":    View(x.Buffer(), 2, F32, 1),
		"no tensor: make one with": {},
	} {
		expectMessage(t, view.Err(), want)
	}
}

func TestWritingAViewKeepsTheRest(t *testing.T) {
	x := counting(t, openDevice(t), F16, 2, 3)
	if err := Write(x.Slice(1, 1, 2), []float32{-1, -2}); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, x, 0, -1, 2, 3, -2, 5)
	expectMessage(t, Write(x, []float32{1}), "takes 6 values")
	expectMessage(t, Write(x, make([]int32, 6)), "not values of int32")
}

func TestViewsOfI64(t *testing.T) {
	x, err := Upload(openDevice(t), I64, []int64{-1, 1 << 40, 3, 4}, 2, 2)
	if err != nil {
		t.Fatal(err)
	}
	b := x.Buffer().Device().Batch()
	Dup(b, x, x.Permute(1, 0))
	if err := errors.Join(b.Submit(), Write(x.Slice(1, 1, 2), []int64{5 << 32, -6})); err != nil {
		t.Fatal(err)
	}
	got, err := Read[int64](t.Context(), x.Permute(1, 0))
	if want := []int64{-1, 1 << 40, 5 << 32, -6}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}

func TestOperationsRefuse(t *testing.T) {
	dev := openDevice(t)
	x, half, foreign := counting(t, dev, F32, 2, 3), counting(t, dev, F16, 2, 3), counting(t, openDevice(t), F32, 2, 3)
	released := counting(t, dev, F32, 2, 3)
	released.discard()
	for want, record := range map[string]func(b *jit.Batch){
		"belongs to another device":  func(b *jit.Batch) { Add(b, x, x, foreign) },
		"after its release":          func(b *jit.Batch) { Add(b, x, x, released) },
		"used after its release":     func(b *jit.Batch) { Add(b, x.Slice(0, 0, 0), x.Slice(0, 0, 0), released) },
		"a buffer was used":          func(b *jit.Batch) { MulMat(b, x.Slice(1, 0, 2), x.Slice(1, 0, 0), released.Slice(1, 0, 0)) },
		"no elements to reduce":      func(b *jit.Batch) { Eval(b, x.Slice(1, 0, 1), "row_sum(a)", Operands{"a": x.Slice(1, 0, 0)}) },
		"a row has the shape [2 1]":  func(b *jit.Batch) { Eval(b, View(x.Buffer(), 0, F32, 2), "row_sum(a)", Operands{"a": x}) },
		"outside the range of f32":   func(b *jit.Batch) { Eval(b, x, "a", Operands{"a": 1e300}) },
		"outside the range of i32":   func(b *jit.Batch) { Eval(b, x, "a", Operands{"a": uint64(1) << 31}) },
		"the Var is nil":             func(b *jit.Batch) { Eval(b, x, "a", Operands{"a": (*jit.Var[int32])(nil)}) },
		"all f32 or all f16":         func(b *jit.Batch) { Mul(b, x, x, half) },
		"can't repeat":               func(b *jit.Batch) { Sub(b, x, x, x.Slice(1, 0, 2)) },
		"needs the shape":            func(b *jit.Batch) { Dup(b, x, x.Permute(1, 0)) },
		"6 elements and":             func(b *jit.Batch) { Copy(b, x, x.Slice(0, 0, 1)) },
		"destination f32[2] overlap": func(b *jit.Batch) { Fill(b, x.Strided(0, []int{2}, []int{0}), 1) },
		"1.5 is not a value of i32":  func(b *jit.Batch) { Fill(b, View(x.Buffer(), 0, I32, 2), 1.5) },
		"has no axis":                func(b *jit.Batch) { Div(b, x, x, x.Slice(7, 0, 0)) },
		"don't broadcast":            func(b *jit.Batch) { Eval(b, x, "a + b", Operands{"a": x, "b": x.Permute(1, 0)}) },
		"doesn't fit":                func(b *jit.Batch) { Eval(b, x.Slice(1, 0, 1), "a", Operands{"a": x}) },
		"a string is not":            func(b *jit.Batch) { Eval(b, x, "a", Operands{"a": "1"}) },
		"another device":             func(b *jit.Batch) { SoftMax(b, x, foreign) },
	} {
		b := dev.Batch()
		Fill(b, x, 9)
		record(b)
		expectMessage(t, b.Submit(), want)
	}
	expectFloats(t, x, 0, 1, 2, 3, 4, 5)
	if err := Supports(OpAdd, I32, I32, I32); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Supports returned %v", err)
	}
}

func TestNewValuesAndSizesCompileNothing(t *testing.T) {
	dev := openDevice(t)
	x, b := counting(t, dev, F32, 4096), dev.Batch()
	for i := range 50 {
		part := x.Slice(0, 0, 2+i*71)
		Eval(b, part, fmt.Sprintf("v%d * s + %d.5", i, i), Operands{fmt.Sprint("v", i): part, "s": float32(i)})
	}
	if err := b.Submit(); err != nil || dev.Stats().Pipelines != 1 {
		t.Errorf("%d pipelines (%v), want 1", dev.Stats().Pipelines, err)
	}
}

func TestLayersAreOneKernel(t *testing.T) {
	x := counting(t, openDevice(t), F32, 3, 4096)
	sources, err := EvalSource(x, "exp(x - row_max(x)) / row_sum(exp(x - row_max(x)))", Operands{"x": x})
	if err != nil || len(sources) != 1 {
		t.Errorf("%d kernels (%v), want 1", len(sources), err)
	}
}

func TestReplayChangesAnExpressionsScalars(t *testing.T) {
	dev := openDevice(t)
	x, scale, shift, b := counting(t, dev, F32, 3), jit.NewVar[float32](2), jit.NewVar[int32](1), dev.Batch()
	Eval(b, x, "x * scale + shift", Operands{"x": x, "scale": scale, "shift": shift})
	program, err := b.Record()
	if err != nil {
		t.Fatal(err)
	}
	err = program.Run()
	scale.Set(10)
	shift.Set(-3)
	if err := errors.Join(err, program.Run()); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, x, 7, 27, 47)
}

// failing fails a batch once the operations before it have been planned.
type failing struct{ err error }

func (f failing) Plan(b *jit.Batch, _ jit.Stage) { b.Fail(f.err) }
func (failing) Writes(*jit.Buffer) bool          { return false }

// BenchmarkRecord times the host's share of an operation, short of the driver.
func BenchmarkRecord(b *testing.B) {
	dev := openDevice(b)
	x, y := counting(b, dev, F32, 4, 64), counting(b, dev, F32, 64)
	for name, record := range map[string]func(*jit.Batch){
		"Add":     func(batch *jit.Batch) { Add(batch, x, x, y) },
		"RMSNorm": func(batch *jit.Batch) { RMSNorm(batch, x, x, y, 1e-5) },
	} {
		b.Run(name, func(b *testing.B) {
			batch, dropped := dev.Batch(), errors.New("dropped")
			record(batch)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if record(batch); i%64 == 0 {
					batch.Defer(failing{dropped})
					if err := batch.Submit(); !errors.Is(err, dropped) {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

// BenchmarkSubmitFused times the host's share of batches that are large enough to be fused at Submit, short of the driver.
func BenchmarkSubmitFused(b *testing.B) {
	dev := openDevice(b)
	zeros := func(shape ...int) Tensor {
		t, err := New(dev, F32, shape...)
		if err != nil {
			b.Fatal(err)
		}
		return t
	}
	x, y, row, square := zeros(2048, 4096), zeros(2048, 4096), zeros(4096), zeros(4096, 4096)
	for name, record := range map[string]func(*jit.Batch){
		"Norm":    func(batch *jit.Batch) { Add(batch, x, x, y); RMSNorm(batch, y, x, row, 1e-5) },
		"Product": func(batch *jit.Batch) { MulMat(batch, x, square, y); Add(batch, x, x, row) },
		"16Adds": func(batch *jit.Batch) {
			for range 16 {
				Add(batch, x, x, y)
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			batch, dropped := dev.Batch(), errors.New("dropped")
			b.ReportAllocs()
			for b.Loop() {
				record(batch)
				batch.Defer(failing{dropped})
				if err := batch.Submit(); !errors.Is(err, dropped) {
					b.Fatal(err)
				}
			}
		})
	}
}
