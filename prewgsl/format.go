package prewgsl

import "github.com/prewgsl/prewgsl/internal/format"

// Format lays out one file of a template, or a WESL module, as "prewgsl fmt" does. It changes only blank
// space, so every variant keeps its tokens. Text that is already laid out comes back unchanged.
// The name appears in diagnostics.
func Format(name, text string) (string, error) { return format.Source(name, text) }
