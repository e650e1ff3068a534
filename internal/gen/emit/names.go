package emit

import (
	"strconv"
	"strings"
	"unicode"
)

// Words splits a name at everything but letters and digits. With ascii, other letters count as breaks.
func Words(name string, ascii bool) []string {
	return strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) || ascii && r > unicode.MaxASCII
	})
}

// camel joins the words of a name: OP_ADD gives OpAdd, and Q4_0 gives Q4_0, so as to differ from Q40.
func camel(name string, ascii bool) string {
	var out []rune
	for _, word := range Words(name, ascii) {
		if word == strings.ToUpper(word) {
			word = strings.ToLower(word)
		}
		runes := []rune(word)
		if len(out) > 0 && unicode.IsDigit(out[len(out)-1]) && unicode.IsDigit(runes[0]) {
			out = append(out, '_')
		}
		runes[0] = unicode.ToUpper(runes[0])
		out = append(out, runes...)
	}
	return string(out)
}

// exported returns a name that starts with a capital.
func exported(name string, ascii bool) string {
	name = camel(name, ascii)
	if name == "" || !unicode.IsUpper([]rune(name)[0]) {
		return "X" + name
	}
	return name
}

func unexported(name string) string {
	runes := []rune(name)
	runes[0] = unicode.ToLower(runes[0])
	return string(runes)
}

// snake keeps a name's case, and makes it an ASCII identifier.
func snake(name string) string {
	name = strings.Join(Words(name, true), "_")
	if name == "" || unicode.IsDigit(rune(name[0])) {
		return "x" + name
	}
	return name
}

func lowerSnake(name string) string { return strings.ToLower(snake(name)) }

// A Scope hands out names that differ.
type Scope map[string]int

// scopeOf returns a scope in which the given names are taken.
func scopeOf(names ...string) Scope {
	s := Scope{}
	for _, name := range names {
		s[name] = 1
	}
	return s
}

// Claim returns the name, with a number after it if it is taken.
func (s Scope) Claim(name string) string {
	unique := name
	for s[unique] > 0 {
		s[name]++
		unique = strings.TrimSuffix(name, "_") + "_" + strconv.Itoa(s[name])
	}
	s[unique] = 1
	return unique
}

// claimAll claims the spelling of each of a template's names. Those that are spelled as they stand go first:
// otherwise Δt or _t would take the name t, and a program that set t would set the wrong member.
func (s Scope) claimAll(names []string, spell func(string) string) []string {
	claimed := make([]string, len(names))
	for _, isUnchanged := range []bool{true, false} {
		for i, name := range names {
			if spelled := spell(name); (spelled == name) == isUnchanged {
				claimed[i] = s.Claim(spelled)
			}
		}
	}
	return claimed
}

// comment makes a user's text safe inside a comment of any of the languages.
func comment(text string) string {
	text = strconv.Quote(text)
	return strings.NewReplacer("*/", "* /", "/*", "/ *", "??", "? ?", `\\`, "/").Replace(text[1 : len(text)-1])
}
