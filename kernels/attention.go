package kernels

import (
	"errors"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/attention"
	"github.com/prewgsl/prewgsl/kernels/internal/fusion"
)

// The operations of this file, by ggml's names.
const (
	OpAttention Op = "FLASH_ATTN_EXT"
	OpRoPE      Op = "ROPE"
)

// AttentionOptions are the optional parts of [Attention].
type AttentionOptions struct {
	// Scale multiplies the scores. Zero stands for 1 / sqrt(dim).
	Scale float32
	// Causal hides from each token the positions after its own. The tokens are the last of the context.
	Causal bool
	// Mask is added to the scaled scores, and broadcasts to [..., heads, tokens, context].
	// A value of -1e30 or less, such as -∞, hides a position.
	Mask Tensor
	// NewKeys, [..., tokens, kvHeads, dim], and NewValues, [..., tokens, kvHeads, valueDim], are first
	// stored as the last positions of k and v.
	NewKeys, NewValues Tensor
	// Rotation, if set, is applied to q and NewKeys as they are read, at the tokens' positions in the context.
	Rotation *Rotation
	// Exact keeps every product in f32, even on a device with subgroup matrices.
	Exact bool
}

// Attention records dst = softmax(q·kᵀ * scale + mask)·v for each head, and never stores the scores.
//
// q and dst are [..., tokens, heads, dim], and k and v are [..., context, kvHeads, dim]. kvHeads divides
// heads, and neighbouring heads share a key head. v and dst may have a dim of their own. k and v have
// a float type, Q8_0 or Q4_0, and may be a [Tensor.Prefix] of a cache. Sums are in f32.
// A token that sees no position gets zeros.
//
// On a device with subgroup matrices, 64 or more queries for each key head of an f16 or quantized cache
// may be multiplied with the 11 significant bits of an f16, unless opts.Exact is set.
func Attention(b *jit.Batch, dst, q, k, v Tensor, opts AttentionOptions) {
	settings := attention.Settings{Scale: opts.Scale, Causal: opts.Causal, Exact: opts.Exact}
	if opts.Rotation != nil {
		settings.Rotation = opts.Rotation.copied()
	}
	if (opts.NewKeys == Tensor{}) != (opts.NewValues == Tensor{}) {
		fusion.Fail(b, errors.New("FLASH_ATTN_EXT: give both NewKeys and NewValues, or neither"))
	}
	fusion.Add(b, attention.New(dst.view, q.view, k.view, v.view, opts.Mask.view, opts.NewKeys.view, opts.NewValues.view, settings))
}

// Pairing says which elements of a head turn together.
type Pairing int

// The pairings.
const (
	// Adjacent pairs element 2i with 2i + 1, as Llama's GGUF files and GPT-J need.
	Adjacent Pairing = iota
	// Halves pairs element i with i + Dims/2, as GPT-NeoX and most models in Transformers need.
	Halves
)

// Rotation describes a rotary position embedding. At position p, pair i turns by the angle
// p * Base^(-2i/Dims) / Factors[i].
type Rotation struct {
	Pairing Pairing
	// Base is 10,000 if it is zero.
	Base float64
	// Dims is how many leading elements of a head turn. Zero stands for all of them.
	Dims int
	// Factors, if there are any, divide the frequency of each pair, as Llama 3's rope_freqs do.
	Factors []float32
}

// copied lets the caller change the factors before the operation is planned.
func (r *Rotation) copied() *attention.Rotation {
	return &attention.Rotation{Pairing: int(r.Pairing), Base: r.Base, Dims: r.Dims, Factors: slices.Clone(r.Factors)}
}

// Positions are those of some tokens. A number or a Var is the position of the first, and the others
// follow it. A tensor of i32 or u32 has each one's, and broadcasts to [..., tokens].
type Positions interface {
	int | *jit.Var[int32] | *jit.Var[uint32] | Tensor
}

// RoPE records dst = x, with each head rotated by its token's position. Both are [..., tokens, heads, dim],
// of float types. Positions count as i32, and angles are as accurate at the largest as at the smallest.
func RoPE[P Positions](b *jit.Batch, dst, x Tensor, positions P, rotation Rotation) {
	var at attention.Positions
	listed, given := false, true
	switch p := any(positions).(type) {
	case int:
		at.Start = p
	case *jit.Var[int32]:
		at.Signed, given = p.Snapshot(), p != nil
	case *jit.Var[uint32]:
		at.Unsigned, given = p.Snapshot(), p != nil
	case Tensor:
		at.List, listed = p.view, true
	}
	if !given {
		fusion.Fail(b, errors.New("ROPE: the position is a nil Var: make one with jit.NewVar"))
	}
	fusion.Add(b, attention.NewRoPE(dst.view, x.view, at, listed, rotation.copied()))
}
