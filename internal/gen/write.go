package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/sync/errgroup"
)

// current reports whether the file already holds the data.
func (f File) current() bool {
	if info, err := os.Stat(f.Path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(f.Data)) {
		return false
	}
	data, err := os.ReadFile(f.Path)
	return err == nil && bytes.Equal(data, f.Data)
}

// currentButForLineEnds is for an output that git has checked out with Windows line ends.
func (f File) currentButForLineEnds() bool {
	return File{Path: f.Path, Data: bytes.ReplaceAll(f.Data, []byte("\n"), []byte("\r\n"))}.current()
}

// Write replaces the file in one step, unless it already holds the data. It reports whether it wrote.
func (f File) Write() (bool, error) {
	if f.current() {
		return false, nil
	}
	if info, err := os.Stat(f.Path); err == nil && !info.Mode().IsRegular() {
		return true, os.WriteFile(f.Path, f.Data, 0o666) // a device or a pipe, such as /dev/stdout
	}
	path := f.Path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = maybe.WriteFile(path, f.Data, 0o666)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is that of a temporary file
	}
	if err != nil {
		return false, fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	return true, nil
}

// Spares returns an error if any of the outputs is one of the inputs.
func Spares(inputs []string, outputs ...string) error {
	bySize := map[int64][]fs.FileInfo{}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && info.Mode().IsRegular() {
			bySize[info.Size()] = append(bySize[info.Size()], info)
		}
	}
	for _, output := range outputs {
		info, err := os.Stat(output)
		if err != nil {
			continue
		}
		for _, input := range bySize[info.Size()] {
			if os.SameFile(input, info) {
				return fmt.Errorf("%s is one of the inputs, so it cannot be an output", output)
			}
		}
	}
	return nil
}

// Outdated returns the files that Write would change or remove, the depfile and line ends aside.
func (p *Plan) Outdated() []string {
	var paths []string
	for _, f := range p.Files {
		if !f.current() && !f.currentButForLineEnds() {
			paths = append(paths, f.Path)
		}
	}
	for _, path := range p.Stale {
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// Write brings the outputs up to date. The target comes last, so that after a crash a build
// tool still sees it as old, and a manifest never lists a file that has not been written.
func (p *Plan) Write() (changed bool, err error) {
	if p.depfile.Path != "" {
		if _, err := p.depfile.Write(); err != nil {
			return false, err
		}
	}
	last := len(p.Files) - 1
	wrote := make([]bool, len(p.Files))
	var group errgroup.Group
	group.SetLimit(3) // each waits for the disk
	for i, f := range p.Files[:last] {
		group.Go(func() (err error) {
			wrote[i], err = f.Write()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return false, err
	}
	if wrote[last], err = p.Files[last].Write(); err != nil {
		return false, err
	}
	for _, path := range p.Stale {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return true, err
		}
	}
	return slices.Contains(wrote, true), nil
}
