package wgsl

import (
	"fmt"
	"slices"
)

// Target says what a driver needs of a shader.
type Target struct {
	// Entry is the entry point to keep. If it is empty, all are kept.
	Entry string
	// Lacks are the features to remove. If it has any of the module's, it should also have those
	// of Introduced that the driver lacks.
	Lacks Features
	// WorkgroupMemory is the device's limit in bytes. Zero stands for WebGPU's default.
	WorkgroupMemory int
	// TableGroup is a bind group that the shader leaves free, and TableBytes the most that it can hold.
	TableGroup, TableBytes int
}

// Introduced are the features that lowering may add to a shader while it removes others.
const Introduced = Constants | PointerParameters | DeadCode

// Lowered is text that was made from a module.
type Lowered struct {
	Text string
	// Entry is the name in Text of the target's entry point.
	Entry string
	// Tables, unless it is nil, must be bound as read-only storage at index 0 of the target's TableGroup.
	Tables []byte

	maps []sourceMap // one for each rewrite, in order
}

// Origin maps an offset in Text to one in the module's source.
func (l *Lowered) Origin(offset int) int {
	for _, marks := range slices.Backward(l.maps) {
		offset = marks.origin(offset)
	}
	return offset
}

// A pass removes features. It is made afresh for each writer.
type pass struct {
	removes Features
	start   func(*writer, Target) rule
}

// The passes of a round share one writer. Each round's text is parsed for the next.
var rounds = [][]pass{
	{{Overrides, inlineOverrides}},
	{
		{LinearIndexing | SubgroupsIn2D | ZeroedMemory, wrapEntryPoints},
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
		{Constants, foldConstants},
		{DivisionByZero | SignedRemainder | WideShifts | WideBitFields | Saturation, guardIntegers},
		{NestedAlignment, repeatAlignment},
		{LoopVariables, zeroLoopVariables},
		{RareSyntax, simplifySyntax},
		{PackedIntegers | QuantizeToF16, callPolyfills},
	},
}

// Lower rewrites the shader so that it has none of the features that the target lacks, and drops
// what the entry point doesn't use. If there is nothing to remove, the text is the source.
// Its error is an Errors.
func (m *Module) Lower(target Target) (result *Lowered, err error) {
	result = &Lowered{Text: m.src, Entry: target.Entry}
	if m.settings != nil {
		target.Lacks |= Overrides
	}
	if m.has&unmodelledUse != 0 {
		target.Lacks &= Overrides | LoopVariables | Requirements | Diagnostics | SubgroupsDirective | Subgroups | SubgroupMatrices
	}
	defer func() {
		if stop := recover(); stop != nil {
			fault, isFault := stop.(*Error)
			if !isFault {
				panic(stop)
			}
			fault.Offset = result.Origin(fault.Offset)
			result, err = nil, Errors{fault}
		}
	}()
	kept := m.reachedFrom(target.Entry)
	refuse(kept, target.Lacks&(Subgroups|SubgroupMatrices))
	refuseHugeValues(kept)
	if m.has&target.Lacks == 0 {
		return result, nil
	}
	// The passes need the size of every array.
	target.Lacks |= Overrides
	for i, round := range rounds {
		isLast := i == len(rounds)-1
		if w := m.startRound(round, kept, target, isLast); w != nil {
			w.module()
			result.Text, result.Tables, result.maps = string(w.out), w.tables, append(result.maps, w.marks)
			if result.Entry != "" {
				result.Entry = w.name(m.names[result.Entry].global)
			}
			if !isLast {
				m = reparse(result.Text)
				kept = m.reachedFrom(result.Entry)
			}
		}
	}
	return result, nil
}

// startRound returns nil if the round has nothing to do. The last always runs, since it prunes.
func (m *Module) startRound(round []pass, kept []*symbol, target Target, isLast bool) *writer {
	var has Features
	for _, s := range kept {
		has |= s.has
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
	w.renames = map[*symbol]string{}
	for _, p := range round {
		if isNeeded(p) {
			w.rules = append(w.rules, p.start(w, target))
		}
	}
	return w
}

// reparse can fail at a limit, or where the values of overrides make a constant expression faulty.
func reparse(text string) *Module {
	m, faults := build(&Module{src: text, isLowered: true})
	if faults != nil {
		panic(faults[0])
	}
	return m
}

// refuse stops at the first use of a feature that can't be lowered.
func refuse(kept []*symbol, lacks Features) {
	for _, s := range kept {
		if s.has&lacks == 0 {
			continue
		}
		s.decl.walk(func(n *node) bool {
			if what, f := extensionUse(n); f&lacks != 0 {
				panic(&Error{Offset: int(n.start), Message: fmt.Sprintf("%s needs %s", what, f), Lacks: f})
			}
			return true
		})
	}
}

// refuseHugeValues stops what would take a driver's compiler gigabytes, or crash it.
func refuseHugeValues(kept []*symbol) {
	for _, s := range kept {
		if s.has&hugeType == 0 || s.kind == constSymbol {
			continue
		}
		s.decl.walk(func(n *node) bool {
			t := n.typ
			if n.kind == nValue && (n.sym.space == functionSpace || n.sym.space == privateSpace) || n.kind == nParameter {
				t = n.sym.typ
			} else if n.isType || n.isReference() && !n.isLoaded {
				return true
			}
			if t != nil && t.size > maxOwnBytes {
				panic(errorAt(n.start, "%s is over the %d KiB that an invocation can hold as one value: use a buffer", t, maxOwnBytes>>10))
			}
			return !n.isConstant()
		})
	}
}

func extensionUse(n *node) (what string, f Features) {
	switch {
	case n.kind == nCall && n.builtin() != nil:
		return n.builtin().name, n.builtin().feature
	case n.kind == nAttribute && n.name.text == "builtin":
		return n.first.name.text, builtinValues[n.first.name.text].feature
	case n.kind == nIdent && n.isType && n.typ.Kind == SubgroupMatrix:
		return n.name.text, SubgroupMatrices
	}
	return "", 0
}
