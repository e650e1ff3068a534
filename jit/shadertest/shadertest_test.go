package shadertest

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

const shapes = "testdata/shapes.wgsl"

type hit struct {
	found bool
	At    struct{ X, Y int }
	Cost  float64
}

func TestValuesGoBothWays(t *testing.T) {
	table, err := jit.Upload(Device(t), []uint32{7, math.MaxUint32})
	if err != nil {
		t.Fatal(err)
	}
	start, end := hit{Cost: 0.25}, hit{found: true, Cost: 0.5}
	start.At.X, end.At.X, end.At.Y = 1, -2, -3
	state, calls := 1, []uint8{0, 4}
	Call[struct{}](t, shapes, "next_random", &state, &calls)
	for i, pair := range [][2]any{
		{Call[float32](t, Shader{Path: shapes, Variant: "metric=MANHATTAN"}, "length_of", []float64{3, -4}), float32(7)},
		{Call[hit](t, shapes, "advance", start, -3), end},
		{Call[[][2]float32](t, shapes, "flip", [2][3]int{{1, 2, 3}, {4, 5, 6}}), [][2]float32{{1, 4}, {2, 5}, {3, 6}}},
		{Call[uint32](t, shapes, "look_up", 1, jit.Args{"table": table}), uint32(math.MaxUint32)},
		{state, 1664525 + 1013904223},
		{calls, []uint8{0, 5}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%d: got %v, want %v", i, pair[0], pair[1])
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	table, err := jit.Upload(Device(t), []uint32{300})
	broken := filepath.Join(t.TempDir(), "broken.wgsl")
	if err != nil || os.WriteFile(broken, []byte("#define ONE 1\n\nfn f() -> u32 { return ONE + 0.5; }\n"), 0o644) != nil {
		t.Fatal("no inputs", err)
	}
	call := func(path, function string, args ...any) error {
		return Shader{Path: path}.call(t.Context(), Device(t), function, args, reflect.ValueOf(new(uint8)).Elem())
	}
	for want, err := range map[string]error{
		"broken.wgsl:3":                  call(broken, "f"),
		"did you mean":                   call(shapes, "lookup", 1),
		"other than an entry point":      call(shapes, "shade"),
		"takes 1 arguments, not 0":       call(shapes, "look_up"),
		"i is nil":                       call(shapes, "look_up", nil),
		"i is -1, which u32 can't hold":  call(shapes, "look_up", -1),
		"1e+300, which f32 can't hold":   call(shapes, "length_of", [2]float64{1e300}),
		"i is float64 in Go and u32":     call(shapes, "look_up", 1.0),
		"nothing is bound to table":      call(shapes, "look_up", 0),
		"the result is 300, which uint8": call(shapes, "look_up", 0, jit.Args{"table": table}),
		"v has 3 elements":               call(shapes, "length_of", [3]int{}),
		"the result is uint8 in Go":      call(shapes, "length_of", [2]int{}),
		"needs a Go pointer":             call(shapes, "next_random", 1, 2),
		"it returns nothing":             call(shapes, "next_random", new(int), new([2]int)),
		"no field for at":                call(shapes, "advance", struct{ Found bool }{}, 1),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestFindingsAndPrintsHaveTheTemplatesLines(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"main.wgsl": "//#param LAST 7u\nconst table = array(1u, 2u);\n#include \"at.wgsl\"\n\nfn slope(x: f32) -> f32 { return dpdx(x); }\n",
		"at.wgsl":   "fn at(i: u32) -> u32 {\n    #assert i != LAST\n    #print \"at {}\", i\n    return table[i];\n}\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var printed strings.Builder
	prints.to = &printed
	defer func() { prints.to = os.Stderr }()
	d, err := jit.Open(jit.Options{Checks: jit.CheckAll, Printed: prints})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = d.Close() }()
	call := func(function string, argument int, result any) error {
		return Shader{Path: filepath.Join(dir, "main.wgsl")}.call(t.Context(), d, function, []any{argument}, reflect.ValueOf(result).Elem())
	}
	failed := call("at", 7, new(int))
	for want, err := range map[string]error{
		"at.wgsl:2:5: error: assertion failed": failed,
		"#assert i != LAST":                    failed,
		"at.wgsl:4:12: error: out of bounds":   call("at", 2, new(int)),
		"main.wgsl:5:34: error: dpdx":          call("slope", 1, new(float32)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "PREWGSL_CALL") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if !errors.Is(failed, jit.ErrFinding) {
		t.Errorf("%v is no finding", failed)
	}
	if want := filepath.Join(dir, "at.wgsl") + ":3: thread (0, 0, 0): at 7\n"; !strings.HasPrefix(printed.String(), want) {
		t.Errorf("got %q, want %q first", printed.String(), want)
	}
}
