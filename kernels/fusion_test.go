package kernels

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func recordAndRun(t *testing.T, b *jit.Batch) *jit.Program {
	t.Helper()
	program, err := b.Record()
	if err == nil {
		err = program.Run()
	}
	if err != nil {
		t.Fatal(err)
	}
	return program
}

var planDetails = regexp.MustCompile(`(?m)^\d+\. |(\(.*?\))? at \S+:\d+,?`)

// launchesOf returns the names of each launch's operations.
func launchesOf(program *jit.Program) []string {
	return strings.Split(strings.TrimSpace(planDetails.ReplaceAllString(program.String(), "")), "\n")
}

// expectPlan compares a plan with those names, and " | " between launches.
func expectPlan(t *testing.T, program *jit.Program, want string) {
	t.Helper()
	if got := strings.Join(launchesOf(program), " | "); got != want {
		t.Errorf("the plan is\n%s\nwant\n%s", got, want)
	}
}

func (p *randomProgram) then(step func(b *jit.Batch)) { p.steps = append(p.steps, step) }

// attentionInputs is a norm, three products, a rotation of two of them, and the stores of two in caches.
func attentionInputs(p *randomProgram, adjacent bool) {
	x, normed, position := p.fresh(F32, 1, 256), p.fresh(F32, 1, 256), View(p.fresh(F32, 1).Buffer(), 0, U32, 1)
	weight, cosines, sines := p.fresh(F32, 256), p.fresh(F32, 16), p.fresh(F32, 16)
	p.wholes = slices.Delete(p.wholes, 2, 3)
	if err := Write(position, []uint32{2}); err != nil {
		p.t.Fatal(err)
	}
	p.then(func(b *jit.Batch) { RMSNorm(b, normed, x, weight, 1e-5) })
	for i, typ := range []Type{Q4_0, Q8_0, F16} {
		width := []int{128, 64, 64}[i]
		weights, projected := p.fresh(typ, width, 256), p.fresh(F32, 1, width)
		p.then(func(b *jit.Batch) { MulMat(b, projected, weights, normed) })
		result := projected
		if i < 2 {
			result = p.fresh(F32, 1, width)
			left, right := halves(projected.Reshape(-1, 32), adjacent)
			first, second := halves(result.Reshape(-1, 32), adjacent)
			operands := Operands{"a": left, "b": right, "c": cosines, "s": sines}
			p.then(func(b *jit.Batch) { Eval(b, first, "a * c - b * s", operands) })
			p.then(func(b *jit.Batch) { Eval(b, second, "a * s + b * c", operands) })
		}
		if i > 0 {
			cache := p.fresh(F16, 4, width)
			p.then(func(b *jit.Batch) { SetRows(b, cache, result, position) })
		}
	}
}

// feedForward is a norm, a gated pair of products, a third one and a residual.
func feedForward(p *randomProgram, tokens, width, hidden int) {
	x, y, gate, up := p.fresh(F32, tokens, width), p.fresh(F32, tokens, width), p.fresh(F32, tokens, hidden), p.fresh(F32, tokens, hidden)
	weight, gating, upward, downward := p.fresh(F32, width), p.fresh(Q4_0, hidden, width), p.fresh(Q4_0, hidden, width), p.fresh(Q8_0, width, hidden)
	p.then(func(b *jit.Batch) { RMSNorm(b, y, x, weight, 1e-5) })
	p.then(func(b *jit.Batch) { MulMat(b, gate, gating, y) })
	p.then(func(b *jit.Batch) { MulMat(b, up, upward, y) })
	p.then(func(b *jit.Batch) { SwiGLU(b, gate, gate, up) })
	p.then(func(b *jit.Batch) { MulMat(b, y, downward, gate) })
	p.then(func(b *jit.Batch) { Add(b, x, x, y) })
}

// randomBlocks returns weights of a type that floats can't be quantized to.
func randomBlocks(p *randomProgram, typ Type, rows, columns int) Tensor {
	data := make([]byte, typ.Bytes(rows*columns))
	for i := 0; i < len(data); i += 2 {
		// Any pair of bytes may be an f16 scale, so each is small and finite.
		data[i], data[i+1] = byte(p.Uint32()), byte(p.Uint32())&0x8f
	}
	weights, err := Upload(p.dev, typ, data, rows, columns)
	if err != nil {
		p.t.Fatal(err)
	}
	return weights
}

