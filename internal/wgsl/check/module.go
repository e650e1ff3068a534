// Package check resolves and type-checks a WGSL shader, folding constants as it goes, and reflects
// on the result. It leaves the syntax tree as it is, and keeps what it finds in a Module.
//
// The checker reports only what the specification forbids. Whatever it doesn't model, such as a
// vendor's extension, takes the unknown type, which fits everywhere.
package check

import (
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A Module is a shader with all that the checker has found out about it. It is safe for concurrent use.
type Module struct {
	EntryPoints []*EntryPoint
	Bindings    []*Binding
	Overrides   []*Override
	Structs     []*types.Type
	Enables     []string
	// Warnings are the findings that don't make the shader invalid.
	Warnings syntax.Errors
	// HasCollectives says that the shader has an operation that invocations must do together.
	HasCollectives bool
	// SymbolCount is greater than the ID of every symbol.
	SymbolCount int

	*syntax.File
	// Globals are the declarations at module scope, in the order of the source.
	Globals []*Symbol

	facts    []Facts   // by the ID of a node
	meanings []meaning // by the ID of a name
	options  Options
}

// EntryPoint is a function that a pipeline can start from.
type EntryPoint struct {
	Name   string
	Offset int    // of its name in the source
	Stage  string // compute, vertex or fragment
	// WorkgroupSize holds a zero where it depends on an override that has no value yet.
	WorkgroupSize [3]int
	// WorkgroupMemory is the number of bytes that it counts for against a device's limit.
	WorkgroupMemory int
	// Bindings are the resources that it or its callees name, sorted by group and index.
	Bindings []*Binding
	// SeesGrid says that the entry point can tell the rows of a 2D grid of workgroups apart. Either it
	// uses num_workgroups and may read the y of global_invocation_id or workgroup_id, or it uses a
	// linear index of the grid.
	SeesGrid bool

	// Inputs and Outputs are its parameters and its result, with each struct replaced by its members.
	Inputs, Outputs []Port

	// Symbol is its function.
	Symbol *Symbol
	// accesses works out, on its first call, what the entry point does with each binding.
	accesses func() map[*Binding]types.AccessMode
}

// Binding is a resource variable.
type Binding struct {
	Name         string
	Offset       int
	Group, Index int
	Space        string // storage, uniform or handle
	Writable     bool
	Type         *types.Type
}

// Override is a constant that the maker of a pipeline can set.
type Override struct {
	Name       string
	Offset     int
	ID         int // -1 if it has none
	Type       *types.Type
	HasDefault bool
}

// These limits keep time and memory bounded here, and keep the native runtimes from overflowing their stacks.
const (
	maxDependencyDepth = 1024
	maxErrors          = syntax.MaxErrors
)

// These are the limits of the specification, which Tint enforces.
const (
	maxParameters = 255
	maxMembers    = 16383
	maxCases      = 16383
)

// Options change what the checker accepts. The zero value follows the specification.
type Options struct {
	// AllowAliasing accepts a call that hands a function two pointers to one variable. Lowering may
	// write such calls, for runtimes that allow them.
	AllowAliasing bool
	// GuessTypes takes a declaration that has a syntax error at its word, such as a let that lacks its
	// semicolon. That suits an editor's questions, but a wrong guess draws errors that aren't real.
	GuessTypes bool

	settings map[string]float64 // the values of the overrides, once the module is specialized
}

// Parse parses and checks a shader. Its error is an Errors, and with an error the module is nil.
func Parse(src string, options Options) (*Module, error) { return new(Memory).Parse(src, options) }

// Parse is like the function Parse, but the module lasts only until Release.
func (memory *Memory) Parse(src string, options Options) (*Module, error) {
	file, err := memory.Trees.Parse(src)
	if file == nil {
		return nil, err
	}
	return memory.checkWhole(file, options)
}

func (memory *Memory) checkWhole(file *syntax.File, options Options) (*Module, error) {
	m, errs := memory.Check(file, options)
	if errs != nil {
		return nil, errs
	}
	return m, nil
}

// Check checks a parsed shader. Its errors include the file's syntax errors, and leave out whatever
// those may have caused. It returns a module even with errors, so that an editor can ask about the
// parts that were understood. In such a module an expression's type may be unknown or nil.
func Check(file *syntax.File, options Options) (*Module, syntax.Errors) {
	return new(Memory).Check(file, options)
}

// Check is like the function Check, but the module lasts only until Release.
func (memory *Memory) Check(file *syntax.File, options Options) (*Module, syntax.Errors) {
	m := &Module{File: file, options: options, facts: memory.facts.Make(file.NodeCount), meanings: memory.meanings.Make(len(file.Names))}
	all := PredeclaredNames()
	for id := range file.Names {
		m.meanings[id].predeclared = all[file.Names[id].Text]
	}
	c := &checker{Module: m, memory: memory, errors: slices.Clone(file.Errors)}
	c.fold.Values = memory.values
	defer func() { memory.values = c.fold.Values }()
	func() {
		defer c.errors.Catch()
		c.module()
	}()
	c.errors.Sort()
	return m, c.errors
}

// IsSpecialized reports whether the overrides have their final values.
func (m *Module) IsSpecialized() bool { return m.options.settings != nil }

// Specialize returns the module with its overrides set, each by name or by decimal @id. The others
// keep their defaults. Sizes in the result reflect the values, and Lower writes them into the text.
func (m *Module) Specialize(values map[string]float64) (*Module, error) {
	settings := make(map[string]float64, len(values))
	for key, value := range values {
		i := slices.IndexFunc(m.Overrides, func(o *Override) bool {
			return o.Name == key || o.ID >= 0 && fmt.Sprint(o.ID) == key
		})
		if i < 0 {
			var known []string
			for _, o := range m.Overrides {
				known = append(known, o.Name)
			}
			return nil, syntax.Errors{syntax.Errorf(syntax.Span{}, "the shader has no override %q%s", key, diag.Suggest(key, known))}
		}
		settings[m.Overrides[i].Name] = value
	}
	if len(m.Overrides) == 0 {
		return m, nil
	}
	return new(Memory).checkWhole(m.File, Options{AllowAliasing: m.options.AllowAliasing, settings: settings})
}
