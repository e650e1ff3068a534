// Chunks, and their stores. A chunk is an aligned 16 bytes of the destination, or one element
// if LANES is 1. One thread owns it, so a partial chunk can be read, blended and written whole.
//
// The includer defines WALK: see elementwise.wgsl. CROSSING is how often it lets a chunk run
// over the end of a line.
#pragma once
#include "packing.wgsl"

#if WALK == SINGLE
#define LANES 1
#elif SIZE_OF(DST_TYPE) == 2 || (WALK == COLUMN && SIZE_OF(IN0_TYPE) == 2)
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

#ifndef ROTATED
#define ROTATED 0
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

// Lanes outside first..end get addresses too. Their loads are kept in bounds, and their values are dropped.
struct Chunk {
    first: u32,
    end: u32,
    place: Place, // of lane 0
#if CROSSING == ONCE
    turn: u32, // the first lane on the next line
    turned: Place, // where lane 0 would be if it were on that line
#elif CROSSING == OFTEN
    quads: array<array<Place, 4>, QUADS>,
#endif
}

#include "loads.wgsl"

alias Results = array<QUAD_OF(DST_TYPE), QUADS>;

fn in_chunk(chunk: Chunk, lanes: vec4<u32>) -> vec4<bool> {
    // Lanes before the first wrap around to large numbers.
    return lanes - vec4(chunk.first) < vec4(chunk.end - chunk.first);
}

fn lane_mask(chunk: Chunk, lanes: vec4<u32>, bits: u32) -> vec4<u32> {
    return select(vec4(0u), vec4(bits), in_chunk(chunk, lanes));
}

#if WALK == SINGLE
fn store(chunk: Chunk, results: Results) { store_element(chunk.place.dst, results[0].x); }
#elif WALK != COLUMN
#if QUADS == 2
fn words_of(results: Results) -> vec4<u32> { return vec4(results[0], results[1]); }
#else
fn words_of(results: Results) -> vec4<u32> { return results[0]; }
#endif

fn is_whole(chunk: Chunk) -> bool { return chunk.end - chunk.first == LANES##u; }

// Takes the lanes outside the chunk from old.
fn blended(chunk: Chunk, words: vec4<u32>, old: vec4<u32>) -> vec4<u32> {
#if QUADS == 2
    let mask = lane_mask(chunk, vec4(0u, 2u, 4u, 6u), 0xffffu) | lane_mask(chunk, vec4(1u, 3u, 5u, 7u), 0xffff0000u);
#else
    let mask = lane_mask(chunk, vec4(0u, 1u, 2u, 3u), 0xffffffffu);
#endif
    return (words & mask) | (old & ~mask);
}

fn store(chunk: Chunk, results: Results) {
    let at = chunk.place.dst / LANES##u;
    var words = words_of(results);
    if (!is_whole(chunk)) {
        words = blended(chunk, words, dst[at]); // unchecked(scratch): the other lanes go back as they were
    }
    dst[at] = words;
}
#endif
