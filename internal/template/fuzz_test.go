package template

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/prewgsl/prewgsl/internal/diag"
)

func requireDiagnostic(t *testing.T, err error) {
	t.Helper()
	if d, ok := errors.AsType[*diag.Diagnostic](err); !ok || d.File == "" || d.Message == "" || d.Error() == "" {
		t.Fatalf("%#v is not a diagnostic with a place", err)
	}
}

// exercise expands a few variants, and checks what must hold of any template.
func exercise(t *testing.T, main, included, spec, define string) {
	t.Helper()
	template, err := Load(fstest.MapFS{"main": {Data: []byte(main)}, "a": {Data: []byte(included)}}, "main", nil)
	if err != nil {
		requireDiagnostic(t, err)
		return
	}
	for d := range template.Root().Directives() {
		_, _, _ = d.Tests(), d.Macro(), d.String()
	}
	template.VetDeclarations(template.always, func(string) bool { return false }, func(string) bool { return false })
	all, _ := template.Variants("")
	for v := range all {
		v.Key()
		break
	}
	v, err := template.Variant(spec, define)
	if err != nil {
		requireDiagnostic(t, err)
		return
	}
	if again, err := template.Variant(v.Name(), define); !slices.Contains(v.values, unset) {
		if err != nil || again.Key() != v.Key() {
			t.Fatalf("%q does not name the same variant: %v", v.Name(), err)
		}
	}
	code, _, err := v.Expand(nil)
	if err != nil {
		requireDiagnostic(t, err)
		return
	}
	origins := SourceMap{Variant: v}
	if origins.Code() != code || !utf8.ValidString(code) {
		t.Fatalf("a second expansion gave %q after %q", origins.Code(), code)
	}
	for offset := range min(len(code), 500) {
		if d := origins.Diagnose(offset, "x"); d.Line == 0 {
			t.Fatalf("offset %d of %q has no origin", offset, code)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range [][2]string{
		{"#define F(a, ...) a##__VA_ARGS__ \\\n // c \\\n x\nF(1, 2) F(,) D##u\n#include \"a\"\n", "#pragma once\nconst a=1;enable f16;"},
		{"#for I in 0..D\n#define R##I I\n#ifdef R##I\nR##I /* /* */ */\n#endif\n#endfor\n", ""},
		{"#if D > 1\n#include <a>\n#elif 1\n#warning w\n#else\n#error e\n#endif", "#undef D\né 1.e+3f"},
		{"#define F(x) (x)\n#define G F\na F(0##u + 2u) G(G)(1) ##\n", ""},
		{"#0", ""},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, main, included string) { exercise(t, main, included, "", "D=2") })
}

func FuzzCondition(f *testing.F) {
	f.Add("defined(A) || !B && (1 << 3) % 2 ? -D : ~0x1Fu", "D=1+2")
	f.Add("F(F(1, 2), D##0) == f32 && defined X##D", "F(a,b)=a##b > b")
	f.Fuzz(func(t *testing.T, condition, define string) {
		exercise(t, "#if "+condition+"\nx\n#endif\n"+condition, "", "", define)
	})
}

func FuzzDeclarations(f *testing.F) {
	f.Add("//#variant op ADD (SUB) -> OP_{op} X={P}\n//#param P 1 tune 2\n//#derive op == ADD -> Y=(1 + {op})\n//#exclude P > 1", `op=ADD,P="1 "`, "Z")
	f.Add("//#variant n -1 0 4x4\n//#exclude 1 / n\n//#varaint", "n=-1", "n=4x4")
	f.Fuzz(func(t *testing.T, declarations, spec, define string) { exercise(t, declarations, "", spec, define) })
}

// FuzzInline checks that a template with its includes inlined expands to the same code.
func FuzzInline(f *testing.F) {
	f.Add("#include \"a\"\n#include \"b\"\nP", "#pragma once\n//#param P 1\na", "#include \"a\"\nb")
	f.Add("#ifdef X\n#include \"a\"\n#endif\n#include \"a\"\n#include \"a\"", "#pragma once\na // c", "")
	f.Add("#include \"a\"\n#include \"a\"", "#ifndef G\n#define G\n#include \"b\"\na\n#endif", "#include \"a\"\nb")
	f.Add("#for I in 0..3\n#include \"a\"\n#endfor\n#if 0\n#include \"absent\"\n#endif", "#if I == 1\n#pragma once\n#endif\nI", "")
	f.Add("#pragma once\n#include \"a\"\nm", "#include \"main\"\n#define A \\", "")
	f.Fuzz(func(t *testing.T, main, a, b string) {
		template, err := Load(fstest.MapFS{"main": {Data: []byte(main)}, "a": {Data: []byte(a)}, "b": {Data: []byte(b)}}, "main", nil)
		if err != nil {
			return
		}
		want, err := defaultCode(template)
		if err != nil {
			return
		}
		text, _, err := template.Inline()
		if err != nil {
			requireDiagnostic(t, err)
			return
		}
		if template, err = Parse("inlined", text); err != nil {
			t.Fatalf("%v\nin:\n%s", err, text)
		}
		got, err := defaultCode(template)
		if err != nil && !strings.Contains(err.Error(), "recursive include") || err == nil && CodeHash(got) != CodeHash(want) {
			t.Fatalf("got %q (%v), want %q, from:\n%s", got, err, want, text)
		}
	})
}

func defaultCode(t *Template) (string, error) {
	v, err := t.Variant("")
	if err != nil {
		return "", err
	}
	code, _, err := v.Expand(nil)
	return code, err
}
