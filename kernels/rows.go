package kernels

import (
	"errors"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
)

// ErrIndexOutOfRange is what the device's next read or wait reports after [GetRows] or [SetRows]
// met an index that is negative or past the end of the table. That row is skipped.
var ErrIndexOutOfRange = errors.New("a row index of GET_ROWS or SET_ROWS was out of range")

// GetRows records dst[..., j, :] = table[..., indices[..., j], :], converted to the type of dst.
//
// The indices are i32 or i64, and have the shape of dst without its last axis. The table's leading
// axes spread over those of dst as the weights of [MulMat] do, so one table can serve a batch.
func GetRows(b *jit.Batch, dst, table, indices Tensor) {
	switch {
	case !admit(b, OpGetRows, &dst, &table, &indices):
	case table.rank < 2 || dst.rank < 1 || dst.sizeFromEnd(0) != table.sizeFromEnd(0):
		b.Fail(fmt.Errorf("%s: the table %s needs at least two axes, and rows as long as those of the destination %s", OpGetRows, table.layout, dst.layout))
	case !fitsAxes(&indices.layout, 0, &dst.layout, 1, equal):
		b.Fail(fmt.Errorf("%s: the indices %s need the shape of the destination %s without its last axis", OpGetRows, indices.layout, dst.layout))
	case !fitsAxes(&table.layout, 2, &dst.layout, 2, divides):
		b.Fail(fmt.Errorf("%s: each leading axis of the table %s must divide that of the destination %s", OpGetRows, table.layout, dst.layout))
	default:
		moveRows(b, rowsGet, dst, table, indices)
	}
}

// SetRows records dst[..., indices[..., j], :] = src[..., j, :], converted to the type of dst.
// Other rows stay as they are. If an index comes twice, what its row holds is unspecified.
//
// The indices are i32 or i64. Their leading axes repeat to fill those of src, as in [Add].
func SetRows(b *jit.Batch, dst, src, indices Tensor) {
	switch {
	case !admit(b, OpSetRows, &dst, &src, &indices):
	case dst.rank < 2 || src.rank < 1 || dst.sizeFromEnd(0) != src.sizeFromEnd(0) || !fitsAxes(&src.layout, 2, &dst.layout, 2, equal):
		b.Fail(fmt.Errorf("%s: the table %s needs at least two axes, and may differ from the source %s only in its number of rows", OpSetRows, dst.layout, src.layout))
	case indices.sizeFromEnd(0) != src.sizeFromEnd(1) || !fitsAxes(&indices.layout, 1, &src.layout, 2, divides):
		b.Fail(fmt.Errorf("%s: the indices %s need one for each row of the source %s, and leading axes that divide its own", OpSetRows, indices.layout, src.layout))
	default:
		moveRows(b, rowsSet, dst, src, indices)
	}
}

func refuseRows(dst Type, sources [2]Type) string {
	if indices := sources[1]; indices != I32 && indices != I64 {
		return "the indices are i32 or i64"
	}
	if src := sources[0]; src == dst && dst.plain() || src.float() && dst.float() || convertsBlocks(dst, src) {
		return ""
	}
	return "it keeps the type, or converts between a float type and another float or a quantized type"
}

// convertsBlocks reports whether a copy is one that copyBlocks makes.
func convertsBlocks(dst, src Type) bool {
	return dst.quantized() && (src == dst || src.float()) || src.quantized() && dst.float()
}

// copyBlocks is a copy from or to a quantized tensor.
func copyBlocks(b *jit.Batch, dst, src Tensor) {
	if dst.sameShape(&src.layout) {
		moveRows(b, rowsCopy, dst, src, Tensor{})
		return
	}
	if view := src.Reshape(dst.Shape()...); view.err == nil {
		moveRows(b, rowsCopy, dst, view, Tensor{})
		return
	}
	// A dense tensor can take either shape. It stands in for the side that has no blocks to keep.
	if dst.typ.quantized() {
		dense := denseCopy(b, src, src.typ)
		defer b.Recycle(dense.buffer)
		Copy(b, dst, dense.Reshape(dst.Shape()...))
		return
	}
	dense := denseCopy(b, src, dst.typ)
	defer b.Recycle(dense.buffer)
	Copy(b, dst, dense)
}

type rowsMode string

const (
	rowsGet  rowsMode = "GET"
	rowsSet  rowsMode = "SET"
	rowsCopy rowsMode = "COPY"
)

type rowsClass struct {
	mode     rowsMode
	from, to Type
	load     rowLoad
	wide     bool // the indices are i64
	shared   [nestOperands]bool
}

var rowsFamily = newFamily("rows.wgsl", func(c rowsClass) (string, []string) {
	defines := []string{"IN0_ACCESS=" + accessOf(c.shared[1]), "INDEX_ACCESS=" + accessOf(c.shared[2])}
	return fmt.Sprintf("mode=%s from=%s to=%s load=%s index=%s",
		c.mode, c.from.macro(), c.to.macro(), c.load, either(c.wide, "I64", "I32")), defines
})

// rowLoad is LOAD in shaders/include/quads.wgsl.
type rowLoad string

const (
	rowsInQuads  rowLoad = "VECTOR"
	rowsGathered rowLoad = "GATHER"
	rowsAcross   rowLoad = "ACROSS"
)

// rowMove is a nest whose axis 1 runs down the table.
type rowMove struct {
	nest
	mode      rowsMode
	wide      bool
	tableRows int
}

