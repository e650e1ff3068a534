package rows

import (
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// The fixed axes of a move's space. The batch has the indices, with those of one table first.
const (
	axisRow     = iota // along a row
	axisTable          // down the table
	axisIndices        // the first of the batch
)

// groupSize is WG_SIZE in the shaders.
const groupSize = 256

// space is the iteration space of a move of rows. Its inputs are the rows and the indices.
type space struct {
	layout.Space
	mode       mode
	wide       bool // the indices are i64
	isDistinct bool // no index is repeated
	tableRows  int  // of the whole table, of which a part of the space may have only a window
}

// newSpace takes indices as indexWords gives them, so that their axes line up with the others'.
func newSpace(mode mode, dst, src, indices *layout.Tensor) space {
	tensors := []*layout.Tensor{dst, src, indices}
	moved, table := 0, 1
	if mode == modeSet {
		moved, table = 1, 0
	}
	axisAt := func(back int) layout.Axis { return layout.AxisOf(tensors, back, tensors[moved].SizeFromEnd(back)) }

	s := space{Space: layout.NewSpace(axisAt(0).Without(2), layout.Axis{Size: 1}), mode: mode}
	down := axisAt(1)
	if mode != modeCopy {
		s.wide, s.tableRows = indices.SizeFromEnd(0) == 2, tensors[table].SizeFromEnd(1)
		s.Axes[axisTable].Size, s.Axes[axisTable].Strides[table] = s.tableRows, down.Strides[table]
		down = down.Without(table)
	}
	s.Push(down)
	for back := 2; back < tensors[moved].Rank; back++ {
		inner, outer := axisAt(back).Spread(table, tensors[table].SizeFromEnd(back))
		if mode == modeSet {
			inner, outer = outer.Repeat(2, indices.SizeFromEnd(back))
		}
		s.Push(inner)
		s.Push(outer)
	}
	for operand, t := range tensors {
		s.Place(operand, t)
	}
	if s.wide {
		// The binding has to reach the high word of the last index.
		s.Overhang[2] = 1
	}
	return s
}

// threads returns the size of the grid. A thread moves a quad, or a quarter of a quantized block.
func (s *space) threads() int {
	piece := max(4, s.Types[0].BlockLength()/4)
	return calc.DivideUp(s.Axes[axisRow].Size, piece) * s.Batch()
}

// mayRepeat reports whether two rows could be sent to one place, which takes a scatter with several
// indices for one table. Those indices are the only axis along which the table stands still.
func (s *space) mayRepeat() bool {
	return s.mode == modeSet && !s.isDistinct && s.tableRows > 0 && s.Rank > axisIndices && s.Axes[axisIndices].Strides[0] == 0
}

// maxRepeatsBytes bounds the scratch memory for finding repeated indices. A larger move is cut.
const maxRepeatsBytes = 64 << 20

// repeatsBytes is the size of the array in shaders/repeats.wgsl, which has a word for each index
// and one for each row of each table.
func (s *space) repeatsBytes() int64 {
	tables := s.Batch() / s.Axes[axisIndices].Size
	return int64(formats.U32.Bytes(s.Batch() + tables*s.Axes[axisTable].Size))
}

// oversized returns the axis to cut so that the space comes nearer to fitting in one launch,
// or -1 if it fits.
func (s *space) oversized(limits *jit.Limits) (cut int, err error) {
	if cut, err = s.Oversized(limits, 0); cut >= 0 || err != nil {
		return cut, err
	}
	switch slowest := s.SlowestAxis(axisTable); {
	case s.threads() > layout.MaxGroups(limits)*groupSize:
		return calc.Either(slowest == axisTable, axisRow, slowest), nil
	case s.mayRepeat() && s.repeatsBytes() > min(limits.StorageBindingSize, limits.BufferSize, maxRepeatsBytes):
		longTable := slowest == axisIndices && s.Axes[axisTable].Size > s.Axes[axisIndices].Size
		return calc.Either(longTable, axisTable, slowest), nil
	}
	return -1, nil
}

type moveClass struct {
	mode                      mode
	from, to                  formats.Type
	load                      launch.Load
	wide, repeats             bool
	sharedRows, sharedIndices bool // with the destination's buffer
}

func (s *space) class() moveClass {
	c := moveClass{
		mode: s.mode, from: s.Types[1], to: s.Types[0], load: launch.Gather,
		wide: s.wide, repeats: s.mayRepeat(), sharedRows: s.Shared(1), sharedIndices: s.Shared(2),
	}
	if c.from == c.to && c.to.Plain() {
		// Moving bits is the same for all types of one size, so they share pipelines.
		c.from, c.to = c.to.Bits(), c.to.Bits()
	}
	if s.InQuads(0, axisRow) && s.InQuads(1, axisRow) {
		c.load = launch.Vector
	}
	return c
}
