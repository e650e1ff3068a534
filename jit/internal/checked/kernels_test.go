package checked_test

import (
	"embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/jittest"
)

//go:embed testdata
var sources embed.FS

// A kernel is a correct shader of testdata, with bugs to plant in it.
type kernel struct {
	name string
	// shape gives n, the lengths of a and o, and the grid, for workgroups of side×side threads.
	shape func(side, scale int) (n, a, o int, grid jit.Grid)
	bugs  []bug
}

// A bug replaces some text. The finding has a word, and a line that has some other text.
type bug struct{ old, replacement, word, line string }

var kernels = []kernel{
	{"stream", func(side, scale int) (int, int, int, jit.Grid) {
		n := side*side*scale*scale*16 - 3
		return n, n, n, jit.Groups3D(scale*16, scale, 1)
	}, []bug{
		{"i < n", "i <= n", "bounds", "o[i] +="},
		{"a[i]", "a[i - 1u]", "(-1 as an i32)", "o[i] +="},
		{"a[i]", "o[n - 1u - i]", "race", "o[i] +="},
		{"group.y * grid.x", "group.y", "another workgroup", "o[i] +="},
	}},
	{"sum", func(side, scale int) (int, int, int, jit.Grid) {
		n, rows := side*side*16+1, scale*scale*2
		return n, n * rows, rows, jit.Groups(rows)
	}, []bug{
		{"workgroupBarrier(); // The sums", "//", "no workgroupBarrier", "sums[lane] = own"},
		{"workgroupBarrier(); // The level", "storageBarrier(); //", "no workgroupBarrier", "sums[lane] +="},
		{"lane < half", "lane < max(half, 2u)", "race", "sums[lane] +="},
		{"if lane == 0u", "", "no storageBarrier", "o[group.x]"},
		{"i < n", "i <= n", "bounds", "own +="},
	}},
	{"product", func(side, scale int) (int, int, int, jit.Grid) {
		tiles := max(scale/2, 2)
		n := 4 * side * tiles
		return n, n * n, n * n, jit.Groups3D(tiles, tiles, 1)
	}, []bug{
		{"workgroupBarrier(); // The tiles are there", "//", "race", "sums[row][column] +="},
		{"workgroupBarrier(); // The tiles are used", "//", "race", "sums[row][column] +="},
		{"k < SIDE", "k <= SIDE", "bounds", "sums[row][column] +="},
		{"= sums[y][x]", "= sums[y][x + at.x]", "whose length is 4", "o[(corner.y"},
		{"* n + corner.x + at.x + x", "* n + at.x + x", "another workgroup", "o[(corner.y"},
	}},
	{"blur", func(side, scale int) (int, int, int, jit.Grid) {
		n := side * scale * 4
		return n, n * n, n * n, jit.Threads2D(n, n)
	}, []bug{
		{"all(near >= vec2(0)) && ", "", "bounds", "sum +="},
		{"sum += a[", "sum += o[", "race", "o[id.y"},
	}},
}

func (k kernel) source(tb testing.TB) string {
	text, err := sources.ReadFile("testdata/" + k.name + ".wgsl")
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

// batch returns a launch of some version of the kernel, and its output.
func (k kernel) batch(f jittest.Fixture, text string, side, scale int) (*jit.Batch, *jit.Buffer) {
	n, inputs, outputs, grid := k.shape(side, scale)
	values := make([]float32, inputs)
	for i := range values {
		values[i] = float32(i % 7)
	}
	a, err := jit.Upload(f.Device, values)
	f.Check(err)
	t := f.Parse(text)
	compiled, err := f.Compile(f.T.Context(), t, f.Variant(t, "", fmt.Sprintf("SIDE=%du", side), fmt.Sprintf("THREADS=%du", side*side)))
	f.Check(err)
	b, o := f.Batch(), f.Buffer(4*int64(outputs))
	b.Dispatch(compiled, grid, jit.Args{"a": a, "o": o, "n": uint32(n)})
	return b, o
}

func TestCorrectKernelsComputeTheSameAndDrawNoFinding(t *testing.T) {
	t.Setenv("PREWGSL_CHECKED", "")
	plain, checked := jittest.New(t, jit.Options{}), jittest.New(t, jit.Options{Checks: jit.CheckAll})
	for _, k := range kernels {
		b, o := k.batch(plain, k.source(t), 4, 2)
		plain.Check(b.Submit())
		want, err := jit.Read[float32](t.Context(), o)
		plain.Check(err)
		b, o = k.batch(checked, k.source(t), 4, 2)
		checked.Check(b.Submit())
		jittest.ExpectValues(checked, o, want...)
	}
}

func TestPlantedBugsAreCaught(t *testing.T) {
	f, random := jittest.New(t, jit.Options{Checks: jit.CheckAll}), rand.New(rand.NewPCG(*seed, 0))
	for _, k := range kernels {
		for _, bug := range k.bugs {
			text := strings.Replace(k.source(t), bug.old, bug.replacement, 1)
			line := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return strings.Contains(line, bug.line) })
			b, _ := k.batch(f, text, 2<<random.IntN(3), 2+random.IntN(3))
			err := b.Submit()
			if !errors.Is(err, jit.ErrFinding) {
				t.Errorf("%s with %q for %q: got %v", k.name, bug.replacement, bug.old, err)
				continue
			}
			jittest.ExpectError(t, err, bug.word)
			jittest.ExpectError(t, err, fmt.Sprintf("test.wgsl:%d:", line))
		}
	}
}

// BenchmarkChecks reports the time of each kernel, and how many times longer it takes with checks.
// Run it with -benchtime 1x.
func BenchmarkChecks(b *testing.B) {
	b.Setenv("PREWGSL_CHECKED", "")
	modes := []struct {
		name   string
		checks jit.Checks
	}{{"plain", 0}, {"bounds", jit.CheckBounds}, {"races", jit.CheckRaces}, {"all", jit.CheckAll}}
	devices := make([]jittest.Fixture, len(modes))
	for i, mode := range modes {
		devices[i] = jittest.New(b, jit.Options{Checks: mode.checks})
	}
	scale := 64
	if devices[0].Info().Software {
		scale = 4
	}
	for _, k := range kernels {
		b.Run(k.name, func(b *testing.B) {
			var plain float64
			for i, f := range devices {
				f.T = b
				batch, _ := k.batch(f, k.source(b), 16, scale)
				took, err := f.Record(batch).Time(b.Context())
				if f.Check(err); i == 0 {
					plain = float64(took)
					b.ReportMetric(plain, "ns/op")
				} else {
					b.ReportMetric(float64(took)/plain, "x-"+modes[i].name)
				}
			}
		})
	}
}
