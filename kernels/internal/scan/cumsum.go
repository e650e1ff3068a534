package scan

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

// CumSumKind is the kind of CumSum.
var CumSumKind = operation.Define("CUMSUM", 1, func(dst formats.Type, sources operation.Types) string {
	if x := sources[0]; dst.Float() && x.Float() || isIndex(dst) && dst == x || dst == formats.I32 && x == formats.I16 {
		return ""
	}
	return "it sums floats into a float type, i32 or i16 into i32, and u32 into u32"
})

// CumSum gives each element the sum of those up to it along an axis.
type CumSum struct {
	operation.Call
	Axis int
}

// Check compares the shapes.
func (op *CumSum) Check() error {
	x := &op.Inputs[0]
	if !op.Dst.SameShape(&x.Layout) {
		return fmt.Errorf("%s: the destination %s needs the shape of the source, %s", op.Kind, op.Dst, x)
	}
	if err := checkAxis(x, op.Axis); err != nil {
		return fmt.Errorf("%s: %w", op.Kind, err)
	}
	return nil
}

type sumClass struct {
	teams
	from, to         formats.Type
	load             launch.Load
	pass             string
	quads            int
	inPlace, aliases bool
}

var sumFamily = launch.NewFamily(shaders, "cumsum.wgsl", func(c sumClass) (string, []string) {
	return fmt.Sprintf("from=%s to=%s load=%s pass=%s alias=%s QUADS=%d %s", c.from.Macro(), c.to.Macro(), c.load, c.pass,
		calc.Either(c.inPlace, "IN_PLACE", "APART"), c.quads, c.teams), []string{"IN0_ACCESS=" + launch.Access(c.aliases)}
})

// Record adds the launches to the batch.
func (op *CumSum) Record(b *jit.Batch) {
	if op.Dst.Count() == 0 {
		return
	}
	r, dst, x := newRecorder(b), op.Dst.AxisLast(op.Axis), op.Inputs[0].AxisLast(op.Axis)
	inPlace := dst.Buffer == x.Buffer && dst.Layout == x.Layout
	if s := linesOf(&dst, &x); s.Width(0) == 2 && (loadOf(&s, 0, 1) == launch.Gather || dst.Buffer == x.Buffer && !inPlace) {
		// Threads can't store single 16-bit elements without atomics.
		wide := launch.Scratch(b, formats.F32, op.Dst.Shape())
		defer b.Recycle(wide.Buffer)
		defer elementwise.RecordCopy(b, op.Dst, wide)
		dst, inPlace = wide.AxisLast(op.Axis), false
	}
	if !inPlace {
		var done func()
		x, done = r.apart(&dst, x)
		defer done()
	}
	if b.Err() == nil {
		r.cumSum(linesOf(&dst, &x), inPlace)
	}
}

func (r *recorder) cumSum(s layout.Space, inPlace bool) {
	// Where neighbours store single elements of one line, longer stretches would scatter them further.
	quads := calc.Either(loadOf(&s, 0, 1) == launch.Vector || liesAcross(&s), 2, 1)
	r.inParts(s, func(s *layout.Space) plan { return planWalk(s, 4*quads, 1, &r.limits) }, func(s *layout.Space, p *plan) {
		kernelFor := func(pass string) func(*layout.Space) *jit.Kernel {
			return func(s *layout.Space) *jit.Kernel {
				c := sumClass{p.teams, loaded(s.Types[1]), loaded(s.Types[0]), loadOf(s, 0, 1), pass, quads, inPlace, s.Shared(1)}
				if pass == "TOTALS" {
					c.to, c.load, c.inPlace = calc.Either(c.from.Float(), formats.F32, formats.I32), loadOf(s, 1), false
				}
				return sumFamily.Kernel(r.batch, c)
			}
		}
		segments := p.segments()
		if segments == 1 {
			r.launch(p, window{}, nil, kernelFor("ONLY"))
			return
		}
		totals := r.words(s, segments)
		defer r.batch.Recycle(totals.Buffer)
		r.launch(p, window{}, func(s *layout.Space) { s.PlaceParts(0, &totals, 1, segments) }, kernelFor("TOTALS"))
		r.launch(p, window{}, func(s *layout.Space) { s.PlaceParts(2, &totals, 1, segments) }, kernelFor("SECOND"))
	})
}
