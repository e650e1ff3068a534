package wgsl

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// survive checks what must hold for any text: no panic, and whatever is made from a valid shader is valid.
func survive(t *testing.T, source string) (isValid bool) {
	m, err := Parse(source)
	if err != nil {
		for _, fault := range faultsOf(t, err) {
			if fault.Offset < 0 || fault.Offset > len(source) || fault.Message == "" {
				t.Fatalf("got %+v from\n%s", fault, source)
			}
		}
		return false
	}
	made := []*Lowered{m.Prune(), m.Minify()}
	for _, target := range []Target{{Lacks: Lowerable}, {Lacks: everything, WorkgroupMemory: 1, TableGroup: 1000, TableBytes: 1 << 16}, {Lacks: everything &^ Float16}} {
		lowered, err := m.Lower(target)
		if err == nil {
			made = append(made, lowered)
		} else if m.Features()&Overrides == 0 && !expectedRefusal.MatchString(err.Error()) {
			t.Fatalf("lacking %s: %v, from\n%s", target.Lacks, err, source)
		}
	}
	for _, lowered := range made {
		if _, faults := build(&Module{src: lowered.Text, isLowered: true}); faults != nil && m.has&unmodelledUse == 0 {
			t.Fatalf("%v at %.60q in\n%s\nfrom\n%s", faults, lowered.Text[faults[0].Offset:], lowered.Text, source)
		}
		if at := lowered.Origin(len(lowered.Text) / 2); at < 0 || at > len(source) {
			t.Fatalf("an origin of %d from\n%s", at, source)
		}
	}
	return true
}

var expectedRefusal = regexp.MustCompile(`this driver|an invocation can hold|too large|more than \d+`)

func FuzzParse(f *testing.F) {
	for _, name := range samples {
		f.Add(read(f, name))
	}
	for _, c := range faultCases(f) {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) { survive(t, source) })
}

var words = regexp.MustCompile(`[\w.]+|[-+*/%&|^<>=!]+`)

// mutate swaps a word or operator for another in the same shader, which gets much deeper than random bytes do.
func mutate(source string, random *rand.Rand) string {
	places := words.FindAllStringIndex(source, -1)
	at, with := places[random.IntN(len(places))], places[random.IntN(len(places))]
	return source[:at[0]] + source[with[0]:with[1]] + source[at[1]:]
}

func TestMutatedShadersSurvive(t *testing.T) {
	random, valid := rand.New(rand.NewPCG(1, 2)), 0
	for _, name := range samples {
		source := strings.TrimSpace(read(t, name))
		for range 500 {
			if survive(t, mutate(source, random)) {
				valid++
			}
		}
	}
	if valid < 50 {
		t.Errorf("only %d mutations were valid", valid)
	}
}
