package syntax

import (
	"slices"
	"strings"
)

// This file holds how lists in braces open and close. Where the braces of a shader don't pair up, it
// guesses from keywords and indentation which one is missing or spare.

// A brace is the { of a list that is being parsed.
type brace struct {
	Span
	// head is where the statement or declaration that owns the list starts.
	head int32
}

// openBrace takes the { that ends the head of an item, and reports whether a list in braces follows.
func (p *parser) openBrace() (opening brace, ok bool) {
	if p.tok.Kind != LBrace {
		p.missing(LBrace)
		if !p.skipTo(func(kind TokenKind) bool { return kind == LBrace }) {
			if p.spareClosers(p.pos) <= p.braceDepth {
				return brace{}, false
			}
			// A later } has no partner, so only the { was left out. The list starts on the next line.
			for !p.startsLine(p.pos) && p.tokens[p.pos].Kind != RBrace {
				p.pos++
			}
			p.resume(p.pos)
		}
	}
	opening = brace{p.tok.Span, p.tokens[p.item].Start}
	p.accept(LBrace)
	p.settle()
	p.braceDepth++
	p.enter()
	return opening, true
}

// closeBrace reports whether the list in braces of a node ends at the current token, and takes its }.
func (p *parser) closeBrace(b *builder, opening brace) bool {
	if p.settle(); p.lexer.isUnpaired() && p.closesTooSoon() {
		p.doubt(Errorf(p.tok.Span, "this '}' ends the function, but more of its statements follow"))
		p.advance()
		p.endItem(p.pos, Semicolon)
	}
	if p.tok.Kind == EOF || p.lexer.isUnpaired() && p.spareClosers(p.pos) < p.braceDepth && p.isOutside(b, opening) {
		// The lists around this one may lack their } too, but that is the same mistake.
		if gap, n := (Span{p.lastEnd(), p.tok.Start}), len(p.damaged); p.lastUnclosed != p.pos {
			// So is an item that was cut off just here.
			if n == 0 || p.damaged[n-1].End != gap.End {
				p.report(Errorf(opening.Span, "this '{' is never closed"))
			}
			p.damaged, p.lastUnclosed = append(p.damaged, gap), p.pos
		}
		p.covered = p.tok.Start
	} else if !p.accept(RBrace) {
		return false
	}
	p.braceDepth--
	p.nesting--
	p.settle()
	return true
}

// closesTooSoon reports whether the current token is a } that would end a function which a later } is meant to end.
func (p *parser) closesTooSoon() bool {
	if p.tok.Kind != RBrace || p.braceDepth != p.functionDepth || p.tokens[p.pos+1].Kind == RBrace || p.spareClosers(p.pos+1) < p.braceDepth {
		return false
	}
	next := p.pos + slices.IndexFunc(p.tokens[p.pos:], func(t Token) bool { return t.Kind == EOF || isOnlyGlobal(t.Kind) })
	return p.spareClosers(p.pos+1) > p.spareClosers(next) && p.indentation(p.tokens[p.pos+1].Start) > 0
}

// isOutside reports whether the current token seems to come after a list whose } is missing.
func (p *parser) isOutside(b *builder, opening brace) bool {
	kind := p.tok.Kind
	switch {
	case b.Kind != Group && p.startsGlobal(), b.Kind == StructDecl && kind.IsKeyword() && p.tokens[p.pos+1].Kind != Colon:
		return true
	case b.Kind == Block && (kind == Else || kind == Case || kind == Default):
		return true
	case !p.startsLine(p.pos):
		return false
	}
	here, owner := p.indentation(p.tok.Start), p.indentation(opening.head)
	return here < owner || here == owner && kind != RBrace && b.last != nil && p.indentation(b.last.Start) > owner
}

// startsGlobal reports whether the current token starts what can only be at module scope.
func (p *parser) startsGlobal() bool {
	if p.tok.Kind == At {
		name := &p.tokens[p.pos+1]
		return name.Kind == Ident && slices.Contains(globalAttributes, p.names[name.name].Text)
	}
	return isOnlyGlobal(p.tok.Kind)
}

var globalAttributes = []string{"compute", "vertex", "fragment", "workgroup_size", "must_use", "group", "binding", "id"}

func isOnlyGlobal(kind TokenKind) bool {
	return kind == Fn || kind == Struct || kind == Alias || kind == Override
}

// indentation is the number of blanks that start the line of an offset. It looks back only so far, to
// stay quick on very long lines.
func (p *parser) indentation(offset int32) int {
	line := p.src[max(offset-200, 0):offset]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	return len(line) - len(strings.TrimLeft(line, " \t"))
}

// spareClosers is the number of } from a token on that close a { before it, or nothing at all.
func (p *parser) spareClosers(from int) int {
	if p.closers == nil {
		p.closers = make([]int32, len(p.tokens))
		for i, count := len(p.tokens)-1, int32(0); i >= 0; i-- {
			switch p.tokens[i].Kind {
			case RBrace:
				count++
			case LBrace:
				count = max(count-1, 0)
			}
			p.closers[i] = count
		}
	}
	return int(p.closers[from])
}
