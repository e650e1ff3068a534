package reduce

import (
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// A value is an operand in one case: a number, or a word, which is a name that is no macro. This file
// gives them the meaning that package template's evaluate.go does, and the random tests hold the two together.
type value struct {
	number
	word   string
	macro  *syntax.Macro // whose value the word is, if any
	opaque bool          // the word is not even a name, so it can only be compared
}

type values = []guarded[value]

func (r *reducer) numeric(n number) values { return only(r, value{number: n}) }

func (r *reducer) failed(format string, args ...any) values {
	return r.numeric(r.failure(format, args...))
}

// A comparison is what one condition mentions.
type comparison struct {
	inputs   []*program.Input
	operands []string
}

// condition evaluates a directive's or a declaration's condition.
func (r *reducer) condition(c *syntax.Condition) number { return r.integer(r.evaluate(c)) }

func (r *reducer) evaluate(c *syntax.Condition) values {
	tree, err := c.Parse()
	if err != nil {
		return r.failed("%s", err.Message)
	}
	r.compared = comparison{}
	result := r.valueOf(c, tree)
	for _, in := range r.compared.inputs {
		r.Samples[in] = append(r.Samples[in], r.compared.operands...)
	}
	return result
}

// bound evaluates one end of a loop's range.
func (r *reducer) bound(c *syntax.Condition) number {
	return r.numberOf(r.evaluate(c), func(v value) number {
		if r.requireKnownWord(v); v.macro != nil {
			return r.failure("%s is %q, which is not an integer", v.macro.Name, diag.Clip(v.word))
		}
		return r.constant(0)
	})
}

// numberOf joins the cases of a value, and has ofWord say what a word counts as.
func (r *reducer) numberOf(cases values, ofWord func(value) number) number {
	return r.choose(flatten(r, cases, func(v value) []guarded[number] {
		if v.word != "" {
			return only(r, ofWord(v))
		}
		return only(r, v.number)
	}))
}

func (r *reducer) requireKnownWord(v value) {
	if parts := strings.Split(v.word, markerSign); len(parts) > 1 && parts[0] == "" && r.marker(parts[1]).isText() {
		r.refuse("%s is text that arrives at run time, which a condition can only compare with a name", r.marker(parts[1]).name)
	}
}

func (r *reducer) integer(cases values) number {
	return r.numberOf(cases, func(v value) number {
		if r.requireKnownWord(v); v.opaque {
			return r.failure("%s is %q, which is not an integer expression", v.macro.Name, r.readable(diag.Clip(v.word)))
		}
		return r.constant(0)
	})
}

func (r *reducer) comparable(cases values) number {
	return r.numberOf(cases, func(v value) number {
		if r.requireKnownWord(v); v.macro != nil {
			return r.failure("%s is %q, which cannot be compared with a number", v.macro.Head(), r.readable(diag.Clip(v.word)))
		}
		return r.constant(0)
	})
}

func (r *reducer) valueOf(c *syntax.Condition, e *syntax.Expression) values {
	if e.Form == syntax.FormOperand {
		return r.operand(&c.Tokens[e.Token])
	}
	left := r.valueOf(c, e.Operands[0])
	if e.Form == syntax.FormChoice {
		return flatten(r, r.split(r.integer(left)), func(holds bool) values {
			if holds {
				return r.valueOf(c, e.Operands[1])
			}
			return r.valueOf(c, e.Operands[2])
		})
	}
	for i, op := range e.Operators {
		switch symbol := c.Shape[op]; {
		case e.Form == syntax.FormUnary:
			left = r.numeric(r.unary(symbol, r.integer(left)))
		case symbol == syntax.SymbolOr || symbol == syntax.SymbolAnd:
			left = r.numeric(r.choose(flatten(r, r.split(r.integer(left)), func(holds bool) []guarded[number] {
				if holds == (symbol == syntax.SymbolOr) {
					return only(r, r.truth(holds))
				}
				return only(r, r.normal(r.integer(r.valueOf(c, e.Operands[i+1]))))
			})))
		default:
			left = r.numeric(r.combine(symbol, left, r.valueOf(c, e.Operands[i+1])))
		}
	}
	return left
}

func (r *reducer) unary(symbol byte, n number) number {
	switch symbol {
	case '!':
		return r.not(n)
	case '~':
		return r.binary(program.BitXor, n, r.constant(-1))
	case '-':
		return r.binary(program.Subtract, r.constant(0), n)
	}
	return n
}

var arithmetic = map[byte]program.Op{
	'&': program.BitAnd, '|': program.BitOr, '^': program.BitXor, '+': program.Add, '-': program.Subtract, '*': program.Multiply,
	'/': program.Divide, '%': program.Remainder, syntax.SymbolShiftLeft: program.ShiftLeft, syntax.SymbolShiftRight: program.ShiftRight,
}

func (r *reducer) combine(symbol byte, left, right values) number {
	less := func(a, b values) number { return r.binary(program.Less, r.comparable(a), r.comparable(b)) }
	switch symbol {
	case syntax.SymbolEqual:
		return r.equal(left, right)
	case syntax.SymbolNotEqual:
		return r.not(r.equal(left, right))
	case '<':
		return less(left, right)
	case '>':
		return less(right, left)
	case syntax.SymbolLessEqual:
		return r.not(less(right, left))
	case syntax.SymbolGreaterEqual:
		return r.not(less(left, right))
	}
	return r.binary(arithmetic[symbol], r.integer(left), r.integer(right))
}

func (r *reducer) equal(left, right values) number {
	same := func(a, b values) number { return r.binary(program.Same, r.comparable(a), r.comparable(b)) }
	if !slices.ContainsFunc(slices.Concat(left, right), func(c guarded[value]) bool { return c.value.word != "" }) {
		return same(left, right)
	}
	return r.choose(flatten(r, left, func(a value) []guarded[number] {
		return flatten(r, right, func(b value) []guarded[number] {
			switch {
			case a.word != "" && b.word != "":
				return only(r, r.spelledAlike(a, b))
			case r.inRule && a.word != "": // An axis may mix names and numbers, so in a declaration they just differ.
				return only(r, r.binary(program.BitAnd, b.number, r.constant(0)))
			case r.inRule && b.word != "":
				return only(r, r.binary(program.BitAnd, a.number, r.constant(0)))
			}
			return only(r, same(only(r, a), only(r, b)))
		})
	}))
}

func (r *reducer) spelledAlike(a, b value) number {
	if a.opaque && b.opaque {
		a.word, b.word = strings.ReplaceAll(a.word, " ", ""), strings.ReplaceAll(b.word, " ", "")
	}
	if hasMarker(b.word) {
		a, b = b, a
	}
	if a.word == b.word || !hasMarker(a.word) {
		return r.truth(a.word == b.word)
	}
	// Spaces do not count in a type such as array<f32, 4>, but they would in a comparison at run time.
	if hasMarker(b.word) || strings.Contains(b.word, ",") {
		r.refuse("%s cannot be compared with %s at run time", r.readable(a.word), r.readable(b.word))
	}
	r.compared.operands = append(r.compared.operands, b.word)
	alike := program.Constant(0)
	r.match(strings.Split(a.word, markerSign), b.word, nil, func(test *program.Node) { alike = program.If(test, program.Constant(1), alike) })
	return r.unknown(alike)
}

func (r *reducer) operand(tok *syntax.ConditionToken) values {
	if r.inRule && tok.Kind != syntax.OperandDefined && tok.Kind != syntax.OperandAxisValue {
		if cases := r.axisOperand(tok.Text); cases != nil {
			return cases
		}
	}
	switch tok.Kind {
	case syntax.OperandBadNumber:
		r.requireKnownNumber(tok.Text)
		return r.failed("%s", syntax.BadNumberMessage(tok.Text))
	case syntax.OperandDefined:
		return r.numeric(r.isDefined(tok.Text))
	case syntax.OperandAxisValue:
		return only(r, value{word: tok.Text})
	case syntax.OperandName:
		return r.nameValue(tok.Text)
	case syntax.OperandCall:
		return r.callValue(tok.Text)
	case syntax.OperandPaste:
		return r.builtValue(r.pastedNames(tok.Text))
	}
	r.compared.operands = append(r.compared.operands, strconv.FormatInt(tok.Number, 10))
	return r.numeric(r.constant(tok.Number))
}

func (r *reducer) requireKnownNumber(text string) {
	if hasMarker(text) {
		r.refuse("the number %s is pasted together at run time", r.readable(text))
	}
}

// axisOperand gives axes and their values their meaning in a declaration. It returns nil for any other name.
func (r *reducer) axisOperand(name string) values {
	literal := func(text string) values {
		digits, negative := strings.CutPrefix(text, "-")
		tok := syntax.ConditionToken{Text: digits}
		switch tok.ClassifyWord(); {
		case tok.Kind != syntax.OperandNumber:
			return only(r, value{word: text})
		case negative:
			return r.numeric(r.constant(-tok.Number))
		}
		return r.numeric(r.constant(tok.Number))
	}
	switch {
	case r.axisNamed(name) >= 0:
		return flatten(r, r.spellingsOf(name), literal)
	case r.params[name] == nil && slices.ContainsFunc(r.template.Axes(), func(a *template.Axis) bool { return slices.Contains(a.Values, name) }):
		return literal(name)
	}
	return nil
}

func (r *reducer) isDefined(chain string) number {
	return r.choose(flatten(r, r.pastedNames(chain), func(s spelling) []guarded[number] {
		if s.err != nil {
			return only(r, r.failure("%s", r.reason(s.err)))
		}
		return flatten(r, r.lookup(s.text), func(m *syntax.Macro) []guarded[number] { return only(r, r.truth(m != nil)) })
	}))
}

func (r *reducer) nameValue(name string) values {
	if parts := strings.Split(name, markerSign); len(parts) > 1 && parts[0] == "" {
		m := r.marker(parts[1])
		if m.input != nil {
			r.compared.inputs = append(r.compared.inputs, m.input)
		}
		if !m.isText() {
			if len(parts) > 3 || !slices.Contains([]string{"", "u", "i"}, parts[2]) {
				r.requireKnownNumber(name)
			}
			return r.numeric(r.unknown(program.Load(m.register)))
		}
	}
	// With a negative number pasted in, the preprocessor would see a subtraction where one name is meant.
	var cases values
	for i, part := range strings.Split(name, markerSign) {
		if i%2 == 1 && !r.marker(part).isText() {
			negative := program.Binary(program.Less, program.Load(r.marker(part).register), program.Constant(0), "")
			failure := r.failure("%s is no name, since %s is negative", r.readable(name), r.marker(part).name)
			cases = append(cases, guarded[value]{negative, r.path, value{number: failure}})
		}
	}
	return append(cases, r.macroValue(name)...)
}

func (r *reducer) macroValue(name string) values {
	return flatten(r, r.lookup(name), func(m *syntax.Macro) values {
		switch {
		case m == nil || m.IsFunction:
			return only(r, value{word: name})
		case m.Value == "":
			return r.numeric(r.constant(1))
		case slices.Contains(r.active, name):
			return r.failed("macro %s is recursive", m.Name)
		}
		c := syntax.LexCondition(m.Value, 0)
		tree, err := c.Parse()
		if err != nil || tree == syntax.LoneOperand && c.Tokens[0].Kind == syntax.OperandBadNumber {
			if err == nil {
				r.requireKnownNumber(m.Value)
			}
			return flatten(r, r.expansions(m.Value), func(s spelling) values {
				if s.err != nil {
					return r.failed("%s", r.reason(s.err))
				}
				return only(r, value{word: strings.TrimSpace(s.text), number: r.constant(0), macro: m, opaque: true})
			})
		}
		return ownedBy(m, r.nested(name, c, tree))
	})
}

// nested evaluates the value of a macro, or what a call or a paste gave.
func (r *reducer) nested(name string, c *syntax.Condition, tree *syntax.Expression) values {
	if len(r.active) == syntax.MaxNesting {
		return r.failed("macros are nested deeper than the limit of %d", syntax.MaxNesting)
	}
	r.active = append(r.active, name)
	defer func() { r.active = r.active[:len(r.active)-1] }()
	return r.valueOf(c, tree)
}

func ownedBy(m *syntax.Macro, cases values) values {
	for i := range cases {
		cases[i].value.macro = m
	}
	return cases
}

func (r *reducer) callValue(call string) values {
	name := call[:syntax.WordEnd(call, 0)]
	return flatten(r, r.lookup(name), func(m *syntax.Macro) values {
		switch {
		case m == nil:
			return r.failed("%s is not a function-like macro", r.readable(name))
		case !m.IsFunction:
			return r.builtValue(r.expansions(call))
		}
		return ownedBy(m, r.builtValue(r.spellings(call, func() (string, error) { return r.substituter.CallInCondition(m, call) }, false)))
	})
}

// builtValue evaluates the text that a call or a paste gave.
func (r *reducer) builtValue(cases []guarded[spelling]) values {
	return flatten(r, cases, func(s spelling) values {
		switch {
		case s.err != nil:
			return r.failed("%s", r.reason(s.err))
		case strings.TrimSpace(s.text) == "":
			return r.numeric(r.constant(1))
		}
		c := syntax.LexCondition(s.text, 0)
		tree, err := c.Parse()
		if err != nil {
			return r.failed("in %q: %s", r.readable(s.text), r.readable(err.Message))
		}
		return r.nested("", c, tree)
	})
}
