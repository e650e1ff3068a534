package wgsl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r", "")
}

var samples = []string{"compute.wgsl", "constants.wgsl", "graphics.wgsl", "subgroups.wgsl"}

// withMain turns {{ }} into a compute entry point.
func withMain(source string) string {
	return strings.NewReplacer("{{", "@compute @workgroup_size(1) fn main() {", "}}", "}").Replace(source)
}

func mustParse(t testing.TB, source string) *Module {
	t.Helper()
	m, err := Parse(withMain(source))
	if faults, failed := errors.AsType[Errors](err); failed {
		t.Fatalf("%v\nat: %.80s\nin:\n%.6000s", err, withMain(source)[faults[0].Offset:], source)
	}
	return m
}

func faultsOf(t testing.TB, err error) Errors {
	t.Helper()
	faults, failed := errors.AsType[Errors](err)
	if !failed {
		t.Fatalf("got %v, want faults", err)
	}
	return faults
}

func TestValidShadersPass(t *testing.T) {
	for _, name := range samples {
		mustParse(t, read(t, name))
	}
	for _, source := range []string{
		"",
		";;",
		"const a = 1;\u0085const b = a; // comment\u2028const c = b; const d = c;\r\n",
		"var<private> a: array<vec2<u32>,2>= array<vec2<u32>, (4 >> 1),>();",
		"{{ let a = 1; let b = a < 2 || a > 3; let c = (a < 2) == (a > 3); let d = select((a < 2), a >= 3, b); }}",
		"const f32 = 1; fn min(vec2: u32) -> u32 { let vec2f = vec2; { let vec2 = vec2f; return vec2; } }",
		"const a = 1; {{ let b = a; let a = a + 1; for (var a = a; a < 3; a++) { let a = a; } }}",
		"@group(0) @binding(0) var<uniform> a: u32; @group(0) @binding(0) var<uniform> b: u32; {{ _ = a; }}",
		"override n = 0; const t = array(1, 2); {{ if n > 0 { let a = 1 / n + t[n - 1]; } }}",
		"fn f(p: ptr<function, u32>, q: ptr<function, u32>) -> u32 { return *p + *q; } {{ var a = 1u; f(&a, &a); }}",
		"fn f(a: u32) -> u32 { switch a { case 0 { return 1; } default { loop { return 2; } } } }",
		"{{ _ = 1099511627776; var<(function)> a = 1; (a)++; *&a = 2; }}",
		"enable chromium_future_thing; @future(1) fn f(a: future<f32, mode>) { futureCall(a).x = 1; }",
		"@group(0) @binding(0) var<storage> b: buffer; {{ let a = *bufferView<u32>(&b, 0) + 1; }}",
	} {
		mustParse(t, source)
	}
}

type faultCase struct {
	source, message string
	offset          int
}

func faultCases(t testing.TB) []faultCase {
	t.Helper()
	var cases []faultCase
	for _, paragraph := range strings.Split(read(t, "faults.txt"), "\n\n")[1:] {
		marked, message, _ := strings.Cut(strings.TrimSpace(paragraph), "\n")
		before, after, _ := strings.Cut(withMain(marked), "^")
		cases = append(cases, faultCase{before + after, message, len(before)})
	}
	return cases
}

func TestFaultsAreFoundOnceAndInPlace(t *testing.T) {
	for _, c := range faultCases(t) {
		_, err := Parse(c.source)
		if faults, _ := errors.AsType[Errors](err); len(faults) != 1 || faults[0].Message != c.message || faults[0].Offset != c.offset {
			t.Errorf("%s\n got %q\nwant %q at %d", c.source, err, c.message, c.offset)
			for _, fault := range faults {
				t.Logf("at %d", fault.Offset)
			}
		}
	}
}

func TestFaultsComeInOrderWithTheirNames(t *testing.T) {
	_, err := Parse("fn f() { g(); let a = FIRST + FIRST; } fn g() { let a = SECOND; }")
	faults := faultsOf(t, err)
	if len(faults) != 2 || faults[0].Undeclared != "FIRST" || faults[1].Undeclared != "SECOND" {
		t.Errorf("got %v", err)
	}
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	const many = 5000
	repeat := strings.Repeat
	for source, message := range map[string]string{
		"const a = 1;\x00": "NUL",
		"// caf\xe9":       "UTF-8",
		"const a = " + repeat("(", many) + "1" + repeat(")", many) + ";":           "nested more than",
		"const a = " + repeat("- ", many) + "1;":                                   "nested more than",
		"alias A = " + repeat("array<", many) + "u32" + repeat(",1>", many) + ";":  "nested more than",
		"fn f() " + repeat("{", many) + repeat("}", many):                          "nested more than",
		"fn f() { if true {}" + repeat(" else if true {}", many) + "}":             "nested more than",
		"alias A0 = u32;" + numbered(many, "alias A%[2]d = array<A%[1]d, 1>;"):     "nested more than",
		"const a = 1" + repeat(" + 1", 10*many) + ";":                              "operations deep",
		"const a = vec2(1)" + repeat(".xy", many) + ";":                            "operations deep",
		numbered(many, "const a%d = a%d;") + "const a5000 = 1;":                    "depend on each other",
		"fn f0() {}" + numbered(many, "fn f%[2]d() { f%[1]d(); }"):                 "depend on each other",
		"const m = mat4x4f(); const a = array(" + repeat("m * m,", 10*many) + ");": "values",
		repeat(";", maxTokens+2):                                                   "tokens",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.50q: got %.200v, want %q", source, err, message)
		}
	}
	if _, err := Parse(numbered(1000, "const a%d = b%d;")); len(faultsOf(t, err)) != maxErrors {
		t.Errorf("got %d faults, want %d", len(faultsOf(t, err)), maxErrors)
	}
}

func ExampleParse() {
	m, err := Parse(`
		const DST = 1;
		@group(0) @binding(DST + 1) var<storage, read_write> dst: array<vec3f>;
		@compute @workgroup_size(8 * 8) fn main() { dst[0] = vec3(1); }`)
	if err != nil {
		fmt.Println(err)
		return
	}
	entry := m.EntryPoints[0]
	dst := entry.Bindings[0]
	fmt.Println(entry.WorkgroupSize, dst.Name, dst.Index, dst.Type, dst.Type.Stride())
	// Output: [64 1 1] dst 2 array<vec3<f32>> 16
}
