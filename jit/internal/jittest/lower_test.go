package jittest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// fullyLowered is a shader after every pass, whatever this driver needs.
func (f Fixture) fullyLowered(source string, workgroupMemory int) string {
	f.T.Helper()
	module, err := wgsl.Parse(source)
	f.Check(err)
	lowered, err := module.Lower(wgsl.Target{Lacks: wgsl.LargeTables - 1, WorkgroupMemory: workgroupMemory})
	f.Check(err)
	return lowered.Text
}

// In each case o starts as zeros, and zero is a zero that no compiler knows of.
var meaningCases = []struct {
	name, globals, body string
	want                []uint32
}{
	{"abstract numbers", "fn f(x: u32) -> u32 { return min(x, 2) + 1; }",
		"const k = 4; const_assert k > 1; var<function> a = array(1, 2u); o[0] = f(7) * k; o[1] = a[zero + 1]; o[2] = u32(3--i32(zero + 1));",
		[]uint32{12, 2, 4}},
	{"indexed values", "const T = array(array(1, 2), array(3, 4)); fn at(a: array<u32, 2>, i: u32) -> u32 { return a[i]; }",
		"let m = mat2x2(1, 2, 3, f32(zero)); o[0] = u32(T[zero + 1][zero]); o[1] = at(array(5, 6), zero + 1); o[2] = u32(m[zero].y);",
		[]uint32{3, 6, 2}},
	{"large indexed values", "struct G { n: u32, rows: array<array<u32, 2>, 32> } fn at(g: G, i: u32) -> u32 { return g.rows[i][i] + g.n; }",
		"var g: G; g.n = 10; for (var i = zero; i < 2; i++) { g.rows[1][1] += 2; let g = g; o[i] = (g.rows)[zero + 1][1]; }" +
			"loop { let rows = g.rows; continuing { break if rows[zero + 1][1] == 4; } }" +
			"for (let rows = g.rows; o[2] == 0; ) { o[2] = rows[zero + 1][1]; } o[3] = at(g, zero + 1);",
		[]uint32{2, 4, 4, 14}},
	{"large tables", "struct P { v: vec3u, f: f32 } const A = array(" + strings.Repeat("P(vec3u(1, 2, 3), 4), ", 20) + "P(vec3u(7), 8));" +
		"const B = array(" + strings.Repeat("-1, ", 70) + "9);",
		"o[0] = A[zero].v.z; o[1] = u32(A[zero + 20].f); o[2] = u32(B[zero + 70]); o[3] = u32(-B[zero]);",
		[]uint32{3, 8, 9, 1}},
	{"large tables in variables", "const A = array(" + strings.Repeat("vec2u(1, 2), ", 40) + "vec2u(3, 4));" +
		"var<private> kept = A; var<private> changed = A; var<private> pointed = A; fn put(p: ptr<private, vec2u>) { (*p).x = 7; }",
		"let fixed = A; var local = A; o[0] = kept[zero + 40].y + fixed[zero + 40][zero] + local[40][zero] / (kept[0].x - 1);" +
			"(changed[zero]).x++; put(&pointed[zero]); o[1] = changed[zero].x; o[2] = pointed[zero].x; let whole = kept; o[3] = whole[zero].y;",
		[]uint32{10, 2, 7, 2}},
	{"short circuits", "fn hit(i: u32) -> bool { o[i] += 1; return true; }",
		"var n = 3u; let no = zero == 1; _ = no && hit(0); _ = !no || hit(0); _ = !no && hit(1) && (no || hit(n - 2));" +
			"for (var i = 0u; i < n && hit(2); i++) {} if no {} else if no && hit(0) {} else { loop { continuing { break if hit(3) || hit(0); } } }",
		[]uint32{0, 2, 3, 1}},
	{"short circuits that change locals", "fn bump(p: ptr<function, u32>) -> bool { *p += 1; return *p > 1; }",
		"const STEP = 10; var n = zero; let parts = frexp(f32(zero + 8)); o[0] = n + u32(bump(&n) || (bump(&n) && parts.exp + STEP == 14)) + n * 100;",
		[]uint32{201}},
	{"compound assignment reads first", "fn f() -> u32 { o[0] = 50; return 1; } fn next() -> u32 { o[2] += 1; return 1; }" +
		"fn clear(p: ptr<function, u32>) -> u32 { *p = 0; return 1; }",
		"o[next()] += f() * 0 + 7; o[0] = 5; o[0] += f(); var n = 3u; let p = &n; n += clear(p); o[3] = n;",
		[]uint32{6, 7, 1, 4}},
	{"pointers", "struct S { n: u32, a: array<u32, 3> } var<workgroup> w: array<u32, 2>; var<private> g: S;" +
		"fn put(p: ptr<storage, u32, read_write>, q: ptr<workgroup, u32>) { *q += 2; *p = *q; }" +
		"fn pass_on(p: ptr<storage, array<u32>, read_write>) { put(&p[0], &w[1]); p[1] = arrayLength(p); }" +
		"fn twice(p: ptr<function, u32>) { *p *= 2; } fn one(p: ptr<private, u32>) { *p = 1; }",
		"pass_on(&o); var s = S(1, array(2, 3, 4)); var i = zero; let p = &s.a[i]; i++; twice(p); twice(&s.n); one(&g.a[i]); o[2] = s.a[0] + s.n; o[3] = g.a[1];",
		[]uint32{2, 4, 6, 1}},
	{"packed integers", "",
		"let x = 0x80ff0102u + zero; o[0] = u32(dot4I8Packed(x, 0x01010101u) + 200); o[1] = dot4U8Packed(x, 0x01000001u);" +
			"o[2] = pack4xI8Clamp(unpack4xI8(x) * 2); o[3] = pack4xU8(unpack4xU8(x).wzyx);",
		[]uint32{74, 130, 0x80fe0204, 0x0201ff80}},
	{"swizzle assignment", "",
		"var v = vec4u(1, 2, 3, 4); v.wx = v.xw; v.zy += vec2u(10, 20); v.wzy.yx[zero] *= 2; o[0] = v.x; o[1] = v.y; o[2] = v.z; o[3] = v.w;",
		[]uint32{4, 22, 26, 1}},
	{"integer edges", "",
		"let z = i32(zero); var n = 7u; n /= zero; o[0] = n + 9 % zero; o[1] = u32((z - 7) % 4 + 10); o[2] = u32(vec2(5, 6).y / z + (vec2(z + 5) % z).x);" +
			"o[3] = u32(f32(z) - 1) + u32(i32(f32(z) + 1e20) > 2000000000);",
		[]uint32{7, 7, 6, 1}},
	{"names that the runtime or the helpers use", "struct S { handle: u32 } fn f64(signed: u32) -> u32 { return S(signed).handle + 1; } fn round(x: f32) -> f32 { return 5; } alias vec2f = u32;",
		"let i32: vec2f = f64(zero); var select = 2u; for (var i = 0u; i < 1; i++) { let i = select; o[0] = i32 + i; } o[1] = u32(round(quantizeToF16(f32(zero))));",
		[]uint32{3, 5}},
	{"variables in loops start again", "struct S { n: u32 } fn fresh() -> u32 { var n: u32; n++; return n; }",
		"for (var i = zero; i < 3; i++) { var a: u32; var b = 5u; var c: array<S, 2>; a++; b++; c[1].n++; o[0] += a; o[1] += b; o[2] += c[1].n; o[3] += fresh(); }",
		[]uint32{3, 18, 3, 3}},
	{"operands are evaluated from the left", "var<private> n: u32; fn next() -> u32 { n++; return n; } fn pair(a: u32, b: u32) -> u32 { return a * 10 + b; }",
		"o[0] = pair(n, next()); o[1] = n * 10 + next(); o[next()] = next(); o[2] = select(next(), next(), true) * 10 + array(next(), next())[zero]; let v = vec2(n, next()); o[4] = v.x;",
		[]uint32{1, 12, 67, 4, 8}},
	{"control flow", "",
		"var i = zero + 4; loop { let was = i; continuing { i++; break if i > 5 && was >= 5; } } o[3] = i; i = zero;" +
			"loop { switch i { case 0, 2 { continue; } case 1 { if i > 0 { break; } o[0] = 9; } default { o[1]++; } } o[2]++;" +
			"continuing { let last = i >= 3; i++; break if last; } }",
		[]uint32{0, 1, 2, 6}},
	{"rare syntax", "struct S { ptr: vec2<(u32)>, @align(8,) f32: u32 } var<private,> s: S;",
		"let p = &s; p.ptr.y = 2; for (s.f32++; s.f32 < 3; s.f32++) { o[0] += p.ptr[1]; }", []uint32{4}},
	{"aliases", "alias H = f16; alias V = vec2<H>; alias U = u32; alias A = array<U, 2>; struct S { a: A } alias R = S; var<workgroup> w: atomic<U>;" +
		"fn second(p: ptr<function, array<u32, 2>>) -> U { return p[1]; }",
		"var a: A= A(zero, 3); var s = R(a); s.a = array(1, zero + 4); atomicAdd(&w, 5); let v = V(H(zero + 6));" +
			"o[0] = second(&a); o[1] = s.a[1]; o[2] = atomicLoad(&w); o[3] = U(v.y);",
		[]uint32{3, 4, 5, 6}},
	{"trailing commas", "fn put(p: ptr<function, u32,>,) { *p = 3; }",
		"var a: array<u32, 2,>; put(&a[1]); switch zero { case 1, { } case 2, default, : { o[0] = bitcast<u32,>(vec2<i32,>(i32(a[1])).y); } }",
		[]uint32{3}},
	{"values ignored in the head of a for", "fn count() -> u32 { o[0]++; return 1; }",
		"for (_ = count(); o[0] < 3; _ = count()) { o[1]++; } for (_ = &o; o[2] < 1; _ = zero) { o[2]++; }",
		[]uint32{3, 2, 1}},
	{"a guarded index that is out of bounds", "const T = array(1u, 2u);",
		"var v = vec2(3u); let past: u32 = 2; let before = -1; let same = before; if past < 2 { v[(past)] = 9; } if same >= 0 { o[same] = T[same]; } o[0] = v.y + past;",
		[]uint32{5}},
	{"a constant guard", "const N = 0u;", "o[0] = u32(N == 0 || zero % N == 1);", []uint32{1}},
	{"bits past the end", "",
		"o[0] = 1u << (zero + 33); o[1] = extractBits(0xf0000000u, zero + 28, zero + 9); o[2] = insertBits(1u, 0xffu, zero + 28, zero + 8);" +
			"o[3] = insertBits(1u, 0xffu, zero + 33, 2) + extractBits(0xffu, zero + 33, 2);",
		[]uint32{2, 15, 0xf0000001, 1}},
	{"a float saturates after f16 is widened", "", "o[0] = u32(-f16(zero + 3)); o[1] = vec2u(vec2h(-1, f16(zero + 2))).x + 1;", []uint32{0, 1}},
	{"halves unpacked from a known word", "fn upper(word: u32) -> f32 { return unpack2x16float(word).y; }",
		"var word = 0x40003c00u; o[0] = u32(unpack2x16float(word).y); o[1] = u32(upper(0x42000000)); o[2] = u32(bitcast<vec2h>(word).y);" +
			"o[3] = u32(bitcast<vec4h>(vec2(0, word)).w);",
		[]uint32{2, 3, 2, 2}},
	{"results of frexp and modf that are kept", "const C = frexp(6.0); const T = array(modf(1.5), modf(7.5)); var<private> a = C; var<private> b = modf(vec2(2.5h));",
		"o[0] = u32(a.exp); a = frexp(f32(zero + 12)); var list = array(a, C); list[zero].exp += 1; let p = &list[0]; o[1] = u32(p.exp + list[1].exp * C.exp);" +
			"o[2] = u32(b.whole.y); b = modf(vec2(f16(zero) + 4.5)); o[3] = u32(b.whole.x) + u32(T[zero + 1].whole);",
		[]uint32{3, 14, 2, 11}},
	{"a texture barrier", "", "o[0] = 1; textureBarrier(); o[1] = o[0];", []uint32{1, 1}},
	{"dead code", "@must_use fn f(x: u32) -> u32 { loop { return x + 1; o[1] = 1; } }", "o[0] = f(zero); return; o[1] = 2;", []uint32{1, 0}},
	// With native f16, Mesa 26 skips a conversion that is undone at once, so this one is followed by arithmetic.
	{"f16 rounds", "",
		"let big = f16(zero) + 2048; o[0] = u32(big + 1); o[1] = u32(f16(f32(zero) + 2051) - big); var h = vec2h(1, 2); h.y /= 3;" +
			"o[2] = bitcast<u32>(h); o[3] = u32(bitcast<vec2h>(zero + 0x45000000).y);",
		[]uint32{2048, 4, 0x39553c00, 5}},
}

