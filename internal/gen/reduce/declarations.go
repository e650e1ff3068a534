package reduce

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// declare returns the code that defines the macros that an expansion starts with, in the order in which
// a variant resolves them, and that fails for an excluded variant.
func (r *reducer) declare(allowed [][]int32, defines []*syntax.Macro) *program.Node {
	r.separate()
	for _, m := range defines {
		r.requireNoSign(m.String())
		r.assign(byCaller, m.Name, m) // It never changes, so nothing reads its register.
	}
	var nodes []*program.Node
	starts := r.patternStarts()
	for _, param := range r.template.Params() {
		nodes = append(nodes, r.param(param, starts))
	}
	for i, axis := range r.template.Axes() {
		r.at = axis.Place
		nodes = append(nodes, branch(r, r.valuesOf(i), func(value int) *program.Node {
			switch {
			case !slices.Contains(allowed[i], int32(value)):
				return r.fail("%s=%s was left out when this code was generated", axis.Name, axis.Values[value])
			case value == axis.Default:
				return nil
			}
			return r.patterns(axis.Patterns())
		}))
	}
	derives, excludes := r.template.Rules()
	r.inRule = true
	for _, rule := range derives {
		r.at = rule.Place
		nodes = append(nodes, r.when(r.condition(rule.Condition), func() *program.Node { return r.patterns(rule.Patterns) }))
	}
	for _, rule := range excludes {
		r.at = rule.Place
		before := r.path
		nodes = append(nodes, r.when(r.condition(rule.Condition), func() *program.Node {
			return r.fail("this variant is excluded: %s", diag.Clip(rule.Text))
		}))
		r.path = r.simple(r.path, before)
	}
	r.inRule = false
	return program.Sequence(nodes...)
}

// separate finds the set of variants that have each value of each axis.
func (r *reducer) separate() {
	for i, axis := range r.template.Axes() {
		r.at = axis.Place
		sets := make([]set, len(axis.Values))
		for value := range sets {
			byValue := slices.Repeat([]set{empty}, len(sets))
			byValue[value] = everything
			sets[value] = r.decide(i, byValue)
		}
		r.withValue = append(r.withValue, sets)
	}
}

// valuesOf returns a case for the index of each of an axis's values.
func (r *reducer) valuesOf(axis int) []guarded[int] {
	cases := make([]guarded[int], len(r.withValue[axis]))
	for i, variants := range r.withValue[axis] {
		cases[i] = guarded[int]{program.Equals(program.Load(r.axes[axis]), int64(i)), variants, i}
	}
	return cases
}

func (r *reducer) axisNamed(name string) int {
	return slices.IndexFunc(r.template.Axes(), func(a *template.Axis) bool { return a.Name == name })
}

func (r *reducer) newInput(name string, kind program.Kind, fallback string) *program.Input {
	in := &program.Input{Name: name, Kind: kind, Default: fallback, Index: len(r.Inputs), Value: new(program.Register), Given: new(program.Register)}
	r.Inputs = append(r.Inputs, in)
	return in
}

// optional makes an input a macro of the caller's whenever the host gives it.
func (r *reducer) optional(in *program.Input, suffix string) {
	v := r.variable(byCaller, in.Name)
	r.index(v, newMacro(in.Name, r.newMarker(in.Name, in.Value, in).spelling+suffix))
	v.register, v.states = in.Given, []state{{0, everything}, {1, everything}}
}

var integerLiteral = regexp.MustCompile(`^(-?(?:0[xX][0-9a-fA-F]+|[0-9]+))([ui]?)$`)

// Suffix returns the u or the i that follows each value of an integer input, as it does its default.
func Suffix(in *program.Input) string {
	if match := integerLiteral.FindStringSubmatch(in.Default); match != nil {
		return match[2]
	}
	return ""
}

// kindOf takes a param's type from its default.
func (r *reducer) kindOf(param *template.Param) program.Kind {
	text := param.Default
	if other := r.params[text]; other != nil && r.params[other.Default] == nil {
		return r.kindOf(other)
	}
	c := syntax.LexCondition(text, 0)
	_, err := c.Parse()
	isComputed := err == nil && len(c.Tokens) > 1 && !slices.ContainsFunc(c.Tokens, func(tok syntax.ConditionToken) bool {
		return tok.Kind == syntax.OperandBadNumber
	})
	switch {
	case text == "true" || text == "false":
		return program.Boolean
	case integerLiteral.MatchString(text), isComputed, strings.HasPrefix(text, template.DevicePrefix):
		return program.Integer
	}
	return program.String
}

