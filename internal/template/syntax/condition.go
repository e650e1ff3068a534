package syntax

import (
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// A Condition is an integer expression: its tokens, and a tree that refers to them by index.
type Condition struct {
	Tokens []ConditionToken
	Shape  string // the symbol of each token
	End    int
	Err    *ParseError
	tree   atomic.Pointer[Expression]
}

// A ConditionToken is an operand or an operator of a condition.
type ConditionToken struct {
	Text   string // for defined, the name alone
	Number int64
	Hash   uint32 // of a name; 0 if it is pasted together
	Offset int32
	Kind   OperandKind
}

// OperandKind says what sort of operand a token is.
type OperandKind uint8

// The kinds of operand. An operator has OperandNone.
const (
	OperandNone OperandKind = iota
	OperandNumber
	OperandBadNumber
	OperandName
	OperandDefined
	OperandCall
	OperandPaste
	OperandAxisValue // in a declaration, a name that is compared with an axis that has it as a value
)

// EquatesOperands reports whether token i is an == or a != between two plain operands.
func (c *Condition) EquatesOperands(i int) bool {
	return i > 0 && i+1 < len(c.Shape) && (c.Shape[i] == SymbolEqual || c.Shape[i] == SymbolNotEqual) &&
		c.Shape[i-1] == SymbolOperand && c.Shape[i+1] == SymbolOperand
}

// The symbols of a condition's shape, which is the condition with each operand written as x and each
// operator as one byte. Conditions with the same shape have the same tree.
const (
	SymbolOperand      = 'x'
	SymbolOr           = 'O'
	SymbolAnd          = 'A'
	SymbolEqual        = 'E'
	SymbolNotEqual     = 'N'
	SymbolLessEqual    = 'l'
	SymbolGreaterEqual = 'g'
	SymbolShiftLeft    = 'L'
	SymbolShiftRight   = 'R'
)

func operatorAt(s string) (symbol byte, size int) {
	switch s[:min(2, len(s))] {
	case "||":
		return SymbolOr, 2
	case "&&":
		return SymbolAnd, 2
	case "==":
		return SymbolEqual, 2
	case "!=":
		return SymbolNotEqual, 2
	case "<=":
		return SymbolLessEqual, 2
	case ">=":
		return SymbolGreaterEqual, 2
	case "<<":
		return SymbolShiftLeft, 2
	case ">>":
		return SymbolShiftRight, 2
	}
	if strings.IndexByte("+-*/%<>&|^!~?:()", s[0]) >= 0 {
		return s[0], 1
	}
	return 0, 0
}

// MaxConditionTokens is more than an expansion's budget of work would let the grammar parse.
const MaxConditionTokens = 333_333

// LexCondition splits s, which holds no comments and starts at offset base of its directive's argument.
func LexCondition(s string, base int) *Condition {
	c := &Condition{End: base + len(s), Tokens: make([]ConditionToken, 0, min(len(s)/8+1, 64))}
	shape := make([]byte, 0, 64)
	depth, choices := 0, 0
	for i := SkipBlanks(s, 0); i < len(s) && c.Err == nil; i = SkipBlanks(s, i) {
		tok := ConditionToken{Offset: int32(base + i)}
		symbol, size := operatorAt(s[i:])
		if size > 0 {
			tok.Text = s[i : i+size]
			i += size
		} else {
			symbol = SymbolOperand
			var problem string
			if i, problem = tok.readOperand(s, i); problem != "" {
				c.Err = &ParseError{base + i, problem}
			}
		}
		switch symbol {
		case '(':
			depth++
		case ')':
			depth--
		case '?':
			choices++
		}
		if max(depth, choices) > MaxNesting {
			c.Err = errorAt(int(tok.Offset), "the expression is nested deeper than the limit of %d", MaxNesting)
		}
		if len(shape) == MaxConditionTokens {
			c.Err = errorAt(base, "the expression is longer than the limit of %d tokens", MaxConditionTokens)
		}
		c.Tokens, shape = append(c.Tokens, tok), append(shape, symbol)
	}
	c.Shape = string(shape)
	return c
}

// readOperand reads the operand at i. It returns its end, or the place and nature of a problem.
func (tok *ConditionToken) readOperand(s string, i int) (end int, problem string) {
	if end = WordEnd(s, i); end == i {
		r, _ := utf8.DecodeRuneInString(s[i:])
		if message := SubstitutionMessage(s[i:]); message != "" {
			return i, message
		}
		if r == '=' {
			return i, `unexpected "=" in the expression (did you mean ==?)`
		}
		return i, "unexpected " + strconv.QuoteToASCII(string(r)) + " in the expression"
	}
	if s[i:end] == "defined" {
		return tok.readDefined(s, end)
	}
	first := OperandEnd(s, i)
	if first < 0 {
		return i, "the arguments of " + diag.Clip(s[i:end]) + " have no closing )"
	}
	called := s[first-1] == ')'
	end = chainEnd(s, first)
	tok.Text = s[i:end]
	switch {
	case end > first:
		tok.Kind = OperandPaste
	case called:
		tok.Kind = OperandCall
	default:
		tok.ClassifyWord()
	}
	return end, ""
}

// ClassifyWord decides from its text whether the token is a number or a name.
func (tok *ConditionToken) ClassifyWord() {
	var err error
	switch {
	case tok.Text == "true":
		tok.Kind, tok.Number = OperandNumber, 1
	case tok.Text == "false":
		tok.Kind = OperandNumber
	case tok.Text != "" && IsDigit(tok.Text[0]):
		tok.Kind = OperandNumber
		if tok.Number, err = parseInteger(tok.Text); err != nil {
			tok.Kind = OperandBadNumber
		}
	default:
		tok.Kind, tok.Hash = OperandName, HashName(tok.Text)
	}
}

func (tok *ConditionToken) readDefined(s string, i int) (end int, problem string) {
	i = SkipBlanks(s, i)
	bracketed := strings.HasPrefix(s[i:], "(")
	if bracketed {
		i = SkipBlanks(s, i+1)
	}
	if end = IdentifierEnd(s, i); end == i {
		return i, "defined needs a macro name"
	}
	if pasted := chainEnd(s, end); pasted > end {
		end = pasted
	} else {
		tok.Hash = HashName(s[i:end])
	}
	tok.Kind, tok.Text = OperandDefined, s[i:end]
	if !bracketed {
		return end, ""
	}
	if end = SkipBlanks(s, end); !strings.HasPrefix(s[end:], ")") {
		return end, "expected ) after defined(" + diag.Clip(tok.Text)
	}
	return end + 1, ""
}

// OperandEnd returns the end of the number, name or call at i, or -1 for a call that is not closed.
func OperandEnd(s string, i int) int {
	if i < len(s) && IsDigit(s[i]) {
		return NumberEnd(s, i)
	}
	end := WordEnd(s, i)
	if open := ArgumentsAt(s, end); open >= 0 && end > i {
		_, end = SplitArguments(nil, s, open)
	}
	return end
}

// chainEnd extends the operand that ends at end over any that are pasted to it.
func chainEnd(s string, end int) int {
	for {
		paste := SkipBlanks(s, end)
		if !strings.HasPrefix(s[paste:], "##") {
			return end
		}
		start := SkipBlanks(s, paste+2)
		next := OperandEnd(s, start)
		if next <= start {
			return end
		}
		end = next
	}
}

// parseInteger reads a WGSL integer literal.
func parseInteger(literal string) (int64, error) {
	digits, base := literal, 10
	if last := digits[len(digits)-1]; last == 'u' || last == 'i' {
		digits = digits[:len(digits)-1]
	}
	if len(digits) > 2 && digits[0] == '0' && digits[1]|0x20 == 'x' {
		digits, base = digits[2:], 16
	}
	return strconv.ParseInt(digits, base, 64)
}

// BadNumberMessage says why a literal is an OperandBadNumber.
func BadNumberMessage(literal string) string {
	if _, err := parseInteger(literal); errors.Is(err, strconv.ErrRange) {
		return diag.Clip(literal) + " overflows a 64-bit integer"
	}
	return diag.Clip(literal) + " is not an integer"
}
