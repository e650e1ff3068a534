package jit_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// The first release wrote the store and the warm list in testdata/version1, and every release has to
// open them. The tunings were made with the device's features and limits set to 0, so that they suit any machine.
func TestFilesOfTheFirstRelease(t *testing.T) {
	if !slices.Contains(jit.Drivers(), "builtin") {
		t.Skip("a page has no disk")
	}
	dir, files := t.TempDir(), os.DirFS("testdata/version1")
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, jit.Options{Driver: "builtin", CacheDir: dir + "/store"})
	f.PoseAs("llvmpipe (LLVM 15.0.6, 256 bits)", "cogentcore/webgpu 0.23, 0x10005 0x0")
	var macros []string
	for name := range strings.FieldsSeq(`WORKGROUP_MEMORY WORKGROUP_THREADS WORKGROUPS_PER_AXIS STORAGE_BUFFERS STORAGE_BINDING_SIZE
		SOFTWARE F16 SUBGROUPS MIN_SUBGROUP_SIZE MAX_SUBGROUP_SIZE SUBGROUP_MATRIX`) {
		macros = append(macros, "DEVICE_"+name+"=0")
	}

	// Those tunings don't say which entry point and overrides they were for.
	var templates []*prewgsl.Template
	for name, want := range map[string]bool{"one.wgsl": true, "two.wgsl": false, "override.wgsl": false} {
		template, err := prewgsl.ParseFS(files, name)
		f.Check(err)
		templates = append(templates, template)
		for _, opts := range [][]jit.Option{nil, {jit.Entry("main")}} {
			tuned := f.Tuned(template, f.Variant(template, "", macros...), jit.BucketOf(1024), opts...)
			if slices.Contains(tuned.Defines(), "ROUNDS=1") != want {
				t.Errorf("%s with %v has %v", name, opts, tuned.Defines())
			}
		}
	}

	list, err := os.ReadFile(dir + "/warm.json")
	f.Check(err)
	f.Check(f.WarmStart(t.Context(), "app", templates...)())
	f.Check(f.Warm(t.Context(), list, templates...)())
	if stats := f.Stats(); stats.Misses != 2 || stats.Hits != 2 {
		t.Errorf("the stored list and the shipped one gave %+v", stats)
	}
}
