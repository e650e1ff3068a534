package check

import (
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// DeclaredNameOf finds where the name in an identifier or a member access is declared, and returns
// that syntax.DeclaredName node. A declared name gives itself. The result is nil for a name that is
// predeclared or undeclared, for a component of a vector, and for any other kind of node.
func (m *Module) DeclaredNameOf(n *syntax.Node) *syntax.Node {
	switch {
	case n.Kind == syntax.DeclaredName:
		return n
	case n.Kind == syntax.IdentExpr && m.SymbolOf(n) != nil:
		return m.SymbolOf(n).Decl.Child(syntax.DeclaredName)
	case n.Kind == syntax.MemberExpr && m.TypeOf(n.First) != nil:
		t := types.Pointee(m.TypeOf(n.First))
		if ports, i := m.FieldPorts(t), t.Field(n.Name.Text); i >= 0 && i < len(ports) {
			return ports[i].decl.Child(syntax.DeclaredName)
		}
	}
	return nil
}

// InScope lists the declarations that a name at an offset could refer to: the locals and parameters,
// innermost first, and then the globals. It leaves out those that another hides, and the predeclared
// names.
func (m *Module) InScope(offset int) []*Symbol {
	var visible []*Symbol
	seen := map[*syntax.Name]bool{}
	add := func(s *Symbol) {
		if s != nil && s.Name != nil && s.Name.Text != "" && !seen[s.Name] {
			seen[s.Name], visible = true, append(visible, s)
		}
	}
	isInBody := false
	for _, n := range slices.Backward(m.Path(offset)) {
		// A cursor before the opening brace of a block, or after its closing one, is outside it.
		if n.Kind == syntax.Module || int(n.Start) == offset || int(n.End) == offset && !m.IsDamaged(syntax.Point(n.End)) {
			continue
		}
		isInBody = isInBody || n.Kind == syntax.Block
		for child := range n.Children() {
			if child.Kind == syntax.ValueDecl && m.isDeclaredBy(child, offset) || child.Kind == syntax.Parameter && isInBody {
				add(m.SymbolOf(child))
			}
		}
	}
	for _, s := range m.Globals {
		add(s)
	}
	return visible
}

// isDeclaredBy reports whether an offset is past the semicolon of a local declaration. In the head
// of a for, that semicolon is not a part of the declaration's own range.
func (m *Module) isDeclaredBy(decl *syntax.Node, offset int) bool {
	return int(decl.End) < offset || int(decl.End) == offset && m.Source[offset-1] == ';'
}
