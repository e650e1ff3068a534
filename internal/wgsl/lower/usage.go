package lower

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// usage is what a shader has that some driver may need rewritten.
type usage struct {
	has   Features
	hasIn []Features // by the index of a global

	// shadowing holds the symbols whose names mean something else outside their scope, or to wgpu.
	shadowing map[*check.Symbol]bool
	// loopVariables holds the vars that are declared with no value inside a loop.
	loopVariables map[*check.Symbol]bool
	// strayIndices holds the lets whose constant value is out of bounds where it is an index.
	strayIndices map[*check.Symbol]bool
	// turns holds the answers of turnsOfCall. It is complete for what entry points with bindings call.
	turns map[*check.Symbol]int64
}

// Features are those that the shader has anywhere, so only those need to be asked of a driver.
func (m *Module) Features() Features {
	m.findFeatures()
	return m.has & (pointerLets - 1)
}

// findFeatures fills in the module's usage, the first time that it is called.
func (m *Module) findFeatures() {
	m.found.Do(func() {
		m.usage = usage{
			hasIn: make([]Features, len(m.Globals)), shadowing: map[*check.Symbol]bool{},
			loopVariables: map[*check.Symbol]bool{}, strayIndices: map[*check.Symbol]bool{}, turns: map[*check.Symbol]int64{},
		}
		f := featureFinder{Module: m, partialPointers: map[*check.Symbol]bool{}}
		for n := range m.Root.First.Onwards() {
			f.features = 0
			if n.Kind == syntax.Directive {
				f.directive(n)
			} else {
				f.visit(n)
				m.hasIn[m.SymbolOf(n).Index] = f.features
			}
			m.has |= f.features
		}
	})
}

// A featureFinder walks a checked tree once, and notes the features of each declaration.
type featureFinder struct {
	*Module
	features Features // of the current declaration
	loops    int      // around the current node
	effects  int      // the calls so far that have an effect
	// partialPointers holds the lets that point at only a part of a variable.
	partialPointers map[*check.Symbol]bool
}

func (f *featureFinder) noteIf(condition bool, features Features) {
	if condition {
		f.features |= features
	}
}

func (f *featureFinder) directive(n *syntax.Node) {
	f.noteIf(n.Op == syntax.Diagnostic, Diagnostics)
	f.noteIf(n.Op == syntax.Requires, Requirements)
	for word := range n.First.Onwards() {
		f.noteIf(n.Op == syntax.Enable, extensionFeatures[word.Name.Text])
	}
}

// visit notes the features of a node and of all that is in it.
func (f *featureFinder) visit(n *syntax.Node) {
	if n.Kind == syntax.LiteralExpr || n.Kind == syntax.IdentExpr && n.First == nil {
		// Half of all nodes are these.
		f.expression(n, nil, false)
		return
	}
	if isLoop(n) {
		f.loops++
	}
	var last *syntax.Node
	effects := f.effects
	for child := n.First; child != nil; child = child.Next {
		last, effects = child, f.effects
		f.visit(child)
	}
	if isLoop(n) {
		f.loops--
	}
	switch lastHasEffect := f.effects > effects; {
	case n.IsExpression():
		f.expression(n, last, lastHasEffect)
	case n.Kind >= syntax.Block:
		f.statement(n, lastHasEffect)
	default:
		f.declaration(n)
	}
	f.noteIf(f.Of(n).IsDead && n.Kind != syntax.ContinuingStmt, DeadCode)
}

func (f *featureFinder) declaration(n *syntax.Node) {
	switch s := f.SymbolOf(n); n.Kind {
	case syntax.Attribute:
		f.attribute(n)
	case syntax.DeclaredName:
		if s == nil {
			f.noteIf(f.isRefusedMember(n.Name), RareSyntax)
		} else if s.Shadows || isWgpuWord(s.Name.Text) {
			f.shadowing[s] = true
			f.features |= RareSyntax
		}
	case syntax.ValueDecl:
		f.valueDeclaration(s)
	case syntax.AliasDecl:
		f.features |= RareSyntax
	case syntax.Field:
		f.noteIf(f.TypeOf(n.Child(syntax.DeclaredName).First).Has(types.Overaligned) && n.Attribute("align") == nil, NestedAlignment)
	case syntax.FunctionDecl:
		f.noteIf(s.Type != nil && !f.endsInReturn(n.Child(syntax.Block)), DeadCode)
		if s.Entry != nil {
			f.noteIf(hasSubgroupsIn2D(s.Entry), SubgroupsIn2D)
			f.features |= f.loopFeatures(s)
		}
	case syntax.Parameter:
		f.noteIf(isShared(s.Type) || isStorageTexture(s.Type), PointerParameters)
	case syntax.Assertion:
		f.features |= Constants
	}
}

