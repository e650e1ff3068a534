package check

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Phase is the earliest time at which an expression can be evaluated.
type Phase uint8

// The phases, earliest first.
const (
	ConstPhase Phase = iota
	OverridePhase
	RuntimePhase
)

// Facts are what the checker has found out about one node.
type Facts struct {
	// Symbol is what an identifier refers to, or what a declaration and its name declare.
	Symbol *Symbol
	// Type and Value are an expression's type and constant value, after any automatic conversion.
	// A reference has the type of what it refers to. An expression of overrides has the value that
	// their defaults give it, until the module is specialized.
	Type  *types.Type
	Value *constant.Value
	Phase Phase
	// Space and Access are set if the expression is a reference to memory.
	Space  types.AddressSpace
	Access types.AccessMode

	IsType      bool // The expression names Type, and is no value.
	IsEnumerant bool // The identifier is a word such as read_write, which refers to no declaration.
	IsLoaded    bool // The reference is read here.
	IsConverted bool // The expression had an abstract type, which was converted to Type.
	IsDead      bool // Control never reaches the statement.
}

// Of gives the facts about a node of the module's tree. Only the checker may change them.
func (m *Module) Of(n *syntax.Node) *Facts { return &m.facts[n.ID] }

// TypeOf is the type of an expression, or nil for any other node and for a call that returns nothing.
func (m *Module) TypeOf(n *syntax.Node) *types.Type { return m.facts[n.ID].Type }

// ValueOf is the value of an expression, or nil if only running the shader gives it one.
func (m *Module) ValueOf(n *syntax.Node) *constant.Value { return m.facts[n.ID].Value }

// SymbolOf is what an identifier refers to, or what a declaration declares. It is nil for a predeclared name.
func (m *Module) SymbolOf(n *syntax.Node) *Symbol { return m.facts[n.ID].Symbol }

// IsReference reports whether an expression stands for a place in memory.
func (m *Module) IsReference(n *syntax.Node) bool { return m.Of(n).Space != types.NoSpace }

// IsConstant reports whether an expression can be replaced by its value.
func (m *Module) IsConstant(n *syntax.Node) bool {
	return m.ValueOf(n) != nil && m.Of(n).Phase == ConstPhase
}

// A meaning is what a name stands for. The checker keeps one for each name, so resolving an
// identifier takes no search.
type meaning struct {
	predeclared *Predeclared
	global      *Symbol
	local       *Symbol // the innermost, while a function is being checked
}

// Predeclared is what a name means before the shader declares anything, or nil.
func (m *Module) Predeclared(n *syntax.Name) *Predeclared { return m.meanings[n.ID].predeclared }

// Global is the declaration of a name at module scope, or nil.
func (m *Module) Global(name string) *Symbol {
	if n := m.NameOf(name); n != nil {
		return m.meanings[n.ID].global
	}
	return nil
}

// IsType reports whether the name is that of a type, with or without template arguments.
func (p *Predeclared) IsType() bool { return p.typ != nil || p.Generator != nil }

// BuiltinOf is the predeclared function that a checked call calls, or nil.
func (m *Module) BuiltinOf(n *syntax.Node) *Builtin {
	if callee := n.First; n.Kind == syntax.CallExpr && m.SymbolOf(callee) == nil && m.Predeclared(callee.Name) != nil {
		return m.Predeclared(callee.Name).Function
	}
	return nil
}

// FunctionOf is the declared function that a checked call calls, or nil.
func (m *Module) FunctionOf(n *syntax.Node) *Symbol {
	if n.Kind == syntax.CallExpr && m.SymbolOf(n.First) != nil && m.SymbolOf(n.First).Kind == FunctionSymbol {
		return m.SymbolOf(n.First)
	}
	return nil
}
