//go:build cgo

// Package library finds a runtime's shared library, and loads it until the process ends.
package library

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// A Library says where a runtime may be.
type Library struct {
	// Name is the file's name without the system's prefix and suffix.
	Name string
	// Variable is the environment variable that can give its path.
	Variable string
	// ErrNotInstalled is wrapped when no library was named and the system has none that fits.
	ErrNotInstalled error
}

// Symbols gives the address of a symbol in a loaded library, or zero.
type Symbols func(name string) uintptr

// Load opens the file that the variable names, which must fit, or else the first on the system's path
// that does. It fits if link accepts it.
func (l Library) Load(link func(Symbols) (driver.Runtime, error)) (driver.Runtime, error) {
	load := func(path string) (driver.Runtime, error) {
		path, err := filepath.Abs(path)
		if err := errors.Join(err, CheckLoadable()); err != nil {
			return nil, err
		}
		symbols, err := open(path)
		if err != nil {
			return nil, err
		}
		return link(symbols)
	}
	if path := os.Getenv(l.Variable); path != "" {
		r, err := load(path)
		if err != nil {
			return nil, fmt.Errorf("%s=%s: %w", l.Variable, path, err)
		}
		return r, nil
	}
	reason := l.ErrNotInstalled
	for _, path := range l.installed() {
		r, err := load(path)
		if err == nil {
			return r, nil
		}
		reason = fmt.Errorf("%w (%s: %w)", l.ErrNotInstalled, path, err)
	}
	return nil, reason
}

// installed returns the copies of the library on the system's path. We search it ourselves, since
// every system's loader would look in the working folder too, if only for an empty element.
func (l Library) installed() []string {
	name, variable := "lib"+l.Name+".so", "LD_LIBRARY_PATH"
	folders := []string{"/usr/local/lib", "/usr/local/lib64", "/usr/lib64", "/usr/lib"}
	switch runtime.GOOS {
	case "darwin":
		name, variable = "lib"+l.Name+".dylib", "DYLD_LIBRARY_PATH"
		folders = []string{"/opt/homebrew/lib", "/usr/local/lib"}
	case "windows":
		name, variable, folders = l.Name+".dll", "PATH", nil
	default:
		triplet := map[string]string{"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}[runtime.GOARCH]
		folders = append(folders, filepath.Join("/usr/lib", triplet))
	}
	var found []string
	for _, folder := range append(filepath.SplitList(os.Getenv(variable)), folders...) {
		path := filepath.Join(folder, name)
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(folder) {
			found = append(found, path)
		}
	}
	return found
}
