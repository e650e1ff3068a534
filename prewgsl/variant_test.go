package prewgsl_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/prewgsl"
)

const declarations = `//#variant op    ADD SUB DIV               -> OP_{op}
//#variant type  F32 I32                   -> TYPE_{type} FN={op}_{type}
//#variant alias (DEFAULT) INPLACE OVERLAP -> {alias} // a comment
//#variant width (NONE) 2 4
//#param   WG 256 tune 64 128
//#derive  type == I32 -> LANES=8 STEP=(WG * 2)
//#derive  alias == INPLACE && defined(LANES) -> LANES=16
//#exclude op == DIV && type == I32
//#exclude width == 4 && WG < 128
`

func TestVariantDefines(t *testing.T) {
	template := must(only(declarations).parse())
	for _, c := range [][]string{ // spec, name, defines, then the caller's defines
		{"type=F32 op=ADD", "op=ADD type=F32 alias=DEFAULT width=NONE", "FN=ADD_F32 OP_ADD TYPE_F32 WG=256"},
		{"op=SUB,type=I32, WG=64 width=2", "op=SUB type=I32 alias=DEFAULT width=2 WG=64", "FN=SUB_I32 LANES=8 OP_SUB STEP=(WG * 2) TYPE_I32 WG=64 width=2"},
		{"op=ADD type=I32 alias=INPLACE WG=256", "op=ADD type=I32 alias=INPLACE width=NONE", "FN=ADD_I32 INPLACE LANES=16 OP_ADD STEP=(WG * 2) TYPE_I32 WG=256"},
		{"op=ADD type=F32", `op=ADD type=F32 alias=DEFAULT width=2 WG="1 + 1"`, "FN=x OP_ADD TYPE_F32 WG=1 + 1 width=2", "WG=1 + 1", "FN=x", "width=2"},
		{"", "op=SUB alias=OVERLAP width=NONE", "OP_SUB OVERLAP WG=256", "OP_SUB", "OVERLAP"},
	} {
		v := must(template.Variant(c[0], c[3:]...))
		if v.Name() != c[1] || strings.Join(v.Defines(), " ") != c[2] {
			t.Errorf("%q is %q with %q", c[0], v.Name(), v.Defines())
		}
		if c[0] != "" && must(template.Variant(v.Name())).Name() != v.Name() {
			t.Errorf("%q does not name itself", v.Name())
		}
	}
	if want := []prewgsl.Param{{Name: "WG", Default: "256", Tune: []string{"64", "128"}}}; !reflect.DeepEqual(template.Params(), want) {
		t.Errorf("params are %v", template.Params())
	}
}

func TestVariantsEnumerates(t *testing.T) {
	template := must(only(declarations).parse())
	keys := map[prewgsl.Key]bool{}
	for v := range template.Variants() {
		if keys[v.Key()] = true; must(template.Variant(v.Name())).Key() != v.Key() {
			t.Errorf("%s has another key when named", v)
		}
	}
	if len(keys) != 5*3*3 {
		t.Errorf("got %d distinct variants", len(keys))
	}
	if all := slices.Collect(must(only("x").parse()).Variants()); len(all) != 1 || all[0].Name() != "" {
		t.Errorf("with no axes, got %v", all)
	}
	template = must(only("//#variant n 0 1\n//#exclude 1 / n == 1").parse())
	_, err := template.Expand(slices.Collect(template.Variants())[0])
	requireError(t, err, "2:14", "division by zero", "variant: n=0")
}

func TestBadSpecs(t *testing.T) {
	template := must(only(declarations).parse())
	for spec, part := range map[string]string{
		"op=ADD":                         "needs a value for type: one of F32 I32",
		"op=add type=F32":                "did you mean ADD?",
		"op=ADD tpye=F32":                "did you mean type?",
		"op=ADD op=SUB type=F32":         "gives op twice",
		"ADD":                            "expected NAME=VALUE",
		"op=":                            "op has no value",
		"op=DIV type=I32":                "main.wgsl:8:1",
		"op=ADD type=F32 width=4 WG=64u": "main.wgsl:9:1",
	} {
		_, err := template.Variant(spec)
		requireError(t, err, part)
	}
	for _, define := range []string{"", "=1", "1A", "A B", "A##B", "F(x=1", "A=1 /* open"} {
		_, err := template.Variant("op=ADD type=F32", define)
		requireError(t, err, "cannot define")
	}
	_, err := must(template.Variant("op=ADD type=F32 width=4")).With("WG=64")
	requireError(t, err, "excluded")
}

func TestBadDeclarations(t *testing.T) {
	for text, part := range map[string]string{
		"//#variant":                     "expected //#variant NAME VALUE...",
		"//#variant op -> X":             "1:15",
		"//#variant op A ->":             "expected //#variant",
		"//#variant 1op A":               "not a name",
		"//#variant op A A":              "value A twice",
		"//#variant op (A) (B)":          "already has the default A",
		"//#variant op A, B":             `"A," is not a value`,
		"//#variant op A -> {po}":        "{po} is not an axis",
		"//#variant op 1 -> {op}":        `cannot define "1"`,
		"//#variant op A\n//#param op 1": "already declared, on line 1",
		"//#param WG":                    "expected //#param",
		"//#param WG 1 2":                "expected //#param",
		"//#param WG 1 tune":             "expected //#param",
		"//#derive A == 1":               "expected //#derive",
		"//#derive A == -> B":            "ends too soon",
		"//#exclude":                     "expected //#exclude",
		"//#exclude op = A":              "did you mean ==?",
	} {
		_, err := only(text).parse()
		requireError(t, err, part)
	}
	requireCode(t, only("//#variants op A\n//#define A\n/*\n//#variant\n*/"), "//#variants op A //#define A /* //#variant */")
}

