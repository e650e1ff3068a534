package wgsl

import "strings"

// behaviours are the ways in which control can leave a statement.
type behaviours uint8

const (
	goesOn behaviours = 1 << iota
	returns
	breaks
	continues
)

// flow says what surrounds the statement being checked.
type flow struct {
	canBreak, canContinue bool
	inContinuing          bool
	// firstContinue points at where the innermost loop keeps the offset of its first continue.
	firstContinue *int32
}

func (c *checker) block(n *node) behaviours {
	c.openScope()
	b := c.statements(n, nModule)
	c.closeScope()
	return b
}

// statements checks a block in the current scope. Its last statement may be of one special kind.
func (c *checker) statements(block *node, special nodeKind) behaviours {
	c.attributes(block)
	b := goesOn
	for s := block.first.afterAttributes(); s != nil; s = s.next {
		if s.kind == nContinuing || s.kind == nBreakIf {
			if s.kind != special || s.next != nil {
				c.misplaced(s)
			}
			continue
		}
		next := c.statement(s)
		if b&goesOn != 0 {
			b = b&^goesOn | next
		} else {
			s.isDead = true
			c.note(DeadCode)
		}
	}
	return b
}

func (c *checker) misplaced(n *node) {
	if n.kind == nContinuing {
		c.errorf(n, "continuing must be the last statement of a loop")
	} else {
		c.errorf(n, "break if must be the last statement of a continuing block")
	}
}

func (c *checker) statement(n *node) behaviours {
	switch n.kind {
	case nBlock:
		return c.block(n)
	case nIf:
		return c.ifStatement(n)
	case nSwitch:
		return c.switchStatement(n)
	case nLoop, nFor, nWhile:
		return c.loop(n)
	case nReturn:
		c.returnStatement(n)
		return returns
	case nBreak, nContinue:
		return c.jump(n)
	case nValue:
		c.localValue(n)
	case nAssign, nIncrement:
		c.assignment(n)
	case nPhony:
		c.value(n.first)
	case nCallOnly:
		c.callOnly(n.first)
	case nAssert:
		c.assertion(n)
	case nDiscard:
		c.current.hasEffect = true
		c.limitStages(n, "discard", fragmentStage)
	}
	return goesOn
}

func (c *checker) ifStatement(n *node) behaviours {
	c.attributes(n)
	condition := n.first.afterAttributes()
	c.expect(condition, boolType, "the condition of an if")
	b := c.block(condition.next)
	if otherwise := condition.next.next; otherwise != nil {
		return b | c.statement(otherwise)
	}
	return b | goesOn
}

func (c *checker) switchStatement(n *node) behaviours {
	c.attributes(n)
	selector := n.first.afterAttributes()
	values, defaults := []*node{selector}, 0
	c.value(selector)
	c.attributeList(n, selector.next)
	outer := c.flow
	c.flow.canBreak = true
	var b behaviours
	for clause := range selector.next.afterAttributes().onwards() {
		for part := range clause.first.onwards() {
			switch part.kind {
			case nBlock:
				b |= c.block(part)
			case nDefault:
				defaults++
			default:
				c.value(part)
				c.needPhase(part, "a case", constPhase)
				values = append(values, part)
			}
		}
	}
	c.flow = outer
	if defaults != 1 {
		c.errorf(n, "a switch must have one default, not %d", defaults)
		b |= goesOn
	}
	c.caseValues(values)
	if b&breaks != 0 {
		return b&^breaks | goesOn
	}
	return b
}

// caseValues brings a switch's selector, which is first, and its cases to one type.
func (c *checker) caseValues(values []*node) {
	if hasUnknown(values) {
		return
	}
	var t *Type
	for _, v := range values {
		if t = common(t, v.typ); t == nil || !t.isInteger() {
			c.errorf(v, "a switch and its cases must be all i32 or all u32, but this is %s", v.typ)
			return
		}
	}
	seen := map[int64]bool{}
	for i, v := range values {
		c.convert(v, c.concrete(t))
		if i > 0 && v.val != nil {
			if seen[v.val.i] {
				c.errorf(v, "the case %d comes twice", v.val.i)
			}
			seen[v.val.i] = true
		}
	}
}

func (c *checker) loop(n *node) behaviours {
	c.attributes(n)
	// A loop that shouldn't run may never end, which is an effect of sorts.
	c.current.hasEffect = true
	outer := c.flow
	var firstContinue int32
	c.flow = flow{canBreak: true, canContinue: true, inContinuing: outer.inContinuing, firstContinue: &firstContinue}
	c.openScope()
	var b behaviours
	switch first := n.first.afterAttributes(); n.kind {
	case nLoop:
		b = c.statements(first, nContinuing)
		if continuing := first.child(nContinuing); continuing != nil {
			b |= c.continuing(continuing, firstContinue, b)
		}
	case nWhile:
		c.expect(first, boolType, "the condition of a while")
		b = c.block(first.next) | breaks
	default:
		c.statement(first)
		if condition := first.next; condition.kind != nEmpty {
			c.expect(condition, boolType, "the condition of a for")
			b = breaks
		}
		step := first.next.next
		c.statement(step)
		if first.kind == nIncrement || first.kind == nPhony || step.kind == nPhony {
			c.note(RareSyntax)
		}
		b |= c.block(step.next)
	}
	c.closeScope()
	c.flow = outer
	switch {
	case b&breaks != 0:
		return b&returns | goesOn
	case b&returns == 0:
		c.errorf(n, "this loop never ends")
	}
	return returns
}

