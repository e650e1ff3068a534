package syntax

import (
	"fmt"
	"strings"
)

// This file holds how the parser carries on after an error.
//
// At an error the parser becomes stuck: it sees only the end of the input, and reports nothing more. So
// each rule in progress ends at once, with stand-ins for what it lacks, and the tree keeps its usual
// shape. The list of statements, members or declarations around the error then skips to its next item.
// The text of the broken item is recorded as damaged, so that later stages say nothing about it.

// MaxErrors is the most errors that are reported about one shader.
const MaxErrors = 100

// recovery is the part of a parser's state that only errors change.
type recovery struct {
	errors  Errors
	damaged []Span
	// end is the token that a stuck parser sees. Its span is the blank space before the real token.
	end Token
	// covered is the end of the latest node that reaches past its last token, over blank space.
	covered int32
	// item is the first token of the statement, member or declaration being parsed. isBroken says
	// that it has an error which puts its meaning in doubt.
	item     int
	isBroken bool
	// isCutShort says that the rest of the source is not parsed.
	isCutShort bool
	// hasRefusedWESL says that an @if or its like has been met outside WESL.
	hasRefusedWESL bool
	// braceDepth is the number of braces that are open, and functionDepth is that number just inside the
	// body of the current function.
	braceDepth, functionDepth int
	// lastUnclosed is the token before which a } was last found missing.
	lastUnclosed int
	// closers holds, for each token, how many } from there on have no { from there on.
	closers []int32
}

func (p *parser) isStuck() bool { return p.tok == &p.end }

// report records an error that the parser can see past, such as a directive that comes too late.
func (p *parser) report(err *Error) {
	last := len(p.errors) - 1
	switch {
	case p.isStuck() || last >= 0 && p.errors[last].Offset == err.Offset:
	case p.isCutShort && p.tok.Kind == EOF:
	case len(p.errors) < MaxErrors:
		p.errors = append(p.errors, err)
	}
}

// doubt records an error after which the parser goes on, though it may have misread the item.
func (p *parser) doubt(err *Error) {
	// What follows a broken item on its line, and can't even start, is the rest of that item.
	last := len(p.damaged) - 1
	isRest := last >= 0 && p.damaged[last].End == p.tokens[p.item].Start && p.pos <= p.item+1 && !p.startsLine(p.item)
	if !p.isBroken && !isRest {
		p.report(err)
	}
	p.isBroken = true
}

// fail records an error, and makes the parser stuck.
func (p *parser) fail(err *Error) {
	if !p.isStuck() {
		p.doubt(err)
		p.end = Token{Kind: EOF, Span: Span{max(p.lastEnd(), p.covered), p.tok.Start}}
		p.tok = &p.end
	}
}

// resume makes a token the current one.
func (p *parser) resume(pos int) { p.pos, p.tok = pos, &p.tokens[pos] }

// standIn fails, and makes a node in place of a missing one. The first covers the blank space where it
// would be typed, so that a cursor there finds it.
func (p *parser) standIn(kind Kind, wanted string) builder {
	p.fail(p.unexpected(wanted))
	b := p.open(kind)
	b.End, p.end.Start, p.covered = p.end.End, p.end.End, p.end.End
	if kind != BadExpr {
		b.Name = p.emptyName()
	}
	return b
}

func (p *parser) unexpected(wanted string) *Error {
	found := "the end of the shader"
	switch p.tok.Kind {
	case EOF:
	case Invalid:
		return p.lexer.badCharacter(p.tok.Span)
	case Less:
		if p.pos > 0 && (p.tokens[p.pos-1].Kind == Ident || p.tokens[p.pos-1].Kind == Var) {
			return Errorf(p.tok.Span, "this '<' is never closed")
		}
		fallthrough
	default:
		found = fmt.Sprintf("'%.40s'", p.src[p.tok.Start:p.tok.End])
	}
	return Errorf(p.tok.Span, "expected %s, found %s", wanted, found)
}

