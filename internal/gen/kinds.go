package gen

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// sourceKind allows for lines above the banner, such as a licence that another tool has added.
var sourceKind = outfile.Kind{
	Name:    "a file that prewgsl gen wrote",
	Matches: regexp.MustCompile(`(?m)^\x{feff}?// ` + regexp.QuoteMeta(banner) + `\r?$`).Match,
}

// depfileKind matches what depfile writes. A Makefile that somebody wrote has recipes or comments.
var depfileKind = outfile.Kind{
	Name:    "a depfile that prewgsl wrote",
	Matches: regexp.MustCompile(`\A.+:( \\\r?\n  .+)+\n(\r?\n.+:\r?\n)+\z`).Match,
}

// manifestKind accepts anything, because readManifest has already refused another program's file.
var manifestKind = outfile.Kind{Matches: func([]byte) bool { return true }}

// openingWords are those that a WGSL module can start with, and the commonest attributes.
var openingWords = strings.Fields("alias const const_assert diagnostic enable fn override requires struct var " +
	"binding compute fragment group id must_use vertex workgroup_size")

// ExpansionKind is the kind of the file at path, which is to hold code. An expansion bears no mark, so
// it is known by what it cannot be: a template, a binary file, or text in another language.
func ExpansionKind(path, code string) outfile.Kind {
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
