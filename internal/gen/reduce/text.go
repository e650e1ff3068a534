package reduce

import (
	"iter"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// A spelling is what the preprocessor makes of some text.
type spelling struct {
	text string
	err  error
}

// An assumption is the definition that a name has in one case.
type assumption struct {
	name  string
	macro *syntax.Macro
}

// attempt runs the preprocessor, with each macro that the text can reach bound to its definition if it has
// only one. It also returns a name that the result is waiting on, or "". With keepHoles, that is
// only a name whose definition affects the text around it.
func (r *reducer) attempt(text string, assumed []assumption, run func() (string, error), keepHoles bool) (s spelling, waiting string) {
	seen := map[string]bool{}
	var bind func(name string, m *syntax.Macro)
	var open []string
	pastes := 0 // With two or more, one may join what another has spelt.
	visit := func(text string) {
		if r.charge(10 * len(text)); strings.Contains(text, "##") {
			pastes++
		}
		for name := range syntax.Identifiers(text) {
			if seen[name] || !r.mayBeMacro(name) {
				continue
			}
			seen[name] = true
			if cases := r.lookup(name); len(cases) == 1 {
				bind(name, cases[0].value)
			} else {
				open = append(open, name)
			}
		}
	}
	bind = func(name string, m *syntax.Macro) {
		if r.substituter.Set(name, m); m != nil {
			if visit(m.Value); m.IsFunction && strings.Contains(m.Value, "##") {
				pastes++ // One call may hold another.
			}
		}
	}
	for _, a := range assumed {
		seen[a.name] = true
	}
	for _, a := range assumed {
		bind(a.name, a.macro)
	}
	visit(text)
	s.text, s.err = run()
	for name := range seen {
		r.substituter.Set(name, r.holes[name])
	}
	if s.err != nil {
		if r.reason(s.err); open != nil {
			return s, open[0]
		}
		return s, ""
	}
	if waiting = r.holeToFill(s.text, keepHoles); waiting == "" && pastes > 1 {
		waiting = r.buriedName(s.text, seen)
	}
	if waiting != "" || !keepHoles {
		return s, waiting
	}
	// A paste may have spelt a name that is a macro for some values only, or one of the device's.
	for name := range syntax.Identifiers(s.text) {
		if !seen[name] && (hasMarker(name) && len(r.lookup(name)) > 1 || r.mayBeMacro(name)) {
			return s, name
		}
	}
	return s, ""
}

// buriedName returns a part of a word that is a macro for some values, as ROW##I is in CAT(ROW##I, u). Such a
// part may never have been a word of its own, and then each of its cases gives the same text.
func (r *reducer) buriedName(text string, seen map[string]bool) string {
	done := map[string]bool{}
	for word := range syntax.Identifiers(text) {
		if !hasMarker(word) || done[word] {
			continue
		}
		done[word] = true
		cuts, inMarker := []int(nil), false
		for i, c := range word {
			if !inMarker {
				cuts = append(cuts, i)
			}
			inMarker = inMarker != (string(c) == markerSign)
		}
		cuts = append(cuts, len(word))
		for i, start := range cuts {
			for _, end := range cuts[i+1:] {
				r.charge(100)
				if part := word[start:end]; part != word && hasMarker(part) && !seen[part] && len(r.lookup(part)) > 1 {
					return part
				}
			}
		}
	}
	return ""
}

// holeToFill returns the name of the first hole in text that cannot stay one.
func (r *reducer) holeToFill(text string, keepHoles bool) string {
	parts := strings.Split(text, markerSign)
	for i := 1; i < len(parts); i += 2 {
		m := r.marker(parts[i])
		if !m.isHole() {
			continue
		}
		before, after := byte(' '), byte(' ')
		if text := parts[i-1]; text != "" {
			before = text[len(text)-1]
		} else if i > 1 {
			before = markerSign[0]
		}
		if text := parts[i+1]; text != "" {
			after = text[0]
		} else if i+2 < len(parts) {
			after = markerSign[0]
		}
		if !keepHoles || syntax.InWord(before) || syntax.InWord(after) || !r.standsAlone(m.name, isSign(before), isSign(after), map[string]bool{}) {
			return m.name
		}
	}
	return ""
}

// isSign reports whether the preprocessor may put a space between this character and its neighbour.
func isSign(c byte) bool { return strings.IndexByte("+-*/", c) >= 0 }

// standsAlone reports whether a macro gives the same text wherever it is used. It does not if it takes
// arguments, pastes, splits another macro's arguments, has to move, or could fuse with a sign beside it.
func (r *reducer) standsAlone(name string, signBefore, signAfter bool, seen map[string]bool) bool {
	if template.IsHoisted(name) {
		return false
	}
	if seen[name] || !r.mayBeMacro(name) && !hasMarker(name) {
		return true
	}
	seen[name] = true
	for _, c := range r.lookup(name) {
		if c.value == nil {
			continue
		}
		value := c.value.Value
		r.charge(10 * len(value))
		switch {
		case c.value.IsFunction, strings.Contains(value, "##"),
			r.hasFunctions && (strings.Contains(value, ",") || strings.Count(value, "(") != strings.Count(value, ")")),
			signBefore && (value == "" || isSign(value[0]) || strings.HasPrefix(value, markerSign)),
			signAfter && value != "" && isSign(value[len(value)-1]):
			return false
		}
		for inner := range syntax.Identifiers(value) {
			if !r.standsAlone(inner, signBefore, signAfter, seen) {
				return false
			}
		}
	}
	return true
}

// spellings returns what run gives in each case of the macros that it waits on.
func (r *reducer) spellings(text string, run func() (string, error), keepHoles bool) []guarded[spelling] {
	var under func(assumed []assumption) []guarded[spelling]
	under = func(assumed []assumption) []guarded[spelling] {
		s, name := r.attempt(text, assumed, run, keepHoles)
		if name == "" {
			return only(r, s)
		}
		return flatten(r, r.lookup(name), func(m *syntax.Macro) []guarded[spelling] {
			return under(append(slices.Clip(assumed), assumption{name, m}))
		})
	}
	return under(nil)
}

// pastedNames returns what a chain such as ROW##I may spell.
func (r *reducer) pastedNames(chain string) []guarded[spelling] {
	if !strings.Contains(chain, "##") {
		return only(r, spelling{text: chain})
	}
	return r.spellings(chain, func() (string, error) { return r.substituter.PastedName(chain) }, false)
}

// expansions returns what a text may expand to, with no holes.
func (r *reducer) expansions(text string) []guarded[spelling] {
	return r.spellings(text, func() (string, error) { return r.substituter.Expand(text) }, false)
}

// code reduces a run of text between directives.
func (r *reducer) code(d syntax.Directive) *program.Node {
	return r.substitute(d.Text(), func(offset int) { r.at.Offset = int(d.Node().Start) + offset }, r.hoist)
}

// substitute reduces text, and has write turn each spelling into code. Where the text waits on macros,
// it is taken in parts, so that the cases of one part do not multiply those of the next.
func (r *reducer) substitute(text string, blame func(offset int), write func(string) *program.Node) *program.Node {
	if s, waiting := r.attempt(text, nil, func() (string, error) { return r.substituter.Expand(text) }, true); waiting == "" && s.err == nil {
		return write(s.text)
	}
	var nodes []*program.Node
	for offset, part := range r.parts(text) {
		blame(offset + syntax.SkipBlanks(part, 0))
		cases := r.spellings(part, func() (string, error) { return r.substituter.Expand(part) }, true)
		nodes = append(nodes, branch(r, cases, func(s spelling) *program.Node {
			if s.err != nil {
				return r.fail("%s", r.reason(s.err))
			}
			return write(s.text)
		}))
	}
	return program.Sequence(nodes...)
}

// parts yields pieces of text that expand independently, with their offsets. A piece ends at a blank,
// but not inside a paste, what may be a macro's arguments, or a directive such as enable.
func (r *reducer) parts(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, mayCall, pasting := 0, false, false
		for i := syntax.SkipTrivia(text, 0); i < len(text); {
			end := max(syntax.WordEnd(text, i), template.HoistedEnd(text, i), i+1)
			if text[i] == '(' && (mayCall || pasting) && r.hasFunctions {
				if _, end = syntax.SplitArguments(nil, text, i); end < 0 {
					break
				}
			} else {
				mayCall = r.mayBeMacro(text[i:end]) || pasting || hasMarker(text[i:end])
			}
			pasting = text[i] == '#'
			i = syntax.SkipTrivia(text, end)
			if i > end && i < len(text) && !pasting && text[i] != '#' && text[i] != '(' && syntax.IsBlank(text[end]) && text[end-1] != '@' {
				if !yield(start, text[start:end]) {
					return
				}
				start = end
			}
		}
		yield(start, text[start:])
	}
}

