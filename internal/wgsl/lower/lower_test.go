package lower

import (
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
)

const everything = SubgroupsDirective - 1

// permanent are the features whose constructs stay, guarded, and those that polyfills bring back.
const permanent = Constants | ZeroedMemory | DivisionByZero | SignedRemainder | WideShifts | WideBitFields | Saturation | DeadCode |
	NestedAlignment | FoldedPacking | HalfPacking | LongLoops | IdleLanes

func parse(source string) (*Module, error) {
	checked, err := check.Parse(source, check.Options{})
	return New(checked), err
}

func mustParse(t testing.TB, source string) *Module {
	t.Helper()
	m, err := parse(wgsltest.WithMain(source))
	if err != nil {
		t.Fatalf("%v in:\n%.6000s", err, source)
	}
	return m
}

func mustLower(t testing.TB, m *Module, target Target) *Lowered {
	t.Helper()
	lowered, err := m.Lower(target)
	if err != nil {
		t.Fatalf("lacking %s: %v", target.Lacks, err)
	}
	return lowered
}

func TestEachPassRemovesItsFeature(t *testing.T) {
	m := mustParse(t, wgsltest.Read(t, "compute.wgsl"))
	if missing := everything &^ m.Features(); missing != AtomicUniformLoad|SubgroupOverloads|SubgroupsIn2D|TextureOverloads|IdleLanes {
		t.Fatalf("the sample lacks %s", missing)
	}
	for feature := Features(1); feature <= everything; feature <<= 1 {
		// Each alone, and each with all that come before or after it.
		for _, lacks := range []Features{feature, 2*feature - 1, everything &^ (feature - 1)} {
			lowered := mustLower(t, m, Target{Entry: "main", Lacks: lacks, TableGroup: 1, TableBytes: 1024})
			if left := mustParse(t, lowered.Text).Features() & lacks &^ permanent; left != 0 {
				t.Errorf("lacking %s leaves %s in\n%s", lacks, left, lowered.Text)
			}
		}
	}
}

// One pass may write what another must remove, as when f16 becomes an f32 that has to saturate.
func TestPassesWorkInPairs(t *testing.T) {
	for _, source := range []string{
		wgsltest.Read(t, "compute.wgsl"),
		`@group(0) @binding(0) var t: texture_2d<f32>; @group(0) @binding(1) var s: sampler;
		@group(0) @binding(2) var o: texture_storage_1d<r32float, write>;
		fn put(to: texture_storage_1d<r32float, write>, at: u32) { let same = to; textureStore(same, at, textureLoad(t, vec2(at), at / at)); }
		{{ put(o, u32(textureSampleBaseClampToEdge(t, s, vec2(0.5)).x)); }}`,
		"enable f16; @group(0) @binding(0) var<storage, read_write> o: array<f16>; {{ o[u32(-o[0])] = 1; }}",
		"@group(0) @binding(0) var<storage, read_write> o: f32; var<private> kept = frexp(1f); {{ while o > 1 { kept = frexp(o); o = kept.fract; } }}",
	} {
		m := mustParse(t, source)
		for first := Features(1); first <= everything; first <<= 1 {
			for second := first << 1; second <= everything; second <<= 1 {
				pair := first | second
				if m.Features()&pair == 0 {
					continue
				}
				target := Target{Entry: "main", Lacks: pair, TableGroup: 1, TableBytes: 1024}
				told := mustLower(t, m, target).Text
				if left := mustParse(t, told).Features() & pair &^ permanent; left != 0 {
					t.Errorf("lacking %s leaves %s in\n%s", pair, left, told)
				}
				target.Lacks, target.Ask = 0, func(features Features) Features { return features & pair }
				if asked := mustLower(t, m, target).Text; asked != told {
					t.Errorf("lacking %s, asking gives\n%s\nwant\n%s", pair, asked, told)
				}
			}
		}
	}
}

func TestDiagnosticFiltersFollowTheirCode(t *testing.T) {
	got := mustLower(t, mustParse(t, `diagnostic(info, subgroup_uniformity);
@diagnostic(warning, derivative_uniformity) @diagnostic(off, a.b) @fragment fn main(@location(0) x: f32) {
	@diagnostic(off, derivative_uniformity,) if x > 0 && dpdx(x) > 0 {}
}`), Target{Lacks: Lowerable}).Text
	for _, want := range []string{"diagnostic(info, subgroup_uniformity);", "@diagnostic(off, derivative_uniformity) @diagnostic(off, a.b) fn and_then"} {
		if !strings.Contains(got, want) {
			t.Errorf("got\n%s\nwant it to hold %s", got, want)
		}
	}
}

func TestALargeValueIsCopiedOnceForAllItsIndices(t *testing.T) {
	got := mustLower(t, mustParse(t, `fn sum(a: array<f32, 64>) -> f32 {
	var s = 0.0;
	let b = a;
	for (var i = 0; i < 64; i++) { s += a[i] * a[63 - i] + b[i]; }
	return s;
}
{{ _ = sum(array<f32, 64>()); }}`), Target{Lacks: ValueIndexing}).Text
	if strings.Count(got, "_stored = ") != 2 || strings.Contains(got, "element_at") || mustParse(t, got).Features()&ValueIndexing != 0 {
		t.Errorf("got\n%s\nwant one copy of a and one of b", got)
	}
}

