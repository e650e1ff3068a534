//go:build stress && !js

package jittest

import (
	"os"
	"os/exec"
	"strconv"
	"testing"
)

// prlimit runs that command on this process.
func prlimit(t *testing.T, option string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), "prlimit", "--pid", strconv.Itoa(os.Getpid()), option).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}
