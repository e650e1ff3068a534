package check

import (
	"slices"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Predeclared is what a word means before a shader declares anything.
type Predeclared struct {
	isUnmodelled bool
	typ          *types.Type
	// Generator is set for a type that takes template arguments, and Function for a built-in function.
	Generator *generator
	Function  *Builtin
}

// unmodelledWords are types and functions of recent or experimental language features.
const unmodelledWords = `buffer bufferView bufferArrayView bufferLength binding_array texel_buffer
atomicStoreMin atomicStoreMax texture_multisampled_2d_array texture_depth_multisampled_2d_array`

// PredeclaredNames gives the meaning of every name that WGSL predeclares. The caller must not change the map. It
// is built on first use, so that a program that only expands templates never pays for it.
var PredeclaredNames = sync.OnceValue(func() map[string]*Predeclared {
	names := make(map[string]*Predeclared, 512)
	unmodelled := &Predeclared{isUnmodelled: true}
	for word := range strings.FieldsSeq(unmodelledWords) {
		names[word] = unmodelled
	}
	predeclareTypes(names)
	predeclareFunctions(names)
	return names
})

// SymbolKind says what sort of declaration a symbol has.
type SymbolKind uint8

// These are the kinds of symbol. A TypeSymbol is a struct or an alias.
const (
	ConstSymbol SymbolKind = iota
	OverrideSymbol
	LetSymbol
	VarSymbol
	ParameterSymbol
	FunctionSymbol
	TypeSymbol
	AssertSymbol // a const_assert at module scope, which has no name
)

var symbolNouns = [...]string{"const", "override", "let", "var", "parameter", "function", "type", "const_assert"}

func (k SymbolKind) String() string { return symbolNouns[k] }

// A Symbol is something that a shader declares.
type Symbol struct {
	Kind SymbolKind
	// Space and Access are set for a var.
	Space  types.AddressSpace
	Access types.AccessMode
	// Shadows says that its name means something else outside its scope.
	Shadows bool
	// ID numbers the symbols of a module from 0.
	ID int32
	// Span is the range of its name, and Decl is its whole declaration.
	syntax.Span
	Name *syntax.Name
	Decl *syntax.Node
	// Type is the type that it has or names. For a function it is the result's type, or nil.
	Type *types.Type
	// Value is the value of a const, or of an override if that is known.
	Value *constant.Value
	// Root is the variable or parameter that a let points into, if the let is a pointer.
	Root *Symbol
	// Owner is the function around a local or a parameter.
	Owner *Symbol
	// Global is nil for a local or a parameter.
	*Global

	hidden *Symbol // the local of the same name in an outer scope
	scope  int
}

// Global is what only a declaration at module scope has.
type Global struct {
	// Index is its place in Module.Globals.
	Index int
	// Uses are the globals that it names. One may be listed more than once.
	Uses []*Symbol
	// Binding is set for a resource variable, and Entry for an entry point.
	Binding *Binding
	Entry   *EntryPoint
	// Parameters are those of a function.
	Parameters []*Symbol
	// HasEffect says that calling the function may do more than return a value.
	HasEffect bool

	state    checkState
	hasError bool
	// hasDamagedHead says that a function's parameters and result may not be those that were meant.
	hasDamagedHead bool
	depth          int     // of the longest chain of declarations that it depends on
	lastUser       *Symbol // the declaration that most recently named it
	ports          []Port  // of a struct, one for each member
	limits         []stageLimit
}

// IsValid reports whether the whole declaration was checked, and has no error of its own.
func (g *Global) IsValid() bool { return g.state == checked && !g.hasError }

type checkState uint8

const (
	unchecked checkState = iota
	checking
	checked
)

func (c *checker) newSymbol(kind SymbolKind, decl *syntax.Node) *Symbol {
	s := c.memory.symbols.New()
	s.ID = int32(c.SymbolCount)
	c.SymbolCount++
	s.Kind, s.Decl, s.Span, s.Type = kind, decl, decl.Span, types.UnknownType
	if n := decl.Child(syntax.DeclaredName); n != nil {
		s.Name, s.Span, c.Of(n).Symbol = n.Name, c.NameSpan(n), s
		s.Shadows = c.Predeclared(n.Name) != nil || c.meanings[n.Name.ID].global != nil
	}
	c.Of(decl).Symbol = s
	return s
}

func (c *checker) declareGlobal(kind SymbolKind, decl *syntax.Node) {
	s := c.newSymbol(kind, decl)
	s.Global = c.memory.globals.New()
	s.Index = len(c.Globals)
	c.Globals = append(c.Globals, s)
	switch {
	case s.Name == nil:
	case c.meanings[s.Name.ID].global != nil:
		c.redeclared(s, c.meanings[s.Name.ID].global)
	default:
		c.meanings[s.Name.ID].global = s
	}
}

func (c *checker) declareLocal(s *Symbol) {
	s.Owner, s.scope, s.hidden = c.current, c.scope, c.meanings[s.Name.ID].local
	if s.hidden != nil && s.hidden.Owner == s.Owner {
		if s.hidden.scope == s.scope {
			c.redeclared(s, s.hidden)
		}
		s.Shadows = true
	}
	c.meanings[s.Name.ID].local = s
	c.locals = append(c.locals, s)
}

func (c *checker) redeclared(s, earlier *Symbol) {
	if !c.isInDoubt(s.Name) && !c.isDamaged {
		c.report(syntax.Errorf(s.Span, "%s is declared twice: there is already a %s of that name", s.Name.Text, earlier.Kind))
	}
}

func (c *checker) openScope() { c.scope++ }

func (c *checker) closeScope() {
	for n := len(c.locals); n > 0 && c.locals[n-1].scope == c.scope; n-- {
		s := c.locals[n-1]
		c.meanings[s.Name.ID].local, c.locals = s.hidden, c.locals[:n-1]
	}
	c.scope--
}

func (c *checker) lookUp(n *syntax.Name) *Symbol {
	if s := c.meanings[n.ID].local; s != nil && s.Owner == c.current {
		return s
	}
	return c.meanings[n.ID].global
}

// resolve finds the declaration that an identifier refers to, and checks it if this is its first use.
func (c *checker) resolve(n *syntax.Node) *Symbol {
	s := c.lookUp(n.Name)
	if c.Of(n).Symbol = s; s == nil || s.Global == nil {
		return s
	}
	switch s.state {
	case unchecked:
		c.declaration(s)
	case checking:
		c.errorf(n, "%s depends on itself, and WGSL has no recursion", s.Name.Text)
	}
	if s.lastUser != c.current {
		s.lastUser = c.current
		c.current.Uses = append(c.current.Uses, s)
		c.current.depth = max(c.current.depth, s.depth+1)
	}
	return s
}

func (c *checker) undeclared(n *syntax.Node) {
	text := n.Name.Text
	if c.isInDoubt(n.Name) || c.hasVendorExtension && c.Predeclared(n.Name) == nil && text != strings.ToUpper(text) {
		return
	}
	if slices.ContainsFunc(c.errors, func(e *syntax.Error) bool { return e.Undeclared == text }) {
		return
	}
	var known []string
	for i := range c.Names {
		if other := &c.Names[i]; diag.MayBeNear(text, other.Text) && c.lookUp(other) != nil {
			known = append(known, other.Text)
		}
	}
	for word, meaning := range PredeclaredNames() {
		if diag.MayBeNear(text, word) && !meaning.isUnmodelled {
			known = append(known, word)
		}
	}
	slices.Sort(known)
	err := syntax.Errorf(n.Span, "undeclared name %s%s", text, diag.Suggest(text, known))
	err.Undeclared = text
	c.report(err)
}
