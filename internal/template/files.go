package template

import (
	"maps"
	"slices"

	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// MaxFiles bounds what [Template.Files] reads. A link to a folder that holds it would otherwise
// give one file names without end.
const MaxFiles = 10_000

// Files returns the sorted paths of every file that some variant could read. It opens the includes
// of every branch. A file that exists is listed even if it cannot be read as a template.
func (t *Template) Files() ([]string, error) {
	queue := []*syntax.File{t.Root()}
	queued := map[*syntax.File]bool{t.Root(): true}
	for ; len(queue) > 0; queue = queue[1:] {
		f := queue[0]
		for d := range f.Directives() {
			if d.Kind() != syntax.Include || f.Parse(d.Node()).Name == "" {
				continue
			}
			// An expansion reports an include that fails, if it ever reaches it.
			included, _ := t.files.include(d.Place(), f.Parse(d.Node()).Name)
			if included == nil || included.BuiltIn || queued[included] {
				continue
			}
			if len(queued) == MaxFiles {
				return nil, d.Place().Errorf("the template includes more than the limit of %d files", MaxFiles)
			}
			queued[included], queue = true, append(queue, included)
		}
	}
	t.files.mu.RLock()
	defer t.files.mu.RUnlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.files.loaded)), func(path string) bool { return t.files.loaded[path].missing() }), nil
}
