// Package reduce turns a template into a [program] that builds any of its variants, and that takes
// params and the device's macros at run time.
//
// It walks the template once, through every branch that some variant can take. At each point it knows
// which definitions each macro may have, and for which variants. A macro with one is substituted here,
// by the preprocessor itself. A macro with several gets a register that says which is in force, and its
// uses become choices. A value that arrives at run time passes through the preprocessor as a marker: a
// name that no template holds. Whatever would be an error in an expansion becomes an error at run time.
//
// The walk ends because includes have a depth limit, a loop is walked again only while the possible
// definitions grow, and each step is charged to a budget of work.
package reduce

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Result is a reduced template.
type Result struct {
	Code   *program.Node
	Inputs []*program.Input // the params, and then the device's macros that the template reads
	// Samples holds, for each input, the numbers and names that conditions compare it with.
	Samples map[*program.Input][]string
	// Warnings has one for each param or macro of the device that had to be fixed.
	Warnings []diag.Diagnostic
}

func newReducer(t *template.Template, axes []*program.Register, isFree func(name string) bool) *reducer {
	params := map[string]*template.Param{}
	for _, param := range t.Params() {
		params[param.Name] = param
	}
	return &reducer{
		Result:   Result{Samples: map[*program.Input][]string{}},
		template: t, params: params, substituter: t.NewSubstituter(), axes: axes, at: syntax.Place{File: t.Root()}, isFree: isFree,
		path: everything, sets: map[string]set{}, combinations: map[combination]set{},
		variables: map[variableKey]*variable{}, holes: map[string]*syntax.Macro{}, captures: map[capture]*marker{},
	}
}

func (r *reducer) run(allowed [][]int32, defines []*syntax.Macro) (result Result, refusal *Irreducible) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case *Irreducible:
			refusal = stop
		default:
			panic(stop)
		}
	}()
	declarations := r.declare(allowed, defines)
	var body *program.Node
	if t := r.template; t.IsWESL() {
		body = r.linked(t.Linked())
	} else {
		body = r.file(t.Root())
	}
	r.Code = program.Sequence(r.prepareInputs(), declarations, body)
	return r.Result, nil
}

type reducer struct {
	Result
	template    *template.Template
	params      map[string]*template.Param
	substituter *template.Substituter
	at          syntax.Place // what errors are blamed on
	work        int
	isFree      func(name string) bool // whether a param or a macro of the device may become an input

	axes      []*program.Register
	withValue [][]set // the combinations that have each value of each axis
	path      set     // the combinations that may reach this point

	sets         map[string]set
	combinations map[combination]set

	variables    map[variableKey]*variable
	journal      []map[*variable][]state // for each open branch, what it has replaced
	loops        []loopVariable
	captures     map[capture]*marker
	hasFunctions bool

	markers []*marker
	names   []string                 // every name that is ever a macro, in the order met
	holes   map[string]*syntax.Macro // what each of those is bound to while its definition is not known

	active       []string // the macros being evaluated or written
	includeDepth int
	inRule       bool
	compared     comparison
}

// refuse gives up on this attempt.
func (r *reducer) refuse(format string, args ...any) {
	panic(&Irreducible{r.at, fmt.Sprintf(format, args...)})
}

// The budget of work, in units of about a nanosecond.
const (
	maxWork  = 3_000_000_000
	workCase = 3000 // Each case also holds memory until the end.
)

func (r *reducer) charge(work int) {
	if r.work += work; r.work > maxWork {
		r.refuse("compiling the template takes more work than the limit allows")
	}
}

// message says where an error at run time comes from, in the same words from any folder.
func (r *reducer) message(format string, args ...any) string {
	line, _ := r.at.Line()
	return fmt.Sprintf("%s:%d: %s", filepath.Base(r.at.File.Name), line, fmt.Sprintf(format, args...))
}

// fail returns a statement that ends the run, so that no variant gets past it.
func (r *reducer) fail(format string, args ...any) *program.Node {
	r.path = empty
	return program.Fail(r.message(format, args...))
}

// reason returns the message of an error from the preprocessor, unless it ran into a limit.
func (r *reducer) reason(err error) string {
	if errors.Is(err, template.ErrLimit) {
		r.charge(maxWork)
	}
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		return r.readable(d.Message)
	}
	return r.readable(err.Error())
}

// prepareInputs leaves a feature that is false undefined, as a device does. It also refuses text
// that the preprocessor would have expanded further, or moved.
func (r *reducer) prepareInputs() *program.Node {
	reserved := " enable requires diagnostic " + strings.Join(append(r.names, ""), " ")
	var checks []*program.Node
	for _, in := range r.Inputs {
		if in.Kind == program.Boolean && in.Default == "" {
			checks = append(checks, program.Store(in.Given, program.Load(in.Value)))
		}
		if in.Kind == program.String {
			bad := program.Fail(in.Name + " takes a name, a type or a number that names none of the template's macros")
			checks = append(checks, program.If(program.Load(in.Given), program.If(program.WordIsPlain(in, reserved), nil, bad), nil))
		}
	}
	return program.Sequence(checks...)
}
