// Package document holds the text of one file, and converts between an editor's positions and the
// offsets that the rest of the project uses.
package document

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Encoding says what the column of an editor's position counts.
type Encoding string

// The encodings of the protocol.
const (
	UTF8  Encoding = "utf-8"
	UTF16 Encoding = "utf-16"
	UTF32 Encoding = "utf-32"
)

func (e Encoding) width(r rune, bytes int) int {
	switch e {
	case UTF8:
		return bytes
	case UTF16:
		return utf16.RuneLen(r)
	}
	return 1
}

// prefix returns the length in bytes of the first columns of a line.
func (e Encoding) prefix(line string, columns int) (i int) {
	for i < len(line) {
		r, size := utf8.DecodeRuneInString(line[i:])
		if columns -= e.width(r, size); columns < 0 {
			break
		}
		i += size
	}
	return i
}

// Columns returns the width of some text.
func (e Encoding) Columns(s string) (n int) {
	for _, r := range s {
		n += e.width(r, utf8.RuneLen(r))
	}
	return n
}

const byteOrderMark = "\ufeff"

// Text is one version of a file. It never changes.
type Text struct {
	Path string
	// Bytes is what the editor sent, or what the disk holds.
	Bytes string
	// Code is Bytes as the preprocessor decodes them. Every offset is into it.
	Code string

	// Decoding keeps the lines, and the number of characters in each but for a byte-order mark.
	code, shown lines
	isASCII     bool
	marks       func() []mark
}

// A mark gives the columns just after a character that is not ASCII, so that no position needs a scan of its line.
type mark struct{ offset, utf8, utf16, utf32 int32 }

func (t *Text) findMarks() (marks []mark) {
	for number := range t.code.starts {
		start, code := t.code.at(number)
		_, shown := t.shown.at(number)
		at := mark{offset: int32(start)}
		for i, r := range shown {
			if i > 0 || t.hidden(number) == 0 {
				_, size := utf8.DecodeRuneInString(code)
				at.offset, code = at.offset+int32(size), code[size:]
			}
			at.utf8, at.utf16, at.utf32 = at.utf8+int32(utf8.RuneLen(r)), at.utf16+int32(utf16.RuneLen(r)), at.utf32+1
			if r >= utf8.RuneSelf {
				marks = append(marks, at)
			}
		}
	}
	return marks
}

// New returns the text that an editor shows.
func New(path, shown string) *Text { return newText(path, shown, shown) }

// FromDisk returns the text of a file that is not open. An editor would show it without a byte-order mark.
func FromDisk(path, bytes string) *Text {
	t := newText(path, bytes, strings.TrimPrefix(bytes, byteOrderMark))
	if !utf8.ValidString(bytes) {
		t.shown = t.code
	}
	return t
}

func newText(path, bytes, shown string) *Text {
	t := &Text{Path: path, Bytes: bytes, shown: split(shown)}
	if f, err := syntax.NewModule(path, bytes); err == nil {
		t.Code = f.Text
	} else {
		// The error is reported when a template reads the file, at a position in this form of it.
		t.Code = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(bytes, byteOrderMark))
	}
	if t.code = t.shown; t.Code != shown {
		t.code = split(t.Code)
	}
	t.marks = sync.OnceValue(t.findMarks)
	t.isASCII = utf8.RuneCountInString(bytes) == len(bytes) && utf8.ValidString(bytes)
	return t
}

type lines struct {
	text   string
	starts []int32
}

func split(text string) lines {
	if !strings.Contains(text, "\r") {
		return lines{text, syntax.LineStarts(text)}
	}
	starts := []int32{0}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
			starts = append(starts, int32(i+1))
		}
	}
	return lines{text, starts}
}

// at returns a line without its end. Past the last one, every line is empty and at the end of the text.
func (l lines) at(number int) (start int, line string) {
	if number < 0 || number >= len(l.starts) {
		return len(l.text), ""
	}
	start, end := int(l.starts[number]), len(l.text)
	if number+1 < len(l.starts) {
		end = int(l.starts[number+1])
	}
	return start, strings.TrimRight(l.text[start:end], "\r\n")
}

