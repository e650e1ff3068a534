package template

import (
	"fmt"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// Macro is one definition. It never changes once it is built.
type Macro struct {
	Name  string
	Value string
	Place Place // its directive or declaration; Place.File is nil for a caller's macro

	hash       uint32
	function   bool
	variadic   bool
	pastedName bool
	parameters map[string]int
	tokens     []token
	condition  atomic.Pointer[condition]
}

const variadicName = "__VA_ARGS__"

// parseDefine reads NAME, NAME=VALUE or NAME(a, b)=VALUE.
func (m *Macro) parseDefine(define string) error {
	head, value, _ := strings.Cut(define, "=")
	head = strings.TrimSpace(head)
	end, err := m.readHead(head)
	switch {
	case err != nil:
	case end < len(head) || m.pastedName:
		err = faultf(0, "expected NAME or NAME=VALUE")
	case value == "":
	case isDigit(value[0]) && numberEnd(value, 0) == len(value):
		m.Value = value
	case strings.Contains(value, "/*") && !strings.HasSuffix(blankComments(value+"\n;"), ";"):
		err = faultf(0, "its comment is never closed")
	case !utf8.ValidString(value) || strings.IndexByte(value, 0) >= 0:
		err = faultf(0, "its value is not UTF-8 text")
	default:
		m.setValue(blankComments(value))
	}
	if err != nil {
		return fmt.Errorf("cannot define %q: %s", diag.Clip(define), err.message)
	}
	return nil
}

// readHead reads the name and any parameters at the start of s, and returns their end.
func (m *Macro) readHead(s string) (int, *fault) {
	end := macroNameEnd(s)
	m.Name, m.hash, m.pastedName = s[:end], hashName(s[:end]), strings.IndexByte(s[:end], '#') >= 0
	if end == 0 {
		return 0, faultf(0, "expected a macro name")
	}
	if m.Name == "defined" {
		return 0, faultf(0, `"defined" cannot be a macro's name`)
	}
	if end == len(s) || s[end] != '(' {
		return end, nil
	}
	names, listEnd := splitArguments(nil, s, end)
	if listEnd < 0 {
		return 0, faultf(end, "the parameter list has no closing )")
	}
	m.function, m.parameters = true, map[string]int{}
	for i, name := range names {
		switch name = strings.TrimSpace(name); {
		case name == "" && len(names) == 1:
			continue
		case name == "..." && i == len(names)-1:
			name, m.variadic = variadicName, true
		case !IsIdentifier(name):
			return 0, faultf(end, "%q is not a parameter name (a value in parentheses needs a space before it)", diag.Clip(name))
		}
		if _, twice := m.parameters[name]; twice {
			return 0, faultf(end, "parameter %s is named twice", name)
		}
		m.parameters[name] = i
	}
	return listEnd, nil
}

// setValue takes a value that holds no comments.
func (m *Macro) setValue(value string) {
	if value = strings.TrimSpace(value); strings.IndexByte(value, '\n') >= 0 {
		lines := strings.Split(value, "\n")
		for i, line := range lines {
			lines[i] = line[:trimmedEnd(line, len(line))]
		}
		value = strings.Join(lines, "\n")
	}
	m.Value, m.tokens = value, lex(nil, value)
}

// renamed returns a copy of m with another name and value.
func (m *Macro) renamed(name, value string) *Macro {
	c := &Macro{
		Name: name, Place: m.Place, hash: hashName(name),
		function: m.function, variadic: m.variadic, parameters: m.parameters,
	}
	c.setValue(value)
	return c
}

// pastes reports whether the value has a ## next to the given parameter.
func (m *Macro) pastes(parameter int) bool {
	is := func(tok token) bool {
		i, ok := m.parameters[m.Value[tok.start:tok.end]]
		return ok && i == parameter
	}
	for i := 1; i < len(m.tokens); i++ {
		left, right := m.tokens[i-1], m.tokens[i]
		if left.end == right.start && (is(left) || is(right)) {
			return true
		}
	}
	return false
}

// Head returns the name, with the parameter list of a function-like macro.
func (m *Macro) Head() string {
	if !m.function {
		return m.Name
	}
	names := make([]string, len(m.parameters))
	for name, i := range m.parameters {
		names[i] = name
	}
	if m.variadic {
		names[len(names)-1] = "..."
	}
	return m.Name + "(" + strings.Join(names, ",") + ")"
}

// String returns the macro as -D takes it.
func (m *Macro) String() string {
	if m.Value == "" {
		return m.Head()
	}
	return m.Head() + "=" + m.Value
}

// A symbol is a name that is or was a macro in one expansion.
type symbol struct {
	name    string
	macro   *Macro // nil when undefined
	hash    uint32
	next    int32 // in the same bucket
	fixed   bool  // the caller's, which #define and #undef leave alone
	active  bool  // being expanded
	hoisted bool  // a keyword that starts a WGSL directive
}

// A table holds the symbols of one expansion. Tokens carry their hashes and most buckets are
// empty, so an identifier that is no macro costs one load. A Go map would hash it again.
type table struct {
	buckets []int32  // indexes into symbols; 0 is none
	symbols []symbol // the first is unused
}

const minBuckets = 2048

// residents are in every table. The one with no name makes a ##, whose hash is 0, a candidate too.
var residents = [...]string{"", "enable", "requires", "diagnostic"}

func (t *table) reset() {
	const kept = 1 + len(residents)
	if len(t.buckets) != minBuckets {
		*t = table{buckets: make([]int32, minBuckets), symbols: make([]symbol, 1, 64)}
		t.add("", 0)
		for _, keyword := range residents[1:] {
			t.add(keyword, hashName(keyword)).hoisted = true
		}
	}
	for i := len(t.symbols) - 1; i >= kept; i-- {
		t.buckets[t.symbols[i].hash%minBuckets] = t.symbols[i].next
	}
	t.symbols = t.symbols[:kept]
	for i := range t.symbols {
		s := &t.symbols[i]
		if s.macro != nil || s.fixed {
			s.macro, s.fixed, s.active = nil, false, false
		}
	}
}

// find returns the symbol, or nil. The pointer is good until the next add.
func (t *table) find(name string, hash uint32) *symbol {
	for i := t.buckets[hash&uint32(len(t.buckets)-1)]; i != 0; {
		s := &t.symbols[i]
		if s.hash == hash && s.name == name {
			return s
		}
		i = s.next
	}
	return nil
}

// add returns the symbol, which is new if need be.
func (t *table) add(name string, hash uint32) *symbol {
	if s := t.find(name, hash); s != nil {
		return s
	}
	last := len(t.symbols)
	t.symbols = append(t.symbols, symbol{})
	t.symbols[last].name, t.symbols[last].hash = name, hash
	first := last
	if len(t.symbols) > len(t.buckets)/4 {
		t.buckets, first = make([]int32, 4*len(t.buckets)), 1
	}
	for i := first; i <= last; i++ {
		bucket := &t.buckets[t.symbols[i].hash&uint32(len(t.buckets)-1)]
		t.symbols[i].next, *bucket = *bucket, int32(i)
	}
	return &t.symbols[last]
}
