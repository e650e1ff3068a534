package template

import (
	"math"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// A value is a number, or a word: a name that is no macro, which counts as 0 but compares by spelling.
// At 32 bytes it stays in registers.
type value struct {
	number int64
	word   string
	macro  *Macro // whose value the word is, if any
}

// An opaque word is not even a name (vec4<f32>), so it can only be compared. Its number marks it.
func opaque(word string, m *Macro) value { return value{number: -1, word: word, macro: m} }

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
func (x *expander) tree(c *condition) (*expression, *fault) {
	x.charge(len(c.tokens)*workOperand + c.end)
	if x.conditionTokens += len(c.tokens); x.conditionTokens > freeConditionTokens && c.fault == nil && !x.shapes[c.shape] {
		if x.shapes == nil {
			x.shapes = map[string]bool{}
		}
		x.shapes[c.shape] = true
		x.charge(len(c.tokens) * workGrammar)
	}
	return c.parse()
}

// evaluate returns the value of a directive's condition, whose offsets count from x.base.
func (x *expander) evaluate(c *condition) value {
	tree, err := x.tree(c)
	if err != nil {
		x.at = x.base + err.offset
		x.failf("%s", err.message)
	}
	return x.valueOf(c, tree)
}

func (x *expander) holds(c *condition) bool {
	// The commonest condition needs no tree.
	if len(c.tokens) == 1 && c.tokens[0].kind == operandDefined && c.tokens[0].hash != 0 && c.fault == nil {
		_, m := x.read(c.tokens[0].text, c.tokens[0].hash)
		return m != nil
	}
	return x.integer(x.evaluate(c)) != 0
}

// blame points errors at a token, unless it lies inside a macro.
func (x *expander) blame(tok *conditionToken) {
	if x.depth == 0 {
		x.at = x.base + int(tok.offset)
	}
}

func (x *expander) integer(v value) int64 {
	if v.isOpaque() {
		x.failf("%s is %q, which is not an integer expression", v.macro.Name, diag.Clip(v.word))
	}
	return v.number
}

func (x *expander) valueOf(c *condition, e *expression) value {
	switch e.form {
	case formOperand:
		return x.operand(&c.tokens[e.token])
	case formChoice:
		if x.integer(x.valueOf(c, e.operands[0])) != 0 {
			return x.valueOf(c, e.operands[1])
		}
		return x.valueOf(c, e.operands[2])
	case formUnary:
		n := x.integer(x.valueOf(c, e.operands[0]))
		for _, op := range e.operators {
			x.blame(&c.tokens[op])
			n = x.unary(c.shape[op], n)
		}
		return value{number: n}
	}
	left := x.valueOf(c, e.operands[0])
	for i, op := range e.operators {
		symbol := c.shape[op]
		if symbol == symbolOr || symbol == symbolAnd {
			if left = truth(x.integer(left) != 0); (left.number != 0) == (symbol == symbolAnd) {
				left = truth(x.integer(x.valueOf(c, e.operands[i+1])) != 0)
			}
			continue
		}
		right := x.valueOf(c, e.operands[i+1])
		x.blame(&c.tokens[op])
		left = x.binary(symbol, left, right)
	}
	return left
}

func (x *expander) operand(tok *conditionToken) value {
	x.blame(tok)
	if x.choice != nil && tok.kind != operandDefined && tok.kind != operandAxisValue {
		if v, ok := x.choice.valueOf(tok.text); ok {
			return v
		}
	}
	switch tok.kind {
	case operandBadNumber:
		x.failf("%s", badNumberMessage(tok.text))
	case operandDefined:
		if tok.hash == 0 {
			return truth(x.isDefined(x.pastedName(tok.text)))
		}
		_, m := x.read(tok.text, tok.hash)
		return truth(m != nil)
	case operandAxisValue:
		return value{word: tok.text}
	case operandName:
		return x.nameValue(tok)
	case operandCall:
		return x.callValue(tok.text)
	case operandPaste:
		return x.builtValue(tok.text, x.pastedName(tok.text))
	}
	return value{number: tok.number}
}

// read looks a macro up on behalf of a condition.
func (x *expander) read(name string, hash uint32) (*symbol, *Macro) {
	x.charge(len(name) / 4)
	var m *Macro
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
	_, m := x.read(name, hashName(name))
	return m != nil
}

func (x *expander) nameValue(tok *conditionToken) value {
	s, m := x.read(tok.text, tok.hash)
	switch {
	case m == nil || m.function:
		return value{word: tok.text}
	case m.Value == "":
		return truth(true)
	}
	c := m.condition.Load()
	if c == nil {
		c = lexCondition(m.Value, 0)
		m.condition.Store(c)
	}
	x.charge(workMacro)
	tree, err := x.tree(c)
	if err != nil || tree == loneOperand && c.tokens[0].kind == operandBadNumber {
		if err != nil && strings.Contains(err.message, "the limit") {
			x.failf("in the value of %s: %s", m.Name, err.message)
		}
		x.charge(len(c.tokens) * workGrammar)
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
	name := call[:wordEnd(call, 0)]
	_, m := x.read(name, hashName(name))
	switch {
	case m == nil:
		x.failf("%s is not a function-like macro", diag.Clip(name))
	case !m.function:
		return x.builtValue(name, x.expanded(call))
	}
	args, _ := x.arguments(nil, m, call, argumentsAt(call, len(name)))
	x.charge(len(args) * len(m.tokens) * workOperand)
	for i, arg := range args {
		if args[i] = strings.TrimSpace(arg); m.pastes(i) {
			args[i] = x.expanded(arg)
		}
	}
	if x.depth == MaxNesting && slices.Contains(x.stack, name) {
		x.failCycle(name)
	}
	x.stack = append(x.stack, name)
	v := x.builtValue(name, x.fill(m, m.parameters, args))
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
	c := lexCondition(text, 0)
	if len(c.shape) > longestKeptShape {
		x.charge(len(c.shape) * workGrammar)
	}
	tree, err := x.tree(c)
	if err != nil {
		x.failf("%s gives %q: %s", diag.Clip(source), diag.Clip(text), err.message)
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
	case symbolEqual, symbolNotEqual:
		// An axis may mix names and numbers, so in a declaration they just differ.
		if left.word != "" && right.word != "" || x.choice != nil && left.word != right.word {
			return truth(left.spelledLike(right) == (symbol == symbolEqual))
		}
		return truth((x.comparable(left) == x.comparable(right)) == (symbol == symbolEqual))
	case '<':
		return truth(x.comparable(left) < x.comparable(right))
	case '>':
		return truth(x.comparable(left) > x.comparable(right))
	case symbolLessEqual:
		return truth(x.comparable(left) <= x.comparable(right))
	case symbolGreaterEqual:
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
	case symbolShiftLeft, symbolShiftRight:
		if b < 0 || b > 63 {
			x.failf("a shift by %d overflows a 64-bit integer: the count must be from 0 to 63", b)
		}
		if result = a >> b; symbol == symbolShiftLeft {
			result = a << b
			fits = result>>b == a
		}
	}
	if !fits {
		x.failf("the result overflows a 64-bit integer")
	}
	return result
}