// Edited returns the text with a range replaced.
func (t *Text) Edited(r protocol.Range, with string, e Encoding) *Text {
	offset := func(p protocol.Position) int {
		start, line := t.shown.at(int(p.Line))
		return start + e.prefix(line, int(p.Character))
	}
	start, end := offset(r.Start), offset(r.End)
	return New(t.Path, t.shown.text[:min(start, end)]+with+t.shown.text[max(start, end):])
}

// hidden is the number of characters at the start of a line that the editor has and Code lacks.
func (t *Text) hidden(line int) int {
	if line == 0 && strings.HasPrefix(t.shown.text, byteOrderMark) {
		return 1
	}
	return 0
}

// Offset returns the offset of an editor's position. One past the end of its line stands for that end.
func (t *Text) Offset(p protocol.Position, e Encoding) int {
	_, line := t.shown.at(int(p.Line))
	characters := utf8.RuneCountInString(line[:e.prefix(line, int(p.Character))])
	return t.OffsetOf(int(p.Line)+1, characters-t.hidden(int(p.Line))+1)
}

// OffsetOf returns the offset of a diagnostic's line and column, which count from 1.
func (t *Text) OffsetOf(line, column int) int {
	start, text := t.code.at(max(line, 1) - 1)
	if t.isASCII {
		return start + min(max(column-1, 0), len(text))
	}
	return start + UTF32.prefix(text, column-1)
}

// Line returns the number of the line that holds an offset, from 0.
func (t *Text) Line(offset int) int {
	number, _ := slices.BinarySearch(t.code.starts, int32(offset+1))
	return number - 1
}

// LineStart returns the start of the line that holds an offset.
func (t *Text) LineStart(offset int) int { return int(t.code.starts[t.Line(offset)]) }

// Position returns an editor's position for an offset.
func (t *Text) Position(offset int, e Encoding) protocol.Position {
	last := mark{offset: int32(t.LineStart(offset))}
	if !t.isASCII {
		i, _ := slices.BinarySearchFunc(t.marks(), offset+1, func(m mark, offset int) int { return int(m.offset) - offset })
		if i > 0 && t.marks()[i-1].offset >= last.offset {
			last = t.marks()[i-1]
		}
	}
	column := last.utf32
	switch e {
	case UTF8:
		column = last.utf8
	case UTF16:
		column = last.utf16
	}
	return protocol.Position{Line: uint32(t.Line(offset)), Character: uint32(int(column-last.offset) + offset)}
}

// At returns the location of the bytes from start up to end.
func (t *Text) At(start, end int) Location {
	return Location{t, syntax.Span{Start: start, End: end}}
}

// Location is a range of a text. It is comparable.
type Location struct {
	*Text
	syntax.Span
}

// String returns the code in the range.
func (l Location) String() string { return l.Code[l.Start:l.End] }

// Range returns the location as an editor counts it.
func (l Location) Range(e Encoding) protocol.Range {
	return protocol.Range{Start: l.Position(l.Start, e), End: l.Position(l.End, e)}
}

// Change is the one range in which two texts differ.
type Change struct {
	// Start is the same in both. OldEnd and NewEnd are where the rest is the same again.
	Start, OldEnd, NewEnd int
}

// Compare finds the lines that differ between two texts.
func Compare(before, after string) Change {
	same := 0
	for same < len(before) && same < len(after) && before[same] == after[same] {
		same++
	}
	c := Change{strings.LastIndexByte(before[:same], '\n') + 1, len(before), len(after)}
	for c.OldEnd > same && c.NewEnd > same && before[c.OldEnd-1] == after[c.NewEnd-1] {
		c.OldEnd, c.NewEnd = c.OldEnd-1, c.NewEnd-1
	}
	rest := syntax.LineEnd(before, c.OldEnd) - c.OldEnd
	return Change{c.Start, c.OldEnd + rest, c.NewEnd + rest}
}

// WithOwnLineEnds returns new code with the line ends that the text has.
func (t *Text) WithOwnLineEnds(code string) string {
	if _, first := t.shown.at(0); strings.HasPrefix(t.shown.text[len(first):], "\r\n") {
		return strings.ReplaceAll(code, "\n", "\r\n")
	}
	return code
}
