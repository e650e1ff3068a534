package jit_test

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit"
)

// The browser driver's compiler is Tint, which is the reference for what is valid.
func TestCheckerAgreesWithTint(t *testing.T) {
	f := newFixture(t, jit.Options{})
	if f.Info().Driver != "browser" {
		t.Skip("this test is part of the browser driver's suite")
	}
	words := regexp.MustCompile(`[\w.]+|[-+*/%&|^<>=!]+`)
	// The software adapter has no f16, and Tint prints a warning for each unreachable statement.
	simplify := strings.NewReplacer("enable f16;", "", "f16", "f32", "vec2h", "vec2f", "_ = row;", "",
		"bitcast<u32>(vec2(", "pack2x16float(vec2(")
	random, valid := rand.New(rand.NewPCG(1, 2)), 0
	for _, name := range []string{"graphics.wgsl", "compute.wgsl"} {
		text, err := os.ReadFile("../internal/wgsl/testdata/" + name)
		f.Check(err)
		sample := simplify.Replace(string(text))
		places := words.FindAllStringIndex(sample, -1)
		for range 1000 {
			at, with := places[random.IntN(len(places))], places[random.IntN(len(places))]
			source := sample[:at[0]] + sample[with[0]:with[1]] + sample[at[1]:]
			_, ours := wgsl.Parse(source)
			theirs := f.Driver().Validate(t.Context(), source)
			if ours == nil {
				valid++
			}
			if isUnchecked := theirs != nil && strings.Contains(theirs.Error(), "uniform control flow"); (ours == nil) != (theirs == nil) && !isUnchecked {
				t.Fatalf("%s with %q at byte %d: we say %v, Tint says %v", name, sample[with[0]:with[1]], at[0], ours, theirs)
			}
		}
	}
	if valid < 100 {
		t.Errorf("only %d mutations were valid", valid)
	}
}
