package format

import (
	"strings"
	"unicode/utf8"
)

const (
	oneIndent = "    "
	// A comment after longer code than this is not aligned with its neighbours.
	widestAligned = 80
)

// A line is one line of output. Only a comment or a directive makes its code span several.
type line struct {
	indent     int
	code       []byte
	remark     string // a line comment after the code
	hasToken   bool
	afterBlank bool
}

type lines []line

// alignedWidth is the width of the line's code, or 0 if it has no comment to align.
func (l *line) alignedWidth() int {
	if l.remark == "" || len(l.code) > widestAligned || strings.Contains(string(l.code), "\n") {
		return 0
	}
	return utf8.RuneCount(l.code)
}

// join writes the lines out, with the comments at the ends of neighbouring ones in a column.
func (ls lines) join(limit int) (text string, fits bool) {
	var out strings.Builder
	column, runEnd := 0, 0
	for i := range ls {
		l := &ls[i]
		if i >= runEnd {
			column, runEnd = ls.run(i)
		}
		if l.afterBlank && i > 0 {
			out.WriteByte('\n')
		}
		out.WriteString(strings.Repeat(oneIndent, l.indent))
		out.Write(l.code)
		if l.remark != "" {
			out.WriteString(strings.Repeat(" ", 1+column-l.alignedWidth()))
			out.WriteString(l.remark)
		}
		out.WriteByte('\n')
		if out.Len() > limit {
			return "", false
		}
	}
	return out.String(), true
}

// run finds the lines from start on whose comments share a column.
func (ls lines) run(start int) (column, end int) {
	column = ls[start].alignedWidth()
	for end = start + 1; column > 0 && end < len(ls); end++ {
		width := ls[end].alignedWidth()
		if width == 0 || ls[end].afterBlank || ls[end].indent != ls[start].indent {
			break
		}
		column = max(column, width)
	}
	return column, end
}
