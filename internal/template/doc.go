// Package template is the preprocessor behind package prewgsl, with the hooks that inspection needs.
//
// Package syntax reads single files. This package finds a template's includes, turns its declarations
// into variants, and expands them. An expansion copies text in runs, between the identifiers that are macros.
//
// Every expansion ends: macros, includes and nesting have depth limits, and each step is charged to
// a budget of work.
package template

import "errors"

// ErrLimit is the cause of an expansion that ran out of room or work, which takes a while to find out.
var ErrLimit = errors.New("over a limit")

// The limits of the template language. Package syntax has those that reading a file can reach.
const (
	MaxOutputSize   = 64 << 20
	MaxIncludeDepth = 64
	MaxAxes         = 2000
)

// maxPending bounds the text that macro calls and pastes hold at one time, and so their memory.
const maxPending = 8 << 20

// The work that one expansion may do, and what each step costs. A unit is about a nanosecond.
const (
	maxWork      = 1_000_000_000
	workToken    = 3
	workNode     = 25
	workMacro    = 60
	workCall     = 300
	workScanByte = 8
	workOperand  = 20
	workLexByte  = 100  // of a condition that a macro call or a paste builds
	workGrammar  = 3000 // for each token of a condition whose shape is new
)
