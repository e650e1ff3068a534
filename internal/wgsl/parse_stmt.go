package wgsl

func (p *parser) block() *node {
	b := p.attributed(nBlock)
	p.braces(&b)
	return p.close(b)
}

func (p *parser) braces(b *builder) {
	opening := p.tok.start
	p.expect(tLBrace)
	p.enter()
	for !p.accept(tRBrace) {
		if p.tok.kind == tEnd {
			panic(errorAt(opening, "this '{' is never closed"))
		}
		if !p.accept(tSemicolon) {
			b.add(p.statement())
		}
	}
	p.nesting--
}

func (p *parser) statement() *node {
	b := p.attributed(nBlock)
	switch p.tok.kind {
	case tLBrace:
		p.braces(&b)
	case tIf:
		p.ifStatement(&b)
	case tSwitch:
		p.switchStatement(&b)
	case tFor:
		p.forStatement(&b)
	case tWhile:
		p.keywordAndValue(&b, nWhile)
		b.add(p.block())
	case tLoop:
		p.keyword(&b, nLoop)
		b.add(p.block())
	case tContinuing:
		p.keyword(&b, nContinuing)
		b.add(p.block())
	default:
		if b.first != nil {
			panic(errorAt(b.start, "this statement can't have attributes"))
		}
		p.lineStatement(&b)
		p.expect(tSemicolon)
	}
	return p.close(b)
}

func (p *parser) keyword(b *builder, kind nodeKind) {
	b.kind = kind
	p.advance()
}

// lineStatement parses any statement that a semicolon ends.
func (p *parser) lineStatement(b *builder) {
	switch p.tok.kind {
	case tReturn:
		p.keyword(b, nReturn)
		if p.tok.kind != tSemicolon {
			b.add(p.expression())
		}
	case tBreak:
		p.keyword(b, nBreak)
		if p.tok.kind == tIf {
			p.keywordAndValue(b, nBreakIf)
		}
	case tContinue:
		p.keyword(b, nContinue)
	case tDiscard:
		p.keyword(b, nDiscard)
	case tConstAssert:
		p.keywordAndValue(b, nAssert)
	default:
		p.simpleStatement(b)
	}
}

// simpleStatement parses what may start a for: a declaration, an assignment or a call.
func (p *parser) simpleStatement(b *builder) {
	switch p.tok.kind {
	case tConst, tLet, tVar:
		p.valueDeclaration(b)
	case tUnderscore:
		p.keyword(b, nPhony)
		p.expect(tAssign)
		b.add(p.expression())
	case tIdent, tLParen, tStar, tAnd:
		target, _ := p.unary()
		b.add(target)
		p.update(b)
	default:
		panic(p.unexpected("a statement"))
	}
}

// update parses what follows the first expression of a statement.
func (p *parser) update(b *builder) {
	switch p.tok.kind {
	case tAssign:
		b.op = tAssign
		p.keywordAndValue(b, nAssign)
	case tCompound:
		b.op = p.tok.op
		p.keywordAndValue(b, nAssign)
	case tIncrement:
		b.op = tPlus
		p.keyword(b, nIncrement)
	case tDecrement:
		b.op = tMinus
		p.keyword(b, nIncrement)
	default:
		if b.first.kind != nCall {
			fault := p.unexpected("an assignment or a call")
			fault.Offset = int(b.start)
			panic(fault)
		}
		b.kind = nCallOnly
	}
}

func (p *parser) ifStatement(b *builder) {
	p.keywordAndValue(b, nIf)
	b.add(p.block())
	if !p.accept(tElse) {
		return
	}
	if p.tok.kind != tIf {
		b.add(p.block())
		return
	}
	p.enter()
	next := p.open(nIf)
	p.ifStatement(&next)
	b.add(p.close(next))
	p.nesting--
}

func (p *parser) switchStatement(b *builder) {
	p.keywordAndValue(b, nSwitch)
	p.attributes(b)
	p.expect(tLBrace)
	for !p.accept(tRBrace) {
		clause := p.open(nCase)
		switch {
		case p.tok.kind == tDefault:
			clause.add(p.leaf(nDefault).node)
		case p.accept(tCase):
			p.selectors(&clause)
		default:
			panic(p.unexpected("case or default"))
		}
		p.accept(tColon)
		clause.add(p.block())
		b.add(p.close(clause))
	}
}

func (p *parser) selectors(clause *builder) {
	for {
		if p.tok.kind == tDefault {
			clause.add(p.leaf(nDefault).node)
		} else {
			clause.add(p.expression())
		}
		if !p.accept(tComma) {
			return
		}
		if p.tok.kind == tColon || p.tok.kind == tLBrace || p.tok.kind == tAt {
			p.has |= RareSyntax
			return
		}
	}
}

func (p *parser) forStatement(b *builder) {
	p.keyword(b, nFor)
	p.expect(tLParen)
	b.add(p.forPart(tSemicolon))
	if p.tok.kind == tSemicolon {
		b.add(p.forPart(tSemicolon))
	} else {
		b.add(p.expression())
		p.expect(tSemicolon)
	}
	step := p.forPart(tRParen)
	if step.kind == nValue {
		panic(errorAt(step.start, "the last part of a for can't be a declaration"))
	}
	b.add(step)
	b.add(p.block())
}

func (p *parser) forPart(closing tokenKind) *node {
	b := p.open(nEmpty)
	b.end = b.start
	if p.tok.kind != closing {
		p.simpleStatement(&b)
		p.close(b)
	}
	p.expect(closing)
	return b.node
}
