package wgsl

import "slices"

// A checker resolves names, gives each expression its type and value, and applies WGSL's rules.
// Declarations may come in any order, so each is checked when it is first needed.
type checker struct {
	m      *Module
	errors Errors
	fold   folder
	frame

	symbols      slab[symbol]
	locals       []*symbol // those in scope, outermost first
	scope        int
	inProgress   int // declarations waiting for the current one
	types        map[typeKey]*Type
	args         []*node // a stack, shared by the calls being checked
	pointerCalls []*node // the calls that pass pointers
	// hasVendorExtension says that names may be predeclared that the checker doesn't know.
	hasVendorExtension bool
}

// A frame is the state of the check of one declaration.
type frame struct {
	current     *symbol
	flow        flow
	effects     int  // calls seen so far that have an effect
	unevaluated bool // on the right of a constant && or || that is already decided
}

func newChecker(m *Module) *checker {
	return &checker{m: m, types: map[typeKey]*Type{}, fold: folder{arrays: map[conversion]*value{}}}
}

func (c *checker) report(e *Error) {
	if len(c.errors) == maxErrors-1 {
		panic(e)
	}
	c.errors = append(c.errors, e)
}

// errorf returns the unknown type, which keeps one fault from causing more.
func (c *checker) errorf(n *node, format string, args ...any) *Type {
	c.report(errorAt(n.start, format, args...))
	return unknownType
}

// settle gives n a value that the folder has just made, or reports why there is none. An
// expression of overrides may fail until they have their final values.
func (c *checker) settle(n *node, v *value) {
	if c.fold.fault == "" {
		n.val = v
		return
	}
	if !c.unevaluated && (n.phase == constPhase || c.m.settings != nil) {
		c.errorf(n, "%s", c.fold.fault)
	}
	n.val, c.fold.fault = nil, ""
}

// known is an expression's value if no later override can change it.
func (c *checker) known(n *node) *value {
	if c.unevaluated || n.phase != constPhase && c.m.settings == nil {
		return nil
	}
	return n.val
}

func (c *checker) needExtension(n *node, what, extension string) {
	if !slices.Contains(c.m.Enables, extension) {
		c.errorf(n, "%s needs \"enable %s;\"", what, extension)
	}
}

const subgroupMatrixExtension = "chromium_experimental_subgroup_matrix"

// useFeature is for the features that only an extension brings.
func (c *checker) useFeature(n *node, what string, f Features) {
	c.note(f)
	switch f {
	case Float16:
		c.needExtension(n, what, "f16")
	case Subgroups:
		// These two extensions imply subgroups.
		if !slices.Contains(c.m.Enables, subgroupMatrixExtension) && !slices.Contains(c.m.Enables, "subgroup_size_control") {
			c.needExtension(n, what, "subgroups")
		}
	case SubgroupMatrices:
		c.needExtension(n, what, subgroupMatrixExtension)
	}
}
