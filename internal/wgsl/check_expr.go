package wgsl

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// expression checks any expression. It may turn out to be a reference or a type.
func (c *checker) expression(n *node) {
	switch n.kind {
	case nIdent:
		n.typ = c.identifier(n)
	case nLiteral:
		n.typ = c.literal(n)
	case nParen:
		inner := n.first
		c.expression(inner)
		n.typ, n.val, n.phase, n.space, n.access = inner.typ, inner.val, inner.phase, inner.space, inner.access
		if n.isType = inner.isType; n.isType {
			c.note(RareSyntax)
		}
	case nUnary:
		n.typ = c.unary(n)
	case nBinary:
		n.typ = c.binary(n)
	case nIndex:
		n.typ = c.index(n)
	case nMember:
		n.typ = c.member(n)
	default:
		if n.typ = c.call(n); n.typ == nil {
			n.typ = c.errorf(n, "%s returns no value", n.first.name.text)
		}
	}
	if n.typ == unknownType {
		c.note(unmodelledUse)
	} else if n.typ.size > maxOwnBytes {
		c.note(hugeType)
	}
}

// operand checks an expression that may be a reference but not a type.
func (c *checker) operand(n *node) *Type {
	c.expression(n)
	switch {
	case !n.isType:
	case !n.typ.isUnknown():
		n.typ = c.errorf(n, "%s is a type, not a value", c.m.excerpt(n))
	case n.kind == nIdent && n.sym == nil && n.name.predeclared != nil && n.name.predeclared.isUnmodelled:
		c.undeclared(n)
	}
	return n.typ
}

// value checks an expression whose value is needed.
func (c *checker) value(n *node) *Type {
	c.operand(n)
	return c.load(n)
}

func (c *checker) load(n *node) *Type {
	if n.isReference() {
		n.isLoaded = true
		if t := n.typ; t.has(holdsAtomic) {
			n.typ = c.errorf(n, "%s can only be read with the atomic functions", t)
		} else if t.has(runtimeSized | overrideSized) {
			n.typ = c.errorf(n, "%s has no fixed size, so it can't be read whole", t)
		}
	}
	return n.typ
}

// convert applies an automatic conversion to a checked value, if there is one.
func (c *checker) convert(n *node, to *Type) bool {
	from := n.typ
	if from == to || from.isUnknown() || to.isUnknown() {
		return true
	}
	if !converts(from, to) {
		return false
	}
	c.note(Constants)
	n.typ = to
	if n.val != nil {
		c.settle(n, c.fold.convert(n.val, to))
	}
	return true
}

func (c *checker) concretize(n *node) *Type {
	c.convert(n, c.concrete(n.typ))
	return n.typ
}

// expect checks a value that must have or convert to a type.
func (c *checker) expect(n *node, want *Type, what string) {
	if got := c.value(n); !c.convert(n, want) {
		c.errorf(n, "%s must be %s, not %s", what, want, got)
	}
}

func (c *checker) literal(n *node) *Type {
	if n.op != tNumber {
		n.val = c.fold.boolean(n.op == tTrue)
		return boolType
	}
	v := c.fold.literal(c.m.text(n))
	// A literal must be sound even where it isn't evaluated.
	wasUnevaluated := c.unevaluated
	c.unevaluated = false
	c.settle(n, v)
	c.unevaluated = wasUnevaluated
	if v.typ == f16Type {
		c.useFeature(n, "the suffix h", Float16)
	}
	return v.typ
}

func (c *checker) identifier(n *node) *Type {
	s := c.resolve(n)
	if s == nil {
		return c.predeclaredType(n)
	}
	if n.first != nil {
		return c.errorf(n, "%s takes no template arguments", n.name.text)
	}
	switch s.kind {
	case constSymbol:
		n.val = s.val
	case overrideSymbol:
		n.val, n.phase = s.val, overridePhase
	case typeSymbol:
		n.isType = true
	case functionSymbol:
		return c.errorf(n, "%s is a function, so it can only be called", n.name.text)
	default:
		n.phase, n.space, n.access = runtimePhase, s.space, s.access
	}
	return s.typ
}

func (c *checker) predeclaredType(n *node) *Type {
	meaning := n.name.predeclared
	n.isType = true
	switch {
	case meaning == nil:
		c.undeclared(n)
		c.unmodelled(n.first)
	case meaning.isUnmodelled:
		c.unmodelled(n.first)
	case meaning.generator != nil:
		return c.generate(n, meaning.generator)
	case meaning.function != nil:
		return c.errorf(n, "%s is a function, so it can only be called", n.name.text)
	case n.first != nil:
		return c.errorf(n, "%s takes no template arguments", n.name.text)
	default:
		if meaning.typ.has(holdsF16) {
			c.useFeature(n, n.name.text, Float16)
		}
		return meaning.typ
	}
	return unknownType
}

