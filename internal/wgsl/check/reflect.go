package check

import (
	"cmp"
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// reflect fills in the module's public fields, and checks what depends on a whole entry point.
func (c *checker) reflect() {
	m, work := c.Module, 0
	ids := map[int]string{}
	for _, s := range m.Globals {
		switch {
		case s.Binding != nil:
			m.Bindings = append(m.Bindings, s.Binding)
		case s.Decl.Kind == syntax.StructDecl:
			m.Structs = append(m.Structs, s.Type)
		case s.Kind == OverrideSymbol:
			m.Overrides = append(m.Overrides, c.reflectOverride(s, ids))
		case s.Entry != nil:
			m.EntryPoints = append(m.EntryPoints, s.Entry)
			used := Reachable(s)
			c.reflectEntry(s.Entry, used)
			if work += len(used); work > syntax.MaxTokens {
				panic(syntax.Errorf(s.Span, "the entry points use more than %d declarations between them", syntax.MaxTokens))
			}
		}
	}
}

func (c *checker) reflectOverride(s *Symbol, ids map[int]string) *Override {
	const highestID = 65535
	o := &Override{Name: s.Name.Text, Offset: int(s.Start), ID: -1, Type: s.Type}
	o.HasDefault = s.Decl.Child(syntax.DeclaredName).Next != nil
	a := s.Decl.Attribute("id")
	if a == nil {
		return o
	}
	c.current = s
	defer func() { c.current = nil }()
	switch o.ID = c.attributeNumber(a, 0); {
	case o.ID > highestID:
		c.errorf(a, "@id must be at most %d", highestID)
	case o.ID >= 0 && ids[o.ID] != "":
		c.errorf(a, "%s and %s both have @id(%d)", ids[o.ID], o.Name, o.ID)
	}
	ids[o.ID] = o.Name
	return o
}

// Reachable lists the roots and every global that they use, directly or not, in the order of the source.
func Reachable(roots ...*Symbol) []*Symbol {
	found := slices.Clone(roots)
	seen := map[*Symbol]bool{}
	for _, s := range roots {
		seen[s] = true
	}
	for i := 0; i < len(found); i++ {
		for _, s := range found[i].Uses {
			if !seen[s] {
				seen[s] = true
				found = append(found, s)
			}
		}
	}
	slices.SortFunc(found, func(a, b *Symbol) int { return cmp.Compare(a.Index, b.Index) })
	return found
}

func (c *checker) reflectEntry(entry *EntryPoint, used []*Symbol) {
	m := c.Module
	entry.accesses = sync.OnceValue(func() map[*Binding]types.AccessMode { return m.bindingAccesses(entry) })
	var immediate *Symbol
	for _, s := range used {
		if s.Space == types.ImmediateSpace {
			if immediate != nil {
				c.report(syntax.Errorf(s.Span, "%s uses both %s and %s, but may use only one var<immediate>", entry.Name, immediate.Name.Text, s.Name.Text))
			}
			immediate = s
		}
		if s.Binding != nil {
			entry.Bindings = append(entry.Bindings, s.Binding)
		}
		if s.Space == types.WorkgroupSpace {
			entry.WorkgroupMemory += types.WorkgroupBytes(s.Type.Size())
		}
		for _, limit := range s.limits {
			if limit.allowed&stageNamed(entry.Stage) == 0 {
				c.report(syntax.Errorf(limit.at, "%s can't be used by the %s entry point %s", limit.what, entry.Stage, entry.Name))
			}
		}
	}
	bySlot := func(a, b *Binding) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Index, b.Index)) }
	slices.SortStableFunc(entry.Bindings, bySlot)
	for i := 1; i < len(entry.Bindings); i++ {
		if a, b := entry.Bindings[i-1], entry.Bindings[i]; bySlot(a, b) == 0 && min(a.Group, a.Index) >= 0 {
			c.report(syntax.Errorf(c.Global(b.Name).Span, "%s uses both %s and %s, which are both at @group(%d) @binding(%d)",
				entry.Name, a.Name, b.Name, a.Group, a.Index))
		}
	}
	if len(c.errors) == 0 {
		entry.SeesGrid = c.seesGrid(entry.Symbol)
	}
}

// ReachedFrom lists an entry point and every global that it uses. An empty name stands for all entry points.
func (m *Module) ReachedFrom(entry string) []*Symbol {
	var roots []*Symbol
	for _, e := range m.EntryPoints {
		if entry == "" || e.Name == entry {
			roots = append(roots, e.Symbol)
		}
	}
	return Reachable(roots...)
}
