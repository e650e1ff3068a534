package wesl_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wesl"
)

// A random program has a few modules of constants, which share three names and refer to each other under conditions.
// The test works out each value itself, and has the linked code assert it.
type randomProgram struct {
	*rand.Rand
	text  [4]strings.Builder
	terms [4][3][]randomTerm
}

// A randomTerm is one branch of a constant: a number, plus another constant unless module is 0.
type randomTerm struct {
	feature, number, module, name int
	isNegated                     bool
}

const randomNames, randomFeatures = "xyz", "abc"

func (p *randomProgram) writeModule(m int) {
	var body strings.Builder
	for name := range randomNames {
		for i, keyword := range []string{"if", "elif", "else"} {
			term := randomTerm{p.IntN(3), p.IntN(1000), p.IntN(4), p.IntN(3), p.IntN(2) == 0}
			test, other := fmt.Sprintf("(%s%c)", map[bool]string{true: "!"}[term.isNegated], randomFeatures[term.feature]), "0"
			if keyword == "else" {
				test = ""
			}
			switch path := fmt.Sprintf("package::m%d::%c", term.module, randomNames[term.name]); {
			case p.IntN(3) == 0 || term.module == 0:
				term.module = 0
			case term.module == m:
				other = randomNames[term.name : term.name+1]
			case p.IntN(2) == 0:
				other = path
			default:
				other = fmt.Sprintf("alias_%d_%d", name, i)
				fmt.Fprintf(&p.text[m], "import %s as %s;\n", path, other)
			}
			p.terms[m][name] = append(p.terms[m][name], term)
			fmt.Fprintf(&body, "@%s%s const %c = %d + %s;\n", keyword, test, randomNames[name], term.number, other)
		}
	}
	p.text[m].WriteString(body.String())
}

// value returns a constant's value, or false if it depends on itself.
func (p *randomProgram) value(m, name, features int, seen map[[2]int]bool) (int, bool) {
	if seen[[2]int{m, name}] {
		return 0, false
	}
	seen[[2]int{m, name}] = true
	for i, term := range p.terms[m][name] {
		if i < 2 && (features>>term.feature&1 == 1) == term.isNegated {
			continue
		}
		if term.module == 0 {
			return term.number, true
		}
		rest, ok := p.value(term.module, term.name, features, seen)
		return term.number + rest, ok
	}
	panic("the last branch is always taken")
}

func TestRandomPrograms(t *testing.T) {
	constants := regexp.MustCompile(`const [xyz]`)
	for seed := range uint64(150) {
		p := randomProgram{Rand: rand.New(rand.NewPCG(seed, 1))}
		source := project("fn f(x: i32, y: i32) { const_assert package::m1::x == constants::WANT; }")
		for m := 1; m < len(p.text); m++ {
			p.writeModule(m)
			source += project(fmt.Sprintf("\n-- m%d.wesl\n%s", m, &p.text[m]))
		}
		for features := range 1 << len(randomFeatures) {
			reached := map[[2]int]bool{}
			want, isValid := p.value(1, 0, features, reached)
			flags := fmt.Sprintf("a=%d b=%d c=%d WANT=%d", features&1, features>>1&1, features>>2, want)
			code, err := must(source.expand(flags)), source.check(flags)
			if isValid != (err == nil) || !isValid && !strings.Contains(err.Error(), "depends on itself") || len(constants.FindAllString(code, -1)) != len(reached) {
				t.Fatalf("seed %d with %s gave %v, and should reach %d constants:\n%s\n\n%s", seed, flags, err, len(reached), source, code)
			}
		}
	}
}

// Whatever is cut from a module or pasted into it, a link must end in code or an error, and an editor must get its names.
func TestDamagedText(t *testing.T) {
	const whole = `import package::m::{g as h, k}; @if(a) import super::m; @else import kit::m;
@if(a) enable f16; diagnostic(off, derivative_uniformity);
@if(a && !b) { const c = m::k; } @elif(b) { alias c = array<u32, constants::N>; }
struct S { @if(a) x: u32, @else y: m::T }
@compute @workgroup_size(k) fn f(@if(a) p: u32, q: S) -> c {
  for (@if(b) var k = 0; ; k++) { @if(a) h(k); @else (p)++; }
  switch q.x { @if(a) case 1, default { let g = package::m::g(); } }
}
`
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := whole
		for range 1 + random.IntN(2) {
			at, from := random.IntN(len(text)+1), random.IntN(len(whole)-12)
			text = text[:at] + whole[from:from+random.IntN(2)*random.IntN(12)] + text[min(at+random.IntN(8)<<(random.IntN(8)/7*9), len(text)):]
		}
		p := project(text + "\n-- m.wesl\nfn g() {} const k = 1; alias T = package::main::S;")
		func() {
			defer func() {
				if stop := recover(); stop != nil {
					t.Fatalf("%v in:\n%s\n%s", stop, text, debug.Stack())
				}
			}()
			if code, err := p.expand("a N=1"); err == nil && strings.Contains(code, "::") {
				t.Fatalf("%s\nlinked to:\n%s", text, code)
			}
			if fsys, root := p.files(); text != "" {
				_, resolveErr := wesl.Resolve(template.ModuleFiles(fsys), root, nil)
				if _, linkErr := wesl.LinkLeniently(template.ModuleFiles(fsys), root, nil); resolveErr != nil || linkErr != nil {
					t.Fatalf("%v, %v in:\n%s", resolveErr, linkErr, text)
				}
			}
		}()
	}
}
