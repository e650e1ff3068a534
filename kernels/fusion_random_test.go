package kernels

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

var (
	programCount = flag.Int("programs", 8, "how many random programs to run fused and unfused")
	firstProgram = flag.Int("first-program", 0, "the seed of the first of them")
)

// randomProgram draws operations that mostly read recent results, through views that may alias.
type randomProgram struct {
	*rand.Rand
	t      *testing.T
	dev    *jit.Device
	wholes []Tensor // one for each buffer
	recent []Tensor
	steps  []func(b *jit.Batch)
}

func (p *randomProgram) fresh(typ Type, shape ...int) Tensor {
	count := 1
	for _, size := range shape {
		count *= size
	}
	values := make([]float32, count)
	for i := range values {
		values[i] = 2*p.Float32() - 1
	}
	t, err := Upload(p.dev, typ, values, shape...)
	if err != nil {
		p.t.Fatal(err)
	}
	if typ.BlockLength() == 1 {
		p.wholes = append(p.wholes, t.Reshape(-1))
	}
	return t
}

func pick[T any](p *randomProgram, from ...T) T { return from[p.IntN(len(from))] }

// tensor returns a matrix: a new one, a recent one of as many elements, or a view into an old buffer.
func (p *randomProgram) tensor(typ Type, rows, columns int) Tensor {
	switch old, count := pick(p, p.wholes...), rows*columns; p.IntN(10) {
	case 0, 1:
		for _, t := range slices.Backward(p.recent) {
			if same := t.Reshape(rows, columns); same.Err() == nil && t.Type() == typ {
				return same
			}
		}
	case 2:
		if old.Type() == typ && old.Len() >= count {
			return old.Strided(pick(p, 0, p.IntN(old.Len()-count+1)), []int{rows, columns}, []int{columns, 1})
		}
	case 3:
		return p.fresh(typ, columns, rows).Permute(1, 0)
	case 4:
		return p.fresh(typ, rows, columns+4).Slice(1, 1, columns+1)
	}
	return p.fresh(typ, rows, columns)
}

// halves returns the even and odd columns of a matrix, or its left and right ones.
func halves(t Tensor, adjacent bool) (first, second Tensor) {
	shape, strides := t.Shape(), t.Strides()
	if shape[1] /= 2; adjacent {
		apart := []int{strides[0], 2 * strides[1]}
		return t.Strided(0, shape, apart), t.Strided(strides[1], shape, apart)
	}
	return t.Slice(1, 0, shape[1]), t.Slice(1, shape[1], 2*shape[1])
}

func (p *randomProgram) add(dst Tensor, step func(b *jit.Batch)) {
	p.recent, p.steps = append(p.recent, dst), append(p.steps, step)
}

func (p *randomProgram) grow() {
	x := p.recent[max(len(p.recent)-1-pick(p, 0, 0, 0, 1, 2), 0)]
	rows, columns := x.Shape()[0], x.Shape()[1]
	typ := pick(p, F32, F32, F32, F16, BF16)
	dst := p.tensor(typ, rows, columns)
	switch p.IntN(12) {
	case 0, 1:
		y := p.tensor(typ, pick(p, rows, 1), pick(p, columns, columns, 1))
		text := pick(p, "x * y + 0.5", "tanh(x) - y", "max(x, y) + index(-1) * 0.01", "x - y", "silu(x) * y + index(0)")
		p.add(dst, func(b *jit.Batch) { Eval(b, dst, text, Operands{"x": x, "y": y}) })
	case 2:
		if x.Type() != BF16 {
			dst, y, op := p.tensor(x.Type(), rows, columns), p.tensor(x.Type(), pick(p, rows, 1), columns), pick(p, Add, Sub, Mul)
			p.add(dst, func(b *jit.Batch) { op(b, dst, x, y) })
		}
	case 3:
		weight := p.fresh(F32, columns)
		p.add(dst, pick(p,
			func(b *jit.Batch) { RMSNorm(b, dst, x, weight, 0.1) },
			func(b *jit.Batch) { LayerNorm(b, dst, x, weight, weight, 0.1) },
			func(b *jit.Batch) { SoftMax(b, dst, x) }))
	case 4:
		largest, scaled := p.tensor(typ, rows, 1), p.tensor(F32, rows, 1)
		p.add(largest, func(b *jit.Batch) { Eval(b, largest, "row_max(x)", Operands{"x": x}) })
		p.add(scaled, func(b *jit.Batch) { Eval(b, scaled, "x * 0.5", Operands{"x": largest}) })
		p.add(dst, func(b *jit.Batch) { Eval(b, dst, "x - y", Operands{"x": x, "y": scaled}) })
	case 5:
		dst := p.tensor(pick(p, typ, x.Type()), 1, rows*columns)
		p.add(dst, pick(p, func(b *jit.Batch) { Copy(b, dst, x) }, func(b *jit.Batch) { Copy(b, dst, x) }, func(b *jit.Batch) { Fill(b, dst, 0.25) }))
	case 6:
		if columns%2 == 0 {
			adjacent := p.IntN(2) == 0
			left, right := halves(x, adjacent)
			first, second := halves(dst, adjacent)
			p.add(first, func(b *jit.Batch) { Eval(b, first, "a * 0.8 - b * 0.6", Operands{"a": left, "b": right}) })
			p.add(dst, func(b *jit.Batch) { Eval(b, second, "a * 0.6 + b * 0.8", Operands{"a": left, "b": right}) })
		}
	case 7:
		p.storeRow(x, typ)
	default:
		for range pick(p, 1, 1, 2) {
			p.multiply(x, typ)
		}
	}
}

