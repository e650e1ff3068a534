package elementwise

import (
	"fmt"

	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file plans and records the launches of shaders/include/stream.wgsl, which takes the reductions
// of rows that are too long for registers, and of rows that lie side by side, as columns do.

// stream is how a launch of that kernel shares out its work. The shader explains the terms.
type stream struct {
	across              bool
	threads, band, team int
	segmentLength       int
}

const (
	// fullThreads is a number of threads whose loads keep a large GPU's memory busy.
	fullThreads = 1 << 16
	// streamSteps is how many loads a thread has under way.
	streamSteps = 4
	// usualBand is how many chunks fill a line of the cache.
	usualBand = 8
	// unsplitTurns of a thread's loop take about as long as a second launch.
	unsplitTurns = 4
	// maxTurns bounds the rounding of a running sum, and keeps far below lavapipe's limit on loops.
	maxTurns = 256
	// leastSegment is the fewest elements for which a pass shortens the rows enough to be worth making.
	leastSegment = 8
	// gatheredBytes of rows that lie side by side are read faster by one launch than by several.
	gatheredBytes = 1 << 20
)

// acrossAxis returns the axis, counted from the last, along which the rows of the largest input lie
// side by side, or zero if they don't. It also returns that input's bytes.
func acrossAxis(inputs []layout.Tensor) (back, bytes int) {
	var largest *layout.Tensor
	for i := range inputs {
		if t := &inputs[i]; t.Buffer != nil && t.Type.Bytes(t.Count()) > bytes {
			largest, bytes = t, t.Type.Bytes(t.Count())
		}
	}
	if largest == nil {
		return 0, 0
	}
	_, least := largest.FromEnd(0)
	for other := 1; other < largest.Rank; other++ {
		if _, stride := largest.FromEnd(other); stride > 0 && stride < least {
			back, least = other, stride
		}
	}
	return back, bytes
}

// EndsInReduction reports whether g has one reduction and one result a row, so that this kernel can compute all of it.
func EndsInReduction(g *expr.Graph, dst *layout.Tensor) bool {
	return g.Reductions == 1 && !g.Varies() && dst.SizeFromEnd(0) == 1
}

// shouldStream reports whether rows that would fit in registers are better streamed.
func (e *evaluation) shouldStream(g *expr.Graph, dst *layout.Tensor) bool {
	across, bytes := acrossAxis(e.inputsOf(g))
	return across > 0 && (EndsInReduction(g, dst) || bytes > gatheredBytes)
}

// streamSpace returns the space of a launch. across is as acrossAxis gives it.
func streamSpace(dst *layout.Tensor, inputs []layout.Tensor, length, across int) *space {
	operands := []*layout.Tensor{dst}
	for i := range inputs {
		operands = append(operands, &inputs[i])
	}
	row := layout.AxisOf(operands, 0, length).Without(0)
	// The batch goes from the axis across the rows outwards, so that whatever carries it on is merged into it.
	batch := layout.NewSpace()
	for i := range layout.MaxRank - 1 {
		back := 1 + (max(across, 1)-1+i)%(layout.MaxRank-1)
		batch.Push(layout.AxisOf(operands, back, dst.SizeFromEnd(back)))
	}
	s, rest := &space{layout.NewSpace(row)}, batch.Axes[:batch.Rank]
	if across > 0 {
		s.Space, rest = layout.NewSpace(rest[0], row), rest[1:]
	}
	for _, axis := range rest {
		s.Push(axis)
	}
	for operand, t := range operands {
		s.Place(operand, t)
	}
	return s
}

// asColumn returns s with the destination standing still along axis 0, which is how the planning of
// loads knows that they needn't line up with it.
func (s *space) asColumn() *space {
	column := *s
	column.Axes[0].Strides[0] = 0
	return &column
}

// items returns the number of rows or, across them, of chunks.
func (s *space) items() int {
	if s.Fixed == 1 {
		return s.Batch()
	}
	return calc.DivideUp(s.Axes[0].Size, s.asColumn().lanes()) * s.Batch()
}

// planStream cuts the rows into segments, of at most longest elements, if they can't fill the GPU whole.
func (s *space) planStream(longest int, limits *jit.Limits) stream {
	length, items := s.Axes[s.Fixed-1].Size, s.items()
	largest := min(largestTeam(limits), calc.FloorPowerOfTwo(limits.WorkgroupMemory/layout.ChunkBytes))
	p := stream{across: s.Fixed == 2, threads: min(usualGroupSize, largest), band: 1}
	lanes, wanted := s.asColumn().lanes(), fullThreads
	if !p.across || items == 1 {
		wanted *= 2 // such teams spend longer at their barriers
	}
	if p.across && s.Axes[0].Size%lanes != 0 {
		wanted *= 4 // unaligned loads keep fewer bytes under way, and take longer
	}
	perTurn := streamSteps * calc.Either(p.across, 1, lanes)
	useful := calc.DivideUp(length, perTurn)
	if !p.across && useful > unsplitTurns*p.threads {
		// Larger teams bring more threads to long rows, with no more segments for the next launch to read.
		p.threads, wanted = min(2*p.threads, largest), 2*wanted
	}
	p.team = min(p.threads, useful)
	if p.across {
		// One launch is best, so a team grows until there are threads enough, if a workgroup has room.
		p.team, p.band = min(useful, calc.CeilPowerOfTwo(calc.DivideUp(wanted, items))), min(items, usualBand, p.threads)
		narrow := calc.DivideUp(p.band, 2)
		switch {
		case p.team*p.band <= largest:
		case useful <= unsplitTurns*(largest/narrow):
			p.team, p.band = min(p.team, largest/narrow), narrow
		default:
			p.team = p.threads / p.band
		}
		p.threads = max(p.threads, calc.CeilPowerOfTwo(p.team*p.band))
		p.band = min(items, p.threads/p.team)
	}
	turns, segments := calc.DivideUp(useful, p.team), 1
	if turns > unsplitTurns {
		segments = min(max(1, wanted/(items*p.team)), turns)
	}
	p.segmentLength = min(min(calc.DivideUp(turns, segments), maxTurns)*perTurn*p.team, longest)
	return p
}

// longestSegment returns how much of a row a launch can take. If an input doesn't fit a binding,
// a segment spans so little of it that another axis is always the one to cut.
func longestSegment(t *layout.Tensor, limits *jit.Limits) int {
	if _, size := t.Extent(); int(size) <= bindableBytes(limits) {
		return maxLaunchCount
	}
	_, stride := t.FromEnd(0)
	return bindableBytes(limits) / layout.MaxRank / t.Type.Bytes(max(stride, 1)) / leastSegment * leastSegment
}

// recordStream records a graph that ends in a reduction of rows of the given length. If they are cut
// into segments, it goes on to reduce those segments' results in the same way.
func (e *evaluation) recordStream(g *expr.Graph, dst *layout.Tensor, length int) {
	b, limits, longest := e.batch, e.batch.Device().Limits(), maxLaunchCount
	for _, index := range g.Tensors {
		if t := &e.operands[index].tensor; t.Buffer != nil && longestSegment(t, &limits) == 0 {
			dense, _ := layout.Dense(formats.F32, t.Shape())
			defer func(original layout.Tensor) {
				b.Recycle(e.operands[index].tensor.Buffer)
				e.operands[index].tensor = original
			}(*t)
			*t = setAside(b, *t, &dense)
		}
		longest = min(longest, max(leastSegment, longestSegment(&e.operands[index].tensor, &limits)))
	}
	if b.Err() != nil {
		return
	}
	inputs := e.inputsOf(g)
	across, _ := acrossAxis(inputs)
	p := streamSpace(dst, inputs, length, across).planStream(longest, &limits)
	segments := calc.DivideUp(length, p.segmentLength)
	if segments == 1 {
		e.launchStream(g, dst, length, p)
		return
	}
	pieces := cut{graph: g, operand: len(e.operands), inSegments: true}.pieces()
	partials := e.scratchFor(pieces.Parts[0], segments)
	defer b.Recycle(partials.Buffer)
	if last := partials.Rank - 1; p.across {
		// The results lie side by side, as the rows do.
		for axis := range last {
			partials.Strides[axis] /= segments
		}
		partials.Strides[last] = partials.Count() / segments
	}
	e.operands = append(e.operands, operand{tensor: partials})
	e.launchStream(pieces.Parts[0], &partials, length, p)
	e.recordStream(pieces.Rest, dst, segments)
}

// launchStream records one pass, whose destination has an element for each segment of each row.
func (e *evaluation) launchStream(g *expr.Graph, dst *layout.Tensor, length int, p stream) {
	if e.batch.Err() != nil {
		return
	}
	inputs := e.inputsOf(g)
	across, _ := acrossAxis(inputs)
	l := newLauncher(e.batch, len(inputs), e.extrasOf(g))
	defer l.finish()
	defer launch.Recycle(e.batch, copyOverlapping(e.batch, l.modes, dst, inputs, false))
	if e.batch.Err() == nil {
		_, apart := dst.FromEnd(0)
		l.stream(streamSpace(dst, inputs, length, across), p, apart, e.kernelOf(g, dst, calc.Either(across > 0, "ACROSS", "ALONG")))
	}
}

// stream records s, in parts if it must. The results of a row's segments are apart elements from each other.
func (e *launcher) stream(s *space, p stream, apart int, kernelFor func(layoutClass) *jit.Kernel) {
	along := s.Fixed - 1
	length := s.Axes[along].Size
	segments := calc.DivideUp(length, p.segmentLength)
	groups := calc.DivideUp(s.items(), p.band) * segments
	s.Overhang[0] = (segments - 1) * apart
	cut, err := s.Oversized(&e.limits, 0)
	if segments > 1 && (cut >= 0 || err != nil || groups > layout.MaxGroups(&e.limits) || length > maxLaunchCount) {
		middle := segments / 2 * p.segmentLength
		second := &space{s.Part(along, middle, length-middle, 1)}
		second.Offsets[0] += segments / 2 * apart
		e.stream(&space{s.Part(along, 0, middle, 1)}, p, apart, kernelFor)
		e.stream(second, p, apart, kernelFor)
		return
	}
	if cut == along {
		err = fmt.Errorf("the device's limit of %d bytes for one binding is too small", e.limits.StorageBindingSize)
	} else if cut < 0 && groups > layout.MaxGroups(&e.limits) {
		cut = calc.Either(s.Rank > s.Fixed, s.Rank-1, 0)
	}
	if e.batch.Fail(err); e.batch.Err() != nil {
		return
	}
	if cut >= 0 {
		first, second := s.Halves(cut, maxLanes)
		e.stream(&space{first}, p, apart, kernelFor)
		e.stream(&space{second}, p, apart, kernelFor)
		return
	}
	e.plan.class = s.asColumn().classFor(walkColumn, e.modes)
	e.plan.class.steps, e.plan.class.groupSize = streamSteps, uint16(p.threads)
	params := &e.plan.params
	s.describe(params, &e.limits)
	params.Rows, params.BandRows, params.RowThreads = uint32(s.items()), uint32(p.band), uint32(p.team)
	params.RunSize, params.RowSize = uint32(p.segmentLength), uint32(apart)
	e.plan.threads = groups * p.threads
	e.dispatch(s, kernelFor(e.plan.class))
}
