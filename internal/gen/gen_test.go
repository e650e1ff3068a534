//go:build !js

package gen

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/internal/template"
)

// hostile holds whatever might end a literal or a comment in one of the languages.
const hostile = "// ` ${x} \" ' \\ \\n )\" )wgsl\" ??/ %d </script> é\ufeff \x01" + "7 */ \\\n"

const awkward = `//#variant class  A a Q4_0 Q40 (default) -> CLASS_{class}
//#variant String vec4<f32> f32           -> T={String}
//#exclude class == a && String == f32
#include "inc/common.wgsl"
struct Inner { a: vec3<f32>, b: atomic<u32> }
struct Params { n: u32, N: T, m: mat3x3<f32>, @size(32) _x: vec2<i32>, list: array<vec3<u32>, 2> }
struct Tail { inner: array<Inner, 2>, rest: array<f32> }
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> tail: Tail;
#ifdef CLASS_A
const a = 1;
#endif
`

// project makes the test's folder the current one, with some templates in it.
func project(t *testing.T) Options {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "2 ops.wgsl", awkward)
	write(t, "inc/common.wgsl", "#pragma once\n"+hostile)
	write(t, "big.wgsl", strings.Repeat(hostile, 1500))
	write(t, "inc/big.wgsl", "// "+strings.Repeat("é?", 10_000))
	return Options{Files: []string{"big.wgsl", "2 ops.wgsl", "inc/big.wgsl"}}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func generate(t *testing.T, o Options, lang, output string) (changed bool) {
	t.Helper()
	o.Lang, o.Output = lang, output
	plan, err := Prepare(o)
	if err == nil {
		changed, err = plan.Write()
	}
	if err != nil || len(plan.Warnings) > 0 {
		t.Fatal(err, plan.Warnings)
	}
	return changed
}

func load(t *testing.T, path string) *template.Template {
	t.Helper()
	template, err := template.Load(nil, path, nil)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func expansionOf(t *testing.T, path, spec string) string {
	t.Helper()
	v, err := load(t, path).Variant(spec)
	if err != nil {
		t.Fatal(err)
	}
	code, _, err := v.Expand(nil)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return pipe(t, "", program, args...)
}

func pipe(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("REQUIRE_DRIVERS") != "" {
			t.Fatalf("%s is not installed", program)
		}
		t.Skipf("%s is not installed", program)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%.2000s", program, err, &stderr, out)
	}
	return string(out)
}

// requirePrinted checks what each language's test program prints.
func requirePrinted(t *testing.T, got string) {
	t.Helper()
	inlined, _, err := load(t, "2 ops.wgsl").Inline()
	if err != nil {
		t.Fatal(err)
	}
	want := expansionOf(t, "2 ops.wgsl", "class=A String=vec4<f32>") + expansionOf(t, "2 ops.wgsl", "String=f32") +
		expansionOf(t, "big.wgsl", "") + expansionOf(t, "inc/big.wgsl", "") + inlined + "9 variants, excluded"
	if got != want {
		t.Errorf("printed %d bytes that end in %q, want %d", len(got), got[max(len(got)-200, 0):], len(want))
	}
}

func TestGo(t *testing.T) {
	o := project(t)
	write(t, "go.mod", "module example\n\ngo 1.21\n")
	write(t, "main.go", `package main

import (
	"fmt"
	"unsafe"

	"example/raw"
)

func main() {
	var p X2OpsParamsStringVec4F32
	if got := fmt.Sprint(unsafe.Offsetof(p.N_2), unsafe.Offsetof(p.M), unsafe.Offsetof(p.X), unsafe.Offsetof(p.List), unsafe.Sizeof(p),
		unsafe.Offsetof(X2OpsParamsStringF32{}.M), unsafe.Sizeof(X2OpsInner{})); got != "16 32 80 112 144 16 16" {
		panic(got)
	}
	first, _ := X2OpsVariant{Class: X2OpsClassA, String_2: X2OpsString_2Vec4F32}.Source()
	second, _ := LookupX2Ops(raw.X2OpsVariant{String_2: "f32"}.String())
	fmt.Print(first, second, BigSource, IncBigSource, raw.X2OpsTemplate, len(X2OpsVariants), " variants")
	if _, ok := LookupX2Ops("String=f32 class=a"); !ok {
		fmt.Print(", excluded")
	}
}
`)
	generate(t, o, "go", "shaders.go")
	write(t, "more.wgsl", "//#param N 1\nconst n = N;")
	generate(t, Options{Files: []string{"more.wgsl"}}, "go", "more.go") // A package can hold two outputs.
	o.Unexpanded = true
	generate(t, o, "go", "raw/shaders.go")
	for _, path := range []string{"shaders.go", "raw/shaders.go"} {
		if formatted, err := format.Source([]byte(read(t, path))); err != nil || string(formatted) != read(t, path) {
			t.Errorf("%s is not gofmt-clean: %v", path, err)
		}
	}
	requirePrinted(t, run(t, "go", "run", "."))
}

