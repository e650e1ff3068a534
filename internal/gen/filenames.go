package gen

import (
	"maps"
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
	axes     axisWords
	spelled  string // a stem that names its axes, for a template whose axes share a value
}

// nameFiles names the files so that programs keep finding them when a template gains an axis with a default.
//
// A variant keeps the names that the earlier manifest gave it. It also has a name with all its values,
// and one for each default that can be dropped from the end of that. Those are the names that it had
// before its last axes were declared, so they are there even if the folder has been emptied since.
//
// Nothing says which axes are new, though. Where axes share a value, a shortened name may have stood for
// another variant, and is left out: a missing file is noticed, and the wrong shader is not. Such a
// template's variants get a name that spells out their axes, which no new axis changes.
func nameFiles(shaders []*shader, earlier manifest, unexpanded bool) []*shaderFile {
	var files []*shaderFile
	byName, templates := map[[2]string]*shaderFile{}, map[string]*template.Template{}
	for _, s := range shaders {
		stem := strings.TrimSuffix(s.File, path.Ext(s.File))
		if templates[s.File] = s.template; unexpanded {
			files = append(files, &shaderFile{entry: manifestEntry{Template: s.File, Defines: []string{}}, code: []byte(s.Text), parts: []string{stem}, required: 1})
		}
		declared := slices.DeleteFunc(slices.Clone(s.Axes), func(a *template.Axis) bool { return a.IsFeature })
		axes := wordsOf(declared)
		for _, v := range s.variants {
			f := &shaderFile{entry: manifestEntry{Template: s.File, Name: v.Name(), Key: v.Key().String(), Defines: v.Defines()}, code: []byte(v.code)}
			f.parts, f.required = partsOf(stem, v.Variant)
			if axes != nil {
				f.axes, f.spelled = axes, spelledStem(f.parts, declared)
			}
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
			if !f.axes.isAmbiguous(f.parts, end) {
				offer(f, fileStem(f.parts[:end]))
			}
		}
		if f.spelled != "" {
			offer(f, f.spelled)
		}
		if isNew[f] {
			slices.Reverse(f.names) // The last is the one that no later axis changes.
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

// axisWords has, for each axis, its values as a file system that ignores case sees them in a name.
type axisWords []struct {
	values     map[string]bool
	defaultsTo string
	hasDefault bool
}

func fileWord(part string) string { return strings.Join(emit.Words(part, false), "_") }

// wordsOf returns nil unless two of the axes share a value.
func wordsOf(axes []*template.Axis) axisWords {
	words, seen, isShared := make(axisWords, len(axes)), map[string]bool{}, false
	for i, axis := range axes {
		words[i].values = map[string]bool{}
		for j, value := range axis.Values {
			word := strings.ToLower(fileWord(value))
			words[i].values[word], isShared = true, isShared || seen[word]
			if j == axis.Default {
				words[i].defaultsTo, words[i].hasDefault = word, true
			}
		}
		maps.Copy(seen, words[i].values)
	}
	if !isShared {
		return nil
	}
	return words
}

// isAmbiguous reports whether parts[:end] of a variant also spell another variant, once some
// choice of the axes with a default is left out.
func (axes axisWords) isAmbiguous(parts []string, end int) bool {
	first := len(parts) - len(axes)
	words, kept := make([]string, len(axes)), end-first
	for i := range axes {
		words[i] = strings.ToLower(fileWord(parts[first+i]))
	}
	type reading struct {
		used    int // how many of the kept values the axes so far have taken
		differs bool
	}
	readings := map[reading]bool{{}: true}
	for i, axis := range axes {
		next := map[reading]bool{}
		for r := range readings {
			if axis.hasDefault && kept-r.used < len(axes)-i {
				next[reading{r.used, r.differs || axis.defaultsTo != words[i]}] = true
			}
			if r.used < kept && axis.values[words[r.used]] {
				next[reading{r.used + 1, r.differs || words[r.used] != words[i]}] = true
			}
		}
		readings = next
	}
	return readings[reading{kept, true}]
}

// spelledStem leaves out each axis that is at its default, and writes any other that has one as AXIS-VALUE.
// It returns "" if that is too long, since a name that was cut could be another variant's.
func spelledStem(parts []string, axes []*template.Axis) string {
	first := len(parts) - len(axes)
	words := []string{fileStem(parts[:first])}
	for i, axis := range axes {
		switch value := parts[first+i]; {
		case axis.Default < 0:
			words = append(words, fileWord(value))
		case value != axis.Values[axis.Default]:
			words = append(words, fileWord(axis.Name)+"-"+fileWord(value))
		}
	}
	stem := strings.Join(words, ".")
	if len(stem) >= maxStem {
		return ""
	}
	return strings.Trim(stem, ".")
}

// maxStem keeps a name within the 255 bytes that most file systems allow.
const maxStem = 200

func fileStem(parts []string) string {
	clean := make([]string, len(parts))
	for i, part := range parts {
		clean[i] = fileWord(part)
	}
	stem := strings.Trim(strings.Join(clean, "."), ".")
	return strings.ToValidUTF8(stem[:min(len(stem), maxStem)], "")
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
