package lsp

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
)

const binary = `//#variant op ADD SUB -> OP_{op}
//#variant T f32 u32
fn apply(a: T, b: T) -> T {
#ifdef OP_ADD
    return a + b;
#else
    return a - b;
#endif
}
`

var dims = object{"capabilities": object{
	"textDocument": object{"publishDiagnostics": object{"tagSupport": object{"valueSet": []int{1}}}},
	"window":       object{"showDocument": object{"support": true}},
}}

func TestUnsavedTextIsCheckedInEveryVariant(t *testing.T) {
	e := newEditor(t, files{"a b%.wgsl": binary}).open("a b%.wgsl")
	e.expect("a b%.wgsl")
	e.replace("a b%.wgsl", "a - b", "/* 🙂é */ a + -b")
	e.expect("a b%.wgsl", "7 error `-b` the operator - doesn't take u32\nvariant: op=SUB T=u32 (1 of 4)")
	e.replace("a b%.wgsl", "-b", "b")
	e.expect("a b%.wgsl")
	e.replace("a b%.wgsl", "#endif", "")
	e.expect("a b%.wgsl", "4 error `#ifdef OP_ADD` this #ifdef has no #endif")
	e.notify("textDocument/didClose", e.id("a b%.wgsl"))
	delete(e.versions, "a b%.wgsl")
	e.expect("a b%.wgsl")
}

func TestAnIncludeIsCheckedAsItIsUsed(t *testing.T) {
	e := newEditor(t, files{
		"lib/twice.tmpl": "fn twice(x: T) -> T {\n#ifdef NEGATE\n    return -x;\n#else\n    return x + x;\n#endif\n}\n",
		"a.wgsl":         "//#variant T f32 u32\n#define NEGATE\n#include \"twice.tmpl\"\n",
		"deep/b.wgsl":    "#define T f32\n#include \"twice.tmpl\"\n",
	}, object{"initializationOptions": object{"includeDirs": []string{"lib"}}}).open("lib/twice.tmpl")
	d := e.expect("lib/twice.tmpl", "3 error `-x` the operator - doesn't take u32\nvariant of a.wgsl: T=u32 (1 of 2)")
	if related := d[0].RelatedInformation; len(related) != 1 || related[0].Location.URI != e.uri("a.wgsl") {
		t.Errorf("related: %v", related)
	}
	e.open("a.wgsl").expect("a.wgsl", "3 error `#include \"twice.tmpl\"` in twice.tmpl:3:12: the operator")
	e.replace("lib/twice.tmpl", "-x", "x")
	e.expect("a.wgsl")
	e.expect("lib/twice.tmpl")
}

func TestFilesThatChangeOnTheDisk(t *testing.T) {
	e := newEditor(t, files{"a.wgsl": "#include \"b.wgsl\"\nconst y: T = x;\n"}).open("a.wgsl")
	e.expect("a.wgsl", "1 error `#include \"b.wgsl\"` cannot find include")
	changed := func(name, text string) {
		e.save(name, text)
		e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri(name), "type": 1}}})
	}
	changed("b.wgsl", "\ufeffconst x = 1;\r\n")
	e.expect("a.wgsl", "2 error `T` undeclared name T")
	changed("a.wgsl.variants", "//#variant T i32 (f32) (u32)\n")
	e.expect("a.wgsl.variants", "1 error `(` axis T already has the default f32")
	e.open("a.wgsl.variants").replace("a.wgsl.variants", "(f32) (u32)", "f32")
	e.expect("a.wgsl.variants")
	e.expect("a.wgsl")
}

func TestSettingsAndBuffersWithNoFile(t *testing.T) {
	e := newEditor(t, nil)
	e.texts["untitled:One"] = "const n = SIZE;"
	e.open("untitled:One").expect("untitled:One", "1 error `SIZE` undeclared name SIZE")
	e.notify("workspace/didChangeConfiguration", object{"settings": object{"prewgsl": object{"defines": []string{"SIZE=4"}}}})
	e.expect("untitled:One")
}

