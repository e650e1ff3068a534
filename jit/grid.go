package jit

import "github.com/prewgsl/prewgsl/jit/internal/grid"

// Grid is the amount of work in a launch. No work is a launch that does nothing.
type Grid struct {
	work   grid.Work
	counts *Range // This is set for an indirect launch.
}

// Threads is enough workgroups for n threads along x. The last may have more threads than needed.
// A kernel whose workgroups have a second or third axis is refused: it needs [Threads2D] or [Threads3D].
//
// Work too long for one axis is folded into a 2D grid. The kernel then has to compute its index
// as the include "prewgsl/grid.wgsl" does, and one that can't see the fold is refused.
func Threads(n int) Grid {
	return Grid{work: grid.Work{Size: [3]int{n, 1, 1}, ThreadAxes: 1, Foldable: true}}
}

// Threads2D is enough workgroups for x by y threads. A kernel whose workgroups have a third axis is refused.
func Threads2D(x, y int) Grid { return Grid{work: grid.Work{Size: [3]int{x, y, 1}, ThreadAxes: 2}} }

// Threads3D is enough workgroups for x by y by z threads.
func Threads3D(x, y, z int) Grid { return Grid{work: grid.Work{Size: [3]int{x, y, z}, ThreadAxes: 3}} }

// Groups is n workgroups, folded as for Threads.
func Groups(n int) Grid { return Grid{work: grid.Work{Size: [3]int{n, 1, 1}, Foldable: true}} }

// Groups3D is exactly x by y by z workgroups.
func Groups3D(x, y, z int) Grid { return Grid{work: grid.Work{Size: [3]int{x, y, z}}} }
