package wgsl

import (
	"slices"
	"strings"
)

const effectInHead = "this driver can't have an index with an effect here: move it out of the head of the for"

// dropDirectives removes what only informs a compiler, and the extensions that are gone by now.
func dropDirectives(w *writer, target Target) rule {
	lacksRequirements, lacksDiagnostics := target.Lacks&Requirements != 0, target.Lacks&Diagnostics != 0
	return func(n *node) bool {
		switch {
		case n.kind == nAttribute:
			return n.name.text == "diagnostic" && lacksDiagnostics || n.name.text == "must_use" && lacksRequirements
		case n.kind != nDirective:
			return false
		case n.op == tRequires:
			return lacksRequirements
		case n.op == tDiagnostic:
			return lacksDiagnostics
		}
		var remaining []string
		for word := range n.first.onwards() {
			if extensionFeatures[word.name.text]&target.Lacks == 0 {
				remaining = append(remaining, word.name.text)
			}
		}
		if remaining != nil {
			w.print("enable ", strings.Join(remaining, ", "), ";")
		}
		return true
	}
}

// dropDeadCode removes statements that can't run. naga also wants a function to end in a return,
// even after a loop that never falls through.
func dropDeadCode(w *writer, _ Target) rule {
	return func(n *node) bool {
		if n.kind != nFunction || n.sym.typ == nil || n.sym.typ.isUnknown() || endsInReturn(n.child(nBlock)) {
			return n.isDead
		}
		w.children(n)
		w.out = w.out[:len(w.out)-len("}")]
		w.print("    return ", n.sym.typ, "();\n}")
		return true
	}
}

func endsInReturn(block *node) bool {
	for s := range block.first.onwards() {
		if s.kind == nReturn && !s.isDead {
			return true
		}
	}
	return false
}

// simplifySyntax spells out what naga can't parse. The writer itself renames symbols and spaces a--b.
func simplifySyntax(w *writer, _ Target) rule {
	return func(n *node) bool {
		switch {
		case n.kind == nValue && n.op == tVar && n.first.afterAttributes().kind != nName:
			w.plainVariable(n)
		case n.kind == nAttribute && endsInComma(w.m.text(n)):
			w.print("@", n.name.text, "(", listOf(n.first), ")")
		case n.kind == nValue && n.sym.isStrayIndex:
			w.hideValue(n)
		case n.kind == nAlias:
			// naga takes no alias for a component's type, and takes one of an array for another type.
		case n.kind == nIdent && n.sym != nil && n.sym.decl != nil && n.sym.decl.kind == nAlias:
			w.print(n.sym.typ)
		case n.kind == nIdent && n.first != nil:
			w.print(n.name.text, "<", listOf(n.first), ">")
		case n.kind == nCase && strings.HasPrefix(w.m.text(n), "case"):
			w.plainCase(n)
		case n.kind == nPhony && w.terminator(n) == "":
			w.evaluateAndIgnore(n.first)
		case n.kind == nParen && (n.isType || n.withoutParens().kind == nWord):
			w.node(n.first)
		case n.kind == nName && n.sym == nil && n.name.isRefusedMember():
			w.print(w.local(n.name.text), ": ", n.first)
		case n.kind == nIncrement && w.terminator(n) == "" && w.m.src[n.end] != ')':
			w.print(n.first, " ", n.op.String(), "= ", w.literal(&value{typ: n.first.typ, i: 1}))
		case n.kind == nMember && n.name.isRefusedMember():
			w.print(dereferenced(n.first), ".", w.local(n.name.text))
		case n.kind == nMember && n.first.typ.Kind == Pointer:
			w.print(dereferenced(n.first), ".", n.name.text)
		case n.kind == nIndex && n.first.typ.Kind == Pointer:
			w.print(dereferenced(n.first), "[", n.second(), "]")
		default:
			return false
		}
		return true
	}
}

// hideValue passes a let's value through a function, since naga would take it for a constant.
func (w *writer) hideValue(let *node) {
	t, name := let.sym.typ, let.child(nName)
	identity := w.helper("at_run_time", t.String(), func(name string) {
		w.print("fn ", name, "(value: ", t, ") -> ", t, " { return value; }\n")
	})
	w.print("let ", name, " = ", identity, "(", name.next, ")", w.terminator(let))
}

// plainCase leaves out any comma after the last selector.
func (w *writer) plainCase(clause *node) {
	parts := listOf(clause.first)
	selectors, block := parts[:len(parts)-2], parts[len(parts)-1]
	w.print("case ", selectors, ": ", block)
}

// evaluateAndIgnore writes a call that stands for _ = value, or nothing if that has no effect.
func (w *writer) evaluateAndIgnore(value *node) {
	if !hasEffect(value) {
		return
	}
	if !value.typ.isConstructible() {
		panic(errorAt(value.start, effectInHead))
	}
	ignore := w.helper("ignore", value.typ.String(), func(name string) {
		w.print("fn ", name, "(value: ", value.typ, ") {}\n")
	})
	w.print(ignore, "(", value, ")")
}

// isRefusedMember says that naga takes a name for a keyword even after a dot.
func (n *name) isRefusedMember() bool {
	return isWgpuWord(n.text) || n.predeclared != nil && (n.predeclared.typ != nil || n.predeclared.generator != nil)
}

// endsInComma says whether there is a comma before the last character, spaces aside.
func endsInComma(list string) bool {
	return strings.HasSuffix(strings.TrimSpace(list[:len(list)-1]), ",")
}

func dereferenced(n *node) any {
	if n.typ.Kind == Pointer {
		return []any{"(*", n, ")"}
	}
	return n
}

