// Bindings, and loads of single elements. The includer defines LANES, the elements that a thread
// stores at once (1, or 16 bytes' worth), DST_TYPE, and for each input K:
//
//   INK_TYPE    its element type
//   INK_ACCESS  read, or read_write if it shares the destination's buffer
//   INK_LOAD    VECTOR   it lines up with the destination, so whole quads can be loaded
//               SHIFTED  its lanes are 16 contiguous bytes, at any address
//               GATHER   any strides
//               SPLAT    one element serves all lanes
//               SELF     it is the destination, and has no binding of its own
//               INDEX    its elements are their own addresses, so it has no binding either
#pragma once
#include "packing.wgsl"

// This is for a load whose value is dropped if it is out of bounds. WGSL lets such a load end the thread.
#define NEAREST(BUFFER, AT) BUFFER[min(AT, arrayLength(&BUFFER) - 1u)]

#define IN_TYPE(K) IN##K##_TYPE
#define IN_SIZE(K) SIZE_##IN_TYPE(K)

// The defaults suit any layout.
#for K in 0..INPUTS
#if !defined(IN##K##_LOAD)
#define IN##K##_LOAD GATHER
#endif
#if !defined(IN##K##_ACCESS)
#define IN##K##_ACCESS read
#endif
#if IN##K##_LOAD == SELF && defined(IN_PLACE)
// The compiler must not see that two inputs are equal, or it would take their difference for 0 even if they are NaN.
#define IN##K##_OWN(WORDS) (WORDS + params.zero * K##u)
#elif IN##K##_LOAD == SELF
#define IN##K##_OWN(WORDS) WORDS
#define IN_PLACE
#endif
#endfor

#if WALK != SINGLE && WALK != COLUMN
@group(0) @binding(1) var<storage, read_write> dst: array<vec4<u32>>;
#elif SIZE_OF(DST_TYPE) == 4
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;

fn element_of_dst(at: u32) -> u32 { return dst[at]; }
fn store_element(at: u32, bits: u32) { dst[at] = bits; }
#else
@group(0) @binding(1) var<storage, read_write> dst: array<atomic<u32>>;

fn element_of_dst(at: u32) -> u32 { return atomicLoad(&dst[at / 2u]) >> (at % 2u * 16u); }

// Another thread may be storing the word's other half, so only this half's bits are flipped.
fn store_element(at: u32, bits: u32) {
    let changes = (element_of_dst(at) ^ bits) & 0xffffu;
    atomicXor(&dst[at / 2u], changes << (at % 2u * 16u));
}
#endif

// An element comes in the low bits of a word. These make a quad of four such words.
fn quad_of4(elements: vec4<u32>) -> Quad4 { return elements; }
fn quad_of2(elements: vec4<u32>) -> Quad2 { return join_halves(elements); }
#define QUAD_FROM(T) quad_of##SIZE_OF(T)

#for K in 0..INPUTS
#if IN##K##_LOAD == INDEX
fn element_of_in##K(at: u32, like: u32) -> u32 { return at; }
#elif IN##K##_LOAD == VECTOR && IN_SIZE(K) * LANES == 8
@group(0) @binding(K + 2) var<storage, IN##K##_ACCESS> in##K: array<vec2<u32>>;
#elif IN##K##_LOAD == VECTOR || IN##K##_LOAD == SHIFTED
@group(0) @binding(K + 2) var<storage, IN##K##_ACCESS> in##K: array<vec4<u32>>;
#elif IN##K##_LOAD != SELF
@group(0) @binding(K + 2) var<storage, IN##K##_ACCESS> in##K: array<u32>;

// like is any address that is odd if at is. Loads that share one need no register each to keep it.
fn element_of_in##K(at: u32, like: u32) -> u32 {
#if IN_SIZE(K) == 4
    return NEAREST(in##K, at); // unchecked(scratch): lanes outside the chunk are dropped
#else
    let word = NEAREST(in##K, at / 2u); // unchecked(scratch): lanes outside the chunk are dropped
    return word >> (like * 16u); // WGSL takes a shift modulo 32
#endif
}
#endif
#endfor
