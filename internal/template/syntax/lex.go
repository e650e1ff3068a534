package syntax

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Token is an identifier, or a ## with the blanks around it. Nothing else in a text can change.
type Token struct {
	Start, End uint32
	Hash       uint32 // 0 for ##
}

// IsPaste reports whether the token is a ##.
func (t Token) IsPaste() bool { return t.Hash == 0 }

// A name's hash is FNV-1a, which Lex computes as it reads. It starts from a random value, so that no
// template can be written to make its names collide.
const (
	hashPrime = 16777619
	hashIsSet = 1 << 31
)

var hashStart = rand.Uint32()

// HashName returns the hash that Lex gives an identifier. It is never 0.
func HashName(name string) uint32 {
	hash := hashStart
	for i := range len(name) {
		hash = (hash ^ uint32(name[i])) * hashPrime
	}
	return finishHash(hash)
}

// finishHash brings the well-mixed high bits down, to where buckets are chosen.
func finishHash(hash uint32) uint32 { return hash ^ hash>>15 | hashIsSet }

type class uint8

const (
	classOther class = iota
	classBlank
	classSlash
	classHash
	classWide // part of a multi-byte character
	classDigit
	classLetter
)

var classes = func() (table [256]class) {
	for c := range table {
		switch {
		case c >= utf8.RuneSelf:
			table[c] = classWide
		case c == '_', 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
			table[c] = classLetter
		case '0' <= c && c <= '9':
			table[c] = classDigit
		case c == ' ', '\t' <= c && c <= '\r':
			table[c] = classBlank
		case c == '/':
			table[c] = classSlash
		case c == '#':
			table[c] = classHash
		}
	}
	return table
}()

// IsBlank reports whether c is a space, a tab or a line end.
func IsBlank(c byte) bool { return classes[c] == classBlank }

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return classes[c] == classDigit }

// InWord reports whether c can be a byte of an identifier or a number.
func InWord(c byte) bool { return classes[c] >= classWide }

// mostTokens returns a close bound on the tokens in a long text, whose list is too large to grow by steps.
func mostTokens(s string) int {
	n := 0
	for i := 0; i < len(s); i++ {
		if end := WordEnd(s, i); end > i {
			n, i = n+1, end-1
		}
	}
	return n + strings.Count(s, "##")
}

// Lex appends the tokens of s.
func Lex(tokens []Token, s string) []Token {
	if len(s) > 256<<10 {
		tokens = slices.Grow(tokens, mostTokens(s))
	}
	first := len(tokens)               // Earlier tokens belong to another text.
	commentsStart, commentsEnd := 0, 0 // the latest run of comments and blanks
	codeEnd := func(i int) int {
		if i = TrimmedEnd(s, i); i <= commentsEnd {
			return commentsStart
		}
		return i
	}
	for i := 0; i < len(s); {
		switch classes[s[i]] {
		case classLetter, classWide:
			end, hash := i, hashStart
			for ; end < len(s) && classes[s[end]] > classWide; end++ {
				hash = (hash ^ uint32(s[end])) * hashPrime
			}
			if hash = finishHash(hash); end < len(s) && classes[s[end]] == classWide {
				end = WordEnd(s, end)
				hash = HashName(s[i:end])
			}
			if end > i {
				tokens = append(tokens, Token{uint32(i), uint32(end), hash})
			}
			i = max(end, i+1)
		case classDigit:
			i = NumberEnd(s, i)
		case classSlash:
			end := CommentEnd(s, i)
			if end > i {
				commentsStart, commentsEnd = codeEnd(i), end
			}
			i = max(end, i+1)
		case classHash:
			if !strings.HasPrefix(s[i:], "##") {
				i++
				continue
			}
			start := codeEnd(i)
			if n := len(tokens); n > first {
				start = max(start, int(tokens[n-1].End))
			}
			i = SkipTrivia(s, i+2)
			tokens = append(tokens, Token{Start: uint32(start), End: uint32(i)})
		default:
			for i++; i < len(s) && classes[s[i]] <= classBlank; {
				i++
			}
		}
	}
	return tokens
}

