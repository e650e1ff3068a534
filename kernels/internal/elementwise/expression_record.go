package elementwise

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file cuts an expression into kernels, and launches them.

// evaluation records the launches of one expression.
type evaluation struct {
	batch *jit.Batch
	// operands are the caller's, which have names, and then the results of earlier launches.
	operands []operand
	names    []string
	length   int       // of a row
	sources  *[]string // if set, it gets the WGSL of each kernel
}

type expressionClass struct {
	macros string
	stream string // STREAM in shaders/include/stream.wgsl, if that is the entry point
	types  [layout.MaxOperands]formats.Type
	layoutClass
}

var expressionFamily = launch.NewFamily(Shaders, "expression.wgsl", func(c expressionClass) (string, []string) {
	defines := append(strings.Split(c.macros, "\n"), "DST_TYPE="+c.types[0].Macro())
	inputs := 0
	for ; inputs < layout.MaxInputs && c.types[1+inputs] != 0; inputs++ {
		defines = append(defines, fmt.Sprintf("IN%d_TYPE=%s", inputs, c.types[1+inputs].Macro()))
	}
	return "walk=" + c.walk.String() + calc.Either(c.stream == "", "", " stream=") + c.stream, append(defines, c.defines(inputs)...)
}, jit.Evictable())

// These bound the code and the registers of one kernel, since drivers' compilers take more than
// linear time. A kernel that reduces repeats its code for each of a thread's quads.
const (
	maxFusedReductions = 8
	maxFusedWork       = 2048
	maxReducingWork    = 512
)

// cut is a way to take parts out of a graph, whose results become operands of the rest.
// It has a limit on inputs or on work, or else takes the first reduction.
type cut struct {
	graph                 *expr.Graph
	operand, inputs, work int
	inSegments            bool
}

var rememberedCuts = cache.Memo[cut, expr.Pieces]{Limit: 256}

func (c cut) pieces() expr.Pieces {
	p, _ := launch.Remembered(&rememberedCuts, c, func(c cut) (p expr.Pieces, _ error) {
		switch {
		case c.inputs > 0:
			p = c.graph.SplitInputs(c.inputs, c.operand)
		case c.work > 0:
			p = c.graph.SplitWork(c.work, c.operand)
		case c.inSegments:
			p = c.graph.SplitSegments(c.operand)
		default:
			p = c.graph.SplitReduction(c.operand)
		}
		return p, nil
	})
	return p
}

// record takes parts out of g, into scratch tensors, until one kernel can compute the rest.
func (e *evaluation) record(g *expr.Graph, dst *layout.Tensor) {
	b := e.batch
	limits := b.Device().Limits()
	bindable := min(layout.MaxInputs, limits.StorageBuffers-1)
	const mostArguments = 3
	_, dstStride := dst.FromEnd(0)
	rowFits := (e.length <= longestRow(&limits) || suitsRereading(dst, e.length, &limits)) && dst.Type.Bytes(e.length*dstStride) <= bindableBytes(&limits)

	var held []int // the operands whose scratch memory g still reads
	recycleUnread := func(read []int) {
		held = slices.DeleteFunc(held, func(index int) bool {
			done := !slices.Contains(read, index)
			if done {
				b.Recycle(e.operands[index].tensor.Buffer)
			}
			return done
		})
	}
	defer recycleUnread(nil)
	for b.Err() == nil {
		c := cut{graph: g, operand: len(e.operands)}
		switch {
		case len(g.Tensors) > bindable && bindable < mostArguments:
			b.Fail(fmt.Errorf("expression: the device can bind %d storage buffers, and this needs %d",
				limits.StorageBuffers, 1+min(len(g.Tensors), mostArguments)))
			return
		case len(g.Tensors) > bindable:
			c.inputs = bindable
		case g.Reductions > 0 && g.Work > maxReducingWork:
			c.work = maxReducingWork
		case g.Work > maxFusedWork:
			c.work = maxFusedWork
		case g.Reductions == 0 || g.Reductions <= maxFusedReductions && rowFits && !e.shouldStream(g, dst):
			e.launch(g, dst)
			return
		case EndsInReduction(g, dst):
			e.recordStream(g, dst, e.length)
			return
		}
		p := c.pieces()
		// The results take their numbers first, since recording a part may add operands of its own.
		for _, part := range p.Parts {
			held, e.operands = append(held, len(e.operands)), append(e.operands, operand{tensor: e.scratchFor(part, 1)})
		}
		for i, part := range p.Parts {
			result := e.operands[c.operand+i].tensor
			e.record(part, &result)
		}
		g = p.Rest
		recycleUnread(g.Tensors)
	}
}

