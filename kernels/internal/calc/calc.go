// Package calc has the small calculations that every planner needs.
package calc

import "math/bits"

// DivideUp returns n / by, rounded up.
func DivideUp(n, by int) int { return (n + by - 1) / by }

// EvenShare returns the size of the fewest equal parts of n that are no larger than most.
func EvenShare(n, most int) int { return DivideUp(n, DivideUp(n, most)) }

// CeilPowerOfTwo returns the least power of two that is at least n.
func CeilPowerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// FloorPowerOfTwo returns the greatest power of two that is at most n, or 1.
func FloorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

// Either returns then if the condition holds, and otherwise the other value.
func Either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}
