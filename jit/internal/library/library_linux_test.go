//go:build cgo

package library

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSearchSkipsTheWorkingFolder(t *testing.T) {
	l, folder := Library{Name: "prewgsl_test"}, t.TempDir()
	path := filepath.Join(folder, "libprewgsl_test.so")
	if err := os.WriteFile(path, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	t.Setenv("LD_LIBRARY_PATH", ":.:")
	if found := l.installed(); found != nil {
		t.Errorf("found %q", found)
	}
	t.Setenv("LD_LIBRARY_PATH", folder)
	if found := l.installed(); !slices.Equal(found, []string{path}) {
		t.Errorf("found %q, want %s", found, path)
	}
}
