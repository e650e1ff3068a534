package lsp

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	protocol "github.com/tliron/glsp/protocol_3_16"
)

// project has names that are shared through includes, macros and branches, and others that only look the same.
var project = files{
	"common.tmpl": `// The number of lanes.
const LANES = 4u * 8u;
#define LOAD(at) src[at + params.offset]
#define SPARE params.count
#ifdef WIDE
#define ITEM vec4<T>
#else
#define ITEM T
#endif
fn scale(x: f32, by: f32) -> f32 { return x * by; }
`,
	"a.wgsl": `//#variant op ADD SUB -> OP_{op}
//#variant T f32 i32
//#variant width (narrow) wide -> WIDE
//#param SIZE 64
//#exclude op == SUB && T == i32
#include "common.tmpl"
struct Params { offset: u32, tint: vec3f, count: u32 }
struct Other { offset: u32, x: u32 }
@group(0) @binding(0) var<storage> src: array<ITEM>;
@group(0) @binding(1) var<uniform> params: Params;
const size = 2;
struct Padded { @size(16) a: u32 }
#define NAME(n) lane##n
const lane0 = 0u;
@compute @workgroup_size(SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
#ifdef OP_ADD
    let i = id.x; // i is the index.
#else
    let i = id.y + LANES;
#endif
    let other = Other(NAME(0), size);
    let item = LOAD(i + other.offset + other.x);
    for (var i = 0; i < 2; i++) { _ = scale(1.0, f32(i)); }
#ifdef NEVER
    let unseen = params.tint * f32(i);
    _ = unseen;
#endif
#for K in 0..2
    _ = K;
#endfor
#assert other.x < LANES
#print "other {} {}", i, other.x
}
`,
	"b.wgsl": `#define T f32
#include "common.tmpl"
struct Settings { offset: u32 }
var<private> params: Settings;
var<private> src: array<f32, LANES>;
fn get_one() -> f32 { return scale(LOAD(0u), 2.0); }
`,
	"alone.wgsl": "fn scale() {}\n",
	"w/main.wesl": `import package::shapes::{Circle, area as size};
import package::shapes;
fn f(c: Circle) -> f32 {
    @if(EXACT) { return size(c) + c.radius; }
    return shapes::area(c);
}
fn area() {}
`,
	"w/shapes.wesl": `struct Circle { radius: f32 }
// The area of a circle.
fn area(c: Circle) -> f32 { let r = c.radius; return r * r; }
fn unused(c: Circle) -> f32 { return c.radius; }
`,
}

func (e *editor) places(locations []protocol.Location) string {
	var all []string
	for _, l := range locations {
		all = append(all, fmt.Sprintf("%s:%d", e.name(l.URI), l.Range.Start.Line+1))
	}
	return strings.Join(all, " ")
}

