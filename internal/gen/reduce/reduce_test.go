package reduce

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/internal/gentest"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
)

var seeds = flag.Uint64("seeds", 120, "how many random templates to try")

type compiled struct {
	*template.Template
	*program.Program
	unit     *program.Unit
	warnings []diag.Diagnostic
}

func compile(t *testing.T, c gentest.Case) (compiled, error) {
	t.Helper()
	return compileFiles(t, fstest.MapFS{"main": {Data: []byte(c.Main)}, c.IncludeName: {Data: []byte(c.Included)}}, "main")
}

func compileFiles(t *testing.T, files fstest.MapFS, name string) (compiled, error) {
	t.Helper()
	parsed, err := template.Load(files, name, nil)
	if err != nil {
		t.Fatal(err)
	}
	var axes []*program.Register
	for range parsed.Axes() {
		axes = append(axes, new(program.Register))
	}
	result, err := Reduce(parsed, axes, "", nil)
	unit := &program.Unit{Axes: axes, Inputs: result.Inputs, Entries: []*program.Node{result.Code}}
	return compiled{parsed, program.Assemble(unit), unit, result.Warnings}, err
}

func (c compiled) run(slot int, settings map[string]string) (spec, code string, err error) {
	var registers []int64
	for _, axis := range c.Axes() {
		value := slot % len(axis.Values)
		slot /= len(axis.Values)
		registers, spec = append(registers, int64(value)), spec+" "+axis.Name+"="+axis.Values[value]
	}
	var words []string
	for _, in := range c.unit.Inputs {
		text, given := settings[in.Name]
		n, _ := strconv.ParseInt(strings.NewReplacer("true", "1").Replace(text), 10, 64)
		registers, words = append(registers, n, map[bool]int64{true: 1}[given]), append(words, text)
	}
	code, err = c.Run(c.unit, 0, registers, words)
	return spec, code, err
}

// compare holds every variant to the preprocessor, and returns how many of them expand.
func compare(t *testing.T, c gentest.Case, p compiled) (expanded int) {
	t.Helper()
	count := 1
	for _, axis := range p.Axes() {
		count *= len(axis.Values)
	}
	for slot := range count {
		for _, settings := range c.Settings {
			spec, got, gotErr := p.run(slot, settings)
			if gotErr != nil && strings.Contains(gotErr.Error(), "is no name") {
				continue // This is stricter than the preprocessor on purpose.
			}
			var want string
			v, err := p.Variant(spec, c.Defines(settings)...)
			if err == nil {
				want, _, err = v.Expand(nil)
			}
			if (err == nil) != (gotErr == nil) || got != want && gentest.Tokens(got) != gentest.Tokens(want) {
				t.Fatalf("%s %v of:\n%s\nincluding:\n%s\ngot %v:\n%s\nwant %v:\n%s", spec, settings, c.Main, c.Included, gotErr, got, err, want)
			}
			if err == nil {
				expanded++
			}
		}
	}
	return expanded
}

func TestRandomTemplates(t *testing.T) {
	var refused, expanded uint64
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := gentest.Random(seed)
			p, err := compile(t, c)
			if err != nil || p.warnings != nil {
				refused++
				t.Log(err, p.warnings, "\n", c.Main, c.Included)
			}
			for _, w := range p.warnings {
				for _, settings := range c.Settings {
					delete(settings, w.Subject)
				}
			}
			if err == nil {
				expanded += uint64(compare(t, c, p))
			}
		})
	}
	t.Logf("%d templates were refused or had a value fixed, and %d expansions compared", refused, expanded)
	if refused > *seeds/5 || expanded < *seeds*30 {
		t.Error("the templates test too little")
	}
}

func TestIdioms(t *testing.T) {
	settings := []map[string]string{{}, {"N": "0"}, {"N": "-1"}, {"N": "11"}, {"N": "3", "DEVICE_SIZE": "64"}}
	for name, text := range map[string]string{
		"a separator carried between turns": "#for I in 0..N\n#ifdef SEEN\n,\n#endif\n#define SEEN\n#define LAST I\nI\n#endfor\nLAST",
		"a table of macros":                 "#define R0 a\n#define R1 b\n#define R1_1 c\n#define R11 d\nR##N\n#for I in 0..N\nR##I R##I##_##I R##I##I\n#endfor",
		"a paste of a pasted macro":         "#define R3 8\n#define A R##N\n#define CAT(a, b) a##b\nA##u x##A CAT(x, R##N)",
		"a paste of a call that pastes":     "#define R3 8\n#define CAT(a, b) a##b\nCAT(CAT(R, N), u)",
		"a condition on a nested paste":     "#define R3 8\n#define x8 1\n#define A R##N\n#if N >= 0\n#ifdef x##A\nyes\n#endif\n#endif",
		"macros named in a fixed loop":      "#for I in 0..3\n#define R##I (N + I)\n#endfor\nR0 R2 R##N",
		"a device's default":                "#ifndef DEVICE_SIZE\n#define DEVICE_SIZE 8\n#endif\n#define D DEVICE_\n#if DEVICE_SIZE > N\nDEVICE_SIZE\n#endif",
		"a pasted name of the device's":     "DEVICE_##SIZE",
		"a guarded include of itself":       "#ifndef G\n#define G\n#if N\n#include \"main\"\n#endif\na\n#endif",
		"signs":                             "x-N 1e-N N.0 N##u -N",
		"a loop that is too long":           "#for I in 0..N * 100000000\n#endfor",
		"a misspelt branch":                 "#if N == 3\n#if 0\n#elese\n#endif\n#endif",
	} {
		t.Run(name, func(t *testing.T) {
			c := gentest.Case{Main: "//#param N 2\n" + text, IncludeName: "unused", Settings: settings}
			p, err := compile(t, c)
			if err != nil || compare(t, c, p) == 0 {
				t.Errorf("nothing expands: %v", err)
			}
		})
	}
}

