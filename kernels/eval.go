package kernels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/jit"
)

// Operands gives each name in an expression its value: a [Tensor] of f32, f16, bf16, i32, i16
// or u32, a Go number or bool, or a *[jit.Var] of float32 or int32. A uint32 is a u32, and other
// integers are i32.
// Scalars are parameters, so a new value compiles nothing.
type Operands map[string]any

// Eval records dst = expression, as one kernel that reads each operand once.
//
// The expression has WGSL's operators, select, math functions and casts, and sigmoid, silu, gelu
// and relu. row_sum, row_max, row_min and row_mean reduce the last axis and broadcast back.
// Tensors broadcast to the shape of dst as in NumPy, and the result is converted to its type.
// If the result is the same all along a row, dst may have a last axis of 1.
//
// Very long rows or expressions, and more tensors than the device can bind, take further kernels.
// A fault in the expression is a *prewgsl.Diagnostic that points at its column.
func Eval(b *jit.Batch, dst Tensor, expression string, operands Operands) {
	(&evaluation{batch: b}).start(dst, expression, operands)
}

// EvalSource returns the WGSL of each kernel that Eval would generate. It runs nothing.
func EvalSource(dst Tensor, expression string, operands Operands) ([]string, error) {
	var sources []string
	e := evaluation{batch: dst.buffer.Device().Batch(), sources: &sources}
	e.start(dst, expression, operands)
	return sources, cmp.Or(dst.Err(), e.batch.Err())
}

// Infer returns the type and shape that the result of an expression has by itself: f32, i32 or
// u32, and the shape that its tensors broadcast to.
func Infer(expression string, operands Operands) (Type, []int, error) {
	var e evaluation
	typed, err := e.bind(expression, operands)
	if err != nil {
		return 0, nil, err
	}
	shape, err := e.shapeOf(typed.natural)
	return storedType(typed.natural.Kind()), shape.Shape(), err
}

func storedType(kind expr.Kind) Type {
	return [...]Type{expr.Bool: I32, expr.Int: I32, expr.Uint: U32, expr.Float: F32}[kind]
}

// computedKind is the kind that a tensor's elements are computed in.
func computedKind(typ Type) expr.Kind {
	switch {
	case typ.float():
		return expr.Float
	case typ == U32:
		return expr.Uint
	}
	return expr.Int
}

// operand is a tensor or, if that has no buffer, a scalar.
type operand struct {
	tensor Tensor
	float  *jit.Var[float32]
	whole  *jit.Var[int32]
}

func operandOf(value any) (operand, expr.Operand, error) {
	switch value := value.(type) {
	case nil:
		return operand{}, expr.Missing, nil
	case Tensor:
		return operandOfTensor(value)
	case *jit.Var[float32]:
		return operand{float: value}, expr.OperandOf(expr.Float), checkVar(value)
	case *jit.Var[int32]:
		return operand{whole: value}, expr.OperandOf(expr.Int), checkVar(value)
	}
	return operandOfNumber(reflect.ValueOf(value))
}

func checkVar[T float32 | int32](v *jit.Var[T]) error {
	if v == nil {
		return errors.New("the Var is nil: make one with jit.NewVar")
	}
	return nil
}

func operandOfNumber(v reflect.Value) (o operand, class expr.Operand, err error) {
	var whole int32
	kind := expr.Int
	switch {
	case v.CanFloat():
		single := float32(v.Float())
		if math.IsInf(float64(single), 0) && !math.IsInf(v.Float(), 0) {
			err = fmt.Errorf("%v is outside the range of f32", v.Float())
		}
		return operand{float: jit.NewVar(single)}, expr.OperandOf(expr.Float), err
	case v.Kind() == reflect.Bool:
		if kind = expr.Bool; v.Bool() {
			whole = 1
		}
	case v.Kind() == reflect.Uint32:
		whole, kind = int32(v.Uint()), expr.Uint // it keeps its bits
	case v.CanInt() && v.Int() == int64(int32(v.Int())):
		whole = int32(v.Int())
	case v.CanUint() && v.Uint() <= math.MaxInt32:
		whole = int32(v.Uint())
	case v.CanInt() || v.CanUint():
		err = fmt.Errorf("%v is outside the range of i32: pass it as a float", v.Interface())
	default:
		err = fmt.Errorf("a %s is not a Tensor, a number, or a Var of float32 or int32", v.Type())
	}
	return operand{whole: jit.NewVar(whole)}, expr.OperandOf(kind), err
}

func operandOfTensor(t Tensor) (operand, expr.Operand, error) {
	if err := t.Err(); err != nil {
		return operand{}, 0, err
	}
	class := expr.OperandOf(computedKind(t.typ)) | expr.Tensor
	if size := t.sizeFromEnd(0); size != 1 {
		class |= expr.Wide
	}
	return operand{tensor: t}, class, checkExpressionType(t.typ)
}

