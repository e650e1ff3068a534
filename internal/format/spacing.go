package format

import wgsl "github.com/prewgsl/prewgsl/internal/wgsl/syntax"

// A role is what a token does where it stands.
type role struct {
	kind wgsl.TokenKind
	// endsOperand marks a token after which - is a subtraction.
	endsOperand bool
	infix       bool
	// hugs marks a token with no space after it.
	hugs bool
	// needsMore marks a token that can't end a statement.
	needsMore bool
	endsBlock bool
	isImport  bool
	// inStructHead marks the word struct and its name, which may be pasted from several tokens.
	inStructHead bool
	// mayBeOperator marks a name next to an operand. It is probably a macro, and may join the
	// punctuation beside it, as in x OP= y.
	mayBeOperator bool
	// asWritten marks a token that keeps the author's spacing on both sides.
	asWritten bool
	// endsDeclaredType marks the > of x: array<T>.
	endsDeclaredType bool
}

func isOperator(kind wgsl.TokenKind) bool { return kind >= wgsl.Arrow && kind <= wgsl.Tilde }

func (p *printer) roleOf(i int, closed *frame) role {
	it := &p.items[i]
	r := role{kind: it.token, inStructHead: it.is(wgsl.Struct) || p.last.inStructHead && it.is(wgsl.Ident, wgsl.Invalid, wgsl.Number)}
	next := func(kinds ...wgsl.TokenKind) bool { return i+1 < len(p.items) && p.items[i+1].is(kinds...) }
	switch {
	case closed != nil:
		r.kind = closed.closer
		r.endsBlock = closed.kind <= members
		r.endsOperand = closed.closer != wgsl.RBrace && !closed.qualifies
		r.endsDeclaredType = closed.afterColon
	case p.last.kind == wgsl.At:
		r.kind = wgsl.Ident // @if and @diagnostic are names.
	case it.is(wgsl.Ident) && it.text == "import" && p.frame.outer == nil:
		r.isImport, r.needsMore = true, true
	case it.is(wgsl.Ident):
		r.endsOperand = true
		r.mayBeOperator = p.last.endsOperand || p.last.kind == wgsl.Ident || next(wgsl.Ident, wgsl.Number) && p.items[i+1].spaced
	case it.is(wgsl.Number, wgsl.True, wgsl.False, wgsl.RParen, wgsl.RBracket, wgsl.TemplateClose):
		r.endsOperand = true
	case it.is(wgsl.Invalid):
		r.asWritten = true
	case it.is(wgsl.Increment, wgsl.Decrement):
		r.asWritten = !next(wgsl.Semicolon, wgsl.RParen) // The parser reads a--b as a - -b.
	case isOperator(it.token):
		r.hugs = it.is(wgsl.Not, wgsl.Tilde) || !p.last.endsOperand && it.is(wgsl.Minus, wgsl.Star, wgsl.And)
		r.infix, r.needsMore = !r.hugs, true
		r.asWritten = p.last.mayBeOperator && !it.spaced
	case it.is(wgsl.LParen, wgsl.LBracket, wgsl.TemplateOpen, wgsl.At):
		r.hugs = true
	case it.is(wgsl.Dot, wgsl.ColonColon):
		r.hugs, r.needsMore = true, true
	case it.is(wgsl.Colon, wgsl.Return, wgsl.Let, wgsl.Const, wgsl.Var):
		r.needsMore = true
	}
	return r
}

// spaceBefore decides whether a space parts a token from the item before it on its line.
func (p *printer) spaceBefore(i int, r role, closed *frame) bool {
	it, previous := &p.items[i], &p.items[i-1]
	last, first := previous.text[len(previous.text)-1], it.text[0]
	switch {
	case previous.kind == comment, r.asWritten, p.last.asWritten, r.mayBeOperator && isOperator(p.last.kind):
		return it.spaced
	case p.last.kind == wgsl.TemplateClose && r.kind == wgsl.TemplateClose:
		return false
	case p.last.endsDeclaredType && it.is(wgsl.Assign):
		return true
	case wgsl.WouldJoin(last, first) && !it.spaced:
		// The scanner parted these, but a macro or a branch may make them one token.
		return false
	case couldBeOneNumber(previous, it):
		return it.spaced
	case wgsl.WouldJoin(last, first), first == '=' && isOperator(p.last.kind), last == ':' && first == ':':
		return true
	}
	return p.wantsSpace(r, closed)
}

// couldBeOneNumber finds the likes of N.0 and 1.FRACTION, which are one number once the macro is replaced.
func couldBeOneNumber(a, b *item) bool {
	return a.is(wgsl.Number) && (b.is(wgsl.Ident) || b.text[0] == '.') || b.is(wgsl.Number) && a.is(wgsl.Ident, wgsl.Dot)
}

func (p *printer) wantsSpace(r role, closed *frame) bool {
	switch {
	case closed != nil:
		return closed.kind <= members && p.last.kind != wgsl.LBrace
	case p.last.hugs, p.last.kind == wgsl.LBrace && p.frame.kind == list:
		return false
	}
	switch r.kind {
	case wgsl.Comma, wgsl.Semicolon, wgsl.Colon, wgsl.ColonColon, wgsl.RParen, wgsl.RBracket,
		wgsl.TemplateOpen, wgsl.TemplateClose, wgsl.Increment, wgsl.Decrement:
		return false
	case wgsl.LParen, wgsl.LBracket, wgsl.Dot:
		return !p.last.endsOperand && p.last.kind != wgsl.Ident && p.last.kind != wgsl.Diagnostic
	default:
		return true
	}
}