// unmodelled resolves the names in template arguments of unknown meaning. A lone word that nothing
// declares may be an enumerant.
func (c *checker) unmodelled(first *node) {
	for n := range first.onwards() {
		if n.kind == nIdent && n.first == nil && c.resolve(n) == nil && n.name.predeclared == nil {
			n.kind = nWord
		} else if n.kind != nWord {
			c.expression(n)
		}
	}
}

func (c *checker) unary(n *node) *Type {
	x := n.first
	switch n.op {
	case tAnd:
		return c.addressOf(n)
	case tStar:
		t := c.value(x)
		n.phase = runtimePhase
		if t.Kind == Pointer {
			n.space, n.access = t.space, t.access
			return t.Elem
		} else if !t.isUnknown() {
			c.errorf(n, "* needs a pointer, not %s", t)
		}
		return unknownType
	}
	if n.op == tMinus && n.start > 0 && c.m.src[n.start-1] == '-' {
		c.note(RareSyntax)
	}
	c.value(x)
	t := c.apply(n, operators[n.op], []*node{x})
	if x.val != nil && !t.isUnknown() {
		c.settle(n, c.fold.unary(n.op, x.val))
	}
	return t
}

func (c *checker) addressOf(n *node) *Type {
	x := n.first
	t := c.operand(x)
	n.phase = runtimePhase
	inner := x.withoutParens()
	switch {
	case t.isUnknown():
		return unknownType
	case !x.isReference() || x.space == handleSpace:
		return c.errorf(n, "%s has no address: %s", c.m.excerpt(x), whyNoReference(inner))
	case (inner.kind == nIndex || inner.kind == nMember) && pointee(inner.first.typ).Kind == Vector:
		return c.errorf(n, "a component of a vector has no address")
	}
	return c.pointerTo(t, x.space, x.access)
}

func pointee(t *Type) *Type {
	if t.Kind == Pointer {
		return t.Elem
	}
	return t
}

func whyNoReference(n *node) string {
	for n.kind == nIndex || n.kind == nMember || n.kind == nParen {
		n = n.first
	}
	switch {
	case n.space == handleSpace:
		return "it is a texture or sampler"
	case n.kind == nIdent && n.sym != nil && n.sym.kind != varSymbol:
		return n.name.text + " is a " + n.sym.kind.String() + ", not a var"
	}
	return "it is a value, not a place in memory"
}

func (c *checker) binary(n *node) *Type {
	x, y := n.first, n.second()
	c.value(x)
	if precedences[n.op] == logical {
		return c.logical(n)
	}
	c.value(y)
	t := c.operator(n, x, y)
	if x.val != nil && y.val != nil && !t.isUnknown() {
		c.settle(n, c.fold.binary(n.op, x.val, y.val, t))
	}
	return t
}

// operator types a binary operation or the one in a compound assignment.
func (c *checker) operator(n, x, y *node) *Type {
	t := c.apply(n, operators[n.op], []*node{x, y})
	if x.val == nil || y.val == nil {
		c.note(integerEdge(n))
	}
	right := c.known(y)
	if right == nil || x.val != nil || t.isUnknown() || !t.scalar.isInteger() {
		return t
	}
	if (n.op == tSlash || n.op == tPercent) && right.any(func(_ int, v *value) bool { return v.i == 0 }) {
		c.errorf(y, "division by zero")
	}
	if precedences[n.op] == shift && right.any(func(_ int, v *value) bool { return v.i >= 32 }) && !t.has(holdsAbstract) {
		c.errorf(y, "a shift of %s must be by less than 32", t.scalar)
	}
	return t
}

// isDecided says that the left side of a binary operation has a value that settles it.
func isDecided(n *node) bool {
	left := n.first.val
	return precedences[n.op] == logical && left != nil && left.typ == boolType && (left.i == 0) == (n.op == tAndAnd)
}

func (c *checker) logical(n *node) *Type {
	x, y := n.first, n.second()
	wasUnevaluated, effects := c.unevaluated, c.effects
	c.unevaluated = c.unevaluated || isDecided(n) && c.known(x) != nil
	c.value(y)
	c.unevaluated = wasUnevaluated
	if c.effects > effects {
		c.note(ShortCircuit)
	}
	t := c.apply(n, operators[n.op], []*node{x, y})
	switch {
	case n.phase == runtimePhase || t.isUnknown():
	case isDecided(n):
		n.val = x.val
	case x.val != nil:
		n.val = y.val
	}
	return t
}

