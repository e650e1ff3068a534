package inspect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/template"
)

func check(t *testing.T, c *Checker, name, text string) Coverage {
	t.Helper()
	parsed, err := template.Parse(name, text)
	if err != nil {
		t.Fatal(err)
	}
	selection, err := Select(parsed, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Check(t.Context(), selection); err != nil {
		t.Fatal(err)
	}
	return c.Coverage[0]
}

// countingChain has a branch for each of the first n combinations of 14 features.
func countingChain(n int) string {
	var text strings.Builder
	text.WriteString("@if(all) const x = 0;\n")
	for i := range n {
		var tests []string
		for bit := range 14 {
			tests = append(tests, fmt.Sprint([]string{"!f", "f"}[i>>bit&1], bit))
		}
		fmt.Fprintf(&text, "@elif(%s) const x = %d;\n", strings.Join(tests, " && "), i)
	}
	return text.String()
}

func TestEachBranchOfALongChainIsFound(t *testing.T) {
	if got := check(t, &Checker{Budget: -1}, "t.wesl", countingChain(600)); got.Branches != 601 || got.BranchesUndecided != 0 {
		t.Error(got)
	}
}

func TestSearchesForBranchesShareTheirWork(t *testing.T) {
	const work = 50_000
	for _, n := range []int{250, 1000} {
		got := check(t, &Checker{Budget: -1, searchWork: work}, "t.wesl", countingChain(n))
		if got.Branches*n > work || got.Branches+got.BranchesUndecided != n+1 || !strings.Contains(got.String(), " branches (") {
			t.Errorf("of %d branches: %v", n, got)
		}
	}
}

func TestACompleteCheckKnowsTheDeadBranchesThatNoSearchDecided(t *testing.T) {
	var text strings.Builder
	for i := range 14 {
		fmt.Fprintf(&text, "//#variant f%d 0 1\n", i)
	}
	text.WriteString("#if f0\n" + strings.Repeat("#elif f1\n", 100) + "#endif\n")
	c := Checker{Budget: 1 << 50, searchWork: 1}
	if got := check(t, &c, "t.wgsl", text.String()); !got.Complete || len(c.Findings()) != 99 {
		t.Errorf("%v, with %d findings", got, len(c.Findings()))
	}
}

func TestNotesOnAnUndeclaredName(t *testing.T) {
	for text, want := range map[string]string{
		// Only the notes that are shown are worked out, since each takes a walk along the chain.
		"@if(a) const x = 0;\n" + strings.Repeat("@elif(b) const x = 1;\n", 16_000) + "const y = x;": "[x is declared at t.wesl:1 only under @if(a) " +
			"x is declared at t.wesl:2 only under @elif(b) x is declared at t.wesl:3 only under @elif(b)]",
		"@if(a) import constants::{w, // so; far\n x};\nconst y = x;":  "[x is imported at t.wesl:2 only under @if(a)]",
		"@if(a) import constants::w\nas x;\nconst y = x;":              "[x is imported at t.wesl:2 only under @if(a)]",
		"@if(a) import constants::x /* old */ as z;\nconst y = x + z;": "[WESL has no macros: write constants::x for the value of x]",
	} {
		var c Checker
		check(t, &c, "t.wesl", text+"\n//#param w 1\n//#param x 1\n")
		got := "no error"
		for _, f := range c.Findings() {
			if f.Subject == "x" {
				got = fmt.Sprint(f.Notes)
			}
		}
		if got != want {
			t.Errorf("%.60q: got %s", text, got)
		}
	}
}
