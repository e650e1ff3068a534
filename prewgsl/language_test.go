package prewgsl_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/prewgsl"
)

type files map[string]string

func (f files) parse(includeDirs ...string) (*prewgsl.Template, error) {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return prewgsl.ParseFS(fsys, "main.wgsl", includeDirs...)
}

func (f files) expand(spec string, defines ...string) (*prewgsl.Source, error) {
	t, err := f.parse()
	if err != nil {
		return nil, err
	}
	v, err := t.Variant(spec, defines...)
	if err != nil {
		return nil, err
	}
	return t.Expand(v)
}

func only(text string) files { return files{"main.wgsl": text} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func requireCode(t *testing.T, f files, want string, defines ...string) {
	t.Helper()
	src, err := f.expand("", defines...)
	if err != nil {
		t.Errorf("%q: %v", f, err)
	} else if got := squeeze(src.Text); got != want {
		t.Errorf("%q\n gives %q\n  want %q", f, got, want)
	}
}

// requireError wants a diagnostic whose text holds each part.
func requireError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if _, ok := errors.AsType[*prewgsl.Diagnostic](err); !ok {
		t.Errorf("got %v, want a diagnostic with %q", err, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is missing from:\n%v", part, err)
		}
	}
}

func TestText(t *testing.T) {
	for _, c := range [][]string{ // template, code, defines
		{"", ""},
		{"A // A\n/* A /* A */ A */ A", "1 // A /* A /* A */ A */ 1", "A=1"},
		{"1.f 1e5 0x1p-3f 1.5e+3f 2u v.f", "1.f 1e5 0x1p-3f 1.5e+3f 2u v.X", "f=X", "e5=X", "u=X"},
		{"0x1e+A 1e+A", "0x1e+2 1e+2", "A=2"},
		{"αβ β 变量 A\u2028A", "αβ 1 2 3 3", "β=1", "变量=2", "A=3"},
		{"x OP= N.0;", "x += 1.0;", "OP=+", "N=1"},
		{"x-N a/P F(a)F(b)", "x- -1 a/ *p a b", "N=-1", "P=*p", "F(x)=x"},
		{"A", "1", " A = 1 // one"},
		{"A", "2", "A=1", "A=2"},
		{"A", "a == b", "A=a == b"},
		{"  #  define A 1\n#\nA", "1"},
		{"/* c */ #define /* c */ A /* c\n c */ 1 // c\nA", "/* c */1"},
		{"#define A 1 \\  \n + 2 // c \\\n + 3\nA", "1 + 2 + 3"},
		{"#define A (x)\nA", "(x)"},
		{"#define A 1 \\", ""},
		{"#define B A\n#define A 1\nB\n#undef A\nB", "1 A"},
		{"#if 0\n#bogus\n#if (((\n#else junk\n#endif\n#error no\n#include \"absent\"\n#endif\nx", "x"},
		{"#if 1\na\n#elif 1 / 0\n#endif", "a"},
		{"#if(1)\na\n#else// c\nb\n#endif/* c */", "a"},
		{"// #if 0\na # b", "// #if 0 a # b"},

		{"F (1,\n2) F", "2+1 F", "F(a,b)=b+a"},
		{"F(F(1))", "((1))", "F(x)=(x)"},
		{"F() G()", "1 []", "F()=1", "G(x)=[x]"},
		{"F(1 /* , ) */ // )\n)", "[1]", "F(x)=[x]"},
		{"G(1) PICK(F)(2)", "[1] [2]", "F(x)=[x]", "G=F", "PICK(f)=f"},
		{"APPLY(F, 1)", "[1]", "F(x)=[x]", "APPLY(f,x)=f(x)"},
		{"G(PAIR)", "2+1", "F(a,b)=b+a", "G(x)=F(x)", "PAIR=1,2"},
		{"F(1)", "1", "F(x)=x", "x=2"},
		{"F(f, 1, 2) F(g)", "f(1, 2) g()", "F(name, ...)=name(__VA_ARGS__)"},

		{"N##u N ## u a##N##b 1##N N##.5", "4u 4u a4b 14 4.5", "N=4"},
		{"SIZE_##T", "2", "T=f16", "SIZE_f16=2"},
		{"OP_##K(1)", "-1", "K=NEG", "OP_NEG(x)=-x"},
		{"a##b##c", "abc", "ab=wrong"},
		{"F(1)##F(2)", "a1a2", "F(x)=a##x"},
		{"x E##y x##E y x CAT(,y) CAT(x,) y", "x y x y x y x y", "E", "CAT(a,b)=a##b"},
		{"a##M", "abc", "M=b##c", "abc_=wrong"},
		{"a /* c */ ## /* c */ b", "ab"},
		{"x +##= 1", "x += 1"},
		{"a F(0##u + 2u) b", "a (0u + 2u) b", "F(x)=(x)"},
		{"G", "a (0u) b", "F(x)=(x)", "G=a F(0##u) b"},

		{"#for I in 0..2\n#for J in I..2\nm##I##J\n#endfor\n#endfor\nI", "m00 m01 m11 I"},
		{"#for I in -1..1\nx-I\n#endfor", "x- -1 x-0"},
		{"#for I in 3..1\nx\n#endfor", ""},
		{"#for I in 0u..N / 2\nI\n#endfor\nI", "0 1 9", "N=2+2", "I=9"},
		{"#for I in 0..3\n#if I % 2\nI\n#endif\n#endfor", "1"},
		{"#for I in 0..2\n#define R##I (I * 2)\n#endfor\nR0 R1", "(0 * 2) (1 * 2)"},
		{"#for I in 0..3\n#ifdef HAS##I\nI\n#endif\n#endfor", "2", "HAS2"},

		{"const a = 1;\nrequires x;\nfn f() {}\nenable a, b;\ndiagnostic(off, y);", "requires x; enable a, b; diagnostic(off, y); const a = 1; fn f() {}"},
		{"enable a;\nconst a = 1;\nE", "enable a; enable b; const a = 1;", "E=enable b;"},
		{"const a = 1;\n@diagnostic(off, x) fn f() { }\n// enable b;", "const a = 1; @diagnostic(off, x) fn f() { } // enable b;"},
	} {
		requireCode(t, only(c[0]), c[1], c[2:]...)
	}
}

