package wgsl

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A lexer splits source into tokens. On the way it tells the < and > of template lists from
// comparisons, by the specification's template list discovery.
type lexer struct {
	src    string
	tokens []token
	names  map[string]*name
	slab   slab[name]

	depth   int // of ( and [
	pending []templateCandidate
}

// A templateCandidate is a < after a name, which opens a template list if a > follows in time.
type templateCandidate struct{ token, depth int }

var tokenBuffers = sync.Pool{New: func() any { return new([]token) }}

// scan calls use with the tokens of src, which it must not keep. It panics with an *Error.
func scan(src string, use func([]token)) map[string]*name {
	checkEncoding(src)
	buffer := tokenBuffers.Get().(*[]token)
	l := lexer{src: src, tokens: (*buffer)[:0], names: make(map[string]*name, min(len(src)/40, 1024))}
	l.run()
	use(l.tokens)
	clear(l.tokens)
	*buffer = l.tokens
	tokenBuffers.Put(buffer)
	return l.names
}

func checkEncoding(src string) {
	if len(src) >= 1<<30 {
		panic(errorAt(0, "the shader is larger than 1 GiB"))
	}
	if i := strings.IndexByte(src, 0); i >= 0 {
		panic(errorAt(int32(i), "the shader holds a NUL byte"))
	}
	if utf8.ValidString(src) {
		return
	}
	for i, r := range src {
		if r == utf8.RuneError && !strings.HasPrefix(src[i:], string(utf8.RuneError)) {
			panic(errorAt(int32(i), "the shader is not valid UTF-8"))
		}
	}
}

var isWordByte = func() (is [256]bool) {
	for _, b := range []byte("0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") {
		is[b] = true
	}
	return is
}()

func isDigit(b byte) bool    { return b-'0' < 10 }
func isHexDigit(b byte) bool { return isDigit(b) || (b|0x20)-'a' < 6 }

