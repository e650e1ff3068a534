// Package marker is the form in which #assert and #print pass from the preprocessor to checked mode.
//
// Each becomes a block of plain WGSL, so the checker types its expressions and lowering carries it along:
//
//	{ let prewgsl_assert_TEXT = 0; if condition {} }
//	{ let prewgsl_print_TEXT = 0; _ = first; _ = second; }
//
// TEXT is the condition as written, or the format, in hexadecimal. No text of a user's can then be taken for code.
package marker

import (
	"encoding/hex"
	"errors"
	"strings"
)

// Macro is defined in checked mode.
const Macro = "DEVICE_CHECKED"

// A Kind is the start of a marker's name.
type Kind string

// These are the kinds.
const (
	Assert Kind = "prewgsl_assert_"
	Print  Kind = "prewgsl_print_"
)

// Name is the name of the let that carries a text.
func (k Kind) Name(text string) string { return string(k) + hex.EncodeToString([]byte(text)) }

// Text is the inverse of Name. It reports whether the name is one of this kind.
func (k Kind) Text(name string) (string, bool) {
	digits, found := strings.CutPrefix(name, string(k))
	text, err := hex.DecodeString(digits)
	return string(text), found && err == nil
}

// Pieces returns the text around each {} of a format, in which {{ and }} stand for braces.
func Pieces(format string) ([]string, error) {
	var pieces []string
	var piece []byte
	for i := 0; i < len(format); i++ {
		switch pair := format[i:min(i+2, len(format))]; {
		case pair == "{}":
			pieces, piece = append(pieces, string(piece)), nil
			i++
		case pair == "{{" || pair == "}}":
			piece = append(piece, pair[0])
			i++
		case pair[0] == '{' || pair[0] == '}':
			return nil, errors.New("the format has a lone brace: write {} for a value, and {{ or }} for a brace")
		default:
			piece = append(piece, pair[0])
		}
	}
	return append(pieces, string(piece)), nil
}
