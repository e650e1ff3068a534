// Package expr compiles arithmetic on tensors into the macros of a fused kernel.
//
// Parse reads the text, Build types it into a Graph in which equal subexpressions are one node,
// and Graph.Code spells the graph out. Names and numbers become numbered inputs and parameters,
// so none of the user's text reaches the shader.
package expr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// Limits on the text.
const (
	maxLength  = 16 << 10
	maxNesting = 256
)

// The grammar keeps operators in a flat list, and Build applies their precedence.
type (
	program struct {
		Bindings []*binding `parser:"@@*"`
		Result   *chain     `parser:"@@"`
	}
	binding struct {
		Pos   lexer.Position
		Let   string `parser:"@Let '='"`
		Value *chain `parser:"@@ ';'"`
	}
	chain struct {
		First *term   `parser:"@@"`
		Links []*link `parser:"@@*"`
	}
	link struct {
		Pos      lexer.Position
		Operator string `parser:"@(Operator | '-')"`
		Term     *term  `parser:"@@"`
	}
	term struct {
		Pos      lexer.Position
		Prefixes []string `parser:"@('-' | '+' | Prefix)*"`
		Atom     *atom    `parser:"@@"`
	}
	atom struct {
		Pos       lexer.Position
		Number    string   `parser:"  @Number"`
		Group     *chain   `parser:"| '(' @@ ')'"`
		Name      string   `parser:"| @Name"`
		Call      bool     `parser:"  ( @'('"`
		Arguments []*chain `parser:"    ( @@ ( ',' @@ )* )? ')' )?"`
	}
)

func (b *binding) name() string { return strings.Fields(b.Let)[1] }

var grammar = sync.OnceValue(func() *participle.Parser[program] {
	return participle.MustBuild[program](participle.UseLookahead(0), participle.Lexer(lexer.MustSimple([]lexer.SimpleRule{
		{Name: "space", Pattern: `\s+`},
		{Name: "Number", Pattern: `0[xX][0-9a-fA-F]+[iu]?|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[iufh]?`},
		// The word and the name are one token, so that an operand can still be called let.
		{Name: "Let", Pattern: `let\s+[\pL_][\pL\pN_]*`},
		{Name: "Name", Pattern: `[\pL_][\pL\pN_]*`},
		{Name: "Operator", Pattern: `\|\||&&|[=!<>]=|<<|>>|[+*/%<>&|^]`},
		{Name: "Prefix", Pattern: `[!~]`},
		{Name: "Punctuation", Pattern: `[-(),=;]`},
	})))
})

// Expr is a parsed expression. It is immutable.
type Expr struct {
	// Names are the operands, in the order of their first use. See [IndexAxis] for those that the caller doesn't give.
	Names []string

	text string
	root *program
}

// Parse parses text. Its error is a *diag.Diagnostic that points at the column.
func Parse(text string) (*Expr, error) {
	e := &Expr{text: text}
	if len(text) > maxLength {
		return nil, e.errorAt(0, "the expression is longer than the limit of %d bytes", maxLength)
	}
	depth := 0
	for at, r := range text {
		if depth += strings.Count(string(r), "(") - strings.Count(string(r), ")"); depth > maxNesting {
			return nil, e.errorAt(at, "the expression is nested deeper than the limit of %d", maxNesting)
		}
	}
	var err error
	if e.root, err = grammar().ParseString("", text); err != nil {
		return nil, e.syntaxError(err)
	}
	bound := map[string]bool{}
	for _, b := range e.root.Bindings {
		if b.name() == "true" || b.name() == "false" {
			return nil, e.errorAt(b.Pos.Offset, "%s is a literal, and can't be given a value", b.name())
		}
		e.collectNames(b.Value, bound)
		bound[b.name()] = true
	}
	e.collectNames(e.root.Result, bound)
	return e, nil
}

func (e *Expr) syntaxError(err error) error {
	located, ok := errors.AsType[participle.Error](err)
	if !ok {
		return err
	}
	at := min(located.Position().Offset, len(e.text))
	rest := strings.TrimSpace(e.text[at:])
	r, _ := utf8.DecodeRuneInString(rest)
	statement := strings.Fields(e.text[strings.LastIndexByte(e.text[:at], ';')+1 : at])
	inLet := len(statement) > 1 && statement[0] == "let"
	switch {
	case rest == "" && strings.Count(e.text, "(") > strings.Count(e.text, ")"):
		return e.errorAt(at, "the expression ends before its closing )")
	case rest == "" && inLet:
		return e.errorAt(at, "the expression ends in a let: a ; and the result should follow")
	case rest == "":
		return e.errorAt(at, "the expression ends where a value should follow")
	case r == '*' && strings.HasSuffix(e.text[:at], "*"):
		return e.errorAt(at-1, "there is no ** operator: use pow(x, y)")
	case r == '?':
		return e.errorAt(at, "there is no ?: operator: use select(if_false, if_true, condition)")
	case inLet:
		return e.errorAt(at, "unexpected %q in a let, which has the form let name = value;", r)
	}
	return e.errorAt(at, "unexpected %q in the expression", r)
}

// collectNames lists the names in c that no let has bound.
func (e *Expr) collectNames(c *chain, bound map[string]bool) {
	terms := []*term{c.First}
	for _, l := range c.Links {
		terms = append(terms, l.Term)
	}
	for _, t := range terms {
		switch a := t.Atom; {
		case a.Group != nil:
			e.collectNames(a.Group, bound)
		case a.Call && a.Name == indexFunction:
			if name, ok := indexName(a); ok && !slices.Contains(e.Names, name) {
				e.Names = append(e.Names, name)
			}
		case a.Call:
			for _, argument := range a.Arguments {
				e.collectNames(argument, bound)
			}
		case a.Name != "" && a.Name != "true" && a.Name != "false" && !bound[a.Name] && !slices.Contains(e.Names, a.Name):
			e.Names = append(e.Names, a.Name)
		}
	}
}

// indexFunction gives an element's index along an axis. Each call counts as an operand, named as it is written.
const indexFunction = "index"

// indexName returns the operand that a call stands for, or false if its argument isn't one whole number.
func indexName(call *atom) (name string, ok bool) {
	if len(call.Arguments) != 1 || len(call.Arguments[0].Links) > 0 {
		return "", false
	}
	first := call.Arguments[0].First
	axis, err := strconv.Atoi(strings.Join(first.Prefixes, "") + first.Atom.Number)
	return fmt.Sprintf("%s(%d)", indexFunction, axis), err == nil
}

// IndexAxis returns the axis of one of an expression's Names that stands for an index. A negative one counts from the end.
func IndexAxis(name string) (axis int, ok bool) {
	argument, ok := strings.CutPrefix(name, indexFunction+"(")
	if ok {
		axis, _ = strconv.Atoi(strings.TrimSuffix(argument, ")")) // indexName wrote it
	}
	return axis, ok
}

func (e *Expr) errorAt(offset int, format string, args ...any) error {
	start := strings.LastIndexByte(e.text[:offset], '\n') + 1
	line, _, _ := strings.Cut(e.text[start:], "\n")
	return &diag.Diagnostic{
		Position: diag.Position{
			File:   "expression",
			Line:   1 + strings.Count(e.text[:start], "\n"),
			Column: 1 + utf8.RuneCountInString(e.text[start:offset]),
		},
		Severity:   diag.Error,
		Message:    fmt.Sprintf(format, args...),
		SourceLine: line,
	}
}
