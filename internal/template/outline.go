package template

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Directive is a node of a file: a directive, or a run of text. It is comparable.
type Directive struct {
	File  *File
	Index int
}

// Len returns the number of nodes in the file.
func (f *File) Len() int { return len(f.nodes) }

// Directives yields the file's nodes in order, live or not.
func (f *File) Directives() iter.Seq[Directive] {
	return func(yield func(Directive) bool) {
		for i := range f.nodes {
			if !yield(Directive{f, i}) {
				return
			}
		}
	}
}

func (d Directive) node() *node { return &d.File.nodes[d.Index] }

// Kind says which directive it is.
func (d Directive) Kind() Kind { return d.node().kind }

// IsBranch reports whether a variant may take or skip what follows the directive.
func (d Directive) IsBranch() bool { return If <= d.Kind() && d.Kind() <= Else }

// Place returns its start.
func (d Directive) Place() Place { return Place{d.File, int(d.node().at)} }

// Span returns its bytes, to the start of the next line.
func (d Directive) Span() Span {
	n := d.node()
	return Span{int(n.at), int(max(n.after, n.end))}
}

// Next returns the directive that ends this branch or loop.
func (d Directive) Next() Directive { return Directive{d.File, int(d.node().next)} }

// Text returns a run of text, or a directive's argument without its comments.
func (d Directive) Text() string { return d.File.argument(d.node()) }

// String returns the directive on one line.
func (d Directive) String() string {
	return strings.Join(append([]string{d.Kind().String()}, strings.Fields(d.Text())...), " ")
}

// Macro returns what a well-formed #define defines, the variable of a #for, or nil.
func (d Directive) Macro() *Macro {
	if kind := d.Kind(); kind != Define && kind != For {
		return nil
	}
	switch p := d.File.parse(d.node()); {
	case p.fault != nil:
		return nil
	case p.macro != nil:
		return p.macro
	default:
		return &Macro{Name: p.name, Place: d.Place()}
	}
}

// IsParameter reports whether name is one of the macro's parameters.
func (m *Macro) IsParameter(name string) bool {
	_, ok := m.parameters[name]
	return ok
}

// Test is a name that a condition looks up.
type Test struct {
	Name    string
	Place   Place
	Defined bool   // it asks only whether the name is defined
	Equals  string // the name or number that it is compared with, by == or !=
	Right   bool   // it is the right side of that comparison
}

// Tests returns the names that the directive's condition or range mentions.
func (d Directive) Tests() []Test {
	n := d.node()
	switch n.kind {
	case Ifdef, Ifndef:
		if name := d.Text(); IsIdentifier(name) {
			return []Test{{Name: name, Place: Place{d.File, int(n.start)}, Defined: true}}
		}
	case If, Elif, For:
		p := d.File.parse(n)
		start := Place{d.File, int(n.start)}
		return append(p.condition.tests(start), p.until.tests(start)...)
	}
	return nil
}

func (c *condition) tests(base Place) []Test {
	if c == nil {
		return nil
	}
	var tests []Test
	for i, tok := range c.tokens {
		if tok.kind != operandName && tok.kind != operandDefined || !IsIdentifier(tok.text) {
			continue
		}
		test := Test{Name: tok.text, Place: Place{base.File, base.Offset + int(tok.offset)}, Defined: tok.kind == operandDefined}
		switch {
		case test.Defined:
		case c.equatesOperands(i + 1):
			test.Equals = c.tokens[i+2].text
		case c.equatesOperands(i - 1):
			test.Equals, test.Right = c.tokens[i-2].text, true
		}
		tests = append(tests, test)
	}
	return tests
}

// Identifiers yields each identifier outside comments, with its offset.
func Identifiers(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, tok := range lex(nil, text) {
			if !tok.isPaste() && !yield(text[tok.start:tok.end], int(tok.start)) {
				return
			}
		}
	}
}

// CodeHash is the same for two texts that differ only in comments and in the length of their blanks.
func CodeHash(text string) Key {
	code := make([]byte, 0, len(text))
	for i := skipTrivia(text, 0); i < len(text); i = skipTrivia(text, i) {
		start := i
		for i++; i < len(text) && !isBlank(text[i]) && commentEnd(text, i) == i; {
			i++
		}
		code = append(append(code, text[start:i]...), ' ')
	}
	return Key(xxh3.Hash128(code))
}

// Paths returns the names of the files that the template has read so far, sorted.
func (t *Template) Paths() []string {
	t.files.mu.RLock()
	defer t.files.mu.RUnlock()
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(t.files.loaded)) {
		if t.files.loaded[path].file != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// Declares reports whether the template has any declarations.
func (t *Template) Declares() bool { return len(t.lines) > 0 }

// Derivation is what a //#derive line reads and what it may define.
type Derivation struct{ Reads, Defines []string }

// Derivations describes the //#derive lines.
func (t *Template) Derivations() []Derivation {
	var all []Derivation
	for _, r := range t.derives {
		var d Derivation
		for _, test := range r.condition.tests(Place{}) {
			d.Reads = append(d.Reads, test.Name)
		}
		for _, p := range r.patterns {
			d.Reads = append(d.Reads, p.names...)
			d.Defines = append(d.Defines, p.text[:wordEnd(p.text, 0)])
		}
		all = append(all, d)
	}
	return all
}

// MacroNames returns the names that some value of the axis defines, as far as its own line tells.
func (a *Axis) MacroNames() []string {
	var names []string
	for _, macros := range a.macros {
		for _, m := range macros {
			names = append(names, m.Name)
		}
	}
	return names
}
