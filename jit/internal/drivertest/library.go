package drivertest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// SharedLibrary compiles C source into a file of this name, alone in a folder, and returns its path.
func SharedLibrary(t *testing.T, name, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	compiler := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", path, "-xc", "-")
	compiler.Stdin = strings.NewReader(source)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}
