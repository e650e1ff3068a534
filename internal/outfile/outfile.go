// Package outfile writes the files that commands produce, without losing anything of the user's.
//
// A command replaces only what is plainly its own output, and never one of its inputs. A file is
// replaced in one step, keeps its mode, and is left alone if it would not change. Symbolic links are
// followed. Pipes, devices and names such as /dev/stdout are appended to, never replaced.
package outfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A Kind tells a command's own output from other files.
type Kind struct {
	// Name completes "FILE is not ...", as in "a .npy file".
	Name string
	// Matches reports whether an existing file is of this kind, given its content.
	Matches func(content []byte) bool
	// Head, if positive, is how many bytes of the content Matches needs.
	Head int
	// Marked is for a kind whose content cannot show who wrote it. A file that is written gets a checksum
	// in its metadata, where the system allows, and is of the kind for as long as that holds.
	Marked bool
}

// maxExamined is more than any expansion has. A longer file is judged by that much of it.
const maxExamined = 256 << 20

// Prefixed returns the kind of the files that start with the given bytes.
func Prefixed(name, prefix string) Kind {
	return Kind{Name: name, Head: len(prefix), Matches: func(content []byte) bool { return string(content) == prefix }}
}

// A File is one output.
type File struct {
	Path string
	Data []byte
	Kind Kind
}

// Check returns an error if writing the files would lose something: if one is an input, if two are
// the same, or if one exists and is not of its kind. Their Data need not be known yet, so a command
// can call it before long work. An empty file, or one that already holds the data, may be replaced.
func Check(inputs []string, files ...File) error {
	paths, taken := make([]string, len(files)), map[string]bool{}
	for i, f := range files {
		paths[i] = f.Path
	}
	if err := CheckNotInputs(inputs, paths...); err != nil {
		return err
	}
	for _, f := range files {
		to, err := locate(f.Path)
		switch {
		case err != nil:
			return cannotWrite(f.Path, err)
		case to.isStream:
			continue
		case taken[to.path]:
			return fmt.Errorf("%s is named for two outputs", f.Path)
		}
		taken[to.path] = true
		if to.info != nil && to.info.Size() > 0 {
			if err := f.checkKind(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f File) checkKind() error {
	existing, err := os.Open(f.Path)
	if err != nil {
		return cannotWrite(f.Path, err)
	}
	defer func() { _ = existing.Close() }()
	content, err := io.ReadAll(io.LimitReader(existing, int64(cmp.Or(f.Kind.Head, maxExamined))))
	switch {
	case err != nil:
		return cannotWrite(f.Path, err)
	case f.Kind.Marked && readMark(f.Path) == markOf(content), f.Kind.Matches(content), f.Current():
		return nil
	}
	return fmt.Errorf("%s is not %s, so it will not be replaced: delete it, or choose another name", f.Path, f.Kind.Name)
}

// CheckNotInputs returns an error if any of the outputs is one of the inputs, under whatever name.
func CheckNotInputs(inputs []string, outputs ...string) error {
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

// Current reports whether the file already holds the data.
func (f File) Current() bool {
	if info, err := os.Stat(f.Path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(f.Data)) {
		return false
	}
	data, err := os.ReadFile(f.Path)
	return err == nil && bytes.Equal(data, f.Data)
}

// Write checks the file as [Check] does, and then writes it, making its folder if need be.
// It reports false if the file already held the data.
func (f File) Write(inputs ...string) (wrote bool, err error) {
	if err := Check(inputs, f); err != nil {
		return false, err
	}
	to, err := locate(f.Path)
	switch {
	case err != nil:
	case to.isStream:
		wrote, err = true, to.append(f.Data)
	case !f.Current():
		wrote, err = true, Replace(to.path, f.Data)
	}
	if err != nil {
		return false, cannotWrite(f.Path, err)
	}
	if f.Kind.Marked && wrote && !to.isStream {
		_ = writeMark(to.path, markOf(f.Data)) // Without its mark, a file is judged by its content.
	}
	return wrote, nil
}

func markOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
