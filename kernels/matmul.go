package kernels

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
)

// MulMat records dst[..., n, m] = the sum over k of weights[..., m, k] * x[..., n, k].
//
// The weights have a float or quantized type, and x and dst a float type. Sums are in f32.
// Each leading axis of the weights divides that of dst, and spreads over it: two matrices against
// four are used in the order 0, 0, 1, 1. Each leading axis of x is that of dst, or 1.
// If x is a vector, dst needs no axis for n.
//
// On a device with subgroup matrices, a large product with f16 or quantized weights rounds its
// inputs to the 11 significant bits of an f16. See [MulMatExact] and [MulMatRounded].
func MulMat(b *jit.Batch, dst, weights, x Tensor) {
	mulMat(b, dst, weights, x, roundIfLarge)
}

// MulMatExact is [MulMat] that never rounds its inputs.
func MulMatExact(b *jit.Batch, dst, weights, x Tensor) { mulMat(b, dst, weights, x, roundNever) }

// MulMatRounded is [MulMat] that may round its inputs whatever the type of the weights.
// Rows are scaled first, so no value becomes infinite for being outside the range of an f16.
func MulMatRounded(b *jit.Batch, dst, weights, x Tensor) { mulMat(b, dst, weights, x, roundAlways) }

func refuseMulMat(dst Type, sources [2]Type) string {
	if weights, x := sources[0], sources[1]; !dst.float() || !x.float() || !weights.float() && !weights.quantized() {
		return "the weights have a float or quantized type, and the others a float type"
	}
	return ""
}

func mulMat(b *jit.Batch, dst, weights, x Tensor, r rounding) {
	p := product{batch: b, rounding: r}
	p.mulMat(dst, weights, x)
}

func (p *product) mulMat(dst, weights, x Tensor) {
	b := p.batch
	if !admit(b, OpMulMat, &dst, &weights, &x) {
		return
	}
	if x.rank == 1 && dst.rank < weights.rank {
		dst = dst.withUnitRows()
	}
	if b.Fail(checkProduct(&dst.layout, &weights.layout, &x.layout)); b.Err() != nil || dst.count() == 0 {
		return
	}
	if x.count() == 0 {
		Fill(b, dst, 0)
		return
	}
	if p.rounding == roundIfLarge && weights.typ != F16 && !weights.typ.quantized() {
		p.rounding = roundNever
	}
	p.limits = b.Device().Limits()
	p.record(dst, weights, x)
}

// withUnitRows puts an axis of size 1 before the last.
func (t Tensor) withUnitRows() Tensor {
	if last := t.rank - 1; last >= 0 {
		t.shape[last], t.shape[last+1], t.strides[last+1] = 1, t.shape[last], t.strides[last]
		t.rank++
	}
	return t
}

func checkProduct(dst, weights, x *layout) error {
	var why string
	switch {
	case weights.rank == 0 || x.rank == 0 || weights.sizeFromEnd(0) != x.sizeFromEnd(0):
		why = "the weights and x need last axes of the same size"
	case dst.sizeFromEnd(0) != weights.sizeFromEnd(1) || dst.sizeFromEnd(1) != x.sizeFromEnd(1):
		why = fmt.Sprintf("the destination's last axes must be [%d %d]", x.sizeFromEnd(1), weights.sizeFromEnd(1))
	case !fitsAxes(weights, 2, dst, 2, divides):
		why = "each leading axis of the weights must divide the destination's"
	case !fitsAxes(x, 2, dst, 2, func(size, whole int) bool { return size == whole || size == 1 }):
		why = "each leading axis of x must be the destination's, or 1"
	default:
		return nil
	}
	return fmt.Errorf("%s of the weights %s and x %s into %s: %s", OpMulMat, *weights, *x, *dst, why)
}

// The fixed axes of a product's nest.
const (
	axisK = iota
	axisM
	axisN
)

// product records a matrix product.
type product struct {
	batch    *jit.Batch
	limits   jit.Limits
	rounding rounding
	trial    *trial // set while tuning
}

// record brings the operands into a form that the templates take.
func (p *product) record(dst, weights, x Tensor) {
	b := p.batch
	var modes [2]aliasing
	inferAliasing(modes[:], &p.limits, &dst, []Tensor{weights, x}, false)
	if dst.typ != F32 || modes[0] == tangled || modes[1] == tangled {
		// The sums are set aside, since the weights are usually far larger.
		sums := scratchTensor(b, F32, dst.Shape())
		defer b.Recycle(sums.buffer)
		defer Copy(b, dst, sums)
		dst = sums
	}

	n := productNest(&dst, &weights, &x)
	exchanged := n.wantsExchange()
	var scratch *jit.Buffer
	switch {
	case !weights.typ.quantized():
	case exchanged:
		weights = denseCopy(b, weights, F32)
		scratch = weights.buffer
	case !n.inQuads(2, axisK):
		x = denseCopy(b, x, x.typ)
		scratch = x.buffer
	}
	if scratch != nil {
		defer b.Recycle(scratch)
		n = productNest(&dst, &weights, &x)
	}
	if exchanged {
		n.exchange()
	}
	p.launch(n)
}

