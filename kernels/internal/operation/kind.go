package operation

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// Types are those of an operation's inputs, followed by zeros.
type Types = [layout.MaxInputs]formats.Type

// Kind is the name of an operation and its rule on types.
type Kind struct {
	Name   string
	Inputs int
	// Refuse returns why the operation doesn't take these types, or nothing if it does.
	// If it is nil, the operation's Check does that work.
	Refuse func(dst formats.Type, inputs Types) (why string)
}

var kinds = map[string]*Kind{}

// Define returns a kind that [Supports] knows. Call it while the package initializes.
func Define(name string, inputs int, refuse func(dst formats.Type, inputs Types) string) *Kind {
	kinds[name] = &Kind{name, inputs, refuse}
	return kinds[name]
}

func (k *Kind) String() string { return k.Name }

// Of returns the call of this kind on these tensors.
func (k *Kind) Of(dst layout.Tensor, inputs ...layout.Tensor) Call {
	return Call{Kind: k, Dst: dst, Inputs: inputs}
}

func (k *Kind) check(dst formats.Type, inputs Types) error {
	if why := k.Refuse(dst, inputs); why != "" {
		return unsupported(k.Name, dst, slices.Clone(inputs[:k.Inputs]), why)
	}
	return nil
}

// Supports returns nil if the named operation takes these types.
func Supports(name string, dst formats.Type, inputs []formats.Type) error {
	k, known := kinds[name]
	switch {
	case !known:
		return unsupported(name, dst, inputs, "there is no such operation")
	case len(inputs) != k.Inputs:
		return unsupported(name, dst, inputs, fmt.Sprintf("it takes %d sources", k.Inputs))
	}
	var types Types
	copy(types[:], inputs)
	return k.check(dst, types)
}

func unsupported(name string, dst formats.Type, inputs []formats.Type, why string) error {
	return fmt.Errorf("%w: %s from %v to %s: %s", errors.ErrUnsupported, name, inputs, dst, why)
}
