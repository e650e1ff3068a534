// Package printable makes a user's text safe to show on a terminal.
package printable

import (
	"strings"
	"unicode"
)

// Text replaces the control characters in s, other than tabs and line ends.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' && r != '\n' {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
