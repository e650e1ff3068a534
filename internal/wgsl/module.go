// Package wgsl is a compiler front end for the WebGPU Shading Language.
//
// Parse scans, parses, resolves and type-checks a shader, folding constants as it goes, and
// reflects on the result. A Module never changes. Prune, Minify and Lower write new text from it.
//
// The checker reports only what the specification forbids. Whatever it doesn't model, such as a
// vendor's extension, takes the unknown type, which fits everywhere.
package wgsl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// Module is a valid shader. It is safe for concurrent use.
type Module struct {
	EntryPoints []*EntryPoint
	Bindings    []*Binding
	Overrides   []*Override
	Structs     []*Type
	Enables     []string

	src       string
	root      *node
	globals   []*symbol
	names     map[string]*name
	has       Features
	settings  map[string]float64 // the overrides' values, once specialized
	isLowered bool               // its source came from a pass
}

// EntryPoint is a function that a pipeline can start from.
type EntryPoint struct {
	Name   string
	Offset int
	Stage  string // compute, vertex or fragment
	// WorkgroupSize holds a zero where it depends on an override that has no value yet.
	WorkgroupSize   [3]int
	WorkgroupMemory int
	// Bindings are the resources that it names, itself or through calls, by group and index.
	Bindings []*Binding
	// SeesGrid says that it can tell the rows of a 2D grid apart: it uses num_workgroups and may
	// read the y of global_invocation_id or workgroup_id, or it uses a linear index of the grid.
	SeesGrid bool

	symbol *symbol
}

// Binding is a resource variable.
type Binding struct {
	Name         string
	Offset       int
	Group, Index int
	Space        string // storage, uniform or handle
	Writable     bool
	Type         *Type
}

// Override is a constant that the maker of a pipeline can set.
type Override struct {
	Name       string
	Offset     int
	ID         int // -1 if it has none
	Type       *Type
	HasDefault bool
}

// Error is one fault in a shader.
type Error struct {
	Offset  int
	Message string
	// Undeclared is the name, if the fault is that nothing declares it.
	Undeclared string
	// Lacks is the feature, if the fault is that the target lacks it and Lower can't remove it.
	Lacks Features
}

func (e *Error) Error() string { return e.Message }

// Errors are the faults of a shader, in the order of the source.
type Errors []*Error

func (list Errors) Error() string {
	messages := make([]string, len(list))
	for i, e := range list {
		messages[i] = e.Message
	}
	return strings.Join(messages, "\n")
}

func errorAt(offset int32, format string, args ...any) *Error {
	return &Error{Offset: int(offset), Message: fmt.Sprintf(format, args...)}
}

// Limits keep time and memory bounded here, and keep the native runtimes from overflowing their stacks.
const (
	maxTokens          = 1 << 20
	maxNesting         = 256 // of brackets, blocks, else-if chains and types
	maxExpressionDepth = 1024
	maxDependencyDepth = 1024
	maxConstantValues  = 2 << 20
	maxElements        = 1 << 16   // in an array outside storage, as for Tint
	maxOwnBytes        = 256 << 10 // of one value or variable of an invocation
	maxErrors          = 20
)

// Parse parses, resolves and type-checks a shader. Its error is an Errors.
func Parse(src string) (*Module, error) { return orError(build(&Module{src: src})) }

// orError keeps a nil Errors from becoming an error that isn't nil.
func orError(m *Module, faults Errors) (*Module, error) {
	if faults != nil {
		return nil, faults
	}
	return m, nil
}

// build fills in a module that has its source.
func build(m *Module) (built *Module, faults Errors) {
	c := newChecker(m)
	defer func() {
		// A fault that nothing can recover from unwinds to here.
		switch stop := recover().(type) {
		case nil:
		case *Error:
			c.errors = append(c.errors, stop)
		default:
			panic(stop)
		}
		if len(c.errors) > 0 {
			slices.SortStableFunc(c.errors, func(a, b *Error) int { return cmp.Compare(a.Offset, b.Offset) })
			built, faults = nil, c.errors
		}
	}()
	m.root, m.names, m.has = parse(m.src)
	c.module()
	return m, nil
}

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
			return nil, Errors{errorAt(0, "the shader has no override %q%s", key, diag.Suggest(key, known))}
		}
		settings[m.Overrides[i].Name] = value
	}
	if len(m.Overrides) == 0 {
		return m, nil
	}
	return orError(build(&Module{src: m.src, settings: settings}))
}

func (m *Module) text(n *node) string { return m.src[n.start:n.end] }
