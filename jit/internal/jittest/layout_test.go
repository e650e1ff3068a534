package jittest

import (
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

type vec3 struct{ X, Y, Z float32 }

type particle struct {
	Alive    uint32
	Position vec3
	Tint     struct{ R, G uint16 }
	Basis    [2]vec3
}

const particleShader = `enable f16;
struct Particle { position: vec3f, alive: atomic<u32>, basis: mat2x3f, tint: vec2h }
struct Particles { count: u32, items: array<Particle> }
struct Pair { a: vec3f, b: f32 }
@group(0) @binding(0) var<storage, read_write> particles: Particles;
@group(0) @binding(1) var<storage, read> winds: array<vec3f>;
@group(0) @binding(2) var<storage, read> pairs: array<Pair, 2>;
@group(0) @binding(3) var<uniform> gravity: vec3f;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
    let p = &particles.items[id.x];
    (*p).position += winds[id.x] + gravity + pairs[1].a * pairs[1].b + (*p).basis[1];
    atomicAdd(&(*p).alive, 1u);
    particles.count = arrayLength(&particles.items);
}`

func layoutOf[T any](f Fixture, k *jit.Kernel, binding string) jit.Layout[T] {
	f.T.Helper()
	l, err := jit.LayoutOf[T](k, binding)
	f.Check(err)
	return l
}

func uploadAs[T any](f Fixture, k *jit.Kernel, binding string, values ...T) *jit.Buffer {
	f.T.Helper()
	l := layoutOf[T](f, k, binding)
	b, err := l.Upload(values)
	f.Check(err)
	got, err := l.Read(f.T.Context(), b)
	if f.Check(err); len(got) != len(values) {
		f.T.Fatalf("%s: read %d elements, want %d", binding, len(got), len(values))
	}
	return b
}

func TestSlicesOfStructs(t *testing.T) {
	type pair struct {
		A [3]float32
		B float32
	}
	f := New(t, jit.Options{})
	k, start := f.Kernel(particleShader), particle{Alive: 4, Position: vec3{1, 2, 3}, Basis: [2]vec3{1: {Z: 0.5}}}
	start.Tint.G = 0x3c00
	particles := uploadAs(f, k, "particles", particle{}, start)
	f.Check(f.launch(k, jit.Threads(2), jit.Args{
		"particles": particles, "winds": uploadAs(f, k, "winds", vec3{}, vec3{X: 10}), "gravity": vec3{Y: -1},
		"pairs": uploadAs(f, k, "pairs", pair{}, pair{A: [3]float32{0, 0, 50}, B: 2}),
	}))
	got, err := layoutOf[particle](f, k, "particles").Read(t.Context(), particles)
	start.Alive, start.Position = 5, vec3{11, 1, 103.5}
	if want := []particle{{Alive: 1, Position: vec3{0, -1, 100}}, start}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	f.ExpectWord(particles, 2)
	ExpectValues[float32](f, uploadAs(f, k, "gravity", vec3{1, 2, 3}), 1, 2, 3)
	ExpectValues[float32](f, uploadAs(f, k, "winds", [4]float32{1, 2, 3}), 1, 2, 3, 0)
	uploadAs[vec3](f, k, "winds")

	// These elements are not whole words.
	type tint struct{ B, A, C uint16 }
	halves := f.Kernel(`enable f16; struct Tint { a: f16, b: f16, c: f16 }
@group(0) @binding(0) var<storage, read> tints: array<Tint>;
@compute @workgroup_size(1) fn main() { _ = tints[0].a; }`)
	ExpectValues[uint16](f, uploadAs(f, halves, "tints", tint{1, 2, 3}, tint{4, 5, 6}, tint{7, 8, 9}), 2, 1, 3, 5, 4, 6, 8, 7, 9)
}

func TestLongSlicesOfStructs(t *testing.T) {
	f := New(t, jit.Options{})
	l, values := layoutOf[vec3](f, f.Kernel(particleShader), "winds"), make([]vec3, 1<<20+3)
	for i := range values {
		values[i] = vec3{float32(i), 1, -float32(i)}
	}
	b, err := l.Upload(values)
	f.Check(err)
	ExpectValues[float32](f, b.Range(b.Size()-16, 16), 1<<20+2, 1, -(1<<20 + 2), 0)
	if got, err := l.Read(t.Context(), b); err != nil || !slices.Equal(got, values) {
		t.Errorf("the values changed on the way (%v)", err)
	}
}

func TestMisusedLayoutsAreErrors(t *testing.T) {
	f := New(t, jit.Options{})
	k := f.Kernel(particleShader)
	winds := layoutOf[vec3](f, k, "winds")
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"no kernel":               second(jit.LayoutOf[vec3](nil, "winds")),
		"no buffer named wind":    second(jit.LayoutOf[vec3](k, "wind")),
		"no field for z":          second(jit.LayoutOf[struct{ X, Y float32 }](k, "winds")),
		"no field for X":          second(jit.LayoutOf[vec3](k, "pairs")),
		"float64 in Go":           second(jit.LayoutOf[[3]float64](k, "winds")),
		"make it an array":        second(jit.LayoutOf[[]float32](k, "winds")),
		"has room for 1":          second(layoutOf[vec3](f, k, "gravity").Upload(make([]vec3, 2))),
		"can't have -1":           second(winds.NewBuffer(-1)),
		"not a whole number":      second(winds.Read(t.Context(), f.Buffer(28))),
		"no layout":               second(jit.Layout[vec3]{}.Upload(nil)),
		"no buffer: make":         winds.Write(nil, nil),
		"don't fit in a range of": winds.Write(f.Buffer(16), make([]vec3, 2)),
	} {
		ExpectError(t, err, want)
	}
}
