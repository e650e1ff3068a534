//go:build !js

package prewgsl_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

// A generator writes templates in the part of the language that means the same in C.
type generator struct {
	*rand.Rand
	strings.Builder
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

// number returns an expression that cannot overflow or divide by zero. N0 to N3 are numbers or undefined.
func (g *generator) number(depth int) string {
	if depth == 0 {
		return g.pick("0", "1", "2", "7", "0x1F", "N0", "N1", "N2", "N3", "defined(N1)", "defined M2")
	}
	a, b := g.number(depth-1), g.number(g.IntN(depth))
	switch g.IntN(8) {
	case 0:
		return g.pick("!", "~", "- ", "+ ") + a
	case 1:
		return "(" + a + ")"
	case 2:
		return "(" + a + " ? " + b + " : " + g.number(depth-1) + ")"
	case 3:
		return "(((" + a + ") & 255) " + g.pick("/", "%", "<<", ">>") + " " + g.pick("1", "3") + ")"
	}
	return a + " " + g.pick("+", "-", "*", "&", "|", "^", "&&", "||", "<", ">", "<=", ">=", "== 0 +", "!= 0 +") + " " + b
}

// text uses only macros below the given level, so there is no cycle. Mn is plain, and Fn takes two arguments.
func (g *generator) text(level, depth int, words ...string) string {
	parts := make([]string, 1+g.IntN(3))
	for i := range parts {
		switch n := g.IntN(max(level, 1)); {
		case level == 0 || g.IntN(3) == 0:
			parts[i] = g.pick(append(words, "x", "1.f", "N0", "[", "]", ";", "/* M0, ( */", "(x, y)")...)
		case depth == 0 || g.IntN(2) == 0:
			parts[i] = fmt.Sprint("M", n)
		default:
			parts[i] = fmt.Sprintf("F%d(%s,%s)", n, g.text(level, depth-1, words...), g.pick("", g.text(level, depth-1, words...)))
		}
	}
	return strings.Join(parts, " ")
}

func (g *generator) block(depth int) {
	for range 1 + g.IntN(6) {
		switch n := g.IntN(4); g.IntN(8) {
		case 0:
			fmt.Fprintf(g, "#undef N%d\n#define N%[1]d %d // c\n", n, g.IntN(9))
		case 1:
			fmt.Fprintf(g, "#undef M%d\n#define M%[1]d \\\n %s\n", n, g.text(n, 1))
		case 2:
			fmt.Fprintf(g, "#undef F%d\n#define F%[1]d(a, b) %s\n", n, g.text(n, 1, "a", "b", "a b"))
		case 3:
			fmt.Fprintf(g, "#undef %s%d\n", g.pick("N", "M", "F"), n)
		case 4, 5:
			if depth > 0 {
				g.conditional(depth - 1)
			}
		default:
			fmt.Fprintln(g, g.text(4, 2), ";")
		}
	}
}

func (g *generator) conditional(depth int) {
	fmt.Fprintln(g, g.pick("#if "+g.number(3), "#if "+g.number(2), "#ifdef N0", "#ifndef M1"))
	g.block(depth)
	for range g.IntN(3) {
		fmt.Fprintln(g, "#elif", g.number(3))
		g.block(depth)
	}
	if g.IntN(2) == 0 {
		fmt.Fprintln(g, "#else")
		g.block(depth)
	}
	fmt.Fprintln(g, "#endif")
}

func TestAgreesWithCpp(t *testing.T) {
	const separator = "NEXT_TEMPLATE"
	var templates []string
	var all strings.Builder
	for seed := range uint64(2000) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		for range 4 {
			g.block(2)
		}
		templates = append(templates, g.String())
		all.WriteString(g.String() + separator + "\n" + numbered(4, "#undef N%[1]d\n#undef M%[1]d\n#undef F%[1]d\n"))
	}
	cpp := exec.Command("cc", "-E", "-P", "-x", "c", "-")
	cpp.Stdin = strings.NewReader(all.String())
	out, err := cpp.Output()
	if err != nil {
		t.Fatalf("the C preprocessor failed: %v", err)
	}
	code := strings.NewReplacer("/* M0, ( */", "", " ", "", "\n", "").Replace
	for i, want := range strings.Split(string(out), separator)[:len(templates)] {
		src, err := only(templates[i]).expand("")
		if err != nil {
			t.Fatalf("%v\nin:\n%s", err, templates[i])
		}
		if code(src.Text) != code(want) {
			t.Fatalf("template:\n%s\ngot:\n%s\ncpp:\n%s", templates[i], src.Text, want)
		}
	}
}
