//go:build unix

package outfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func output(path string) File { return File{path, []byte("own: new"), Prefixed("our own", "own:")} }

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string) bool {
	t.Helper()
	wrote, err := output(path).Write()
	must(t, err)
	return wrote
}

func requireFile(t *testing.T, path, want string, mode os.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	info, statErr := os.Stat(path)
	if must(t, err, statErr); string(data) != want || info.Mode().Perm() != mode {
		t.Errorf("%s holds %q with mode %v, want %q with %v", path, data, info.Mode(), want, mode)
	}
}

func TestOnlyOwnOutputIsReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("mine", []byte("notes"), 0o600), os.WriteFile("input", []byte("own: old"), 0o600),
		os.WriteFile("empty", nil, 0o600), os.Symlink("input", "soft"), os.Link("input", "hard"), os.Symlink("loop", "loop"))
	for path, want := range map[string]string{
		"mine": "mine is not our own", "input": "one of the inputs", "soft": "one of the inputs", "hard": "one of the inputs",
		".": "is a directory", "folder/": "is a directory", "mine/x": "not a directory", "loop": "links",
	} {
		if _, err := output(path).Write("input"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	requireFile(t, "mine", "notes", 0o600)
	requireFile(t, "input", "own: old", 0o600)
	if err := Check(nil, output("new"), output("./new")); err == nil {
		t.Error("one name was accepted for two outputs")
	}
	if !write(t, "empty") || !write(t, "input") || write(t, "input") {
		t.Error("Write misreports whether it wrote")
	}
}

func TestLinksAndModes(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	must(t, os.WriteFile("target", []byte("own: old"), 0o600), os.Chmod("target", 0o604), os.Symlink("target", "link"),
		os.MkdirAll("a/b", 0o700), os.Symlink("a/b", "short"), os.Symlink("../later", "a/b/dangling"))
	for path, want := range map[string]struct {
		path string
		mode os.FileMode
	}{"link": {"target", 0o604}, "short/dangling": {"a/later", 0o640}, "new/file": {"new/file", 0o640}} {
		write(t, path)
		requireFile(t, want.path, "own: new", want.mode)
	}
	if left, _ := filepath.Glob("new/*"); len(left) != 1 {
		t.Errorf("left %q", left)
	}
}

func TestStreamsAreAppendedTo(t *testing.T) {
	t.Chdir(t.TempDir())
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	_, err = log.WriteString("earlier\n")
	must(t, err, os.Symlink(fmt.Sprint("/dev/fd/", log.Fd()), "link"))
	write(t, "link")
	must(t, log.Close())
	requireFile(t, "log", "earlier\nown: new", 0o600)

	r, w, err := os.Pipe()
	must(t, err)
	write(t, fmt.Sprint("/dev/fd/", w.Fd()))
	must(t, w.Close())
	if got, err := io.ReadAll(r); err != nil || string(got) != "own: new" {
		t.Errorf("the pipe got %q, %v", got, err)
	}
	must(t, Check(nil, output(os.DevNull), output(os.DevNull)))
}
