package kernels

import (
	"fmt"
	"sync"

	"github.com/prewgsl/prewgsl/jit"
)

const (
	nestOperands = 3
	maxNestAxes  = 12
)

// nest is the loops of a product or of a move of rows, over a destination and two inputs. Its
// first few axes have fixed meanings, with axis 0 along the rows, and the others are a batch.
type nest struct {
	fixed, rank int
	axes        [maxNestAxes]nestAxis
	types       [nestOperands]Type // zero for an input that is absent
	offsets     [nestOperands]int
	buffers     [nestOperands]*jit.Buffer
	// shared says that an input is in the destination's buffer.
	shared [nestOperands]bool
	// overhang is how many elements past its last address an operand is read.
	overhang [nestOperands]int
}

type nestAxis struct {
	size    int
	strides [nestOperands]int
	// start is where this part begins, once the axis is cut.
	start int
}

func newNest(fixed ...nestAxis) nest {
	n := nest{fixed: len(fixed), rank: len(fixed)}
	copy(n.axes[:], fixed)
	return n
}

// axisOf returns an axis of the operands, counted from their last.
func axisOf(tensors [nestOperands]*Tensor, back, size int) nestAxis {
	a := nestAxis{size: size}
	for operand, t := range tensors {
		_, a.strides[operand] = t.fromEnd(back)
	}
	return a
}

func (l *layout) sizeFromEnd(back int) int {
	size, _ := l.fromEnd(back)
	return size
}

// fitsAxes compares the sizes of two layouts, lined up at their ends less the axes to skip.
func fitsAxes(part *layout, skip int, whole *layout, wholeSkip int, fits func(size, whole int) bool) bool {
	for back := range MaxRank {
		if !fits(part.sizeFromEnd(skip+back), whole.sizeFromEnd(wholeSkip+back)) {
			return false
		}
	}
	return true
}

func equal(size, whole int) bool   { return size == whole }
func divides(size, whole int) bool { return size == whole || size > 0 && whole%size == 0 }

func (n *nest) place(operand int, t *Tensor) {
	n.types[operand], n.offsets[operand], n.buffers[operand] = t.typ, t.offset, t.buffer
	n.shared[operand] = operand > 0 && t.buffer != nil && t.buffer == n.buffers[0]
}

// push adds a slower axis to the batch, merging it into the last where no operand can tell.
func (n *nest) push(next nestAxis) {
	if next.size != 1 && (n.rank == n.fixed || !n.axes[n.rank-1].absorb(next)) {
		n.axes[n.rank] = next
		n.rank++
	}
}

// absorb extends a by a slower axis, if that carries on where a ends.
func (a *nestAxis) absorb(next nestAxis) bool {
	if a.size == 1 {
		*a = next
		return true
	}
	if a.scaled(a.size).strides != next.strides {
		return false
	}
	a.size *= next.size
	return true
}

// scaled returns the axis of every nth index.
func (a nestAxis) scaled(n int) nestAxis {
	a.size /= n
	for operand := range a.strides {
		a.strides[operand] *= n
	}
	return a
}

// without returns the axis with one operand standing still.
func (a nestAxis) without(operand int) nestAxis {
	a.strides[operand] = 0
	return a
}

// spread cuts an axis of which one operand has only own indices, each serving several in a row.
func (a nestAxis) spread(operand, own int) (inner, outer nestAxis) {
	inner, outer = a.without(operand), a.scaled(a.size/own)
	inner.size, outer.strides[operand] = a.size/own, a.strides[operand]
	return inner, outer
}

func (n *nest) batch() int {
	count := 1
	for _, a := range n.axes[n.fixed:n.rank] {
		count *= a.size
	}
	return count
}

// inQuads reports whether every line of an operand along an axis is whole, aligned quads.
func (n *nest) inQuads(operand, along int) bool { return n.inPieces(operand, along, 4) }

// inPieces is inQuads for pieces of any length that is a power of two.
func (n *nest) inPieces(operand, along, length int) bool {
	bits := n.offsets[operand] | n.axes[along].size
	for i, a := range n.axes[:n.rank] {
		if i != along && a.size > 1 {
			bits |= a.strides[operand]
		}
	}
	return bits%length == 0 && n.axes[along].strides[operand] == 1
}

func (n *nest) extent(operand int) (offset, size int64) {
	span := 1 + n.overhang[operand]
	for _, a := range n.axes[:n.rank] {
		span += max(a.size-1, 0) * a.strides[operand]
	}
	return n.types[operand].byteRange(n.offsets[operand], span)
}

