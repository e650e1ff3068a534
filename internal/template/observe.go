package template

import "github.com/prewgsl/prewgsl/internal/template/syntax"

// Observer is told what an expansion does, in order.
type Observer interface {
	// Enter reports the template's file, and then each include.
	Enter(f *syntax.File)
	// Read reports a name that a condition looked up. The macro is nil if it is undefined.
	Read(name string, m *syntax.Macro)
	// Branch reports a branch that was tested, or a loop, after the reads that decided it.
	Branch(d syntax.Directive, taken bool)
	// Define reports a #define, or with a nil macro an #undef. It is overruled if the caller set the name.
	Define(d syntax.Directive, name string, m *syntax.Macro, overruled bool)
}

// NopObserver ignores everything. Embed it to observe only some events.
type NopObserver struct{}

// Enter does nothing.
func (NopObserver) Enter(*syntax.File) {}

// Read does nothing.
func (NopObserver) Read(string, *syntax.Macro) {}

// Branch does nothing.
func (NopObserver) Branch(syntax.Directive, bool) {}

// Define does nothing.
func (NopObserver) Define(syntax.Directive, string, *syntax.Macro, bool) {}

// FileLog is an Observer that lists the files read, each once, in order.
type FileLog struct {
	NopObserver
	Files []*syntax.File
	seen  map[*syntax.File]bool
}

// Enter records f.
func (l *FileLog) Enter(f *syntax.File) {
	if l.seen == nil {
		l.seen = map[*syntax.File]bool{}
	}
	if !l.seen[f] {
		l.seen[f] = true
		l.Files = append(l.Files, f)
	}
}

// Has reports whether f is among the files.
func (l *FileLog) Has(f *syntax.File) bool { return l.seen[f] }
