//go:build stress

package matmul_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/x448/float16"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
	"github.com/prewgsl/prewgsl/kernels/internal/matmul"
)

// factorsAt has the places of a block's f16 factors.
var factorsAt = map[kernels.Type][]int{kernels.Q8_0: {0}, kernels.Q4_0: {0}, kernels.Q4_K: {0, 2}, kernels.Q6_K: {208}}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// randomRows returns a matrix and its values. Some rows are tiny, and with outliers some others pass the range of an f16 part of the way along.
func randomRows(t *testing.T, dev *jit.Device, random *rand.Rand, typ kernels.Type, rows, k int, outliers bool) (kernels.Tensor, []float32) {
	factor := func(at int) float32 {
		size := [...]float32{1e-3, 2e-7, 1e-3}[at/k%3]
		if outliers && at/k%50 == 7 && at%k >= k/2 {
			size = 6e4
		}
		return size * (0.5 + random.Float32()/2) * float32(1-2*random.IntN(2))
	}
	var tensor kernels.Tensor
	var err error
	if places, isQuantized := factorsAt[typ]; isQuantized {
		data := make([]byte, typ.Bytes(rows*k))
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		for at := 0; at < rows*k; at += typ.BlockLength() {
			for _, place := range places {
				binary.LittleEndian.PutUint16(data[typ.Bytes(at)+place:], float16.Fromfloat32(factor(at)).Bits())
			}
		}
		tensor, err = kernels.Upload(dev, typ, data, rows, k)
	} else {
		values := make([]float32, rows*k)
		for at := range values {
			values[at] = factor(at)
		}
		tensor, err = kernels.Upload(dev, typ, values, rows, k)
	}
	check(t, err)
	values, err := kernels.Read[float32](t.Context(), tensor)
	check(t, err)
	return tensor, values
}

// It is a stress test only because lavapipe takes seconds to compile each kernel.
func TestStressProductsOnEmulatedMatrices(t *testing.T) {
	dev, err := jit.Open(jit.Options{CacheDir: t.TempDir()})
	check(t, err)
	t.Cleanup(func() { check(t, dev.Close()) })

	for i, c := range []struct {
		weights, x kernels.Type
		m, n, k    int
		// form is how the kernel reads the weights.
		form           string
		outliers, adds bool
	}{
		{kernels.F32, kernels.F32, 70, 33, 75, "ROUNDED", true, false},
		{kernels.F16, kernels.F16, 132, 130, 72, "STORED", false, false},
		{kernels.Q4_0, kernels.F32, 132, 20, 96, "Q4_0", false, false},
		{kernels.Q4_0, kernels.F32, 260, 100, 96, "Q4_0", true, true},
		{kernels.Q8_0, kernels.F16, 61, 40, 160, "Q8_0", true, false},
		{kernels.Q4_K, kernels.F32, 132, 64, 768, "Q4_K", true, true},
		{kernels.Q6_K, kernels.F32, 60, 17, 512, "Q6_K", true, false},
		{kernels.Q4_0, kernels.F32, 12, 130, 32, "ROUNDED", true, false},
	} {
		t.Run(fmt.Sprintf("%s %dx%dx%d", c.weights, c.m, c.n, c.k), func(t *testing.T) {
			forms := matmul.EmulateMatrices(t)
			random := rand.New(rand.NewPCG(1, uint64(i)))
			// Leaving out the first row starts the weights inside a group of blocks.
			weights, w := randomRows(t, dev, random, c.weights, c.m+1, c.k, c.outliers)
			weights, w = weights.Slice(0, 1, c.m+1), w[c.k:]
			x, v := randomRows(t, dev, random, c.x, c.n, c.k, false)
			dst, err := kernels.New(dev, kernels.F32, c.n, c.m)
			check(t, err)

			b, times := dev.Batch(), 1.0
			if kernels.MulMatRounded(b, dst, weights, x); c.adds {
				kernels.Add(b, dst, dst, dst)
				times = 2
			}
			program, err := b.Record()
			check(t, err)
			if !slices.Equal(*forms, []string{c.form}) {
				t.Errorf("the weights are read as %v, want %s", *forms, c.form)
			}
			check(t, program.Run())
			got, err := kernels.Read[float32](t.Context(), dst)
			check(t, err)

			for at, sum := range got {
				var want, squares float64
				for k := range c.k {
					term := times * float64(w[at%c.m*c.k+k]) * float64(v[at/c.m*c.k+k])
					want, squares = want+term, squares+term*term
				}
				// Each term is off by two roundings to 11 bits, and those errors are independent.
				if !(math.Abs(float64(sum)-want) <= 0x1p-8*math.Sqrt(squares)) {
					t.Fatalf("row %d of column %d is %g, want %g", at%c.m, at/c.m, sum, want)
				}
			}
		})
	}
}
