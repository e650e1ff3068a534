package uniformity

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// value evaluates an expression into a new vertex. Every value depends on the control flow around it.
func (a *analysis) value(n *syntax.Node) vertex {
	v := a.after(a.control)
	a.flow(n, v, false)
	return v
}

// flow evaluates an expression, and makes a vertex depend on all that it reads. Operators so need no
// vertices of their own. isLoaded says that the memory that n refers to, or points at, is read.
func (a *analysis) flow(n *syntax.Node, to vertex, isLoaded bool) {
	facts := a.Of(n)
	if facts.Phase != check.RuntimePhase {
		return
	}
	isLoaded = isLoaded || facts.IsLoaded
	switch n.Kind {
	case syntax.IdentExpr:
		a.identifier(n, to, isLoaded)
	case syntax.CallExpr:
		a.call(n, to)
	case syntax.BinaryExpr:
		if n.Op.Precedence() == syntax.Logical {
			a.shortCircuit(n, to)
			return
		}
		a.flow(n.First, to, false)
		a.flow(n.Second(), to, false)
	case syntax.IndexExpr:
		a.flow(n.Second(), to, false)
		a.flow(n.First, to, isLoaded)
	case syntax.MemberExpr:
		// A swizzle of several letters is a value, so it reads the vector that a pointer points at.
		a.flow(n.First, to, isLoaded || !a.IsReference(n) && isPointer(a.TypeOf(n.First)))
	default:
		a.flow(n.First, to, isLoaded)
	}
}

func (a *analysis) shortCircuit(n *syntax.Node, to vertex) {
	control, left := a.control, a.value(n.First)
	a.link(left, to)
	a.control = a.after(control)
	a.link(left, a.control)
	a.vertices[a.control].at, a.vertices[a.control].outer = n.First, control
	var end join
	a.arrive(&end)
	a.flow(n.Second(), to, false)
	a.arrive(&end)
	a.variables.restore(end.merged)
	a.control = control
}

func (a *analysis) identifier(n *syntax.Node, to vertex, isLoaded bool) {
	s := a.SymbolOf(n)
	switch {
	case s == nil:
	case s.Kind == check.ParameterSymbol && a.function.Entry != nil:
		if input, _ := a.stageInput(s); input != 0 {
			a.linkSource(input, n, n, to)
		}
	case s.Kind == check.ParameterSymbol && isLoaded && isShared(s.Type):
		a.linkSource(perInvocation, n, n, to)
	default:
		a.link(a.locals[s.ID].value, to)
		if isLoaded {
			a.contents(n, to)
		}
	}
}

// isShared reports whether a type is a pointer to writable memory outside the functions.
func isShared(t *types.Type) bool {
	return isPointer(t) && t.Space != types.FunctionSpace && t.Access != types.Readable
}

// contents makes a vertex depend on the memory that a reference or a pointer leads to.
func (a *analysis) contents(n *syntax.Node, to vertex) {
	switch root := a.RootOf(n); {
	case isOwn(root):
		a.link(a.variables.get(root.ID), to)
	case root != nil && root.Access&types.Writable != 0:
		a.linkSource(perInvocation, n, n, to)
	}
}

// stageInput says how a parameter of an entry point differs, and names the port that makes it so. The
// input is zero for a uniform parameter. A struct differs if any member does.
func (a *analysis) stageInput(p *check.Symbol) (input vertex, cause check.Port) {
	ports := a.FieldPorts(p.Type)
	if ports == nil {
		ports = []check.Port{{}}
		if builtin := p.Decl.Attribute("builtin"); builtin != nil {
			ports[0].Builtin = builtin.First.Name.Text
		}
	}
	for _, port := range ports {
		switch port.Builtin {
		case "workgroup_id", "num_workgroups", "num_subgroups", "subgroup_size":
			if p.Owner.Entry.Stage != "compute" {
				return perInvocation, port
			}
		case "subgroup_id":
			input, cause = perSubgroup, port
		default:
			return perInvocation, port
		}
	}
	return input, cause
}

