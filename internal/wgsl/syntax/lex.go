package syntax

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A lexer splits source into tokens. On the way it tells the < and > of template lists from
// comparisons, by the specification's template list discovery.
type lexer struct {
	src      string
	isWESL   bool
	tokens   []Token
	comments []Span
	nameTable
	// hasRareBreaks says that a search for a line feed may not find the end of a line.
	hasRareBreaks bool
	// err is the first error that scanning could carry on after.
	err *Error
	// openComment is the error about a comment that runs to the end.
	openComment *Error

	braces        int // that are open
	hasSpareBrace bool

	depth   int // of ( and [
	pending []templateCandidate
}

// A templateCandidate is a < after a name, which opens a template list if a > follows in time.
type templateCandidate struct{ token, depth int }

// lexers keeps the buffers of the parser's lexer, since a tree takes copies of what it needs.
var lexers = sync.Pool{New: func() any { return new(lexer) }}

func (l *lexer) release() {
	clear(l.names)
	*l = lexer{tokens: l.tokens[:0], comments: l.comments[:0], nameTable: nameTable{names: l.names[:0]}, pending: l.pending[:0]}
	lexers.Put(l)
}

func checkEncoding(src string) {
	if len(src) >= 1<<30 {
		panic(Errorf(Span{}, "the shader is larger than 1 GiB"))
	}
	if i := strings.IndexByte(src, 0); i >= 0 {
		panic(Errorf(spanOf(i, i+1), "the shader holds a NUL byte"))
	}
	if utf8.ValidString(src) {
		return
	}
	for i, r := range src {
		if r == utf8.RuneError && !strings.HasPrefix(src[i:], string(utf8.RuneError)) {
			panic(Errorf(spanOf(i, i+1), "the shader is not valid UTF-8"))
		}
	}
}

// A byteSet says which bytes belong to it.
type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for _, b := range []byte(members) {
		set[b] = true
	}
	return set
}

