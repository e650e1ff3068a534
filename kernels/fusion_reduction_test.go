package kernels

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

// temporary returns a tensor that is left out when programs are compared.
func (p *randomProgram) temporary(typ Type, shape ...int) Tensor {
	t := p.fresh(typ, shape...)
	p.wholes = p.wholes[:len(p.wholes)-1]
	return t.Temporary()
}

func TestAChainJoinsALongOrCrosswiseReduction(t *testing.T) {
	const rows, columns = 300, 260
	dev := openDevice(t)
	// squares leaves the squares of x - mean in dst.
	squares := func(p *randomProgram, dst, mean Tensor) {
		x := p.fresh(dst.Type(), rows, columns)
		p.then(func(b *jit.Batch) { Sub(b, dst, x, mean) })
		p.then(func(b *jit.Batch) { Mul(b, dst, dst, dst) })
	}
	for name, c := range map[string]struct {
		build func(p *randomProgram)
		plan  string
	}{
		"one long row": {func(p *randomProgram) {
			errors, loss := p.temporary(F32, rows, columns), p.fresh(F32, 1)
			squares(p, errors, p.fresh(F32, rows, columns))
			p.then(func(b *jit.Batch) { Mean(b, loss, errors.Reshape(-1), 0) })
		}, "Sub Mul Mean"},
		"columns": {func(p *randomProgram) {
			errors, variances := p.temporary(F16, rows, columns), p.fresh(F16, columns)
			squares(p, errors, p.fresh(F16, columns))
			p.then(func(b *jit.Batch) { Mean(b, variances, errors, 0) })
		}, "Sub Mul Mean"},
		"a result that is kept": {func(p *randomProgram) {
			errors, variances := p.fresh(F32, rows, columns), p.fresh(F32, columns)
			squares(p, errors, p.fresh(F32, columns))
			p.then(func(b *jit.Batch) { Mean(b, variances, errors, 0) })
		}, "Sub Mul | Mean"},
		"a result that is read again": {func(p *randomProgram) {
			errors, least, most := p.temporary(F32, rows, columns), p.fresh(F32, columns), p.fresh(F32, columns)
			squares(p, errors, p.fresh(F32, columns))
			p.then(func(b *jit.Batch) { Min(b, least, errors, 0) })
			p.then(func(b *jit.Batch) { Max(b, most, errors, 0) })
		}, "Sub Mul | Min | Max"},
		"an input that changes in between": {func(p *randomProgram) {
			errors, mean, variances := p.temporary(F32, rows, columns), p.fresh(F32, columns), p.fresh(F32, columns)
			squares(p, errors, mean)
			p.then(func(b *jit.Batch) { CumSum(b, mean, mean, 0) })
			operands := Operands{"x": errors.Permute(1, 0), "mean": mean.Reshape(-1, 1)}
			p.then(func(b *jit.Batch) { Eval(b, variances.Reshape(-1, 1), "row_sum(x * mean)", operands) })
		}, "Sub Mul | CumSum | Eval"},
		"a narrower destination": {func(p *randomProgram) {
			errors, variances := p.temporary(F32, rows, columns), p.fresh(F16, columns)
			squares(p, errors, p.fresh(F32, columns))
			p.then(func(b *jit.Batch) { Mean(b, variances, errors, 0) })
		}, "Sub Mul | Mean"},
	} {
		t.Run(name, func(t *testing.T) {
			program := compareFused(t, newRandomProgram(t, dev, 0, c.build), newRandomProgram(t, dev, 0, c.build))
			// How many launches a reduction takes depends on the device.
			if got := strings.Join(slices.Compact(launchesOf(program)), " | "); got != c.plan {
				t.Errorf("the plan is %s, want %s", got, c.plan)
			}
		})
	}
}

// reduceAChain draws a few operations on a large tensor of three axes, and then reduces a view of it.
func reduceAChain(p *randomProgram) {
	shape := pick(p, []int{20, 64, 56}, []int{3, 9001, 3}, []int{1, 2, 40000}, []int{45, 41, 37})
	input := func() Tensor {
		own := slices.Clone(shape)
		own[p.IntN(3)] = 1
		padded := p.fresh(pick(p, F32, F32, F16), shape[0], shape[1]+1, shape[2]).Slice(1, 1, shape[1]+1)
		return pick(p, p.fresh(F32, shape...), p.fresh(BF16, shape...), p.fresh(F32, own...), padded)
	}
	x := p.fresh(pick(p, F32, F16), shape...)
	for range 1 + p.IntN(3) {
		from, other, scale := x, pick(p, input(), input(), x), p.Float32()
		dst := p.temporary(pick(p, F32, F32, F16, BF16), shape...)
		text := pick(p, "x * y + s", "tanh(x) - y", "max(x, y) * s", "(x != y) + s", "x * s + index(1) % 3 * y")
		p.then(pick(p,
			func(b *jit.Batch) { Copy(b, dst, from) },
			func(b *jit.Batch) { Eval(b, dst, text, Operands{"x": from, "y": other, "s": scale}) },
			func(b *jit.Batch) { Eval(b, dst, text, Operands{"x": from, "y": other, "s": 2}) }))
		x = dst
	}
	x = pick(p, x, x.Slice(1, 1, shape[1]), x.Reshape(1, 1, -1), x.Reshape(1, -1, shape[2])).Permute(p.Perm(3)...)
	sizes := x.Shape()
	dst, weights := p.fresh(pick(p, F32, F32, F32, F16), sizes[0], sizes[1], 1), pick(p, x, p.fresh(F32, sizes[2]))
	text := pick(p, "row_sum(x) / 4", "row_max(x)", "row_mean(x * w) * 100", "row_min(x * w + index(0) % 5)", "row_sum(x) / 4 - row_max(x)")
	p.then(func(b *jit.Batch) { Eval(b, dst, text, Operands{"x": x, "w": weights}) })
}

func TestRandomReducedChainsAreTheSameFused(t *testing.T) {
	dev, joined := openDevice(t), 0
	for seed := *firstProgram; seed < *firstProgram+2**programCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			launches := launchesOf(compareFused(t, newRandomProgram(t, dev, seed, reduceAChain), newRandomProgram(t, dev, seed, reduceAChain)))
			if launches[len(launches)-1] != "Eval" {
				joined++
			}
		})
	}
	if joined < *programCount/2 {
		t.Errorf("only %d chains joined their reductions", joined)
	}
}
