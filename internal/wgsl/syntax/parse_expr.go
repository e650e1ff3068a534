package syntax

// The functions here also return the height of the tree that they built, so that a long chain of
// operators is refused before anything recurses over it.

func (p *parser) expression() *Node {
	n, _ := p.nested()
	return n
}

func (p *parser) nested() (*Node, int) {
	p.enter()
	n, height := p.binary(Logical)
	p.nesting--
	return n, height
}

// Precedence says how tightly a binary operator binds. WGSL orders only some of its operators: bitwise ones and
// shifts take unary operands, and comparisons don't chain.
type Precedence uint8

// These are the precedences, from the loosest to the tightest.
const (
	NotBinary Precedence = iota
	Logical
	Bitwise
	Comparison
	Shift
	Additive
	Multiplicative
)

var precedences = [TokenKinds]Precedence{
	AndAnd: Logical, OrOr: Logical, And: Bitwise, Or: Bitwise, Xor: Bitwise,
	Less: Comparison, Greater: Comparison, LessEqual: Comparison, GreaterEqual: Comparison,
	Equal: Comparison, NotEqual: Comparison, ShiftLeft: Shift, ShiftRight: Shift,
	Plus: Additive, Minus: Additive, Decrement: Additive, Star: Multiplicative, Slash: Multiplicative, Percent: Multiplicative,
}

// mixes says whether an operand of outer may be an inner operation with no parentheses.
func mixes(outer, inner TokenKind) bool {
	switch a, b := outer.Precedence(), inner.Precedence(); a {
	case Logical:
		return outer == inner || b >= Comparison
	case Bitwise:
		return outer == inner
	case Comparison:
		return b > Comparison
	case Shift:
		return false
	}
	return true
}

func (p *parser) binary(lowest Precedence) (*Node, int) {
	left, height := p.unary()
	for p.tok.Kind.Precedence() >= lowest {
		b, at := p.wrap(BinaryExpr, left), p.tok.Span
		b.Op = p.takeOperator()
		right, rightHeight := p.binary(b.Op.Precedence() + 1)
		b.add(right)
		for _, operand := range [2]*Node{left, right} {
			if operand.Kind == BinaryExpr && !mixes(b.Op, operand.Op) {
				p.doubt(Errorf(at, "mixing %s and %s needs parentheses", operand.Op, b.Op))
			}
		}
		left, height = p.close(b), p.above(max(height, rightHeight))
	}
	return left, height
}

// takeOperator takes only the first half of --, which is two operators in a--b.
func (p *parser) takeOperator() TokenKind {
	op := p.tok.Kind
	if op == Decrement {
		p.tok.Kind = Minus
		p.tok.Start++
		return Minus
	}
	p.advance()
	return op
}

// above is the height of a node whose tallest child has the given height. It enforces the limit.
func (p *parser) above(height int) int {
	if height >= maxExpressionDepth {
		panic(Errorf(p.tok.Span, "this expression is more than %d operations deep", maxExpressionDepth))
	}
	return height + 1
}

func (p *parser) unary() (*Node, int) {
	switch p.tok.Kind {
	case Minus, Decrement, Not, Tilde, Star, And:
		b := p.open(UnaryExpr)
		b.Op = p.takeOperator()
		p.enter()
		operand, height := p.unary()
		p.nesting--
		b.add(operand)
		return p.close(b), p.above(height)
	}
	n, height := p.primary()
	for {
		var b builder
		switch {
		case p.accept(Dot):
			b = p.wrap(MemberExpr, n)
			if b.Name = p.name(); !p.accept(Ident) {
				p.fail(p.unexpected("the name of a member"))
				b.Name = p.emptyName()
			} else if p.tok.Kind == LParen {
				p.fail(p.notMethod(b.Name))
			}
		case p.accept(LBracket):
			b = p.wrap(IndexExpr, n)
			index, indexHeight := p.nested()
			b.add(index)
			height = max(height, indexHeight)
			p.expect(RBracket)
		default:
			return n, height
		}
		n, height = p.close(b), p.above(height)
	}
}

func (p *parser) primary() (*Node, int) {
	switch p.tok.Kind {
	case Number, True, False:
		return p.leaf(LiteralExpr).Node, 1
	case LParen:
		b := p.leaf(ParenExpr)
		inner, height := p.nested()
		b.add(inner)
		p.expect(RParen)
		return p.close(b), p.above(height)
	case Ident:
		callee, height := p.templatedName()
		if !p.accept(LParen) {
			return callee, height
		}
		b := p.wrap(CallExpr, callee)
		height = max(height, p.arguments(&b, RParen))
		return p.close(b), p.above(height)
	}
	if p.isWESL && p.tok.Kind == At && p.afterConditions() != &p.tokens[p.pos] {
		p.fail(Errorf(p.tok.Span, "an expression can't have a condition: put that on the whole statement or declaration"))
	}
	return p.standIn(BadExpr, "an expression").Node, 1
}

// notMethod is the error about the parenthesis in a.f().
func (p *parser) notMethod(name *Name) *Error {
	err := Errorf(p.tokens[p.pos-1].Span, "WGSL has no methods: call %.40s(...) with the value as an argument", name.Text)
	if p.isWESL {
		err.Message += ", or write :: after the name of a module"
	}
	return err
}

func (p *parser) templatedName() (*Node, int) {
	if p.isWESL && p.tokens[p.pos+1].Kind == ColonColon {
		return p.path()
	}
	b := p.identifier(IdentExpr)
	if !p.accept(TemplateOpen) {
		return b.Node, 1
	}
	height := p.templateArguments(&b)
	return p.close(b), p.above(height)
}

func (p *parser) templateArguments(b *builder) (tallest int) {
	if p.tok.Kind == TemplateClose {
		p.fail(p.unexpected("a template argument"))
	}
	return p.arguments(b, TemplateClose)
}

func (p *parser) arguments(b *builder, closing TokenKind) (tallest int) {
	p.list(b, closing, func(p *parser) *Node {
		argument, height := p.nested()
		tallest = max(tallest, height)
		return argument
	})
	return tallest
}

// Precedence says how tightly a binary operator binds. It is NotBinary for any other token.
func (k TokenKind) Precedence() Precedence { return precedences[k] }
