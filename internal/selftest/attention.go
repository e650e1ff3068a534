package selftest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { suites = append(suites, attentionCases, ropeCases) }

// roundedAttentionError is the NMSE that is allowed on subgroup matrices.
const roundedAttentionError = 2e-6

// rotate is the reference for one head.
func rotate(head []float64, position float64, rotation *kernels.Rotation) {
	if rotation == nil {
		return
	}
	half := cmp.Or(rotation.Dims, len(head)) / 2
	for pair := range half {
		first, second := 2*pair, 2*pair+1
		if rotation.Pairing == kernels.Halves {
			first, second = pair, pair+half
		}
		angle := position * math.Pow(cmp.Or(rotation.Base, 10000), -float64(pair)/float64(half))
		if rotation.Factors != nil {
			angle /= float64(rotation.Factors[pair])
		}
		sin, cos := math.Sincos(angle)
		head[first], head[second] = head[first]*cos-head[second]*sin, head[first]*sin+head[second]*cos
	}
}

// headsOf returns the heads of a tensor of four axes, in row-major order.
func headsOf(t stored) (heads [][]float64) {
	shape, strides := t.Shape(), t.Strides()
	eachIndex(shape[:3], func(index []int) {
		heads = append(heads, make([]float64, shape[3]))
		t.readRow(heads[len(heads)-1], rowAt(t.Tensor, strides, index), strides[3])
	})
	return heads
}

// attend records the operation and its reference. Every tensor has four axes.
func (r *rig) attend(dst, q kernels.Tensor, k, v stored, opts kernels.AttentionOptions) {
	kernels.Attention(r.batch, dst, q, k.Tensor, v.Tensor, opts)
	r.expectAttention(dst, q, k, v, opts)
}

// attendTo is attend on a context that is a prefix of k and v.
func (r *rig) attendTo(context int, dst, q kernels.Tensor, k, v stored, opts kernels.AttentionOptions) {
	length, prefixed := jit.NewVar(uint32(context)), opts
	if opts.Mask.Err() == nil {
		prefixed.Mask, opts.Mask = opts.Mask.Prefix(2, length), opts.Mask.Slice(2, 0, context)
	}
	kernels.Attention(r.batch, dst, q, k.Prefix(1, length), v.Prefix(1, length), prefixed)
	r.expectAttention(dst, q, k.viewed(k.Slice(1, 0, context)), v.viewed(v.Slice(1, 0, context)), opts)
}

func (r *rig) expectAttention(dst, q kernels.Tensor, k, v stored, opts kernels.AttentionOptions) {
	if r.batch.Err() != nil {
		return
	}
	shape, cached := q.Shape(), k.Shape()
	tokens, heads, context, kvHeads := shape[1], shape[2], cached[1], cached[2]
	queries, tolerance := headsOf(r.plain(q)), 1e-11
	if opts.NewKeys.Err() == nil {
		r.addToCache(k, opts.NewKeys, opts.Rotation)
		r.addToCache(v, opts.NewValues, nil)
		tolerance = 1e-8 // a rotated key may round the other way
	}
	halves := func(cache stored) bool { return cache.Type() == f16 || quantized(cache.Type()) }
	if !opts.Exact && tokens*heads/kvHeads >= 64 && halves(k) && halves(v) && r.canRound() {
		tolerance = roundedAttentionError
	}
	keys, values := headsOf(k), headsOf(v)
	mask := make([]float64, shape[0]*heads*tokens*context)
	if opts.Mask.Err() == nil {
		mask = r.broadcast(opts.Mask, []int{shape[0], heads, tokens, context})
	}
	scale := cmp.Or(float64(opts.Scale), 1/math.Sqrt(float64(shape[3])))

	var want []float64
	eachIndex(shape[:3], func(index []int) {
		batch, token, head := index[0], index[1], index[2]
		query, position := queries[(batch*tokens+token)*heads+head], context-tokens+token
		rotate(query, float64(position), opts.Rotation)
		first := batch%cached[0]*context*kvHeads + head/(heads/kvHeads)
		scores, peak := slices.Clone(mask[((batch*heads+head)*tokens+token)*context:][:context]), math.Inf(-1)
		for at := range scores {
			if scores[at] <= -1e30 || opts.Causal && at > position {
				scores[at] = math.Inf(-1)
			}
			for i, term := range keys[first+at*kvHeads] {
				scores[at] += scale * term * query[i]
			}
			peak = max(peak, scores[at])
		}
		sums, total := make([]float64, v.Shape()[3]), 0.0
		for at := 0; at < context && !math.IsInf(peak, -1); at++ {
			weight := math.Exp(scores[at] - peak)
			total += weight
			for i, term := range values[first+at*kvHeads] {
				sums[i] += weight * term
			}
		}
		for _, sum := range sums {
			want = append(want, sum/cmp.Or(total, 1))
		}
	})
	r.expect(dst, want, within(max(tolerance, math.Pow(lastPlace[dst.Type()], 2))))
}

