package syntax

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/slab"
)

// A parser builds the tree by recursive descent. Only a limit stops it, by a panic with an *Error.
type parser struct {
	src     string
	isWESL  bool
	tokens  []Token
	pos     int
	tok     *Token // tokens[pos]
	lexer   *lexer
	nesting int
	names   []Name
	nodes   *slab.Slab[Node]
	count   int32 // of the nodes so far
	recovery
}

func (p *parser) advance() {
	p.pos++
	p.tok = &p.tokens[p.pos]
}

// name is the name of the current token, or nil if that is neither an identifier nor a keyword.
func (p *parser) name() *Name {
	if p.tok.Kind == Ident || p.tok.Kind.IsKeyword() {
		return &p.names[p.tok.name]
	}
	return nil
}

// emptyName stands in for a name that is missing.
func (p *parser) emptyName() *Name { return &p.names[len(p.names)-1] }

func (p *parser) accept(kind TokenKind) bool {
	if p.tok.Kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(kind TokenKind) {
	if !p.accept(kind) {
		p.missing(kind)
	}
}

// enter goes one level deeper, within the limit. The caller comes back out with p.nesting--.
func (p *parser) enter() {
	if p.nesting++; p.nesting > MaxNesting {
		panic(Errorf(p.tok.Span, "the shader is nested more than %d deep", MaxNesting))
	}
}

// A builder is a node whose children are still being parsed.
type builder struct {
	*Node
	last *Node
}

func (p *parser) newNode() *Node {
	n := p.nodes.New()
	n.ID = p.count
	p.count++
	return n
}

// open starts a node at the current token.
func (p *parser) open(kind Kind) builder {
	n := p.newNode()
	n.Kind, n.Start = kind, p.tok.Start
	return builder{Node: n}
}

// wrap starts a node around its first child.
func (p *parser) wrap(kind Kind, first *Node) builder {
	n := p.newNode()
	n.Kind, n.Start, n.First = kind, first.Start, first
	return builder{n, first}
}

func (b *builder) add(child *Node) {
	if b.last == nil {
		b.First = child
	} else {
		b.last.Next = child
	}
	b.last = child
}

// close ends a node at the last token taken.
func (p *parser) close(b builder) *Node {
	b.End = max(p.lastEnd(), p.covered)
	if b.First != nil {
		// A stand-in starts before the token at which its parent was opened.
		b.Start = min(b.Start, b.First.Start)
	}
	b.Start = min(b.Start, b.End)
	return b.Node
}

// lastEnd is the end of the last token taken.
func (p *parser) lastEnd() int32 {
	if p.pos == 0 {
		return 0
	}
	return p.tokens[p.pos-1].End
}

// leaf makes a node of the current token.
func (p *parser) leaf(kind Kind) builder {
	b := p.open(kind)
	b.Op, b.Name, b.End = p.tok.Kind, p.name(), p.tok.End
	p.advance()
	return b
}

// list adds items to a node until the closing token. Commas separate the items, and one may follow the last.
func (p *parser) list(b *builder, closing TokenKind, item func(*parser) *Node) {
	for p.tok.Kind != closing {
		b.add(item(p))
		if !p.accept(Comma) {
			break
		}
	}
	p.expect(closing)
}

func (p *parser) identifier(kind Kind) builder {
	if p.tok.Kind != Ident {
		if kind == IdentExpr {
			kind = BadExpr
		}
		return p.standIn(kind, "a name")
	}
	if n := p.name(); n.isReserved && !n.IsInDoubt {
		// Each use of the name would repeat the error.
		n.IsInDoubt = true
		p.doubt(Errorf(p.tok.Span, "%s is a reserved word", n.Text))
	}
	if kind == DeclaredName && strings.HasPrefix(p.name().Text, "__") {
		p.report(Errorf(p.tok.Span, "a name can't start with two underscores"))
	}
	return p.leaf(kind)
}

// word parses a name that refers to no declaration. It may have a second part, as in chromium.rule.
func (p *parser) word() *Node {
	if p.tok.Kind != Ident {
		return p.standIn(Word, "a name").Node
	}
	b := p.leaf(Word)
	if p.accept(Dot) {
		p.identifier(Word)
	}
	return p.close(b)
}

func (p *parser) module() *Node {
	b := p.open(Module)
	// WESL's imports come first, then directives, and then declarations.
	hasDirective, hasDeclaration := false, false
	for p.tok.Kind != EOF {
		first := p.pos
		switch next := p.afterConditions(); {
		case p.isWESL && p.isImport(next):
			if hasDirective || hasDeclaration {
				p.report(Errorf(next.Span, "import must come before the first directive or declaration"))
			}
			b.add(p.importStatement())
		case isDirective(next.Kind):
			if hasDirective = true; hasDeclaration {
				p.report(Errorf(next.Span, "%s must come before the first declaration", next.Kind))
			}
			b.add(p.directive())
		default:
			p.declaration(&b)
			hasDeclaration = hasDeclaration || !p.isBroken
		}
		p.endItem(first, Semicolon)
	}
	b.Start, b.End = 0, int32(len(p.src))
	return b.Node
}

func isDirective(kind TokenKind) bool {
	return kind == Enable || kind == Requires || kind == Diagnostic
}

func (p *parser) directive() *Node {
	b := p.conditional(Directive)
	if p.isStuck() {
		b.Op = Enable
		return p.close(b)
	}
	b.Op, b.Name = p.tok.Kind, p.name()
	p.advance()
	if b.Op == Diagnostic {
		p.expect(LParen)
		p.list(&b, RParen, (*parser).word)
		p.expect(Semicolon)
		return p.close(b)
	}
	if p.tok.Kind == Semicolon {
		p.fail(p.unexpected("a name"))
	}
	p.list(&b, Semicolon, (*parser).word)
	return p.close(b)
}

// attributed starts a node with the attributes at the current token. The caller may change its kind.
func (p *parser) attributed(kind Kind) builder {
	b := p.open(kind)
	p.attributes(&b)
	return b
}

func (p *parser) attributes(owner *builder) {
	for p.tok.Kind == At {
		b := p.open(Attribute)
		p.advance()
		if b.Name = p.name(); b.Name == nil {
			p.fail(p.unexpected("the name of an attribute"))
			return
		}
		p.advance()
		if p.isWESL {
			p.vetCondition(b.Node)
		} else if b.IsCondition() {
			p.refuseWESL(Span{b.Start, p.lastEnd()})
		}
		// In WESL, a parenthesis after @else starts a statement.
		if (b.Name.token != Else || !p.isWESL) && p.accept(LParen) {
			switch b.Name.Text {
			case "builtin", "interpolate", "diagnostic":
				p.list(&b, RParen, (*parser).word)
			default:
				p.list(&b, RParen, (*parser).expression)
			}
		}
		owner.add(p.close(b))
	}
}

// declaration adds a declaration to a module or a group, unless there is only a semicolon or an error.
func (p *parser) declaration(owner *builder) {
	if p.accept(Semicolon) {
		return
	}
	b := p.attributed(ValueDecl)
	if b.First != nil && !isDeclarationKeyword(p.tok.Kind) && (p.tok.Kind != LBrace || !p.isWESL) {
		// The declaration would draw more errors if it lost its attributes.
		p.fail(p.notDeclaration())
		p.skipTo(isDeclarationKeyword)
	}
	switch p.tok.Kind {
	case Fn:
		p.function(&b)
	case Struct:
		b.Kind = StructDecl
		p.advance()
		b.add(p.identifier(DeclaredName).Node)
		p.fields(&b)
	case Alias:
		b.Kind = AliasDecl
		p.advance()
		b.add(p.identifier(DeclaredName).Node)
		p.expect(Assign)
		b.add(p.typeSpecifier())
		p.expect(Semicolon)
	case ConstAssert:
		p.keywordAndValue(&b, Assertion)
		p.expect(Semicolon)
	case Const, Override, Var:
		p.valueDeclaration(&b)
		p.expect(Semicolon)
	case Let:
		p.doubt(Errorf(p.tok.Span, "let is only for functions: use const here"))
		p.valueDeclaration(&b)
		b.Op = Const
		p.expect(Semicolon)
	default:
		if !p.isWESL || p.tok.Kind != LBrace || b.First == nil {
			p.fail(p.notDeclaration())
			return
		}
		p.group(&b)
	}
	owner.add(p.close(b))
}

func isDeclarationKeyword(kind TokenKind) bool {
	return isOnlyGlobal(kind) || kind == Const || kind == Var || kind == ConstAssert
}

func (p *parser) fields(b *builder) {
	opening, ok := p.openBrace()
	if !ok {
		return
	}
	for !p.closeBrace(b, opening) {
		first := p.pos
		b.add(p.typedName(Field))
		switch next := p.tok.Kind; {
		case p.accept(Comma) || next == RBrace || next == EOF || p.startsGlobal() || isDeclarationKeyword(next):
		case next == Semicolon:
			p.report(Errorf(p.tok.Span, "a comma follows a member of a struct, not a semicolon"))
			p.advance()
		case p.startsLine(p.pos) && (next == Ident || next == At):
			p.report(Errorf(Point(p.lastEnd()), "expected ',' after the member"))
		default:
			p.fail(p.unexpected("',' or '}'"))
		}
		p.endItem(first, Comma)
	}
}

func (p *parser) function(b *builder) {
	b.Kind = FunctionDecl
	p.advance()
	b.add(p.identifier(DeclaredName).Node)
	p.expect(LParen)
	p.list(b, RParen, func(p *parser) *Node { return p.typedName(Parameter) })
	if p.accept(Arrow) {
		result := p.attributed(Result)
		p.refuseConditions(result.First, "a function's result")
		result.add(p.typeSpecifier())
		b.add(p.close(result))
	}
	p.functionDepth = p.braceDepth + 1
	b.add(p.block())
	p.functionDepth = 0
}

// typedName parses a field or a parameter.
func (p *parser) typedName(kind Kind) *Node {
	b := p.attributed(kind)
	name := p.identifier(DeclaredName)
	p.expect(Colon)
	name.add(p.typeSpecifier())
	b.add(p.close(name))
	return p.close(b)
}

func (p *parser) typeSpecifier() *Node {
	if p.tok.Kind != Ident {
		return p.standIn(BadExpr, "a type").Node
	}
	n, _ := p.templatedName()
	return n
}

func (p *parser) valueDeclaration(b *builder) {
	b.Kind, b.Op = ValueDecl, p.tok.Kind
	p.advance()
	if b.Op == Var && p.accept(TemplateOpen) {
		p.templateArguments(b)
	}
	name := p.identifier(DeclaredName)
	if p.accept(Colon) {
		name.add(p.typeSpecifier())
	}
	b.add(p.close(name))
	if p.tok.Kind == Assign || b.Op == Const || b.Op == Let {
		p.expect(Assign)
		b.add(p.expression())
	}
}

func (p *parser) keywordAndValue(b *builder, kind Kind) {
	b.Kind = kind
	p.advance()
	b.add(p.expression())
}
