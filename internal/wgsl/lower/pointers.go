package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// inlinePointers leaves no pointers but those to a whole local variable. A pointer never changes,
// so it is a fixed path into one variable plus some indices. The indices are kept or passed in its
// place, and a function is copied for each path that it is given. A storage texture goes the same way,
// since wgpu stores only to one that is named where it is declared.
func inlinePointers(w *writer, _ Target) rule {
	p := &pointerInliner{writer: w, paths: map[*check.Symbol]path{}}
	return p.rewrite
}

// A path names a place in a variable.
type path struct {
	root    string
	local   *types.Type // the root's type, if it is local and so must be passed too
	steps   string      // as in "[#].weights[#]"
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
	paths map[*check.Symbol]path
}

func isPointer(t *types.Type) bool { return t != nil && t.Kind == types.Pointer }

func isInlined(t *types.Type) bool { return isPointer(t) || isStorageTexture(t) }

func isCopied(f *check.Symbol) bool {
	return f != nil && slices.ContainsFunc(f.Parameters, func(p *check.Symbol) bool { return isInlined(p.Type) })
}

func (p *pointerInliner) rewrite(n *syntax.Node) bool {
	switch {
	case n.Kind == syntax.FunctionDecl:
		return isCopied(p.SymbolOf(n))
	case n.Kind == syntax.ValueDecl && p.SymbolOf(n).Kind == check.LetSymbol && isInlined(p.SymbolOf(n).Type):
		p.let(n)
	case n.Kind == syntax.UnaryExpr && n.Op == syntax.Star:
		p.print(p.pathOf(n.First).reference())
	case p.isLocal(n) && isPointer(p.SymbolOf(n).Type):
		p.print("(&", p.paths[p.SymbolOf(n)].reference(), ")")
	case p.isLocal(n) && isStorageTexture(p.SymbolOf(n).Type):
		p.print(p.paths[p.SymbolOf(n)].reference())
	case isCopied(p.FunctionOf(n)):
		p.call(n)
	default:
		return false
	}
	return true
}

// pathOf resolves a pointer or a reference.
func (p *pointerInliner) pathOf(n *syntax.Node) path {
	switch {
	case n.Kind != syntax.IdentExpr:
	case p.SymbolOf(n).Global != nil:
		return path{root: p.name(p.SymbolOf(n))}
	case p.SymbolOf(n).Kind == check.VarSymbol:
		return path{root: p.name(p.SymbolOf(n)), local: p.SymbolOf(n).Type}
	default:
		return p.paths[p.SymbolOf(n)]
	}
	target := p.pathOf(n.First)
	switch n.Kind {
	case syntax.MemberExpr:
		target.steps += "." + n.Name.Text
	case syntax.IndexExpr:
		target.steps += "[#]"
		target.indices = append(slices.Clip(target.indices), []any{"u32(", n.Second(), ")"})
	}
	return target
}

func (p *pointerInliner) let(n *syntax.Node) {
	target, name := p.pathOf(n.Child(syntax.DeclaredName).Next), p.name(p.SymbolOf(n))
	if len(target.indices) > 0 {
		p.print("let ", name, " = array(", separated(target.indices), ")", p.terminator(n))
	}
	target.indices = make([]any, len(target.indices))
	for i := range target.indices {
		target.indices[i] = []any{name, "[", i, "]"}
	}
	p.paths[p.SymbolOf(n)] = target
}

func (p *pointerInliner) call(n *syntax.Node) {
	var arguments []any
	var targets []path
	var key strings.Builder
	for arg := range n.Second().Onwards() {
		if !isInlined(p.TypeOf(arg)) {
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
	f := p.FunctionOf(n)
	name := p.helper(p.name(f), key.String(), func(name string) { p.specialize(f, name, targets) })
	p.print(name, "(", separated(arguments), ")")
}

func (p *pointerInliner) specialize(f *check.Symbol, name string, targets []path) {
	var parameters []any
	for _, parameter := range f.Parameters {
		if !isInlined(parameter.Type) {
			parameters = append(parameters, parameter.Decl)
			continue
		}
		target := targets[0]
		if target.local != nil {
			target.root = "(*" + p.name(parameter) + ")"
			parameters = append(parameters, []any{p.name(parameter), ": ptr<function, ", target.local, ">"})
		}
		target.indices = make([]any, len(target.indices))
		for i := range target.indices {
			target.indices[i] = p.fresh(parameter.Name.Text + "_index")
			parameters = append(parameters, []any{target.indices[i], ": u32"})
		}
		p.paths[parameter], targets = target, targets[1:]
	}
	p.attributes(f.Decl)
	p.print("fn ", name, "(", separated(parameters), ") ")
	if result := f.Decl.Child(syntax.Result); result != nil {
		p.print("-> ", result, " ")
	}
	p.print(f.Decl.Child(syntax.Block), "\n")
}

// isShared says that a type is a pointer to memory that other invocations see too.
func isShared(t *types.Type) bool {
	return t != nil && t.Kind == types.Pointer && t.Space != types.FunctionSpace && t.Space != types.PrivateSpace
}
