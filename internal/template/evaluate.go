package template

import (
	"math"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// A value is a number, or a word: a name that is no macro, which counts as 0 but compares by spelling.
// At 32 bytes it stays in registers.
type value struct {
	number int64
	word   string
	macro  *syntax.Macro // whose value the word is, if any
}

// opaque returns the value of a macro such as vec4<f32>, which is neither a number nor a name and
// can only be compared by its spelling. A number other than 0 tells it from a name.
func opaque(word string, m *syntax.Macro) value { return value{number: -1, word: word, macro: m} }

func (v value) isOpaque() bool { return v.macro != nil && v.number != 0 }

// spelledLike ignores the spaces in a word such as array<f32, 4>.
func (v value) spelledLike(other value) bool {
	if v.isOpaque() && other.isOpaque() {
		return strings.ReplaceAll(v.word, " ", "") == strings.ReplaceAll(other.word, " ", "")
	}
	return v.word == other.word
}

func truth(b bool) value {
	if b {
		return value{number: 1}
	}
	return value{}
}

// Past this many tokens, an expansion is charged for each new shape that the grammar has to read.
const freeConditionTokens = 10_000

// tree parses c. The charge is the same whether or not a cache holds the answer.
func (x *expander) tree(c *syntax.Condition) (*syntax.Expression, *syntax.ParseError) {
	x.charge(len(c.Tokens)*workOperand + c.End)
	if x.conditionTokens += len(c.Tokens); x.conditionTokens > freeConditionTokens && c.Err == nil && !x.shapes[c.Shape] {
		if x.shapes == nil {
			x.shapes = map[string]bool{}
		}
		x.shapes[c.Shape] = true
		x.charge(len(c.Tokens) * workGrammar)
	}
	return c.Parse()
}

// evaluate returns the value of a directive's condition, whose offsets count from x.base.
func (x *expander) evaluate(c *syntax.Condition) value {
	tree, err := x.tree(c)
	if err != nil {
		x.at = x.base + err.Offset
		x.failf("%s", err.Message)
	}
	return x.valueOf(c, tree)
}

func (x *expander) holds(c *syntax.Condition) bool {
	// The commonest condition needs no tree.
	if len(c.Tokens) == 1 && c.Tokens[0].Kind == syntax.OperandDefined && c.Tokens[0].Hash != 0 && c.Err == nil {
		_, m := x.read(c.Tokens[0].Text, c.Tokens[0].Hash)
		return m != nil
	}
	return x.integer(x.evaluate(c)) != 0
}

// blame points errors at a token, unless it lies inside a macro.
func (x *expander) blame(tok *syntax.ConditionToken) {
	if x.depth == 0 {
		x.at = x.base + int(tok.Offset)
	}
}

func (x *expander) integer(v value) int64 {
	if v.isOpaque() {
		x.failf("%s is %q, which is not an integer expression", v.macro.Name, diag.Clip(v.word))
	}
	return v.number
}

func (x *expander) valueOf(c *syntax.Condition, e *syntax.Expression) value {
	switch e.Form {
	case syntax.FormOperand:
		return x.operand(&c.Tokens[e.Token])
	case syntax.FormChoice:
		if x.integer(x.valueOf(c, e.Operands[0])) != 0 {
			return x.valueOf(c, e.Operands[1])
		}
		return x.valueOf(c, e.Operands[2])
	case syntax.FormUnary:
		n := x.integer(x.valueOf(c, e.Operands[0]))
		for _, op := range e.Operators {
			x.blame(&c.Tokens[op])
			n = x.unary(c.Shape[op], n)
		}
		return value{number: n}
	}
	left := x.valueOf(c, e.Operands[0])
	for i, op := range e.Operators {
		symbol := c.Shape[op]
		if symbol == syntax.SymbolOr || symbol == syntax.SymbolAnd {
			if left = truth(x.integer(left) != 0); (left.number != 0) == (symbol == syntax.SymbolAnd) {
				left = truth(x.integer(x.valueOf(c, e.Operands[i+1])) != 0)
			}
			continue
		}
		right := x.valueOf(c, e.Operands[i+1])
		x.blame(&c.Tokens[op])
		left = x.binary(symbol, left, right)
	}
	return left
}

func (x *expander) operand(tok *syntax.ConditionToken) value {
	x.blame(tok)
	if x.choice != nil && tok.Kind != syntax.OperandDefined && tok.Kind != syntax.OperandAxisValue {
		if v, ok := x.choice.valueOf(tok.Text); ok {
			x.touched = append(x.touched, tok.Text)
			return v
		}
	}
	switch tok.Kind {
	case syntax.OperandBadNumber:
		x.failf("%s", syntax.BadNumberMessage(tok.Text))
	case syntax.OperandDefined:
		if tok.Hash == 0 {
			return truth(x.isDefined(x.pastedName(tok.Text)))
		}
		_, m := x.read(tok.Text, tok.Hash)
		return truth(m != nil)
	case syntax.OperandAxisValue:
		return value{word: tok.Text}
	case syntax.OperandName:
		return x.nameValue(tok)
	case syntax.OperandCall:
		return x.callValue(tok.Text)
	case syntax.OperandPaste:
		return x.builtValue(tok.Text, x.pastedName(tok.Text))
	}
	return value{number: tok.Number}
}

// read looks a macro up on behalf of a condition.
func (x *expander) read(name string, hash uint32) (*symbol, *syntax.Macro) {
	x.charge(len(name) / 4)
	var m *syntax.Macro
	s := x.find(name, hash)
	if s != nil {
		m = s.macro
	}
	if x.observer != nil {
		x.observer.Read(name, m)
	}
	return s, m
}

func (x *expander) isDefined(name string) bool {
	_, m := x.read(name, syntax.HashName(name))
	return m != nil
}

func (x *expander) nameValue(tok *syntax.ConditionToken) value {
	s, m := x.read(tok.Text, tok.Hash)
	switch {
	case m == nil || m.IsFunction:
		return value{word: tok.Text}
	case m.Value == "":
		return truth(true)
	}
	c := m.Condition.Load()
	if c == nil {
		c = syntax.LexCondition(m.Value, 0)
		m.Condition.Store(c)
	}
	x.charge(workMacro)
	tree, err := x.tree(c)
	if err != nil || tree == syntax.LoneOperand && c.Tokens[0].Kind == syntax.OperandBadNumber {
		if err != nil && strings.Contains(err.Message, "the limit") {
			x.failf("in the value of %s: %s", m.Name, err.Message)
		}
		x.charge(len(c.Tokens) * workGrammar)
		return opaque(x.expanded(m.Value), m)
	}
	x.enter(s)
	v := x.valueOf(c, tree)
	x.leave(s)
	if v.word != "" {
		v.macro = m
	}
	return v
}

// callValue evaluates F(a, b). The arguments go in unexpanded, so that a macro among them keeps
// its meaning in a condition. Those that F pastes are text, and are expanded as text is.
func (x *expander) callValue(call string) value {
	name := call[:syntax.WordEnd(call, 0)]
	_, m := x.read(name, syntax.HashName(name))
	switch {
	case m == nil:
		x.failf("%s is not a function-like macro", diag.Clip(name))
	case !m.IsFunction:
		return x.builtValue(name, x.expanded(call))
	}
	args := x.conditionArguments(m, call)
	if x.depth == syntax.MaxNesting && slices.Contains(x.stack, name) {
		x.failCycle(name)
	}
	x.stack = append(x.stack, name)
	v := x.builtValue(name, x.fill(m, m.Parameters, args))
	x.stack = x.stack[:len(x.stack)-1]
	if v.word != "" {
		v.macro = m
	}
	return v
}

// builtValue evaluates the text that a call or a paste gave.
func (x *expander) builtValue(source, text string) value {
	if text == "" {
		return truth(true)
	}
	x.charge(workCall + len(text)*workLexByte)
	c := syntax.LexCondition(text, 0)
	if len(c.Shape) > syntax.LongestKeptShape {
		x.charge(len(c.Shape) * workGrammar)
	}
	tree, err := x.tree(c)
	if err != nil {
		x.failf("%s gives %q: %s", diag.Clip(source), diag.Clip(text), err.Message)
	}
	x.descend()
	v := x.valueOf(c, tree)
	x.depth--
	return v
}

func (x *expander) unary(symbol byte, n int64) int64 {
	switch symbol {
	case '!':
		return truth(n == 0).number
	case '~':
		return ^n
	case '-':
		return x.arithmetic('-', 0, n)
	}
	return n
}

func (x *expander) binary(symbol byte, left, right value) value {
	switch symbol {
	case syntax.SymbolEqual, syntax.SymbolNotEqual:
		// An axis may mix names and numbers, so in a declaration they just differ.
		if left.word != "" && right.word != "" || x.choice != nil && left.word != right.word {
			return truth(left.spelledLike(right) == (symbol == syntax.SymbolEqual))
		}
		return truth((x.comparable(left) == x.comparable(right)) == (symbol == syntax.SymbolEqual))
	case '<':
		return truth(x.comparable(left) < x.comparable(right))
	case '>':
		return truth(x.comparable(left) > x.comparable(right))
	case syntax.SymbolLessEqual:
		return truth(x.comparable(left) <= x.comparable(right))
	case syntax.SymbolGreaterEqual:
		return truth(x.comparable(left) >= x.comparable(right))
	}
	return value{number: x.arithmetic(symbol, x.integer(left), x.integer(right))}
}

func (x *expander) comparable(v value) int64 {
	if v.macro != nil && !v.isOpaque() {
		x.failf("%s is the name %s, which cannot be compared with a number", v.macro.Head(), diag.Clip(v.word))
	}
	return x.integer(v)
}

func (x *expander) arithmetic(symbol byte, a, b int64) int64 {
	var result int64
	fits := true
	switch symbol {
	case '&':
		result = a & b
	case '|':
		result = a | b
	case '^':
		result = a ^ b
	case '+':
		result = a + b
		fits = (result > a) == (b > 0)
	case '-':
		result = a - b
		fits = (result < a) == (b > 0)
	case '*':
		result = a * b
		fits = a == 0 || result/a == b && (a != -1 || b != math.MinInt64)
	case '/', '%':
		if b == 0 {
			x.failf("division by zero")
		}
		if result = a % b; symbol == '/' {
			result, fits = a/b, a != math.MinInt64 || b != -1
		}
	case syntax.SymbolShiftLeft, syntax.SymbolShiftRight:
		if b < 0 || b > 63 {
			x.failf("a shift by %d overflows a 64-bit integer: the count must be from 0 to 63", b)
		}
		if result = a >> b; symbol == syntax.SymbolShiftLeft {
			result = a << b
			fits = result>>b == a
		}
	}
	if !fits {
		x.failf("the result overflows a 64-bit integer")
	}
	return result
}
