//go:build !js

package gen

import (
	"encoding/json"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/internal/gentest"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

var randomTemplates = flag.Int("templates", 12, "how many random templates each host runs")

// A call asks a host for one variant's code.
type call struct {
	shader   int
	values   []int
	settings map[string]string
	want     string // "!" for an error
}

// A host is a program that reads a call from each line, and prints each result with a NUL after it.
// A line has tabs between the shader's index, the index of each axis's value, and the text of each input.
type host struct {
	lang, output, source string
	main                 string                 // with %s for the cases
	shader               func(s *shader) string // the code of one case
	commands             [][]string
}

// pascal is how the emitters spell the plain names that these tests use.
func pascal(name string) string {
	return regexp.MustCompile(`[^_]+_?`).ReplaceAllStringFunc(name, func(word string) string {
		return strings.ToUpper(word[:1]) + strings.ToLower(strings.TrimSuffix(word[1:], "_"))
	})
}

func stemOf(s *shader) string { return strings.TrimSuffix(s.File, ".wgsl") }

// spell joins a format for each axis, given its name and field, and one for each input, given its name, field and kind.
func spell(s *shader, axis func(name string, field int) string, input func(name string, field int, kind program.Kind) string) (axes, inputs string) {
	for i, a := range s.Axes {
		axes += axis(a.Name, 1+i)
	}
	for i, in := range s.Unit.Inputs {
		inputs += input(in.Name, 1+len(s.Axes)+i, in.Kind)
	}
	return axes, inputs
}

var hosts = []host{{
	lang: "go", output: "shaders.go", source: "main.go", commands: [][]string{{"go", "run", "main.go", "shaders.go"}},
	main: `package main
import ("bufio"; "fmt"; "os"; "strconv"; "strings")
func number(text string) int64 { n, _ := strconv.ParseInt(text, 10, 64); return n }
func expand(f []string) (string, error) { switch number(f[0]) { %s }; panic(f[0]) }
func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		code, err := expand(strings.Split(lines.Text(), "\t"))
		if err != nil { code = "!" + err.Error() }
		fmt.Print(code, "\x00")
	}
}`,
	shader: func(s *shader) string {
		base := pascal(stemOf(s))
		axes, inputs := spell(s, func(name string, field int) string {
			return fmt.Sprintf("%s%s(%#v[number(f[%d])]),", base, pascal(name), s.Axes[field-1].Values, field)
		}, func(name string, field int, kind program.Kind) string {
			value := map[program.Kind]string{program.Integer: "number(v)", program.Boolean: `v == "true"`, program.String: "v"}[kind]
			return fmt.Sprintf("if v := f[%d]; v != \"\" { o = append(o, %s%s(%s)) }\n", field, base, pascal(name), value)
		})
		if axes != "" {
			axes = base + "Variant{" + axes + "}, "
		}
		return fmt.Sprintf("var o []%sOption\n%sreturn Expand%[1]s(%[3]so...)", base, inputs, axes)
	},
}, {
	lang: "cpp", output: "shaders.hpp", source: "main.cpp",
	commands: [][]string{{"c++", "-std=c++17", "-fno-exceptions", "-fno-rtti", "-fsanitize=undefined", "-fno-sanitize-recover",
		"-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror", "main.cpp", "-o", "cpp"}, {"./cpp"}},
	main: `#include "shaders.hpp"
#include <cstdio>
prewgsl::Expansion expand(const std::string* f) { switch (std::stoi(f[0])) { %s } return {}; }
int main() {
    for (char line[4096]; std::fgets(line, sizeof line, stdin);) {
        std::string f[256], *field = f;
        for (char* c = line; *c != '\n'; c++) *c == '\t' ? *++field : *field += *c;
        const auto result = expand(f);
        std::printf("%%s%%s%%c", result ? "" : "!", result ? result.code.c_str() : result.error, 0);
    }
}`,
	shader: func(s *shader) string {
		base := pascal(stemOf(s))
		axes, inputs := spell(s, func(name string, field int) string {
			return fmt.Sprintf("%s%s(std::stoi(f[%d])),", base, pascal(name), field)
		}, func(name string, field int, kind program.Kind) string {
			value := map[program.Kind]string{program.Integer: "std::stoll(v)", program.Boolean: `v == "true"`, program.String: "v"}[kind]
			return fmt.Sprintf("if (auto& v = f[%d]; !v.empty()) d.%s = %s;\n", field, strings.ToLower(name), value)
		})
		if axes != "" {
			axes = "{" + axes + "}, "
		}
		return fmt.Sprintf("{ %sDefines d;\n%sreturn wgsl_%s_expand(%sd); }", base, inputs, stemOf(s), axes)
	},
}, {
	lang: "rust", output: "shaders.rs", source: "main.rs", commands: [][]string{{"rustc", "--edition=2021", "-Dwarnings", "main.rs", "-o", "rust"}, {"./rust"}},
	main: `mod shaders;
fn expand(f: &[&str]) -> Result<String, shaders::Error> { match f[0].parse().unwrap() { %s _ => unreachable!() } }
fn main() {
    for line in std::io::stdin().lines() {
        print!("{}\0", expand(&line.unwrap().split('\t').collect::<Vec<_>>()).unwrap_or_else(|e| format!("!{e}")));
    }
}`,
	shader: func(s *shader) string {
		axes, inputs := spell(s, func(name string, field int) string {
			return fmt.Sprintf("r#%s: m::%s::ALL[f[%d].parse::<usize>().unwrap()],", strings.ToLower(name), pascal(name), field)
		}, func(name string, field int, kind program.Kind) string {
			if kind == program.String {
				return fmt.Sprintf("%s: Some(f[%d]).filter(|v| !v.is_empty()),", strings.ToLower(name), field)
			}
			return fmt.Sprintf("%s: f[%d].parse().ok(),", strings.ToLower(name), field)
		})
		receiver := "m::"
		if axes != "" {
			receiver = "m::Variant { " + axes + " }."
		}
		return fmt.Sprintf("{ use shaders::%s as m; %sexpand(&m::Defines { %s }) }", stemOf(s), receiver, inputs)
	},
}, {
	lang: "js", output: "shaders.mjs", source: "main.mjs", commands: [][]string{{"node", "main.mjs"}},
	main: `import all from "./shaders.mjs";
import { readFileSync } from "node:fs";
function expand(f) { switch (Number(f[0])) { %s } }
for (const line of readFileSync(0, "utf8").split("\n").slice(0, -1)) {
  try { process.stdout.write(expand(line.split("\t")) + "\0"); } catch (e) { process.stdout.write((e instanceof RangeError ? "!" : "") + e + "\0"); }
}`,
	shader: func(s *shader) string {
		axes, inputs := spell(s, func(name string, field int) string {
			return fmt.Sprintf("%s: s.axes[%d].values[f[%d]],", name, field-1, field)
		}, func(name string, field int, kind program.Kind) string {
			if kind == program.String {
				return fmt.Sprintf("%s: f[%d] || undefined,", name, field)
			}
			return fmt.Sprintf("%s: f[%d] ? JSON.parse(f[%[2]d]) : undefined,", name, field)
		})
		return fmt.Sprintf("{ const s = all[%q]; return s.source({ %s %s }); }", s.File, axes, inputs)
	},
}}

var comments = regexp.MustCompile(`// .*`)

// runHosts generates the templates in each language, and holds each host to the calls that makeCalls returns.
func runHosts(t *testing.T, o Options, makeCalls func([]*shader) []call) {
	t.Helper()
	o.Lang = "rust"
	shaders, err := new(Plan).load(o)
	if err != nil {
		t.Fatal(err)
	}
	calls := makeCalls(shaders)
	var lines []string
	for _, c := range calls {
		var line strings.Builder
		fmt.Fprint(&line, c.shader)
		for _, value := range c.values {
			fmt.Fprint(&line, "\t", value)
		}
		for _, in := range shaders[c.shader].Unit.Inputs {
			line.WriteString("\t" + c.settings[in.Name])
		}
		lines = append(lines, line.String()+"\n")
	}
	for _, h := range hosts {
		t.Run(h.lang, func(t *testing.T) {
			o.Lang, o.Output, o.Package = h.lang, h.output, map[string]string{"go": "main"}[h.lang]
			plan, err := Prepare(o)
			if err == nil {
				_, err = plan.Write()
			}
			if err != nil {
				t.Fatal(err)
			}
			var cases, out string
			for i, s := range shaders {
				cases += fmt.Sprintf(map[bool]string{true: "%d => %s\n", false: "case %d: %s\n"}[h.lang == "rust"], i, h.shader(s))
			}
			write(t, h.source, fmt.Sprintf(h.main, cases))
			for _, command := range h.commands {
				out = pipe(t, strings.Join(lines, ""), command[0], command[1:]...)
			}
			results := strings.Split(out, "\x00")
			for i, c := range calls {
				got := results[i]
				if strings.Contains(got, "is no name") {
					continue // This is stricter than the preprocessor on purpose.
				}
				// Spaces beside a sign may differ, but nothing else does, comments included.
				isSame := gentest.Tokens(got) == gentest.Tokens(c.want) && slices.Equal(comments.FindAllString(got, -1), comments.FindAllString(c.want, -1))
				if c.want == "!" && !strings.HasPrefix(got, "!") || c.want != "!" && !isSame {
					t.Fatalf("%s %q gives:\n%s\nwant:\n%s", shaders[c.shader].File, lines[i], got, c.want)
				}
			}
		})
	}
}

// callsOf tries every combination of a shader's axes with each of the settings.
func callsOf(index int, s *shader, c gentest.Case) (calls []call) {
	for n := 0; ; n++ {
		var values []int
		spec, rest := "", n
		for _, axis := range s.Axes {
			values, spec = append(values, rest%len(axis.Values)), spec+" "+axis.Name+"="+axis.Values[rest%len(axis.Values)]
			rest /= len(axis.Values)
		}
		if rest > 0 {
			return calls
		}
		for _, settings := range c.Settings {
			want := "!"
			if v, err := s.template.Variant(spec, c.Defines(settings)...); err == nil {
				if code, _, err := v.Expand(nil); err == nil {
					want = code
				}
			}
			calls = append(calls, call{index, values, settings, want})
		}
	}
}

// arithmeticCase takes each operation to the edges of 64 bits.
func arithmeticCase() gentest.Case {
	c := gentest.Case{Main: "//#variant op 0 1 2 3 4 5 6 7 8 9 10 11\n//#param A 1\n//#param B 1\n//#param SHIFT 0\n#define X ((A << SHIFT) + (A > 0))\n"}
	for i, op := range strings.Fields("+ - * / % << >> & | ^ < ==") {
		c.Main += fmt.Sprintf("#if op == %d\n#define R (X %s B)\n#endif\n", i, op)
	}
	c.Main += "#for I in R - (R > 0)..R + (R <= 0)\nI\n#endfor\n"
	for _, a := range [][2]string{{"0", "0"}, {"7", "0"}, {"-7", "0"}, {"1", "53"}, {"1", "62"}, {"-1", "63"}, {"9007199254740991", "10"}} {
		for b := range strings.FieldsSeq("0 1 -1 2 -3 63 64 4294967296 9007199254740991 -9007199254740991") {
			c.Settings = append(c.Settings, map[string]string{"A": a[0], "SHIFT": a[1], "B": b})
		}
	}
	return c
}

func TestHostsMatchThePreprocessor(t *testing.T) {
	t.Chdir(t.TempDir())
	o := Options{AllowInvalid: true}
	cases := map[string]gentest.Case{}
	add := func(name string, c gentest.Case) {
		if write(t, name, c.Main); c.IncludeName != "" {
			write(t, c.IncludeName, c.Included)
		}
		// Gen refuses a template in which some variant does not expand with the params' defaults.
		plan, err := Prepare(Options{Files: []string{name}, Lang: "rust", AllowInvalid: true})
		if err == nil && !slices.ContainsFunc(plan.Warnings, func(w diag.Diagnostic) bool { return w.Kind == diagnostic.FixedValue }) {
			o.Files, cases[name] = append(o.Files, name), c
		} else if c.IncludeName == "" {
			t.Fatal(err)
		}
	}
	add("arithmetic.wgsl", arithmeticCase())
	add("quotes.wgsl", gentest.Case{Main: "//#param N 1\n" + strings.Repeat(hostile+"// \x7f \u202e r#\" \"# <!-- ,]\nN\n", 3), Settings: []map[string]string{{"N": "2"}}})
	for seed := uint64(0); len(o.Files) < 2+*randomTemplates; seed++ {
		add(fmt.Sprintf("t%d.wgsl", seed), gentest.Random(seed))
	}
	runHosts(t, o, func(shaders []*shader) (calls []call) {
		for i, s := range shaders {
			calls = append(calls, callsOf(i, s, cases[s.File])...)
		}
		return calls
	})
}

func TestBadWordsAreErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wgsl", "//#param T f32\n//#param N 1u\n#define OWN 1\nvar<private> x: array<T, N>;\n")
	runHosts(t, Options{Files: []string{"a.wgsl"}}, func([]*shader) []call {
		calls := []call{{0, nil, map[string]string{"T": "array<i32, 2>", "N": "3"}, "var<private> x: array<array<i32, 2>, 3u>;"}, {0, nil, map[string]string{"N": "-1"}, "!"}}
		for _, word := range []string{"f32>; fn evil() {}", "a//b", "OWN", "vec2<N>", "é", "a#b"} {
			calls = append(calls, call{0, nil, map[string]string{"T": word}, "!"})
		}
		return calls
	})
}