func (f *featureFinder) attribute(a *syntax.Node) {
	f.noteIf(endsInComma(f.Text(a)), RareSyntax)
	switch a.Name.Text {
	case "diagnostic":
		f.features |= Diagnostics
	case "must_use":
		f.features |= Requirements
	case "builtin":
		f.features |= valueFeature(a.First.Name.Text)
	case "group", "binding", "id", "align", "size", "location", "blend_src", "workgroup_size":
		for argument := range a.First.Onwards() {
			f.noteIf(argument.Kind != syntax.LiteralExpr, Constants)
		}
	}
}

func hasSubgroupsIn2D(entry *check.EntryPoint) bool {
	isID := func(p check.Port) bool { return p.Builtin == "subgroup_id" || p.Builtin == "subgroup_invocation_id" }
	return entry.Stage == "compute" && entry.WorkgroupSize[1]*entry.WorkgroupSize[2] != 1 && slices.ContainsFunc(entry.Inputs, isID)
}

func (f *featureFinder) valueDeclaration(s *check.Symbol) {
	name := s.Decl.Child(syntax.DeclaredName)
	switch initializer := name.Next; s.Kind {
	case check.ConstSymbol:
		f.features |= Constants
	case check.OverrideSymbol:
		f.features |= Overrides
	case check.LetSymbol:
		f.noteIf(isShared(s.Type), pointerLets)
		if f.isPartialPointer(initializer) {
			f.partialPointers[s] = true
		}
	default:
		if space := s.Decl.First.AfterAttributes(); space != name {
			f.noteIf(s.Global == nil || endsInComma(strings.TrimSpace(f.Source[space.Start:name.Start])), RareSyntax)
		}
		f.noteIf(s.Space == types.PrivateSpace && initializer != nil, Constants)
		f.noteIf(s.Space == types.PrivateSpace && isSplitResult(s.Type), SplitResults)
		f.noteIf(s.Space == types.WorkgroupSpace, ZeroedMemory)
		f.noteIf(s.Space == types.UniformSpace && s.Type.Has(types.Unpadded), UniformLayout)
		if f.loops > 0 && initializer == nil {
			f.loopVariables[s] = true
			f.features |= LoopVariables
		}
	}
}

func (f *featureFinder) statement(n *syntax.Node, valueHasEffect bool) {
	switch n.Kind {
	case syntax.AssignStmt, syntax.IncrementStmt:
		f.noteIf(f.SwizzledVector(n.First) != nil, SwizzleAssignment)
		if n.Kind == syntax.AssignStmt && n.Op != syntax.Assign {
			f.noteIf(valueHasEffect && f.mayChangeTarget(n), CompoundOrder)
			f.features |= f.integerEdge(n)
		}
	case syntax.ForStmt:
		start := n.First.AfterAttributes()
		f.noteIf(start.Kind == syntax.IncrementStmt || start.Kind == syntax.PhonyStmt || start.Next.Next.Kind == syntax.PhonyStmt, RareSyntax)
	case syntax.CaseClause:
		selector := n.First
		for selector.Next.Kind != syntax.Block {
			selector = selector.Next
		}
		f.noteIf(strings.Contains(f.Source[selector.End:selector.Next.Start], ","), RareSyntax)
	}
}

func (f *featureFinder) expression(n, lastChild *syntax.Node, lastHasEffect bool) {
	facts := f.Of(n)
	f.noteIf(facts.IsConverted, Constants)
	t := facts.Type
	if t != nil {
		f.noteIf(t == types.UnknownType, unmodelledUse)
		f.noteIf(t.Size() > maxOwnBytes, hugeType)
		f.noteIf(t.Kind == types.Array && isSplitResult(t), SplitResults)
	}
	switch n.Kind {
	case syntax.IdentExpr:
		if facts.IsType && facts.Symbol == nil {
			f.noteIf(lastChild == nil && t.Has(types.HoldsF16), Float16)
			f.noteIf(t.Kind == types.SubgroupMatrix, SubgroupMatrices)
			f.noteIf(lastChild != nil && strings.Contains(f.Source[lastChild.End:n.End], ","), RareSyntax)
		}
	case syntax.LiteralExpr:
		f.noteIf(t == types.F16Type, Float16)
	case syntax.ParenExpr:
		f.noteIf(facts.IsType || f.Of(n.First).IsEnumerant, RareSyntax)
	case syntax.UnaryExpr:
		f.noteIf(n.Op == syntax.Minus && f.Source[n.Start-1] == '-', RareSyntax)
	case syntax.BinaryExpr:
		if n.Op.Precedence() == syntax.Logical {
			f.noteIf(lastHasEffect, ShortCircuit)
		} else if t != nil && (f.ValueOf(n.First) == nil || f.ValueOf(lastChild) == nil) {
			f.features |= f.integerEdge(n)
		}
	case syntax.CallExpr:
		f.call(n)
	case syntax.IndexExpr:
		f.index(n)
	case syntax.MemberExpr:
		f.noteIf(isPointer(f.TypeOf(n.First)), RareSyntax)
	}
}

