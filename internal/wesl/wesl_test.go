package wesl_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wesl"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// A project is some files, each led by a line such as "-- lib.wesl". The text before the first is main.wesl.
type project string

func (p project) files() (fsys fstest.MapFS, root string) {
	fsys = fstest.MapFS{}
	for i, part := range strings.Split(string(p), "\n-- ") {
		name, text := "main.wesl", part
		if i > 0 {
			name, text, _ = strings.Cut(part, "\n")
		}
		if i > 0 || text != "" {
			fsys[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if strings.HasSuffix(name, "main.wesl") {
			root = name
		}
	}
	return fsys, root
}

// load takes the command line's -I and -D as NAME=DIR after a slash, and as NAME[=VALUE].
func (p project) load(flags string) (*prewgsl.Template, prewgsl.Variant, error) {
	var packages, defines []string
	for flag := range strings.FieldsSeq(flags) {
		if mapping, ok := strings.CutPrefix(flag, "/"); ok {
			packages = append(packages, mapping)
		} else {
			defines = append(defines, flag)
		}
	}
	fsys, root := p.files()
	t, err := prewgsl.ParseFS(fsys, root, packages...)
	if err != nil {
		return nil, prewgsl.Variant{}, err
	}
	v, err := t.Variant("", defines...)
	return t, v, err
}

func (p project) expand(flags string) (string, error) {
	t, v, err := p.load(flags)
	if err != nil {
		return "", err
	}
	code, err := t.Expand(v)
	if err != nil {
		return "", err
	}
	return code.Text, nil
}

func (p project) check(flags string) error {
	t, v, err := p.load(flags)
	if err == nil {
		_, err = t.Reflect(v)
	}
	return err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const binding = "@group(0) @binding(0) var<uniform> "

func TestLinkedCode(t *testing.T) {
	for _, c := range []struct {
		name        string
		project     project
		flags, want string
	}{
		{"lists, aliases and modules", "import package::{a::{x, y as z}, b}; const c = x + z + b::deep::w;\n-- a.wesl\nconst x = 1; const y = 2; const unused = 3;\n-- b/deep.wgsl\nconst w = super::super::a::x;",
			"", "const c = x + z + w; const x = 1; const z = 2; const w = x;"},
		{"an unused import is never opened", "import nowhere::a; import package::absent::b;", "", ""},
		{"a cycle through the root", "const a = 1; const c = package::m::b;\n-- m.wesl\nconst b = package::main::a;", "", "const a = 1; const c = b; const b = a;"},
		{"a numbered name is one that no module has", "const k = package::m::k; const k0 = 1;\n-- m.wesl\nconst k = 2;", "", "const k = k1; const k0 = 1; const k1 = 2;"},
		{"a name is numbered only where it clashes", "@if(a) import package::x::V; @else import package::y::V; alias T = V;\n-- x.wesl\nalias V = u32;\n-- y.wesl\nalias V = f32;",
			"", "alias T = V; alias V = f32;"},
		{"the root can't hide a built-in from a module", "fn min() {} const a = package::m::b;\n-- m.wesl\nconst b = min(1, 2);", "", "fn min0() {} const a = b; const b = min(1, 2);"},
		{"a local can't hide a path", "fn f(view: u32) -> u32 { return view + package::m::view; }\n-- m.wesl\n" + binding + "view: u32;",
			"", "fn f(view0: u32) -> u32 { return view0 + view; } " + binding + "view: u32;"},
		{"the host's names win", "import package::m::{size as n}; const size = 1; override b = n + size;\n-- m.wesl\noverride size = 2;",
			"", "const size0 = 1; override b = size + size0; override size = 2;"},
		{"a parameter is not in scope in the head", "fn f(T: u32, b: T) -> T { let c = T; } alias T = u32; alias U = package::m::U;\n-- m.wesl\nalias U = T;",
			"", "fn f(T: u32, b: T0) -> T0 { let c = T; } alias T0 = u32; alias U = U0; alias U0 = T;"},
		{"a conditional local, off", "import package::m::x; fn f() { @if(a) let x = 1; _ = x; }\n-- m.wesl\nconst x = 2;", "", "fn f() { _ = x; } const x = 2;"},
		{"a conditional local, on", "import package::m::x; fn f() { @if(a) let x = 1; _ = x; }\n-- m.wesl\nconst x = 2;", "a", "fn f() { let x = 1; _ = x; }"},
		{"chains", "@if(a) const x = 1; @elif(b,) const x = 2; @else const x = 3; @if(!(a || b)) const y = 4;", "b", "const x = 2;"},
		{"false and zero are off", "@if(a) const x = 1; @if(b) const y = 1; @if(c) const z = 1;", "a=false b=0 c=2", "const z = 1;"},
		{"features have their own names", "const a = 2; @if(a) const b = a;", "a=5", "const a = 2; const b = a;"},
		{"members, parameters and cases", "struct S { @if(a) x: u32 /* x */, y: u32 } fn f(@if(a) p: u32, @else q: u32) { switch 1 { @if(a) case 1 {} default {} } }",
			"", "struct S { y: u32 } fn f(q: u32) { switch 1 { default {} } }"},
		{"words stay apart", "@must_use@if(true)fn f() {}", "", "@must_use fn f() {}"},
		{"groups", "@if(a) { const x = package::m::y; } @else { const x = 0; }\n-- m.wesl\n@if(a) { @if(b) { const y = 1; } @else const y = 2; const z = 3; }", "a", "const x = y; const y = 2;"},
		{"assertions come with their module", "const a = package::m::n;\n-- m.wesl\nconst n = 1; const k = 2; const_assert k > n;", "", "const a = n; const_assert k > n; const n = 1; const k = 2;"},
		{"extensions move to the top, once", "enable f16; const a = package::m::n;\n-- m.wesl\nenable f16, subgroups; @if(b) requires packed_4x8_integer_dot_product; const n = 1;",
			"", "enable subgroups; enable f16; const a = n; const n = 1;"},
		{"a module's filter covers its own functions", "fn f() { package::m::g(); package::m::h(); }\n-- m.wesl\ndiagnostic(off, derivative_uniformity); fn g() {} @diagnostic(error, derivative_uniformity) fn h() {}",
			"", "fn f() { g(); h(); } @diagnostic(off, derivative_uniformity) fn g() {} @diagnostic(error, derivative_uniformity) fn h() {}"},
		{"constants", "//#param M 3\nimport constants::N; const M = N * constants::M; @if(on) const c = constants::on;", "N=4u on",
			"const M = N * M0; const c = on; const N = 4u; const M0 = 3; const on = true;"},
		{"a package by flag", "const a = kit::m::b + kit::c;\n-- k/m.wesl\nconst b = package::c;\n-- k/package.wesl\nconst c = 1;", "/kit=k", "const a = b + c; const b = c; const c = 1;"},
		{"a root in a named package", "\n-- src/deep/main.wesl\nconst a = package::m::b + kit::m::b;\n-- src/m.wesl\nconst b = 1;", "/kit=src", "const a = b + b; const b = 1;"},
		{"the folder of wesl.toml", "\n-- wesl.toml\n\n-- deep/main.wesl\nconst a = package::m::b;\n-- m.wesl\nconst b = 1;", "", "const a = b; const b = 1;"},
		{"its shaders folder", "\n-- wesl.toml\n\n-- shaders/main.wesl\nconst a = package::m::b;\n-- shaders/m.wesl\nconst b = 1;", "", "const a = b; const b = 1;"},
		{"its root and dependencies", "\n-- app/wesl.toml\n\ufeff[package]\r\nroot = './gpu'\r\n[dependencies]\r\nkit = { path = '../k' }\n-- app/gpu/main.wesl\nconst a = kit::m::b;" +
			"\n-- k/wesl.toml\nroot = 'src'\ndependencies = 'auto'\n-- k/src/m.wesl\n\ufeffconst b =\r\n1;", "", "const a = b; const b = 1;"},
	} {
		code, err := c.project.expand(c.flags)
		if got := strings.Join(strings.Fields(code), " "); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func TestDeadLinesLeaveNoTrace(t *testing.T) {
	const source = "import package::m::g;\n//#param N 1\nfn f() {\n    @if(a)\n    g(); // gone\n    @else\n    return; // kept\n}\n"
	if got := must(project(source + "-- m.wesl\nfn g() {}").expand("")); got != "fn f() {\n    return; // kept\n}\n" {
		t.Errorf("got %q", got)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		project     project
		flags, want string
	}{
		{"import package::m::thrice;\nconst a = thrice;\n-- m.wesl\nconst twice = 2;", "", `main.wesl:1:20: .*m.wesl declares no thrice.*twice`},
		{"const a = package::m::b;\n-- m.wesl\nimport package::n::b;", "", `declares no b.*not passed on`},
		{"const a = package::m::b;", "", `main.wesl:1:20: .*cannot find the module package::m.*looked for: m.wesl, m.wgsl`},
		{"@if(x) const a = package::m::b;\n-- m.wesl\n\nconst b = ;", "x", `m.wesl:2:11: .*expected an expression`},
		{"import package::m; const a = m;\n-- m.wesl\n", "", `m is a module`},
		{"const a = kits::m::b;", "/kit=k", `unknown package kits \(did you mean kit\?\).*-I kits=DIR`},
		{"const a = kit::b;\n-- wesl.toml\n[dependencies]\nkit = {}", "", `gives no path for the package kit`},
		{"const a = 1;\n-- wesl.toml\n\nroot = ", "", `wesl.toml:2:`},
		{"const a = 1;\n-- wesl.toml\nroot = [1]", "", `wesl.toml: .*root must be a path`},
		{"const a = super::super::b;", "", `main.wesl:1:18: .*out of the package`},
		{"\nconst a = package::m::b;\n-- m.wesl\n@if(x) const b = 1;", "", `main.wesl:2:11: .*undeclared name b`},
		{"import package::m::b; const b = 1; const a = b;\n-- m.wesl\nconst b = 2;", "", `main.wesl:1:20: .*this module declares b too`},
		{"import package::m::b; import package::n::b; const a = b;\n-- m.wesl\nconst b = 2;\n-- n.wesl\nconst b = 3;", "", `b already means package::m::b`},
		{"const a = constants::N;", "", `main.wesl:1:11: .*-D N=VALUE`},
		{binding + "u: u32; fn f() { _ = package::m::u; }\n-- m.wesl\n\noverride u = 1;", "", `m.wesl:2:10: .*override u clashes with the binding at main.wesl:1`},
		{binding + "u: u32; fn f() { package::m::g(); }\n-- m.wesl\nfn g() { _ = u; }", "", `m.wesl:1:14: .*undeclared name u`},
		{binding + "step: u32; const a = package::m::b;\n-- m.wesl\nconst b = step(1, 2);", "", `WGSL's own step would be hidden`},
		{"const k = 1; const a = package::m::b;\n-- m.wesl\nconst b = k;", "", `m.wesl:1:11: .*undeclared name k\b`},
		{"struct S { a: u32 } fn f() -> S { return package::m::S(); }\n-- m.wesl\nstruct S { a: u32 }", "", `main.wesl:1:42: .*package::m::S`},
		{"fn g() { package::m::g(); }\n-- m.wesl\n\nfn g() { let x: u32 = 1.5; }", "", `m.wesl:2:`},
		{"fn f() { package::m::g(); }\n-- m.wesl\nfn g() { @if(x) h(); } fn h() { g(); }", "x", `m.wesl:1:.*recursion`},
		{"const a = ;\nconst b = (1;", "", `main.wesl:1:11: .*main.wesl:2:13: also: expected '\)'`},
		{"fn g() {} @compute @workgroup_size(2) fn f(@builtin(local_invocation_index) i: u32) { if i > 0 { package::m::g(); } }\n-- m.wesl\nfn g() { workgroupBarrier(); }",
			"", `m.wesl:1:10: .*uniform.*package::m::g`},
		{"import package::m::S; const a = S::x;\n-- m.wesl\nstruct S { x: u32 }", "", `main.wesl:1:36: .*S is an item of m.wesl`},
		{"#ifdef A\n#endif", "", `main.wesl:1:1: .*can't hold # directives`},
		{"@if(a) const x = 1; const y = 1; @else const x = 2;", "", `1:34: .*@else must follow`},
		{"@if(a) @if(b) const x = 1;", "", `already an @if`},
		{"@if() const x = 1;", "", `takes one condition`},
		{"@if(N > 2) const x = 1;", "", `only features.*//#derive N > 2`},
		{project("const a = package::" + strings.Repeat("m::", 300) + "b;"), "", `longer than the limit`},
	} {
		err := c.project.check(c.flags)
		if err == nil || !regexp.MustCompile("(?s)"+c.want).MatchString(err.Error()) || regexp.MustCompile(`\b[a-zA-Z]0\b`).MatchString(err.Error()) {
			t.Errorf("%q: got %v", c.project, err)
		}
	}
	if err := project("const a = package::m::b;").check(""); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is not fs.ErrNotExist", err)
	}
	if err := project("@if(x) const a = package::m::b;").check(""); err != nil {
		t.Errorf("a module that is not needed gave %v", err)
	}
}

func TestNotesSayWhyANameIsUndeclared(t *testing.T) {
	const library = "\n-- m.wesl\nconst a = 1; @if(true) { const b = 2; } @if(x) const c = 3;"
	for source, want := range map[project]string{
		"@if(x) import package::m::{b, a as k}; const n = k;": "[k is imported at main.wesl:1 only under @if(x)]",
		"import package::m::a; const n = a + b;":              "[m.wesl declares b, but this module does not import it]",
		"import package::m::c; const n = c;":                  "[c is declared at m.wesl:1 only under @if(x)]",
		"fn f() { @if(x) { let k = 1; } _ = k; }":             "[the k at main.wesl:1 ends with the braces around it: put the condition on the declaration itself]",
		"fn f() { @if(x) let k = 1; _ = k; }":                 "[k is declared at main.wesl:1 only under @if(x)]",
		"fn f() {} @if(x) { const k = 1; } const n = k;":      "[k is declared at main.wesl:1 only under @if(x)]",
	} {
		template, _, err := (source + library).load("")
		findings := must(must(template, err).Check(t.Context(), prewgsl.CheckOptions{})).Findings
		if len(findings) != 1 || fmt.Sprint(findings[0].Notes) != want {
			t.Errorf("%s: got %+v", source, findings)
		}
	}
}

func TestFeaturesAreAxes(t *testing.T) {
	const p project = `//#variant level (LOW) HIGH ULTRA -> Q_{level}
//#derive fog && lit -> haze
//#exclude level == ULTRA && !lit
@if(fog || Q_HIGH || haze || DEVICE_F16) const a = package::m::b;
-- m.wesl
//#exclude fog && shared_rule
@if(lit) const b = 1;
@else const b = 2;
@if(unreached || shared_rule) const c = 3;`
	template, v, err := p.load("lit Q_HIGH")
	if err != nil {
		t.Fatal(err)
	}
	var axes []string
	for _, axis := range template.Axes() {
		axes = append(axes, axis.Name)
	}
	if got := fmt.Sprintf("%v, %d, %s", axes, len(slices.Collect(template.Variants())), v); got != "[level fog lit shared_rule], 15, level=HIGH lit=true -D Q_HIGH" {
		t.Errorf("got %s", got)
	}
	if got := fmt.Sprint(must(v.With("fog")).Defines(), must(v.Switch("fog, lit=false")).Defines()); got != "[Q_HIGH fog haze lit] [Q_HIGH fog]" {
		t.Errorf("got %s", got)
	}
}

func TestKeyCoversEveryModule(t *testing.T) {
	key := func(p project, flags string) prewgsl.Key {
		_, v, err := p.load(flags)
		return must(v, err).Key()
	}
	const root = "@if(x) const a = package::m::b; @else const a = package::n::b;"
	keys := map[prewgsl.Key]bool{}
	for _, modules := range []project{"\n-- m.wesl\nconst b = 1;", "\n-- m.wesl\nconst b = 2;", "\n-- n.wesl\nconst b = 1;"} {
		keys[key(root+modules, "")], keys[key(root+modules, "x")] = true, true
	}
	if len(keys) != 6 || key(root, "x=true") != key("\n-- elsewhere/main.wesl\n"+root, "x") {
		t.Errorf("got %d keys of 6, or a key that depends on a path", len(keys))
	}
	if must(must(prewgsl.Parse("a.wesl", "")).Variant("")).Key() == must(must(prewgsl.Parse("a.wgsl", "")).Variant("")).Key() {
		t.Error("the key does not say which language the text is in")
	}
}

func TestFilesOnDisk(t *testing.T) {
	fsys, _ := project("\n-- wesl.toml\n\n-- a/b/main.wesl\nconst a = package::m::b + super::super::super::m::b + kit::m::b;\n-- m.wesl\nconst b = 1;\n-- other.wesl\n").files()
	dir := filepath.Join(t.TempDir(), "mes données")
	if err := os.CopyFS(dir, fsys); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(dir, "a", "b"))
	template := must(prewgsl.ParseFile("main.wesl", "kit="+dir))
	if got := filepath.ToSlash(fmt.Sprint(must(template.Files()))); got != "[../../m.wesl ../../wesl.toml main.wesl]" {
		t.Errorf("got %s", got)
	}
	if code := must(template.Expand(prewgsl.Variant{})).Text; strings.Count(code, "const b") != 1 {
		t.Errorf("got %s", code)
	}
}

func TestAHyphenInADependencyIsAnUnderscore(t *testing.T) {
	const source = "const a = my_kit::b;\n-- wesl.toml\n[dependencies]\nmy-kit = { path = 'kit' }\n-- kit/lib.wesl\nconst b = 1;"
	if err := project(source).check(""); err != nil {
		t.Error(err)
	}
}

func TestResolve(t *testing.T) {
	const source = `import package::m::{g as h, k}; import package::m;
fn f(p: u32) { let x = p; { @if(a) let x = 2; h(x, m::k, absent); } }`
	fsys, root := project(source + "\n-- m.wesl\nfn g() {} @if(a) const k = 1; @else const k = 2;").files()
	references, err := wesl.Resolve(template.ModuleFiles(fsys), root, nil)
	if err != nil {
		t.Fatal(err)
	}
	for before, want := range map[string]string{
		"package::": "m.wesl:0", "m::{": "m.wesl:3", " as ": "m.wesl:3", "h, ": "m.wesl:23 m.wesl:42", "fn ": "main.wesl:54", "let x = ": "main.wesl:56",
		"2; ": "m.wesl:3", "h(": "main.wesl:90 main.wesl:70", "x, ": "m.wesl:0", "x, m::": "m.wesl:23 m.wesl:42", "k, ": "", "(a) let ": "main.wesl:90",
	} {
		var got []string
		for _, target := range references.At(strings.Index(source, before) + len(before)) {
			got = append(got, fmt.Sprint(target.File.Name, ":", target.Start))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("after %q: got %v", before, got)
		}
	}
}

func TestLimits(t *testing.T) {
	const uses = 5000
	multiplied := strings.Repeat("@if(x) import package::m;", uses) + strings.Repeat("const_assert m::a;", uses) + "\n-- m.wesl\nconst a = true;"
	long := strings.Repeat("z", 1<<20)
	repeated := "import package::m::{a as " + long + ", f}; fn g() { _ = " + long + "; f(); }\n-- m.wesl\nconst a = 1; fn f() {" + strings.Repeat("_ = a;", 100) + "}"
	for source, want := range map[string]string{multiplied: "more work than the limit", repeated: "larger than the limit of 64 MiB"} {
		if _, err := project(source).expand("x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %s", err, want)
		}
	}
}

func TestManyUsesOfALongChain(t *testing.T) {
	const n = 5000
	source := strings.Repeat("const_assert package::m::a;", n) + "\n-- m.wesl\n@if(x) const a = true;" + strings.Repeat("@elif(y) const a = true;", n)
	if err := project(source).check("y"); err != nil {
		t.Error(err)
	}
}

// Each item brings its module's assertions, and they name the items, so all of them lie on cycles.
func TestManyConditionalAssertions(t *testing.T) {
	var source strings.Builder
	source.WriteString("const a = package::m::c0;\n-- m.wesl\n")
	for i := range 8000 {
		fmt.Fprintf(&source, "const c%d = 1; @if(f%d) const_assert c%[1]d > 0;\n", i, i%4)
	}
	if code := must(project(source.String()).expand("f1")); strings.Count(code, "const c") != 2001 {
		t.Errorf("got %d constants", strings.Count(code, "const c"))
	}
}

// A library is a chain of modules with many functions each, of which the root reaches every other one.
func library(modules, functions int) project {
	var text strings.Builder
	text.WriteString("@compute @workgroup_size(1) fn main() { _ = package::m0::f0(vec3f()); }")
	for m := range modules {
		fmt.Fprintf(&text, "\n-- m%d.wesl\nconst scale = %[1]d.5;\n", m)
		for f := range functions {
			next := fmt.Sprintf("f%d", f+2)
			if f+2 >= functions {
				if next = fmt.Sprintf("package::m%d::f0", m+1); m+1 == modules {
					next = "abs"
				}
			}
			fmt.Fprintf(&text, "fn f%d(p: vec3f) -> vec3f {\n  var q = normalize(p) * scale;\n  @if(feature%d) q += cross(p, q.zxy);\n  return %s(mix(p, q, 0.5));\n}\n", f, f%8, next)
		}
	}
	return project(text.String())
}

func BenchmarkLinkAndCheck(b *testing.B) {
	fsys, root := library(10, 20).files()
	parsed := must(prewgsl.ParseFS(fsys, root))
	b.Run("from source", func(b *testing.B) {
		for b.Loop() {
			must(must(prewgsl.ParseFS(fsys, root)).Reflect(prewgsl.Variant{}))
		}
	})
	b.Run("another variant", func(b *testing.B) {
		for b.Loop() {
			must(parsed.Reflect(must(parsed.Variant("feature0 feature2"))))
		}
	})
}