// The macros' lengths take the key through each of xxh3's methods, and their edges.
func TestListsHaveTheKeys(t *testing.T) {
	t.Chdir(t.TempDir())
	var text strings.Builder
	text.WriteString("//#variant n")
	var derives strings.Builder
	for _, size := range slices.Concat([]int{0, 20, 50, 500, 2500}, span(75, 95), span(180, 205), span(970, 985)) {
		fmt.Fprint(&text, " ", size)
		fmt.Fprintf(&derives, "//#derive n == %d -> M=x%s\n", size, strings.Repeat("y", size))
	}
	write(t, "k.wgsl", text.String()+"\n//#variant more (NO) YES\n//#exclude n == 0 && more == NO\n"+derives.String()+"#ifdef more\n#include \"more\"\n#endif\nconst a = n;")
	write(t, "more", "const b = 1;")
	o := Options{Files: []string{"k.wgsl"}}
	variants, _ := load(t, "k.wgsl").Variants("")
	var want, wantDefines string
	for v := range variants {
		defines, _ := json.Marshal(v.Defines())
		want, wantDefines = want+fmt.Sprintf("%s %s %s", v.Name(), v.Key(), expansionOf(t, "k.wgsl", v.Name())), wantDefines+string(defines)
	}
	t.Run("js", func(t *testing.T) {
		generate(t, o, "js", "k.mjs")
		write(t, "main.mjs", `import { kShader } from "./k.mjs";
			for (const v of kShader.variants) process.stdout.write(v.name + " " + v.key + " " + v.source);
			for (const v of kShader.variants) process.stdout.write(JSON.stringify({ ...v }.defines));`)
		if got := run(t, "node", "main.mjs"); got != want+wantDefines {
			t.Errorf("got:\n%.500s\nwant:\n%.500s", got, want)
		}
	})
	t.Run("cpp", func(t *testing.T) {
		generate(t, o, "cpp", "k.hpp")
		write(t, "main.cpp", `#include "k.hpp"
			#include <cstdio>
			int main() {
				for (const auto& e : wgsl_k_variants) {
					if (wgsl_k(e.variant) == e.source && wgsl_k(e.name) == e.source) std::printf("%s %s %s", e.name, e.key, e.source);
				}
			}`)
		run(t, "c++", "-std=c++17", "main.cpp", "-o", "main")
		if got := run(t, "./main"); got != want {
			t.Errorf("got:\n%.500s\nwant:\n%.500s", got, want)
		}
	})
}