// dense is a product with a bias and an activation.
func dense(p *randomProgram, rows, m, k int) {
	x, weights, bias, y, result := p.fresh(F32, rows, k), p.fresh(F32, k, m), p.fresh(F32, m), p.fresh(F32, rows, m), p.fresh(F16, rows, m)
	p.then(func(b *jit.Batch) { MulMat(b, y, weights.Permute(1, 0), x) })
	p.then(func(b *jit.Batch) { Add(b, y, y, bias) })
	p.then(func(b *jit.Batch) { Eval(b, result, "gelu(y)", Operands{"y": y}) })
}

func TestWhatIsFused(t *testing.T) {
	const inputs = "RMSNorm MulMat Eval Eval MulMat Eval Eval SetRows MulMat SetRows"
	dev := openDevice(t)
	for name, c := range map[string]struct {
		build func(p *randomProgram)
		plan  string
	}{
		"adjacent pairs": {func(p *randomProgram) { attentionInputs(p, true) }, inputs},
		"halves":         {func(p *randomProgram) { attentionInputs(p, false) }, inputs},
		"one token":      {func(p *randomProgram) { feedForward(p, 1, 256, 2048) }, "RMSNorm MulMat MulMat SwiGLU | MulMat Add"},
		"many tokens":    {func(p *randomProgram) { feedForward(p, 20, 64, 96) }, "RMSNorm | MulMat | MulMat SwiGLU | MulMat Add"},
		"long rows": {func(p *randomProgram) {
			x, weights, y := p.fresh(F32, 14336), p.fresh(Q4_0, 21, 14336), p.fresh(F32, 21)
			p.then(func(b *jit.Batch) { MulMat(b, y, weights, x) })
			p.then(func(b *jit.Batch) { Mul(b, y, y, y) })
		}, "MulMat Mul"},
		"the largest workgroups": {func(p *randomProgram) {
			x, weights, y := p.fresh(F32, 4352), randomBlocks(p, Q4_K, 2816, 4352), p.fresh(F32, 2816)
			p.then(func(b *jit.Batch) { MulMat(b, y, weights, x) })
			p.then(func(b *jit.Batch) { Mul(b, y, y, y) })
		}, "MulMat Mul"},
		"more lanes than blocks": {func(p *randomProgram) {
			feedForward(p, 1, 96, 1568)
			x, y := p.fresh(F32, 768), p.fresh(F32, 2, 40)
			for i, typ := range []Type{Q4_K, Q6_K} {
				weights := randomBlocks(p, typ, 40, 768)
				p.then(func(b *jit.Batch) { MulMat(b, y.Slice(0, i, i+1).Reshape(40), weights, x) })
			}
		}, "RMSNorm MulMat MulMat SwiGLU | MulMat Add | MulMat MulMat"},
		"ragged turns": {func(p *randomProgram) {
			x, along, across := p.fresh(F32, 1280), p.fresh(F32, 24, 1280), p.fresh(F16, 1280, 24).Permute(1, 0)
			y, z := p.fresh(F32, 24), p.fresh(F32, 24)
			p.then(func(b *jit.Batch) { MulMat(b, y, along, x) })
			p.then(func(b *jit.Batch) { MulMat(b, z, across, x) })
		}, "MulMat MulMat"},
		"vector":    {func(p *randomProgram) { dense(p, 1, 72, 301) }, "MulMat Add Eval"},
		"odd tiles": {func(p *randomProgram) { dense(p, 19, 37, 50) }, "MulMat Add Eval"},
		"slices":    {func(p *randomProgram) { dense(p, 20, 24, 2048) }, "MulMat Add Eval | MulMat Add Eval"},
		"grouped heads": {func(p *randomProgram) {
			q, cache, scores, mixed := p.fresh(F32, 4, 1, 16), p.fresh(F16, 40, 2, 16), p.fresh(F32, 4, 1, 40), p.fresh(F32, 4, 1, 16)
			weights := p.fresh(F32, 4, 1, 40)
			p.then(func(b *jit.Batch) { MulMat(b, scores, cache.Permute(1, 0, 2), q) })
			p.then(func(b *jit.Batch) { SoftMax(b, weights, scores) })
			p.then(func(b *jit.Batch) { MulMat(b, mixed, cache.Permute(1, 2, 0), weights) })
		}, "MulMat | SoftMax MulMat"},
		"independent": {func(p *randomProgram) {
			x, y, z := p.fresh(F32, 7), p.fresh(F16, 3, 5), p.fresh(F32, 2, 300)
			p.then(func(b *jit.Batch) { Mul(b, x, x, x) })
			p.then(func(b *jit.Batch) { Fill(b, y, 2) })
			p.then(func(b *jit.Batch) { SoftMax(b, z, z) })
		}, "Mul Fill SoftMax"},
		"neighbours": {func(p *randomProgram) {
			x, y := p.fresh(F32, 600), p.fresh(F32, 599)
			p.then(func(b *jit.Batch) { Mul(b, x, x, x) })
			p.then(func(b *jit.Batch) { Sub(b, y, x.Slice(0, 1, 600), x.Slice(0, 0, 599)) })
		}, "Mul | Sub"},
		"large": {func(p *randomProgram) {
			x, residual, y := p.fresh(F32, 35, 2051), p.fresh(F16, 35, 2051), p.fresh(F32, 35, 2051)
			p.then(func(b *jit.Batch) { Eval(b, x, "x + r", Operands{"x": x, "r": residual}) })
			p.then(func(b *jit.Batch) { SoftMax(b, y, x) })
		}, "Eval SoftMax"},
	} {
		t.Run(name, func(t *testing.T) {
			program := compareFused(t, newRandomProgram(t, dev, 0, c.build), newRandomProgram(t, dev, 0, c.build))
			// The longest of these launches binds more buffers than some devices can.
			if c.plan != inputs || dev.Limits().StorageBuffers >= 17 {
				expectPlan(t, program, c.plan)
			}
		})
	}
}

