package format

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/template/syntax"
	wgsl "github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

type frameKind uint8

const (
	block     frameKind = iota // the file, or braces around statements
	members                    // the braces of a struct
	list                       // parentheses, square brackets, or the braces of an import
	arguments                  // a template list
)

// A frame is a bracket that is open. It never changes, so a branch can go back to it.
type frame struct {
	outer  *frame
	depth  int
	kind   frameKind
	closer wgsl.TokenKind
	// indent is that of the lines inside. The closer's is one less.
	indent int
	// oneLine marks braces that stay on the line where they open.
	oneLine bool
	// qualifies marks the brackets of an attribute or of var, whose end is not the end of an operand.
	qualifies bool
	// afterColon marks the template list of a declared type, which an = may follow.
	afterColon bool
}

// A context is all that the layout of a token depends on, besides the source.
type context struct {
	frame *frame
	// last and beforeLast are the two latest tokens.
	last, beforeLast role
}

// A branching is an #if that has not ended. Each branch starts from the context before it, and what
// follows the #endif goes on from the end of the first.
type branching struct {
	before     context
	afterFirst *context
}

type printer struct {
	context
	file       *syntax.File
	items      []item
	lines      lines
	branchings []branching
}

func (p *printer) print(i int) {
	switch it := &p.items[i]; it.kind {
	case directive:
		p.startLine(i, 0)
		p.write(tidyDirective(it))
		p.branch(it.directive)
	case comment:
		p.printComment(i)
	default:
		p.printToken(i)
	}
}

func (p *printer) line() *line { return &p.lines[len(p.lines)-1] }

func (p *printer) write(text string) { p.line().code = append(p.line().code, text...) }

// startLine keeps one blank line where the source has any, except just inside braces.
func (p *printer) startLine(i, indent int) {
	it := &p.items[i]
	blank := it.breaks > 1 && i > 0 && !p.items[i-1].is(wgsl.LBrace) && !it.is(wgsl.RBrace)
	p.lines = append(p.lines, line{indent: indent, afterBlank: blank})
}

func (p *printer) branch(kind syntax.Kind) {
	switch top := len(p.branchings) - 1; kind {
	case syntax.If, syntax.Ifdef, syntax.Ifndef:
		p.branchings = append(p.branchings, branching{before: p.context})
	case syntax.Elif, syntax.Else:
		b := &p.branchings[top]
		if b.afterFirst == nil {
			b.afterFirst = new(p.context)
		}
		p.context = b.before
	case syntax.Endif:
		if end := p.branchings[top].afterFirst; end != nil {
			p.context = *end
		}
		p.branchings = p.branchings[:top]
	default:
	}
}

func (p *printer) printComment(i int) {
	it := &p.items[i]
	text := trimLines(it.text)
	switch {
	case i == 0 || it.breaks > 0:
		indent := p.indentFor(role{})
		p.startLine(i, indent)
		source := p.file.Text[:it.start]
		p.write(moveComment(text, source[strings.LastIndexByte(source, '\n')+1:], strings.Repeat(oneIndent, indent)))
	case strings.HasPrefix(text, "//"):
		p.line().remark = text
	case it.spaced:
		p.write(" " + text)
	default:
		p.write(text)
	}
}

func (p *printer) printToken(i int) {
	it := &p.items[i]
	closed := p.close(it.token)
	r := p.roleOf(i, closed)
	switch {
	case !p.breaksBefore(i, closed):
		if p.spaceBefore(i, r, closed) {
			p.write(" ")
		}
	case closed != nil:
		p.startLine(i, closed.indent-1)
	default:
		p.startLine(i, p.indentFor(r))
	}
	p.write(it.text)
	p.line().hasToken = true
	p.open(i)
	p.last, p.beforeLast = r, p.last
}

// indentFor is the indentation of a line that starts with a token in the given role.
func (p *printer) indentFor(r role) int {
	continues := p.last.needsMore || r.infix || r.kind == wgsl.Dot || p.last.kind == wgsl.Comma && p.frame.kind == block
	if continues && p.frame.kind <= members && r.kind != wgsl.LBrace {
		return p.frame.indent + 1
	}
	return p.frame.indent
}