func TestDefinitionsAndReferences(t *testing.T) {
	e := newEditor(t, project).open("a.wgsl")
	for _, c := range []struct{ file, cursor, definitions, references string }{
		{"a.wgsl", "+ ‸LANES", "common.tmpl:2", "a.wgsl:20 a.wgsl:32 b.wgsl:5 common.tmpl:2"},
		{"a.wgsl", "sc‸ale(1.0", "common.tmpl:10", "a.wgsl:24 b.wgsl:6 common.tmpl:10"},
		{"a.wgsl", "LOAD(i‸ +", "a.wgsl:18 a.wgsl:20", "a.wgsl:18 a.wgsl:20 a.wgsl:23 a.wgsl:26 a.wgsl:33"},
		{"a.wgsl", "tint * f32(‸i)", "a.wgsl:18 a.wgsl:20", "a.wgsl:18 a.wgsl:20 a.wgsl:23 a.wgsl:26 a.wgsl:33"},
		{"a.wgsl", "; ‸i++", "a.wgsl:24", "a.wgsl:24 a.wgsl:24 a.wgsl:24 a.wgsl:24"},
		{"a.wgsl", "_ = ‸unseen", "a.wgsl:26", "a.wgsl:26 a.wgsl:27"},
		{"a.wgsl", "params.‸tint", "a.wgsl:7", "a.wgsl:7 a.wgsl:26"},
		{"a.wgsl", "other.‸offset", "a.wgsl:8", "a.wgsl:8 a.wgsl:23"},
		{"a.wgsl", "other.‸x", "a.wgsl:8", "a.wgsl:8 a.wgsl:23 a.wgsl:32 a.wgsl:33"},
		{"a.wgsl", "{ ‸offset: u32, tint", "a.wgsl:7", "a.wgsl:7 b.wgsl:3 common.tmpl:3"},
		{"a.wgsl", "const ‸size", "a.wgsl:11", "a.wgsl:11 a.wgsl:22"},
		{"a.wgsl", "array<‸ITEM", "common.tmpl:8 common.tmpl:6", "a.wgsl:9 common.tmpl:6 common.tmpl:8"},
		{"a.wgsl", "#ifdef ‸OP_ADD", "a.wgsl:1", "a.wgsl:17"},
		{"a.wgsl", "(‸SIZE)", "a.wgsl:4", "a.wgsl:4 a.wgsl:15"},
		{"a.wgsl", "//#exclude ‸op", "a.wgsl:1", "a.wgsl:1 a.wgsl:1 a.wgsl:5"},
		{"a.wgsl", "_ = ‸K", "a.wgsl:29", "a.wgsl:29 a.wgsl:30"},
		{"a.wgsl", `"com‸mon.tmpl"`, "common.tmpl:1", ""},
		{"a.wgsl", "// ‸i is", "", ""},
		{"common.tmpl", "src[‸at", "common.tmpl:3", "common.tmpl:3 common.tmpl:3"},
		{"common.tmpl", " ‸src[at", "a.wgsl:9", "a.wgsl:9 b.wgsl:5 common.tmpl:3"},
		{"common.tmpl", "params.‸count", "a.wgsl:7", "a.wgsl:7 common.tmpl:4"},
		{"common.tmpl", "#ifdef ‸WIDE", "a.wgsl:3", "a.wgsl:3 common.tmpl:5"},
		{"w/main.wesl", "‸size(c)", "w/shapes.wesl:3", "w/main.wesl:1 w/main.wesl:1 w/main.wesl:4 w/main.wesl:5 w/shapes.wesl:3"},
		{"w/main.wesl", "c.‸radius", "w/shapes.wesl:1", "w/main.wesl:4 w/shapes.wesl:1 w/shapes.wesl:3 w/shapes.wesl:4"},
		{"w/main.wesl", "return ‸shapes::", "w/shapes.wesl:1", "w/main.wesl:1 w/main.wesl:2 w/main.wesl:5 w/shapes.wesl:1"},
	} {
		var definitions, references []protocol.Location
		params := e.at(c.file, c.cursor)
		params["context"] = object{"includeDeclaration": true}
		if e.call("textDocument/definition", params, &definitions); e.places(definitions) != c.definitions {
			t.Errorf("%s is defined at %q, want %q", c.cursor, e.places(definitions), c.definitions)
		}
		if e.call("textDocument/references", params, &references); e.places(references) != c.references {
			t.Errorf("%s is used at %q, want %q", c.cursor, e.places(references), c.references)
		}
	}
}

func (e *editor) rename(params object, name string) (files, error) {
	var edit protocol.WorkspaceEdit
	params["newName"] = name
	err := e.try("textDocument/rename", params, &edit)
	renamed := maps.Clone(e.texts)
	for uri, edits := range edit.Changes {
		renamed[e.name(uri)] = e.applied(e.name(uri), edits)
	}
	return renamed, err
}

