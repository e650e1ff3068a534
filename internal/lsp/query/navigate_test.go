package query_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/query"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
)

// sharedModule makes a workspace in which some programs import one module, and returns a function that
// asks for the definition of a word of that module. Only the last program declares its feature.
func sharedModule(t *testing.T, users int) func(word string) []document.Location {
	t.Helper()
	const shared = "fn twice(v: vec2f) -> f32 { let a = v.x; @if(FAST) return a; @else return a * 2; }\n"
	const user = "import package::shared_code::twice;\nfn f() { let a: f32 = twice(vec2f()); }\n"
	dir, files := t.TempDir(), map[string]string{"shared_code.wesl": shared, "last.wesl": "//#variant speed (slow) fast -> FAST\n" + user}
	for i := range users {
		files[fmt.Sprintf("user%d.wesl", i)] = user
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := workspace.New([]string{dir}, workspace.Settings{})
	return func(word string) []document.Location {
		return query.Definition(t.Context(), s, s.Text(filepath.Join(dir, "shared_code.wesl")), strings.Index(shared, word))
	}
}

func TestWGSLsOwnWordsAreNotSoughtInEveryProgram(t *testing.T) {
	few, many := sharedModule(t, 1), sharedModule(t, 40)
	for _, word := range []string{"let", "f32", "x;"} {
		small, large := testing.AllocsPerRun(3, func() { few(word) }), testing.AllocsPerRun(3, func() { many(word) })
		if found := many(word); found != nil || large > 2*small {
			t.Errorf("%s is defined at %v, and takes %v allocations with 2 users and %v with 41", word, found, small, large)
		}
	}
}

func TestAFeatureLeadsToTheUserThatDeclaresIt(t *testing.T) {
	if found := sharedModule(t, 3)("FAST"); len(found) != 1 || filepath.Base(found[0].Path) != "last.wesl" {
		t.Errorf("got %v", found)
	}
}
