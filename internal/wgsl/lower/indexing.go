package lower

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// indexesValue says that a node is a run-time index into an array or matrix that is not in memory.
func (m *Module) indexesValue(n *syntax.Node) bool {
	return n.Kind == syntax.IndexExpr && !m.IsReference(n) && m.Of(n.Second()).Phase != check.ConstPhase &&
		m.TypeOf(n.First).Kind != types.Vector && !m.TypeOf(n).IsUnknown()
}

// indexThroughMemory puts an array or matrix in a variable when its index isn't constant.
func indexThroughMemory(w *writer, _ Target) rule {
	tables, copies := constantTables{writer: w, keyword: "var<private>"}, w.copyLargeValues()
	return func(n *syntax.Node) bool {
		if copies[n] != nil {
			w.print(copies[n])
		}
		if !w.indexesValue(n) {
			return false
		}
		base, index := n.First, n.Second()
		switch whole := w.wholeOf(base); {
		case w.IsConstant(base):
			w.print(tables.name(base), "[", index, "]")
		case w.IsConstant(whole), w.replaced[whole] != "":
			return false // It is a part of something that is now in memory.
		default:
			at := w.helper("element_at", w.TypeOf(base).String(), func(name string) {
				w.print("fn ", name, "(items: ", w.TypeOf(base), ", i: u32) -> ", w.TypeOf(n), " {\n",
					"    var stored = items;\n    return stored[i];\n}\n")
			})
			w.print(at, "(", base, ", u32(", index, "))")
		}
		return true
	}
}

// wholeOf follows members and indices to the value that they are a part of, and stops at a constant.
func (m *Module) wholeOf(n *syntax.Node) *syntax.Node {
	for !m.IsConstant(n) && (n.Kind == syntax.IndexExpr || n.Kind == syntax.MemberExpr || n.Kind == syntax.ParenExpr) {
		n = n.First
	}
	return n
}

// copyLargeValues gives each large let or parameter one variable for all its indices, since a copy for
// each would make a loop over it quadratic. It returns the declarations to put before some statements.
func (w *writer) copyLargeValues() map[*syntax.Node][]any {
	copies, names := map[*syntax.Node][]any{}, map[*check.Symbol]string{}
	for _, f := range w.kept {
		if w.hasIn[f.Index]&ValueIndexing == 0 {
			continue
		}
		f.Decl.Walk(func(n *syntax.Node) bool {
			if !w.indexesValue(n) || w.TypeOf(n.First).Size() < largeTable {
				return true
			}
			whole := w.wholeOf(n)
			s := w.SymbolOf(whole)
			var next *syntax.Node
			switch {
			case whole.Kind != syntax.IdentExpr || s == nil || w.replaced[whole] != "":
				return true
			case s.Kind == check.ParameterSymbol:
				next = f.Decl.Child(syntax.Block).First.AfterAttributes()
			case s.Kind == check.LetSymbol && w.terminator(s.Decl) != "":
				next = s.Decl.Next
			default:
				return true
			}
			if names[s] == "" {
				names[s] = w.fresh(s.Name.Text + "_stored")
				copies[next] = append(copies[next], "var ", names[s], " = ", w.name(s), "; ")
			}
			w.replaced[whole] = names[s]
			return true
		})
	}
	return copies
}
