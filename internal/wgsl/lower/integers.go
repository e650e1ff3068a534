package lower

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// integerEdge is the feature of a checked operation or conversion whose result WGSL defines
// everywhere, but SPIR-V doesn't.
func (m *Module) integerEdge(n *syntax.Node) Features {
	if n.Kind == syntax.CallExpr {
		if arg := n.Second(); m.Of(n.First).IsType && m.ValueOf(n) == nil && arg != nil && types.IsConversion(m.TypeOf(arg), m.TypeOf(n)) &&
			m.TypeOf(arg).Scalar.IsFloat() && m.TypeOf(n).Scalar.IsInteger() {
			return Saturation
		}
		if m.hasVariableBitField(n) {
			return WideBitFields
		}
		return 0
	}
	switch scalar := m.TypeOf(n.First).Scalar; {
	case n.Op.Precedence() == syntax.Shift && !m.IsConstant(n.Second()):
		return WideShifts
	case n.Op != syntax.Slash && n.Op != syntax.Percent || m.ValueOf(n) != nil:
	case scalar == types.I32Type && n.Op == syntax.Percent:
		return SignedRemainder
	case (scalar == types.I32Type || scalar == types.U32Type) && !m.IsConstant(n.Second()):
		return DivisionByZero
	}
	return 0
}

func (m *Module) hasVariableBitField(call *syntax.Node) bool {
	b := m.BuiltinOf(call)
	if b == nil || b.Name != "extractBits" && b.Name != "insertBits" || m.TypeOf(call).IsUnknown() {
		return false
	}
	offset := call.Second().Next
	if b.Name == "insertBits" {
		offset = offset.Next
	}
	return !m.IsConstant(offset) || !m.IsConstant(offset.Next)
}

func (w *writer) clampedBitField(function string, t *types.Type) string {
	return w.helper(function+"_clamped", t.String(), func(name string) {
		parameters, arguments := []any{"x: ", t}, "x"
		if function == "insertBits" {
			parameters, arguments = append(parameters, ", bits: ", t), "x, bits"
		}
		w.print("fn ", name, "(", parameters, ", offset: u32, count: u32) -> ", t, " {\n    let start = min(offset, 32u);\n",
			"    return ", function, "(", arguments, ", start, min(count, 32u - start));\n}\n")
	})
}

// guardIntegers gives those operations the results that WGSL defines.
func guardIntegers(w *writer, target Target) rule {
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.CallExpr && n.Kind != syntax.BinaryExpr && n.Kind != syntax.AssignStmt || w.integerEdge(n)&target.Lacks == 0 {
			return false
		}
		x, y := n.First, n.Second()
		switch {
		case w.BuiltinOf(n) != nil:
			w.print(w.clampedBitField(w.BuiltinOf(n).Name, w.TypeOf(n)), "(", listOf(y), ")")
		case n.Kind == syntax.CallExpr:
			var value any = y
			if from := w.TypeOf(y); from.Has(types.HoldsF16) {
				value = []any{types.WithScalar(from, types.F32Type), "(", y, ")"}
			}
			w.print(w.polyfill("saturate_to_"+w.TypeOf(n).Scalar.Name, w.TypeOf(n).Width()), "(", value, ")")
		case n.Op.Precedence() == syntax.Shift:
			w.replaceRight(n, "((", y, ") & ", w.TypeOf(y), "(31u))")
		case w.TypeOf(y).Scalar == types.U32Type:
			// x / 0 is x and x % 0 is 0, just as for a divisor of 1.
			w.replaceRight(n, "max(", y, ", ", w.TypeOf(y), "(1u))")
		case n.Kind == syntax.AssignStmt:
			w.assignTwice(n, []any{x, " = ", w.signedDivision(n.Op, x, y)})
		default:
			w.print(w.signedDivision(n.Op, x, y))
		}
		return true
	}
}

// replaceRight copies a binary operation or compound assignment with a new right side.
func (w *writer) replaceRight(n *syntax.Node, right ...any) {
	w.node(n.First)
	w.copy(n.First.End, n.Second().Start)
	w.print(right)
	w.copy(n.Second().End, n.End)
}

func (w *writer) signedDivision(op syntax.TokenKind, x, y *syntax.Node) []any {
	function, t := "signed_quotient", types.VectorOf(types.I32Type, max(w.TypeOf(x).Width(), w.TypeOf(y).Width()))
	if op == syntax.Percent {
		function = "signed_remainder"
	}
	return []any{w.polyfill(function, t.Width()), "(", t, "(", x, "), ", t, "(", y, "))"}
}
