// The bindings of a fused kernel, and its views of them. Both are numbered from 2, after the inputs of a
// product that it may be part of, and up to BINDINGS and VIEWS.
//
//   INK_ACCESS      read or read_write, for binding K
//   INK_UNIT        the bytes of its narrowest store, or of its narrowest quad that is loaded, and at most 16
//   INK_TYPE        its type if it is quantized, and then INK_LEAD is as params.lead in space.wgsl
//   VIEWV_IN        the binding of view V
//   VIEWV_TYPE      its element type
//   VIEWV_PLACE(I)  the address of index I
//   VIEWV_ALONG     the stride of an axis that the kernel moves along by itself
//   VIEWV_LANES     QUAD    four indices are one aligned quad
//                   ONE     there is one index, or one element for all four
//                   GATHER  each of four indices has its own address
//   VIEWV_ROLE      READ, or INDEX if its elements are their addresses
//                   WRITE, which only an index that is a multiple of VIEWV_EVERY does
//                   PIECES  rows of weights, and GROUPS if they all start where a group of blocks does
//                   SUM     the result of a product, which is in no binding
//   ROW_INDEX       the view of an index of ROW_INDEX_WORDS words. It says how far along its axis
//                   a store goes, and is out of range from TABLE_ROWS on.
//
// A load has two steps, so that a kernel can work while memory answers.
#pragma once
#include "packing.wgsl"

struct FusedParams {
    // A zero that the compiler can't fold.
    zero: u32,
    numbers: array<vec4<u32>, NUMBER_QUADS>,
    floats: array<vec4<f32>, SCALAR_QUADS>,
    ints: array<vec4<i32>, SCALAR_QUADS>,
}

@group(0) @binding(4) var<uniform> params: FusedParams;

#define NUMBER(N) params.numbers[N / 4][N % 4]

// Each function takes the number of a word, or that of an aligned two or four.
#for K in 2..BINDINGS
#define IS_WRITTEN (IN##K##_ACCESS == read_write)
#if IN##K##_UNIT == 16
@group(0) @binding(K + 4) var<storage, IN##K##_ACCESS> in##K: array<vec4<u32>>;
#if IS_WRITTEN
fn set_four##K(at: u32, words: vec4<u32>) { in##K[at] = words; }
#endif
fn word##K(at: u32) -> u32 { return in##K[at / 4u][at % 4u]; }
fn four##K(at: u32) -> vec4<u32> { return in##K[at]; }
#else
#if IN##K##_UNIT == 8
@group(0) @binding(K + 4) var<storage, IN##K##_ACCESS> in##K: array<vec2<u32>>;
fn word##K(at: u32) -> u32 { return in##K[at / 2u][at % 2u]; }
fn two##K(at: u32) -> vec2<u32> { return in##K[at]; }
#if IS_WRITTEN
fn set_two##K(at: u32, words: vec2<u32>) { in##K[at] = words; }
#endif
#else
#if IN##K##_UNIT == 4
@group(0) @binding(K + 4) var<storage, read_write> in##K: array<u32>;
fn word##K(at: u32) -> u32 { return in##K[at]; }
fn set_word##K(at: u32, bits: u32) { in##K[at] = bits; }
#else
@group(0) @binding(K + 4) var<storage, read_write> in##K: array<atomic<u32>>;
fn word##K(at: u32) -> u32 { return atomicLoad(&in##K[at]); }
fn set_word##K(at: u32, bits: u32) { atomicStore(&in##K[at], bits); }

// Another thread may be storing the word's other half. Clearing and then setting this one waits for no load.
fn set_half##K(at: u32, bits: u32) {
    let mask = 0xffffu << (at % 2u * 16u);
    atomicAnd(&in##K[at / 2u], ~mask);
    atomicOr(&in##K[at / 2u], (bits << (at % 2u * 16u)) & mask);
}
#endif
fn two##K(at: u32) -> vec2<u32> { return vec2(word##K(at * 2u), word##K(at * 2u + 1u)); }
fn set_two##K(at: u32, words: vec2<u32>) {
    set_word##K(at * 2u, words.x);
    set_word##K(at * 2u + 1u, words.y);
}
#endif
fn four##K(at: u32) -> vec4<u32> { return vec4(two##K(at * 2u), two##K(at * 2u + 1u)); }
#if IS_WRITTEN
fn set_four##K(at: u32, words: vec4<u32>) {
    set_two##K(at * 2u, words.xy);
    set_two##K(at * 2u + 1u, words.zw);
}
#endif
#endif
#if !defined(IN##K##_TYPE)
#define IN##K##_TYPE NONE
#endif
#endfor

#ifndef EPILOGUE
#define INPUTS BINDINGS
#define LEAD(K) IN##K##_LEAD
#include "blocks.wgsl"
#endif

// Results may be kept as floats of any type, so the functions of expressions take no short cuts.
#define ROUGH_OR(SHORTER, FULL) FULL

#define VIEW_TYPE(V) VIEW##V##_TYPE
// INDEX_OF(S) is the first index of a thread's step S. Unless IS_WANTED(S), that is out of bounds or another thread's.
#define FETCH(V, S) var bits##V##_##S: QUAD_OF(VIEW_TYPE(V)); if (IS_WANTED(S)) { bits##V##_##S = fetch##V(INDEX_OF(S), 0u); }
#define INPUT(V, S, Q) DECODE(VIEW_TYPE(V))(bits##V##_##S)
#define KEEP(V, S, VALUES) store##V(INDEX_OF(S), table_row, ENCODE(VIEW_TYPE(V))(VALUES));

