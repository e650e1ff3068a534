package inspect

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/internal/template"
)

// satisfies reads a condition as a person would.
func satisfies(name, condition string) bool {
	settings := strings.Fields(name)
	return slices.ContainsFunc(strings.Split(condition, " or "), func(term string) bool {
		return !slices.ContainsFunc(strings.Fields(term), func(part string) bool {
			axis, values, _ := strings.Cut(part, "=")
			axis, negated := strings.CutSuffix(axis, "!")
			listed := slices.ContainsFunc(strings.Split(values, "|"), func(v string) bool { return slices.Contains(settings, axis+"="+v) })
			return listed == negated
		})
	})
}

func TestDescribeIsExactAndShort(t *testing.T) {
	template, err := template.Parse("t", "//#variant a 0 1\n//#variant b 0 1 2 3 4 5\n//#variant one 0\n//#variant c 0 1 2\n//#exclude a == 1 && c == 2")
	if err != nil {
		t.Fatal(err)
	}
	all, _ := template.Variants("")
	space := NewSpace(template)
	var names []string
	for v := range all {
		space.Add(v)
		names = append(names, v.Name())
	}
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a=0", "a=1", "b=2", "b!=3", "b=0|5", "c=2", "c=0|1"}
	term := func() string { return parts[random.IntN(len(parts))] + " " + parts[random.IntN(len(parts))] }
	for range 500 {
		condition := term()
		single := random.IntN(2) == 0
		if !single {
			condition += " or " + term()
		}
		var members []int
		for i, name := range names {
			if satisfies(name, condition) {
				members = append(members, i)
			}
		}
		if members == nil {
			continue
		}
		got := space.Describe(members)
		for i, name := range names {
			if satisfies(name, got) != slices.Contains(members, i) {
				t.Fatalf("%q was described as %q, which is wrong for %s", condition, got, name)
			}
		}
		if single && len(strings.Fields(got)) > 2 {
			t.Fatalf("%q was described at length, as %q", condition, got)
		}
	}
}
