package fault

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"
)

// maxSteps bounds the memory of a program that never reads.
const maxSteps = 1 << 15

// Log holds the submits whose effect on the marks waits for the value of a flag.
//
// Each submit saves its flags to a history buffer on the device, at the offset that [Log.End] gives.
// The buffer starts over whenever the log is empty.
type Log struct {
	// Stride is the distance in bytes from one flag to the next. Set it before the first use.
	Stride int64

	entries    []entry
	added      uint64 // This counts all entries so far, and numbers them.
	end        int64
	steps      int
	free       []*Flow
	unreported map[origin]*cause
}

type entry struct {
	flow   *Flow
	runs   int
	number uint64
	offset int64
}

// origin tells raised errors apart. A launch that fails in every round of a loop is one cause.
type origin struct {
	message string
	output  Span
}

// NewFlow returns an empty flow for one call of Add, which takes it back.
func (l *Log) NewFlow() *Flow {
	if len(l.free) == 0 {
		return &Flow{lent: true}
	}
	f := l.free[len(l.free)-1]
	l.free = l.free[:len(l.free)-1]
	return f
}

func (l *Log) takeBack(f *Flow) {
	if f.lent {
		clear(f.accesses)
		clear(f.flags)
		f.steps, f.accesses, f.flags = f.steps[:0], f.accesses[:0], f.flags[:0]
		l.free = append(l.free, f)
	}
}

// Waiting reports whether any flag has yet to be read.
func (l *Log) Waiting() bool { return len(l.entries) > 0 }

// Full reports whether the log should be settled before more is added.
func (l *Log) Full() bool { return l.steps > maxSteps }

// End returns the offset in the history buffer for the flags of the next submit.
func (l *Log) End() int64 { return l.end }

// Add notes that f was submitted this many times in a row, with its flags saved after the last.
func (l *Log) Add(f *Flow, runs int) {
	l.added++
	e := entry{f, runs, l.added, l.end}
	if !l.Waiting() && len(f.flags) == 0 {
		l.finish(e, nil)
		return
	}
	l.entries = append(l.entries, e)
	l.end += int64(len(f.flags)) * l.Stride
	l.steps += len(f.steps) + 1
}

// Window is the part of the history buffer that settles the entries of some moment.
type Window struct {
	Offset, Size int64
	last         uint64
}

// Window returns the part of the history buffer that the log now waits for.
func (l *Log) Window() Window {
	if !l.Waiting() {
		return Window{}
	}
	start := l.entries[0].offset
	return Window{start, l.end - start, l.added}
}

// Settle brings the marks up to date, given the bytes that were read from w. Entries that another
// reader has settled meanwhile are gone, so bytes that were reused since are never looked at.
func (l *Log) Settle(w Window, history []byte) {
	done := 0
	for _, e := range l.entries {
		var flags []byte
		if len(e.flow.flags) > 0 {
			if e.number > w.last {
				break
			}
			flags = history[e.offset-w.Offset:]
		}
		l.steps -= len(e.flow.steps) + 1
		l.finish(e, flags)
		done++
	}
	if l.entries = slices.Delete(l.entries, 0, done); !l.Waiting() {
		l.end = 0
	}
}

func (l *Log) finish(e entry, flags []byte) {
	value := func(flag int) uint32 { return binary.LittleEndian.Uint32(flags[int64(flag)*l.Stride:]) }
	raised := false
	for i := range e.flow.flags {
		raised = raised || value(i) != 0
	}
	if raised || e.flow.TouchesMarks() {
		for range e.runs {
			l.play(e.flow, value)
		}
	}
	l.takeBack(e.flow)
}

func (l *Log) raise(flag Flag, value uint32, accesses []access) *cause {
	err := flag.Err
	if err == nil {
		err = flag.Explain(value)
	}
	key := origin{message: err.Error()}
	if i := slices.IndexFunc(accesses, func(a access) bool { return a.use&(Store|Overwrite) != 0 }); i >= 0 {
		key.output = accesses[i].Span
	}
	if l.unreported == nil {
		l.unreported = map[origin]*cause{}
	}
	if l.unreported[key] == nil {
		l.unreported[key] = &cause{err: err}
	}
	return l.unreported[key]
}

// Report returns the errors that spoil any of the spans, or nil.
func (l *Log) Report(spans ...Span) error {
	var causes []*cause
	for _, s := range spans {
		causes = s.appendCauses(causes)
	}
	return l.report(causes)
}

// ReportRest returns the errors that no caller has been given yet, or nil.
func (l *Log) ReportRest() error {
	if len(l.unreported) == 0 {
		return nil
	}
	return l.report(slices.Collect(maps.Values(l.unreported)))
}

// report gives each message once, in a fixed order. A single error is returned as it is.
func (l *Log) report(causes []*cause) error {
	if len(causes) == 0 {
		return nil
	}
	errs := make([]error, len(causes))
	for i, c := range causes {
		errs[i], c.reported = c.err, true
	}
	maps.DeleteFunc(l.unreported, func(_ origin, c *cause) bool { return c.reported })
	slices.SortFunc(errs, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	errs = slices.CompactFunc(errs, func(a, b error) bool { return a.Error() == b.Error() })
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}
