// Package slab allocates many small values at the cost of a few large ones, and can use those again.
package slab

// The bounds on the blocks that a slab chooses for itself. They grow with use, so that small jobs stay small.
const (
	leastBlock = 8
	mostBlock  = 64
)

// A Slab hands out zeroed values from a few large allocations. The zero Slab is ready to use.
type Slab[T any] struct {
	block   []T
	used    int // of block
	earlier int // the values in the blocks before it
}

// New returns a pointer to a new zero value.
func (s *Slab[T]) New() *T {
	if s.used == len(s.block) {
		s.grow(1)
	}
	s.used++
	return &s.block[s.used-1]
}

// Make returns count new zero values.
func (s *Slab[T]) Make(count int) []T {
	s.Reserve(count)
	s.used += count
	return s.block[s.used-count : s.used : s.used]
}

// Copy returns new values that equal the given ones.
func (s *Slab[T]) Copy(values []T) []T { return append(s.Make(len(values))[:0], values...) }

// Reserve makes room for count more values in one allocation.
func (s *Slab[T]) Reserve(count int) {
	if count > len(s.block)-s.used {
		s.grow(count)
	}
}

func (s *Slab[T]) grow(count int) {
	s.earlier += s.used
	s.block, s.used = make([]T, max(count, min(max(s.earlier, leastBlock), mostBlock))), 0
}

// Reset takes back every value, of which none may be used again. It keeps room for as many, within reason.
func (s *Slab[T]) Reset() {
	// A slab in steady use would otherwise hold on to the memory of its largest job.
	const mostKept = 1 << 17
	switch total := s.earlier + s.used; {
	case max(total, len(s.block)) > mostKept:
		s.block = nil
	case total > len(s.block):
		s.block = make([]T, total+total/4)
	default:
		clear(s.block[:s.used])
	}
	s.used, s.earlier = 0, 0
}
