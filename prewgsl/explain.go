package prewgsl

import (
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/prewgsl/explanation"
)

// Explain follows the expansion of a variant: which branches it takes and why, and where each macro
// gets its value. For a template with no declarations, it also drafts them.
//
// If the expansion fails, Explain returns both the error and the explanation as far as that.
func (t *Template) Explain(v Variant) (*explanation.Explanation, error) {
	own, err := t.own(v)
	if err != nil {
		return nil, err
	}
	return inspect.Explain(own)
}