// write turns expanded text into code that appends it.
func (r *reducer) write(text string) *program.Node {
	var nodes []*program.Node
	parts := strings.Split(text, markerSign)
	for i, part := range parts {
		if i%2 == 0 {
			nodes = append(nodes, program.Text(part))
			continue
		}
		// A space keeps two minus signs from becoming one token.
		switch m, afterMinus := r.marker(part), strings.HasSuffix(parts[i-1], "-"); {
		case m.isHole():
			nodes = append(nodes, r.hole(m.name))
		case m.isText() && afterMinus:
			nodes = append(nodes, program.Text(" "), program.Word(m.input))
		case m.isText():
			nodes = append(nodes, program.Word(m.input))
		case afterMinus:
			negative := program.Binary(program.Less, program.Load(m.register), program.Constant(0), "")
			nodes = append(nodes, program.If(negative, program.Text(" "), nil), program.Number(m.register))
		default:
			nodes = append(nodes, program.Number(m.register))
		}
	}
	return program.Sequence(nodes...)
}

// hole returns code that appends whichever definition of a macro is in force. All its uses share the code.
func (r *reducer) hole(name string) *program.Node {
	if slices.Contains(r.active, name) {
		return r.fail("macro %s is recursive", name)
	}
	return program.Shared(branch(r, r.lookup(name), func(m *syntax.Macro) *program.Node {
		if m == nil {
			return program.Text(name)
		}
		r.active = append(r.active, name)
		defer func() { r.active = r.active[:len(r.active)-1] }()
		return r.substitute(m.Value, func(int) {}, r.write)
	}))
}