func TestRenamesThatAreRefused(t *testing.T) {
	e := newEditor(t, project).open("a.wgsl")
	for _, c := range []struct{ file, cursor, name, want string }{
		{"a.wgsl", "const ‸lane0", "first", "not spelt out at a.wgsl:22"},
		{"a.wgsl", "#ifdef ‸OP_ADD", "PLUS", "made by the pattern at a.wgsl:1"},
		{"a.wgsl", "‸f32(i)", "real", "not declared in these files"},
		{"a.wgsl", "let ‸item", "loop", "cannot be a name"},
		{"a.wgsl", "let ‸item", "other", "already in use in the same function"},
		{"a.wgsl", "let ‸item", "SIZE", "already in use as a macro"},
		{"a.wgsl", "‸tint:", "count", "already in use"},
		{"a.wgsl", "+ ‸LANES", "get_one", "already in use at b.wgsl:6"},
		{"w/main.wesl", "return ‸shapes::", "forms", "is a module"},
		{"w/shapes.wesl", "fn ‸area", "f", "already in use at main.wesl:3"},
	} {
		if _, err := e.rename(e.at(c.file, c.cursor), c.name); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("renaming %s to %s gives %v, want %q", c.cursor, c.name, err, c.want)
		}
	}
	e.replace("a.wgsl", "#endfor", "")
	if _, err := e.rename(e.at("a.wgsl", "let ‸item"), "value"); err == nil || !strings.Contains(err.Error(), "has no #endfor") {
		t.Errorf("renaming in a broken template gives %v", err)
	}
}