// WordEnd returns the end of the run of identifier characters at i.
func WordEnd(s string, i int) int {
	for i < len(s) {
		switch c := classes[s[i]]; {
		case c > classWide:
			i++
		case c < classWide:
			return i
		default:
			r, size := utf8.DecodeRuneInString(s[i:])
			if !unicode.In(r, unicode.L, unicode.Nl, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc,
				unicode.Other_ID_Start, unicode.Other_ID_Continue) {
				return i
			}
			i += size
		}
	}
	return i
}

// IdentifierEnd returns the end of the identifier at i, or i if there is none.
func IdentifierEnd(s string, i int) int {
	if i < len(s) && IsDigit(s[i]) {
		return i
	}
	return WordEnd(s, i)
}

// IsIdentifier reports whether s could name a macro.
func IsIdentifier(s string) bool { return s != "" && IdentifierEnd(s, 0) == len(s) }

// NumberEnd returns the end of the number at i, with its fraction, exponent and suffix.
func NumberEnd(s string, i int) int {
	exponent := byte('e')
	if i+1 < len(s) && s[i+1]|0x20 == 'x' {
		exponent = 'p'
	}
	i = WordEnd(s, i)
	if i < len(s) && s[i] == '.' && !strings.HasPrefix(s[i:], "..") {
		i = WordEnd(s, i+1)
	}
	if i+1 < len(s) && s[i-1]|0x20 == exponent && (s[i] == '+' || s[i] == '-') && IsDigit(s[i+1]) {
		i = WordEnd(s, i+1)
	}
	return i
}

// LineEnd returns the first line end at or after i, or len(s).
func LineEnd(s string, i int) int { return IndexFrom(s, i, '\n') }

// IndexFrom returns the first c at or after i, or len(s).
func IndexFrom(s string, i int, c byte) int {
	if n := strings.IndexByte(s[i:], c); n >= 0 {
		return i + n
	}
	return len(s)
}

// CommentEnd returns the end of the comment at i, or i if there is none.
func CommentEnd(s string, i int) int {
	if i+1 < len(s) && s[i] == '/' {
		switch s[i+1] {
		case '/':
			return LineEnd(s, i)
		case '*':
			end, _ := blockCommentEnd(s, i)
			return end
		}
	}
	return i
}

func blockCommentEnd(s string, i int) (end int, closed bool) {
	for depth := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			if depth--; depth == 0 {
				return i + 2, true
			}
			i++
		}
	}
	return len(s), false
}

// SkipBlanks returns the first offset at or after i that holds no blank.
func SkipBlanks(s string, i int) int {
	for i < len(s) && IsBlank(s[i]) {
		i++
	}
	return i
}

// SkipTrivia skips blanks and comments.
func SkipTrivia(s string, i int) int {
	for {
		i = SkipBlanks(s, i)
		end := CommentEnd(s, i)
		if end == i {
			return i
		}
		i = end
	}
}

// TrimmedEnd returns the length of s[:i] without its trailing blanks.
func TrimmedEnd(s string, i int) int {
	for i > 0 && IsBlank(s[i-1]) {
		i--
	}
	return i
}

// BlankComments overwrites comments with spaces, so offsets keep their meaning.
func BlankComments(s string) string {
	var blanked []byte
	for i := IndexFrom(s, 0, '/'); i < len(s); i = IndexFrom(s, i, '/') {
		end := CommentEnd(s, i)
		if end == i {
			i++
			continue
		}
		if blanked == nil {
			blanked = []byte(s)
		}
		for ; i < end; i++ {
			blanked[i] = ' '
		}
	}
	if blanked == nil {
		return s
	}
	return string(blanked)
}

// SplitArguments appends the arguments of the list that opens at s[open], and returns its end.
// As in C, only parentheses protect a comma. The end is -1 if the list is not closed.
func SplitArguments(args []string, s string, open int) (_ []string, end int) {
	depth, start := 0, open+1
	for i := open; i < len(s); i++ {
		switch s[i] {
		case '/':
			i = max(i, CommentEnd(s, i)-1)
		case '(':
			depth++
		case ',':
			if depth == 1 {
				args = append(args, s[start:i])
				start = i + 1
			}
		case ')':
			if depth--; depth == 0 {
				return append(args, s[start:i]), i + 1
			}
		}
	}
	return args, -1
}

// ArgumentsAt returns the ( that follows offset i, or -1.
func ArgumentsAt(text string, i int) int {
	if i = SkipTrivia(text, i); i < len(text) && text[i] == '(' {
		return i
	}
	return -1
}