func TestCpp(t *testing.T) {
	o := project(t)
	o.Package = "my::shaders"
	generate(t, o, "cpp", "shaders.hpp")
	o.Package, o.Unexpanded = "", true
	generate(t, o, "cpp", "raw.hpp")
	// A program can also hold a header from another version of gen.
	write(t, "older.hpp", strings.ReplaceAll(regexp.MustCompile(`v[0-9a-f]{8}\b`).ReplaceAllString(read(t, "shaders.hpp"), "v0"), "my::shaders", "older"))
	write(t, "other.cpp", "#include \"shaders.hpp\"\n#include \"raw.hpp\"\n#include \"older.hpp\"\nauto name = older::wgsl_2_ops_variants[0].name;\n")
	write(t, "main.cpp", `#include "shaders.hpp"
#include "raw.hpp"
#include <cstdio>
#include <iterator>
namespace s = my::shaders;
int main() {
    const char* first = s::wgsl_2_ops({s::X2OpsClass::kA, s::X2OpsString::kVec4F32});
    std::printf("%s%s%s%s%s%zu variants", first, s::wgsl_2_ops("class=default String=f32"), s::wgsl_big, s::wgsl_inc_big,
                wgsl_2_ops, std::size(s::wgsl_2_ops_variants));
    static_assert(std::size(s::wgsl_2_ops_variants) == sizeof s::wgsl_2_ops_variants / sizeof s::wgsl_2_ops_variants[0]);
    if (!s::wgsl_2_ops({s::X2OpsClass(9), {}}) && !s::wgsl_2_ops("class=A") &&
        !s::wgsl_2_ops({s::X2OpsClass::kA_2, s::X2OpsString::kF32})) std::printf(", excluded");
}
`)
	// The pedantic warnings include one for strings that are longer than the standard and MSVC allow.
	run(t, "c++", "-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Woverlength-strings", "-Werror", "main.cpp", "other.cpp", "-o", "main")
	requirePrinted(t, run(t, "./main"))
	for line := range strings.Lines(read(t, "shaders.hpp")) {
		if len(line) > 16_000 {
			t.Fatalf("a literal of %d bytes is too long for MSVC", len(line))
		}
	}
}

