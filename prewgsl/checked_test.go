package prewgsl_test

import (
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/prewgsl"
)

func expandInFunction(lines string, defines ...string) (string, error) {
	t, err := prewgsl.Parse("t.wgsl", "#define N 4u\nfn f(x: u32) {\n"+lines+"\n}\n")
	if err != nil {
		return "", err
	}
	v, err := t.Variant("", defines...)
	if err != nil {
		return "", err
	}
	src, err := t.Rewrite(v, prewgsl.Form{})
	if err != nil {
		return "", err
	}
	_, err = t.Reflect(v)
	return src.Text, err
}

func TestAssertAndPrintVanishOutsideCheckedMode(t *testing.T) {
	const lines = "#assert x < N // why\n#print \"/* \\\" // {} {{}}\", /* the value */ array<u32, 2>(x, \\\n N)[1]"
	if code, err := expandInFunction(lines); err != nil || code != "fn f(x: u32) {\n}\n" {
		t.Errorf("got %q, %v", code, err)
	}
	if code, err := expandInFunction(lines, "DEVICE_CHECKED"); err != nil || !strings.Contains(code, "x < 4u") || !strings.Contains(code, "4u)[1]") {
		t.Errorf("in checked mode, got %q, %v", code, err)
	}
}

func TestMalformedAssertAndPrint(t *testing.T) {
	for line, want := range map[string]string{
		`#assert`:             "needs a condition",
		`#assert x > 0u;`:     `3:15: error: unexpected ";"`,
		`#assert x > 0u, x`:   "takes one condition",
		`#assert (x > 0u`:     "brackets",
		`#print x`:            "format in double quotes",
		`#print "open`:        "format in double quotes",
		`#print "{x}"`:        "lone brace",
		`#print "{} {}", x`:   "has 2 {}, and 1 value to show",
		`#print "{}" x`:       "a comma comes before",
		`#print "{}", x,`:     "expected an expression",
		`#prnt "{}", x`:       "did you mean #print?",
		`#print "{}", x } fn`: `unexpected "}"`,
	} {
		if _, err := expandInFunction(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
