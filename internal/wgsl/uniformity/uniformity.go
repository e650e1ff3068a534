// Package uniformity proves that the invocations of a shader reach each barrier, derivative and
// subgroup operation together, by the analysis of the WGSL specification.
//
// Each function becomes a graph of what its values and its control flow depend on. Whatever can be
// reached from a value that differs between invocations may differ too, and it is a failure if a call
// needs such a thing to be uniform. What can be reached from the function's own inputs goes into a
// summary, which stands for the function at each call. So every function is looked at once, callees first.
//
// Where Tint, the compiler in Chrome, departs from the specification, this package follows Tint, since
// that decides whether a shader runs. A comment marks each such place.
package uniformity

import (
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// An analysis holds what is known about a module, and the state of the function being analyzed.
type analysis struct {
	*check.Module
	graph
	findings  syntax.Errors
	summaries []*summary // by the index of a global
	visited   []bool     // by the index of a global
	locals    []local    // by the ID of a symbol
	filters   filters
	joins     int32
	counts    [syntax.SeverityOff]int // of the findings, by severity

	function     *check.Symbol
	control      vertex // decides which invocations reach the code being walked
	variables    variables
	requirements []requirement
	result       vertex
	// These are where a return, a break and a continue lead.
	exit, breakTo, continueTo *join
	writes                    []write // of the outermost loop around the code being walked
}

// A local is a let or a parameter. Its value never changes, though what it points at may.
type local struct {
	value vertex
	// isPartial says that it points at only a part of a variable.
	isPartial bool
}

// analyses keeps the arrays that would otherwise grow anew for each shader.
var analyses = sync.Pool{New: func() any { return new(analysis) }}

func (a *analysis) release() {
	const mostKept = 1 << 16
	if max(cap(a.edges), cap(a.vertices), cap(a.locals), cap(a.variables.blocks)) > mostKept {
		return
	}
	clear(a.vertices)
	*a = analysis{
		graph: graph{vertices: a.vertices[:0], edges: a.edges[:0], queue: a.queue}, variables: variables{blocks: a.variables.blocks},
		locals: a.locals[:0], writes: a.writes,
	}
	analyses.Put(a)
}

// Analyze returns the failures in a module, each with the severity that the diagnostic filters give it.
// It passes over the functions that have errors, so the module may have some.
func Analyze(m *check.Module) (findings syntax.Errors) {
	if !m.HasCollectives || slices.Contains(m.Enables, "chromium_disable_uniformity_analysis") {
		return nil
	}
	a := analyses.Get().(*analysis)
	defer a.release()
	a.Module, a.locals = m, append(a.locals, make([]local, m.SymbolCount)...)
	a.summaries, a.visited = make([]*summary, len(m.Globals)), make([]bool, len(m.Globals))
	a.variables.setCapacity(m.SymbolCount)
	for n := range m.Root.Children() {
		if n.Kind == syntax.Directive && n.Op == syntax.Diagnostic {
			a.applyFilter(n)
		}
	}
	func() {
		defer a.findings.Catch()
		for _, s := range m.Globals {
			a.visit(s)
		}
	}()
	return a.findings
}

// visit analyzes a function after all that it calls.
func (a *analysis) visit(f *check.Symbol) {
	if f.Kind != check.FunctionSymbol || a.visited[f.Index] || !f.IsValid() {
		return
	}
	a.visited[f.Index] = true
	for _, used := range f.Uses {
		a.visit(used)
	}
	a.build(f)
	a.summaries[f.Index] = a.solve()
}

// build makes the graph of a function.
func (a *analysis) build(f *check.Symbol) {
	a.function, a.requirements = f, a.requirements[:0]
	a.resetGraph(inputCount(f), f.Span)
	a.variables.reset()
	a.control, a.result, a.exit = callerControl, a.add(), &join{}
	for i, p := range f.Parameters {
		a.locals[p.ID] = local{value: valueInput(i)}
		if isPointer(p.Type) {
			a.variables.set(p.ID, contentsInput(i))
		}
	}
	outer := a.enterFilters(f.Decl.First)
	a.statements(f.Decl.Child(syntax.Block))
	// Tint counts the end of the body as an exit even where control can't reach it.
	a.arrive(a.exit)
	a.filters = outer
}
