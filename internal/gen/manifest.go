package gen

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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
func (p *Plan) addShaderFiles(shaders []*shader, o Options) ([]byte, error) {
	m := manifest{Generator: "prewgsl", Version: manifestVersion}
	names, made := scope{}, map[string]bool{}
	add := func(entry manifestEntry, parts []string, text string) {
		for i, part := range parts {
			parts[i] = strings.Join(words(part, false), "_")
		}
		// Some file systems ignore case, and most allow 255 bytes.
		stem := strings.Trim(strings.Join(parts, "."), ".")
		stem = strings.ToValidUTF8(stem[:min(len(stem), 200)], "")
		lower := strings.ToLower(stem)
		entry.File = stem + strings.TrimPrefix(names.claim(lower), strings.TrimSuffix(lower, "_")) + ".wgsl"
		m.Shaders, made[strings.ToLower(entry.File)] = append(m.Shaders, entry), true
		p.Files = append(p.Files, File{filepath.Join(o.Output, entry.File), []byte(text)})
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
	earlier, err := readManifest(filepath.Join(o.Output, manifestName))
	if err != nil {
		return nil, err
	}
	for _, entry := range earlier.Shaders {
		if name := entry.File; !made[strings.ToLower(name)] && name == filepath.Base(name) && strings.HasSuffix(name, ".wgsl") {
			p.Stale = append(p.Stale, filepath.Join(o.Output, name))
		}
	}
	text, err := json.MarshalIndent(m, "", "  ")
	return append(text, '\n'), err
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
	}
	return m, nil
}