func checkExpressionType(typ Type) error {
	if !typ.plain() {
		return fmt.Errorf("%w: an expression takes f32, f16, bf16, i32, i16 and u32, not %s", errors.ErrUnsupported, typ)
	}
	return nil
}

// typedKey is an expression with the class of each of its operands.
type typedKey struct {
	parsed  *expr.Expr
	classes string
}

// typed is an expression's graph, and that graph converted for each kind of destination.
type typed struct {
	natural *expr.Graph
	as      [expr.Float + 1]*expr.Graph
}

const maxRememberedExpressions = 1024

var (
	parsedExpressions = cache.Memo[string, *expr.Expr]{Limit: maxRememberedExpressions}
	typedExpressions  = cache.Memo[typedKey, *typed]{Limit: maxRememberedExpressions}
)

// bind parses and types an expression, or finds that done, and collects its operands.
func (e *evaluation) bind(expression string, operands Operands) (*typed, error) {
	parsed, err := remembered(&parsedExpressions, expression, expr.Parse)
	if err != nil {
		return nil, err
	}
	e.names, e.operands = parsed.Names, make([]operand, len(parsed.Names))
	classes := make([]byte, 0, 16)
	for i, name := range parsed.Names {
		o, class, err := operandOf(operands[name])
		if err != nil {
			return nil, fmt.Errorf("the operand %s: %w", name, err)
		}
		e.operands[i], classes = o, append(classes, byte(class))
	}
	key := typedKey{parsed, string(classes)}
	if t, ok := typedExpressions.Get(key); ok {
		return t, nil
	}
	given := slices.Sorted(maps.Keys(operands))
	return typedExpressions.Do(context.Background(), key, func() (*typed, error) { return key.build(given) })
}

func (key typedKey) build(given []string) (*typed, error) {
	classes := make([]expr.Operand, len(key.classes))
	for i := range classes {
		classes[i] = expr.Operand(key.classes[i])
	}
	g, err := key.parsed.Build(classes, given)
	if err != nil {
		return nil, err
	}
	return &typed{g, [...]*expr.Graph{expr.Int: g.As(expr.Int), expr.Uint: g.As(expr.Uint), expr.Float: g.As(expr.Float)}}, nil
}

// shapeOf returns the shape that the tensors of g broadcast to.
func (e *evaluation) shapeOf(g *expr.Graph) (layout, error) {
	var shape layout
	for _, index := range g.Tensors {
		shape.rank = max(shape.rank, e.operands[index].tensor.rank)
	}
	for back := range shape.rank {
		size, from := 1, 0
		for _, index := range g.Tensors {
			t := &e.operands[index].tensor
			switch own := t.sizeFromEnd(back); {
			case own == 1 || own == size:
			case size == 1:
				size, from = own, index
			default:
				return shape, fmt.Errorf("the shapes of %s, %v, and %s, %v, don't broadcast: counted from the last axis, sizes must be equal or 1",
					e.names[from], e.operands[from].tensor.Shape(), e.names[index], t.Shape())
			}
		}
		shape.shape[shape.rank-1-back] = size
	}
	return shape, nil
}

func (e *evaluation) start(dst Tensor, expression string, operands Operands) {
	b := e.batch
	if !usable(b, "expression", &dst) {
		return
	}
	t, err := e.bind(expression, operands)
	if err != nil {
		b.Fail(err)
		return
	}
	g := t.as[computedKind(dst.typ)]
	for _, index := range g.Tensors {
		usable(b, "expression", &dst, &e.operands[index].tensor)
	}
	shape, err := e.shapeOf(g)
	b.Fail(errors.Join(err, checkExpressionType(dst.typ)))
	if b.Err() != nil {
		return
	}
	e.length, _ = shape.fromEnd(0)
	if b.Fail(checkFit(&shape, &dst.layout, g.Varies())); b.Err() == nil && dst.count() > 0 {
		e.record(g, &dst)
	}
}

// checkFit reports why dst can't take a result, which may vary along its rows.
func checkFit(result, dst *layout, varies bool) error {
	length := result.sizeFromEnd(0)
	for back := range max(result.rank, dst.rank) {
		size := result.sizeFromEnd(back)
		room := dst.sizeFromEnd(back)
		if oneARow := back == 0 && room == 1 && !varies; size == room || size == 1 || oneARow {
			continue
		}
		hint := ""
		if length != 1 && !varies {
			hint = fmt.Sprintf(": one value a row has the shape %v", append(result.Shape()[:result.rank-1], 1))
		}
		return fmt.Errorf("expression: a result of shape %v doesn't fit the destination, %s%s", result.Shape(), *dst, hint)
	}
	if length == 0 && dst.count() > 0 {
		return fmt.Errorf("expression: the rows of the shape %v have no elements to reduce", result.Shape())
	}
	return nil
}
