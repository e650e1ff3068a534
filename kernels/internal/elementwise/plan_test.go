package elementwise

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// placed is a tensor for planning only.
func placed(typ formats.Type, offset int, shape []int, strides ...int) layout.Tensor {
	l, _ := layout.Dense(typ, shape)
	l.Offset = offset
	copy(l.Strides[:], strides)
	return layout.Tensor{Layout: l}
}

func TestElementwisePlans(t *testing.T) {
	matrix, odd := []int{256, 512}, []int{255, 511}
	for _, c := range []struct {
		name     string
		dst, src layout.Tensor
		want     string
	}{
		{"dense axes merge", placed(formats.F32, 0, matrix), placed(formats.F32, 0, matrix), "FLAT VECTOR steps=1 DIRECT threads=32768"},
		{"16-bit chunks", placed(formats.F16, 3, matrix), placed(formats.F32, 11, matrix), "FLAT VECTOR steps=1 DIRECT threads=16385"},
		{"out of step", placed(formats.F32, 0, matrix), placed(formats.F32, 1, matrix), "FLAT SHIFTED steps=1 DIRECT threads=32768"},
		{"a row", placed(formats.F32, 0, matrix), placed(formats.F32, 0, []int{512}), "LINES VECTOR steps=1 DIRECT threads=32768"},
		{"a column", placed(formats.F32, 0, matrix), placed(formats.F32, 0, []int{256, 1}), "LINES SPLAT steps=1 DIRECT threads=32768"},
		{"transposed", placed(formats.F32, 0, matrix), placed(formats.F32, 0, matrix, 1, 256), "LINES GATHER steps=2 DIRECT threads=16384"},
		{"odd and transposed", placed(formats.F32, 0, odd), placed(formats.F32, 0, odd, 1, 255), "RAGGED GATHER steps=2 ALONG threads=16384"},
		{"the same in 16 bits", placed(formats.F16, 0, odd), placed(formats.F16, 0, odd, 1, 255), "RAGGED GATHER steps=1 ALONG threads=16384"},
		{"few long rows", placed(formats.F32, 0, []int{43, 4096}), placed(formats.F32, 0, []int{43, 4096}, 1, 1<<17), "LINES GATHER steps=2 DOWN threads=22016"},
		{"short pieces far apart", placed(formats.F16, 0, []int{35, 40, 47}), placed(formats.F16, 0, []int{35, 40, 47}, 1, 35, 1<<20), "RAGGED GATHER steps=1 ALONG threads=8448"},
		{"longer lines of such pieces", placed(formats.F16, 0, []int{35, 9000, 77}), placed(formats.F16, 0, []int{35, 9000, 77}, 1, 35, 315000), "RAGGED GATHER steps=1 ALONG threads=3150080"},
		{"an image turned on its side", placed(formats.F16, 0, []int{400, 300, 3}), placed(formats.F16, 0, []int{400, 300, 3}, 3, 1200, 1), "SHORT GATHER steps=1 DOWN threads=48128"},
		{"tiny pieces", placed(formats.F16, 0, []int{507, 748, 3, 59}), placed(formats.F16, 0, []int{507, 748, 3, 59}, 3, 89739, 1, 1521), "RAGGED GATHER steps=1 ALONG threads=8723072"},
		{"short rows stay in order", placed(formats.F16, 0, []int{800, 33}), placed(formats.F16, 0, []int{800, 33}, 1, 800), "RAGGED GATHER steps=1 DIRECT threads=3300"},
		{"short lines", placed(formats.F32, 0, []int{8, 3}), placed(formats.F32, 0, []int{3}), "SHORT GATHER steps=1 DIRECT threads=8"},
		{"gaps", placed(formats.I16, 0, []int{9}, 2), placed(formats.I16, 0, []int{9}), "SINGLE GATHER steps=1 DIRECT threads=9"},
	} {
		var s space
		var p plan
		limits := jit.DefaultLimits()
		s.init(&c.dst, []layout.Tensor{c.src})
		s.plan(&p, []layout.Aliasing{layout.Apart}, &limits)
		got := fmt.Sprintf("%s %s steps=%d %s threads=%d", p.class.walk, p.class.loads[0], p.class.steps, p.class.banding.tiling, p.threads)
		if got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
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
	dst := placed(formats.F16, 0, []int{planes, 9, 3})
	var s space
	s.init(&dst, []layout.Tensor{placed(formats.F16, 0, dst.Shape(), 1, planes, 9*planes)})
	half, _ := s.Halves(s.longestAxis(), maxLanes)
	if first := (space{half}); first.runRank() != first.Rank {
		t.Errorf("the first half is contiguous over %d of its %d axes", first.runRank(), first.Rank)
	}
}
