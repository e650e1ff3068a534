package jit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prewgsl/prewgsl/prewgsl"
)

// TuneJob is the work on which [Device.Tune] compares the candidates.
type TuneJob struct {
	// Bucket is the class of sizes that the winner is stored for.
	Bucket Bucket
	// Launch adds the work for one candidate, v, whose kernel is k. Give it buffers that hold
	// real data: those that it writes are replaced with copies. Take temporaries from b.Scratch.
	Launch func(b *Batch, k *Kernel, v prewgsl.Variant)
	// Options are those of Compile.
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

const (
	// With more combinations than this, Tune varies one parameter at a time.
	maxExhaustive = 64
	// A candidate has to be this much faster to replace another, so that noise picks nothing.
	tuneMargin = 1.03
)

// Tune times the values that t lists after "tune" in its //#param lines, and stores the fastest
// combination for [Device.Tuned]. A parameter that v has moved off its default stays where it is.
// A candidate that fails, or whose output differs from that of v, is thrown out.
// No buffer of the caller's changes.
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
	key, err := d.tuningKey(ctx, v, job.Bucket)
	if err != nil {
		return nil, err
	}
	s := search{
		bench: testBench{device: d, template: t, job: &job},
		base:  v, choices: candidatesOf(t, v),
	}
	if len(s.choices) == 0 {
		return nil, fmt.Errorf("%s has nothing to tune: declare candidates, as in //#param WG_SIZE 256 tune 64 128", t.Name())
	}
	defer s.bench.release()
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	s.NotSaved = d.saveTuning(key, t, job.Bucket, &s.Tuning)
	return &s.Tuning, nil
}

// candidatesOf lists NAME=VALUE for each value of each parameter to tune, the default first.
func candidatesOf(t *prewgsl.Template, v prewgsl.Variant) [][]string {
	var choices [][]string
	defines := v.Defines()
	for _, param := range t.Params() {
		values := []string{param.Name + "=" + param.Default}
		for _, value := range param.Tune {
			if define := param.Name + "=" + value; !slices.Contains(values, define) {
				values = append(values, define)
			}
		}
		if len(values) > 1 && slices.Contains(defines, values[0]) {
			choices = append(choices, values)
		}
	}
	return choices
}

type search struct {
	Tuning
	bench   testBench
	base    prewgsl.Variant
	choices [][]string
	tried   map[string]bool
}

func (s *search) run(ctx context.Context) error {
	var defaults []string
	combinations := 1
	for _, values := range s.choices {
		defaults = append(defaults, values[0])
		combinations = min(combinations*len(values), maxExhaustive+1)
	}
	s.tried = map[string]bool{}
	if err := s.try(ctx, defaults); err != nil {
		return err
	}
	explore := s.climb
	if combinations <= maxExhaustive {
		explore = func(ctx context.Context) error { return s.tryAll(ctx, nil) }
	}
	if err := explore(ctx); err != nil {
		return err
	}
	return s.confirm(ctx)
}

// tryAll tries every combination that starts with these values.
func (s *search) tryAll(ctx context.Context, params []string) error {
	if len(params) == len(s.choices) {
		return s.try(ctx, params)
	}
	for _, value := range s.choices[len(params)] {
		if err := s.tryAll(ctx, append(slices.Clip(params), value)); err != nil {
			return err
		}
	}
	return nil
}

// climb changes one parameter of the best candidate at a time, until none is left to try.
func (s *search) climb(ctx context.Context) error {
	for known := 0; known < len(s.tried); {
		known = len(s.tried)
		for i, values := range s.choices {
			for _, value := range values {
				params := slices.Clone(s.Best.Params)
				params[i] = value
				if err := s.try(ctx, params); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// try fails only for what ends the search. The first candidate is the default, which must work.
func (s *search) try(ctx context.Context, params []string) error {
	name := strings.Join(params, " ")
	if s.tried[name] {
		return nil
	}
	s.tried[name] = true
	first := len(s.Trials) == 0
	v, err := s.base.With(params...)
	if err != nil && !first {
		return nil // an //#exclude line rules it out, so it is no candidate
	}
	trial := Trial{Params: params, Variant: v, Err: err}
	if err == nil {
		trial.Time, trial.Err = s.bench.measure(ctx, v, s.Best.Time)
	}
	switch {
	case trial.Err == nil:
		if first {
			s.Default, s.Best = trial, trial
		} else if beats(trial, s.Best) {
			s.Best = trial
		}
	case first || ctx.Err() != nil || errors.Is(trial.Err, ErrLost) || errors.Is(trial.Err, ErrClosed):
		return trial.Err
	}
	s.Trials = append(s.Trials, trial)
	if s.bench.job.Progress != nil {
		s.bench.job.Progress(trial)
	}
	return nil
}

func beats(a, b Trial) bool { return float64(a.Time)*tuneMargin < float64(b.Time) }

// confirm times the default and the winner again, side by side. The default ran first, on a GPU
// that may not have reached its clock speed, and the winner may have been lucky.
func (s *search) confirm(ctx context.Context) (err error) {
	if slices.Equal(s.Best.Params, s.Default.Params) {
		return nil
	}
	for _, trial := range []*Trial{&s.Default, &s.Best} {
		if trial.Time, err = s.bench.measure(ctx, trial.Variant, 0); err != nil {
			return err
		}
	}
	if !beats(s.Best, s.Default) {
		s.Best = s.Default
	}
	return nil
}
