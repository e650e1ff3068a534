package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// widenF16 holds each f16 in an f32. Every conversion and operation is rounded to f16's precision,
// so a value always has an f16 bit pattern, and results match those of a device that has the type.
func widenF16(w *writer, _ Target) rule {
	return func(n *syntax.Node) bool {
		switch {
		case w.IsConstant(n):
			return w.widenConstant(n)
		case n.Kind == syntax.IdentExpr && w.Of(n).IsType && w.SymbolOf(n) == nil && n.First == nil && w.TypeOf(n).Has(types.HoldsF16):
			w.write(w.widened(w.TypeOf(n)))
		case n.Kind == syntax.Field && n.First.Kind == syntax.Attribute:
			return w.dropLayout(n)
		case n.Kind == syntax.AssignStmt && n.Op != syntax.Assign && w.TypeOf(n.First).Has(types.HoldsF16):
			w.assignTwice(n, []any{n.First, " = ", w.rounder(w.TypeOf(n.First)), "(", newValue(n), ")"})
		case n.Kind == syntax.CallExpr && w.BuiltinOf(n) != nil && w.BuiltinOf(n).Name == "bitcast":
			return w.widenBitcast(n)
		case w.needsRounding(n):
			w.print(w.rounder(w.TypeOf(n)), "(")
			w.children(n)
			w.write(")")
		default:
			return false
		}
		return true
	}
}

func (w *writer) widenedName(t *types.Type) string {
	if t == types.F16Type {
		return types.F32Type.Name
	}
	return w.typeName(t)
}

func (w *writer) widened(t *types.Type) string { return t.Spell(w.widenedName) }

// widenConstant folds whatever might have an f16 inside, since a constant can't call a polyfill.
func (w *writer) widenConstant(n *syntax.Node) bool {
	isLeaf := n.Kind == syntax.IdentExpr || n.Kind == syntax.LiteralExpr
	t := w.TypeOf(n)
	if t.Has(types.HoldsAbstract) || isLeaf && !t.Has(types.HoldsF16) || n.Kind == syntax.IdentExpr && w.SymbolOf(n).Type == t {
		return false
	}
	w.write(string(appendLiteral(nil, w.ValueOf(n), w.widenedName)))
	return true
}

// dropLayout removes @size and @align, which may be too small now. No buffer has this type any more.
func (w *writer) dropLayout(field *syntax.Node) bool {
	name := field.Child(syntax.DeclaredName)
	if !w.TypeOf(name.First).Has(types.HoldsF16) {
		return false
	}
	for a := field.First; a != name; a = a.Next {
		if a.Name.Text != "size" && a.Name.Text != "align" {
			w.print(a, " ")
		}
	}
	w.node(name)
	return true
}

// exactFunctions give an f16 for f16 arguments, even in f32.
var exactFunctions = []string{
	"abs", "ceil", "clamp", "faceForward", "floor", "max", "min", "round", "saturate", "select", "sign", "step",
	"transpose", "trunc", "frexp", "modf", "workgroupUniformLoad", "subgroupMax", "subgroupMin",
}

func (m *Module) needsRounding(n *syntax.Node) bool {
	t := m.TypeOf(n)
	if n.Kind != syntax.BinaryExpr && n.Kind != syntax.CallExpr || t == nil || !t.Has(types.HoldsF16) || m.FunctionOf(n) != nil {
		return false
	}
	if n.Kind == syntax.BinaryExpr {
		return true
	}
	if b := m.BuiltinOf(n); b != nil {
		movesData := strings.Contains(b.Name, "Shuffle") || strings.Contains(b.Name, "Broadcast") || strings.Contains(b.Name, "Swap")
		return !movesData && !slices.Contains(exactFunctions, b.Name)
	}
	from := n.Second()
	return from != nil && !m.TypeOf(from).Has(types.HoldsF16) && types.IsConversion(m.TypeOf(from), t)
}

// rounder names the function that rounds a scalar, vector or matrix.
func (w *writer) rounder(t *types.Type) string {
	if t.Kind != types.Matrix {
		return w.polyfill("round_to_f16", t.Width())
	}
	return w.helper("round_matrix", t.String(), func(name string) {
		var columns []any
		for i := range t.Count {
			columns = append(columns, []any{w.rounder(t.Elem), "(m[", i, "])"})
		}
		wide := w.widened(t)
		w.print("fn ", name, "(m: ", wide, ") -> ", wide, " {\n    return ", wide, "(", separated(columns), ");\n}\n")
	})
}

func (w *writer) widenBitcast(n *syntax.Node) bool {
	arg := n.Second()
	switch from, to := w.TypeOf(arg), w.TypeOf(n); {
	case !from.Has(types.HoldsF16) && !to.Has(types.HoldsF16):
		return false
	case from == to:
		w.print("(", arg, ")")
	case from.Has(types.HoldsF16):
		w.print("bitcast<", to, ">(", w.polyfill(fmt.Sprintf("pack_%d_f16", from.Count), 1), "(", arg, "))")
	default:
		w.print(w.polyfill(fmt.Sprintf("unpack_%d_f16", to.Count), 1), "(bitcast<", types.VectorOf(types.U32Type, to.Count/2), ">(", arg, "))")
	}
	return true
}