// container checks the left of an index or member access, and passes on its being a reference.
func (c *checker) container(n *node) *Type {
	base := n.first
	t := c.operand(base)
	n.phase, n.space, n.access = base.phase, base.space, base.access
	if t.Kind == Pointer {
		c.note(RareSyntax)
		n.space, n.access = t.space, t.access
	}
	return pointee(t)
}

func (c *checker) index(n *node) *Type {
	base, index := n.first, n.second()
	t, indexType := c.container(n), c.value(index)
	n.phase = max(n.phase, index.phase)
	switch {
	case t.Kind == Unknown:
		return unknownType
	case !t.isIndexable():
		return c.errorf(n, "%s can't be indexed", t)
	case !indexType.isInteger() && !indexType.isUnknown():
		return c.errorf(index, "an index must be an integer, not %s", indexType)
	}
	c.concretize(index)
	if index.phase != constPhase && !n.isReference() {
		t = c.concretize(base)
		if t.Kind != Vector {
			c.note(ValueIndexing)
		}
		if isLargeTable(n) {
			c.note(LargeTables)
		}
	}
	if index.val == nil {
		c.noteStrayIndex(index.withoutParens(), t)
		return t.Elem
	}
	hasCount := !t.has(runtimeSized|overrideSized) || t.Count > 0 && c.m.settings != nil
	if i := index.val.i; i < 0 || hasCount && i >= int64(t.Count) {
		if c.known(index) != nil {
			c.errorf(index, "the index %d is out of bounds for %s", i, t)
		}
	} else if base.val != nil {
		n.val = base.val.part(int(i))
	}
	return t.Elem
}

// noteStrayIndex finds let i = 2; if i < 2 { pair[i] }, which is valid, and common in an unrolled loop.
func (c *checker) noteStrayIndex(index *node, container *Type) {
	const longestChain = 16
	n := index
	for range longestChain {
		if n.kind != nIdent || n.sym == nil || n.sym.kind != letSymbol || n.sym.decl.child(nName).next == nil {
			return
		}
		if n = n.sym.decl.child(nName).next.withoutParens(); n.val == nil {
			continue
		}
		if n.val.i < 0 || container.Count > 0 && n.val.i >= int64(container.Count) {
			index.sym.isStrayIndex = true
			c.note(RareSyntax)
		}
		return
	}
}

func (t *Type) field(name string) int {
	if t.fieldIndex != nil {
		return t.fieldIndex[name] - 1
	}
	for i := range t.Fields {
		if t.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

// memberError points at the name after the dot.
func (c *checker) memberError(n *node, format string, args ...any) *Type {
	c.report(errorAt(n.end-int32(len(n.name.text)), format, args...))
	return unknownType
}

func (c *checker) member(n *node) *Type {
	t, name := c.container(n), n.name.text
	switch t.Kind {
	case Unknown:
		return unknownType
	case Vector:
		return c.swizzle(n, t)
	}
	i := t.field(name)
	if i < 0 {
		var known []string
		for _, f := range t.Fields {
			known = append(known, f.Name)
		}
		return c.memberError(n, "%s has no member %s%s", t, name, diag.Suggest(name, known))
	}
	if v := n.first.val; v != nil {
		n.val = v.part(i)
	}
	return t.Fields[i].Type
}

// componentIndex is the place of a swizzle's letter i, or -1.
func componentIndex(swizzle string, i int) int {
	if strings.IndexByte("xyzw", swizzle[0]) >= 0 {
		return strings.IndexByte("xyzw", swizzle[i])
	}
	return strings.IndexByte("rgba", swizzle[i])
}

func (c *checker) swizzle(n *node, vector *Type) *Type {
	letters := n.name.text
	for i := range len(letters) {
		if at := componentIndex(letters, i); at < 0 || at >= vector.Count || i == 4 {
			return c.memberError(n, "%s has no component %s", vector, letters)
		}
	}
	t := vectorOf(vector.scalar, len(letters))
	if len(letters) > 1 {
		n.space, n.access = noSpace, 0
		n.first.isLoaded = n.first.isReference()
	}
	if v := n.first.val; v != nil {
		n.val = c.fold.composite(t, func(i int, _ *Type) *value { return v.part(componentIndex(letters, i)) })
	}
	return t
}
