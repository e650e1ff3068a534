package prewgsl_test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/prewgsl"
)

// flags declares n flags, F0 and on.
func flags(n int) string {
	return lines(n, func(i int) string { return fmt.Sprintf("//#variant f%d (off) on -> F%[1]d\n", i) })
}

// usedFlags is flags with code for each, so that no two variants are alike.
func usedFlags(n int) string {
	return flags(n) + lines(n, func(i int) string { return fmt.Sprintf("#ifdef F%d\nconst c%[1]d = 1;\n#endif\n", i) })
}

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i))
	}
	return text.String()
}

func allOn(from, to int) (test, condition string) {
	var tests, settings []string
	for i := from; i < to; i++ {
		tests, settings = append(tests, fmt.Sprintf("defined(F%d)", i)), append(settings, fmt.Sprintf("f%d=on", i))
	}
	return strings.Join(tests, " && "), strings.Join(settings, " ")
}

func conditions(result *prewgsl.CheckResult) (all []string) {
	for _, f := range result.Findings {
		all = append(all, strings.Join(slices.Sorted(strings.SplitSeq(f.Condition, " or ")), " or ")+string(f.Kind))
	}
	return all
}

// With no budget, what is found does not depend on the speed of the machine.
var noBudget = prewgsl.CheckOptions{Budget: -1}

func TestFaultsInAHugeSpace(t *testing.T) {
	thirty, thirtyOn := allOn(50, 80)
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"none":                      {"", nil},
		"a pair that no branch has": {"#ifdef F7\nconst d = c31;\n#endif\n", []string{"f7=on f31=offundeclared-name"}},
		"thirty flags":              {"#if " + thirty + "\nconst d: bool = 1;\n#endif\n", []string{thirtyOn}},
		"past a whole chain":        {"#if !(" + thirty + ") || defined(F3)\nconst d = 1;\n#endif\nconst e = d;", []string{"f3=off " + thirtyOn + "undeclared-name"}},
		"through macros": {
			"#if F1 && F2 && !F3 && F4\n#define A 2\n#endif\n#if !F5 && F6 && F7 && !F8\n#define B A\n#endif\n#if F9 && defined(B)\n#if B + 0 == 2\n#error here\n#endif\n#endif\n",
			[]string{"f1=on f2=on f3=off f4=on f5=off f6=on f7=on f8=off f9=on"},
		},
		"behind a condition that fails": {
			"#define B A\n#if F1 && F2 && !F3\n#define A 2\n#endif\n#if F7 && !F8 && F9 && F10 && !F11\n#if B == 2\nconst d: bool = 1;\n#endif\n#endif\n",
			[]string{"f1=off f7=on f8=off f9=on f10=on f11=off or f2=off f7=on f8=off f9=on f10=on f11=off or f3=on f7=on f8=off f9=on f10=on f11=off", "f7=on f8=off f9=on f10=on f11=off"},
		},
		"through a derive": {"//#derive f1 == on && F2 && !F3 && F4 && !F5 && F6 -> D\n#ifdef D\n#error here\n#endif\n", []string{"f1=on f2=on f3=off f4=on f5=off f6=on"}},
		"either of two":    {"#if F1 && !F2 || F90 && F91\nconst d: bool = 1;\n#endif\n", []string{"f1=on f2=off or f90=on f91=on"}},
		"behind an error":  {"#if F1 && F2\n#error first\n#endif\n#if F3 && !F4\nconst d: bool = 1;\n#endif\n", []string{"f1=on f2=on", "f3=on f4=off"}},
		"excluded":         {"//#exclude F7 && !F31\n#ifdef F7\nconst d = c31;\n#endif\n", nil},
		"a dead branch":    {"//#exclude F7 && F99\n#if F7 && F99\nconst d: bool = 1;\n#endif\n", []string{"dead-branch"}},
	} {
		t.Run(name, func(t *testing.T) {
			template := must(prewgsl.Parse("t", usedFlags(110)+c.text))
			result := must(template.Check(t.Context(), noBudget))
			requireEqual(t, conditions(result), c.want)
			if c := result.Coverage[0]; c.Complete || c.Total.BitLen() < 110 || c.PairsCovered != c.Pairs || c.BranchesUndecided > 0 || c.Branches < 110 {
				t.Errorf("the coverage is %v", c)
			}
			for _, f := range result.Findings {
				if _, err := template.Reflect(must(template.Variant(f.Example))); f.Severity == prewgsl.SeverityError && err == nil {
					t.Errorf("the example %s is valid", f.Example)
				}
			}
		})
	}
}

func TestVariantsShareTheirWork(t *testing.T) {
	text := flags(100) + "#if 0\n" + lines(100, func(i int) string {
		return fmt.Sprintf("#elif defined(F%d)\nconst c: u32 = %d;\n", 99-i, 1-i/99*2)
	})
	result := must(must(prewgsl.Parse("t", strings.Replace(text, "#if 0\n#elif", "#if", 1)+"#endif\n")).Check(t.Context(), prewgsl.CheckOptions{Budget: time.Hour}))
	c := result.Coverage[0]
	if !c.Complete || c.Total.Cmp(new(big.Int).Lsh(big.NewInt(1), 100)) != 0 || c.Examined > 400 {
		t.Errorf("the coverage is %+v", c)
	}
	requireEqual(t, []int{len(result.Findings), result.Findings[0].Variants}, []int{1, 1})
}

