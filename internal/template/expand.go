package template

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// An expander is the state of one expansion.
type expander struct {
	table
	out     []byte
	scratch []token  // a stack, for rescan
	stack   []string // the macros being expanded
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
	loops           []*Macro
	once            map[string]bool
	warnings        []diag.Diagnostic
	warned          map[Place]bool

	choice   *choice // set while declarations are evaluated
	origins  *origins
	observer Observer
}

// A frame is a file being expanded, and how it was reached.
type frame struct {
	file   *File
	parent *frame
	at     int // the #include, in the parent
	depth  int
}

func (f *frame) chain() []diag.Position {
	var chain []diag.Position
	for ; f.parent != nil; f = f.parent {
		chain = append(chain, Place{f.parent.file, f.at}.Position())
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

// A failure unwinds the expander, to catch.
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

func (x *expander) place() Place { return Place{x.frame.file, x.at} }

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
		x.warned = map[Place]bool{}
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
func (x *expander) bind(m *Macro) {
	s := x.add(m.Name, m.hash)
	s.macro, s.fixed = m, true
	x.hasFunctions = x.hasFunctions || m.function
}

// expand leaves the variant's code in x.out.
func (x *expander) expand(v *variant) (err *diag.Diagnostic) {
	defer catch(&err)
	for _, m := range v.macros {
		x.bind(m)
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
	x.run(f, 0, len(f.nodes))
	if n := len(x.out); n > 0 && x.out[n-1] != '\n' {
		x.out = append(x.out, '\n')
	}
}

// reach makes n the node at hand.
func (x *expander) reach(n *node) {
	x.at, x.base = int(n.at), int(n.start)
	size := int(n.end - n.start)
	if x.charge(workNode + size/4); n.transient {
		x.charge(workCall/2 + size*workScanByte)
	}
}

func (x *expander) parsed(f *File, n *node) *parsed {
	p := f.parse(n)
	if p.fault != nil {
		x.at = x.base + p.fault.offset
		x.failf("%s", p.fault.message)
	}
	return p
}

// run carries out the nodes from i up to end.
func (x *expander) run(f *File, i, end int) {
	for ; i < end; i++ {
		n := &f.nodes[i]
		switch n.kind {
		case If, Ifdef, Ifndef:
			i = x.enterBranch(f, i)
			continue
		case Elif, Else, Endif:
			x.nesting--
			i = x.skipBranches(f, i)
			continue
		}
		x.reach(n)
		switch n.kind {
		case Text:
			p := f.parse(n)
			x.charge(len(p.tokens) * workToken)
			x.expandText(f.Text[n.start:n.end], p.tokens)
		case For:
			i = x.loop(f, i)
		case Define:
			x.define(f, i)
		case Undef:
			name := x.macroName(x.parsed(f, n).name)
			x.assign(Directive{f, i}, name, hashName(name), nil)
		case Include:
			x.include(x.parsed(f, n).name)
		case Error:
			x.failf("%s", message(f, n))
		case Warning:
			if !x.warned[x.place()] {
				x.warnf(diagnostic.WarningDirective, "", "%s", message(f, n))
			}
		case Pragma:
			x.pragma(f, n)
		default:
			x.failUnknown(f, n)
		}
	}
}

func message(f *File, n *node) string {
	if n.start == n.end {
		return n.kind.String()
	}
	text := f.argument(n)
	return strings.Join(strings.Fields(strings.ToValidUTF8(text[:min(len(text), 4096)], "")), " ")
}

func (x *expander) nest() {
	if x.nesting++; x.nesting > MaxNesting {
		x.failNesting()
	}
}

func (x *expander) failNesting() {
	x.failf("directives are nested deeper than the limit of %d", MaxNesting)
}

// enterBranch returns the index of the first branch that holds, or else of the #endif.
func (x *expander) enterBranch(f *File, i int) int {
	for {
		n := &f.nodes[i]
		if n.kind == Else || n.kind == Endif {
			x.requireBare(f, n)
		}
		if n.kind == Endif {
			return i
		}
		x.reach(n)
		holds := x.test(f, n)
		if x.observer != nil {
			x.observer.Branch(Directive{f, i}, holds)
		}
		if holds {
			x.nest()
			return i
		}
		if f.misspelt != nil {
			x.requireNoMisspelt(f, i)
		}
		i = int(n.next)
	}
}

// skipBranches passes the branches after the one that ran, and returns the index of the #endif.
func (x *expander) skipBranches(f *File, i int) int {
	for {
		n := &f.nodes[i]
		if n.kind != Elif {
			x.requireBare(f, n)
		}
		if n.kind == Endif {
			return i
		}
		if f.misspelt != nil {
			x.requireNoMisspelt(f, i)
		}
		x.charge(workNode)
		i = int(n.next)
	}
}

func (x *expander) requireBare(f *File, n *node) {
	if n.start < n.end {
		x.failNotBare(f, n)
	}
}

func (x *expander) failNotBare(f *File, n *node) {
	x.at = int(n.start)
	x.failf("unexpected %q after %s", diag.Clip(f.argument(n)), n.kind)
}

func (x *expander) test(f *File, n *node) bool {
	switch {
	case n.kind == Else:
		return true
	case n.kind == If || n.kind == Elif:
		return x.holds(f.parse(n).condition)
	case n.hash != 0:
		_, m := x.read(f.Text[n.start:n.end], n.hash)
		return (m != nil) == (n.kind == Ifdef)
	}
	return x.isDefined(x.macroName(x.parsed(f, n).name)) == (n.kind == Ifdef)
}

// loop unrolls a #for, and returns the index of the #endfor.
func (x *expander) loop(f *File, i int) int {
	n := &f.nodes[i]
	p := x.parsed(f, n)
	from, until := x.bound(p.condition), x.bound(p.until)
	x.requireBare(f, &f.nodes[n.next])
	if from >= until {
		x.requireNoMisspelt(f, i)
	}
	if x.observer != nil {
		x.observer.Branch(Directive{f, i}, from < until)
	}
	x.at = int(n.at)
	if from < until && uint64(until-from) > maxWork/workCall {
		x.failf("the loop runs %d times, which is more work than the limit allows", uint64(until-from))
	}
	x.charge(len(p.name) * workScanByte)
	hash := hashName(p.name)
	outer := *x.add(p.name, hash)
	for value := from; value < until; value++ {
		x.at = int(n.at)
		x.charge(workCall + len(p.name))
		m := &Macro{Name: p.name, Value: strconv.FormatInt(value, 10), Place: x.place(), hash: hash}
		x.bind(m)
		x.loops = append(x.loops, m)
		x.nest()
		x.run(f, i+1, int(n.next))
		x.nesting--
		x.loops = x.loops[:len(x.loops)-1]
	}
	s := x.add(p.name, hash)
	s.macro, s.fixed = outer.macro, outer.fixed
	return int(n.next)
}

// bound evaluates one end of a loop's range.
func (x *expander) bound(c *condition) int64 {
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
	if name != written && !IsIdentifier(name) {
		x.failf("%s gives %q, which is not a macro name", diag.Clip(written), diag.Clip(name))
	}
	return name
}

func (x *expander) define(f *File, i int) {
	m := x.parsed(f, &f.nodes[i]).macro
	if m.pastedName || len(x.loops) > 0 {
		name, value := x.macroName(m.Name), x.withLoopValues(m)
		x.charge(workCall + len(value)*workScanByte)
		m = m.renamed(name, value)
	}
	x.hasFunctions = x.hasFunctions || m.function
	x.assign(Directive{f, i}, m.Name, m.hash, m)
}

// withLoopValues returns m's value with loop variables filled in, so that it outlives the loop.
func (x *expander) withLoopValues(m *Macro) string {
	if len(x.loops) == 0 || m.tokens == nil {
		return m.Value
	}
	names, values := map[string]int{}, make([]string, len(x.loops))
	for i, variable := range x.loops {
		x.charge(workCall + len(variable.Name))
		if _, hidden := m.parameters[variable.Name]; !hidden {
			names[variable.Name], values[i] = i, variable.Value
		}
	}
	return x.fill(m, names, values)
}

func (x *expander) assign(d Directive, name string, hash uint32, m *Macro) {
	s := x.add(name, hash)
	if x.observer != nil {
		x.observer.Define(d, name, m, s.fixed)
	}
	if !s.fixed {
		s.macro = m
	}
}

func (x *expander) pragma(f *File, n *node) {
	x.charge(workCall)
	if arg := f.argument(n); arg != "once" {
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
	if f.hasOnce && x.once[x.template.files.identity(f)] {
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
