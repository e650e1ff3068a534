//go:build unix

package gen

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/internal/gen/emit"
)

func date(t *testing.T, path string, age time.Duration) {
	t.Helper()
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
		t.Fatal(err)
	}
}

// Each build tool must see an odd name change, go quiet afterwards, and survive its deletion.
func TestDepfileWorksWithBuildTools(t *testing.T) {
	var accepted strings.Builder
	for c := '!'; c <= '~'; c++ {
		if _, err := depfileName("a" + string(c) + "b"); err == nil && len(emit.Words(string(c), true)) == 0 && c != '/' {
			accepted.WriteString(string(c))
		}
	}
	if want := "!#$()+,-.:=@[]_{}~"; accepted.String() != want {
		t.Fatalf("names may hold %s, want %s", accepted.String(), want)
	}
	for tool, args := range map[string][]string{"make": {"-n"}, "ninja": {}} {
		for _, c := range append(strings.Split(accepted.String()+" é", ""), "(x86) ", "[id]", ":=", " = ", ": ") {
			t.Run(tool+c, func(t *testing.T) {
				t.Chdir(t.TempDir())
				odd := "a" + c + "b.wgsl"
				write(t, "Makefile", "out.js:\n\t@echo stale\n-include deps.d\n")
				write(t, "build.ninja", "rule gen\n  command = echo stale\n  depfile = deps.d\n  generator = 1\nbuild out.js: gen\n")
				write(t, "main.wgsl", "const a = 1;")
				write(t, odd, "const b = 1;")
				o := Options{Files: []string{"main.wgsl", odd}, Depfile: "deps.d"}
				expect := func(when string, stale bool) {
					t.Helper()
					if got := run(t, tool, args...); strings.Contains(got, "stale") != stale {
						t.Fatalf("%s: %s\n%s", when, got, read(t, "deps.d"))
					}
					_ = os.Remove(".ninja_log")
				}
				generate(t, o, "js", "out.js")
				expect("at first", false)
				date(t, "main.wgsl", 2*time.Hour)
				date(t, "out.js", time.Hour)
				expect("after a touch", true)
				generate(t, o, "js", "out.js")
				expect("after a run that changed nothing", false)
				if tool == "make" && strings.Contains(c, "=") {
					return // Make stops, and names the file that it misses.
				}
				if err := os.Remove(odd); err != nil {
					t.Fatal(err)
				}
				expect("after a deletion", true)
			})
		}
	}
}

func TestDepfileRefusesWhatWouldBeMisread(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a1", "")
	for _, names := range [][2]string{{"o=t", "in"}, {"out", "i=n"}, {"o;t", "in"}, {"out", "a\nb"}, {"out", "~in"}, {"out", "a(b)"}, {"out", "a[1]"}} {
		if text, err := depfile(names[0], names[1:]); err == nil {
			t.Errorf("%q gave:\n%s", names, text)
		}
	}
}
