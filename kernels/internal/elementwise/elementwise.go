// Package elementwise is the family of kernels in which a thread owns a chunk of the destination:
// arithmetic, copies, fills, and expressions with their row reductions.
package elementwise

import (
	"embed"
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// Shaders has the family's templates. Fused kernels include its math.
//
//go:embed shaders
var Shaders embed.FS

// launcher plans and dispatches the launches of one kernel.
type launcher struct {
	batch  *jit.Batch
	limits jit.Limits
	modes  []layout.Aliasing
	plan   plan
	ranges [layout.MaxOperands]jit.Range
	args   jit.Args // points at ranges and the plan's parameters
}

// Launchers are pooled, so that recording an operation allocates next to nothing.
var launcherPool = sync.Pool{New: func() any {
	e := &launcher{modes: make([]layout.Aliasing, layout.MaxInputs)}
	e.args = jit.Args{"params": &e.plan.params}
	for operand, name := range launch.BindingNames {
		e.args[name] = &e.ranges[operand]
	}
	return e
}}

// extras are the parameters that an operation has besides its layouts.
type extras struct {
	fill   uint32
	floats [][4]*jit.Var[float32]
	ints   [][4]*jit.Var[int32]
}

// mapElements records dst = f(inputs), where kernelFor compiles f for a class of layouts.
// The inputs broadcast as space.init says, and it may replace them with copies.
func mapElements(b *jit.Batch, dst *layout.Tensor, inputs []layout.Tensor, more extras, kernelFor func(layoutClass) *jit.Kernel) {
	if dst.Count() == 0 {
		return
	}
	e := newLauncher(b, len(inputs), more)
	defer e.finish()
	defer launch.Recycle(b, copyOverlapping(b, e.modes, dst, inputs, true))
	var s space
	s.init(dst, inputs)
	if scratch := e.alignTransposes(&s, dst, inputs); scratch != nil {
		defer launch.Recycle(b, scratch)
		s = space{}
		s.init(dst, inputs)
	}
	e.launch(&s, kernelFor)
}

func newLauncher(b *jit.Batch, inputs int, more extras) *launcher {
	e := launcherPool.Get().(*launcher)
	e.batch, e.limits, e.modes = b, b.Device().Limits(), e.modes[:inputs]
	e.plan.params.Fill, e.plan.params.Floats, e.plan.params.Ints = more.fill, more.floats, more.ints
	return e
}

func (e *launcher) finish() {
	e.batch = nil
	e.plan.params.Floats, e.plan.params.Ints = nil, nil
	clear(e.ranges[:1+len(e.modes)])
	launcherPool.Put(e)
}

// An input smaller than this stays in the GPU's cache, in whatever order it is read.
const cachedBytes = 4 << 20

// alignTransposes copies aside the large inputs that are transposed differently from the leading
// one. A launch can follow only one input's order, and a second pass costs less than scattered reads.
func (e *launcher) alignTransposes(s *space, dst *layout.Tensor, inputs []layout.Tensor) (scratch []*jit.Buffer) {
	if s.Rank < 3 || len(inputs) < 2 {
		return nil
	}
	leader := s.leadingInput()
	for i := range inputs {
		preferred := s.preferredAxis(1 + i)
		transposed := preferred > 0 && s.Axes[0].Strides[1+i] > 1
		if transposed && preferred != s.preferredAxis(leader) && inputs[i].Type.Bytes(inputs[i].Count()) > cachedBytes {
			inputs[i], e.modes[i] = setAside(e.batch, inputs[i], &dst.Layout), layout.Apart
			scratch = append(scratch, inputs[i].Buffer)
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
	case s.Width(0) == 2:
		leastRun = maxLanes
	case s.Fixed > 0:
		leastRun = shortRow + 1
	}
	return s.CountBelow(s.runRank()) >= leastRun && s.Count() >= leastCount
}

// launch records s, in parts if it must.
func (e *launcher) launch(s *space, kernelFor func(layoutClass) *jit.Kernel) {
	cut, err := s.oversized(&e.limits)
	if e.batch.Fail(err); e.batch.Err() != nil {
		return
	}
	if cut >= 0 {
		e.launchHalves(s, cut, kernelFor)
		return
	}
	if cut = s.crowdedAxis(); cut >= 0 && s.suitsTwoLaunches() && s.snugRows(&e.limits) == "" {
		// Neighbouring runs share chunks, so the even ones go first and the odd ones after.
		size := s.Axes[cut].Size
		e.launch(&space{s.Part(cut, 0, calc.DivideUp(size, 2), 2)}, kernelFor)
		e.launch(&space{s.Part(cut, 1, size/2, 2)}, kernelFor)
		return
	}
	if s.Fixed > 0 {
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

func (e *launcher) launchHalves(s *space, cut int, kernelFor func(layoutClass) *jit.Kernel) {
	first, second := s.Halves(cut, maxLanes)
	e.launch(&space{first}, kernelFor)
	e.launch(&space{second}, kernelFor)
}

func (e *launcher) dispatch(s *space, k *jit.Kernel) {
	e.ranges[0] = s.Destination(!slices.Contains(e.modes, layout.Same))
	for operand := 1; operand < s.Operands; operand++ {
		e.ranges[operand] = s.Range(operand)
	}
	e.batch.Dispatch(k, jit.Threads(e.plan.threads), e.args)
}

// copyOverlapping infers aliasing, and replaces each overlapping source with a copy that is apart.
// It returns the scratch buffers to recycle once the operation is recorded.
func copyOverlapping(b *jit.Batch, modes []layout.Aliasing, dst *layout.Tensor, sources []layout.Tensor, inPlace bool) (scratch []*jit.Buffer) {
	limits := b.Device().Limits()
	layout.InferAliasing(modes, &limits, dst, sources, inPlace)
	for i := range sources {
		if modes[i] == layout.Overlapping {
			sources[i], modes[i] = setAside(b, sources[i], &sources[i].Layout), layout.Apart
			scratch = append(scratch, sources[i].Buffer)
		}
	}
	return scratch
}

// setAside copies t to scratch memory, with its axes in the order in which like has them.
func setAside(b *jit.Batch, t layout.Tensor, like *layout.Layout) layout.Tensor {
	aside := launch.Scratch(b, t.Type, t.Sizes[:t.Rank])
	order, stride := like.AxesByStride(), 1
	for _, likeAxis := range order[:like.Rank] {
		if axis := likeAxis - like.Rank + t.Rank; axis >= 0 {
			aside.Strides[axis] = stride
			stride *= t.Sizes[axis]
		}
	}
	RecordCopy(b, aside, t)
	return aside
}