func (r *rig) addToCache(cache stored, added kernels.Tensor, rotation *kernels.Rotation) {
	shape, context := added.Shape(), cache.Shape()[1]
	end, heads := cache.viewed(cache.Slice(1, context-shape[1], context)), headsOf(r.plain(added))
	var all []float64
	eachIndex(shape[:3], func(index []int) {
		rotate(heads[0], float64(context-shape[1]+index[1]), rotation)
		end.writeRow(heads[0], rowAt(end.Tensor, end.Strides(), index), end.Strides()[3])
		all, heads = append(all, heads[0]...), heads[1:]
	})
	if rotation != nil {
		r.expect(end.Tensor, all, near(end.Type(), lastPlace[end.Type()], 1e-6))
	}
}

// attention describes a case. Its zero values are the usual ones.
type attention struct {
	dim, valueDim, heads, kvHeads, tokens, context, batch int
	// room, if set, is the size of the cache, of which the context is a prefix.
	room                   int
	cache, queries, mask   kernels.Type
	causal, appends, exact bool
	rotation               *kernels.Rotation
	// order is the permutation through which the cache is viewed.
	order  ne
	limits string
}

var namedLimits = map[string]func(*jit.Options){
	"default":       func(o *jit.Options) { o.Limits = jit.DefaultLimits() },
	"small_binding": func(o *jit.Options) { o.Limits.StorageBindingSize = 20000 },
	"small_groups":  func(o *jit.Options) { o.Limits.WorkgroupThreads = 64 },
	"short_grid":    func(o *jit.Options) { o.Limits.WorkgroupsPerAxis = 3 },
}

func (c attention) asCase() Case {
	c.dim, c.heads, c.tokens, c.batch = cmp.Or(c.dim, 64), cmp.Or(c.heads, 8), cmp.Or(c.tokens, 1), cmp.Or(c.batch, 1)
	c.valueDim, c.kvHeads, c.order = cmp.Or(c.valueDim, c.dim), cmp.Or(c.kvHeads, 2), cmp.Or(c.order, unpermuted)
	c.cache, c.queries = cmp.Or(c.cache, f16), cmp.Or(c.queries, f32)
	name := fmt.Sprintf("hsk=%d,hsv=%d,nh=%d/%d,nb=%d,kv=%d,batch=%d,type_q=%s,type_kv=%s,permute=%s",
		c.dim, c.valueDim, c.heads, c.kvHeads, c.tokens, c.context, c.batch, c.queries, c.cache, c.order)
	note := func(applies bool, text string) {
		if applies {
			name += "," + text
		}
	}
	note(c.room > 0, fmt.Sprint("room=", c.room))
	note(c.mask != 0, fmt.Sprint("mask=", c.mask))
	note(c.causal, "causal")
	note(c.exact, "exact")
	note(c.appends, "appends")
	note(c.rotation != nil, "rotates")
	note(c.limits != "", "limits="+c.limits)
	return Case{
		Op: kernels.OpAttention, Name: name, strict: namedLimits[c.limits], build: c.build,
		Large: c.tokens*c.heads*c.context*c.dim >= 8*large || c.dim > 128,
	}
}

