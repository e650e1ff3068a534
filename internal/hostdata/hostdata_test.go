package hostdata

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

func describe(a *Array) string { return fmt.Sprintf("%s %v %s", a.Type, a.Shape, a.Text()) }

var specs = map[string]string{
	"x=f32:1,2.5,-3e-7":           "f32 [3] 1 2.5 -3e-07\n",
	"x=f16[2, 1]: 0.5, inf":       "f16 [2 1] 0.5 +Inf\n",
	"x=u32:010,0xffffffff":        "u32 [2] 10 4294967295\n",
	"x=i16:-32768":                "i16 [1] -32768\n",
	"x=bf16:257,16777216":         "bf16 [2] 256 16777216\n",
	"x=i8[4,0]":                   "i8 [4 0] \n",
	"x":                           "needs a name and a value",
	"x=f64:1":                     `"f64" is not one of the types`,
	"x=f32":                       "needs a shape or values",
	"x=f32[2,2]:1,2,3":            "takes 4 values, not 3",
	"x=f32[2":                     "no closing ]",
	"x=f16:70000":                 `"70000" is not a number that f16 can hold`,
	"x=u32:-1":                    "not a number that u32",
	"x=i32:1.5":                   "not a number that i32",
	"x=u8[4294967296,4294967296]": "too large",
}

func TestSpecs(t *testing.T) {
	for spec, want := range specs {
		a, err := ParseSpec(spec)
		if err == nil && describe(a) != want {
			t.Errorf("%s is %q, want %q", spec, describe(a), want)
		}
		if err != nil && (!errors.Is(err, ErrSpec) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: %v, want %q", spec, err, want)
		}
	}
}

func FuzzSpec(f *testing.F) {
	for spec := range specs {
		f.Add(spec)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		if strings.Contains(spec, "@") {
			return // it would name a file
		}
		if a, err := ParseSpec(spec); err == nil && (a.Size() < 0 || a.Data != nil && len(a.Data) != a.Size()) {
			t.Errorf("%d bytes for %v", len(a.Data), a.Shape)
		}
	})
}

func npyFile(descr, fortran, shape string, order binary.ByteOrder, values any) []byte {
	return npyWithHeader(fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", descr, fortran, shape), order, values)
}

func npyWithHeader(dict string, order binary.ByteOrder, values any) []byte {
	file := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(dict))), dict...)
	file, _ = binary.Append(file, order, values)
	return file
}

var (
	little, big = binary.LittleEndian, binary.BigEndian
	npyFiles    = map[string][]byte{
		"f32 [2 3] 1 2 3 4 5 6\n":       npyFile(">f8", "True", "(2, 3)", big, []float64{1, 4, 2, 5, 3, 6}),
		"i32 [2] -1 7\n":                npyFile("<i8", "False", "(2,)", little, []int64{-1, 7}),
		"f16 [] 1\n":                    npyFile(">f2", "False", "()", big, []uint16{0x3c00}),
		"u8 [2 1 2] 1 3 2 4\n":          npyFile("|u1", "True", "(2, 1, 2)", little, []uint8{1, 2, 3, 4}),
		"1 is outside the range of i32": npyFile("<i8", "False", "(2,)", little, []int64{-1, 1 << 31}),
		"and WGSL has no i64":           npyFile("<i8", "False", "(2,)", little, []int64{0, 1<<32 - 1}),
		"u8 [1 2] 1 2\n":                npyWithHeader("{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2)}", little, []uint8{1, 2}),
		"u8 [2] 3 4\n":                  npyWithHeader(`{"shape":(2,),"fortran_order":False,"descr":"|u1"}`, little, []uint8{3, 4}),
		"u8 [1 1] 5\n":                  npyFile("|u1", "False", "(1L, 1L)", little, []uint8{5}),
		"u8 [] 6\n":                     []byte("\x93NUMPY\x03\x00\x31\x00\x00\x00{'descr':'|u1','fortran_order':False,'shape':()}\n\x06"),
		"0 is outside the range of f32": npyFile("<f8", "False", "(1,)", little, []float64{1e39}),
		"needs 8 bytes of data":         npyFile("<f4", "False", "(2,)", little, []float32{1}),
		"convert it with astype":        npyFile("<c8", "False", "(1,)", little, []float32{1, 0}),
		"not a .npy file":               []byte("PK\x03\x04 an .npz archive"),
		"as numpy.save writes it":       []byte("\x93NUMPY\x01\x00\x02\x00{}"),
		"this is not a .npy file ":      []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff{}"),
	}
)