// rowsGroupSize is WG_SIZE in shaders/rows.wgsl.
const rowsGroupSize = 256

func moveRows(b *jit.Batch, mode rowsMode, dst, src, indices Tensor) {
	moved, table := &dst, &src
	if mode == rowsSet {
		moved, table = table, moved
	}
	if moved.count() == 0 {
		return
	}
	if mode != rowsCopy && table.sizeFromEnd(1) >= 1<<31 {
		b.Fail(fmt.Errorf("%s_ROWS: the table %s has 2^31 rows or more", mode, table.layout))
		return
	}
	if table.count() == 0 {
		// Every index is out of range. The kernel still has to say so, and needs memory to bind.
		*table = standIn(b, *table)
		defer b.Recycle(table.buffer)
	}
	sources, modes := []Tensor{src, indexWords(indices)}, make([]aliasing, 2)
	if mode == rowsCopy {
		sources = sources[:1]
	}
	defer recycle(b, untangleRows(b, modes, &dst, sources))
	if mode != rowsCopy {
		indices = sources[1]
	}
	move := newRowMove(mode, &dst, &sources[0], &indices)
	move.record(b, move.nest)
}

// standIn moves an empty tensor to scratch memory that has room for its first element.
func standIn(b *jit.Batch, t Tensor) Tensor {
	t.buffer, t.offset, t.strides = b.Scratch(t.typ.bufferBytes(1)), 0, [MaxRank]int{}
	return t
}

// untangleRows is untangle for sources that keep their own order of axes.
func untangleRows(b *jit.Batch, modes []aliasing, dst *Tensor, sources []Tensor) (scratch []*jit.Buffer) {
	limits := b.Device().Limits()
	inferAliasing(modes, &limits, dst, sources, false)
	for i, source := range sources {
		if modes[i] == tangled && source.count() > 0 {
			sources[i] = denseCopy(b, source, source.typ)
			scratch = append(scratch, sources[i].buffer)
		}
	}
	return scratch
}

// indexWords views indices as i32, with a last axis for the words of each.
func indexWords(indices Tensor) Tensor {
	words, t := indices.typ.Bytes(1)/4, indices
	t.typ, t.offset, t.rank = I32, t.offset*words, min(t.rank+1, MaxRank)
	for back := 1; back < t.rank; back++ {
		size, stride := indices.fromEnd(back - 1)
		t.shape[t.rank-1-back], t.strides[t.rank-1-back] = size, stride*words
	}
	t.shape[t.rank-1], t.strides[t.rank-1] = words, 1
	return t
}

// newRowMove takes indices as indexWords gives them, so that their axes line up with the others'.
func newRowMove(mode rowsMode, dst, src, indices *Tensor) rowMove {
	tensors := [nestOperands]*Tensor{dst, src, indices}
	moved, table := 0, 1
	if mode == rowsSet {
		moved, table = 1, 0
	}
	axisAt := func(back int) nestAxis { return axisOf(tensors, back, tensors[moved].sizeFromEnd(back)) }

	m := rowMove{nest: newNest(axisAt(0).without(2), nestAxis{size: 1}), mode: mode}
	rows := axisAt(1)
	if mode != rowsCopy {
		m.wide, m.tableRows = indices.sizeFromEnd(0) == 2, tensors[table].sizeFromEnd(1)
		m.axes[1].size, m.axes[1].strides[table] = m.tableRows, rows.strides[table]
		rows = rows.without(table)
	}
	m.push(rows)
	for back := 2; back < tensors[moved].rank; back++ {
		inner, outer := axisAt(back).spread(table, tensors[table].sizeFromEnd(back))
		if mode == rowsSet {
			period := indices.sizeFromEnd(back)
			inner, outer = outer, outer.scaled(period).without(2)
			inner.size = period
		}
		m.push(inner)
		m.push(outer)
	}
	for operand, t := range tensors {
		m.place(operand, t)
	}
	if m.wide {
		// Makes the binding reach the high word of the last index.
		m.overhang[2] = 1
	}
	return m
}

func (m *rowMove) record(b *jit.Batch, n nest) {
	limits := b.Device().Limits()
	cut, err := n.oversized(&limits)
	if b.Fail(err); b.Err() != nil {
		return
	}
	piece := 4
	if n.types[0].quantized() {
		piece = 8
	}
	threads := divideUp(n.axes[0].size, piece) * n.batch()
	if cut < 0 && threads > maxGroups(&limits)*rowsGroupSize {
		if cut = n.slowestAxis(1); cut == 1 {
			cut = 0
		}
	}
	if cut >= 0 {
		first, second := n.halves(cut)
		m.record(b, first)
		m.record(b, second)
		return
	}

	class := rowsClass{mode: m.mode, from: n.types[1], to: n.types[0], load: rowsGathered, wide: m.wide, shared: n.shared}
	if class.from == class.to && class.to.plain() {
		class.from, class.to = class.to.bits(), class.to.bits()
	}
	if n.inQuads(0, 0) && n.inQuads(1, 0) {
		class.load = rowsInQuads
	}
	a := n.bind(&limits, nestParams{Count: uint32(threads), FirstRow: uint32(n.axes[1].start), TableRows: uint32(m.tableRows)})
	a.args["fault"] = jit.Fault{Err: ErrIndexOutOfRange}
	a.dispatch(b, rowsFamily.kernel(b, class), jit.Threads(threads))
}