// patternStarts holds the first word of each macro after an arrow, and whether a placeholder may lengthen it.
type patternStarts map[string]bool

func (r *reducer) patternStarts() patternStarts {
	var patterns []template.Pattern
	for _, axis := range r.template.Axes() {
		patterns = append(patterns, axis.Patterns()...)
	}
	derives, _ := r.template.Rules()
	for _, rule := range derives {
		patterns = append(patterns, rule.Patterns...)
	}
	starts := patternStarts{}
	for _, p := range patterns {
		start := p.Text[:syntax.WordEnd(p.Text, 0)]
		starts[start] = starts[start] || strings.HasPrefix(p.Text[len(start):], "{")
	}
	return starts
}

// mayDefine reports whether some axis or //#derive could define the name.
func (starts patternStarts) mayDefine(name string) bool {
	for end := range len(name) {
		if starts[name[:end]] {
			return true
		}
	}
	_, ok := starts[name]
	return ok
}

func (r *reducer) param(param *template.Param, starts patternStarts) *program.Node {
	r.at = param.Place
	r.requireNoSign(param.Default)
	if r.variables[variableKey{byCaller, param.Name}] != nil {
		return nil
	}
	if !r.isFree(param.Name) {
		return r.assign(byDeclaration, param.Name, newMacro(param.Name, param.Default))
	}
	in := r.newInput(param.Name, r.kindOf(param), param.Default)
	suffix, given := Suffix(in), program.Load(in.Given)
	digits := strings.TrimSuffix(param.Default, suffix)
	var check *program.Node
	if suffix == "u" {
		negative := program.Binary(program.Less, program.Load(in.Value), program.Constant(0), "")
		check = program.If(negative, program.Fail(filepath.Base(r.at.File.Name)+": "+in.Name+" is unsigned, so it cannot be negative"), nil)
	}
	// Where the default is a value like any other, the macro has one definition, which makes for less code.
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && strconv.FormatInt(n, 10) == digits && !starts.mayDefine(param.Name) {
		r.assign(byCaller, in.Name, newMacro(in.Name, r.newMarker(in.Name, in.Value, in).spelling+suffix))
		return program.If(given, check, program.Store(in.Value, program.Constant(n)))
	}
	fallback := r.assign(byDeclaration, in.Name, newMacro(in.Name, param.Default))
	if in.Kind != program.Boolean {
		r.optional(in, suffix)
		return program.Sequence(check, fallback)
	}
	return program.Sequence(fallback, r.when(r.unknown(given), func() *program.Node {
		return branch(r, r.split(r.unknown(program.Load(in.Value))), func(value bool) *program.Node {
			return r.assign(byCaller, in.Name, newMacro(in.Name, strconv.FormatBool(value)))
		})
	}))
}

// patterns defines the macros after a declaration's arrow.
func (r *reducer) patterns(patterns []template.Pattern) *program.Node {
	var nodes []*program.Node
	for _, p := range patterns {
		r.requireNoSign(p.Text)
		defines := only(r, p.Text)
		for _, name := range p.Names {
			defines = flatten(r, defines, func(define string) []guarded[string] {
				return flatten(r, r.spellingsOf(name), func(value string) []guarded[string] {
					return only(r, strings.ReplaceAll(define, "{"+name+"}", value))
				})
			})
		}
		nodes = append(nodes, branch(r, defines, func(define string) *program.Node {
			m := new(syntax.Macro)
			if err := m.ParseDefine(define); err != nil {
				return r.fail("%s", r.reason(err))
			}
			r.requireKnownName(m.Head())
			return r.assign(byDeclaration, m.Name, m)
		}))
	}
	return program.Sequence(nodes...)
}

func (r *reducer) requireKnownName(name string) {
	if hasMarker(name) {
		r.refuse("the name of the macro %s is not known until run time", r.readable(name))
	}
}

// spellingsOf returns what {name} stands for: an axis's value, or a param's as given or by default.
func (r *reducer) spellingsOf(name string) []guarded[string] {
	if i := r.axisNamed(name); i >= 0 {
		return flatten(r, r.valuesOf(i), func(value int) []guarded[string] {
			text := r.template.Axes()[i].Values[value]
			r.requireNoSign(text)
			return only(r, text)
		})
	}
	return flatten(r, r.definitionsIn(byCaller, name), func(m *syntax.Macro) []guarded[string] {
		if m == nil {
			return only(r, r.params[name].Default)
		}
		return only(r, m.Value)
	})
}