func TestNPYFilesAsPeopleSaveThem(t *testing.T) {
	for want, file := range npyFiles {
		var a Array
		err := a.decode(slices.Clone(file))
		if err == nil {
			err = a.Narrow()
		}
		if err == nil && describe(&a) != want {
			t.Errorf("read %q, want %q", describe(&a), want)
		} else if err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func FuzzNPY(f *testing.F) {
	for _, file := range npyFiles {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var a Array
		if a.decode(slices.Clone(file)) == nil && len(a.Data) != a.Size() {
			t.Errorf("%d bytes for %s %v", len(a.Data), a.Type, a.Shape)
		}
	})
}

func TestSavedArraysReadBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "résultat final.npy")
	for _, spec := range []string{"f32[2,3]:1,2,3,4,5,6", "f16:0.5,2", "bf16:3,4", "i16[1,1]:-3", "u8:255"} {
		saved, err := ParseSpec("x=" + spec)
		if err == nil {
			err = saved.Save(path)
		}
		loaded, loadErr := ParseSpec("x=@" + path)
		if err := errors.Join(err, loadErr); err != nil {
			t.Fatal(err)
		}
		if got, want := describe(loaded), strings.Replace(describe(saved), "bf16", "f32", 1); got != want {
			t.Errorf("read %q, want %q", got, want)
		}
	}
}

// NumPy wrote the files in testdata, with numpy.save.
func TestNumPysOwnFiles(t *testing.T) {
	for name, want := range map[string]string{
		"int32": "i32 [1 2] -1 7\n", "float16": "f16 [3] 0.5 2 -1\n", "float32_scalar": "f32 [] 1.5\n",
		"int64": "i32 [3] 0 1 2\n", "float64_fortran": "f32 [2 3] 0 1 2 3 4 5\n",
	} {
		a, err := ParseSpec("x=@testdata/" + name + ".npy")
		if err != nil {
			t.Fatal(err)
		}
		if err := a.Narrow(); err != nil || describe(a) != want {
			t.Errorf("%s is %q (%v), want %q", name, describe(a), err, want)
		}
		if a.isLossy {
			continue
		}
		path := filepath.Join(t.TempDir(), "saved.npy")
		saveErr := a.Save(path)
		saved, savedErr := os.ReadFile(path)
		original, originalErr := os.ReadFile(a.Path)
		if err := errors.Join(saveErr, savedErr, originalErr); err != nil || !bytes.Equal(saved, original) {
			t.Errorf("saved %q (%v), and NumPy wrote %q", saved, err, original)
		}
	}
}

func bindingOf(t *testing.T, typ string) *reflection.Binding {
	t.Helper()
	template, err := prewgsl.Parse("test.wgsl", `struct Point { at: vec3f, uv: vec2f } struct Mixed { mass: f32, id: u32 } struct Wrapped { all: array<vec3f> }
struct Counted { count: u32, all: array<vec3f> } struct Numbers { count: u32, all: array<f32> } struct Bodies { g: f32, all: array<Mixed> }
@group(0) @binding(0) var<storage> x: `+typ+";")
	if err != nil {
		t.Fatal(err)
	}
	v, variantErr := template.Variant("")
	shader, err := template.Reflect(v)
	if err := errors.Join(variantErr, err); err != nil {
		t.Fatal(err)
	}
	return shader.Bindings[0]
}

func TestBuffersThatTheShaderWouldMisread(t *testing.T) {
	for _, c := range []struct {
		file             []byte
		fitsU32, fitsI32 bool
	}{
		{npyFile("<f8", "False", "()", little, 1.0), false, false},
		{npyFile("<f4", "False", "()", little, float32(1)), true, false},
		{npyFile("<i2", "False", "()", little, int16(1)), true, false},
		{npyFile("<i8", "False", "()", little, int64(1)), true, true},
		{npyFile("<i8", "False", "()", little, int64(-1)), false, true},
		{npyFile("<i8", "False", "()", little, int64(1<<31)), true, false},
		{npyFile("<u8", "False", "()", little, uint64(1<<64-1)), false, false},
	} {
		for typ, fits := range map[string]bool{"array<u32>": c.fitsU32, "array<i32>": c.fitsI32} {
			var a Array
			if err := a.decode(c.file); err != nil {
				t.Fatal(err)
			}
			if err := a.Fit(bindingOf(t, typ)); (err == nil) != fits {
				t.Errorf("%q as %s: %v", c.file, typ, err)
			}
		}
	}
}

