package wgsl

import (
	"fmt"
	"strings"
)

// A parser builds the tree by recursive descent. It stops at the first fault, by panicking with an *Error.
type parser struct {
	src     string
	tokens  []token
	pos     int
	tok     *token // tokens[pos]
	nesting int
	nodes   slab[node]
	has     Features
}

func parse(src string) (root *node, names map[string]*name, has Features) {
	names = scan(src, func(tokens []token) {
		p := parser{src: src, tokens: tokens, tok: &tokens[0]}
		p.nodes.free = make([]node, len(tokens)*3/4)
		root = p.module()
		has = p.has
	})
	return root, names, has
}

func (p *parser) advance() {
	p.pos++
	p.tok = &p.tokens[p.pos]
}

func (p *parser) accept(kind tokenKind) bool {
	if p.tok.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(kind tokenKind) {
	if !p.accept(kind) {
		p.missing(kind)
	}
}

func (p *parser) missing(kind tokenKind) {
	fault := p.unexpected("'" + kind.String() + "'")
	if kind == tSemicolon {
		// The next token is often on a later line, which is not where the fault is.
		fault.Offset = int(p.tokens[p.pos-1].end)
	}
	panic(fault)
}

func (p *parser) unexpected(wanted string) *Error {
	found := "the end of the shader"
	if p.tok.kind != tEnd {
		found = fmt.Sprintf("'%.40s'", p.src[p.tok.start:p.tok.end])
	}
	return errorAt(p.tok.start, "expected %s, found %s", wanted, found)
}

// enter is undone by p.nesting--.
func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		panic(errorAt(p.tok.start, "the shader is nested more than %d deep", maxNesting))
	}
}

// A builder is a node whose children are still being parsed.
type builder struct {
	*node
	last *node
}

// open starts a node at the current token.
func (p *parser) open(kind nodeKind) builder {
	n := p.nodes.new()
	n.kind, n.start = kind, p.tok.start
	return builder{node: n}
}

// wrap starts a node around its first child.
func (p *parser) wrap(kind nodeKind, first *node) builder {
	n := p.nodes.new()
	n.kind, n.start, n.first = kind, first.start, first
	return builder{n, first}
}

func (b *builder) add(child *node) {
	if b.last == nil {
		b.first = child
	} else {
		b.last.next = child
	}
	b.last = child
}

// close ends a node at the last token taken.
func (p *parser) close(b builder) *node {
	b.end = p.tokens[p.pos-1].end
	return b.node
}

// leaf makes a node of the current token.
func (p *parser) leaf(kind nodeKind) builder {
	b := p.open(kind)
	b.op, b.name, b.end = p.tok.kind, p.tok.name, p.tok.end
	p.advance()
	return b
}

// list adds items, which commas separate and may follow, until the closing token.
func (p *parser) list(b *builder, closing tokenKind, item func(*parser) *node) {
	for p.tok.kind != closing {
		b.add(item(p))
		if !p.accept(tComma) {
			break
		}
		if b.kind == nIdent && p.tok.kind == closing {
			p.has |= RareSyntax
		}
	}
	p.expect(closing)
}

func (p *parser) identifier(kind nodeKind) builder {
	if p.tok.kind != tIdent {
		panic(p.unexpected("a name"))
	}
	if n := p.tok.name; n.predeclared != nil && n.predeclared.isReserved {
		panic(errorAt(p.tok.start, "%s is a reserved word", n.text))
	}
	if kind == nName && strings.HasPrefix(p.tok.name.text, "__") {
		panic(errorAt(p.tok.start, "a name can't start with two underscores"))
	}
	return p.leaf(kind)
}

// word parses a name with a meaning of its own, and an optional second part as in chromium.rule.
func (p *parser) word() *node {
	if p.tok.kind != tIdent {
		panic(p.unexpected("a name"))
	}
	b := p.leaf(nWord)
	if p.accept(tDot) {
		p.identifier(nWord)
	}
	return p.close(b)
}

func (p *parser) module() *node {
	b := p.open(nModule)
	for p.isDirective() {
		b.add(p.directive())
	}
	for p.tok.kind != tEnd {
		if !p.accept(tSemicolon) {
			b.add(p.declaration())
		}
	}
	b.start, b.end = 0, int32(len(p.src))
	return b.node
}

