package syntax

// This file holds what WESL adds to the grammar: imports, paths and conditions.

// IsCondition reports whether the node is one of WESL's attributes @if, @elif and @else.
func (n *Node) IsCondition() bool { return n.Kind == Attribute && n.Name.isCondition() }

func (n *Name) isCondition() bool { return n.token == If || n.token == Else || n.Text == "elif" }

// afterConditions looks ahead to the first token that is not part of a condition.
func (p *parser) afterConditions() *Token {
	i := p.pos
	for p.isWESL && p.tokens[i].Kind == At {
		if name := &p.tokens[i+1]; name.Kind != If && name.Kind != Else && !p.isWord(name, "elif") {
			break
		}
		i += 2
		for depth := 0; p.tokens[i].Kind != EOF && (depth > 0 || p.tokens[i].Kind == LParen); i++ {
			switch p.tokens[i].Kind {
			case LParen:
				depth++
			case RParen:
				depth--
			}
		}
	}
	return &p.tokens[i]
}

func (p *parser) isWord(t *Token, word string) bool {
	return t.Kind == Ident && p.names[t.name].Text == word
}

func (p *parser) isImport(t *Token) bool { return p.isWord(t, "import") }

// conditional starts a node that has no attributes in WGSL, but may have a condition in WESL.
func (p *parser) conditional(kind Kind) builder {
	b := p.open(kind)
	if p.isWESL {
		p.attributes(&b)
		p.allowOnlyConditions(b.First, "line")
	}
	return b
}

func (p *parser) allowOnlyConditions(first *Node, owner string) {
	for a := first; a != nil; a = a.Next {
		switch {
		case !p.isWESL:
			p.doubt(Errorf(a.Span, "this %s can't have attributes", owner))
		case !a.IsCondition():
			p.doubt(Errorf(a.Span, "this %s can't have attributes other than @if, @elif and @else", owner))
		}
	}
}

// refuseConditions is for a part that the grammar can't do without.
func (p *parser) refuseConditions(first *Node, owner string) {
	for a := first; a != nil && p.isWESL; a = a.Next {
		if a.IsCondition() {
			p.doubt(Errorf(a.Span, "%s can't be left out, so it can't have @%s", owner, a.Name.Text))
		}
	}
}

// vetCondition catches the habits of other languages, once the name of an attribute has been read.
func (p *parser) vetCondition(a *Node) {
	at := Span{a.Start, p.lastEnd()}
	switch name := a.Name.Text; {
	case name == "ifdef" || name == "ifndef" || name == "elseif" || name == "endif":
		p.doubt(Errorf(at, "WESL has no @%s: each of @if(x), @elif(x) and @else covers the one thing that follows it", name))
	case (name == "if" || name == "elif") && p.tok.Kind != LParen:
		p.fail(Errorf(at, "@%s takes a condition in parentheses, as in @%[1]s(fog && !flat)", name))
	case name == "else" && (p.tok.Kind == If && p.functionDepth == 0 || p.tok.Kind == At && p.tokens[p.pos+1].Kind == If):
		p.fail(Errorf(at, "write @elif in place of @else and if"))
	}
}

// importForm is what the errors about another language's imports say.
const importForm = "an import is written as in import package::lights::{sun, moon};"

func (p *parser) notDeclaration() *Error {
	switch {
	case isDirective(p.tok.Kind):
		return Errorf(p.tok.Span, "%s must come before the first declaration", p.tok.Kind)
	case p.isWESL && p.isWord(p.tok, "use"):
		return Errorf(p.tok.Span, importForm)
	case !p.isImport(p.tok):
		return p.unexpected("a declaration")
	case p.isWESL:
		return Errorf(p.tok.Span, "import must come before the first directive or declaration")
	}
	return p.notWGSL(p.tok.Span)
}

