package wgsl

import "strings"

// accesses says how a function, with all that it calls, uses globals and its pointer parameters.
type accesses map[*symbol]accessMode

// aliasAnalysis finds calls that let a function reach one variable by two names and write to it.
type aliasAnalysis struct {
	*checker
	known map[*symbol]accesses
	work  int
}

func (c *checker) aliases() {
	a := aliasAnalysis{checker: c, known: map[*symbol]accesses{}}
	for _, call := range c.pointerCalls {
		a.call(call)
	}
}

// rootOf is the var or the pointer parameter that a reference or pointer comes from, or nil.
func rootOf(n *node) *symbol {
	for n.kind == nParen || n.kind == nUnary || n.kind == nIndex || n.kind == nMember {
		n = n.first
	}
	if n.sym != nil && n.sym.kind == letSymbol {
		return n.sym.root
	}
	return n.sym
}

func (a *aliasAnalysis) call(n *node) {
	f := n.function()
	inside, passed := a.accessesOf(f), accesses{}
	for i, arg := 0, n.second(); arg != nil; i, arg = i+1, arg.next {
		root, access := rootOf(arg), inside[f.parameters[i]]
		if arg.typ.Kind != Pointer || root == nil || access == 0 {
			continue
		}
		if other := passed[root] | inside[root]; other != 0 && (other|access)&writable != 0 {
			a.errorf(arg, "%s writes to %s and can reach it in two ways, this pointer being one", f.name.text, root.name.text)
		}
		passed[root] |= access
	}
}

func (a *aliasAnalysis) accessesOf(f *symbol) accesses {
	if found, isKnown := a.known[f]; isKnown {
		return found
	}
	found := accesses{}
	a.known[f] = found
	add := func(s *symbol, access accessMode) {
		if s != nil && (s.global != nil || s.kind == parameterSymbol) {
			found[s] |= access
		}
	}
	f.decl.child(nBlock).walk(func(n *node) bool {
		switch {
		case n.isLoaded:
			add(rootOf(n), readable)
		case n.kind == nAssign || n.kind == nIncrement:
			add(rootOf(n.first), writable)
		case n.function() != nil:
			a.inherit(n, add)
		case n.kind != nCall || n.builtin() == nil || n.second() == nil:
		case strings.HasSuffix(n.builtin().name, "Load"):
			add(rootOf(n.second()), readable)
		case strings.HasPrefix(n.builtin().name, "atomic"):
			add(rootOf(n.second()), readWrite)
		}
		return true
	})
	return found
}

// inherit passes what a called function does on to its caller.
func (a *aliasAnalysis) inherit(call *node, add func(*symbol, accessMode)) {
	f := call.function()
	inside := a.accessesOf(f)
	// Past this much work the rest is left to the driver, which can only miss a fault.
	if a.work += len(inside); a.work > maxTokens {
		return
	}
	for s, access := range inside {
		if s.global != nil {
			add(s, access)
		}
	}
	for i, arg := 0, call.second(); arg != nil; i, arg = i+1, arg.next {
		if arg.typ.Kind == Pointer {
			add(rootOf(arg), inside[f.parameters[i]])
		}
	}
}
