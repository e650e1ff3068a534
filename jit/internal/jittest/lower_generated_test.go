package jittest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/jit"
)

// Each invocation owns one element of every array, so neighbours share words but never values.
const generatedPrelude = `enable f16;
struct Cell { a: f16, v3: vec3h, b: f16, calls: u32, h: array<f16, 3>, v2: vec2h, m: mat2x3h, @size(10) c: f16, @align(16) v4: vec4h }
struct Data { first: f16, halves: array<f16, 32>, pairs: array<array<f16, 3>, 32>, cells: array<Cell> }
@group(0) @binding(0) var<storage, read_write> o: Data;
var<workgroup> tile: array<f16, 32>;
var<workgroup> tile3: array<vec3h, 32>;
var<private> own: Cell;
const TABLE = array(0.1, -2.5, 7);
fn count(i: u32, result: bool) -> bool { o.cells[i].calls = o.cells[i].calls * 3 + u32(result) + 1; return result; }
fn swap(p: ptr<storage, f16, read_write>, q: ptr<function, f16>) -> f16 { let old = *p; *p = *q; *q = old; return old; }
@compute @workgroup_size(32) fn main(@builtin(local_invocation_index) i: u32) {
let cell = &o.cells[i];
var local = *cell;
own = local;
tile[i] = o.halves[i];
tile3[i] = local.v3;
`

const generatedEnding = `o.cells[i + 32] = local;
o.cells[i + 64] = own;
o.cells[arrayLength(&o.cells) - 1 - i].v4 = vec4(tile3[i], tile[i]);
}`

type programGenerator struct{ *rand.Rand }

func (g programGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g programGenerator) index() string { return g.pick("0", "2", "i % 3", "i32(i + 1) % 3") }

// place is a reference to a vector of f16, or to one f16 for a width of 1.
func (g programGenerator) place(width int) string {
	cell := g.pick("o.cells[i]", "(*cell)", "cell", "local", "own")
	switch width {
	case 1:
		return g.pick(cell+".a", cell+".b", cell+".c", cell+".h["+g.index()+"]", "o.halves[i]", "tile[i]",
			"o.pairs[i]["+g.index()+"]", g.place(3)+"["+g.index()+"]", g.place(4)+".w", g.place(2)+".x")
	case 3:
		return g.pick(cell+".v3", cell+".m[i % 2]", "tile3[i]")
	}
	return fmt.Sprintf("%s.v%d", cell, width)
}

func halfType(width int) string { return []string{"f16", "vec2h", "vec3h", "vec4h"}[width-1] }

// bounded keeps values finite, and keeps a compiler from fusing one operation with the next.
func bounded(width int, value string) string {
	return fmt.Sprintf("clamp(%s, %s(-200), %[2]s(200))", value, halfType(width))
}

func (g programGenerator) value(width, depth int) string {
	if depth == 0 {
		return g.place(width)
	}
	t, x, y := halfType(width), g.value(width, depth-1), g.value(width, g.IntN(depth))
	switch g.IntN(9) {
	case 0:
		return bounded(width, x+g.pick(" + ", " - ", " * ")+g.pick("0.3", "3", "1.001h"))
	case 1:
		return fmt.Sprintf("select(%s, %s, %s)", x, y, g.condition(depth-1))
	case 2:
		return fmt.Sprintf("%s(f16(%s))", t, g.pick("f32(i) * 0.37", "TABLE[i % 3]", "i", "i > 9", "0.1"))
	case 3:
		return g.value(4, depth-1) + "." + "wzyx"[:width]
	case 4:
		return fmt.Sprintf("%s(%s)", t, g.pick("swap(&o.halves[i], &local.a)", "swap(&cell.h[i % 3], &local.h["+g.index()+"])"))
	case 5:
		return "bitcast<vec4h>(bitcast<vec2u>(" + g.value(4, depth-1) + ").yx)." + "xyzw"[:width]
	case 6:
		return fmt.Sprintf("%s(%s, -%s)", g.pick("min", "max"), x, y)
	}
	return bounded(width, x+g.pick(" + ", " - ", " * ")+y)
}

func (g programGenerator) condition(depth int) string {
	if depth == 0 {
		return g.place(1) + " < " + g.value(1, g.IntN(2))
	}
	return fmt.Sprintf("(%s) %s count(i, %s)", g.condition(depth-1), g.pick("&&", "||"), g.condition(depth-1))
}

func (g programGenerator) statement() string {
	width := max(g.IntN(6)-1, 1)
	place, value := g.place(width), g.value(width, g.IntN(3))
	switch g.IntN(6) {
	case 0:
		return fmt.Sprintf("if %s { %s = %s; }", g.condition(2), place, value)
	case 1:
		return fmt.Sprintf("%s %s %s; %[1]s = %[4]s;", place, g.pick("+=", "-=", "*="), value, bounded(width, place))
	case 2:
		return g.pick("o.pairs[i] = local.h;", "own.h = cell.h;", "cell.m = own.m;", "local.m = cell.m;", "cell.v4.zx = local.v2;")
	}
	return place + " = " + value + ";"
}

func generatedProgram(seed uint64) (source string, data []uint16) {
	g := programGenerator{rand.New(rand.NewPCG(seed, 0))}
	var body strings.Builder
	for range 5 {
		body.WriteString(g.statement() + "\n")
	}
	const headerBytes, cellBytes = 272, 80
	data = make([]uint16, (headerBytes+128*cellBytes)/2)
	for i := range data {
		data[i] = float16.Fromfloat32(float32(g.NormFloat64() * 8)).Bits()
	}
	return generatedPrelude + body.String() + generatedEnding, data
}

// results ignores the sign of zero, which min, max and clamp may give either way.
func (f Fixture) results(source string, data []uint16) []uint16 {
	f.T.Helper()
	got := RunOn(f, f.Kernel(source), jit.Groups(1), data)
	for i := range got {
		if got[i] == 0x8000 {
			got[i] = 0
		}
	}
	return got
}

func generatedSeeds() uint64 {
	if testing.Short() {
		return 2
	}
	return 10
}

func expectSame(t *testing.T, what, source string, got, want []uint16) {
	t.Helper()
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("%s: byte %d holds %#x, want %#x, from\n%s", what, 2*i, got[i], want[i], source)
		}
	}
}

// What a driver does by itself checks the pass that would do it instead: f16 on wgpu-native,
// and pointers and the order of evaluation on Dawn.
func TestLoweredProgramsComputeTheSame(t *testing.T) {
	f := New(t, jit.Options{})
	for seed := range generatedSeeds() {
		source, data := generatedProgram(seed)
		want := f.results(source, data)
		if slices.Equal(want, data) {
			t.Fatalf("seed %d changes nothing", seed)
		}
		expectSame(t, fmt.Sprint("seed ", seed), source, f.results(f.fullyLowered(source, 1), data), want)
	}
}

func TestBuiltinDriverMatchesNativeF16(t *testing.T) {
	native := New(t, jit.Options{})
	if native.Info().Driver != "native" {
		t.Skip("this test is part of the native driver's suite")
	}
	builtin := New(t, jit.Options{Driver: "builtin"})
	for seed := range generatedSeeds() {
		source, data := generatedProgram(1000 + seed)
		expectSame(t, fmt.Sprint("seed ", 1000+seed), source, builtin.results(source, data), native.results(source, data))
	}
}
