package check

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

func mustParse(t testing.TB, source string) *Module {
	t.Helper()
	m, err := Parse(wgsltest.WithMain(source), Options{})
	if errs, failed := errors.AsType[syntax.Errors](err); failed {
		t.Fatalf("%v\nat: %.80s\nin:\n%.6000s", err, wgsltest.WithMain(source)[errs[0].Offset:], source)
	}
	return m
}

func TestValidShadersPass(t *testing.T) {
	for _, name := range wgsltest.Samples {
		mustParse(t, wgsltest.Read(t, name))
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
		"override n = 1 << 30; var<workgroup> a: array<vec4f, n>; const b = array<u32, 70000>()[1];",
		"{{ _ = 1099511627776; var<(function)> a = 1; (a)++; *&a = 2; }}",
		"enable chromium_future_thing; @future(1) fn f(a: future<f32, mode>) { futureCall(a).x = 1; }",
		"@group(0) @binding(0) var<storage> b: buffer; {{ let a = *bufferView<u32>(&b, 0) + 1; }}",
	} {
		mustParse(t, source)
	}
}

func TestErrorsAreFoundOnceAndInPlace(t *testing.T) {
	for _, c := range wgsltest.ErrorCases(t) {
		_, err := Parse(c.Source, Options{})
		if errs, _ := errors.AsType[syntax.Errors](err); len(errs) != 1 || errs[0].Message != c.Message || errs[0].Offset != c.Offset {
			t.Errorf("%s\n got %q\nwant %q at %d", c.Source, err, c.Message, c.Offset)
			for _, e := range errs {
				t.Logf("at %d", e.Offset)
			}
		}
	}
}

func TestErrorsComeInOrderWithTheirNames(t *testing.T) {
	_, err := Parse("fn f() { g(); let a = FIRST + FIRST; } fn g() { let a = SECOND; }", Options{})
	errs := wgsltest.ErrorsOf(t, err)
	if len(errs) != 2 || errs[0].Undeclared != "FIRST" || errs[1].Undeclared != "SECOND" {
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
		repeat(";", syntax.MaxTokens+2):                                            "tokens",
	} {
		if _, err := Parse(source, Options{}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.50q: got %.200v, want %q", source, err, message)
		}
	}
	if _, err := Parse(numbered(1000, "const a%d = b%d;"), Options{}); len(wgsltest.ErrorsOf(t, err)) != maxErrors {
		t.Errorf("got %d errors, want %d", len(wgsltest.ErrorsOf(t, err)), maxErrors)
	}
}

func TestErrorsCoverTheirText(t *testing.T) {
	for source, want := range map[string]string{
		"const a = 1 + missing;":          "missing",
		"const a: bool = 1 + 2;":          "1 + 2",
		"const a = vec2(1).zz;":           "zz",
		"const a = 1; const a: u32 = 2;":  "a",
		"const a = true && true || true;": "||",
		"const a = 1 const b = 2;":        "",
		"const a = while;":                "while",
		"const a = §;":                    "§",
		"fn f() -> u32 {}":                "}",
		"{{ a + b; }}":                    "a",
		"{{ discard; }}":                  "discard;",
		"@group(0) const a = 1;":          "@group(0)",
	} {
		source = wgsltest.WithMain(source)
		_, err := Parse(source, Options{})
		if e := wgsltest.ErrorsOf(t, err)[0]; source[e.Offset:e.End] != want {
			t.Errorf("%s: %v covers %q", source, e, source[e.Offset:e.End])
		}
	}
}
