package wgsl

import (
	"fmt"
	"slices"
	"strings"
)

// call checks a call or a value constructor. Its type is nil if the function returns nothing.
func (c *checker) call(n *node) *Type {
	callee, base := n.first, len(c.args)
	for arg := callee.next; arg != nil; arg = arg.next {
		c.value(arg)
		n.phase = max(n.phase, arg.phase)
		c.args = append(c.args, arg)
	}
	n.typ = c.callWith(n, c.args[base:])
	c.args = c.args[:base]
	if n.val != nil {
		c.note(Constants)
	}
	if n.typ != nil {
		c.note(rareOverload(n) | integerEdge(n))
	}
	return n.typ
}

func (c *checker) callWith(n *node, args []*node) *Type {
	callee := n.first
	s, meaning := c.resolve(callee), callee.name.predeclared
	switch {
	case s != nil && s.kind == functionSymbol:
		return c.callFunction(n, s, args)
	case s != nil && s.kind != typeSymbol:
		return c.errorf(n, "%s is a %s, so it can't be called", s.name.text, s.kind)
	case s != nil && s.state == checking:
		return unknownType
	case s == nil && meaning != nil && meaning.function != nil:
		return c.callBuiltin(n, meaning.function, args)
	case s == nil && meaning != nil && meaning.generator != nil && callee.first == nil:
		return c.construct(n, c.inferType(n, meaning.generator, args), args)
	}
	return c.construct(n, c.typeOf(callee), args)
}

// builtin is the predeclared function that a checked call calls, or nil.
func (n *node) builtin() *builtin {
	if callee := n.first; n.kind == nCall && callee.sym == nil && callee.name.predeclared != nil {
		return callee.name.predeclared.function
	}
	return nil
}

// function is the declared function that a checked call calls, or nil.
func (n *node) function() *symbol {
	if n.kind == nCall && n.first.sym != nil && n.first.sym.kind == functionSymbol {
		return n.first.sym
	}
	return nil
}

func (c *checker) noteEffect() {
	c.effects++
	c.current.hasEffect = true
}

func (c *checker) callFunction(n *node, f *symbol, args []*node) *Type {
	n.phase = runtimePhase
	name := f.name.text
	switch {
	case f.state == checking:
		return unknownType
	case n.first.first != nil:
		return c.errorf(n, "%s takes no template arguments", name)
	case f.entry != nil:
		return c.errorf(n, "%s is an entry point, so it can't be called", name)
	case len(args) != len(f.parameters):
		c.errorf(n, "%s takes %s, not %d", name, plural(len(f.parameters), len(f.parameters), "argument"), len(args))
		return f.typ
	}
	for i, arg := range args {
		if p := f.parameters[i]; !c.convert(arg, p.typ) {
			c.errorf(arg, "the argument %s of %s must be %s, not %s", p.name.text, name, p.typ, arg.typ)
		}
		if isPartialPointer(arg) {
			c.note(PointerParameters)
		}
	}
	if takesPointer(f) {
		c.pointerCalls = append(c.pointerCalls, n)
	}
	if f.hasEffect {
		c.noteEffect()
	}
	return f.typ
}

func isPartialPointer(n *node) bool {
	if n.typ.Kind != Pointer {
		return false
	}
	for n.kind == nParen || n.kind == nUnary {
		n = n.first
	}
	return n.kind != nIdent || n.sym != nil && n.sym.isPartial
}

func hasUnknown(args []*node) bool {
	for _, arg := range args {
		if arg.typ.isUnknown() {
			return true
		}
	}
	return false
}

// valuesOf is nil unless all have values.
func valuesOf(args []*node) []*value {
	if slices.ContainsFunc(args, func(n *node) bool { return n.val == nil }) {
		return nil
	}
	values := make([]*value, len(args))
	for i, arg := range args {
		values[i] = arg.val
	}
	return values
}

