package fused

import (
	"slices"

	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file has the kernels that end in a reduction which this family can't take, because its rows
// are too long or lie side by side. The statements before it become part of its expression.

// A thread of such a reduction has four quads of each input on their way, and a copy of the code for each.
const maxReducedInputs, maxReducedWork = 4, 256

// Reduction is a chain of statements and the reduction of their results, as one expression.
type Reduction struct {
	graph *expr.Graph
	// tensors has the inputs of the graph, and then its destination.
	tensors []layout.Tensor
	code    spelling
}

// ReducedBy returns the kernel that runs k inside a later operation with this destination, and stores
// none of k's results. It is nil unless that operation is one reduction, and the whole takes one pass over memory.
func (k *Kernel) ReducedBy(later *Kernel, dst *layout.Tensor, limits *jit.Limits) *Kernel {
	reduce := &later.Parts[0].Statements[0]
	if !elementwise.EndsInReduction(reduce.Formula.Graph, dst) || !k.isLargeChain(dst, limits) {
		return nil
	}
	r, chain := &Reduction{}, &k.Parts[0]
	indices, ok := k.indicesRead(reduce)
	if !ok || indices.Count() != later.Parts[0].Count {
		return nil
	}
	c := composition{speller: k.newSpeller(&plan{}), part: chain}
	c.computeAll(func(v *View) int {
		t, isTensor := v.At(&indices)
		ok = ok && isTensor && t.Buffer != nil
		return r.number(t)
	})
	inputs := make([]expr.Value, len(reduce.Inputs))
	for i, t := range reduce.Formula.Inputs {
		if source, _ := k.source(&reduce.Inputs[i], reduce.Op, chain); source != nil {
			inputs[i] = c.valueOf(&source.Dst, source)
		} else {
			inputs[i] = c.Input(r.number(t), elementwise.ComputedKind(t.Type))
		}
	}
	r.graph = c.Graph(c.apply(reduce, inputs), func(number int) bool { return r.tensors[number].SizeFromEnd(0) != 1 })
	if !ok || !r.spans(&indices) || len(r.graph.Tensors) > min(maxReducedInputs, limits.StorageBuffers-1) || r.graph.Work > maxReducedWork {
		return nil
	}
	r.tensors, r.code = append(r.tensors, *dst), c.spelling
	r.code.macros = r.graph.Macros
	return &Kernel{Reduction: r}
}

// isLargeChain reports whether k is element-wise, and goes through much memory in order. A small one can share a launch instead.
func (k *Kernel) isLargeChain(dst *layout.Tensor, limits *jit.Limits) bool {
	if k.Terms > 0 || len(k.Parts) != 1 || k.Parts[0].Row > 0 || k.Parts[0].Count <= SmallCount {
		return false
	}
	// An expression with a 16-bit destination skips work that a wider result would show.
	isWider := func(s Statement) bool { return s.Dst.Type.Bytes(1) > dst.Type.Bytes(1) }
	return !slices.ContainsFunc(k.Parts[0].Statements, isWider) && k.Fits(limits)
}

// indicesRead returns the indices of k at which a later statement reads its results. ok is false unless
// those results are dense, and it reads all of them at the same indices, of which none comes twice.
func (k *Kernel) indicesRead(later *Statement) (indices layout.Layout, ok bool) {
	part := &k.Parts[0]
	for i := range later.Inputs {
		source, _ := k.source(&later.Inputs[i], later.Op, part)
		if source == nil {
			continue
		}
		read, written := later.Formula.Inputs[i].Layout, &source.Dst
		isDense := written.Rank == 1 && written.Axes[0].Stride == 1 && written.Along.Size == 0 && written.Type == read.Type
		read.Type, read.Offset = 0, read.Offset-written.Offset
		if !isDense || read.Offset < 0 || read.Offset+read.Span() > part.Count || ok && read != indices {
			return indices, false
		}
		indices, ok = read, true
	}
	return indices, ok && indices.Distinct()
}

// number returns the place of a tensor among the inputs, and adds it if it is new.
func (r *Reduction) number(t layout.Tensor) int {
	if t = (layout.Tensor{Buffer: t.Buffer, Layout: t.Layout}); !slices.Contains(r.tensors, t) {
		r.tensors = append(r.tensors, t)
	}
	return slices.Index(r.tensors, t)
}

// spans reports whether an input has the whole of a shape. The element-wise family goes through memory in the order of that one.
func (r *Reduction) spans(shape *layout.Layout) bool {
	return slices.ContainsFunc(r.graph.Tensors, func(number int) bool { return r.tensors[number].SameShape(shape) })
}

// numberedReduction is a Reduction whose tensors have numbers in place of their buffers. That of an index is -1.
type numberedReduction struct {
	graph   *expr.Graph
	layouts []layout.Layout
	buffers []int
}

func (r *Reduction) launch(numbers map[*jit.Buffer]int) *Launch {
	numbered := &numberedReduction{graph: r.graph}
	for _, t := range r.tensors {
		number, hasBuffer := numbers[t.Buffer]
		if !hasBuffer {
			number = -1
		}
		numbered.layouts, numbered.buffers = append(numbered.layouts, t.Layout), append(numbered.buffers, number)
	}
	return &Launch{code: map[int]spelling{1: r.code}, reduction: numbered}
}

func (r *numberedReduction) record(b *jit.Batch, code spelling, of Batch) {
	tensors := make([]layout.Tensor, len(r.layouts))
	for i, number := range r.buffers {
		if tensors[i].Layout = r.layouts[i]; number >= 0 {
			tensors[i].Buffer = of.Buffer(number)
		}
	}
	floats, ints := code.scalars(of)
	last := len(tensors) - 1
	elementwise.RecordGraph(b, &tensors[last], r.graph, tensors[:last], floats, ints)
}
