package operation

import (
	"reflect"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file records operations on tensors whose lengths are Vars. Any operation can take those: it
// is planned again for each run, and sees tensors of fixed lengths.

// LengthFollower is an operation whose kernels can read lengths as parameters, so that it is planned once.
type LengthFollower interface {
	// FollowsLengths reports whether Record would pass on every [layout.Tensor.Length] of these tensors.
	FollowsLengths() bool
}

func (c *Call) varies() bool {
	for t := range c.Tensors {
		if t.Varies() {
			return true
		}
	}
	return false
}

// withTensors returns a copy of an operation in which each tensor has been changed.
func withTensors(op Operation, change func(layout.Tensor) layout.Tensor) Operation {
	original := reflect.ValueOf(op).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	op = copied.Interface().(Operation)
	c := op.Head()
	c.Inputs, c.MoreDsts = slices.Clone(c.Inputs), slices.Clone(c.MoreDsts)
	for t := range c.Tensors {
		*t = change(*t)
	}
	return op
}

// varying is an operation with a length that is a Var.
type varying struct {
	// live has the caller's Vars, and called their values at the time of the call.
	live, called Operation
}

func newVarying(op Operation) *varying { return &varying{op, withTensors(op, layout.Tensor.Snapshot)} }

// Plan implements [jit.Planner].
func (v *varying) Plan(b *jit.Batch, stage jit.Stage) {
	follower, canFollow := v.live.(LengthFollower)
	switch {
	case canFollow && follower.FollowsLengths():
		v.called.Record(b)
	case stage.Recorded:
		var uses []*jit.Buffer
		for t := range v.live.Head().Tensors {
			uses = append(uses, t.Buffer)
		}
		b.Defer(&varying{v.live, v.live}, uses...)
	default:
		now := withTensors(v.called, layout.Tensor.Now)
		if b.Fail(now.Check()); b.Err() == nil {
			now.Record(b)
		}
	}
}
