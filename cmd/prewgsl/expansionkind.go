package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// expansionKind is the kind of the file at path, which is to hold the code of a template that has these files.
//
// A banner would make the file differ from standard output, so it is marked in its metadata. One that has
// lost its mark, as in a new checkout, is known by having no directives and by resembling the template.
func expansionKind(path, code string, files []string, stderr io.Writer) outfile.Kind {
	return outfile.Kind{Name: "an expansion of this template", Marked: true, Matches: func(content []byte) bool {
		t, err := template.Parse(path, string(content))
		if err != nil || !isPlain(path, t) {
			return false
		}
		texts, shader := textsOf(code, files), t.Root().Text
		// The pairs around a macro's value, or across a directive, are in no file.
		const fewPairs = 4
		pairs := pairsIn(shader)
		strange := countMissing(pairs, pairsIn(texts...))
		if strange > max(len(pairs)/10, fewPairs) || !declaresMostly(shader, namesIn(texts...)) {
			return false
		}
		return strange == 0 || keepCopy(path, content, stderr)
	}}
}

// keepCopy reports whether it saved the file. Nothing tells an expansion from before an edit apart from
// a shader that somebody wrote by changing an operator.
func keepCopy(path string, content []byte, stderr io.Writer) bool {
	kept, err := os.CreateTemp("", "prewgsl-*-"+filepath.Base(path))
	if err != nil {
		return false
	}
	if _, err = kept.Write(content); errors.Join(err, kept.Close()) != nil {
		return false
	}
	fprintf(stderr, "prewgsl: warning: %s only resembles an expansion of this template, so a copy of it is kept as %s\n", path, kept.Name())
	return true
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

var directiveLine = regexp.MustCompile(`(?m)^[ \t]*#.*`)

// textsOf returns the code and the files' texts, each whole and also without comments and directives.
func textsOf(code string, files []string) []string {
	texts := []string{code, syntax.BlankComments(code)}
	for _, path := range files {
		// A file that can't be read or scanned is in no expansion.
		if saved, err := template.ReadFile(path); err == nil {
			if file, _ := syntax.NewFile(path, saved); file != nil {
				texts = append(texts, file.Text, directiveLine.ReplaceAllString(syntax.BlankComments(file.Text), ""))
			}
		}
	}
	return texts
}

func namesIn(texts ...string) map[string]bool {
	names := map[string]bool{}
	for _, text := range texts {
		for name := range syntax.Identifiers(text) {
			names[name] = true
		}
	}
	return names
}

// roughToken also serves for text that is not WGSL.
var roughToken = regexp.MustCompile(`\d[\w.]*|[\pL_][\pL\pN_]*|\S`)

// pairsIn returns the pairs of adjacent tokens. All numbers count as the same, since params change them.
func pairsIn(texts ...string) map[[2]string]bool {
	pairs := map[[2]string]bool{}
	for _, text := range texts {
		tokens := roughToken.FindAllString(text, -1)
		for i, token := range tokens {
			if syntax.IsDigit(token[0]) {
				tokens[i] = "0"
			}
			if i > 0 {
				pairs[[2]string{tokens[i-1], tokens[i]}] = true
			}
		}
	}
	return pairs
}

func countMissing[K comparable](items, known map[K]bool) (count int) {
	for item := range items {
		if !known[item] {
			count++
		}
	}
	return count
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
		declared = namesIn(shader)
	}
	if len(declared) == 0 {
		return strings.TrimSpace(shader) == ""
	}
	return 2*countMissing(declared, known) <= len(declared)
}
