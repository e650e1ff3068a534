package gen

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/prewgsl/prewgsl/internal/outfile"
)

const (
	manifestName    = "manifest.json"
	manifestVersion = 1
)

// A manifest lists the .wgsl files of an output folder.
type manifest struct {
	Generator string          `json:"generator"`
	Version   int             `json:"version"`
	Shaders   []manifestEntry `json:"shaders"`
}

type manifestEntry struct {
	Template string   `json:"template"`
	File     string   `json:"file"`
	Aliases  []string `json:"aliases,omitempty"` // more files with the same code
	Name     string   `json:"name"`
	Key      string   `json:"key,omitempty"`
	Defines  []string `json:"defines"`
}

// files leaves out any name that gen would not have given, such as one in another folder.
func (e manifestEntry) files() []string {
	return slices.DeleteFunc(append([]string{e.File}, e.Aliases...), func(name string) bool {
		return name != filepath.Base(name) || !strings.HasSuffix(name, ".wgsl")
	})
}

// addShaderFiles plans the files of each variant, and returns the manifest.
func (p *Plan) addShaderFiles(shaders []*shader, o Options) (outfile.File, error) {
	target := outfile.File{Path: filepath.Join(o.Output, manifestName), Kind: manifestKind}
	earlier, err := readManifest(target.Path)
	if err != nil {
		return target, err
	}
	listed := map[string]string{} // The keys are in lower case, since some file systems ignore case.
	for _, entry := range earlier.Shaders {
		for _, name := range entry.files() {
			listed[strings.ToLower(name)] = filepath.Join(o.Output, name)
		}
	}
	m := manifest{Generator: "prewgsl", Version: manifestVersion}
	for _, f := range nameFiles(shaders, earlier, o.Unexpanded) {
		for _, name := range f.names {
			path, key := filepath.Join(o.Output, name), strings.ToLower(name)
			isOwn := listed[key] == path || sameFile(listed[key], path)
			if isOwn {
				delete(listed, key)
			}
			kind := outfile.Kind{Name: "listed in " + target.Path, Matches: func([]byte) bool { return isOwn }}
			p.Files = append(p.Files, outfile.File{Path: path, Data: f.code, Kind: kind})
		}
		f.entry.File, f.entry.Aliases = f.names[0], f.names[1:]
		m.Shaders = append(m.Shaders, f.entry)
	}
	p.Stale = slices.Sorted(maps.Values(listed))
	text, err := json.MarshalIndent(m, "", "  ")
	target.Data = slices.Concat(text, []byte("\n"))
	return target, err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// readManifest refuses a manifest.json that something else wrote, since a run would replace it.
func readManifest(path string) (manifest, error) {
	var m manifest
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return m, nil
	case errors.Is(err, syscall.ENOTDIR):
		return m, fmt.Errorf("%s is not a folder, which --lang wgsl needs for its files", filepath.Dir(path))
	case err != nil:
		return m, err
	case json.Unmarshal(data, &m) != nil || m.Generator != "prewgsl":
		return m, fmt.Errorf("%s is not a manifest that prewgsl wrote: delete it, or choose another folder", path)
	case m.Version > manifestVersion:
		return m, fmt.Errorf("%s has version %d, which a later prewgsl wrote: upgrade, or delete the folder", path, m.Version)
	}
	return m, nil
}
