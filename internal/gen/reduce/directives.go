package reduce

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

func (r *reducer) file(f *syntax.File) *program.Node {
	r.charge(len(f.Text))
	r.at = syntax.Place{File: f, Offset: max(strings.Index(f.Text, markerSign), 0)}
	r.requireNoSign(f.Text)
	body := r.block(f, 0, f.Len())
	if f.Len() > 0 && f.Nodes[f.Len()-1].Kind == syntax.Text && !strings.HasSuffix(f.Text, "\n") {
		return program.Sequence(body, program.Text("\n"))
	}
	return body
}

// block reduces the nodes from i up to end.
func (r *reducer) block(f *syntax.File, i, end int) *program.Node {
	var nodes []*program.Node
	for ; i < end && !isEmpty(r.path); i++ {
		d := syntax.Directive{File: f, Index: i}
		r.at = d.Place()
		r.charge(workCase)
		before := r.path
		nodes = append(nodes, r.directive(d))
		r.path = r.simple(r.path, before)
		for d.IsBranch() || d.Kind() == syntax.For {
			d = d.Next()
		}
		i = d.Index
	}
	return program.Sequence(nodes...)
}

func (r *reducer) directive(d syntax.Directive) *program.Node {
	switch d.Kind() {
	case syntax.Text:
		return r.code(d)
	case syntax.If, syntax.Ifdef, syntax.Ifndef:
		return r.conditional(d)
	case syntax.Error:
		if d.Text() == "" {
			return r.fail("#error")
		}
		return r.fail("%s", strings.Join(strings.Fields(d.Text()), " "))
	case syntax.Warning:
		return nil
	case syntax.Pragma:
		if d.Text() != "once" {
			return r.fail("unknown #pragma %s", diag.Clip(d.Text()))
		}
		return r.raise(r.template.Identity(d.File))
	case syntax.For, syntax.Define, syntax.Undef, syntax.Include, syntax.Assert, syntax.Print:
	default:
		return r.fail("%s", d.File.UnknownMessage(d.Node()))
	}
	switch p := d.File.Parse(d.Node()); {
	case p.Err != nil:
		return r.fail("%s", p.Err.Message)
	case d.Kind() == syntax.Assert || d.Kind() == syntax.Print:
		return nil
	case d.Kind() == syntax.For:
		return r.loop(d, p)
	case d.Kind() == syntax.Include:
		return r.include(p.Name)
	default:
		return r.define(p.Name, p.Macro)
	}
}

// malformed returns the error in how a branch or a loop is written, which every variant that reaches it gets.
func (r *reducer) malformed(d syntax.Directive) *program.Node {
	for ; ; d = d.Next() {
		kind := d.Kind()
		if i, ok := d.File.Misspelt[d.Index]; ok {
			misspelt := syntax.Directive{File: d.File, Index: i}
			r.at = misspelt.Place()
			return r.fail("%s", d.File.UnknownMessage(misspelt.Node()))
		}
		isEnd := kind == syntax.Endif || kind == syntax.Endfor
		if (isEnd || kind == syntax.Else) && d.Text() != "" {
			r.at = d.Place()
			return r.fail("unexpected %q after %s", diag.Clip(d.Text()), kind)
		}
		if isEnd {
			return nil
		}
	}
}

func (r *reducer) conditional(d syntax.Directive) *program.Node {
	if failure := r.malformed(d); failure != nil {
		return failure
	}
	var cases []guarded[syntax.Directive]
	path := r.path
	for ; d.Kind() != syntax.Else && d.Kind() != syntax.Endif && !isEmpty(r.path); d = d.Next() {
		r.at = d.Place()
		test := r.test(d)
		holds, fails := r.outcomes(test)
		cases, r.path = append(cases, guarded[syntax.Directive]{test.node, holds, d}), fails
	}
	cases, r.path = append(cases, guarded[syntax.Directive]{nil, r.path, d}), path
	return branch(r, cases, func(d syntax.Directive) *program.Node {
		if d.Kind() == syntax.Endif {
			return nil
		}
		return r.block(d.File, d.Index+1, d.Next().Index)
	})
}

func (r *reducer) test(d syntax.Directive) number {
	switch p := d.File.Parse(d.Node()); {
	case p.Err != nil:
		return r.failure("%s", p.Err.Message)
	case d.Kind() == syntax.Ifdef:
		return r.isDefined(p.Name)
	case d.Kind() == syntax.Ifndef:
		return r.not(r.isDefined(p.Name))
	default:
		return r.condition(p.Condition)
	}
}

func (r *reducer) include(name string) *program.Node {
	f, err := r.template.Include(r.at, name)
	if err != nil {
		return r.fail("cannot include %q", name) // The reason may hold this machine's paths.
	}
	return r.ifRaised(r.template.Identity(f), func(isDone bool) *program.Node {
		switch {
		case isDone:
			return nil
		case r.includeDepth == template.MaxIncludeDepth:
			return r.fail("includes are nested deeper than the limit of %d", template.MaxIncludeDepth)
		}
		r.includeDepth++
		defer func() { r.includeDepth-- }()
		return r.file(f)
	})
}

