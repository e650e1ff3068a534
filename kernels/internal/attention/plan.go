package attention

import (
	"cmp"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file plans the launches of attention. It uses no device.

// The fixed axes of attention's space. The batch starts with the key heads.
const (
	axisDim = iota
	axisContext
	axisMembers // the query heads that share a key head
	axisTokens
	fixedAxes
)

// space returns the iteration space of valid operands.
func (t *operands) space() layout.Space {
	// The mask has its axes in another order, and the context is not the tokens' axis.
	axisOf := func(size, back, maskBack int, moving ...int) layout.Axis {
		a := layout.Axis{Size: size}
		for _, operand := range moving {
			_, a.Strides[operand] = t[operand].FromEnd(calc.Either(operand == opMask, maskBack, back))
		}
		return a
	}
	q, k := &t[opQueries], &t[opKeys]
	all := []int{opDst, opKeys, opValues, opQueries, opMask, opNewKeys, opNewValues}
	dim := axisOf(t[opDst].SizeFromEnd(backDim), backDim, 0, all...).Without(opMask)
	context := axisOf(k.SizeFromEnd(backTokens), backTokens, 0, opKeys, opValues, opMask)
	tokens := axisOf(q.SizeFromEnd(backTokens), backTokens, 1, opDst, opQueries, opMask, opNewKeys, opNewValues)
	members := axisOf(q.SizeFromEnd(backHeads)/k.SizeFromEnd(backHeads), backHeads, 2, opDst, opQueries, opMask)
	heads := axisOf(k.SizeFromEnd(backHeads), backHeads, 0, opKeys, opValues, opNewKeys, opNewValues)
	for operand, stride := range members.Strides {
		heads.Strides[operand] += members.Size * stride
	}

	s := layout.NewSpace(dim, context, members, tokens)
	s.Push(heads)
	for back := backBatch; back < q.Rank; back++ {
		s.Push(axisOf(q.SizeFromEnd(back), back, back, all...))
	}
	for operand := range t {
		s.Place(operand, &t[operand])
		s.Overhang[operand] = (t[operand].SizeFromEnd(backDim) - dim.Size) * dim.Strides[operand]
	}
	return s
}

// tiling is how a kernel shares out its work: see its template for each name.
type tiling struct {
	many             bool // attend_many.wgsl or attend_matrix.wgsl, and not attend_few.wgsl
	rows, threads    int
	lanes, team      int // for few rows
	part, stepValues int // for many
	positions        int // for subgroup matrices, and otherwise zero
}

// tile returns the positions that a workgroup takes at a time.
func (t *tiling) tile() int {
	return cmp.Or(t.positions, calc.Either(t.many, t.rows, t.threads/max(t.lanes, 1)))
}

const (
	quadBytes = 16
	// manyRows is the number of rows for each key head from which they fill a register tile.
	manyRows = 32
	// maxSumQuads is how many sums a thread of attend_many.wgsl has ample registers for.
	maxSumQuads = 16
	// threadQuads is how many quads of keys, and of values, a thread of attend_few.wgsl holds if heads are of a usual length.
	threadQuads = 4
)

// chooseTiling takes the rows that share a key head, the most positions, and the lengths of a key and a value.
func chooseTiling(rows, context, keyDim, valueDim int, limits *jit.Limits) tiling {
	keyQuads, valueQuads := calc.DivideUp(keyDim, 4), calc.DivideUp(valueDim, 4)
	threads := calc.Either(min(limits.WorkgroupThreads, limits.WorkgroupSize[0]) >= 256, 256, 128)
	if rows >= manyRows {
		t := tiling{many: true, rows: 2 * manyRows, part: 8, stepValues: 16}
		if t.sumQuads(valueQuads) > 1 && threads == 256 {
			t.part = 4
		}
		if rows < t.rows || t.part*t.sumQuads(valueQuads) > maxSumQuads || t.memory(keyQuads, valueQuads) > limits.WorkgroupMemory {
			t.rows, t.part, t.stepValues = manyRows, 4, 8
		}
		if t.part*t.sumQuads(valueQuads) <= 2*maxSumQuads {
			return t
		}
	}
	t := tiling{rows: calc.Either(rows > 2, 4, 2), threads: threads}
	t.lanes = min(max(4, calc.CeilPowerOfTwo(calc.DivideUp(max(keyQuads, valueQuads), threadQuads))), 32)
	t.team = max(16, t.lanes, calc.CeilPowerOfTwo(valueQuads))
	if t.memory(keyQuads, valueQuads) > limits.WorkgroupMemory {
		t.threads = 128
	}
	// A context that isn't split leaves most of the GPU idle, so there more workgroups are better than fuller ones.
	if context <= unsplitTiles*t.tile() || t.memory(keyQuads, valueQuads) > limits.WorkgroupMemory {
		t.rows = 2
	}
	return t
}

// sumQuads is SUM_QUADS in attend_many.wgsl.
func (t *tiling) sumQuads(valueQuads int) int { return calc.DivideUp(valueQuads, t.rows/4) }

// maxAppendedDim bounds the heads that attend_few.wgsl adds to the cache, which it keeps in workgroup memory.
const maxAppendedDim = 256

// memory returns the bytes of workgroup memory that the kernel may use.
func (t *tiling) memory(keyQuads, valueQuads int) int {
	if t.many {
		lanes := t.rows / 4
		return quadBytes * (lanes + 1) * (t.rows + max(lanes, t.stepValues*t.sumQuads(valueQuads)))
	}
	keyQuads = calc.DivideUp(keyQuads, t.lanes) * t.lanes
	perRow := quadBytes*(keyQuads+t.threads) + 4*(t.threads+2*t.lanes+t.tile()+2*max(4, t.threads/t.team))
	if max(keyQuads, valueQuads) > maxAppendedDim/4 {
		return t.rows * perRow
	}
	return t.rows*perRow + quadBytes*(keyQuads+t.team)
}

const (
	// fullGroups is a number of workgroups that fills a large GPU: two for each of its processors.
	fullGroups = 2 * launch.Processors
	// unsplitTiles take about as long as the launch that would merge their parts.
	unsplitTiles = 4
	// maxSoftwareTiles keeps a thread's loops under the 65,535 turns after which lavapipe ends them.
	maxSoftwareTiles = 128
	// maxPartsBytes bounds the scratch memory for parts. Attention that needs more is cut.
	maxPartsBytes = 64 << 20
)

// plan is attention over one part of the rows. Each window of the context is one launch.
type plan struct {
	windows []layout.Space
	// tasks is the workgroups for each stretch of the context, and splits the stretches in a window.
	tasks, splits int
}

// parts returns how many results each row has. If that is more than one, they are merged.
func (p *plan) parts() int { return len(p.windows) * p.splits }

// partLength returns the floats in a part: see shaders/include/softmax.wgsl.
func partLength(s *layout.Space) int { return (calc.DivideUp(s.Axes[axisDim].Size, 4) + 1) * 4 }

func rowCount(s *layout.Space) int {
	return s.Axes[axisMembers].Size * s.Axes[axisTokens].Size * s.Batch()
}

// planFor returns the plan for a space, or else the axis along which to cut it first. That is otherwise -1.
func planFor(s *layout.Space, t *tiling, limits *jit.Limits, software bool) (p plan, cut int, err error) {
	if p.windows, cut, err = s.Windows(limits, axisContext, t.tile()); cut >= 0 || err != nil {
		return p, cut, err
	}
	p.tasks, p.splits = calc.DivideUp(s.Axes[axisMembers].Size*s.Axes[axisTokens].Size, t.rows)*s.Batch(), 1
	tiles := 0
	for i := range p.windows {
		tiles = max(tiles, calc.DivideUp(p.windows[i].Axes[axisContext].Size, t.tile()))
	}
	if tiles > unsplitTiles {
		p.splits = max(1, min(tiles, fullGroups/p.tasks))
	}
	if software {
		p.splits = max(p.splits, calc.DivideUp(tiles, maxSoftwareTiles))
	}

	partsBytes := int64(formats.F32.Bytes(rowCount(s) * p.parts() * partLength(s)))
	tooLarge := p.parts() > 1 && partsBytes > min(maxPartsBytes, limits.StorageBindingSize, limits.BufferSize)
	if rowCount(s) > 1 && (tooLarge || p.tasks*p.splits > layout.MaxGroups(limits)) {
		return p, s.SlowestAxis(axisMembers), nil
	}
	return p, -1, nil
}

// inQuads reports whether each line of a tensor along its last axis is whole, aligned quads.
func inQuads(t *layout.Layout) bool {
	size, stride := t.FromEnd(0)
	bits := t.Offset | size
	for back := 1; back < t.Rank; back++ {
		_, stride := t.FromEnd(back)
		bits |= stride
	}
	return bits%4 == 0 && stride == 1
}

// conflicts reports whether one launch can't bind a tensor that it writes along with these others.
// The bindings of a buffer that is written can't overlap at all.
func conflicts(limits *jit.Limits, written *layout.Tensor, others []layout.Tensor) bool {
	var modes [operandCount]layout.Aliasing
	layout.InferAliasing(modes[:], limits, written, others, false)
	for _, mode := range modes {
		if mode == layout.Overlapping {
			return true
		}
	}
	return false
}

// canAppend reports whether the kernel itself can store the new key and value.
func (t *operands) canAppend(tiling *tiling, limits *jit.Limits) bool {
	for operand := opKeys; operand <= opValues; operand++ {
		cache, others := &t[operand], *t
		others[opDst], others[operand] = layout.Tensor{}, layout.Tensor{}
		if !cache.Type.Float() || !inQuads(&cache.Layout) || cache.SizeFromEnd(backDim) > maxAppendedDim || conflicts(limits, cache, others[:]) {
			return false
		}
	}
	// The rates and the fault take a binding each.
	bindings := operandCount + 2 - calc.Either(t.has(opMask), 0, 1)
	return !tiling.many && t[opQueries].SizeFromEnd(backTokens) == 1 && bindings <= limits.StorageBuffers
}

// class is all that the code of a kernel depends on.
type class struct {
	tiling
	types                           [operandCount]formats.Type // the destination's is zero for parts
	writable                        [operandCount]bool
	load                            launch.Load
	pairing                         pairing
	keyDim, valueDim, rank, members int
	// known is zero unless the geometry is a constant.
	known geometry
}