// Unused flags make a space too large to list, and must change nothing but the counts.
func TestSharedWorkFindsWhatListingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	test := func() string {
		return pick("", "!") + pick("F0", "defined(F1)", "F2", "OP_A", "defined(OP_B)", "(N > 1)", "M", "D", "defined(OP_##K)")
	}
	for range 60 {
		text := flags(3) + "//#variant op A B C -> OP_{op}\n//#variant N 1 2 3\n" +
			"//#derive " + pick("op == A", "F1", "N == 2 && F0") + " -> " + pick("D", "D K={op}", "OP_{op}_X D={N}") + "\n" +
			pick("", "//#exclude F0 && op == B\n", "//#exclude D && N == 3\n", "//#exclude 1 / (N - 2) == 5\n")
		text += lines(5, func(i int) string {
			return "#if " + test() + pick(" && ", " || ") + test() + "\n" +
				pick("#define M 1", "#undef M", "#define K B", "#error no", "const a = 1;", fmt.Sprintf("const b%d = %s;", i, pick("a", "N", "D", "1 / (N - 1)", "F2 2"))) + "\n#endif\n"
		})
		summarize := func(text string, scale int) (all []string) {
			result := must(must(prewgsl.Parse("t", text)).Check(t.Context(), prewgsl.CheckOptions{Budget: time.Hour}))
			for _, f := range result.Findings {
				all = append(all, fmt.Sprint(f.Line, f.Severity, f.Variants*scale))
			}
			return append(all, fmt.Sprint(result.Variants*scale))
		}
		padded := text + strings.NewReplacer("f", "g", "F", "G").Replace(flags(16))
		if want, got := summarize(text, 1<<16), summarize(padded, 1); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q, for:\n%s", got, want, text)
		}
	}
}

func TestCheckOfAHugeSpaceStops(t *testing.T) {
	template := must(prewgsl.Parse("t", usedFlags(100)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	_, err := template.Check(ctx, prewgsl.CheckOptions{Budget: time.Hour, Progress: func(prewgsl.Variant) {
		if calls++; calls == 200 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || calls != 200 {
		t.Errorf("got %v after %d variants", err, calls)
	}
	result := must(template.Check(t.Context(), prewgsl.CheckOptions{Budget: time.Hour, Limit: 150}))
	if c := result.Coverage[0]; result.Variants != 150 || c.PairsCovered != c.Pairs {
		t.Errorf("the coverage is %v", c)
	}
}

func TestCheckOfGivenVariants(t *testing.T) {
	template := must(prewgsl.Parse("t", "#ifndef INPLACE\nconst dst = N;\n#endif\nconst a = dst;\n"))
	var options prewgsl.CheckOptions
	for _, defines := range []string{"N=1", "N=2 INPLACE", "N=2", "N=1 INPLACE X"} {
		options.Variants = append(options.Variants, must(template.Variant("", strings.Fields(defines)...)))
	}
	requireEqual(t, summary(must(template.Check(t.Context(), options))), []string{"4 error undeclared-name dst [INPLACE=defined] 2"})
}

// BenchmarkCheckPairOf40 finds a fault that needs two of 40 flags, and its condition.
func BenchmarkCheckPairOf40(b *testing.B) {
	template := must(prewgsl.Parse("t", usedFlags(40)+"#ifdef F7\nconst d = c31;\n#endif\n"))
	for b.Loop() {
		if result := must(template.Check(b.Context(), noBudget)); len(result.Findings) != 1 {
			b.Fatal(result.Findings)
		}
	}
}

func TestConditionsInAHugeSpaceAreTheSmallest(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 25 {
		var tests, want []string
		axes := random.Perm(60)
		for range 1 + random.IntN(2) {
			size := 1 + random.IntN(4)
			var parts, settings []string
			for _, axis := range slices.Sorted(slices.Values(axes[:size])) {
				on := random.IntN(2)
				parts = append(parts, fmt.Sprint([]string{"!", ""}[on], "F", axis))
				settings = append(settings, fmt.Sprint("f", axis, "=", []string{"off", "on"}[on]))
			}
			axes, tests, want = axes[size:], append(tests, strings.Join(parts, " && ")), append(want, strings.Join(settings, " "))
		}
		text := usedFlags(60) + "#if " + strings.Join(tests, "\n#define WRONG\n#elif ") + "\n#define WRONG\n#endif\n#ifdef WRONG\nconst d: bool = 1;\n#endif\n"
		slices.Sort(want)
		requireEqual(t, conditions(must(must(prewgsl.Parse("t", text)).Check(t.Context(), noBudget))), []string{strings.Join(want, " or ")})
	}
}

func TestBranchesOfAHugeWESLProgram(t *testing.T) {
	var text strings.Builder
	var on, settings []string
	for i := range 100 {
		fmt.Fprintf(&text, "@if(F%d) const c%[1]d = 1;\n", i)
		if i%5 == 0 {
			on, settings = append(on, fmt.Sprint([]string{"", "!"}[i%2], "F", i)), append(settings, fmt.Sprint("F", i, "=", i%2 == 0))
		}
	}
	fmt.Fprintf(&text, "@if(%s) const d: bool = 1;\n", strings.Join(on, " && "))
	result := must(must(prewgsl.Parse("t.wesl", text.String())).Check(t.Context(), noBudget))
	requireEqual(t, conditions(result), []string{strings.Join(settings, " ")})
}
