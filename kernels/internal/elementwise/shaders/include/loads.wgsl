// loadK, which fetches a chunk's lanes from input K in the way that operands.wgsl names.
#pragma once

// Returns the 16 bytes that start some bytes into low, modulo 16, and go on in high.
fn shifted(low: vec4<u32>, high: vec4<u32>, bytes: u32) -> vec4<u32> {
    let by_two_words = (bytes & 8u) != 0u;
    let head = select(low, vec4(low.zw, high.xy), by_two_words);
    let tail = select(high.xy, high.zw, by_two_words);
    let by_word = (bytes & 4u) != 0u;
    let words = select(head, vec4(head.yzw, tail.x), by_word);
    let next = vec4(words.yzw, select(tail.x, tail.y, by_word));
    return select(words, (words >> vec4(16u)) | (next << vec4(16u)), (bytes & 2u) != 0u);
}

#if QUADS == 2
#define QUADS_OF(K, WORDS) Quads##K(WORDS.xy, WORDS.zw)
#else
#define QUADS_OF(K, WORDS) Quads##K(WORDS)
#endif

#for K in 0..INPUTS
alias Quads##K = array<QUAD_OF(IN_TYPE(K)), QUADS>;

#if (IN##K##_LOAD == GATHER || IN##K##_LOAD == INDEX) && LANES > 1
// In a ragged transpose, the chunks of neighbouring threads start at different places in their
// lines, so lane by lane they would read eight lines of the input at once. With ROTATED, each
// thread starts at its chunk's turn instead, goes round, and then rotates the lanes back.
fn load##K(chunk: Chunk) -> Quads##K {
    let stride = IN_STRIDE(K, 0u);
#if ROTATED
    let split = LANES##u - chunk.turn;
    let head = chunk.turned.in##K + chunk.turn * stride;
    let rest = chunk.place.in##K - split * stride;
#elif CROSSING == ONCE
    let split = chunk.turn;
    let head = chunk.place.in##K;
    let rest = chunk.turned.in##K;
#endif
#for LANE in 0..LANES
#if CROSSING == NEVER
    let at##LANE = chunk.place.in##K + LANE##u * stride;
    let element##LANE = element_of_in##K(at##LANE, chunk.place.in##K + LANE##u % 2u * stride);
#else
#if CROSSING == ONCE
    let at##LANE = select(rest, head, LANE##u < split) + LANE##u * stride;
#else
    let at##LANE = chunk.quads[LANE / 4][LANE % 4].in##K;
#endif
    let element##LANE = element_of_in##K(at##LANE, at##LANE);
#endif
#endfor

    var low = vec4(element0, element1, element2, element3);
#if QUADS == 1
#if ROTATED
    low = shifted(low, low, split * 4u);
#endif
    return Quads##K(QUAD_FROM(IN_TYPE(K))(low));
#else
    let high = vec4(element4, element5, element6, element7);
#if IN_SIZE(K) == 2
    var words = vec4(join_halves(low), join_halves(high));
#if ROTATED
    words = shifted(words, words, split * 2u);
#endif
    return QUADS_OF(K, words);
#elif ROTATED
    let first = select(low, high, split >= 4u);
    let second = select(high, low, split >= 4u);
    return Quads##K(shifted(first, second, split * 4u), shifted(second, first, split * 4u));
#else
    return Quads##K(low, high);
#endif
#endif
}
#else
fn load##K(chunk: Chunk) -> Quads##K {
    let at = chunk.place.in##K;
#if IN##K##_LOAD == SELF
    // An empty chunk points at what another thread stores.
    if (chunk.end == 0u) {
        return Quads##K();
    }
#endif
#if IN##K##_LOAD == SELF && LANES == 1
    return Quads##K(QUAD_FROM(DST_TYPE)(vec4(IN##K##_OWN(element_of_dst(chunk.place.dst)))));
#elif IN##K##_LOAD == SPLAT || LANES == 1
    let quad = QUAD_FROM(IN_TYPE(K))(vec4(element_of_in##K(at, at)));
#if QUADS == 2
    return Quads##K(quad, quad);
#else
    return Quads##K(quad);
#endif
#elif IN_SIZE(K) * LANES == 32
    return Quads##K(NEAREST(in##K, at / 4u), NEAREST(in##K, at / 4u + 1u)); // unchecked(scratch): lanes outside the chunk are dropped
#else
#if IN##K##_LOAD == SELF
    let words = IN##K##_OWN(dst[chunk.place.dst / LANES##u]);
#elif IN##K##_LOAD == SHIFTED
    // Rounding up also undoes the wrap of a lane 0 that lies just before the binding.
    let low = NEAREST(in##K, at / LANES##u); // unchecked(scratch): lanes outside the chunk are dropped
    let high = NEAREST(in##K, (at + LANES##u - 1u) / LANES##u); // unchecked(scratch)
    let words = shifted(low, high, at * IN_SIZE(K)##u);
#elif defined(TILED) && (TILED != DIRECT || STEPS > 1)
    // An empty chunk is loaded too, and may lie past the end.
    let words = NEAREST(in##K, at / LANES##u);
#else
    let words = in##K[at / LANES##u];
#endif
    return QUADS_OF(K, words);
#endif
}
#endif
#endfor
