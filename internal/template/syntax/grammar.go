package syntax

import (
	"errors"
	"io"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// The grammar of conditions. It reads shapes, not text, so A == 1 and B == 2 share one parse.
// Binary operators are a flat list here, and get C's precedence in buildChain.
type (
	choiceSyntax struct {
		First unarySyntax    `parser:"@@"`
		Rest  []binarySyntax `parser:"@@*"`
		Then  *choiceSyntax  `parser:"( '?' @@"`
		Else  *choiceSyntax  `parser:"  ':' @@ )?"`
	}
	binarySyntax struct {
		Operator lexer.Token `parser:"@( Binary | Sign )"`
		Operand  unarySyntax `parser:"@@"`
	}
	unarySyntax struct {
		Pos       lexer.Position
		Operators []string      `parser:"@( Unary | Sign )*"`
		Operand   bool          `parser:"( @Operand"`
		Group     *choiceSyntax `parser:"| '(' @@ ')' )"`
	}
)

const (
	tokenOperand lexer.TokenType = iota + 1
	tokenBinary
	tokenUnary
	tokenSign
	tokenWord
	tokenPunctuation
)

// handLexed names the token types for participle. The tokens come from parseTokens' caller.
type handLexed struct{}

func (handLexed) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{
		"EOF": lexer.EOF, "Operand": tokenOperand, "Binary": tokenBinary, "Unary": tokenUnary,
		"Sign": tokenSign, "Word": tokenWord, "Punctuation": tokenPunctuation,
	}
}

func (handLexed) Lex(string, io.Reader) (lexer.Lexer, error) { return nil, errors.ErrUnsupported }

type tokenList []lexer.Token

func (l *tokenList) Next() (lexer.Token, error) {
	tok := (*l)[0]
	*l = (*l)[1:]
	return tok, nil
}

// lazyParser builds a grammar on first use, since most processes need none.
func lazyParser[G any]() func() *participle.Parser[G] {
	return sync.OnceValue(func() *participle.Parser[G] {
		return participle.MustBuild[G](participle.Lexer(handLexed{}), participle.UseLookahead(0))
	})
}

// parseTokens returns the syntax tree, or nil and the offset of the token that does not fit.
func parseTokens[G any](parser *participle.Parser[G], tokens tokenList, end int) (*G, int) {
	tokens = append(tokens, lexer.EOFToken(lexer.Position{Offset: end}))
	peeker, _ := lexer.Upgrade(&tokens) // a tokenList never fails
	syntax, err := parser.ParseFromLexer(peeker)
	if err == nil {
		return syntax, 0
	}
	if located, ok := errors.AsType[participle.Error](err); ok {
		end = located.Position().Offset
	}
	return nil, end
}

var (
	conditionParser = lazyParser[choiceSyntax]()
	shapes, _       = lru.New[string, *Expression](1024)
	// LoneOperand is the tree of every condition that is a single operand.
	LoneOperand = &Expression{}
)

// LongestKeptShape is the number of tokens beyond which a condition's tree is not cached.
const LongestKeptShape = 256

// Parse returns the condition's tree.
func (c *Condition) Parse() (*Expression, *ParseError) {
	if tree := c.tree.Load(); tree != nil || c.Err != nil {
		return tree, c.Err
	}
	tree, bad := parseShape(c.Shape)
	switch {
	case tree != nil:
		c.tree.Store(tree)
		return tree, nil
	case c.Shape == "":
		return nil, errorAt(c.End, "expected an expression")
	case bad == len(c.Tokens):
		return nil, errorAt(c.End, "the expression ends too soon: a value, a ) or a : is missing")
	}
	return nil, errorAt(int(c.Tokens[bad].Offset), "unexpected %q in the expression", diag.Clip(c.Tokens[bad].Text))
}

func parseShape(shape string) (tree *Expression, badToken int) {
	if shape == string(SymbolOperand) {
		return LoneOperand, 0
	}
	if tree, ok := shapes.Get(shape); ok {
		return tree, 0
	}
	tokens := make(tokenList, len(shape), len(shape)+1)
	for i := range tokens {
		tokens[i] = lexer.Token{Type: tokenTypeOf(shape[i]), Value: shape[i : i+1], Pos: lexer.Position{Offset: i}}
	}
	syntax, bad := parseTokens(conditionParser(), tokens, len(shape))
	if syntax == nil {
		return nil, bad
	}
	if tree = syntax.build(); len(shape) <= LongestKeptShape {
		shapes.Add(shape, tree)
	}
	return tree, 0
}

func tokenTypeOf(symbol byte) lexer.TokenType {
	switch symbol {
	case SymbolOperand:
		return tokenOperand
	case '+', '-':
		return tokenSign
	case '!', '~':
		return tokenUnary
	case '(', ')', '?', ':':
		return tokenPunctuation
	}
	return tokenBinary
}

var precedence = [128]int{
	SymbolOr: 1, SymbolAnd: 2, '|': 3, '^': 4, '&': 5, SymbolEqual: 6, SymbolNotEqual: 6,
	'<': 7, '>': 7, SymbolLessEqual: 7, SymbolGreaterEqual: 7, SymbolShiftLeft: 8, SymbolShiftRight: 8,
	'+': 9, '-': 9, '*': 10, '/': 10, '%': 10,
}

// An Expression is a node of a condition's tree. Runs of operators are lists, so that only
// parentheses make it deep.
type Expression struct {
	Form      Form
	Token     int   // of an operand
	Operators []int // token indexes, in the order they apply
	Operands  []*Expression
}

// Form says what sort of node an Expression is.
type Form uint8

// The forms: an operand, prefix operators on one, a run of binary operators, and a ? b : c.
const (
	FormOperand Form = iota
	FormUnary
	FormChain
	FormChoice
)

func (s *choiceSyntax) build() *Expression {
	rest := s.Rest
	test := buildChain(s.First.build(), &rest, 1)
	if s.Then == nil {
		return test
	}
	return &Expression{Form: FormChoice, Operands: []*Expression{test, s.Then.build(), s.Else.build()}}
}

// buildChain takes from rest the operators that bind at least as tightly as weakest.
func buildChain(first *Expression, rest *[]binarySyntax, weakest int) *Expression {
	chain := &Expression{Form: FormChain, Operands: []*Expression{first}}
	for len(*rest) > 0 {
		step := &(*rest)[0]
		strength := precedence[step.Operator.Value[0]]
		if strength < weakest {
			break
		}
		*rest = (*rest)[1:]
		chain.Operators = append(chain.Operators, step.Operator.Pos.Offset)
		chain.Operands = append(chain.Operands, buildChain(step.Operand.build(), rest, strength+1))
	}
	if len(chain.Operators) == 0 {
		return first
	}
	return chain
}

func (s *unarySyntax) build() *Expression {
	inner := &Expression{Token: s.Pos.Offset + len(s.Operators)}
	if s.Group != nil {
		inner = s.Group.build()
	}
	if len(s.Operators) == 0 {
		return inner
	}
	unary := &Expression{Form: FormUnary, Operands: []*Expression{inner}}
	for i := range s.Operators {
		unary.Operators = append(unary.Operators, s.Pos.Offset+len(s.Operators)-1-i)
	}
	return unary
}
