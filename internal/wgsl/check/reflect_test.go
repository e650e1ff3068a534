package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/types"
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

func TestInputsAndOutputs(t *testing.T) {
	m := mustParse(t, `enable dual_source_blending;
		struct Between {
			@builtin(position) @invariant at: vec4f, @location(0) uv: vec2f,
			@location(1 + 1) @interpolate(flat) id: u32, @location(3) @interpolate(linear, centroid) w: f32,
		}
		struct Colors { @location(0) @blend_src(0) a: vec4f, @location(0) @blend_src(1) b: vec4f }
		@vertex fn v(@builtin(vertex_index) i: u32, @location(4) p: vec3f) -> Between { return Between(); }
		@fragment fn f(in: Between) -> Colors { return Colors(); }
		@fragment fn depth() -> @builtin(frag_depth) f32 { return 0; }`)
	describe := func(ports []Port) (text string) {
		for _, p := range ports {
			text += fmt.Sprintln(p.Name, p.Type, p.Builtin, p.Location, p.BlendSource, p.Interpolation, p.Sampling, p.Invariant)
		}
		return strings.Join(strings.Fields(text), " ")
	}
	const between = "at vec4<f32> position -1 -1 true uv vec2<f32> 0 -1 perspective center false " +
		"id u32 2 -1 flat first false w f32 3 -1 linear centroid false"
	for i, want := range [][2]string{
		{"i u32 vertex_index -1 -1 false p vec3<f32> 4 -1 false", between},
		{between, "a vec4<f32> 0 0 false b vec4<f32> 0 1 false"},
		{"", "f32 frag_depth -1 -1 false"},
	} {
		e := m.EntryPoints[i]
		if got := [2]string{describe(e.Inputs), describe(e.Outputs)}; got != want {
			t.Errorf("%s: got %q", e.Name, got)
		}
	}
}

func TestTexturesAndSamplers(t *testing.T) {
	typeOf := func(spelling string) *types.Type {
		return mustParse(t, "@group(0) @binding(0) var t: "+spelling+";").Bindings[0].Type
	}
	for spelling, want := range map[string]types.TextureInfo{
		"texture_1d<f32>":               {Dimension: "1d", SampleType: "float"},
		"texture_cube_array<i32>":       {Dimension: "cube-array", SampleType: "sint"},
		"texture_multisampled_2d<u32>":  {Dimension: "2d", SampleType: "uint", Multisampled: true},
		"texture_depth_2d_array":        {Dimension: "2d-array", SampleType: "depth", Depth: true},
		"texture_depth_multisampled_2d": {Dimension: "2d", SampleType: "depth", Depth: true, Multisampled: true},
		"texture_external":              {Dimension: "2d", SampleType: "float", External: true},

		"texture_storage_3d<rgba8unorm, write>":         {Dimension: "3d", SampleType: "float", Format: "rgba8unorm", Access: "write-only"},
		"texture_storage_2d_array<r32uint, read_write>": {Dimension: "2d-array", SampleType: "uint", Format: "r32uint", Access: "read-write"},
	} {
		if got := *typeOf(spelling).Texture(); got != want {
			t.Errorf("%s: got %+v", spelling, got)
		}
	}
	if plain := typeOf("sampler"); plain.Texture() != nil || plain.IsComparisonSampler() || !typeOf("sampler_comparison").IsComparisonSampler() {
		t.Error("the samplers are described wrongly")
	}
}

func TestAccess(t *testing.T) {
	const none, loads, stores, both = "false false", "true false", "false true", "true true"
	for body, want := range map[string]string{
		"_ = arrayLength(&b.rest);":     none,
		"let p = &b.v;":                 none,
		"let x = b.v.x;":                loads,
		"let p = &b.v; let x = p.xy;":   loads,
		"let x = atomicLoad(&b.count);": loads,
		"let x = fetch(&b.v);":          loads,
		"b.rest[0] = 1;":                stores,
		"atomicStore(&b.count, 1);":     stores,
		"let p = &b; put(&p.v);":        stores,
		"clear();":                      stores,
		"b.rest[0]++;":                  both,
		"b.v *= 2;":                     both,
		"atomicAdd(&b.count, 1);":       both,
		"b.rest[b.v.x] = 1;":            both,
		"vendorFunction(&b.v);":         both,
	} {
		m := mustParse(t, `enable chromium_future_thing;
			struct B { v: vec2u, count: atomic<u32>, rest: array<u32> }
			@group(0) @binding(0) var<storage, read_write> b: B;
			fn fetch(p: ptr<storage, vec2u, read_write>) -> vec2u { return *p; }
			fn put(p: ptr<storage, vec2u, read_write>) { *p = vec2u(); }
			fn clear() { put(&b.v); }
			{{ `+body+" }}")
		if got := fmt.Sprint(m.EntryPoints[0].Access(m.Bindings[0])); got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}
