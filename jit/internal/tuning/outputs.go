package tuning

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
)

// Memory is a buffer or a texture.
type Memory interface {
	Read(context.Context) ([]byte, error)
	Write([]byte) error
}

// Each candidate runs from two starting states. The caller's contents suit work in place. Zeros
// expose a candidate that skips elements which happened to hold the right answer already.
const (
	fromContents = iota
	fromZeros
	states
)

// Output is memory of the caller's that some candidate writes, and the copy that candidates get in its place.
type Output struct {
	Name           string
	Original, Copy Memory
	Views          []View

	contents []byte         // of the original
	want     [states][]byte // These are nil unless the default writes it.
}

// Outputs compares what each candidate writes with what the first did, which is the default.
type Outputs struct {
	List []*Output
	// Tolerance and Same are as in jit.TuneJob.
	Tolerance float64
	Same      func(want, got []byte) bool

	hasDefault bool
}

var errNothingWritten = errors.New("the default variant changes no buffer, so wrong candidates can't be told " +
	"from right ones: give it inputs that aren't all zero")

// See notes how a candidate sees a part of an output. Only the default's views count.
func (s *Outputs) See(o *Output, view View) {
	if !s.hasDefault && view.Type != nil && !slices.Contains(o.Views, view) {
		o.Views = append(o.Views, view)
	}
}

// Check runs a candidate from each starting state. It leaves the copies with the caller's contents again.
func (s *Outputs) Check(ctx context.Context, run func() error) error {
	changed := s.hasDefault
	for state := range states {
		if err := s.reset(ctx, state); err != nil {
			return err
		}
		if err := run(); err != nil {
			return err
		}
		for _, o := range s.List {
			if s.hasDefault && o.want[state] == nil {
				continue
			}
			got, err := o.Copy.Read(ctx)
			if err != nil {
				return err
			}
			if !s.hasDefault {
				o.want[state], changed = got, changed || !bytes.Equal(got, o.start(state))
			} else if err := s.compare(o, o.want[state], got); err != nil {
				return err
			}
		}
	}
	if !changed {
		return errNothingWritten
	}
	s.hasDefault = true
	return s.reset(ctx, fromContents)
}

func (o *Output) start(state int) []byte {
	if state == fromZeros {
		return make([]byte, len(o.contents))
	}
	return o.contents
}

func (s *Outputs) reset(ctx context.Context, state int) (err error) {
	for _, o := range s.List {
		if o.contents == nil {
			if o.contents, err = o.Original.Read(ctx); err != nil {
				return err
			}
		}
		if err := o.Copy.Write(o.start(state)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Outputs) compare(o *Output, want, got []byte) error {
	if s.Same == nil {
		if at := FirstDifference(want, got, o.Views, s.Tolerance); at >= 0 {
			return fmt.Errorf("%s differs from the default's at byte %d", o.Name, at)
		}
	} else if !s.Same(want, got) {
		return fmt.Errorf("%s differs from the default's", o.Name)
	}
	return nil
}
