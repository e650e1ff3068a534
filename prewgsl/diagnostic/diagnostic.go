// Package diagnostic holds the errors and warnings about a template as data, and prints them.
// Package prewgsl has aliases for [Diagnostic], [Position] and [Severity].
package diagnostic

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/internal/printable"
)

// Position is a place in a file. Lines and columns start at 1, and a column counts Unicode code points.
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
	// Info is a remark that a shader asked for with a diagnostic filter. It never counts as a failure.
	Info Severity = "info"
)

// Kind says what a diagnostic is about, so that a program need not match its wording.
// Every warning has a kind. An error has one only where the list below says so.
type Kind string

// The kinds. Later releases will add more.
const (
	DeadBranch       Kind = "dead-branch"       // no variant takes a branch
	UndefinedMacro   Kind = "undefined-macro"   // a condition or a range reads the Subject, which nothing defines
	BadDeclaration   Kind = "bad-declaration"   // a //# line is misspelt, is ignored, or has an unknown name
	UnsetAxis        Kind = "unset-axis"        // the variant has no value for the Subject
	WarningDirective Kind = "warning-directive" // the template's own #warning
	MissingInclude   Kind = "missing-include"   // an include cannot be found; also an error
	NoEntryPoint     Kind = "no-entry-point"    // pruning leaves nothing
	OverLimit        Kind = "over-limit"        // the shader is over a device limit; the Subject names it, if it is one of WebGPU's defaults
	NotCompiled      Kind = "not-compiled"      // a driver was asked for an entry point that it cannot build
	NoHostType       Kind = "no-host-type"      // gen gives the struct that is the Subject no type
	FixedValue       Kind = "fixed-value"       // gen cannot leave the Subject, or with none any value, until run time
	DiagnosticFilter Kind = "diagnostic-filter" // a shader's filter lowered an error to this, or names an unknown rule
	NotListed        Kind = "not-listed"        // a list of the variants that a host used has none of a template
	UndeclaredName   Kind = "undeclared-name"   // an error: the code uses the Subject, which it does not declare
)

// Diagnostic is an error or a warning about a place in a template. A *Diagnostic is an error.
type Diagnostic struct {
	// Position is where the text in question starts. For what a macro produced, it is where the macro is used.
	Position
	// End is just past that text, in the same file. It is zero when only the file is known.
	End      Position `json:"end,omitzero"`
	Severity Severity `json:"severity"`
	Kind     Kind     `json:"kind,omitempty"`
	// Subject is the name that the diagnostic is about, for the kinds that have one.
	Subject string `json:"subject,omitempty"`
	Message string `json:"message"`
	// SourceLine is the line of the file that holds Position.
	SourceLine string `json:"source_line,omitempty"`
	// IncludedFrom lists the #include directives that led to the file, innermost first.
	IncludedFrom []Position `json:"included_from,omitempty"`
	// Variant describes, for a reader, the variant or variants that have the problem.
	Variant string   `json:"variant,omitempty"`
	Notes   []string `json:"notes,omitempty"`

	// Related lists other places that explain it, such as the branch that a barrier is under.
	Related []Related `json:"related,omitempty"`
	// Cause is the underlying error, such as fs.ErrNotExist, or nil. errors.Is sees it.
	Cause error `json:"-"`
}

// Related is a remark about another place than the one that a diagnostic points at.
type Related struct {
	Position
	Message string `json:"message"`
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
	if d.Severity == Warning || d.Severity == Info {
		style = "1;35"
	}
	var b strings.Builder
	if d.File != "" {
		b.WriteString(paint("1", fmt.Sprint(d.Position, ":")) + " ")
	}
	b.WriteString(paint(style, string(d.Severity)+":") + " " + printable.Text(d.Message))
	if d.SourceLine != "" {
		line, indent := excerpt(d.SourceLine, d.Column)
		fmt.Fprintf(&b, "\n  %s\n  %s%s", line, indent, paint("1;32", "^"))
	}
	for _, p := range d.IncludedFrom {
		fmt.Fprintf(&b, "\n  included from %s", p)
	}
	if d.Variant != "" {
		fmt.Fprintf(&b, "\n  variant: %s", printable.Text(d.Variant))
	}
	for _, r := range d.Related {
		fmt.Fprintf(&b, "\n  %s %s: %s", paint("1;36", "note:"), r.Position, printable.Text(r.Message))
	}
	for _, note := range d.Notes {
		fmt.Fprintf(&b, "\n  %s %s", paint("1;36", "note:"), printable.Text(note))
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
	return printable.Text(text.String()), blanks.String()
}
