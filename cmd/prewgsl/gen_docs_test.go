package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestGenDocPrograms builds the hosts that the docs show, each of which asks for a workgroup of 128.
func TestGenDocPrograms(t *testing.T) {
	blocks := func(page, language string) (found []string) {
		text, err := os.ReadFile("../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			found = append(found, match[1])
		}
		return found
	}
	const compile = " --lang cpp -o shaders.hpp && c++ -std=c++17 -fno-exceptions main.cpp -o main && ./main"
	rust := blocks("generate.md", "rust")
	files := map[string]string{
		"binary.wgsl": blocks("generate.md", "wgsl")[0], "main.cpp": blocks("generate.md", "cpp")[0],
		"main.js": blocks("generate.md", "js")[0], "package.json": `{"type": "module"}`,
		"src/main.rs": rust[0], "build.rs": rust[1], "Cargo.toml": "[package]\nname = \"host\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"old/unary.wgsl": blocks("from-pre-wgsl.md", "wgsl")[0], "old/main.cpp": blocks("from-pre-wgsl.md", "cpp")[0],
	}
	for _, c := range []struct{ tool, script, want string }{
		{"c++", "prewgsl gen binary.wgsl" + compile, ""},
		{"c++", "cd old && prewgsl explain unary.wgsl -D WG_SIZE=256 | grep '^//#' > unary.wgsl.variants && prewgsl gen unary.wgsl" + compile, "abs(x[0])"},
		{"node", "prewgsl gen binary.wgsl --lang js -o shaders.js && node main.js", "uniform 32"},
		// Cargo must notice the edit, and then that there is nothing more to do.
		{"cargo", `mkdir bin && ln -s "$SELF" bin/prewgsl && PATH="$PWD/bin:$PATH" && cargo run -q --offline && echo '// edited' >> binary.wgsl && ` +
			`cargo run -q --offline && touch other && cargo build -v --offline --color never`, "// edited\n32 bytes\n       Fresh host"},
	} {
		t.Run(c.tool, func(t *testing.T) {
			if _, err := exec.LookPath(c.tool); err != nil && os.Getenv("REQUIRE_DRIVERS") == "" {
				t.Skipf("%s is not installed", c.tool)
			}
			_, got, _ := strings.Cut(replay(t, folderWith(t, files), "$ "+c.script+"\n"), "\n")
			if !strings.Contains(got, "@workgroup_size(128)") || !strings.Contains(got, c.want) {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}
