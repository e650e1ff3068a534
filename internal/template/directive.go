package template

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// parsed is what a node holds once an expansion has reached it.
type parsed struct {
	fault     *fault
	tokens    []token    // Text
	name      string     // of the macro, loop variable or file; for a macro it may hold ##
	macro     *Macro     // Define
	condition *condition // If, Elif, and the start of For
	until     *condition // the end of For
}

// A fault is an error at an offset in a directive's argument.
type fault struct {
	offset  int
	message string
}

func faultf(offset int, format string, args ...any) *fault {
	return &fault{offset, fmt.Sprintf(format, args...)}
}

// parse returns the node's parsed form. Two goroutines may both build it, with the same result.
func (f *File) parse(n *node) *parsed {
	if p := n.parsed.Load(); p != nil {
		return p
	}
	return f.parseAfresh(n)
}

func (f *File) parseAfresh(n *node) *parsed {
	p := new(parsed)
	p.fault = p.read(f, n)
	if !n.transient {
		n.parsed.Store(p)
	}
	return p
}

func (p *parsed) read(f *File, n *node) *fault {
	arg := f.argument(n)
	switch n.kind {
	case Text:
		p.tokens = lex(make([]token, 0, min(len(arg)/8, 32<<10)), arg)
	case If, Elif:
		p.condition = lexCondition(arg, 0)
	case Ifdef, Ifndef, Undef:
		end := macroNameEnd(arg)
		if end == 0 {
			return faultf(0, "%s needs a macro name", n.kind)
		}
		if rest := skipBlanks(arg, end); rest < len(arg) {
			return faultf(rest, "unexpected %q: %s takes one macro name", diag.Clip(arg[rest:]), n.kind)
		}
		p.name = arg
	case Define:
		return p.readDefine(arg, Place{f, int(n.at)})
	case For:
		return p.readFor(arg)
	case Include:
		return p.readInclude(arg)
	}
	return nil
}

// macroNameEnd returns the end of the name that starts s. It may be pasted together: ROW##I.
func macroNameEnd(s string) int {
	end := identifierEnd(s, 0)
	for end > 0 && strings.HasPrefix(s[end:], "##") && wordEnd(s, end+2) > end+2 {
		end = wordEnd(s, end+2)
	}
	return end
}

func (p *parsed) readDefine(arg string, at Place) *fault {
	p.macro = &Macro{Place: at}
	end, err := p.macro.readHead(arg)
	if err != nil {
		return err
	}
	if end < len(arg) && !isBlank(arg[end]) && !p.macro.function {
		return faultf(end, "expected a space between the macro's name and its value")
	}
	p.name = p.macro.Name
	p.macro.setValue(arg[end:])
	return nil
}

func (p *parsed) readFor(arg string) *fault {
	const form = "expected #for NAME in START..END"
	nameEnd := identifierEnd(arg, 0)
	in := skipBlanks(arg, nameEnd)
	start := wordEnd(arg, in)
	if nameEnd == 0 || arg[in:start] != "in" {
		return faultf(in, form)
	}
	from, until, ok := strings.Cut(arg[start:], "..")
	if !ok {
		return faultf(len(arg), form)
	}
	p.name = arg[:nameEnd]
	p.condition = lexCondition(from, start)
	p.until = lexCondition(until, len(arg)-len(until))
	return nil
}

func (p *parsed) readInclude(arg string) *fault {
	end := len(arg)
	switch {
	case arg == "":
	case arg[0] == '"' || arg[0] == '<':
		closer := byte('"')
		if arg[0] == '<' {
			closer = '>'
		}
		if end = indexFrom(arg, 1, closer) + 1; end > len(arg) {
			return faultf(0, "the file name has no closing %c", closer)
		}
		p.name = arg[1 : end-1]
	default:
		p.name = strings.Fields(arg + " .")[0]
		end = min(len(p.name), len(arg))
	}
	if p.name == "" {
		return faultf(0, `#include needs a file name, as in #include "common.wgsl"`)
	}
	if rest := skipBlanks(arg, end); rest < len(arg) {
		return faultf(rest, "unexpected %q after the file name", diag.Clip(arg[rest:]))
	}
	return nil
}