func TestCppTakesTheNamesOfFeatures(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wesl", "struct P { NAN: f32, EOF: u32, n: u32 }\n@group(0) @binding(0) var<uniform> p: P;\n@if(fog) const a = 1;\n@if(lit) const b = 1;\n")
	generate(t, Options{Files: []string{"a.wesl"}}, "cpp", "a.hpp")
	write(t, "main.cpp", `#include <cstdio>
		#define NAN 0.f
		#include "a.hpp"
		static_assert(offsetof(AP, EOF_) == 4);
		int main() { std::printf("%s%s%s%d", wgsl_a({}), wgsl_a("lit=true"), wgsl_a("lit=true fog=true"), !wgsl_a("lit=tru") + !wgsl_a("li=true") + !wgsl_a("lit=false lit=true")); }`)
	run(t, "c++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "main.cpp", "-o", "main")
	if got := run(t, "./main"); got != expansionOf(t, "a.wesl", "")+expansionOf(t, "a.wesl", "lit")+expansionOf(t, "a.wesl", "lit fog")+"3" {
		t.Errorf("got %s", got)
	}
}

func TestJS(t *testing.T) {
	o := project(t)
	generate(t, o, "js", "shaders.mjs")
	o.Unexpanded = true
	generate(t, o, "js", "raw.mjs")
	write(t, "main.mjs", `import all, { x2OpsShader as ops, bigShader } from "./shaders.mjs";
import { x2OpsTemplate } from "./raw.mjs";
let text = ops.source({ class: "A", String: "vec4<f32>" }) + ops.source("String=f32") + bigShader.source() +
  all["inc/big.wgsl"].source() + x2OpsTemplate + ops.variants.length + " variants";
try { ops.source("class=a String=f32"); } catch { text += ", excluded"; }
process.stdout.write(text);
`)
	requirePrinted(t, run(t, "node", "main.mjs"))
}

func TestRust(t *testing.T) {
	o := project(t)
	generate(t, o, "rust", "shaders.rs")
	o.Unexpanded = true
	generate(t, o, "rust", "raw.rs")
	write(t, "main.rs", `#![forbid(unsafe_code)]
mod raw;
include!("shaders.rs");
use x2_ops::{Class, String_2, Variant};
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let first = Variant { class: Class::A, string: String_2::Vec4F32 }.source()?;
    let second = Variant { class: Class::default(), string: String_2::F32 }.source()?;
    let all = Class::ALL.iter().flat_map(|&class| String_2::ALL.map(|string| Variant { class, string }));
    let count = all.filter(|v| v.source().is_ok()).count();
    print!("{first}{second}{}{}{}{count} variants", big::source()?, inc_big::source()?, raw::x2_ops::TEMPLATE);
    let error: Error = Variant { class: Class::A_2, string: String_2::F32 }.source().unwrap_err();
    if error.to_string().starts_with("2 ops.wgsl:3: this variant is excluded") && Class::A_2.name() == "a" {
        print!(", excluded");
    }
    Ok(())
}
`)
	run(t, "rustc", "--edition=2021", "-Dwarnings", "main.rs")
	requirePrinted(t, run(t, "./main"))
}

func TestShaderFiles(t *testing.T) {
	o := project(t)
	generate(t, o, "wgsl", "out")
	var m manifest
	if err := json.Unmarshal([]byte(read(t, "out/manifest.json")), &m); err != nil || len(m.Shaders) != 11 {
		t.Fatalf("%d shaders: %v", len(m.Shaders), err)
	}
	names := map[string]bool{}
	for _, entry := range m.Shaders {
		for _, name := range entry.files() {
			if read(t, "out/"+name) != expansionOf(t, entry.Template, entry.Name) || names[strings.ToLower(name)] {
				t.Errorf("%s is wrong, or differs from another only by case", name)
			}
			names[strings.ToLower(name)] = true
		}
	}

	write(t, "out/mine.wgsl", "")
	o.Files = []string{"big.wgsl"}
	generate(t, o, "wgsl", "out")
	if left, _ := filepath.Glob("out/*"); !slices.Equal(left, []string{"out/big.wgsl", "out/manifest.json", "out/mine.wgsl"}) {
		t.Errorf("left %q", left)
	}
}

func TestFileNamesOutliveNewAxes(t *testing.T) {
	t.Chdir(t.TempDir())
	const axes = "//#variant op ADD SUB\n//#variant alias (OFF) ON -> ALIAS\n"
	const body = "const op = 1;\n#ifdef ALIAS\nconst a = 1;\n#endif\n#ifdef FAST\nconst f = 1;\n#endif\n"
	const fast = "//#variant fast (OFF) ON -> FAST\n"
	o := Options{Files: []string{"b.wgsl"}}
	requireNames := func(folder string) {
		t.Helper()
		for name, spec := range map[string]string{"b.ADD.OFF.wgsl": "op=ADD", "b.SUB.ON.wgsl": "op=SUB alias=ON"} {
			if read(t, folder+"/"+name) != expansionOf(t, "b.wgsl", spec) {
				t.Errorf("%s/%s is no longer %s", folder, name, spec)
			}
		}
	}
	// The first release wrote this manifest.
	write(t, "old/b.ADD.OFF.wgsl", "old")
	write(t, "old/b.SUB.ON.wgsl", "old")
	write(t, "old/manifest.json", `{"generator": "prewgsl", "version": 1, "shaders": [
		{"template": "b.wgsl", "file": "b.ADD.OFF.wgsl", "name": "op=ADD alias=OFF", "key": "0", "defines": ["op=ADD"]},
		{"template": "b.wgsl", "file": "b.SUB.ON.wgsl", "name": "op=SUB alias=ON", "key": "0", "defines": ["ALIAS", "op=SUB"]}]}`)

	write(t, "b.wgsl", axes+"//#variant fast (SLOW) QUICK -> FAST\n"+body)
	generate(t, o, "wgsl", "fresh")
	requireNames("fresh")

	write(t, "b.wgsl", strings.Replace(axes, "\n", "\n"+fast, 1)+body)
	generate(t, o, "wgsl", "old")
	requireNames("old")
	before := read(t, "old/manifest.json")
	if generate(t, o, "wgsl", "old") || read(t, "old/manifest.json") != before {
		t.Error("a second run changed the folder")
	}

	write(t, "b.wgsl", "const one = 1;")
	generate(t, o, "wgsl", "old")
	if left, _ := filepath.Glob("old/*"); len(left) != 2 {
		t.Errorf("left %q", left)
	}
}

func TestFileNamesOutliveNewFeatures(t *testing.T) {
	t.Chdir(t.TempDir())
	const body = "@if(lit) const a = 1;\n@if(fog) const b = 1;\n"
	for folder, text := range map[string]string{"before": body, "after": "@if(wet) const c = 1;\n" + body} {
		write(t, "s.wesl", text)
		generate(t, Options{Files: []string{"s.wesl"}}, "wgsl", folder)
		for name, spec := range map[string]string{"s.wgsl": "", "s.lit.wgsl": "lit", "s.fog.lit.wgsl": "lit fog"} {
			if read(t, folder+"/"+name) != expansionOf(t, "s.wesl", spec) {
				t.Errorf("%s/%s is not %q", folder, name, spec)
			}
		}
	}
}

func TestOutputIsDeterministicAndUntouched(t *testing.T) {
	o := project(t)
	o.Package = "shaders"
	moved := o
	moved.Files = nil
	for _, file := range slices.Backward(o.Files) {
		absolute, _ := filepath.Abs(file)
		moved.Files = append(moved.Files, absolute, file)
	}
	for _, lang := range Languages {
		if !generate(t, o, lang, lang) || generate(t, moved, lang, lang) {
			t.Errorf("%s: the same templates gave another output", lang)
		}
	}
	o.Lang, o.Output = "js", "js"
	before := read(t, "js")
	write(t, "inc/common.wgsl", "// edited")
	if plan, err := Prepare(o); err != nil || !slices.Equal(plan.Outdated(), []string{"js"}) || read(t, "js") != before {
		t.Errorf("an edited include was not noticed: %v", err)
	}
}

func TestWatch(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "main.wgsl", "#include \"inc/a.wgsl\"\n")
	write(t, "inc/a.wgsl", "const a = 1;\n")
	ctx, stop := context.WithCancel(t.Context())
	reports, done := make(chan error, 100), make(chan error)
	go func() {
		o := Options{Files: []string{"main.wgsl"}, Lang: "js", Output: "out.js"}
		done <- Watch(ctx, o, func(_ *Plan, _ bool, err error) { reports <- err })
	}()
	await := func(want string) {
		t.Helper()
		for timeout := time.After(time.Minute); ; {
			select {
			case err := <-reports:
				if err != nil && strings.Contains(err.Error(), want) || err == nil && strings.Contains(read(t, "out.js"), want) {
					return
				}
			case <-timeout:
				t.Fatalf("never saw %q", want)
			}
		}
	}
	await("a = 1")
	write(t, "inc/saved", "const a = 7;\n")
	if err := os.Rename("inc/saved", "inc/a.wgsl"); err != nil {
		t.Fatal(err)
	}
	await("a = 7")
	write(t, "main.wgsl.variants", "//#derive 1 -> a=b")
	await("b = 7")
	write(t, "inc/a.wgsl", "#include \"b.wgsl\"\n")
	await("cannot find include")
	write(t, "inc/b.wgsl", "const a = 3;\n")
	await("b = 3")
	stop()
	if err := <-done; err != nil {
		t.Error(err)
	}
}
