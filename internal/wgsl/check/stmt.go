package check

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Behaviours are the ways in which control can leave a statement.
type Behaviours uint8

// These are the ways.
const (
	FallsThrough Behaviours = 1 << iota
	Returns
	Breaks
	Continues
)

// flow says what surrounds the statement being checked.
type flow struct {
	canBreak, canContinue bool
	inContinuing          bool
	// firstContinue points at where the innermost loop keeps the offset of its first continue.
	firstContinue *int32
}

func (c *checker) block(n *syntax.Node) Behaviours {
	c.openScope()
	b := c.statements(n, syntax.Module)
	c.closeScope()
	return b
}

// statements checks a block in the current scope. Its last statement may be of the special kind, which is
// continuing or break if, and which the caller checks. The kind syntax.Module allows neither.
func (c *checker) statements(block *syntax.Node, special syntax.Kind) Behaviours {
	c.attributes(block)
	b := FallsThrough
	for s := block.First.AfterAttributes(); s != nil; s = s.Next {
		if s.Kind == syntax.ContinuingStmt || s.Kind == syntax.BreakIfStmt {
			if s.Kind != special || s.Next != nil {
				c.misplaced(s)
			}
			continue
		}
		next := c.statement(s)
		if b&FallsThrough != 0 {
			b = b&^FallsThrough | next
		} else {
			c.Of(s).IsDead = true
		}
	}
	return b
}

func (c *checker) misplaced(n *syntax.Node) {
	switch {
	case c.isDamaged:
	case n.Kind == syntax.ContinuingStmt:
		c.errorf(n, "continuing must be the last statement of a loop")
	default:
		c.errorf(n, "break if must be the last statement of a continuing block")
	}
}

func (c *checker) statement(n *syntax.Node) Behaviours {
	switch n.Kind {
	case syntax.Block:
		return c.block(n)
	case syntax.IfStmt:
		return c.ifStatement(n)
	case syntax.SwitchStmt:
		return c.switchStatement(n)
	case syntax.LoopStmt, syntax.ForStmt, syntax.WhileStmt:
		return c.loop(n)
	case syntax.ReturnStmt:
		c.returnStatement(n)
		return Returns
	case syntax.BreakStmt, syntax.ContinueStmt:
		return c.jump(n)
	case syntax.ValueDecl:
		c.localValue(n)
	case syntax.AssignStmt, syntax.IncrementStmt:
		c.assignment(n)
	case syntax.PhonyStmt:
		c.keptValue(n.First, c.value(n.First))
	case syntax.BadStmt:
		if part := n.First.AfterAttributes(); part != nil {
			c.expression(part)
		}
	case syntax.CallStmt:
		c.callStatement(n.First)
	case syntax.Assertion:
		c.assertion(n)
	case syntax.DiscardStmt:
		c.current.HasEffect = true
		c.limitStages(n, "discard", fragmentStage)
	}
	return FallsThrough
}

func (c *checker) ifStatement(n *syntax.Node) Behaviours {
	c.attributes(n)
	condition := n.First.AfterAttributes()
	c.expect(condition, types.BoolType, "the condition of an if")
	b := c.block(condition.Next)
	if otherwise := condition.Next.Next; otherwise != nil {
		return b | c.statement(otherwise)
	}
	return b | FallsThrough
}

func (c *checker) switchStatement(n *syntax.Node) Behaviours {
	c.attributes(n)
	selector := n.First.AfterAttributes()
	values, defaults := []*syntax.Node{selector}, 0
	c.value(selector)
	c.attributeList(n, selector.Next)
	outer := c.flow
	c.flow.canBreak = true
	var b Behaviours
	for clause := range selector.Next.AfterAttributes().Onwards() {
		for part := range clause.First.Onwards() {
			switch part.Kind {
			case syntax.Block:
				b |= c.block(part)
			case syntax.DefaultSelector:
				defaults++
			default:
				c.value(part)
				c.needPhase(part, "a case", ConstPhase)
				values = append(values, part)
			}
		}
	}
	c.flow = outer
	if defaults != 1 && !c.isDamaged {
		c.errorf(n, "a switch must have one default, not %d", defaults)
		b |= FallsThrough
	}
	if len(values)-1+defaults > maxCases {
		c.errorf(selector, "a switch can't have more than %d cases", maxCases)
	}
	c.caseValues(values)
	if b&Breaks != 0 {
		return b&^Breaks | FallsThrough
	}
	return b
}

