package elementwise

import (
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
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file parses and types an expression, and collects its operands.

// TensorOf unwraps an operand's value if it is the public package's tensor.
type TensorOf func(value any) (layout.Tensor, bool)

// Scalar is an operand that is a kernel's parameter. Int also carries bools, and the bits of a u32.
type Scalar struct {
	Float *jit.Var[float32]
	Int   *jit.Var[int32]
}

func storedType(kind expr.Kind) formats.Type {
	return [...]formats.Type{expr.Bool: formats.I32, expr.Int: formats.I32, expr.Uint: formats.U32, expr.Float: formats.F32}[kind]
}

// ComputedKind is the kind that a tensor's elements are computed in.
func ComputedKind(typ formats.Type) expr.Kind {
	switch {
	case typ.Float():
		return expr.Float
	case typ == formats.U32:
		return expr.Uint
	}
	return expr.Int
}

// operand is a tensor or, if that has no type, a scalar.
type operand struct {
	tensor layout.Tensor
	Scalar
}

func operandOf(value any, tensorOf TensorOf) (operand, expr.Operand, error) {
	if t, ok := tensorOf(value); ok {
		return operandOfTensor(t)
	}
	switch value := value.(type) {
	case nil:
		return operand{}, expr.Missing, nil
	case *jit.Var[float32]:
		return operand{Scalar: Scalar{Float: value.Snapshot()}}, expr.OperandOf(expr.Float), checkVar(value)
	case *jit.Var[int32]:
		return operand{Scalar: Scalar{Int: value.Snapshot()}}, expr.OperandOf(expr.Int), checkVar(value)
	case *jit.Var[uint32]:
		return operand{Scalar: Scalar{Int: (*jit.Var[int32])(value.Snapshot())}}, expr.OperandOf(expr.Uint), checkVar(value)
	}
	return operandOfNumber(reflect.ValueOf(value))
}

func checkVar[T float32 | int32 | uint32](v *jit.Var[T]) error {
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
		return operand{Scalar: Scalar{Float: jit.NewVar(single)}}, expr.OperandOf(expr.Float), err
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
		err = fmt.Errorf("a %s is not a Tensor, a number, or a Var", v.Type())
	}
	return operand{Scalar: Scalar{Int: jit.NewVar(whole)}}, expr.OperandOf(kind), err
}

func operandOfTensor(t layout.Tensor) (operand, expr.Operand, error) {
	if err := t.Err(); err != nil {
		return operand{}, 0, err
	}
	class := expr.OperandOf(ComputedKind(t.Type)) | expr.Tensor
	if size := t.SizeFromEnd(0); size != 1 {
		class |= expr.Wide
	}
	return operand{tensor: t}, class, checkExpressionType(t.Type)
}

func checkExpressionType(typ formats.Type) error {
	if !typ.Plain() {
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
	forBF16 *expr.Graph
}

const maxRememberedExpressions = 1024

var (
	parsedExpressions = cache.Memo[string, *expr.Expr]{Limit: maxRememberedExpressions}
	typedExpressions  = cache.Memo[typedKey, *typed]{Limit: maxRememberedExpressions}
)

// bind parses and types an expression, or finds that done, and collects its operands.
func (e *evaluation) bind(dst *layout.Layout, expression string, operands map[string]any, tensorOf TensorOf) (*typed, error) {
	parsed, err := launch.Remembered(&parsedExpressions, expression, expr.Parse)
	if err != nil {
		return nil, err
	}
	e.names, e.operands = parsed.Names, make([]operand, len(parsed.Names))
	classes := make([]byte, 0, 16)
	for i, name := range parsed.Names {
		o, class, err := operandOf(operands[name], tensorOf)
		if err != nil {
			return nil, fmt.Errorf("the operand %s: %w", name, err)
		}
		e.operands[i], classes = o, append(classes, byte(class))
	}
	for i, name := range parsed.Names {
		if axis, ok := expr.IndexAxis(name); ok {
			if classes[i], err = e.bindIndex(dst, axis); err != nil {
				return nil, err
			}
		}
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
	return &typed{g, [...]*expr.Graph{expr.Int: g.As(expr.Int), expr.Uint: g.As(expr.Uint), expr.Float: g.As(expr.Float)}, g.ForBF16()}, nil
}
