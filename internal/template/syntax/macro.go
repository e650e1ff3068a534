package syntax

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

	Hash          uint32
	IsFunction    bool
	IsVariadic    bool
	HasPastedName bool
	Parameters    map[string]int
	Tokens        []Token
	Condition     atomic.Pointer[Condition]
}

const variadicName = "__VA_ARGS__"

// ParseDefine reads NAME, NAME=VALUE or NAME(a, b)=VALUE.
func (m *Macro) ParseDefine(define string) error {
	head, value, _ := strings.Cut(define, "=")
	head = strings.TrimSpace(head)
	end, err := m.readHead(head)
	switch {
	case err != nil:
	case end < len(head) || m.HasPastedName:
		err = errorAt(0, "expected NAME or NAME=VALUE")
	case value == "":
	case IsDigit(value[0]) && NumberEnd(value, 0) == len(value):
		m.Value = value
	case strings.Contains(value, "/*") && !strings.HasSuffix(BlankComments(value+"\n;"), ";"):
		err = errorAt(0, "its comment is never closed")
	case !utf8.ValidString(value) || strings.IndexByte(value, 0) >= 0:
		err = errorAt(0, "its value is not UTF-8 text")
	default:
		m.setValue(BlankComments(value))
	}
	if err != nil {
		return fmt.Errorf("cannot define %q: %s", diag.Clip(define), err.Message)
	}
	return nil
}

// readHead reads the name and any parameters at the start of s, and returns their end.
func (m *Macro) readHead(s string) (int, *ParseError) {
	end := macroNameEnd(s)
	m.Name, m.Hash, m.HasPastedName = s[:end], HashName(s[:end]), strings.IndexByte(s[:end], '#') >= 0
	if end == 0 {
		return 0, errorAt(0, "expected a macro name")
	}
	if m.Name == "defined" {
		return 0, errorAt(0, `"defined" cannot be a macro's name`)
	}
	if end == len(s) || s[end] != '(' {
		return end, nil
	}
	names, listEnd := SplitArguments(nil, s, end)
	if listEnd < 0 {
		return 0, errorAt(end, "the parameter list has no closing )")
	}
	m.IsFunction, m.Parameters = true, map[string]int{}
	for i, name := range names {
		switch name = strings.TrimSpace(name); {
		case name == "" && len(names) == 1:
			continue
		case name == "..." && i == len(names)-1:
			name, m.IsVariadic = variadicName, true
		case !IsIdentifier(name):
			return 0, errorAt(end, "%q is not a parameter name (a value in parentheses needs a space before it)", diag.Clip(name))
		}
		if _, twice := m.Parameters[name]; twice {
			return 0, errorAt(end, "parameter %s is named twice", name)
		}
		m.Parameters[name] = i
	}
	return listEnd, nil
}

// setValue takes a value that holds no comments.
func (m *Macro) setValue(value string) {
	if value = strings.TrimSpace(value); strings.IndexByte(value, '\n') >= 0 {
		lines := strings.Split(value, "\n")
		for i, line := range lines {
			lines[i] = line[:TrimmedEnd(line, len(line))]
		}
		value = strings.Join(lines, "\n")
	}
	m.Value, m.Tokens = value, Lex(nil, value)
}

// Renamed returns a copy of m with another name and value.
func (m *Macro) Renamed(name, value string) *Macro {
	c := &Macro{
		Name: name, Place: m.Place, Hash: HashName(name),
		IsFunction: m.IsFunction, IsVariadic: m.IsVariadic, Parameters: m.Parameters,
	}
	c.setValue(value)
	return c
}

// Pastes reports whether the value has a ## next to the given parameter.
func (m *Macro) Pastes(parameter int) bool {
	is := func(tok Token) bool {
		i, ok := m.Parameters[m.Value[tok.Start:tok.End]]
		return ok && i == parameter
	}
	for i := 1; i < len(m.Tokens); i++ {
		left, right := m.Tokens[i-1], m.Tokens[i]
		if left.End == right.Start && (is(left) || is(right)) {
			return true
		}
	}
	return false
}

// Head returns the name, with the parameter list of a function-like macro.
func (m *Macro) Head() string {
	if !m.IsFunction {
		return m.Name
	}
	names := make([]string, len(m.Parameters))
	for name, i := range m.Parameters {
		names[i] = name
	}
	if m.IsVariadic {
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
