//go:build stress

package attention_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
	"github.com/prewgsl/prewgsl/kernels/internal/attention"
)

// It is a stress test only because lavapipe takes seconds to compile each kernel.
func TestStressAttentionOnEmulatedMatrices(t *testing.T) {
	dev, err := jit.Open(jit.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Close() })
	for name, c := range map[string]struct {
		cache                kernels.Type
		tokens, context, dim int
		isCausal             bool
		// Keys that grow along the context make the sums fade.
		growth float32
	}{
		"causal":                    {kernels.F16, 37, 70, 24, true, 0},
		"quantized, growing scores": {kernels.Q8_0, 33, 100, 32, false, 0.2},
	} {
		t.Run(name, func(t *testing.T) {
			variants, random := attention.EmulateMatrices(t), rand.New(rand.NewPCG(1, 2))
			tensor := func(typ kernels.Type, lines, heads int, growth float32) kernels.Tensor {
				values := make([]float32, lines*heads*c.dim)
				for i := range values {
					values[i] = (2*random.Float32() - 1) * (1 + growth*float32(i/heads/c.dim))
				}
				made, err := kernels.Upload(dev, typ, values, lines, heads, c.dim)
				if err != nil {
					t.Fatal(err)
				}
				return made
			}
			q, k, v := tensor(kernels.F32, c.tokens, 4, 0), tensor(c.cache, c.context, 2, c.growth), tensor(c.cache, c.context, 2, 0)
			exact, rounded, b := tensor(kernels.F32, c.tokens, 4, 0), tensor(kernels.F32, c.tokens, 4, 0), dev.Batch()
			kernels.Attention(b, exact, q, k, v, kernels.AttentionOptions{Causal: c.isCausal, Exact: true})
			kernels.Attention(b, rounded, q, k, v, kernels.AttentionOptions{Causal: c.isCausal})
			err := b.Submit()
			want, wantErr := kernels.Read[float32](t.Context(), exact)
			got, gotErr := kernels.Read[float32](t.Context(), rounded)
			if err = errors.Join(err, wantErr, gotErr); err != nil {
				t.Fatal(err)
			}
			var wrong, all float32
			for i := range want {
				wrong, all = wrong+(got[i]-want[i])*(got[i]-want[i]), all+want[i]*want[i]
			}
			if *variants != 1 || !(wrong/all <= 2e-6) {
				t.Errorf("%d variants on matrices gave an NMSE of %g", *variants, wrong/all)
			}
		})
	}
}
