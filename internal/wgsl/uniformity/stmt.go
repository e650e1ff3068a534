package uniformity

import (
	"cmp"
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// statements walks a block up to the point that control can't pass, and leaves out any continuing.
func (a *analysis) statements(block *syntax.Node) check.Behaviours {
	outer := a.enterFilters(block.First)
	b := check.FallsThrough
	for s := block.First.AfterAttributes(); s != nil && s.Kind != syntax.ContinuingStmt && b&check.FallsThrough != 0; s = s.Next {
		b = b&^check.FallsThrough | a.statement(s)
	}
	a.filters = outer
	return b
}

// block walks a block. If control can't reach its end, it leaves the variables as they were.
func (a *analysis) block(n *syntax.Node) check.Behaviours {
	before := a.variables.save()
	b := a.statements(n)
	if b&check.FallsThrough == 0 {
		a.variables.restore(before)
	}
	return b
}

func (a *analysis) statement(n *syntax.Node) check.Behaviours {
	switch n.Kind {
	case syntax.Block:
		return a.block(n)
	case syntax.IfStmt, syntax.SwitchStmt, syntax.LoopStmt, syntax.ForStmt, syntax.WhileStmt:
		return a.compound(n)
	case syntax.ReturnStmt:
		if n.First != nil {
			a.link(a.value(n.First), a.result)
		}
		a.arrive(a.exit)
		return check.Returns
	case syntax.BreakStmt:
		a.arrive(a.breakTo)
		return check.Breaks
	case syntax.BreakIfStmt:
		a.control = a.branch(n.First)
		a.arrive(a.breakTo)
		return check.Breaks | check.FallsThrough
	case syntax.ContinueStmt:
		a.arrive(a.continueTo)
		return check.Continues
	case syntax.ValueDecl:
		a.declaration(n)
	case syntax.AssignStmt, syntax.IncrementStmt:
		a.assignment(n)
	case syntax.PhonyStmt, syntax.CallStmt:
		a.value(n.First)
	}
	return check.FallsThrough
}

// compound walks a statement that has branches. The invocations meet again at its end, unless some
// may have left by another way.
func (a *analysis) compound(n *syntax.Node) (b check.Behaviours) {
	control, outer := a.control, a.enterFilters(n.First)
	switch first := n.First.AfterAttributes(); n.Kind {
	case syntax.IfStmt:
		b = a.ifStatement(first)
	case syntax.SwitchStmt:
		b = a.switchStatement(first)
	default:
		b = a.loop(n, first)
	}
	if a.filters = outer; b == check.FallsThrough {
		a.control = control
	}
	return b
}

// branch evaluates a condition, and returns the control flow that depends on it.
func (a *analysis) branch(condition *syntax.Node) vertex {
	v := a.value(condition)
	a.vertices[v].at, a.vertices[v].outer = condition, a.control
	return v
}

// A fork is the state in which the arms of an if or a switch start, and what they add up to.
type fork struct {
	branch, after vertex
	start         version
	end           join
	behaviours    check.Behaviours
}

func (a *analysis) fork(condition *syntax.Node) fork {
	branch := a.branch(condition)
	return fork{branch: branch, after: a.add(), start: a.variables.save()}
}

// arm walks one way through a fork. The statement is nil for an else that is left out.
func (a *analysis) arm(f *fork, n *syntax.Node) {
	a.control = f.branch
	a.variables.restore(f.start)
	b := check.FallsThrough
	if n != nil {
		b = a.statement(n)
	}
	if b&check.FallsThrough != 0 {
		a.arrive(&f.end)
	}
	a.link(a.control, f.after)
	a.control, f.behaviours = f.after, f.behaviours|b
}

func (a *analysis) ifStatement(condition *syntax.Node) check.Behaviours {
	f := a.fork(condition)
	a.arm(&f, condition.Next)
	a.arm(&f, condition.Next.Next)
	a.leave(&f.end, f.start)
	return f.behaviours
}

func (a *analysis) switchStatement(selector *syntax.Node) check.Behaviours {
	f, outer := a.fork(selector), a.breakTo
	a.breakTo = &f.end
	a.enterFilters(selector.Next)
	for clause := range selector.Next.AfterAttributes().Onwards() {
		a.arm(&f, clause.Child(syntax.Block))
	}
	a.breakTo = outer
	a.leave(&f.end, f.start)
	if f.behaviours&check.Breaks != 0 {
		return f.behaviours&^check.Breaks | check.FallsThrough
	}
	return f.behaviours
}

// loop walks a loop, a for or a while, given the first child after its attributes.
func (a *analysis) loop(n, first *syntax.Node) check.Behaviours {
	if n.Kind == syntax.ForStmt {
		a.statement(first)
	}
	outerBreak, outerContinue := a.breakTo, a.continueTo
	if outerContinue == nil {
		a.findWrites(n)
	}
	exit, top := &join{}, a.after(a.control)
	a.breakTo, a.continueTo, a.control = exit, &join{}, top
	carried := a.carry(n.Span)
	start := a.variables.save()

	var b check.Behaviours
	switch n.Kind {
	case syntax.LoopStmt:
		b = a.loopBody(first)
	case syntax.WhileStmt:
		b = a.conditionalBody(first, nil, first.Next)
	default:
		b = a.conditionalBody(first.Next, first.Next.Next, first.Next.Next.Next)
	}
	// Tint takes every while to repeat, even one whose body always leaves it.
	repeats := b&(check.FallsThrough|check.Continues) != 0
	if repeats || n.Kind == syntax.WhileStmt {
		a.link(a.control, top)
	}
	if repeats || n.Kind != syntax.LoopStmt {
		for _, c := range carried {
			a.link(a.variables.get(c.id), c.value)
		}
	}
	a.breakTo, a.continueTo = outerBreak, outerContinue
	a.leave(exit, start)
	if b&check.Breaks != 0 {
		return b&check.Returns | check.FallsThrough
	}
	return check.Returns
}

func (a *analysis) loopBody(body *syntax.Node) check.Behaviours {
	b, continuing := a.statements(body), body.Child(syntax.ContinuingStmt)
	if b&(check.FallsThrough|check.Continues) == 0 {
		return b
	}
	if continuing == nil {
		a.endTurn(b, false)
		return b
	}
	a.enterFilters(body.First)
	block := continuing.Child(syntax.Block)
	a.endTurn(b, block.First.AfterAttributes() != nil)
	return b | a.statements(block)&check.Breaks
}

// conditionalBody walks one turn of a for or a while. The condition and the step may be empty.
func (a *analysis) conditionalBody(condition, step, body *syntax.Node) (b check.Behaviours) {
	if condition.Kind != syntax.Empty {
		a.control, b = a.branch(condition), check.Breaks
		a.arrive(a.breakTo)
	}
	b |= a.block(body)
	hasStep := step != nil && step.Kind != syntax.Empty && b&(check.FallsThrough|check.Continues) != 0
	if a.endTurn(b, hasStep); hasStep {
		a.statement(step)
	}
	return b
}

// endTurn joins the end of a loop's body with its continue statements. Unless a step follows, Tint
// counts that end even where control can't reach it.
func (a *analysis) endTurn(body check.Behaviours, hasStep bool) {
	if body&check.FallsThrough != 0 || !hasStep {
		a.arrive(a.continueTo)
	}
	a.variables.restore(a.continueTo.merged)
}

// A write is a place where a variable may change.
type write struct{ offset, id int32 }

// findWrites lists the writes in a loop, in the order of the source, for it and the loops inside it.
func (a *analysis) findWrites(loop *syntax.Node) {
	a.writes = a.writes[:0]
	add := func(n, target *syntax.Node) {
		if root := a.RootOf(target); isOwn(root) {
			a.writes = append(a.writes, write{n.Start, root.ID})
		}
	}
	loop.Walk(func(n *syntax.Node) bool {
		if n.Kind == syntax.AssignStmt || n.Kind == syntax.IncrementStmt {
			add(n, n.First)
		} else if n.Kind == syntax.CallExpr && a.FunctionOf(n) != nil {
			for arg := n.Second(); arg != nil; arg = arg.Next {
				if isPointer(a.TypeOf(arg)) {
					add(n, arg)
				}
			}
		}
		return true
	})
}

// A carriedValue is what a variable holds at the top of a loop, on any turn.
type carriedValue struct {
	id    int32
	value vertex
}

// carry gives a new vertex to each outer variable that a loop writes.
func (a *analysis) carry(loop syntax.Span) (carried []carriedValue) {
	joinID := a.newJoinID()
	i, _ := slices.BinarySearchFunc(a.writes, loop.Start, func(w write, offset int32) int { return cmp.Compare(w.offset, offset) })
	for ; i < len(a.writes) && a.writes[i].offset < loop.End; i++ {
		id := a.writes[i].id
		if before := a.variables.get(id); before != 0 && a.vertices[before].joinID != joinID {
			v := a.after(before)
			a.vertices[v].joinID = joinID
			a.variables.set(id, v)
			carried = append(carried, carriedValue{id, v})
		}
	}
	return carried
}

func (a *analysis) declaration(n *syntax.Node) {
	s, initializer := a.SymbolOf(n), n.Child(syntax.DeclaredName).Next
	switch {
	case s.Kind == check.LetSymbol:
		a.locals[s.ID] = local{value: a.value(initializer), isPartial: isPointer(s.Type) && a.isPartial(initializer)}
	case s.Kind != check.VarSymbol:
	case initializer != nil:
		a.variables.set(s.ID, a.value(initializer))
	default:
		a.variables.set(s.ID, a.control)
		if s.Type.Has(types.HoldsSubgroupMatrix) {
			a.require(a.control, matrixRule, n, nil)
		}
	}
}

func (a *analysis) assignment(n *syntax.Node) {
	target, v := n.First, a.after(a.control)
	a.address(target, v)
	root := a.RootOf(target)
	if isOwn(root) && (n.Kind == syntax.IncrementStmt || n.Op != syntax.Assign || a.isPartial(target)) {
		a.link(a.variables.get(root.ID), v)
	}
	if n.Kind == syntax.AssignStmt {
		a.flow(target.Next, v, false)
	}
	if isOwn(root) {
		a.variables.set(root.ID, v)
	}
}

// address evaluates the target of an assignment, and makes a vertex depend on which place that is.
func (a *analysis) address(n *syntax.Node, to vertex) {
	switch n.Kind {
	case syntax.IndexExpr:
		a.flow(n.Second(), to, false)
		a.address(n.First, to)
	case syntax.ParenExpr, syntax.UnaryExpr, syntax.MemberExpr:
		a.address(n.First, to)
	case syntax.IdentExpr:
		a.identifier(n, to, false)
	default:
		a.flow(n, to, false)
	}
}

// isOwn reports whether the analysis follows what a variable, or a pointer parameter's target, holds.
func isOwn(root *check.Symbol) bool { return root != nil && root.Global == nil }

func isPointer(t *types.Type) bool { return t != nil && t.Kind == types.Pointer }

// isPartial reports whether a reference or a pointer covers only a part of its variable.
func (a *analysis) isPartial(n *syntax.Node) bool {
	for ; n.Kind != syntax.IdentExpr; n = n.First {
		switch n.Kind {
		case syntax.ParenExpr, syntax.UnaryExpr:
		case syntax.MemberExpr:
			// A swizzle that has every component, such as v.yx, replaces the whole vector.
			if t := types.Pointee(a.TypeOf(n.First)); t.Kind != types.Vector || len(n.Name.Text) != t.Count {
				return true
			}
		default:
			return true
		}
	}
	s := a.SymbolOf(n)
	return s != nil && a.locals[s.ID].isPartial
}
