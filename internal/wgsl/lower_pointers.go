package wgsl

import (
	"fmt"
	"slices"
	"strings"
)

// inlinePointers leaves no pointers but those to a whole local variable. A pointer never changes,
// so it is a fixed path into one variable plus some indices. The indices are kept or passed in its
// place, and a function is copied for each path that it is given.
func inlinePointers(w *writer, _ Target) rule {
	p := &pointerInliner{writer: w, paths: map[*symbol]path{}}
	return p.rewrite
}

// A path names a place in a variable.
type path struct {
	root    string
	local   *Type  // the root's type, if it is local and so must be passed too
	steps   string // as in "[#].weights[#]"
	indices []any
}

func (p path) reference() []any {
	parts := []any{p.root}
	for i, piece := range strings.Split(p.steps, "#") {
		if i > 0 {
			parts = append(parts, p.indices[i-1])
		}
		parts = append(parts, piece)
	}
	return parts
}

type pointerInliner struct {
	*writer
	paths map[*symbol]path
}

func isPointer(t *Type) bool { return t != nil && t.Kind == Pointer }

func takesPointer(f *symbol) bool {
	return f != nil && slices.ContainsFunc(f.parameters, func(p *symbol) bool { return isPointer(p.typ) })
}

func (p *pointerInliner) rewrite(n *node) bool {
	switch {
	case n.kind == nFunction:
		return takesPointer(n.sym)
	case n.kind == nValue && isPointer(n.sym.typ):
		p.let(n)
	case n.kind == nUnary && n.op == tStar:
		p.print(p.pathOf(n.first).reference())
	case isLocal(n) && isPointer(n.sym.typ):
		p.print("(&", p.paths[n.sym].reference(), ")")
	case takesPointer(n.function()):
		p.call(n)
	default:
		return false
	}
	return true
}

// pathOf resolves a pointer or a reference.
func (p *pointerInliner) pathOf(n *node) path {
	switch {
	case n.kind != nIdent:
	case n.sym.global != nil:
		return path{root: p.name(n.sym)}
	case n.sym.kind == varSymbol:
		return path{root: p.name(n.sym), local: n.sym.typ}
	default:
		return p.paths[n.sym]
	}
	target := p.pathOf(n.first)
	switch n.kind {
	case nMember:
		target.steps += "." + n.name.text
	case nIndex:
		target.steps += "[#]"
		target.indices = append(slices.Clip(target.indices), []any{"u32(", n.second(), ")"})
	}
	return target
}

func (p *pointerInliner) let(n *node) {
	target, name := p.pathOf(n.child(nName).next), p.name(n.sym)
	if len(target.indices) > 0 {
		p.print("let ", name, " = array(", separated(target.indices), ")", p.terminator(n))
	}
	target.indices = make([]any, len(target.indices))
	for i := range target.indices {
		target.indices[i] = []any{name, "[", i, "]"}
	}
	p.paths[n.sym] = target
}

func (p *pointerInliner) call(n *node) {
	var arguments []any
	var targets []path
	var key strings.Builder
	for arg := range n.second().onwards() {
		if !isPointer(arg.typ) {
			arguments = append(arguments, arg)
			continue
		}
		target := p.pathOf(arg)
		if target.local != nil {
			arguments, target.root = append(arguments, "&"+target.root), ""
		}
		arguments, targets = append(arguments, target.indices...), append(targets, target)
		fmt.Fprintln(&key, target.root, target.local, target.steps)
	}
	f := n.function()
	name := p.helper(p.name(f), key.String(), func(name string) { p.specialize(f, name, targets) })
	p.print(name, "(", separated(arguments), ")")
}

func (p *pointerInliner) specialize(f *symbol, name string, targets []path) {
	var parameters []any
	for _, parameter := range f.parameters {
		if !isPointer(parameter.typ) {
			parameters = append(parameters, parameter.decl)
			continue
		}
		target := targets[0]
		if target.local != nil {
			target.root = "(*" + p.name(parameter) + ")"
			parameters = append(parameters, []any{p.name(parameter), ": ptr<function, ", target.local, ">"})
		}
		target.indices = make([]any, len(target.indices))
		for i := range target.indices {
			target.indices[i] = p.fresh(parameter.name.text + "_index")
			parameters = append(parameters, []any{target.indices[i], ": u32"})
		}
		p.paths[parameter], targets = target, targets[1:]
	}
	p.attributes(f.decl)
	p.print("fn ", name, "(", separated(parameters), ") ")
	if result := f.decl.child(nResult); result != nil {
		p.print("-> ", result, " ")
	}
	p.print(f.decl.child(nBlock), "\n")
}
