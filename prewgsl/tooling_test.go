package prewgsl_test

import (
	"encoding/json"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

func requireEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAxesAndSelect(t *testing.T) {
	template := must(prewgsl.Parse("t", "//#variant op ADD SUB MUL -> OP_{op}\n//#variant n (1) 2\n//#param WG 64\n//#exclude op == MUL && n == 2\n"))
	requireEqual(t, template.Axes(), []prewgsl.Axis{
		{Name: "op", Values: []string{"ADD", "SUB", "MUL"}, Position: prewgsl.Position{File: "t", Line: 1, Column: 1}},
		{Name: "n", Values: []string{"1", "2"}, Default: "1", Position: prewgsl.Position{File: "t", Line: 2, Column: 1}},
	})
	var names []string
	for v := range must(template.Select("op=MUL|SUB WG=8", "X")) {
		op, _ := v.Value("op")
		names = append(names, op+": "+v.String())
		if _, isAxis := v.Value("WG"); isAxis {
			t.Error("a param has a value as an axis")
		}
	}
	requireEqual(t, names, []string{"SUB: op=SUB n=1 WG=8 -D X", "SUB: op=SUB n=2 WG=8 -D X", "MUL: op=MUL n=1 WG=8 -D X"})
	v := must(template.Variant("op=ADD n=2 WG=8"))
	requireEqual(t, must(v.Switch("op=SUB")).Name(), "op=SUB n=2 WG=8")
	_, err := v.Switch("op=MUL")
	requireError(t, err, "excluded")
	_, err = template.Select("op=ADDD")
	requireError(t, err, "did you mean ADD")
	_, err = template.Select("op=MUL n=2")
	requireError(t, err, "no variant is left")
}

func TestFilesListsWhatAnyBranchCanRead(t *testing.T) {
	fsys := fstest.MapFS{
		"main": {Data: []byte(`#include "prewgsl/grid.wgsl"
#if 0
#include "sub/dead"
#include "absent"
#include "broken"
#endif`)},
		"main.variants": {},
		"sub/dead":      {Data: []byte("#for I in 0..0\n#include \"beside\"\n#include \"searched\"\n#include \"../main\"\n#endfor")},
		"sub/beside":    {},
		"lib/searched":  {},
		"broken":        {Data: []byte("#if")},
		"unrelated":     {},
	}
	template := must(prewgsl.ParseFS(fsys, "main", "lib"))
	requireEqual(t, must(template.Files()), []string{"broken", "lib/searched", "main", "main.variants", "sub/beside", "sub/dead"})
	must(template.Expand(prewgsl.Variant{}))
	requireEqual(t, len(must(must(prewgsl.Parse("text", "#if 0\n#include \"a\"\n#endif")).Files())), 0)
}

const lowerable = `//#variant T f32 i32
fn unused() {}
struct Item { weight: T, at: vec3<T> }
@group(0) @binding(1) var<storage, read_write> items: array<Item>;
@group(0) @binding(0) var<uniform> frame: mat2x3f;
@id(7) override scale = 2;
const two = 2;
@compute @workgroup_size(8, 4) fn main() {
    items[0].weight = T(frame[0].x) * two;
}
`

func TestReflect(t *testing.T) {
	template := must(prewgsl.Parse("t", lowerable))
	v := must(template.Variant("T=i32"))
	shader, code := must(template.Reflect(v)), must(template.Expand(v)).Text
	items, frame, item := shader.Bindings[0], shader.Bindings[1], shader.Structs[0]
	requireEqual(t, *shader.EntryPoints[0], reflection.EntryPoint{
		Name: "main", Stage: reflection.Compute, WorkgroupSize: [3]int{8, 4, 1}, Bindings: []*reflection.Binding{frame, items},
		Inputs: []reflection.Port{}, Outputs: []reflection.Port{}, Offset: strings.Index(code, "main"),
	})
	requireEqual(t, *items, reflection.Binding{
		Binding: 1, Name: "items", Space: reflection.Storage, Access: reflection.ReadWrite, MinSize: 32, Offset: strings.Index(code, "items"),
		Type: &reflection.Type{Kind: reflection.Array, Name: "array<Item>", Size: 32, Align: 16, Stride: 32, Elem: item},
	})
	requireEqual(t, []any{item.Fields[1].Offset, item.Fields[1].Type.Size, item.Fields[1].Type.Elem.Kind}, []any{16, 12, reflection.I32})
	requireEqual(t, []int{frame.Type.Count, frame.Type.Stride, frame.Type.Elem.Count, *shader.Overrides[0].ID}, []int{2, 16, 3, 7})
	if items.Type.Elem != item {
		t.Error("one type has two descriptions")
	}
	_, err := must(prewgsl.Parse("t", "\nconst a = b;")).Reflect(prewgsl.Variant{})
	requireError(t, err, "t:2:11", "undeclared name b")
	if _, err := must(prewgsl.Parse("other", "")).Reflect(v); err == nil {
		t.Error("a variant of another template was accepted")
	}
}

func TestRewrittenCodeLeadsBackToTheTemplate(t *testing.T) {
	template := must(prewgsl.Parse("t", lowerable))
	v := must(template.Variant("T=f32"))
	if text := must(template.Lower(v)).Text; strings.Contains(text, "two") || !strings.Contains(text, "items") {
		t.Errorf("the constant was not folded:\n%s", text)
	}
	for _, form := range []prewgsl.Form{{}, {Lower: true}, {Prune: true}, {Minify: true}, {Lower: true, Minify: true}} {
		source := must(template.Rewrite(v, form))
		if (form.Prune || form.Minify) && strings.Contains(source.Text, "unused") {
			t.Errorf("%+v kept an unused function", form)
		}
		lines := strings.Split(source.Text, "\n")
		line := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "items[") })
		want := prewgsl.Position{File: "t", Line: 9, Column: 5}
		requireEqual(t, source.Origin(line+1, strings.Index(lines[line], "items[")+1), want)
		requireEqual(t, source.Diagnose(strings.Index(source.Text, "items["), "x").Position, want)
		requireEqual(t, source.Origin(len(lines)+1, 1), prewgsl.Position{})
	}
}

