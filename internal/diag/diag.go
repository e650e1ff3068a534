// Package diag holds diagnostics as data, and prints them.
package diag

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Position is a place in a file. Lines and columns start at 1, and a column counts characters.
// Line is 0 when only the file is known.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String returns "file:line:column", without the parts that are not known.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Severity says whether a diagnostic is a failure.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is a message about a place in a template.
type Diagnostic struct {
	Position
	Severity     Severity   `json:"severity"`
	Message      string     `json:"message"`
	SourceLine   string     `json:"source_line,omitempty"`
	IncludedFrom []Position `json:"included_from,omitempty"` // innermost first
	Variant      string     `json:"variant,omitempty"`
	Notes        []string   `json:"notes,omitempty"`

	// Cause is the underlying error, such as fs.ErrNotExist, or nil.
	Cause error `json:"-"`
}

// Unwrap returns the cause.
func (d *Diagnostic) Unwrap() error { return d.Cause }

// Error returns the whole message, with the source line, a caret, the include chain and the variant.
func (d *Diagnostic) Error() string { return d.Format(false) }

// Format is Error, with terminal colours if asked.
func (d *Diagnostic) Format(colour bool) string {
	paint := func(style, s string) string {
		if !colour {
			return s
		}
		return "\x1b[" + style + "m" + s + "\x1b[0m"
	}
	style := "1;31"
	if d.Severity == Warning {
		style = "1;35"
	}
	var b strings.Builder
	if d.File != "" {
		b.WriteString(paint("1", fmt.Sprint(d.Position, ":")) + " ")
	}
	b.WriteString(paint(style, string(d.Severity)+":") + " " + Printable(d.Message))
	if d.SourceLine != "" {
		line, indent := excerpt(d.SourceLine, d.Column)
		fmt.Fprintf(&b, "\n  %s\n  %s%s", line, indent, paint("1;32", "^"))
	}
	for _, p := range d.IncludedFrom {
		fmt.Fprintf(&b, "\n  included from %s", p)
	}
	if d.Variant != "" {
		fmt.Fprintf(&b, "\n  variant: %s", Printable(d.Variant))
	}
	for _, note := range d.Notes {
		fmt.Fprintf(&b, "\n  %s %s", paint("1;36", "note:"), Printable(note))
	}
	return b.String()
}

// excerpt cuts a long line down to what is near column, and returns the blanks that lead up to it.
func excerpt(line string, column int) (shown, indent string) {
	const reach = 100
	first := max(column-1-reach, 0)
	var text, blanks strings.Builder
	if first > 0 {
		text.WriteString("...")
		blanks.WriteString("   ")
	}
	i := -1
	for _, r := range line {
		if i++; i < first {
			continue
		}
		if i >= column+reach {
			text.WriteString("...")
			break
		}
		text.WriteRune(r)
		if i < column-1 {
			if r != '\t' {
				r = ' '
			}
			blanks.WriteRune(r)
		}
	}
	return Printable(text.String()), blanks.String()
}

// Printable keeps a file's control characters away from the terminal.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' && r != '\n' {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Clip shortens a piece of the user's text for use in a message.
func Clip(s string) string {
	const most = 80
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "..."
}

// Count returns "1 thing" or "n things".
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return strconv.Itoa(n) + " " + thing
}