// storeRow stores each row of x in a table of its own, and is sometimes out of range.
func (p *randomProgram) storeRow(x Tensor, typ Type) {
	rows, columns := x.Shape()[0], x.Shape()[1]
	index, err := Upload(p.dev, I32, []int32{pick[int32](p, 0, 1, 2, 2, 3)}, 1)
	if p.IntN(2) == 0 {
		index, err = Upload(p.dev, I64, []int64{pick[int64](p, 0, 1, 2, 2, 1<<32)}, 1)
	}
	if err != nil {
		p.t.Fatal(err)
	}
	tables, src := p.fresh(typ, rows, 3, columns), x.Strided(0, []int{rows, 1, columns}, []int{x.Strides()[0], 0, x.Strides()[1]})
	p.add(tables.Reshape(rows, -1), func(b *jit.Batch) { SetRows(b, tables, src, index) })
}

func (p *randomProgram) multiply(x Tensor, typ Type) {
	rows, k, m := x.Shape()[0], x.Shape()[1], pick(p, 32, 64, 64, 18, 37, 160)
	dst, weights := p.tensor(typ, rows, m), p.tensor(pick(p, F32, F16), m, k)
	if k%32 == 0 && p.IntN(2) == 0 {
		weights = p.fresh(pick(p, Q4_0, Q8_0), m+1, k).Slice(0, 1, m+1)
	}
	p.add(dst, func(b *jit.Batch) { MulMat(b, dst, weights, x) })
	p.add(dst, func(b *jit.Batch) { Eval(b, dst, "tanh(x * 0.25)", Operands{"x": dst}) })
}

// outcome is the contents of a buffer, and whether a fault has spoiled any of them.
type outcome struct {
	values   []float32
	isFaulty bool
}

// run returns the outcome for each buffer, from one program or from a batch for each operation.
func (p *randomProgram) run(fuse bool) (outcomes []outcome, program *jit.Program) {
	b := p.dev.Batch()
	for _, step := range p.steps {
		if step(b); !fuse {
			b.Fail(b.Submit())
		}
	}
	program = recordAndRun(p.t, b)
	for _, whole := range p.wholes {
		fault := jit.TakeFaults(p.t.Context(), whole.Buffer())
		values, err := Read[float32](p.t.Context(), whole)
		if err != nil || fault != nil && !errors.Is(fault, ErrIndexOutOfRange) {
			p.t.Fatal(err, fault)
		}
		outcomes = append(outcomes, outcome{values, fault != nil})
	}
	return outcomes, program
}