func typeList(args []*node) string {
	var names []string
	for _, arg := range args[:min(len(args), 16)] {
		names = append(names, arg.typ.String())
	}
	return strings.Join(names, ", ")
}

// apply picks an overload, converts the arguments to it, and gives its result.
func (c *checker) apply(n *node, b *builtin, args []*node) *Type {
	for _, arg := range args {
		n.phase = max(n.phase, arg.phase)
	}
	if hasUnknown(args) {
		return unknownType
	}
	var m match
	if !b.match(&m, args, n.phase == constPhase) {
		return c.noOverload(n, b.name, args)
	}
	for i, arg := range args {
		p := &m.parameters[i]
		if p.isConstant {
			c.needPhase(arg, "this argument of "+b.name, constPhase)
		}
		switch {
		case !arg.typ.has(holdsAbstract):
		case p.scalar == abstractInt:
			c.concretize(arg)
		default:
			c.convert(arg, m.typeOf(p))
		}
	}
	switch m.result.shape {
	case noShape:
		return nil
	case structShape:
		return c.resultStruct(m.result.names[0], args[len(args)-1].typ)
	}
	return m.typeOf(&m.result)
}

func (c *checker) noOverload(n *node, name string, args []*node) *Type {
	switch n.kind {
	case nCall:
		return c.errorf(n, "there is no %s(%s)", name, typeList(args))
	case nUnary:
		return c.errorf(n, "the operator %s doesn't take %s", name, args[0].typ)
	}
	return c.errorf(n, "the operator %s doesn't take %s and %s", name, args[0].typ, args[1].typ)
}

func (c *checker) resultStruct(function string, of *Type) *Type {
	return c.intern(typeKey{kind: Struct, name: function, elem: of}, func() *Type {
		name := fmt.Sprintf("__%s_result<%s>", function, of)
		var t *Type
		switch {
		case function == "exchange":
			t = builtinStruct(name, "old_value", of, "exchanged", boolType)
		case function == "modf":
			t = builtinStruct(name, "fract", of, "whole", of)
		case of.has(holdsAbstract):
			t = builtinStruct(name, "fract", of, "exp", withScalar(of, abstractInt))
		default:
			t = builtinStruct(name, "fract", of, "exp", withScalar(of, i32Type))
		}
		if of.has(holdsAbstract) {
			t.concrete = c.resultStruct(function, c.concrete(of))
		}
		return t
	})
}

func (c *checker) callBuiltin(n *node, b *builtin, args []*node) *Type {
	if b.name == "bitcast" {
		return c.bitcast(n, args)
	}
	if b.fold == nil {
		n.phase = runtimePhase
	}
	if b.hasEffect || b.isConvergent {
		c.noteEffect()
	}
	c.limitStages(n, b.name, b.stages)
	c.useFeature(n, b.name, b.feature)
	switch {
	case b.feature == SubgroupMatrices:
		return c.subgroupMatrixCall(n, b, args)
	case n.first.first != nil:
		return c.errorf(n, "%s takes no template arguments", b.name)
	case b.overloads == nil:
		return c.pointerFunction(n, b, args)
	}
	t := c.apply(n, b, args)
	if t != unknownType {
		c.constantArguments(n, b, args)
		if values := valuesOf(args); b.fold != nil && values != nil {
			c.settle(n, b.fold(&c.fold, values, t))
		}
	}
	return t
}

