package template

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// An expander is the state of one expansion.
type expander struct {
	table
	out     []byte
	scratch []syntax.Token // a stack, for rescan
	stack   []string       // the macros being expanded
	expansion
}

// expansion is the part of an expander that is not reused.
type expansion struct {
	template *Template
	frame    *frame
	base     int // the offset in the file of the text or argument at hand
	at       int // the offset that an error is blamed on
	depth    int // of macros
	nesting  int // of branches and loops
	joint    int // the length of the output at which a write may fuse with it
	work     int
	pending  int // bytes being rescanned
	keywords int // how many enable, requires and diagnostic were seen

	hasFunctions    bool
	conditionTokens int
	shapes          map[string]bool
	loops           []*syntax.Macro
	once            map[string]bool
	warnings        []diag.Diagnostic
	warned          map[syntax.Place]bool

	choice   *choice  // set while declarations are evaluated
	choices  *Choices // set if the axes that decide the result are wanted
	origins  *origins
	observer Observer
	sketch   *Sketch // set if mistakes are to be passed over
}

// A frame is a file being expanded, and how it was reached.
type frame struct {
	file   *syntax.File
	parent *frame
	at     int // the #include, in the parent
	depth  int
}

func (f *frame) chain() []diag.Position {
	var chain []diag.Position
	for ; f.parent != nil; f = f.parent {
		chain = append(chain, syntax.Place{File: f.parent.file, Offset: f.at}.Position())
	}
	return chain
}

var expanders = sync.Pool{New: func() any {
	x := new(expander)
	x.reset()
	return x
}}

func newExpander(t *Template) *expander {
	x := expanders.Get().(*expander)
	x.template, x.frame = t, &t.top
	return x
}

func (x *expander) release() {
	const mostKept = 1 << 20
	if cap(x.out) > mostKept || cap(x.scratch) > mostKept {
		return
	}
	x.reset()
	x.out = x.out[:0]
	x.scratch = x.scratch[:0]
	x.stack = x.stack[:0]
	x.expansion = expansion{}
	expanders.Put(x)
}

// A failure is the panic that ends an expansion at an error. The function catch turns it back into one.
type failure struct{ *diag.Diagnostic }

func catch(err **diag.Diagnostic) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.Diagnostic
	default:
		panic(r)
	}
}

func (x *expander) place() syntax.Place { return syntax.Place{File: x.frame.file, Offset: x.at} }

func (x *expander) failf(format string, args ...any) { x.failBecause(nil, format, args...) }

func (x *expander) failBecause(cause error, format string, args ...any) {
	d := x.place().Errorf(format, args...)
	d.IncludedFrom, d.Cause = x.frame.chain(), cause
	panic(failure{d})
}

// warnf warns once for each place.
func (x *expander) warnf(kind diagnostic.Kind, subject, format string, args ...any) {
	const most = 1000
	if x.warned[x.place()] || len(x.warned) == most {
		return
	}
	if x.warned == nil {
		x.warned = map[syntax.Place]bool{}
	}
	x.warned[x.place()] = true
	d := x.place().Warnf(kind, format, args...)
	d.Subject, d.IncludedFrom = subject, x.frame.chain()
	x.warnings = append(x.warnings, *d)
}

func (x *expander) charge(work int) {
	if x.work += work; x.work > maxWork {
		x.failOverworked()
	}
}

func (x *expander) failOverworked() {
	x.failBecause(ErrLimit, "the expansion takes more work than the limit allows: look for a huge #for, or macros or includes that multiply")
}

// bind gives a macro to the template on the caller's behalf.
func (x *expander) bind(m *syntax.Macro) {
	s := x.add(m.Name, m.Hash)
	s.macro, s.fixed = m, true
	x.hasFunctions = x.hasFunctions || m.IsFunction
}

