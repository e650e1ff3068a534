// Package launchtest lets tests run the kernels that use subgroup matrices. No software adapter has
// matrices of 16×16, so plain WGSL takes the place of their instructions.
package launchtest

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/kernels/internal/launch"
)

// SubgroupSize is how many consecutive threads stand for a subgroup.
const SubgroupSize = 32

// Edit replaces each match of a regular expression.
type Edit struct{ From, To string }

var common = []Edit{
	{`(?m)^(enable|diagnostic|alias Left|alias Right).*$`, ""},
	{`alias Sums.*`, `#include "emulated.wgsl"`},
	{`#ifndef (DEVICE_MAX_SUBGROUP_SIZE)`, "#undef $1\n#if true"},
}

// Emulated returns a family's shaders with some of the files edited. They then include the test's testdata/emulated.wgsl.
func Emulated(t *testing.T, shaders fs.FS, edits []Edit, files ...string) fs.FS {
	t.Helper()
	emulation, err := os.ReadFile("testdata/emulated.wgsl")
	if err != nil {
		t.Fatal(err)
	}
	edited := fstest.MapFS{"shaders/emulated.wgsl": {Data: emulation}}
	for _, file := range files {
		text, err := fs.ReadFile(shaders, "shaders/"+file)
		if err != nil {
			t.Fatal(err)
		}
		for _, edit := range slices.Concat(common, edits) {
			text = regexp.MustCompile(edit.From).ReplaceAll(text, []byte(edit.To))
		}
		edited["shaders/"+file] = &fstest.MapFile{Data: text}
	}
	return launch.Overlay{edited, shaders}
}
