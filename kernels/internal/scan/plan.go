package scan

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file shares lines out among threads. It uses no device.

// linesOf returns the space of the lines along the last axis of x, in the order in which x has them.
func linesOf(dst, x *layout.Tensor) layout.Space {
	operands := []*layout.Tensor{dst, x}
	s, order := layout.NewSpace(layout.AxisOf(operands, 0, x.SizeFromEnd(0))), x.AxesByStride()
	for _, axis := range order[:x.Rank] {
		if back := x.Rank - 1 - axis; back > 0 {
			s.Push(layout.AxisOf(operands, back, x.Sizes[axis]))
		}
	}
	s.Place(0, dst)
	s.Place(1, x)
	return s
}

// teams is how the threads of a workgroup are grouped: see shaders/include/lines.wgsl.
type teams struct {
	threads, team int
	across        bool
}

func (t teams) String() string {
	return fmt.Sprintf("order=%s WG_SIZE=%d TEAM=%d", calc.Either(t.across, "ACROSS", "ALONG"), t.threads, t.team)
}

// groupsOf returns the workgroups that take one segment of every line.
func (t teams) groupsOf(s *layout.Space) int { return calc.DivideUp(s.Batch(), t.threads/t.team) }

// plan is one pass over some lines.
type plan struct {
	teams
	segmentLength int
	// segmentWords is the scratch memory that each segment's result needs, if there are several.
	segmentWords int
	windows      []layout.Space
}

const (
	// fullGroups is a number of workgroups that fills a large GPU.
	fullGroups = 1024
	// sideBySide is a number of neighbouring lines that fill the memory's widest transfers.
	sideBySide = 32
	// unsplitSteps of a team take about as long as a further launch.
	unsplitSteps = 4
	// maxSteps keeps a thread's loops well under the 65,535 turns after which lavapipe ends them,
	// and bounds the rounding of a running sum.
	maxSteps = 4096
	// maxScratchBytes bounds the results of segments. Lines that need more take turns.
	maxScratchBytes = 64 << 20
)

func usualThreads(limits *jit.Limits) int {
	return calc.FloorPowerOfTwo(min(256, limits.WorkgroupThreads, limits.WorkgroupSize[0]))
}

// liesAcross reports whether neighbouring lines are closer in the input than neighbours on a line.
func liesAcross(s *layout.Space) bool {
	return s.Rank > 1 && s.Axes[1].Strides[1] > 0 && s.Axes[1].Strides[1] < s.Axes[0].Strides[1]
}

// planWalk plans a kernel whose threads loop over a segment, perThread elements at a step.
func planWalk(s *layout.Space, perThread, segmentWords int, limits *jit.Limits) plan {
	length := s.Axes[0].Size
	p := plan{teams: teams{threads: usualThreads(limits), across: liesAcross(s)}, segmentWords: segmentWords}
	p.team = min(p.threads, calc.CeilPowerOfTwo(calc.DivideUp(length, perThread)))
	if p.across {
		p.team = max(1, min(p.team, p.threads/min(sideBySide, calc.CeilPowerOfTwo(s.Axes[1].Size))))
	}
	steps, segments := calc.DivideUp(length, perThread*p.team), 1
	if steps > unsplitSteps && p.groupsOf(s) <= fullGroups/4 {
		// A thread of a second pass reads no more results of segments than it had elements.
		segments = min(fullGroups/p.groupsOf(s), steps)
		for segments > 1 && segments > length/segments {
			segments /= 2
		}
	}
	p.segmentLength = min(calc.DivideUp(steps, segments), maxSteps) * perThread * p.team
	return p
}

// sortedPerThread is how many entries shaders/top_sort.wgsl has for each thread.
const sortedPerThread = 8

// planSort plans a pass that keeps the first k entries of each segment.
func planSort(s *layout.Space, k int, limits *jit.Limits) plan {
	const entryBytes = 8
	threads := min(usualThreads(limits), calc.FloorPowerOfTwo(limits.WorkgroupMemory/entryBytes/sortedPerThread))
	p := plan{teams: teams{threads: threads, across: liesAcross(s)}}
	p.team = min(threads, calc.CeilPowerOfTwo(calc.DivideUp(s.Axes[0].Size, sortedPerThread)))
	p.segmentLength = p.team * sortedPerThread
	p.segmentWords = 2 * min(k, p.segmentLength)
	return p
}

func (p *plan) segmentsOf(window *layout.Space) int {
	return calc.DivideUp(window.Axes[0].Size, p.segmentLength)
}

// segments returns how many a whole line has.
func (p *plan) segments() (count int) {
	for i := range p.windows {
		count += p.segmentsOf(&p.windows[i])
	}
	return count
}

// cutUp finds the windows, or else returns the axis along which to cut the space first. That is otherwise -1.
func (p *plan) cutUp(s *layout.Space, limits *jit.Limits) (cut int, err error) {
	if p.windows, cut, err = s.Windows(limits, 0, p.segmentLength); cut >= 0 || err != nil {
		return cut, err
	}
	// Merging pads a line's runs to an even number, which may double them.
	scratch := int64(formats.I32.Bytes(2 * s.Batch() * p.segments() * p.segmentWords))
	room := min(limits.StorageBindingSize, limits.BufferSize, layout.MaxBindingSize)
	switch {
	case s.Batch() > 1 && (p.groupsOf(s)*p.segments() > layout.MaxGroups(limits) || p.segments() > 1 && scratch > min(room, maxScratchBytes)):
		return s.SlowestAxis(0), nil
	case p.segments() > 1 && scratch > room:
		return -1, fmt.Errorf("a line of %d elements needs %d bytes of scratch memory, over the device's limit of %d for one binding",
			s.Axes[0].Size, scratch, room)
	}
	return -1, nil
}

// loadOf returns how a kernel can load the quads of some operands' lines.
func loadOf(s *layout.Space, operands ...int) launch.Load {
	for _, operand := range operands {
		if !s.InQuads(operand, 0) {
			return launch.Gather
		}
	}
	return launch.Vector
}