// These flags say what the output holds so far.
const (
	hasDeclaration = "declaration"
	hasDirective   = "directive"
)

// hoist is write for text that may hold enable, requires or diagnostic, which go above the first declaration.
func (r *reducer) hoist(text string) *program.Node {
	var nodes []*program.Node
	ordinary := func(text string) {
		if nodes = append(nodes, r.write(text)); syntax.SkipTrivia(text, 0) < len(text) {
			nodes = append(nodes, r.raise(hasDeclaration))
		}
	}
	done := 0
	for name, start := range syntax.Identifiers(text) {
		if !template.IsHoisted(name) || start < done {
			continue
		}
		end, before := template.HoistedEnd(text, start), strings.TrimSpace(syntax.BlankComments(text[done:start]))
		if end == start || before != "" && !strings.HasSuffix(before, ";") && !strings.HasSuffix(before, "}") {
			continue
		}
		ordinary(text[done:start])
		directive := r.write(text[start:end])
		nodes = append(nodes, r.ifRaised(hasDeclaration, func(isLate bool) *program.Node {
			if !isLate {
				return program.Sequence(directive, program.EndHead(), r.raise(hasDirective))
			}
			return program.InHead(r.ifRaised(hasDirective, func(follows bool) *program.Node {
				if follows {
					return program.Sequence(program.Text("\n"), directive)
				}
				return program.Sequence(directive, program.Text("\n"))
			}))
		}))
		done = end
	}
	ordinary(text[done:])
	return program.Sequence(nodes...)
}
