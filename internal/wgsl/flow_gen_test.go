package wgsl_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

type generator struct{ *rand.Rand }

func newGenerator(seed int) generator { return generator{rand.New(rand.NewPCG(uint64(seed), 1))} }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }
func (g generator) oneIn(n int) bool              { return g.IntN(n) == 0 }

// flowProgram makes a well-typed shader of random control flow, with a few operations that need uniformity.
// Whether it is valid turns on what flows through its variables, pointers, loops and calls.
func flowProgram(seed int) string {
	g := &flowGenerator{generator: newGenerator(seed)}
	g.isFragment = g.oneIn(4)
	g.line("enable subgroups;")
	if g.oneIn(8) {
		g.line("diagnostic(%s);", g.filter())
	}
	g.line("@group(0) @binding(0) var<uniform> u: u32;")
	g.line("@group(0) @binding(1) var<storage, read_write> rw: array<u32>;")
	g.line("@group(0) @binding(2) var<storage> ro: array<u32>;")
	g.line("var<private> own: u32;\nvar<workgroup> tile: array<u32, 4>;")
	for ; g.functions < 2 && !g.oneIn(3); g.functions++ {
		g.scope = scope{values: []string{"a", "b"}, pointers: []string{"p", "q"}, hasResult: true}
		g.line("%sfn f%d(a: u32, b: u32, p: ptr<function, u32>, q: ptr<function, u32>) -> u32 {", g.attribute(), g.functions)
		g.body()
		g.line("return %s;\n}", g.value(2))
	}
	if g.isFragment {
		g.scope = scope{varying: []string{"lane", "size"}}
		g.line("@fragment fn main(@location(0) @interpolate(flat) lane: u32, @builtin(subgroup_size) size: u32) {")
	} else {
		g.scope = scope{values: []string{"group.x", "size"}, varying: []string{"lane", "subgroup", "subgroup"}}
		g.line("@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u,")
		g.line("@builtin(subgroup_size) size: u32, @builtin(subgroup_id) subgroup: u32) {")
	}
	g.body()
	g.line("if %s { %s }\n}", g.condition(), g.operation())
	return g.String()
}

type flowGenerator struct {
	generator
	strings.Builder
	scope
	isFragment       bool
	functions, names int
}

// A scope is what the code being written may use.
type scope struct {
	values, varying, pointers           []string
	hasResult                           bool
	canBreak, canContinue, inContinuing bool
}

func (g *flowGenerator) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

func (g *flowGenerator) body() {
	g.line("var x = 0u; var y: u32; var z = %s; var v = vec2u(); var list: array<u32, 4>;", g.pick("1u", "u"))
	g.statements(3, 1+g.IntN(4))
}

func (g *flowGenerator) filter() string {
	return g.pick("off", "off", "info", "warning", "error") + ", " + g.pick("derivative_uniformity", "subgroup_uniformity")
}

func (g *flowGenerator) attribute() string {
	if g.oneIn(15) {
		return "@diagnostic(" + g.filter() + ") "
	}
	return ""
}

func (g *flowGenerator) place() string {
	switch n := g.IntN(10); {
	case n < 2 && len(g.pointers) > 0:
		return "(*" + g.pick(g.pointers...) + ")"
	case n == 2:
		return g.pick("v.x", "v[1]", "list[0]", "list["+g.value(0)+"]")
	}
	return g.pick("x", "x", "y", "z")
}

func (g *flowGenerator) value(depth int) string {
	switch n := g.IntN(20); {
	case n < 2:
		return g.pick(append([]string{"rw[0]", "own"}, g.varying...)...)
	case n < 5:
		return g.pick("1u", "u", "ro[0]", "arrayLength(&rw)")
	case n < 8 && len(g.values) > 0:
		return g.pick(g.values...)
	case n < 15 || depth == 0:
		return g.place()
	case n < 17 && g.functions > 0:
		return g.call(depth - 1)
	case n == 17 && g.oneIn(2):
		return g.pick("subgroupAdd", "subgroupInclusiveAdd", "subgroupBroadcastFirst") + "(" + g.value(depth-1) + ")"
	}
	return fmt.Sprintf(g.pick("(%s + %s)", "max(%s, %s)", "ro[%s ^ %s]"), g.value(depth-1), g.value(depth-1))
}

func (g *flowGenerator) call(depth int) string {
	// The two pointers lead to different variables, since they may not alias.
	first := g.pick("&x", "&x", "&list[1]", "&list["+g.value(0)+"]")
	if g.hasResult && g.oneIn(3) {
		first = "p"
	}
	return fmt.Sprintf("f%d(%s, %s, %s, %s)", g.IntN(g.functions), g.value(depth), g.value(depth), first, g.pick("&y", "&z"))
}