func TestReflectRenderStages(t *testing.T) {
	shader := must(must(prewgsl.Parse("t", `enable dual_source_blending;
struct Between { @builtin(position) @invariant at: vec4f, @location(1) uv: vec2f, @location(2) @interpolate(flat) id: u32 }
struct Blend { @location(0) @blend_src(0) colour: vec4f, @location(0) @blend_src(1) factor: vec4f }
@group(0) @binding(0) var shadows: texture_depth_cube_array;
@group(0) @binding(1) var ids: texture_multisampled_2d<u32>;
@group(0) @binding(2) var image: texture_storage_2d_array<r32sint, write>;
@group(0) @binding(3) var video: texture_external;
@group(0) @binding(4) var compare: sampler_comparison;
@vertex fn vs(@location(3) corner: vec3f, @builtin(vertex_index) i: u32) -> Between { return Between(); }
@fragment fn fs(in: Between) -> Blend { return Blend(); }
`)).Reflect(prewgsl.Variant{}))
	requireJSON := func(value any, want string) {
		t.Helper()
		requireEqual(t, strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `"`, "").Replace(string(must(json.Marshal(value)))), want)
	}
	vertex, fragment := shader.EntryPoints[0], shader.EntryPoints[1]
	requireJSON(vertex.Inputs, "[{name:corner,type:vec3<f32>,location:3},{name:i,type:u32,builtin:vertex_index}]")
	requireJSON(vertex.Outputs, "[{name:at,type:vec4<f32>,builtin:position,invariant:true},"+
		"{name:uv,type:vec2<f32>,location:1,interpolation:perspective,sampling:center},{name:id,type:u32,location:2,interpolation:flat,sampling:first}]")
	requireEqual(t, fragment.Inputs, vertex.Outputs)
	requireJSON(fragment.Outputs[1], "{name:factor,type:vec4<f32>,location:0,blend_src:1}")
	for i, want := range []reflection.TextureLayout{
		{Dimension: "cube-array", SampleType: "depth"},
		{Dimension: "2d", SampleType: "uint", Multisampled: true},
		{Dimension: "2d-array", SampleType: "sint", Format: "r32sint"},
		{Dimension: "2d", SampleType: "float", External: true},
	} {
		requireEqual(t, *shader.Bindings[i].Texture, want)
	}
	requireEqual(t, shader.Bindings[2].Access, reflection.Write)
	requireJSON(shader.Bindings[4], "{group:0,binding:4,name:compare,space:handle,type:sampler_comparison,sampler:{comparison:true}}")
}

func TestErrorCarriesEarlierWarnings(t *testing.T) {
	_, err := only("//#variant op A B -> OP_{op}\n#ifndef OP_A\n#error no op\n#endif").expand("")
	requireError(t, err, "error: no op", "note: main.wgsl:1:1: warning: no value is chosen for op")
}

func TestFilesEndsAtAFolderThatHoldsItself(t *testing.T) {
	template := must(prewgsl.ParseFS(endless{fstest.MapFS{"main": {Data: []byte("#if 0\n#include \"a/main\"\n#include \"b/main\"\n#endif")}}}, "main"))
	_, err := template.Files()
	requireError(t, err, "limit of 10000 files")
}

// endless has the same files in every folder, as links to the folder itself would give.
type endless struct{ fs.FS }

func (e endless) Open(name string) (fs.File, error) { return e.FS.Open(path.Base(name)) }
