//go:build !js

package gen

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAnOldNameNeverStandsForAnotherVariant(t *testing.T) {
	t.Chdir(t.TempDir())
	const body = "#ifdef X\nconst x = 1;\n#endif\n#ifdef A\nconst a = 1;\n#endif\n#ifdef B\nconst b = 1;\n#endif\n#ifdef N\nconst n = 1;\n#endif\n"
	old := []string{"//#variant a (OFF) ON -> A\n", "//#variant x OFF ON -> X\n", "//#variant b (OFF) ON -> B\n"}
	folders := 0
	filesOf := func(axes []string) (map[string]string, manifest) {
		folders++
		folder, files := fmt.Sprint("out", folders), map[string]string{}
		write(t, "s.wgsl", strings.Join(axes, "")+body)
		generate(t, Options{Files: []string{"s.wgsl"}}, "wgsl", folder)
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Name() != manifestName {
				files[entry.Name()] = read(t, folder+"/"+entry.Name())
			}
		}
		m, err := readManifest(folder + "/" + manifestName)
		if err != nil {
			t.Fatal(err)
		}
		return files, m
	}
	before, listed := filesOf(old)
	if _, ok := before["s.a-ON.OFF.b-ON.wgsl"]; !ok || len(listed.Shaders) != 8 {
		t.Fatalf("got %+v", listed)
	}
	for _, added := range []string{"//#variant n (OFF) ON -> N\n", "//#variant n off (on) -> N_{n}\n"} {
		for at := range len(old) + 1 {
			after, _ := filesOf(slices.Insert(slices.Clone(old), at, added))
			for name, code := range before {
				if now, ok := after[name]; ok && now != code {
					t.Errorf("with %q at %d, %s is another variant", added, at, name)
				}
			}
			for _, entry := range listed.Shaders {
				if _, ok := after[entry.File]; !ok {
					t.Errorf("with %q at %d, %s is gone", added, at, entry.File)
				}
			}
		}
	}
}
