package space

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func uniform(axes, values int) *Space {
	all := make([]int32, values)
	for i := range all {
		all[i] = int32(i)
	}
	return New(slices.Repeat([][]int32{all}, axes), make(Point, axes))
}

// allOf holds where each setting does, and stops looking at the first that does not.
func allOf(settings ...setting) Rule {
	return func(p Point) (holds bool, because []int) {
		for _, s := range settings {
			if because = append(because, s.axis); p[s.axis] != s.value {
				return false, because
			}
		}
		return true, because
	}
}

func TestAgreesWithTryingEveryPoint(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		axes, values := 2+random.IntN(5), 2+random.IntN(2)
		someRule := func() Rule {
			settings := make([]setting, 1+random.IntN(3))
			for i := range settings {
				settings[i] = setting{random.IntN(axes), random.Int32N(int32(values))}
			}
			return allOf(settings...)
		}
		s := uniform(axes, values)
		want := slices.Collect(s.All())
		for range random.IntN(9) {
			rule := someRule()
			s.Exclude(rule)
			want = slices.DeleteFunc(want, func(p Point) bool { holds, _ := rule(p); return holds })
		}
		if got := slices.Collect(s.All()); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("listed %v, want %v", got, want)
		}

		sum, walk, decide := new(big.Int), s.Walk(s.Whole()), someRule()
		for cell, p, ok := walk.Next(); ok; cell, p, ok = walk.Next() {
			_, because := decide(p)
			count, _ := s.Count(walk.Split(cell, p, because))
			sum.Add(sum, count)
		}
		if count, exact := s.Count(s.Whole()); !exact || count.Int64() != int64(len(want)) || sum.Cmp(count) != 0 {
			t.Fatalf("counted %v, and %v by cells, want %d", count, sum, len(want))
		}

		pairs := s.Pairs(random)
		var chosen []Point
		for p := pairs.Next(); p != nil; p = pairs.Next() {
			chosen = append(chosen, p)
		}
		if got, all := pairsOf(chosen), len(pairsOf(want)); len(got) != all || pairs.Covered != all || pairs.Total != all {
			t.Fatalf("covered %d pairs and claimed %d of %d, want %d", len(got), pairs.Covered, pairs.Total, all)
		}
	}
}

func pairsOf(points []Point) map[[2]setting]bool {
	pairs := map[[2]setting]bool{}
	for _, p := range points {
		for a := range p {
			for b := range a {
				pairs[[2]setting{{a, p[a]}, {b, p[b]}}] = true
			}
		}
	}
	return pairs
}

func TestCountsPast64Bits(t *testing.T) {
	s := uniform(200, 2)
	for i := range 100 {
		s.Exclude(allOf(setting{i, 1}, setting{199 - i, 0}))
	}
	if count, exact := s.Count(s.Whole()); !exact || count.Cmp(new(big.Int).Exp(big.NewInt(3), big.NewInt(100), nil)) != 0 {
		t.Errorf("counted %v", count)
	}
	pairs, rows := s.Pairs(rand.New(rand.NewPCG(1, 2))), 0
	for pairs.Next() != nil {
		rows++
	}
	if rows > 60 || pairs.Covered != 200*199*2-100 {
		t.Errorf("%d points cover %d pairs", rows, pairs.Covered)
	}
}

func TestListingSkipsWhatIsExcludedLate(t *testing.T) {
	s := uniform(100, 2)
	s.Exclude(allOf(setting{0, 0}, setting{99, 0}))
	s.Exclude(allOf(setting{0, 0}, setting{99, 1}))
	for p := range s.All() {
		if p[0] != 1 {
			t.Errorf("got %v", p)
		}
		return
	}
	t.Error("there is no point")
}

func TestARuleTooWideToWriteDown(t *testing.T) {
	s := uniform(64, 2)
	tooMany := moreThan(3)
	s.Exclude(tooMany)
	if _, exact := s.Count(s.Whole()); exact {
		t.Error("the count claims to be exact")
	}
	pairs := s.Pairs(rand.New(rand.NewPCG(1, 2)))
	for p := pairs.Next(); p != nil; p = pairs.Next() {
		if excluded, _ := tooMany(p); excluded {
			t.Fatalf("%v is excluded", p)
		}
	}
	if pairs.Covered != pairs.Total {
		t.Errorf("covered %d of %d pairs", pairs.Covered, pairs.Total)
	}
}

func TestASumOfFlagsNeedsFewConflicts(t *testing.T) {
	s := uniform(14, 2)
	s.Exclude(moreThan(1))
	if count, exact := s.Count(s.Whole()); !exact || count.Int64() != 15 || len(s.conflicts) != 91 {
		t.Errorf("counted %v with %d conflicts", count, len(s.conflicts))
	}
}

func moreThan(most int32) Rule {
	return func(p Point) (bool, []int) {
		sum, because := int32(0), make([]int, len(p))
		for axis, value := range p {
			sum, because[axis] = sum+value, axis
		}
		return sum > most, because
	}
}
