package lower

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

const effectInHead = "this driver can't have an index with an effect here: move it out of the head of the for"

// dropDirectives removes what only informs a compiler, and the extensions that are gone by now.
func dropDirectives(w *writer, target Target) rule {
	lacksRequirements, lacksDiagnostics := target.Lacks&Requirements != 0, target.Lacks&Diagnostics != 0
	return func(n *syntax.Node) bool {
		switch {
		case n.Kind == syntax.Attribute:
			return n.Name.Text == "diagnostic" && lacksDiagnostics || n.Name.Text == "must_use" && lacksRequirements
		case n.Kind != syntax.Directive:
			return false
		case n.Op == syntax.Requires:
			return lacksRequirements
		case n.Op == syntax.Diagnostic:
			return lacksDiagnostics
		}
		var remaining []string
		for word := range n.First.Onwards() {
			if extensionFeatures[word.Name.Text]&target.Lacks == 0 {
				remaining = append(remaining, word.Name.Text)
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
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.FunctionDecl || w.SymbolOf(n).Type == nil || w.SymbolOf(n).Type.IsUnknown() || w.endsInReturn(n.Child(syntax.Block)) {
			return w.Of(n).IsDead
		}
		w.children(n)
		w.out = w.out[:len(w.out)-len("}")]
		w.print("    return ", w.SymbolOf(n).Type, "();\n}")
		return true
	}
}

func (m *Module) endsInReturn(block *syntax.Node) bool {
	for s := range block.First.Onwards() {
		if s.Kind == syntax.ReturnStmt && !m.Of(s).IsDead {
			return true
		}
	}
	return false
}

// simplifySyntax spells out what naga can't parse. The writer itself renames symbols and spaces a--b.
func simplifySyntax(w *writer, _ Target) rule {
	return func(n *syntax.Node) bool {
		switch {
		case n.Kind == syntax.ValueDecl && n.Op == syntax.Var && n.First.AfterAttributes().Kind != syntax.DeclaredName:
			w.plainVariable(n)
		case n.Kind == syntax.Attribute && endsInComma(w.Text(n)):
			w.print("@", n.Name.Text, "(", listOf(n.First), ")")
		case n.Kind == syntax.ValueDecl && w.strayIndices[w.SymbolOf(n)]:
			w.hideValue(n)
		case n.Kind == syntax.AliasDecl:
			// naga takes no alias for a component's type, and takes one of an array for another type.
		case n.Kind == syntax.IdentExpr && w.SymbolOf(n) != nil && w.SymbolOf(n).Decl != nil && w.SymbolOf(n).Decl.Kind == syntax.AliasDecl:
			w.print(w.SymbolOf(n).Type)
		case n.Kind == syntax.IdentExpr && n.First != nil:
			w.print(n.Name.Text, "<", listOf(n.First), ">")
		case n.Kind == syntax.CaseClause && strings.HasPrefix(w.Text(n), "case"):
			w.plainCase(n)
		case n.Kind == syntax.PhonyStmt && w.terminator(n) == "":
			w.evaluateAndIgnore(n.First)
		case n.Kind == syntax.ParenExpr && (w.Of(n).IsType || w.Of(n.WithoutParens()).IsEnumerant):
			w.node(n.First)
		case n.Kind == syntax.DeclaredName && w.SymbolOf(n) == nil && w.isRefusedMember(n.Name):
			w.print(w.local(n.Name.Text), ": ", n.First)
		case n.Kind == syntax.IncrementStmt && w.terminator(n) == "" && w.Source[n.End] != ')':
			w.print(n.First, " ", n.Op.String(), "= ", w.literal(&constant.Value{Type: w.TypeOf(n.First), Int: 1}))
		case n.Kind == syntax.MemberExpr && w.isRefusedMember(n.Name):
			w.print(w.dereferenced(n.First), ".", w.local(n.Name.Text))
		case n.Kind == syntax.MemberExpr && w.TypeOf(n.First).Kind == types.Pointer:
			w.print(w.dereferenced(n.First), ".", n.Name.Text)
		case n.Kind == syntax.IndexExpr && w.TypeOf(n.First).Kind == types.Pointer:
			w.print(w.dereferenced(n.First), "[", n.Second(), "]")
		default:
			return false
		}
		return true
	}
}

// hideValue passes a let's value through a function, since naga would take it for a constant.
func (w *writer) hideValue(let *syntax.Node) {
	t, name := w.SymbolOf(let).Type, let.Child(syntax.DeclaredName)
	identity := w.helper("at_run_time", t.String(), func(name string) {
		w.print("fn ", name, "(value: ", t, ") -> ", t, " { return value; }\n")
	})
	w.print("let ", name, " = ", identity, "(", name.Next, ")", w.terminator(let))
}

// plainCase leaves out any comma after the last selector.
func (w *writer) plainCase(clause *syntax.Node) {
	parts := listOf(clause.First)
	selectors, block := parts[:len(parts)-2], parts[len(parts)-1]
	w.print("case ", selectors, ": ", block)
}

// evaluateAndIgnore writes a call that stands for _ = value, or nothing if that has no effect.
func (w *writer) evaluateAndIgnore(value *syntax.Node) {
	if !w.hasEffect(value) {
		return
	}
	if !w.TypeOf(value).IsConstructible() {
		panic(syntax.Errorf(value.Span, effectInHead))
	}
	ignore := w.helper("ignore", w.TypeOf(value).String(), func(name string) {
		w.print("fn ", name, "(value: ", w.TypeOf(value), ") {}\n")
	})
	w.print(ignore, "(", value, ")")
}

// isRefusedMember says that naga takes a name for a keyword even after a dot.
func (m *Module) isRefusedMember(n *syntax.Name) bool {
	return isWgpuWord(n.Text) || m.Predeclared(n) != nil && m.Predeclared(n).IsType()
}

// endsInComma says whether there is a comma before the last character, spaces aside.
func endsInComma(list string) bool {
	return strings.HasSuffix(strings.TrimSpace(list[:len(list)-1]), ",")
}

func (m *Module) dereferenced(n *syntax.Node) any {
	if m.TypeOf(n).Kind == types.Pointer {
		return []any{"(*", n, ")"}
	}
	return n
}

func (w *writer) plainVariable(n *syntax.Node) {
	name := n.Child(syntax.DeclaredName)
	w.varKeyword(w.SymbolOf(n))
	w.node(name)
	if name.Next != nil {
		w.print(" = ", name.Next)
	}
	w.write(w.terminator(n))
}

// varKeyword writes a var's declaration up to its name.
func (w *writer) varKeyword(s *check.Symbol) {
	w.attributes(s.Decl)
	switch s.Space {
	case types.FunctionSpace:
		w.write("var ")
	case types.StorageSpace:
		w.print("var<storage, ", s.Access.String(), "> ")
	default:
		w.print("var<", s.Space.String(), "> ")
	}
}

// zeroLoopVariables spells out the zero. The runtimes set it only once, when the function starts.
func zeroLoopVariables(w *writer, _ Target) rule {
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.DeclaredName || w.SymbolOf(n) == nil || !w.loopVariables[w.SymbolOf(n)] {
			return false
		}
		w.children(n)
		w.print(" = ", n.First, "()")
		return true
	}
}

// repeatAlignment gives a member the @align that it inherits, which naga forgets outside the inner struct.
func repeatAlignment(w *writer, _ Target) rule {
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.Field || n.Attribute("align") != nil {
			return false
		}
		if t := w.TypeOf(n.Child(syntax.DeclaredName).First); t.Has(types.Overaligned) {
			w.print("@align(", t.Align(), ") ")
		}
		return false
	}
}

