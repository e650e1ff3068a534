// Package explanation has the data that Template.Explain of package prewgsl returns.
// Its JSON is what "prewgsl explain --json" prints.
package explanation

import (
	"fmt"

	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// Explanation says how one variant came about.
type Explanation struct {
	File    string `json:"file"`
	Variant string `json:"variant"`
	// Macros and Branches are in the order in which the expansion met them.
	Macros   []Macro   `json:"macros"`
	Branches []*Branch `json:"branches"`
	// Warnings are those of the expansion.
	Warnings []diagnostic.Diagnostic `json:"-"`

	// Inputs and Draft are set for a template with no declarations. Draft has a guess at them, a line each.
	Inputs []Input  `json:"inputs,omitempty"`
	Draft  []string `json:"draft,omitempty"`
}

// Line is a line of a file. Its text is "FILE:NUMBER".
type Line struct {
	File   string
	Number int
}

func (l Line) String() string { return fmt.Sprintf("%s:%d", l.File, l.Number) }

// MarshalText implements [encoding.TextMarshaler].
func (l Line) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// Macro is a macro getting or losing a value.
type Macro struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// From is "-D", "--variant or -D", or the directive or declaration at At, such as "#undef" or "//#param".
	From string `json:"from"`
	At   Line   `json:"at,omitzero"`
	// Overruled says that it had no effect, because the variant or the caller sets the macro.
	Overruled bool `json:"overruled,omitempty"`
}

// Branch is a condition or a loop that was evaluated, with one outcome.
type Branch struct {
	At        Line   `json:"at"`
	Directive string `json:"directive"`
	Taken     bool   `json:"taken"`
	// Because describes the macros that it read. In a loop, these are from the first of its Times.
	Because []string `json:"because"`
	Times   int      `json:"times"`
	// Depth is how many branches and loops of its file it is in.
	Depth int `json:"-"`
}

// Input is a macro that a template reads and leaves to its caller.
type Input struct {
	Name string `json:"name"`
	Use  Use    `json:"use"`
	At   Line   `json:"at"`
}

// Use is what a template does with an input.
type Use string

// The uses.
const (
	Tested   Use = "tested"   // It only asks whether the macro is set.
	Compared Use = "compared" // It compares the macro with some values.
	Used     Use = "used"     // It needs the macro's value.
)
