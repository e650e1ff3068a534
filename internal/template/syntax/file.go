package syntax

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/encoding/unicode"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// The limits on one file.
const (
	MaxFileSize = 16 << 20
	MaxNesting  = 256
)

// File is one scanned source file.
type File struct {
	Name string
	Text string // UTF-8, with \n line ends and no byte-order mark

	BuiltIn bool // it is part of this program, not on any disk
	IsWESL  bool // its nodes stand for @if, @elif and @else

	Nodes            []Node
	DeclarationLines []Span // the //# lines
	HasOnce          bool   // whether it may hold #pragma once

	// misspelt maps the node of a branch or a loop to the first unknown directive directly in it
	// that was probably meant to start or end one.
	Misspelt map[int]int

	linesOnce  sync.Once
	lineStarts []int32
	digestOnce sync.Once
	digest     xxh3.Uint128
}

// Span is a range of bytes in a file.
type Span struct{ Start, End int }

// Place is a byte offset in a file.
type Place struct {
	File   *File
	Offset int
}

// NewFile decodes and scans the bytes of a file. The name appears in diagnostics.
func NewFile(name, text string) (*File, *diag.Diagnostic) {
	f := &File{Name: name}
	if err := f.decode(text); err != nil {
		return nil, err
	}
	if err := f.scan(); err != nil {
		return nil, err
	}
	return f, nil
}

// decode sets Text from the bytes that an editor saved.
func (f *File) decode(text string) *diag.Diagnostic {
	if len(text) > MaxFileSize {
		return f.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		decoded, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().String(text)
		if err != nil {
			return f.Errorf("cannot read the file as UTF-16: %v", err)
		}
		text = decoded
	}
	text = strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\x1a")
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	ascii := isASCII(text)
	if !ascii && (strings.Contains(text, "\u00a0") || strings.Contains(text, "\ufeff")) {
		text = withPlainSpaces(text)
	}
	f.Text = text
	if i := strings.IndexByte(text, 0); i >= 0 {
		return Place{f, i}.Errorf("the file holds a NUL byte, so it is binary or UTF-16: save it as UTF-8")
	}
	if ascii || utf8.ValidString(text) {
		return nil
	}
	// Another encoding does no harm in a comment.
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 {
			return Place{f, i}.Errorf("byte 0x%02X is not UTF-8: save the file as UTF-8", text[i])
		}
		i = max(i+size, CommentEnd(text, i))
	}
	f.Text = strings.ToValidUTF8(text, "\ufffd")
	return nil
}

func isASCII(text string) bool {
	var bits uint64
	rest := unsafe.Slice(unsafe.StringData(text), len(text))
	for le := binary.LittleEndian; len(rest) >= 32; rest = rest[32:] {
		bits |= le.Uint64(rest) | le.Uint64(rest[8:]) | le.Uint64(rest[16:]) | le.Uint64(rest[24:])
	}
	for _, c := range rest {
		bits |= uint64(c)
	}
	return bits&0x8080808080808080 == 0
}

// withPlainSpaces replaces the no-break spaces of code pasted from a page, and the byte-order marks of
// joined files. WGSL allows neither outside comments, and they would hide a directive.
func withPlainSpaces(text string) string {
	plain := strings.NewReplacer("\u00a0", " ", "\ufeff", " ")
	var out strings.Builder
	for i := 0; i < len(text); {
		slash := IndexFrom(text, i, '/')
		end := min(max(CommentEnd(text, slash), slash+1), len(text))
		if strings.HasPrefix(text[slash:], DeclarationPrefix) {
			slash = end
		}
		out.WriteString(plain.Replace(text[i:slash]))
		out.WriteString(text[slash:end])
		i = end
	}
	return out.String()
}

// Hash returns the hash of the decoded text, so it does not depend on the encoding or on line ends.
func (f *File) Hash() xxh3.Uint128 {
	f.digestOnce.Do(func() { f.digest = xxh3.HashString128(f.Text) })
	return f.digest
}

// Errorf returns an error about the file, with no line.
func (f *File) Errorf(format string, args ...any) *diag.Diagnostic {
	return &diag.Diagnostic{Position: diag.Position{File: f.Name}, Severity: diag.Error, Message: fmt.Sprintf(format, args...)}
}

// LineStarts returns the offset at which each line of text starts.
func LineStarts(text string) []int32 {
	starts := []int32{0}
	for i := LineEnd(text, 0); i < len(text); i = LineEnd(text, i+1) {
		starts = append(starts, int32(i+1))
	}
	return starts
}

// Line returns the number of the line that holds the place, and the offset at which it starts.
func (p Place) Line() (number, start int) {
	f := p.File
	f.linesOnce.Do(func() { f.lineStarts = LineStarts(f.Text) })
	number, _ = slices.BinarySearch(f.lineStarts, int32(p.Offset+1))
	return number, int(f.lineStarts[number-1])
}

// Position returns the place as a line and a column.
func (p Place) Position() diag.Position {
	line, start := p.Line()
	return diag.Position{File: p.File.Name, Line: line, Column: 1 + utf8.RuneCountInString(p.File.Text[start:p.Offset])}
}

// TokenEnd returns the end of what starts at the place: a word, a number, a directive's line, or one character.
func (p Place) TokenEnd() Place {
	text, i := p.File.Text, p.Offset
	_, size := utf8.DecodeRuneInString(text[i:])
	switch rest := text[i:]; {
	case rest == "" || rest[0] == '\n':
	case strings.HasPrefix(rest, "##"):
		i += len("##")
	case rest[0] == '#' || strings.HasPrefix(rest, "//"):
		i = TrimmedEnd(text, LineEnd(text, i))
	case IsDigit(rest[0]):
		i = NumberEnd(text, i)
	default:
		i = max(WordEnd(text, i), i+size)
	}
	return Place{p.File, i}
}

// Errorf returns an error about the token at the place.
func (p Place) Errorf(format string, args ...any) *diag.Diagnostic {
	_, start := p.Line()
	return &diag.Diagnostic{
		Position:   p.Position(),
		End:        p.TokenEnd().Position(),
		Severity:   diag.Error,
		Message:    fmt.Sprintf(format, args...),
		SourceLine: p.File.Text[start:LineEnd(p.File.Text, start)],
	}
}

// Warnf returns a warning about the token at the place.
func (p Place) Warnf(kind diagnostic.Kind, format string, args ...any) *diag.Diagnostic {
	d := p.Errorf(format, args...)
	d.Severity, d.Kind = diag.Warning, kind
	return d
}
