// Package syntax scans and parses the WebGPU Shading Language. It knows nothing of types or scopes.
//
// Parse gives a tree in which every node has the exact range of its text, and a list of the
// comments. The tree never changes, so several stages can share it. Scan gives the tokens alone.
package syntax

import (
	"fmt"
	"strings"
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

func spanOf(start, end int) Span { return Span{int32(start), int32(end)} }

// A File is a parsed shader. It is safe for concurrent use.
type File struct {
	Source string
	Root   *Node
	// Comments are in the order of the source. A line comment ends before its line break.
	Comments []Span
	// Names holds every identifier and keyword that the source has.
	Names map[string]*Name
	// NodeCount is greater than the ID of every node.
	NodeCount int
}

// Text is the source of a node.
func (f *File) Text(n *Node) string { return f.Source[n.Start:n.End] }

// Parse parses a shader. It stops at the first error, and returns that as an Errors.
func Parse(src string) (*File, error) {
	file, errs := parse(src)
	return file, errs.Err()
}

func parse(src string) (file *File, errs Errors) {
	buffer := tokenBuffers.Get().(*[]token)
	l := lexer{src: src, tokens: (*buffer)[:0]}
	defer func() {
		clear(l.tokens)
		*buffer = l.tokens
		tokenBuffers.Put(buffer)
	}()
	defer errs.Catch()
	l.run()
	p := parser{src: src, tokens: l.tokens, tok: &l.tokens[0]}
	p.nodes.Reserve(len(l.tokens) * 3 / 4)
	root := p.module()
	return &File{Source: src, Root: root, Comments: l.comments, Names: l.names, NodeCount: int(p.count)}, nil
}

// Scan splits a shader into tokens, of which the last is EOF, and comments. Only blank space lies
// between them. After an error, which is an Errors, it returns what came before that error.
func Scan(src string) (tokens []token, comments []Span, err error) {
	l := lexer{src: src}
	var errs Errors
	func() {
		defer errs.Catch()
		l.run()
	}()
	return l.tokens, l.comments, errs.Err()
}

// Excerpt is the start of a node's text, for a message.
func (f *File) Excerpt(n *Node) string {
	line, _, isCut := strings.Cut(f.Text(n), "\n")
	if short := fmt.Sprintf("%.60s", line); isCut || short != line {
		return strings.TrimSpace(short) + "..."
	}
	return line
}
