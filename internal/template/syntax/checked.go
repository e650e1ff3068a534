package syntax

import (
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/wgsl/instrument/marker"
	wgsl "github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// Operand is an expression of an #assert or a #print.
type Operand struct {
	Offset int // in the directive's argument
	Text   string
}

func (p *Parsed) readAssert(arg string) *ParseError {
	if arg == "" {
		return errorAt(0, "#assert needs a condition, as in #assert i < count")
	}
	if err := p.readOperands(arg, 0); err != nil {
		return err
	}
	if len(p.Operands) > 1 {
		return errorAt(p.Operands[1].Offset, "#assert takes one condition: use #print to show values")
	}
	p.Name = strings.Join(strings.Fields(p.Operands[0].Text), " ")
	return nil
}

func (p *Parsed) readPrint(arg string) *ParseError {
	quoted, err := strconv.QuotedPrefix(arg)
	if err != nil || arg[0] != '"' {
		return errorAt(0, `#print needs a format in double quotes, with the escapes of Go, as in #print "row {}", row`)
	}
	p.Name, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it.
	pieces, err := marker.Pieces(p.Name)
	if err != nil {
		return errorAt(0, "%v", err)
	}
	if rest := SkipBlanks(arg, len(quoted)); rest < len(arg) {
		if arg[rest] != ',' {
			return errorAt(rest, "unexpected %q after the format: a comma comes before each value", diag.Clip(arg[rest:]))
		}
		if err := p.readOperands(arg, rest+1); err != nil {
			return err
		}
	}
	if places := len(pieces) - 1; places != len(p.Operands) {
		return errorAt(0, "the format has %d {}, and %s to show", places, diag.Count(len(p.Operands), "value"))
	}
	return nil
}

// readOperands splits arg, from an offset on, as WGSL does the arguments of a call.
func (p *Parsed) readOperands(arg string, from int) *ParseError {
	tokens, _, _ := wgsl.Scan(arg[from:]) // What is no token of WGSL may yet be part of a macro.
	if tokens == nil {
		return errorAt(from, "the line is too long")
	}
	depth, first := 0, 0
	for i, t := range tokens {
		at := from + int(t.Start)
		switch t.Kind {
		case wgsl.LParen, wgsl.LBracket, wgsl.TemplateOpen:
			depth++
		case wgsl.RParen, wgsl.RBracket, wgsl.TemplateClose:
			depth--
		case wgsl.Semicolon, wgsl.LBrace, wgsl.RBrace:
			return errorAt(at, "unexpected %q: the directive takes expressions, and ends with its line", t.Kind)
		}
		switch {
		case depth < 0 || depth > 0 && t.Kind == wgsl.EOF:
			return errorAt(at, "the brackets don't pair up")
		case depth > 0 || t.Kind != wgsl.Comma && t.Kind != wgsl.EOF:
		case i == first:
			return errorAt(at, "expected an expression")
		default:
			start := from + int(tokens[first].Start)
			p.Operands, first = append(p.Operands, Operand{start, arg[start : from+int(tokens[i-1].End)]}), i+1
		}
	}
	return nil
}

// formatLength is the length of the quoted format that starts the argument of a #print, or 0.
func formatLength(kind Kind, arg string) int {
	if kind != Print || !strings.HasPrefix(arg, `"`) {
		return 0
	}
	quoted, _ := strconv.QuotedPrefix(arg) // It is empty after an error.
	return len(quoted)
}
