package fusion

import (
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

// queue is the operations that follow each other in a batch, with no launch of the user's between them.
type queue struct{ calls []*call }

// Add validates an operation, and has the batch plan it with its neighbours. Every public function comes through here.
func Add(b *jit.Batch, op operation.Operation) {
	c := &call{op: op}
	c.findSite()
	b.Annotate(&c.note)
	isValid := operation.Validate(b, op)
	if b.Annotate(nil); !isValid {
		return
	}
	if varies(op) {
		c.called = withTensors(op, layout.Tensor.Snapshot)
	}
	q, ok := b.Deferred().(*queue)
	if !ok {
		q = new(queue)
		b.Defer(q)
	}
	q.calls = append(q.calls, c)
}

// Fail fails the batch with an error of a public function that has no operation to add, and names its call site.
func Fail(b *jit.Batch, err error) {
	c := new(call)
	c.findSite()
	b.Annotate(&c.note)
	b.Fail(err)
	b.Annotate(nil)
}

// Plan implements [jit.Planner].
func (q *queue) Plan(b *jit.Batch, stage jit.Stage) {
	if !stage.Recorded && q.largeCalls() < 2 {
		for _, c := range q.calls {
			c.Plan(b, stage)
		}
		return
	}
	s := structureOf(q.calls)
	launches, err := s.launches(b.Device().Limits(), stage)
	b.Fail(err)
	for _, l := range launches {
		if l.fused == nil {
			q.calls[l.ops[0]].Plan(b, stage)
		} else if b.Err() == nil {
			b.Annotate(q.noteOf(l.ops))
			l.fused.Record(b, s)
		}
	}
}

// Writes implements [jit.Planner].
func (q *queue) Writes(buffer *jit.Buffer) bool {
	return slices.ContainsFunc(q.calls, func(c *call) bool { return c.Writes(buffer) })
}

func (q *queue) largeCalls() (count int) {
	for _, c := range q.calls {
		if isLarge(c.op) {
			count++
		}
	}
	return count
}

// noteOf names a launch's operations, and lets faults pass through it as they would through them.
func (q *queue) noteOf(ops []int) *jit.Note {
	label, effects := make(calls, 0, len(ops)), make([]jit.Effect, 0, len(ops)+1)
	var tables []jit.Range
	for _, place := range ops {
		label = append(label, q.calls[place])
		c := q.calls[place].op.Head()
		ranges := make([]jit.Range, 0, len(c.Inputs)+1)
		for i := range c.Inputs {
			ranges = append(ranges, c.Inputs[i].Buffer.Range(c.Inputs[i].Extent()))
		}
		written := c.Dst.Buffer.Range(c.Dst.Extent())
		switch _, size := c.Dst.Extent(); {
		case c.Kind == rows.SetKind:
			tables = append(tables, written)
		case size == int64(c.Dst.Type.Bytes(c.Dst.Count())):
			written = written.Overwritten()
		}
		effects = append(effects, jit.Effect{Reads: ranges, Writes: append(ranges[len(ranges):], written)})
	}
	return &jit.Note{Label: label, Effects: append(effects, jit.Effect{Writes: tables})}
}
