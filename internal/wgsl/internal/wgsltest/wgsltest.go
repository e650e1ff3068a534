// Package wgsltest holds the samples and helpers that the tests of several stages share.
package wgsltest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// Samples name valid shaders that use most of the language between them.
var Samples = []string{"compute.wgsl", "constants.wgsl", "graphics.wgsl", "subgroups.wgsl"}

// Read returns a file of internal/wgsl/testdata. The test must be in a package right below internal/wgsl.
func Read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r", "")
}

// WithMain turns {{ }} into a compute entry point.
func WithMain(source string) string {
	return strings.NewReplacer("{{", "@compute @workgroup_size(1) fn main() {", "}}", "}").Replace(source)
}

// ErrorsOf returns the shader's errors that err holds, and fails the test if it has none.
func ErrorsOf(t testing.TB, err error) syntax.Errors {
	t.Helper()
	list, failed := errors.AsType[syntax.Errors](err)
	if !failed {
		t.Fatalf("got %v, want errors in the shader", err)
	}
	return list
}

// An ErrorCase is a shader with exactly one error.
type ErrorCase struct {
	Source, Message string
	Offset          int
}

// ErrorCases reads testdata/errors.txt.
func ErrorCases(t testing.TB) []ErrorCase {
	t.Helper()
	var cases []ErrorCase
	for _, paragraph := range strings.Split(Read(t, "errors.txt"), "\n\n")[1:] {
		marked, message, _ := strings.Cut(strings.TrimSpace(paragraph), "\n")
		before, after, _ := strings.Cut(WithMain(marked), "^")
		cases = append(cases, ErrorCase{before + after, message, len(before)})
	}
	return cases
}
