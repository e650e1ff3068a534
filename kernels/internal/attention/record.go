package attention

import (
	"cmp"
	"fmt"
	"math"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

// This file records the launches of attention.

var (
	fewFamily       = launch.NewFamily(shaders, "attend_few.wgsl", class.describe, jit.Evictable())
	manyFamily      = launch.NewFamily(shaders, "attend_many.wgsl", class.describe)
	matrixFamily    = launch.NewFamily(shaders, "attend_matrix.wgsl", class.describe)
	positionsFamily = launch.NewFamily(shaders, "positions.wgsl", func(struct{}) (string, []string) { return "", nil })
	mergeFamily     = launch.NewFamily(shaders, "merge.wgsl", func(c mergeClass) (string, []string) {
		return fmt.Sprintf("to=%s VALUE_DIM=%d", c.to.Macro(), c.valueDim), nil
	})
)

var errNoRoom = fmt.Errorf("the context's length puts the new token outside the cache: %w", rows.ErrIndexOutOfRange)

type mergeClass struct {
	to       formats.Type
	valueDim int
}

func (c class) describe() (spec string, defines []string) {
	macro := func(operand int, absent string) string {
		return calc.Either(c.types[operand] == 0, absent, c.types[operand].Macro())
	}
	spec = fmt.Sprintf("keys=%s load=%s to=%s mask=%s IN1_TYPE=%s IN2_TYPE=%s KEY_DIM=%d VALUE_DIM=%d RANK=%d MEMBER_COUNT=%d ROWS=%d",
		macro(opKeys, ""), c.load, macro(opDst, "PARTS"), macro(opMask, "NONE"), macro(opValues, ""), macro(opQueries, ""),
		c.keyDim, c.valueDim, c.rank, c.members, c.rows)
	switch {
	case c.positions > 0:
		spec += fmt.Sprintf(" PART=%d POSITIONS=%d", c.part, c.positions)
	case c.many:
		spec += fmt.Sprintf(" PART=%d STEP_VALUES=%d", c.part, c.stepValues)
	default:
		spec += fmt.Sprintf(" pairing=%s WG_SIZE=%d LANES=%d TEAM=%d", cmp.Or(c.pairing, "NONE"), c.threads, c.lanes, c.team)
	}
	if c.types[opNewKeys] != 0 {
		spec += fmt.Sprintf(" append=APPENDS IN4_TYPE=%s IN5_TYPE=%s", macro(opNewKeys, ""), macro(opNewValues, ""))
		if c.types[opMask] != 0 {
			// That is past WebGPU's default limit, and canAppend has seen that the device has room.
			spec += " NINE_BINDINGS=1"
		}
	}
	for operand := opKeys; operand < operandCount; operand++ {
		if c.writable[operand] {
			defines = append(defines, fmt.Sprintf("IN%d_ACCESS=read_write", operand-1))
		}
	}
	if c.known.Tasks > 0 {
		defines = append(defines, "GEOMETRY="+c.known.String())
	}
	return spec, defines
}

// more is More in shaders/include/task.wgsl.
type more struct {
	First    [opQueries]uint32
	Length   *jit.Var[uint32]
	Rest     [operandCount - opQueries]uint32
	Scale    float32
	Geometry geometry
}

// geometry is Geometry there.
type geometry struct {
	First, Rest                                                                            [8][4]uint32
	Tasks, Room, FirstToken, Tokens, FirstPosition, Splits, FirstPart, Causal, RotatedDims uint32
}

// String returns the geometry as a WGSL constant.
func (g geometry) String() string {
	vectors := func(list *[8][4]uint32) (text string) {
		for _, v := range list {
			text += fmt.Sprintf("vec4(%du, %du, %du, %du), ", v[0], v[1], v[2], v[3])
		}
		return text
	}
	return fmt.Sprintf("Geometry(array(%s), array(%s), %du, %du, %du, %du, %du, %du, %du, %du, %du)", vectors(&g.First), vectors(&g.Rest),
		g.Tasks, g.Room, g.FirstToken, g.Tokens, g.FirstPosition, g.Splits, g.FirstPart, g.Causal, g.RotatedDims)
}

// recorder has what the launches of one operation share.
type recorder struct {
	batch   *jit.Batch
	limits  jit.Limits
	scratch []*jit.Buffer
	class   class
	more    more
	rates   []byte
	// isStep says that there is one token and the length is a Var, so that the same launches will come again.
	isStep bool
}

func newRecorder(b *jit.Batch) *recorder { return &recorder{batch: b, limits: b.Device().Limits()} }

func (r *recorder) finish() { launch.Recycle(r.batch, r.scratch) }

// padded returns scratch memory in the shape of t, whose lines start on quads.
func (r *recorder) padded(t *layout.Tensor, typ formats.Type) layout.Tensor {
	shape, length := t.Shape(), t.SizeFromEnd(0)
	shape[t.Rank-1] = calc.DivideUp(length, 4) * 4
	whole := launch.Scratch(r.batch, typ, shape)
	r.scratch = append(r.scratch, whole.Buffer)
	return whole.Slice(t.Rank-1, 0, length)
}

func (r *recorder) paddedCopy(t *layout.Tensor) layout.Tensor {
	copied := r.padded(t, t.Type)
	elementwise.RecordCopy(r.batch, copied, *t)
	return copied
}

// Record adds the launches to the batch.
func (op *Attention) Record(b *jit.Batch) {
	t := op.operands()
	if t[opDst].Count() == 0 {
		return
	}
	q, k := &t[opQueries], &t[opKeys]
	tokens, room, keyDim := q.SizeFromEnd(backTokens), k.SizeFromEnd(backTokens), k.SizeFromEnd(backDim)
	if room == 0 {
		(&elementwise.Fill{Call: elementwise.FillKind.Of(op.Dst)}).Record(b)
		return
	}
	r := newRecorder(b)
	defer r.finish()
	r.isStep, r.more = tokens == 1 && t.lengthOf(opKeys) != nil, more{
		Length:   cmp.Or(op.length, jit.NewVar(uint32(room))),
		Scale:    float32(cmp.Or(float64(op.Scale), 1/math.Sqrt(float64(keyDim))) * math.Log2E),
		Geometry: geometry{Room: uint32(room), Tokens: uint32(tokens), Causal: calc.Either[uint32](op.Causal, 1, 0)},
	}
	c := &r.class
	c.keyDim, c.valueDim = keyDim, t[opDst].SizeFromEnd(backDim)
	sharing := tokens * q.SizeFromEnd(backHeads) / k.SizeFromEnd(backHeads)
	c.tiling = chooseTiling(sharing, room, c.keyDim, c.valueDim, &r.limits)
	c.load = calc.Either(inQuads(&k.Layout) && inQuads(&t[opValues].Layout), launch.Vector, launch.Gather)
	if !op.Exact && c.load == launch.Vector && fitsHalves(k.Type) && fitsHalves(t[opValues].Type) {
		r.preferMatrices(sharing, q.Count()/keyDim)
	}
	r.prepare(t, op.Rotation)

	if !inQuads(&op.Dst.Layout) || conflicts(&r.limits, &op.Dst, t[opKeys:]) {
		t[opDst] = r.padded(&op.Dst, op.Dst.Type)
		defer elementwise.RecordCopy(b, op.Dst, t[opDst])
	}
	if s := t.space(); b.Err() == nil {
		r.record(&s)
	}
}

// prepare records whatever the attention kernel can't do by itself, and leaves it the rest.
func (r *recorder) prepare(t *operands, rotation *Rotation) {
	appendsFirst := t.has(opNewKeys) && !t.canAppend(&r.class.tiling, &r.limits)
	rotatesFirst := rotation != nil && r.class.many
	var positions Positions
	if appendsFirst || rotatesFirst {
		positions.List = r.listPositions(t.has(opNewKeys))
	}
	rotated := func(x *layout.Tensor) layout.Tensor {
		result := r.padded(x, formats.F32)
		recordRoPE(r.batch, result, *x, positions, rotation)
		return result
	}
	if rotatesFirst {
		t[opQueries] = rotated(&t[opQueries])
	} else if rotation != nil {
		dims := rotation.dimsOf(r.class.keyDim)
		r.class.pairing, r.more.Geometry.RotatedDims, r.rates = rotation.pairingOf(dims), uint32(dims), rotation.rates(dims)
	}
	if appendsFirst {
		if rotation != nil {
			t[opNewKeys] = rotated(&t[opNewKeys])
		}
		r.store(t[opKeys], t[opNewKeys], positions.List)
		r.store(t[opValues], t[opNewValues], positions.List)
		clear(t[opNewKeys:])
	}
	for _, operand := range [...]int{opQueries, opNewKeys, opNewValues} {
		if t.has(operand) && !inQuads(&t[operand].Layout) {
			t[operand] = r.paddedCopy(&t[operand])
		}
	}
}

// listPositions returns the position of each token. A length past the cache stands for all of it, as
// with any prefix, unless the tokens are to be stored: then it has to fault.
func (r *recorder) listPositions(stores bool) layout.Tensor {
	b, tokens := r.batch, int(r.more.Geometry.Tokens)
	list := launch.Scratch(b, formats.I32, []int{tokens})
	r.scratch = append(r.scratch, list.Buffer)
	params := struct {
		Length       *jit.Var[uint32]
		Most, Tokens uint32
	}{r.more.Length, calc.Either(stores, math.MaxUint32, r.more.Geometry.Room), r.more.Geometry.Tokens}
	b.Dispatch(positionsFamily.Kernel(b, struct{}{}), jit.Threads(tokens), jit.Args{"params": &params, "dst": list.Buffer.Range(list.Extent()).Aligned()})
	return list
}

// store sets the rows of a cache that are at the given positions.
func (r *recorder) store(cache, added, positions layout.Tensor) {
	headsFirst := func(t layout.Tensor) layout.Tensor {
		l := layout.Layout{Type: t.Type, Rank: cache.Rank, Offset: t.Offset}
		for back := range l.Rank {
			from := calc.Either(back == backHeads || back == backTokens, backHeads+backTokens-back, back)
			l.Sizes[l.Rank-1-back], l.Strides[l.Rank-1-back] = t.FromEnd(from)
		}
		return layout.Tensor{Buffer: t.Buffer, Layout: l, Whole: t.Whole}
	}
	if r.batch.Err() == nil {
		(&rows.Set{Call: rows.SetKind.Of(headsFirst(cache), headsFirst(added), positions), IsDistinct: true}).Record(r.batch)
	}
}

// record adds the launches for a space, in parts if it must.
func (r *recorder) record(s *layout.Space) {
	b := r.batch
	p, cut, err := planFor(s, &r.class.tiling, &r.limits, b.Device().Info().Software)
	if b.Fail(err); b.Err() != nil {
		return
	}
	if cut >= 0 {
		first, second := s.Halves(cut, r.class.rows)
		r.record(&first)
		r.record(&second)
		return
	}
	if p.parts() == 1 {
		r.launch(s, &p, 0)
		return
	}

	rowLength := p.parts() * partLength(s)
	parts := launch.Scratch(b, formats.F32, []int{rowCount(s) * rowLength})
	defer b.Recycle(parts.Buffer)
	merged := layout.NewSpace(layout.Axis{Size: s.Axes[axisDim].Size, Strides: layout.PerOperand{1, 1}})
	for axis, stride := axisMembers, rowLength; axis < s.Rank; axis++ {
		merged.Push(layout.Axis{Size: s.Axes[axis].Size, Strides: layout.PerOperand{s.Axes[axis].Strides[opDst], stride}})
		for i := range p.windows {
			p.windows[i].Axes[axis].Strides[opDst] = stride
		}
		stride *= s.Axes[axis].Size
	}
	overhang := rowLength - s.Axes[axisDim].Size
	for i := range p.windows {
		window := &p.windows[i]
		window.Place(opDst, &parts)
		window.Axes[axisDim].Strides[opDst], window.Overhang[opDst] = 1, overhang
		r.launch(window, &p, i)
	}
	merged.Types[0], merged.Buffers[0], merged.Offsets[0] = s.Types[opDst], s.Buffers[opDst], s.Offsets[opDst]
	merged.Place(1, &parts)
	merged.Overhang[1] = overhang
	const mergedAtOnce = 64 // TEAM quads in shaders/merge.wgsl
	groups := rowCount(s) * calc.DivideUp(r.class.valueDim, mergedAtOnce)
	if b.Err() == nil {
		a := launch.Bind(&merged, &r.limits, launch.Params{Count: uint32(groups), Slices: uint32(p.parts())}, true)
		a.Dispatch(b, mergeFamily.Kernel(b, mergeClass{s.Types[opDst], r.class.valueDim}), jit.Groups(groups))
	}
}

// launch attends to one window of the context.
func (r *recorder) launch(s *layout.Space, p *plan, window int) {
	b, c, m := r.batch, r.class, r.more
	if b.Err() != nil {
		return
	}
	c.rank, c.members = s.Rank, s.Axes[axisMembers].Size
	copy(c.types[:], s.Types[:])
	if p.parts() > 1 {
		c.types[opDst] = 0
	}
	g := &m.Geometry
	g.FirstToken, g.FirstPosition = uint32(s.Axes[axisTokens].Start), uint32(s.Axes[axisContext].Start)
	g.Tasks, g.Splits, g.FirstPart = uint32(p.tasks*p.splits), uint32(p.splits), uint32(window*p.splits)
	for i, axis := range s.Axes[:s.Rank] {
		g.First[i][opQueries] = uint32(axis.Size)
		for operand, stride := range axis.Strides[:operandCount] {
			*wordOf(operand, g.First[i][:], g.Rest[i][:]) = uint32(stride)
		}
	}
	if r.isStep && !c.many {
		c.known = *g
	}

	first := *s
	first.Operands = opQueries
	a := launch.Bind(&first, &r.limits, launch.Params{}, true)
	a.Args["more"], a.Args["rates"], a.Args["fault"] = &m, r.rates, jit.Fault{Err: errNoRoom}
	for operand, buffer := range s.Buffers[:operandCount] {
		if buffer == nil {
			continue
		}
		inCache := buffer == s.Buffers[opKeys] || buffer == s.Buffers[opValues]
		c.writable[operand] = s.Shared(operand) || inCache && c.types[opNewKeys] != 0
		*wordOf(operand, m.First[:], m.Rest[:]), _ = launch.Origin(s, operand, &r.limits)
		if operand >= opQueries {
			a.Args[launch.BindingNames[operand]] = s.Range(operand)
		}
	}
	family := calc.Either(c.positions > 0, matrixFamily, calc.Either(c.many, manyFamily, fewFamily))
	a.Dispatch(b, family.Kernel(b, c), jit.Groups(int(g.Tasks)))
}

// wordOf returns an operand's place in a pair of vectors.
func wordOf(operand int, first, rest []uint32) *uint32 {
	if operand < opQueries {
		return &first[operand]
	}
	return &rest[operand-opQueries]
}
