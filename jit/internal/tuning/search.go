// Package tuning has the parts of autotuning that need nothing of jit: the search among a template's
// candidates, the comparison of their outputs, and the store of winners.
package tuning

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/prewgsl"
)

const (
	// With more combinations than this, the search varies one parameter at a time.
	maxExhaustive = 64
	// A candidate has to be this much faster to replace another, so that noise picks nothing.
	margin = 1.03
)

// Candidates lists NAME=VALUE for each value of each parameter to tune, the default first.
func Candidates(t *prewgsl.Template, v prewgsl.Variant) [][]string {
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

// Trial is how one candidate did.
type Trial struct {
	Params  []string
	Variant prewgsl.Variant
	Time    time.Duration
	Err     error
}

// Search looks for the fastest combination of values.
type Search struct {
	Base    prewgsl.Variant
	Choices [][]string // These come from Candidates.
	// Measure checks a candidate and times it. If best isn't zero, it is the time to beat.
	Measure func(ctx context.Context, v prewgsl.Variant, best time.Duration) (time.Duration, error)
	// Tried is called after each candidate.
	Tried func(Trial)

	// Run sets these.
	Default, Best Trial

	tried map[string]bool
}

// Run tries the default and then the other candidates.
func (s *Search) Run(ctx context.Context) error {
	var defaults []string
	combinations := 1
	for _, values := range s.Choices {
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
func (s *Search) tryAll(ctx context.Context, params []string) error {
	if len(params) == len(s.Choices) {
		return s.try(ctx, params)
	}
	for _, value := range s.Choices[len(params)] {
		if err := s.tryAll(ctx, append(slices.Clip(params), value)); err != nil {
			return err
		}
	}
	return nil
}

// climb changes one parameter of the best candidate at a time, until none is left to try.
func (s *Search) climb(ctx context.Context) error {
	for known := 0; known < len(s.tried); {
		known = len(s.tried)
		for i, values := range s.Choices {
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
func (s *Search) try(ctx context.Context, params []string) error {
	name := strings.Join(params, " ")
	if s.tried[name] {
		return nil
	}
	s.tried[name] = true
	first := len(s.tried) == 1
	v, err := s.Base.With(params...)
	if err != nil && !first {
		return nil // An //#exclude line rules it out, so it is not a candidate.
	}
	trial := Trial{Params: params, Variant: v, Err: err}
	if err == nil {
		trial.Time, trial.Err = s.Measure(ctx, v, s.Best.Time)
	}
	switch {
	case trial.Err == nil:
		if first {
			s.Default, s.Best = trial, trial
		} else if beats(trial, s.Best) {
			s.Best = trial
		}
	case first || ctx.Err() != nil || errors.Is(trial.Err, driver.ErrLost) || errors.Is(trial.Err, driver.ErrClosed):
		return trial.Err
	}
	s.Tried(trial)
	return nil
}

func beats(a, b Trial) bool { return float64(a.Time)*margin < float64(b.Time) }

// confirm times the default and the winner again, side by side. The winner of many timings may have
// been lucky, and the load on the machine may have changed since the default ran.
func (s *Search) confirm(ctx context.Context) (err error) {
	if slices.Equal(s.Best.Params, s.Default.Params) {
		return nil
	}
	for _, trial := range []*Trial{&s.Default, &s.Best} {
		if trial.Time, err = s.Measure(ctx, trial.Variant, 0); err != nil {
			return err
		}
	}
	if !beats(s.Best, s.Default) {
		s.Best = s.Default
	}
	return nil
}