func TestFusedResultsAreRoundedAsIfStored(t *testing.T) {
	dev := openDevice(t)
	x, y, half := counting(t, dev, F32, 4), counting(t, dev, F32, 4), counting(t, dev, F16, 4)
	b := dev.Batch()
	Eval(b, y, "x + 1e8", Operands{"x": x})
	Eval(b, y, "y - 1e8", Operands{"y": y})
	Eval(b, half, "x + y + 2048", Operands{"x": x, "y": y})
	Eval(b, x, "half - 2048", Operands{"half": half})
	expectPlan(t, recordAndRun(t, b), "Eval Eval Eval Eval")
	expectFloats(t, x, 0, 0, 2, 4)

	const signalling = 0x7c01
	copies := counting(t, dev, F16, 2, 4)
	b.Fail(Write(half, []uint16{signalling, 1, 2, 3}))
	Dup(b, copies.Slice(0, 0, 1).Reshape(4), half)
	Dup(b, copies.Slice(0, 1, 2), copies.Slice(0, 0, 1))
	Eval(b, x, "a - b != 0", Operands{"a": copies.Slice(0, 1, 2), "b": copies.Slice(0, 1, 2)})
	expectPlan(t, recordAndRun(t, b), "Dup Dup Eval")
	expectFloats(t, x, 1, 0, 0, 0)
	if bits, err := Read[uint16](t.Context(), copies); err != nil || bits[4] != signalling {
		t.Errorf("the copy of a NaN has the bits %x (%v)", bits, err)
	}
}

func TestTemporariesAreNotStored(t *testing.T) {
	dev := openDevice(t)
	x, between, y := counting(t, dev, F32, 4), counting(t, dev, F32, 4).Temporary(), counting(t, dev, F32, 4)
	b := dev.Batch()
	Add(b, between, x, x)
	Mul(b, y, between, x)
	recordAndRun(t, b)
	expectFloats(t, y, 0, 2, 8, 18)
	expectFloats(t, between, 0, 1, 2, 3)
}

