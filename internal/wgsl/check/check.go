package check

import (
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A checker resolves names, gives each expression its type and value, and applies WGSL's rules.
// Declarations may come in any order, so each is checked when it is first needed.
type checker struct {
	*Module
	errors syntax.Errors
	fold   constant.Folder
	frame

	memory       *Memory
	locals       []*Symbol // those in scope, outermost first
	scope        int
	inProgress   int // declarations waiting for the current one
	types        types.Table
	args         []*syntax.Node // a stack, shared by the calls being checked
	pointerCalls []*syntax.Node // the calls that pass pointers
	// hasVendorExtension says that names may be predeclared that the checker doesn't know.
	hasVendorExtension bool
}

// A frame is the state of the check of one declaration.
type frame struct {
	current     *Symbol
	flow        flow
	isDamaged   bool // A syntax error in the declaration may have hidden a return, a loop or a brace.
	unevaluated bool // on the right of a constant && or || that is already decided
}

// report records an error. At the limit it stops the check, by a panic that Check catches.
func (c *checker) report(e *syntax.Error) {
	if c.current != nil {
		c.current.hasError = true
	}
	if c.IsDamaged(syntax.Span{Start: int32(e.Offset), End: int32(e.End)}) {
		return
	}
	if len(c.errors) >= maxErrors-1 {
		panic(e)
	}
	c.errors = append(c.errors, e)
}

// errorf reports an error at a node. It returns the unknown type, which fits everywhere, so that one error doesn't
// cause more.
func (c *checker) errorf(n *syntax.Node, format string, args ...any) *types.Type {
	c.report(syntax.Errorf(n.Span, format, args...))
	return types.UnknownType
}

// setFolded gives n a value that the folder has just made, or reports why there is none. An expression of
// overrides may fail without an error until they have their final values.
func (c *checker) setFolded(n *syntax.Node, v *constant.Value) {
	failure := c.fold.TakeFailure()
	if failure == "" {
		c.Of(n).Value = v
		return
	}
	if !c.unevaluated && (c.Of(n).Phase == ConstPhase || c.IsSpecialized()) {
		c.errorf(n, "%s", failure)
	}
	c.Of(n).Value = nil
}

// finalValue is an expression's value if no later override can change it, and otherwise nil.
func (c *checker) finalValue(n *syntax.Node) *constant.Value {
	if c.unevaluated || c.Of(n).Phase != ConstPhase && !c.IsSpecialized() {
		return nil
	}
	return c.ValueOf(n)
}

// isInDoubt reports whether a name may be missing only because of a syntax error. It accepts nil.
func (c *checker) isInDoubt(n *syntax.Name) bool {
	return n != nil && (n.IsInDoubt || n.Text == "" || c.IsCutShort)
}

// SubgroupMatrixExtension is the name under which Dawn offers subgroup matrices.
const SubgroupMatrixExtension = "chromium_experimental_subgroup_matrix"

// needExtension reports an error unless the shader enables the extension. An empty name needs nothing.
func (c *checker) needExtension(n *syntax.Node, what, extension string) {
	isEnabled := func(name string) bool { return slices.Contains(c.Enables, name) }
	isImplied := extension == "subgroups" && (isEnabled(SubgroupMatrixExtension) || isEnabled("subgroup_size_control"))
	if extension != "" && !isImplied && !isEnabled(extension) && !c.isInDoubt(c.NameOf(extension)) {
		c.errorf(n, "%s needs \"enable %s;\"", what, extension)
	}
}
