package kernels

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

func TestAttentionAndRoPERefuse(t *testing.T) {
	dev := openDevice(t)
	of := zerosOn(t, dev)
	q, kv, added, length := of(F32, 3, 4, 8), of(F16, 10, 2, 8), of(F32, 3, 2, 8), jit.NewVar[uint32](5)
	attend := func(dst, q, k, v Tensor, opts AttentionOptions) func(*jit.Batch) {
		return func(b *jit.Batch) { Attention(b, dst, q, k, v, opts) }
	}
	with := func(opts AttentionOptions) func(*jit.Batch) { return attend(q, q, kv, kv, opts) }
	rope := func(r Rotation) func(*jit.Batch) { return func(b *jit.Batch) { RoPE(b, q, q, 0, r) } }
	var plain AttentionOptions
	for want, record := range map[string]func(*jit.Batch){
		"each need the axes":            attend(q, q.Reshape(3, 32), kv, kv, plain),
		"heads of one length":           attend(q, q, kv.Slice(2, 0, 4), kv, plain),
		"may have 1 to 1024":            attend(q, of(F32, 3, 4, 1028), of(F16, 10, 2, 1028), kv, plain),
		"differ only in their last":     attend(q, q, kv, kv.Slice(0, 0, 9), plain),
		"values f16[10 2 8] need to be": attend(q, q, kv.Prefix(0, length), kv, plain),
		"must divide":                   attend(q, q, kv.Permute(1, 0, 2), kv.Permute(1, 0, 2), plain),
		"each leading axis":             attend(q, q, kv.Reshape(2, 5, 2, 8), kv.Reshape(2, 5, 2, 8), plain),
		"the shape of the queries":      attend(added, q, kv, kv, plain),
		"have a float type, and":        attend(q, of(I32, 3, 4, 8), kv, kv, plain),
		"which ends in [4 3 10]":        with(AttentionOptions{Mask: of(F32, 10, 3)}),
		"added to the scores":           with(AttentionOptions{Mask: of(I32, 3, 10)}),
		"mask f32[10] and the keys":     attend(q, q, kv.Prefix(0, length), kv.Prefix(0, length), AttentionOptions{Mask: of(F32, 10)}),
		"not a slice":                   with(AttentionOptions{Mask: q.Slice(0, 0, 9)}),
		"both NewKeys and NewValues":    with(AttentionOptions{NewKeys: added}),
		"needs the shape [3 2 8]":       with(AttentionOptions{NewKeys: added, NewValues: q}),
		"fewer positions":               attend(q, q, kv.Slice(0, 0, 2), kv.Slice(0, 0, 2), AttentionOptions{NewKeys: added, NewValues: added}),
		"the scale is NaN":              with(AttentionOptions{Scale: float32(math.NaN())}),
		"can't turn 10":                 with(AttentionOptions{Rotation: &Rotation{Dims: 10}}),
		"can't turn 3":                  rope(Rotation{Dims: 3}),
		"not Adjacent or Halves":        rope(Rotation{Pairing: 2}),
		"from 1 up":                     rope(Rotation{Base: -1}),
		"needs 4 factors":               rope(Rotation{Factors: []float32{1}}),
		"factor 1 of":                   rope(Rotation{Factors: []float32{1, 0, 1, 1}}),
		"nil Var":                       func(b *jit.Batch) { RoPE(b, q, q, (*jit.Var[uint32])(nil), Rotation{}) },
		"one for each token":            func(b *jit.Batch) { RoPE(b, q, q, of(I32, 4), Rotation{}) },
		"are i32 or u32":                func(b *jit.Batch) { RoPE(b, q, q, of(F32, 3), Rotation{}) },
		"don't fit in an i32":           func(b *jit.Batch) { RoPE(b, q, q, math.MaxInt32, Rotation{}) },
	} {
		b := dev.Batch()
		record(b)
		expectMessage(t, b.Submit(), want)
	}
}

