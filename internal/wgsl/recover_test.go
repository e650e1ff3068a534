package wgsl_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

func errorsIn(source string) wgsl.Errors {
	_, err := wgsl.Parse(source)
	errs, _ := errors.AsType[wgsl.Errors](err)
	return errs
}

func TestEachMistakeIsReportedOnce(t *testing.T) {
	// Each ^ marks where an error points.
	for _, marked := range []string{
		"fn f() { let a = ^; }\nfn g() -> u32 { return 1u^ }",
		"fn f() { let a = 1 + ^; let b: bool = a; let c: bool = ^1; }",
		"fn f() {\n  let a = 1^\n  let b: bool = ^1;\n}",
		"fn f(v: vec2f) -> f32 {\n  let a = v.\n  ^let b: bool = ^v;\n  return a;\n}",
		"fn f() -> f32 {\n  ^float x = 1.0;\n  ^retrun x;\n}",
		"fn f(a ^u32, b: u32) -> u32 { return a + b + ^c; }\nfn g() { let x = f(1, 2) + 1; }",
		"struct S { a: u32^; b: u32^\n c: ^, d: ^nothing }\nfn f(s: S) { _ = s.a + s.b + s.c; _ = S(1, 2, 3, 4); }",
		"struct S ^{ a: u32,\nfn f(s: S) -> bool { _ = s.a; return ^1; }",
		"fn f(a: bool) {\n  if a ^{\n    return;\n  let b = 1;\n}\nconst c = 1;\nfn g() -> bool { return ^c; }",
		"fn f(a: bool) {\n  if a\n    ^return;\n  }\n  let b: u32 = ^a;\n}",
		"fn f(a: bool) {\n  if (a) ^return; else { let b: u32 = ^a; }\n}",
		"fn f(a: bool) {\n  if a {\n  }\n  ^}\n  let b: u32 = ^a;\n}",
		"fn f() {\n  for (var i = 0^, i < 4; i++) { if i > 1 { break; } let b: bool = ^1; }\n}",
		"fn f() {\n  fro (^var i = 0; i < 4; i++) { break; }\n  let b: bool = ^1;\n}",
		"fn f() {\n  let a = array<u32, 2>^{1, 2};\n  let b: bool = ^1;\n}",
		"fn f() {\n  ^fn g() { return; }\n  let b: bool = ^1;\n}",
		"fn f(a: u32) { switch a { case 1 ^2 { ^a = 1; } ^dflt {} } }",
		"@compute @workgroup_size(64\n^fn main(@builtin(local_invocation_index) i: u32) { let b: bool = ^1; }",
		"@group(0) @binding(0) var^<storage, read_write a: array<u32>;\nfn f() { a[0] = ^b; }",
		"^@if(A) const a = 1;\n@else const a = 2;\n@if(B) fn f() {\n  @if(A) let x = a;\n  @elif(B) { }\n  let b: bool = ^1;\n}",
		"^enabel f16;\nconst a = 1h;",
		"const a = 1h;\n^enable f16;\n^let b = 2;\nconst c = b;",
		"const ^filter = 1;\nconst b = filter + filter;\nconst c = 1 ^$ 2;\nconst d = 1 ^? 2 : 3;",
		"const a = b;\n^/* const b = 1;\nfn f() {",
		"^@workgroup_size @compute fn f(^@builtin i: u32) { let b: bool = ^1; }",
		"fn f() { let a = ^; }\n@compute @workgroup_size(8) fn g(@builtin(local_invocation_index) i: u32) { if i > 0 { ^workgroupBarrier(); } }",
	} {
		source, got := strings.ReplaceAll(marked, "^", ""), ""
		errs, end := errorsIn(source), 0
		for _, e := range errs {
			got, end = got+source[end:e.Offset]+"^", e.Offset
		}
		if got += source[end:]; got != marked {
			t.Errorf("got\n%s\nwant\n%s\n%v", got, marked, errs)
		}
	}
}