// notWGSL is the error for a word of WESL in a template, or in a module that a template includes.
func (p *parser) notWGSL(word Span) *Error {
	return Errorf(word, "%s is WESL, which doesn't mix with a template: write #if and #include, "+
		"or give the main file a name that ends in .wesl and import its modules", p.src[word.Start:word.End])
}

// refuseWESL reports only the first condition outside WESL, since all have the one cause.
func (p *parser) refuseWESL(condition Span) {
	if !p.hasRefusedWESL {
		p.doubt(p.notWGSL(condition))
	}
	p.hasRefusedWESL, p.isBroken = true, true
}

func (p *parser) group(b *builder) {
	p.allowOnlyConditions(b.First, "block")
	b.Kind = Group
	opening, _ := p.openBrace()
	for !p.closeBrace(b, opening) {
		first := p.pos
		p.declaration(b)
		p.endItem(first, Semicolon)
	}
}

func (p *parser) importStatement() *Node {
	b := p.conditional(Import)
	p.accept(Ident)
	if p.tok.Kind == LBrace {
		b.add(p.importList())
	} else {
		path := p.open(ImportPath)
		p.origin(&path)
		b.add(p.importPath(path))
	}
	if p.isWord(p.tok, "from") || p.tok.Kind == Dot || p.tok.Kind == Slash {
		p.fail(Errorf(p.tok.Span, importForm))
	}
	p.expect(Semicolon)
	return p.close(b)
}

// origin parses the package:: or the run of super:: with which a path may start.
func (p *parser) origin(path *builder) {
	for p.isWord(p.tok, "super") || p.isWord(p.tok, "package") && path.First == nil {
		path.add(p.leaf(Word).Node)
		p.expect(ColonColon)
		if path.last.Name.Text == "package" {
			return
		}
	}
}

// segment parses the name of a package, a module or an item. WGSL's reserved words are allowed, but WESL's are not.
func (p *parser) segment() *Node {
	switch p.tok.Kind {
	case Star:
		p.fail(Errorf(p.tok.Span, "WESL has no import of *: list the names in braces, or import the module and write module::name"))
	case Invalid, Dot, Less:
		p.fail(Errorf(p.tok.Span, importForm))
	}
	if p.tok.Kind != Ident {
		return p.standIn(Word, "a name").Node
	}
	switch text := p.name().Text; text {
	case "package", "super":
		p.doubt(Errorf(p.tok.Span, "%s can only start a path", text))
	case "as", "import", "self":
		p.doubt(Errorf(p.tok.Span, "%s is a reserved word", text))
	}
	return p.leaf(Word).Node
}

// importPath parses the rest of an import's path.
func (p *parser) importPath(b builder) *Node {
	for b.First == nil || p.tok.Kind != LBrace {
		b.add(p.segment())
		if p.accept(ColonColon) {
			continue
		}
		if p.isWord(p.tok, "as") {
			p.advance()
			b.add(p.identifier(DeclaredName).Node)
		}
		return p.close(b)
	}
	b.add(p.importList())
	return p.close(b)
}

func (p *parser) importList() *Node {
	b := p.open(ImportList)
	p.advance()
	if p.tok.Kind == RBrace {
		p.fail(p.unexpected("a name"))
	}
	p.enter()
	p.list(&b, RBrace, func(p *parser) *Node { return p.importPath(p.open(ImportPath)) })
	p.nesting--
	return p.close(b)
}

// path parses a name that a module's path leads, as in package::lights::sun.
func (p *parser) path() (*Node, int) {
	b := p.open(PathExpr)
	p.origin(&b)
	for p.tok.Kind == Ident && p.tokens[p.pos+1].Kind == ColonColon {
		b.add(p.segment())
		p.advance()
	}
	if p.tok.Kind != Ident {
		b.add(p.identifier(IdentExpr).Node)
		return p.close(b), 1
	}
	item, height := p.templatedName()
	b.add(item)
	return p.close(b), p.above(height)
}
