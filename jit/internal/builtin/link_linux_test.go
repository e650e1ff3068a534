//go:build cgo

package builtin

import (
	"os/exec"
	"testing"
)

func TestImportingJitLeavesOtherCCodeAlone(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "run", "./testdata/arithmetic").CombinedOutput()
	if err != nil || string(out) != "2.25 2\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
