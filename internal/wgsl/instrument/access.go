package instrument

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/lower"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Variable is a storage buffer or a workgroup variable that the entry point accesses.
type Variable struct {
	// Binding is nil in workgroup memory.
	Binding *check.Binding
	// HasUnseenWrites says that some writes to it can't be tracked, so all of it must count as written.
	HasUnseenWrites bool

	name             string
	typ              *types.Type
	index, firstSite int
	stamps
}

// An access is a load, an assignment or a call of an atomic function.
type access struct {
	node          *syntax.Node
	path          path
	variable      *Variable
	site          int
	reads, writes bool
	mayRace       bool
}

// A path leads from a variable to a part of it, by members and indices.
type path struct {
	root  *check.Symbol
	name  string
	steps []*syntax.Node
}

// pathOf resolves a reference or a pointer to shared memory.
func (p *pass) pathOf(n *syntax.Node) path {
	if n.Kind == syntax.IdentExpr {
		return path{root: p.SymbolOf(n), name: p.Name(p.SymbolOf(n))}
	}
	to := p.pathOf(n.First)
	if n.Kind == syntax.IndexExpr || n.Kind == syntax.MemberExpr {
		to.steps = append(to.steps, n)
	}
	return to
}

// reference spells a path, with these in place of its indices.
func (to path) reference(indices ...any) []any {
	parts := []any{to.name}
	for _, step := range to.steps {
		if step.Kind == syntax.MemberExpr {
			parts = append(parts, ".", step.Name.Text)
		} else {
			parts, indices = append(parts, "[", indices[0], "]"), indices[1:]
		}
	}
	return parts
}

func isShared(space types.AddressSpace) bool {
	return space == types.StorageSpace || space == types.WorkgroupSpace
}

func (p *pass) isCallOf(n *syntax.Node, prefix string) bool {
	return p.BuiltinOf(n) != nil && strings.HasPrefix(p.BuiltinOf(n).Name, prefix)
}

// accessAt returns nil unless the node is an access.
func (p *pass) accessAt(n *syntax.Node) *access {
	switch {
	case (n.Kind == syntax.AssignStmt || n.Kind == syntax.IncrementStmt) && isShared(p.Of(n.First).Space):
		return &access{node: n, path: p.pathOf(n.First), reads: n.Op != syntax.Assign, writes: true, mayRace: true}
	case p.Of(n).IsLoaded && isShared(p.Of(n).Space):
		return &access{node: n, path: p.pathOf(n), reads: true, mayRace: true}
	case p.isCallOf(n, "atomic"):
		name := p.BuiltinOf(n).Name
		// And and Or are how a thread stores its part of a word, whatever the rest holds.
		replaces := slices.Contains([]string{"atomicStore", "atomicExchange", "atomicAnd", "atomicOr"}, name)
		return &access{node: n, path: p.pathOf(n.Second()), reads: !replaces, writes: name != "atomicLoad"}
	}
	return nil
}

// findAccesses lists the variables, and gives the accesses of each consecutive sites.
func (p *pass) findAccesses() {
	if !p.options.Races && !p.options.Scratch {
		return
	}
	found, unseen := map[*check.Symbol][]*access{}, map[*check.Symbol]bool{}
	for _, s := range p.Kept() {
		s.Decl.Walk(func(n *syntax.Node) bool {
			// No function can stand for a compare-and-exchange, whose result has a type with no name.
			if p.isCallOf(n, "subgroupMatrixStore") || p.isCallOf(n, "atomicCompareExchange") {
				unseen[p.pathOf(n.Second()).root] = true
			} else if a := p.accessAt(n); a != nil {
				a.mayRace, a.reads = a.mayRace && !p.isWaived(n, "races"), a.reads && !p.isWaived(n, "scratch")
				found[a.path.root] = append(found[a.path.root], a)
			}
			return true
		})
	}
	for _, s := range p.Kept() {
		if found[s] == nil && !unseen[s] {
			continue
		}
		v := &Variable{
			Binding: s.Binding, HasUnseenWrites: unseen[s],
			name: s.Name.Text, typ: s.Type, index: len(p.Variables), firstSite: len(p.sites) + 1,
		}
		p.Variables = append(p.Variables, v)
		for _, a := range found[s] {
			a.variable, a.site = v, p.addSite(a.node, site{kind: accessSite, variable: v, writes: a.writes})
			p.accesses[a.node] = a
		}
	}
}

