package jit

import (
	"fmt"
	"math"
)

// Grid is the amount of work in a launch. No work is a launch that does nothing.
type Grid struct {
	size [3]int
	// threadAxes is how many axes the size gives in threads, or zero if it counts workgroups.
	threadAxes int
	foldable   bool
	counts     *Range // This is set for an indirect launch.
}

// Threads is enough workgroups for n threads along x. The last may have more threads than needed.
// A kernel whose workgroups have a second or third axis is refused: it needs [Threads2D] or [Threads3D].
//
// Work too long for one axis is folded into a 2D grid. The kernel then has to compute its index
// as the include "prewgsl/grid.wgsl" does, and one that can't see the fold is refused.
func Threads(n int) Grid { return Grid{size: [3]int{n, 1, 1}, threadAxes: 1, foldable: true} }

// Threads2D is enough workgroups for x by y threads. A kernel whose workgroups have a third axis is refused.
func Threads2D(x, y int) Grid { return Grid{size: [3]int{x, y, 1}, threadAxes: 2} }

// Threads3D is enough workgroups for x by y by z threads.
func Threads3D(x, y, z int) Grid { return Grid{size: [3]int{x, y, z}, threadAxes: 3} }

// Groups is n workgroups, folded as for Threads.
func Groups(n int) Grid { return Grid{size: [3]int{n, 1, 1}, foldable: true} }

// Groups3D is exactly x by y by z workgroups.
func Groups3D(x, y, z int) Grid { return Grid{size: [3]int{x, y, z}} }

// resolve returns the workgroup counts to dispatch. One of them is zero if there is no work.
func (g Grid) resolve(p *pipeline, perAxis int) ([3]uint32, error) {
	size, workgroup := g.size, p.entry.WorkgroupSize
	if least := min(size[0], size[1], size[2]); least <= 0 {
		if least < 0 {
			return [3]uint32{}, fmt.Errorf("a grid can't have a size of %d", least)
		}
		return [3]uint32{}, nil
	}
	for axis := range size {
		if axis < g.threadAxes {
			size[axis] = divideUp(size[axis], workgroup[axis])
		} else if g.threadAxes > 0 && workgroup[axis] > 1 {
			return [3]uint32{}, fmt.Errorf("the workgroup size is %d×%d×%d, and the number of threads along %c is not given: "+
				"give one for each axis, or count workgroups", workgroup[0], workgroup[1], workgroup[2], "xyz"[axis])
		}
	}
	if groups := size[0]; g.foldable && groups > perAxis {
		if !p.entry.SeesGrid {
			return [3]uint32{}, fmt.Errorf("%d workgroups are over the limit of %d on one axis, and the kernel "+
				`can't see a 2D grid: include "prewgsl/grid.wgsl" and index with grid_thread`, groups, perAxis)
		}
		size[1] = divideUp(groups, perAxis)
		size[0] = divideUp(groups, size[1])
		indices := float64(size[0]) * float64(size[1])
		if g.threadAxes > 0 {
			indices *= float64(workgroup[0])
		}
		if indices > math.MaxUint32+1 {
			return [3]uint32{}, fmt.Errorf("a grid of %d is too long for a 32-bit index: split the work", g.size[0])
		}
	}
	if most := max(size[0], size[1], size[2]); most > perAxis {
		return [3]uint32{}, fmt.Errorf("%d workgroups are over the limit of %d on one axis", most, perAxis)
	}
	return [3]uint32{uint32(size[0]), uint32(size[1]), uint32(size[2])}, nil
}