// breaksBefore decides whether a token starts a line. Inside a statement that is the author's choice.
func (p *printer) breaksBefore(i int, closed *frame) bool {
	if i == 0 {
		return true
	}
	it, previous := &p.items[i], &p.items[i-1]
	if it.breaks > 0 {
		return !joins(previous, it)
	}
	// A # that came to start a line would become a directive.
	if !p.line().hasToken || it.is(wgsl.Invalid) || joins(previous, it) {
		return false
	}
	if closed != nil {
		return closed.kind <= members && !closed.oneLine
	}
	if p.frame.kind > members || p.frame.oneLine {
		return false
	}
	switch p.last.kind {
	case wgsl.LBrace:
		return true
	case wgsl.Semicolon:
		return !it.is(wgsl.Semicolon)
	case wgsl.Comma:
		return p.frame.kind == members
	default:
		return p.last.endsBlock && !it.is(wgsl.Else, wgsl.Semicolon, wgsl.Comma) && !continuesCondition(p.items[i:])
	}
}

// continuesCondition reports whether the items start with WESL's @else or @elif.
func continuesCondition(items []item) bool {
	return len(items) > 1 && items[0].is(wgsl.At) && (items[1].text == "else" || items[1].text == "elif")
}

// joins reports whether a token always goes on the line of the one before it.
func joins(previous, it *item) bool {
	if previous.kind != token || previous.is(wgsl.Invalid) {
		return false
	}
	switch it.token {
	case wgsl.LBrace:
		return !previous.is(wgsl.Semicolon, wgsl.LBrace, wgsl.RBrace, wgsl.Comma)
	case wgsl.RBrace:
		return previous.is(wgsl.LBrace)
	case wgsl.Else:
		return previous.is(wgsl.RBrace)
	case wgsl.Semicolon:
		return !previous.is(wgsl.Semicolon, wgsl.LBrace)
	default:
		return false
	}
}

// close ends the frame that a token closes, if any, and those that were left open inside it.
func (p *printer) close(kind wgsl.TokenKind) *frame {
	switch kind {
	case wgsl.RBrace:
		for p.frame.outer != nil && p.frame.closer != kind {
			p.frame = p.frame.outer
		}
	case wgsl.RParen, wgsl.RBracket, wgsl.Semicolon, wgsl.LBrace:
		for p.frame.kind == arguments {
			p.frame = p.frame.outer
		}
	case wgsl.Greater:
		// The scanner has spent this list's < on an earlier branch.
		kind = wgsl.TemplateClose
	default:
	}
	closed := p.frame
	if closed.closer != kind {
		return nil
	}
	p.frame = closed.outer
	return closed
}

func (p *printer) open(i int) {
	f := frame{outer: p.frame, depth: p.frame.depth + 1, kind: list, indent: p.line().indent + 1}
	switch p.items[i].token {
	case wgsl.LParen:
		f.closer, f.qualifies = wgsl.RParen, p.beforeLast.kind == wgsl.At
	case wgsl.LBracket:
		f.closer = wgsl.RBracket
	case wgsl.TemplateOpen:
		f.kind, f.closer = arguments, wgsl.TemplateClose
		f.qualifies, f.afterColon = p.last.kind == wgsl.Var, p.beforeLast.kind == wgsl.Colon && p.last.kind == wgsl.Ident
	case wgsl.LBrace:
		f.closer = wgsl.RBrace
		inImport := p.frame.kind == list && p.frame.closer == wgsl.RBrace
		if inImport || p.last.kind == wgsl.ColonColon || p.last.isImport {
			break
		}
		f.kind, f.indent = block, p.frame.indent+1
		if p.last.inStructHead {
			f.kind = members
		}
		f.oneLine = staysOnOneLine(p.items[i+1:])
	default:
		return
	}
	p.frame = new(f)
}

// staysOnOneLine reports whether the items after a { are nothing, or at most one plain statement that
// the author kept on that line.
func staysOnOneLine(items []item) bool {
	statements := 0
	for i := range items {
		switch it := &items[i]; {
		case it.is(wgsl.RBrace):
			return i == 0 || it.breaks == 0 && statements <= 1
		case it.breaks > 0 || it.kind == directive || it.is(wgsl.LBrace):
			return false
		case it.is(wgsl.Semicolon):
			statements++
		}
	}
	return false
}