func TestRelatedPlaces(t *testing.T) {
	e := newEditor(t, files{"a.wgsl": "@compute @workgroup_size(64)\nfn main(@builtin(local_invocation_index) lane: u32) {\n    if lane < 16u { workgroupBarrier(); }\n}\n"})
	if d := e.open("a.wgsl").expect("a.wgsl", "3 error `workgroupBarrier"); len(d[0].RelatedInformation) == 0 {
		t.Error("the branch is not shown")
	} else if !strings.Contains(d[0].Message, "\nnote: a.wgsl:3: ") {
		t.Errorf("an editor that shows no related places gets only %q", d[0].Message)
	}
}

func TestWESLDiagnostics(t *testing.T) {
	e := newEditor(t, files{
		"main.wesl": "import package::util::half;\nfn f() -> f32 { return half(2.0); }\n",
		"util.wesl": "fn half(x: f32) -> f32 {\n    @if(FAST) return x * 0.5;\n    @else return x / 2u;\n}\n",
	}, dims).open("util.wesl")
	e.expect("util.wesl", "3 error `x / 2u` the operator / doesn't take f32 and u32\nvariant of main.wesl: FAST=false (1 of 2)\nvariant: FAST=false (1 of 2)", "2 hint `return x * 0.5;` inactive")
	e.open("main.wesl").replace("main.wesl", "fn f() -> f32 { return half(2.0); }", "const a = ;\nconst b = ;")
	e.expect("main.wesl", "2 error `;`", "3 error `;`")
}

func TestAModuleTakesConstantsFromItsImporters(t *testing.T) {
	e := newEditor(t, files{
		"main.wesl":  "//#param N 4\nconst twice = 2 * package::sizes::size;\n",
		"sizes.wesl": "const size: u32 = constants::N + constants::M;\n",
	}, object{"initializationOptions": object{"defines": []string{"M=1"}}}).open("sizes.wesl")
	e.expect("sizes.wesl")
	e.replace("sizes.wesl", "u32", "bool")
	if d := e.expect("sizes.wesl", "1 error `constants::N + constants"); strings.Contains(d[0].Message, "M=1") {
		t.Errorf("the settings are in the message %q", d[0].Message)
	}
	e.open("main.wesl").replace("main.wesl", "//#param N 4", "")
	e.expect("sizes.wesl", "1 error `constants` constants::N has no value")
}

func TestChoosingAVariant(t *testing.T) {
	e := newEditor(t, files{"a.wgsl": binary}, dims).open("a.wgsl")
	d := e.expect("a.wgsl", "7 hint `return a - b;` inactive in op=ADD T=f32")
	if !slices.Equal(d[0].Tags, []protocol.DiagnosticTag{protocol.DiagnosticTagUnnecessary}) {
		t.Errorf("tags: %v", d[0].Tags)
	}
	var actions []protocol.CodeAction
	e.call("textDocument/codeAction", e.id("a.wgsl"), &actions)
	i := slices.IndexFunc(actions, func(a protocol.CodeAction) bool { return a.Title == "Switch to op=SUB" })
	var chosen variants
	e.command(actions[i].Command.Command, &chosen, actions[i].Command.Arguments...)
	if got := fmt.Sprint(chosen.Axes); got != "[{op [ADD SUB] SUB} {T [f32 u32] f32}]" {
		t.Error(got)
	}
	e.expect("a.wgsl", "5 hint `return a + b;` inactive in op=SUB T=f32")

	err := e.try("workspace/executeCommand", object{"command": chooseVariant, "arguments": []string{e.uri("a.wgsl"), "op=MUL"}}, nil)
	if err == nil || !strings.Contains(err.Error(), `has no value "MUL"`) {
		t.Errorf("a wrong spec gives %v", err)
	}
	var code string
	e.command(expand, &code, e.uri("a.wgsl"))
	e.command(showExpansion, nil, e.uri("a.wgsl"))
	path, _ := document.PathOf(<-e.shown)
	if saved, _ := os.ReadFile(path); code != "fn apply(a: f32, b: f32) -> f32 {\n    return a - b;\n}\n" || string(saved) != code {
		t.Errorf("the expansion is %q, and its file has %q", code, saved)
	}
	// A choice that an edit has made meaningless gives way to the default.
	e.replace("a.wgsl", "ADD SUB", "ADD DIV")
	e.expect("a.wgsl", "7 hint `return a - b;` inactive in op=ADD T=f32")
}