func (p *parser) missing(kind TokenKind) {
	err := p.unexpected("'" + kind.String() + "'")
	if kind != Semicolon || p.tok.Kind == Invalid || p.tok.Kind == Less {
		p.fail(err)
		return
	}
	// The next token is often on a later line, which is not where the error is.
	err.Offset, err.End = int(p.lastEnd()), int(p.lastEnd())
	next := p.tok.Kind
	isNewItem := next == RBrace || next == EOF || next == Let || next == Return || isDeclarationKeyword(next) ||
		p.startsLine(p.pos) && (startsItem(next) || next == Ident || next == At || next == Underscore || next == LBrace)
	if isNewItem && p.tokens[p.item].Kind != For {
		// The line may be only half typed.
		p.doubt(err)
	} else {
		p.fail(err)
	}
}

// settle records the item up to the current token as damaged if it is broken, and starts a new item.
func (p *parser) settle() {
	if p.isBroken {
		span := Span{p.tokens[p.item].Start, p.tok.Start}
		if last := len(p.damaged) - 1; last >= 0 && p.damaged[last].End == span.Start {
			span.Start, p.damaged = p.damaged[last].Start, p.damaged[:last]
		}
		p.damaged = append(p.damaged, span)
		for _, t := range p.tokens[p.item:p.pos] {
			if t.Kind == Ident {
				p.names[t.name].IsInDoubt = true
			}
		}
	}
	p.item, p.isBroken = p.pos, false
}

// endItem ends an item of a list that started at a token. If the parser is stuck, it skips to the next item.
func (p *parser) endItem(first int, separator TokenKind) {
	if p.isStuck() {
		p.resume(p.nextItem(max(p.pos, first+1), separator))
	}
	if len(p.errors) == MaxErrors {
		p.isCutShort, p.isBroken = true, true
		p.resume(len(p.tokens) - 1)
	}
	p.settle()
}

// nextItem finds the first token from i on that is likely to start an item, or to close the list.
func (p *parser) nextItem(i int, separator TokenKind) int {
	brackets, braces := 0, 0
	for j := p.item; j < len(p.tokens)-1; j++ {
		kind, next := p.tokens[j].Kind, p.tokens[j+1].Kind
		switch {
		case kind == LParen || kind == TemplateOpen || kind == Less && separator == Comma:
			brackets++
		case kind == RParen || kind == TemplateClose:
			brackets--
		case j < i:
		case (kind == Fn || kind == Struct) && next == Ident:
			return j
		case kind == LBrace:
			braces++
		case kind == RBrace && braces == 0 && p.braceDepth > 0:
			return j
		case kind == RBrace:
			if braces = max(braces-1, 0); braces == 0 && next != Else && (p.startsLine(j+1) || startsItem(next) || next == At) {
				return j + 1
			}
		case braces > 0:
		case p.startsLine(j) && (startsItem(kind) || kind == At || separator == Comma && next == Colon):
			return j
		case kind == Comma && separator == Comma && brackets <= 0:
			return j + 1
		case kind == Semicolon && next != Else && (brackets <= 0 || p.startsLine(j+1) || startsItem(next)):
			// A semicolon in brackets and in the middle of a line may be that of a misspelt for.
			return j + 1
		}
	}
	return len(p.tokens) - 1
}

// skipTo resumes at a token that passes a test, unless the item seems to end first. It reports whether it did.
func (p *parser) skipTo(isWanted func(TokenKind) bool) bool {
	for i := p.pos; ; i++ {
		switch kind := p.tokens[i].Kind; {
		case isWanted(kind):
			p.resume(i)
			return true
		case kind == EOF || kind == RBrace || kind == LBrace || startsItem(kind) && p.startsLine(i):
			return false
		case kind == Semicolon && (p.tokens[p.item].Kind != For || p.startsLine(i+1)):
			return false
		}
	}
}

// startsItem reports whether a token is a keyword that starts a statement, a case or a declaration.
func startsItem(kind TokenKind) bool {
	return kind.IsKeyword() && kind != Underscore && kind != Else && kind != True && kind != False
}

func (p *parser) startsLine(i int) bool {
	return i == 0 || strings.Contains(p.src[p.tokens[i-1].End:p.tokens[i].Start], "\n")
}
