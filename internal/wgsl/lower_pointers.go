package wgsl

import (
	"slices"
	"strconv"
	"strings"
)

// inlinePointers removes the lets and parameters that point into storage, uniform or workgroup
// memory. A pointer never changes, so it is a fixed path into one variable plus some indices. The
// indices are kept or passed in its place, and a function is copied for each path that it is given.
func inlinePointers(w *writer, _ Target) rule {
	p := &pointerInliner{writer: w, paths: map[*symbol]path{}}
	return p.rewrite
}

// A path names a place in a global variable.
type path struct {
	shape   string // as in "rows[#].weights[#]"
	indices []any
}

func (p path) reference() []any {
	var parts []any
	for i, piece := range strings.Split(p.shape, "#") {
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

func takesSharedPointer(f *symbol) bool {
	return f != nil && slices.ContainsFunc(f.parameters, func(p *symbol) bool { return isShared(p.typ) })
}

func (p *pointerInliner) rewrite(n *node) bool {
	switch {
	case n.kind == nFunction:
		return takesSharedPointer(n.sym)
	case n.kind == nValue && isShared(n.sym.typ):
		p.let(n)
	case n.kind == nUnary && n.op == tStar && isShared(n.first.typ):
		p.print(p.pathOf(n.first).reference())
	case isLocal(n) && isShared(n.sym.typ):
		p.print("(&", p.paths[n.sym].reference(), ")")
	case takesSharedPointer(n.function()):
		p.call(n)
	default:
		return false
	}
	return true
}

// pathOf resolves a pointer or a reference.
func (p *pointerInliner) pathOf(n *node) path {
	switch n.kind {
	case nIdent:
		if n.sym.global == nil {
			return p.paths[n.sym]
		}
		return path{shape: p.name(n.sym)}
	case nMember:
		base := p.pathOf(n.first)
		return path{base.shape + "." + n.name.text, base.indices}
	case nIndex:
		base := p.pathOf(n.first)
		return path{base.shape + "[#]", append(slices.Clip(base.indices), []any{"u32(", n.second(), ")"})}
	case nCall:
		panic(errorAt(n.start, "this driver has no %s", n.first.name.text))
	}
	return p.pathOf(n.first)
}

func (p *pointerInliner) let(n *node) {
	target, name := p.pathOf(n.child(nName).next), p.name(n.sym)
	kept := path{shape: target.shape}
	if len(target.indices) > 0 {
		p.print("let ", name, " = array(", separated(target.indices), ")", p.terminator(n))
	}
	for i := range target.indices {
		kept.indices = append(kept.indices, name+"["+strconv.Itoa(i)+"]")
	}
	p.paths[n.sym] = kept
}

func (p *pointerInliner) call(n *node) {
	f := n.function()
	var arguments []any
	var shapes []string
	for arg := range n.second().onwards() {
		if !isShared(arg.typ) {
			arguments = append(arguments, arg)
			continue
		}
		target := p.pathOf(arg)
		arguments, shapes = append(arguments, target.indices...), append(shapes, target.shape)
	}
	name := p.helper(p.name(f), strings.Join(shapes, " "), func(name string) { p.specialize(f, name, shapes) })
	p.print(name, "(", separated(arguments), ")")
}

func (p *pointerInliner) specialize(f *symbol, name string, shapes []string) {
	var parameters []any
	for _, parameter := range f.parameters {
		if !isShared(parameter.typ) {
			parameters = append(parameters, parameter.decl)
			continue
		}
		target := path{shape: shapes[0]}
		for range strings.Count(target.shape, "#") {
			index := p.fresh(parameter.name.text + "_index")
			target.indices, parameters = append(target.indices, index), append(parameters, index+": u32")
		}
		p.paths[parameter], shapes = target, shapes[1:]
	}
	p.attributes(f.decl)
	p.print("fn ", name, "(", separated(parameters), ") ")
	if result := f.decl.child(nResult); result != nil {
		p.print("-> ", result, " ")
	}
	p.print(f.decl.child(nBlock), "\n")
}
