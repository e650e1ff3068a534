package template

// Observer is told what an expansion does, in order.
type Observer interface {
	// Enter reports the template's file, and then each include.
	Enter(f *File)
	// Read reports a name that a condition looked up. The macro is nil if it is undefined.
	Read(name string, m *Macro)
	// Branch reports a branch that was tested, or a loop, after the reads that decided it.
	Branch(d Directive, taken bool)
	// Define reports a #define, or with a nil macro an #undef. It is overruled if the caller set the name.
	Define(d Directive, name string, m *Macro, overruled bool)
}

// NopObserver ignores everything. Embed it to observe only some events.
type NopObserver struct{}

// Enter does nothing.
func (NopObserver) Enter(*File) {}

// Read does nothing.
func (NopObserver) Read(string, *Macro) {}

// Branch does nothing.
func (NopObserver) Branch(Directive, bool) {}

// Define does nothing.
func (NopObserver) Define(Directive, string, *Macro, bool) {}

// FileLog is an Observer that lists the files read, each once, in order.
type FileLog struct {
	NopObserver
	Files []*File
	seen  map[*File]bool
}

// Enter records f.
func (l *FileLog) Enter(f *File) {
	if l.seen == nil {
		l.seen = map[*File]bool{}
	}
	if !l.seen[f] {
		l.seen[f] = true
		l.Files = append(l.Files, f)
	}
}