func TestOwnLaunchesKeepTheirPlace(t *testing.T) {
	dev := openDevice(t)
	template, err := prewgsl.Parse("own.wgsl", `@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@group(0) @binding(1) var<uniform> step: f32;
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { x[i] += step; }`)
	if err != nil {
		t.Fatal(err)
	}
	own, err := dev.Compile(t.Context(), template, prewgsl.Variant{})
	if err != nil {
		t.Fatal(err)
	}
	// The buffer holds integers until an operation has replaced them.
	integers, err := jit.Upload(dev, make([]int32, 4))
	x, between := counting(t, dev, F32, 4), View(integers, 0, F32, 4).Temporary()
	b := dev.Batch()
	b.Fail(err)
	Add(b, between, x, x)
	Add(b, x, between, x)
	b.Dispatch(own, jit.Threads(4), jit.Args{"x": between.Buffer(), "step": float32(10)})
	Add(b, x, between, x)
	scratch := View(b.Scratch(16), 0, F32, 4)
	Dup(b, scratch, x)
	// This takes scratch memory of its own, which must not be the user's.
	Dup(b, x.Slice(0, 1, 4), x.Slice(0, 0, 3))
	Add(b, x, x, scratch)
	b.Recycle(scratch.Buffer())
	program := recordAndRun(t, b)
	expectFloats(t, x, 20, 25, 35, 45)
	if plan := strings.Split(program.String(), "\n"); !strings.Contains(plan[1], "own.wgsl") {
		t.Errorf("the plan is %q", plan)
	}
}

func TestSubmitFusesLargeChains(t *testing.T) {
	dev := openDevice(t)
	whole, err := New(dev, F16, 2, 1<<23)
	if err != nil {
		t.Fatal(err)
	}
	between, y := whole.Slice(0, 0, 1).Temporary(), whole.Slice(0, 1, 2)
	b := dev.Batch()
	Fill(b, between, 3)
	Mul(b, y, between, between)
	if err := b.Submit(); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, whole.Slice(1, 1<<23-1, 1<<23), 0, 9)

	// The second time takes the plan of the first, with another scalar.
	total := counting(t, dev, F32, 1)
	for _, shift := range []float32{8, 7} {
		Eval(b, between, "y - shift", Operands{"y": y, "shift": shift})
		Sum(b, total, between, 1)
		if err := b.Submit(); err != nil {
			t.Fatal(err)
		}
		expectFloats(t, total, (9-shift)*(1<<23))
	}
	expectFloats(t, between.Slice(1, 0, 1), 0)

	// A reduction is large by its destination too, whatever it reads.
	Eval(b, between.Reshape(-1, 4), "x - row_max(x)", Operands{"x": counting(t, dev, F32, 4)})
	Mul(b, y, between, between)
	if err := b.Submit(); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, whole.Slice(1, 0, 1), 0, 9)
}

func TestSubmitTakesVarsAsTheyWereAtTheCall(t *testing.T) {
	dev := openDevice(t)
	x, step, length := counting(t, dev, F32, 4), jit.NewVar[float32](10), jit.NewVar[uint32](3)
	b := dev.Batch()
	for range 2 {
		Eval(b, x.Prefix(0, length), "x + step", Operands{"x": x.Prefix(0, length), "step": step})
		step.Set(100)
		length.Set(1)
	}
	if err := b.Submit(); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, x, 110, 11, 12, 3)
}

func TestLengthsChangeUnderReplay(t *testing.T) {
	dev := openDevice(t)
	table, ones, sums, total := counting(t, dev, F32, 5, 2), counting(t, dev, F32, 2), counting(t, dev, F32, 5), counting(t, dev, F32, 1)
	length, scale := jit.NewVar[uint32](2), jit.NewVar[float32](1)
	b := dev.Batch()
	Fill(b, ones, 1)
	Fill(b, sums, -1)
	MulMat(b, sums.Prefix(0, length), table.Prefix(0, length), ones)
	Eval(b, total, "row_mean(x) * scale", Operands{"x": sums.Prefix(0, length), "scale": scale})
	Add(b, total, total, total)
	program := recordAndRun(t, b)
	if err := table.Release(); err != nil {
		t.Fatal(err)
	}
	expectFloats(t, sums, 1, 5, -1, -1, -1)
	for _, c := range []struct{ length, total float32 }{{1, 20}, {4, 140}, {99, 180}} {
		length.Set(uint32(c.length))
		scale.Set(10)
		if err := program.Run(); err != nil {
			t.Fatal(err)
		}
		expectFloats(t, total, c.total)
	}
	length.Set(3)
	expectFloats(t, sums.Prefix(0, length), 1, 5, 9)
	expectPlan(t, program, "Fill Fill | MulMat | Eval | Add")

	length.Set(0)
	if err := program.Run(); err == nil || !strings.Contains(err.Error(), "fusion_test.go") || !strings.Contains(err.Error(), "no elements") {
		t.Errorf("a mean of nothing gave %v", err)
	}
	if err := sums.Prefix(0, length).Reshape(1, 5).Err(); err == nil {
		t.Error("a prefix was reshaped")
	}
}

