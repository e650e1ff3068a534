package check

import (
	"fmt"
	"strings"
	"testing"
)

func TestLayouts(t *testing.T) {
	for declaration, want := range map[string]string{
		"a: f32, b: vec3f, c: f32":                       "0 16 28 size 32 align 16",
		"a: f16, b: vec3h, c: f16, d: vec2h":             "0 8 14 16 size 24 align 8",
		"a: mat3x3f, b: mat2x3h, c: mat4x2f":             "0 48 64 size 96 align 16",
		"a: array<vec3u, 2>, b: array<f16, 3>, c: u32":   "0 32 40 size 48 align 16",
		"@size(3 * 4) a: u32, b: u32, @align(64) c: u32": "0 12 64 size 128 align 64",
		"a: atomic<i32>, b: Inner, rest: array<Inner>":   "0 8 24 size 40 align 8",
	} {
		s := mustParse(t, "enable f16; struct S {"+declaration+"} struct Inner { a: vec2f, b: u32 }").Structs[0]
		var got strings.Builder
		for _, f := range s.Fields {
			fmt.Fprint(&got, f.Offset, " ")
		}
		if fmt.Fprint(&got, "size ", s.Size(), " align ", s.Align()); got.String() != want {
			t.Errorf("%s: got %s, want %s", declaration, &got, want)
		}
	}
}

func TestEntryPointsHaveWhatTheyReach(t *testing.T) {
	m := mustParse(t, `
		@group(1) @binding(0) var<uniform> last: u32;
		@group(0) @binding(2) var<storage, read_write> first: array<u32>;
		@group(0) @binding(3) var<storage> hidden: u32;
		var<workgroup> small: u32;
		var<workgroup> large: array<f32, 9>;
		fn helper() { first[0] = last + small; }
		@compute @workgroup_size(2, 3) fn one() { let hidden = 1; large[hidden] = 1; helper(); }
		@fragment fn two() { _ = hidden; }`)
	var got []string
	for _, e := range m.EntryPoints {
		got = append(got, fmt.Sprintln(e.Name, e.Stage, e.WorkgroupSize, e.WorkgroupMemory))
		for _, b := range e.Bindings {
			got = append(got, fmt.Sprintln(b.Name, b.Group, b.Index, b.Space, b.Writable, b.Type))
		}
	}
	const want = `one compute [2 3 1] 64
first 0 2 storage true array<u32>
last 1 0 uniform false u32
two fragment [0 0 0] 0
hidden 0 3 storage false u32
`
	if strings.Join(got, "") != want {
		t.Errorf("got\n%s", strings.Join(got, ""))
	}
}

func TestSeesGrid(t *testing.T) {
	const (
		separate = "@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) n: vec3u"
		together = "in: In"
	)
	for _, c := range []struct {
		parameters, body string
		want             bool
	}{
		{separate, "let i = id.x + id.y * n.x;", true},
		{separate, "let i = id.x + n.x;", false},
		{separate, "let i = id.y;", false},
		{separate, "let i = id[0] + id.zx.x + n.x; _ = id;", false},
		{separate, "let i = id[n.x];", true},
		{separate, "let i = dot(id, n);", true},
		{separate, "let copy = (id); let i = copy.x + n.x;", false},
		{separate, "let copy = id; let i = copy.g + n.x;", true},
		{separate, "let i = column(id) + n.x;", false},
		{separate, "let i = flat(id, n);", true},
		{together, "let i = in.id.x + in.n.x;", false},
		{together, "let i = in.id.y;", false},
		{together, "let whole = in; let i = flat(whole.id, in.n);", true},
		{"@builtin(workgroup_index) i: u32", "let j = i;", true},
		{"", "", false},
	} {
		m := mustParse(t, `struct In { @builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) n: vec3u }
			fn column(id: vec3u) -> u32 { return id.x; }
			fn flat(id: vec3u, n: vec3u) -> u32 { return column(id) + id.y * n.x; }
			@compute @workgroup_size(1) fn main(`+c.parameters+") {"+c.body+"}")
		if got := m.EntryPoints[0].SeesGrid; got != c.want {
			t.Errorf("%s: got %v", c.body, got)
		}
	}
}

func TestSpecialize(t *testing.T) {
	m := mustParse(t, `@id(4) override threads: u32; override cells = threads * 4; override divisor = 1;
		var<workgroup> w: array<u32, cells>;
		@compute @workgroup_size(threads) fn main() { w[0] /= u32(divisor); }`)
	if got := m.EntryPoints[0].WorkgroupSize; got != [3]int{0, 1, 1} {
		t.Errorf("the size with no value is %v", got)
	}
	set, err := m.Specialize(map[string]float64{"4": 8})
	if err != nil || set.EntryPoints[0].WorkgroupSize[0] != 8 || set.EntryPoints[0].WorkgroupMemory != 128 {
		t.Errorf("got %+v, %v", set, err)
	}
	for message, values := range map[string]map[string]float64{
		`no override "thread" (did you mean threads?)`: {"thread": 1},
		"1.5 can't be represented as u32":              {"threads": 1.5},
		"-1 can't be represented as u32":               {"threads": -1},
		"must be at least 1, not 0":                    {"threads": 0},
		"division by zero":                             {"threads": 1, "divisor": 0},
	} {
		if _, err := m.Specialize(values); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%v: got %v, want %q", values, err, message)
		}
	}
}
