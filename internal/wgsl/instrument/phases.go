package instrument

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A phase is a set of places in the code that control can pass between with no workgroup barrier. Two
// accesses to workgroup memory can race only if they share a phase. A tiled kernel writes its tiles in one
// phase and reads them many times in another, so most of its accesses need no stamp.
type phase struct{ merged *phase }

func (a *phase) root() *phase {
	for a.merged != nil {
		if a.merged.merged != nil {
			a.merged = a.merged.merged
		}
		a = a.merged
	}
	return a
}

func (a *phase) merge(b *phase) {
	if a, b = a.root(), b.root(); a != b {
		a.merged = b
	}
}

// A phaseFinder follows control through the shader. It may merge phases that are apart, but never the reverse.
type phaseFinder struct {
	*pass
	now *phase
	// These are where a break, a continue and a return lead.
	broken, continued, returned *phase
	calls                       map[callSite]*callPhases
	waits                       map[*check.Symbol]bool
	visits                      []visit
}

// A callSite has a phase if the function has no barrier, and so is part of each caller's phase.
type callSite struct {
	function *check.Symbol
	from     *phase
}

type callPhases struct{ start, end *phase }

type visit struct {
	*access
	in *phase
}

// clearSafeReads finds the reads that no write can race with.
func (p *pass) clearSafeReads() {
	f := phaseFinder{pass: p, now: new(phase), calls: map[callSite]*callPhases{}, waits: map[*check.Symbol]bool{}}
	f.walk(p.Entry.Symbol.Decl)
	type use struct {
		variable *Variable
		in       *phase
	}
	useOf := func(v visit) use {
		if v.variable.Binding != nil {
			return use{variable: v.variable} // Other workgroups may be anywhere in the code.
		}
		return use{v.variable, v.in.root()}
	}
	written, exposed := map[use]bool{}, map[*access]bool{}
	for _, v := range f.visits {
		written[useOf(v)] = written[useOf(v)] || v.writes && v.mayRace
	}
	for _, v := range f.visits {
		exposed[v.access] = exposed[v.access] || written[useOf(v)]
	}
	for _, a := range p.accesses {
		a.mayRace = a.mayRace && exposed[a]
	}
}

func (f *phaseFinder) walk(n *syntax.Node) {
	isLoop := n.Kind == syntax.LoopStmt || n.Kind == syntax.ForStmt || n.Kind == syntax.WhileStmt
	isShortCircuit := n.Kind == syntax.BinaryExpr && n.Op.Precedence() == syntax.Logical
	branches := isLoop || isShortCircuit || n.Kind == syntax.IfStmt || n.Kind == syntax.SwitchStmt
	start, broken, continued := f.now, f.broken, f.continued
	switch {
	case isLoop:
		f.broken, f.continued = start, start
	case n.Kind == syntax.SwitchStmt:
		f.broken = start
	case n.Kind == syntax.ContinuingStmt:
		f.now.merge(f.continued)
	}
	for child := range n.First.Onwards() {
		if f.walk(child); branches {
			f.now.merge(start)
		}
	}
	f.broken, f.continued = broken, continued

	if a := f.accesses[n]; a != nil {
		f.visits = append(f.visits, visit{a, f.now})
	}
	switch {
	case f.isWorkgroupBarrier(n):
		f.now = new(phase)
	case f.FunctionOf(n) != nil:
		f.follow(f.FunctionOf(n))
	case n.Kind == syntax.BreakStmt:
		f.now.merge(f.broken)
	case n.Kind == syntax.ContinueStmt:
		f.now.merge(f.continued)
	case n.Kind == syntax.ReturnStmt && f.returned != nil:
		f.now.merge(f.returned)
	}
}

func (f *phaseFinder) follow(function *check.Symbol) {
	key, call := callSite{function, f.now}, &callPhases{f.now, f.now}
	if f.hasBarrier(function) {
		key.from, call.end = nil, new(phase)
	}
	if known := f.calls[key]; known != nil {
		f.now.merge(known.start)
		f.now = known.end
		return
	}
	outer := f.returned
	f.calls[key], f.returned = call, call.end
	f.walk(function.Decl)
	f.now.merge(call.end)
	f.now, f.returned = call.end, outer
}

func (f *phaseFinder) hasBarrier(function *check.Symbol) bool {
	has, isKnown := f.waits[function]
	if !isKnown {
		function.Decl.Walk(func(n *syntax.Node) bool {
			has = has || f.isWorkgroupBarrier(n) || f.FunctionOf(n) != nil && f.hasBarrier(f.FunctionOf(n))
			return !has
		})
		f.waits[function] = has
	}
	return has
}