func TestShadersMeanWhatWGSLSays(t *testing.T) {
	device := New(t, jit.Options{}).Device
	for _, c := range meaningCases {
		t.Run(c.name, func(t *testing.T) {
			f := Fixture{device, t}
			source := "enable f16;\n@group(0) @binding(0) var<storage, read_write> o: array<u32>;\n" + c.globals +
				"\n@compute @workgroup_size(1) fn main(@builtin(local_invocation_index) zero: u32) {\n" + c.body + "\n}"
			for _, text := range []string{source, f.fullyLowered(source, 0)} {
				if got := RunOn(f, f.Kernel(text), jit.Groups(1), make([]uint32, len(c.want))); !slices.Equal(got, c.want) {
					t.Errorf("got %#x, want %#x from\n%s", got, c.want, text)
				}
			}
		})
	}
}

func TestWorkgroupMemoryStartsAsZeros(t *testing.T) {
	f := New(t, jit.Options{})
	k := f.Kernel(`
struct Shared { rows: array<array<u32, 7>, 3>, count: atomic<u32> }
var<workgroup> w: Shared;
@group(0) @binding(0) var<storage, read_write> o: atomic<u32>;
@compute @workgroup_size(7) fn main(@builtin(local_invocation_id) id: vec3u, @builtin(global_invocation_index) i: u32) {
	atomicAdd(&o, w.rows[i % 3][6 - id.x] + workgroupUniformLoad(&w.count) + u32(i == 7 * 49));
	workgroupBarrier();
	for (var row = 0; row < 3; row++) { w.rows[row][id.x] = 77; }
	atomicAdd(&w.count, 1);
}`)
	if got := RunOn(f, k, jit.Groups3D(5, 5, 2), []uint32{0}); got[0] != 1 {
		t.Errorf("the sum is %d, want 1", got[0])
	}
}

