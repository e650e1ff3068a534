package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
)

// A listing knows which files may be templates.
type listing struct {
	walked func() []string
	dirs   map[string]bool // those that are listed afresh, since something happened in them
	paths  func() []string
}

// edges are the files that one text includes, imports or takes its declarations from.
type edges struct {
	names   []string
	missing []string                  // the paths that were tried in vain
	sources map[string]*document.Text // the text itself, and each wesl.toml
}

func (s *Snapshot) holds(e *edges) bool {
	for path, text := range e.sources {
		if s.Text(path) != text {
			return false
		}
	}
	exists := func(path string) bool { return s.Text(path) != nil }
	return !slices.ContainsFunc(e.missing, exists) && !slices.ContainsFunc(e.names, func(path string) bool { return !exists(path) })
}

// IsShader reports whether a file has the extension of a template, an include or a module.
func IsShader(path string) bool {
	ext := filepath.Ext(path)
	return ext == ".wgsl" || ext == ".tmpl" || wesl.IsFileName(path)
}

func newListing(folders []string) *listing {
	return (&listing{walked: sync.OnceValue(func() []string { return walk(folders) }), dirs: map[string]bool{}}).with()
}

// with returns a listing that also has the files beside the given ones.
func (l *listing) with(paths ...string) *listing {
	next := &listing{walked: l.walked, dirs: maps.Clone(l.dirs)}
	for _, path := range paths {
		if filepath.IsAbs(path) && IsShader(path) {
			next.dirs[filepath.Dir(path)] = true
		}
	}
	next.paths = sync.OnceValue(func() []string {
		all := slices.Clone(next.walked())
		for dir := range next.dirs {
			entries, _ := os.ReadDir(dir) // A folder that cannot be read has no templates to offer.
			for _, entry := range entries {
				if IsShader(entry.Name()) {
					all = append(all, filepath.Join(dir, entry.Name()))
				}
			}
		}
		return all
	})
	return next
}

// walk lists the shaders in the folders. Its limit keeps a workspace such as a home folder from holding up the editor.
func walk(folders []string) (paths []string) {
	left := 200_000
	for _, folder := range folders {
		// The separator makes it follow a folder that is itself a link.
		root := folder + string(filepath.Separator)
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch left--; {
			case left < 0:
				return fs.SkipAll
			case err != nil, entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
				return fs.SkipDir
			case IsShader(path):
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}

// Shaders returns the sorted paths of the workspace's shaders and of the open files.
func (s *Snapshot) Shaders() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.listing.paths(), s.recent))))
}

// named returns the files that one names directly. They depend on no other text, so an edit to a much
// used include costs no more than any other.
func (s *Snapshot) named(path string, isWESL bool) []string {
	text := s.Text(path)
	if text == nil || strings.HasSuffix(path, template.SidecarSuffix) || filepath.Base(path) == wesl.ManifestName {
		return nil
	}
	type key struct {
		path   string
		isWESL bool
	}
	if known, ok := s.config.edges.Load(key{path, isWESL}); ok && s.holds(known.(*edges)) {
		return known.(*edges).names
	}
	l := newLoader(s)
	if isWESL {
		_, _ = wesl.Resolve(template.Reader(l.read).Modules(), path, s.SearchDirs(path)) // Only what it reads matters.
		_, _ = l.read(path + template.SidecarSuffix)
	} else {
		l.only = path
		if t := l.loadRepaired(path, s.SearchDirs(path)); t != nil {
			_, _ = t.Files()
		}
	}
	e := &edges{sources: map[string]*document.Text{path: text}}
	for _, name := range slices.Sorted(maps.Keys(l.texts)) {
		if l.texts[name] == nil {
			e.missing = append(e.missing, name)
		} else if name != path {
			e.names = append(e.names, name)
		}
		if filepath.Base(name) == wesl.ManifestName {
			e.sources[name] = l.texts[name]
		}
	}
	s.config.edges.Store(key{path, isWESL}, e)
	return e.names
}

// findUsers returns the files that name each file.
func (s *Snapshot) findUsers() map[string][]string {
	users := map[string][]string{}
	// A .wgsl file is read as WESL if a module imports it, so the modules go first.
	seen := map[string]bool{}
	var visit func(path string, isWESL bool)
	visit = func(path string, isWESL bool) {
		if seen[path] {
			return
		}
		seen[path] = true
		for _, name := range s.named(path, isWESL) {
			users[name] = append(users[name], path)
			visit(name, isWESL)
		}
	}
	paths := s.Shaders()
	for _, isWESL := range []bool{true, false} {
		for _, path := range paths {
			if wesl.IsFileName(path) == isWESL {
				visit(path, isWESL)
			}
		}
	}
	return users
}

// Users returns a file and all that name it, directly or not, the nearest first.
func (s *Snapshot) Users(path string) []string {
	all, seen := []string{path}, map[string]bool{path: true}
	for i := 0; i < len(all); i++ {
		for _, user := range s.users()[all[i]] {
			if !seen[user] {
				all, seen[user] = append(all, user), true
			}
		}
	}
	return all
}

// OtherName returns another path under which some file includes or imports the file at a path, or "".
// Links give a file several, and each counts as a file of its own.
func (s *Snapshot) OtherName(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(s.users())) {
		if other, err := os.Stat(name); err == nil && name != path && os.SameFile(info, other) {
			return name
		}
	}
	return ""
}

// Roots returns the templates that a file is a part of. The first is the one to show it in: the file
// itself if it is a template, or else the open one that was edited last, or else one that declares variants.
func (s *Snapshot) Roots(path string) []string {
	users := s.Users(path)
	if len(users) == 1 && (strings.HasSuffix(path, template.SidecarSuffix) || filepath.Base(path) == wesl.ManifestName) {
		return nil
	}
	roots := slices.DeleteFunc(users, func(user string) bool { return !s.isRoot(user) })
	if len(roots) == 0 {
		return []string{path} // Its users form a cycle.
	}
	rank := func(root string) int {
		switch i := slices.Index(s.recent, root); {
		case root == path:
			return -1
		case i >= 0:
			return i
		case s.Text(root+template.SidecarSuffix) != nil || strings.Contains(s.Text(root).Code, syntax.DeclarationPrefix):
			return len(s.recent)
		}
		return len(s.recent) + 1
	}
	slices.SortStableFunc(roots, func(a, b string) int { return rank(a) - rank(b) })
	return roots
}

// isRoot reports whether a file is to be checked on its own. An include is not, unless it has a
// sidecar. A module of WESL always is, since it says where its names come from.
func (s *Snapshot) isRoot(path string) bool {
	return len(s.users()[path]) == 0 || wesl.IsFileName(path) || s.Text(path+template.SidecarSuffix) != nil
}
