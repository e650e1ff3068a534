package fusion

import (
	"reflect"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

// This file records an operation by itself. Any operation can take tensors whose lengths are Vars:
// unless its kernels read them, it is planned again for each run, and sees tensors of fixed lengths.

// Plan implements [jit.Planner].
func (c *call) Plan(b *jit.Batch, stage jit.Stage) {
	if b.Err() != nil {
		return
	}
	b.Annotate(&c.note)
	if c.called == nil {
		c.op.Record(b)
		return
	}
	follower, canFollow := c.op.(operation.LengthFollower)
	switch {
	case canFollow && follower.FollowsLengths():
		c.called.Record(b)
	case stage.Recorded:
		var uses []*jit.Buffer
		for t := range c.op.Head().Tensors {
			uses = append(uses, t.Buffer)
		}
		b.Defer(&call{op: c.op, called: c.op, note: c.note}, uses...)
	default:
		now := withTensors(c.called, layout.Tensor.Now)
		if b.Fail(now.Check()); b.Err() == nil {
			now.Record(b)
		}
	}
}

// Writes implements [jit.Planner].
func (c *call) Writes(buffer *jit.Buffer) bool {
	head := c.op.Head()
	return head.Dst.Buffer == buffer || slices.ContainsFunc(head.MoreDsts, func(t layout.Tensor) bool { return t.Buffer == buffer })
}

func varies(op operation.Operation) bool {
	for t := range op.Head().Tensors {
		if t.Varies() {
			return true
		}
	}
	return false
}

// withTensors returns a copy of an operation in which each tensor has been changed.
func withTensors(op operation.Operation, change func(layout.Tensor) layout.Tensor) operation.Operation {
	original := reflect.ValueOf(op).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	op = copied.Interface().(operation.Operation)
	c := op.Head()
	c.Inputs, c.MoreDsts = slices.Clone(c.Inputs), slices.Clone(c.MoreDsts)
	for t := range c.Tensors {
		*t = change(*t)
	}
	return op
}
