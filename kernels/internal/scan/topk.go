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

var topKind = operation.Define("TOP_K", 1, refuseIndices)

// TopK finds the greatest few elements along an axis. Its destination has their indices, and a second one the elements.
type TopK struct {
	operation.Call
	axis int
}

// NewTopK returns the operation.
func NewTopK(values, indices, x layout.Tensor, axis int) *TopK {
	op := &TopK{topKind.Of(indices, x), axis}
	op.MoreDsts = []layout.Tensor{values}
	return op
}

// Check compares the shapes.
func (op *TopK) Check() error {
	x, indices, values := &op.Inputs[0], &op.Dst, &op.MoreDsts[0]
	err := checkAxis(x, op.axis)
	lines, kept := x.AxisLast(op.axis), indices.AxisLast(op.axis)
	switch {
	case err != nil:
	case values.Type != x.Type || !values.SameShape(&indices.Layout):
		err = fmt.Errorf("the values %s need the type of the source %s, and the shape of the indices %s", values, x, indices)
	case indices.Rank != x.Rank || !layout.FitsAxes(&kept.Layout, 1, &lines.Layout, 1, layout.Equal):
		err = fmt.Errorf("the results %s need the shape of the source %s, with k as the size of axis %d", values, x, op.axis)
	case collide(values, indices):
		err = fmt.Errorf("the values %s and the indices %s share memory", values, indices)
	case kept.SizeFromEnd(0) > lines.SizeFromEnd(0):
		err = fmt.Errorf("axis %d of %s has fewer elements than the %d that the results have room for", op.axis, x, kept.SizeFromEnd(0))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", op.Kind, err)
	}
	return nil
}

// collide reports whether two results are sure to share a byte. Ones with gaps may be interleaved.
func collide(a, b *layout.Tensor) bool {
	if a.Buffer != b.Buffer || a.Count() == 0 {
		return false
	}
	aStart, aSize := a.Extent()
	bStart, bSize := b.Extent()
	return aStart == bStart || a.Span() == a.Count() && b.Span() == b.Count() && aStart < bStart+bSize && bStart < aStart+aSize
}

type sortClass struct {
	teams
	from                formats.Type
	ofEntries, ofFloats bool
	run                 int
}

func numbersMacro(ofFloats bool) string { return calc.Either(ofFloats, "FLOATS", "INTEGERS") }

var (
	sortFamily = launch.NewFamily(shaders, "top_sort.wgsl", func(c sortClass) (string, []string) {
		return fmt.Sprintf("from=%s source=%s of=%s RUN=%d %s", c.from.Macro(), sourceMacro(c.ofEntries), numbersMacro(c.ofFloats), c.run, c.teams), nil
	})
	mergeFamily = launch.NewFamily(shaders, "top_merge.wgsl", func(ofFloats bool) (string, []string) {
		return "of=" + numbersMacro(ofFloats), nil
	})
)

// selector has what the passes of one top-k share.
type selector struct {
	*recorder
	k        int
	flip     uint32
	ofFloats bool
}

// Record adds the launches to the batch. The last pass leaves pairs of a value and an index in
// scratch memory, from which copies take them to results of any type, layout and aliasing.
func (op *TopK) Record(b *jit.Batch) {
	if op.Dst.Count() == 0 {
		return
	}
	x, indices, values := op.Inputs[0].AxisLast(op.axis), op.Dst.AxisLast(op.axis), op.MoreDsts[0].AxisLast(op.axis)
	t := selector{newRecorder(b), indices.SizeFromEnd(0), flipFor(x.Type, false), x.Type.Float()}
	pairs := launch.Scratch(b, formats.I64, indices.Shape())
	defer b.Recycle(pairs.Buffer)
	first, second := pairs.WordsAt(0), pairs.WordsAt(1)
	s := linesOf(&first, &x)
	s.Axes[0].Strides[0], s.Overhang[0] = 0, 2*t.k-1
	t.sort(s, false)

	first.Type, second.Type = calc.Either(t.ofFloats, formats.F32, x.Type), indices.Type
	if x.Type == formats.I16 {
		// The element is the low half of the word, which is where the low word of an i64 would be.
		first = first.WordsAt(0)
		first.Type = formats.I16
	}
	elementwise.RecordCopy(b, values, first)
	elementwise.RecordCopy(b, indices, second)
}

// sort keeps the best of each segment. It does so again while that leaves far fewer, and else merges the runs.
func (t *selector) sort(s layout.Space, ofEntries bool) {
	t.inParts(s, func(s *layout.Space) plan { return planSort(s, t.k, &t.limits) }, func(s *layout.Space, p *plan) {
		runs, kept := p.segments(), p.segmentWords/2
		c := sortClass{p.teams, loaded(s.Types[1]), ofEntries, t.ofFloats, calc.CeilPowerOfTwo(kept)}
		kernelFor := func(*layout.Space) *jit.Kernel { return sortFamily.Kernel(t.batch, c) }
		if runs == 1 {
			t.launch(p, window{Flip: t.flip, Kept: uint32(kept), IsLast: 1}, nil, kernelFor)
			return
		}
		entries := t.words(s, 2*runs*kept)
		defer t.batch.Recycle(entries.Buffer)
		t.launch(p, window{Flip: t.flip, Kept: uint32(kept)}, func(s *layout.Space) { s.PlaceParts(0, &entries, 1, 2*runs*kept) }, kernelFor)
		if next := entriesOf(s, &entries, runs*kept); runs > 2 && runs*kept <= s.Axes[0].Size/4 {
			t.sort(next, true)
		} else {
			t.merge(next, runs)
		}
	})
}

// merge halves the number of runs until one is left.
func (t *selector) merge(s layout.Space, runs int) {
	length, left := s.Axes[0].Size/runs, calc.DivideUp(runs, 2)
	kept, pass := min(t.k, 2*length), s
	w := window{SegmentLength: uint32(length), Segments: uint32(runs), Flip: t.flip, Kept: uint32(kept), IsLast: calc.Either[uint32](left == 1, 1, 0)}
	var entries layout.Tensor
	if left > 1 {
		entries = t.words(&s, 2*left*kept)
		pass.PlaceParts(0, &entries, 1, 2*left*kept)
	}
	if t.batch.Err() != nil {
		return
	}
	a := launch.Bind(&pass, &t.limits, launch.Params{Count: uint32(s.Batch())}, true)
	a.Args["window"] = &w
	a.Dispatch(t.batch, mergeFamily.Kernel(t.batch, t.ofFloats), jit.Threads(s.Batch()*2*left*length))
	if left > 1 {
		defer t.batch.Recycle(entries.Buffer)
		t.merge(entriesOf(&s, &entries, left*kept), left)
	}
}
