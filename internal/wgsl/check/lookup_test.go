package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// checkAt checks a shader that may have errors, and returns the offset of its ^.
func checkAt(t *testing.T, marked string) (*Module, int) {
	t.Helper()
	before, after, _ := strings.Cut(marked, "^")
	file, err := syntax.Parse(before + after)
	if err != nil {
		t.Fatal(err)
	}
	m, _ := Check(file, Options{})
	return m, len(before)
}

func innermost(m *Module, offset int) *syntax.Node {
	path := m.Path(offset)
	return path[len(path)-1]
}

// A $ marks the declaration, if there is one.
func TestDeclaredNameOf(t *testing.T) {
	for _, marked := range []string{
		"fn f() -> u32 { return ^later; } const $later = 1u;",
		"const $a = 1; fn f() { let a = ^a; }",
		"const a = 1; fn f() { let $a = a; _ = ^a; }",
		"fn f($a: u32) { wrong(); _ = ^a; }",
		"struct $S { a: u32 } fn f(s: ^S) {}",
		"struct S { a: u32, $b: u32 } alias T = S; fn f(p: ptr<function, T>) { p.^b = 1; }",
		"struct S { $^a: u32 }",
		"struct S { a: u32 } fn f(s: S) { _ = s.^b; }",
		"const a = vec2(1).^x;",
		"const a = frexp(1.5).^exp;",
		"const a = ^min(1, 2);",
	} {
		m, offset := checkAt(t, strings.ReplaceAll(marked, "$", ""))
		got := -1
		if name := m.DeclaredNameOf(innermost(m, offset)); name != nil {
			got = int(name.Start)
		}
		if want := strings.Index(strings.ReplaceAll(marked, "^", ""), "$"); got != want {
			t.Errorf("%s: got %d, want %d", marked, got, want)
		}
	}
}

func TestInScope(t *testing.T) {
	for marked, want := range map[string]string{
		"const a = 1; fn f(p: u32) { let a = 2; ^ let b = 3; }":         "let a, parameter p, function f",
		"const a = 1; fn f() { let a = a^; }":                           "const a, function f",
		"fn f() { let a = 1;^ }":                                        "let a, function f",
		"fn f() { { let a = 1; }^ }":                                    "function f",
		"fn f() { for (var i = 0; ^i < 2; i++) { let b = i; } }":        "var i, function f",
		"fn f() { for (var i = 0^; i < 2; i++) {} }":                    "function f",
		"fn f() { loop { let a = true; continuing { break if ^a; } } }": "let a, function f",
		"fn f(p: u32, q: ^u32) {} const_assert true;":                   "function f",
	} {
		m, offset := checkAt(t, marked)
		var got []string
		for _, s := range m.InScope(offset) {
			got = append(got, fmt.Sprint(s.Kind, " ", s.Name.Text))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q", marked, got)
		}
	}
}

func TestTypesAndValuesSurviveAnErrorElsewhere(t *testing.T) {
	m, offset := checkAt(t, "const n = 3; fn f() { missing(); var a: u32 = n ^* 2; }")
	if n := innermost(m, offset); m.TypeOf(n).String() != "u32" || m.ValueOf(n).Int != 6 {
		t.Errorf("got %+v", m.Of(n))
	}
}

func TestAModuleWithErrorsAnswersEveryQuestion(t *testing.T) {
	for _, c := range wgsltest.ErrorCases(t) {
		file, err := syntax.Parse(c.Source)
		if err != nil {
			continue
		}
		m, _ := Check(file, Options{})
		file.Root.Walk(func(n *syntax.Node) bool {
			if name := m.DeclaredNameOf(n); name != nil && name.Name != n.Name {
				t.Errorf("%s: %s leads to %s", c.Source, m.Text(n), m.Text(name))
			}
			for _, s := range m.InScope(int(n.Start)) {
				if s.Global == nil && s.Start > n.Start {
					t.Errorf("%s: %s is in scope before its declaration", c.Source, s.Name.Text)
				}
			}
			return true
		})
	}
}
