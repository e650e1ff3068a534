package template

import (
	"strings"
	"sync/atomic"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// Kind says which directive a node is.
type Kind uint8

// The kinds of node.
const (
	Text Kind = iota
	If
	Ifdef
	Ifndef
	Elif
	Else
	Endif
	For
	Endfor
	Define
	Undef
	Include
	Error
	Warning
	Pragma
	Unknown
)

var directiveNames = [...]string{
	If: "if", Ifdef: "ifdef", Ifndef: "ifndef", Elif: "elif", Else: "else", Endif: "endif",
	For: "for", Endfor: "endfor", Define: "define", Undef: "undef", Include: "include",
	Error: "error", Warning: "warning", Pragma: "pragma", Unknown: "",
}

func (k Kind) String() string { return "#" + directiveNames[k] }

func kindOf(name string) Kind {
	for k := If; k < Unknown; k++ {
		if directiveNames[k] == name {
			return k
		}
	}
	return Unknown
}

// A node is a run of text or one directive.
type node struct {
	kind      Kind
	nested    bool  // inside an #if or a #for
	messy     bool  // the argument holds comments or continuations
	transient bool  // it is parsed afresh each time, to bound the memory of a huge file
	at        int32 // the #
	start     int32 // the text, or the directive's argument without the blanks and comments around it
	end       int32
	after     int32  // the start of the next line
	next      int32  // the node that ends this branch or loop
	hash      uint32 // of the argument, if it is one identifier
	parsed    atomic.Pointer[parsed]
}

type scanner struct {
	*File
	textStart int
	open      []opening
}

// An opening is an #if or a #for that has not ended yet.
type opening struct{ first, latest int }

// scan finds the directives. It looks only at # and /, which the runtime finds many bytes at a time.
func (f *File) scan() *diag.Diagnostic {
	s, text := scanner{File: f}, f.Text
	f.nodes = make([]node, 0, min(strings.Count(text, "#")*7/4+2, 4096))
	hash, slash := -1, -1
	openComment := -1 // the end of a block comment that has only blanks and comments before it on its last line
	startsLine := func(i int) (from int, ok bool) {
		from = i
		for from > 0 && text[from-1] != '\n' && isBlank(text[from-1]) {
			from--
		}
		return from, from == 0 || text[from-1] == '\n' || from == openComment
	}
	for i := 0; ; {
		if hash < i {
			hash = indexFrom(text, i, '#')
		}
		if slash < i {
			slash = indexFrom(text, i, '/')
		}
		if i = min(hash, slash); i == len(text) {
			return s.finish()
		}
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, "##"):
			i += 2
		case rest[0] == '#':
			from, ok := startsLine(i)
			if !ok {
				i++
				continue
			}
			s.endText(from)
			if err := s.directive(i); err != nil {
				return err
			}
			i = s.textStart
		case strings.HasPrefix(rest, "//"):
			end := lineEnd(text, i)
			if strings.HasPrefix(rest, "//#") {
				if from, ok := startsLine(i); ok {
					s.remark(from, Span{i, end})
				}
			}
			i = end
		case strings.HasPrefix(rest, "/*"):
			end, closed := blockCommentEnd(text, i)
			if !closed {
				return s.unclosedComment(i)
			}
			if _, ok := startsLine(i); ok || strings.Contains(text[i:end], "\n") {
				openComment = end
			}
			i = end
		default:
			i++
		}
	}
}

func (s *scanner) unclosedComment(at int) *diag.Diagnostic {
	return Place{s.File, at}.Errorf("this comment is never closed (block comments nest)")
}

// remark records a //# line, and keeps it out of the output if it is a declaration.
func (s *scanner) remark(from int, line Span) {
	s.remarks = append(s.remarks, line)
	if isDeclaration(s.Text[line.Start:line.End]) {
		s.endText(from)
		s.textStart = min(line.End+1, len(s.Text))
	}
}

func (s *scanner) endText(end int) {
	if start := int32(s.textStart); end > s.textStart {
		n := s.add(Text, start)
		n.start, n.end = start, int32(end)
	}
}

const (
	maxNodes        = 1_500_000
	mostParsedNodes = 1 << 16
)

func (s *scanner) add(kind Kind, at int32) *node {
	count := len(s.nodes)
	if count == cap(s.nodes) { // expect the rest of the file to be like its start
		expected := min(int(int64(count)*int64(len(s.Text))/int64(at+1)), maxNodes)
		s.nodes = append(make([]node, 0, max(expected, count)+count/4+64), s.nodes...)
	}
	s.nodes = s.nodes[:count+1]
	n := &s.nodes[count]
	n.kind, n.at, n.nested, n.transient = kind, at, len(s.open) > 0, count >= mostParsedNodes
	return n
}