#for V in 2..VIEWS
#if VIEW##V##_ROLE != SUM
#define BOUND VIEW##V##_IN
#define TYPE VIEW_TYPE(V)
fn place##V(i: u32, along: u32) -> u32 { return VIEW##V##_PLACE(i) + along * VIEW##V##_ALONG; }
#endif

#if VIEW##V##_ROLE == INDEX
fn fetch##V(i: u32, along: u32) -> Quad4 {
    return vec4(place##V(i, 0u), place##V(i + 1u, 0u), place##V(i + 2u, 0u), place##V(i + 3u, 0u));
}
#elif VIEW##V##_ROLE == READ
#if SIZE_OF(TYPE) == 4
fn element##V(at: u32) -> u32 { return word##BOUND(at); }
fn quad##V(elements: vec4<u32>) -> Quad4 { return elements; }
#else
fn element##V(at: u32) -> u32 { return word##BOUND(at / 2u) >> (at % 2u * 16u); }
fn quad##V(elements: vec4<u32>) -> Quad2 { return join_halves(elements); }
#endif

fn fetch##V(i: u32, along: u32) -> QUAD_OF(TYPE) {
#if VIEW##V##_LANES == ONE
    return quad##V(vec4(element##V(place##V(i, along))));
#elif VIEW##V##_LANES == GATHER
    return quad##V(vec4(
#for LANE in 0..4
        element##V(place##V(i + LANE##u, along)),
#endfor
    ));
#elif SIZE_OF(TYPE) == 4
    return four##BOUND(place##V(i, along) / 4u);
#else
    return two##BOUND(place##V(i, along) / 4u);
#endif
}
#elif VIEW##V##_ROLE == WRITE
fn store##V(i: u32, table_row: u32, quad: QUAD_OF(TYPE)) {
#if defined(ROW_INDEX) && VIEW##V##_ALONG > 0
    if (table_row >= TABLE_ROWS) {
        atomicStore(&fault, 1u);
        return;
    }
#endif
#if VIEW##V##_LANES == QUAD && SIZE_OF(TYPE) == 4
    set_four##BOUND(place##V(i, table_row) / 4u, quad);
#elif VIEW##V##_LANES == QUAD
    set_two##BOUND(place##V(i, table_row) / 4u, quad);
#else
#for LANE in 0..4
#if LANE == 0 || VIEW##V##_LANES == GATHER
    if ((i + LANE##u) % VIEW##V##_EVERY == 0u) {
#if SIZE_OF(TYPE) == 4
        set_word##BOUND(place##V(i + LANE##u, table_row), quad[LANE]);
#else
        set_half##BOUND(place##V(i + LANE##u, table_row), quad[LANE / 2] >> (LANE##u % 2u * 16u));
#endif
    }
#endif
#endfor
#endif
}
#elif VIEW##V##_ROLE != SUM && IS_QUANTIZED(TYPE)
fn weights_piece##V(row: u32, term: u32) -> Piece##BOUND {
    let block = row / BLOCK_LENGTH(TYPE)##u;
#if VIEW##V##_ROLE == GROUPS
    // All rows then share most of the address.
    return fetch_piece##BOUND(LEAD(BOUND) + scale_chunk(block, BLOCK_CHUNKS(TYPE)##u), term / BLOCK_LENGTH(TYPE)##u, term, 0u);
#else
    return fetch_piece##BOUND(LEAD(BOUND), block + term / BLOCK_LENGTH(TYPE)##u, term, 0u);
#endif
}

fn weights_quad##V(piece: Piece##BOUND, quad: u32) -> vec4<f32> { return quad_of_piece##BOUND(piece, quad, 0u); }
fn weights_scale##V(piece: Piece##BOUND) -> f32 { return scale_of_piece##BOUND(piece); }
#elif VIEW##V##_ROLE != SUM
fn weights_piece##V(row: u32, term: u32) -> vec4<u32> {
    return four##BOUND(row / (16u / SIZE_OF(TYPE)##u) + term / (16u / SIZE_OF(TYPE)##u));
}

#if SIZE_OF(TYPE) == 4
fn weights_quad##V(piece: vec4<u32>, quad: u32) -> vec4<f32> { return DECODE(TYPE)(piece); }
#else
fn weights_quad##V(piece: vec4<u32>, quad: u32) -> vec4<f32> { return DECODE(TYPE)(select(piece.xy, piece.zw, quad == 1u)); }
#endif
fn weights_scale##V(piece: vec4<u32>) -> f32 { return 1.0; }
#endif
#endfor

#ifdef ROW_INDEX
@group(0) @binding(5) var<storage, read_write> fault: atomic<u32>;

// An index that is negative or needs more than 32 bits is past any table.
fn load_table_row() -> u32 {
#if ROW_INDEX_WORDS == 2
    return select(0xffffffffu, fetch##ROW_INDEX(0u, 0u).x, fetch##ROW_INDEX(0u, 1u).x == 0u);
#else
    return fetch##ROW_INDEX(0u, 0u).x;
#endif
}
#else
fn load_table_row() -> u32 { return 0u; }
#endif
