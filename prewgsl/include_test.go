package prewgsl_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/prewgsl"
)

func TestIncludes(t *testing.T) {
	requireCode(t, files{"main.wgsl": "#include a\n#include <a>\n#include \"d\\b c\"", "a": "a // no newline", "d/b c": "#include \"../e\"", "e": "e"},
		"a // no newline a // no newline e")
	requireCode(t, files{"main.wgsl": "#pragma once\nm\n#include \"a\"", "a": "#include \"main.wgsl\"\na"}, "m a")
	requireCode(t, files{"main.wgsl": "#include \"a\"", "a": "#ifndef A\n#define A\n#include \"a\"\na\n#endif"}, "a")
	requireCode(t, files{"main.wgsl": "#for I in 0..2\n#include \"a\"\n#endfor", "a": "I"}, "0 1")

	f := files{"main.wgsl": "#include \"a\"\n#include \"b\"", "a": "beside", "x/a": "wrong", "x/b": "x", "y/b": "wrong"}
	if got := squeeze(must(must(f.parse("x", "y")).Expand(prewgsl.Variant{})).Text); got != "beside x" {
		t.Errorf("the search order gave %q", got)
	}
}

func TestIncludeErrors(t *testing.T) {
	_, err := files{"main.wgsl": "\n#include \"a\"", "a": "#include \"absent\""}.parse()
	requireError(t, err, "a:1:1", `cannot find include "absent"`, "included from main.wgsl:2:1")
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is not fs.ErrNotExist", err)
	}
	_, err = files{"main.wgsl": "#include \"a\"", "a": "#include \"main.wgsl\""}.expand("")
	requireError(t, err, "a:1:1", "main.wgsl includes itself")
	_, err = files{"main.wgsl": "#if 1\n#include \"a\"\n#endif", "a": "#endif"}.expand("")
	requireError(t, err, "a:1:1", "without #if", "included from main.wgsl:2:1")
	_, err = only("#include \"../outside\"").parse()
	requireError(t, err, "cannot find")
	_, err = prewgsl.Parse("text", "#include \"a\"")
	requireError(t, err, "given as text")
}

func TestBuiltInInclude(t *testing.T) {
	template := must(prewgsl.Parse("text", strings.Repeat("#include \"prewgsl/grid.wgsl\"\n", 2)))
	if text := must(template.Expand(prewgsl.Variant{})).Text; strings.Count(text, "fn grid_thread") != 1 {
		t.Errorf("got:\n%s", text)
	}
	requireCode(t, files{"main.wgsl": "#include \"prewgsl/grid.wgsl\"", "prewgsl/grid.wgsl": "own"}, "own")
}

func TestPragmaOnceSeesThroughLinks(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mes données")
	err := errors.Join(os.Mkdir(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "main.wgsl"), []byte("#include \"a\"\n#include \"link\"\n"), 0o644),
		os.WriteFile(filepath.Join(dir, "a"), []byte("#pragma once\na\n"), 0o644),
		os.Symlink("a", filepath.Join(dir, "link")))
	if err != nil {
		t.Fatal(err)
	}
	if got := must(must(prewgsl.ParseFile(filepath.Join(dir, "main.wgsl"))).Expand(prewgsl.Variant{})).Text; got != "a\n" {
		t.Errorf("got %q", got)
	}
}

type loggingFS struct {
	fs.FS
	mu     sync.Mutex
	opened []string
}

func (l *loggingFS) Open(name string) (fs.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.opened = append(l.opened, name)
	return l.FS.Open(name)
}

func TestEachLiveFileIsOpenedOnce(t *testing.T) {
	fsys := &loggingFS{FS: fstest.MapFS{
		"main.wgsl": {Data: []byte("#define F(x) [x]\n#if N >= 0\n#include \"live\"\n#else\n#include \"dead\"\n#endif")},
		"live":      {Data: []byte("F(N)")},
		"dead":      {},
	}}
	template := must(prewgsl.ParseFS(fsys, "main.wgsl"))
	var wg sync.WaitGroup
	for n := range 16 {
		wg.Go(func() {
			v := must(template.Variant("", fmt.Sprint("N=", n)))
			v.Key()
			if src := must(template.Expand(v)); src.Text != fmt.Sprintf("[%d]\n", n) || src.Origin(1, 1).File != "live" {
				t.Errorf("N=%d gave %q", n, src.Text)
			}
		})
	}
	wg.Wait()
	if want := []string{"main.wgsl", "main.wgsl.variants", "live"}; !slices.Equal(fsys.opened, want) {
		t.Errorf("opened %q, want %q", fsys.opened, want)
	}
}

func TestSourceMap(t *testing.T) {
	src := must(files{
		"main.wgsl": "//#variant t A B\n#define LONG a_long_value\n#define TWO(x) x \\\n inner\nlet é = LONG + after;\n#include \"a\"\nTWO(\n1) last acc##LONG tail\n",
		"a":         "\n  included;\nenable late;\n",
	}.expand("t=B"))
	for word, want := range map[string]string{
		"let": "main.wgsl:5:1", "long_value": "main.wgsl:5:9", "after": "main.wgsl:5:16", "included": "a:2:3", "late": "a:3:8",
		"inner": "main.wgsl:7:1", "last": "main.wgsl:8:4", "acca": "main.wgsl:8:9", "tail": "main.wgsl:8:19",
	} {
		before, _, _ := strings.Cut(src.Text, word)
		line, column := strings.Count(before, "\n")+1, len([]rune(before[strings.LastIndex(before, "\n")+1:]))+1
		if got := src.Origin(line, column); got.String() != want || src.Diagnose(len(before), "").Position != got {
			t.Errorf("%s is from %s, want %s", word, got, want)
		}
	}
	want := "a:2:3: error: oops\n    included;\n    ^\n  included from main.wgsl:6:1\n  variant: t=B"
	if got := src.Diagnose(strings.Index(src.Text, "included"), "oops").Error(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if got := src.Diagnose(-1, "oops").Error(); got != "main.wgsl: error: oops\n  variant: t=B" {
		t.Errorf("got %q", got)
	}
	if src.Origin(0, 1) != (prewgsl.Position{}) || src.Origin(99, 1) != (prewgsl.Position{}) {
		t.Error("a line outside the text has an origin")
	}
}