func (a *analysis) call(n *syntax.Node, to vertex) {
	if f := a.FunctionOf(n); f != nil && a.summaries[f.Index] != nil {
		a.callFunction(n, a.summaries[f.Index], to)
		return
	}
	name, needs := n.First.Name.Text, noRule
	if b := a.BuiltinOf(n); b != nil {
		needs = ruleOf(b)
		if input := a.resultInput(n, name, needs); input != 0 {
			a.linkSource(input, n, n, to)
		}
	} else if a.Of(n.First).IsType && a.TypeOf(n.First).Has(types.HoldsSubgroupMatrix) {
		needs = matrixRule
	}
	if needs != noRule {
		a.require(a.control, needs, n, nil)
	}
	for arg := n.Second(); arg != nil; arg = arg.Next {
		isRequired := name == "workgroupUniformLoad" && needs == barrierRule ||
			needs == subgroupRule && arg != n.Second() && strings.HasPrefix(name, "subgroupShuffle") && name != "subgroupShuffle" ||
			needs == matrixRule && (a.BuiltinOf(n) != nil || a.TypeOf(n.First).Kind == types.SubgroupMatrix)
		if !isRequired {
			a.flow(arg, to, false)
			continue
		}
		v := a.value(arg)
		if a.require(v, needs, n, arg); needs != barrierRule {
			a.link(v, to)
		}
	}
}

// resultInput says how the result of a built-in function differs even if its arguments don't, or is zero.
func (a *analysis) resultInput(n *syntax.Node, name string, needs rule) vertex {
	switch name {
	case "subgroupAdd", "subgroupAll", "subgroupAnd", "subgroupAny", "subgroupBallot", "subgroupBroadcast",
		"subgroupBroadcastFirst", "subgroupMax", "subgroupMin", "subgroupMul", "subgroupOr", "subgroupXor":
		return perSubgroup
	case "textureLoad":
		if n.Second() != nil && a.TypeOf(n.Second()).Access == types.ReadWrite {
			return perInvocation
		}
	}
	if needs == subgroupRule || needs == derivativeRule || strings.HasPrefix(name, "atomic") {
		return perInvocation
	}
	return 0
}

// callFunction applies a function's summary to the arguments of one call.
func (a *analysis) callFunction(n *syntax.Node, s *summary, to vertex) {
	inputs := make([]vertex, firstParameter, 16)
	args := make([]*syntax.Node, 0, 8)
	inputs[callerControl] = a.control
	for arg := n.Second(); arg != nil; arg = arg.Next {
		value, contents := a.value(arg), vertex(0)
		if isPointer(a.TypeOf(arg)) {
			contents = a.after(value)
			a.contents(arg, contents)
		}
		inputs, args = append(inputs, value, contents), append(args, arg)
	}
	for _, need := range s.needs {
		r, step := need.requirement, &step{kind: callStep, at: n, earlier: need.steps}
		if need.input >= firstParameter {
			step.kind, step.at = argumentStep, args[(need.input-firstParameter)/2]
		}
		r.vertex, r.steps = inputs[need.input], step
		a.requirements = append(a.requirements, r)
	}
	apply := func(output []dependence, at *syntax.Node, to vertex) {
		for _, d := range output {
			if d.origin != nil {
				a.linkSource(d.input, at, d.origin, to)
			} else {
				a.link(inputs[d.input], to)
			}
		}
	}
	apply(s.result, n, to)
	for i, arg := range args {
		if root := a.RootOf(arg); isPointer(a.TypeOf(arg)) && isOwn(root) {
			v := a.after(a.control)
			if apply(s.stores[i], arg, v); a.isPartial(arg) {
				a.link(a.variables.get(root.ID), v)
			}
			a.variables.set(root.ID, v)
		}
	}
}
