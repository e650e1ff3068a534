// Package workspace knows the files that an editor has open, those on the disk around them, and the
// templates that they make up.
//
// A [Snapshot] is the state after one edit. All work is done on one, so that later edits cannot disturb it.
// A template is loaded again only when a file that it read has changed.
package workspace

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Settings are what -I and -D are to the other commands.
type Settings struct {
	IncludeDirs []string `json:"includeDirs"`
	Defines     []string `json:"defines"`
}

// Choice names the variant of a template that the user wants to see.
type Choice struct {
	Spec    string
	Defines []string
}

// Document is a file that the editor has open.
type Document struct {
	*document.Text
	URI     string
	Version int32
}

// config is replaced as a whole, so its address says whether a template is out of date.
type config struct {
	Settings
	folders []string
	edges   sync.Map // of each file, under these settings
}

// Snapshot is one state of the workspace. Its methods are safe for concurrent use, and those that
// describe a change return the next snapshot.
type Snapshot struct {
	state

	mu    sync.Mutex
	reads map[string]read // so that a file on the disk stays the same for as long as the snapshot lasts
	users func() map[string][]string
}

type state struct {
	*cache
	config  *config
	open    map[string]*Document
	choices map[string]*Choice // by the template's path
	listing *listing
	recent  []string // the open files, the last one edited first
}

type read struct {
	text *document.Text
	err  error
}

// A cache is shared by all snapshots. Each entry says what it was made from.
type cache struct {
	disk     *lru.Cache[string, diskFile]
	programs *lru.Cache[string, *Program]
}

type diskFile struct {
	info fs.FileInfo
	text *document.Text
}

// New returns a workspace with no open files.
func New(folders []string, settings Settings) *Snapshot {
	const mostFiles, mostPrograms = 20_000, 32
	c := new(cache)
	c.disk, _ = lru.New[string, diskFile](mostFiles) // It fails only for a size below one.
	c.programs, _ = lru.New[string, *Program](mostPrograms)
	return state{cache: c, open: map[string]*Document{}, choices: map[string]*Choice{}}.configured(folders, settings)
}

func (s state) snapshot() *Snapshot {
	next := &Snapshot{state: s, reads: map[string]read{}}
	next.users = sync.OnceValue(next.findUsers)
	return next
}

func (s state) configured(folders []string, settings Settings) *Snapshot {
	s.config, s.listing = &config{Settings: settings, folders: folders}, newListing(folders)
	return s.snapshot()
}

// Folders returns the folders of the workspace.
func (s *Snapshot) Folders() []string { return slices.Clone(s.config.folders) }

// WithFolders changes the folders of the workspace.
func (s *Snapshot) WithFolders(folders []string) *Snapshot {
	return s.configured(folders, s.config.Settings)
}

// WithSettings changes the settings.
func (s *Snapshot) WithSettings(settings Settings) *Snapshot {
	return s.configured(s.config.folders, settings)
}

// WithDocument opens a file, or replaces its text.
func (s *Snapshot) WithDocument(d *Document) *Snapshot {
	next := s.without(d.Path)
	if s.open[d.Path] == nil {
		next.listing = s.listing.with(d.Path)
	}
	next.open[d.Path], next.recent = d, slices.Insert(next.recent, 0, d.Path)
	return next.snapshot()
}

// WithoutDocument closes a file.
func (s *Snapshot) WithoutDocument(path string) *Snapshot {
	return s.without(path).snapshot().WithDiskChanges(path)
}

func (s state) without(path string) state {
	s.open = maps.Clone(s.open)
	delete(s.open, path)
	s.recent = slices.DeleteFunc(slices.Clone(s.recent), func(other string) bool { return other == path })
	return s
}

// WithDiskChanges notes that files were made, written or removed.
func (s *Snapshot) WithDiskChanges(paths ...string) *Snapshot {
	for _, path := range paths {
		s.disk.Remove(path)
	}
	next := s.state
	next.listing = s.listing.with(paths...)
	return next.snapshot()
}

// WithChoice chooses the variant of the template at a path.
func (s *Snapshot) WithChoice(root string, choice Choice) *Snapshot {
	next := s.state
	next.choices = maps.Clone(s.choices)
	next.choices[root] = &choice
	return next.snapshot()
}

// Open returns the paths of the open files, the last one edited first. The caller must not change them.
func (s *Snapshot) Open() []string { return s.recent }

// Document returns the open file at a path, or nil.
func (s *Snapshot) Document(path string) *Document { return s.open[path] }

// Text returns the editor's text of a file, or else the disk's, or else nil.
func (s *Snapshot) Text(path string) *document.Text { return s.read(path).text }

// Read returns the bytes of that text.
func (s *Snapshot) Read(path string) (string, error) {
	r := s.read(path)
	if r.err != nil {
		return "", r.err
	}
	return r.text.Bytes, nil
}

func (s *Snapshot) read(path string) read {
	if d := s.open[path]; d != nil {
		return read{text: d.Text}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, ok := s.reads[path]
	if !ok {
		r.text, r.err = s.readDisk(path)
		s.reads[path] = r
	}
	return r
}

func (c *cache) readDisk(path string) (*document.Text, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, syscall.EISDIR
	case !info.Mode().IsRegular():
		// A pipe or a device could keep the server waiting for ever.
		return nil, fs.ErrInvalid
	}
	if known, ok := c.disk.Get(path); ok && known.info.Size() == info.Size() && known.info.ModTime().Equal(info.ModTime()) {
		return known.text, nil
	}
	f, err := os.Open(path) //nolint:gosec // Reading the files that a template names is the job.
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	bytes, err := io.ReadAll(io.LimitReader(f, syntax.MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	text := document.FromDisk(path, string(bytes))
	c.disk.Add(path, diskFile{info, text})
	return text, nil
}

// SearchDirs returns the include folders and WESL packages for the template at a path. Those that
// are relative start from its folder of the workspace, which is also the default.
func (s *Snapshot) SearchDirs(root string) []string {
	base := ""
	for _, folder := range s.config.folders {
		if rel, err := filepath.Rel(folder, root); err == nil && filepath.IsLocal(rel) && len(folder) > len(base) {
			base = folder
		}
	}
	if base == "" && len(s.config.folders) > 0 {
		base = s.config.folders[0]
	} else if base == "" {
		base = filepath.Dir(root)
	}
	var dirs []string
	for _, dir := range s.config.IncludeDirs {
		name := ""
		if end := syntax.IdentifierEnd(dir, 0); end > 0 && end < len(dir) && dir[end] == '=' {
			name, dir = dir[:end+1], dir[end+1:]
		}
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(base, dir)
		}
		dirs = append(dirs, name+dir)
	}
	if dirs == nil {
		return []string{base}
	}
	return dirs
}
