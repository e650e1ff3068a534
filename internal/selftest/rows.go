package selftest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, getRowsCases, setRowsCases, rowPitfalls) }

const i64 = kernels.I64

// rowMover is the reference for moving a row from one tensor to another.
type rowMover struct {
	dst, src               stored
	dstStrides, srcStrides []int
	row                    []float64
}

func newRowMover(dst, src stored) *rowMover {
	if dst.Buffer() == src.Buffer() {
		src.memory = slices.Clone(src.memory)
	}
	shape := src.Shape()
	return &rowMover{dst, src, dst.Strides(), src.Strides(), make([]float64, shape[len(shape)-1])}
}

func (m *rowMover) move(to, from []int) {
	dstAt, dstStep := rowAt(m.dst.Tensor, m.dstStrides, to), m.dstStrides[len(m.dstStrides)-1]
	srcAt, srcStep := rowAt(m.src.Tensor, m.srcStrides, from), m.srcStrides[len(m.srcStrides)-1]
	switch typ := m.dst.Type(); {
	case typ != m.src.Type():
		m.src.readRow(m.row, srcAt, srcStep)
		m.dst.writeRow(m.row, dstAt, dstStep)
	case dstStep == 1 && srcStep == 1:
		copy(m.dst.memory[typ.Bytes(dstAt):], m.src.memory[typ.Bytes(srcAt):][:typ.Bytes(len(m.row))])
	default:
		for i := range m.row {
			copy(m.dst.memory[typ.Bytes(dstAt+i*dstStep):], m.src.memory[typ.Bytes(srcAt+i*srcStep):][:typ.Bytes(1)])
		}
	}
}

// getRows records the operation and its reference, which skips an index that is out of range.
func (r *rig) getRows(dst, table stored, indices kernels.Tensor) {
	if kernels.GetRows(r.batch, dst.Tensor, table.Tensor, indices); r.batch.Err() != nil {
		return
	}
	mover, rows := newRowMover(dst, table), r.values(indices)
	outer, own := dst.Shape(), table.Shape()
	outer, own = outer[:len(outer)-1], own[:len(own)-1]
	from, last := make([]int, len(own)), len(own)-1
	eachIndex(outer, func(index []int) {
		spreadIndex(from, own[:last], index[:len(index)-1], outer[:len(outer)-1])
		if from[last], rows = int(rows[0]), rows[1:]; from[last] >= 0 && from[last] < own[last] {
			mover.move(index, from)
		}
	})
}

func (r *rig) setRows(dst, src stored, indices kernels.Tensor) {
	if kernels.SetRows(r.batch, dst.Tensor, src.Tensor, indices); r.batch.Err() != nil {
		return
	}
	outer := src.Shape()
	outer = outer[:len(outer)-1]
	mover, rows := newRowMover(dst, src), r.broadcast(indices, outer)
	last, tableRows := len(outer)-1, dst.Shape()[len(outer)-1]
	eachIndex(outer, func(index []int) {
		to := slices.Clone(index)
		if to[last], rows = int(rows[0]), rows[1:]; to[last] >= 0 && to[last] < tableRows {
			mover.move(to, index)
		}
	})
}

// indices returns a tensor of numbers below rows, with no repeats along its last axis if distinct.
func (r *rig) indices(typ kernels.Type, shape []int, rows int, distinct bool) kernels.Tensor {
	var values []float64
	eachIndex(shape[:len(shape)-1], func([]int) {
		order := r.random.Perm(rows)
		for i := range shape[len(shape)-1] {
			if !distinct {
				i = r.random.IntN(rows)
			}
			values = append(values, float64(order[i]))
		}
	})
	return r.literal(typ, values...).Reshape(shape...)
}

// anyTable is anyInput, but of any bits for a type that is only moved.
func (r *rig) anyTable(typ kernels.Type, n ne) stored {
	if typ == f32 || typ == i32 {
		return r.plain(r.noise(typ, n))
	}
	return r.anyInput(typ, n)
}

// needs fails the case as unsupported if the device has no buffer that large.
func (r *rig) needs(bytes int) bool {
	if limit := r.dev.Limits().BufferSize; int64(bytes+2*guardBytes) > limit {
		r.batch.Fail(fmt.Errorf("%w: the case needs a buffer of %d bytes, over the device's %d", errors.ErrUnsupported, bytes, limit))
	}
	return r.batch.Err() == nil
}

func getRowsCase(typ kernels.Type, n ne, rows int, halved bool) Case {
	return Case{
		Op: kernels.OpGetRows, Name: fmt.Sprintf("type=%s,ne=%s,r=%d,v=%t", typ, n, rows, halved), Large: n.count() >= large/4,
		build: func(r *rig) {
			if !r.needs(max(typ.Bytes(n.count()), f32.Bytes(n.count()/n[1]*rows))) {
				return
			}
			indices := r.indices(i32, []int{n[3], n[2], rows}, n[1], false)
			if halved {
				indices = indices.Slice(2, 0, rows/2)
			}
			to := f32
			if typ == i32 {
				to = i32
			}
			r.getRows(r.plain(r.output(to, ne{n[0], indices.Shape()[2], n[2], n[3]})), r.anyTable(typ, n), indices)
		},
	}
}