func TestOnlyWhatCannotWaitIsFixed(t *testing.T) {
	for _, c := range []struct{ text, warning, inputs string }{
		{"#for I in 0..N\n#define R##I S\n#endfor\nR1", "main:4:1: warning: the name of the macro R{I} is not known until run time, so N keeps", "S"},
		{"//#derive 1 -> MODE_{N}", "main:3:1: warning: the name of the macro MODE_{N}", "S"},
		{"#if N##0\nDEVICE_A\n#endif", "main:3:1: warning: the number {N}0", "S DEVICE_A"},
		{"\n#if S == 1.5 || S > 1\n#endif", "so S keeps its default", "N"},
		{"#if N > 5\n#define R##DEVICE_A 1\nDEVICE_B\n#endif", "so DEVICE_A stays undefined", "N S DEVICE_B"},
	} {
		test := gentest.Case{Main: "//#param N 2\n//#param S 3.0\n" + c.text, IncludeName: "unused", Settings: []map[string]string{{}}}
		p, err := compile(t, test)
		var inputs []string
		for _, in := range p.unit.Inputs {
			inputs = append(inputs, in.Name)
		}
		if err != nil || len(p.warnings) != 1 || !strings.Contains(p.warnings[0].Error(), c.warning) || strings.Join(inputs, " ") != c.inputs {
			t.Fatalf("%q: got %v, %v and the inputs %v", c.text, err, p.warnings, inputs)
		}
		compare(t, test, p)
	}
}

// A macro that is made of many choices must not be written out for each combination of them.
func TestChoicesDoNotMultiply(t *testing.T) {
	var text, sum string
	for i := range 16 {
		text += fmt.Sprintf("//#variant f%d (OFF) ON -> F%[1]d\n#ifdef F%[1]d\n#define A%[1]d 1\n#else\n#define A%[1]d 2\n#endif\n", i)
		sum += fmt.Sprintf("+A%d", i)
	}
	p, err := compile(t, gentest.Case{Main: text + "#define SUM (0" + sum + ")\n#define F(x) x\n#if SUM > 20\nF(SUM) x(0" + sum + ")\n#endif", IncludeName: "unused"})
	if err != nil || len(p.Code) > 2000 {
		t.Errorf("%d instructions, %v", len(p.Code), err)
	}
}

func TestRedefinitionsTakeLinearWork(t *testing.T) {
	for name, format := range map[string]string{
		"in a row":        "#if N == %d\n#undef X\n#define X %[1]d\n#endif\n",
		"in two branches": "#if a == 1\n#if N == %d\n#define X %[1]d\n#elif N == -%[1]d\n#define X -%[1]d\n#endif\n#endif\n",
	} {
		t.Run(name, func(t *testing.T) {
			work := func(count int) int {
				var text strings.Builder
				for i := range count {
					fmt.Fprintf(&text, format, i)
				}
				c := gentest.Case{Main: "//#param N 1\n//#variant a 1 2\n" + text.String() + "X", IncludeName: "unused"}
				c.Settings = []map[string]string{{}, {"N": "0"}, {"N": "-7"}, {"N": "199"}, {"N": "5000"}}
				p, err := compile(t, c)
				if err != nil || p.warnings != nil || compare(t, c, p) != 10 {
					t.Fatal(err, p.warnings)
				}
				r := newReducer(p.Template, p.unit.Axes, func(string) bool { return true })
				if _, refusal := r.run([][]int32{{0, 1}}, nil); refusal != nil {
					t.Fatal(refusal)
				}
				return r.work
			}
			if small, large := work(200), work(1600); large > 9*small {
				t.Errorf("the work grows from %d to %d", small, large)
			}
		})
	}
}

// An engine's shader has far more variants than could be listed, and rules that tie distant flags together.
func TestManyFlags(t *testing.T) {
	const flags = 120
	var text strings.Builder
	for i := range flags {
		fmt.Fprintf(&text, "//#variant f%d (OFF) ON -> F%[1]d\n#if defined(F%[1]d) && !defined(F%d)\nx%[1]d\n#endif\n", i, i*7%flags)
		fmt.Fprintf(&text, "//#exclude f%d == ON && f%d == ON && f%d == OFF\n", i, (i*37+11)%flags, (i*53+5)%flags)
	}
	c := gentest.Case{Main: text.String(), IncludeName: "unused"}
	p, err := compile(t, c)
	if err != nil {
		t.Fatal(err)
	}
	for slot := range 50 {
		spec, got, gotErr := p.run(slot*7919, nil)
		var want string
		v, err := p.Variant(spec)
		if err == nil {
			want, _, err = v.Expand(nil)
		}
		if got != want || (err == nil) != (gotErr == nil) {
			t.Fatalf("%s: got %q, %v, want %q, %v", spec, got, gotErr, want, err)
		}
	}
}
