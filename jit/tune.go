package jit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/tuning"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// TuneJob is the work on which [Device.Tune] compares the candidates.
type TuneJob struct {
	// Bucket is the class of sizes that the winner is stored for.
	Bucket Bucket
	// Launch adds the work for one candidate, v, whose kernel is k. Give it buffers that hold
	// real data: those that it writes are replaced with copies. Take temporaries from b.Scratch.
	Launch func(b *Batch, k *Kernel, v prewgsl.Variant)
	// Options are those of Compile. The winner is stored for their entry point and overrides.
	Options []Option

	// Tolerance is how far a float may be from the default's, as a share of its size plus that of
	// a typical output. Zero means 1e-4 for f32 and 4e-3 for f16. Other types must be the same.
	Tolerance float64
	// Same, if set, compares each output buffer instead. It is for floats packed in integers.
	Same func(want, got []byte) bool

	// Progress, if set, is called after each candidate.
	Progress func(Trial)
}

// Trial is how one candidate did.
type Trial struct {
	// Params has NAME=VALUE for each parameter under test.
	Params  []string
	Variant prewgsl.Variant
	// Time is that of one run, unless Err says why the candidate was thrown out.
	Time time.Duration
	Err  error
}

// Tuning is the outcome of [Device.Tune].
type Tuning struct {
	Default, Best Trial
	// Trials are in the order tried.
	Trials []Trial
	// NotSaved is why the winner could not go to disk. This device still uses it.
	NotSaved error
}

// String names what the winner changes, with its time and its gain.
func (t *Tuning) String() string {
	changes := slices.DeleteFunc(slices.Clone(t.Best.Params), func(param string) bool {
		return slices.Contains(t.Default.Params, param)
	})
	microseconds := t.Best.Time.Seconds() * 1e6
	if len(changes) == 0 {
		return fmt.Sprintf("the default, %.2f µs", microseconds)
	}
	gain := float64(t.Default.Time) / float64(t.Best.Time)
	return fmt.Sprintf("%s, %.2f µs, %.2f times as fast as the default", strings.Join(changes, " "), microseconds, gain)
}

// Tune times the values that t lists after "tune" in its //#param lines, and stores the fastest
// combination for [Device.Tuned]. A parameter that v has moved off its default stays where it is.
// A candidate that fails, or whose output differs from that of v, is thrown out.
// No buffer or texture of the caller's changes.
func (d *Device) Tune(ctx context.Context, t *prewgsl.Template, v prewgsl.Variant, job TuneJob) (*Tuning, error) {
	switch {
	case t == nil || job.Launch == nil:
		return nil, errors.New("tuning needs a template and a Launch function")
	case !(job.Tolerance >= 0):
		return nil, fmt.Errorf("a tolerance can't be %v", job.Tolerance)
	case v == prewgsl.Variant{}:
		var err error
		if v, err = t.Variant(""); err != nil {
			return nil, err
		}
	}
	settings := gather(job.Options)
	key, err := d.tuningKey(ctx, t, v, job.Bucket, settings)
	if err != nil {
		return nil, err
	}
	var result Tuning
	bench := testBench{device: d, template: t, job: &job, byBuffer: map[*Buffer]*tuning.Output{}}
	bench.outputs.Tolerance, bench.outputs.Same = job.Tolerance, job.Same
	search := tuning.Search{Base: v, Choices: tuning.Candidates(t, v), Measure: bench.measure, Tried: func(trial tuning.Trial) {
		result.Trials = append(result.Trials, Trial(trial))
		if job.Progress != nil {
			job.Progress(Trial(trial))
		}
	}}
	if len(search.Choices) == 0 {
		return nil, fmt.Errorf("%s has nothing to tune: declare candidates, as in //#param WG_SIZE 256 tune 64 128", t.Name())
	}
	defer bench.release()
	if err := search.Run(ctx); err != nil {
		return nil, err
	}
	result.Default, result.Best = Trial(search.Default), Trial(search.Best)
	result.NotSaved = d.saveTuning(key, t, &result)
	return &result, nil
}