// expand leaves the variant's code in x.out.
func (x *expander) expand(v *variant) (err *diag.Diagnostic) {
	defer catch(&err)
	for _, m := range v.macros {
		x.bind(m)
	}
	x.watch()
	if p := v.template.linked; p != nil {
		x.runLinked(p)
		return nil
	}
	x.runFile()
	x.hoist()
	return nil
}

func (x *expander) runFile() {
	f := x.frame.file
	if x.observer != nil {
		x.observer.Enter(f)
	}
	x.run(f, 0, len(f.Nodes))
	if n := len(x.out); n > 0 && x.out[n-1] != '\n' {
		x.out = append(x.out, '\n')
	}
}

// reach makes n the node at hand.
func (x *expander) reach(n *syntax.Node) {
	x.at, x.base = int(n.At), int(n.Start)
	size := int(n.End - n.Start)
	if x.charge(workNode + size/4); n.Transient {
		x.charge(workCall/2 + size*workScanByte)
	}
}

func (x *expander) parsed(f *syntax.File, n *syntax.Node) *syntax.Parsed {
	p := f.Parse(n)
	if p.Err != nil {
		x.at = x.base + p.Err.Offset
		x.failf("%s", p.Err.Message)
	}
	return p
}

// run carries out the nodes from i up to end.
func (x *expander) run(f *syntax.File, i, end int) {
	if x.sketch != nil {
		x.runSketch(f, i, end)
	} else {
		x.runStrictly(f, i, end)
	}
}

func (x *expander) runStrictly(f *syntax.File, i, end int) {
	for ; i < end; i++ {
		n := &f.Nodes[i]
		switch n.Kind {
		case syntax.If, syntax.Ifdef, syntax.Ifndef:
			i = x.enterBranch(f, i)
			continue
		case syntax.Elif, syntax.Else, syntax.Endif:
			x.nesting--
			i = x.skipBranches(f, i)
			continue
		}
		x.reach(n)
		switch n.Kind {
		case syntax.Text:
			p := f.Parse(n)
			x.charge(len(p.Tokens) * workToken)
			x.expandText(f.Text[n.Start:n.End], p.Tokens)
		case syntax.For:
			i = x.loop(f, i)
		case syntax.Define:
			x.define(f, i)
		case syntax.Undef:
			name := x.macroName(x.parsed(f, n).Name)
			x.assign(syntax.Directive{File: f, Index: i}, name, syntax.HashName(name), nil)
		case syntax.Include:
			x.include(x.parsed(f, n).Name)
		case syntax.Error:
			x.failf("%s", message(f, n))
		case syntax.Warning:
			if !x.warned[x.place()] {
				x.warnf(diagnostic.WarningDirective, "", "%s", message(f, n))
			}
		case syntax.Pragma:
			x.pragma(f, n)
		case syntax.Assert, syntax.Print:
			x.mark(n, x.parsed(f, n))
		default:
			x.failUnknown(f, n)
		}
	}
}

func message(f *syntax.File, n *syntax.Node) string {
	if n.Start == n.End {
		return n.Kind.String()
	}
	text := f.Argument(n)
	return strings.Join(strings.Fields(strings.ToValidUTF8(text[:min(len(text), 4096)], "")), " ")
}

func (x *expander) nest() {
	if x.nesting++; x.nesting > syntax.MaxNesting {
		x.failNesting()
	}
}

func (x *expander) failNesting() {
	x.failf("directives are nested deeper than the limit of %d", syntax.MaxNesting)
}

// enterBranch returns the index of the first branch that holds, or else of the #endif.
func (x *expander) enterBranch(f *syntax.File, i int) int {
	for {
		n := &f.Nodes[i]
		if n.Kind == syntax.Else || n.Kind == syntax.Endif {
			x.requireBare(f, n)
		}
		if n.Kind == syntax.Endif {
			return i
		}
		x.reach(n)
		holds := x.test(f, n)
		if x.observer != nil {
			x.observer.Branch(syntax.Directive{File: f, Index: i}, holds)
		}
		if holds {
			x.nest()
			return i
		}
		if f.Misspelt != nil {
			x.requireNoMisspelt(f, i)
		}
		i = int(n.Next)
	}
}

