package rows

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file records the launches of shaders/rows.wgsl.

type mode string

const (
	modeGet  mode = "GET"
	modeSet  mode = "SET"
	modeCopy mode = "COPY"
)

// move records a valid move of rows. A copy has no indices.
func move(b *jit.Batch, mode mode, dst, src, indices layout.Tensor, isDistinct bool) {
	moved, table := &dst, &src
	if mode == modeSet {
		moved, table = table, moved
	}
	if moved.Count() == 0 {
		return
	}
	if table.Count() == 0 {
		// Every index is out of range. The kernel still has to say so, and needs memory to bind.
		*table = standIn(b, *table)
		defer b.Recycle(table.Buffer)
	}
	sources := []layout.Tensor{src, indexWords(indices)}
	if mode == modeCopy {
		sources = sources[:1]
	}
	defer launch.Recycle(b, copyOverlapping(b, &dst, sources))
	if mode != modeCopy {
		indices = sources[1]
	}
	s, limits := newSpace(mode, &dst, &sources[0], &indices), b.Device().Limits()
	s.isDistinct = isDistinct
	s.record(b, &limits)
}

// standIn moves an empty tensor to scratch memory that has room for its first element.
func standIn(b *jit.Batch, t layout.Tensor) layout.Tensor {
	t.Buffer, t.Offset, t.Strides = b.Scratch(t.Type.BufferBytes(1)), 0, [layout.MaxRank]int{}
	return t
}

// copyOverlapping replaces each overlapping source with a dense copy, and returns the scratch
// buffers to recycle.
func copyOverlapping(b *jit.Batch, dst *layout.Tensor, sources []layout.Tensor) (scratch []*jit.Buffer) {
	limits, modes := b.Device().Limits(), make([]layout.Aliasing, 2)
	layout.InferAliasing(modes, &limits, dst, sources, false)
	for i, source := range sources {
		if modes[i] == layout.Overlapping && source.Count() > 0 {
			sources[i] = DenseCopy(b, source, source.Type)
			scratch = append(scratch, sources[i].Buffer)
		}
	}
	return scratch
}

// indexWords views indices as i32, with a last axis for the words of each.
func indexWords(indices layout.Tensor) layout.Tensor {
	words, t := indices.Type.Bytes(1)/4, indices
	t.Type, t.Offset, t.Rank = formats.I32, t.Offset*words, min(t.Rank+1, layout.MaxRank)
	for back := 1; back < t.Rank; back++ {
		size, stride := indices.FromEnd(back - 1)
		t.Sizes[t.Rank-1-back], t.Strides[t.Rank-1-back] = size, stride*words
	}
	t.Sizes[t.Rank-1], t.Strides[t.Rank-1] = words, 1
	return t
}

var moveFamily = launch.NewFamily(shaders, "rows.wgsl", func(c moveClass) (string, []string) {
	spec := fmt.Sprintf("mode=%s from=%s to=%s load=%s index=%s indices=%s",
		c.mode, c.from.Macro(), c.to.Macro(), c.load, indexMacro(c.wide), calc.Either(c.repeats, "REPEATING", "DISTINCT"))
	return spec, []string{"IN0_ACCESS=" + launch.Access(c.sharedRows), "INDEX_ACCESS=" + launch.Access(c.sharedIndices)}
})

// repeatsFamily's class says whether the indices are i64.
var repeatsFamily = launch.NewFamily(shaders, "repeats.wgsl", func(wide bool) (string, []string) {
	return "index=" + indexMacro(wide), nil
})

func indexMacro(wide bool) string { return calc.Either(wide, "I64", "I32") }

// record adds the launches for s, in parts if it must. Parts run in the order of their indices.
func (s space) record(b *jit.Batch, limits *jit.Limits) {
	cut, err := s.oversized(limits)
	if b.Fail(err); b.Err() != nil {
		return
	}
	if cut >= 0 {
		first, second := s, s
		first.Space, second.Space = s.Halves(cut, groupSize)
		first.record(b, limits)
		second.record(b, limits)
		return
	}

	params := launch.Params{FirstRow: uint32(s.Axes[axisTable].Start), TableRows: uint32(s.tableRows)}
	var repeats jit.Range
	if s.mayRepeat() {
		size := s.repeatsBytes()
		scratch := b.Scratch(size)
		defer b.Recycle(scratch)
		repeats, params.Count = scratch.Range(0, size), uint32(s.Batch())
		a := launch.Bind(&s.Space, limits, params, false)
		a.Args["repeats"], a.Args["fault"] = repeats, jit.Fault{Err: ErrIndexOutOfRange}
		a.Dispatch(b, repeatsFamily.Kernel(b, s.wide), jit.Threads(s.Batch()))
	}
	params.Count = uint32(s.threads())
	// A gather from a later window of the table adds to the rows that the earlier ones stored.
	a := launch.Bind(&s.Space, limits, params, s.mode != modeSet && params.FirstRow == 0)
	if s.mayRepeat() {
		a.Args["repeats"] = repeats // which passes any fault on to the table
	} else {
		a.Args["fault"] = jit.Fault{Err: ErrIndexOutOfRange}
	}
	a.Dispatch(b, moveFamily.Kernel(b, s.class()), jit.Threads(s.threads()))
}
