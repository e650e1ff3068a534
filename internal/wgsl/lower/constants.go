package lower

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// inlineOverrides turns each override into a const.
func inlineOverrides(w *writer, _ Target) rule {
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.ValueDecl || n.Op != syntax.Override {
			return false
		}
		s := w.SymbolOf(n)
		switch initializer := n.Child(syntax.DeclaredName).Next; {
		case s.Value != nil:
			w.print("const ", w.name(s), " = ", w.literal(s.Value), ";")
		case initializer != nil:
			// It has no value because it is invalid, which the next parse will explain.
			w.print("const ", w.name(s), ": ", s.Type, " = ", initializer, ";")
		default:
			panic(syntax.Errorf(s.Span, "the override %s has no default, so it needs a value", s.Name.Text))
		}
		return true
	}
}

// foldConstants replaces each constant expression by a literal of its final type, so that the
// driver has nothing to evaluate, infer or convert. The consts then have no use.
func foldConstants(w *writer, _ Target) rule {
	var scratch []byte
	tables := constantTables{writer: w, keyword: "const"}
	return func(n *syntax.Node) bool {
		t, s := w.TypeOf(n), w.SymbolOf(n)
		switch {
		case w.IsConstant(n) && n.Kind != syntax.CallExpr && (t.Kind == types.Array || t.Kind == types.Struct) && !t.IsBuiltinStruct():
			w.write(tables.name(n))
		case w.IsConstant(n):
			scratch = appendLiteral(scratch[:0], w.ValueOf(n), w.typeName)
			w.write(string(scratch))
		case n.Kind == syntax.BinaryExpr && w.IsDecided(n):
			// The right side is never evaluated, so it may even divide by a constant zero.
			w.node(n.First)
		case n.Kind == syntax.Assertion, n.Kind == syntax.PhonyStmt && w.IsConstant(n.First),
			n.Kind == syntax.ValueDecl && n.Op == syntax.Const && s.Value != nil:
			// These have nothing left to do.
		case n.Kind == syntax.DeclaredName && n.First == nil && s != nil && s.Space == types.PrivateSpace:
			w.print(w.name(s), ": ", s.Type)
		case n.Kind == syntax.IdentExpr && w.Of(n).IsType && s == nil && n.First == nil && !t.IsUnknown():
			w.print(t)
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
	byValue map[*constant.Value]string
}

func (t *constantTables) name(n *syntax.Node) string {
	if name := t.byValue[t.ValueOf(n)]; name != "" {
		return name
	}
	base, literal := "table", t.literal(t.ValueOf(n))
	if n.Kind == syntax.IdentExpr {
		base = strings.TrimRight(n.Name.Text, "_") + "_table"
	}
	name := t.helper(base, t.keyword+literal, func(name string) {
		t.print(t.keyword, " ", name, ": ", t.TypeOf(n), " = ", literal, ";\n")
	})
	if t.byValue == nil {
		t.byValue = map[*constant.Value]string{}
	}
	t.byValue[t.ValueOf(n)] = name
	return name
}