// A loopVariable is the macro of an open #for.
type loopVariable struct {
	*syntax.Macro
	counter *program.Register // nil if the loop is unrolled
}

// A capture keeps the value that a loop's variable had when a macro was defined.
type capture struct {
	macro string
	loop  int
}

// define reduces a #define, or an #undef if the macro is nil.
func (r *reducer) define(written string, m *syntax.Macro) *program.Node {
	return branch(r, r.pastedNames(written), func(s spelling) *program.Node {
		name := s.text
		switch r.requireKnownName(name); {
		case s.err != nil:
			return r.fail("%s", r.reason(s.err))
		case !syntax.IsIdentifier(name):
			return r.fail("%s gives %q, which is not a macro name", diag.Clip(written), diag.Clip(name))
		case slices.ContainsFunc(r.loops, func(loop loopVariable) bool { return loop.Name == name }):
			return nil
		case m == nil || len(r.loops) == 0 && !m.HasPastedName:
			return r.assign(byDirective, name, m)
		}
		var nodes []*program.Node
		values := map[string]string{}
		for i, loop := range r.loops {
			if m.IsParameter(loop.Name) || !strings.Contains(m.Value, loop.Name) {
				continue
			}
			if values[loop.Name] = loop.Value; loop.counter != nil {
				key := capture{name, i}
				if r.captures[key] == nil {
					r.captures[key] = r.newMarker(loop.Name, new(program.Register), nil)
				}
				values[loop.Name] = r.captures[key].spelling
				nodes = append(nodes, program.Store(r.captures[key].register, program.Load(loop.counter)))
			}
		}
		value, err := m.Value, error(nil)
		if len(r.loops) > 0 {
			value, err = r.substituter.Fill(m, values)
		}
		if err != nil {
			return r.fail("%s", r.reason(err))
		}
		return program.Sequence(append(nodes, r.assign(byDirective, name, m.Renamed(name, value)))...)
	})
}

// loop keeps a #for as a loop, unless its range depends only on the axes and it defines macros. Those
// may have names or values that only unrolling can work out.
func (r *reducer) loop(d syntax.Directive, p *syntax.Parsed) *program.Node {
	if failure := r.malformed(d); failure != nil {
		return failure
	}
	from, until := r.bound(p.Condition), r.bound(p.Until)
	counter, end := new(program.Register), new(program.Register)
	start := program.Sequence(program.Store(counter, from.node), program.Store(end, until.node))
	from, until = r.heldIn(counter, from), r.heldIn(end, until)
	r.reserve(p.Name)
	turn := func(value string, counter *program.Register) *program.Node {
		r.loops = append(r.loops, loopVariable{newMacro(p.Name, value), counter})
		defer func() { r.loops = r.loops[:len(r.loops)-1] }()
		return r.block(d.File, d.Index+1, d.Next().Index)
	}
	definesMacros := slices.ContainsFunc(kindsIn(d), func(k syntax.Kind) bool {
		return k == syntax.Define || k == syntax.Undef || k == syntax.Include
	})
	if definesMacros && from.isKnown() && until.isKnown() {
		nodes := []*program.Node{start}
		last := slices.Max(slices.Collect(maps.Keys(until.known)))
		for i := slices.Min(slices.Collect(maps.Keys(from.known))); i < last && !isEmpty(r.path); i++ {
			r.charge(workCase)
			inRange := r.binary(program.Less, r.binary(program.Less, r.constant(i), from), r.binary(program.Less, r.constant(i), until))
			nodes = append(nodes, r.when(inRange, func() *program.Node { return turn(strconv.FormatInt(i, 10), nil) }))
		}
		return program.Sequence(nodes...)
	}
	entering, _ := r.outcomes(r.binary(program.Less, from, until))
	tooLong, variable := r.message("the loop is more work than the limit allows"), r.newMarker(p.Name, counter, nil)
	// One turn may leave macros that the next one sees, so the body is walked until that adds nothing.
	var body *program.Node
	for again := true; again; {
		skipped := branchEnd{path: r.path}
		turned := r.try(entering, func() { body = turn(variable.spelling, counter) })
		again = r.widens(turned)
		r.merge([]branchEnd{skipped, turned})
	}
	next := program.Store(counter, program.Binary(program.Add, program.Load(counter), program.Constant(1), tooLong))
	more := program.Binary(program.Less, program.Load(counter), program.Load(end), "")
	return program.Sequence(start, program.While(more, program.Sequence(body, next), tooLong))
}

// kindsIn lists the directives in a loop's body.
func kindsIn(loop syntax.Directive) []syntax.Kind {
	var kinds []syntax.Kind
	for i := loop.Index + 1; i < loop.Next().Index; i++ {
		kinds = append(kinds, loop.File.Nodes[i].Kind)
	}
	return kinds
}
