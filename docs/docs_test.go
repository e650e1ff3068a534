package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	names, _ := filepath.Glob("*.md")
	texts := map[string]string{}
	for _, name := range append(names, "../README.md") {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = string(text)
	}
	return texts
}

func withoutLayout(code string) string { return strings.Join(strings.Fields(code), " ") }

// Each Go snippet is a part of an example or a test, so it compiles and runs. A go:generate line
// has another path outside this module.
func TestGoSnippetsAreRun(t *testing.T) {
	var run strings.Builder
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || path != ".." && entry.Name()[0] == '.') {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || !strings.Contains(path, "example") && !strings.HasSuffix(path, "_test.go") {
			return err
		}
		code, err := os.ReadFile(path)
		run.WriteString(withoutLayout(string(code)))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	snippets := regexp.MustCompile("(?s)```go\n(.*?)```")
	for name, text := range pages(t) {
		for _, match := range snippets.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(run.String(), withoutLayout(match[1])) && !strings.HasPrefix(match[1], "//go:generate") {
				t.Errorf("%s shows code that no example has:\n%s", name, match[1])
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`\]\(([\w./-]+\.(?:md|svg|png))[#)]`)
	for name, text := range pages(t) {
		for _, match := range links.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(name), match[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