// caseValues brings a switch's selector, which is first, and its cases to one type.
func (c *checker) caseValues(values []*syntax.Node) {
	if c.hasUnknown(values) {
		return
	}
	var t *types.Type
	for _, v := range values {
		if t = types.Common(t, c.TypeOf(v)); t == nil || !t.IsInteger() {
			c.errorf(v, "a switch and its cases must be all i32 or all u32, but this is %s", c.TypeOf(v))
			return
		}
	}
	seen := map[int64]bool{}
	for i, v := range values {
		c.convert(v, c.types.Concrete(t))
		if i > 0 && c.ValueOf(v) != nil {
			if seen[c.ValueOf(v).Int] {
				c.errorf(v, "the case %d comes twice", c.ValueOf(v).Int)
			}
			seen[c.ValueOf(v).Int] = true
		}
	}
}

func (c *checker) loop(n *syntax.Node) Behaviours {
	c.attributes(n)
	// A loop may never end if it runs when it shouldn't, so it counts as an effect.
	c.current.HasEffect = true
	outer := c.flow
	var firstContinue int32
	c.flow = flow{canBreak: true, canContinue: true, inContinuing: outer.inContinuing, firstContinue: &firstContinue}
	c.openScope()
	var b Behaviours
	switch first := n.First.AfterAttributes(); n.Kind {
	case syntax.LoopStmt:
		b = c.statements(first, syntax.ContinuingStmt)
		if continuing := first.Child(syntax.ContinuingStmt); continuing != nil {
			b |= c.continuing(continuing, firstContinue, b)
		}
	case syntax.WhileStmt:
		c.expect(first, types.BoolType, "the condition of a while")
		b = c.block(first.Next) | Breaks
	default:
		c.statement(first)
		if condition := first.Next; condition.Kind != syntax.Empty {
			c.expect(condition, types.BoolType, "the condition of a for")
			b = Breaks
		}
		step := first.Next.Next
		c.statement(step)
		b |= c.block(step.Next)
	}
	c.closeScope()
	c.flow = outer
	switch {
	case b&Breaks != 0:
		return b&Returns | FallsThrough
	case b&Returns == 0 && !c.isDamaged:
		c.errorf(n, "this loop never ends")
	}
	return Returns
}

func (c *checker) continuing(n *syntax.Node, firstContinue int32, body Behaviours) (b Behaviours) {
	c.flow = flow{inContinuing: true}
	if n.First.Kind == syntax.Attribute {
		c.errorf(n.First, "an attribute goes after the word continuing")
	}
	c.Of(n).IsDead = body&(FallsThrough|Continues) == 0
	block, bodyScope := n.Child(syntax.Block), c.scope
	c.openScope()
	c.statements(block, syntax.BreakIfStmt)
	if exit := block.Child(syntax.BreakIfStmt); exit != nil {
		c.expect(exit.First, types.BoolType, "the condition of a break if")
		if !c.Of(n).IsDead {
			b = Breaks
		}
	}
	c.closeScope()
	if firstContinue == 0 {
		return b
	}
	block.Walk(func(use *syntax.Node) bool {
		s := c.SymbolOf(use)
		if use.Kind == syntax.IdentExpr && s != nil && s.Owner != nil && s.scope == bodyScope && s.Start > firstContinue {
			c.errorf(use, "a continue skips the declaration of %s, which continuing uses", s.Name.Text)
		}
		return true
	})
	return b
}

func (c *checker) jump(n *syntax.Node) Behaviours {
	switch {
	case n.Kind == syntax.BreakStmt && c.flow.canBreak:
		return Breaks
	case n.Kind == syntax.ContinueStmt && c.flow.canContinue:
		if *c.flow.firstContinue == 0 {
			*c.flow.firstContinue = n.Start
		}
		return Continues
	case c.isDamaged:
	case c.flow.inContinuing:
		c.errorf(n, "only break if can leave a continuing block")
	case n.Kind == syntax.BreakStmt:
		c.errorf(n, "break must be in a loop or a switch")
	default:
		c.errorf(n, "continue must be in a loop")
	}
	return FallsThrough
}

func (c *checker) returnStatement(n *syntax.Node) {
	f := c.current
	if c.flow.inContinuing && !c.isDamaged {
		c.errorf(n, "a continuing block can't return")
	}
	switch {
	case n.First != nil && f.Type != nil:
		if got := c.value(n.First); !c.convert(n.First, f.Type) {
			c.errorf(n.First, "%s must return %s, not %s", f.Name.Text, f.Type, got)
		}
	case n.First != nil:
		c.value(n.First)
		c.errorf(n.First, "%s has no return type, so it can't return a value", f.Name.Text)
	case f.Type != nil && !f.hasDamagedHead:
		c.errorf(n, "%s must return %s", f.Name.Text, describeResult(f))
	}
}