func TestWhereDeclarationsCount(t *testing.T) {
	f := files{
		"main.wgsl":          "//#param A 1\n//#param B 1\n#include \"always\"\n#if 1\n#include \"sometimes\"\n#endif\nA B C D",
		"main.wgsl.variants": "// for a template that cannot be edited\n//#param A 2",
		"always":             "//#param B 3\n//#param C 3",
		"sometimes":          "//#param D 4",
	}
	requireCode(t, f, "2 1 3 D")
	f["main.wgsl.variants"] = "param A 2"
	_, err := f.parse()
	requireError(t, err, "main.wgsl.variants:1:1", "only comments and declarations")
}

func TestUnchosenAxisWarns(t *testing.T) {
	src := must(only("//#variant op ADD SUB -> OP_{op}\n//#derive op != ADD -> X=1\nX").expand(""))
	if src.Text != "X\n" || len(src.Warnings) != 1 || !strings.Contains(src.Warnings[0].Message, "no value is chosen for op") {
		t.Errorf("got %q and %v", src.Text, src.Warnings)
	}
}

func TestKeys(t *testing.T) {
	base := files{"main.wgsl": "#include \"always\"\n#ifdef A\n#include \"live\"\n#else\n#include \"dead\"\n#endif", "always": "", "live": "", "dead": ""}
	key := func(edited string, defines ...string) prewgsl.Key {
		f := files{}
		for name, text := range base {
			if f[name] = text; name == edited {
				f[name] += "\nx"
			}
		}
		return must(must(f.parse()).Variant("", defines...)).Key()
	}
	want := key("", "A", "B=1")
	for _, same := range []prewgsl.Key{key("", "B=1", "A"), key("", "B=2", "A=", " B = 1 "), key("dead", "A", "B=1")} {
		if same != want {
			t.Errorf("got %s, want %s", same, want)
		}
	}
	seen := map[prewgsl.Key]bool{want: true}
	for i, other := range []prewgsl.Key{
		key("main.wgsl", "A", "B=1"), key("always", "A", "B=1"), key("live", "A", "B=1"),
		key("", "A", "B=2"), key("", "A", "B1"), key("", "A=B=1"), key("", "A", "B()=1"), key("", "A"),
	} {
		if seen[other] {
			t.Errorf("key %d collides", i)
		}
		seen[other] = true
	}
	// Tuning results are stored under keys, so a change here must be deliberate.
	if got := want.String(); got != "84103187a36fd2c8a4ef249127c419a3" {
		t.Errorf("the key is now %s", got)
	}
}

func TestWarmLookupDoesNotAllocate(t *testing.T) {
	template := must(only(declarations).parse())
	lookup := func() {
		must(template.Variant("op=ADD type=F32")).Key()
		must(template.Variant("op=ADD type=F32", "EXTRA", "N=4")).Key()
	}
	if lookup(); testing.AllocsPerRun(100, lookup) != 0 {
		t.Error("it allocates")
	}
}

func TestRememberedVariantsAreNotConfused(t *testing.T) {
	template := must(only("//#param N 1\nA B AB N").parse())
	long := strings.Repeat("1", 300)
	for range 2 {
		for _, c := range []struct {
			spec    string
			defines []string
			want    string
		}{
			{"", []string{"A", "B=2"}, "2 AB 1"},
			{"", []string{"AB=2"}, "A B 2 1"},
			{"", []string{"N=2", "N=3"}, "A B AB 3"},
			{"", []string{"N=3", "N=2"}, "A B AB 2"},
			{"N=3", []string{"N=2"}, "A B AB 2"},
			{"N=2", []string{"N=3"}, "A B AB 3"},
			{"", []string{"N=" + long + "2"}, "A B AB " + long + "2"},
			{"", []string{"N=" + long + "3"}, "A B AB " + long + "3"},
		} {
			text := must(template.Expand(must(template.Variant(c.spec, c.defines...)))).Text
			if got := strings.Join(strings.Fields(text), " "); !strings.HasSuffix(got, c.want) {
				t.Errorf("%q %q gives %q, want %q", c.spec, c.defines, got, c.want)
			}
		}
	}
}

func TestMisuse(t *testing.T) {
	a, b := must(only("a").parse()), must(only("a").parse())
	if _, err := a.Expand(must(b.Variant(""))); err == nil {
		t.Error("a variant of another template was expanded")
	}
	var zero prewgsl.Variant
	if _, err := zero.With("A"); err == nil || zero.Name() != "" || zero.Key() != (prewgsl.Key{}) || zero.Defines() != nil {
		t.Error("the zero Variant is not empty")
	}
	if _, err := prewgsl.ParseFS(nil, "a"); err == nil {
		t.Error("a nil file system was read")
	}
	if got := new(prewgsl.Source).Diagnose(0, "oops").Error(); got != "error: oops" {
		t.Errorf("got %q", got)
	}
}
