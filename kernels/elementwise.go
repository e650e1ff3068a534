package kernels

import (
	"sync"

	"github.com/prewgsl/prewgsl/jit"
)

// elementwise records an operation whose kernel includes shaders/include/elementwise.wgsl.
type elementwise struct {
	batch  *jit.Batch
	limits jit.Limits
	// buffers are those of the destination and the inputs.
	buffers [maxOperands]*jit.Buffer
	modes   []aliasing
	plan    plan
	ranges  [maxOperands]jit.Range
	args    jit.Args // points at ranges and the plan's parameters
}

// Pooled, so that recording an operation allocates next to nothing.
var elementwisePool = sync.Pool{New: func() any {
	e := &elementwise{modes: make([]aliasing, maxInputs)}
	e.args = jit.Args{"params": &e.plan.params}
	for operand, name := range bindingNames {
		e.args[name] = &e.ranges[operand]
	}
	return e
}}

var bindingNames = [maxOperands]string{"dst", "in0", "in1", "in2", "in3", "in4", "in5", "in6", "in7", "in8", "in9"}

// extras are the parameters that an operation has besides its layouts.
type extras struct {
	fill   uint32
	floats [][4]*jit.Var[float32]
	ints   [][4]*jit.Var[int32]
}

// mapElements records dst = f(inputs), where kernelFor compiles f for a class of layouts.
// The inputs broadcast as space.init says, and it may replace them with copies.
func mapElements(b *jit.Batch, dst *Tensor, inputs []Tensor, more extras, kernelFor func(layoutClass) *jit.Kernel) {
	if dst.count() == 0 {
		return
	}
	e := newElementwise(b, len(inputs), more)
	defer e.finish()
	defer recycle(b, untangle(b, e.modes, dst, inputs, true))
	var s space
	s.init(&dst.layout, inputs)
	if scratch := e.alignTransposes(&s, dst, inputs); scratch != nil {
		defer recycle(b, scratch)
		s = space{}
		s.init(&dst.layout, inputs)
	}
	e.bindTo(dst, inputs)
	e.launch(&s, kernelFor)
}

func newElementwise(b *jit.Batch, inputs int, more extras) *elementwise {
	e := elementwisePool.Get().(*elementwise)
	e.batch, e.limits, e.modes = b, b.Device().Limits(), e.modes[:inputs]
	e.plan.params.Fill, e.plan.params.Floats, e.plan.params.Ints = more.fill, more.floats, more.ints
	return e
}

func (e *elementwise) bindTo(dst *Tensor, inputs []Tensor) {
	e.buffers[0] = dst.buffer
	for i := range inputs {
		e.buffers[1+i] = inputs[i].buffer
	}
}

func (e *elementwise) finish() {
	e.batch, e.buffers = nil, [maxOperands]*jit.Buffer{}
	e.plan.params.Floats, e.plan.params.Ints = nil, nil
	clear(e.ranges[:1+len(e.modes)])
	elementwisePool.Put(e)
}

// An input smaller than this stays in the GPU's cache, in whatever order it is read.
const cachedBytes = 4 << 20

// alignTransposes copies aside the large inputs that are transposed differently from the leading
// one. A launch can follow only one input's order, and a second pass costs less than scattered reads.
func (e *elementwise) alignTransposes(s *space, dst *Tensor, inputs []Tensor) (scratch []*jit.Buffer) {
	if s.rank < 3 || len(inputs) < 2 {
		return nil
	}
	leader := s.leadingInput()
	for i := range inputs {
		preferred := s.preferredAxis(1 + i)
		transposed := preferred > 0 && s.axes[0].stride[1+i] > 1
		if transposed && preferred != s.preferredAxis(leader) && inputs[i].typ.Bytes(inputs[i].count()) > cachedBytes {
			inputs[i], e.modes[i] = setAside(e.batch, inputs[i], &dst.layout), apart
			scratch = append(scratch, inputs[i].buffer)
		}
	}
	return scratch
}

// suitsTwoLaunches reports whether two launches of chunks beat one of single elements.
// Stores of single 16-bit elements are atomic, and so the slowest.
func (s *space) suitsTwoLaunches() bool {
	const leastCount = 1 << 16
	leastRun := 16
	switch {
	case s.width[0] == 2:
		leastRun = maxLanes
	case s.fixed > 0:
		leastRun = shortRow + 1
	}
	return s.countBelow(s.runRank()) >= leastRun && s.count() >= leastCount
}

// launch records s, in parts if it must.
func (e *elementwise) launch(s *space, kernelFor func(layoutClass) *jit.Kernel) {
	cut, err := s.oversized(&e.limits)
	if e.batch.Fail(err); e.batch.Err() != nil {
		return
	}
	if cut >= 0 {
		e.launchHalves(s, cut, kernelFor)
		return
	}
	if cut = s.crowdedAxis(); cut >= 0 && s.suitsTwoLaunches() {
		// Neighbouring runs share chunks, so the even ones go first and the odd ones after.
		size := s.axes[cut].size
		e.launch(s.part(cut, 0, divideUp(size, 2), 2), kernelFor)
		e.launch(s.part(cut, 1, size/2, 2), kernelFor)
		return
	}
	if s.fixed > 0 {
		s.planReduction(&e.plan, e.modes, &e.limits)
	} else {
		s.plan(&e.plan, e.modes, &e.limits)
	}
	if s.largestQuotient(&e.plan) > maxQuotient {
		e.launchHalves(s, s.longestAxis(), kernelFor)
		return
	}
	e.dispatch(s, kernelFor(e.plan.class))
}

func (e *elementwise) launchHalves(s *space, cut int, kernelFor func(layoutClass) *jit.Kernel) {
	first, second := s.halves(cut)
	e.launch(first, kernelFor)
	e.launch(second, kernelFor)
}

func (e *elementwise) dispatch(s *space, k *jit.Kernel) {
	for operand := range s.operands {
		e.ranges[operand] = e.buffers[operand].Range(s.extent(operand)).Aligned()
	}
	e.batch.Dispatch(k, jit.Threads(e.plan.threads), e.args)
}
