package gen

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/prewgsl/prewgsl/internal/outfile"
)

// Outdated returns the files that Write would change or remove, the depfile and line ends aside.
func (p *Plan) Outdated() []string {
	var paths []string
	for _, f := range p.Files {
		// Git may have checked the file out with Windows line ends.
		if !f.Current() && !(outfile.File{Path: f.Path, Data: bytes.ReplaceAll(f.Data, []byte("\n"), []byte("\r\n"))}).Current() {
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

// Write brings the outputs up to date, or writes nothing if any would replace a file that is not gen's own.
// The target comes last, so that after a crash a build tool still sees it as old, and a manifest never
// lists a file that has not been written.
func (p *Plan) Write() (changed bool, err error) {
	files := p.Files
	if p.depfile != nil {
		files = slices.Concat([]outfile.File{*p.depfile}, files)
	}
	if err := outfile.Check(p.Inputs, files...); err != nil {
		return false, err
	}
	if err := outfile.CheckNotInputs(p.Inputs, p.Stale...); err != nil {
		return false, err
	}
	if p.depfile != nil {
		if _, err := p.depfile.Write(); err != nil {
			return false, err
		}
	}
	last := len(p.Files) - 1
	wrote := make([]bool, len(p.Files))
	var group errgroup.Group
	group.SetLimit(3) // Each waits for the disk.
	for i, f := range p.Files[:last] {
		group.Go(func() (err error) {
			wrote[i], err = f.Write()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return false, err
	}
	for _, path := range p.Stale {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return true, err
		}
	}
	if wrote[last], err = p.Files[last].Write(); err == nil && p.depfile != nil {
		err = touchIfOlder(p.Files[last].Path, p.Inputs)
	}
	return slices.Contains(wrote, true), err
}

// touchIfOlder dates the target now if an input is newer. Otherwise an edit that changed nothing in
// the output would make Make run the rule on every build from then on.
func touchIfOlder(target string, inputs []string) error {
	info, err := os.Stat(target)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	for _, input := range inputs {
		if other, err := os.Stat(input); err == nil && other.ModTime().After(info.ModTime()) {
			return os.Chtimes(target, time.Time{}, time.Now())
		}
	}
	return nil
}
