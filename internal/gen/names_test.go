//go:build !js

package gen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The names are all that this machine's compiler and its library define, so no list in the emitter can have them.
func TestMembersMayBeNamedLikeMacros(t *testing.T) {
	t.Chdir(t.TempDir())
	const includes = "#include <cerrno>\n#include <climits>\n#include <cmath>\n#include <csignal>\n#include <cstdio>\n#include <string>\n" +
		"#define slots\n#define None 0L\n#define lanes 32\n#define min(a, b) a\n"
	write(t, "macros.cpp", includes)
	var text strings.Builder
	text.WriteString("//#variant SLOTS (A) B\n//#param LANES 1\n@group(0) @binding(0) var<storage> p: P;\n" +
		"struct P { EDOM: u32, errno: u32, stdin: u32, INT_MAX: u32, min: u32, defined: u32, offsetof: u32 }\n")
	var members []string
	for _, match := range regexp.MustCompile(`(?m)^#define ([a-zA-Z]\w*)`).FindAllStringSubmatch(run(t, "c++", "-std=gnu++17", "-dM", "-E", "macros.cpp"), -1) {
		if match[1] != "NULL" { // WGSL reserves it.
			members = append(members, match[1]+": u32")
		}
	}
	for i, chunk := range slices.Collect(slices.Chunk(slices.Sorted(slices.Values(members)), 1000)) {
		fmt.Fprintf(&text, "struct S%d { %s }\n@group(1) @binding(%[1]d) var<storage> s%[1]d: S%[1]d;\n", i, strings.Join(chunk, ",\n"))
	}
	write(t, "a.wgsl", text.String())
	generate(t, Options{Files: []string{"a.wgsl"}}, "cpp", "a.hpp")
	write(t, "main.cpp", includes+`#include "a.hpp"
		static_assert(lanes == 32 && None == 0 && EDOM > 0 && sizeof(AS0) > 1000);
		unsigned sum(const AP& p) { return p.EDOM_ + p.errno_ + p.stdin_ + p.INT_MAX_ + p.min + p.defined; }`)
	run(t, "c++", "-std=gnu++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "main.cpp")
}

func TestANameGoesToTheMemberThatHasIt(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.wgsl", "//#variant step -1 1\n//#param N 1\n//#param n 2\nstruct In { v: u32 }\n"+
		"struct P { Δt: u32, t: u32, _x: u32, x: u32, AIn: In, other: In }\n@group(0) @binding(0) var<storage> p: P;\nconst c = vec3(step, N, n);\n")
	write(t, "rustfmt.wgsl", "")
	o, want := Options{Files: []string{"a.wgsl", "rustfmt.wgsl"}}, "4 12 "+strings.Replace(expansionOf(t, "a.wgsl", "step=1"), "1, 2)", "1, 7)", 1)
	t.Run("cpp", func(t *testing.T) {
		generate(t, o, "cpp", "a.hpp")
		write(t, "main.cpp", `#include "a.hpp"
			#include <cstdio>
			int main() {
				ADefines d;
				d.n = 7;
				std::printf("%zu %zu %s", offsetof(AP, t), offsetof(AP, x), wgsl_a_expand({AStep::k1_2}, d).code.c_str());
			}`)
		run(t, "c++", "-std=c++17", "main.cpp", "-o", "cpp")
		if got := run(t, "./cpp"); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	})
	t.Run("rust", func(t *testing.T) {
		generate(t, o, "rust", "a.rs")
		write(t, "main.rs", `include!("a.rs");
			fn main() {
				assert_eq!(a::Step::Minus1.name(), "-1");
				let code = a::Variant { step: a::Step::X1 }.expand(&a::Defines { n: Some(7), ..Default::default() }).unwrap();
				print!("{} {} {code}", std::mem::offset_of!(a::P, t), std::mem::offset_of!(a::P, x));
			}`)
		run(t, "rustc", "--edition=2021", "-Dwarnings", "main.rs", "-o", "rust")
		if got := run(t, "./rust"); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	})
}