func (c attention) build(r *rig) {
	room := cmp.Or(c.room, c.context)
	cache := func(dim int) stored {
		var n ne
		for old, axis := range c.order {
			n[old] = ne{dim, c.kvHeads, room, c.batch}[axis]
		}
		all := r.anyInput(c.cache, n)
		return all.viewed(permuted(all.Tensor, c.order))
	}
	opts := kernels.AttentionOptions{Causal: c.causal, Rotation: c.rotation, Exact: c.exact}
	if c.appends {
		opts.NewKeys = r.input(c.queries, ne{c.dim, c.kvHeads, c.tokens, c.batch}, -1, 1)
		opts.NewValues = r.input(c.queries, ne{c.valueDim, c.kvHeads, c.tokens, c.batch}, -1, 1)
	}
	if c.mask != 0 {
		// The second row hides everything, and the others about a third.
		biases := make([]float64, c.heads*c.tokens*room)
		for i := range biases {
			if biases[i] = 6*r.random.Float64() - 3; biases[i] < -1 || i/room == 1 {
				biases[i] = math.Inf(-1)
			}
		}
		opts.Mask, opts.Scale = r.literal(c.mask, biases...).Reshape(c.heads, c.tokens, room), 0.3
	}
	dst, q := r.output(c.queries, ne{c.valueDim, c.heads, c.tokens, c.batch}), r.input(c.queries, ne{c.dim, c.heads, c.tokens, c.batch}, -4, 4)
	if c.room > 0 {
		r.attendTo(c.context, dst, q, cache(c.dim), cache(c.valueDim), opts)
	} else {
		r.attend(dst, q, cache(c.dim), cache(c.valueDim), opts)
	}
}

func attentionCases() []Case {
	llama := &kernels.Rotation{Base: 500000, Factors: slices.Repeat([]float32{1, 1.5, 8, 32}, 8)}
	halves, ragged := &kernels.Rotation{Pairing: kernels.Halves}, &kernels.Rotation{Pairing: kernels.Halves, Dims: 20}
	var cases []Case
	for _, c := range []attention{
		{context: 1}, {context: 63}, {context: 257}, {context: 1000, causal: true}, {context: 0},
		{context: 700, tokens: 3, causal: true}, {context: 2, tokens: 5, causal: true},
		{context: 300, cache: q8, order: p0213}, {context: 40, cache: q4, heads: 2},
		{context: 300, cache: f32, queries: f16, dim: 80, heads: 6, batch: 2, mask: f16},
		{context: 70, dim: 128, heads: 7, kvHeads: 1, cache: bf16, limits: "default"},
		{context: 33, dim: 7, valueDim: 5, order: p1023, mask: f32, tokens: 2},
		{context: 77, room: 2000, mask: f32},

		{context: 1, room: 600, appends: true, rotation: llama}, {context: 65, room: 600, appends: true, rotation: llama},
		{context: 600, room: 600, appends: true, rotation: llama, heads: 16},
		{context: 50, appends: true, rotation: halves, cache: f32, batch: 2, order: p0213, limits: "default"},
		{context: 50, tokens: 2, appends: true, rotation: ragged, causal: true},
		{context: 50, appends: true, rotation: llama, mask: f16}, {context: 50, appends: true, rotation: llama, mask: f16, limits: "default"},
		{context: 90, room: 300, appends: true, cache: q8},
		{context: 700, room: 900, appends: true, rotation: llama, limits: "small_binding"},

		{context: 70, tokens: 70, causal: true}, {context: 400, tokens: 19, causal: true},
		{context: 45, tokens: 37, room: 100, causal: true, appends: true, rotation: llama},
		{context: 130, tokens: 9, dim: 96, cache: q8, mask: f16, batch: 2, limits: "default"},
		{context: 67, tokens: 33, dim: 10, valueDim: 6, heads: 2, order: p1023},
		{context: 400, tokens: 40, causal: true, limits: "small_binding"},
		{context: 70, tokens: 70, causal: true, limits: "short_grid"},
		{context: 70, tokens: 70, causal: true, exact: true},
		{context: 130, tokens: 21, cache: q4, mask: f32}, {context: 300, tokens: 16, dim: 96, cache: q8, mask: f16, batch: 2},
		{context: 50, tokens: 17, dim: 20, valueDim: 36, queries: bf16},

		{context: 300, dim: 256, appends: true, rotation: halves, limits: "default"},
		{context: 100, tokens: 20, dim: 256, causal: true, limits: "default"},
		{context: 100, tokens: 20, dim: 192, valueDim: 128, mask: bf16},
		{context: 100, tokens: 9, dim: 576, valueDim: 512, limits: "default"},
		{context: 20, dim: 1024, valueDim: 512, limits: "default"},
		{context: 4096, heads: 32, kvHeads: 8, tokens: 2, causal: true},
		{context: 131072, heads: 4, kvHeads: 1, appends: true, rotation: llama},
		{context: 40000, heads: 1, kvHeads: 1, tokens: 64, causal: true},
		{context: 512, heads: 8, tokens: 512, causal: true},
		{context: 200, heads: 4, kvHeads: 4, tokens: 200, dim: 128},
		{context: 40, heads: 32, kvHeads: 8, tokens: 2048, dim: 128},
	} {
		cases = append(cases, c.asCase())
	}
	return append(cases, attentionPitfalls()...)
}

