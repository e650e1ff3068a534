package lower

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// This file lends the writer to passes that add to a shader, and so are no part of lowering.

// A Rule writes a node in a new form and returns true, or returns false to leave it as it is.
type Rule = rule

// Writer is what the rules of [Module.Rewrite] write with.
type Writer struct {
	*writer
	// Entry is the entry point that is kept.
	Entry  *check.EntryPoint
	before *Lowered
}

// Rewrite returns the module that some rules make of one entry point, and that entry point in it.
// Offsets in the errors and the results of its Lower still lead to the source of m.
//
// The rules see a shader with no overrides and no assignment to a swizzle, in which each access to
// shared memory names its variable. They stop it by a panic with a *syntax.Error. Its error is an Errors.
func (m *Module) Rewrite(entry *check.EntryPoint, start func(Writer) []Rule) (rewritten *Module, kept *check.EntryPoint, err error) {
	if m.findFeatures(); m.has&unmodelledUse != 0 {
		return nil, nil, syntax.Errors{syntax.Errorf(entry.Symbol.Span, "the shader uses an extension of WGSL whose types aren't known, so it can't be rewritten")}
	}
	const plain = Overrides | SplitResults | SwizzleAssignment | CompoundOrder | PointerParameters | pointerLets
	result, err := m.Lower(Target{Entry: entry.Name, Lacks: plain})
	if err != nil {
		return nil, nil, err
	}
	defer result.catch(&err)
	m = reparse(new(check.Memory), result.Text)
	w := newWriter(m, m.ReachedFrom(result.Entry))
	w.renames = map[*check.Symbol]string{}
	w.rules = start(Writer{w, m.Global(result.Entry).Entry, result})
	w.module()
	result.add(w)
	rewritten = reparse(new(check.Memory), result.Text)
	rewritten.maps = result.maps
	return rewritten, rewritten.Global(w.name(m.Global(result.Entry))).Entry, nil
}

// Kept lists the declarations that the entry point reaches.
func (w Writer) Kept() []*check.Symbol { return w.kept }

// Origin is the offset in the first source of the text that a node stands for.
func (w Writer) Origin(n *syntax.Node) int { return w.before.Origin(int(n.Start)) }

// Print writes strings, nodes, types and lists ([]any) of these. An int is written as a u32.
func (w Writer) Print(parts ...any) { w.print(parts...) }

// Children writes a node as it is, and lets the rules at its children.
func (w Writer) Children(n *syntax.Node) { w.children(n) }

// Plain writes a node by the rules that come after the first one.
func (w Writer) Plain(n *syntax.Node) {
	for _, r := range w.rules[1:] {
		if r(n) {
			return
		}
	}
	w.children(n)
}

// Name is what a declaration is called in the new text.
func (w Writer) Name(s *check.Symbol) string { return w.name(s) }

// Local is a name that hides nothing. Asking again gives the same one.
func (w Writer) Local(base string) string { return w.local(base) }

// Helper names a declaration that is written once for each key, at the end of the module.
func (w Writer) Helper(base, key string, define func(name string)) string {
	return w.helper(base, key, define)
}

// Terminator is a statement's semicolon, which one in the head of a for doesn't have.
func (w Writer) Terminator(statement *syntax.Node) string { return w.terminator(statement) }

// Concrete is the type that a let would give an expression.
func (w Writer) Concrete(n *syntax.Node) *types.Type {
	switch t := w.TypeOf(n); {
	case t.Width() == 0 || !t.Has(types.HoldsAbstract):
		return t
	case t.Scalar.IsInteger():
		return types.WithScalar(t, types.I32Type)
	default:
		return types.WithScalar(t, types.F32Type)
	}
}

// WrapEntry writes the entry point with statements around all of its work. The function input gives
// an expression for a built-in value.
func (w Writer) WrapEntry(around func(input func(builtin string) any) (before, after []any)) {
	e := entryWrapper{writer: w.writer, entry: w.Entry, inputs: map[string]string{}}
	e.before, e.after = around(e.input)
	e.wrap(w.Entry.Symbol)
}

// Separated puts commas between items.
func Separated(items ...any) []any { return separated(items) }