// A prompt takes other kernels than a step does, and a quantized cache is stored by others again.
func TestReplayedStepsGiveWhatAPromptDoes(t *testing.T) {
	dev, random := openDevice(t), rand.New(rand.NewPCG(1, 2))
	const tokens, heads, kvHeads, dim = 19, 4, 2, 32
	noise := func(typ Type, shape ...int) Tensor {
		values := make([]float32, shape[0]*shape[1]*shape[2])
		for i := range values {
			values[i] = random.Float32()*4 - 2
		}
		x, err := Upload(dev, typ, values, shape...)
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
	for _, typ := range []Type{F16, Q8_0} {
		all, row, length := noise(F32, tokens, heads+2*kvHeads, dim), noise(F32, 1, heads+2*kvHeads, dim), jit.NewVar[uint32](tokens)
		attend := func(b *jit.Batch, qkv Tensor) Tensor {
			out, k, v := noise(F32, qkv.Shape()[0], heads, dim), noise(typ, 500, kvHeads, dim), noise(typ, 500, kvHeads, dim)
			Attention(b, out, qkv.Slice(1, 0, heads), k.Prefix(0, length), v.Prefix(0, length), AttentionOptions{
				Causal: true, Rotation: &Rotation{Pairing: Halves},
				NewKeys: qkv.Slice(1, heads, heads+kvHeads), NewValues: qkv.Slice(1, heads+kvHeads, heads+2*kvHeads),
			})
			return out
		}
		b := dev.Batch()
		prompt := attend(b, all)
		if err := b.Submit(); err != nil {
			t.Fatal(err)
		}
		stepped := attend(b, row)
		step, err := b.Record()
		if err != nil {
			t.Fatal(err)
		}
		for token := range tokens {
			Dup(b, row, all.Slice(0, token, token+1))
			length.Set(uint32(token + 1))
			if err := errors.Join(b.Submit(), step.Run()); err != nil {
				t.Fatal(err)
			}
			got, gotErr := Read[float32](t.Context(), stepped)
			want, wantErr := Read[float32](t.Context(), prompt.Slice(0, token, token+1))
			near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }
			if err := errors.Join(gotErr, wantErr); err != nil || !slices.EqualFunc(got, want, near) {
				t.Fatalf("%s cache, token %d: got %v, want %v (%v)", typ, token, got, want, err)
			}
		}
	}
}

func TestATokenOutsideTheCacheIsAFault(t *testing.T) {
	dev := openDevice(t)
	of := zerosOn(t, dev)
	for _, c := range []struct {
		tokens int
		length uint32
	}{{1, 0}, {1, 5}, {2, 1}, {2, 6}} {
		out, q, k, v := of(F32, c.tokens, 1, 4), counting(t, dev, F32, c.tokens, 1, 4), of(F32, 4, 1, 4), of(F32, 4, 1, 4)
		b, length := dev.Batch(), jit.NewVar(c.length)
		Attention(b, out, q, k.Prefix(0, length), v.Prefix(0, length), AttentionOptions{NewKeys: q, NewValues: q})
		if err := b.Submit(); err != nil {
			t.Fatal(err)
		}
		if _, err := Read[float32](t.Context(), out); !errors.Is(err, ErrIndexOutOfRange) {
			t.Errorf("%+v: got %v, want ErrIndexOutOfRange", c, err)
		}
		_ = jit.TakeFaults(t.Context(), v.Buffer()) // so that it can be read
		expectFloats(t, v.Slice(0, 3, 4), 0, 0, 0, 0)
	}
}

func TestALengthPastTheCacheRotatesAsTheWholeCacheDoes(t *testing.T) {
	dev := openDevice(t)
	for _, tokens := range []int{2, 32} {
		q, kv, length := counting(t, dev, F32, tokens, 1, 4), counting(t, dev, F32, 40, 1, 4), jit.NewVar[uint32](43)
		b, whole, past := dev.Batch(), counting(t, dev, F32, tokens, 1, 4), counting(t, dev, F32, tokens, 1, 4)
		opts := AttentionOptions{Scale: 1e-4, Rotation: &Rotation{}}
		Attention(b, whole, q, kv, kv, opts)
		Attention(b, past, q, kv.Prefix(0, length), kv.Prefix(0, length), opts)
		recordAndRun(t, b)
		want, err := Read[float32](t.Context(), whole)
		if err != nil {
			t.Fatal(err)
		}
		expectFloats(t, past, want...)
	}
}
