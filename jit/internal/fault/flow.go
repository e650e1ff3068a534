package fault

import "slices"

// Use is what a launch does with a span.
type Use uint8

// The uses of a span. Load and Store can be combined.
const (
	// Load means that the launch's results depend on the span.
	Load Use = 1 << iota
	// Store means that the launch writes some or all of the span.
	Store
	// Overwrite means that it replaces every byte, whatever was there.
	Overwrite
)

// Flag says which error a launch means by storing a value other than zero.
type Flag struct {
	Err error
	// Explain gives the error if Err is nil.
	Explain func(value uint32) error
}

// Flow lists what some launches read and write, in order.
type Flow struct {
	steps    []step
	accesses []access
	flags    []Flag
	lent     bool // It came from Log.NewFlow, and goes back there.
}

// step is a launch or a copy. Its accesses and flags start where those of the step before it end.
type step struct {
	accessEnd, flagEnd int
	isCopy             bool
}

type access struct {
	Span
	use Use
}

// Access adds a span to the launch that is being described.
func (f *Flow) Access(s Span, use Use) { f.accesses = append(f.accesses, access{s, use}) }

// Flag adds a flag to the launch that is being described.
func (f *Flow) Flag(flag Flag) { f.flags = append(f.flags, flag) }

// EndLaunch completes the description of a launch.
func (f *Flow) EndLaunch() { f.steps = append(f.steps, step{len(f.accesses), len(f.flags), false}) }

// Copy adds a copy between two spans of the same length. Each byte takes its marks along.
func (f *Flow) Copy(to, from Span) {
	f.accesses = append(f.accesses, access{to, Overwrite}, access{from, Load})
	f.steps = append(f.steps, step{len(f.accesses), len(f.flags), true})
}

// Replace adds a step that gives s new contents which come from no buffer.
func (f *Flow) Replace(s Span) {
	f.Access(s, Overwrite)
	f.EndLaunch()
}

// Outputs returns the spans that the flow writes.
func (f *Flow) Outputs() []Span {
	var spans []Span
	for _, a := range f.accesses {
		if a.use&(Store|Overwrite) != 0 {
			spans = append(spans, a.Span)
		}
	}
	return spans
}

// TouchesMarks reports whether any buffer of the flow has a mark.
func (f *Flow) TouchesMarks() bool {
	return slices.ContainsFunc(f.accesses, func(a access) bool { return !a.Marks.Empty() })
}

// play moves the marks as one run of f did. The function value gives each flag's value by its index.
func (l *Log) play(f *Flow, value func(flag int) uint32) {
	var last step
	for _, s := range f.steps {
		accesses := f.accesses[last.accessEnd:s.accessEnd]
		if s.isCopy {
			playCopy(accesses[0].Span, accesses[1].Span)
		} else {
			var raised []*cause
			for i := last.flagEnd; i < s.flagEnd; i++ {
				if v := value(i); v != 0 {
					raised = appendNew(raised, l.raise(f.flags[i], v, accesses))
				}
			}
			playLaunch(accesses, raised)
		}
		last = s
	}
}

func playCopy(to, from Span) {
	moved, shift := from.marks(), to.Start-from.Start
	to.Clear()
	for _, m := range moved {
		Span{to.Marks, m.start + shift, m.end + shift}.add(m.cause)
	}
}

func playLaunch(accesses []access, causes []*cause) {
	for _, a := range accesses {
		if a.use&Load != 0 {
			causes = a.appendCauses(causes)
		}
	}
	for _, a := range accesses {
		switch {
		case a.use&Overwrite != 0:
			a.Clear()
		case a.use&Store != 0:
			// Nobody knows how much of the span the kernel wrote. An error that has yet to reach a
			// caller must therefore stay, and one that has must not outlive the caller's second try.
			a.remove(func(c *cause) bool { return c.reported })
		default:
			continue
		}
		for _, c := range causes {
			a.add(c)
		}
	}
}
