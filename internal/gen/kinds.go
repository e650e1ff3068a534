package gen

import (
	"regexp"

	"github.com/prewgsl/prewgsl/internal/gen/emit"
	"github.com/prewgsl/prewgsl/internal/outfile"
)

// sourceKind allows for lines above the banner, such as a licence that another tool has added.
var sourceKind = outfile.Kind{
	Name:    "a file that prewgsl gen wrote",
	Matches: regexp.MustCompile(`(?m)^\x{feff}?// ` + regexp.QuoteMeta(emit.Banner) + `\r?$`).Match,
}

// depfileKind matches what depfile writes. A Makefile that somebody wrote has recipes or comments.
var depfileKind = outfile.Kind{
	Name:    "a depfile that prewgsl wrote",
	Matches: regexp.MustCompile(`\A.+:( \\\r?\n  .+)+\n(\r?\n.+:\r?\n)+\z`).Match,
}

// manifestKind accepts anything, because readManifest has already refused another program's file.
var manifestKind = outfile.Kind{Matches: func([]byte) bool { return true }}
