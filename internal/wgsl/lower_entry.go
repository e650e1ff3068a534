package wgsl

// wrapEntryPoints makes each compute entry point a plain function, and calls it from a new one that
// first zeroes workgroup memory, or works out built-in values from others.
func wrapEntryPoints(w *writer, target Target) rule {
	return func(n *node) bool {
		if n.kind == nAttribute {
			_, feature := extensionUse(n)
			return feature&target.Lacks&LinearIndexing != 0
		}
		if n.kind != nFunction || n.sym.entry == nil || n.sym.entry.Stage != "compute" {
			return false
		}
		e := entryWrapper{writer: w, entry: n.sym.entry, lacks: target.Lacks, inputs: map[string]string{}, counter: w.local("i")}
		e.isOneRow = n.sym.has&target.Lacks&SubgroupsIn2D != 0
		e.wrap(n.sym)
		return true
	}
}

type entryWrapper struct {
	*writer
	entry      *EntryPoint
	lacks      Features
	inputs     map[string]string // the parameter for each built-in value
	parameters []any
	isOneRow   bool // the new entry point has all the invocations along x
	counter    string
}

func (e *entryWrapper) wrap(f *symbol) {
	var declared, arguments []any
	for _, p := range f.parameters {
		declared, arguments = append(declared, p.decl.child(nName)), append(arguments, e.argument(p))
	}
	var zeroing []any
	for _, s := range reachable(f) {
		if s.space == workgroupSpace && e.lacks&ZeroedMemory != 0 {
			zeroing = append(zeroing, e.zero([]any{e.name(s)}, s.typ, 1))
		}
	}
	if zeroing != nil {
		zeroing = append(zeroing, "    workgroupBarrier();\n")
	}
	body := e.fresh(f.name.text + "_body")
	if e.isOneRow {
		e.print("@compute @workgroup_size(", e.threads(), ")")
	} else {
		e.attributes(f.decl)
	}
	e.print("\nfn ", e.name(f), "(", separated(e.parameters), ") {\n", zeroing, "    ", body, "(", separated(arguments), ");\n}\n\n")
	if a := f.decl.attribute("diagnostic"); a != nil {
		e.print(a, " ")
	}
	e.print("fn ", body, "(", separated(declared), ") ", f.decl.child(nBlock))
}

func (e *entryWrapper) threads() int {
	size := e.entry.WorkgroupSize
	return size[0] * size[1] * size[2]
}

func (e *entryWrapper) argument(p *symbol) any {
	if a := p.decl.attribute("builtin"); a != nil {
		return e.input(a.first.name.text)
	}
	var fields []any
	for _, f := range p.typ.Fields {
		fields = append(fields, e.input(f.io.builtin))
	}
	return []any{p.typ, "(", separated(fields), ")"}
}

// input is an expression for a built-in value.
func (e *entryWrapper) input(builtin string) any {
	b := builtinValues[builtin]
	if b.typ == nil {
		panic(errorAt(e.at, "this driver doesn't have all the inputs of %s", e.entry.Name))
	}
	if b.feature&e.lacks&LinearIndexing != 0 {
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
		e.parameters = append(e.parameters, []any{"@builtin(", builtin, ") ", e.inputs[builtin], ": ", b.typ})
	}
	return e.inputs[builtin]
}

// zero clears a place that the arrays around it repeat total times. The invocations share those
// between them, each array's index being a digit of one counter.
func (e *entryWrapper) zero(place []any, t *Type, total int) []any {
	counter := e.counter
	var statement []any
	switch t.Kind {
	case Array:
		element := []any{place, "[", counter, " / ", total, " % ", t.Count, "]"}
		return e.zero(element, t.Elem, total*t.Count)
	case Struct:
		for _, f := range t.Fields {
			statement = append(statement, e.zero([]any{place, ".", f.Name}, f.Type, total))
		}
		return statement
	case Atomic:
		statement = []any{"atomicStore(&", place, ", ", t.Elem, "());"}
	default:
		statement = []any{place, " = ", t, "();"}
	}
	return []any{
		"    for (var ", counter, " = ", e.input("local_invocation_index"), "; ", counter, " < ", total, "; ",
		counter, " += ", e.threads(), ") { ", statement, " }\n",
	}
}
