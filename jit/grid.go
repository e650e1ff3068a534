package jit

import (
	"fmt"
	"math"
)

// Grid is the amount of work in a launch. No work is a launch that does nothing.
type Grid struct {
	size    [3]int
	threads bool
	flat    bool
}

// Threads is enough workgroups for n threads along x. The last may have threads to spare.
//
// Work too long for one axis is folded into a 2D grid. The kernel then has to compute its index
// as the include "prewgsl/grid.wgsl" does, and one that can't see the fold is refused.
func Threads(n int) Grid { return Grid{size: [3]int{n, 1, 1}, threads: true, flat: true} }

// Groups is n workgroups, folded as for Threads.
func Groups(n int) Grid { return Grid{size: [3]int{n, 1, 1}, flat: true} }

// Groups3D is exactly x by y by z workgroups.
func Groups3D(x, y, z int) Grid { return Grid{size: [3]int{x, y, z}} }

// resolve returns the workgroup counts to dispatch. One of them is zero if there is no work.
func (g Grid) resolve(p *pipeline, perAxis int) ([3]uint32, error) {
	size, width := g.size, p.entry.WorkgroupSize[0]
	if least := min(size[0], size[1], size[2]); least <= 0 {
		if least < 0 {
			return [3]uint32{}, fmt.Errorf("a grid can't have a size of %d", least)
		}
		return [3]uint32{}, nil
	}
	if g.threads {
		size[0] = divideUp(size[0], width)
	}
	if groups := size[0]; g.flat && groups > perAxis {
		if !p.entry.SeesGrid {
			return [3]uint32{}, fmt.Errorf("%d workgroups are over the limit of %d on one axis, and the kernel "+
				`can't see a 2D grid: include "prewgsl/grid.wgsl" and index with grid_thread`, groups, perAxis)
		}
		size[1] = divideUp(groups, perAxis)
		size[0] = divideUp(groups, size[1])
		indices := float64(size[0]) * float64(size[1])
		if g.threads {
			indices *= float64(width)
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
