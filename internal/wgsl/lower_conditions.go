package wgsl

// outlineConditions moves the right side of && and || into a function of its own, behind an if,
// where it has an effect. A call can stand wherever the operator stood, even in the head of a
// loop, and it keeps the order of evaluation.
func outlineConditions(w *writer, _ Target) rule {
	o := &outliner{writer: w}
	return o.rewrite
}

type outliner struct {
	*writer
	// isInside says that the writer has come to the new functions, where a local var is a pointer.
	isInside bool
}

func (o *outliner) rewrite(n *node) bool {
	switch {
	case o.isInside && n.isConstant():
		// It may name a local const.
		o.write(o.literal(n.val))
	case n.kind == nBinary && precedences[n.op] == logical && hasEffect(n.second()):
		o.outline(n)
	case o.isInside && isLocal(n) && n.sym.kind == varSymbol:
		o.print("(*", o.name(n.sym), ")")
	case o.isInside && isBuiltinMember(n):
		o.write(o.memberName(n))
	default:
		return false
	}
	return true
}

func isLocal(n *node) bool { return n.kind == nIdent && n.sym != nil && n.sym.owner != nil }

// isBuiltinMember finds r.exp and the like. The type of r has no name, so only the member can be passed.
func isBuiltinMember(n *node) bool {
	return n.kind == nMember && n.first.typ.isBuiltinStruct() && isLocal(n.first.withoutParens())
}

func (o *outliner) memberName(n *node) string {
	return o.local(o.name(n.first.withoutParens().sym) + "_" + n.name.text)
}

func (o *outliner) outline(n *node) {
	base, test, decided := "and_then", "!", "false"
	if n.op == tOrOr {
		base, test, decided = "or_else", "", "true"
	}
	name, left := o.fresh(base), o.local("left")
	parameters, arguments := o.captures(n.second())
	o.print(name, "(", n.first, arguments, ")")
	o.later(func() {
		o.isInside = true
		o.print("fn ", name, "(", left, ": bool", parameters, ") -> bool {\n",
			"    if ", test, left, " { return ", decided, "; }\n",
			"    return ", n.second(), ";\n}\n")
	})
}

// captures lists the locals that an expression uses, as parameters and as the arguments for them.
func (o *outliner) captures(expression *node) (parameters, arguments []any) {
	seen := map[string]bool{}
	capture := func(name string, declared, passed []any) {
		if !seen[name] {
			seen[name] = true
			parameters = append(parameters, ", ", name, ": ", declared)
			arguments = append(arguments, ", ", passed)
		}
	}
	expression.walk(func(n *node) bool {
		switch {
		case n.isConstant():
		case isBuiltinMember(n):
			capture(o.memberName(n), []any{n.typ}, []any{n})
		case isLocal(n) && n.sym.kind == varSymbol:
			capture(o.name(n.sym), []any{"ptr<function, ", n.sym.typ, ">"}, []any{"&", n})
		case isLocal(n):
			capture(o.name(n.sym), []any{n.sym.typ}, []any{n})
		default:
			return true
		}
		return false
	})
	return parameters, arguments
}
