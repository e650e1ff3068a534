package template

import (
	"errors"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// A condition is an integer expression: its tokens, and a tree that refers to them by index.
type condition struct {
	tokens []conditionToken
	shape  string // the symbol of each token
	end    int
	fault  *fault
	tree   atomic.Pointer[expression]
}

type conditionToken struct {
	text   string // for defined, the name alone
	number int64
	hash   uint32 // of a name; 0 if it is pasted together
	offset int32
	kind   operandKind
}

type operandKind uint8

const (
	operandNone operandKind = iota
	operandNumber
	operandBadNumber
	operandName
	operandDefined
	operandCall
	operandPaste
	operandAxisValue // in a declaration, a name that is compared with an axis that has it as a value
)

// equatesOperands reports whether token i is an == or a != between two plain operands.
func (c *condition) equatesOperands(i int) bool {
	return i > 0 && i+1 < len(c.shape) && (c.shape[i] == symbolEqual || c.shape[i] == symbolNotEqual) &&
		c.shape[i-1] == symbolOperand && c.shape[i+1] == symbolOperand
}

// In a shape every operand is an x, and an operator is one byte.
const (
	symbolOperand      = 'x'
	symbolOr           = 'O'
	symbolAnd          = 'A'
	symbolEqual        = 'E'
	symbolNotEqual     = 'N'
	symbolLessEqual    = 'l'
	symbolGreaterEqual = 'g'
	symbolShiftLeft    = 'L'
	symbolShiftRight   = 'R'
)

func operatorAt(s string) (symbol byte, size int) {
	switch s[:min(2, len(s))] {
	case "||":
		return symbolOr, 2
	case "&&":
		return symbolAnd, 2
	case "==":
		return symbolEqual, 2
	case "!=":
		return symbolNotEqual, 2
	case "<=":
		return symbolLessEqual, 2
	case ">=":
		return symbolGreaterEqual, 2
	case "<<":
		return symbolShiftLeft, 2
	case ">>":
		return symbolShiftRight, 2
	}
	if strings.IndexByte("+-*/%<>&|^!~?:()", s[0]) >= 0 {
		return s[0], 1
	}
	return 0, 0
}

// maxConditionTokens is more than the work budget would let the grammar parse.
const maxConditionTokens = maxWork / workGrammar

// lexCondition splits s, which holds no comments and starts at offset base of its directive's argument.
func lexCondition(s string, base int) *condition {
	c := &condition{end: base + len(s), tokens: make([]conditionToken, 0, min(len(s)/8+1, 64))}
	shape := make([]byte, 0, 64)
	depth, choices := 0, 0
	for i := skipBlanks(s, 0); i < len(s) && c.fault == nil; i = skipBlanks(s, i) {
		tok := conditionToken{offset: int32(base + i)}
		symbol, size := operatorAt(s[i:])
		if size > 0 {
			tok.text = s[i : i+size]
			i += size
		} else {
			symbol = symbolOperand
			var problem string
			if i, problem = tok.readOperand(s, i); problem != "" {
				c.fault = &fault{base + i, problem}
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
			c.fault = faultf(int(tok.offset), "the expression is nested deeper than the limit of %d", MaxNesting)
		}
		if len(shape) == maxConditionTokens {
			c.fault = faultf(base, "the expression is longer than the limit of %d tokens", maxConditionTokens)
		}
		c.tokens, shape = append(c.tokens, tok), append(shape, symbol)
	}
	c.shape = string(shape)
	return c
}

// readOperand reads the operand at i. It returns its end, or the place and nature of a problem.
func (tok *conditionToken) readOperand(s string, i int) (end int, problem string) {
	if end = wordEnd(s, i); end == i {
		r, _ := utf8.DecodeRuneInString(s[i:])
		if r == '=' {
			return i, `unexpected "=" in the expression (did you mean ==?)`
		}
		return i, "unexpected " + strconv.QuoteToASCII(string(r)) + " in the expression"
	}
	if s[i:end] == "defined" {
		return tok.readDefined(s, end)
	}
	first := operandEnd(s, i)
	if first < 0 {
		return i, "the arguments of " + diag.Clip(s[i:end]) + " have no closing )"
	}
	called := s[first-1] == ')'
	end = chainEnd(s, first)
	tok.text = s[i:end]
	switch {
	case end > first:
		tok.kind = operandPaste
	case called:
		tok.kind = operandCall
	default:
		tok.classifyWord()
	}
	return end, ""
}

func (tok *conditionToken) classifyWord() {
	var err error
	switch {
	case tok.text == "true":
		tok.kind, tok.number = operandNumber, 1
	case tok.text == "false":
		tok.kind = operandNumber
	case tok.text != "" && isDigit(tok.text[0]):
		tok.kind = operandNumber
		if tok.number, err = parseInteger(tok.text); err != nil {
			tok.kind = operandBadNumber
		}
	default:
		tok.kind, tok.hash = operandName, hashName(tok.text)
	}
}

func (tok *conditionToken) readDefined(s string, i int) (end int, problem string) {
	i = skipBlanks(s, i)
	bracketed := strings.HasPrefix(s[i:], "(")
	if bracketed {
		i = skipBlanks(s, i+1)
	}
	if end = identifierEnd(s, i); end == i {
		return i, "defined needs a macro name"
	}
	if pasted := chainEnd(s, end); pasted > end {
		end = pasted
	} else {
		tok.hash = hashName(s[i:end])
	}
	tok.kind, tok.text = operandDefined, s[i:end]
	if !bracketed {
		return end, ""
	}
	if end = skipBlanks(s, end); !strings.HasPrefix(s[end:], ")") {
		return end, "expected ) after defined(" + diag.Clip(tok.text)
	}
	return end + 1, ""
}

// operandEnd returns the end of the number, name or call at i, or -1 for a call that is not closed.
func operandEnd(s string, i int) int {
	if i < len(s) && isDigit(s[i]) {
		return numberEnd(s, i)
	}
	end := wordEnd(s, i)
	if open := argumentsAt(s, end); open >= 0 && end > i {
		_, end = splitArguments(nil, s, open)
	}
	return end
}

// chainEnd extends the operand that ends at end over any that are pasted to it.
func chainEnd(s string, end int) int {
	for {
		paste := skipBlanks(s, end)
		if !strings.HasPrefix(s[paste:], "##") {
			return end
		}
		start := skipBlanks(s, paste+2)
		next := operandEnd(s, start)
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

func badNumberMessage(literal string) string {
	if _, err := parseInteger(literal); errors.Is(err, strconv.ErrRange) {
		return diag.Clip(literal) + " overflows a 64-bit integer"
	}
	return diag.Clip(literal) + " is not an integer"
}
