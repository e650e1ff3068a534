package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExpandReplacesOnlyExpansionsOfItsTemplate(t *testing.T) {
	const (
		binding = "@group(0) @binding(0) var<storage, read_write> totals: array<u32>;\n"
		search  = "fn search(first: u32, last: u32) -> u32 { let low = first; let high = last; return low + high; }\n"
		entry   = "@compute @workgroup_size(8) fn main() { totals[0] += 1; }\n"
		source  = binding + "#ifdef SLOW\n" + search + "#endif\n@compute @workgroup_size(N) fn main() { totals[0] += 1; }\n"
	)
	for name, c := range map[string]struct {
		before          string
		replaces, keeps bool
	}{
		"another variant":       {binding + search + entry, true, false},
		"a minified one":        {"@group(0)@binding(0)var<storage,read_write>totals:array<u32>;@compute@workgroup_size(8)fn main(){totals[0]+=1;}", true, false},
		"one saved on Windows":  {"\ufeff" + strings.ReplaceAll(binding+entry, "\n", "\r\n"), true, false},
		"one before an edit":    {binding + strings.Replace(entry, "+=", "*=", 1), true, true},
		"a shader of one's own": {"var<storage> pixels: array<u32>;\nfn main() { let blurred = 1; }\n", false, false},
		"one with its names":    {binding + "@compute @workgroup_size(8) fn main() { if totals[1] > 2 { totals[2] = max(totals[1], 4); } }\n", false, false},
		"a copy of the source":  {source, false, false},
		"comments":              {"// Only a plan so far.\n", false, false},
		"notes":                 {"Remember to rename totals.\n", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			dir, temporary := folderWith(t, map[string]string{"a.wgsl": source, "out.wgsl": c.before}), t.TempDir()
			t.Setenv("TMPDIR", temporary)
			t.Setenv("TMP", temporary)
			got := runIn(t, dir, "a.wgsl", "-DN=2", "-o", "out.wgsl")
			want, status := c.before, 1
			if c.replaces {
				want, status = runIn(t, dir, "a.wgsl", "-DN=2").stdout, 0
			}
			if after, err := os.ReadFile(filepath.Join(dir, "out.wgsl")); err != nil || string(after) != want || got.status != status {
				t.Errorf("got %+v, and the file has %q (%v)", got, after, err)
			}
			copies, _ := filepath.Glob(filepath.Join(temporary, "*out.wgsl"))
			if c.keeps != (copies != nil) {
				t.Fatalf("got the copies %q", copies)
			}
			for _, path := range copies {
				if kept, err := os.ReadFile(path); string(kept) != c.before || !strings.Contains(got.stderr, path) {
					t.Errorf("got %+v, and the copy has %q (%v)", got, kept, err)
				}
			}
		})
	}
}

func TestExpandKnowsTheNamesOfATemplateInUTF16(t *testing.T) {
	saved := []byte{0xff, 0xfe}
	for _, b := range []byte("#ifdef SLOW\nconst slow = 1;\n#else\nconst fast = 1;\n#endif\n") {
		saved = append(saved, b, 0)
	}
	dir := folderWith(t, map[string]string{"a.wgsl": string(saved), "out.wgsl": "const slow = 1;\n"})
	if got := runIn(t, dir, "a.wgsl", "-o", "out.wgsl"); got.status != 0 {
		t.Errorf("got %+v", got)
	}
}
