package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFormatChecksAndWrites(t *testing.T) {
	const messy, tidy = "const a=1;", "const a = 1;\n"
	dir := folderWith(t, map[string]string{"s/a.wgsl": messy, "s/b.wesl": tidy, "s/c.txt": messy, "s/.d/e.wgsl": messy, "bad.wgsl": "#if A\n"})
	if got := runIn(t, dir, "fmt", "--check", "s"); got.status != 1 || got.stdout != filepath.FromSlash("s/a.wgsl\n") {
		t.Errorf("--check: %+v", got)
	}
	if got := runIn(t, dir, "fmt", "-w", "bad.wgsl", "s"); got.status != 1 || !strings.Contains(got.stderr, "bad.wgsl:1:1") {
		t.Errorf("-w: %+v", got)
	}
	for name, want := range map[string]string{"s/a.wgsl": tidy, "s/c.txt": messy, "s/.d/e.wgsl": messy, "bad.wgsl": "#if A\n"} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(text) != want {
			t.Errorf("%s holds %q (%v), want %q", name, text, err, want)
		}
	}
	if got := runIn(t, dir, "fmt", "--check", "s"); got.status != 0 || got.stdout != "" {
		t.Errorf("--check after -w: %+v", got)
	}
	piped := command(t, dir, "fmt", "-")
	piped.Stdin = strings.NewReader(messy)
	if out, err := piped.Output(); err != nil || string(out) != tidy {
		t.Errorf("standard input gives %q, %v", out, err)
	}
}

func TestFormatRewritesOnlyShaders(t *testing.T) {
	const script = "def f(x):\n    if x:\n        return 1\n"
	dir := folderWith(t, map[string]string{"build.py": script, "common.tmpl": "const a=1;"})
	if got := runIn(t, dir, "fmt", "-w", "build.py", "common.tmpl"); got.status != 1 || !strings.Contains(got.stderr, "build.py is not named as a shader") {
		t.Errorf("got %+v", got)
	}
	for name, want := range map[string]string{"build.py": script, "common.tmpl": "const a = 1;\n"} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(text) != want {
			t.Errorf("%s holds %q (%v), want %q", name, text, err, want)
		}
	}
}