// skipBranches passes the branches after the one that ran, and returns the index of the #endif.
func (x *expander) skipBranches(f *syntax.File, i int) int {
	for {
		n := &f.Nodes[i]
		if n.Kind != syntax.Elif {
			x.requireBare(f, n)
		}
		if n.Kind == syntax.Endif {
			return i
		}
		if f.Misspelt != nil {
			x.requireNoMisspelt(f, i)
		}
		x.charge(workNode)
		i = int(n.Next)
	}
}

func (x *expander) requireBare(f *syntax.File, n *syntax.Node) {
	if n.Start < n.End {
		x.failNotBare(f, n)
	}
}

func (x *expander) failNotBare(f *syntax.File, n *syntax.Node) {
	if message := f.ElseIfMessage(n); message != "" {
		x.at = int(n.At)
		x.failf("%s", message)
	}
	x.at = int(n.Start)
	x.failf("unexpected %q after %s", diag.Clip(f.Argument(n)), n.Kind)
}

func (x *expander) test(f *syntax.File, n *syntax.Node) bool {
	switch {
	case n.Kind == syntax.Else:
		return true
	case n.Kind == syntax.If || n.Kind == syntax.Elif:
		return x.holds(f.Parse(n).Condition)
	case n.Hash != 0:
		_, m := x.read(f.Text[n.Start:n.End], n.Hash)
		return (m != nil) == (n.Kind == syntax.Ifdef)
	}
	return x.isDefined(x.macroName(x.parsed(f, n).Name)) == (n.Kind == syntax.Ifdef)
}

// loop unrolls a #for, and returns the index of the #endfor.
func (x *expander) loop(f *syntax.File, i int) int {
	n := &f.Nodes[i]
	p := x.parsed(f, n)
	from, until := x.bound(p.Condition), x.bound(p.Until)
	x.requireBare(f, &f.Nodes[n.Next])
	if from >= until {
		x.requireNoMisspelt(f, i)
	}
	if x.observer != nil {
		x.observer.Branch(syntax.Directive{File: f, Index: i}, from < until)
	}
	x.at = int(n.At)
	if from < until && uint64(until-from) > maxWork/workCall {
		x.failf("the loop runs %d times, which is more work than the limit allows", uint64(until-from))
	}
	x.charge(len(p.Name) * workScanByte)
	hash := syntax.HashName(p.Name)
	outer := *x.add(p.Name, hash)
	for value := from; value < until; value++ {
		x.at = int(n.At)
		x.charge(workCall + len(p.Name))
		m := &syntax.Macro{Name: p.Name, Value: strconv.FormatInt(value, 10), Place: x.place(), Hash: hash}
		x.bind(m)
		x.loops = append(x.loops, m)
		x.nest()
		x.run(f, i+1, int(n.Next))
		x.nesting--
		x.loops = x.loops[:len(x.loops)-1]
	}
	s := x.add(p.Name, hash)
	s.macro, s.fixed = outer.macro, outer.fixed
	return int(n.Next)
}

// bound evaluates one end of a loop's range.
func (x *expander) bound(c *syntax.Condition) int64 {
	v := x.evaluate(c)
	if v.macro != nil {
		x.failf("%s is %q, which is not an integer", v.macro.Name, diag.Clip(v.word))
	}
	if v.word != "" {
		x.warnf(diagnostic.UndefinedMacro, v.word, "%s is not defined, so this end of the range is 0", diag.Clip(v.word))
	}
	return v.number
}

// macroName resolves any ## in the name that a directive gives.
func (x *expander) macroName(written string) string {
	x.charge(len(written) * workScanByte)
	name := x.pastedName(written)
	if name != written && !syntax.IsIdentifier(name) {
		x.failf("%s gives %q, which is not a macro name", diag.Clip(written), diag.Clip(name))
	}
	return name
}

