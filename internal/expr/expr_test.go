package expr

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// build takes names that start with x for float tensors, i for integer ones, and s for scalars.
func build(text string) (*Graph, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	operands := make([]Operand, len(e.Names))
	for i, name := range e.Names {
		operands[i] = map[byte]Operand{'x': OperandOf(Float) | Tensor | Wide, 'i': OperandOf(Int) | Tensor | Wide, 's': OperandOf(Float)}[name[0]]
	}
	return e.Build(operands, []string{"scale"})
}

func mustBuild(t *testing.T, text string) *Graph {
	t.Helper()
	g, err := build(text)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

var mistakes = []struct {
	text    string
	column  int
	message string
}{
	{"", 1, "ends where a value should follow"},
	{"x +", 4, "ends where a value should follow"},
	{"exp(x", 6, "closing )"},
	{"x x", 3, "unexpected 'x'"},
	{"x; discard", 2, "unexpected ';'"},
	{"x ** 2", 3, "use pow"},
	{"x ^ 2", 3, "use pow"},
	{"x > 0 ? x : 0", 7, "use select"},
	{"xé + cale", 6, "no operand is named cale (did you mean scale?)"},
	{"1 + sigmod(x)", 5, "did you mean sigmoid?"},
	{"cast(x)", 1, "no function cast"},
	{"min(x)", 1, "takes 2 arguments, not 1"},
	{"exp()", 1, "takes 1 argument, not 0"},
	{"x / sum(x)", 5, "use row_sum"},
	{"i & 1 == 0", 3, "add parentheses"},
	{"x > 0 | i", 7, "add parentheses"},
	{"i + (1 << 31)", 3, "outside the range of i32"},
	{"0 < x < 1", 7, "don't chain"},
	{"x * (1 / 2)", 8, "write 1.0 / 2"},
	{"x + 2147483647 / 31", 16, "write 2147483647.0 / 31"},
	{"x + 1 / 0.0", 7, "divides by zero"},
	{"x * 1e39", 3, "outside the range of f32"},
	{"i + 3000000000", 3, "outside the range of i32"},
	{"i + u32(i)", 3, "cast one"},
	{"let y = x * 2", 14, "ends in a let"},
	{"let y = x;", 11, "ends where a value should follow"},
	{"let y = x y", 11, "let name = value;"},
	{"let y = y + 1; y", 9, "no operand is named y"},
	{"let total = x; totl", 16, "did you mean total?"},
	{"let true = x; x", 1, "is a literal"},
	{"x + 1e300 * 1e300", 11, "outside the range of f32"},
	{"let + 1", 1, "no operand is named let"},
	{strings.Repeat("(", 300), 257, "limit of 256"},
	{strings.Repeat("x+", 1<<13) + "x", 1, "limit of 16384 bytes"},
}

func TestErrorsPointAtTheColumn(t *testing.T) {
	for _, c := range mistakes {
		_, err := build(c.text)
		if d, ok := errors.AsType[*diag.Diagnostic](err); !ok || d.Column != c.column || !strings.Contains(d.Message, c.message) {
			t.Errorf("%.40q: got %.200v, want %q at column %d", c.text, err, c.message, c.column)
		}
	}
}

func TestSpellingsOfOneGraph(t *testing.T) {
	for _, pair := range [][2]string{
		{"x1 + x2 * s - 1", "(x1 + (x2 * s)) - 1.0f"},
		{"x1 / x2 / s", "(x1 / x2) / s"},
		{"i1 | i2 & 3 << i1 + 1", "i1 | (i2 & (3 << (i1 + 1)))"},
		{"x < 1 || !(x > 2) && x == s", "(x < 1) || ((!(x > 2)) && (x == s))"},
		{"-x * +2", "(-x) * (4 / 2)"},
		{"xa * 2 + sa", "xb * .5e1 + sb"},
		{"x > 0 & x < 1 | i > 0", "((x > 0) & (x < 1)) | (i > 0)"},
		{"pow(x, 2)", "x * x"},
		{"let e = exp(x - row_max(x));\ne / row_sum(e)", "exp(x - row_max(x)) / row_sum(exp(x - row_max(x)))"},
		{"let x = x + 1; let x = x * x; let unused = x2; x", "(x + 1) * (x + 1)"},
	} {
		if a, b := mustBuild(t, pair[0]), mustBuild(t, pair[1]); a.Macros != b.Macros {
			t.Errorf("%q:\n%s\n%q:\n%s", pair[0], a.Macros, pair[1], b.Macros)
		}
	}
}

func TestCommonSubexpressionsAreComputedOnce(t *testing.T) {
	g := mustBuild(t, "exp(x1 * x2 - row_max(x1)) / row_sum(exp(x2 * x1 - row_max(x1)))")
	if strings.Count(g.Macros, "exp(") != 1 || g.Reductions != 2 || len(g.Tensors) != 2 {
		t.Error(g.Macros)
	}
}

func TestInfIsInfinityUnlessAnOperandHasTheName(t *testing.T) {
	e, err := Parse("-inf")
	if err != nil {
		t.Fatal(err)
	}
	for operand, want := range map[Operand]Scalar{Missing: {Literal, math.Inf(-1)}, OperandOf(Float): {Operand: 0}} {
		if g, err := e.Build([]Operand{operand}, nil); err != nil || !slices.Equal(g.Floats, []Scalar{want}) {
			t.Errorf("got %+v (%v), want the one scalar %v", g, err, want)
		}
	}
}

// Written out without let, each expression would have 2^200 terms. The second hands several values from step to step.
func TestSplittingAChainOfLetsTakesFewParts(t *testing.T) {
	const limit = 512
	for _, text := range []string{
		strings.Repeat("let x = tanh(x) + x; ", 200) + "x",
		strings.Repeat("let i = round(i) * i % 7; ", 200) + "i",
	} {
		g := mustBuild(t, text)
		for operand, most := 1, 8*g.Work/limit; g.Work > limit; {
			p := g.SplitWork(limit, operand)
			g, operand = p.Rest, operand+len(p.Parts)
			if operand > most || slices.ContainsFunc(p.Parts, func(part *Graph) bool { return part.Work > limit }) {
				t.Fatalf("%.30s: a part is too large, or %d parts leave work of %d", text, operand, g.Work)
			}
		}
	}
}

func TestOnlyWhatScalesTheResultMayBeRough(t *testing.T) {
	for text, want := range map[string]int{
		"x1 / x2": 1, "-sqrt(x1) * log(x2) / s": 3, "ceil(x1 / x2)": 0, "x1 / x2 - 1": 0, "let q = x1 / x2; q * floor(q)": 0, "i1 / i2": 0,
	} {
		if g := mustBuild(t, text); strings.Count(g.Macros, "ROUGH_OR")-strings.Count(g.Macros, "ROUGH_OR(v") != want {
			t.Errorf("%s should have %d rough forms:\n%s", text, want, g.Macros)
		}
	}
}

func TestNoUserTextReachesTheShader(t *testing.T) {
	if g := mustBuild(t, "xyzzy * 31337 + swordfish"); strings.Contains(g.Macros, "xyzzy") ||
		strings.Contains(g.Macros, "31337") || strings.Contains(g.Macros, "swordfish") {
		t.Error(g.Macros)
	}
}

func FuzzExpression(f *testing.F) {
	for _, c := range mistakes {
		f.Add(c.text)
	}
	f.Add("select(x1, x2 % 0x1fu, i > row_sum(x3 + x4 * row_mean(x1)) && true) - ~i")
	f.Fuzz(func(t *testing.T, text string) {
		g, err := build(text)
		if err != nil {
			if _, ok := errors.AsType[*diag.Diagnostic](err); !ok {
				t.Fatalf("not a diagnostic: %v", err)
			}
			return
		}
		// Splitting must end, with parts that fit.
		for operand := 1 << 20; len(g.Tensors) > 3 && len(text) < 500; operand++ {
			p := g.SplitInputs(3, operand)
			part, rest := p.Parts[0], p.Rest
			if len(part.Tensors) > 3 || !slices.Contains(rest.Tensors, operand) || operand > 1<<20+len(text) {
				t.Fatalf("the part reads %v and the rest %v", part.Tensors, rest.Tensors)
			}
			g = rest
		}
	})
}
