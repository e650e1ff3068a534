package selftest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/prewgsl/prewgsl/kernels"
)

// This file draws arguments from all of f32's range, and judges a function's results in ulp.

// arguments are a function's x, y and z. Those that it doesn't take are ignored.
type arguments [3]float64

// accuracy is what a function promises.
type accuracy struct {
	expression string
	reference  func(arguments) float64
	// ulp bounds the distance from the reference, in units of the result's last place.
	ulp float64
	// inexact excuses the function from giving the true value wherever f32 holds that.
	inexact bool
	// draw, if set, gives half of the arguments, from where the function is hard or exact.
	draw func(*rand.Rand) arguments
	// largestTerm, if set, is the size in whose last place the error of a sum is measured.
	largestTerm func(arguments) float64
	// absolute is an error that is always allowed, since a step on the way may be subnormal.
	absolute float64
	// rough says that there is shorter code for a 16-bit destination, which is tried too.
	rough bool
	// result is the type of the destination, if that is not f32.
	result kernels.Type
}

const (
	smallestNormal = 0x1p-126
	// samples is how many arguments each function is tried on.
	samples = 1 << 14
)

var edges = []float64{
	0, 0.5, 1, 2, 3, 1 - 0x1p-24, 1 + 0x1p-23, 0x1p31, 1e-40, smallestNormal, math.MaxFloat32, math.Inf(1), math.NaN(),
}

func signed(random *rand.Rand, size float64) float64 { return pick(random, size, -size) }

// anyFloat gives every exponent its share, and more to where functions change their method.
func anyFloat(random *rand.Rand) float64 {
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	switch random.IntN(8) {
	case 0, 1:
		return float64(math.Float32frombits(random.Uint32()))
	case 2:
		return signed(random, math.Exp2(between(-26, 34)))
	case 3:
		return signed(random, 1+signed(random, math.Exp2(between(-24, 0))))
	case 4:
		return signed(random, float64(random.IntN(260))/2)
	}
	return signed(random, between(0, pick(random, 1.0, 4, 16, 130)))
}

// arguments starts with every pair of edge values.
func (a *accuracy) arguments(random *rand.Rand) []arguments {
	all := make([]arguments, 0, samples)
	for _, x := range edges {
		for _, y := range edges {
			for _, signs := range [][2]float64{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}} {
				all = append(all, arguments{math.Copysign(x, signs[0]), math.Copysign(y, signs[1]), signed(random, pick(random, edges...))})
			}
		}
	}
	for len(all) < samples {
		if a.draw != nil && len(all)%2 == 0 {
			all = append(all, a.draw(random))
		} else {
			all = append(all, arguments{anyFloat(random), anyFloat(random), anyFloat(random)})
		}
	}
	for i := range all {
		for k, value := range all[i] {
			all[i][k] = rounded(f32, value)
		}
	}
	return all
}

// judge names the worst result, if that is beyond the bound.
func (a *accuracy) judge(all []arguments) judge {
	return func(got, want []float64) error {
		misses := make([]float64, len(all))
		for i, args := range all {
			misses[i] = a.miss(args, got[i])
		}
		worst := slices.Index(misses, slices.Max(misses))
		if misses[worst] > a.ulp {
			return fmt.Errorf("with x, y and z of %.9g the result is %.9g, want %.9g: it is %.3g ulp off, and the bound is %v",
				all[worst], got[worst], want[worst], misses[worst], a.ulp)
		}
		return nil
	}
}

// miss is the least error among the ways to read the arguments, since each subnormal may count as zero.
func (a *accuracy) miss(args arguments, got float64) float64 {
	least := a.ulpOff(args, got)
	for k, value := range args {
		if value != 0 && math.Abs(value) < smallestNormal {
			flushed := args
			flushed[k] = math.Copysign(0, value)
			least = min(least, a.miss(flushed, got))
		}
	}
	return least
}

// ulpOff is infinite for a wrong NaN, and for a result that should be exact and is not.
func (a *accuracy) ulpOff(args arguments, got float64) float64 {
	const tiny = 2 * smallestNormal // A smaller result may be zero.
	want, typ := a.reference(args), cmp.Or(a.result, f32)
	size := math.Abs(want)
	if a.largestTerm != nil {
		size = a.largestTerm(args)
	}
	// The reference itself is rounded, so it may be a hair from an exact value.
	exact := math.Abs(rounded(typ, want)-want) <= 0x1p-50*math.Abs(want) || math.IsInf(want, 0)
	if nearZero := args[0] != 0 && math.Abs(args[0]) < 0x1p-20; nearZero && a.ulp > nearest && a.draw == nil {
		exact = false // Here float64 too rounds a smooth function to the first term of its series.
	}
	switch {
	case got == want, math.IsNaN(got) && math.IsNaN(want), size < tiny && math.Abs(got) <= tiny, math.Abs(got-want) < a.absolute:
		return 0
	case a.largestTerm != nil && !(size <= math.MaxFloat32):
		return 0 // A term overflows, and the sum then depends on whether the device fuses it.
	case math.IsNaN(got), math.IsNaN(want), exact && !a.inexact && got != rounded(typ, want):
		return math.Inf(1)
	}
	// Infinity stands for the next value after the largest.
	least, beyond := smallestNormal, 0x1p128
	if typ == f16 {
		least, beyond = 0x1p-14, 0x1p16
	}
	bounded := func(x float64) float64 { return min(max(x, -beyond), beyond) }
	_, exponent := math.Frexp(min(max(size, least), beyond/2))
	return math.Abs(bounded(got)-bounded(want)) / math.Ldexp(lastPlace[typ], exponent-1)
}
