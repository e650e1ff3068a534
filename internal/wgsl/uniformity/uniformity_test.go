package uniformity_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/uniformity"
)

const globals = `
@group(0) @binding(0) var<uniform> u: u32;
@group(0) @binding(1) var<storage, read_write> rw: array<atomic<u32>>;
@group(0) @binding(2) var<storage> ro: array<u32>;
var<workgroup> tile: array<u32, 4>;
fn sync() { workgroupBarrier(); }
fn sync_if(c: u32) { if c > 0 { sync(); } }
fn first(a: u32, b: u32) -> u32 { return a; }
fn store(p: ptr<function, u32>, value: u32) { *p = value; }
fn read_tile() -> u32 { return tile[0]; }
`

// compute puts statements into an entry point. In them, B stands for a barrier.
func compute(body string) string {
	return "enable subgroups;" + globals + `@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32,
	@builtin(workgroup_id) group: vec3u, @builtin(subgroup_id) subgroup: u32) { var x = 0u; var v: vec2u;` +
		strings.ReplaceAll(body, "B;", "workgroupBarrier();") + "}"
}

func checked(t testing.TB, source string) *check.Module {
	t.Helper()
	m, err := check.Parse(source, check.Options{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, source)
	}
	return m
}

func TestVerdicts(t *testing.T) {
	// In each pair the first is uniform, and the second differs from it as little as it can.
	for _, pair := range [][2]string{
		{"if group.x > 0 { B; }", "if lane > 0 { B; }"},
		{"if u + ro[0] + arrayLength(&rw) > 0 { B; }", "if atomicLoad(&rw[0]) > 0 { B; }"},
		{"if workgroupUniformLoad(&tile[u]) > 0 { B; }", "if tile[u] > 0 { B; }"},
		{"_ = workgroupUniformLoad(&tile[u]);", "_ = workgroupUniformLoad(&tile[lane]);"},
		{"if lane > 0 { x = 1; } B;", "if lane > 0 { return; } B;"},
		{"if lane > 0 { x = 1; } x = 0; if x > 0 { B; }", "if lane > 0 { x = 1; } if x > 0 { B; }"},
		{"v.x = lane; v.yx = vec2u(); if v.y > 0 { B; }", "v.x = lane; v.y = 0; if v.y > 0 { B; }"},
		{"x = lane; let p = &x; *p = 0; if x > 0 { B; }", "let p = &x; x = lane; if *p > 0 { B; }"},
		{"let p = &v; if p.xy.x > 0 { B; }", "let p = &v; v.y = lane; if p.xy.x > 0 { B; }"},
		{"for (; x < u; x++) { B; }", "for (; x < u; x += lane) { B; }"},
		{"loop { if lane > 0 { break; } } B;", "loop { B; if lane > 0 { break; } }"},
		{"loop { B; continuing { break if u > 0; } }", "loop { B; continuing { break if lane > 0; } }"},
		{"while u > 0 { x = lane; x = 0; if u > 1 { break; } } if x > 0 { B; }", "while u > 0 { x = lane; if u > 1 { break; } x = 0; } if x > 0 { B; }"},
		{"while x > 0 { B; x = lane; x = 0; if u > 1 { continue; } }", "while x > 0 { B; x = lane; if u > 1 { continue; } x = 0; }"},
		{"switch lane { default { break; } } B;", "switch lane { case 1 { return; } default {} } B;"},
		{"return; if lane > 0 { B; }", "if false { if lane > 0 { B; } }"},
		{"_ = subgroupElect() && lane > 0;", "_ = lane > 0 && subgroupElect();"},
		{"sync_if(first(u, lane));", "sync_if(first(lane, u));"},
		{"x = lane; store(&x, u); sync_if(x);", "store(&x, lane); sync_if(x);"},
		{"if subgroup > 0 { _ = subgroupAdd(lane); }", "if subgroup > 0 { B; }"},
		{"if subgroupAdd(u) > 0 { _ = subgroupElect(); }", "if subgroupInclusiveAdd(u) > 0 { _ = subgroupElect(); }"},
		{"_ = subgroupShuffle(u, lane);", "_ = subgroupShuffleUp(u, lane);"},
		{"@diagnostic(off, subgroup_uniformity) if lane > 0 { _ = subgroupElect(); }", "@diagnostic(off, subgroup_uniformity) if lane > 0 { B; }"},
		{"@diagnostic(off, subgroup_uniformity) { if lane > 0 { _ = subgroupElect(); } }", "@diagnostic(off, subgroup_uniformity) {} if lane > 0 { _ = subgroupElect(); }"},
	} {
		for want, body := range pair {
			if got := uniformity.Analyze(checked(t, compute(body))); len(got) != want {
				t.Errorf("%s: got %d failures, want %d: %v", body, len(got), want, got)
			}
		}
	}
}

