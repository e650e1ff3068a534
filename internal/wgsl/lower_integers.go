package wgsl

// integerEdge is the feature of a checked operation or conversion whose result WGSL defines
// everywhere, but SPIR-V doesn't.
func integerEdge(n *node) Features {
	if n.kind == nCall {
		if arg := n.second(); n.first.isType && n.val == nil && arg != nil && isConversion(arg.typ, n.typ) &&
			arg.typ.scalar == f32Type && n.typ.scalar.isInteger() {
			return Saturation
		}
		if hasVariableBitField(n) {
			return WideBitFields
		}
		return 0
	}
	switch scalar := n.first.typ.scalar; {
	case precedences[n.op] == shift && !n.second().isConstant():
		return WideShifts
	case n.op != tSlash && n.op != tPercent || n.val != nil:
	case scalar == i32Type && n.op == tPercent:
		return SignedRemainder
	case (scalar == i32Type || scalar == u32Type) && !n.second().isConstant():
		return DivisionByZero
	}
	return 0
}

func hasVariableBitField(call *node) bool {
	b := call.builtin()
	if b == nil || b.name != "extractBits" && b.name != "insertBits" || call.typ.isUnknown() {
		return false
	}
	offset := call.second().next
	if b.name == "insertBits" {
		offset = offset.next
	}
	return !offset.isConstant() || !offset.next.isConstant()
}

func (w *writer) clampedBitField(function string, t *Type) string {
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
	return func(n *node) bool {
		if n.kind != nCall && n.kind != nBinary && n.kind != nAssign || integerEdge(n)&target.Lacks == 0 {
			return false
		}
		x, y := n.first, n.second()
		switch {
		case n.builtin() != nil:
			w.print(w.clampedBitField(n.builtin().name, n.typ), "(", listOf(y), ")")
		case n.kind == nCall:
			w.print(w.polyfill("saturate_to_"+n.typ.scalar.Name, n.typ.width()), "(", y, ")")
		case precedences[n.op] == shift:
			w.replaceRight(n, "((", y, ") & ", y.typ, "(31u))")
		case y.typ.scalar == u32Type:
			// x / 0 is x and x % 0 is 0, just as for a divisor of 1.
			w.replaceRight(n, "max(", y, ", ", y.typ, "(1u))")
		case n.kind == nAssign:
			w.assignTwice(n, []any{x, " = ", w.signedDivision(n.op, x, y)})
		default:
			w.print(w.signedDivision(n.op, x, y))
		}
		return true
	}
}

// replaceRight copies a binary operation or compound assignment with a new right side.
func (w *writer) replaceRight(n *node, right ...any) {
	w.node(n.first)
	w.copy(n.first.end, n.second().start)
	w.print(right)
	w.copy(n.second().end, n.end)
}

func (w *writer) signedDivision(op tokenKind, x, y *node) []any {
	function, t := "signed_quotient", vectorOf(i32Type, max(x.typ.width(), y.typ.width()))
	if op == tPercent {
		function = "signed_remainder"
	}
	return []any{w.polyfill(function, t.width()), "(", t, "(", x, "), ", t, "(", y, "))"}
}