func (c *checker) continuing(n *node, firstContinue int32, body behaviours) (b behaviours) {
	c.flow = flow{inContinuing: true}
	n.isDead = body&(goesOn|continues) == 0
	block, bodyScope := n.child(nBlock), c.scope
	c.openScope()
	c.statements(block, nBreakIf)
	if exit := block.child(nBreakIf); exit != nil {
		c.expect(exit.first, boolType, "the condition of a break if")
		if !n.isDead {
			b = breaks
		}
	}
	c.closeScope()
	if firstContinue == 0 {
		return b
	}
	block.walk(func(use *node) bool {
		if s := use.sym; use.kind == nIdent && s != nil && s.owner != nil && s.scope == bodyScope && s.offset > firstContinue {
			c.errorf(use, "a continue skips the declaration of %s, which continuing uses", s.name.text)
		}
		return true
	})
	return b
}

func (c *checker) jump(n *node) behaviours {
	switch {
	case n.kind == nBreak && c.flow.canBreak:
		return breaks
	case n.kind == nContinue && c.flow.canContinue:
		if *c.flow.firstContinue == 0 {
			*c.flow.firstContinue = n.start
		}
		return continues
	case c.flow.inContinuing:
		c.errorf(n, "only break if can leave a continuing block")
	case n.kind == nBreak:
		c.errorf(n, "break must be in a loop or a switch")
	default:
		c.errorf(n, "continue must be in a loop")
	}
	return goesOn
}

func (c *checker) returnStatement(n *node) {
	f := c.current
	if c.flow.inContinuing {
		c.errorf(n, "a continuing block can't return")
	}
	switch {
	case n.first != nil && f.typ != nil:
		if got := c.value(n.first); !c.convert(n.first, f.typ) {
			c.errorf(n.first, "%s must return %s, not %s", f.name.text, f.typ, got)
		}
	case n.first != nil:
		c.errorf(n.first, "%s has no return type, so it can't return a value", f.name.text)
	case f.typ != nil:
		c.errorf(n, "%s must return %s", f.name.text, f.typ)
	}
}

func (c *checker) assignment(n *node) {
	target := n.first
	t := c.assignable(target)
	switch {
	case n.kind == nIncrement:
		if !t.isInteger() && !t.isUnknown() {
			c.errorf(n, "%s%[1]s needs an integer, not %s", n.op, t)
		}
	case n.op == tAssign:
		if got := c.value(target.next); !c.convert(target.next, t) {
			c.errorf(target.next, "can't assign %s to %s, which is %s", got, c.m.excerpt(target), t)
		}
	default:
		effects := c.effects
		c.value(target.next)
		if c.effects > effects && mayChangeTarget(n) {
			c.note(CompoundOrder)
		}
		if t.isUnknown() {
			return
		}
		if got := c.operator(n, target, target.next); !converts(got, t) {
			c.errorf(n, "can't assign %s to %s, which is %s", got, c.m.excerpt(target), t)
		}
	}
}

// assignable checks the target of an assignment.
func (c *checker) assignable(target *node) *Type {
	t := c.operand(target)
	space, access := target.space, target.access
	if vector := swizzledVector(target); vector != nil {
		c.note(SwizzleAssignment)
		space, access = vector.space, vector.access
		if vector.typ.Kind == Pointer {
			space, access = vector.typ.space, vector.typ.access
		}
	}
	if space != functionSpace {
		c.current.hasEffect = true
	}
	switch {
	case t.isUnknown():
	case space == noSpace || space == handleSpace:
		return c.errorf(target, "can't assign to %s: %s", c.m.excerpt(target), whyNoReference(target))
	case access&writable == 0:
		return c.errorf(target, "can't assign to %s: it is read-only %s memory", c.m.excerpt(target), space)
	case !t.isConstructible():
		return c.errorf(target, "can't assign to %s as a whole, since it is %s", c.m.excerpt(target), t)
	}
	return t
}

// swizzledVector is the vector in memory that a target such as v.xy or v.zyx[i] changes, or nil.
func swizzledVector(target *node) *node {
	if target.isReference() {
		return nil
	}
	for n := target.withoutParens(); n.kind == nMember || n.kind == nIndex; n = n.first.withoutParens() {
		base := n.first
		if pointee(base.typ).Kind != Vector || n.kind == nMember && repeatsLetter(n.name.text) {
			return nil
		}
		if base.isReference() || base.typ.Kind == Pointer {
			return base
		}
	}
	return nil
}

func repeatsLetter(word string) bool {
	return strings.ContainsFunc(word, func(r rune) bool { return strings.Count(word, string(r)) > 1 })
}

func (c *checker) callOnly(call *node) {
	call.typ = c.call(call)
	if call.typ == nil || call.typ.isUnknown() {
		return
	}
	f, b := call.function(), call.builtin()
	if f != nil && f.decl.attribute("must_use") == nil || b != nil && b.hasEffect {
		return
	}
	c.errorf(call, "the result of %s must be used", call.first.name.text)
}

func (c *checker) assertion(n *node) {
	c.note(Constants)
	condition := n.first.afterAttributes()
	c.expect(condition, boolType, "a const_assert")
	if c.needPhase(condition, "a const_assert", constPhase) && condition.typ == boolType && condition.val != nil && condition.val.i == 0 {
		c.errorf(condition, "const_assert failed: %s", c.m.excerpt(condition))
	}
}
