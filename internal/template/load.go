package template

import (
	"bytes"
	"embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// builtIn holds the includes that every template can use, after its own folders.
//
//go:embed prewgsl/*.wgsl
var builtIn embed.FS

// A fileSet reads each of a template's files at most once, and keeps failures too, so that a
// template never changes its mind.
type fileSet struct {
	fsys   fs.FS // nil for the operating system's files
	none   bool  // the template was given as text
	search []string

	reader    Reader // if set, it stands in for the operating system
	isLenient bool   // WESL is linked whatever its mistakes

	isWESL     bool   // the files are modules, in which # means nothing
	workingDir string // once a module's path has needed it

	mu         sync.RWMutex
	loaded     map[string]loaded
	includes   map[syntax.Place]loaded
	identities map[*syntax.File]string
}

type loaded struct {
	file *syntax.File
	err  *diag.Diagnostic
}

func (s *fileSet) open(name string) (fs.File, error) {
	if s.fsys == nil {
		return os.Open(name) //nolint:gosec // reading the files that a template names is the job
	}
	if !fs.ValidPath(name) {
		return nil, fs.ErrNotExist
	}
	return s.fsys.Open(name)
}

func (s *fileSet) read(name string) (string, error) {
	if s.reader != nil {
		return s.reader(name)
	}
	f, err := s.open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	size := int64(0)
	if info, err := f.Stat(); err == nil {
		if info.IsDir() {
			return "", syscall.EISDIR
		}
		size = max(0, min(info.Size(), syntax.MaxFileSize))
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = text.ReadFrom(io.LimitReader(f, syntax.MaxFileSize+1))
	return unsafe.String(unsafe.SliceData(text.Bytes()), text.Len()), err // Nothing else has the bytes.
}

// load returns the named file. The caller holds mu, or has not shared the set yet.
func (s *fileSet) load(name string) loaded {
	key := s.join(name, "")
	l, ok := s.loaded[key]
	if ok {
		return l
	}
	if text, err := s.read(name); err == nil && s.isWESL && !strings.HasSuffix(name, SidecarSuffix) {
		l.file, l.err = syntax.NewModule(name, text)
	} else if err == nil {
		l.file, l.err = syntax.NewFile(name, text)
	} else {
		reason := err
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			reason = pathErr.Err
		}
		l.err = (&syntax.File{Name: name}).Errorf("cannot read the file: %v", reason)
		l.err.Cause = err
	}
	if s.loaded == nil {
		s.loaded = map[string]loaded{}
	}
	s.loaded[key] = l
	return l
}

func (l loaded) missing() bool {
	return l.err != nil && (errors.Is(l.err, fs.ErrNotExist) || errors.Is(l.err, syscall.EISDIR) || errors.Is(l.err, syscall.ENOTDIR))
}

func (s *fileSet) join(dir, name string) string {
	if s.fsys != nil && dir != "" && name == "" {
		return path.Clean(dir) // It allocates nothing for a clean path, as most are.
	}
	if s.fsys != nil {
		return path.Join(dir, name)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// include returns the file that the #include at the given place names.
func (s *fileSet) include(at syntax.Place, name string) (*syntax.File, *diag.Diagnostic) {
	s.mu.RLock()
	l, ok := s.includes[at]
	s.mu.RUnlock()
	if ok {
		return l.file, l.err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.includes == nil {
		s.includes = map[syntax.Place]loaded{}
	}
	l = s.find(at, name)
	s.includes[at] = l
	return l.file, l.err
}

func (s *fileSet) find(at syntax.Place, name string) loaded {
	name = strings.ReplaceAll(name, `\`, "/")
	var tried []string
	for _, dir := range append([]string{s.join(at.File.Name, "..")}, s.search...) {
		if s.none || slices.Contains(tried, dir) {
			continue
		}
		if l := s.load(s.join(dir, name)); !l.missing() {
			return l
		}
		tried = append(tried, dir)
	}
	if text, err := builtIn.ReadFile(name); err == nil {
		f, err := syntax.NewFile(name, string(text))
		if f != nil {
			f.BuiltIn = true
		}
		return loaded{f, err}
	}
	if s.none {
		return loaded{err: at.Errorf("cannot include %q: the template was given as text, with no files (use ParseFS or ParseFile)", diag.Clip(name))}
	}
	err := at.Errorf("cannot find include %q", diag.Clip(name))
	err.Kind, err.Cause, err.Notes = diagnostic.MissingInclude, fs.ErrNotExist, []string{"looked in: " + strings.Join(tried, ", ")}
	return loaded{err: err}
}

// identity names a file for #pragma once, whichever path or link led to it.
func (s *fileSet) identity(f *syntax.File) string {
	if s.fsys != nil || s.none || f.BuiltIn {
		return f.Name
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	id, ok := s.identities[f]
	if !ok {
		id = f.Name
		if absolute, err := filepath.Abs(id); err == nil {
			id = absolute
		}
		if resolved, err := filepath.EvalSymlinks(id); err == nil {
			id = resolved
		}
		if s.identities == nil {
			s.identities = map[*syntax.File]string{}
		}
		s.identities[f] = id
	}
	return id
}