func TestExplanations(t *testing.T) {
	const barrier = "workgroupBarrier(): workgroupBarrier must be called in uniform control flow, but some invocations may not get here\n"
	const lane = "lane: lane is @builtin(local_invocation_index), which may differ between invocations\n"
	for body, want := range map[string]string{
		// The uniform branch is not to blame, and the second barrier is no second mistake.
		"if lane > 9 { return; } if u > 0 { B; } B;": barrier + "lane > 9: control flow branches on lane > 9\n" + lane,
		"sync_if(lane + 1);": barrier + "sync(): it is reached through this call of sync\nc > 0: control flow branches on c > 0\n" +
			"lane + 1: that depends on the argument lane + 1\n" + lane,
		"if lane > 9 { x = 1; } if x > 0 { B; }": barrier + "x > 0: control flow branches on x > 0\nlane > 9: control flow branches on lane > 9\n" + lane,
		"if read_tile() > 0 { B; }": barrier + "read_tile() > 0: control flow branches on read_tile() > 0\n" +
			"read_tile(): the result of read_tile may differ between invocations\n" +
			"tile: tile is writable workgroup memory, so its value may differ between invocations\n",
		"if subgroup > 0 { B; }": barrier + "subgroup > 0: control flow branches on subgroup > 0\n" +
			"subgroup: subgroup is @builtin(subgroup_id), which may differ between subgroups\n",
	} {
		source, got := compute(body), ""
		for _, e := range uniformity.Analyze(checked(t, source)) {
			got += source[e.Offset:e.End] + ": " + e.Message + "\n"
			for _, note := range e.Notes {
				got += source[note.Start:note.End] + ": " + note.Message + "\n"
			}
		}
		if got != want {
			t.Errorf("%s: got\n%swant\n%s", body, got, want)
		}
	}
}

func TestFiltersSetTheSeverity(t *testing.T) {
	for word, want := range map[string]syntax.Severity{"error": syntax.SeverityError, "warning": syntax.SeverityWarning, "info": syntax.SeverityInfo} {
		// What counts is the filter at the derivative, and not the one at the branch.
		got := uniformity.Analyze(checked(t, `diagnostic(off, derivative_uniformity);
			@diagnostic(`+word+`, derivative_uniformity) fn slope(x: f32) -> f32 { return dpdx(x); }
			@fragment fn main(@location(0) x: f32) { if x > 0 { _ = dpdy(slope(x)); } }`))
		if len(got) != 1 || got[0].Severity != want {
			t.Errorf("%s: got %+v", word, got)
		}
	}
}

func TestFunctionsWithErrorsArePassedOver(t *testing.T) {
	file, err := syntax.Parse(compute("if lane > 0 { broken(1); B; }") + "fn broken(a: u32) { if a { broken(); break; } }")
	if err != nil {
		t.Fatal(err)
	}
	m, errs := check.Check(file, check.Options{})
	if got := uniformity.Analyze(m); len(errs) == 0 || len(got) != 1 {
		t.Errorf("got %v after %v", got, errs)
	}
}

// large makes a function with as many variables as branches, each of which leaves a loop.
func large(count int) string {
	var declarations, loop strings.Builder
	for i := range count {
		fmt.Fprintf(&declarations, "var v%d = u;\n", i)
		fmt.Fprintf(&loop, "v%d += v%d; if v%[1]d > 0 { break; } for (var i = 0; i < 2; i++) { B; }\n", i, (i+1)%count)
	}
	return compute(declarations.String() + "loop {" + loop.String() + "}")
}

// An analysis that took the product of variables and branches would pass the limit on edges.
func TestManyVariablesAndBranches(t *testing.T) {
	source := large(5000)
	if got := uniformity.Analyze(checked(t, source)); got != nil {
		t.Errorf("got %v", got)
	}
	if got := uniformity.Analyze(checked(t, strings.Replace(source, "v4999 = u", "v4999 = lane", 1))); len(got) == 0 || len(got[0].Notes) == 0 {
		t.Errorf("got %v, want a failure that has notes", got)
	}
}

func BenchmarkLargeFunction(b *testing.B) {
	for _, count := range []int{200, 2000, 20000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			m := checked(b, large(count))
			b.SetBytes(int64(len(m.Source)))
			for b.Loop() {
				if failures := uniformity.Analyze(m); failures != nil {
					b.Fatal(failures)
				}
			}
		})
	}
}