func TestConditions(t *testing.T) {
	defines := []string{
		"EMPTY", "SUM=1+2", "T=f32", "U=T", "V=vec4<f32>", "N=64u", "K=1", "IN1_TYPE=F32", "SIZE_F32=4",
		"MAX(a,b)=(a > b ? a : b)", "TWICE(a)=a * 2", "SIZE_OF(T)=SIZE_##T", "BIGGEST=MAX",
	}
	for _, condition := range []string{
		"1 + 2 * 3 == 7", "1 << 2 + 1 == 8", "(1 | 2 ^ 3 & 1) == 3", "7 - 2 - 1 == 4", "-7 / 2 == -3", "-7 % 2 == -1",
		"~0 == -1", "- -1 == 1", "!!5 == 1", "-~1 == 2", "0 ? 0 : 0 ? 0 : 1", "1 < 2 == 1", "0x10 == 16i", "true && !false",
		"1 || 1 / 0", "!(0 && 1 / 0)", "1 ? 1 : 1 / 0", "4294967296 > 4294967295", "-9223372036854775807 - 1 < 0",
		"EMPTY == 1", "MISSING == 0", "SUM * 2 == 6", "N == 64", "defined N && defined ( N ) && !defined(MISSING)",
		"T == f32", "T != f16", "(U) == T", "A != B", "!T", "V != f32", "N != f32",
		"MAX(MAX(1, 2), 0) == 2", "TWICE(SUM) == 6", "MAX(EMPTY, 0)", "BIGGEST(1, 2) == 2",
		"IN##K##_TYPE == F32", "defined(IN##K##_TYPE)", "SIZE_OF(IN##K##_TYPE) == 4", "K##0 == 10",
	} {
		requireCode(t, only("#if "+condition+"\nyes\n#endif\n#if !("+condition+")\nno\n#endif"), "yes", defines...)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range [][]string{ // template, then parts of the message
		{"#if 9223372036854775807 + 1\n#endif", "1:25", "overflows"},
		{"#if -9223372036854775807 - 2\n#endif", "overflows"},
		{"#if 4294967296 * 4294967296\n#endif", "overflows"},
		{"#if -(-9223372036854775807 - 1)\n#endif", "overflows"},
		{"#if (-9223372036854775807 - 1) / -1\n#endif", "overflows"},
		{"#if 1 << 63\n#endif", "overflows"},
		{"#if 1 >> -1\n#endif", "shift by -1"},
		{"#if 9223372036854775808\n#endif", "overflows"},
		{"#if 1 % 0\n#endif", "1:7", "division by zero"},
		{"#if 1.5\n#endif", "1.5 is not an integer"},
		{"#if 1 2\n#endif", "1:7", `unexpected "2"`},
		{"#if 1)\n#endif", `unexpected ")"`},
		{"#if A = 1\n#endif", "did you mean ==?"},
		{"#if 1 +\n#endif", "ends too soon"},
		{"#if 1 ? 2\n#endif", "ends too soon"},
		{"#if\n#endif", "expected an expression"},
		{"#if defined(A\n#endif", "expected )"},
		{"#if 1 && \\\n  $\n#endif", "2:3"},
		{"#if F(1)\n#endif", "F is not a function-like macro"},
		{"#define T f32\n#if T < 1\n#endif", "T is the name f32"},
		{"#define X 1.5\n#if X > 1\n#endif", `X is "1.5"`},
		{"#define X 1 2\n#if X\n#endif", `X is "1 2"`},
		{"#define A B\n#define B A\n#if A\n#endif", "3:5", "A -> B -> A"},
		{"#define F(x) F(x)\n#if F(1)\n#endif", "F is recursive"},
		{"#define F(x) F(x)\n F(1)", "2:2", "F -> F"},
		{"#define X a##b\n#define ab X\nX", "X -> ab -> X"},
		{"#define F(a) a\nF(1, 2)", "takes 1 argument, not 2"},
		{"#define F(a) a\nF(array<f32, 4>)", "alias"},
		{"#define F(a) a\nF(1", "no closing )"},
		{"#define F(a, a) a", "named twice"},
		{"#define F(1) a", "not a parameter name"},
		{"#define A=1", "expected a space"},
		{"#define 1", "expected a macro name"},
		{"#define defined 1", "cannot be a macro's name"},
		{"#undef", "needs a macro name"},
		{"a ##", "both sides"},
		{"#define A ##b\nA", "2:1", "both sides"},
		{"x\n#if 1", "2:1", "has no #endif"},
		{"#endif", "without #if"},
		{"#if 1\n#else\n#elif 1\n#endif", "3:1", "after the #else on line 2"},
		{"#if 0\n#else if 1\n#endif", "write #elif 1"},
		{"#if 1\n#endif x", `unexpected "x"`},
		{"#for I in 0..2\n#endif", "expected #endfor"},
		{"#for I 0..2\n#endfor", "NAME in START..END"},
		{"#define N f32\n#for I in 0..N\n#endfor", "not an integer"},
		{"#defien A", "did you mean #define?"},
		{"#pragma twice", "#pragma once"},
		{"#include", "needs a file name"},
		{`#include "a" b`, `unexpected "b"`},
		{`#error "see http://x" // c`, `error: "see http://x"` + "\n"},
		{"a /* /* */", "1:3", "never closed"},
		{"let \xe9 = 1;", "1:5", "not UTF-8"},
		{"a\x00b\x00", "UTF-16"},
	} {
		t.Run(c[0], func(t *testing.T) {
			_, err := only(c[0]).expand("")
			requireError(t, err, c[1:]...)
		})
	}
}

func TestWarnings(t *testing.T) {
	src := must(only("#for I in 0..3\n#warning slow path\n#endfor\n#for I in 0..N\n#endfor").expand("", "A=1"))
	var got []string
	for _, w := range src.Warnings {
		got = append(got, fmt.Sprintf("%s %s %s [%s]", w.Position, w.Severity, w.Message, w.Variant))
	}
	want := "main.wgsl:2:1 warning slow path [-D A=1]; main.wgsl:4:14 warning N is not defined, so this end of the range is 0 [-D A=1]"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
}

func TestFilesAsSaved(t *testing.T) {
	const clean = "//#variant t (A) B\n#define N \\\n 4 // é\n#if N == 4\nconst é = N;\n#endif\n"
	utf16 := func(bigEndian bool) string {
		var out []byte
		for _, r := range "\ufeff" + clean {
			if bigEndian {
				r = r>>8 | r&0xff<<8
			}
			out = append(out, byte(r), byte(r>>8))
		}
		return string(out)
	}
	key := func(text string) prewgsl.Key { return must(must(only(text).parse()).Variant("t=B")).Key() }
	for _, saved := range []string{
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), "\ufeff" + clean, clean + "\x1a", utf16(false), utf16(true),
	} {
		requireCode(t, only(saved), "const é = 4;")
		if key(saved) != key(clean) {
			t.Errorf("%q has another key", saved)
		}
	}
	requireCode(t, only(strings.ReplaceAll("//#param A 1\n\ufeff #define B 2\nA / B", " ", "\u00a0")), "1 / 2")
	requireCode(t, only("// caf\xe9\nx"), "// caf\ufffd x")
}

// A template learns which of its identifiers tend to be macros, and must still notice a new one.
func TestEarlierExpansionsLeaveNoMark(t *testing.T) {
	const names = 200
	text := numbered(names, "n%d x##n%d ") + "\n"
	template := must(only(text).parse())
	for i := range names {
		define := fmt.Sprintf("n%d=hit", i)
		if got := must(template.Expand(must(template.Variant("", define)))).Text; got != must(only(text).expand("", define)).Text {
			t.Fatalf("with %s, got %q", define, got)
		}
	}
}
