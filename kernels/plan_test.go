package kernels

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

// placed is a tensor for planning only. Its buffer is no more than an identity.
func placed(buffer *jit.Buffer, typ Type, offset int, shape []int, strides ...int) Tensor {
	l, _ := denseLayout(typ, shape)
	l.offset = offset
	copy(l.strides[:], strides)
	return Tensor{buffer: buffer, layout: l}
}

func TestElementwisePlans(t *testing.T) {
	matrix, odd := []int{256, 512}, []int{255, 511}
	for _, c := range []struct {
		name     string
		dst, src Tensor
		want     string
	}{
		{"dense axes merge", placed(nil, F32, 0, matrix), placed(nil, F32, 0, matrix), "FLAT VECTOR steps=1 DIRECT threads=32768"},
		{"16-bit chunks", placed(nil, F16, 3, matrix), placed(nil, F32, 11, matrix), "FLAT VECTOR steps=1 DIRECT threads=16385"},
		{"out of step", placed(nil, F32, 0, matrix), placed(nil, F32, 1, matrix), "FLAT SHIFTED steps=1 DIRECT threads=32768"},
		{"a row", placed(nil, F32, 0, matrix), placed(nil, F32, 0, []int{512}), "LINES VECTOR steps=1 DIRECT threads=32768"},
		{"a column", placed(nil, F32, 0, matrix), placed(nil, F32, 0, []int{256, 1}), "LINES SPLAT steps=1 DIRECT threads=32768"},
		{"transposed", placed(nil, F32, 0, matrix), placed(nil, F32, 0, matrix, 1, 256), "LINES GATHER steps=2 DIRECT threads=16384"},
		{"odd and transposed", placed(nil, F32, 0, odd), placed(nil, F32, 0, odd, 1, 255), "RAGGED GATHER steps=2 ALONG threads=16384"},
		{"the same in 16 bits", placed(nil, F16, 0, odd), placed(nil, F16, 0, odd, 1, 255), "RAGGED GATHER steps=1 ALONG threads=16384"},
		{"few long rows", placed(nil, F32, 0, []int{43, 4096}), placed(nil, F32, 0, []int{43, 4096}, 1, 1<<17), "LINES GATHER steps=2 DOWN threads=22016"},
		{"short pieces far apart", placed(nil, F16, 0, []int{35, 40, 47}), placed(nil, F16, 0, []int{35, 40, 47}, 1, 35, 1<<20), "RAGGED GATHER steps=1 ALONG threads=8448"},
		{"longer lines of such pieces", placed(nil, F16, 0, []int{35, 9000, 77}), placed(nil, F16, 0, []int{35, 9000, 77}, 1, 35, 315000), "RAGGED GATHER steps=1 ALONG threads=3150080"},
		{"an image turned on its side", placed(nil, F16, 0, []int{400, 300, 3}), placed(nil, F16, 0, []int{400, 300, 3}, 3, 1200, 1), "SHORT GATHER steps=1 DOWN threads=48128"},
		{"tiny pieces", placed(nil, F16, 0, []int{507, 748, 3, 59}), placed(nil, F16, 0, []int{507, 748, 3, 59}, 3, 89739, 1, 1521), "RAGGED GATHER steps=1 ALONG threads=8723072"},
		{"short rows stay in order", placed(nil, F16, 0, []int{800, 33}), placed(nil, F16, 0, []int{800, 33}, 1, 800), "RAGGED GATHER steps=1 DIRECT threads=3300"},
		{"short lines", placed(nil, F32, 0, []int{8, 3}), placed(nil, F32, 0, []int{3}), "SHORT GATHER steps=1 DIRECT threads=8"},
		{"gaps", placed(nil, I16, 0, []int{9}, 2), placed(nil, I16, 0, []int{9}), "SINGLE GATHER steps=1 DIRECT threads=9"},
	} {
		var s space
		var p plan
		limits := jit.DefaultLimits()
		s.init(&c.dst.layout, []Tensor{c.src})
		s.plan(&p, []aliasing{apart}, &limits)
		got := fmt.Sprintf("%s %s steps=%d %s threads=%d", p.class.walk, p.class.loads[0], p.class.steps, p.class.banding.tiling, p.threads)
		if got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAliasingIsInferred(t *testing.T) {
	home, away, limits := new(jit.Buffer), new(jit.Buffer), jit.DefaultLimits()
	at := func(buffer *jit.Buffer, offset int) Tensor { return placed(buffer, F32, offset, []int{4, 4}) }
	dst := at(home, 0)
	for _, c := range []struct {
		x, y Tensor
		want []aliasing
	}{
		{at(away, 0), at(away, 0), []aliasing{apart, apart}},
		{dst, at(home, 64), []aliasing{same, beside}},
		{at(away, 0), dst, []aliasing{apart, same}},
		{at(home, 16), placed(home, F32, 0, []int{4, 4}, 1, 4), []aliasing{tangled, tangled}},
		{at(home, 64), at(home, 80), []aliasing{beside, tangled}},
	} {
		got := make([]aliasing, 2)
		if inferAliasing(got, &limits, &dst, []Tensor{c.x, c.y}, true); !slices.Equal(got, c.want) {
			t.Errorf("offsets %d and %d: %v, want %v", c.x.offset, c.y.offset, got, c.want)
		}
	}
}

// The shader's divide corrects its guess once, so the guess must be right or one over, whether the
// device rounds to the nearest or towards zero.
func TestInverseGuessesQuotients(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50000 {
		by := 1 + random.IntN(1<<random.IntN(30))
		quotient := min(maxQuotient, maxLaunchCount/by)
		quotient -= random.IntN(1+quotient) >> random.IntN(20)
		for _, n := range []int{quotient * by, quotient*by + by - 1} {
			for _, mode := range []big.RoundingMode{big.ToNearestEven, big.ToZero} {
				x := new(big.Float).SetPrec(24).SetMode(mode).SetInt64(int64(n))
				x.Mul(x, big.NewFloat(float64(inverse(by)))).Add(x, big.NewFloat(1<<23))
				if guess, _ := x.Int64(); guess-1<<23 != int64(quotient) && guess-1<<23 != int64(quotient+1) {
					t.Fatalf("%d / %d, %v: guessed %d", n, by, mode, guess-1<<23)
				}
			}
		}
	}
}

// A cut through a short axis would leave a destination of scattered scraps.
func TestTooManyPlanesAreCutAlongTheLongAxis(t *testing.T) {
	const planes = 2 * maxQuotient
	dst := placed(nil, F16, 0, []int{planes, 9, 3})
	var s space
	s.init(&dst.layout, []Tensor{placed(nil, F16, 0, dst.Shape(), 1, planes, 9*planes)})
	if first, _ := s.halves(s.longestAxis()); first.runRank() != first.rank {
		t.Errorf("the first half is contiguous over %d of its %d axes", first.runRank(), first.rank)
	}
}