func (g *flowGenerator) condition() string {
	if g.oneIn(6) {
		return "(" + g.pick(g.condition(), g.condition(), "true", "false") + g.pick(" && ", " || ") + g.condition() + ")"
	}
	return "(" + g.value(1) + " == 0u)"
}

func (g *flowGenerator) operation() string {
	switch {
	case g.oneIn(4):
		return g.pick("_ = subgroupElect();", "_ = subgroupShuffleUp(own, "+g.value(0)+");")
	case g.isFragment:
		return "_ = dpdx(1.0);"
	}
	return g.pick("workgroupBarrier();", "storageBarrier();", "x = workgroupUniformLoad(&tile["+g.value(0)+"]);")
}

func (g *flowGenerator) statements(depth, count int) {
	for range count {
		g.statement(depth)
	}
}

// block writes statements in braces, and often ends them with a jump.
func (g *flowGenerator) block(depth int) {
	outer := g.scope
	g.line("%s{", g.attribute())
	if g.statements(depth, g.IntN(3)); g.oneIn(3) {
		g.jump()
	}
	g.line("}")
	g.scope = outer
}

func (g *flowGenerator) jump() {
	switch n := g.IntN(5); {
	case n < 2 && g.canBreak:
		g.line("break;")
	case n < 4 && g.canContinue:
		g.line("continue;")
	case g.inContinuing:
	case g.hasResult:
		g.line("return %s;", g.value(1))
	case g.oneIn(2):
		g.line("return;")
	}
}

func (g *flowGenerator) statement(depth int) {
	g.names++
	name := fmt.Sprint("n", g.names)
	switch n := g.IntN(12 + 4*depth); {
	case n < 6:
		g.line("%s %s %s;", g.place(), g.pick("=", "=", "=", "+="), g.value(2))
	case n == 6:
		g.line("%s;", g.pick(g.place()+"++", "v = vec2u()", "v.yx = vec2u("+g.value(0)+")", "list = array<u32, 4>()"))
	case n == 7:
		g.line("%s %s = %s;", g.pick("let", "var"), name, g.value(2))
		g.values = append(g.values, name)
	case n == 8:
		g.line("let %s = %s;", name, g.pick(append([]string{"&x", "&y", "&own", "&list[" + g.value(0) + "]"}, g.pointers...)...))
		g.pointers = append(g.pointers, name)
	case n == 9:
		g.line("%s", g.operation())
	case n < 12 && g.functions > 0:
		g.line("%s;", g.call(1))
	case n < 12:
		g.line("%s = %s;", g.place(), g.value(0))
	default:
		g.compound(depth-1, name)
	}
}

func (g *flowGenerator) compound(depth int, name string) {
	outer := g.scope
	defer func() { g.scope = outer }()
	kind := g.IntN(10)
	if kind >= 6 {
		g.canBreak, g.canContinue = true, true
	}
	switch kind {
	case 0:
		g.block(depth)
	case 1, 2, 3, 4:
		g.line("%sif %s", g.attribute(), g.condition())
		for g.block(depth); g.oneIn(6); g.block(depth) {
			g.line("else if %s", g.condition())
		}
		if g.oneIn(2) {
			g.line("else")
			g.block(depth)
		}
	case 5:
		g.canBreak = true
		g.line("%sswitch %s %s{", g.attribute(), g.value(1), g.attribute())
		for _, clause := range []string{"default", "case 1", "case 2, 3"}[:1+g.IntN(3)] {
			g.line("%s", clause)
			g.block(depth)
		}
		g.line("}")
	case 6:
		g.line("%swhile %s", g.attribute(), g.condition())
		g.block(depth)
	case 7:
		g.line("%sfor (var %s = %s; %[2]s < %[4]s; %s)", g.attribute(), name, g.value(0), g.value(1), g.pick("", name+"++", g.place()+" = "+g.value(1)))
		g.values = append(g.values, name)
		g.block(depth)
	default:
		g.loop(depth)
	}
}

func (g *flowGenerator) loop(depth int) {
	outer := g.scope
	g.line("%sloop %s{", g.attribute(), g.attribute())
	// The exit comes before any other jump, so that the loop can end.
	hasBreakIf := g.oneIn(3)
	if g.statements(0, g.IntN(2)); !hasBreakIf {
		g.line("if %s { break; }", g.condition())
	}
	if g.statements(depth, g.IntN(3)); g.oneIn(4) {
		g.jump()
	}
	if hasBreakIf || g.oneIn(3) {
		g.scope = outer
		g.canBreak, g.canContinue, g.inContinuing = false, false, true
		g.line("continuing %s{", g.attribute())
		if g.statements(min(depth, 1), g.IntN(3)); hasBreakIf {
			g.line("break if %s;", g.condition())
		}
		g.line("}")
	}
	g.line("}")
}
