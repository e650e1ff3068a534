package check

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// accesses says how a function, with all that it calls, uses globals and its pointer parameters.
type accesses map[*Symbol]types.AccessMode

// aliasAnalysis finds calls that let a function reach one variable by two names and write to it.
type aliasAnalysis struct {
	*Module
	known map[*Symbol]accesses
	work  int
	// isIncomplete says that some accesses may have been missed.
	isIncomplete bool
}

func (c *checker) aliases() {
	a := aliasAnalysis{Module: c.Module, known: map[*Symbol]accesses{}}
	for _, call := range c.pointerCalls {
		a.checkCall(c, call)
	}
}

// RootOf is the var or the pointer parameter that a reference or pointer comes from, or nil.
func (m *Module) RootOf(n *syntax.Node) *Symbol {
	for n.Kind == syntax.ParenExpr || n.Kind == syntax.UnaryExpr || n.Kind == syntax.IndexExpr || n.Kind == syntax.MemberExpr {
		n = n.First
	}
	if m.SymbolOf(n) != nil && m.SymbolOf(n).Kind == LetSymbol {
		return m.SymbolOf(n).Root
	}
	return m.SymbolOf(n)
}

func (a *aliasAnalysis) checkCall(c *checker, n *syntax.Node) {
	f := a.FunctionOf(n)
	inside, passed := a.accessesOf(f), accesses{}
	for i, arg := 0, n.Second(); arg != nil; i, arg = i+1, arg.Next {
		root, access := a.RootOf(arg), inside[f.Parameters[i]]
		if a.TypeOf(arg).Kind != types.Pointer || root == nil || access == 0 {
			continue
		}
		if other := passed[root] | inside[root]; other != 0 && (other|access)&types.Writable != 0 {
			c.errorf(arg, "%s writes to %s and can reach it in two ways, this pointer being one", f.Name.Text, root.Name.Text)
		}
		passed[root] |= access
	}
}

func (a *aliasAnalysis) accessesOf(f *Symbol) accesses {
	if found, isKnown := a.known[f]; isKnown {
		return found
	}
	found := accesses{}
	a.known[f] = found
	add := func(s *Symbol, access types.AccessMode) {
		if s != nil && (s.Global != nil || s.Kind == ParameterSymbol) {
			found[s] |= access
		}
	}
	f.Decl.Child(syntax.Block).Walk(func(n *syntax.Node) bool {
		switch {
		case a.Of(n).IsLoaded:
			add(a.RootOf(n), types.Readable)
		case n.Kind == syntax.AssignStmt && n.Op == syntax.Assign:
			add(a.RootOf(n.First), types.Writable)
		case n.Kind == syntax.AssignStmt || n.Kind == syntax.IncrementStmt:
			add(a.RootOf(n.First), types.ReadWrite)
		case n.Kind == syntax.MemberExpr && !a.IsReference(n) && a.isPointer(n.First):
			// A swizzle of several letters reads the vector that the pointer points at.
			add(a.RootOf(n.First), types.Readable)
		case a.FunctionOf(n) != nil:
			a.inherit(n, add)
		case n.Kind != syntax.CallExpr || n.Second() == nil:
		case a.BuiltinOf(n) != nil:
			add(a.RootOf(n.Second()), builtinAccess(a.BuiltinOf(n)))
		case a.TypeOf(n) == types.UnknownType:
			// Nothing is known of what a vendor's function does with its arguments.
			a.isIncomplete = true
		}
		return true
	})
	return found
}

// inherit passes what a called function does on to its caller.
func (a *aliasAnalysis) inherit(call *syntax.Node, add func(*Symbol, types.AccessMode)) {
	f := a.FunctionOf(call)
	inside := a.accessesOf(f)
	// Past this much work the analysis gives up. It may then miss an error, but never reports a false one.
	if a.work += len(inside); a.work > syntax.MaxTokens {
		a.isIncomplete = true
		return
	}
	for s, access := range inside {
		if s.Global != nil {
			add(s, access)
		}
	}
	for i, arg := 0, call.Second(); arg != nil; i, arg = i+1, arg.Next {
		if a.TypeOf(arg).Kind == types.Pointer {
			add(a.RootOf(arg), inside[f.Parameters[i]])
		}
	}
}

func (m *Module) isPointer(n *syntax.Node) bool {
	return m.TypeOf(n) != nil && m.TypeOf(n).Kind == types.Pointer
}

// builtinAccess says what a built-in function does to the memory that its first argument points at.
func builtinAccess(b *Builtin) types.AccessMode {
	switch {
	case strings.HasSuffix(b.Name, "Load"):
		return types.Readable
	case strings.HasSuffix(b.Name, "Store"):
		return types.Writable
	case strings.HasPrefix(b.Name, "atomic"):
		return types.ReadWrite
	}
	return 0
}

// Access reports whether the entry point, with all that it calls, may load from a binding and whether
// it may store to it. Taking an array's length is neither, and passing a texture to a function counts
// as a load. Where the checker can't tell, it reports all that the binding's declaration allows.
func (e *EntryPoint) Access(b *Binding) (loads, stores bool) {
	access := e.accesses()[b]
	return access&types.Readable != 0, access&types.Writable != 0 && b.Writable
}

func (m *Module) bindingAccesses(e *EntryPoint) map[*Binding]types.AccessMode {
	a := aliasAnalysis{Module: m, known: map[*Symbol]accesses{}}
	found, byBinding := a.accessesOf(e.Symbol), make(map[*Binding]types.AccessMode, len(e.Bindings))
	for _, b := range e.Bindings {
		// A texture can reach textureStore through parameters and lets, which the analysis doesn't follow.
		byBinding[b] = found[m.Global(b.Name)] | b.Type.Access&types.Writable
		if a.isIncomplete {
			byBinding[b] = types.ReadWrite
		}
	}
	return byBinding
}
