package main

import (
	"strings"
	"testing"
)

func TestDashReadsStandardInput(t *testing.T) {
	dir := folderWith(t, map[string]string{"near.wgsl": "const near = 1;\n", "far/far.wgsl": "const far = N;\n"})
	for args, want := range map[string]string{
		"-":          "const near = 1;\nconst far = 2;",
		"expand -":   "const far = 2;",
		"variants -": "N=3",
		"check -":    "checked 2 variants: 0 errors",
	} {
		cmd := command(t, dir, append(strings.Fields(args), "-I", "far")...)
		cmd.Stdin = strings.NewReader("//#variant N 2 3\n#include \"near.wgsl\"\n#include \"far.wgsl\"\n")
		if strings.HasPrefix(want, "const") {
			cmd.Args = append(cmd.Args, "--variant", "N=2")
		}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v: %s", args, err, out)
		}
	}
}
