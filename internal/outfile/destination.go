package outfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/natefinch/atomic"
)

// A destination is what a path leads to.
type destination struct {
	path     string      // absolute and free of links, unless it is a stream
	info     fs.FileInfo // nil if nothing is there yet
	isStream bool
}

// descriptorFolder matches the folders whose entries stand for a process's open files.
var descriptorFolder = regexp.MustCompile(`^(/dev|/proc/.+)/fd$`)

// locate follows links one at a time, because the last may dangle, and because /dev/stdout leads
// through a folder of descriptors to what looks like an ordinary file.
func locate(path string) (destination, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return destination{}, err // this includes a cycle of links, so the loop below ends
	case err == nil && info.IsDir(), path != "" && os.IsPathSeparator(path[len(path)-1]):
		return destination{}, syscall.EISDIR
	case err == nil && (!info.Mode().IsRegular() || standardStream(info) != nil):
		return destination{path, info, true}, nil
	}
	for {
		folder, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(folder + "."); err == nil {
			folder = resolved
		}
		if path = filepath.Join(folder, name); descriptorFolder.MatchString(filepath.ToSlash(folder)) {
			return destination{path, info, true}, nil
		}
		target, notLink := os.Readlink(path)
		if notLink != nil {
			path, err = filepath.Abs(path)
			return destination{path, info, false}, err
		}
		if path = target; !filepath.IsAbs(target) {
			path = folder + string(filepath.Separator) + target
		}
	}
}

// standardStream returns standard output or standard error if it goes to the given file.
func standardStream(info fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if other, err := stream.Stat(); err == nil && os.SameFile(info, other) {
			return stream
		}
	}
	return nil
}

// append writes to a stream. A standard stream is not opened again, since a second descriptor would
// have an offset of its own, and the shell's next write would land on top of this one.
func (d destination) append(data []byte) error {
	if stream := standardStream(d.info); stream != nil {
		_, err := stream.Write(data)
		return err
	}
	stream, err := os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = stream.Write(data)
	return errors.Join(err, stream.Close())
}

// Replace puts data at path in one step, whatever is there, and makes the folder if need be. It is for
// names that the program chose itself. Its temporary files are named path followed by digits.
func Replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if _, err := os.Stat(path); err == nil {
		return atomic.WriteFile(path, bytes.NewReader(data))
	}
	// The library keeps the mode of a file that exists, but makes a new one private whatever the umask.
	// So a new file starts as an empty one under another name, where no build tool takes it for finished.
	staged := fmt.Sprint(path, rand.Uint32())
	empty, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(empty.Close(), atomic.WriteFile(staged, bytes.NewReader(data))); err == nil {
		err = atomic.ReplaceFile(staged, path)
	}
	if err != nil {
		_ = os.Remove(staged)
	}
	return err
}

func cannotWrite(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path may be that of a temporary file
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
