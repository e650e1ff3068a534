package reload_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reload"
)

func TestTheLastGoodTemplateStays(t *testing.T) {
	dir := t.TempDir()
	stopOn := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	stopOn(os.Mkdir(filepath.Join(dir, "lib"), 0o755))
	t.Chdir(filepath.Join(dir, "lib")) // It is the default folder of includes.
	// Editors save by renaming a new file over the old.
	save := func(name, text string) {
		t.Helper()
		path := filepath.Join(dir, name)
		stopOn(os.MkdirAll(filepath.Dir(path), 0o755))
		stopOn(os.WriteFile(path+".new", []byte(text), 0o644))
		stopOn(os.Rename(path+".new", path))
	}
	path := filepath.Join(dir, "main.wgsl")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	watcher, err := reload.Watch(ctx, path, reload.Options{})
	stopOn(err)
	template, problem := watcher.Current()

	if template != nil || problem == nil {
		t.Fatalf("with no file, got %v and %v", template, problem)
	}
	for _, step := range []struct{ name, text, code, problem string }{
		{"main.wgsl", "const a = 1;\n", "a = 1", ""},
		{"main.wgsl", "const a = b;\n", "a = 1", "main.wgsl:1"},
		{"main.wgsl", "#if\n", "a = 1", "main.wgsl:1"},
		{"main.wgsl", "#ifndef X\n#include \"part.wgsl\"\n#endif\n", "a = 1", "part.wgsl"},
		{"part.wgsl", "const a = 2;\n", "a = 2", ""},
		{"part.wgsl", "const a = N;\n", "a = 2", "part.wgsl:1"},
		{"main.wgsl.variants", "//#param N 3\n", "a = 3", ""},
		{"main.wgsl", "#include \"lib/late.wgsl\"\n", "a = 3", "lib/late.wgsl"},
		{"lib/late.wgsl", "const a = 4;\n", "a = 4", ""},
		{"main.wgsl", "#include \"new/deep/part.wgsl\"\n", "a = 4", "new/deep/part.wgsl"},
		{"new/deep/part.wgsl", "#include \"part.wgsl.inc\"\n", "a = 4", "part.wgsl.inc"},
		{"lib/part.wgsl.inc", "const a = 5;\n", "a = 5", ""},
		{"new/deep/part.wgsl.inc", "const a = 6;\n", "a = 6", ""}, // It is looked for there first.
	} {
		save(step.name, step.text)
		select {
		case <-watcher.Changed():
		case <-time.After(time.Minute):
			t.Fatalf("saving %q went unnoticed", step.text)
		}
		template, problem := watcher.Current()
		if (problem != nil) != (step.problem != "") || problem != nil && !strings.Contains(problem.Error(), step.problem) {
			t.Errorf("after %q the error is %v, want %q", step.text, problem, step.problem)
		}
		expectCode(t, template, step.code)
		save(step.name, step.text) // The same text is no change, so the next step would see the wrong state if it were.
	}
	cancel()
	for range watcher.Changed() {
		t.Error("a change was reported that wasn't one")
	}
}

func expectCode(t *testing.T, template *prewgsl.Template, want string) {
	t.Helper()
	variant, err := template.Variant("")
	if err != nil {
		t.Fatal(err)
	}
	if source, err := template.Expand(variant); err != nil || !strings.Contains(source.Text, want) {
		t.Errorf("got %v, %v, want %q", source, err, want)
	}
}