// scratchFor returns a tensor for the result of g, with perRow elements a row unless it varies.
func (e *evaluation) scratchFor(g *expr.Graph, perRow int) layout.Tensor {
	whole, _ := e.shapeOf(g) // a part broadcasts if the whole does
	shape := whole.Shape()
	if len(shape) == 0 {
		shape = []int{1}
	}
	if !g.Varies() {
		shape[len(shape)-1] = perRow
	}
	return launch.Scratch(e.batch, storedType(g.Kind()), shape)
}

// launch records g as one kernel.
func (e *evaluation) launch(g *expr.Graph, dst *layout.Tensor) {
	switch b := e.batch; {
	case b.Err() != nil:
	case g.Reductions > 0:
		reduceRows(b, dst, e.inputsOf(g), e.length, e.extrasOf(g), e.kernelOf(g, dst, ""))
	default:
		mapElements(b, dst, e.inputsOf(g), e.extrasOf(g), e.kernelOf(g, dst, ""))
	}
}

// usualInputs is a constant, so that a list of as many can be on the stack.
const usualInputs = 3

func (e *evaluation) inputsOf(g *expr.Graph) []layout.Tensor {
	inputs := make([]layout.Tensor, 0, usualInputs)
	for _, index := range g.Tensors {
		inputs = append(inputs, e.operands[index].tensor)
	}
	return inputs
}

func (e *evaluation) extrasOf(g *expr.Graph) extras {
	return extras{floats: quadsOf(g.Floats, e.float), ints: quadsOf(g.Ints, e.whole)}
}

// kernelOf returns a function that compiles g for a class of layouts.
func (e *evaluation) kernelOf(g *expr.Graph, dst *layout.Tensor, stream string) func(layoutClass) *jit.Kernel {
	return func(c layoutClass) *jit.Kernel {
		class := expressionClass{macros: g.Macros, stream: stream, layoutClass: c}
		class.types[0] = dst.Type
		for i, index := range g.Tensors {
			class.types[1+i] = e.operands[index].tensor.Type
		}
		if e.sources != nil {
			e.batch.Fail(e.keepSource(class))
		}
		return expressionFamily.Kernel(e.batch, class)
	}
}

// quadsOf packs scalars in fours, and fills the last four with repeats.
func quadsOf[V any](scalars []expr.Scalar, value func(expr.Scalar) V) [][4]V {
	quads := make([][4]V, calc.DivideUp(len(scalars), 4))
	for i := range 4 * len(quads) {
		if i < len(scalars) {
			quads[i/4][i%4] = value(scalars[i])
		} else {
			quads[i/4][i%4] = quads[0][0]
		}
	}
	return quads
}

func (e *evaluation) float(s expr.Scalar) *jit.Var[float32] {
	scale := math.Ldexp(1, -bits.Len(uint(e.length-1)))
	switch s.Operand {
	case expr.Literal:
		return jit.NewVar(float32(s.Value))
	case expr.RowScale:
		return jit.NewVar(float32(scale))
	case expr.ScaledRowLength:
		return jit.NewVar(float32(scale * float64(e.length)))
	}
	return e.operands[s.Operand].Float
}

func (e *evaluation) whole(s expr.Scalar) *jit.Var[int32] {
	switch s.Operand {
	case expr.Literal:
		return jit.NewVar(int32(int64(s.Value))) // a u32 keeps its bits
	case expr.RowLength:
		return jit.NewVar(int32(e.length))
	}
	return e.operands[s.Operand].Int
}

func (e *evaluation) keepSource(class expressionClass) error {
	t, v, err := expressionFamily.Variant(class)
	if err != nil {
		return err
	}
	src, err := e.batch.Device().Expand(context.Background(), t, v)
	if err == nil && !slices.Contains(*e.sources, src.Text) {
		*e.sources = append(*e.sources, src.Text)
	}
	return err
}
