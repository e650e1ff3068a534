// Package operation is the form that an operation has between the public function and the planner.
package operation

import (
	"cmp"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// Operation is one call of a public function, as plain data: a struct that embeds [Call] and adds
// its own settings. It has no plan and no scratch memory until Record, so a pass over a list of
// operations can replace their tensors, or several of them with one.
type Operation interface {
	// Head returns the embedded Call.
	Head() *Call
	// Check reports what is wrong with the shapes or the settings. The tensors are usable, and
	// their types have passed the kind's rule. It uses no device.
	Check() error
	// Record plans a valid operation and adds its launches to the batch. It leaves the operation as it was.
	// It is called at Submit or Record, so an operation keeps a [jit.Var.Snapshot] of any Var among its settings.
	Record(b *jit.Batch)
}

// Call is what every operation has. It writes only Dst and MoreDsts, with the result of reading all
// of Inputs first. An operation that scatters rows keeps the rest of Dst. Fusion reorders operations
// by these lists, so a tensor that is in none of them must be one that nothing writes.
type Call struct {
	Kind   *Kind
	Dst    layout.Tensor
	Inputs []layout.Tensor
	// MoreDsts are the other results of an operation that has several.
	MoreDsts []layout.Tensor
}

// Tensors yields the destinations, and then the inputs.
func (c *Call) Tensors(yield func(*layout.Tensor) bool) {
	if !yield(&c.Dst) {
		return
	}
	for _, list := range [...][]layout.Tensor{c.MoreDsts, c.Inputs} {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

// Head returns c, so that a struct that embeds a Call has the method.
func (c *Call) Head() *Call { return c }

// LengthFollower is an operation whose kernels can read lengths as parameters, so that it is planned once.
type LengthFollower interface {
	// FollowsLengths reports whether Record would pass on every [layout.Tensor.Length] of these tensors.
	FollowsLengths() bool
}

// Add validates an operation on tensors of fixed lengths, and records it at once. Public functions call fusion.Add instead.
func Add(b *jit.Batch, op Operation) {
	if Validate(b, op) {
		op.Record(b)
	}
}

// Validate fails the batch if the operation can't run, and reports whether the batch is still sound.
func Validate(b *jit.Batch, op Operation) bool {
	c := op.Head()
	for t := range c.Tensors {
		c.checkUsable(b, t)
	}
	if b.Err() != nil {
		return false
	}
	err := c.checkTypes()
	for i := range c.MoreDsts {
		err = cmp.Or(c.checkDistinct(&c.MoreDsts[i]), err)
	}
	if err = cmp.Or(c.checkDistinct(&c.Dst), err); err == nil {
		err = op.Check()
	}
	b.Fail(err)
	return err == nil
}

func (c *Call) checkDistinct(dst *layout.Tensor) error {
	if dst.Distinct() {
		return nil
	}
	return fmt.Errorf("%s: the axes of the destination %s overlap, with strides %v", c.Kind, *dst, dst.StrideList())
}

func (c *Call) checkUsable(b *jit.Batch, t *layout.Tensor) {
	if err := t.Err(); err != nil {
		b.Fail(fmt.Errorf("%s: %w", c.Kind, err))
	} else if t.Buffer.Device() != b.Device() {
		b.Fail(fmt.Errorf("%s: %s belongs to another device", c.Kind, t.Layout))
	} else if t.Count() == 0 || c.Dst.Count() == 0 {
		// No launch will bind it, so writing nothing to it is what finds a released buffer.
		b.Fail(jit.Write[byte](t.Buffer.Range(0, 0), nil))
	}
}

func (c *Call) checkTypes() error {
	if c.Kind.Refuse == nil {
		return nil
	}
	var types Types
	for i := range c.Inputs {
		types[i] = c.Inputs[i].Type
	}
	return c.Kind.check(c.Dst.Type, types)
}