// compareFused runs one program unfused and an equal one fused, compares every buffer, and returns the second.
func compareFused(t *testing.T, unfused, fused *randomProgram) *jit.Program {
	want, _ := unfused.run(false)
	got, program := fused.run(true)
	for i := range want {
		if got[i].isFaulty != want[i].isFaulty {
			t.Fatalf("buffer %d has a fault: %v fused, and %v unfused, in\n%s", i, got[i].isFaulty, want[i].isFaulty, program)
		}
		for j, value := range want[i].values {
			// Sums are taken in another order, which can tip the rounding of a bf16.
			if !(math.Abs(float64(got[i].values[j]-value)) <= 0.02*(1+math.Abs(float64(value)))) {
				t.Fatalf("element %d of buffer %d is %v fused, and %v unfused, in\n%s", j, i, got[i].values[j], value, program)
			}
		}
	}
	return program
}

func newRandomProgram(t *testing.T, dev *jit.Device, seed int, build func(p *randomProgram)) *randomProgram {
	p := &randomProgram{Rand: rand.New(rand.NewPCG(uint64(seed), 15)), t: t, dev: dev}
	build(p)
	return p
}

func TestRandomProgramsAreTheSameFused(t *testing.T) {
	dev, narrow := openDevice(t), openWithin(t, jit.DefaultLimits())
	build := func(p *randomProgram) {
		p.recent = []Tensor{p.fresh(F32, pick(p, 1, 1, 1, 2, 3, 24), pick(p, 64, 256, 30, 33, 1024))}
		for len(p.steps) < 8 {
			p.grow()
		}
	}
	merges := 0
	for seed := *firstProgram; seed < *firstProgram+*programCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			fusedOn := []*jit.Device{dev, dev, dev, narrow}[seed%4]
			plan := compareFused(t, newRandomProgram(t, dev, seed, build), newRandomProgram(t, fusedOn, seed, build)).String()
			merges += strings.Count(plan, " at ") - strings.Count(plan, "\n")
		})
	}
	if merges < 2**programCount {
		t.Errorf("only %d operations joined another", merges)
	}
}

// Each program differs from the first in one thing. A plan that was kept for one must serve another only if it is right for it.
func TestSimilarProgramsAreTheSameFused(t *testing.T) {
	type choices struct {
		text                      string
		scale                     any
		fill                      float64
		op                        func(b *jit.Batch, dst, x, y Tensor)
		start, columns            int
		typ                       Type
		inPlace, turned, isUnkept bool
	}
	dev := openDevice(t)
	for name, change := range map[string]func(c *choices){
		"the buffers":       func(*choices) {},
		"a scalar":          func(c *choices) { c.scale = -3.0 },
		"a scalar's type":   func(c *choices) { c.scale = 2 },
		"a literal":         func(c *choices) { c.text = "x * scale + 2.5" },
		"the fill":          func(c *choices) { c.fill = 4 },
		"the operation":     func(c *choices) { c.op = Sub },
		"an offset":         func(c *choices) { c.start = 4 },
		"a size":            func(c *choices) { c.columns = 12 },
		"a type":            func(c *choices) { c.typ = F16 },
		"aliasing":          func(c *choices) { c.inPlace = true },
		"strides":           func(c *choices) { c.turned = true },
		"what is temporary": func(c *choices) { c.isUnkept = false },
	} {
		t.Run(name, func(t *testing.T) {
			c := choices{text: "x * scale + 1.5", scale: 0.5, fill: 1, op: Add, columns: 16, typ: F32, isUnkept: true}
			build := func(p *randomProgram) {
				view := func(typ Type) Tensor {
					return p.fresh(typ, 20, 20).Slice(0, 0, 16).Slice(1, c.start, c.start+c.columns)
				}
				x, y, sum, result := view(F32), view(F32), view(F32), view(c.typ)
				if c.turned {
					x = x.Permute(1, 0)
				}
				if c.inPlace {
					sum = x
				}
				if c.isUnkept {
					y, p.wholes = y.Temporary(), slices.Delete(p.wholes, 1, 2)
				}
				p.add(y, func(b *jit.Batch) { Fill(b, y, c.fill) })
				p.add(sum, func(b *jit.Batch) { c.op(b, sum, x, y) })
				p.add(result, func(b *jit.Batch) { Eval(b, result, c.text, Operands{"x": sum, "scale": c.scale}) })
			}
			for seed := range 2 {
				plan := compareFused(t, newRandomProgram(t, dev, seed, build), newRandomProgram(t, dev, seed, build)).String()
				if strings.Count(plan, "\n") != 1 {
					t.Errorf("the program was not fused:\n%s", plan)
				}
				change(&c)
			}
		})
	}
}
