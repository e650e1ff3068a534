package syntax_test

import (
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// outline writes a tree as Kind(children), with the names of words and attributes.
func outline(n *syntax.Node) string {
	text := n.Kind.String()
	if n.Name != nil && n.Kind != syntax.Directive {
		text = n.Name.Text
	}
	var children []string
	for child := range n.Children() {
		children = append(children, outline(child))
	}
	if children == nil {
		return text
	}
	return text + "(" + strings.Join(children, " ") + ")"
}

func TestWESLTrees(t *testing.T) {
	for source, want := range map[string]string{
		"@if(a) { alias b = c; @if(d) {} }":            "Group(if(a) AliasDecl(b c) Group(if(d)))",
		"const a = 1lu;":                               "ValueDecl(a LiteralExpr)",
		"import a;":                                    "Import(ImportPath(a))",
		"import super::super :: std::b as c;":          "Import(ImportPath(super super std b c))",
		"import package::{a::{b}, c,};":                "Import(ImportPath(package ImportList(ImportPath(a ImportList(ImportPath(b))) ImportPath(c))))",
		"@if((a)) import {b}; @else enable f16;":       "Import(if(ParenExpr(a)) ImportList(ImportPath(b))) Directive(else f16)",
		"alias a = array<b::c<u32>, package::n>;":      "AliasDecl(a array(PathExpr(b c(u32)) PathExpr(package n)))",
		"fn f() { @if(a) m::g(); @else (x)++; }":       "FunctionDecl(f Block(CallStmt(if(a) CallExpr(PathExpr(m g))) IncrementStmt(else ParenExpr(x))))",
		"fn f() { switch x { @elif(a) default {} } }":  "FunctionDecl(f Block(SwitchStmt(x CaseClause(elif(a) default Block))))",
		"fn f() { for (@if(a) i = 0;; @if(a) i++) {}}": "FunctionDecl(f Block(ForStmt(AssignStmt(if(a) i LiteralExpr) Empty IncrementStmt(if(a) i) Block)))",
	} {
		file, err := syntax.ParseWESL(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := outline(file.Root); got != "Module("+want+")" {
			t.Errorf("%s: got %s", source, got)
		}
		if _, err := syntax.Parse(source); err == nil {
			t.Errorf("%s: it passed as WGSL", source)
		}
	}
}

func TestWESLErrors(t *testing.T) {
	for source, want := range map[string]string{
		"import":                                   "expected a name",
		"{ const a = 1; }":                         "expected a declaration",
		"@if(a) { const a = 1;":                    "never closed",
		"import a":                                 "expected ';'",
		"import super;":                            "expected '::'",
		"import a::{};":                            "expected a name",
		"import {{a}};":                            "expected a name",
		"import {a} as b;":                         "expected ';'",
		"import a::super::b;":                      "super can only start a path",
		"import super::package::b;":                "package can only start a path",
		"import a::as::b;":                         "as is a reserved word",
		"const a = 1; import b;":                   "import must come before",
		"const a = b::;":                           "expected a name",
		"const a = package::":                      "expected a name",
		"import a::*;":                             "no import of *",
		"import \"a.wesl\";":                       "is written as in",
		"import { f } from a;":                     "is written as in",
		"import ./a;":                              "is written as in",
		"use a::b;":                                "is written as in",
		"@if a const b = 1;":                       "in parentheses",
		"@ifdef(a) const b = 1;":                   "no @ifdef",
		"@if(a) const b = 1; @endif":               "no @endif",
		"@else if(a) const b = 1;":                 "write @elif",
		"fn f() { @else @if(a) return; }":          "write @elif",
		"const a = @if(b) 1;":                      "an expression can't have a condition",
		"fn f() { m.g(); }":                        "write :: after",
		"@if(a":                                    "expected ')'",
		"#include \"a.wgsl\"":                      "can't hold # directives",
		"fn f() -> @if(a) u32 {}":                  "a function's result can't be left out",
		"fn f() @if(a) {}":                         "a body can't be left out",
		"fn f() { switch a @if(b) { default {} }}": "a body can't be left out",
		"fn f() { @id(1) return; }":                "attributes other than @if",
		"import " + strings.Repeat("a::{", 300):    "nested more than",
	} {
		if _, err := syntax.ParseWESL(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v", source, err)
		}
	}
}
