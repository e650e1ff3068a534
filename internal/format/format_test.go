package format_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/prewgsl/prewgsl/internal/format"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func formatted(t testing.TB, text string) string {
	t.Helper()
	out, err := format.Source("a.wgsl", text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return out
}

func TestStyle(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"empty": {"\n\n", ""},
		"statements": {
			"fn f( a:i32,p :ptr< function,i32 > )->i32\n{\n\n\tlet b=-a*~a;* p+=1 ;a ++;\n\n\n if(b>a){return b;}\nelse{b--;return(a);}\n\n}",
			"fn f(a: i32, p: ptr<function, i32>) -> i32 {\n    let b = -a * ~a;\n    *p += 1;\n    a++;\n\n    if (b > a) { return b; } else {\n        b--;\n        return (a);\n    }\n}\n",
		},
		"declarations": {
			"diagnostic (off,x);@group (0)@binding(0)var < private >x:array<vec4<f32> ,2 >=array ( ) ;struct A{a:u32,b:f32};struct B##K{\na:u32,b:array<f32,2>}",
			"diagnostic(off, x);\n@group(0) @binding(0) var<private> x: array<vec4<f32>, 2> = array();\nstruct A { a: u32, b: f32 };\nstruct B##K {\n    a: u32,\n    b: array<f32, 2>\n}\n",
		},
		"continued lines": {
			"@compute\n  fn f(\na:u32,\n){\nlet x=a+\na\n-g(a,\nh(\n1));for(var i=0;i<2;i++){\n}\nswitch a{case 1,\n2:{}default{}}}",
			"@compute\nfn f(\n    a: u32,\n) {\n    let x = a +\n        a\n        - g(a,\n            h(\n                1));\n    for (var i = 0; i < 2; i++) {}\n    switch a {\n        case 1,\n            2: {}\n        default {}\n    }\n}\n",
		},
		"comments": {
			"  //#variant a  B C  \nfn f(){ // one\n/* two\n   three */\nlet a=g(/*b=*/1);// four\nlet long_name=1;   // five\n}",
			"//#variant a  B C\nfn f() { // one\n    /* two\n       three */\n    let a = g(/*b=*/1); // four\n    let long_name = 1;  // five\n}\n",
		},
		"branches that split a statement": {
			"fn f(){\n  #  ifdef   A  \nif(a){\n #else\nif(b&&\nc){\n#endif // A\nx=\n#if B\n1;\n#else\n2;\n#endif\ny=3;\n}\n}",
			"fn f() {\n#ifdef A\n    if (a) {\n#else\n    if (b &&\n        c) {\n#endif // A\n        x =\n#if B\n            1;\n#else\n            2;\n#endif\n        y = 3;\n    }\n}\n",
		},
		"macros": {
			"#define F(x)  x+ \\\n   1\n#define G (x)\nfn f(){\nSTEP(1)\nlet acc##I=N.0*ROWS##u;x[0] OP= 2;\n}",
			"#define F(x)  x+ \\\n   1\n#define G (x)\nfn f() {\n    STEP(1)\n    let acc##I = N.0 * ROWS##u;\n    x[0] OP= 2;\n}\n",
		},
		"lists that end in a separator": {
			"struct S{a:array<f32,2,>,}\nfn f(){for(;;){}for(var i=0;i<2;){i++;;}}",
			"struct S { a: array<f32, 2,>, }\nfn f() {\n    for (;;) {}\n    for (var i = 0; i < 2;) {\n        i++;;\n    }\n}\n",
		},
		"a chain of conditions": {
			"fn f(){\n@if(A){\na();\n}@elif(B){\nb();\n}@else{\nc();\n}@if(C){d();}\n}",
			"fn f() {\n    @if(A) {\n        a();\n    } @elif(B) {\n        b();\n    } @else {\n        c();\n    }\n    @if(C) { d(); }\n}\n",
		},
		"WESL": {
			"import package :: a::{ b,c::{d as e} };\nimport {\nf::g,\n};\n@if( A&&!B )\nfn f(){@if(C) *p=super::h<i32,a::T>(1);}",
			"import package::a::{b, c::{d as e}};\nimport {\n    f::g,\n};\n@if(A && !B)\nfn f() { @if(C) *p = super::h<i32, a::T>(1); }\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := formatted(t, c.in); got != c.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
			if again := formatted(t, c.want); again != c.want {
				t.Errorf("a second run gives:\n%s", again)
			}
		})
	}
}