func denseCopy(b *jit.Batch, t Tensor, typ Type) Tensor {
	dense := scratchTensor(b, typ, t.Shape())
	Copy(b, dense, t)
	return dense
}

func productNest(dst, weights, x *Tensor) nest {
	_, dstM := dst.fromEnd(0)
	_, dstN := dst.fromEnd(1)
	k, weightsK := weights.fromEnd(0)
	m, weightsM := weights.fromEnd(1)
	_, xK := x.fromEnd(0)
	columns, xN := x.fromEnd(1)
	n := newNest(
		nestAxis{size: k, strides: [nestOperands]int{0, weightsK, xK}},
		nestAxis{size: m, strides: [nestOperands]int{dstM, weightsM, 0}},
		nestAxis{size: columns, strides: [nestOperands]int{dstN, 0, xN}},
	)
	tensors := [nestOperands]*Tensor{dst, weights, x}
	for back := 2; back < dst.rank; back++ {
		inner, outer := axisOf(tensors, back, dst.sizeFromEnd(back)).spread(1, weights.sizeFromEnd(back))
		for _, a := range [...]nestAxis{inner, outer} {
			// Matrices of x that meet the same weights are more columns, which read the weights once.
			if a.size > 1 && (a.strides[1] != 0 || !n.axes[axisN].absorb(a)) {
				n.push(a)
			}
		}
	}
	for operand, t := range tensors {
		n.place(operand, t)
	}
	return n
}

// exchange makes x the weights and the weights x, which transposes the product.
func (n *nest) exchange() {
	n.axes[axisM], n.axes[axisN] = n.axes[axisN], n.axes[axisM]
	for i := range n.axes[:n.rank] {
		swapInputs(&n.axes[i].strides)
	}
	swapInputs(&n.types)
	swapInputs(&n.offsets)
	swapInputs(&n.buffers)
	swapInputs(&n.shared)
}

func swapInputs[T any](of *[nestOperands]T) { of[1], of[2] = of[2], of[1] }

// launch records n, in parts if it must. A part that starts along k adds to the parts before it.
func (p *product) launch(n nest) {
	cut, err := n.oversized(&p.limits)
	if p.batch.Fail(err); p.batch.Err() != nil {
		return
	}
	if cut < 0 {
		plan := planProduct(&n, &target{p.limits, p.batch.Device().Info().Software, p.subgroupForMatrices(&n)})
		k := p.compile(&n, &plan)
		if cut = plan.overlong(&n, &p.limits); cut < 0 {
			p.dispatch(&n, &plan, k)
			return
		}
	}
	first, second := n.halves(cut)
	p.launch(first)
	p.launch(second)
}

func (p *product) dispatch(n *nest, plan *productPlan, k *jit.Kernel) {
	b := p.batch
	params := nestParams{Slices: uint32(plan.slices), SliceLength: uint32(plan.sliceLength(n))}
	if plan.template == inMatrices {
		if !n.isHalves(1) {
			defer b.Recycle(p.round(n, 1))
		}
		defer b.Recycle(p.round(n, 2))
	}
	if plan.slices > 1 {
		partials := b.Scratch(int64(F32.Bytes(plan.slices * n.results())))
		defer b.Recycle(partials)
		defer p.launch(n.sumOf(partials, plan.slices))
		*n = n.into(partials, plan.slices)
		params.SliceStride = uint32(n.results())
	} else if n.axes[axisK].start > 0 {
		params.Accumulate = 1
	}
	params.Count = uint32(plan.items(n))
	n.bind(&p.limits, params).dispatch(b, k, jit.Groups(plan.groups(n)))
}

func (n *nest) results() int { return n.axes[axisM].size * n.axes[axisN].size * n.batch() }

// into returns the product with a dense destination for each of its slices.
func (n nest) into(partials *jit.Buffer, slices int) nest {
	stride := 1
	for i := axisM; i < n.rank; i++ {
		n.axes[i].strides[0] = stride
		stride *= n.axes[i].size
	}
	n.buffers[0], n.offsets[0], n.overhang[0] = partials, 0, (slices-1)*stride
	return n
}

// sumOf returns the product, with no x, that adds the slices up into the destination.
func (n *nest) sumOf(partials *jit.Buffer, slices int) nest {
	terms := nestAxis{size: slices, strides: [nestOperands]int{0, n.results(), 0}, start: n.axes[axisK].start}
	sum, stride := newNest(terms, nestAxis{size: 1}, nestAxis{size: 1}), 1
	for _, a := range n.axes[axisM:n.rank] {
		next := nestAxis{size: a.size, strides: [nestOperands]int{a.strides[0], stride, 0}}
		if sum.rank > sum.fixed || !sum.axes[axisM].absorb(next) {
			sum.push(next)
		}
		stride *= a.size
	}
	sum.types, sum.offsets[0] = [nestOperands]Type{F32, F32}, n.offsets[0]
	sum.buffers = [nestOperands]*jit.Buffer{n.buffers[0], partials}
	return sum
}