func TestRowsGetTheirPadding(t *testing.T) {
	for _, c := range []struct{ spec, typ, want string }{
		{"f32[2,3]:1,2,3,4,5,6", "array<vec3f>", "1 2 3 0 4 5 6 0\n"},
		{"f32[2,3]:1,2,3,4,5,6", "Wrapped", "1 2 3 0 4 5 6 0\n"},
		{"f32[2,3]:1,2,3,4,5,6", "mat2x3f", "1 2 3 0 4 5 6 0\n"},
		{"f32[1,5]:1,2,3,4,5", "array<Point>", "1 2 3 0 4 5 0 0\n"},
		{"f32[1,4]:1,2,3,4", "array<vec3f>", "1 2 3 4\n"},
		{"f32:1,2,3,4,5,6,7,8", "array<vec3f>", "1 2 3 4 5 6 7 8\n"},
		{"f32[2,3]:1,2,3,4,5,6", "array<vec2f>", "1 2 3 4 5 6\n"},
		{"f32[4,3]", "Counted", "give all of the struct"},
		{"f32[2,4]:0,0,0,0,1,2,3,0", "Counted", "0 0 0 0 1 2 3 0\n"},
		{"f32:0,0,0,0,1,2,3,0,4,5,6,0", "Counted", "0 0 0 0 1 2 3 0 4 5 6 0\n"},
		{"f32:3,0.5,1.5,2.5", "Numbers", "the float 3 at byte 0"},
		{"f32:0,1,2,3", "Numbers", "0 1 2 3\n"},
		{"f32:9.8,0.5,1,0.5,2,0.5,3", "Bodies", "the float 1 at byte 8"},
		{"f32:9.8,1,0,2,0,3,0", "Bodies", "9.8 1 0 2 0 3 0\n"},
		{"f32[12]", "array<vec3f>", "[N,3]"},
		{"f32[3,8]", "array<vec3f>", "[N,4]"},
		{"f32[2,2]:0.5,0,1.5,2", "array<Mixed>", "the float 2 at byte 4"},
		{"f32:0.5,2", "Mixed", "the float 2 at byte 4"},
		{"f32[2,2]:1,0,2,0", "array<Mixed>", "1 0 2 0\n"},
		{"f32[2,2]:1,2,3,0.25", "array<Mixed>", "the float 2 at byte 4"},
		{"i32[1,8]", "array<Point>", "holds i32"},
	} {
		a, err := ParseSpec("x=" + c.spec)
		if err != nil {
			t.Fatal(err)
		}
		before := describe(a)
		if err := a.Fit(bindingOf(t, c.typ)); err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s as %s: %v", c.spec, c.typ, err)
			}
			continue
		}
		onDevice := Array{Type: a.Type, Data: a.DeviceData()}
		if a.SetDeviceData(onDevice.Data); string(onDevice.Text()) != c.want || describe(a) != before {
			t.Errorf("%s as %s is %q, and reads back as %q", c.spec, c.typ, onDevice.Text(), describe(a))
		}
	}
}

func TestAFileMayHoldTheBitsOfIntegerMembers(t *testing.T) {
	for values, fits := range map[string]bool{"1,2,3,0.25": true, "1,2,3,4": false} {
		a, err := ParseSpec("x=f32[2,2]:" + values)
		if err != nil {
			t.Fatal(err)
		}
		a.Path = "x.npy"
		if err := a.Fit(bindingOf(t, "array<Mixed>")); (err == nil) != fits {
			t.Errorf("%s: %v", values, err)
		}
	}
}

func TestATexturesShapeWithAnAxisForChannelsIsExplained(t *testing.T) {
	a, err := ParseTexture("t=rgba8unorm[480,640,4]")
	if err == nil {
		err = a.Fit(&reflection.Binding{Texture: &reflection.TextureLayout{Dimension: "2d", SampleType: "float"}})
	}
	if err == nil || !strings.Contains(err.Error(), "no axis for the channels") {
		t.Errorf("got %v", err)
	}
}

func TestAResultIsNotSavedAsAnImage(t *testing.T) {
	a := Array{Type: typeF32}
	if _, err := a.kindAt("out.png"); err == nil || !strings.HasPrefix(err.Error(), "the result is a buffer") {
		t.Errorf("got %v", err)
	}
}
