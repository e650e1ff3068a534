// Package syntax scans and parses the WebGPU Shading Language, and WESL, which adds imports and
// conditions to it. It knows nothing of types or scopes.
//
// Parse gives a tree in which every node has the exact range of its text, and a list of the
// comments. The tree never changes, so several stages can share it, each with its own table of what
// it knows about a node. A tool that rewrites a shader copies the source and replaces the ranges of
// some nodes. Scan gives the tokens alone, even of text that is not valid WGSL.
//
// All positions are offsets in bytes.
package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/slab"
)

// These limits keep time and memory bounded here, and keep the native runtimes from overflowing their stacks.
const (
	MaxTokens          = 1 << 20
	MaxNesting         = 256 // of brackets, blocks, else-if chains and types
	maxExpressionDepth = 1024
)

// A Span is a range of bytes in the source, from its start up to but not including its end.
type Span struct{ Start, End int32 }

// Point is the empty span at an offset.
func Point(offset int32) Span { return Span{offset, offset} }

// Touches reports whether an offset is inside the span or at its end, as a cursor after a word is.
func (s Span) Touches(offset int) bool { return int(s.Start) <= offset && offset <= int(s.End) }

func spanOf(start, end int) Span { return Span{int32(start), int32(end)} }

// A File is a parsed shader. It is safe for concurrent use.
type File struct {
	Source string
	Root   *Node
	// Comments are in the order of the source. A line comment ends before its line break.
	Comments []Span
	// Names holds every identifier and keyword that the source has, by ID. The last is the empty name.
	Names []Name
	slots []int32
	// NodeCount is greater than the ID of every node.
	NodeCount int

	// Errors are the syntax errors. A tree that has some keeps its usual shape: a BadExpr or an empty
	// name stands in for what is missing, and what could not be read at all has no node.
	Errors Errors
	// IsCutShort says that the end of the source was not parsed, as after a comment that is never closed.
	IsCutShort bool
	damaged    []Span
}

// Text is the source of a node.
func (f *File) Text(n *Node) string { return f.Source[n.Start:n.End] }

// NameOf returns the name of a spelling, or nil if the source doesn't have it.
func (f *File) NameOf(text string) *Name {
	return (&nameTable{f.Names, f.slots}).find(text, hashName(text))
}

// Parse parses a shader. Its error is an Errors. It carries on after a mistake, so the file is nil only
// for text that is past a limit, is not UTF-8 or holds a NUL.
func Parse(src string) (*File, error) { return new(Memory).Parse(src) }

// ParseWESL is Parse for a module of WESL.
func ParseWESL(src string) (*File, error) {
	file, errs := new(Memory).parse(src, true)
	return file, errs.Err()
}

// Memory holds the bulk of some trees, so that a caller who is done with them can use it again.
type Memory struct {
	nodes    slab.Slab[Node]
	names    slab.Slab[Name]
	slots    slab.Slab[int32]
	comments slab.Slab[Span]
}

// Parse is like the function Parse, but the file lasts only until Reset.
func (m *Memory) Parse(src string) (*File, error) {
	file, errs := m.parse(src, false)
	return file, errs.Err()
}

// Reset destroys the files that were parsed, but not their errors.
func (m *Memory) Reset() {
	m.nodes.Reset()
	m.names.Reset()
	m.slots.Reset()
	m.comments.Reset()
}

func (m *Memory) parse(src string, isWESL bool) (file *File, errs Errors) {
	l := lexers.Get().(*lexer)
	defer l.release()
	defer errs.Catch()
	l.src, l.isWESL = src, isWESL
	l.run(m)
	l.name("")
	p := parser{src: src, isWESL: isWESL, tokens: l.tokens, tok: &l.tokens[0], lexer: l, names: m.names.Copy(l.names), nodes: &m.nodes}
	if p.isCutShort = l.openComment != nil; p.isCutShort {
		p.errors = Errors{l.openComment}
	}
	// Real shaders have about two nodes for every three tokens.
	p.nodes.Reserve(len(l.tokens) * 21 / 32)
	root := p.module()
	p.errors.Sort()
	return &File{
		Source: src, Root: root, Comments: m.comments.Copy(l.comments), Names: p.names, slots: l.slots, NodeCount: int(p.count),
		Errors: p.errors, IsCutShort: p.isCutShort, damaged: p.damaged,
	}, p.errors
}

// IsDamaged reports whether a range overlaps text that the parser may have misread or has skipped.
func (f *File) IsDamaged(s Span) bool {
	return slices.ContainsFunc(f.damaged, func(d Span) bool {
		return s.Start < d.End && d.Start < s.End || (s.Start == s.End || d.Start == d.End) && s.Start <= d.End && d.Start <= s.End
	})
}

// Excerpt is the start of a node's text, for a message.
func (f *File) Excerpt(n *Node) string {
	line, _, isCut := strings.Cut(f.Text(n), "\n")
	if short := fmt.Sprintf("%.60s", line); isCut || short != line {
		return strings.TrimSpace(short) + "..."
	}
	return line
}

// Scan splits text into tokens, of which the last is EOF, and comments. Only blank space lies between
// them. It carries on past an error, and returns the first as an Errors: a character that starts no
// token becomes an Invalid token, and a comment that is never closed runs to the end. Only text that
// is too long, is not UTF-8 or holds a NUL gives no tokens.
//
// The two minus signs of a--b are one Decrement token, though the parser reads them apart.
func Scan(src string) (tokens []Token, comments []Span, err error) { return scan(src, false) }

// ScanWESL is Scan for a module of WESL.
func ScanWESL(src string) (tokens []Token, comments []Span, err error) { return scan(src, true) }

func scan(src string, isWESL bool) (tokens []Token, comments []Span, err error) {
	l := lexer{src: src, isWESL: isWESL}
	var errs Errors
	func() {
		defer errs.Catch()
		l.run(new(Memory))
	}()
	switch {
	case errs != nil:
		return nil, nil, errs
	case l.err != nil:
		err = Errors{l.err}
	}
	return l.tokens, l.comments, err
}

// NameSpan is the range of a node's name alone. It leaves out the type of a declared name, the
// template arguments of an identifier, the operand of a member access and the rest of an attribute.
// For a node of any other kind it is the whole node.
func (f *File) NameSpan(n *Node) Span {
	switch n.Kind {
	case IdentExpr, DeclaredName:
		return Span{n.Start, n.Start + int32(len(n.Name.Text))}
	case MemberExpr:
		return Span{n.End - int32(len(n.Name.Text)), n.End}
	case Attribute:
		// Space and comments may come between the @ and the name.
		tokens, _, _ := Scan(f.Text(n))
		return Span{n.Start + tokens[1].Start, n.Start + tokens[1].End}
	}
	return n.Span
}

// Path lists the nodes that touch an offset, from the root to the innermost. Where one node ends and
// its sibling starts, it takes the one that starts there, unless that is empty.
// It is empty for an offset outside the source.
func (f *File) Path(offset int) []*Node {
	var path []*Node
	for siblings := f.Root; siblings != nil; {
		var found *Node
		for n := siblings; n != nil && int(n.Start) <= offset; n = n.Next {
			if n.Touches(offset) && (found == nil || n.End > n.Start) {
				found = n
			}
		}
		if found == nil {
			break
		}
		path, siblings = append(path, found), found.First
	}
	return path
}
