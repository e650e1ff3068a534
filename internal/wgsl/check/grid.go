package check

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// seesGrid works out EntryPoint.SeesGrid.
func (m *Module) seesGrid(entry *Symbol) bool {
	var hasCount, hasRow bool
	for _, p := range entry.Parameters {
		for field, builtin := range m.builtinsOf(p) {
			switch builtin {
			case "global_invocation_index", "workgroup_index":
				if m.mayRead(entry, p, field) {
					return true
				}
			case "num_workgroups":
				hasCount = m.mayRead(entry, p, field)
			case "global_invocation_id", "workgroup_id":
				hasRow = hasRow || m.mayRead(entry, p, field, "y")
			}
		}
	}
	return hasCount && hasRow
}

// builtinsOf maps each field of a parameter to its built-in value. The parameter itself is field "".
func (m *Module) builtinsOf(p *Symbol) map[string]string {
	builtins := map[string]string{}
	if a := p.Decl.Attribute("builtin"); a != nil {
		builtins[""] = a.First.Name.Text
	}
	for _, f := range m.FieldPorts(p.Type) {
		builtins[f.Name] = f.Builtin
	}
	return builtins
}

// mayRead reports whether a function may read a part of its parameter. The path names a member, which may be
// empty, and then perhaps the component "y".
func (m *Module) mayRead(f, parameter *Symbol, path ...string) bool {
	if path[0] == "" {
		path = path[1:]
	}
	r := readSearch{Module: m, tracked: map[*Symbol][]string{parameter: path}}
	r.function(f)
	return r.found
}

// A readSearch follows a value through lets and calls, looking for a read of one part of it.
type readSearch struct {
	*Module
	tracked map[*Symbol][]string // the path from each holder of the value to the part
	found   bool
}

func (r *readSearch) function(f *Symbol) { r.children(f.Decl.Child(syntax.Block)) }

func (r *readSearch) children(n *syntax.Node) {
	for child, i := n.First, 0; child != nil && !r.found; child, i = child.Next, i+1 {
		path, holdsPart := r.follow(child)
		switch callee := r.FunctionOf(n); {
		case !holdsPart || n.Kind == syntax.PhonyStmt:
		case len(path) == 0:
			r.found = true
		case n.Kind == syntax.ValueDecl && n.Op == syntax.Let:
			r.tracked[r.SymbolOf(n)] = path
		case callee != nil:
			if known, isTracked := r.tracked[callee.Parameters[i-1]]; !isTracked || len(known) != len(path) {
				r.tracked[callee.Parameters[i-1]] = path
				r.function(callee)
			}
		default:
			r.found = true
		}
	}
}

// follow reports whether an expression is the part that is sought, or holds it, and gives the rest of the path to
// it.
func (r *readSearch) follow(n *syntax.Node) (path []string, holdsPart bool) {
	switch n.Kind {
	case syntax.IdentExpr:
		path, holdsPart = r.tracked[r.SymbolOf(n)]
		return path, holdsPart
	case syntax.ParenExpr:
		return r.follow(n.First)
	case syntax.MemberExpr, syntax.IndexExpr:
		if n.Kind == syntax.IndexExpr {
			_, inIndex := r.follow(n.Second())
			r.found = r.found || inIndex
		}
		if path, holdsPart = r.follow(n.First); !holdsPart || len(path) == 0 {
			return path, holdsPart
		}
		if r.TypeOf(n.First).Kind == types.Struct {
			return path[1:], n.Name.Text == path[0]
		}
		if n.Kind == syntax.MemberExpr {
			return nil, strings.ContainsAny(n.Name.Text, "yg")
		}
		return nil, r.ValueOf(n.Second()) == nil || r.ValueOf(n.Second()).Int == 1
	}
	r.children(n)
	return nil, false
}
