// Package lower writes new text from a checked shader: pruned, minified, or without the features
// that a driver lacks or gets wrong.
package lower

import (
	"errors"
	"sync"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// maxOwnBytes is the most that one value or variable of an invocation may take.
const maxOwnBytes = 256 << 10

// A Module is a checked shader from which new text can be made. It is safe for concurrent use.
type Module struct {
	*check.Module

	maps  []sourceMap // If a rewrite made it, these lead back to the first source.
	found sync.Once
	usage
}

// New prepares a shader that has no errors. Its features are found when they are first needed.
func New(checked *check.Module) *Module { return &Module{Module: checked} }

// Specialize returns the module with its overrides set, each by name or by decimal @id. Lower then
// writes their values into the text.
func (m *Module) Specialize(values map[string]float64) (*Module, error) {
	checked, err := m.Module.Specialize(values)
	switch {
	case err != nil:
		return nil, err
	case checked == m.Module:
		return m, nil
	}
	return New(checked), nil
}

// reparse can fail at a limit, or where the values of overrides make a constant expression invalid.
func reparse(memory *check.Memory, text string) *Module {
	checked, err := memory.Parse(text, check.Options{AllowAliasing: true})
	if errs, failed := errors.AsType[syntax.Errors](err); failed {
		panic(errs[0])
	}
	m := New(checked)
	m.findFeatures()
	return m
}

// A lack is the cause of an error about a feature that Lower can't remove.
type lack struct{ feature Features }

func (l lack) Error() string { return "the target lacks " + l.feature.String() }

func lackError(n *syntax.Node, what string, f Features) *syntax.Error {
	err := syntax.Errorf(n.Span, "%s needs %s", what, f)
	err.Cause = lack{f}
	return err
}

// Lacking is the feature that an error is about, if the target lacks it and Lower can't remove it.
// For any other error it is 0.
func Lacking(err *syntax.Error) Features {
	cause, _ := errors.AsType[lack](err)
	return cause.feature
}
