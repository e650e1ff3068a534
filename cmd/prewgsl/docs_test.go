package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite the output shown in the docs' console blocks")

// TestDocSessions runs the console blocks of some pages. A wgsl block that starts with a file's name is that file.
func TestDocSessions(t *testing.T) {
	fences := regexp.MustCompile("(?s)```(wgsl|console)\n(.*?)```")
	for _, name := range []string{"templates.md", "wesl.md", "format.md", "inspect.md", "generate.md", "from-pre-wgsl.md", "expressions.md", "commands.md", "checked.md", "../README.md"} {
		path, dir := filepath.Join("../../docs", name), t.TempDir()
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		fresh := fences.ReplaceAllStringFunc(string(page), func(block string) string {
			match := fences.FindStringSubmatch(block)
			if match[1] == "wgsl" {
				if err := os.WriteFile(filepath.Join(dir, strings.Fields(match[2])[1]), []byte(match[2]), 0o644); err != nil {
					t.Fatal(err)
				}
				return block
			}
			got := replay(t, dir, match[2])
			if got != match[2] && !*updateDocs {
				t.Errorf("%s shows:\n%s\nbut the commands give:\n%s", name, match[2], got)
			}
			return "```console\n" + got + "```"
		})
		if *updateDocs {
			if err := os.WriteFile(path, []byte(fresh), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// replay returns a session's commands, each followed by what it prints.
func replay(t *testing.T, dir, session string) string {
	t.Helper()
	var transcript strings.Builder
	for line := range strings.Lines(session) {
		if script, ok := strings.CutPrefix(line, "$ "); ok {
			self := command(t, dir)
			shell := exec.Command("sh", "-c", `prewgsl() { "$SELF" "$@"; }; `+script)
			shell.Dir, shell.Env = dir, slices.Concat(self.Env, []string{"SELF=" + self.Path, "LC_ALL=C"})
			out, _ := shell.CombinedOutput() // some examples fail on purpose, and show it
			transcript.WriteString(line + string(out))
		}
	}
	return transcript.String()
}
