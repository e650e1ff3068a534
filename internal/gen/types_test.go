//go:build !js

package gen

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// sceneBytes are the Params that each host fills in, at the offsets that WGSL's rules give.
func sceneBytes() string {
	data := make([]byte, 176)
	put := func(offset int, value any) { _, _ = binary.Encode(data[offset:], binary.LittleEndian, value) }
	put(0, uint32(1))
	put(16, []float32{1, 2, 3})
	put(28, int32(-4))
	put(32, []float32{1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9})
	put(80, uint16(0x2e66))
	for _, light := range []int{112, 144} {
		put(light, []float32{4, 5, 6})
		put(light+12, uint32(7))
		put(light+16, []uint16{0x3c00, 0xc000, 0x7bff})
	}
	return string(data)
}

func TestStructsHaveWGSLsLayout(t *testing.T) {
	scene, script := read(t, "testdata/scene.wgsl"), read(t, "testdata/scene.ts")
	modules, _ := filepath.Abs("../../npm/node_modules")
	o := Options{Files: []string{"scene.wgsl"}}
	try := func(name string, printed func(t *testing.T) string) {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			write(t, "scene.wgsl", scene)
			if got := printed(t); got != sceneBytes() {
				t.Errorf("got  %x\nwant %x", got, sceneBytes())
			}
		})
	}
	try("cpp", func(t *testing.T) string {
		generate(t, o, "cpp", "shaders.hpp")
		write(t, "main.cpp", `#include "shaders.hpp"
			#include <cstdio>
			static const SceneLight light{{4, 5, 6}, 7, {0x3c00, 0xc000, 0x7bff}};
			static const SceneParams p{1, {1, 2, 3}, -4, {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, 0x2e66, {{{4, 5, 6}, 7, {0x3c00, 0xc000, 0x7bff}}, light}};
			int main() { std::fwrite(&p, sizeof p, 1, stdout); }`)
		run(t, "c++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "main.cpp", "-o", "main")
		return run(t, "./main")
	})
	try("rust", func(t *testing.T) string {
		generate(t, o, "rust", "shaders.rs")
		write(t, "main.rs", `include!("shaders.rs");
			fn main() {
				let light = scene::Light { color: [4., 5., 6.], kind: 7, half: [0x3c00, 0xc000, 0x7bff], ..Default::default() };
				let turn = [[1., 2., 3., 0.], [4., 5., 6., 0.], [7., 8., 9., 0.]];
				let p = scene::Params { count: 1, scale: [1., 2., 3.], shift: -4, turn, gap: 0x2e66, lights: [light; 2], ..Default::default() };
				assert_eq!(scene::Shadow::from(true), scene::Shadow::Shadow);
				std::io::Write::write_all(&mut std::io::stdout(), &p.to_bytes()).unwrap();
			}`)
		run(t, "clippy-driver", "--edition=2021", "-Dwarnings", "main.rs")
		return run(t, "./main")
	})
	for _, lang := range []string{"ts", "js"} {
		try(lang, func(t *testing.T) string {
			generate(t, o, lang, "shaders."+lang)
			write(t, "main.ts", script)
			write(t, "package.json", `{"type": "module"}`)
			if err := os.Symlink(modules, "node_modules"); err != nil {
				t.Fatal(err)
			}
			run(t, modules+"/.bin/tsc", "--strict", "--noUnusedLocals", "--noUnusedParameters", "--noImplicitReturns", "--noUncheckedIndexedAccess",
				"--noFallthroughCasesInSwitch", "--erasableSyntaxOnly", "--module", "nodenext", "--skipDefaultLibCheck", "main.ts")
			return run(t, "node", "main.js")
		})
	}
}

func TestLayoutsThatDependOnAParam(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wgsl", "//#param N 2\n//#param WG 1\n@group(0) @binding(0) var<uniform> a: vec3f;\n#if N > 7\n@group(0) @binding(1) var<uniform> b: f32;\n#endif\n"+
		"@compute @workgroup_size(WG) fn main() { _ = a; }")
	generate(t, Options{Files: []string{"a.wgsl"}}, "js", "a.mjs")
	write(t, "main.mjs", `import { aShader } from "./a.mjs";
		console.log(JSON.stringify(aShader.layout({ N: 2, WG: 4 }).bindGroups[0].entries[0].buffer));
		try { aShader.layout({ N: 8 }); } catch (error) { console.log(error.message); }`)
	if got := run(t, "node", "main.mjs"); !strings.HasPrefix(got, `{"type":"uniform","minBindingSize":12}`+"\na.wgsl: the layout depends on N") {
		t.Errorf("got %s", got)
	}
}

