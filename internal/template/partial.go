package template

import (
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// This file serves a caller that follows a template's directives itself, as the generator does
// when it compiles all the variants at once.

// A Pattern is a define that may hold {name} for the value of an axis or a param.
type Pattern struct {
	Text  string
	Names []string
}

// A Rule is a //#derive line, or an //#exclude line, which has no patterns.
type Rule struct {
	Place     syntax.Place
	Text      string // of the condition
	Condition *syntax.Condition
	Patterns  []Pattern
}

func exportPatterns(patterns []pattern) []Pattern {
	exported := make([]Pattern, len(patterns))
	for i, p := range patterns {
		exported[i] = Pattern{p.text, p.names}
	}
	return exported
}

// Patterns returns what each value but the default defines.
func (a *Axis) Patterns() []Pattern { return exportPatterns(a.patterns) }

// Rules returns the //#derive and the //#exclude lines, in order.
func (t *Template) Rules() (derives, excludes []Rule) {
	var all []Rule
	for _, r := range slices.Concat(t.derives, t.excludes) {
		all = append(all, Rule{r.place, r.text, r.condition, exportPatterns(r.patterns)})
	}
	return all[:len(t.derives)], all[len(t.derives):]
}

// Narrow reads the arguments of [Template.Variants]. It returns the values that each axis may take, and the caller's macros.
func (t *Template) Narrow(filter string, defines []string) (allowed [][]int32, macros []*syntax.Macro, err error) {
	c := t.unsetChoice()
	allowed, err = c.readFilter(filter, defines)
	return allowed, c.defines, err
}

// Include returns the file that the #include at a place names.
func (t *Template) Include(at syntax.Place, name string) (*syntax.File, *diag.Diagnostic) {
	return t.files.include(at, name)
}

// Identity names a file for #pragma once, whichever path or link led to it.
func (t *Template) Identity(f *syntax.File) string { return t.files.identity(f) }

// KeyParts returns what the key is the hash of, cut so that each macro and each file's digest is a part.
func (v Variant) KeyParts() [][]byte {
	const digestSize = 16
	var parts [][]byte
	data := v.keyData()
	take := func(size int) { parts, data = append(parts, data[len(data)-size:]), data[:len(data)-size] }
	for _, m := range slices.Backward(v.Macros()) {
		take(len(appendMacro(nil, m)))
	}
	for len(data) > 0 {
		take(min(digestSize, len(data)))
	}
	slices.Reverse(parts)
	return parts
}

// IsHoisted reports whether a word starts one of the directives that move above the first declaration.
func IsHoisted(word string) bool { return slices.Contains(permanentSymbols[1:], word) }

// HoistedEnd returns the end of such a directive at i, or i if there is none.
func HoistedEnd(code string, i int) int { return wgslDirectiveEnd(code, i) }

// A Substituter replaces macros that its caller defines. All its calls share one budget of work.
// Its errors have a message, but no useful position.
type Substituter struct{ x *expander }

// NewSubstituter returns a Substituter with no macros.
func (t *Template) NewSubstituter() *Substituter { return &Substituter{newExpander(t)} }

// Set defines a name, or undefines it if the macro is nil.
func (s *Substituter) Set(name string, m *syntax.Macro) {
	s.x.add(name, syntax.HashName(name)).macro = m
	s.x.hasFunctions = s.x.hasFunctions || m != nil && m.IsFunction
}

// Expand returns text with its macros replaced.
func (s *Substituter) Expand(text string) (string, error) {
	return s.do(func() string {
		s.x.expandText(text, syntax.Lex(nil, text))
		return s.x.cut(0)
	})
}

// PastedName returns what a chain such as ROW##I spells, without expanding the result.
func (s *Substituter) PastedName(chain string) (string, error) {
	return s.do(func() string { return s.x.pastedName(chain) })
}

// CallInCondition returns the text that a call of m stands for in a condition.
func (s *Substituter) CallInCondition(m *syntax.Macro, call string) (string, error) {
	return s.do(func() string { return s.x.fill(m, m.Parameters, s.x.conditionArguments(m, call)) })
}

// Fill returns m's value with the given names replaced, as a loop's variables are in a #define.
func (s *Substituter) Fill(m *syntax.Macro, values map[string]string) (string, error) {
	names, args := map[string]int{}, []string(nil)
	for name, value := range values {
		names[name], args = len(args), append(args, value)
	}
	return s.do(func() string { return s.x.fill(m, names, args) })
}

func (s *Substituter) do(work func() string) (string, error) {
	x := s.x
	// An earlier call may have failed half way.
	for _, name := range x.stack {
		x.find(name, syntax.HashName(name)).active = false
	}
	x.out, x.scratch, x.stack, x.pending, x.joint = x.out[:0], x.scratch[:0], x.stack[:0], 0, 0
	x.depth = 1 // The text is in no file, so nothing is blamed on its offsets.
	var text string
	var err *diag.Diagnostic
	func() {
		defer catch(&err)
		text = work()
	}()
	if err != nil {
		return "", err
	}
	return text, nil
}

// conditionArguments returns the arguments of a call in a condition. Only those that m pastes are expanded.
func (x *expander) conditionArguments(m *syntax.Macro, call string) []string {
	args, _ := x.arguments(nil, m, call, syntax.ArgumentsAt(call, syntax.WordEnd(call, 0)))
	x.charge(len(args) * len(m.Tokens) * workOperand)
	for i, arg := range args {
		if args[i] = strings.TrimSpace(arg); m.Pastes(i) {
			args[i] = x.expanded(arg)
		}
	}
	return args
}