func (w *writer) plainVariable(n *node) {
	name := n.child(nName)
	w.varKeyword(n.sym)
	w.node(name)
	if name.next != nil {
		w.print(" = ", name.next)
	}
	w.write(w.terminator(n))
}

// varKeyword writes a var's declaration up to its name.
func (w *writer) varKeyword(s *symbol) {
	w.attributes(s.decl)
	switch s.space {
	case functionSpace:
		w.write("var ")
	case storageSpace:
		w.print("var<storage, ", s.access.String(), "> ")
	default:
		w.print("var<", s.space.String(), "> ")
	}
}

// zeroLoopVariables spells out the zero. The runtimes set it only once, when the function starts.
func zeroLoopVariables(w *writer, _ Target) rule {
	return func(n *node) bool {
		if n.kind != nName || n.sym == nil || !n.sym.needsZeroing {
			return false
		}
		w.children(n)
		w.print(" = ", n.first, "()")
		return true
	}
}

// repeatAlignment gives a member the @align that it inherits, which naga forgets outside the inner struct.
func repeatAlignment(w *writer, _ Target) rule {
	return func(n *node) bool {
		if n.kind != nField || n.attribute("align") != nil {
			return false
		}
		if t := n.child(nName).first.typ; t.has(overaligned) {
			w.print("@align(", t.align, ") ")
		}
		return false
	}
}

// hasEffect says whether evaluating an expression calls something that has an effect.
func hasEffect(expression *node) (found bool) {
	expression.walk(func(n *node) bool {
		if n.kind == nCall {
			f, b := n.function(), n.builtin()
			found = found || f != nil && f.hasEffect || b != nil && (b.hasEffect || b.isConvergent)
		}
		return !found
	})
	return found
}

// assignTwice writes an assignment whose new form names the target more than once. If the
// target's indices have effects, they are evaluated first.
func (w *writer) assignTwice(statement *node, parts []any) {
	if !hasEffect(statement.first) {
		w.print(parts, w.terminator(statement))
		return
	}
	if w.terminator(statement) == "" {
		panic(errorAt(statement.start, effectInHead))
	}
	var indices []*node
	for n := statement.first; n.kind != nIdent; n = n.first {
		if n.kind == nIndex && !n.second().isConstant() {
			indices = append(indices, n.second())
		}
	}
	w.write("{ ")
	for _, index := range slices.Backward(indices) {
		name := w.fresh("index")
		w.print("let ", name, " = ", index, "; ")
		w.replaced[index] = name
	}
	w.print(parts, "; }")
	for _, index := range indices {
		delete(w.replaced, index)
	}
}

// newValue is what an assignment, compound assignment or increment stores.
func newValue(statement *node) []any {
	switch {
	case statement.kind == nIncrement:
		return []any{statement.first, " ", statement.op.String(), " 1"}
	case statement.op == tAssign:
		return []any{statement.second()}
	}
	return []any{statement.first, " ", statement.op.String(), " (", statement.second(), ")"}
}

// mayChangeTarget says whether evaluating the right side of an assignment may write to its left.
func mayChangeTarget(assignment *node) (found bool) {
	target := rootOf(assignment.first)
	if target == nil || target.global != nil {
		return hasEffect(assignment.second())
	}
	// A callee can reach a local only through a pointer, and what a parameter points at may be global.
	assignment.second().walk(func(n *node) bool {
		found = found || n.typ != nil && n.typ.Kind == Pointer && rootOf(n) == target
		return !found
	})
	return found || target.kind == parameterSymbol && target.typ.space != functionSpace && hasEffect(assignment.second())
}

// expandCompounds turns x += f() into x = x + f(), since naga reads x after the call.
func expandCompounds(w *writer, _ Target) rule {
	return func(n *node) bool {
		if n.kind != nAssign || n.op == tAssign || !mayChangeTarget(n) {
			return false
		}
		w.assignTwice(n, []any{n.first, " = ", newValue(n)})
		return true
	}
}

// assignWholeVectors turns v.zy = e into v = set_components(e, v).
func assignWholeVectors(w *writer, _ Target) rule {
	return func(n *node) bool {
		if n.kind != nAssign && n.kind != nIncrement || swizzledVector(n.first) == nil {
			return false
		}
		vector, stored := swizzledVector(n.first), newValue(n)
		whole := []any{vector}
		if vector.typ.Kind == Pointer {
			whole = []any{"*", vector}
		}
		for part := n.first.withoutParens(); ; part = part.first.withoutParens() {
			if part.first == vector {
				stored = w.setComponents(part, stored, whole)
				break
			}
			stored = w.setComponents(part, stored, []any{part.first})
		}
		w.assignTwice(n, []any{whole, " = ", stored})
		return true
	}
}

// setComponents is an expression for a vector with the components that part names replaced.
func (w *writer) setComponents(part *node, components, vector []any) []any {
	t, parameter := pointee(part.first.typ), ""
	var body, index []any
	switch {
	case part.kind == nIndex:
		parameter, index = ", i: u32", []any{", u32(", part.second(), ")"}
		body = []any{"    changed[i] = part;\n"}
	case len(part.name.text) == 1:
		body = []any{"    changed.", part.name.text, " = part;\n"}
	default:
		for i, letter := range part.name.text {
			body = append(body, "    changed.", string(letter), " = part[", i, "];\n")
		}
	}
	key := t.String()
	if part.kind == nMember {
		key += part.name.text
	}
	set := w.helper("set_components", key, func(name string) {
		w.print("fn ", name, "(part: ", part.typ, ", whole: ", t, parameter, ") -> ", t, " {\n",
			"    var changed = whole;\n", body, "    return changed;\n}\n")
	})
	return []any{set, "(", components, ", ", vector, index, ")"}
}
