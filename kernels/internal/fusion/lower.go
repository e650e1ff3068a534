package fusion

import (
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/fused"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/matmul"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

// This file turns each operation into statements, if it can be fused, and finds who reads its result.

// step is what the planner knows of an operation.
type step struct {
	// kernel does the operation alone. It is nil if the operation can't be fused.
	kernel        *fused.Kernel
	reads, writes []fused.View
	// replaces says that the operation stores every element of its destination, which may be temporary.
	replaces, isTemporary bool
	// readers are the operations that read the result. It outlives them unless it is overwritten or temporary.
	readers  []int
	outlives bool
}

func stepOf(op operation.Operation) step {
	c := op.Head()
	return step{isTemporary: c.Dst.Temporary, writes: viewsOf(append([]layout.Tensor{c.Dst}, c.MoreDsts...)), reads: viewsOf(c.Inputs)}
}

// lower gives the step its kernel, if the operation can be fused.
func (s *step) lower(op operation.Operation, place int, limits *jit.Limits) {
	c := op.Head()
	for t := range c.Tensors {
		if t.Count() == 0 || t.Varies() {
			return
		}
	}
	switch op := op.(type) {
	case *rows.Copy:
		s.kernel = kernelOf(copyOf(fused.ViewOf(&c.Dst), &c.Inputs[0]))
	case *rows.Set:
		s.kernel = kernelOf(scatterOf(&c.Dst, &c.Inputs[0], &c.Inputs[1]))
	case *matmul.Product:
		if s.kernel = productOf(op); s.kernel == nil || !s.kernel.Fits(limits) {
			s.kernel = hostedBy(op)
		}
	default:
		s.kernel = kernelOf(partOf(expressionOf(op)))
	}
	if s.kernel != nil {
		for _, statement := range s.kernel.Statements() {
			statement.Op, statement.IsKept = place, true
		}
		s.replaces = c.Kind != rows.SetKind
	}
}

// expressionOf returns nil unless an operation can be spelled as an expression.
func expressionOf(op operation.Operation) *elementwise.Expression {
	switch op := op.(type) {
	case *elementwise.Expression:
		return op
	case *elementwise.Binary:
		return op.Expression()
	case *elementwise.Fill:
		return op.Expression()
	}
	return nil
}

// viewsOf leaves out the tensors that are empty.
func viewsOf(tensors []layout.Tensor) (views []fused.View) {
	for i := range tensors {
		if tensors[i].Count() > 0 {
			views = append(views, fused.ViewOf(&tensors[i]))
		}
	}
	return views
}

func kernelOf(p fused.Part) *fused.Kernel {
	if len(p.Statements) == 0 {
		return nil
	}
	return &fused.Kernel{Parts: []fused.Part{p}}
}

// partOf returns the statement of an expression, or none if that is nil.
func partOf(e *elementwise.Expression) (p fused.Part) {
	if e == nil {
		return p
	}
	formula, shape := e.Formula(), e.Dst.Layout
	if formula.Graph.Reductions > 0 {
		// The destination may have one element a row.
		shape.Rank = max(shape.Rank, 1)
		p.Row, shape.Sizes[shape.Rank-1] = formula.RowLength, formula.RowLength
	}
	s := fused.Statement{Dst: fused.Broadcast(&e.Dst, &shape), Formula: formula}
	for i := range formula.Inputs {
		s.Inputs = append(s.Inputs, fused.Broadcast(&formula.Inputs[i], &shape))
	}
	p.Count, p.Statements = shape.Count(), []fused.Statement{s}
	return p
}

// copyOf returns a copy that keeps the type or is between floats.
func copyOf(dst fused.View, src *layout.Tensor) fused.Part {
	isCopy := dst.Type == src.Type
	if !src.Type.Plain() || !isCopy && (!dst.Type.Float() || !src.Type.Float()) {
		return fused.Part{}
	}
	p := partOf(elementwise.Identity(*src))
	p.Statements[0].Dst, p.Statements[0].IsCopy = dst, isCopy
	return p
}

// scatterOf returns a store of rows if there is one index. Several could name the same row, of which the last must win.
func scatterOf(table, src, indices *layout.Tensor) fused.Part {
	if indices.Count() != 1 {
		return fused.Part{}
	}
	first := table.Slice(table.Rank-2, 0, 1)
	dst := fused.ViewOf(&first)
	dst.Along = fused.Axis{Size: table.Sizes[table.Rank-2], Stride: max(table.Strides[table.Rank-2], 1)}
	p := copyOf(dst, src)
	for i := range p.Statements {
		p.Statements[i].Row = fused.ViewOf(indices)
	}
	return p
}

// productOf returns a product as a sum for each element of its destination, or nil if it has too many columns for that.
func productOf(op *matmul.Product) *fused.Kernel {
	dst, weights, x := op.Matrices(), &op.Inputs[0], &op.Inputs[1]
	if dst.SizeFromEnd(1) > matmul.MaxTeamColumns {
		return nil
	}
	axis := func(t *layout.Tensor, back int) fused.Axis {
		size, stride := t.FromEnd(back)
		return fused.Axis{Size: size, Stride: stride}
	}
	starts := fused.View{Buffer: weights.Buffer, Type: weights.Type, Offset: weights.Offset, Along: axis(weights, 0)}
	starts.Push(axis(weights, 1))
	starts.Push(fused.Axis{Size: dst.SizeFromEnd(1)})
	for back := 2; back < dst.Rank; back++ {
		starts.Push(fused.Axis{Size: dst.SizeFromEnd(back) / weights.SizeFromEnd(back)})
		starts.Push(axis(weights, back))
	}
	vectors := layout.Layout{Type: formats.F32, Rank: max(dst.Rank, 1), Sizes: dst.Sizes}
	vectors.Sizes[vectors.Rank-1] = x.SizeFromEnd(0)
	sum := fused.Statement{Dst: fused.ViewOf(&dst), Inputs: []fused.View{starts}, IsKept: true}
	part := fused.Part{Count: dst.Count(), Row: dst.SizeFromEnd(0), Statements: []fused.Statement{sum}}
	return &fused.Kernel{Parts: []fused.Part{part}, X: fused.Broadcast(x, &vectors), Terms: x.SizeFromEnd(0)}
}

// hostedBy returns a product that keeps its own templates, and so can take an epilogue but nothing else.
func hostedBy(op *matmul.Product) *fused.Kernel {
	// A view with an axis of its own is never the same as another, so nothing is handed to it.
	weights, x, own := fused.ViewOf(&op.Inputs[0]), fused.ViewOf(&op.Inputs[1]), fused.Axis{Size: 1}
	weights.Along, x.Along = own, own
	sum := fused.Statement{Dst: fused.ViewOf(&op.Dst), Inputs: []fused.View{weights}}
	part := fused.Part{Count: op.Dst.Count(), Row: op.Dst.SizeFromEnd(0), Statements: []fused.Statement{sum}}
	return &fused.Kernel{Parts: []fused.Part{part}, X: x, Terms: op.Inputs[1].SizeFromEnd(0), Host: op}
}

// maxLaterUses is how many later uses of a buffer are searched for one that overwrites a result, which keeps planning linear.
const maxLaterUses = 128

// findReaders fills in who reads each result. isLast says that nothing follows the steps in their batch.
func findReaders(steps []step, isLast bool) {
	// Each buffer has the steps after the present one that use it, latest first.
	users := map[*jit.Buffer][]int{}
	for i := range slices.Backward(steps) {
		s := &steps[i]
		if s.outlives = true; s.replaces {
			later := users[s.writes[0].Buffer]
			s.outlives = !s.isTemporary || !isLast || len(later) > maxLaterUses
			for _, j := range slices.Backward(later[max(len(later)-maxLaterUses, 0):]) {
				if overlap(s.writes, steps[j].reads) {
					s.readers = append(s.readers, j)
				}
				if steps[j].replaces && steps[j].writes[0].Covers(&s.writes[0]) {
					s.outlives = false
					break
				}
			}
		}
		for _, v := range slices.Concat(s.reads, s.writes) {
			if later := users[v.Buffer]; len(later) == 0 || later[len(later)-1] != i {
				users[v.Buffer] = append(later, i)
			}
		}
	}
}

// isNeededOutside reports whether a launch of some operations has to store the step's result.
// One that nobody reads is stored too, so that no part of a kernel is left with nothing to do.
func (s *step) isNeededOutside(ops []int) bool {
	return s.outlives || len(s.readers) == 0 || slices.ContainsFunc(s.readers, func(reader int) bool { return !slices.Contains(ops, reader) })
}