// constantArguments applies the rules that hold for constant arguments even if the rest aren't.
func (c *checker) constantArguments(n *node, b *builtin, args []*node) {
	pair := func(first int, isBad func(x, y *value) bool, message string) {
		x, y := c.known(args[first]), c.known(args[first+1])
		if x != nil && y != nil && x.any(func(i int, v *value) bool { return isBad(v, y.part(i)) }) {
			c.errorf(n, "%s: %s", b.name, message)
		}
	}
	within := func(arg *node, what string, lowest, highest int64) {
		if x := c.known(arg); x != nil && x.any(func(_ int, v *value) bool { return v.i < lowest || v.i > highest }) {
			c.errorf(arg, "%s: the %s must be from %d to %d", b.name, what, lowest, highest)
		}
	}
	switch b.name {
	case "clamp":
		pair(1, func(low, high *value) bool { return compare(low, high) > 0 }, "low is greater than high")
	case "smoothstep":
		pair(0, func(low, high *value) bool { return compare(low, high) == 0 }, "the two edges are equal")
	case "extractBits", "insertBits":
		pair(len(args)-2, func(offset, count *value) bool { return offset.i+count.i > 32 }, "offset + count is more than 32")
	case "ldexp":
		within(args[1], "exponent", -1<<31, map[Kind]int64{AbstractFloat: 1024, F32: 128, F16: 16}[args[0].typ.scalar.Kind])
	case "quadBroadcast":
		within(args[1], "id", 0, 3)
	case "subgroupBroadcast", "subgroupShuffle", "subgroupShuffleUp", "subgroupShuffleDown", "subgroupShuffleXor":
		within(args[1], "second argument", 0, 127)
	case "textureLoad", "textureStore":
		needed := map[string]accessMode{"textureLoad": readable, "textureStore": writable}[b.name]
		if t := args[0].typ; t.access != 0 && t.access&needed == 0 {
			c.errorf(n, "%s needs %s access, which %s lacks", b.name, needed, t)
		}
	case "textureGather", "textureGatherCompare", "textureSample", "textureSampleBias", "textureSampleLevel",
		"textureSampleCompare", "textureSampleCompareLevel", "textureSampleGrad":
		if args[0].typ.isInteger() {
			within(args[0], "component", 0, 3)
		}
		if last := args[len(args)-1]; last.typ.Kind == Vector && last.typ.scalar == i32Type {
			within(last, "offset", -8, 7)
		}
	}
}

// pointerFunction types arrayLength and workgroupUniformLoad.
func (c *checker) pointerFunction(n *node, b *builtin, args []*node) *Type {
	if hasUnknown(args) {
		return unknownType
	}
	if len(args) == 1 && args[0].typ.Kind == Pointer {
		switch p := args[0].typ; {
		case b.name == "arrayLength":
			if p.Elem.Kind == Array && p.Elem.has(runtimeSized) {
				return u32Type
			}
		case p.space != workgroupSpace:
		case p.Elem.Kind == Atomic:
			return p.Elem.Elem
		case p.Elem.isConstructible():
			return p.Elem
		}
	}
	return c.noOverload(n, b.name, args)
}

func (c *checker) subgroupMatrixCall(n *node, b *builtin, args []*node) *Type {
	template := n.first.first
	c.unmodelled(template)
	switch {
	case b.name == "subgroupMatrixStore":
		return nil
	case b.name == "subgroupMatrixLoad" && template != nil && template.isType:
		return template.typ
	case b.name == "subgroupMatrixMultiplyAccumulate" && len(args) == 3:
		return args[2].typ
	}
	return unknownType
}

func (c *checker) bitcast(n *node, args []*node) *Type {
	if n.first.first.count() != 1 || len(args) != 1 {
		return c.errorf(n, "bitcast takes one type and one value, as in bitcast<u32>(x)")
	}
	to, arg := c.typeOf(n.first.first), args[0]
	if to.isUnknown() || arg.typ.isUnknown() {
		return unknownType
	}
	if arg.typ.scalar == abstractInt && to.scalar == u32Type && arg.val != nil && !arg.val.any(isNegative) {
		c.convert(arg, to)
	}
	from := c.concretize(arg)
	if from.width() == 0 || to.width() == 0 || from.has(holdsBool) || to.has(holdsBool) || from.size != to.size {
		return c.errorf(n, "there is no bitcast from %s to %s", from, to)
	}
	if arg.val != nil {
		c.settle(n, c.fold.bitcast(arg.val, to))
	}
	return to
}

func isNegative(_ int, v *value) bool { return v.i < 0 }