// at gives 0 past the end.
func (l *lexer) at(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

func (l *lexer) emit(kind tokenKind, start, end int) int {
	if len(l.tokens) > maxTokens {
		panic(errorAt(int32(start), "the shader has more than %d tokens", maxTokens))
	}
	l.tokens = append(l.tokens, token{kind: kind, start: int32(start), end: int32(end)})
	return end
}

func (l *lexer) run() {
	src := l.src
	for i := 0; i < len(src); {
		switch b := src[i]; {
		case b == ' ' || b-'\t' <= '\r'-'\t':
			i++
		case isDigit(b) || b == '.' && isDigit(l.at(i+1)):
			i = l.emit(tNumber, i, l.numberEnd(i))
		case isWordByte[b]:
			i = l.word(i)
		case b == '/' && l.at(i+1) == '/':
			i = l.lineEnd(i)
		case b == '/' && l.at(i+1) == '*':
			i = l.blockCommentEnd(i)
		case punctuation[b] != tEnd:
			i = l.operator(i)
		default:
			i = l.rareCharacter(i)
		}
	}
	l.emit(tEnd, len(src), len(src))
}

func isLineBreak(r rune) bool {
	return r >= '\n' && r <= '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

func (l *lexer) rareCharacter(i int) int {
	r, size := utf8.DecodeRuneInString(l.src[i:])
	switch {
	case isLineBreak(r) || r == '\u200e' || r == '\u200f':
		return i + size
	case unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start):
		return l.word(i)
	}
	panic(errorAt(int32(i), "unexpected character %#U", r))
}

func (l *lexer) lineEnd(i int) int {
	for n, r := range l.src[i:] {
		if isLineBreak(r) {
			return i + n
		}
	}
	return len(l.src)
}

func (l *lexer) blockCommentEnd(start int) int {
	depth := 0
	for i := start; i+1 < len(l.src); i++ {
		switch l.src[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	panic(errorAt(int32(start), "this comment is never closed"))
}

var wordRunes = []*unicode.RangeTable{
	unicode.L, unicode.Nl, unicode.Other_ID_Start, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue,
}

func (l *lexer) word(start int) int {
	src, end := l.src, start
	for end < len(src) && isWordByte[src[end]] {
		end++
	}
	for l.at(end) >= utf8.RuneSelf || isWordByte[l.at(end)] {
		r, size := utf8.DecodeRuneInString(src[end:])
		if !unicode.In(r, wordRunes...) {
			break
		}
		end += size
	}
	text := src[start:end]
	n := l.names[text]
	if n == nil {
		n = l.slab.new()
		n.text, n.token, n.predeclared = text, tIdent, predeclaredNames()[text]
		if n.predeclared != nil && n.predeclared.keyword != tEnd {
			n.token = n.predeclared.keyword
		}
		l.names[text] = n
	}
	l.emit(n.token, start, end)
	l.tokens[len(l.tokens)-1].name = n
	return end
}

func (l *lexer) numberEnd(i int) int {
	inMantissa, exponentMark := isDigit, byte('e')
	isHex := l.at(i) == '0' && l.at(i+1)|0x20 == 'x' && (isHexDigit(l.at(i+2)) || l.at(i+2) == '.' && isHexDigit(l.at(i+3)))
	if isHex {
		inMantissa, exponentMark, i = isHexDigit, 'p', i+2
	}
	skip := func(accept func(byte) bool) {
		for accept(l.at(i)) {
			i++
		}
	}
	skip(inMantissa)
	isFloat, hasExponent := l.at(i) == '.', false
	if isFloat {
		i++
		skip(inMantissa)
	}
	if l.at(i)|0x20 == exponentMark {
		digits := i + 1
		if l.at(digits) == '+' || l.at(digits) == '-' {
			digits++
		}
		if isDigit(l.at(digits)) {
			i, isFloat, hasExponent = digits, true, true
			skip(isDigit)
		}
	}
	suffix := l.at(i)
	if (suffix == 'i' || suffix == 'u') && !isFloat || (suffix == 'f' || suffix == 'h') && (hasExponent || !isHex) {
		i++
	}
	return i
}

func (l *lexer) operator(start int) int {
	kind, end := punctuation[l.src[start]], start+1
	if last := len(l.pending) - 1; kind == tGreater && last >= 0 && l.pending[last].depth == l.depth {
		l.tokens[l.pending[last].token].kind = tTemplateOpen
		l.pending = l.pending[:last]
		return l.emit(tTemplateClose, start, end)
	}
	if kind >= tAssign {
		if pair := pairOf(kind, l.at(end)); pair != tEnd {
			kind, end = pair, end+1
		}
		if kind >= tPlus && kind <= tShiftRight && l.at(end) == '=' {
			l.track(tAssign)
			l.emit(tCompound, start, end+1)
			l.tokens[len(l.tokens)-1].op = kind
			return end + 1
		}
	}
	l.track(kind)
	return l.emit(kind, start, end)
}

// pairOf is the token of two characters that starts with first, or tEnd.
func pairOf(first tokenKind, second byte) tokenKind {
	switch [2]tokenKind{first, punctuation[second]} {
	case [2]tokenKind{tPlus, tPlus}:
		return tIncrement
	case [2]tokenKind{tMinus, tMinus}:
		return tDecrement
	case [2]tokenKind{tMinus, tGreater}:
		return tArrow
	case [2]tokenKind{tAnd, tAnd}:
		return tAndAnd
	case [2]tokenKind{tOr, tOr}:
		return tOrOr
	case [2]tokenKind{tLess, tLess}:
		return tShiftLeft
	case [2]tokenKind{tGreater, tGreater}:
		return tShiftRight
	case [2]tokenKind{tLess, tAssign}:
		return tLessEqual
	case [2]tokenKind{tGreater, tAssign}:
		return tGreaterEqual
	case [2]tokenKind{tAssign, tAssign}:
		return tEqual
	case [2]tokenKind{tNot, tAssign}:
		return tNotEqual
	}
	return tEnd
}

// track keeps the candidates for template lists up to date with the next token.
func (l *lexer) track(kind tokenKind) {
	switch kind {
	case tLess:
		if n := len(l.tokens); n > 0 && (l.tokens[n-1].kind == tIdent || l.tokens[n-1].kind == tVar) {
			l.pending = append(l.pending, templateCandidate{n, l.depth})
		}
	case tLParen, tLBracket:
		l.depth++
	case tRParen, tRBracket, tAndAnd, tOrOr:
		for len(l.pending) > 0 && l.pending[len(l.pending)-1].depth >= l.depth {
			l.pending = l.pending[:len(l.pending)-1]
		}
		if kind == tRParen || kind == tRBracket {
			l.depth = max(l.depth-1, 0)
		}
	case tAssign, tSemicolon, tLBrace, tColon:
		l.depth, l.pending = 0, l.pending[:0]
	}
}
