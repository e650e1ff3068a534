package syntax

import (
	"iter"
	"sort"
	"strings"
)

// Directive is a node of a file: a directive, or a run of text. It is comparable.
type Directive struct {
	File  *File
	Index int
}

// Len returns the number of nodes in the file.
func (f *File) Len() int { return len(f.Nodes) }

// Directives yields the file's nodes in order, live or not.
func (f *File) Directives() iter.Seq[Directive] {
	return func(yield func(Directive) bool) {
		for i := range f.Nodes {
			if !yield(Directive{f, i}) {
				return
			}
		}
	}
}

// DirectiveAt returns the last node that starts at or before an offset, or else the first. The file must have one.
func (f *File) DirectiveAt(offset int) Directive {
	return Directive{f, max(sort.Search(len(f.Nodes), func(i int) bool { return int(f.Nodes[i].At) > offset })-1, 0)}
}

// Node returns the node that d refers to.
func (d Directive) Node() *Node { return &d.File.Nodes[d.Index] }

// Kind says which directive it is.
func (d Directive) Kind() Kind { return d.Node().Kind }

// IsBranch reports whether a variant may take or skip what follows the directive.
func (d Directive) IsBranch() bool { return If <= d.Kind() && d.Kind() <= Else }

// Place returns its start.
func (d Directive) Place() Place { return Place{d.File, int(d.Node().At)} }

// Span returns its bytes, to the start of the next line.
func (d Directive) Span() Span {
	n := d.Node()
	return Span{int(n.At), int(max(n.after, n.End))}
}

// Next returns the directive that ends this branch or loop.
func (d Directive) Next() Directive { return Directive{d.File, int(d.Node().Next)} }

// Text returns a run of text, or a directive's argument without its comments.
func (d Directive) Text() string { return d.File.Argument(d.Node()) }

// String returns the directive on one line.
func (d Directive) String() string {
	if d.File.IsWESL {
		return strings.Join(strings.Fields(BlankComments(d.File.Text[d.Span().Start:d.Span().End])), " ")
	}
	return strings.Join(append([]string{d.Kind().String()}, strings.Fields(d.Text())...), " ")
}

// Macro returns what a well-formed #define defines, the variable of a #for, or nil.
func (d Directive) Macro() *Macro {
	if kind := d.Kind(); kind != Define && kind != For {
		return nil
	}
	switch p := d.File.Parse(d.Node()); {
	case p.Err != nil:
		return nil
	case p.Macro != nil:
		return p.Macro
	default:
		return &Macro{Name: p.Name, Place: d.Place()}
	}
}

// IsParameter reports whether name is one of the macro's parameters.
func (m *Macro) IsParameter(name string) bool {
	_, ok := m.Parameters[name]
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
	n := d.Node()
	switch n.Kind {
	case Ifdef, Ifndef:
		if name := d.Text(); IsIdentifier(name) {
			return []Test{{Name: name, Place: Place{d.File, int(n.Start)}, Defined: true}}
		}
	case If, Elif, For:
		p := d.File.Parse(n)
		start := Place{d.File, int(n.Start)}
		return append(p.Condition.Tests(start), p.Until.Tests(start)...)
	}
	return nil
}

// Tests returns the names that the condition looks up. Their offsets count from base.
func (c *Condition) Tests(base Place) []Test {
	if c == nil {
		return nil
	}
	var tests []Test
	for i, tok := range c.Tokens {
		if tok.Kind != OperandName && tok.Kind != OperandDefined || !IsIdentifier(tok.Text) {
			continue
		}
		test := Test{Name: tok.Text, Place: Place{base.File, base.Offset + int(tok.Offset)}, Defined: tok.Kind == OperandDefined}
		switch {
		case test.Defined:
		case c.EquatesOperands(i + 1):
			test.Equals = c.Tokens[i+2].Text
		case c.EquatesOperands(i - 1):
			test.Equals, test.Right = c.Tokens[i-2].Text, true
		}
		tests = append(tests, test)
	}
	return tests
}

// Identifiers yields each identifier outside comments, with its offset.
func Identifiers(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, tok := range Lex(nil, text) {
			if !tok.IsPaste() && !yield(text[tok.Start:tok.End], int(tok.Start)) {
				return
			}
		}
	}
}
