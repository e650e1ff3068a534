package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// openingWords are those that a WGSL module can start with, and the commonest attributes.
var openingWords = strings.Fields("alias const const_assert diagnostic enable fn override requires struct var " +
	"binding compute fragment group id must_use vertex workgroup_size")

// expansionKind is the kind of the file at path, which is to hold code. An expansion bears no mark, so
// it is known by what it cannot be: a template, a binary file, or text in another language.
func expansionKind(path, code string) outfile.Kind {
	return outfile.Kind{Name: "an expansion", Matches: func(content []byte) bool {
		t, err := template.Parse(path, string(content))
		if err != nil || t.Declares() {
			return false
		}
		if _, err := os.Stat(path + template.SidecarSuffix); !errors.Is(err, os.ErrNotExist) {
			return false
		}
		for d := range t.Root().Directives() {
			if d.Kind() != syntax.Text {
				return false
			}
		}
		first := firstWord(t.Root().Text)
		return filepath.Ext(path) == ".wgsl" || first == firstWord(code) || slices.Contains(openingWords, first)
	}}
}

func firstWord(text string) string {
	for word := range syntax.Identifiers(text) {
		return word
	}
	return ""
}
