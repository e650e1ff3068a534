package wgsl

// integerEdge is the feature of a checked operation or conversion whose result WGSL defines
// everywhere, but SPIR-V doesn't.
func integerEdge(n *node) Features {
	if n.kind == nCall {
		if arg := n.second(); n.first.isType && n.val == nil && arg != nil && isConversion(arg.typ, n.typ) &&
			arg.typ.scalar == f32Type && n.typ.scalar.isInteger() {
			return Saturation
		}
		return 0
	}
	switch scalar := n.first.typ.scalar; {
	case n.op != tSlash && n.op != tPercent || n.val != nil:
	case scalar == i32Type && n.op == tPercent:
		return SignedRemainder
	case (scalar == i32Type || scalar == u32Type) && !n.second().isConstant():
		return DivisionByZero
	}
	return 0
}

// guardIntegers gives those operations the results that WGSL defines.
func guardIntegers(w *writer, target Target) rule {
	return func(n *node) bool {
		if n.kind != nCall && n.kind != nBinary && n.kind != nAssign || integerEdge(n)&target.Lacks == 0 {
			return false
		}
		x, y := n.first, n.second()
		switch {
		case n.kind == nCall:
			w.print(w.polyfill("saturate_to_"+n.typ.scalar.Name, n.typ.width()), "(", y, ")")
		case y.typ.scalar == u32Type:
			// x / 0 is x and x % 0 is 0, just as for a divisor of 1.
			w.node(x)
			w.copy(x.end, y.start)
			w.print("max(", y, ", ", y.typ, "(1u))")
			w.copy(y.end, n.end)
		case n.kind == nAssign:
			w.assignTwice(n, []any{x, " = ", w.signedDivision(n.op, x, y)})
		default:
			w.print(w.signedDivision(n.op, x, y))
		}
		return true
	}
}

func (w *writer) signedDivision(op tokenKind, x, y *node) []any {
	function, t := "signed_quotient", vectorOf(i32Type, max(x.typ.width(), y.typ.width()))
	if op == tPercent {
		function = "signed_remainder"
	}
	return []any{w.polyfill(function, t.width()), "(", t, "(", x, "), ", t, "(", y, "))"}
}
