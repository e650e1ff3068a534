package wgsl

import "strings"

// inlineOverrides turns each override into a const.
func inlineOverrides(w *writer, _ Target) rule {
	return func(n *node) bool {
		if n.kind != nValue || n.op != tOverride {
			return false
		}
		s := n.sym
		switch initializer := n.child(nName).next; {
		case s.val != nil:
			w.print("const ", w.name(s), " = ", w.literal(s.val), ";")
		case initializer != nil:
			// It has no value because it is faulty, which the next parse will explain.
			w.print("const ", w.name(s), ": ", s.typ, " = ", initializer, ";")
		default:
			panic(errorAt(s.offset, "the override %s has no default, so it needs a value", s.name.text))
		}
		return true
	}
}

// foldConstants replaces each constant expression by a literal of its final type, so that the
// driver has nothing to evaluate, infer or convert. The consts then have no use.
func foldConstants(w *writer, _ Target) rule {
	var scratch []byte
	tables := constantTables{writer: w, keyword: "const"}
	return func(n *node) bool {
		switch {
		case n.isConstant() && n.kind != nCall && (n.typ.Kind == Array || n.typ.Kind == Struct) && !n.typ.isBuiltinStruct():
			w.write(tables.name(n))
		case n.isConstant():
			scratch = appendLiteral(scratch[:0], n.val, w.typeName)
			w.write(string(scratch))
		case n.kind == nBinary && isDecided(n):
			// The right side is never evaluated, so it may even divide by a constant zero.
			w.node(n.first)
		case n.kind == nAssert, n.kind == nPhony && n.first.isConstant(), n.kind == nValue && n.op == tConst && n.sym.val != nil:
		case n.kind == nName && n.first == nil && n.sym != nil && n.sym.space == privateSpace && !n.sym.typ.isBuiltinStruct():
			w.print(w.name(n.sym), ": ", n.sym.typ)
		case n.kind == nIdent && n.isType && n.sym == nil && n.first == nil && !n.typ.isUnknown():
			w.print(n.typ)
		default:
			return false
		}
		return true
	}
}

// constantTables declares each large constant once, however often it is used.
type constantTables struct {
	*writer
	keyword string
	byValue map[*value]string
}

func (t *constantTables) name(n *node) string {
	if name := t.byValue[n.val]; name != "" {
		return name
	}
	base, literal := "table", t.literal(n.val)
	if n.kind == nIdent {
		base = strings.TrimRight(n.name.text, "_") + "_table"
	}
	name := t.helper(base, t.keyword+literal, func(name string) {
		t.print(t.keyword, " ", name, ": ", n.typ, " = ", literal, ";\n")
	})
	if t.byValue == nil {
		t.byValue = map[*value]string{}
	}
	t.byValue[n.val] = name
	return name
}

// indexThroughMemory puts an array or matrix in a variable when its index isn't constant.
func indexThroughMemory(w *writer, _ Target) rule {
	tables := constantTables{writer: w, keyword: "var<private>"}
	return func(n *node) bool {
		if n.kind != nIndex || n.isReference() || n.second().phase == constPhase || n.first.typ.Kind == Vector || n.typ.isUnknown() {
			return false
		}
		base, index := n.first, n.second()
		switch {
		case base.isConstant():
			w.print(tables.name(base), "[", index, "]")
		case isInTable(base):
			return false
		default:
			at := w.helper("element_at", base.typ.String(), func(name string) {
				w.print("fn ", name, "(items: ", base.typ, ", i: u32) -> ", n.typ, " {\n",
					"    var stored = items;\n    return stored[i];\n}\n")
			})
			w.print(at, "(", base, ", u32(", index, "))")
		}
		return true
	}
}

// isInTable says that an expression is a part of a constant array or matrix that is now in memory.
func isInTable(n *node) bool {
	for n.kind == nIndex || n.kind == nMember || n.kind == nParen {
		if n = n.first; n.isConstant() {
			return true
		}
	}
	return false
}