func attentionPitfalls() []Case {
	pitfall := func(name string, build func(r *rig)) Case {
		return Case{Op: kernels.OpAttention, Name: "pitfall=" + name, build: build}
	}
	cache := func(r *rig) stored { return r.anyInput(f16, dims(64, 2, 63)) }
	return []Case{
		pitfall("result_replaces_queries", func(r *rig) {
			q := r.input(f32, dims(64, 8), -4, 4)
			r.attend(q, q, cache(r), cache(r), kernels.AttentionOptions{})
		}),
		pitfall("scores_overflow_exp", func(r *rig) {
			// One key wins by so much that rounding the scores changes nothing.
			r.attend(r.output(f32, dims(64, 8)), r.input(f32, dims(64, 8), -4, 4), cache(r), cache(r), kernels.AttentionOptions{Scale: 1e6})
		}),
		pitfall("cache_is_nan_past_its_length", func(r *rig) {
			all := r.output(f16, dims(64, 2, 63))
			r.copy(all.Slice(1, 0, 9), r.input(f16, dims(64, 2, 9), -1, 1))
			for _, tokens := range []int{1, 70} {
				n := dims(64, 8, tokens)
				r.attendTo(9, r.output(f32, n), r.input(f32, n, -4, 4), r.plain(all), r.plain(all), kernels.AttentionOptions{})
			}
		}),
		pitfall("queries_pass_f16", func(r *rig) {
			for _, size := range []float64{1e30, 1e-30} {
				n := dims(64, 8, 20)
				r.attend(r.output(f32, n), r.input(f32, n, -size, size), cache(r), cache(r), kernels.AttentionOptions{Scale: float32(0.5 / size)})
			}
		}),
		pitfall("cache_passes_f16", func(r *rig) {
			for i, typ := range []kernels.Type{f16, q8, q4} {
				size := []float64{65504, 8e6, 5e5}[i]
				n, huge := dims(64, 8, 20), r.scaledInput(typ, dims(64, 2, 63), size)
				r.attend(r.output(f32, n), r.input(f32, n, -4/size, 4/size), huge, huge, kernels.AttentionOptions{})
			}
		}),
		pitfall("scores_keep_rising", func(r *rig) {
			const heads, context = 8, 200
			biases := make([]float64, heads*context)
			for i := range biases {
				biases[i] = float64(i/context) * float64(i%context-context) / 32
			}
			n, both := dims(64, heads, 20), r.anyInput(f16, dims(64, 2, context))
			r.attend(r.output(f32, n), r.input(f32, n, -4, 4), both, both, kernels.AttentionOptions{Mask: r.literal(f32, biases...).Reshape(heads, 1, context)})
		}),
		pitfall("batch_shares_keys", func(r *rig) {
			n := dims(64, 8, 1, 3)
			r.attend(r.output(f32, n), r.input(f32, n, -4, 4), cache(r), cache(r), kernels.AttentionOptions{})
		}),
		pitfall("keys_and_values_interleave", func(r *rig) {
			both, qkv := r.input(f16, dims(64, 4, 63), -1, 1), r.input(f32, dims(64, 12), -1, 1)
			r.attend(r.output(f32, dims(64, 8)), qkv.Slice(2, 0, 8), r.plain(both.Slice(2, 0, 2)), r.plain(both.Slice(2, 2, 4)),
				kernels.AttentionOptions{NewKeys: qkv.Slice(2, 8, 10), NewValues: qkv.Slice(2, 10, 12)})
		}),
		pitfall("all_in_one_buffer", func(r *rig) {
			all := r.input(f32, dims(64, 2, 40), -1, 1)
			part := func(start, end int) kernels.Tensor { return all.Slice(1, start, end) }
			r.attend(part(0, 1), part(1, 2), r.plain(part(4, 22)), r.plain(part(22, 40)), kernels.AttentionOptions{NewKeys: part(2, 3), NewValues: part(3, 4)})
		}),
	}
}