func (x *expander) define(f *syntax.File, i int) {
	m := x.parsed(f, &f.Nodes[i]).Macro
	if m.HasPastedName || len(x.loops) > 0 {
		name, value := x.macroName(m.Name), x.withLoopValues(m)
		x.charge(workCall + len(value)*workScanByte)
		m = m.Renamed(name, value)
	}
	x.hasFunctions = x.hasFunctions || m.IsFunction
	x.assign(syntax.Directive{File: f, Index: i}, m.Name, m.Hash, m)
}

// withLoopValues returns m's value with loop variables filled in, so that it outlives the loop.
func (x *expander) withLoopValues(m *syntax.Macro) string {
	if len(x.loops) == 0 || m.Tokens == nil {
		return m.Value
	}
	names, values := map[string]int{}, make([]string, len(x.loops))
	for i, variable := range x.loops {
		x.charge(workCall + len(variable.Name))
		if _, hidden := m.Parameters[variable.Name]; !hidden {
			names[variable.Name], values[i] = i, variable.Value
		}
	}
	return x.fill(m, names, values)
}

func (x *expander) assign(d syntax.Directive, name string, hash uint32, m *syntax.Macro) {
	s := x.add(name, hash)
	if x.observer != nil {
		x.observer.Define(d, name, m, s.fixed)
	}
	if !s.fixed {
		s.macro = m
	}
}

func (x *expander) pragma(f *syntax.File, n *syntax.Node) {
	x.charge(workCall)
	if arg := f.Argument(n); arg != "once" {
		x.failf("unknown #pragma %s: the only one is #pragma once", diag.Clip(arg))
	}
	if x.once == nil {
		x.once = map[string]bool{}
	}
	x.once[x.template.files.identity(f)] = true
}

func (x *expander) include(name string) {
	x.charge(workCall)
	f, err := x.template.files.include(x.place(), name)
	if err != nil {
		panic(failure{chained(err, x.frame, x.at)})
	}
	if f.HasOnce && x.once[x.template.files.identity(f)] {
		return
	}
	outer := x.frame
	if outer.depth == MaxIncludeDepth {
		x.failIncludeDepth()
	}
	x.frame = &frame{file: f, parent: outer, at: x.at, depth: outer.depth + 1}
	x.runFile()
	x.frame = outer
}

// chained returns a copy of an error from loading the #include at the given offset, with its chain.
func chained(err *diag.Diagnostic, from *frame, at int) *diag.Diagnostic {
	d := *err
	if d.File != from.file.Name {
		from = &frame{parent: from, at: at}
	}
	d.IncludedFrom = from.chain()
	return &d
}

// failIncludeDepth blames the first file that includes itself, if one does.
func (x *expander) failIncludeDepth() {
	var frames []*frame
	for f := x.frame; f != nil; f = f.parent {
		frames = append(frames, f)
	}
	slices.Reverse(frames)
	for i, f := range frames {
		if slices.ContainsFunc(frames[:i], func(outer *frame) bool { return outer.file == f.file }) {
			x.frame, x.at = f.parent, f.at
			x.failf("recursive include: %s includes itself past the limit of %d deep (add #pragma once to break the cycle)",
				f.file.Name, MaxIncludeDepth)
		}
	}
	x.failf("includes are nested deeper than the limit of %d", MaxIncludeDepth)
}

func (x *expander) failUnknown(f *syntax.File, n *syntax.Node) {
	x.at = int(n.At)
	x.failf("%s", f.UnknownMessage(n))
}

// requireNoMisspelt fails if a branch or a loop that is being skipped holds a misspelt directive.
func (x *expander) requireNoMisspelt(f *syntax.File, branch int) {
	if index, ok := f.Misspelt[branch]; ok {
		x.failUnknown(f, &f.Nodes[index])
	}
}
