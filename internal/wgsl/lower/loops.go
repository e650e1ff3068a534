package lower

import (
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// lavapipe gives all the loops of an invocation 65,535 turns between them. Once those are spent, it
// ends each loop after one turn and reports nothing. No rewrite can lift that limit, but a shader
// can notice it: a loop of three turns, run last, falls short exactly when the allowance is gone.
const (
	// fewTurns is what a shader can surely take. It leaves room for the loops that zero workgroup memory.
	fewTurns  = 32768
	manyTurns = fewTurns + 1

	// widestVector is the most invocations that a software runtime runs side by side.
	widestVector = 16

	loopWasCut = "the device cut this loop short, so the results are wrong: it limits the turns that all the loops " +
		"of an invocation take together (to 65,535 on lavapipe). Spread the work over more invocations or launches"
	noRoomForFlag = "this device may cut the loop short, and finding out takes a storage buffer, " +
		"but the shader uses all that the device has: merge two buffers, or give the loop constant bounds"
)

func isLoop(n *syntax.Node) bool {
	return n.Kind == syntax.LoopStmt || n.Kind == syntax.ForStmt || n.Kind == syntax.WhileStmt
}

// loopFeatures are the features that an entry point has because of the loops that it can reach.
func (m *Module) loopFeatures(f *check.Symbol) Features {
	// Without a binding, nobody can see what it computed.
	if f.Entry.Stage != "compute" || len(f.Entry.Bindings) == 0 || m.turnsOfCall(f) <= fewTurns {
		return 0
	}
	if f.Entry.WorkgroupSize[0]%widestVector != 0 {
		return LongLoops | IdleLanes
	}
	return LongLoops
}

// turnsOfCall is the most turns that the loops take in one call of a function, or manyTurns.
func (m *Module) turnsOfCall(f *check.Symbol) int64 {
	turns, isKnown := m.turns[f]
	if !isKnown {
		turns = m.turnsIn(f.Decl)
		m.turns[f] = turns
	}
	return turns
}

// turnsIn counts every branch, since invocations that run side by side share one allowance.
func (m *Module) turnsIn(n *syntax.Node) int64 {
	var turns int64
	if callee := m.FunctionOf(n); callee != nil {
		turns = m.turnsOfCall(callee)
	}
	for child := n.First; child != nil; child = child.Next {
		if child.First != nil {
			turns = min(turns+m.turnsIn(child), manyTurns)
		}
	}
	if isLoop(n) {
		// The turn that finds the condition false counts too.
		turns = (m.tripCount(n) + 1) * (1 + turns)
	}
	return min(turns, manyTurns)
}

// tripCount bounds the turns of for (var i = A; i < B; i += C), where A, B and C are constants.
// For any other loop it is manyTurns.
func (m *Module) tripCount(loop *syntax.Node) int64 {
	start := loop.First.AfterAttributes()
	if loop.Kind != syntax.ForStmt || start.Kind != syntax.ValueDecl {
		return manyTurns
	}
	counter, condition, update := m.SymbolOf(start), start.Next.WithoutParens(), start.Next.Next
	isCounter := func(n *syntax.Node) bool { return n.Kind == syntax.IdentExpr && m.SymbolOf(n) == counter }
	if condition.Kind != syntax.BinaryExpr || condition.Op != syntax.Less && condition.Op != syntax.LessEqual ||
		!isCounter(condition.First) || update.Op != syntax.Plus || !isCounter(update.First) {
		return manyTurns
	}
	first, hasFirst := m.integer(start.Child(syntax.DeclaredName).Next)
	last, hasLast := m.integer(condition.Second())
	step := int64(1)
	if update.Kind == syntax.AssignStmt {
		step, _ = m.integer(update.Second())
	}
	if !hasFirst || !hasLast || step < 1 || last+step > math.MaxInt32 {
		return manyTurns
	}
	isChanged := false
	update.Next.Walk(func(n *syntax.Node) bool {
		isChanged = isChanged || isCounter(n) && !m.Of(n).IsLoaded
		return !isChanged
	})
	if isChanged {
		return manyTurns
	}
	return min(max(last-first, 0)/step+1, manyTurns)
}

func (m *Module) integer(n *syntax.Node) (value int64, isConstant bool) {
	if n == nil || !m.IsConstant(n) || !m.TypeOf(n).IsInteger() {
		return 0, false
	}
	return m.ValueOf(n).Int, true
}

// A loopGuard makes entry points report a loop that was cut short. It blames the last long loop
// that began while there were turns left, and counts a loop as part of any loop around it.
type loopGuard struct {
	*writer
	// outside and inside hold the functions that are called from outside every loop, and from within one.
	outside, inside map[*check.Symbol]bool
	first           *syntax.Node // the first outermost loop, however short
	suspects        []*syntax.Node
	owners          map[*syntax.Node]*check.Symbol
	reports         map[*syntax.Node]int
}

// newLoopGuard returns nil if no entry point needs one.
func newLoopGuard(w *writer, target Target) *loopGuard {
	g := &loopGuard{
		writer: w, outside: map[*check.Symbol]bool{}, inside: map[*check.Symbol]bool{},
		owners: map[*syntax.Node]*check.Symbol{}, reports: map[*syntax.Node]int{},
	}
	for _, s := range w.kept {
		if w.hasIn[s.Index]&target.Lacks&LongLoops != 0 {
			g.survey(s, false)
		}
	}
	if g.first == nil {
		return nil
	}
	if g.suspects == nil {
		g.suspects = append(g.suspects, g.first)
	}
	if target.HasNoRoomForFlag {
		panic(syntax.Errorf(syntax.Point(g.suspects[0].Start), noRoomForFlag))
	}
	for _, loop := range g.suspects {
		g.reports[loop] = w.report(loop, loopWasCut)
	}
	return g
}

// survey finds the outermost loops that a call of f can reach.
func (g *loopGuard) survey(f *check.Symbol, isInLoop bool) {
	seen := g.outside
	if isInLoop {
		seen = g.inside
	}
	if !seen[f] {
		seen[f] = true
		g.surveyNode(f, f.Decl, isInLoop)
	}
}

func (g *loopGuard) surveyNode(f *check.Symbol, n *syntax.Node, isInLoop bool) {
	if callee := g.FunctionOf(n); callee != nil {
		g.survey(callee, isInLoop)
	}
	if isLoop(n) && !isInLoop {
		isInLoop = true
		if g.first == nil {
			g.first = n
		}
		if g.turnsIn(n) > fewTurns {
			g.suspects, g.owners[n] = append(g.suspects, n), f
		}
	}
	for child := range n.First.Onwards() {
		g.surveyNode(f, child, isInLoop)
	}
}

// markLoop notes which of several suspects is running.
func (g *loopGuard) markLoop(n *syntax.Node) bool {
	if !isLoop(n) || g.reports[n] == 0 || len(g.suspects) == 1 {
		return false
	}
	mark := []any{g.blamed(), " = ", g.reports[n], ";"}
	// Asking takes turns, which a function that is called in a loop can't spare.
	if !g.inside[g.owners[n]] {
		mark = []any{"if ", g.hasTurnsLeft(), " { ", mark, " }"}
	}
	g.print("{ ", mark, " ")
	g.children(n)
	g.write(" }")
	return true
}

// finalCheck is the last statement of an entry point.
func (g *loopGuard) finalCheck() []any {
	return []any{"if !", g.hasTurnsLeft(), " { atomicMax(&", g.flag(), ", ", g.blamed(), "); }"}
}

func (g *loopGuard) hasTurnsLeft() []any {
	// The flag's top bit is a zero that no compiler can know of.
	return []any{g.polyfill("has_turns_left", 1), "(atomicLoad(&", g.flag(), ") >> 31u)"}
}

// blamed names the variable that holds the number of the report to make.
func (g *loopGuard) blamed() string {
	return g.helper("running_loop", "", func(name string) {
		g.print("var<private> ", name, ": u32 = ", g.reports[g.suspects[0]], ";\n")
	})
}

// report adds an error that the shader can raise while it runs, and returns the value for the flag.
func (w *writer) report(n *syntax.Node, message string) int {
	w.reports = append(w.reports, syntax.Errorf(syntax.Point(n.Start), "%s", message))
	return len(w.reports)
}

// flag names the variable in which the shader raises a report. It takes a free index of group 0,
// since a shader may use every group.
func (w *writer) flag() string {
	return w.helper("error_flag", "", func(name string) {
		index := 0
		for slices.ContainsFunc(w.Bindings, func(b *check.Binding) bool { return b.Group == 0 && b.Index == index }) {
			index++
		}
		w.flagBinding = &check.Binding{Name: name, Index: index, Space: "storage", Writable: true, Type: types.U32Type}
		w.print("@group(0) @binding(", index, ") var<storage, read_write> ", name, ": atomic<u32>;\n")
	})
}
