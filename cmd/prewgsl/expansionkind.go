package main

import (
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// expansionKind is the kind of the file at path, which is to hold the code of a template that has these files.
//
// A mark would make the file differ from standard output. So an earlier expansion is known by having no
// directives, and by its names, which outlast a change of variant or an edit of the template.
func expansionKind(path, code string, files []string) outfile.Kind {
	return outfile.Kind{Name: "an expansion of this template", Matches: func(content []byte) bool {
		t, err := template.Parse(path, string(content))
		return err == nil && isPlain(path, t) && declaresMostly(t.Root().Text, namesIn(code, files))
	}}
}

func isPlain(path string, t *template.Template) bool {
	for d := range t.Root().Directives() {
		if d.Kind() != syntax.Text {
			return false
		}
	}
	_, err := os.Stat(path + template.SidecarSuffix)
	return errors.Is(err, os.ErrNotExist) && !t.Declares()
}

func namesIn(code string, files []string) map[string]bool {
	names := map[string]bool{}
	add := func(text string) {
		for name := range syntax.Identifiers(text) {
			names[name] = true
		}
	}
	add(code)
	for _, path := range files {
		// A file that can't be read or scanned is in no expansion.
		if saved, err := template.ReadFile(path); err == nil {
			if file, _ := syntax.NewFile(path, saved); file != nil {
				add(file.Text)
			}
		}
	}
	return names
}

var declaration = regexp.MustCompile(`\b(?:(?:alias|const|fn|let|override|struct|var)\s|var\s*<[^>]*>)\s*([\pL_][\pL\pN_]*)`)

// declaresMostly reports whether at least half of what a shader declares is known. The rest leaves room
// for the functions that lowering adds. Code that declares nothing is judged by all of its words.
func declaresMostly(shader string, known map[string]bool) bool {
	declared := map[string]bool{}
	for _, match := range declaration.FindAllStringSubmatch(shader, -1) {
		declared[match[1]] = true
	}
	if len(declared) == 0 {
		declared = namesIn(shader, nil)
	}
	if len(declared) == 0 {
		return strings.TrimSpace(shader) == ""
	}
	shared := 0
	for name := range declared {
		if known[name] {
			shared++
		}
	}
	return 2*shared >= len(declared)
}
