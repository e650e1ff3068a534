package prewgsl_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// summary gives each finding as its line, kind, subject, condition and number of variants.
func summary(result *prewgsl.CheckResult) (lines []string) {
	for _, f := range result.Findings {
		lines = append(lines, squeeze(fmt.Sprintf("%d %s %s %s [%s] %d", f.Line, f.Severity, f.Kind, f.Subject, f.Condition, f.Variants)))
	}
	return lines
}

func TestCheckGivesEachFindingAKind(t *testing.T) {
	template := must(prewgsl.Parse("t", `//#variant N 1 512 1024
//#variant mode A B -> MODE_{mode}
//#varaint typo A B
#if MODE_A && MODE_B
#elif MODE_C
#endif
#if N == 1
#warning default limit
const a = missing;
#endif
var<workgroup> tile: array<vec4f, N * 2>;
@compute @workgroup_size(N) fn main() { tile[0] = vec4f(); }
`))
	result := must(template.Check(t.Context(), prewgsl.CheckOptions{}))
	requireEqual(t, summary(result), []string{
		"3 warning bad-declaration [] 0",
		"4 warning dead-branch [] 0",
		"5 warning undefined-macro MODE_C [] 0",
		"8 warning warning-directive [N=1] 2",
		"12 warning over-limit maxComputeInvocationsPerWorkgroup [N=512|1024] 4",
		"12 warning over-limit maxComputeWorkgroupStorageSize [N=1024] 2",
		"9 error undeclared-name missing [N=1] 2",
	})
	requireEqual(t, []int{result.Variants, result.Count(prewgsl.SeverityError), result.Count(prewgsl.SeverityWarning)}, []int{6, 1, 6})

	result = must(template.Check(t.Context(), prewgsl.CheckOptions{Filter: "N=512", Defines: []string{"MODE_A"}}))
	requireEqual(t, []int{result.Variants, result.Count(prewgsl.SeverityError)}, []int{1, 0})
	result = must(template.Check(t.Context(), prewgsl.CheckOptions{Filter: "N=3"}))
	requireError(t, &result.Findings[0].Diagnostic, "axis N has no value")
}

func TestCheckAllSharesTheBranchesOfIncludes(t *testing.T) {
	const shared = "#if N == 1\n#endif\n#if N == 2\n#endif\n"
	one := must(files{"main.wgsl": "#define N 1\n#include \"shared\"", "shared": shared}.parse())
	two := must(files{"main.wgsl": "#define N 2\n#include \"shared\"", "shared": shared}.parse())
	requireEqual(t, summary(must(one.Check(t.Context(), prewgsl.CheckOptions{}))), []string{"3 warning dead-branch [] 0"})
	requireEqual(t, len(must(prewgsl.CheckAll(t.Context(), []*prewgsl.Template{one, two}, prewgsl.CheckOptions{})).Findings), 0)
}

const sizes = "//#variant N 1 2 4 8\n//#variant M 1 2\n@compute @workgroup_size(N) fn main() {}\n"

func TestCheckGroupsWhatARuleReturns(t *testing.T) {
	errOdd := errors.New("odd")
	var seen []string
	result := must(must(prewgsl.Parse("t", sizes)).Check(t.Context(), prewgsl.CheckOptions{
		Progress: func(v prewgsl.Variant) { seen = append(seen, v.Name()) },
		Rule: func(_ context.Context, v prewgsl.ValidVariant) []error {
			switch entry := v.Shader.EntryPoints[0]; entry.WorkgroupSize[0] {
			case 1:
				return []error{errOdd}
			case 2:
				return []error{nil}
			default:
				warning := v.Source.Diagnose(entry.Offset, "wide")
				warning.Severity, warning.Kind = prewgsl.SeverityWarning, diagnostic.Kind("mine")
				return []error{warning}
			}
		},
	}))
	requireEqual(t, summary(result), []string{"3 warning mine [N=4|8] 4", "0 error [N=1] 2"})
	requireEqual(t, seen[:3], []string{"N=1 M=1", "N=1 M=2", "N=2 M=1"})
	if !errors.Is(&result.Findings[1], errOdd) {
		t.Error("the rule's own error was lost")
	}
}

func TestCheckStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	result, err := must(prewgsl.Parse("t", sizes)).Check(ctx, prewgsl.CheckOptions{Progress: func(prewgsl.Variant) { calls++; cancel() }})
	if result != nil || !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v and %v after %d variants", result, err, calls)
	}
}

func TestPanicInARuleReachesTheCaller(t *testing.T) {
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "my mistake") {
			t.Errorf("recovered %q", message)
		}
	}()
	rule := func(context.Context, prewgsl.ValidVariant) []error { panic("my mistake") }
	must(must(prewgsl.Parse("t", sizes)).Check(t.Context(), prewgsl.CheckOptions{Rule: rule}))
}

// Each template marks with « and » the range that its first finding must cover.
func TestDiagnosticsHaveARange(t *testing.T) {
	for _, marked := range []string{
		"const é = «größe» + 1;",
		"#define LONG_NAME b\nconst a = «LONG_NAME» + 1;",
		"const a = 1 + «vec2(1,\n 2, 3)»;",
		"#define F(x) x\nconst a: bool = «1 + F( 2 )»;",
		"«#error stop here»  \n",
		"#if 1 + «1.5f» > 0\n#endif",
		"#if 1 «/» 0\n#endif",
		"//#variant a 1 «1» 2",
	} {
		var want []prewgsl.Position
		at := prewgsl.Position{File: "t", Line: 1, Column: 1}
		for _, r := range marked {
			switch r {
			case '«', '»':
				want = append(want, at)
			case '\n':
				at.Line, at.Column = at.Line+1, 1
			default:
				at.Column++
			}
		}
		template, err := prewgsl.Parse("t", strings.NewReplacer("«", "", "»", "").Replace(marked))
		d, ok := errors.AsType[*prewgsl.Diagnostic](err)
		if !ok {
			d = &must(template.Check(t.Context(), prewgsl.CheckOptions{})).Findings[0].Diagnostic
		}
		if d.Position != want[0] || d.End != want[1] {
			t.Errorf("%q: got %v to %v, want %v", marked, d.Position, d.End, want)
		}
	}
}

func TestNotesLeaveOutTheLocalsOfOtherFunctions(t *testing.T) {
	template, err := prewgsl.Parse("a.wesl", `struct S { a: u32, @if(d) x: u32 }
		fn f(@if(b) x: u32) { @if(a) var x = 1; }
		@if(c) var<private> x: u32;
		fn g() {
			@if(e) let x = 1;
			_ = x;
		}
		fn h() { @if(a) let x = 1; }`)
	if err != nil {
		t.Fatal(err)
	}
	result, err := template.Check(t.Context(), prewgsl.CheckOptions{})
	if err != nil {
		t.Fatal(err)
	}
	const want = "[x is declared at a.wesl:3 only under @if(c) x is declared at a.wesl:5 only under @if(e)]"
	if got := fmt.Sprint(result.Findings[len(result.Findings)-1].Notes); got != want {
		t.Errorf("got %s", got)
	}
}
