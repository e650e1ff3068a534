package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestExpandReplacesWhatItWroteUntilThatIsEdited(t *testing.T) {
	dir := folderWith(t, map[string]string{"a.wgsl": "const a = 1;\n", "b.wgsl": "fn other() {}\n"})
	if err := syscall.Setxattr(filepath.Join(dir, "a.wgsl"), "user.probe", []byte("1"), 0); err != nil {
		t.Skip("the file system has no extended attributes:", err)
	}
	for _, name := range []string{"a.wgsl", "b.wgsl", "a.wgsl"} {
		if got := runIn(t, dir, name, "-o", "out.wgsl"); got != (outcome{}) {
			t.Fatalf("%s gives %+v", name, got)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "out.wgsl"), []byte("const mine = 1;\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if got := runIn(t, dir, "a.wgsl", "-o", "out.wgsl"); got.status != 1 {
		t.Errorf("got %+v", got)
	}
}