func TestTooManyParamsToProbe(t *testing.T) {
	t.Chdir(t.TempDir())
	var plan *Plan
	allocations := func(count int) float64 {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "//#param P%d 2\n//#derive P%[1]d > 1 -> Q%[1]d\nconst c%[1]d = P%[1]d;\n", i)
		}
		write(t, "a.wgsl", text.String()+"struct S { v: array<f32, P7> }\n@group(0) @binding(0) var<storage> s: S;\n")
		return testing.AllocsPerRun(1, func() {
			var err error
			plan, err = Prepare(Options{Files: []string{"a.wgsl"}, Lang: "js", Output: "a.mjs"})
			if err != nil || len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0].Message, "limit of 256") {
				t.Fatal(err, plan.Warnings)
			}
		})
	}
	if small, large := allocations(maxProbed+1), allocations(4*maxProbed); large > 5*small {
		t.Errorf("the allocations grow from %v to %v", small, large)
	}
	if _, err := plan.Write(); err != nil {
		t.Fatal(err)
	}
	write(t, "main.mjs", `import { aShader, ASDefaults } from "./a.mjs";
		console.log(ASDefaults.size, aShader.layout({ P7: 2 }).bindGroups[0].entries[0].buffer.minBindingSize, aShader.source({ P7: 3 }).includes("<f32, 3>"));
		try { aShader.layout({ P7: 3 }); } catch (error) { console.log(error.message); }`)
	if got := run(t, "node", "main.mjs"); !strings.HasPrefix(got, "8 8 true\na.wgsl: the layout depends on P7") {
		t.Errorf("got %s", got)
	}
}

func TestNamesThatEveryObjectHasMayBeLeftOut(t *testing.T) {
	tsc, _ := filepath.Abs("../../npm/node_modules/.bin/tsc")
	t.Chdir(t.TempDir())
	write(t, "a.wgsl", "//#variant toString (A) B\n//#variant constructor (A) B\n//#param valueOf 1\nconst a = valueOf;")
	generate(t, Options{Files: []string{"a.wgsl"}}, "ts", "a.mts")
	write(t, "main.mts", `import { aShader } from "./a.mjs";
		console.log(aShader.source() + aShader.source({}) + aShader.source({ toString: "B", valueOf: 2 }) + aShader.source("toString=B valueOf=3"));
		// @ts-expect-error The value is misspelt.
		() => aShader.source({ toString: "C" });`)
	run(t, tsc, "--strict", "--module", "nodenext", "--skipDefaultLibCheck", "main.mts")
	if got := strings.Join(strings.Fields(run(t, "node", "main.mjs")), ""); got != "consta=1;consta=1;consta=2;consta=3;" {
		t.Errorf("got %s", got)
	}
}

func TestTooManyVariantsToList(t *testing.T) {
	t.Chdir(t.TempDir())
	var text, members string
	for i := range 70 {
		text += fmt.Sprintf("//#variant f%d (OFF) ON -> F%[1]d\n#ifdef F%[1]d\nconst c%[1]d = DEVICE_SIZE;\n#endif\n", i)
		members += fmt.Sprintf("#ifdef F%d\nm%[1]d: f32,\n#endif\n", i)
	}
	text += "struct Same { a: f32 }\nstruct Varies { same: Same,\n" + members + "}\n@group(0) @binding(0) var<storage> v: Varies;\n"
	write(t, "a.wgsl", text)
	o := Options{Files: []string{"a.wgsl"}, Lang: "js", Output: "a.mjs"}
	plan, err := Prepare(o)
	if err == nil {
		_, err = plan.Write()
	}
	if err != nil || len(plan.Warnings) != 1 || plan.Warnings[0].Kind != diagnostic.NoHostType || plan.Warnings[0].Subject != "Varies" {
		t.Fatal(err, plan.Warnings)
	}
	write(t, "main.mjs", `import { aShader, ASame } from "./a.mjs";
		process.stdout.write(aShader.source({ f3: true, f69: true }) + ASame.size);
		try { aShader.variants; } catch (error) { process.stdout.write(error.message); }`)
	if got, want := run(t, "node", "main.mjs"), expansionOf(t, "a.wgsl", "f3=ON f69=ON")+"4a.wgsl has too many"; !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}

	write(t, "a.wgsl", text+"#if defined(F5) && defined(F60)\nconst bad: u32 = 1.5;\n#endif\n")
	if _, err := Prepare(o); err == nil || !strings.Contains(err.Error(), "f5=ON f60=ON") {
		t.Errorf("got %v", err)
	}
}

