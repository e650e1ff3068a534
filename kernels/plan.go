package kernels

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
)

// This file plans one launch of an element-wise kernel. shaders/include/elementwise.wgsl explains
// its terms: walks, chunks, lines, runs, rows and bands.

const (
	chunkBytes = 16
	maxLanes   = 8
	maxRowAxes = 4
)

var (
	// An input that is contiguous for this many bytes reads at full speed in any order.
	longPieceBytes = 1024
	// Rows grow no further once they have this many bytes, so other axes can follow the input.
	longRowBytes = 1024
	maxBandRows  = 64
	patchBits    = 2
)

type walk uint8

const (
	walkFlat walk = iota
	walkLines
	walkRagged
	walkShort
	walkSingle
)

func (w walk) String() string { return [...]string{"FLAT", "LINES", "RAGGED", "SHORT", "SINGLE"}[w] }

type load uint8

const (
	loadGather load = iota
	loadVector
	loadSplat
	loadSelf
)

func (l load) String() string { return [...]string{"GATHER", "VECTOR", "SPLAT", "SELF"}[l] }

// layoutClass is all that a kernel's code depends on in the layouts of its operands.
type layoutClass struct {
	walk     walk
	loads    [maxInputs]load
	aliasing [maxInputs]aliasing
}

// defines returns the macros that operands.wgsl needs for the first n inputs.
func (c *layoutClass) defines(n int) []string {
	var defines []string
	for i := range n {
		defines = append(defines, fmt.Sprintf("IN%d_LOAD=%s", i, c.loads[i]), fmt.Sprintf("IN%d_ACCESS=%s", i, c.aliasing[i].access()))
	}
	return defines
}

// layoutParams is Params in shaders/include/layout.wgsl.
type layoutParams struct {
	Count, Rank, RunSize, RowSize      uint32
	Rows, RowChunks, BandRows, RowRank uint32
	PatchBits, Fill                    uint32
	RowAxes                            [maxRowAxes][4]uint32
	Table                              [][4]uint32
	Scalars                            [][4]*jit.Var[float32]
}

// plan is one launch.
type plan struct {
	class   layoutClass
	threads int
	params  layoutParams
}

func (s *space) lanes() int { return chunkBytes / s.width[0] }

// runRank returns how many of the first axes the destination is contiguous over.
func (s *space) runRank() int {
	rank, stride := 0, 1
	for ; rank < s.rank && s.axes[rank].stride[0] == stride; rank++ {
		stride *= s.axes[rank].size
	}
	return rank
}

// runsAligned reports whether every run starts at the start of a chunk.
func (s *space) runsAligned() bool {
	bits := s.offset[0]
	for i := s.runRank(); i < s.rank; i++ {
		bits |= s.axes[i].stride[0]
	}
	return bits%s.lanes() == 0
}

// crowdedAxis returns an axis along which two runs may share a chunk, or -1.
func (s *space) crowdedAxis() int {
	run := s.runRank()
	if run == s.rank || s.runsAligned() {
		return -1
	}
	span := s.countBelow(run)
	for i := run; i < s.rank; i++ {
		if s.axes[i].stride[0]-span < s.lanes()-1 {
			return i
		}
		span += (s.axes[i].size - 1) * s.axes[i].stride[0]
	}
	return -1
}

func (s *space) chooseWalk() walk {
	run, line := s.runRank(), s.axes[0].size
	switch {
	case run == 0 || s.crowdedAxis() >= 0:
		return walkSingle
	case s.rank == 1:
		return walkFlat
	case run == 1 || line%s.lanes() == 0 && s.runsAligned():
		return walkLines
	case line >= s.lanes():
		return walkRagged
	}
	return walkShort
}

func (s *space) chooseLoad(operand int, w walk) load {
	if w == walkSingle {
		return loadGather
	}
	crosses := w == walkRagged || w == walkShort
	first := s.axes[0].stride[operand]
	if first == 0 && !crosses {
		return loadSplat
	}
	drift, run := s.offset[operand]-s.offset[0], s.runRank()
	for i := range s.rank {
		difference := s.axes[i].stride[operand] - s.axes[i].stride[0]
		if difference != 0 && (i == 0 || crosses && i < run) {
			return loadGather
		}
		drift |= difference
	}
	if drift&(s.lanes()-1) != 0 {
		return loadGather
	}
	return loadVector
}

// plan fills in p for a space that fits in one launch.
func (s *space) plan(p *plan, modes []aliasing, limits *jit.Limits) {
	p.class = layoutClass{walk: s.chooseWalk()}
	for i, mode := range modes {
		p.class.aliasing[i], p.class.loads[i] = mode, loadSelf
		if mode != same {
			p.class.loads[i] = s.chooseLoad(1+i, p.class.walk)
		}
	}
	s.describe(&p.params, limits)
	switch p.class.walk {
	case walkSingle:
		p.threads = s.count()
	case walkFlat:
		p.threads = divideUp(s.offset[0]%s.lanes()+s.count(), s.lanes())
	default:
		s.planRows(p)
	}
}

