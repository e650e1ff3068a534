// Package fault follows the errors that kernels raise to the data that they spoil.
//
// A launch raises an error by setting a flag on the device, which the host learns only at a later
// read. Until then a [Log] keeps the [Flow] of each submit, which says what every launch read and
// wrote. Nearly always no flag turns out to be set, and the flows are dropped unread. Otherwise they
// are played back on the [Marks] of the buffers.
//
// The package needs no device. Nothing in it is safe for concurrent use.
package fault

import "slices"

// cause is an error that a launch raised.
type cause struct {
	err      error
	reported bool // A caller has been given the error.
}

// Marks are the spoiled runs of bytes in one buffer. The zero value has none.
type Marks struct{ list []mark }

type mark struct {
	start, end int64
	cause      *cause
}

// Empty reports whether no byte is spoiled, as far as the flags are known.
func (m *Marks) Empty() bool { return len(m.list) == 0 }

// Span is the bytes of a buffer from Start up to End.
type Span struct {
	Marks      *Marks
	Start, End int64
}

// marks returns the parts of the buffer's marks that lie in s.
func (s Span) marks() []mark {
	var inside []mark
	for _, m := range s.Marks.list {
		if m.start, m.end = max(m.start, s.Start), min(m.end, s.End); m.start < m.end {
			inside = append(inside, m)
		}
	}
	return inside
}

// appendCauses appends the causes that spoil a part of s and are not yet in the list.
func (s Span) appendCauses(causes []*cause) []*cause {
	for _, m := range s.marks() {
		causes = appendNew(causes, m.cause)
	}
	return causes
}

func appendNew(causes []*cause, c *cause) []*cause {
	if slices.Contains(causes, c) {
		return causes
	}
	return append(causes, c)
}

// remove cuts s out of each mark whose cause is chosen.
func (s Span) remove(chosen func(*cause) bool) {
	var kept []mark
	for _, m := range s.Marks.list {
		if max(m.start, s.Start) >= min(m.end, s.End) || !chosen(m.cause) {
			kept = append(kept, m)
			continue
		}
		if m.start < s.Start {
			kept = append(kept, mark{m.start, s.Start, m.cause})
		}
		if m.end > s.End {
			kept = append(kept, mark{s.End, m.end, m.cause})
		}
	}
	s.Marks.list = kept
}

// Clear takes every mark off s.
func (s Span) Clear() { s.remove(func(*cause) bool { return true }) }

// add marks s. It absorbs the marks of the same cause that it touches, which keeps the list short.
func (s Span) add(c *cause) {
	s.Marks.list = slices.DeleteFunc(s.Marks.list, func(m mark) bool {
		touches := m.cause == c && m.start <= s.End && s.Start <= m.end
		if touches {
			s.Start, s.End = min(s.Start, m.start), max(s.End, m.end)
		}
		return touches
	})
	s.Marks.list = append(s.Marks.list, mark{s.Start, s.End, c})
}
