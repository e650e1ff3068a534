package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestGenCheck(t *testing.T) {
	dir := folderWith(t, map[string]string{"main.wgsl": "const a = N;"})
	for _, step := range []struct {
		args   string
		status int
	}{{"-DN=1 --check", 1}, {"-DN=1 --check", 1}, {"-DN=1", 0}, {"-DN=1 --check", 0}, {"-DN=2 --check", 1}, {"-DN=1 --check", 0}} {
		if got := runIn(t, dir, strings.Fields("gen main.wgsl --lang js -o out.js "+step.args)...); got.status != step.status {
			t.Fatalf("%s: status %d\n%s", step.args, got.status, got.stderr)
		}
	}
}

// The kills are spread over the time that a whole run takes.
func TestKilledGenLeavesAWholeFile(t *testing.T) {
	const kills = 200
	dir := folderWith(t, map[string]string{"main.wgsl": "const a = N;\n" + strings.Repeat("// padding\n", 50_000)})
	t.Setenv("TMPDIR", dir)
	args := func(n int) []string { return strings.Fields(fmt.Sprint("gen main.wgsl --lang js -o out.js -DN=", n)) }
	output := func() []byte {
		data, err := os.ReadFile(filepath.Join(dir, "out.js"))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var whole [2][]byte
	start := time.Now()
	for n := range whole {
		runIn(t, dir, args(n)...)
		whole[n] = output()
	}
	span, current := time.Since(start)/2, 1
	for i := range kills {
		cmd := command(t, dir, args(1-current)...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(span * time.Duration(i) / kills)
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if data := output(); bytes.Equal(data, whole[1-current]) {
			current = 1 - current
		} else if !bytes.Equal(data, whole[current]) {
			t.Fatalf("kill %d left %d bytes of %d", i, len(data), len(whole[0]))
		}
	}
}

func TestGenCheckIgnoresWindowsLineEnds(t *testing.T) {
	dir := folderWith(t, map[string]string{"a.wgsl": "const a = 1;\n"})
	args, path := []string{"gen", "a.wgsl", "--lang", "js", "-o", "a.js"}, filepath.Join(dir, "a.js")
	runIn(t, dir, args...)
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.ReplaceAll(string(data), "\n", "\r\n")), 0o644)
	}
	if got := runIn(t, dir, append(args, "--check")...); err != nil || got.status != 0 {
		t.Errorf("status %d, %v\n%s", got.status, err, got.stderr)
	}
}

func TestStandardOutputByNameIsAppendedTo(t *testing.T) {
	dir := folderWith(t, map[string]string{"a.wgsl": "const a = 1;\n"})
	got := replay(t, dir, "$ { echo first; prewgsl a.wgsl -o /dev/stdout; echo next; } > log; prewgsl a.wgsl -o /dev/stdout >> log; cat log\n")
	if !strings.HasSuffix(got, "\nfirst\nconst a = 1;\nnext\nconst a = 1;\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestCargoLinesStayOutOfTheCode(t *testing.T) {
	dir := folderWith(t, map[string]string{"a.wgsl": "const a = 1;\n"})
	if got := replay(t, dir, "$ prewgsl gen a.wgsl --lang rust -o /dev/stdout\n"); !strings.Contains(got, "pub mod a") || strings.Contains(got, "cargo:") {
		t.Errorf("got:\n%s", got)
	}
}