// trackAccess moves an access into a function that tracks it and then does it. A write is thus
// tracked after its value is known, which may have taken barriers.
func (p *pass) trackAccess(n *syntax.Node) bool {
	a := p.accesses[n]
	if a == nil || !a.mayRace && !p.mayBeScratch(a.variable) {
		return false
	}
	var arguments, indices, values, parameters []any
	add := func(names *[]any, argument any, t *types.Type) {
		name := p.Local(fmt.Sprint("argument", len(arguments)))
		arguments, *names, parameters = append(arguments, argument), append(*names, name), append(parameters, name, ": ", t, ", ")
	}
	for _, step := range a.path.steps {
		if step.Kind == syntax.IndexExpr {
			add(&indices, []any{"u32(", step.Second(), ")"}, types.U32Type)
		}
	}
	place := a.path.reference(indices...)
	result, lead := p.result(n)
	var statement []any
	switch n.Kind {
	case syntax.AssignStmt:
		add(&values, n.Second(), p.Concrete(n.Second()))
		statement = []any{place, " ", operator(n), "= ", values}
	case syntax.IncrementStmt:
		statement = []any{place, operator(n), operator(n)}
	case syntax.CallExpr:
		for value := range n.Second().Next.Onwards() {
			add(&values, value, p.Concrete(value))
		}
		statement = []any{lead, p.BuiltinOf(n).Name, "(", lower.Separated(append([]any{[]any{"&", place}}, values...)...), ")"}
	default:
		statement = []any{lead, place}
	}
	key := fmt.Sprint(a.mayRace, a.reads, parameters, statement)
	name := p.Helper("checked_"+a.variable.name, key, func(name string) {
		p.Print("fn ", name, "(", parameters, p.Local("site"), ": u32)", result, " {\n", p.track(a, indices), "    ", statement, ";\n}\n")
	})
	p.Print(name, "(", lower.Separated(append(arguments, a.site)...), ")")
	if !n.IsExpression() {
		p.Print(p.Terminator(n))
	}
	return true
}

func operator(statement *syntax.Node) string {
	if statement.Op == syntax.Assign {
		return ""
	}
	return statement.Op.String()
}

// A part is some memory in a variable: its type, and expressions for its first cell and its offset in bytes.
type part struct {
	typ          *types.Type
	cell, offset any
}

func (whole part) member(i int) part {
	return part{whole.typ.Part(i), []any{whole.cell, " + ", cellsBefore(whole.typ, i)}, []any{whole.offset, " + ", types.PartOffset(whole.typ, i)}}
}

func (whole part) element(index any) part {
	t := whole.typ
	return part{t.Elem, []any{whole.cell, " + ", index, " * ", cellsBefore(t, 1)}, []any{whole.offset, " + ", index, " * ", t.Stride()}}
}

// track returns the statements that track an access, unless it is out of bounds.
func (p *pass) track(a *access, indices []any) []any {
	at, inside := part{a.variable.typ, 0, 0}, []any{"true"}
	for i, step := range a.path.steps {
		switch t := at.typ; {
		case step.Kind == syntax.IndexExpr:
			var length any = t.Count
			if t.Count == 0 {
				length = []any{"arrayLength(&", path{name: a.path.name, steps: a.path.steps[:i]}.reference(), ")"}
			}
			inside = append(inside, " & (", indices[0], " < ", length, ")")
			at, indices = at.element(indices[0]), indices[1:]
		case t.Kind == types.Vector:
			at = at.member(types.ComponentIndex(step.Name.Text, 0))
		default:
			at = at.member(t.Field(step.Name.Text))
		}
	}
	return []any{"    if ", inside, " {\n", p.trackCells(a, at, 0), "    }\n"}
}

// trackCells tracks each scalar and vector of a part.
func (p *pass) trackCells(a *access, at part, depth int) (statements []any) {
	// Some devices limit the turns that loops take, so only long arrays get one.
	const mostUnrolled = 16
	switch t := at.typ; {
	case isCell(t):
		return []any{p.trackScratch(a, at), p.trackRace(a, at)}
	case t.Kind == types.Array && cells(t) > mostUnrolled:
		i := p.Local(fmt.Sprint("element", depth))
		return []any{"        for (var ", i, " = 0u; ", i, " < ", t.Count, "; ", i, "++) {\n", p.trackCells(a, at.element(i), depth+1), "        }\n"}
	}
	for i := range at.typ.Parts() {
		statements = append(statements, p.trackCells(a, at.member(i), depth))
	}
	return statements
}
