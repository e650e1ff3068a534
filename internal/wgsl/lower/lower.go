package lower

import (
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Target says what a driver needs of a shader.
type Target struct {
	// Entry is the entry point to keep. If it is empty, all are kept.
	Entry string
	// Lacks are features to remove.
	Lacks Features
	// Ask, unless it is nil, returns those of some features that must be removed as well. It hears of a
	// feature when the shader is first seen to have it. That can be after a pass, since removing one
	// feature may bring in another.
	Ask func(Features) Features
	// WorkgroupMemory is the device's limit in bytes. Zero stands for WebGPU's default.
	WorkgroupMemory int
	// TableGroup is a bind group that the shader leaves free, and TableBytes the most that it can hold.
	TableGroup, TableBytes int
	// HasNoRoomForFlag says that the device can't bind one more storage buffer.
	HasNoRoomForFlag bool
}

// Lowered is text that was made from a module.
type Lowered struct {
	Text string
	// Entry is the name in Text of the target's entry point.
	Entry string
	// Entries has the name in Text of each entry point of the source, if the target keeps them all.
	Entries map[string]string
	// Tables, unless it is nil, must be bound as read-only storage at index 0 of the target's TableGroup.
	Tables []byte
	// Flag, unless it is nil, is a binding that Text has and the source doesn't. It must start as zero.
	// If a launch leaves i+1 in it, that launch failed with Reports[i].
	Flag    *check.Binding
	Reports []*syntax.Error

	maps []sourceMap // one for each rewrite, in order
}

// Origin maps an offset in Text to one in the module's source.
func (l *Lowered) Origin(offset int) int {
	for _, marks := range slices.Backward(l.maps) {
		offset = marks.origin(offset)
	}
	return offset
}

// add takes the output of one more rewrite.
func (l *Lowered) add(w *writer) {
	for _, report := range w.reports {
		report.Offset = l.Origin(report.Offset)
		report.End = report.Offset
	}
	if w.flagBinding != nil {
		l.Flag, l.Reports = w.flagBinding, w.reports
	}
	l.Text, l.Tables, l.maps = string(w.out), w.tables, append(l.maps, w.marks)
}

// catch must be deferred. It turns a panic with an error about Text into an error about the source.
func (l *Lowered) catch(err *error) {
	if stop := recover(); stop != nil {
		problem, isError := stop.(*syntax.Error)
		if !isError {
			panic(stop)
		}
		problem.Offset = l.Origin(problem.Offset)
		problem.End = max(problem.Offset, l.Origin(problem.End))
		*err = syntax.Errors{problem}
	}
}

// needNoTypes are the features that can be dealt with in a shader whose types aren't all known.
const needNoTypes = Overrides | LoopVariables | Requirements | Diagnostics | SubgroupsDirective | Subgroups | SubgroupMatrices

// A pass removes features. It is made afresh for each writer.
type pass struct {
	removes Features
	start   func(*writer, Target) rule
}

// The passes of a round share one writer. Each round's text is parsed for the next.
var rounds = [][]pass{
	{{Overrides, inlineOverrides}},
	{{SplitResults, declareResults}},
	{
		{LinearIndexing | SubgroupsIn2D | ZeroedMemory | LongLoops | IdleLanes, wrapEntryPoints},
		{SwizzleAssignment, assignWholeVectors},
		{CompoundOrder, expandCompounds},
	},
	{{ShortCircuit, outlineConditions}},
	{{PointerParameters | pointerLets, inlinePointers}},
	{{Float16 | UniformLayout, flattenMemory}, {Float16, widenF16}},
	{
		{DeadCode, dropDeadCode},
		{Requirements | Diagnostics | Float16 | SubgroupsDirective | SubgroupMatrices, dropDirectives},
		{LargeTables, moveTablesToBuffer},
		{ValueIndexing, indexThroughMemory},
		{AtomicUniformLoad | F16Overloads | SubgroupOverloads, replaceRareOverloads},
		{TextureOverloads | DepthLevels, replaceTextureOverloads},
		{Constants, foldConstants},
		{DivisionByZero | SignedRemainder | WideShifts | WideBitFields | Saturation, guardIntegers},
		{NestedAlignment, repeatAlignment},
		{LoopVariables, zeroLoopVariables},
		{RareSyntax, simplifySyntax},
		{PackedIntegers | QuantizeToF16 | FoldedPacking | HalfPacking | TextureBarrier, callPolyfills},
	},
}

// Lower rewrites the shader so that it has none of the features that the target lacks, and drops
// what the entry point doesn't use. If there is nothing to remove, the text is the source.
// Its error is an Errors.
func (m *Module) Lower(target Target) (_ *Lowered, err error) {
	result := &Lowered{Text: m.Source, Entry: target.Entry, maps: slices.Clip(m.maps)}
	if target.Entry == "" {
		result.Entries = map[string]string{}
		for _, e := range m.EntryPoints {
			result.Entries[e.Name] = e.Name
		}
	}
	m.findFeatures()
	if m.IsSpecialized() {
		target.Lacks |= Overrides
	}
	defer result.catch(&err)
	kept := m.ReachedFrom(target.Entry)
	var asked Features
	learn := func() {
		if unknown := m.Features() &^ asked; unknown != 0 && target.Ask != nil {
			target.Lacks |= target.Ask(unknown)
			asked |= unknown
		}
		// Memory that holds emulated f16 is stored a whole vector or one component at a time.
		if m.has&target.Lacks&Float16 != 0 {
			target.Lacks |= SwizzleAssignment
		}
		if m.has&unmodelledUse != 0 {
			target.Lacks &= needNoTypes
		}
	}
	if m.has&unmodelledUse != 0 && target.Ask != nil {
		m.refuseUnguarded(kept, target.Ask)
	}
	learn()
	m.refuse(kept, target.Lacks&(Subgroups|SubgroupMatrices))
	m.refuseHugeValues(kept)
	if m.has&target.Lacks == 0 {
		return result, nil
	}
	// The passes need the size of every array, and a name for the type of its elements.
	target.Lacks |= Overrides | SplitResults
	between := check.BorrowMemory() // for the modules between rounds
	defer between.Release()
	for i, round := range rounds {
		isLast := i == len(rounds)-1
		if w := m.startRound(round, kept, target, isLast); w != nil {
			w.module()
			result.add(w)
			if result.Entry != "" {
				result.Entry = w.name(m.Global(result.Entry))
			}
			for entry, name := range result.Entries {
				result.Entries[entry] = w.name(m.Global(name))
			}
			if !isLast {
				m = reparse(between, result.Text)
				kept = m.ReachedFrom(result.Entry)
				learn()
			}
		}
	}
	return result, nil
}

// startRound returns nil if the round has nothing to do. The last always runs, since it prunes.
func (m *Module) startRound(round []pass, kept []*check.Symbol, target Target, isLast bool) *writer {
	var has Features
	for _, s := range kept {
		has |= m.hasIn[s.Index]
	}
	if isLast {
		has |= m.has
	}
	if has&target.Lacks&(Float16|UniformLayout) != 0 {
		// Memory can be flattened only where each access names its variable.
		target.Lacks |= PointerParameters | pointerLets
	}
	isNeeded := func(p pass) bool { return p.removes&has&target.Lacks != 0 }
	if !isLast && !slices.ContainsFunc(round, isNeeded) {
		return nil
	}
	w := newWriter(m, kept)
	w.renames, w.lacks = map[*check.Symbol]string{}, target.Lacks
	for _, p := range round {
		if isNeeded(p) {
			w.rules = append(w.rules, p.start(w, target))
		}
	}
	return w
}

// refuse stops at the first use of a feature that can't be lowered.
func (m *Module) refuse(kept []*check.Symbol, lacks Features) {
	for _, s := range kept {
		if m.hasIn[s.Index]&lacks == 0 {
			continue
		}
		s.Decl.Walk(func(n *syntax.Node) bool {
			if what, f := m.extensionUse(n); f&lacks != 0 {
				panic(lackError(n, what, f))
			}
			return true
		})
	}
}

// refuseUnguarded stops a shader that can't be rewritten, if the runtime would take it and get it wrong.
func (m *Module) refuseUnguarded(kept []*check.Symbol, ask func(Features) Features) {
	const silentlyWrong = ShortCircuit | CompoundOrder | ZeroedMemory | FoldedPacking | LongLoops
	for _, s := range kept {
		if lacks := ask(m.hasIn[s.Index] & silentlyWrong); lacks != 0 {
			panic(syntax.Errorf(s.Span, "this driver needs a rewrite here (%s), which an extension that the shader uses rules out", lacks))
		}
	}
}

// refuseHugeValues stops what would take a driver's compiler gigabytes, or crash it.
func (m *Module) refuseHugeValues(kept []*check.Symbol) {
	for _, s := range kept {
		if m.hasIn[s.Index]&hugeType == 0 || s.Kind == check.ConstSymbol {
			continue
		}
		s.Decl.Walk(func(n *syntax.Node) bool {
			t := m.TypeOf(n)
			if declared := m.SymbolOf(n); n.Kind == syntax.Parameter ||
				n.Kind == syntax.ValueDecl && (declared.Space == types.FunctionSpace || declared.Space == types.PrivateSpace) {
				t = declared.Type
			} else if m.Of(n).IsType || m.IsReference(n) && !m.Of(n).IsLoaded {
				return true
			}
			if t != nil && t.Size() > maxOwnBytes {
				panic(syntax.Errorf(n.Span, "%s is over the %d KiB that an invocation can hold as one value: use a buffer", t, maxOwnBytes>>10))
			}
			return !m.IsConstant(n)
		})
	}
}

func (m *Module) extensionUse(n *syntax.Node) (what string, f Features) {
	switch {
	case n.Kind == syntax.CallExpr && m.BuiltinOf(n) != nil:
		return m.BuiltinOf(n).Name, functionFeature(m.BuiltinOf(n))
	case n.Kind == syntax.Attribute && n.Name.Text == "builtin":
		return n.First.Name.Text, valueFeature(n.First.Name.Text)
	case n.Kind == syntax.IdentExpr && m.Of(n).IsType && m.TypeOf(n).Kind == types.SubgroupMatrix:
		return n.Name.Text, SubgroupMatrices
	}
	return "", 0
}
