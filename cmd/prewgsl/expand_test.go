package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExpandReplacesOnlyItsUneditedOutput(t *testing.T) {
	const source = "@compute @workgroup_size(N) fn main(){}"
	unchanged := func(saved string) string { return saved }
	for name, c := range map[string]struct {
		change   func(saved string) string
		replaces bool
	}{
		"as it was":        {unchanged, true},
		"saved on Windows": {func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }, true},
		"formatted":        {func(s string) string { return strings.Replace(s, "{}", " {\n}", 1) }, true},
		"the new code":     {func(string) string { return "@compute @workgroup_size(2) fn main(){}\n" }, true},
		"edited":           {func(s string) string { return strings.Replace(s, "{}", "{ return; }", 1) }, false},
		"commented":        {func(s string) string { return "// Mine.\n" + s }, false},
		"appended to":      {func(s string) string { return s + "fn mine() {}\n" }, false},
		"without its mark": {func(s string) string { return strings.Split(s, "//")[0] }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := folderWith(t, map[string]string{"a.wgsl": source + "\n"})
			path := filepath.Join(dir, "out.wgsl")
			read := func() string {
				data, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				return string(data)
			}
			runIn(t, dir, "a.wgsl", "-DN=1", "--minify", "-o", "out.wgsl")
			before := c.change(read())
			if err := os.WriteFile(path, []byte(before), 0o644); err != nil {
				t.Fatal(err)
			}
			got := runIn(t, dir, "a.wgsl", "-DN=2", "-o", "out.wgsl")
			printed := runIn(t, dir, "a.wgsl", "-DN=2").stdout
			if c.replaces && (got.status != 0 || !strings.HasPrefix(read(), printed+expansionMark)) || !c.replaces && (got.status != 1 || read() != before) {
				t.Errorf("got %+v, and the file has %q", got, read())
			}
		})
	}
}
