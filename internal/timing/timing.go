// Package timing finds what one run of some work takes when runs follow each other without a pause.
package timing

import (
	"errors"
	"slices"
	"time"
)

const (
	samples = 5
	// LongPass is the time of a pass that hides the jitter of submitting and waiting.
	LongPass = 4 * time.Millisecond
)

// RunsPerPass returns how many runs make a pass that is long enough to time. It stops short of passing most.
func RunsPerPass(most int, pass func(runs int) (time.Duration, error)) (int, error) {
	for runs := 1; ; runs *= 2 {
		took, err := pass(runs)
		// Under four runs the short pass is empty, and so lacks a part of the cost of waiting.
		enough := took >= LongPass && runs >= 4 || took >= 10*LongPass
		if err != nil || enough || 2*runs > most {
			return runs, err
		}
	}
}

// PerRun returns the median of five timings, each the difference between a pass of this many runs
// and one of a quarter as many. That leaves out the cost of starting a pass and of waiting for it.
func PerRun(runs int, pass func(runs int) (time.Duration, error)) (time.Duration, error) {
	shortRuns := runs / 4
	times := make([]time.Duration, samples)
	for i := range times {
		short, shortErr := pass(shortRuns)
		long, longErr := pass(runs)
		if err := errors.Join(shortErr, longErr); err != nil {
			return 0, err
		}
		if long > short {
			times[i] = (long - short) / time.Duration(runs-shortRuns)
		} else { // The short pass was interrupted, so the difference says nothing.
			times[i] = long / time.Duration(runs)
		}
	}
	slices.Sort(times)
	return times[samples/2], nil
}