// describeResult is for a message. A result whose type is unknown is still needed.
func describeResult(f *Symbol) string {
	if f.Type.IsUnknown() {
		return "a value"
	}
	return f.Type.String()
}

func (c *checker) assignment(n *syntax.Node) {
	target := n.First
	t := c.assignable(target)
	switch {
	case n.Kind == syntax.IncrementStmt:
		if !t.IsInteger() && !t.IsUnknown() {
			c.errorf(n, "%s%[1]s needs an integer, not %s", n.Op, t)
		} else if !t.IsUnknown() && !c.IsReference(target) {
			c.errorf(n, "%s%[1]s can't change a part of a swizzle: use %[1]s= 1", n.Op)
		}
	case n.Op == syntax.Assign:
		if got := c.value(target.Next); !c.convert(target.Next, t) {
			c.errorf(target.Next, "can't assign %s to %s, which is %s", got, c.Excerpt(target), t)
		}
	default:
		c.value(target.Next)
		if t.IsUnknown() {
			return
		}
		if got := c.operator(n, target, target.Next); !types.Converts(got, t) {
			c.errorf(n, "can't assign %s to %s, which is %s", got, c.Excerpt(target), t)
		}
	}
}

// assignable checks the target of an assignment.
func (c *checker) assignable(target *syntax.Node) *types.Type {
	t := c.operand(target)
	space, access := c.Of(target).Space, c.Of(target).Access
	if vector := c.SwizzledVector(target); vector != nil {
		space, access = c.Of(vector).Space, c.Of(vector).Access
		if c.TypeOf(vector).Kind == types.Pointer {
			space, access = c.TypeOf(vector).Space, c.TypeOf(vector).Access
		}
	}
	if space != types.FunctionSpace {
		c.current.HasEffect = true
	}
	switch {
	case t.IsUnknown():
	case space == types.NoSpace || space == types.HandleSpace:
		return c.errorf(target, "can't assign to %s: %s", c.Excerpt(target), c.whyNoReference(target))
	case access&types.Writable == 0:
		return c.errorf(target, "can't assign to %s: it is read-only %s memory", c.Excerpt(target), space)
	case t.Kind == types.Atomic:
		return c.errorf(target, "can't assign to %s, since it is %s: use atomicStore or another atomic function", c.Excerpt(target), t)
	case !t.IsConstructible():
		return c.errorf(target, "can't assign to %s as a whole, since it is %s", c.Excerpt(target), t)
	}
	return t
}

// SwizzledVector is the vector in memory that a target such as v.xy or v.zyx[i] changes, or nil.
func (m *Module) SwizzledVector(target *syntax.Node) *syntax.Node {
	if m.IsReference(target) {
		return nil
	}
	for n := target.WithoutParens(); n.Kind == syntax.MemberExpr || n.Kind == syntax.IndexExpr; n = n.First.WithoutParens() {
		base := n.First
		if types.Pointee(m.TypeOf(base)).Kind != types.Vector || n.Kind == syntax.MemberExpr && repeatsLetter(n.Name.Text) {
			return nil
		}
		if m.IsReference(base) || m.TypeOf(base).Kind == types.Pointer {
			return base
		}
	}
	return nil
}

func repeatsLetter(word string) bool {
	return strings.ContainsFunc(word, func(r rune) bool { return strings.Count(word, string(r)) > 1 })
}

func (c *checker) callStatement(call *syntax.Node) {
	c.Of(call).Type = c.call(call)
	if c.TypeOf(call) == nil || c.TypeOf(call).IsUnknown() {
		return
	}
	f, b := c.FunctionOf(call), c.BuiltinOf(call)
	if f != nil && f.Decl.Attribute("must_use") == nil || b != nil && b.HasEffect {
		return
	}
	c.errorf(call, "the result of %s must be used", call.First.Name.Text)
}

func (c *checker) assertion(n *syntax.Node) {
	condition := n.First.AfterAttributes()
	c.expect(condition, types.BoolType, "a const_assert")
	v := c.ValueOf(condition)
	if c.needPhase(condition, "a const_assert", ConstPhase) && v != nil && v.Type == types.BoolType && v.Int == 0 {
		c.errorf(condition, "const_assert failed: %s", c.Excerpt(condition))
	}
}
