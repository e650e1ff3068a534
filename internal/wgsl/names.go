package wgsl

import (
	"slices"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// A name is an identifier's spelling. Each module has one per spelling, and it points at the
// declarations in scope, so resolving an identifier takes no search.
type name struct {
	text        string
	token       tokenKind
	predeclared *predeclared
	global      *symbol
	local       *symbol // the innermost, while a function is being checked
}

// predeclared is what a word means before a shader declares anything.
type predeclared struct {
	keyword      tokenKind
	isReserved   bool
	isUnmodelled bool
	typ          *Type
	generator    *generator
	function     *builtin
}

const reservedWords = `NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await
become cast catch class co_await co_return co_yield coherent column_major common compile compile_fragment concept
const_cast consteval constexpr constinit crate debugger decltype delete demote demote_to_helper do dynamic_cast enum
explicit export extends extern external fallthrough filter final finally friend from fxgroup get goto groupshared highp
impl implements import inline instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut
mutable namespace new nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null nullptr of
operator package packoffset partition pass patch pixelfragment precise precision premerge priv protected pub public
readonly ref regardless register reinterpret_cast require resource restrict self set shared sizeof smooth snorm static
static_assert static_cast std subroutine super target template this thread_local throw trait try type typedef typeid
typename typeof union unless unorm unsafe unsized use using varying virtual volatile wgsl where with writeonly yield`

// unmodelledWords are types and functions of recent or experimental language features.
const unmodelledWords = `buffer bufferView bufferArrayView bufferLength binding_array texel_buffer
atomicStoreMin atomicStoreMax texture_multisampled_2d_array texture_depth_multisampled_2d_array`

// predeclaredNames is built on first use, so that a program that only expands templates never pays for it.
var predeclaredNames = sync.OnceValue(func() map[string]*predeclared {
	names := make(map[string]*predeclared, 512)
	for kind := tUnderscore; kind < tokenKinds; kind++ {
		names[kind.String()] = &predeclared{keyword: kind}
	}
	reserved, unmodelled := &predeclared{isReserved: true}, &predeclared{isUnmodelled: true}
	for word := range strings.FieldsSeq(reservedWords) {
		names[word] = reserved
	}
	for word := range strings.FieldsSeq(unmodelledWords) {
		names[word] = unmodelled
	}
	predeclareTypes(names)
	predeclareFunctions(names)
	return names
})

type symbolKind uint8

const (
	constSymbol symbolKind = iota
	overrideSymbol
	letSymbol
	varSymbol
	parameterSymbol
	functionSymbol
	typeSymbol
	assertSymbol // a const_assert at module scope, which has no name
)

var symbolNouns = [...]string{"const", "override", "let", "var", "parameter", "function", "type", "const_assert"}

func (k symbolKind) String() string { return symbolNouns[k] }

// A symbol is something that a shader declares.
type symbol struct {
	kind   symbolKind
	space  addressSpace
	access accessMode
	// shadows says that its name means something else outside its scope.
	shadows bool
	// needsZeroing says that a var is one of the LoopVariables.
	needsZeroing bool
	// isStrayIndex says that a let holds a constant that is out of bounds where it is an index.
	isStrayIndex bool
	// A let that is a pointer has a root, which it may point at only a part of.
	isPartial bool
	root      *symbol
	offset    int32 // of its name
	name      *name
	decl      *node
	typ       *Type // a function's is its result, or nil
	val       *value

	owner  *symbol // the function around a local
	hidden *symbol // the local of the same name in an outer scope
	scope  int

	*global // nil for a local
}

// global is what only a declaration at module scope has.
type global struct {
	index    int
	state    checkState
	depth    int       // of the longest chain of declarations that it depends on
	uses     []*symbol // the globals that it names
	lastUser *symbol
	binding  *Binding
	has      Features

	parameters []*symbol
	entry      *EntryPoint
	hasEffect  bool
	limits     []stageLimit
}

type checkState uint8

const (
	unchecked checkState = iota
	checking
	checked
)

func (c *checker) newSymbol(kind symbolKind, decl *node) *symbol {
	s := c.symbols.new()
	s.kind, s.decl, s.offset, s.typ = kind, decl, decl.start, unknownType
	if n := decl.child(nName); n != nil {
		s.name, s.offset, n.sym = n.name, n.start, s
		if s.shadows = n.name.predeclared != nil || n.name.global != nil || isWgpuWord(n.name.text); s.shadows {
			c.m.has |= RareSyntax
		}
	}
	decl.sym = s
	return s
}

// isWgpuWord says that wgpu predeclares or reserves a name that WGSL leaves to the shader.
func isWgpuWord(word string) bool {
	switch word {
	case "f64", "i64", "u64", "ray_query", "acceleration_structure", "RayDesc", "RayIntersection", "bitcast", "binding_array",
		"signed", "handle", "inout", "CompileShader", "ComputeShader", "DomainShader", "GeometryShader", "Hullshader":
		return true
	}
	return strings.HasPrefix(word, "RAY_")
}

func (c *checker) declareGlobal(kind symbolKind, decl *node) {
	s := c.newSymbol(kind, decl)
	s.global = &global{index: len(c.m.globals)}
	c.m.globals = append(c.m.globals, s)
	switch {
	case s.name == nil:
	case s.name.global != nil:
		c.redeclared(s, s.name.global)
	default:
		s.name.global = s
	}
}

func (c *checker) declareLocal(s *symbol) {
	s.owner, s.scope, s.hidden = c.current, c.scope, s.name.local
	if s.hidden != nil && s.hidden.owner == s.owner {
		if s.hidden.scope == s.scope {
			c.redeclared(s, s.hidden)
		}
		s.shadows = true
		c.note(RareSyntax)
	}
	s.name.local = s
	c.locals = append(c.locals, s)
}

func (c *checker) redeclared(s, earlier *symbol) {
	c.report(errorAt(s.offset, "%s is declared twice: there is already a %s of that name", s.name.text, earlier.kind))
}

func (c *checker) openScope() { c.scope++ }

func (c *checker) closeScope() {
	for n := len(c.locals); n > 0 && c.locals[n-1].scope == c.scope; n-- {
		s := c.locals[n-1]
		s.name.local, c.locals = s.hidden, c.locals[:n-1]
	}
	c.scope--
}

func (c *checker) lookUp(n *name) *symbol {
	if s := n.local; s != nil && s.owner == c.current {
		return s
	}
	return n.global
}

// resolve finds the declaration that an identifier refers to, and checks it if this is its first use.
func (c *checker) resolve(n *node) *symbol {
	s := c.lookUp(n.name)
	if n.sym = s; s == nil || s.global == nil {
		return s
	}
	switch s.state {
	case unchecked:
		c.declaration(s)
	case checking:
		c.errorf(n, "%s depends on itself, and WGSL has no recursion", s.name.text)
	}
	if s.lastUser != c.current {
		s.lastUser = c.current
		c.current.uses = append(c.current.uses, s)
		c.current.depth = max(c.current.depth, s.depth+1)
	}
	return s
}

func (c *checker) undeclared(n *node) {
	text := n.name.text
	if c.hasVendorExtension && n.name.predeclared == nil && text != strings.ToUpper(text) {
		return
	}
	if slices.ContainsFunc(c.errors, func(e *Error) bool { return e.Undeclared == text }) {
		return
	}
	var known []string
	for _, other := range c.m.names {
		if c.lookUp(other) != nil {
			known = append(known, other.text)
		}
	}
	for word, meaning := range predeclaredNames() {
		if meaning.keyword == tEnd && !meaning.isReserved && !meaning.isUnmodelled {
			known = append(known, word)
		}
	}
	slices.Sort(known)
	fault := errorAt(n.start, "undeclared name %s%s", text, diag.Suggest(text, known))
	fault.Undeclared = text
	c.report(fault)
}
