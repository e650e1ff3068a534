package prewgsl_test

import (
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
	_, err := template.Select("op=ADDD")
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
		Offset: strings.Index(code, "main"),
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
