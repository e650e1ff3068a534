package lower

import (
	"cmp"
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// flattenMemory turns each variable whose layout the driver can't express into plain words, and
// each access to it into a call with a byte offset. The bytes stay exactly where they were.
func flattenMemory(w *writer, target Target) rule {
	f := &flattener{writer: w, memories: map[*check.Symbol]*memory{}}
	typeName, isWidened := w.typeName, target.Lacks&Float16 != 0
	if isWidened {
		typeName = w.widenedName
	}
	for _, s := range w.flattened(w.kept, target) {
		f.memories[s] = &memory{writer: w, variable: s, typeName: typeName, isWidened: isWidened, isAtomic: s.Type.Has(types.HoldsAtomic)}
	}
	for _, s := range w.kept {
		if s.Kind == check.FunctionSymbol && len(f.memories) > 0 {
			s.Decl.Walk(f.findHalfWordStores)
		}
	}
	return f.rewrite
}

const defaultWorkgroupMemory = 16384

// flattened picks the variables to flatten. Workgroup arrays are faster as f32, so they stay
// packed only as far as they must to fit.
func (m *Module) flattened(kept []*check.Symbol, target Target) []*check.Symbol {
	var chosen, widened []*check.Symbol
	workgroupMemory := 0
	for _, s := range kept {
		hasLackingF16 := s.Kind == check.VarSymbol && target.Lacks&Float16 != 0 && s.Type.Has(types.HoldsF16)
		switch {
		case s.Space == types.WorkgroupSpace && hasLackingF16:
			widened = append(widened, s)
			workgroupMemory += types.WorkgroupBytes(2 * s.Type.Size())
		case s.Space == types.WorkgroupSpace:
			workgroupMemory += types.WorkgroupBytes(s.Type.Size())
		case s.Binding != nil && hasLackingF16, m.hasIn[s.Index]&target.Lacks&UniformLayout != 0:
			chosen = append(chosen, s)
		}
	}
	slices.SortStableFunc(widened, func(a, b *check.Symbol) int { return cmp.Compare(b.Type.Size(), a.Type.Size()) })
	for _, s := range widened {
		if workgroupMemory > cmp.Or(target.WorkgroupMemory, defaultWorkgroupMemory) {
			chosen = append(chosen, s)
			workgroupMemory -= types.WorkgroupBytes(2*s.Type.Size()) - types.WorkgroupBytes(s.Type.Size())
		}
	}
	return chosen
}

type flattener struct {
	*writer
	memories map[*check.Symbol]*memory
}

// memoryOf is the flattened variable that a reference or pointer is in, or nil.
func (f *flattener) memoryOf(n *syntax.Node) *memory {
	if !f.IsReference(n) && f.TypeOf(n).Kind != types.Pointer {
		return nil
	}
	for n.Kind != syntax.IdentExpr {
		n = n.First
	}
	return f.memories[f.SymbolOf(n)]
}

func (f *flattener) findHalfWordStores(n *syntax.Node) bool {
	if n.Kind == syntax.AssignStmt {
		if m := f.memoryOf(n.First); m != nil && f.TypeOf(n.First).Has(types.HoldsF16) && !fillsWords(f.TypeOf(n.First)) {
			m.isAtomic = true
		}
	}
	return !n.IsExpression()
}

// fillsWords says that a type is vectors of f16 that share no word with anything else.
func fillsWords(t *types.Type) bool {
	for t.Kind == types.Array || t.Kind == types.Matrix {
		t = t.Elem
	}
	return t.Kind == types.Vector && t.Count%2 == 0
}

func (f *flattener) rewrite(n *syntax.Node) bool {
	switch {
	case n.Kind == syntax.ValueDecl && f.memories[f.SymbolOf(n)] != nil:
		f.memories[f.SymbolOf(n)].declare()
	case f.Of(n).IsLoaded && f.memoryOf(n) != nil:
		f.print(f.memoryOf(n).loader(f.TypeOf(n)), "(", f.offsetOf(n), ")")
	case n.Kind == syntax.MemberExpr && !f.IsReference(n) && f.TypeOf(n.First).Kind == types.Pointer && f.memoryOf(n.First) != nil:
		f.print(f.memoryOf(n.First).loader(f.TypeOf(n.First).Elem), "(", f.offsetOf(n.First), ").", n.Name.Text)
	case (n.Kind == syntax.AssignStmt || n.Kind == syntax.IncrementStmt) && f.memoryOf(n.First) != nil:
		f.assign(n, f.memoryOf(n.First))
	case n.Kind == syntax.PhonyStmt && !f.IsReference(n.First) && f.memoryOf(n.First) != nil:
		f.print("_ = ", f.memoryOf(n.First).loader(types.U32Type), "(", f.offsetOf(n.First), ")", f.terminator(n))
	case n.Kind == syntax.CallExpr && n.Second() != nil && !f.IsReference(n.Second()) && f.memoryOf(n.Second()) != nil:
		f.pointerCall(n, f.memoryOf(n.Second()))
	default:
		return false
	}
	return true
}

// offsetOf is an expression for the byte at which a reference or pointer starts in its variable.
func (m *Module) offsetOf(n *syntax.Node) []any {
	var terms []any
	fixed := 0
	for ; n.Kind != syntax.IdentExpr; n = n.First {
		switch base := types.Pointee(m.TypeOf(n.First)); {
		case n.Kind == syntax.MemberExpr && base.Kind == types.Struct:
			fixed += base.Fields[base.Field(n.Name.Text)].Offset
		case n.Kind == syntax.MemberExpr:
			fixed += types.ComponentIndex(n.Name.Text, 0) * base.Stride()
		case n.Kind == syntax.IndexExpr && m.IsConstant(n.Second()):
			fixed += int(m.ValueOf(n.Second()).Int) * base.Stride()
		case n.Kind == syntax.IndexExpr:
			terms = []any{"u32(", n.Second(), ") * ", base.Stride(), " + ", terms}
		}
	}
	return append(terms, fixed&types.MaxSize)
}

func (f *flattener) assign(n *syntax.Node, m *memory) {
	t, at := f.TypeOf(n.First), f.offsetOf(n.First)
	switch {
	case n.Kind == syntax.IncrementStmt:
		f.print(m.updater(t, n.Op, t), "(", at, ", 1)")
	case n.Op == syntax.Assign:
		f.print(m.storer(t), "(", at, ", ", n.Second(), ")")
	default:
		f.print(m.updater(t, n.Op, f.TypeOf(n.Second())), "(", at, ", ", n.Second(), ")")
	}
	f.write(f.terminator(n))
}

// pointerCall rewrites a built-in function whose first argument points into flattened memory.
func (f *flattener) pointerCall(n *syntax.Node, m *memory) {
	function, pointer := n.First.Name.Text, n.Second()
	t, at := f.TypeOf(pointer).Elem, f.offsetOf(pointer)
	switch {
	case function == "arrayLength":
		f.print("((arrayLength(&", f.name(m.variable), ") * 4u - (", at, ")) / ", t.Stride(), ")")
	case function == "workgroupUniformLoad":
		f.print(m.uniformLoader(t), "(", at, ")")
	case t.Kind == types.Atomic:
		f.print(m.atomic(function, t.Elem), "(", at)
		for arg := range pointer.Next.Onwards() {
			f.print(", ", arg)
		}
		f.write(")")
	default:
		panic(syntax.Errorf(n.Span, "%s can't be used on %s, since this driver lacks its layout", function, m.variable.Name.Text))
	}
}
