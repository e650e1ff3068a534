package template

import (
	"slices"
	"sort"
	"sync"
	"unicode/utf8"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Expand returns a variant's code and warnings. The observer may be nil.
// After an error it still returns the warnings so far.
func (v Variant) Expand(observer Observer) (string, []diag.Diagnostic, error) {
	return v.expandWith(observer, nil)
}

// Measure is Expand for a caller that must bound many expansions. The work is the same on every machine, in units of about a nanosecond.
func (v Variant) Measure() (code string, work int, err error) {
	var p probe
	code, _, err = v.expandWith(nil, &p)
	return code, p.work, err
}

func (v Variant) expandWith(observer Observer, p *probe) (string, []diag.Diagnostic, error) {
	if err := v.Err(); err != nil {
		return "", nil, err
	}
	x := newExpander(v.template)
	defer x.release()
	if p != nil {
		x.choices = p.choices
		defer func() {
			if p.work = x.work; p.choices != nil {
				p.because = p.choices.axesOfAll(x.touched)
			}
		}()
	}
	x.observer, x.warnings = observer, v.unsetWarnings()
	err := x.expand(v.variant)
	for i := range x.warnings {
		x.warnings[i].Variant = v.Label()
	}
	if err != nil {
		return "", x.warnings, v.labelled(err)
	}
	return string(x.out), x.warnings, nil
}

func (v Variant) labelled(d *diag.Diagnostic) *diag.Diagnostic {
	c := *d
	c.Variant = v.Label()
	return &c
}

// A segment says where the output from an offset onwards came from.
type segment struct {
	out, source int
	frame       *frame
	replaced    bool // all of it stands for the macro at source
}

type origins []segment

func (o *origins) add(s segment) {
	for n := len(*o); n > 0 && (*o)[n-1].out >= s.out; n-- {
		*o = (*o)[:n-1]
	}
	*o = append(*o, s)
}

// at returns the index of the segment that holds offset, and the part of it from there.
func (o origins) at(offset int) (int, segment) {
	i := max(sort.Search(len(o), func(i int) bool { return o[i].out > offset })-1, 0)
	s := o[i]
	if !s.replaced {
		s.source = min(s.source+max(offset-s.out, 0), len(s.frame.file.Text))
	}
	s.out = offset
	return i, s
}

// copyFrom adds the origins of a piece of the output that has moved to the offset to.
func (o *origins) copyFrom(old *origins, piece syntax.Span, to int) {
	i, s := old.at(piece.Start)
	for s.out < piece.End {
		s.out += to - piece.Start
		o.add(s)
		if i++; i == len(*old) {
			return
		}
		s = (*old)[i]
	}
}

// SourceMap leads from a variant's code back to the template. Few expansions are ever asked, so
// the map is made on first use, by expanding again.
type SourceMap struct {
	Variant Variant

	once sync.Once
	*mapped
}

type mapped struct {
	origins    origins
	code       string
	lineStarts []int32
}

func (m *SourceMap) build() {
	m.once.Do(func() {
		m.mapped = new(mapped)
		if m.Variant.variant == nil {
			return
		}
		x := newExpander(m.Variant.template)
		defer x.release()
		x.origins = &m.origins
		if x.expand(m.Variant.variant) == nil {
			m.code = string(x.out)
			m.lineStarts = syntax.LineStarts(m.code)
		}
	})
}

// Code returns the variant's code, or "" if it does not expand.
func (m *SourceMap) Code() string {
	m.build()
	return m.code
}

func (m *SourceMap) segment(offset int) (segment, bool) {
	if m.build(); offset < 0 || offset > len(m.code) || len(m.origins) == 0 {
		return segment{}, false
	}
	_, s := m.origins.at(min(offset, len(m.code)-1))
	return s, true
}

// Place returns where the code at a byte offset was written. Its File is nil if there is no such offset.
func (m *SourceMap) Place(offset int) syntax.Place {
	s, ok := m.segment(offset)
	if !ok {
		return syntax.Place{}
	}
	return syntax.Place{File: s.frame.file, Offset: s.source}
}

// OffsetOf returns the byte offset of a line and column of text, or -1 if there is no such line.
func OffsetOf(text string, line, column int) int {
	return offsetOf(text, syntax.LineStarts(text), line, column)
}

func offsetOf(text string, starts []int32, line, column int) int {
	if line < 1 || line > len(starts) {
		return -1
	}
	offset := int(starts[line-1])
	for ; column > 1 && offset < len(text) && text[offset] != '\n'; column-- {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	return offset
}

// Origin returns where a line and column of the code were written, or the zero Position.
func (m *SourceMap) Origin(line, column int) diag.Position {
	m.build()
	offset := offsetOf(m.code, m.lineStarts, line, column)
	if place := m.Place(offset); place.File != nil {
		return place.Position()
	}
	return diag.Position{}
}

// Diagnose returns an error about the code at a byte offset, or about all of it if that is -1.
func (m *SourceMap) Diagnose(offset int, message string) *diag.Diagnostic {
	if m.Variant.variant == nil {
		return &diag.Diagnostic{Severity: diag.Error, Message: message}
	}
	linked := m.Variant.template.linked
	if linked != nil {
		message = linked.Unmangle(message)
	}
	s, ok := m.segment(offset)
	if !ok {
		return m.Variant.labelled(m.Variant.template.top.file.Errorf("%s", message))
	}
	d := syntax.Place{File: s.frame.file, Offset: s.source}.Errorf("%s", message)
	d.IncludedFrom, d.Variant = s.frame.chain(), m.Variant.Label()
	if s.replaced && linked == nil {
		line, found := slices.BinarySearch(m.lineStarts, int32(offset))
		if !found {
			line--
		}
		start := syntax.SkipBlanks(m.code, int(m.lineStarts[line]))
		d.Notes = append(d.Notes, "the line expands to: "+diag.Clip(m.code[start:syntax.LineEnd(m.code, start)]))
	}
	return d
}

// DiagnoseRange is Diagnose for the code from start up to end. Where that range does not run
// forwards through one file of the template, the error covers only its first token.
func (m *SourceMap) DiagnoseRange(start, end int, message string) *diag.Diagnostic {
	d := m.Diagnose(start, message)
	first, ok := m.segment(start)
	if !ok || end <= start || end > len(m.code) {
		return d
	}
	i, last := m.origins.at(end - 1)
	if last.frame != first.frame || last.source < first.source {
		return d
	}
	after := syntax.Place{File: last.frame.file, Offset: min(last.source+1, len(last.frame.file.Text))}
	if last.replaced {
		// The text that follows a macro starts after its arguments, if it has any.
		after = syntax.Place{File: last.frame.file, Offset: last.source}.TokenEnd()
		if next := m.origins[i+1:]; len(next) > 0 && next[0].frame == last.frame {
			after.Offset = max(after.Offset, next[0].source)
		}
	}
	d.End = after.Position()
	return d
}
