package wgpu

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestACrewDoesEachByteOnceAndThenRests(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	random := rand.New(rand.NewPCG(1, 2))
	for _, patience := range []time.Duration{0, crewPatience} {
		c := crew{patience: patience}
		for range 200 {
			unit := 1 + random.IntN(20)
			counts := make([]byte, 1+random.IntN(20_000))
			c.do(len(counts), unit, 256, func(start, end int) {
				if start%unit != 0 {
					t.Errorf("a piece starts at %d, inside a unit of %d", start, unit)
				}
				for i := start; i < end; i++ {
					counts[i]++
				}
			})
			if at := slices.IndexFunc(counts, func(n byte) bool { return n != 1 }); at >= 0 {
				t.Fatalf("byte %d of %d was done %d times", at, len(counts), counts[at])
			}
		}
		if c.job.Load() != nil {
			t.Error("the crew keeps its last job's data alive")
		}
		for c.awake.Load() > 0 { // A member that never rests makes the test time out.
			time.Sleep(time.Millisecond)
		}
	}
}