func TestOnlyTablesThatNeverChangeMoveToTheBuffer(t *testing.T) {
	globals := "@group(0) @binding(0) var<storage, read_write> o: u32; const A = array(" + strings.Repeat("1u, ", 64) + "); var<private> p = A;"
	for body, moves := range map[string]bool{
		"o = p[o];":                          true,
		"let t = A; o = t[o];":               true,
		"var t = A; o = t[o];":               true,
		"o = p[o]; p[1] = 2;":                false,
		"var t = A; o = t[o]; (t)[1]++;":     false,
		"let q = &p; (*q)[0] = 2; o = p[o];": false,
	} {
		lowered := mustLower(t, mustParse(t, globals+"{{ "+body+" }}"), Target{Entry: "main", Lacks: LargeTables, TableGroup: 1, TableBytes: 1024})
		if (lowered.Tables != nil) != moves {
			t.Errorf("%s becomes\n%s", body, lowered.Text)
		}
	}
}

func TestOnlyLoopsThatMayBeLongAreGuarded(t *testing.T) {
	for body, isLong := range map[string]bool{
		"for (var i = 0; i < 30000; i++) {}":                                       false,
		"for (var i = 4u; (i <= 1000000); i += 64) { o = i; if o > 9 { break; } }": false,
		"for (var i = 0; i < 100; i++) { hundred(); }":                             false,
		"for (var i = 0; i < 1000; i++) { hundred(); }":                            true,
		"for (var i = 0; i < 30000; i++) {} for (var i = 0; i < 30000; i++) {}":    true,
		"for (var i = 0u; i < o; i++) {}":                                          true,
		"for (var i = o; i < 4; i++) {}":                                           true,
		"for (var i = 0; i < 4; i--) {}":                                           true,
		"for (var i = 0; i < 4; i += 0) {}":                                        true,
		"for (var i = 0; i < 4; i++) { i -= 1; }":                                  true,
		"for (var i = 0; i < 4; i++) { let p = &i; }":                              true,
		"for (var i = 2147483640; i <= 2147483647; i++) {}":                        true,
		"for (var i = 0; ; i++) { break; }":                                        true,
		"while o > 0 { o--; }":                                                     true,
	} {
		m := mustParse(t, "@group(0) @binding(0) var<storage, read_write> o: u32; fn hundred() { for (var i = 0; i < 100; i++) {} } {{ o = 1; "+body+" }}")
		if got := mustLower(t, m, Target{Lacks: LongLoops}).Flag != nil; got != isLong {
			t.Errorf("%s has a guard: %v", body, got)
		}
	}
}

func TestWhatCannotBeGuardedIsRefused(t *testing.T) {
	m := mustParse(t, "enable wgpu_novelty; var<workgroup> w: u32; {{ w = novel(); }}")
	lacking := func(lacks Features) Target { return Target{Ask: func(f Features) Features { return f & lacks }} }
	mustLower(t, m, lacking(Saturation))
	if _, err := m.Lower(lacking(ZeroedMemory)); err == nil || !strings.Contains(err.Error(), "zeroed-memory") {
		t.Errorf("got %v", err)
	}
}

func TestNothingToLowerLeavesTheSource(t *testing.T) {
	source := "fn unused() {} // kept\n" + wgsltest.WithMain("{{ var a = 1u; if a > 1u && a < 3u { a = 2u; } }}")
	if got := mustLower(t, mustParse(t, source), Target{Lacks: ShortCircuit | Float16}); got.Text != source || got.Origin(9) != 9 {
		t.Errorf("got %q", got.Text)
	}
}

