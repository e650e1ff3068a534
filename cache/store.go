package cache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/internal/outfile"
)

// Store keeps values in a folder, a file each, and drops the least recently used past its limit.
// Files are written by rename, so processes can share a folder and be killed at any moment.
// Nothing is created before the first Put.
type Store struct {
	// Dir is the folder. Files in it that the store didn't write are left alone.
	Dir string
	// Limit is the most bytes kept, or zero for 64 MiB.
	Limit int64
}

const (
	defaultLimit = 64 << 20
	// Each file counts as at least this, which also bounds their number.
	leastFileSize = 8 << 10
	// A use is recorded at most this often, and a temporary file this old has lost its writer.
	staleAfter = time.Hour
)

// DefaultStore is in the folder that PREWGSL_CACHE names, or else in the user's cache folder.
func DefaultStore() (Store, error) {
	if dir := os.Getenv("PREWGSL_CACHE"); dir != "" {
		return Store{Dir: dir}, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return Store{}, fmt.Errorf("no cache folder (set PREWGSL_CACHE): %w", err)
	}
	return Store{Dir: filepath.Join(dir, "prewgsl")}, nil
}

var errNoDir = errors.New("the store has no folder")

// A file is named for the hash of its key. Digits after that mark a write in progress.
var fileName = regexp.MustCompile(`^[0-9a-f]{32}\.prewgsl(\d*)$`)

func (s Store) path(key string) string {
	return filepath.Join(s.Dir, fmt.Sprintf("%x.prewgsl", xxh3.HashString128(key).Bytes()))
}

func (s Store) limit() int64 {
	if s.Limit > 0 {
		return s.Limit
	}
	return defaultLimit
}

// A file holds the header, a checksum of the rest, the key's length, the key and the value.
const header = "prewgsl store 1\n"

func encode(key string, value []byte) []byte {
	body := slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(key))), []byte(key), value)
	return append(binary.LittleEndian.AppendUint64([]byte(header), xxh3.Hash(body)), body...)
}

func decode(data []byte) (key string, value []byte, ok bool) {
	data, ok = bytes.CutPrefix(data, []byte(header))
	if !ok || len(data) < 12 || binary.LittleEndian.Uint64(data) != xxh3.Hash(data[8:]) {
		return "", nil, false
	}
	length, rest := int64(binary.LittleEndian.Uint32(data[8:])), data[12:]
	if length > int64(len(rest)) {
		return "", nil, false
	}
	return string(rest[:length]), rest[length:], true
}

func (s Store) read(path string, info fs.FileInfo) (key string, value []byte, ok bool) {
	if !info.Mode().IsRegular() || info.Size() > s.limit() {
		return "", nil, false
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", nil, false
	}
	return decode(data)
}

// Get returns the value of key. An entry that is damaged or can't be read is a miss.
func (s Store) Get(key string) ([]byte, bool) {
	if s.Dir == "" {
		return nil, false
	}
	path := s.path(key)
	info, err := os.Lstat(path)
	if err != nil {
		return nil, false
	}
	storedKey, value, ok := s.read(path, info)
	if !ok || storedKey != key {
		return nil, false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > staleAfter {
		_ = os.Chtimes(path, now, now) // If the disk is read-only, nothing is dropped from it either.
	}
	return value, true
}

// Put stores the value of key. If it fails, the entry is as it was.
func (s Store) Put(key string, value []byte) error {
	data := encode(key, value)
	switch {
	case s.Dir == "":
		return errNoDir
	case int64(len(data)) > s.limit():
		return fmt.Errorf("an entry of %d bytes is over the store's limit of %d", len(data), s.limit())
	}
	path := s.path(key)
	if err := outfile.Replace(path, data); err != nil {
		return err
	}
	s.trim(path)
	return nil
}

type file struct {
	fs.FileInfo
	path      string
	temporary bool
}

func (f file) charge() int64 { return max(f.Size(), leastFileSize) }

// files returns the store's own files, the most recently used first.
func (s Store) files() ([]file, error) {
	if s.Dir == "" {
		return nil, errNoDir
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var files []file
	for _, entry := range entries {
		match := fileName.FindStringSubmatch(entry.Name())
		if match == nil || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil { // Otherwise another process has removed the file.
			files = append(files, file{info, filepath.Join(s.Dir, entry.Name()), match[1] != ""})
		}
	}
	slices.SortStableFunc(files, func(a, b file) int { return b.ModTime().Compare(a.ModTime()) })
	return files, nil
}

// trim does what it can to get under the limit, but keeps the file that was just written.
func (s Store) trim(written string) {
	files, _ := s.files()
	var total int64
	for _, f := range files {
		total += f.charge()
	}
	for _, f := range slices.Backward(files) {
		abandoned := f.temporary && time.Since(f.ModTime()) > staleAfter
		if f.path != written && (abandoned || total > s.limit()) {
			_ = os.Remove(f.path)
			total -= f.charge()
		}
	}
}

// Entry is one file of a store.
type Entry struct {
	Path string
	Size int64
	// Used is when it was last written or, to within an hour, read.
	Used time.Time
	// Damaged is also set for an entry in a format that this version doesn't know.
	// Key and Value are then empty.
	Damaged bool
	Key     string
	Value   []byte
}

// List returns the entries, the most recently used first.
func (s Store) List() ([]Entry, error) {
	files, err := s.files()
	var entries []Entry
	for _, f := range files {
		if !f.temporary {
			key, value, ok := s.read(f.path, f)
			entries = append(entries, Entry{f.path, f.Size(), f.ModTime(), !ok, key, value})
		}
	}
	return entries, err
}

// Clear removes the files that the store wrote, and returns how many.
func (s Store) Clear() (removed int, err error) {
	files, err := s.files()
	for _, f := range files {
		if failure := os.Remove(f.path); failure == nil {
			removed++
		} else if err == nil && !errors.Is(failure, fs.ErrNotExist) {
			err = failure
		}
	}
	return removed, err
}