func TestHalfTypedTextIsUnderstood(t *testing.T) {
	const head = "struct S { a: u32 }\nfn g(s: S, n: u32) {}\nfn f(p: S) {\n  var foo: S;\n  "
	// The cursor is at the ^. Each case gives the kind of node around it and the type of one of its children.
	for marked, want := range map[string]string{
		"foo.^\n}":                       "MemberExpr S",
		"foo.^":                          "MemberExpr S",
		"let x = foo.^\n  let y = 1;\n}": "MemberExpr S",
		"let x = 1 + max(foo.^, 2);\n}":  "MemberExpr S",
		"if foo.^ {}\n}":                 "MemberExpr S",
		"for (var i = 0; i < p.^\n}":     "MemberExpr S",
		"return foo.^\n}":                "MemberExpr S",
		"g(foo, ^\n}":                    "CallExpr S",
		"g(foo, ^":                       "CallExpr S",
	} {
		before, after, _ := strings.Cut(head+marked, "^")
		file, _ := syntax.Parse(before + after)
		m, _ := wgsl.Check(file)
		got := ""
		for _, n := range m.Path(len(before)) {
			if n.Kind == syntax.MemberExpr {
				got = fmt.Sprint(n.Kind, " ", m.TypeOf(n.First))
			} else if n.Kind == syntax.CallExpr && m.FunctionOf(n) != nil {
				got = fmt.Sprint(n.Kind, " ", m.TypeOf(n.Second()))
			}
		}
		var names []string
		for _, s := range m.InScope(len(before)) {
			names = append(names, s.Name.Text)
		}
		if got != want || !slices.Contains(names, "foo") || !slices.Contains(names, "p") {
			t.Errorf("%q: got %q, with %v in scope", marked, got, names)
		}
	}
}

// slips yields the samples with one token left out, doubled or replaced, or with the rest of a line left out.
// lost is the text from the slip to the end of its line, as it was.
func slips(t *testing.T, yield func(source string, at int, lost string)) {
	g := newGenerator(1)
	for _, name := range wgsltest.Samples {
		source := readSample(t, name)
		tokens, _, _ := syntax.Scan(source)
		for _, token := range tokens {
			if !g.oneIn(3) {
				continue
			}
			before, word, after := source[:token.Start], source[token.Start:token.End], source[token.End:]
			rest, nextLines, _ := strings.Cut(after, "\n")
			other := g.pick("{", "}", "(", ")", ";", ",", ".", "@", "<", "=", "#", "x", "1", "fn", "let", "if", "else", "case")
			yield(before+g.pick(" "+after, " "+after, word+" "+word+after, " "+other+" "+after, "\n"+nextLines), len(before), word+rest)
		}
	}
}

func TestOneSlipSeldomGivesTwoErrors(t *testing.T) {
	broken, cascades := 0, 0
	slips(t, func(source string, at int, lost string) {
		if _, err := syntax.Parse(source); err == nil {
			return
		}
		broken++
		// A name whose declaration was lost is truly undeclared.
		errs := slices.DeleteFunc(errorsIn(source), func(e *wgsl.Error) bool { return e.Undeclared != "" && strings.Contains(lost, e.Undeclared) })
		if len(errs) > 1 {
			cascades++
			t.Logf("%q gives %.110q", source[max(at-25, 0):at]+"^"+source[at:min(at+20, len(source))], errs.Error())
		}
	})
	if broken < 500 || cascades > broken/50 {
		t.Errorf("%d of %d slips give more than one error", cascades, broken)
	}
}

// checkShape parses and checks broken text as an editor would, and tests that each node lies within its parent.
func checkShape(t *testing.T, source string, cursor int) {
	t.Helper()
	weslFile, _ := syntax.ParseWESL(source)
	file, _ := syntax.Parse(source)
	for _, root := range []*syntax.Node{file.Root, weslFile.Root} {
		root.Walk(func(n *syntax.Node) bool {
			end := n.Start
			for child := range n.Children() {
				if child.Start < end || child.End < child.Start || child.End > n.End {
					t.Fatalf("the %s at %v is misplaced in the %s at %v of\n%s", child.Kind, child.Span, n.Kind, n.Span, source)
				}
				end = child.End
			}
			return true
		})
	}
	m, _ := wgsl.Check(file)
	m.InScope(cursor)
}

func TestBrokenTreesKeepTheirShape(t *testing.T) {
	slips(t, func(source string, at int, _ string) {
		checkShape(t, source, at)
		checkShape(t, source[:at], at)
	})
}

func TestAnyTokensSurvive(t *testing.T) {
	words := strings.Fields(`{ { } } ( ) [ ] ; ; , . : :: @ < > = + -- && -> _ # a a b 1 u32 vec2 array fn let var const struct alias override
		if else switch case default loop for while continuing break continue return enable diagnostic import compute builtin location`)
	for seed := range 3000 {
		g, source := newGenerator(seed), ""
		if g.oneIn(2) {
			source = "@compute @workgroup_size(1) fn f(a: u32) { workgroupBarrier(); "
		}
		for range 1 + g.IntN(30) {
			source += g.pick(words...) + g.pick(" ", " ", " ", "\n", "\n  ")
		}
		checkShape(t, source, len(source))
	}
}

func TestErrorsAreLimited(t *testing.T) {
	for _, line := range []string{"const a = ;\n", "fn f() {\n  let = 1;\n", "struct S { 1 }\n"} {
		if errs := errorsIn(strings.Repeat(line, 20000)); len(errs) != syntax.MaxErrors {
			t.Errorf("%q: got %d errors", line, len(errs))
		}
	}
}
