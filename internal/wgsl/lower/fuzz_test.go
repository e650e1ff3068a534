package lower

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/internal/wgsltest"
)

// survive checks what must hold for any text: no panic, and whatever is made from a valid shader is valid.
func survive(t *testing.T, source string) (isValid bool) {
	m, err := parse(source)
	if err != nil {
		for _, e := range wgsltest.ErrorsOf(t, err) {
			if e.Offset < 0 || e.Offset > len(source) || e.Message == "" {
				t.Fatalf("got %+v from\n%s", e, source)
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
		if _, err := check.Parse(lowered.Text, check.Options{AllowAliasing: true}); err != nil && m.has&unmodelledUse == 0 {
			t.Fatalf("%v at %.60q in\n%s\nfrom\n%s", err, lowered.Text[wgsltest.ErrorsOf(t, err)[0].Offset:], lowered.Text, source)
		}
		if at := lowered.Origin(len(lowered.Text) / 2); at < 0 || at > len(source) {
			t.Fatalf("an origin of %d from\n%s", at, source)
		}
	}
	return true
}

var expectedRefusal = regexp.MustCompile(`this driver|an invocation can hold|too large|more than \d+`)

func FuzzParse(f *testing.F) {
	for _, name := range wgsltest.Samples {
		f.Add(wgsltest.Read(f, name))
	}
	for _, c := range wgsltest.ErrorCases(f) {
		f.Add(c.Source)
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
	for _, name := range wgsltest.Samples {
		source := strings.TrimSpace(wgsltest.Read(t, name))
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