func TestRenamingAMemberSparesCodeThatOnlyOthersUse(t *testing.T) {
	const (
		ball   = "struct Ball { radius: f32 }\nfn f(b: Ball) -> f32 { return b.radius + one(); }\n"
		disc   = "struct Disc { radius: f32 }\n"
		one    = "fn one() -> f32 { return 1; }\n"
		area   = "fn area(d: Disc) -> f32 { return d.radius; }\n"
		module = "import package::lib::one;\n" + ball
	)
	for root, projects := range map[string][]files{
		"a.wesl": {
			{"a.wesl": module, "lib.wesl": one + disc + area},
			{"a.wesl": module, "lib.wgsl": one + disc + area},
			{"a.wesl": module, "lib.wesl": "import package::discs::Disc;\n" + one + area, "discs.wesl": disc},
		},
		"a.wgsl": {{
			"a.wgsl": ball + "#include \"lib.wgsl\"\n", "b.wgsl": disc + "#define DISCS\n#include \"lib.wgsl\"\n",
			"lib.wgsl": one + "#ifdef DISCS\n" + area + "#endif\n",
		}},
	} {
		for _, want := range projects {
			e := newEditor(t, want)
			want[root] = strings.ReplaceAll(want[root], "radius", "size")
			if got, err := e.rename(e.at(root, "‸radius"), "size"); err != nil || !maps.Equal(got, want) {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		}
	}

	e := newEditor(t, files{"a.wesl": "fn f(d: package::lib::Disc) { _ = d.radius; }\n", "lib.wgsl": disc + area})
	if got, err := e.rename(e.at("a.wesl", "‸radius"), "size"); err != nil || got["lib.wgsl"] != strings.ReplaceAll(disc+area, "radius", "size") {
		t.Errorf("an unused function of the same struct gives %q and %v", got, err)
	}
	e = newEditor(t, files{"a.wesl": module, "lib.wgsl": "import package::discs::Disc;\n" + one + area, "discs.wesl": disc})
	if _, err := e.rename(e.at("a.wesl", "‸radius"), "size"); err == nil || !strings.Contains(err.Error(), "cannot tell whose member radius is at lib.wgsl:3") {
		t.Errorf("a struct that is never linked gives %v", err)
	}
}

func TestRenamesHeedFlagsThatOnlyTheHostDefines(t *testing.T) {
	const structs = "struct S { ‸a: f32 }\nstruct T { a: f32 }\n"
	for marked, isRefused := range map[string]bool{
		"const b = 2;\nfn f() { let ‸a = 1;\n#ifdef X\n_ = b;\n#endif\n}\n":                                true,
		"#ifdef X\n#define M b\n#else\n#define M 1\n#endif\nconst b = 2;\nfn f() { let ‸a = 1; _ = M; }\n": true,
		"struct S { ‸a: f32,\n#ifdef X\nb: f32,\n#endif\n}\n":                                              true,
		"fn f() { let ‸a = 1; }\n#ifdef b\n#endif\n":                                                       true,
		"const ‸a = 1;\nfn f() {\n#ifndef X\nlet a = 2;\n#endif\n_ = a;\n}\n":                              false,
		"const ‸a = 1;\nfn f() {\n#ifdef X\n#else\nlet a = 2;\n#endif\n_ = a;\n}\n":                        false,
		structs + "#ifdef X\n#define U T\n#else\n#define U S\n#endif\nfn f(s: U) -> f32 { return s.a; }\n": false,
	} {
		text := strings.Replace(marked, "‸", "", 1)
		e := newEditor(t, files{"a.wgsl": text})
		got, err := e.rename(e.at("a.wgsl", marked), "b")
		if isRefused && (err == nil || !strings.Contains(err.Error(), "already in use")) || !isRefused && got["a.wgsl"] != regexp.MustCompile(`\ba\b`).ReplaceAllString(text, "b") {
			t.Errorf("%q gives %q and %v", marked, got["a.wgsl"], err)
		}
	}
}

func TestRenamingAnAlias(t *testing.T) {
	e := newEditor(t, project)
	renamed, err := e.rename(e.at("w/main.wesl", "‸size(c)"), "extent")
	if want := strings.ReplaceAll(project["w/main.wesl"], "size", "extent"); err != nil || renamed["w/main.wesl"] != want || renamed["w/shapes.wesl"] != project["w/shapes.wesl"] {
		t.Errorf("got %v and\n%s", err, renamed["w/main.wesl"])
	}
}

func TestHover(t *testing.T) {
	e := newEditor(t, project).open("a.wgsl")
	for _, c := range []struct{ file, cursor, want string }{
		{"a.wgsl", "+ ‸LANES", "```wgsl\n// The number of lanes.\nconst LANES: u32 = 32u\n```\n\nIn the variant `op=SUB T=f32 width=narrow`."},
		{"a.wgsl", "let ‸item", "let item: f32\n"},
		{"a.wgsl", "LOAD(‸i", "let i: u32\n"},
		{"a.wgsl", "_ = ‸unseen", "let unseen: vec3<f32>\n```\n\nNo declared variant takes this branch"},
		{"a.wgsl", "struct ‸Params", "struct Params { // size 32, align 16\n    offset: u32, // offset 0, size 4, then 12 of padding\n    tint: vec3<f32>, // offset 16, size 12\n"},
		{"a.wgsl", "params.‸tint", "Params.tint: vec3<f32> // offset 16, size 12"},
		{"a.wgsl", "‸src:", "@group(0) @binding(0) var<storage> src: array<f32> // stride 4, align 4"},
		{"a.wgsl", "‸scale(1.0", "fn scale(x: f32, by: f32) -> f32"},
		{"a.wgsl", "array<‸ITEM", "#define ITEM T\n// Here it expands to:\nf32\n```\n\n- `width=narrow`: `T`\n- `width=wide`: `vec4<T>`"},
		{"a.wgsl", "#ifdef ‸OP_ADD", "- `op=ADD`: defined\n- `op=SUB`: not defined"},
		{"a.wgsl", "= ‸LOAD", "src[i + other.offset + other.x + params.offset]"},
		{"a.wgsl", "_ = ‸K", "#for K in 0..2"},
		{"a.wgsl", "//#variant ‸op", "// chosen: ADD"},
		{"common.tmpl", "vec4<‸T>", "- `T=f32`: `f32`\n- `T=i32`: `i32`"},
		{"w/main.wesl", "‸size(c)", "// The area of a circle.\nfn size(c: Circle) -> f32\n```\n\nIn the variant `EXACT=true`."},
		{"w/main.wesl", "c.‸radius", "Circle.radius: f32 // offset 0"},
		{"w/main.wesl", "‸EXACT", "- `EXACT=true`: defined"},
	} {
		var hover struct{ Contents protocol.MarkupContent }
		if e.call("textDocument/hover", e.at(c.file, c.cursor), &hover); !strings.Contains(hover.Contents.Value, c.want) {
			t.Errorf("%s shows\n%s\nwant\n%s", c.cursor, hover.Contents.Value, c.want)
		}
	}
}

func TestHoverOverANameThatTheVariantLacks(t *testing.T) {
	e := newEditor(t, files{
		"a.wesl": "import package::b::{Mesh, tint, queue};\nfn f(m: Mesh) { _ = m.uv + queue; }\n",
		"b.wesl": "struct Mesh { id: u32, @if(UV) uv: f32 }\n// The work.\n@if(LATE) var<private> queue: f32;\nfn tint(\n  a: f32) { }\n",
		"c.wgsl": "const a = unknown;\n",
	})
	for _, c := range []struct{ file, cursor, want string }{
		{"a.wesl", "m.‸uv", "```wgsl\n@if(UV) uv: f32\n```\n\nAs written at `b.wesl:1`."},
		{"a.wesl", "+ ‸queue", "```wgsl\n// The work.\n@if(LATE) var<private> queue: f32;\n```\n\nAs written at `b.wesl:3`."},
		{"a.wesl", "‸tint", "```wgsl\nfn tint(\n  a: f32)\n```\n\nAs written at `b.wesl:4`."},
		{"a.wesl", "::‸b", ""},
		{"c.wgsl", "‸unknown", ""},
	} {
		var hover struct{ Contents protocol.MarkupContent }
		if e.call("textDocument/hover", e.at(c.file, c.cursor), &hover); hover.Contents.Value != c.want {
			t.Errorf("%s shows %q, want %q", c.cursor, hover.Contents.Value, c.want)
		}
	}
}

func TestAPastedNameLeadsToItsPaste(t *testing.T) {
	e := newEditor(t, files{"a.wgsl": "#for I in 0..2\nconst k##I = I;\n#endfor\nconst sum = k0 + k1;\n"})
	var found []protocol.Location
	if e.call("textDocument/definition", e.at("a.wgsl", "‸k1"), &found); e.places(found) != "a.wgsl:2" {
		t.Errorf("got %q", e.places(found))
	}
}

// typing opens a file of the project with some text typed before a piece of it, and returns the cursor in that text.
func typing(t *testing.T, file, piece, typed string) (*editor, object) {
	e := newEditor(t, project).open(file)
	start := e.find(file, piece)
	e.splice(file, start, start, strings.Replace(typed, "‸", "", 1))
	params := e.id(file)
	params["position"] = positionOf(e.texts[file], start+strings.Index(typed, "‸"))
	return e, params
}

func TestCompletion(t *testing.T) {
	for _, c := range []struct{ file, before, typed, offered, withheld string }{
		{"a.wgsl", "    let item", "    let v = params.‸\n", "offset tint count", "x main"},
		{"a.wgsl", "    let item", "    let v = params.tint.x‸;\n", "x z xyz rgb", "w"},
		{"a.wgsl", "    let item", "    _ = LOAD(other.‸);\n", "offset x", "tint"},
		{"a.wgsl", "    let item", "    _ = LOAD(other.‸\n", "offset x", "tint"},
		{"a.wgsl", "    let item", "    let v = params\n    v.‸\n", "offset tint", "x"},
		{"a.wgsl", "    let item", "    var v: Params\n    _ = max(v.tint.‸\n", "x rgb", "tint"},
		{"a.wgsl", "    let item", "    if true { let v = other v.‸\n", "offset x", "tint"},
		{"a.wgsl", "    let item", "    if (true) params.tint.‸ }\n", "x rgb", "tint"},
		{"a.wgsl", "    let item", "    var v: array<Other, 2>;\n    _ = 1 v[i + 1].‸\n", "offset x", "tint"},
		{"a.wgsl", "    let item", "    _ = 1 scale().other.‸\n", "", "offset x"},
		{"a.wgsl", "    let item", "    let v = o‸\n", "other i id params scale LOAD SIZE OP_SUB clamp vec4f return", "item unseen get_one"},
		{"a.wgsl", "    _ = unseen", "    _ = unseen.‸\n", "x", "offset"},
		{"a.wgsl", "    let item", "#ifdef ‸\n", "OP_ADD OP_SUB WIDE NEVER ITEM", "params"},
		{"a.wgsl", "    let item", "#if T == ‸\n", "f32 i32", "SIZE"},
		{"a.wgsl", "    let item", "#‸\n", "ifdef endfor include", "params"},
		{"a.wgsl", "#include", "//#exclude ‸\n", "op T width SIZE", "params"},
		{"a.wgsl", "#include", "//#exclude width == ‸\n", "narrow wide", "op"},
		{"a.wgsl", "#include", "//#‸\n", "variant derive", "op"},
		{"a.wgsl", "#include", "#include \"co‸\n", "common.tmpl w/", "a.wgsl"},
		{"a.wgsl", "@compute", "@‸\n", "compute must_use", "if"},
		{"a.wgsl", "global_inv", "‸", "local_invocation_index", "params"},
		{"a.wgsl", "i is the", "‸", "", "params"},
		{"common.tmpl", "return x", "_ = params.‸ ", "tint", "x"},
		{"w/main.wesl", "    return shapes", "    let v = c.‸\n", "radius", "x"},
		{"w/main.wesl", "    return shapes", "    let v = ‸\n", "c size Circle shapes area", "unused"},
		{"w/main.wesl", "    return shapes", "    let v = shapes::‸\n", "area unused Circle", "f"},
		{"w/main.wesl", "import", "import package::‸\n", "shapes", "main"},
		{"w/main.wesl", "import", "import package::shapes::{Circle, ‸\n", "unused", "f"},
		{"w/main.wesl", "    return shapes", "    @if(E‸) _ = 1;\n", "EXACT", "c"},
	} {
		e, params := typing(t, c.file, c.before, c.typed)
		var list struct{ Items []struct{ Label string } }
		e.call("textDocument/completion", params, &list)
		for label := range strings.FieldsSeq(c.offered + " " + c.withheld) {
			isOffered := slices.ContainsFunc(list.Items, func(item struct{ Label string }) bool { return item.Label == label })
			if isOffered != slices.Contains(strings.Fields(c.offered), label) {
				t.Errorf("%q: %s is offered: %v", c.typed, label, isOffered)
			}
		}
	}
}

func TestSignatures(t *testing.T) {
	for _, c := range []struct{ file, before, typed, want string }{
		{"a.wgsl", "    let item", "    _ = scale(min(1.0, 2.0), ‸\n", "scale(x: f32, by: f32) -> f32 at by: f32"},
		{"a.wgsl", "    let item", "    _ = scale(1.0, (2.0 + ‸\n", "scale(x: f32, by: f32) -> f32 at by: f32"},
		{"a.wgsl", "    let item", "    _ = LOAD(‸\n", "LOAD(at) at at"},
		{"a.wgsl", "    let item", "    _ = Other(1u, ‸);\n", "Other(offset: u32, x: u32) at x: u32"},
		{"a.wgsl", "    let item", "    _ = scale(\n#ifdef WIDE\n1.0,\n#else\n2.0,\n#endif\n‸\n", "scale(x: f32, by: f32) -> f32 at by: f32"},
		{"a.wgsl", "    let item", "    _ = scale(\n#ifdef WIDE\n1.0,\n#else\n2.0‸,\n#endif\n", "scale(x: f32, by: f32) -> f32 at x: f32"},
		{"a.wgsl", "    let item", "    _ = scale(\n#ifdef NEVER\n1.0, ‸\n#endif\n", "scale(x: f32, by: f32) -> f32 at by: f32"},
		{"a.wgsl", "    let item", "#define HALF(x) scale(x, ‸\n", "scale(x: f32, by: f32) -> f32 at by: f32"},
		{"a.wgsl", "    let item", "    _ = select(1, 2, ‸\n", "select(T, T, bool) -> T at bool"},
		{"a.wgsl", "    let item", "    _ = bitcast<vec2<u32>>(‸\n", "bitcast(U) -> T at U"},
		{"w/main.wesl", "    return shapes", "    _ = size(‸\n", "size(c: Circle) -> f32 at c: Circle"},
	} {
		e, params := typing(t, c.file, c.before, c.typed)
		var help protocol.SignatureHelp
		if e.call("textDocument/signatureHelp", params, &help); help.Signatures == nil {
			t.Errorf("%q has no signature", c.typed)
			continue
		}
		s := help.Signatures[*help.ActiveSignature]
		if got := fmt.Sprint(s.Label, " at ", s.Parameters[*help.ActiveParameter].Label); got != c.want {
			t.Errorf("%q gives %s, want %s", c.typed, got, c.want)
		}
	}
}

func TestSymbolsAndFolds(t *testing.T) {
	e := newEditor(t, files{"a.wgsl": `//#variant T f32 f16
// A comment.
#define N 4
struct S {
    a: T,
}
#ifdef A
fn f(x: u32) {
#else
fn f() {
#endif
    return;
}
#if N > 2
const big = 1;
#else
var<private> small: T;
#endif
`}, object{"capabilities": object{"textDocument": object{"documentSymbol": object{"hierarchicalDocumentSymbolSupport": true}}}})
	var symbols []protocol.DocumentSymbol
	e.call("textDocument/documentSymbol", e.id("a.wgsl"), &symbols)
	got := each(symbols, func(s protocol.DocumentSymbol) string {
		return fmt.Sprint(e.covered("a.wgsl", s.SelectionRange), s.Range.Start.Line+1, s.Range.End.Line+1, len(s.Children))
	})
	if want := "[T1 1 0 N3 3 0 S4 6 1 f8 13 0 big15 15 0 small17 17 0]"; fmt.Sprint(got) != want {
		t.Errorf("symbols: %v, want %s", got, want)
	}
	var folds []protocol.FoldingRange
	e.call("textDocument/foldingRange", e.id("a.wgsl"), &folds)
	got = each(folds, func(f protocol.FoldingRange) string { return fmt.Sprintf("%d-%d", f.StartLine+1, f.EndLine+1) })
	if want := "[1-2 4-5 7-8 8-12 9-10 14-15 16-17]"; fmt.Sprint(got) != want {
		t.Errorf("folds: %v, want %s", got, want)
	}
	var found []protocol.SymbolInformation
	if e.call("workspace/symbol", object{"query": "SML"}, &found); len(found) != 1 || found[0].Name != "small" {
		t.Errorf("the workspace has %v", found)
	}
}

func TestANameInTooManyBranchesIsNotRenamed(t *testing.T) {
	var branches strings.Builder
	for i := range 30 {
		fmt.Fprintf(&branches, "#ifdef F%d\nconst c%[1]d = G;\n#endif\n", i)
	}
	e := newEditor(t, files{"a.wgsl": "const G = 1;\n/*" + strings.Repeat("filler ", 200_000) + "*/\n" + branches.String()})
	if _, err := e.rename(e.at("a.wgsl", "‸G"), "H"); err == nil || !strings.Contains(err.Error(), "G is in too many branches of a.wgsl") {
		t.Errorf("got %v", err)
	}
}

func TestAMemberWhoseOperandOnlySomeVariantsDeclare(t *testing.T) {
	e := newEditor(t, files{"a.wesl": "struct A { n: u32 }\nstruct B { n: u32 }\n@if(ON) var<private> a: A;\nfn f() -> u32 { return a.n; }\n"})
	var references []protocol.Location
	if e.call("textDocument/references", e.at("a.wesl", "A { ‸n"), &references); e.places(references) != "a.wesl:4" {
		t.Errorf("got %q", e.places(references))
	}
}

func TestAMacroThatIsAValueOfItsAxisLeadsToTheAxis(t *testing.T) {
	e := newEditor(t, files{"a.wgsl": "\n//#variant alias (DEFAULT) INPLACE -> {alias}\n#ifdef INPLACE\n#endif\n"}).open("a.wgsl")
	var found []protocol.Location
	e.call("textDocument/definition", e.at("a.wgsl", "#ifdef ‸INPLACE"), &found)
	if len(found) != 1 || found[0].Range.Start.Line != 1 {
		t.Errorf("got %v, want the second line", found)
	}
}

func TestAFileWithTwoNamesIsNotRenamedByHalves(t *testing.T) {
	e := newEditor(t, files{"library/lib.wgsl": "fn half(x: f32) -> f32 { return x / 2; }\n", "app/a.wgsl": "#include \"common/lib.wgsl\"\nfn f() { _ = half(1); }\n"})
	if err := os.Symlink("../library", filepath.Join(e.dir, "app", "common")); err != nil {
		t.Skip("this system makes no links:", err)
	}
	if _, err := e.rename(e.at("library/lib.wgsl", "‸half"), "halve"); err == nil || !strings.Contains(err.Error(), "through a link") {
		t.Errorf("got %v", err)
	}
	if _, err := e.rename(e.at("library/lib.wgsl", "(‸x"), "y"); err != nil {
		t.Errorf("a parameter cannot be renamed: %v", err)
	}
}