func getRowsCases() []Case {
	cases := []Case{getRowsCase(f32, dims(1, 8), 2, false)}
	for _, typ := range []kernels.Type{f32, f16, bf16, i32, q4, q8, q4k, q6k} {
		for _, batch := range []int{1, 7} {
			cases = append(cases, getRowsCase(typ, dims(256, 5, batch), 4, false), getRowsCase(typ, dims(256, 5, batch), 4, true))
		}
	}
	for _, typ := range []kernels.Type{f32, q4} {
		cases = append(cases,
			getRowsCase(typ, dims(76800, 5, 1, 2), 4, false),
			getRowsCase(typ, dims(256, 80000, 2), 70000, false),
			getRowsCase(typ, dims(256, 5, 700, 100), 4, false))
	}
	return append(cases, seeded(kernels.OpGetRows, 30, func(r *rig) { randomRows(r, false) })...)
}

// rowsSet is a case of SET_ROWS: the table is n times repeats, and the indices have the batch of n.
type rowsSet struct {
	n       ne
	repeats pair
	rows    int
}

func (s rowsSet) asCase(from, to, index kernels.Type, halved bool) Case {
	return Case{
		Op: kernels.OpSetRows,
		Name: fmt.Sprintf("type_src=%s,type_dst=%s,type_idx=%s,ne=%s,nr23=[%d,%d],r=%d,v=%t",
			from, to, index, s.n, s.repeats[0], s.repeats[1], s.rows, halved),
		build: func(r *rig) {
			table := s.n.times(ne{1, 1, s.repeats[0], s.repeats[1]})
			src := r.anyInput(from, ne{table[0], s.rows, table[2], table[3]})
			indices := r.indices(index, []int{s.n[3], s.n[2], s.rows}, s.n[1], true)
			if halved {
				src, indices = src.viewed(src.Slice(2, 0, s.rows/2)), indices.Slice(2, 0, s.rows/2)
			}
			r.setRows(r.anyInput(to, table), src, indices)
		},
	}
}

func setRowsCases() []Case {
	once, repeated := pair{1, 1}, pair{2, 3}
	cases := []Case{rowsSet{dims(256, 5, 1, 3), once, 1}.asCase(f32, q8, i32, false)}
	for _, index := range []kernels.Type{i64, i32} {
		thin := rowsSet{dims(1, 8, 1, 3), once, 2}
		cases = append(cases, thin.asCase(f32, f32, index, false), thin.asCase(f16, f16, index, false), thin.asCase(f16, f16, index, true))
	}
	for _, to := range []kernels.Type{f32, f16, bf16, q4, q8} {
		for _, b := range []int{1, 7} {
			sets := []rowsSet{{dims(256, 5, b, 3), once, 1}, {dims(256, 11, 1, b), repeated, 7}}
			if quantized(to) {
				sets = append(sets, rowsSet{dims(96, 3, b), repeated, 2})
			} else {
				sets = append(sets, rowsSet{dims(3, 3, b), repeated, 2}, rowsSet{dims(31, 3, b), repeated, 2}, rowsSet{dims(33, 5, 1, b), repeated, 1})
			}
			for _, s := range sets {
				for _, from := range []kernels.Type{f32, f16} {
					cases = append(cases, s.asCase(from, to, i64, false), s.asCase(from, to, i64, true))
				}
			}
		}
	}
	return append(append(cases, repeatedIndexCases()...), seeded(kernels.OpSetRows, 30, func(r *rig) { randomRows(r, true) })...)
}

// repeatedIndexCases send many rows to a few places, where the last of them has to win.
func repeatedIndexCases() []Case {
	var cases []Case
	for _, c := range []struct {
		to, index               kernels.Type
		length, tableRows, rows int
		bindingSize             int64
	}{
		{f32, i32, 1, 3, 5000, 0},
		{f16, i64, 33, 40, 300, 0},
		{q8, i32, 96, 7, 200, 0},
		{f16, i32, 1, 900, 700, 1000},
	} {
		cases = append(cases, Case{
			Op:     kernels.OpSetRows,
			Name:   fmt.Sprintf("repeated_indices,type_dst=%s,type_idx=%s,ne=%s,r=%d", c.to, c.index, dims(c.length, c.tableRows, 2), c.rows),
			strict: func(o *jit.Options) { o.Limits.StorageBindingSize = c.bindingSize },
			build: func(r *rig) {
				// The second time, the kernel's scratch memory holds what the first left there.
				for range 2 {
					table, src := r.anyInput(c.to, dims(c.length, c.tableRows, 2)), r.anyInput(f32, dims(c.length, c.rows, 2))
					r.setRows(table, src, r.indices(c.index, []int{2, c.rows}, c.tableRows, false))
				}
			},
		})
	}
	return cases
}

