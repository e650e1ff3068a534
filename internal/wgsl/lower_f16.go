package wgsl

import (
	"fmt"
	"slices"
	"strings"
)

// widenF16 holds each f16 in an f32. Every conversion and operation is rounded to f16's precision,
// so a value always has an f16 bit pattern, and results match those of a device that has the type.
func widenF16(w *writer, _ Target) rule {
	return func(n *node) bool {
		switch {
		case n.isConstant():
			return w.widenConstant(n)
		case n.kind == nIdent && n.isType && n.sym == nil && n.first == nil && n.typ.has(holdsF16):
			w.write(w.widened(n.typ))
		case n.kind == nField && n.first.kind == nAttribute:
			return w.dropLayout(n)
		case n.kind == nAssign && n.op != tAssign && n.first.typ.has(holdsF16):
			w.assignTwice(n, []any{n.first, " = ", w.rounder(n.first.typ), "(", newValue(n), ")"})
		case n.kind == nCall && n.builtin() != nil && n.builtin().name == "bitcast":
			return w.widenBitcast(n)
		case needsRounding(n):
			w.print(w.rounder(n.typ), "(")
			w.children(n)
			w.write(")")
		default:
			return false
		}
		return true
	}
}

func (w *writer) widenedName(t *Type) string {
	if t == f16Type {
		return f32Type.Name
	}
	return w.typeName(t)
}

func (w *writer) widened(t *Type) string { return t.spell(w.widenedName) }

// widenConstant folds whatever might have an f16 inside, since a constant can't call a polyfill.
func (w *writer) widenConstant(n *node) bool {
	isLeaf := n.kind == nIdent || n.kind == nLiteral
	if n.typ.has(holdsAbstract) || isLeaf && !n.typ.has(holdsF16) || n.kind == nIdent && n.sym.typ == n.typ {
		return false
	}
	w.write(string(appendLiteral(nil, n.val, w.widenedName)))
	return true
}

// dropLayout removes @size and @align, which may be too small now. No buffer has this type any more.
func (w *writer) dropLayout(field *node) bool {
	name := field.child(nName)
	if !name.first.typ.has(holdsF16) {
		return false
	}
	for a := field.first; a != name; a = a.next {
		if a.name.text != "size" && a.name.text != "align" {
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

func needsRounding(n *node) bool {
	if n.kind != nBinary && n.kind != nCall || n.typ == nil || !n.typ.has(holdsF16) || n.function() != nil {
		return false
	}
	if n.kind == nBinary {
		return true
	}
	if b := n.builtin(); b != nil {
		movesData := strings.Contains(b.name, "Shuffle") || strings.Contains(b.name, "Broadcast") || strings.Contains(b.name, "Swap")
		return !movesData && !slices.Contains(exactFunctions, b.name)
	}
	from := n.second()
	return from != nil && !from.typ.has(holdsF16) && isConversion(from.typ, n.typ)
}

// rounder names the function that rounds a scalar, vector or matrix.
func (w *writer) rounder(t *Type) string {
	if t.Kind != Matrix {
		return w.polyfill("round_to_f16", t.width())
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

func (w *writer) widenBitcast(n *node) bool {
	arg := n.second()
	switch from, to := arg.typ, n.typ; {
	case !from.has(holdsF16) && !to.has(holdsF16):
		return false
	case from == to:
		w.print("(", arg, ")")
	case from.has(holdsF16):
		w.print("bitcast<", to, ">(", w.polyfill(fmt.Sprintf("pack_%d_f16", from.Count), 1), "(", arg, "))")
	default:
		w.print(w.polyfill(fmt.Sprintf("unpack_%d_f16", to.Count), 1), "(bitcast<", vectorOf(u32Type, to.Count/2), ">(", arg, "))")
	}
	return true
}