func (p *parser) isDirective() bool {
	return p.tok.kind == tEnable || p.tok.kind == tRequires || p.tok.kind == tDiagnostic
}

func (p *parser) directive() *node {
	b := p.leaf(nDirective)
	if b.op == tDiagnostic {
		p.expect(tLParen)
		p.list(&b, tRParen, (*parser).word)
		p.expect(tSemicolon)
		return p.close(b)
	}
	if p.tok.kind == tSemicolon {
		panic(p.unexpected("a name"))
	}
	p.list(&b, tSemicolon, (*parser).word)
	return p.close(b)
}

// attributed starts a node with the attributes at the current token. The caller may change its kind.
func (p *parser) attributed(kind nodeKind) builder {
	b := p.open(kind)
	p.attributes(&b)
	return b
}

func (p *parser) attributes(owner *builder) {
	for p.tok.kind == tAt {
		b := p.open(nAttribute)
		p.advance()
		if b.name = p.tok.name; b.name == nil {
			panic(p.unexpected("the name of an attribute"))
		}
		p.advance()
		if p.accept(tLParen) {
			switch b.name.text {
			case "builtin", "interpolate", "diagnostic":
				p.list(&b, tRParen, (*parser).word)
			default:
				p.list(&b, tRParen, (*parser).expression)
			}
		}
		owner.add(p.close(b))
	}
}

func (p *parser) declaration() *node {
	b := p.attributed(nValue)
	switch p.tok.kind {
	case tFn:
		p.function(&b)
	case tStruct:
		b.kind = nStruct
		p.advance()
		b.add(p.identifier(nName).node)
		p.expect(tLBrace)
		p.list(&b, tRBrace, func(p *parser) *node { return p.typedName(nField) })
	case tAlias:
		b.kind = nAlias
		p.advance()
		b.add(p.identifier(nName).node)
		p.expect(tAssign)
		b.add(p.typeSpecifier())
		p.expect(tSemicolon)
	case tConstAssert:
		p.keywordAndValue(&b, nAssert)
		p.expect(tSemicolon)
	case tConst, tOverride, tVar:
		p.valueDeclaration(&b)
		p.expect(tSemicolon)
	case tLet:
		panic(errorAt(p.tok.start, "let is only for functions: use const here"))
	case tEnable, tRequires, tDiagnostic:
		panic(errorAt(p.tok.start, "%s must come before the first declaration", p.tok.kind))
	default:
		panic(p.unexpected("a declaration"))
	}
	return p.close(b)
}

func (p *parser) function(b *builder) {
	b.kind = nFunction
	p.advance()
	b.add(p.identifier(nName).node)
	p.expect(tLParen)
	p.list(b, tRParen, func(p *parser) *node { return p.typedName(nParameter) })
	if p.accept(tArrow) {
		result := p.attributed(nResult)
		result.add(p.typeSpecifier())
		b.add(p.close(result))
	}
	b.add(p.block())
}

// typedName parses a field or a parameter.
func (p *parser) typedName(kind nodeKind) *node {
	b := p.attributed(kind)
	name := p.identifier(nName)
	p.expect(tColon)
	name.add(p.typeSpecifier())
	b.add(p.close(name))
	return p.close(b)
}

func (p *parser) typeSpecifier() *node {
	if p.tok.kind != tIdent {
		panic(p.unexpected("a type"))
	}
	n, _ := p.templatedName()
	return n
}

func (p *parser) valueDeclaration(b *builder) {
	b.kind, b.op = nValue, p.tok.kind
	p.advance()
	if b.op == tVar && p.accept(tTemplateOpen) {
		p.templateArguments(b)
	}
	name := p.identifier(nName)
	if p.accept(tColon) {
		name.add(p.typeSpecifier())
	}
	b.add(p.close(name))
	if p.tok.kind == tAssign || b.op == tConst || b.op == tLet {
		p.expect(tAssign)
		b.add(p.expression())
	}
}

func (p *parser) keywordAndValue(b *builder, kind nodeKind) {
	b.kind = kind
	p.advance()
	b.add(p.expression())
}