// Whatever expands can be generated, even if it has no small form.
func TestIrreducibleTemplatesAreExpanded(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wgsl", "//#variant n 1 2\n//#param N 3\nconst a = n + N; // \U0002A6D6\n")
	plan, err := Prepare(Options{Files: []string{"a.wgsl"}, Lang: "js", Output: "a.mjs"})
	if err == nil {
		_, err = plan.Write()
	}
	if err != nil || len(plan.Warnings) != 1 || plan.Warnings[0].Kind != diagnostic.FixedValue {
		t.Fatal(err, plan.Warnings)
	}
	write(t, "main.mjs", `import { aShader } from "./a.mjs"; process.stdout.write(aShader.source({ n: "2" }));`)
	if got := run(t, "node", "main.mjs"); got != expansionOf(t, "a.wgsl", "n=2") {
		t.Errorf("got %s", got)
	}
}

func TestAFeatureThatTheFlagsTurnOnIsOnByDefault(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wesl", "@if(fog) const a = 1;\n@if(lit) const b = 1;\n")
	generate(t, Options{Files: []string{"a.wesl"}, Defines: []string{"fog"}}, "js", "a.mjs")
	write(t, "main.mjs", `import { aShader } from "./a.mjs"; process.stdout.write(aShader.source() + aShader.source({ fog: true, lit: true }));`)
	if got := run(t, "node", "main.mjs"); got != expansionOf(t, "a.wesl", "fog")+expansionOf(t, "a.wesl", "fog lit") {
		t.Errorf("got %s", got)
	}
}

func TestARenamedStructIsNamedByItsPath(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wesl", "struct Params { a: f32 }\nfn f() { _ = package::io::p; }\n")
	write(t, "io.wesl", "struct Params { a: u32, b: u32 }\n@group(0) @binding(0) var<uniform> p: Params;\n")
	generate(t, Options{Files: []string{"a.wesl"}}, "js", "a.mjs")
	write(t, "main.mjs", `import { AIoParams } from "./a.mjs"; console.log(AIoParams.size);`)
	if got := run(t, "node", "main.mjs"); got != "8\n" {
		t.Errorf("got %s", got)
	}
}

func TestASizeThatIsRoundedOrClampedDependsOnItsParam(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wgsl", "//#param N 1\n//#param M 256\nstruct Up { v: array<vec4u, (N + 3) / 4> }\nstruct Down { v: array<vec4u, min(M, 8)> }\n"+
		"@group(0) @binding(0) var<uniform> up: Up;\n@group(0) @binding(1) var<uniform> down: Down;\n")
	generate(t, Options{Files: []string{"a.wgsl"}}, "cpp", "a.hpp")
	if code := read(t, "a.hpp"); !strings.Contains(code, "struct AUpN1 {") || !strings.Contains(code, "struct ADownM256 {") {
		t.Errorf("got:\n%s", code)
	}
}

func TestTheErrorIsThatOfTheFirstInvalidVariant(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wgsl", "//#variant n 0 1 2 3 4 5 6 7\n#if n == 0\nconst a = b;\n#else\nconst a = b;\n#endif\n")
	for i := range 100 {
		_, err := Prepare(Options{Files: []string{"a.wgsl"}, Lang: "wgsl", Output: "out", Form: prewgsl.Form{Prune: i%2 == 0}})
		if err == nil || !strings.HasPrefix(err.Error(), "a.wgsl:3:") || !strings.Contains(err.Error(), "n=0") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestAWholeNumberStaysAFloat(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wgsl", "//#param GAMMA 2.2\nconst a: f32 = 1 / GAMMA;")
	generate(t, Options{Files: []string{"a.wgsl"}}, "js", "a.mjs")
	write(t, "main.mjs", `import { aShader } from "./a.mjs";
		for (const GAMMA of [2.0, -3, 0.5, 1e21, "2", NaN, Infinity]) {
			try { process.stdout.write(aShader.source({ GAMMA }).match(/\/ *(.*;)/)[1]); } catch (error) { process.stdout.write(error.name); }
		}`)
	if got := run(t, "node", "main.mjs"); got != "2.0;-3.0;0.5;1e+21;2;RangeErrorRangeError" {
		t.Errorf("got %s", got)
	}
}
