package template

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token is an identifier, or a ## with the blanks around it. Nothing else in a text can change.
type token struct {
	start, end uint32
	hash       uint32 // 0 for ##
}

func (t token) isPaste() bool { return t.hash == 0 }

// A name's hash is FNV-1a, which lex computes as it reads. The random start keeps collisions by chance.
const (
	hashPrime = 16777619
	hashIsSet = 1 << 31
)

var hashStart = rand.Uint32()

func hashName(name string) uint32 {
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

func isBlank(c byte) bool { return classes[c] == classBlank }
func isDigit(c byte) bool { return classes[c] == classDigit }
func inWord(c byte) bool  { return classes[c] >= classWide }

// mostTokens returns a close bound on the tokens in a long text, whose list is too large to grow by steps.
func mostTokens(s string) int {
	n := 0
	for i := 0; i < len(s); i++ {
		if end := wordEnd(s, i); end > i {
			n, i = n+1, end-1
		}
	}
	return n + strings.Count(s, "##")
}

// lex appends the tokens of s.
func lex(tokens []token, s string) []token {
	if len(s) > 256<<10 {
		tokens = slices.Grow(tokens, mostTokens(s))
	}
	first := len(tokens)               // earlier tokens belong to another text
	commentsStart, commentsEnd := 0, 0 // the latest run of comments and blanks
	codeEnd := func(i int) int {
		if i = trimmedEnd(s, i); i <= commentsEnd {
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
				end = wordEnd(s, end)
				hash = hashName(s[i:end])
			}
			if end > i {
				tokens = append(tokens, token{uint32(i), uint32(end), hash})
			}
			i = max(end, i+1)
		case classDigit:
			i = numberEnd(s, i)
		case classSlash:
			end := commentEnd(s, i)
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
				start = max(start, int(tokens[n-1].end))
			}
			i = skipTrivia(s, i+2)
			tokens = append(tokens, token{start: uint32(start), end: uint32(i)})
		default:
			for i++; i < len(s) && classes[s[i]] <= classBlank; {
				i++
			}
		}
	}
	return tokens
}

// wordEnd returns the end of the run of identifier characters at i.
func wordEnd(s string, i int) int {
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

// identifierEnd returns the end of the identifier at i, or i if there is none.
func identifierEnd(s string, i int) int {
	if i < len(s) && isDigit(s[i]) {
		return i
	}
	return wordEnd(s, i)
}

// IsIdentifier reports whether s could name a macro.
func IsIdentifier(s string) bool { return s != "" && identifierEnd(s, 0) == len(s) }

// numberEnd returns the end of the number at i, with its fraction, exponent and suffix.
func numberEnd(s string, i int) int {
	exponent := byte('e')
	if i+1 < len(s) && s[i+1]|0x20 == 'x' {
		exponent = 'p'
	}
	i = wordEnd(s, i)
	if i < len(s) && s[i] == '.' && !strings.HasPrefix(s[i:], "..") {
		i = wordEnd(s, i+1)
	}
	if i+1 < len(s) && s[i-1]|0x20 == exponent && (s[i] == '+' || s[i] == '-') && isDigit(s[i+1]) {
		i = wordEnd(s, i+1)
	}
	return i
}

func lineEnd(s string, i int) int { return indexFrom(s, i, '\n') }

// indexFrom returns the first c at or after i, or len(s).
func indexFrom(s string, i int, c byte) int {
	if n := strings.IndexByte(s[i:], c); n >= 0 {
		return i + n
	}
	return len(s)
}

// commentEnd returns the end of the comment at i, or i if there is none.
func commentEnd(s string, i int) int {
	if i+1 < len(s) && s[i] == '/' {
		switch s[i+1] {
		case '/':
			return lineEnd(s, i)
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

func skipBlanks(s string, i int) int {
	for i < len(s) && isBlank(s[i]) {
		i++
	}
	return i
}

// skipTrivia skips blanks and comments.
func skipTrivia(s string, i int) int {
	for {
		i = skipBlanks(s, i)
		end := commentEnd(s, i)
		if end == i {
			return i
		}
		i = end
	}
}

// trimmedEnd returns the length of s[:i] without its trailing blanks.
func trimmedEnd(s string, i int) int {
	for i > 0 && isBlank(s[i-1]) {
		i--
	}
	return i
}

// blankComments overwrites comments with spaces, so offsets keep their meaning.
func blankComments(s string) string {
	var blanked []byte
	for i := indexFrom(s, 0, '/'); i < len(s); i = indexFrom(s, i, '/') {
		end := commentEnd(s, i)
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

// splitArguments appends the arguments of the list that opens at s[open], and returns its end.
// As in C, only parentheses protect a comma. The end is -1 if the list is not closed.
func splitArguments(args []string, s string, open int) (_ []string, end int) {
	depth, start := 0, open+1
	for i := open; i < len(s); i++ {
		switch s[i] {
		case '/':
			i = max(i, commentEnd(s, i)-1)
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
