package syntax

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/internal/slab"
)

// A parser builds the tree by recursive descent. It stops at the first error, by panicking with an *Error.
type parser struct {
	src     string
	isWESL  bool
	tokens  []Token
	pos     int
	tok     *Token  // tokens[pos]
	names   []*Name // by ID
	nesting int
	nodes   slab.Slab[Node]
	count   int32 // of the nodes so far
}

func (p *parser) advance() {
	p.pos++
	p.tok = &p.tokens[p.pos]
}

// name is the name of the current token, or nil if that is neither an identifier nor a keyword.
func (p *parser) name() *Name {
	if p.tok.Kind == Ident || p.tok.Kind.IsKeyword() {
		return p.names[p.tok.name]
	}
	return nil
}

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

func (p *parser) missing(kind TokenKind) {
	err := p.unexpected("'" + kind.String() + "'")
	if kind == Semicolon {
		// The next token is often on a later line, which is not where the error is.
		err.Offset = int(p.tokens[p.pos-1].End)
		err.End = err.Offset
	}
	panic(err)
}

func (p *parser) unexpected(wanted string) *Error {
	found := "the end of the shader"
	if p.tok.Kind != EOF {
		found = fmt.Sprintf("'%.40s'", p.src[p.tok.Start:p.tok.End])
	}
	return Errorf(p.tok.Span, "expected %s, found %s", wanted, found)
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
	b.End = p.tokens[p.pos-1].End
	return b.Node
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
		panic(p.unexpected("a name"))
	}
	if n := p.name(); n.isReserved {
		panic(Errorf(p.tok.Span, "%s is a reserved word", n.Text))
	}
	if kind == DeclaredName && strings.HasPrefix(p.name().Text, "__") {
		panic(Errorf(p.tok.Span, "a name can't start with two underscores"))
	}
	return p.leaf(kind)
}

// word parses a name that refers to no declaration. It may have a second part, as in chromium.rule.
func (p *parser) word() *Node {
	if p.tok.Kind != Ident {
		panic(p.unexpected("a name"))
	}
	b := p.leaf(Word)
	if p.accept(Dot) {
		p.identifier(Word)
	}
	return p.close(b)
}

func (p *parser) module() *Node {
	b := p.open(Module)
	for p.isWESL && p.isImport(p.afterConditions()) {
		b.add(p.importStatement())
	}
	for isDirective(p.afterConditions().Kind) {
		b.add(p.directive())
	}
	for p.tok.Kind != EOF {
		if !p.accept(Semicolon) {
			b.add(p.declaration())
		}
	}
	b.Start, b.End = 0, int32(len(p.src))
	return b.Node
}

func isDirective(kind TokenKind) bool {
	return kind == Enable || kind == Requires || kind == Diagnostic
}

func (p *parser) directive() *Node {
	b := p.conditional(Directive)
	b.Op, b.Name = p.tok.Kind, p.name()
	p.advance()
	if b.Op == Diagnostic {
		p.expect(LParen)
		p.list(&b, RParen, (*parser).word)
		p.expect(Semicolon)
		return p.close(b)
	}
	if p.tok.Kind == Semicolon {
		panic(p.unexpected("a name"))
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
			panic(p.unexpected("the name of an attribute"))
		}
		p.advance()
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

func (p *parser) declaration() *Node {
	b := p.attributed(ValueDecl)
	switch p.tok.Kind {
	case Fn:
		p.function(&b)
	case Struct:
		b.Kind = StructDecl
		p.advance()
		b.add(p.identifier(DeclaredName).Node)
		p.expect(LBrace)
		p.list(&b, RBrace, func(p *parser) *Node { return p.typedName(Field) })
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
		panic(Errorf(p.tok.Span, "let is only for functions: use const here"))
	case Enable, Requires, Diagnostic:
		panic(Errorf(p.tok.Span, "%s must come before the first declaration", p.tok.Kind))
	default:
		if !p.isWESL || p.tok.Kind != LBrace || b.First == nil {
			panic(p.notDeclaration())
		}
		p.group(&b)
	}
	return p.close(b)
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
	b.add(p.block())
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
		panic(p.unexpected("a type"))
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
