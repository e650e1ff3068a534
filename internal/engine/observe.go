package engine

// Observer is told what an expansion does, in order.
type Observer interface {
	// Enter reports the template's file, and then each include.
	Enter(f *File)
	// Text reports live text.
	Text(f *File, span Span)
	// Read reports a name that a condition looked up. The macro is nil if it is undefined.
	Read(name string, m *Macro)
	// Branch reports a branch that was tested, or a loop, after the reads that decided it.
	Branch(d Directive, taken bool)
	// Define reports a #define, or with a nil macro an #undef. It is overruled if the caller set the name.
	Define(d Directive, name string, m *Macro, overruled bool)
	// Use reports a macro that was replaced in text.
	Use(m *Macro)
}

// NopObserver ignores everything. Embed it to observe only some events.
type NopObserver struct{}

func (NopObserver) Enter(*File)                            {}
func (NopObserver) Text(*File, Span)                       {}
func (NopObserver) Read(string, *Macro)                    {}
func (NopObserver) Branch(Directive, bool)                 {}
func (NopObserver) Define(Directive, string, *Macro, bool) {}
func (NopObserver) Use(*Macro)                             {}

// Directive is a node of a file: a directive, or a run of text. It is comparable.
type Directive struct {
	File  *File
	Index int
}
