package syntax

import (
	"slices"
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
	Assert
	Print
	Unknown
)

var directiveNames = [...]string{
	If: "if", Ifdef: "ifdef", Ifndef: "ifndef", Elif: "elif", Else: "else", Endif: "endif",
	For: "for", Endfor: "endfor", Define: "define", Undef: "undef", Include: "include",
	Error: "error", Warning: "warning", Pragma: "pragma", Assert: "assert", Print: "print", Unknown: "",
}

func (k Kind) String() string { return "#" + directiveNames[k] }

// DirectiveNames returns the words that can follow a #.
func DirectiveNames() []string { return slices.Clone(directiveNames[If:Unknown]) }

// KindOf returns the directive that has the given name, without its #, or Unknown.
func KindOf(name string) Kind {
	for k := If; k < Unknown; k++ {
		if directiveNames[k] == name {
			return k
		}
	}
	return Unknown
}

// A Node is a run of text or one directive.
type Node struct {
	Kind        Kind
	Nested      bool  // inside an #if or a #for
	hasComments bool  // the argument holds comments or continuations
	Transient   bool  // it is parsed afresh each time, to bound the memory of a huge file
	At          int32 // the #
	Start       int32 // the text, or the directive's argument without the blanks and comments around it
	End         int32
	after       int32  // the start of the next line
	Next        int32  // the node that ends this branch or loop
	Hash        uint32 // of the argument, if it is one identifier
	parsed      atomic.Pointer[Parsed]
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
	f.Nodes = make([]Node, 0, min(strings.Count(text, "#")*7/4+2, 4096))
	hash, slash := -1, -1
	openComment := -1 // the end of a block comment that has only blanks and comments before it on its last line
	startsLine := func(i int) (from int, ok bool) {
		from = i
		for from > 0 && text[from-1] != '\n' && IsBlank(text[from-1]) {
			from--
		}
		return from, from == 0 || text[from-1] == '\n' || from == openComment
	}
	for i := 0; ; {
		if hash < i {
			hash = IndexFrom(text, i, '#')
		}
		if slash < i {
			slash = IndexFrom(text, i, '/')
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
			end := LineEnd(text, i)
			if strings.HasPrefix(rest, "//#") {
				if from, ok := startsLine(i); ok {
					s.addDeclarationLine(from, Span{i, end})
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

// addDeclarationLine records a //# line, and keeps it out of the output if it is a declaration.
func (s *scanner) addDeclarationLine(from int, line Span) {
	s.DeclarationLines = append(s.DeclarationLines, line)
	if IsDeclaration(s.Text[line.Start:line.End]) {
		s.endText(from)
		s.textStart = min(line.End+1, len(s.Text))
	}
}

func (s *scanner) endText(end int) {
	if start := int32(s.textStart); end > s.textStart {
		n := s.add(Text, start)
		n.Start, n.End = start, int32(end)
	}
}

const (
	maxNodes        = 1_500_000
	mostParsedNodes = 1 << 16
)

func (s *scanner) add(kind Kind, at int32) *Node {
	count := len(s.Nodes)
	if count == cap(s.Nodes) { // The rest of the file is probably like its start.
		expected := min(int(int64(count)*int64(len(s.Text))/int64(at+1)), maxNodes)
		s.Nodes = append(make([]Node, 0, max(expected, count)+count/4+64), s.Nodes...)
	}
	s.Nodes = s.Nodes[:count+1]
	n := &s.Nodes[count]
	n.Kind, n.At, n.Nested, n.Transient = kind, at, len(s.open) > 0, count >= mostParsedNodes
	return n
}

func (s *scanner) finish() *diag.Diagnostic {
	s.endText(len(s.Text))
	if len(s.open) == 0 {
		return nil
	}
	first := &s.Nodes[s.open[len(s.open)-1].first]
	return s.unbalanced(Place{s.File, int(first.At)}, "this %s has no %s", first.Kind, closerOf(first.Kind))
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
		if !IsBlank(text[i]) {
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
		case IsBlank(c):
		case c == '\\' && continues(text, i):
			next, gap = min(LineEnd(text, i)+1, len(text)), true
		case strings.HasPrefix(text[i:], "//"):
			next, gap = LineEnd(text, i), true
			if last := TrimmedEnd(text, next) - 1; text[last] == '\\' {
				next = last
			}
		case strings.HasPrefix(text[i:], "/*"):
			var closed bool
			if next, closed = blockCommentEnd(text, i); !closed {
				return s.unclosedComment(i)
			}
			gap = true
		case !named:
			next = max(WordEnd(text, i), next)
			kind, named = KindOf(text[i:next]), true
			if kind == Unknown {
				start, end = i, next
			}
		default:
			if start == 0 {
				start, gap = i, false
			}
			next = max(WordEnd(text, i), next)
			if i == start {
				next = max(next, i+formatLength(kind, text[i:]))
			}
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
		return nil // A lone # does nothing, as in C.
	}
	if start == 0 {
		start, end = i, i
	}
	if len(s.Nodes) >= maxNodes {
		return Place{s.File, at}.Errorf("the file has too many directives: they are more work than the limit allows")
	}
	n := s.add(kind, int32(at))
	n.Start, n.End, n.after, n.hasComments = int32(start), int32(end), int32(s.textStart), messy
	if arg := text[start:end]; (kind == Ifdef || kind == Ifndef) && IsIdentifier(arg) {
		n.Hash = HashName(arg)
	}
	s.HasOnce = s.HasOnce || kind == Pragma
	return s.link(kind, Place{s.File, at})
}

// link ties the newest node to the branch or loop that it ends.
func (s *scanner) link(kind Kind, at Place) *diag.Diagnostic {
	index := len(s.Nodes) - 1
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
		latest := &s.Nodes[top.latest]
		if message := s.ElseIfMessage(latest); message != "" && kind != Endif {
			return Place{s.File, int(latest.At)}.Errorf("%s", message)
		}
		if mismatch := (latest.Kind == For) != (kind == Endfor); mismatch || latest.Kind == Else && kind != Endif {
			line, _ := Place{s.File, int(latest.At)}.Line()
			return s.unbalanced(at, "%s after the %s on line %d: expected %s", kind, latest.Kind, line, closerOf(latest.Kind))
		}
		latest.Next, top.latest = int32(index), index
		if kind == Endif || kind == Endfor {
			s.open = s.open[:len(s.open)-1]
		}
	}
	return nil
}

// Argument returns a directive's argument, with comments and continuations overwritten by spaces.
func (f *File) Argument(n *Node) string {
	arg := f.Text[n.Start:n.End]
	if !n.hasComments {
		return arg
	}
	kept := formatLength(n.Kind, arg)
	blanked := []byte(arg[:kept] + BlankComments(arg[kept:]))
	for i := range blanked {
		if blanked[i] == '\\' && continues(arg, i) {
			blanked[i] = ' '
		}
	}
	return string(blanked)
}
