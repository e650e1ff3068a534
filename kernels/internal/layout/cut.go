package layout

import (
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
)

// This file cuts a space into parts that fit the device's limits.

const (
	// ChunkBytes is the most that a thread can load or store at once.
	ChunkBytes = 16
	// MaxBindingSize leaves shaders, which index with 32 bits, room to round up.
	MaxBindingSize = 1 << 31
)

// MaxGroups is the most workgroups of one launch, such that their threads have 32-bit numbers.
func MaxGroups(limits *jit.Limits) int {
	return min(limits.WorkgroupsPerAxis*limits.WorkgroupsPerAxis, 1<<22)
}

// Grain is the least that an axis can be cut to, which keeps the blocks of every operand whole.
func (s *Space) Grain(axis int) int {
	grain := 1
	if axis == 0 {
		for _, typ := range s.Types[:s.Operands] {
			grain = max(grain, typ.BlockLength())
		}
	}
	return grain
}

// Oversized returns the axis, from first on, to cut so that each operand comes nearer to fitting
// one binding. It returns -1 if they all fit.
func (s *Space) Oversized(limits *jit.Limits, first int) (cut int, err error) {
	limit := min(limits.StorageBindingSize, MaxBindingSize)
	for operand, typ := range s.Types[:s.Operands] {
		_, size := limits.Align(s.Extent(operand))
		if typ == 0 || size <= limit {
			continue
		}
		cut, longest := -1, 0
		for i := first; i < s.Rank; i++ {
			if reach := (s.Axes[i].Size - s.Grain(i)) * s.Axes[i].Strides[operand]; reach > longest {
				cut, longest = i, reach
			}
		}
		if cut < 0 {
			return -1, fmt.Errorf("the device's limit of %d bytes for one binding is too small: %d are needed", limit, size)
		}
		return cut, nil
	}
	return -1, nil
}

// SlowestAxis returns the last axis after first that can be cut, or else first.
func (s *Space) SlowestAxis(first int) int {
	for axis := s.Rank - 1; axis > first; axis-- {
		if s.Axes[axis].Size > 1 {
			return axis
		}
	}
	return first
}

// Halves cuts an axis in two near its middle. So that tiles and chunks stay whole, the cut is at a
// multiple of unit, which is a power of two, or of the largest smaller power that the axis has room for.
func (s *Space) Halves(cut, unit int) (first, second Space) {
	size := s.Axes[cut].Size
	unit = max(min(unit, calc.FloorPowerOfTwo(size/2)), s.Grain(cut))
	middle := size / 2 / unit * unit
	return s.Part(cut, 0, middle, 1), s.Part(cut, middle, size-middle, 1)
}

// Part returns the space with one axis cut down to size indices, step apart, from start.
func (s *Space) Part(cut, start, size, step int) Space {
	p := *s
	for operand := range s.Operands {
		p.Offsets[operand] += start * s.Axes[cut].Strides[operand]
	}
	p.Rank, p.Axes = 0, [MaxAxes]Axis{}
	for i, a := range s.Axes[:s.Rank] {
		if i == cut {
			a = a.Every(step)
			a.Size, a.Start = size, a.Start+start
		}
		p.Push(a)
	}
	p.EnsureAxis()
	return p
}
