package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestExpandReplacesOnlyExpansionsOfItsTemplate(t *testing.T) {
	const source = `@group(0) @binding(0) var<storage, read_write> totals: array<u32>;
#ifdef SLOW
fn search(first: u32, last: u32) -> u32 { let low = first; let high = last; return low + high; }
#endif
@compute @workgroup_size(N) fn main() { totals[0] = 1; }
`
	for name, c := range map[string]struct {
		before   string
		replaces bool
	}{
		"another variant":       {"var<storage> totals: array<u32>;\nfn search() { let low = 1; let high = 2; }\nfn main() {}\n", true},
		"a minified one":        {"var<storage,read_write>totals:array<u32>;fn main(){}", true},
		"one saved on Windows":  {"\ufeffvar<storage> totals: array<u32>;\r\nfn main() {}\r\n", true},
		"one before an edit":    {"var<storage> totals: array<u32>;\nfn main() { let dropped = 1; }\n", true},
		"a shader of one's own": {"var<storage> pixels: array<u32>;\nfn main() { let blurred = 1; }\n", false},
		"a copy of the source":  {source, false},
		"comments":              {"// Only a plan so far.\n", false},
		"notes":                 {"Remember to rename totals.\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := folderWith(t, map[string]string{"a.wgsl": source, "out.wgsl": c.before})
			got := runIn(t, dir, "a.wgsl", "-DN=2", "-o", "out.wgsl")
			want, status := c.before, 1
			if c.replaces {
				want, status = runIn(t, dir, "a.wgsl", "-DN=2").stdout, 0
			}
			if after, err := os.ReadFile(filepath.Join(dir, "out.wgsl")); err != nil || string(after) != want || got.status != status {
				t.Errorf("got %+v, and the file has %q (%v)", got, after, err)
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
