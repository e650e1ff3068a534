package syntax

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// Parsed is the meaning of a node's text, which is worked out when it is first needed.
type Parsed struct {
	Err       *ParseError
	Tokens    []Token    // Text
	Name      string     // of the macro, loop variable or file; for a macro it may hold ##; the text of Assert and Print
	Operands  []Operand  // Assert, Print
	Macro     *Macro     // Define
	Condition *Condition // If, Elif, and the start of For
	Until     *Condition // the end of For
}

// A ParseError is an error at an offset in a directive's argument.
type ParseError struct {
	Offset  int
	Message string
}

func errorAt(offset int, format string, args ...any) *ParseError {
	return &ParseError{offset, fmt.Sprintf(format, args...)}
}

// Parse returns the node's parsed form. Two goroutines may both build it, with the same result.
func (f *File) Parse(n *Node) *Parsed {
	if p := n.parsed.Load(); p != nil {
		return p
	}
	return f.parseAfresh(n)
}

func (f *File) parseAfresh(n *Node) *Parsed {
	p := new(Parsed)
	p.Err = p.read(f, n)
	if !n.Transient {
		n.parsed.Store(p)
	}
	return p
}

func (p *Parsed) read(f *File, n *Node) *ParseError {
	arg := f.Argument(n)
	switch n.Kind {
	case Text:
		p.Tokens = Lex(make([]Token, 0, min(len(arg)/8, 32<<10)), arg)
	case If, Elif:
		p.Condition = LexCondition(arg, 0)
	case Ifdef, Ifndef, Undef:
		end := macroNameEnd(arg)
		if end == 0 {
			return errorAt(0, "%s needs a macro name", n.Kind)
		}
		if rest := SkipBlanks(arg, end); rest < len(arg) {
			return errorAt(rest, "unexpected %q: %s takes one macro name", diag.Clip(arg[rest:]), n.Kind)
		}
		p.Name = arg
	case Define:
		return p.readDefine(arg, Place{f, int(n.At)})
	case For:
		return p.readFor(arg)
	case Include:
		return p.readInclude(arg)
	case Assert:
		return p.readAssert(arg)
	case Print:
		return p.readPrint(arg)
	}
	return nil
}

// macroNameEnd returns the end of the name that starts s. It may be pasted together: ROW##I.
func macroNameEnd(s string) int {
	end := IdentifierEnd(s, 0)
	for end > 0 && strings.HasPrefix(s[end:], "##") && WordEnd(s, end+2) > end+2 {
		end = WordEnd(s, end+2)
	}
	return end
}

func (p *Parsed) readDefine(arg string, at Place) *ParseError {
	p.Macro = &Macro{Place: at}
	end, err := p.Macro.readHead(arg)
	if err != nil {
		return err
	}
	if end < len(arg) && !IsBlank(arg[end]) && !p.Macro.IsFunction {
		return errorAt(end, "expected a space between the macro's name and its value")
	}
	p.Name = p.Macro.Name
	p.Macro.setValue(arg[end:])
	return nil
}

func (p *Parsed) readFor(arg string) *ParseError {
	const form = "expected #for NAME in START..END"
	nameEnd := IdentifierEnd(arg, 0)
	in := SkipBlanks(arg, nameEnd)
	start := WordEnd(arg, in)
	if nameEnd == 0 || arg[in:start] != "in" {
		return errorAt(in, form)
	}
	from, until, ok := strings.Cut(arg[start:], "..")
	if !ok {
		return errorAt(len(arg), form)
	}
	p.Name = arg[:nameEnd]
	p.Condition = LexCondition(from, start)
	p.Until = LexCondition(until, len(arg)-len(until))
	return nil
}

func (p *Parsed) readInclude(arg string) *ParseError {
	end := len(arg)
	switch {
	case arg == "":
	case arg[0] == '"' || arg[0] == '<':
		closer := byte('"')
		if arg[0] == '<' {
			closer = '>'
		}
		if end = IndexFrom(arg, 1, closer) + 1; end > len(arg) {
			return errorAt(0, "the file name has no closing %c", closer)
		}
		p.Name = arg[1 : end-1]
	default:
		p.Name = strings.Fields(arg + " .")[0]
		end = min(len(p.Name), len(arg))
	}
	if p.Name == "" {
		return errorAt(0, `#include needs a file name, as in #include "common.wgsl"`)
	}
	if rest := SkipBlanks(arg, end); rest < len(arg) {
		return errorAt(rest, "unexpected %q after the file name", diag.Clip(arg[rest:]))
	}
	return nil
}
