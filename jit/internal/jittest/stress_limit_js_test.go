//go:build stress

package jittest

import (
	"os"
	"syscall/js"
	"testing"
)

// prlimit runs that command on Node's process.
func prlimit(_ *testing.T, option string) {
	childProcess := js.Global().Get("process").Call("getBuiltinModule", "node:child_process")
	childProcess.Call("execFileSync", "prlimit", []any{"--pid", os.Getpid(), option})
}
