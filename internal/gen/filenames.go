package gen

import (
	"path"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/gen/emit"
	"github.com/prewgsl/prewgsl/internal/template"
)

// A shaderFile is the code of one variant, under all its names.
type shaderFile struct {
	entry manifestEntry
	code  []byte
	names []string

	parts    []string // the template's stem, the features of WESL that are on, and the value on each other axis
	required int      // how many of the parts are left once the defaults at their end are dropped
}

// nameFiles names the files so that programs keep finding them when a template gains an axis with a default.
//
// A variant keeps the names that the earlier manifest gave it. It also has a name with all its values,
// and one for each default that can be dropped from the end of that. Those are the names that it had
// before its last axes were declared, so they are there even if the folder has been emptied since.
func nameFiles(shaders []*shader, earlier manifest, unexpanded bool) []*shaderFile {
	var files []*shaderFile
	byName, templates := map[[2]string]*shaderFile{}, map[string]*template.Template{}
	for _, s := range shaders {
		stem := strings.TrimSuffix(s.File, path.Ext(s.File))
		if templates[s.File] = s.template; unexpanded {
			files = append(files, &shaderFile{entry: manifestEntry{Template: s.File, Defines: []string{}}, code: []byte(s.Text), parts: []string{stem}, required: 1})
		}
		for _, v := range s.variants {
			f := &shaderFile{entry: manifestEntry{Template: s.File, Name: v.Name(), Key: v.Key().String(), Defines: v.Defines()}, code: []byte(v.code)}
			f.parts, f.required = partsOf(stem, v.Variant)
			files, byName[[2]string{s.File, strings.Join(valuesOf(v.Variant), " ")}] = append(files, f), f
		}
	}
	taken := emit.Scope{} // The keys are in lower case, since some file systems ignore case.
	offer := func(f *shaderFile, stem string) {
		if lower := strings.ToLower(stem); taken[lower] == 0 {
			taken[lower], f.names = 1, append(f.names, stem+".wgsl")
		}
	}
	for _, entry := range earlier.Shaders {
		if t := templates[entry.Template]; t != nil {
			v, err := t.Variant(entry.Name)
			if f := byName[[2]string{entry.Template, strings.Join(valuesOf(v), " ")}]; err == nil && f != nil {
				for _, name := range entry.files() {
					offer(f, strings.TrimSuffix(name, ".wgsl"))
				}
			}
		}
	}
	isNew := map[*shaderFile]bool{}
	for _, f := range files {
		stem := fileStem(f.parts)
		if isNew[f] = f.names == nil; !isNew[f] {
			offer(f, stem)
			continue
		}
		lower := strings.ToLower(stem)
		f.names = []string{stem + strings.TrimPrefix(taken.Claim(lower), strings.TrimSuffix(lower, "_")) + ".wgsl"}
	}
	for _, f := range files {
		for end := len(f.parts) - 1; end >= f.required; end-- {
			offer(f, fileStem(f.parts[:end]))
		}
		if isNew[f] {
			slices.Reverse(f.names) // The shortest is the one that no later axis changes.
		}
	}
	return files
}

// partsOf spells features by name and sorted, since the order of their axes is only that in which
// the linker met them, and any edit may change it.
func partsOf(stem string, v template.Variant) (parts []string, required int) {
	var features, values []string
	for i, axis := range v.Template().Axes() {
		switch isDefault := v.Value(i) == axis.Default; {
		case axis.IsFeature && !isDefault:
			features = append(features, axis.Name)
		case !axis.IsFeature:
			if values = append(values, axis.Values[v.Value(i)]); !isDefault {
				required = len(values)
			}
		}
	}
	slices.Sort(features)
	return slices.Concat([]string{stem}, features, values), 1 + len(features) + required
}

// fileStem stays within the 255 bytes that most file systems allow.
func fileStem(parts []string) string {
	clean := make([]string, len(parts))
	for i, part := range parts {
		clean[i] = strings.Join(emit.Words(part, false), "_")
	}
	stem := strings.Trim(strings.Join(clean, "."), ".")
	return strings.ToValidUTF8(stem[:min(len(stem), 200)], "")
}

// valuesOf returns the variant's value on each axis, or "" where it has none.
func valuesOf(v template.Variant) []string {
	if v.IsZero() {
		return nil
	}
	var values []string
	for _, axis := range v.Template().Axes() {
		value, _ := v.AxisValue(axis.Name)
		values = append(values, value)
	}
	return values
}
