package wgsl

import (
	"cmp"
	"slices"
	"strings"
)

// reflect fills in the module's public fields, and checks what depends on a whole entry point.
func (c *checker) reflect() {
	m, work := c.m, 0
	ids := map[int]string{}
	for _, s := range m.globals {
		switch {
		case s.binding != nil:
			m.Bindings = append(m.Bindings, s.binding)
		case s.decl.kind == nStruct:
			m.Structs = append(m.Structs, s.typ)
		case s.kind == overrideSymbol:
			m.Overrides = append(m.Overrides, c.reflectOverride(s, ids))
		case s.entry != nil:
			m.EntryPoints = append(m.EntryPoints, s.entry)
			used := reachable(s)
			c.reflectEntry(s.entry, used)
			if work += len(used); work > maxTokens {
				panic(errorAt(s.offset, "the entry points use more than %d declarations between them", maxTokens))
			}
		}
	}
}

func (c *checker) reflectOverride(s *symbol, ids map[int]string) *Override {
	const highestID = 65535
	o := &Override{Name: s.name.text, Offset: int(s.offset), ID: -1, Type: s.typ, HasDefault: s.decl.child(nName).next != nil}
	a := s.decl.attribute("id")
	if a == nil {
		return o
	}
	c.current = s
	switch o.ID = c.attributeNumber(a, 0); {
	case o.ID > highestID:
		c.errorf(a, "@id must be at most %d", highestID)
	case o.ID >= 0 && ids[o.ID] != "":
		c.errorf(a, "%s and %s both have @id(%d)", ids[o.ID], o.Name, o.ID)
	}
	ids[o.ID] = o.Name
	return o
}

// reachable is the roots and every global that they use, in the order of the source.
func reachable(roots ...*symbol) []*symbol {
	found := slices.Clone(roots)
	seen := make(map[*symbol]bool, 32)
	for _, s := range roots {
		seen[s] = true
	}
	for i := 0; i < len(found); i++ {
		for _, s := range found[i].uses {
			if !seen[s] {
				seen[s] = true
				found = append(found, s)
			}
		}
	}
	slices.SortFunc(found, func(a, b *symbol) int { return cmp.Compare(a.index, b.index) })
	return found
}

// workgroupBytes is what a workgroup variable counts for against a device's limit.
func workgroupBytes(size int) int { return roundUp(size, 16) }

func (c *checker) reflectEntry(entry *EntryPoint, used []*symbol) {
	for _, s := range used {
		if s.binding != nil {
			entry.Bindings = append(entry.Bindings, s.binding)
		}
		if s.space == workgroupSpace {
			entry.WorkgroupMemory += workgroupBytes(s.typ.size)
		}
		for _, limit := range s.limits {
			if limit.allowed&stageNamed(entry.Stage) == 0 {
				c.report(errorAt(limit.offset, "%s can't be used by the %s entry point %s", limit.what, entry.Stage, entry.Name))
			}
		}
	}
	bySlot := func(a, b *Binding) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Index, b.Index)) }
	slices.SortStableFunc(entry.Bindings, bySlot)
	for i := 1; i < len(entry.Bindings); i++ {
		if a, b := entry.Bindings[i-1], entry.Bindings[i]; bySlot(a, b) == 0 && min(a.Group, a.Index) >= 0 {
			c.report(errorAt(int32(b.Offset), "%s uses both %s and %s, which are both at @group(%d) @binding(%d)",
				entry.Name, a.Name, b.Name, a.Group, a.Index))
		}
	}
	if len(c.errors) == 0 {
		entry.SeesGrid = seesGrid(entry.symbol)
	}
}

func seesGrid(entry *symbol) bool {
	var hasCount, hasRow bool
	for _, p := range entry.parameters {
		for field, builtin := range builtinsOf(p) {
			switch builtin {
			case "global_invocation_index", "workgroup_index":
				if mayRead(entry, p, field) {
					return true
				}
			case "num_workgroups":
				hasCount = mayRead(entry, p, field)
			case "global_invocation_id", "workgroup_id":
				hasRow = hasRow || mayRead(entry, p, field, "y")
			}
		}
	}
	return hasCount && hasRow
}

// builtinsOf maps each field of a parameter to its built-in value. The parameter itself is field "".
func builtinsOf(p *symbol) map[string]string {
	builtins := map[string]string{}
	if a := p.decl.attribute("builtin"); a != nil {
		builtins[""] = a.first.name.text
	}
	for _, f := range p.typ.Fields {
		builtins[f.Name] = f.io.builtin
	}
	return builtins
}

// mayRead says whether a function may read a part of its parameter. Only "y" is a component.
func mayRead(f, parameter *symbol, path ...string) bool {
	if path[0] == "" {
		path = path[1:]
	}
	r := readSearch{tracked: map[*symbol][]string{parameter: path}}
	r.function(f)
	return r.found
}

// A readSearch follows a value through lets and calls, looking for a read of one part of it.
type readSearch struct {
	tracked map[*symbol][]string // the path from each holder of the value to the part
	found   bool
}

func (r *readSearch) function(f *symbol) { r.children(f.decl.child(nBlock)) }

func (r *readSearch) children(n *node) {
	for child, i := n.first, 0; child != nil && !r.found; child, i = child.next, i+1 {
		path, holdsPart := r.follow(child)
		switch callee := n.function(); {
		case !holdsPart || n.kind == nPhony:
		case len(path) == 0:
			r.found = true
		case n.kind == nValue && n.op == tLet:
			r.tracked[n.sym] = path
		case callee != nil:
			if known, isTracked := r.tracked[callee.parameters[i-1]]; !isTracked || len(known) != len(path) {
				r.tracked[callee.parameters[i-1]] = path
				r.function(callee)
			}
		default:
			r.found = true
		}
	}
}

// follow says whether an expression is the part or holds it, and gives the rest of the path.
func (r *readSearch) follow(n *node) (path []string, holdsPart bool) {
	switch n.kind {
	case nIdent:
		path, holdsPart = r.tracked[n.sym]
		return path, holdsPart
	case nParen:
		return r.follow(n.first)
	case nMember, nIndex:
		if n.kind == nIndex {
			_, inIndex := r.follow(n.second())
			r.found = r.found || inIndex
		}
		if path, holdsPart = r.follow(n.first); !holdsPart || len(path) == 0 {
			return path, holdsPart
		}
		if n.first.typ.Kind == Struct {
			return path[1:], n.name.text == path[0]
		}
		if n.kind == nMember {
			return nil, strings.ContainsAny(n.name.text, "yg")
		}
		return nil, n.second().val == nil || n.second().val.i == 1
	}
	r.children(n)
	return nil, false
}
