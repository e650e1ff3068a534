// Package slab allocates many small values at the cost of a few large ones.
package slab

// A Slab hands out zeroed values from a few large allocations.
type Slab[T any] struct{ free []T }

// New returns a pointer to a new zero value.
func (s *Slab[T]) New() *T {
	if len(s.free) == 0 {
		s.free = make([]T, 64)
	}
	item := &s.free[0]
	s.free = s.free[1:]
	return item
}

// Reserve makes room for about count more values in one allocation.
func (s *Slab[T]) Reserve(count int) { s.free = make([]T, count) }
