// Package grid turns an amount of work into the workgroup counts of a dispatch.
package grid

import (
	"fmt"
	"math"
)

// Work is the size of a launch.
type Work struct {
	Size [3]int
	// ThreadAxes is how many axes the size gives in threads, or zero if it counts workgroups.
	ThreadAxes int
	// Foldable lets work that is too long for one axis take two.
	Foldable bool
}

// Entry is what launches need of a wgsl.EntryPoint, which would keep the syntax tree alive.
type Entry struct {
	WorkgroupSize [3]int
	SeesGrid      bool
}

// Resolve returns the workgroup counts to dispatch. One of them is zero if there is no work.
func (g *Work) Resolve(entry *Entry, perAxis int) ([3]uint32, error) {
	size, workgroup := g.Size, entry.WorkgroupSize
	if least := min(size[0], size[1], size[2]); least <= 0 {
		if least < 0 {
			return [3]uint32{}, fmt.Errorf("a grid can't have a size of %d", least)
		}
		return [3]uint32{}, nil
	}
	for axis := range size {
		if axis < g.ThreadAxes {
			size[axis] = divideUp(size[axis], workgroup[axis])
		} else if g.ThreadAxes > 0 && workgroup[axis] > 1 {
			return [3]uint32{}, fmt.Errorf("the workgroup size is %d×%d×%d, and the number of threads along %c is not given: "+
				"give one for each axis, or count workgroups", workgroup[0], workgroup[1], workgroup[2], "xyz"[axis])
		}
	}
	if groups := size[0]; g.Foldable && groups > perAxis {
		if !entry.SeesGrid {
			return [3]uint32{}, fmt.Errorf("%d workgroups are over the limit of %d on one axis, and the kernel "+
				`can't see a 2D grid: include "prewgsl/grid.wgsl" and index with grid_thread`, groups, perAxis)
		}
		size[1] = divideUp(groups, perAxis)
		size[0] = divideUp(groups, size[1])
		indices := float64(size[0]) * float64(size[1])
		if g.ThreadAxes > 0 {
			indices *= float64(workgroup[0])
		}
		if indices > math.MaxUint32+1 {
			return [3]uint32{}, fmt.Errorf("a grid of %d is too long for a 32-bit index: split the work", g.Size[0])
		}
	}
	if most := max(size[0], size[1], size[2]); most > perAxis {
		return [3]uint32{}, fmt.Errorf("%d workgroups are over the limit of %d on one axis", most, perAxis)
	}
	return [3]uint32{uint32(size[0]), uint32(size[1]), uint32(size[2])}, nil
}

func divideUp(n, by int) int { return n/by + min(n%by, 1) }

// Indirect is the struct Params of jit's indirect.wgsl, which does on the device what [Work.Resolve] does here.
type Indirect struct{ First, Threads, PerAxis, MostFolded uint32 }

// Indirect returns the parameters for work whose size is on the device, and how many bytes that size takes.
func (g *Work) Indirect(entry *Entry, perAxis int) (params Indirect, bytes int) {
	params.PerAxis = uint32(perAxis)
	if g.ThreadAxes == 0 {
		return params, 12
	}
	if params.Threads = uint32(entry.WorkgroupSize[0]); entry.SeesGrid {
		params.MostFolded = uint32(min((math.MaxUint32+1)/uint64(params.Threads), math.MaxUint32))
	}
	return params, 4
}
