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
	*checker
	known map[*Symbol]accesses
	work  int
}

func (c *checker) aliases() {
	a := aliasAnalysis{checker: c, known: map[*Symbol]accesses{}}
	for _, call := range c.pointerCalls {
		a.call(call)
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

func (a *aliasAnalysis) call(n *syntax.Node) {
	f := a.FunctionOf(n)
	inside, passed := a.accessesOf(f), accesses{}
	for i, arg := 0, n.Second(); arg != nil; i, arg = i+1, arg.Next {
		root, access := a.RootOf(arg), inside[f.Parameters[i]]
		if a.TypeOf(arg).Kind != types.Pointer || root == nil || access == 0 {
			continue
		}
		if other := passed[root] | inside[root]; other != 0 && (other|access)&types.Writable != 0 {
			a.errorf(arg, "%s writes to %s and can reach it in two ways, this pointer being one", f.Name.Text, root.Name.Text)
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
		case n.Kind == syntax.AssignStmt || n.Kind == syntax.IncrementStmt:
			add(a.RootOf(n.First), types.Writable)
		case a.FunctionOf(n) != nil:
			a.inherit(n, add)
		case n.Kind != syntax.CallExpr || a.BuiltinOf(n) == nil || n.Second() == nil:
		case strings.HasSuffix(a.BuiltinOf(n).Name, "Load"):
			add(a.RootOf(n.Second()), types.Readable)
		case strings.HasPrefix(a.BuiltinOf(n).Name, "atomic"):
			add(a.RootOf(n.Second()), types.ReadWrite)
		}
		return true
	})
	return found
}

// inherit passes what a called function does on to its caller.
func (a *aliasAnalysis) inherit(call *syntax.Node, add func(*Symbol, types.AccessMode)) {
	f := a.FunctionOf(call)
	inside := a.accessesOf(f)
	// Past this much work the rest is left to the driver, which can only miss an error.
	if a.work += len(inside); a.work > syntax.MaxTokens {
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
