// Loads and stores of chunks. A chunk is an aligned 16 bytes of the destination, or one element
// if LANES is 1. One thread owns it, so a partial chunk can be read, blended and written whole.
//
// The includer defines WALK: see elementwise.wgsl. CROSSING is how often it lets a chunk run
// over the end of a line.
#pragma once
#include "packing.wgsl"

#if WALK == SINGLE
#define LANES 1
#elif SIZE_OF(DST_TYPE) == 2
#define LANES 8
#else
#define LANES 4
#endif

#if WALK == RAGGED
#define CROSSING ONCE
#elif WALK == SHORT
#define CROSSING OFTEN
#else
#define CROSSING NEVER
#endif

#ifndef TILED
#define TILED 0
#endif
#ifndef WHOLE_CHUNKS
#define WHOLE_CHUNKS 0
#endif
#ifndef STEPS
#define STEPS 1
#endif

#include "layout.wgsl"
#include "operands.wgsl"

#if LANES == 8
#define QUADS 2
#else
#define QUADS 1
#endif

// Lanes outside first..end get addresses too. They may be out of bounds, which WebGPU makes
// harmless for a load, and their values are dropped.
struct Chunk {
    first: u32,
    end: u32,
    place: Place, // of lane 0
#if CROSSING == ONCE
    turn: u32, // the first lane on the next line
    turned: Place, // where lane 0 would be if it were on that line
#elif CROSSING == OFTEN
#for LANE in 0..LANES
    lane##LANE: Place,
#endfor
#endif
}

#if CROSSING == ONCE
#define LANE_ADDRESS(K, LANE) \
    select(chunk.place.in##K, chunk.turned.in##K, LANE##u >= chunk.turn) + LANE##u * IN_STRIDE(K, 0u)
#elif CROSSING == OFTEN
#define LANE_ADDRESS(K, LANE) chunk.lane##LANE.in##K
#else
#define LANE_ADDRESS(K, LANE) chunk.place.in##K + LANE##u * IN_STRIDE(K, 0u)
#endif

#define GATHER_QUAD(K, L0, L1, L2, L3) QUAD_FROM(IN_TYPE(K))(vec4( \
    element_of_in##K(LANE_ADDRESS(K, L0)), element_of_in##K(LANE_ADDRESS(K, L1)), \
    element_of_in##K(LANE_ADDRESS(K, L2)), element_of_in##K(LANE_ADDRESS(K, L3))))

#for K in 0..INPUTS
alias Quads##K = array<QUAD_OF(IN_TYPE(K)), QUADS>;

fn load##K(chunk: Chunk) -> Quads##K {
#if IN##K##_LOAD == SELF && LANES == 1
    return Quads##K(QUAD_FROM(DST_TYPE)(vec4(element_of_dst(chunk.place.dst))));
#elif IN##K##_LOAD == SPLAT || LANES == 1
    let quad = QUAD_FROM(IN_TYPE(K))(vec4(element_of_in##K(chunk.place.in##K)));
#if QUADS == 2
    return Quads##K(quad, quad);
#else
    return Quads##K(quad);
#endif
#elif IN##K##_LOAD == GATHER && QUADS == 2
    return Quads##K(GATHER_QUAD(K, 0, 1, 2, 3), GATHER_QUAD(K, 4, 5, 6, 7));
#elif IN##K##_LOAD == GATHER
    return Quads##K(GATHER_QUAD(K, 0, 1, 2, 3));
#elif IN_SIZE(K) * LANES == 32
    let at = chunk.place.in##K / 4u;
    return Quads##K(in##K[at], in##K[at + 1u]);
#else
#if IN##K##_LOAD == SELF
    let words = dst[chunk.place.dst / LANES##u];
#else
    let words = in##K[chunk.place.in##K / LANES##u];
#endif
#if QUADS == 2
    return Quads##K(words.xy, words.zw);
#else
    return Quads##K(words);
#endif
#endif
}
#endfor

alias Results = array<QUAD_OF(DST_TYPE), QUADS>;

#if QUADS == 2
fn words_of(results: Results) -> vec4<u32> { return vec4(results[0], results[1]); }
#elif LANES == 4
fn words_of(results: Results) -> vec4<u32> { return results[0]; }
#endif

fn in_chunk(chunk: Chunk, lanes: vec4<u32>) -> vec4<bool> {
    // Lanes before the first wrap around to large numbers.
    return lanes - vec4(chunk.first) < vec4(chunk.end - chunk.first);
}

fn lane_mask(chunk: Chunk, lanes: vec4<u32>, bits: u32) -> vec4<u32> {
    return select(vec4(0u), vec4(bits), in_chunk(chunk, lanes));
}

#if WALK != COLUMN
fn store(chunk: Chunk, results: Results) {
#if LANES == 1
    store_element(chunk.place.dst, results[0].x);
#else
    let at = chunk.place.dst / LANES##u;
    var words = words_of(results);
#if !WHOLE_CHUNKS
    if (chunk.end - chunk.first < LANES##u) {
#if QUADS == 2
        let mask = lane_mask(chunk, vec4(0u, 2u, 4u, 6u), 0xffffu) | lane_mask(chunk, vec4(1u, 3u, 5u, 7u), 0xffff0000u);
#else
        let mask = lane_mask(chunk, vec4(0u, 1u, 2u, 3u), 0xffffffffu);
#endif
        words = (words & mask) | (dst[at] & ~mask);
    }
#endif
    dst[at] = words;
#endif
}
#endif
