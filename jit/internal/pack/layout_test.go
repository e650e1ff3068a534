package pack

import (
	"reflect"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

func layoutOf(t *testing.T, typ string) *Layout {
	t.Helper()
	m, err := wgsl.Parse(`enable f16;
struct Particle { position: vec3f, velocity: vec3f }
struct Tagged { value: f32, tag: u32 }
struct List { scale: vec4f, items: array<vec2f> }
@group(0) @binding(0) var<storage> x: ` + typ + ";")
	if err != nil {
		t.Fatal(err)
	}
	return NewLayout(m.Bindings[0].Type, nil)
}

func TestSizesEndWithAnElement(t *testing.T) {
	for typ, sizes := range map[string]map[int64]bool{
		"array<Particle>": {64: true, 72: false, 48: false},
		"array<vec3f>":    {48: true, 36: false, 44: false},
		"array<vec4f>":    {20: false},
		"array<u32>":      {5: true},
		"array<f16>":      {6: true},
		"List":            {32: true, 40: true, 36: false},
		"vec3f":           {100: true},
	} {
		for size, want := range sizes {
			if err := layoutOf(t, typ).CheckSize(size); (err == nil) != want {
				t.Errorf("%d bytes for %s: %v", size, typ, err)
			}
		}
	}
}

func TestKindsThatABindingHolds(t *testing.T) {
	for typ, kinds := range map[string]map[reflect.Kind]bool{
		"array<f32>":      {reflect.Float32: true, reflect.Uint8: true, reflect.Invalid: true, reflect.Float64: false, reflect.Int32: false},
		"array<f16>":      {reflect.Uint16: true, reflect.Float32: false},
		"array<i32>":      {reflect.Uint32: true, reflect.Int64: false, reflect.Int16: false, reflect.Float32: false},
		"array<u32>":      {reflect.Float32: true, reflect.Int8: true, reflect.Uint64: false},
		"array<vec2u>":    {reflect.Uint64: true},
		"array<Particle>": {reflect.Float32: true, reflect.Float64: false},
		"array<Tagged>":   {reflect.Float32: true, reflect.Uint32: true, reflect.Float64: false},
	} {
		for kind, want := range kinds {
			if layoutOf(t, typ).Accepts(kind) != want {
				t.Errorf("%s holds %s: want %v", typ, kind, want)
			}
		}
	}
}
