package slab_test

import (
	"testing"

	"github.com/prewgsl/prewgsl/internal/slab"
)

func TestValuesAreZeroAndApart(t *testing.T) {
	var s slab.Slab[int]
	for round, count := range []int{200, 10, 500, 500} {
		var all []*int
		for i := range count {
			run := s.Make(i % 5)
			_ = append(run, -1)
			for j := range run {
				all = append(all, &run[j])
			}
			all = append(all, s.New())
		}
		for i, value := range all {
			if *value != 0 {
				t.Fatalf("round %d: value %d is %d", round, i, *value)
			}
			*value = 1
		}
		s.Reset()
	}
	if allocations := testing.AllocsPerRun(3, func() { s.Make(1000); s.New(); s.Reset() }); allocations != 0 {
		t.Errorf("a slab that was reset allocates %v times", allocations)
	}
}