// describe writes the axes and offsets into params, reusing the memory of its table.
func (s *space) describe(params *layoutParams, limits *jit.Limits) {
	params.Count, params.Rank = uint32(s.count()), uint32(s.rank)
	width := divideUp(1+s.operands, 4)
	table := append(params.Table[:0], make([][4]uint32, width*(1+s.rank))...)
	set := func(row, column, value int) { table[row*width+column/4][column%4] = uint32(value) }
	for operand := range s.operands {
		start, _ := limits.Align(s.extent(operand))
		set(0, 1+operand, s.offset[operand]-int(start)/s.width[operand])
	}
	for i := range s.rank {
		set(1+i, 0, s.axes[i].size)
		for operand := range s.operands {
			set(1+i, 1+operand, s.axes[i].stride[operand])
		}
	}
	params.Table = table
}

// preferredAxis returns the axis that an input wants threads to go down next, when going in the
// destination's order would read it in short scattered pieces. Otherwise it returns 0.
func (s *space) preferredAxis(operand int) int {
	piece, next := s.width[operand], 0
	for piece < longPieceBytes {
		fastest := -1
		for i := next; i < s.rank; i++ {
			if stride := s.axes[i].stride[operand]; stride > 0 && (fastest < 0 || stride < s.axes[fastest].stride[operand]) {
				fastest = i
			}
		}
		if fastest < 0 {
			return 0
		}
		for i := next; i < fastest; i++ {
			if s.axes[i].stride[operand] > 0 {
				return fastest
			}
		}
		piece, next = piece*s.axes[fastest].size, fastest+1
	}
	return 0
}

// leadingInput returns the largest input that has a preferred axis, or 0.
func (s *space) leadingInput() (leader int) {
	var largest int64
	for operand := 1; operand < s.operands; operand++ {
		if _, size := s.extent(operand); size > largest && s.preferredAxis(operand) > 0 {
			leader, largest = operand, size
		}
	}
	return leader
}

func (s *space) planRows(p *plan) {
	run := s.runRank()
	rowRank, leader := run, s.leadingInput()
	if leader > 0 {
		most := min(run, s.preferredAxis(leader))
		for rowRank = 1; rowRank < most && s.countBelow(rowRank)*s.width[0] < longRowBytes; {
			rowRank++
		}
		// Rows too short for a patch are so close together that the cache serves the input anyway.
		if s.countBelow(rowRank) < s.lanes()<<patchBits {
			rowRank, leader = run, 0
		}
	}
	rowSize := s.countBelow(rowRank)
	rows, rowChunks := s.count()/rowSize, divideUp(rowSize, s.lanes())
	if !s.runsAligned() {
		rowChunks = divideUp(rowSize+s.lanes()-1, s.lanes())
	}

	params := &p.params
	params.RowRank, params.RowAxes[0] = 1, [4]uint32{uint32(rows), uint32(rowSize)}
	bands, bandRows := rows, 1
	if leader > 0 {
		s.orderRows(params, rowRank, leader)
		bands = divideUp(rows, maxBandRows)
		bandRows = divideUp(rows, bands)
	}
	params.RunSize, params.RowSize = uint32(s.countBelow(run)), uint32(rowSize)
	params.Rows, params.RowChunks, params.BandRows = uint32(rows), uint32(rowChunks), uint32(bandRows)
	params.PatchBits = uint32(patchBits)
	p.threads = (divideUp(bands*rowChunks, 1<<patchBits) << patchBits) * bandRows
}

// orderRows numbers the rows in the order in which an input has them, if the shader has room.
func (s *space) orderRows(params *layoutParams, rowRank, leader int) {
	if s.rank-rowRank > maxRowAxes {
		return
	}
	var room [maxRowAxes]int
	order := room[:0]
	for i := rowRank; i < s.rank; i++ {
		order = append(order, i)
	}
	// As unsigned numbers less one, strides of zero come last.
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(uint(s.axes[a].stride[leader]-1), uint(s.axes[b].stride[leader]-1))
	})
	params.RowRank = 0
	for n, i := range order {
		if n > 0 && order[n-1] == i-1 {
			params.RowAxes[params.RowRank-1][0] *= uint32(s.axes[i].size)
			continue
		}
		params.RowAxes[params.RowRank] = [4]uint32{uint32(s.axes[i].size), uint32(s.countBelow(i))}
		params.RowRank++
	}
}