func randomRows(r *rig, set bool) {
	tableType, rowType := pick(r.random, f32, f16, q4, q8), pick(r.random, f32, f32, f16)
	length, tableRows := pick(r.random, 1, 5, 8, 33, 1100), pick(r.random, 1, 3, 14)
	if quantized(tableType) {
		length = pick(r.random, 32, 96, 1120)
	}
	rows := 1 + r.random.IntN(tableRows)
	batch := r.randomBatch(arenaLength / 3 / ((length + blockLength) * tableRows))
	tableBatch, indexBatch := r.divisors(batch), batch
	if set {
		tableBatch, indexBatch = indexBatch, tableBatch
	}
	home := r.anyInput(rowType, dims(arenaLength))
	moved := home.viewed(r.randomView(home.Tensor, slices.Concat(batch, []int{rows, length})))
	table := r.randomPlace(tableType, slices.Concat(tableBatch, []int{tableRows, length}), home)
	indices := r.indices(pick(r.random, i32, i64), slices.Concat(indexBatch, []int{rows}), tableRows, false)
	if set {
		r.setRows(table, moved, indices)
	} else {
		r.getRows(moved, table, indices)
	}
}

// expectBadIndex submits the batch, after which one wait has to report an index out of range.
func (r *rig) expectBadIndex() {
	if err := r.batch.Submit(); err != nil {
		r.batch.Fail(err)
	} else if err := r.dev.Wait(r.ctx); !errors.Is(err, kernels.ErrIndexOutOfRange) {
		r.batch.Fail(errors.Join(errors.New("the wait reported no index out of range"), err))
	}
	for buffer := range r.mirrors {
		_ = jit.TakeFaults(r.ctx, buffer) // The rows that were moved are still compared.
	}
}

func rowPitfalls() []Case {
	var cases []Case
	for _, bad := range []struct {
		typ   kernels.Type
		index float64
	}{{i32, 5}, {i32, -1}, {i64, -1}, {i64, 1<<32 + 1}} {
		name := fmt.Sprintf("pitfall=index_out_of_range,type_idx=%s,index=%.0f", bad.typ, bad.index)
		cases = append(cases,
			Case{Op: kernels.OpGetRows, Name: name, build: func(r *rig) {
				r.getRows(r.plain(r.output(f32, dims(32, 3))), r.anyInput(q4, dims(32, 5)), r.literal(bad.typ, 4, bad.index, 0).Reshape(3))
				r.expectBadIndex()
			}},
			Case{Op: kernels.OpSetRows, Name: name, build: func(r *rig) {
				r.setRows(r.anyInput(f16, dims(7, 5)), r.anyInput(f32, dims(7, 3)), r.literal(bad.typ, 4, bad.index, 0).Reshape(3))
				r.expectBadIndex()
			}},
			Case{Op: kernels.OpSetRows, Name: name + ",r=1", build: func(r *rig) {
				r.setRows(r.anyInput(f16, dims(7, 5)), r.anyInput(f32, dims(7, 1)), r.literal(bad.typ, bad.index).Reshape(1))
				r.expectBadIndex()
			}})
	}
	return append(cases,
		Case{Op: kernels.OpGetRows, Name: "pitfall=empty_table", build: func(r *rig) {
			r.getRows(r.plain(r.output(f32, dims(4, 1))), r.anyInput(f32, dims(4, 0)), r.literal(i32, 0).Reshape(1))
			r.expectBadIndex()
		}},
		Case{Op: kernels.OpGetRows, Name: "pitfall=odd_stride", build: func(r *rig) {
			table, dst := r.literal(f32, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9).Strided(0, []int{2, 4}, []int{5, 1}), r.output(f32, dims(4))
			kernels.GetRows(r.batch, dst, table, r.literal(i32, 1))
			r.expect(dst, []float64{5, 6, 7, 8}, nil)
		}},
		Case{Op: kernels.OpGetRows, Name: "pitfall=aliased_operands", build: func(r *rig) {
			all := r.plain(r.literal(i32, 2, 0, 3, 1).Reshape(4, 1))
			r.getRows(all, all, all.Reshape(4))
		}},
		Case{Op: kernels.OpSetRows, Name: "pitfall=empty_tensor", build: func(r *rig) {
			r.setRows(r.anyInput(f32, dims(4, 3)), r.anyInput(f32, dims(4, 0)), r.literal(i64).Reshape(0))
		}},
		Case{
			Op: kernels.OpSetRows, Name: "pitfall=over_the_binding_limit",
			strict: func(o *jit.Options) { o.Limits.StorageBindingSize = 1000 },
			build: func(r *rig) {
				r.setRows(r.anyInput(q4, dims(2080, 9)), r.anyInput(f32, dims(2080, 3)), r.indices(i64, []int{3}, 9, true))
			},
		})
}
