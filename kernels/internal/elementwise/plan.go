package elementwise

import (
	"cmp"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file plans one launch of an element-wise kernel. shaders/include/elementwise.wgsl explains
// its terms: walks, chunks, lines, runs, rows and bands.

const (
	maxLanes = 8
	// usualGroupSize is the templates' WG_SIZE. Only a device below WebGPU's defaults gets less.
	usualGroupSize = 256
)

type walk uint8

const (
	walkFlat walk = iota
	walkLines
	walkRagged
	walkShort
	walkSingle
	walkColumn
)

func (w walk) String() string {
	return [...]string{"FLAT", "LINES", "RAGGED", "SHORT", "SINGLE", "COLUMN"}[w]
}

type load uint8

const (
	loadGather load = iota
	loadVector
	loadShifted
	loadSplat
	loadSelf
	loadIndex
)

func (l load) String() string {
	return [...]string{"GATHER", "VECTOR", "SHIFTED", "SPLAT", "SELF", "INDEX"}[l]
}

// layoutClass is all that a kernel's code depends on in the layouts of its operands.
type layoutClass struct {
	walk        walk
	steps       uint8 // chunks a thread
	banding     banding
	wholeChunks bool
	rows        string // SNUG, STAGED or REREAD in shaders/include/reduce.wgsl, or nothing
	groupSize   uint16 // zero for the template's own
	loads       [layout.MaxInputs]load
	aliasing    [layout.MaxInputs]layout.Aliasing
}

// defines returns the macros that operands.wgsl needs for the first n inputs.
func (c *layoutClass) defines(n int) []string {
	defines := []string{fmt.Sprintf("STEPS=%d", c.steps)}
	if c.groupSize > 0 {
		defines = append(defines, fmt.Sprintf("WG_SIZE=%d", c.groupSize))
	}
	if c.wholeChunks {
		defines = append(defines, "WHOLE_CHUNKS")
	}
	if c.rows != "" {
		defines = append(defines, c.rows)
	}
	defines = append(defines, c.banding.defines()...)
	for i := range n {
		defines = append(defines, fmt.Sprintf("IN%d_LOAD=%s", i, c.loads[i]), fmt.Sprintf("IN%d_ACCESS=%s", i, launch.Access(c.aliasing[i] == layout.Beside)))
	}
	return defines
}

// layoutParams is Params in shaders/include/layout.wgsl.
type layoutParams struct {
	Count, Rank, RunSize, RowSize       uint32
	Rows, RowThreads, BandRows, RowRank uint32
	Fill, Zero                          uint32
	RowThreadsInverse, RowsInverse      float32
	AxisInverses, RowAxisInverses       [4]float32
	RowAxes                             [maxRowAxes][4]uint32
	Table                               [][4]uint32
	Floats                              [][4]*jit.Var[float32]
	Ints                                [][4]*jit.Var[int32]
}

// plan is one launch.
type plan struct {
	class   layoutClass
	threads int
	params  layoutParams
}

// lanes is LANES in shaders/include/chunks.wgsl, for every walk but SINGLE.
func (s *space) lanes() int {
	if s.isColumn() && s.Width(1) == 2 {
		return maxLanes
	}
	return layout.ChunkBytes / s.Width(0)
}

// isColumn reports whether the destination takes one value for each row.
func (s *space) isColumn() bool { return s.Fixed > 0 && s.Axes[0].Strides[0] == 0 }

// runRank returns how many of the first axes the destination is contiguous over.
func (s *space) runRank() int {
	rank, stride := 0, 1
	// The threads of one row know nothing of the next, so there a run is a row.
	for limit := cmp.Or(s.Fixed, s.Rank); rank < limit && s.Axes[rank].Strides[0] == stride; rank++ {
		stride *= s.Axes[rank].Size
	}
	return rank
}

// runsAligned reports whether every run starts at the start of a chunk.
func (s *space) runsAligned() bool { return s.alignedFrom(0, s.runRank()) }

// alignedFrom reports whether an operand's offset, and its strides from an axis on, are whole chunks.
func (s *space) alignedFrom(operand, axis int) bool {
	bits := s.Offsets[operand]
	for i := axis; i < s.Rank; i++ {
		bits |= s.Axes[i].Strides[operand]
	}
	return bits%s.lanes() == 0
}

// crowdedAxis returns an axis along which two runs may share a chunk, or -1.
func (s *space) crowdedAxis() int {
	run := s.runRank()
	if run == s.Rank || s.runsAligned() {
		return -1
	}
	span := s.CountBelow(run)
	for i := run; i < s.Rank; i++ {
		if s.Axes[i].Strides[0]-span < s.lanes()-1 {
			return i
		}
		span += (s.Axes[i].Size - 1) * s.Axes[i].Strides[0]
	}
	return -1
}

func (s *space) chooseWalk() walk {
	run, line := s.runRank(), s.Axes[0].Size
	switch {
	case run == 0 || s.crowdedAxis() >= 0:
		return walkSingle
	case s.Rank == 1:
		return walkFlat
	case run == 1 || line%s.lanes() == 0 && s.runsAligned():
		return walkLines
	case line >= s.lanes():
		return walkRagged
	}
	return walkShort
}

func (s *space) chooseLoad(operand int, w walk) load {
	if s.isIndex(operand) {
		return loadIndex
	}
	if w == walkSingle {
		return loadGather
	}
	crosses := w == walkRagged || w == walkShort
	first := s.Axes[0].Strides[operand]
	if first == 0 && !crosses {
		return loadSplat
	}
	if w == walkColumn {
		if first != 1 {
			return loadGather
		}
		return s.contiguousLoad(operand, s.alignedFrom(operand, 1))
	}
	drift, run := s.Offsets[operand]-s.Offsets[0], s.runRank()
	for i := range s.Rank {
		difference := s.Axes[i].Strides[operand] - s.Axes[i].Strides[0]
		if difference != 0 && (i == 0 || crosses && i < run) {
			return loadGather
		}
		drift |= difference
	}
	return s.contiguousLoad(operand, drift&(s.lanes()-1) == 0)
}

func (s *space) contiguousLoad(operand int, aligned bool) load {
	switch {
	case aligned:
		return loadVector
	case s.Width(operand)*s.lanes() == layout.ChunkBytes:
		return loadShifted
	}
	return loadGather
}

func (s *space) classFor(w walk, modes []layout.Aliasing) layoutClass {
	class := layoutClass{walk: w, steps: 1}
	for i, mode := range modes {
		class.aliasing[i], class.loads[i] = mode, loadSelf
		if mode != layout.Same {
			class.loads[i] = s.chooseLoad(1+i, w)
		}
	}
	return class
}

// plan fills in p for a space that fits in one launch.
func (s *space) plan(p *plan, modes []layout.Aliasing, limits *jit.Limits) {
	p.class = s.classFor(s.chooseWalk(), modes)
	if largest := largestTeam(limits); largest < usualGroupSize {
		p.class.groupSize = uint16(largest)
	}
	s.describe(&p.params, limits)
	switch p.class.walk {
	case walkSingle:
		p.threads = s.Count()
	case walkFlat:
		p.threads = calc.DivideUp(s.Offsets[0]%s.lanes()+s.Count(), s.lanes())
	default:
		s.planRows(p, p.class.groupSize == 0 && limits.WorkgroupMemory >= tileBytes)
	}
}

// describe writes the axes and offsets into params, reusing the memory of its table.
func (s *space) describe(params *layoutParams, limits *jit.Limits) {
	params.Count, params.Rank = uint32(s.Count()), uint32(s.Rank)
	width := calc.DivideUp(1+s.Operands, 4)
	params.Table = append(params.Table[:0], make([][4]uint32, width*(1+s.Rank))...)
	set := func(row, column, value int) { params.Table[row*width+column/4][column%4] = uint32(value) }
	for operand := range s.Operands {
		start, _ := limits.Align(s.Extent(operand))
		if s.isIndex(operand) {
			start = 0
		}
		set(0, 1+operand, s.Offsets[operand]-int(start)/s.Width(operand))
	}
	for i := range s.Rank {
		set(1+i, 0, s.Axes[i].Size)
		for operand := range s.Operands {
			set(1+i, 1+operand, s.Axes[i].Strides[operand])
		}
	}
	for i := range min(s.Rank, len(params.AxisInverses)) {
		params.AxisInverses[i] = inverse(s.Axes[i].Size)
	}
}

// maxQuotient is the largest that divide in shaders/include/layout.wgsl gets right.
const maxQuotient = 1<<20 - 1

// largestQuotient bounds what a planned launch asks of divide.
func (s *space) largestQuotient(p *plan) (largest int) {
	if s.Rank > 2 {
		largest = s.Count() / s.CountBelow(2)
	}
	if s.Fixed == 0 && p.class.walk != walkFlat && p.class.walk != walkSingle {
		rows := &p.params
		largest = max(largest, int(rows.Rows/rows.BandRows), int(rows.Rows/rows.RowAxes[0][0]))
	}
	return largest
}

// inverse is 1/n, plus what the shader's divide loses if the device rounds towards zero.
func inverse(n int) float32 { return float32((1 + 0x1p-22 + 0x1p-24) / float64(n)) }