func span(from, to int) (numbers []int) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

// Each flag adds a binding, a vertex input, an include and some code, so that no two variants share their layout or their files.
func TestSizeFollowsTheTemplate(t *testing.T) {
	t.Chdir(t.TempDir())
	var head, inputs, body string
	size := 0
	for i := range 12 {
		included := fmt.Sprintf("@group(0) @binding(%d) var<storage> b%d: array<f32>;\n", i+1, i)
		write(t, fmt.Sprint("b", i), included)
		size += len(included)
		head += fmt.Sprintf("//#variant f%d (OFF) ON -> F%[1]d\n#ifdef F%[1]d\n#include \"b%[1]d\"\n#endif\n", i)
		inputs += fmt.Sprintf("#ifdef F%d\n@location(%[1]d) a%[1]d: f32,\n#endif\n", i)
		body += fmt.Sprintf("#ifdef F%d\nx += b%[1]d[0] * a%[1]d;\n#endif\n", i)
	}
	text := head + "struct P { v: vec4f }\n@group(0) @binding(0) var<uniform> p: P;\n@vertex fn main(\n" + inputs +
		") -> @builtin(position) vec4f {\nvar x = p.v;\n" + body + "return x;\n}\n"
	write(t, "flags.wgsl", text)
	limit := 4*(size+len(text)) + 16<<10
	for _, lang := range []string{"go", "cpp", "rust", "js", "ts"} {
		plan, err := Prepare(Options{Files: []string{"flags.wgsl"}, Lang: lang, Output: "out.js", Package: "p"})
		if err != nil {
			t.Fatal(err)
		}
		total := 0
		for _, f := range plan.Files {
			total += len(f.Data)
		}
		if t.Logf("%s: %d of %d bytes", lang, total, limit); total > limit {
			t.Errorf("%s is too large", lang)
		}
	}
}

// With --minify, the code is made of the pieces that the variants' own code shares.
func TestMinifiedHosts(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "m.wgsl", "//#variant op A B C\n//#variant w 1 2\n//#exclude op == C && w == 2\n//#param N 4\n"+
		"fn A() {}\nfn B() { let x = w; }\nfn C() { A(); B(); }\n@compute @workgroup_size(N) fn main() { op(); }\n")
	o := Options{Files: []string{"m.wgsl"}, Form: prewgsl.Form{Minify: true}}
	generate(t, o, "js", "m.mjs")
	write(t, "main.mjs", `import { mShader } from "./m.mjs";
		for (const v of mShader.variants) process.stdout.write(v.source);
		for (const bad of ["op=C w=2", "op=A w=1 N=8"]) try { mShader.source(bad); } catch { process.stdout.write("!"); }`)
	parsed := (*prewgsl.Template)(load(t, "m.wgsl"))
	var want strings.Builder
	for v := range parsed.Variants() {
		code, _ := parsed.Rewrite(v, o.Form)
		want.WriteString(code.Text)
	}
	if got := run(t, "node", "main.mjs"); got != want.String()+"!!" {
		t.Errorf("got:\n%s\nwant:\n%s", got, want.String())
	}
}