func TestLoweredText(t *testing.T) {
	for _, c := range []struct {
		lacks        Features
		source, want string
	}{
		{Constants, "const N = 2; {{ var a: array<u32, N * 2>; a[N] = 1 - 2 + N; let b = vec2(a[0], 1); let c = f32(a[0]) - -0.5; }}",
			"var a: array<u32, 4>; a[2i] = 1u; let b = vec2<u32>(a[0i], 1u); let c = f32(a[0i]) - (-0.5f);"},
		{Constants, "fn f() -> i32 { return(-2147483648); } {{ f(); }}", "return (-2147483647i - 1i);"},
		{ShortCircuit, "fn pure(a: u32) -> bool { return a > 1; } fn ends() -> bool { loop { return true; } } {{ let a = pure(1) && pure(2); let b = a || ends(); }}",
			"let a = pure(1) && pure(2); let b = or_else(a);"},
		{SubgroupsDirective, "enable f16, subgroups; {{ let a = subgroupAdd(1h); }}", "enable f16; @compute"},
		{Subgroups | SubgroupsDirective, "enable subgroups; fn unused() -> bool { return subgroupElect(); } {{}}", "fn main"},
		{Float16, "enable f16; @group(0) @binding(0) var<storage, read_write> o: array<vec4h>; {{ o[1] = o[0]; }}", "o: array<u32>;"},
		{Float16, "enable f16; var<workgroup> w: array<f16, 4096>; {{ w[1] = w[0]; }}", "w: array<f32, 4096>;"},
		{Float16, "enable f16; var<workgroup> w: array<f16, 4098>; {{ w[1] = w[0]; }}", "w: array<atomic<u32>, 2049u>;"},
		{WideShifts, "{{ var a = 5u; a <<= a + 1; a = a >> 3; }}", "a <<= ((a + 1) & u32(31u)); a = a >> 3;"},
		{DivisionByZero, "{{ var a = 5u; a /= a + 1; a = a % 3; }}", "a /= max(a + 1, u32(1u)); a = a % 3;"},
	} {
		got := mustLower(t, mustParse(t, c.source), Target{Lacks: c.lacks}).Text
		if !strings.Contains(got, c.want) {
			t.Errorf("lacking %s, got\n%s\nwant it to hold\n%s", c.lacks, got, c.want)
		}
	}
}

func TestEntryPointKeepsItsNameIfItCan(t *testing.T) {
	for name, want := range map[string]string{"normalize": "normalize", "round": "round_1"} {
		m := mustParse(t, "enable f16; @compute @workgroup_size(1) fn "+name+"() { var a = 1h; a *= a; }")
		lowered := mustLower(t, m, Target{Entry: name, Lacks: Lowerable})
		if got := mustParse(t, lowered.Text).EntryPoints[0].Name; got != want || lowered.Entry != want {
			t.Errorf("%s became %s, reported as %s", name, got, lowered.Entry)
		}
	}
}

func TestOriginSurvivesEveryPass(t *testing.T) {
	source := wgsltest.Read(t, "compute.wgsl")
	m := mustParse(t, source)
	for _, lowered := range []*Lowered{m.Prune(), m.Minify(), mustLower(t, m, Target{Lacks: Lowerable})} {
		for _, piece := range []string{"workgroupBarrier()", "continuing", "switch", "while"} {
			if got, want := lowered.Origin(strings.Index(lowered.Text, piece)+2), strings.Index(source, piece)+2; got != want {
				t.Errorf("%s maps to %d, want %d", piece, got, want)
			}
		}
	}
	// A helper is blamed on the first thing that needed it.
	lowered := mustLower(t, m, Target{Lacks: Lowerable})
	if got, want := lowered.Origin(strings.Index(lowered.Text, "fn dot4I8Packed")), strings.Index(source, "dot4I8Packed"); got != want {
		t.Errorf("the polyfill maps to %d, want %d", got, want)
	}
}

func TestWhatCannotBeLoweredIsNamed(t *testing.T) {
	source := wgsltest.Read(t, "subgroups.wgsl")
	for lacks, at := range map[Features]string{Subgroups: "@builtin(subgroup_invocation_id)", SubgroupMatrices: "subgroupMatrixLoad"} {
		_, err := mustParse(t, source).Lower(Target{Lacks: lacks})
		if e := wgsltest.ErrorsOf(t, err)[0]; Lacking(e) != lacks || e.Offset != strings.Index(source, at) {
			t.Errorf("lacking %s: got %+v", lacks, e)
		}
	}
}

func TestPrune(t *testing.T) {
	got := mustParse(t, `// Licence.
enable f16; // kept
// Goes with unused.
fn unused() {} // goes too
struct Dropped { a: u32 };
/* Stays,
   with SIZE. */
const SIZE = 1; const OTHER = 2; // about OTHER
@compute @workgroup_size(SIZE) fn main() { let unused = 1; }
`).Prune().Text
	const want = `// Licence.
enable f16; // kept
/* Stays,
   with SIZE. */
const SIZE = 1;@compute @workgroup_size(SIZE) fn main() { let unused = 1; }
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestMinifyKeepsTokensApart(t *testing.T) {
	got := mustParse(t, "{{ var é : vec2 < i32 > = vec2(1) ; var b = 1 ; /* gone */ b = b - - 1 / * & b ; b = b & * & b ; }}").Minify().Text
	const want = "@compute@workgroup_size(1)fn main(){var é:vec2<i32> =vec2(1);var b=1;b=b- -1/ *&b;b=b&*&b;}\n"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestSwizzlesAreAssignedInEmulatedF16(t *testing.T) {
	m := mustParse(t, `enable f16;
@group(0) @binding(0) var<storage, read_write> o: array<vec4h>;
@compute @workgroup_size(1) fn main() { o[0].zx = vec2h(1, 2); }`)
	lowered := mustLower(t, m, Target{Lacks: Float16})
	if again, err := parse(lowered.Text); err != nil || again.Features()&(Float16|SwizzleAssignment) != 0 {
		t.Errorf("%v in:\n%s", err, lowered.Text)
	}
}
