package template

import (
	"io/fs"
	"slices"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	top          frame
	files        fileSet
	sidecar      *File   // FILE.variants, or nil
	always       []*File // the template's file, and the includes that are outside every branch
	hasBranching bool    // whether some include depends on the variant
	declarations

	mu        sync.RWMutex
	byRequest map[string]Variant
}

// SidecarSuffix follows a template's name in the name of its file of declarations.
const SidecarSuffix = ".variants"

// Load reads a template from fsys, or from the operating system if that is nil.
func Load(fsys fs.FS, name string, includeDirs []string) (*Template, error) {
	t := &Template{files: fileSet{fsys: fsys, search: slices.Clone(includeDirs)}}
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
	t.sidecar = sidecar.file
	return t.start(root.file)
}

// Parse reads a template that has no includes.
func Parse(name, text string) (*Template, error) {
	root, err := newFile(name, text)
	if err != nil {
		return nil, err
	}
	return (&Template{files: fileSet{none: true}}).start(root)
}

func (t *Template) start(root *File) (*Template, error) {
	t.top.file = root
	if err := t.loadAlways(&t.top, map[*File]bool{}); err != nil {
		return nil, err
	}
	if err := t.declare(); err != nil {
		return nil, err
	}
	return t, nil
}

// loadAlways reads the includes that every variant has.
func (t *Template) loadAlways(from *frame, seen map[*File]bool) *diag.Diagnostic {
	f := from.file
	seen[f] = true
	t.always = append(t.always, f)
	for i := range f.nodes {
		n := &f.nodes[i]
		if n.kind != Include {
			continue
		}
		// The expansion reports a bad directive or too deep a chain.
		if n.nested || from.depth == MaxIncludeDepth || f.parse(n).fault != nil {
			t.hasBranching = true
			continue
		}
		included, err := t.files.include(Place{f, int(n.at)}, f.parse(n).name)
		if err != nil {
			return chained(err, from, int(n.at))
		}
		if !seen[included] {
			if err := t.loadAlways(&frame{included, from, int(n.at), from.depth + 1}, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// Root returns the template's own file.
func (t *Template) Root() *File { return t.top.file }
