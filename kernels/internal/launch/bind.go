package launch

import (
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// BindingNames are the names of the operands in every template.
var BindingNames = [layout.MaxOperands]string{"dst", "in0", "in1", "in2", "in3", "in4", "in5", "in6", "in7", "in8", "in9"}

// Access is the WGSL access mode of an input's binding, which may share the destination's buffer.
func Access(shared bool) string { return calc.Either(shared, "read_write", "read") }

// Processors is how many workgroups a GPU works on at once, if each has a processor to itself.
// WebGPU doesn't say, so the figure is that of an H100 or an H200.
const Processors = 132

// Load is LOAD in shaders/quads.wgsl.
type Load string

// The ways to load a quad of a row.
const (
	Vector Load = "VECTOR" // in one load
	Gather Load = "GATHER" // an element at a time
	Across Load = "ACROSS" // the same, with neighbouring threads on neighbouring rows
	Quads  Load = "QUADS"  // the same, where one load has an element of four rows
)

// IsAcross reports whether neighbouring threads take neighbouring rows.
func (l Load) IsAcross() bool { return l == Across || l == Quads }

// operands is how many a vector of addresses in shaders/space.wgsl has room for.
const operands = 3

// Params is Params in shaders/space.wgsl. Bind fills in Origin, Lead, Rank and Axes.
type Params struct {
	Origin, Lead                                 [operands]uint32
	Rank, Count                                  uint32
	Slices, SliceLength, SliceStride, Accumulate uint32
	FirstRow, TableRows, Zero                    uint32
	Axes                                         [layout.MaxAxes][1 + operands]uint32
}

func (p *Params) describe(s *layout.Space, limits *jit.Limits) {
	p.Rank = uint32(s.Rank)
	for i := range s.Rank {
		a := &s.Axes[i]
		p.Axes[i] = [...]uint32{uint32(a.Strides[0]), uint32(a.Strides[1]), uint32(a.Strides[2]), uint32(a.Size)}
	}
	for operand, typ := range s.Types[:s.Operands] {
		if typ != 0 {
			p.Origin[operand], p.Lead[operand] = Origin(s, operand, limits)
		}
	}
}

// Origin returns an operand's origin and lead, as in shaders/space.wgsl.
func Origin(s *layout.Space, operand int, limits *jit.Limits) (origin, lead uint32) {
	offset, size := s.Extent(operand)
	start, _ := limits.Align(offset, size)
	if s.Buffers[operand] == nil {
		start = 0 // Its addresses are indices, for an epilogue.
	}
	skipped, typ := int(offset-start), s.Types[operand]
	if typ.Quantized() {
		return uint32(s.Offsets[operand] % typ.GroupLength()), uint32(skipped / layout.ChunkBytes)
	}
	return uint32(skipped / typ.Bytes(1)), 0
}

// Bound is the arguments of one launch. They are pooled, so that recording allocates little.
type Bound struct {
	// Args has the parameters and the operands. The caller may add to it.
	Args   jit.Args
	params Params
}

var boundPool = sync.Pool{New: func() any { return &Bound{Args: jit.Args{}} }}

// Bind returns the arguments for a kernel that includes shaders/space.wgsl, which takes a space of
// at most two inputs. replaces is as for [layout.Space.Destination].
func Bind(s *layout.Space, limits *jit.Limits, params Params, replaces bool) *Bound {
	a := boundPool.Get().(*Bound)
	a.params, a.Args["params"] = params, &a.params
	a.params.describe(s, limits)
	a.Args[BindingNames[0]] = s.Destination(replaces)
	for operand := 1; operand < s.Operands; operand++ {
		if s.Buffers[operand] != nil {
			a.Args[BindingNames[operand]] = s.Range(operand)
		}
	}
	return a
}

// Dispatch adds the launch to the batch, and gives the arguments back to the pool.
func (a *Bound) Dispatch(b *jit.Batch, k *jit.Kernel, grid jit.Grid) {
	b.Dispatch(k, grid, a.Args)
	clear(a.Args)
	boundPool.Put(a)
}

// Scratch returns a dense tensor in the batch's scratch memory.
func Scratch(b *jit.Batch, typ formats.Type, shape []int) layout.Tensor {
	l, err := layout.Dense(typ, slices.Clone(shape))
	b.Fail(err)
	return layout.Tensor{Buffer: b.Scratch(typ.BufferBytes(l.Count())), Layout: l}
}

// Recycle gives scratch buffers back to the batch.
func Recycle(b *jit.Batch, scratch []*jit.Buffer) {
	for _, buffer := range scratch {
		b.Recycle(buffer)
	}
}
