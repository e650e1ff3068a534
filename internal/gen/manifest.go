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
	Name     string   `json:"name"`
	Key      string   `json:"key,omitempty"`
	Defines  []string `json:"defines"`
}

// addShaderFiles plans a file for each variant, and returns the manifest.
func (p *Plan) addShaderFiles(shaders []*shader, o Options) (outfile.File, error) {
	target := outfile.File{Path: filepath.Join(o.Output, manifestName), Kind: manifestKind}
	earlier, err := readManifest(target.Path)
	if err != nil {
		return target, err
	}
	listed := map[string]string{} // The keys are in lower case, since some file systems ignore case.
	for _, entry := range earlier.Shaders {
		if name := entry.File; name == filepath.Base(name) && strings.HasSuffix(name, ".wgsl") {
			listed[strings.ToLower(name)] = filepath.Join(o.Output, name)
		}
	}
	m := manifest{Generator: "prewgsl", Version: manifestVersion}
	names := scope{}
	add := func(entry manifestEntry, parts []string, text string) {
		for i, part := range parts {
			parts[i] = strings.Join(words(part, false), "_")
		}
		// Some file systems ignore case, and most allow 255 bytes.
		stem := strings.Trim(strings.Join(parts, "."), ".")
		stem = strings.ToValidUTF8(stem[:min(len(stem), 200)], "")
		lower := strings.ToLower(stem)
		entry.File = stem + strings.TrimPrefix(names.claim(lower), strings.TrimSuffix(lower, "_")) + ".wgsl"
		m.Shaders = append(m.Shaders, entry)
		path, key := filepath.Join(o.Output, entry.File), strings.ToLower(entry.File)
		isOwn := listed[key] == path || sameFile(listed[key], path)
		if isOwn {
			delete(listed, key)
		}
		kind := outfile.Kind{Name: "listed in " + target.Path, Matches: func([]byte) bool { return isOwn }}
		p.Files = append(p.Files, outfile.File{Path: path, Data: []byte(text), Kind: kind})
	}
	for _, s := range shaders {
		if o.Unexpanded {
			add(manifestEntry{Template: s.file, Defines: []string{}}, []string{s.stem()}, s.inlined)
		}
		for _, v := range s.variants {
			parts := append([]string{s.stem()}, v.values()...)
			add(manifestEntry{Template: s.file, Name: v.Name(), Key: v.Key().String(), Defines: v.Defines()}, parts, s.sources[v.source])
		}
	}
	p.Stale = slices.Sorted(maps.Values(listed))
	text, err := json.MarshalIndent(m, "", "  ")
	target.Data = append(text, '\n')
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
	case err != nil:
		return m, err
	case json.Unmarshal(data, &m) != nil || m.Generator != "prewgsl":
		return m, fmt.Errorf("%s is not a manifest that prewgsl wrote: delete it, or choose another folder", path)
	case m.Version > manifestVersion:
		return m, fmt.Errorf("%s has version %d, which a later prewgsl wrote: upgrade, or delete the folder", path, m.Version)
	}
	return m, nil
}
