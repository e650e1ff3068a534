package elementwise

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

var expressionKind = &operation.Kind{Name: "expression"}

// Expression is dst = a graph of element-wise operations and row reductions.
// Its inputs are those of Graph.Tensors that aren't indices.
type Expression struct {
	operation.Call
	Graph *expr.Graph
	Text  string
	// IsSum makes the result 0 for rows with no elements, which are otherwise refused.
	IsSum bool
	// names and operands have an entry for each operand of the graph, as it was given.
	names    []string
	operands []operand
}

// NewExpression parses the text, and types it for these operands and this destination.
func NewExpression(dst layout.Tensor, text string, operands map[string]any, tensorOf TensorOf) (*Expression, error) {
	var e evaluation
	t, err := e.bind(&dst.Layout, text, operands, tensorOf)
	if err != nil {
		return nil, err
	}
	g := calc.Either(dst.Type == formats.BF16, t.forBF16, t.as[ComputedKind(dst.Type)])
	op := &Expression{expressionKind.Of(dst, make([]layout.Tensor, 0, len(g.Tensors))...), g, text, false, e.names, e.operands}
	for _, index := range g.Tensors {
		if t := &e.operands[index].tensor; t.Buffer != nil {
			op.Inputs = append(op.Inputs, *t)
		}
	}
	return op, nil
}

// Infer returns the type and the shape that the result of an expression has by itself.
func Infer(text string, operands map[string]any, tensorOf TensorOf) (formats.Type, []int, error) {
	var e evaluation
	t, err := e.bind(&layout.Layout{}, text, operands, tensorOf)
	if err != nil {
		return 0, nil, err
	}
	e.placeIndices(&layout.Layout{})
	shape, err := e.shapeOf(t.natural)
	return storedType(t.natural.OwnKind()), shape.Shape(), err
}

// Check reports inputs that don't broadcast, and a destination that can't take the result.
func (op *Expression) Check() error {
	shape, err := op.shape()
	if err = errors.Join(err, checkExpressionType(op.Dst.Type)); err != nil {
		return err
	}
	if err = checkFit(&shape, &op.Dst.Layout, op.Graph.Varies()); err == nil && shape.SizeFromEnd(0) == 0 && op.Dst.Count() > 0 && !op.IsSum {
		err = fmt.Errorf("expression: the rows of the shape %v have no elements to reduce", shape.Shape())
	}
	return err
}

func (op *Expression) shape() (layout.Layout, error) {
	if len(op.Inputs) < len(op.Graph.Tensors) {
		e := op.evaluation()
		return e.shapeOf(op.Graph)
	}
	return broadcast(op.Graph, op.names, func(input int) *layout.Layout { return &op.Inputs[input].Layout })
}

// evaluation returns the operands as they are now, since a pass may have replaced the inputs.
func (op *Expression) evaluation() evaluation {
	e := evaluation{operands: slices.Clip(op.operands), names: op.names}
	isShared, inputs := true, op.Inputs
	for _, index := range op.Graph.Tensors {
		given := &op.operands[index].tensor
		if isShared && (given.Buffer == nil || *given != inputs[0]) {
			e.operands, isShared = slices.Clone(op.operands), false
		}
		if given.Buffer != nil {
			if !isShared {
				e.operands[index].tensor = inputs[0]
			}
			inputs = inputs[1:]
		}
	}
	if !isShared {
		e.placeIndices(&op.Dst.Layout)
	}
	return e
}

// Formula is a valid expression as another family's kernel needs it.
type Formula struct {
	Graph *expr.Graph
	// Inputs has a tensor for each of Graph.Tensors. One with no buffer is an index: its elements are their addresses.
	Inputs []layout.Tensor
	// RowLength is the length of the rows that the graph reduces, if it does.
	RowLength int
	// Float and Int give the parameter for each of the graph's scalars.
	Float func(expr.Scalar) *jit.Var[float32]
	Int   func(expr.Scalar) *jit.Var[int32]
}

