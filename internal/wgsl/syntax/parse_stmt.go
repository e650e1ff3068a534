package syntax

func (p *parser) block() *Node {
	b := p.attributed(Block)
	p.refuseConditions(b.First, "a body")
	p.braces(&b)
	return p.close(b)
}

func (p *parser) braces(b *builder) {
	isHeadWhole := !p.isStuck()
	opening, ok := p.openBrace()
	if !ok {
		if next := p.tokens[p.pos].Kind; isHeadWhole && p.braceDepth > 0 && (next == Ident || startsItem(next) && !isOnlyGlobal(next)) {
			// As in C, one statement stands for the block. Taking it lets an else find its if.
			p.resume(p.pos)
			p.enter()
			b.add(p.statement())
			p.nesting--
		}
		return
	}
	if b.First == nil {
		// What was skipped before the { belongs to the head.
		b.Start = opening.Start
	}
	for !p.closeBrace(b, opening) {
		first := p.pos
		if !p.accept(Semicolon) {
			b.add(p.statement())
		}
		p.endItem(first, Semicolon)
	}
}

func (p *parser) statement() *Node {
	b := p.attributed(Block)
	switch p.tok.Kind {
	case LBrace:
		p.braces(&b)
	case If:
		p.ifStatement(&b)
	case Switch:
		p.switchStatement(&b)
	case For:
		p.forStatement(&b)
	case While:
		p.keywordAndValue(&b, WhileStmt)
		b.add(p.block())
	case Loop:
		p.keyword(&b, LoopStmt)
		b.add(p.block())
	case Continuing:
		p.keyword(&b, ContinuingStmt)
		b.add(p.block())
	default:
		if b.First != nil {
			if p.allowOnlyConditions(b.First, "statement"); !p.isWESL {
				// Later stages expect no attributes here.
				b.First, b.last = nil, nil
			}
		}
		p.lineStatement(&b)
		p.expect(Semicolon)
	}
	return p.close(b)
}

func (p *parser) keyword(b *builder, kind Kind) {
	b.Kind = kind
	p.advance()
}

// lineStatement parses any statement that a semicolon ends.
func (p *parser) lineStatement(b *builder) {
	switch p.tok.Kind {
	case Return:
		p.keyword(b, ReturnStmt)
		if p.tok.Kind != Semicolon {
			b.add(p.expression())
		}
	case Break:
		p.keyword(b, BreakStmt)
		if p.tok.Kind == If {
			p.keywordAndValue(b, BreakIfStmt)
		}
	case Continue:
		p.keyword(b, ContinueStmt)
	case Discard:
		p.keyword(b, DiscardStmt)
	case ConstAssert:
		p.keywordAndValue(b, Assertion)
	default:
		p.simpleStatement(b)
	}
}

// simpleStatement parses what may start a for: a declaration, an assignment or a call.
func (p *parser) simpleStatement(b *builder) {
	switch p.tok.Kind {
	case Const, Let, Var:
		p.valueDeclaration(b)
	case Underscore:
		p.keyword(b, PhonyStmt)
		p.expect(Assign)
		b.add(p.expression())
	case Ident, LParen, Star, And:
		target, _ := p.unary()
		b.add(target)
		p.update(b)
	default:
		b.Kind = BadStmt
		p.fail(p.unexpected("a statement"))
	}
}

// update parses what follows the first expression of a statement.
func (p *parser) update(b *builder) {
	switch p.tok.Kind {
	case Assign:
		b.Op = Assign
		p.keywordAndValue(b, AssignStmt)
	case Compound:
		b.Op = p.tok.Op
		p.keywordAndValue(b, AssignStmt)
	case Increment:
		b.Op = Plus
		p.keyword(b, IncrementStmt)
	case Decrement:
		b.Op = Minus
		p.keyword(b, IncrementStmt)
	default:
		if b.last.Kind != CallExpr {
			err := p.unexpected("an assignment or a call")
			if p.tok.Kind != Invalid {
				err.Offset, err.End = int(b.last.Start), int(b.last.End)
			}
			b.Kind = BadStmt
			p.fail(err)
			return
		}
		b.Kind = CallStmt
	}
}

func (p *parser) ifStatement(b *builder) {
	p.keywordAndValue(b, IfStmt)
	b.add(p.block())
	if !p.accept(Else) {
		return
	}
	if p.tok.Kind != If {
		b.add(p.block())
		return
	}
	p.enter()
	next := p.open(IfStmt)
	p.ifStatement(&next)
	b.add(p.close(next))
	p.nesting--
}

func (p *parser) switchStatement(b *builder) {
	p.keywordAndValue(b, SwitchStmt)
	selector := b.last
	p.attributes(b)
	p.refuseConditions(selector.Next, "a body")
	opening, ok := p.openBrace()
	if !ok {
		return
	}
	for !p.closeBrace(b, opening) {
		first := p.pos
		b.add(p.caseClause())
		p.endItem(first, Semicolon)
	}
}

func (p *parser) caseClause() *Node {
	clause := p.conditional(CaseClause)
	switch {
	case p.tok.Kind == Default:
		clause.add(p.leaf(DefaultSelector).Node)
	case p.accept(Case):
		p.selectors(&clause)
	default:
		p.fail(p.unexpected("case or default"))
	}
	p.accept(Colon)
	clause.add(p.block())
	return p.close(clause)
}

func (p *parser) selectors(clause *builder) {
	for {
		if p.tok.Kind == Default {
			clause.add(p.leaf(DefaultSelector).Node)
		} else {
			clause.add(p.expression())
		}
		if !p.accept(Comma) {
			return
		}
		if p.tok.Kind == Colon || p.tok.Kind == LBrace || p.tok.Kind == At {
			return
		}
	}
}

func (p *parser) forStatement(b *builder) {
	p.keyword(b, ForStmt)
	p.expect(LParen)
	b.add(p.forPart(Semicolon))
	if p.tok.Kind == Semicolon {
		b.add(p.forPart(Semicolon))
	} else {
		b.add(p.expression())
		p.expect(Semicolon)
	}
	step := p.forPart(RParen)
	if step.Kind == ValueDecl {
		p.report(Errorf(step.Span, "the last part of a for can't be a declaration"))
	}
	b.add(step)
	b.add(p.block())
}

func (p *parser) forPart(closing TokenKind) *Node {
	b := p.conditional(Empty)
	b.End = b.Start
	if p.tok.Kind != closing || b.First != nil {
		p.simpleStatement(&b)
		p.close(b)
	}
	p.expect(closing)
	return b.Node
}