var (
	isBlank    = setOf(" \t\n\v\f\r")
	isDigit    = setOf("0123456789")
	isHexDigit = setOf("0123456789abcdefABCDEF")
	isWordByte = setOf("0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
)

// skip is the offset of the first byte from i on that is not in the set.
func (set *byteSet) skip(src string, i int) int {
	for uint(i) < uint(len(src)) && set[src[i]] {
		i++
	}
	return i
}

// at is the byte at an offset, or 0 past the end of the source.
func (l *lexer) at(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

func (l *lexer) comment(start, end int) int {
	l.comments = append(l.comments, spanOf(start, end))
	return end
}

func (l *lexer) emit(kind TokenKind, start, end int) int {
	l.tokens = append(l.tokens, Token{Kind: kind, Span: spanOf(start, end)})
	return end
}

func (l *lexer) run(memory *Memory) {
	src := l.src
	checkEncoding(src)
	l.hasRareBreaks = slices.ContainsFunc(rareLineBreaks, func(mark string) bool { return strings.Contains(src, mark) })
	// Real shaders have a new name in about every 40 bytes, and long ones have fewer.
	l.slots = memory.slots.Make(1 << bits.Len(uint(min(len(src)/16+32, 1023))))
	for i := isBlank.skip(src, 0); i < len(src); i = isBlank.skip(src, i) {
		if len(l.tokens) >= MaxTokens {
			panic(Errorf(Point(int32(i)), "the shader has more than %d tokens", MaxTokens))
		}
		switch b := src[i]; {
		case isDigit[b] || b == '.' && isDigit[l.at(i+1)]:
			i = l.emit(Number, i, l.numberEnd(i))
		case isWordByte[b]:
			i = l.word(i)
		case b == ',' || b == '.':
			// These are common, and are never joined to what follows or part of a template list's discovery.
			i = l.emit(punctuation[b], i, i+1)
		case b == '/' && l.at(i+1) == '/':
			i = l.comment(i, l.lineEnd(i))
		case b == '/' && l.at(i+1) == '*':
			i = l.comment(i, l.blockCommentEnd(i))
		case punctuation[b] != EOF:
			i = l.operator(i)
		default:
			i = l.rareCharacter(i)
		}
	}
	l.emit(EOF, len(src), len(src))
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
	if l.err == nil {
		l.err = l.badCharacter(spanOf(i, i+size))
	}
	return l.emit(Invalid, i, i+size)
}

// badCharacter is the error about an Invalid token.
func (l *lexer) badCharacter(at Span) *Error {
	r, _ := utf8.DecodeRuneInString(l.src[at.Start:])
	switch {
	case r == '#' && l.isWESL:
		return Errorf(at, "a WESL file can't hold # directives: use import for #include, and @if for #if")
	case r == '?':
		return Errorf(at, "WGSL has no ?: operator: write select(if_false, if_true, condition)")
	}
	return Errorf(at, "unexpected character %#U", r)
}

// rareLineBreaks are those other than the line feed.
var rareLineBreaks = []string{"\v", "\f", "\r", "\u0085", "\u2028", "\u2029"}

func (l *lexer) lineEnd(i int) int {
	var length int
	if l.hasRareBreaks {
		length = strings.IndexFunc(l.src[i:], isLineBreak)
	} else {
		length = strings.IndexByte(l.src[i:], '\n')
	}
	if length < 0 {
		return len(l.src)
	}
	return i + length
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
	l.openComment = Errorf(spanOf(start, start+2), "this comment is never closed")
	l.err = cmp.Or(l.err, l.openComment)
	return len(l.src)
}

var wordRunes = []*unicode.RangeTable{
	unicode.L, unicode.Nl, unicode.Other_ID_Start, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue,
}

func (l *lexer) word(start int) int {
	src := l.src
	end := isWordByte.skip(src, start)
	if l.at(end) >= utf8.RuneSelf {
		end = len(src) - len(strings.TrimLeftFunc(src[end:], func(r rune) bool { return unicode.In(r, wordRunes...) }))
	}
	n := l.name(src[start:end])
	l.tokens = append(l.tokens, Token{Kind: n.token, Span: spanOf(start, end), name: n.ID})
	return end
}

// name finds or makes the one Name of a spelling.
func (l *lexer) name(text string) *Name {
	hash := hashName(text)
	if n := l.find(text, hash); n != nil {
		return n
	}
	n := l.add(text, hash)
	if keyword := keywords().find(text, hash); keyword != nil {
		n.token, n.isReserved = keyword.token, keyword.isReserved
	}
	return n
}

func (l *lexer) numberEnd(i int) int {
	inMantissa, exponentMark := &isDigit, byte('e')
	isHex := l.at(i) == '0' && l.at(i+1)|0x20 == 'x' && (isHexDigit[l.at(i+2)] || l.at(i+2) == '.' && isHexDigit[l.at(i+3)])
	if isHex {
		inMantissa, exponentMark, i = &isHexDigit, 'p', i+2
	}
	i = inMantissa.skip(l.src, i)
	isFloat, hasExponent := l.at(i) == '.', false
	if isFloat {
		i = inMantissa.skip(l.src, i+1)
	}
	if l.at(i)|0x20 == exponentMark {
		digits := i + 1
		if l.at(digits) == '+' || l.at(digits) == '-' {
			digits++
		}
		if isDigit[l.at(digits)] {
			i, isFloat, hasExponent = isDigit.skip(l.src, digits), true, true
		}
	}
	suffix := l.at(i)
	if (suffix == 'i' || suffix == 'u') && !isFloat || (suffix == 'f' || suffix == 'h') && (hasExponent || !isHex) {
		return i + 1
	}
	// Bevy's modules hold wgpu's 64-bit literals, such as 1lu. They must link, though they are not WGSL.
	if suffix == 'l' && l.isWESL && strings.IndexByte("iuf", l.at(i+1)) >= 0 {
		return i + 2
	}
	return i
}

func (l *lexer) operator(start int) int {
	kind, end := punctuation[l.src[start]], start+1
	if last := len(l.pending) - 1; kind == Greater && last >= 0 && l.pending[last].depth == l.depth {
		l.tokens[l.pending[last].token].Kind = TemplateOpen
		l.pending = l.pending[:last]
		return l.emit(TemplateClose, start, end)
	}
	if kind >= Assign {
		if pair := pairOf(kind, l.at(end)); pair != EOF {
			kind, end = pair, end+1
		}
		if kind >= Plus && kind <= ShiftRight && l.at(end) == '=' {
			l.track(Assign)
			l.emit(Compound, start, end+1)
			l.tokens[len(l.tokens)-1].Op = kind
			return end + 1
		}
	} else if l.isWESL && kind == Colon && l.at(end) == ':' {
		return l.emit(ColonColon, start, end+1)
	}
	l.track(kind)
	return l.emit(kind, start, end)
}

// pairOf is the token of two characters that starts with first, or EOF.
func pairOf(first TokenKind, second byte) TokenKind {
	switch [2]TokenKind{first, punctuation[second]} {
	case [2]TokenKind{Plus, Plus}:
		return Increment
	case [2]TokenKind{Minus, Minus}:
		return Decrement
	case [2]TokenKind{Minus, Greater}:
		return Arrow
	case [2]TokenKind{And, And}:
		return AndAnd
	case [2]TokenKind{Or, Or}:
		return OrOr
	case [2]TokenKind{Less, Less}:
		return ShiftLeft
	case [2]TokenKind{Greater, Greater}:
		return ShiftRight
	case [2]TokenKind{Less, Assign}:
		return LessEqual
	case [2]TokenKind{Greater, Assign}:
		return GreaterEqual
	case [2]TokenKind{Assign, Assign}:
		return Equal
	case [2]TokenKind{Not, Assign}:
		return NotEqual
	}
	return EOF
}

// track keeps the candidates for template lists up to date with the next token.
func (l *lexer) track(kind TokenKind) {
	switch kind {
	case Less:
		if n := len(l.tokens); n > 0 && (l.tokens[n-1].Kind == Ident || l.tokens[n-1].Kind == Var) {
			l.pending = append(l.pending, templateCandidate{n, l.depth})
		}
	case LParen, LBracket:
		l.depth++
	case RParen, RBracket, AndAnd, OrOr:
		for len(l.pending) > 0 && l.pending[len(l.pending)-1].depth >= l.depth {
			l.pending = l.pending[:len(l.pending)-1]
		}
		if kind == RParen || kind == RBracket {
			l.depth = max(l.depth-1, 0)
		}
	case RBrace:
		l.braces--
		l.hasSpareBrace = l.hasSpareBrace || l.braces < 0
	case LBrace:
		l.braces++
		fallthrough
	case Assign, Semicolon, Colon:
		l.depth, l.pending = 0, l.pending[:0]
	}
}

// isUnpaired reports whether some brace of the scanned source has no partner.
func (l *lexer) isUnpaired() bool { return l.braces != 0 || l.hasSpareBrace }

// WouldJoin reports whether two tokens might read differently with no space between them, given the last byte of
// one and the first byte of the next.
func WouldJoin(last, first byte) bool {
	inWord := func(b byte) bool { return isWordByte[b] || b >= utf8.RuneSelf }
	switch kind := punctuation[last]; {
	case inWord(first):
		return inWord(last)
	case last == '/':
		return first == '/' || first == '*'
	default:
		return pairOf(kind, first) != EOF
	}
}

// IsWordByte reports whether b is an ASCII letter, a digit or an underscore.
func IsWordByte(b byte) bool { return isWordByte[b] }
