package scan

import (
	"cmp"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

// The kinds of ArgMax.
var (
	ArgMaxKind = operation.Define("ARGMAX", 1, refuseIndices)
	ArgMinKind = operation.Define("ARGMIN", 1, refuseIndices)
)

func refuseIndices(dst formats.Type, sources operation.Types) string {
	return calc.Either(isIndex(dst) && sources[0].Plain(), "", "the indices are i32 or u32, and the source has a float type, i32, i16 or u32")
}

// ArgMax finds the index of the first greatest element along an axis, or the first least.
type ArgMax struct {
	operation.Call
	Axis int
}

// Check compares the shapes.
func (op *ArgMax) Check() error {
	x := &op.Inputs[0]
	err := cmp.Or(checkAxis(x, op.Axis), op.Dst.Reduced(x, op.Axis).Err())
	if lines := x.AxisLast(op.Axis); err == nil && lines.SizeFromEnd(0) == 0 {
		err = fmt.Errorf("axis %d of %s has no elements to choose from", op.Axis, x)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", op.Kind, err)
	}
	return nil
}

type argMaxClass struct {
	teams
	from                             formats.Type
	load                             launch.Load
	ofEntries, givesEntries, aliases bool
}

func sourceMacro(ofEntries bool) string { return calc.Either(ofEntries, "ENTRIES", "ELEMENTS") }

var argMaxFamily = launch.NewFamily(shaders, "argmax.wgsl", func(c argMaxClass) (string, []string) {
	return fmt.Sprintf("from=%s load=%s source=%s result=%s %s", c.from.Macro(), c.load, sourceMacro(c.ofEntries),
		calc.Either(c.givesEntries, "ENTRIES", "INDICES"), c.teams), []string{"IN0_ACCESS=" + launch.Access(c.aliases)}
})

// Record adds the launches to the batch.
func (op *ArgMax) Record(b *jit.Batch) {
	if op.Dst.Count() == 0 {
		return
	}
	r, dst := newRecorder(b), op.Dst.Reduced(&op.Inputs[0], op.Axis)
	x, done := r.apart(&dst, op.Inputs[0].AxisLast(op.Axis))
	defer done()
	r.argMax(linesOf(&dst, &x), flipFor(x.Type, op.Kind == ArgMinKind), false)
}

func (r *recorder) argMax(s layout.Space, flip uint32, ofEntries bool) {
	const perThread = 16 // AT_ONCE quads in shaders/argmax.wgsl
	r.inParts(s, func(s *layout.Space) plan { return planWalk(s, perThread, 2, &r.limits) }, func(s *layout.Space, p *plan) {
		segments := p.segments()
		kernelFor := func(s *layout.Space) *jit.Kernel {
			return argMaxFamily.Kernel(r.batch, argMaxClass{p.teams, loaded(s.Types[1]), loadOf(s, 1), ofEntries, segments > 1, s.Shared(1)})
		}
		if segments == 1 {
			r.launch(p, window{Flip: flip}, nil, kernelFor)
			return
		}
		entries := r.words(s, 2*segments)
		defer r.batch.Recycle(entries.Buffer)
		r.launch(p, window{Flip: flip}, func(s *layout.Space) { s.PlaceParts(0, &entries, 1, 2*segments) }, kernelFor)
		r.argMax(entriesOf(s, &entries, segments), 0, true)
	})
}