func (s *scanner) finish() *diag.Diagnostic {
	s.endText(len(s.Text))
	if len(s.open) == 0 {
		return nil
	}
	first := &s.nodes[s.open[len(s.open)-1].first]
	return s.unbalanced(Place{s.File, int(first.at)}, "this %s has no %s", first.kind, closerOf(first.kind))
}

func closerOf(k Kind) Kind {
	if k == For {
		return Endfor
	}
	return Endif
}

// continues reports whether the backslash at i is the last thing on its line.
func continues(text string, i int) bool {
	for i++; i < len(text) && text[i] != '\n'; i++ {
		if !isBlank(text[i]) {
			return false
		}
	}
	return true
}

// directive reads the directive whose # is at the given offset.
func (s *scanner) directive(at int) *diag.Diagnostic {
	text := s.Text
	kind, named := Unknown, false
	start, end := 0, 0
	messy, gap := false, false
	i := at + 1
	for i < len(text) && text[i] != '\n' {
		next := i + 1
		switch c := text[i]; {
		case isBlank(c):
		case c == '\\' && continues(text, i):
			next, gap = min(lineEnd(text, i)+1, len(text)), true
		case strings.HasPrefix(text[i:], "//"):
			next, gap = lineEnd(text, i), true
			if last := trimmedEnd(text, next) - 1; text[last] == '\\' {
				next = last
			}
		case strings.HasPrefix(text[i:], "/*"):
			var closed bool
			if next, closed = blockCommentEnd(text, i); !closed {
				return s.unclosedComment(i)
			}
			gap = true
		case !named:
			next = max(wordEnd(text, i), next)
			kind, named = kindOf(text[i:next]), true
			if kind == Unknown {
				start, end = i, next
			}
		default:
			if start == 0 {
				start, gap = i, false
			}
			next = max(wordEnd(text, i), next)
			if c == '"' && (kind == Include || kind == Error || kind == Warning) {
				if n := strings.IndexAny(text[next:], "\"\n"); n >= 0 && text[next+n] == '"' {
					next += n + 1
				}
			}
			end, messy = next, gap
		}
		i = next
	}
	s.textStart = min(i+1, len(text))
	if !named {
		return nil // a lone # does nothing, as in C
	}
	if start == 0 {
		start, end = i, i
	}
	if len(s.nodes) >= maxNodes {
		return Place{s.File, at}.Errorf("the file has too many directives: they are more work than the limit allows")
	}
	n := s.add(kind, int32(at))
	n.start, n.end, n.after, n.messy = int32(start), int32(end), int32(s.textStart), messy
	if arg := text[start:end]; (kind == Ifdef || kind == Ifndef) && IsIdentifier(arg) {
		n.hash = hashName(arg)
	}
	s.hasOnce = s.hasOnce || kind == Pragma
	return s.link(kind, Place{s.File, at})
}

// link ties the newest node to the branch or loop that it ends.
func (s *scanner) link(kind Kind, at Place) *diag.Diagnostic {
	index := len(s.nodes) - 1
	switch kind {
	case If, Ifdef, Ifndef, For:
		if len(s.open) == MaxNesting {
			return at.Errorf("directives are nested deeper than the limit of %d", MaxNesting)
		}
		s.open = append(s.open, opening{index, index})
	case Unknown:
		s.noteUnknown()
	case Elif, Else, Endif, Endfor:
		if len(s.open) == 0 {
			if kind == Endfor {
				return s.unbalanced(at, "#endfor without #for")
			}
			return s.unbalanced(at, "%s without #if", kind)
		}
		top := &s.open[len(s.open)-1]
		latest := &s.nodes[top.latest]
		if mismatch := (latest.kind == For) != (kind == Endfor); mismatch || latest.kind == Else && kind != Endif {
			line, _ := Place{s.File, int(latest.at)}.Line()
			return s.unbalanced(at, "%s after the %s on line %d: expected %s", kind, latest.kind, line, closerOf(latest.kind))
		}
		latest.next, top.latest = int32(index), index
		if kind == Endif || kind == Endfor {
			s.open = s.open[:len(s.open)-1]
		}
	}
	return nil
}

// argument returns a directive's argument, with comments and continuations overwritten by spaces.
func (f *File) argument(n *node) string {
	arg := f.Text[n.start:n.end]
	if !n.messy {
		return arg
	}
	blanked := []byte(blankComments(arg))
	for i := range blanked {
		if blanked[i] == '\\' && continues(arg, i) {
			blanked[i] = ' '
		}
	}
	return string(blanked)
}
