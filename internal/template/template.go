package template

import (
	"io/fs"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
)

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	top          frame
	files        fileSet
	sidecar      *syntax.File   // FILE.variants, or nil
	always       []*syntax.File // the template's file, and the includes that are outside every branch
	hasBranching bool           // whether some include depends on the variant
	linked       *wesl.Program  // set if the template is WESL
	declarations

	mu        sync.RWMutex
	byRequest map[string]Variant
}

// SidecarSuffix follows a template's name in the name of its file of declarations.
const SidecarSuffix = ".variants"

// Load reads a template from fsys, or from the operating system if that is nil.
func Load(fsys fs.FS, name string, includeDirs []string) (*Template, error) {
	return (&Template{files: fileSet{fsys: fsys}}).load(name, includeDirs)
}

func (t *Template) load(name string, includeDirs []string) (*Template, error) {
	t.files.search, t.files.isWESL = slices.Clone(includeDirs), wesl.IsFileName(name)
	if len(includeDirs) == 0 {
		t.files.search = []string{"."}
	}
	root := t.files.load(name)
	if root.err != nil {
		return nil, root.err
	}
	sidecar := t.files.load(name + SidecarSuffix)
	if sidecar.err != nil && !sidecar.missing() {
		return nil, sidecar.err
	}
	if t.sidecar = sidecar.file; t.files.isWESL {
		return t.link(moduleFiles{&t.files}, name)
	}
	return t.start(root.file)
}

// Parse reads a template from text. It can include the operating system's files only if it has folders for them.
func Parse(name, text string, includeDirs ...string) (*Template, error) {
	if wesl.IsFileName(name) {
		return parseWESL(name, text)
	}
	root, err := syntax.NewFile(name, text)
	if err != nil {
		return nil, err
	}
	return (&Template{files: fileSet{none: len(includeDirs) == 0, search: slices.Clone(includeDirs)}}).start(root)
}

// WithSidecar returns the template as it would be with the given text in its file of declarations.
// It reads no file again. The template must not be WESL.
func (t *Template) WithSidecar(text string) (*Template, error) {
	sidecar, err := syntax.NewFile(t.Root().Name+SidecarSuffix, text)
	if err != nil {
		return nil, err
	}
	t.files.mu.RLock()
	other := &Template{sidecar: sidecar, files: fileSet{
		fsys: t.files.fsys, none: t.files.none, search: t.files.search, reader: t.files.reader, loaded: maps.Clone(t.files.loaded),
	}}
	t.files.mu.RUnlock()
	return other.start(t.Root())
}

func (t *Template) start(root *syntax.File) (*Template, error) {
	t.top.file = root
	if err := t.loadAlways(&t.top, map[*syntax.File]bool{}); err != nil {
		return nil, err
	}
	if err := t.declare(); err != nil {
		return nil, err
	}
	return t, nil
}

// loadAlways reads the includes that every variant has.
func (t *Template) loadAlways(from *frame, seen map[*syntax.File]bool) *diag.Diagnostic {
	f := from.file
	seen[f] = true
	t.always = append(t.always, f)
	for i := range f.Nodes {
		n := &f.Nodes[i]
		if n.Kind != syntax.Include {
			continue
		}
		// The expansion reports a bad directive or too deep a chain.
		if n.Nested || from.depth == MaxIncludeDepth || f.Parse(n).Err != nil {
			t.hasBranching = true
			continue
		}
		included, err := t.files.include(syntax.Place{File: f, Offset: int(n.At)}, f.Parse(n).Name)
		if err != nil {
			return chained(err, from, int(n.At))
		}
		if !seen[included] {
			if err := t.loadAlways(&frame{included, from, int(n.At), from.depth + 1}, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// Text is [syntax.Text].
const Text = syntax.Text

// IsIdentifier is [syntax.IsIdentifier].
func IsIdentifier(s string) bool { return syntax.IsIdentifier(s) }

// Identifiers is [syntax.Identifiers].
func Identifiers(text string) iter.Seq2[string, int] { return syntax.Identifiers(text) }

// Root returns the template's own file.
func (t *Template) Root() *syntax.File { return t.top.file }
