package wgsl

import (
	"cmp"
	"slices"
)

// flattenMemory turns each variable whose layout the driver can't express into plain words, and
// each access to it into a call with a byte offset. The bytes stay exactly where they were.
func flattenMemory(w *writer, target Target) rule {
	f := &flattener{writer: w, memories: map[*symbol]*memory{}}
	typeName, isWidened := w.typeName, target.Lacks&Float16 != 0
	if isWidened {
		typeName = w.widenedName
	}
	for _, s := range flattened(w.kept, target) {
		f.memories[s] = &memory{writer: w, variable: s, typeName: typeName, isWidened: isWidened, isAtomic: s.typ.has(holdsAtomic)}
	}
	for _, s := range w.kept {
		if s.kind == functionSymbol && len(f.memories) > 0 {
			s.decl.walk(f.findHalfWordStores)
		}
	}
	return f.rewrite
}

const defaultWorkgroupMemory = 16384

// flattened picks the variables to flatten. Workgroup arrays are faster as f32, so they stay
// packed only as far as they must to fit.
func flattened(kept []*symbol, target Target) []*symbol {
	var chosen, widened []*symbol
	workgroupMemory := 0
	for _, s := range kept {
		hasLackingF16 := s.kind == varSymbol && target.Lacks&Float16 != 0 && s.typ.has(holdsF16)
		switch {
		case s.space == workgroupSpace && hasLackingF16:
			widened = append(widened, s)
			workgroupMemory += workgroupBytes(2 * s.typ.size)
		case s.space == workgroupSpace:
			workgroupMemory += workgroupBytes(s.typ.size)
		case s.binding != nil && hasLackingF16, s.has&target.Lacks&UniformLayout != 0:
			chosen = append(chosen, s)
		}
	}
	slices.SortStableFunc(widened, func(a, b *symbol) int { return cmp.Compare(b.typ.size, a.typ.size) })
	for _, s := range widened {
		if workgroupMemory > cmp.Or(target.WorkgroupMemory, defaultWorkgroupMemory) {
			chosen = append(chosen, s)
			workgroupMemory -= workgroupBytes(2*s.typ.size) - workgroupBytes(s.typ.size)
		}
	}
	return chosen
}

type flattener struct {
	*writer
	memories map[*symbol]*memory
}

// memoryOf is the flattened variable that a reference or pointer is in, or nil.
func (f *flattener) memoryOf(n *node) *memory {
	if !n.isReference() && n.typ.Kind != Pointer {
		return nil
	}
	for n.kind != nIdent {
		n = n.first
	}
	return f.memories[n.sym]
}

func (f *flattener) findHalfWordStores(n *node) bool {
	if n.kind == nAssign {
		if m := f.memoryOf(n.first); m != nil && n.first.typ.has(holdsF16) && !fillsWords(n.first.typ) {
			m.isAtomic = true
		}
	}
	return !n.isExpression()
}

// fillsWords says that a type is vectors of f16 that share no word with anything else.
func fillsWords(t *Type) bool {
	for t.Kind == Array || t.Kind == Matrix {
		t = t.Elem
	}
	return t.Kind == Vector && t.Count%2 == 0
}

func (f *flattener) rewrite(n *node) bool {
	switch {
	case n.kind == nValue && f.memories[n.sym] != nil:
		f.memories[n.sym].declare()
	case n.isLoaded && f.memoryOf(n) != nil:
		f.print(f.memoryOf(n).loader(n.typ), "(", offsetOf(n), ")")
	case n.kind == nMember && !n.isReference() && n.first.typ.Kind == Pointer && f.memoryOf(n.first) != nil:
		f.print(f.memoryOf(n.first).loader(n.first.typ.Elem), "(", offsetOf(n.first), ").", n.name.text)
	case (n.kind == nAssign || n.kind == nIncrement) && f.memoryOf(n.first) != nil:
		f.assign(n, f.memoryOf(n.first))
	case n.kind == nPhony && !n.first.isReference() && f.memoryOf(n.first) != nil:
		f.print("_ = ", f.memoryOf(n.first).loader(u32Type), "(", offsetOf(n.first), ")", f.terminator(n))
	case n.kind == nCall && n.second() != nil && !n.second().isReference() && f.memoryOf(n.second()) != nil:
		f.pointerCall(n, f.memoryOf(n.second()))
	default:
		return false
	}
	return true
}

// offsetOf is an expression for the byte at which a reference or pointer starts in its variable.
func offsetOf(n *node) []any {
	var terms []any
	fixed := 0
	for ; n.kind != nIdent; n = n.first {
		switch base := pointee(n.first.typ); {
		case n.kind == nMember && base.Kind == Struct:
			fixed += base.Fields[base.field(n.name.text)].Offset
		case n.kind == nMember:
			fixed += componentIndex(n.name.text, 0) * base.Stride()
		case n.kind == nIndex && n.second().isConstant():
			fixed += int(n.second().val.i) * base.Stride()
		case n.kind == nIndex:
			terms = []any{"u32(", n.second(), ") * ", base.Stride(), " + ", terms}
		}
	}
	return append(terms, fixed&maxSize)
}

func (f *flattener) assign(n *node, m *memory) {
	t, at := n.first.typ, offsetOf(n.first)
	switch {
	case n.kind == nIncrement:
		f.print(m.updater(t, n.op, t), "(", at, ", 1)")
	case n.op == tAssign:
		f.print(m.storer(t), "(", at, ", ", n.second(), ")")
	default:
		f.print(m.updater(t, n.op, n.second().typ), "(", at, ", ", n.second(), ")")
	}
	f.write(f.terminator(n))
}

// pointerCall rewrites a built-in function whose first argument points into flattened memory.
func (f *flattener) pointerCall(n *node, m *memory) {
	function, pointer := n.first.name.text, n.second()
	t, at := pointer.typ.Elem, offsetOf(pointer)
	switch {
	case function == "arrayLength":
		f.print("((arrayLength(&", f.name(m.variable), ") * 4u - (", at, ")) / ", t.Stride(), ")")
	case function == "workgroupUniformLoad":
		f.print(m.uniformLoader(t), "(", at, ")")
	case t.Kind == Atomic:
		f.print(m.atomic(function, t.Elem), "(", at)
		for arg := range pointer.next.onwards() {
			f.print(", ", arg)
		}
		f.write(")")
	default:
		panic(errorAt(n.start, "%s can't be used on %s, since this driver lacks its layout", function, m.variable.name.text))
	}
}
