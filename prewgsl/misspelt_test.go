package prewgsl_test

import "testing"

//nolint:misspell // The misspellings are the input.
func TestMisspeltBranchInDeadCode(t *testing.T) {
	for written, meant := range map[string]string{
		"#elf OP == 2": "#elif", "#eilf 1": "#elif", "#lif 1": "#if", "#ELIF 1": "#elif", "#else_if 1": "#elif", "#elsf(1)": "#el",
		"#elif1": "#elif", "#elifdefined(A)": "#elif", "#esleif 1": "#elif", "#eseif 1": "#elif", "#el if 1": "#elif", "# elff 1": "#elif",
		"#esle": "#else", "#els": "#else", "#Else": "#else", "#eles": "#else", "#elsee": "#else", "#ese": "#else", "#lese": "#else",
		"#eslee": "#else", "#otherwise": "#else", "#elseifdef A": "#elif defined(NAME)", "#elifndef A": "#elif !defined(NAME)",
		"#endfi\n#ifdf B": "#endif",
	} {
		for _, before := range []string{"#if 0\n\n", "#if 1\n#elif 1\n", "#if 1\n#else\n", "#if 1\n\n"} {
			_, err := only(before + written + "\nb\n#endif\n").expand("")
			requireError(t, err, ":3:1: error: unknown directive", " "+meant)
		}
	}
}

func TestMisspellingIsBlamedForUnpairedDirectives(t *testing.T) {
	for text, meant := range map[string]string{
		"#if 0\n#endfi\n":                 "#endif?",
		"#if 0\n#end\n":                   "write #endif",
		"\n#ifdf A\n#else\n#endif\n":      "#ifdef?",
		"#for I in 0..2\n#endfro\n":       "#endfor?",
		"#if 0\n#fi 1\n#else\n#else\n":    "write #endif",
		"#if 0\n#IF 1\n#endif\n#endif\nx": "#if?",
	} {
		_, err := only(text).expand("")
		requireError(t, err, ":2:1: error: unknown directive", meant)
	}
}

func TestDeadCodeSkipsOtherUnknownDirectives(t *testing.T) {
	const text = "#if 0\n#import a\n#version 450\n#extension b\n#line 1\n#defnie A\n#eror\n#use c\n#endif\nx\n"
	if got := must(only(text).expand("")).Text; got != "x\n" {
		t.Errorf("got %q", got)
	}
}

func TestMisspeltDeclaration(t *testing.T) {
	for line, meant := range map[string]string{
		"//#derve op == A -> FAST": "derive", "//#exlude op != A": "exclude", "//#variants op A B -> OP_{op}": "variant",
		"//#Variant width 2 4": "variant", "//#parma WG 64": "param", "//#parameter WG 64": "param",
	} {
		_, err := only(line).expand("")
		requireError(t, err, ":1:1: error: unknown declaration", "did you mean //#"+meant+"?")
	}
	for _, comment := range []string{"//#params are below", "// #derive A == 1 -> B", "//#define A 1", "//#todo a -> b", "//#"} {
		requireCode(t, only(comment), comment)
	}
}