// grain is the least that an axis can be cut to.
func (n *nest) grain(axis int) int {
	if axis == 0 && (n.types[0].quantized() || n.types[1].quantized()) {
		return blockLength
	}
	return 1
}

// oversized returns the axis to cut so that each operand comes nearer to fitting one binding,
// or -1 if they all fit.
func (n *nest) oversized(limits *jit.Limits) (cut int, err error) {
	limit := min(limits.StorageBindingSize, maxBindingSize)
	for operand, typ := range n.types {
		_, size := limits.Align(n.extent(operand))
		if typ == 0 || size <= limit {
			continue
		}
		cut, longest := -1, 0
		for i, a := range n.axes[:n.rank] {
			if reach := (a.size - n.grain(i)) * a.strides[operand]; reach > longest {
				cut, longest = i, reach
			}
		}
		if cut < 0 {
			return -1, fmt.Errorf("the device's limit of %d bytes for one binding is too small: %d are needed", limit, size)
		}
		return cut, nil
	}
	return -1, nil
}

// halves cuts an axis in two, at a round number so that tiles and quads stay whole.
func (n *nest) halves(cut int) (first, second nest) {
	const roundest = 256
	size, unit := n.axes[cut].size, roundest
	for unit > n.grain(cut) && 2*unit > size {
		unit /= 2
	}
	middle := size / 2 / unit * unit
	first, second = *n, *n
	first.axes[cut].size, second.axes[cut].size = middle, size-middle
	second.axes[cut].start += middle
	for operand, stride := range n.axes[cut].strides {
		second.offsets[operand] += middle * stride
	}
	return first, second
}

// slowestAxis returns the last axis from first on that can be cut.
func (n *nest) slowestAxis(first int) int {
	for axis := n.rank - 1; axis > first; axis-- {
		if n.axes[axis].size > 1 {
			return axis
		}
	}
	return first
}

// maxGroups is the most workgroups of one launch, such that their threads have 32-bit numbers.
func maxGroups(limits *jit.Limits) int {
	return min(limits.WorkgroupsPerAxis*limits.WorkgroupsPerAxis, 1<<22)
}

// nestParams is Params in shaders/include/nest.wgsl.
type nestParams struct {
	Origin, Lead                                 [nestOperands]uint32
	Rank, Count                                  uint32
	Slices, SliceLength, SliceStride, Accumulate uint32
	FirstRow, TableRows, Zero                    uint32
	Axes                                         [maxNestAxes][4]uint32
}

// describe fills in the parameters that say where elements lie.
func (n *nest) describe(params *nestParams, limits *jit.Limits) {
	params.Rank = uint32(n.rank)
	for i, a := range n.axes[:n.rank] {
		params.Axes[i] = [4]uint32{uint32(a.strides[0]), uint32(a.strides[1]), uint32(a.strides[2]), uint32(a.size)}
	}
	for operand, typ := range n.types {
		offset, size := n.extent(operand)
		start, _ := limits.Align(offset, size)
		if skipped := int(offset - start); typ.quantized() {
			params.Origin[operand], params.Lead[operand] = uint32(n.offsets[operand]%groupLength), uint32(skipped/chunkBytes)
		} else if typ != 0 {
			params.Origin[operand] = uint32(skipped / typ.Bytes(1))
		}
	}
}

// nestArgs are the arguments of one launch. They are pooled, so that recording allocates little.
type nestArgs struct {
	params nestParams
	args   jit.Args
}

var nestArgsPool = sync.Pool{New: func() any { return &nestArgs{args: jit.Args{}} }}

// bind returns arguments for the nest, which dispatch then takes back.
func (n *nest) bind(limits *jit.Limits, params nestParams) *nestArgs {
	a := nestArgsPool.Get().(*nestArgs)
	a.params, a.args["params"] = params, &a.params
	n.describe(&a.params, limits)
	for operand, buffer := range n.buffers {
		if buffer != nil {
			a.args[bindingNames[operand]] = buffer.Range(n.extent(operand)).Aligned()
		}
	}
	return a
}

func (a *nestArgs) dispatch(b *jit.Batch, k *jit.Kernel, grid jit.Grid) {
	b.Dispatch(k, grid, a.args)
	clear(a.args)
	nestArgsPool.Put(a)
}

// accessOf is the WGSL access mode of an input's binding.
func accessOf(shared bool) string {
	if shared {
		return beside.access()
	}
	return apart.access()
}