func TestOtherLanguagesAreLeftAlone(t *testing.T) {
	for name, text := range map[string]string{"embed.py": "if a:\n    print('x')\n", "README.md": "# Shaders\n\n    indented\n", "Makefile": "a: b\n\tcc $<\n"} {
		if _, err := format.Source(name, text); err == nil || !strings.Contains(err.Error(), "left alone") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if got, err := format.Source("part.tmpl", "#ifdef A\nlet a##N=1; // it's\n#endif\n"); got != "#ifdef A\nlet a##N = 1; // it's\n#endif\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	const messy, tidy = "const a=1;// é\nconst b=2;\n", "const a = 1; // é\nconst b = 2;\n"
	windows := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	latin1 := func(s string) string { return strings.ReplaceAll(s, "é", "\xe9") }
	marked := func(s string) string { return "\ufeff" + s }
	utf16 := func(s string) string {
		s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return s
	}
	for _, c := range []struct {
		save func(string) string
		want string
	}{{windows, windows(tidy)}, {latin1, latin1(tidy)}, {marked, tidy}, {utf16, tidy}} {
		if got := formatted(t, c.save(messy)); got != c.want {
			t.Errorf("%q became %q, want %q", c.save(messy), got, c.want)
		}
		if got := formatted(t, c.save(tidy)); got != c.save(tidy) {
			t.Errorf("%q needs no change, but became %q", c.save(tidy), got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"#if A\n":                   "a.wgsl:1:1: error: this #if has no #endif",
		"\n/* a":                    "a.wgsl:2:1: error: this comment is never closed",
		strings.Repeat("(", 1000):   "nested deeper than the limit of 256",
		strings.Repeat("a ", 1<<21): "more than 1048576 tokens",
		strings.Repeat("{", 250) + strings.Repeat(";\n", 20_000): "would be larger than the limit",
	} {
		if _, err := format.Source("a.wgsl", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}

// tokensOf gives the tokens of an expansion, or nil if there is none.
func tokensOf(text string, defines []string) (words []string) {
	template, err := prewgsl.Parse("a.wgsl", text)
	if err != nil {
		return nil
	}
	variant, err := template.Variant("", defines...)
	if err != nil {
		return nil
	}
	source, err := template.Expand(variant)
	if err != nil {
		return nil
	}
	tokens, _, _ := syntax.Scan(source.Text)
	for _, token := range tokens {
		words = append(words, source.Text[token.Start:token.End])
	}
	return words
}

func TestRandomTextKeepsItsTokensAndSettles(t *testing.T) {
	pieces := strings.Fields(`a b N T F(a) x##N 1 2.5 .5 1e 0x1 u e if else struct var return import ( ) [ ] { } { } < > >> << >= <= = ==
		+ - * / & && | ! ~ ++ -- -> += , ; ; : :: a.b N.0 @ # ' /*c*/ vec2<f32>`)
	pieces = append(pieces, "// c\n", "/* c\n d */", "\n#define M a  b\n", "x OP= a", "x OP -a", "F(a) . b", " 1.")
	gaps := []string{"", "", " ", " ", "\n", "\n\n\n", "\t"}
	random := rand.New(rand.NewPCG(1, 2))
	soup := func() string {
		var text strings.Builder
		for range random.IntN(7) {
			text.WriteString(pieces[random.IntN(len(pieces))] + gaps[random.IntN(len(gaps))])
		}
		return text.String()
	}
	compared := 0
	for range 10_000 {
		text := soup() + "\n#ifdef A\n" + soup() + "\n#else\n" + soup() + "\n#endif\n" + soup()
		once, err := format.Source("a.wgsl", text)
		if err != nil {
			continue
		}
		if twice := formatted(t, once); twice != once {
			t.Fatalf("%q became %q, and then %q", text, once, twice)
		}
		for _, defines := range [][]string{{"A", "N=3", "T=f32", "OP=+", "F(x)=(x)"}, {"N=4", "T=i32", "OP=-"}} {
			before, after := tokensOf(text, defines), tokensOf(once, defines)
			if !slices.Equal(before, after) {
				t.Fatalf("%q became %q, which with %q gives\n%q, not\n%q", text, once, defines, after, before)
			}
			compared += min(len(before), 1)
		}
	}
	if compared < 10_000 {
		t.Errorf("only %d expansions were compared", compared)
	}
}

func BenchmarkFormat(b *testing.B) {
	text, err := os.ReadFile(filepath.FromSlash("../../kernels/internal/matmul/shaders/matmul_tile.wgsl"))
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		formatted(b, string(text))
	}
}
