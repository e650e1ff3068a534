package reduce

import (
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// A marker is spelt as its index between two of these. It is a letter, so the preprocessor takes a
// marker for a name, and a rare one, so that refusing a template that holds it hurts nobody.
const markerSign = "\U0002A6D6"

// A marker stands for text that is not known yet: a value that arrives at run time, or a hole, which
// is the use of a macro that has several definitions.
type marker struct {
	name     string // of the input, the loop's variable or the macro
	spelling string
	register *program.Register // nil for a hole
	input    *program.Input    // nil for a hole or a loop's variable
}

func (m *marker) isHole() bool { return m.register == nil }
func (m *marker) isText() bool { return m.input != nil && m.input.Kind == program.String }

func hasMarker(text string) bool { return strings.Contains(text, markerSign) }

func (r *reducer) newMarker(name string, register *program.Register, input *program.Input) *marker {
	m := &marker{name, markerSign + strconv.Itoa(len(r.markers)) + markerSign, register, input}
	r.markers = append(r.markers, m)
	return m
}

// marker returns the one with the given digits between its signs.
func (r *reducer) marker(digits string) *marker {
	i, _ := strconv.Atoi(digits) // Only newMarker writes the sign.
	return r.markers[i]
}

// requireNoSign keeps the template's own text from being taken for a marker.
func (r *reducer) requireNoSign(text string) {
	if hasMarker(text) {
		r.refuse("the character %+q is reserved", markerSign)
	}
}

// readable puts names in place of markers, for a message.
func (r *reducer) readable(text string) string {
	for _, m := range r.markers {
		text = strings.ReplaceAll(text, m.spelling, "{"+m.name+"}")
	}
	return text
}

func newMacro(name, value string) *syntax.Macro { return new(syntax.Macro).Renamed(name, value) }

// reserve notes that a name is a macro somewhere. From then on it is a hole wherever it is not bound to
// a definition, so that it shows in the output even if a paste is what spells it.
func (r *reducer) reserve(name string) {
	if r.holes[name] == nil {
		r.names, r.holes[name] = append(r.names, name), newMacro(name, r.newMarker(name, nil, nil).spelling)
		r.substituter.Set(name, r.holes[name])
	}
}