func (f *featureFinder) call(n *syntax.Node) {
	f.noteIf(f.ValueOf(n) != nil, Constants)
	switch callee, b := f.FunctionOf(n), f.BuiltinOf(n); {
	case callee != nil:
		for argument := range n.Second().Onwards() {
			f.noteIf(f.isPartialPointer(argument), PointerParameters)
		}
		if callee.HasEffect {
			f.effects++
		}
	case b != nil:
		f.features |= functionFeature(b)
		f.noteIf(n.First.First != nil && endsInComma(f.Text(n.First)), RareSyntax)
		if b.HasEffect || b.IsConvergent {
			f.effects++
		}
	case f.SymbolOf(n.First) == nil && n.First.First == nil:
		// The driver would have to infer the type in vec3(x) or array(x).
		f.noteIf(f.Predeclared(n.First.Name) != nil && f.Predeclared(n.First.Name).Generator != nil, Constants)
	}
	if f.TypeOf(n) != nil {
		f.features |= f.rareOverload(n) | f.textureOverload(n) | f.integerEdge(n)
		// What replaces a bitcast to f16 calls unpack2x16float.
		f.noteIf(n.First.Name.Text == "bitcast" && f.TypeOf(n).Has(types.HoldsF16), FoldedPacking)
	}
}

func (f *featureFinder) isPartialPointer(n *syntax.Node) bool {
	if !isPointer(f.TypeOf(n)) {
		return false
	}
	for n.Kind == syntax.ParenExpr || n.Kind == syntax.UnaryExpr {
		n = n.First
	}
	return n.Kind != syntax.IdentExpr || f.partialPointers[f.SymbolOf(n)]
}

func (f *featureFinder) index(n *syntax.Node) {
	index, base := n.Second(), f.TypeOf(n.First)
	f.noteIf(isPointer(base), RareSyntax)
	if base == nil || !types.Pointee(base).IsIndexable() {
		return
	}
	if f.Of(index).Phase != check.ConstPhase && !f.IsReference(n) {
		f.noteIf(base.Kind != types.Vector, ValueIndexing)
		f.noteIf(f.isLargeTable(n), LargeTables)
	}
	f.noteIf(f.Of(index).Phase != check.ConstPhase && f.tableIn(f.wholeOf(n)) != nil, LargeTables)
	if f.ValueOf(index) == nil {
		f.strayIndex(index.WithoutParens(), types.Pointee(base))
	}
}

// strayIndex finds let i = 2; if i < 2 { pair[i] }, which is valid, and common in an unrolled loop.
func (f *featureFinder) strayIndex(index *syntax.Node, container *types.Type) {
	const longestChain = 16
	n := index
	for range longestChain {
		s := f.SymbolOf(n)
		if n.Kind != syntax.IdentExpr || s == nil || s.Kind != check.LetSymbol {
			return
		}
		n = s.Decl.Child(syntax.DeclaredName).Next.WithoutParens()
		if v := f.ValueOf(n); v != nil {
			if v.Int < 0 || container.Count > 0 && v.Int >= int64(container.Count) {
				f.strayIndices[f.SymbolOf(index)] = true
				f.features |= RareSyntax
			}
			return
		}
	}
}

// functionFeature is the feature that a built-in function belongs to, or 0.
func functionFeature(b *check.Builtin) Features {
	switch b.Name {
	case "quantizeToF16":
		return QuantizeToF16
	case "pack2x16float":
		return HalfPacking
	case "unpack2x16float":
		return FoldedPacking | HalfPacking
	case "pack4x8snorm":
		return FoldedPacking
	case "textureBarrier":
		return TextureBarrier
	case "pack4xI8", "pack4xI8Clamp", "pack4xU8", "pack4xU8Clamp", "unpack4xI8", "unpack4xU8", "dot4I8Packed", "dot4U8Packed":
		return PackedIntegers
	}
	return featureOfExtension(b.Extension)
}

// valueFeature is the feature that a @builtin value belongs to, or 0.
func valueFeature(name string) Features {
	if name == "global_invocation_index" || name == "workgroup_index" {
		return LinearIndexing
	}
	_, extension := check.BuiltinValue(name)
	return featureOfExtension(extension)
}

// featureOfExtension is the feature of a function or value that needs an extension.
func featureOfExtension(extension string) Features {
	switch extension {
	case "subgroups":
		return Subgroups
	case check.SubgroupMatrixExtension:
		return SubgroupMatrices
	}
	return 0
}