// Formula returns the expression's graph with its operands.
func (op *Expression) Formula() *Formula {
	e := op.evaluation()
	shape, _ := e.shapeOf(op.Graph) // Check has seen that the inputs broadcast
	e.length = shape.SizeFromEnd(0)
	f := &Formula{Graph: op.Graph, RowLength: e.length, Float: e.float, Int: e.whole}
	for _, index := range op.Graph.Tensors {
		f.Inputs = append(f.Inputs, e.operands[index].tensor)
	}
	return f
}

// Record adds the launches to the batch.
func (op *Expression) Record(b *jit.Batch) { op.record(b, nil) }

// RecordSources is Record, and also returns the WGSL of each kernel.
func (op *Expression) RecordSources(b *jit.Batch) (sources []string) {
	op.record(b, &sources)
	return sources
}

func (op *Expression) record(b *jit.Batch, sources *[]string) {
	if op.Dst.Count() == 0 {
		return
	}
	e := op.evaluation()
	shape, _ := e.shapeOf(op.Graph) // Check has seen that the inputs broadcast
	e.batch, e.length, e.sources = b, shape.SizeFromEnd(0), sources
	if e.length == 0 {
		(&Fill{Call: FillKind.Of(op.Dst)}).Record(b)
		return
	}
	e.record(op.Graph, &op.Dst)
}

// RecordGraph records dst = a graph that was composed of valid expressions. Its operands number the
// tensors, the floats and the integers, each from zero.
func RecordGraph(b *jit.Batch, dst *layout.Tensor, g *expr.Graph, tensors []layout.Tensor, floats []*jit.Var[float32], ints []*jit.Var[int32]) {
	e := evaluation{batch: b, operands: make([]operand, max(len(tensors), len(floats), len(ints)))}
	for i := range tensors {
		e.operands[i].tensor = tensors[i]
	}
	for i := range floats {
		e.operands[i].Float = floats[i]
	}
	for i := range ints {
		e.operands[i].Int = ints[i]
	}
	shape, _ := e.shapeOf(g) // The tensors of valid expressions broadcast.
	e.length = shape.SizeFromEnd(0)
	e.record(g, dst)
}

// shapeOf returns the shape that the tensors of g broadcast to.
func (e *evaluation) shapeOf(g *expr.Graph) (layout.Layout, error) {
	return broadcast(g, e.names, func(input int) *layout.Layout { return &e.operands[g.Tensors[input]].tensor.Layout })
}

// broadcast returns the shape that the inputs of g broadcast to.
func broadcast(g *expr.Graph, names []string, input func(int) *layout.Layout) (layout.Layout, error) {
	var shape layout.Layout
	for i := range g.Tensors {
		shape.Rank = max(shape.Rank, input(i).Rank)
	}
	for back := range shape.Rank {
		size, from := 1, 0
		for i := range g.Tensors {
			switch own := input(i).SizeFromEnd(back); {
			case own == 1 || own == size:
			case size == 1:
				size, from = own, i
			default:
				return shape, fmt.Errorf("the shapes of %s, %v, and %s, %v, don't broadcast: counted from the last axis, sizes must be equal or 1",
					names[g.Tensors[from]], input(from).Shape(), names[g.Tensors[i]], input(i).Shape())
			}
		}
		shape.Sizes[shape.Rank-1-back] = size
	}
	return shape, nil
}

// checkFit reports why dst can't take a result, which may vary along its rows.
func checkFit(result, dst *layout.Layout, varies bool) error {
	length := result.SizeFromEnd(0)
	for back := range max(result.Rank, dst.Rank) {
		size := result.SizeFromEnd(back)
		room := dst.SizeFromEnd(back)
		if oneARow := back == 0 && room == 1 && !varies; size == room || size == 1 || oneARow {
			continue
		}
		hint := ""
		if length != 1 && !varies {
			hint = fmt.Sprintf(": one value a row has the shape %v", append(result.Shape()[:result.Rank-1], 1))
		}
		return fmt.Errorf("expression: a result of shape %v doesn't fit the destination, %s%s", result.Shape(), *dst, hint)
	}
	return nil
}
