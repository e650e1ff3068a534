package fusion

import (
	"context"
	"encoding/binary"
	"reflect"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/fused"
	"github.com/prewgsl/prewgsl/kernels/internal/matmul"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

// This file remembers plans. Planning an operation takes longer than fusing it saves in one run,
// but a loop submits the same operations again and again, with other buffers and scalars at most.

// maxRememberedOps bounds the memory of each plan that is kept.
const maxRememberedOps = 4096

var plans = cache.Memo[planKey, *plan]{Limit: 64}

type planKey struct {
	structure string
	limits    jit.Limits
	stage     jit.Stage
}

type plan struct {
	launches []spelledLaunch
	// The key has the addresses of these, which must therefore not be used again.
	graphs []*expr.Graph
}

// spelledLaunch is a [Launch] that any batch of the same structure can use.
type spelledLaunch struct {
	ops   []int
	fused *fused.Launch
}

// structure is some operations, with their buffers numbered in the order of their first use.
type structure struct {
	ops     []operation.Operation
	buffers []*jit.Buffer
	numbers map[*jit.Buffer]int
	graphs  []*expr.Graph
	// text has all that [Plan] reads of the operations.
	text []byte
}

func structureOf(calls []*call) *structure {
	const usualBytes = 96
	s := &structure{ops: make([]operation.Operation, len(calls)), numbers: map[*jit.Buffer]int{}, text: make([]byte, 0, usualBytes*len(calls))}
	for i, c := range calls {
		s.ops[i] = c.op
		s.describe(c.op)
	}
	return s
}

func (s *structure) describe(op operation.Operation) {
	c := op.Head()
	s.write(int(reflect.ValueOf(c.Kind).Pointer()), len(c.MoreDsts), len(c.Inputs))
	switch op := op.(type) {
	case *elementwise.Expression:
		s.graphs = append(s.graphs, op.Graph)
		s.write(int(reflect.ValueOf(op.Graph).Pointer()))
	case *elementwise.Fill:
		s.write(calc.Either(op.Expression() == nil, 0, 1))
	}
	for t := range c.Tensors {
		number, isKnown := s.numbers[t.Buffer]
		if !isKnown {
			number = len(s.buffers)
			s.numbers[t.Buffer], s.buffers = number, append(s.buffers, t.Buffer)
		}
		s.write(number, int(t.Type), t.Offset, t.Rank, calc.Either(t.Temporary, 1, 0), calc.Either(t.Varies(), 1, 0))
		s.write(t.Sizes[:t.Rank]...)
		s.write(t.Strides[:t.Rank]...)
	}
}

func (s *structure) write(numbers ...int) {
	for _, n := range numbers {
		s.text = binary.AppendUvarint(s.text, uint64(n))
	}
}

// launches plans the operations, unless others of the same structure were planned lately.
func (s *structure) launches(limits jit.Limits, stage jit.Stage) ([]spelledLaunch, error) {
	compute := func() (*plan, error) { return s.plan(&limits, stage) }
	var p *plan
	var err error
	if len(s.ops) > maxRememberedOps {
		p, err = compute()
	} else {
		p, err = plans.Do(context.Background(), planKey{string(s.text), limits, stage}, compute)
	}
	if err != nil {
		return nil, err
	}
	return p.launches, nil
}

func (s *structure) plan(limits *jit.Limits, stage jit.Stage) (p *plan, err error) {
	p = &plan{graphs: s.graphs}
	for _, l := range Plan(s.ops, limits, stage) {
		spelled := spelledLaunch{ops: l.Ops}
		if l.Kernel != nil {
			if spelled.fused, err = l.Kernel.Launch(limits, s.numbers); err != nil {
				return nil, err
			}
		}
		if spelled.fused == nil || stage.Recorded || submitted.admits(spelled.fused.Code()) {
			p.launches = append(p.launches, spelled)
			continue
		}
		for i := range l.Ops {
			p.launches = append(p.launches, spelledLaunch{ops: l.Ops[i : i+1]})
		}
	}
	return p, nil
}

// Buffer implements [fused.Batch].
func (s *structure) Buffer(number int) *jit.Buffer { return s.buffers[number] }

// Formula implements [fused.Batch].
func (s *structure) Formula(op int) *elementwise.Formula { return expressionOf(s.ops[op]).Formula() }

// Product implements [fused.Batch].
func (s *structure) Product(op int) *matmul.Product { return s.ops[op].(*matmul.Product) }
