// Package gentest makes seeded random templates, on which tests hold generated code to the preprocessor.
package gentest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// A Case is a template, with values to give it at run time.
type Case struct {
	Main, Included string // Main includes the other as IncludeName
	IncludeName    string
	Settings       []map[string]string
}

type generator struct {
	*rand.Rand
	include string
	loops   []string
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// Random returns the case for a seed. Its code is made of WGSL's tokens, but is no valid shader.
func Random(seed uint64) Case {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	c := Case{IncludeName: fmt.Sprintf("part%d.inc", seed), Settings: []map[string]string{{}}}
	c.Included = g.pick("#pragma once\n", "") + g.block(1) + g.pick("", "last;")
	g.include = c.IncludeName
	c.Main = "//#variant op ADD SUB (NONE) -> OP_{op}\n//#variant W 1 2 -3\n//#variant type f32 vec4<f32> -> T={type}\n" +
		"//#param N 3\n//#param M " + g.pick("2u", "0x2", "(N + 1)", "2") + "\n//#param FLAG true\n//#param S f32\n" + g.declarations() +
		g.pick("", "// Quotes \" ' ` ${x} \\ )\" )wgsl\" \"# ??/ </script> é \u2028\n", "enable f16;\n") +
		"#define F(x) (x + " + g.name() + ")\n#define CAT(a, b) a##b\n" + g.block(3)
	for range 4 {
		settings := map[string]string{}
		for _, choices := range [][]string{
			{"N", "0", "1", "-2", "5", "2"}, {"M", "0", "1", "4"}, {"FLAG", "true", "false"}, {"S", "f16", "u32", "vec2<u32>"},
			{"DEVICE_F16", "true", "false"}, {"DEVICE_SIZE", "0", "2", "7"},
		} {
			if g.IntN(3) > 0 {
				settings[choices[0]] = g.pick(choices[1:]...)
			}
		}
		c.Settings = append(c.Settings, settings)
	}
	return c
}

// Defines returns settings as -D takes them. A number takes the suffix of its param's default.
func (c Case) Defines(settings map[string]string) []string {
	var defines []string
	for name, value := range settings {
		if name == "M" && strings.Contains(c.Main, "//#param M 2u") {
			value += "u"
		}
		switch {
		case name != "DEVICE_F16":
			defines = append(defines, name+"="+value)
		case value == "true":
			defines = append(defines, name+"=1")
		}
	}
	return defines
}

func (g *generator) declarations() string {
	var text strings.Builder
	for range g.IntN(4) {
		condition := g.pick("op == ADD", "W > 1", "type != f32", "N == 5", "defined(DEVICE_F16)", "op == SUB && N < W", "S == f16", "!FLAG", "A")
		if g.IntN(4) == 0 {
			text.WriteString("//#exclude " + condition + "\n")
		} else {
			text.WriteString("//#derive " + condition + " -> " + g.pick("A=7", "B={N}", "N=4", "ROW1={W}", "C=({W}*{M})", "K_{op}", "A={S}") + "\n")
		}
	}
	return text.String()
}

func (g *generator) name() string {
	if len(g.loops) > 0 && g.IntN(3) == 0 {
		return g.pick(g.loops...)
	}
	return g.pick("A", "B", "C", "N", "M", "W", "ROW0", "ROW1", "OP_ADD", "DEVICE_SIZE", "N", "W")
}

func (g *generator) expression(depth int) string {
	if depth == 0 {
		return g.pick(g.name(), g.name(), g.name(), "0", "1", "2", "3u", "FLAG", "defined("+g.name()+")", "defined(DEVICE_F16)",
			"T == f32", "S != f16", "ROW##"+g.pick(append(g.loops, "W", "N")...), "F("+g.name()+")")
	}
	a, b := g.expression(g.IntN(depth)), g.expression(g.IntN(depth))
	switch g.IntN(12) {
	case 0:
		return g.pick("!", "-", "~") + "(" + a + ")"
	case 1:
		return "(" + a + " ? " + b + " : " + g.expression(0) + ")"
	case 2:
		return "((" + a + ") * 4611686018427387904 / 2305843009213693952)"
	}
	return "((" + a + ") " + g.pick(strings.Fields("&& && || || == == != < > <= >= + - * / % << >> & | ^")...) + " (" + b + "))"
}

func (g *generator) code() string {
	var text strings.Builder
	for range 1 + g.IntN(3) {
		name := g.name()
		text.WriteString(g.pick(name, name, "x-"+name, name+"*2", "F("+name+")", "acc##"+name, "ROW##"+name, name+"##u", "CAT(ROW, "+name+")",
			"array<T, "+name+">", "S(1)", "FLAG", "G(1, "+name+")", "plain", "x "+name+"= y", "-", "K_ADD") + " ")
	}
	return text.String()
}

func (g *generator) block(depth int) string {
	var text strings.Builder
	for range 1 + g.IntN(4) {
		macro := g.pick("A", "B", "C", "ROW0", "ROW1", "N", "DEVICE_SIZE")
		switch choice := g.IntN(10 + 6*min(depth, 1)); {
		case choice < 4:
			text.WriteString(g.code() + g.pick(";\n", "; // A\n", "/* N */;\n"))
		case choice < 7:
			text.WriteString("#define " + macro + " " + g.pick("1", "2", "-1", "", "word", "+", g.name(), g.name()+" + 1", g.code()) + "\n")
		case choice < 8:
			text.WriteString(g.pick("#undef "+macro, "#define G(a, b) a * b", "#define G(a, b) b##a", "#define G F", "#define ROW##W 9") + "\n")
		case choice < 9 && g.include != "":
			text.WriteString("#include \"" + g.include + "\"\n")
		case choice < 10:
			text.WriteString(g.pick("enable subgroups;", "diagnostic(off, "+g.name()+");", "#if "+g.expression(1)+" == 2\n#error stop\n#endif") + "\n")
		case choice < 14:
			text.WriteString(g.pick("#ifdef "+g.name(), "#ifndef "+g.name(), "#if "+g.expression(2), "#if "+g.expression(1)) + "\n" + g.block(depth-1))
			for range g.IntN(2) {
				text.WriteString("#elif " + g.expression(1) + "\n" + g.block(depth-1))
			}
			text.WriteString(g.pick("", "#else\n"+g.block(depth-1)) + "#endif\n")
		default:
			variable := g.pick("I", "J")
			text.WriteString("#for " + variable + " in " + g.pick("0", "1", "W") + ".." + g.pick("2", "W", "N", "M", "N + W") + "\n")
			g.loops = append(g.loops, variable)
			text.WriteString(g.block(depth-1) + "#endfor\n")
			g.loops = g.loops[:len(g.loops)-1]
		}
	}
	return text.String()
}

var token = regexp.MustCompile(`[\w.]+|--|\+\+|[-+*/]=|//|\S`)

// Tokens returns code with its comments gone, and one space between its tokens.
func Tokens(code string) string {
	return strings.Join(token.FindAllString(syntax.BlankComments(code), -1), " ")
}