func TestSubgroupsWorkInAnyShapeOfWorkgroup(t *testing.T) {
	f := New(t, jit.Options{})
	features, err := f.Features(t.Context())
	f.Check(err)
	if !features.Subgroups {
		t.Skip("this test is part of the suites of the drivers that have subgroups")
	}
	k := f.Kernel(`enable subgroups;
@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@compute @workgroup_size(8, 4, 2) fn main(@builtin(global_invocation_id) id: vec3u, @builtin(subgroup_invocation_id) lane: u32) {
	let isFirst = subgroupElect();
	o[id.x + 8 * id.y + 64 * id.z] += subgroupShuffle(lane + 1, 0i) + u32(isFirst != (lane == 0));
}`)
	if got := RunOn(f, k, jit.Groups3D(1, 2, 1), make([]uint32, 128)); !slices.Equal(got, slices.Repeat([]uint32{1}, 128)) {
		t.Errorf("got %v, want ones", got)
	}
}

func TestEveryF16PatternSurvivesNeighbouringStores(t *testing.T) {
	f := New(t, jit.Options{})
	const source = `enable f16;
@group(0) @binding(0) var<storage, read_write> o: array<f16>;
var<workgroup> tile: array<f16, 64>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32) {
	tile[63 - i] = o[id.x];
	workgroupBarrier();
	o[id.x] = tile[i];
}`
	patterns := make([]uint16, 1<<16)
	for i := range patterns {
		patterns[i] = uint16(i)
	}
	for _, workgroupMemory := range []int{0, 128} {
		for i, got := range RunOn(f, f.Kernel(f.fullyLowered(source, workgroupMemory)), jit.Threads(len(patterns)), patterns) {
			if want := uint16(i ^ 63); got != want {
				t.Fatalf("with %d bytes of workgroup memory, %#x became %#x", workgroupMemory, want, got)
			}
		}
	}
}