func manyFlags(n int) (text string) {
	for i := range n {
		text += fmt.Sprintf("//#variant f%d (off) on -> F%[1]d\n#ifdef F%[1]d\nconst c%[1]d = %[1]d;\n#endif\n", i)
	}
	return text
}

func TestOtherVariantsErrorsDoNotBlink(t *testing.T) {
	e := newEditor(t, files{"a.wgsl": manyFlags(7) + "#if defined(F2) && defined(F5)\nconst bad = nothing;\n#endif\n"}).open("a.wgsl")
	e.expect("a.wgsl", "30 error `nothing` undeclared name nothing\nvariant: f2=on f5=on (32 of 128)")
	e.splice("a.wgsl", 0, 0, "const worse = missing;\n")
	e.expect("a.wgsl", "1 error `missing` undeclared name missing\nvariant: all 128", "31 error `nothing`")
	e.mu.Lock()
	defer e.mu.Unlock()
	early := e.history[len(e.history)-2].Diagnostics
	if len(early) != 2 || !strings.Contains(early[0].Message, "variant: f0=off") || early[1].Range.Start.Line != 30 {
		t.Errorf("the report on the chosen variant was %+v", early)
	}
}

func TestFormatting(t *testing.T) {
	for before, after := range map[string]string{
		"// é🙂\r\nconst  a=1;\r\nconst b = 2;\r\nfn f(){}": "// é🙂\r\nconst a = 1;\r\nconst b = 2;\r\nfn f() {}\r\n",
		"#if A\nconst  a=1;\n":                             "#if A\nconst  a=1;\n",
	} {
		e := newEditor(t, files{"a.wgsl": before}).open("a.wgsl")
		var edits []protocol.TextEdit
		if e.call("textDocument/formatting", e.id("a.wgsl"), &edits); e.applied("a.wgsl", edits) != after {
			t.Errorf("got %q, want %q", e.applied("a.wgsl", edits), after)
		}
	}
}

func TestPositionEncodings(t *testing.T) {
	for offer, want := range map[string]string{"": "utf-16 25", "utf-8 utf-16": "utf-8 31", "ebcdic utf-32": "utf-32 24", "utf-16 utf-8": "utf-16 25"} {
		e := newEditor(t, files{"a.wgsl": "\ufeff/* 🙂é */ const\u00a0abcd = b;"}, object{"capabilities": object{"general": object{"positionEncodings": strings.Fields(offer)}}})
		all, _ := e.open("a.wgsl").await("a.wgsl", func(all []protocol.Diagnostic) bool { return len(all) == 1 })
		if got := fmt.Sprint(e.hello.Capabilities["positionEncoding"], " ", all[0].Range.End.Character); got != want {
			t.Errorf("offering %q gives %s, want %s", offer, got, want)
		}
	}
}

func TestBadRequests(t *testing.T) {
	e := newEditor(t, nil)
	for method, want := range map[string]string{"no/such": "-32601", "initialize": "-32600", "textDocument/formatting": "-32602"} {
		if err := e.try(method, []int{1}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want the code %s", method, err, want)
		}
	}
	if err := e.try("textDocument/formatting", e.id("none.wgsl"), nil); err == nil || !strings.Contains(err.Error(), "is not open") {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestAProblemOfTheDefaultVariantOffersToShowIt(t *testing.T) {
	e := newEditor(t, files{"a.wesl": "@if(A) const x = 1;\nconst y = x;\n"}).open("a.wesl")
	e.command(chooseVariant, nil, e.uri("a.wesl"), "A=true")
	params := e.id("a.wesl")
	params["context"] = object{"diagnostics": e.expect("a.wesl", "2 error `x` undeclared name x\nvariant: A=false (1 of 2)"), "only": []string{"quickfix"}}
	var actions []protocol.CodeAction
	if e.call("textDocument/codeAction", params, &actions); len(actions) != 1 || actions[0].Title != "Show the default variant, which has this problem" {
		t.Fatalf("got %v", actions)
	}
	var now variants
	if e.command(actions[0].Command.Command, &now, actions[0].Command.Arguments...); now.Axes[0].Chosen != "false" {
		t.Errorf("the action chooses %v", now)
	}
}
