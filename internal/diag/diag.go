// Package diag holds what the project's packages share to word their messages, and short names
// for the public types of diagnostics.
package diag

import (
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

type (
	// Diagnostic is a message about a place in a template.
	Diagnostic = diagnostic.Diagnostic
	// Position is a place in a file.
	Position = diagnostic.Position
	// Severity says whether a diagnostic is a failure.
	Severity = diagnostic.Severity
)

// The severities.
const (
	Error   = diagnostic.Error
	Warning = diagnostic.Warning
)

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
	return strconv.Itoa(n) + " " + english.PluralWord(n, thing, "")
}
