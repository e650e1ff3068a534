package wgsl

// The functions here also return the height of the tree that they built, so that a long chain of
// operators is refused before anything recurses over it.

func (p *parser) expression() *node {
	n, _ := p.nested()
	return n
}

func (p *parser) nested() (*node, int) {
	p.enter()
	n, height := p.binary(logical)
	p.nesting--
	return n, height
}

// WGSL orders only some of its operators. Bitwise ones and shifts take unary operands, and
// comparisons don't chain.
type precedence uint8

const (
	notBinary precedence = iota
	logical
	bitwise
	comparison
	shift
	additive
	multiplicative
)

var precedences = [tokenKinds]precedence{
	tAndAnd: logical, tOrOr: logical, tAnd: bitwise, tOr: bitwise, tXor: bitwise,
	tLess: comparison, tGreater: comparison, tLessEqual: comparison, tGreaterEqual: comparison,
	tEqual: comparison, tNotEqual: comparison, tShiftLeft: shift, tShiftRight: shift,
	tPlus: additive, tMinus: additive, tDecrement: additive, tStar: multiplicative, tSlash: multiplicative, tPercent: multiplicative,
}

// mixes says whether an operand of outer may be an inner operation with no parentheses.
func mixes(outer, inner tokenKind) bool {
	switch a, b := precedences[outer], precedences[inner]; a {
	case logical:
		return outer == inner || b >= comparison
	case bitwise:
		return outer == inner
	case comparison:
		return b > comparison
	case shift:
		return false
	}
	return true
}

func (p *parser) binary(lowest precedence) (*node, int) {
	left, height := p.unary()
	for precedences[p.tok.kind] >= lowest {
		b, at := p.wrap(nBinary, left), p.tok.start
		b.op = p.takeOperator()
		right, rightHeight := p.binary(precedences[b.op] + 1)
		b.add(right)
		for _, operand := range [2]*node{left, right} {
			if operand.kind == nBinary && !mixes(b.op, operand.op) {
				panic(errorAt(at, "mixing %s and %s needs parentheses", operand.op, b.op))
			}
		}
		left, height = p.close(b), p.above(max(height, rightHeight))
	}
	return left, height
}

// takeOperator takes only the first half of --, which is two operators in a--b.
func (p *parser) takeOperator() tokenKind {
	op := p.tok.kind
	if op == tDecrement {
		p.tok.kind = tMinus
		p.tok.start++
		return tMinus
	}
	p.advance()
	return op
}

func (p *parser) above(height int) int {
	if height >= maxExpressionDepth {
		panic(errorAt(p.tok.start, "this expression is more than %d operations deep", maxExpressionDepth))
	}
	return height + 1
}

func (p *parser) unary() (*node, int) {
	switch p.tok.kind {
	case tMinus, tDecrement, tNot, tTilde, tStar, tAnd:
		b := p.open(nUnary)
		b.op = p.takeOperator()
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
		case p.accept(tDot):
			if p.tok.kind != tIdent {
				panic(p.unexpected("the name of a member"))
			}
			b = p.wrap(nMember, n)
			b.name = p.tok.name
			p.advance()
		case p.accept(tLBracket):
			b = p.wrap(nIndex, n)
			index, indexHeight := p.nested()
			b.add(index)
			height = max(height, indexHeight)
			p.expect(tRBracket)
		default:
			return n, height
		}
		n, height = p.close(b), p.above(height)
	}
}

func (p *parser) primary() (*node, int) {
	switch p.tok.kind {
	case tNumber, tTrue, tFalse:
		return p.leaf(nLiteral).node, 1
	case tLParen:
		b := p.leaf(nParen)
		inner, height := p.nested()
		b.add(inner)
		p.expect(tRParen)
		return p.close(b), p.above(height)
	case tIdent:
		callee, height := p.templatedName()
		if !p.accept(tLParen) {
			return callee, height
		}
		b := p.wrap(nCall, callee)
		height = max(height, p.arguments(&b, tRParen))
		return p.close(b), p.above(height)
	}
	panic(p.unexpected("an expression"))
}

func (p *parser) templatedName() (*node, int) {
	b := p.identifier(nIdent)
	if !p.accept(tTemplateOpen) {
		return b.node, 1
	}
	height := p.templateArguments(&b)
	return p.close(b), p.above(height)
}

func (p *parser) templateArguments(b *builder) (tallest int) {
	if p.tok.kind == tTemplateClose {
		panic(p.unexpected("a template argument"))
	}
	return p.arguments(b, tTemplateClose)
}

func (p *parser) arguments(b *builder, closing tokenKind) (tallest int) {
	p.list(b, closing, func(p *parser) *node {
		argument, height := p.nested()
		tallest = max(tallest, height)
		return argument
	})
	return tallest
}