func TestEmulatedF16RoundsToNearestEven(t *testing.T) {
	f := New(t, jit.Options{})
	k := f.Kernel(f.fullyLowered(`enable f16;
@group(0) @binding(0) var<storage, read_write> o: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { o[id.x] = f32(f16(o[id.x])); }`, 0))
	// Each f16, the tie above it, and that tie's neighbours.
	var inputs []float32
	for pattern := range uint16(0x7c00) {
		low, high := float16.Frombits(pattern).Float32(), min(float16.Frombits(pattern+1).Float32(), 65536)
		tie := (low + high) / 2
		inputs = append(inputs, -low, tie, -math.Nextafter32(tie, 0), math.Nextafter32(tie, high))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1024 {
		inputs = append(inputs, float32(math.Ldexp(random.Float64()-0.5, random.IntN(200)-100)))
	}
	for i, got := range RunOn(f, k, jit.Threads(len(inputs)), inputs) {
		if want := float16.Fromfloat32(inputs[i]).Float32(); got != want {
			t.Fatalf("%g rounds to %g, want %g", inputs[i], got, want)
		}
	}
}

func TestF16WorkgroupArraysStillFit(t *testing.T) {
	f := New(t, jit.Options{Limits: jit.Limits{WorkgroupMemory: 16384}})
	k := f.Kernel(`enable f16;
@group(0) @binding(0) var<storage, read_write> o: array<u32>;
var<workgroup> tile: array<f16, 8192>;
@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {
	tile[8191 - i] = f16(i);
	o[i] = u32(workgroupUniformLoad(&tile[8190]) + tile[8128 + i]);
}`)
	if got := RunOn(f, k, jit.Groups(1), make([]uint32, 64)); got[0] != 64 || got[63] != 1 {
		t.Errorf("got %v, want 64 down to 1", got)
	}
}

func TestUniformsKeepTheirLayout(t *testing.T) {
	f := New(t, jit.Options{})
	k := f.Kernel(`enable f16;
struct Params { steps: array<u32, 3>, scale: f16, shift: f16, last: i32 }
@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@group(0) @binding(1) var<uniform> params: Params;
@compute @workgroup_size(3) fn main(@builtin(local_invocation_index) i: u32) {
	o[i] = u32(f16(params.steps[i]) * params.scale + params.shift) + u32(-params.last);
}`)
	params, err := jit.Upload(f.Device, []uint32{1, 2, 3, 0x3c004000, 0xfffffff6})
	f.Check(err)
	o, b := f.Buffer(12), f.Batch()
	b.Dispatch(k, jit.Groups(1), jit.Args{"o": o, "params": params})
	f.Check(b.Submit())
	got, err := jit.Read[uint32](t.Context(), o)
	f.Check(err)
	if want := []uint32{13, 15, 17}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOverridesReachTheShader(t *testing.T) {
	f := New(t, jit.Options{})
	template := f.Parse(`
@id(7) override threads: u32;
override scale = 2.0;
override cells = threads * 2;
override unused: bool;
var<workgroup> w: array<u32, cells>;
@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@compute @workgroup_size(threads) fn main(@builtin(local_invocation_index) i: u32) {
	w[cells - 1 - i] = u32(f32(i) * scale);
	o[i] = w[cells - 1 - i] + cells;
}`)
	k, err := f.Compile(t.Context(), template, prewgsl.Variant{}, jit.Override("7", 3), jit.Override("scale", 10))
	f.Check(err)
	if got, want := RunOn(f, k, jit.Groups(1), make([]uint32, 4)), []uint32{6, 16, 26, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLoweringErrorsPointAtTheTemplate(t *testing.T) {
	f := New(t, jit.Options{})
	features, err := f.Features(t.Context())
	f.Check(err)
	const entry = "\n@compute @workgroup_size(1) fn main() {\n"
	cases := map[string][]string{
		"override n: u32;" + entry + "let x = n; }":                      {"test.wgsl:1:10", "n has no default"},
		"var<private> a: array<vec4u, 60000>;" + entry + "a[0].x = 1; }": {"test.wgsl:1:1", "256 KiB"},
	}
	if !features.Subgroups {
		cases["enable subgroups;"+entry+"let x = subgroupAdd(1); }"] = []string{"test.wgsl:3:9", "subgroupAdd needs subgroups", "native, dawn and browser"}
	}
	if driver := f.Info().Driver; driver != "browser" && driver != "dawn" {
		cases["enable chromium_experimental_subgroup_matrix;"+entry+"var m: subgroup_matrix_left<f32, 8, 8>; }"] = []string{"test.wgsl:3:8", "browser driver"}
	}
	for source, parts := range cases {
		_, err := f.Compile(t.Context(), f.Parse(source), prewgsl.Variant{})
		for _, part := range parts {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("the error lacks %q: %v", part, err)
			}
		}
	}
}
