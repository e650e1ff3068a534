package prewgsl

import "github.com/prewgsl/prewgsl/prewgsl/diagnostic"

// Diagnostic is an error or a warning about a template: a range in a file, a severity, a kind, a
// message and notes. A *Diagnostic is an error. For its fields and methods, see [diagnostic.Diagnostic].
type Diagnostic = diagnostic.Diagnostic

// Position is a place in a file: File, Line and Column. See [diagnostic.Position].
type Position = diagnostic.Position

// Severity says whether a [Diagnostic] is a failure.
type Severity = diagnostic.Severity

// The severities.
const (
	SeverityError   = diagnostic.Error
	SeverityWarning = diagnostic.Warning
	SeverityInfo    = diagnostic.Info
)
