package fused

import (
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// This file shares a kernel's work out to threads, and refuses one that would be too large or too slow.

// These bound the code and the registers of one kernel, since drivers' compilers take more than linear time.
const (
	maxStatements = 48
	maxReductions = 4
	// maxWork and maxLoads count once for each step of a thread.
	maxWork  = 1536
	maxLoads = 40
	maxSteps = 16
	// Every workgroup repeats the prologue.
	maxPrologueWork = 96
)

const (
	usualGroupSize = 256
	// SmallCount is the most indices of a part that takes hardly longer than an empty launch.
	SmallCount = 1 << 16
)

// plan is how a kernel's threads share its work.
type plan struct {
	groupSize int
	parts     []partPlan
	// prologue has no steps if the products load X by themselves.
	prologue rowPlan
	bindings []binding
}

// partPlan has rows for a part without products. With products, it is the one step of the epilogue.
type partPlan struct {
	rowPlan
	product productPlan
	groups  int
}

// rowPlan is the macros of shaders/include/rows.wgsl: a team of threads takes a row, and each
// thread takes width indices at each of its steps.
type rowPlan struct{ row, team, width, steps int }

// Fits reports whether a device can run the kernel, and faster than it would run the operations apart.
func (k *Kernel) Fits(limits *jit.Limits) bool {
	_, ok := k.plan(limits)
	return ok
}

func (k *Kernel) plan(limits *jit.Limits) (p plan, ok bool) {
	largest := calc.FloorPowerOfTwo(min(limits.WorkgroupThreads, limits.WorkgroupSize[0], 1024))
	if largest < 64 {
		return p, false
	}
	switch {
	case k.Host != nil:
		ok = k.planEpilogue(&p, limits)
	case k.Terms > 0:
		ok = k.planProducts(&p, limits, largest)
	default:
		ok = k.planRows(&p, largest)
	}
	if !ok || !k.suits(&p) || p.groups() > layout.MaxGroups(limits) || k.memory(&p) > limits.WorkgroupMemory {
		return p, false
	}
	p.bindings, ok = k.bindings(limits)
	return p, ok
}

func (p *plan) groups() (groups int) {
	for i := range p.parts {
		groups += p.parts[i].groups
	}
	return groups
}

// fold returns how many of a team's values a thread combines in the first round.
func fold(team int) int { return calc.Either(team <= 32, team, calc.Either(team <= 256, 16, 32)) }

// memory returns the bytes of workgroup memory that shaders/fused.wgsl declares, or a little more.
func (k *Kernel) memory(p *plan) int {
	reductions := func(part *Part, rows *rowPlan) int {
		if part.reductions() == 0 {
			return 0
		}
		return part.reductions() * (p.groupSize + p.groupSize/fold(rows.team) + fold(rows.team) + 8)
	}
	folds, pitch := p.partials()
	quads, stagedPitch := k.staging(p)
	words := folds*pitch + 4*quads*stagedPitch + reductions(&k.Prologue, &p.prologue) + 4
	for i := range k.Parts {
		words += reductions(&k.Parts[i], &p.parts[i].rowPlan)
	}
	return 4 * words
}

func (k *Kernel) planRows(p *plan, largest int) bool {
	p.groupSize = min(usualGroupSize, largest)
	for i := range k.Parts {
		part, rows := &k.Parts[i], rowPlan{width: k.Parts[i].width(), steps: 1}
		if part.Row > 0 {
			// With few rows, the wait for one row is all the cost.
			chunks := calc.DivideUp(part.Row, rows.width*calc.Either(part.Count <= SmallCount, 1, 4))
			rows.team = min(calc.CeilPowerOfTwo(chunks), max(usualGroupSize, calc.CeilPowerOfTwo(part.Row/(4*rows.width))), largest)
			rows.row, rows.steps = part.Row, calc.DivideUp(part.Row, rows.team*rows.width)
			p.groupSize = max(p.groupSize, rows.team)
		} else if part.Count > SmallCount {
			// A thread should have 16 bytes of each input on their way.
			rows.steps = layout.ChunkBytes / rows.width / part.Statements[0].Dst.Type.Bytes(1)
		}
		p.parts = append(p.parts, partPlan{rowPlan: rows})
	}
	for i := range p.parts {
		rows := &p.parts[i]
		if rows.row == 0 {
			rows.row, rows.team = p.groupSize*rows.width*rows.steps, p.groupSize
		}
		rows.groups = calc.DivideUp(k.Parts[i].Count, rows.row*p.groupSize/rows.team)
	}
	return true
}

// width returns the indices that a thread takes at once: a quad, if all of its stores can.
func (p *Part) width() int {
	isScattered := func(s Statement) bool {
		return s.IsKept && !s.Dst.inQuads() && !s.Dst.repeats() && p.Count > SmallCount
	}
	return calc.Either(p.Count%4 == 0 && p.Row%4 == 0 && !slices.ContainsFunc(p.Statements, isScattered), 4, 1)
}

// suits reports whether the planned code is short enough, and would go through memory well.
func (k *Kernel) suits(p *plan) bool {
	statements := len(k.Prologue.Statements)
	for i := range k.Parts {
		if statements += len(k.Parts[i].Statements); !k.suitsPart(&k.Parts[i], &p.parts[i].rowPlan) {
			return false
		}
	}
	return statements <= maxStatements && k.Prologue.work() <= maxPrologueWork && k.suitsPart(&k.Prologue, &p.prologue)
}

// loads returns the views that the formulas of a part take from memory, each once.
func (k *Kernel) loads(part *Part) (views []View) {
	for i := range part.Statements {
		s := &part.Statements[i]
		for j := range s.Inputs {
			if source, _ := k.source(&s.Inputs[j], s.Op, part); source == nil && s.Formula != nil && !slices.Contains(views, s.Inputs[j]) {
				views = append(views, s.Inputs[j])
			}
		}
	}
	return views
}

func (k *Kernel) suitsPart(part *Part, rows *rowPlan) bool {
	loads := k.loads(part)
	for i := range part.Statements {
		s := &part.Statements[i]
		// Single 16-bit elements are stored by atomics.
		isSlow := s.Dst.isTransposed() || s.Dst.Type.Bytes(1) == 2 && rows.width == 1 && !s.Dst.repeats()
		if s.IsKept && isSlow && part.Count > SmallCount && (k.Terms == 0 || k.Host != nil) {
			return false
		}
	}
	if part.Count > SmallCount && slices.ContainsFunc(loads, func(v View) bool { return v.isTransposed() }) {
		return false
	}
	return part.Count < 1<<30 && part.reductions() <= maxReductions && rows.steps <= maxSteps &&
		rows.steps*part.work() <= maxWork && rows.steps*len(loads) <= maxLoads
}

// isTransposed reports whether neighbouring indices are far apart in more memory than a cache holds.
// The element-wise family has walks for those.
func (v *View) isTransposed() bool {
	const nearStride, cachedElements = 4, 1 << 16
	return v.Buffer != nil && v.Rank > 0 && v.Axes[0].Stride > nearStride && v.span(0) > cachedElements
}
