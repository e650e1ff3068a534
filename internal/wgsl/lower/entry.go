package lower

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// wrapEntryPoints makes each compute entry point a plain function, and calls it from a new one. That
// zeroes workgroup memory, works out built-in values from others, or checks that no loop was cut.
func wrapEntryPoints(w *writer, target Target) rule {
	guard := newLoopGuard(w, target)
	return func(n *syntax.Node) bool {
		if n.Kind == syntax.Attribute {
			_, feature := w.extensionUse(n)
			return feature&target.Lacks&LinearIndexing != 0
		}
		f := w.SymbolOf(n)
		if n.Kind != syntax.FunctionDecl || f.Entry == nil || f.Entry.Stage != "compute" {
			return guard != nil && guard.markLoop(n)
		}
		e := entryWrapper{writer: w, entry: f.Entry, inputs: map[string]string{}, counter: w.local("i")}
		lacking := w.hasIn[f.Index] & target.Lacks
		e.isOneRow = lacking&(SubgroupsIn2D|IdleLanes) != 0
		e.masksIdleLanes = lacking&IdleLanes != 0 && e.threads()%widestVector != 0
		if lacking&LongLoops != 0 {
			e.guard = guard
		}
		e.wrap(f)
		return true
	}
}

type entryWrapper struct {
	*writer
	entry      *check.EntryPoint
	inputs     map[string]string // the parameter for each built-in value
	parameters []any
	counter    string
	guard      *loopGuard // nil if the entry point needs none
	// isOneRow says that the new entry point has all the invocations along x.
	isOneRow, masksIdleLanes bool
	before, after            []any // statements around the call
}

func (e *entryWrapper) wrap(f *check.Symbol) {
	var declared, arguments []any
	for _, p := range f.Parameters {
		declared, arguments = append(declared, p.Decl.Child(syntax.DeclaredName)), append(arguments, e.argument(p))
	}
	var zeroing []any
	for _, s := range check.Reachable(f) {
		if s.Space == types.WorkgroupSpace && e.lacks&ZeroedMemory != 0 {
			zeroing = append(zeroing, e.zero([]any{e.name(s)}, s.Type, 1))
		}
	}
	if zeroing != nil {
		zeroing = append(zeroing, "    workgroupBarrier();\n")
	}
	body := e.fresh(f.Name.Text + "_body")
	call := []any{e.before, body, "(", separated(arguments), ");", e.after}
	if e.masksIdleLanes {
		// This is true of every invocation, and false in the lanes that only fill up the last vector.
		call = []any{"if ", e.input("local_invocation_index"), " < ", e.threads(), " { ", call, " }"}
	}
	if e.guard != nil {
		call = append(call, "\n    ", e.guard.finalCheck())
	}
	if e.isOneRow {
		e.print("@compute @workgroup_size(", e.threads(), ")")
	} else {
		e.attributes(f.Decl)
	}
	e.print("\nfn ", e.name(f), "(", separated(e.parameters), ") {\n", zeroing, "    ", call, "\n}\n\n")
	e.print(e.filtersAround(f.Decl), "fn ", body, "(", separated(declared), ") ", f.Decl.Child(syntax.Block))
}

func (e *entryWrapper) threads() int {
	size := e.entry.WorkgroupSize
	return size[0] * size[1] * size[2]
}

func (e *entryWrapper) argument(p *check.Symbol) any {
	if a := p.Decl.Attribute("builtin"); a != nil {
		return e.input(a.First.Name.Text)
	}
	var fields []any
	for _, f := range e.FieldPorts(p.Type) {
		fields = append(fields, e.input(f.Builtin))
	}
	return []any{p.Type, "(", separated(fields), ")"}
}

// input is an expression for a built-in value.
func (e *entryWrapper) input(builtin string) any {
	t, _ := check.BuiltinValue(builtin)
	if t == nil {
		panic(syntax.Errorf(syntax.Point(e.at), "this driver doesn't have all the inputs of %s", e.entry.Name))
	}
	if valueFeature(builtin)&e.lacks&LinearIndexing != 0 {
		id, size := "workgroup_id", [3]int{1, 1, 1}
		if builtin == "global_invocation_index" {
			id, size = "global_invocation_id", e.entry.WorkgroupSize
		}
		at, count := e.input(id), e.input("num_workgroups")
		return []any{at, ".x + ", count, ".x * ", size[0], " * (", at, ".y + ", count, ".y * ", size[1], " * ", at, ".z)"}
	}
	switch size := e.entry.WorkgroupSize; {
	case e.isOneRow && builtin == "local_invocation_id":
		i := e.input("local_invocation_index")
		return []any{"vec3<u32>(", i, " % ", size[0], ", ", i, " / ", size[0], " % ", size[1], ", ", i, " / ", size[0] * size[1], ")"}
	case e.isOneRow && builtin == "global_invocation_id":
		corner := []any{e.input("workgroup_id"), " * vec3<u32>(", size[0], ", ", size[1], ", ", size[2], ")"}
		return []any{"(", corner, " + ", e.input("local_invocation_id"), ")"}
	}
	if e.inputs[builtin] == "" {
		e.inputs[builtin] = e.fresh(builtin)
		e.parameters = append(e.parameters, []any{"@builtin(", builtin, ") ", e.inputs[builtin], ": ", t})
	}
	return e.inputs[builtin]
}

// zero clears a place that the arrays around it repeat total times. The invocations share those
// between them, each array's index being a digit of one counter.
func (e *entryWrapper) zero(place []any, t *types.Type, total int) []any {
	counter := e.counter
	var statement []any
	switch t.Kind {
	case types.Array:
		element := []any{place, "[", counter, " / ", total, " % ", t.Count, "]"}
		return e.zero(element, t.Elem, total*t.Count)
	case types.Struct:
		for _, f := range t.Fields {
			statement = append(statement, e.zero([]any{place, ".", f.Name}, f.Type, total))
		}
		return statement
	case types.Atomic:
		statement = []any{"atomicStore(&", place, ", ", t.Elem, "());"}
	default:
		statement = []any{place, " = ", t, "();"}
	}
	return []any{
		"    for (var ", counter, " = ", e.input("local_invocation_index"), "; ", counter, " < ", total, "; ",
		counter, " += ", e.threads(), ") { ", statement, " }\n",
	}
}