// hasEffect says whether evaluating an expression calls something that has an effect.
func (m *Module) hasEffect(expression *syntax.Node) (found bool) {
	expression.Walk(func(n *syntax.Node) bool {
		if n.Kind == syntax.CallExpr {
			f, b := m.FunctionOf(n), m.BuiltinOf(n)
			found = found || f != nil && f.HasEffect || b != nil && (b.HasEffect || b.IsConvergent)
		}
		return !found
	})
	return found
}

// assignTwice writes an assignment whose new form names the target more than once. If the
// target's indices have effects, they are evaluated first.
func (w *writer) assignTwice(statement *syntax.Node, parts []any) {
	if !w.hasEffect(statement.First) {
		w.print(parts, w.terminator(statement))
		return
	}
	if w.terminator(statement) == "" {
		panic(syntax.Errorf(statement.Span, effectInHead))
	}
	var indices []*syntax.Node
	for n := statement.First; n.Kind != syntax.IdentExpr; n = n.First {
		if n.Kind == syntax.IndexExpr && !w.IsConstant(n.Second()) {
			indices = append(indices, n.Second())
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
func newValue(statement *syntax.Node) []any {
	switch {
	case statement.Kind == syntax.IncrementStmt:
		return []any{statement.First, " ", statement.Op.String(), " 1"}
	case statement.Op == syntax.Assign:
		return []any{statement.Second()}
	}
	return []any{statement.First, " ", statement.Op.String(), " (", statement.Second(), ")"}
}

// mayChangeTarget says whether evaluating the right side of an assignment may write to its left.
func (m *Module) mayChangeTarget(assignment *syntax.Node) (found bool) {
	target := m.RootOf(assignment.First)
	if target == nil || target.Global != nil {
		return m.hasEffect(assignment.Second())
	}
	// A callee can reach a local only through a pointer, and what a parameter points at may be global.
	assignment.Second().Walk(func(n *syntax.Node) bool {
		found = found || m.TypeOf(n) != nil && m.TypeOf(n).Kind == types.Pointer && m.RootOf(n) == target
		return !found
	})
	return found || target.Kind == check.ParameterSymbol && target.Type.Space != types.FunctionSpace && m.hasEffect(assignment.Second())
}

// expandCompounds turns x += f() into x = x + f(), since naga reads x after the call.
func expandCompounds(w *writer, _ Target) rule {
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.AssignStmt || n.Op == syntax.Assign || !w.mayChangeTarget(n) {
			return false
		}
		w.assignTwice(n, []any{n.First, " = ", newValue(n)})
		return true
	}
}

// assignWholeVectors turns v.zy = e into v = set_components(e, v).
func assignWholeVectors(w *writer, _ Target) rule {
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.AssignStmt && n.Kind != syntax.IncrementStmt || w.SwizzledVector(n.First) == nil {
			return false
		}
		vector, stored := w.SwizzledVector(n.First), newValue(n)
		whole := []any{vector}
		if w.TypeOf(vector).Kind == types.Pointer {
			whole = []any{"*", vector}
		}
		for part := n.First.WithoutParens(); ; part = part.First.WithoutParens() {
			if part.First == vector {
				stored = w.setComponents(part, stored, whole)
				break
			}
			stored = w.setComponents(part, stored, []any{part.First})
		}
		w.assignTwice(n, []any{whole, " = ", stored})
		return true
	}
}

// setComponents is an expression for a vector with the components that part names replaced.
func (w *writer) setComponents(part *syntax.Node, components, vector []any) []any {
	t, parameter := types.Pointee(w.TypeOf(part.First)), ""
	var body, index []any
	switch {
	case part.Kind == syntax.IndexExpr:
		parameter, index = ", i: u32", []any{", u32(", part.Second(), ")"}
		body = []any{"    changed[i] = part;\n"}
	case len(part.Name.Text) == 1:
		body = []any{"    changed.", part.Name.Text, " = part;\n"}
	default:
		for i, letter := range part.Name.Text {
			body = append(body, "    changed.", string(letter), " = part[", i, "];\n")
		}
	}
	key := t.String()
	if part.Kind == syntax.MemberExpr {
		key += part.Name.Text
	}
	set := w.helper("set_components", key, func(name string) {
		w.print("fn ", name, "(part: ", w.TypeOf(part), ", whole: ", t, parameter, ") -> ", t, " {\n",
			"    var changed = whole;\n", body, "    return changed;\n}\n")
	})
	return []any{set, "(", components, ", ", vector, index, ")"}
}

// isWgpuWord says that wgpu predeclares or reserves a name that WGSL leaves to the shader.
func isWgpuWord(word string) bool {
	switch word {
	case "f64", "i64", "u64", "ray_query", "acceleration_structure", "RayDesc", "RayIntersection", "bitcast", "binding_array",
		"signed", "handle", "inout", "CompileShader", "ComputeShader", "DomainShader", "GeometryShader", "Hullshader":
		return true
	}
	return strings.HasPrefix(word, "RAY_")
}
