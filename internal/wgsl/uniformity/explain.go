package uniformity

import (
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// A step is one link in the chain from a value that differs to an operation that needs uniformity.
// The chain is a list, so that the summaries of callers can share it.
type step struct {
	kind stepKind
	at   *syntax.Node
	// earlier is the step that is nearer to the operation.
	earlier *step
}

type stepKind uint8

const (
	branchStep stepKind = iota
	callStep
	argumentStep
)

// These keep an explanation short: the branches of one function, and the steps of a whole chain.
const (
	maxBranches = 3
	maxSteps    = 8
)

// withBranches adds to a requirement's steps the branches at which the latest spread parted on its way there.
func (a *analysis) withBranches(r *requirement) *step {
	steps, v := r.steps, a.lastBranch(r.vertex)
	for i := 0; i < maxBranches && v != 0; i, v = i+1, a.vertices[v].branch {
		steps = &step{branchStep, a.vertices[v].at, steps}
	}
	return steps
}

// explain words a failure. Its notes lead from the operation back to the value that differs.
func (a *analysis) explain(r *requirement, input vertex) *syntax.Error {
	e := a.failure(r)
	e.Severity = r.severity
	note := func(at *syntax.Node, format string, args ...any) {
		e.Notes = append(e.Notes, syntax.Note{Span: at.Span, Message: fmt.Sprintf(format, args...)})
	}
	var steps []*step
	for s := a.withBranches(r); s != nil; s = s.earlier {
		steps = append(steps, s)
	}
	if slices.Reverse(steps); len(steps) > maxSteps {
		steps = slices.Delete(steps, maxSteps/2, len(steps)-maxSteps/2)
	}
	for _, s := range steps {
		switch s.kind {
		case branchStep:
			note(s.at, "control flow branches on %s", a.Excerpt(s.at.WithoutParens()))
		case callStep:
			note(s.at, "it is reached through this call of %s", s.at.First.Name.Text)
		case argumentStep:
			note(s.at, "that depends on the argument %s", a.Excerpt(s.at))
		}
	}
	between := map[vertex]string{perInvocation: "invocations", perSubgroup: "subgroups"}[input]
	source := a.vertices[a.vertices[r.vertex].source]
	switch {
	case source.at == source.origin:
	case a.FunctionOf(source.at) != nil:
		note(source.at, "the result of %s may differ between %s", source.at.First.Name.Text, between)
	default:
		note(source.at, "what this call stores through %s may differ between %s", a.Excerpt(source.at), between)
	}
	note(source.origin, "%s may differ between %s", a.describe(source.origin), between)
	if r.rule != barrierRule && r.severity == syntax.SeverityError {
		note(r.operation, "if that is intended, \"diagnostic(off, %s);\" at the top of the shader allows it", ruleNames[r.rule])
	}
	return e
}

func (a *analysis) failure(r *requirement) *syntax.Error {
	uniform := "uniform"
	if r.rule.isPerSubgroup() {
		uniform = "subgroup-uniform"
	}
	n := r.operation
	switch {
	case n.Kind == syntax.ValueDecl:
		return syntax.Errorf(n.Span, "a subgroup matrix must be declared in %s control flow", uniform)
	case r.argument != nil:
		return syntax.Errorf(r.argument.Span, "this argument of %s must be %s", n.First.Name.Text, uniform)
	}
	return syntax.Errorf(n.Span, "%s must be called in %s control flow, but some invocations may not get here", n.First.Name.Text, uniform)
}

// describe names a source of differences, as the subject of a sentence.
func (a *analysis) describe(n *syntax.Node) string {
	if n.Kind == syntax.CallExpr {
		return "the result of " + n.First.Name.Text
	}
	root := a.RootOf(n)
	name := root.Name.Text
	switch {
	case root.Kind == check.VarSymbol:
		return fmt.Sprintf("%s is writable %s memory, so its value", name, root.Space)
	case isPointer(root.Type):
		return fmt.Sprintf("%s points at writable %s memory, so its target", name, root.Type.Space)
	}
	_, port := a.stageInput(root)
	what := "an input of the shader"
	if port.Builtin != "" {
		what = "@builtin(" + port.Builtin + ")"
	}
	if port.Name != "" {
		return fmt.Sprintf("%s.%s is %s, so every member of %[1]s", name, port.Name, what)
	}
	return fmt.Sprintf("%s is %s, which", name, what)
}