func TestAFaultSpoilsOnlyItsOwnPartOfALaunch(t *testing.T) {
	dev := openDevice(t)
	x, y, table := counting(t, dev, F32, 1, 4), counting(t, dev, F32, 1, 4), counting(t, dev, F32, 2, 4)
	index, err := Upload(dev, U32, []uint32{math.MaxUint32}, 1)
	b := dev.Batch()
	b.Fail(err)
	Add(b, y, x, x)
	SetRows(b, table, y, index)
	expectPlan(t, recordAndRun(t, b), "Add SetRows")
	expectFloats(t, y, 0, 2, 4, 6)
	if _, err := Read[float32](t.Context(), table); !errors.Is(err, ErrIndexOutOfRange) || !strings.Contains(err.Error(), "SetRows at fusion_test.go:") {
		t.Errorf("reading the table gave %v", err)
	}
}

func TestErrorsAndProfilesNameTheCall(t *testing.T) {
	dev := openDevice(t)
	x, y := counting(t, dev, F32, 4), counting(t, dev, F32, 3)
	for want, add := range map[string]func(b *jit.Batch){
		"Add":     func(b *jit.Batch) { Add(b, x, x, y) },
		"RMSNorm": func(b *jit.Batch) { RMSNorm(b, x, x, y, 0) },
		"RoPE":    func(b *jit.Batch) { RoPE(b, x, y, 0, Rotation{}) },
		"Eval":    func(b *jit.Batch) { Eval(b, x, "1 +", nil) },
		"Sum":     func(b *jit.Batch) { Sum(b, x.Slice(0, 0, 1), View(x.Buffer(), 0, I64, 2), 0) },
	} {
		b := dev.Batch()
		if add(b); !strings.HasPrefix(fmt.Sprint(b.Submit()), want+" at fusion_test.go:") {
			t.Errorf("the error of %s doesn't start with its call", want)
		}
	}

	if !dev.Info().Timestamps {
		return
	}
	b := dev.Batch()
	Eval(b, x, "x * 0.5", Operands{"x": x})
	b.Copy(y.Buffer(), x.Buffer().Range(0, 12))
	profile, err := recordAndRun(t, b).Profile(t.Context())
	var text bytes.Buffer
	var trace struct{ TraceEvents []struct{ Name, Ph string } }
	if err = errors.Join(err, jit.WriteTrace(&text, profile), json.Unmarshal(text.Bytes(), &trace)); err != nil {
		t.Fatal(err)
	}
	if events := trace.TraceEvents; len(events) != 2 || !strings.HasPrefix(events[0].Name, "Eval(x * 0.5) at fusion_test.go:") || events[1].Name != "copy" {
		t.Errorf("the trace is %s", &text)
	}
}

func TestAReleasedTensorsErrorNamesTheCall(t *testing.T) {
	dev := openDevice(t)
	x, y, length := counting(t, dev, F32, 4), counting(t, dev, F32, 8), jit.NewVar[uint32](2)
	for want, add := range map[string]func(b *jit.Batch, gone Tensor){
		"Add":  func(b *jit.Batch, gone Tensor) { Add(b, x, x, gone) },
		"Copy": func(b *jit.Batch, gone Tensor) { Copy(b, x, gone) },
		"Mul": func(b *jit.Batch, gone Tensor) {
			Mul(b, gone.Prefix(0, length), x.Prefix(0, length), x.Prefix(0, length))
		},
	} {
		for name, finish := range map[string]func(b *jit.Batch) error{
			"Submit": (*jit.Batch).Submit,
			"Record": func(b *jit.Batch) error { _, err := b.Record(); return err },
		} {
			b, gone := dev.Batch(), counting(t, dev, F32, 4)
			b.Copy(y.Buffer(), x.Buffer())
			add(b, gone)
			b.Copy(y.Buffer(), x.Buffer())
			b.Fail(gone.Release())
			if err := finish(b); !errors.Is(err, jit.ErrReleased) || !strings.HasPrefix(err.Error(), want+" at fusion_test.go:") {
				t.Errorf("%s of %s gave %v", name, want, err)
			}
		}
	}
}