// expectRotated takes the position of each token of each batch.
func (r *rig) expectRotated(dst, x kernels.Tensor, positions []float64, rotation kernels.Rotation) {
	heads := headsOf(r.plain(x))
	for i, head := range heads {
		rotate(head, positions[i/x.Shape()[2]%len(positions)], &rotation)
	}
	// At the last positions, float64's own rounding of the angle shows.
	r.expect(dst, slices.Concat(heads...), near(dst.Type(), lastPlace[dst.Type()], 4e-7+1e-15*slices.Max(positions)))
}

func ropeCases() []Case {
	var cases []Case
	for _, pairing := range []kernels.Pairing{kernels.Adjacent, kernels.Halves} {
		for _, c := range []struct {
			typ         kernels.Type
			n           ne
			dims, start int
			how, limits string
		}{
			{typ: f32, n: dims(64, 4, 9, 2), how: "number"},
			{typ: f32, n: dims(64, 4, 9), start: 131000, how: "var"},
			{typ: f32, n: dims(128, 1, 3), start: math.MaxInt32 - 2, how: "number"},
			{typ: f32, n: dims(64, 4, 9), start: -4, how: "signed_var"},
			{typ: f32, n: dims(64, 3, 5, 2), how: "list"},
			{typ: f32, n: dims(80, 7, 5), dims: 32, start: 7, how: "in_place"},
			{typ: f32, n: dims(1024, 2, 2), start: 7, how: "in_place"},
			{typ: f16, n: dims(80, 3, 5), dims: 22, start: 1 << 20, how: "in_place"},
			{typ: bf16, n: dims(7, 3, 5), dims: 6, start: 3, how: "number"},
			{typ: f32, n: dims(64, 4, 90), how: "number", limits: "small_binding"},
			{typ: f32, n: dims(64, 4, 90), how: "list", limits: "small_binding"},
			{typ: f32, n: dims(64, 4, 90), how: "in_place", limits: "short_grid"},
		} {
			name := fmt.Sprintf("type=%s,ne=%s,n_dims=%d,neox=%t,start=%d,positions=%s,limits=%s",
				c.typ, c.n, c.dims, pairing == kernels.Halves, c.start, c.how, cmp.Or(c.limits, "own"))
			cases = append(cases, Case{Op: kernels.OpRoPE, Name: name, strict: namedLimits[c.limits], build: func(r *rig) {
				dst, x, rotation := r.output(c.typ, c.n), r.input(c.typ, c.n, -1, 1), kernels.Rotation{Pairing: pairing, Dims: c.dims}
				positions := make([]float64, c.n[2])
				for i := range positions {
					positions[i] = float64(c.start + i)
				}
				switch c.how {
				case "var":
					rotation.Base, rotation.Factors = 500000, slices.Repeat([]float32{1, 0.1, 8, 32}, 8)
					kernels.RoPE(r.batch, dst, x, jit.NewVar(uint32(c.start)), rotation)
				case "signed_var":
					kernels.RoPE(r.batch, dst, x, jit.NewVar(int32(c.start)), rotation)
				case "list":
					list := r.input(i32, dims(c.n[2], c.n[3]), -10, 1e6).Reshape(c.n[3], c.n[2])
					positions = r.values(list)
					kernels.RoPE(r.batch, dst, x, list, rotation)
				case "in_place":
					dst = x
					fallthrough
				default:
					kernels.RoPE(r.batch, dst, x, c.start, rotation)
				}
				r.expectRotated(dst, x, positions, rotation)
			}})
		}
	}
	return cases
}
