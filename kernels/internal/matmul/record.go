package matmul

import (
	"maps"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

// recorder adds the launches of one product to a batch.
type recorder struct {
	batch    *jit.Batch
	limits   jit.Limits
	rounding Rounding
	trial    *trial // set while tuning

	epilogue Epilogue
	// epilogueArgs are those of the kernel that was compiled last.
	epilogueArgs jit.Args
}

// record brings the operands into a form that the templates take.
func (p *recorder) record(dst, weights, x layout.Tensor) {
	b := p.batch
	var modes [2]layout.Aliasing
	layout.InferAliasing(modes[:], &p.limits, &dst, []layout.Tensor{weights, x}, false)
	if dst.Type != formats.F32 || modes[0] == layout.Overlapping || modes[1] == layout.Overlapping {
		// The sums go to scratch memory rather than the inputs, since the weights are usually far larger.
		sums := launch.Scratch(b, formats.F32, dst.Shape())
		defer b.Recycle(sums.Buffer)
		defer rows.RecordCopy(b, dst, sums)
		dst = sums
	}

	s := newSpace(&dst, &weights, &x)
	exchanged := s.wantsExchange()
	var scratch *jit.Buffer
	switch {
	case !weights.Type.Quantized():
	case exchanged:
		weights = rows.DenseCopy(b, weights, formats.F32)
		scratch = weights.Buffer
	case !s.InQuads(2, axisK):
		x = rows.DenseCopy(b, x, x.Type)
		scratch = x.Buffer
	}
	if scratch != nil {
		defer b.Recycle(scratch)
		s = newSpace(&dst, &weights, &x)
	}
	if exchanged {
		s.exchange()
	}
	p.launch(s)
}

// launch records s, in parts if it must. A part that starts along k adds to the parts before it.
func (p *recorder) launch(s space) {
	cut, err := s.Oversized(&p.limits, 0)
	if p.batch.Fail(err); p.batch.Err() != nil {
		return
	}
	if cut < 0 {
		info := p.batch.Device().Info()
		plan := planProduct(&s, &target{p.limits, info.Software, p.subgroupForMatrices(&s), info.Backend == "vulkan"})
		k := p.compile(&s, &plan)
		if cut = plan.overlong(&s, &p.limits); cut < 0 {
			p.dispatch(&s, &plan, k)
			return
		}
	}
	first, second := s.Halves(cut, longestTileSide)
	p.launch(space{first})
	p.launch(space{second})
}

func (p *recorder) dispatch(s *space, plan *productPlan, k *jit.Kernel) {
	b := p.batch
	params := launch.Params{Slices: uint32(plan.slices), SliceLength: uint32(plan.sliceLength(s))}
	if plan.template == inMatrices {
		for operand := 1; operand <= 2; operand++ {
			if s.needsRounding(operand) {
				defer b.Recycle(p.round(s, operand))
			}
		}
	}
	if plan.slices > 1 {
		partials := b.Scratch(int64(formats.F32.Bytes(plan.slices * s.results())))
		defer b.Recycle(partials)
		defer p.launch(s.sumOf(partials, plan.slices))
		*s = s.into(partials, plan.slices)
		params.SliceStride = uint32(s.results())
	} else if s.Axes[axisK].Start > 0 {
		params.Accumulate = 1
	}
	params.Count = uint32(plan.items(s))
	bound := launch.Bind(&s.Space, &p.limits, params, params.Accumulate == 0)
	maps.Copy(bound.Args, p.epilogueArgs)
	bound.Dispatch(b, k, jit.Groups(plan.groups(s)))
}
