package lower

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// isSplitResult says that a type is the concrete result of frexp or modf, or an array of those.
func isSplitResult(t *types.Type) bool {
	for t != nil && t.Kind == types.Array {
		t = t.Elem
	}
	return t != nil && t.IsBuiltinStruct() && t.Fields[0].Name == "fract" && !t.Has(types.HoldsAbstract)
}

// declareResults puts each result of frexp and modf in a declared struct. The type of such a result
// can't be spelled, and older runtimes need it spelled for an array or a private variable.
func declareResults(w *writer, _ Target) rule {
	typeName := func(t *types.Type) string {
		if !t.IsBuiltinStruct() {
			return w.typeName(t)
		}
		return w.helper("Parts", t.Name, func(name string) {
			w.print("struct ", name, " { fract: ", t.Part(0), ", ", t.Fields[1].Name, ": ", t.Part(1), " }\n")
		})
	}
	return func(n *syntax.Node) bool {
		switch t := w.TypeOf(n); {
		case !isSplitResult(t) || w.Of(n).IsType:
			return false
		case w.IsConstant(n):
			w.write(string(appendLiteral(nil, w.ValueOf(n), typeName)))
		case n.Kind == syntax.CallExpr && w.BuiltinOf(n) != nil:
			function, result := w.BuiltinOf(n).Name, typeName(t)
			split := w.helper(function+"_parts", t.Name, func(name string) {
				w.print("fn ", name, "(x: ", t.Part(0), ") -> ", result, " {\n    let parts = ", function, "(x);\n",
					"    return ", result, "(parts.fract, parts.", t.Fields[1].Name, ");\n}\n")
			})
			w.print(split, "(", n.Second(), ")")
		default:
			return false
		}
		return true
	}
}
