package jit

import (
	"fmt"
	"slices"
)

// This file is all that a layer above needs in order to plan whole batches, as package kernels does.

// Planner is work that becomes launches only once its batch is complete.
type Planner interface {
	// Plan adds the launches to b. If it calls Defer while a Program is recorded, that further
	// planner is called before each run.
	Plan(b *Batch, stage Stage)
	// Writes reports whether those launches may write to a buffer.
	Writes(buffer *Buffer) bool
}

// Stage tells a [Planner] what its launches are for.
type Stage struct {
	// Recorded says that they go into a Program, and Last that nothing follows them in the batch.
	Recorded, Last bool
}

// deferral is a planner's place in a recording.
type deferral struct {
	planner        Planner
	at             position
	borrowed, uses []*Buffer
	note           *Note
}

// position has the length of each list of a recording.
type position struct{ launches, bounds, params, vars, flags, loans int }

func (r *recording) end() position {
	return position{len(r.launches), len(r.bounds), len(r.params.Bytes), len(r.params.Vars), len(r.flags), len(r.loans)}
}

// Defer keeps a place for p's launches after those added so far. A Program that calls p before
// each run keeps the buffers in uses alive.
func (b *Batch) Defer(p Planner, uses ...*Buffer) {
	b.deferred = append(b.deferred, deferral{p, b.end(), slices.Clone(b.borrowed), uses, b.note})
}

// Deferred returns the planner that was deferred last, or nil if the batch has changed since.
func (b *Batch) Deferred() Planner {
	if n := len(b.deferred); n > 0 && b.deferred[n-1].at == b.end() && slices.Equal(b.deferred[n-1].borrowed, b.borrowed) {
		return b.deferred[n-1].planner
	}
	return nil
}

// willWrite reports whether deferred work may change a buffer before the launch that is being added.
func (b *Batch) willWrite(buffer *Buffer) bool {
	return slices.ContainsFunc(b.deferred, func(d deferral) bool { return d.planner.Writes(buffer) })
}

// complete gives the deferred work its launches, waits for their pipelines, and returns the batch's error.
func (b *Batch) complete(recorded bool) error {
	if len(b.deferred) > 0 && b.err == nil {
		b.recording, b.unplanned = b.unplanned, b.recording
		b.plan(&b.unplanned, recorded)
	}
	b.awaitPipelines()
	return b.Err()
}

// plan adds the launches of a recording, with those of its planners in their places.
func (b *Batch) plan(from *recording, recorded bool) {
	var done position
	for i, d := range from.deferred {
		b.splice(from, done, d.at)
		done, b.borrowed = d.at, append(b.borrowed[:0], d.borrowed...)
		d.planner.Plan(b, Stage{recorded, i == len(from.deferred)-1 && d.at.launches == len(from.launches)})
		b.note = nil
	}
	b.splice(from, done, from.end())
}

// splice appends a stretch of another recording.
func (b *Batch) splice(from *recording, start, end position) {
	at := b.end()
	paramShift, flagShift := at.params-start.params, int64(at.flags-start.flags)*b.device.faults.log.Stride
	for _, l := range from.launches[start.launches:end.launches] {
		l.firstBound, l.firstParam, l.paramLimit = l.firstBound+at.bounds-start.bounds, l.firstParam+paramShift, l.paramLimit+paramShift
		b.launches = append(b.launches, l)
	}
	for _, r := range from.bounds[start.bounds:end.bounds] {
		if r.isFlag {
			r.offset += flagShift
		} else if r.buffer == nil {
			r.offset += int64(paramShift)
		}
		b.bounds = append(b.bounds, r)
	}
	for _, l := range from.loans[start.loans:end.loans] {
		b.loans = append(b.loans, loan{l.memory, l.firstLaunch + at.launches - start.launches})
	}
	b.params.Append(from.params.Bytes[start.params:end.params], from.params.Vars[start.vars:end.vars], paramShift)
	b.flags = append(b.flags, from.flags[start.flags:end.flags]...)
}

// Note says what some launches stand for.
type Note struct {
	// Label names them in errors, plans and profiles.
	Label fmt.Stringer
	// Effects, if there are any, take the place of the launches' bindings in following each [Fault]. They let
	// one launch do several things that don't spoil each other. A Fault of the last launch goes to the last effect.
	Effects []Effect
}

// Effect is a write whose values depend on some reads.
type Effect struct{ Reads, Writes []Range }

// Annotate gives a note, which must not change afterwards, to the launches and errors that follow. Nil ends it.
func (b *Batch) Annotate(n *Note) { b.note = n }

// labeled is an error of the launches that have a note.
type labeled struct {
	note *Note
	err  error
}

func (e labeled) Error() string { return fmt.Sprintf("%s: %v", e.note.Label, e.err) }
func (e labeled) Unwrap() error { return e.err }

func (n *Note) label(err error) error {
	if n == nil || n.Label == nil || err == nil {
		return err
	}
	return labeled{n, err}
}
