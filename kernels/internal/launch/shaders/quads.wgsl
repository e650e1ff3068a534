// Bindings of INPUTS inputs, and loads of four elements of a row. Rows run along axis 0.
// The includer defines INK_TYPE for each input K, which may be quantized, and:
//
//   LOAD       VECTOR  rows are contiguous, aligned, and a whole number of quads long
//              GATHER  any strides
//   INK_LOAD   the same for input K alone, if it differs
//   SPACING    how far apart the elements of a gathered quad are
//   UNGUARDED  true if no load is at or past the end, which then needs no test
//
// A load has two steps, so that a kernel can work while memory answers: fetchK gets the bits, or
// zeros from end on, and unpackK, given the same place, turns them into values.
#pragma once
#include "space.wgsl"
#include "blocks.wgsl"
#include "packing.wgsl"

#ifndef SPACING
#define SPACING 1
#endif

#ifndef UNGUARDED
#define UNGUARDED false
#endif
#if UNGUARDED
#define BEFORE(AT, END) true
#else
#define BEFORE(AT, END) (AT < END)
#endif

#for K in 0..INPUTS
// An input that shares the destination's buffer has to be read_write.
#if !defined(IN##K##_ACCESS)
#define IN##K##_ACCESS read
#endif
#if !defined(IN##K##_LOAD)
#define IN##K##_LOAD LOAD
#endif

#if IN##K##_TYPE == I32 || IN##K##_TYPE == I16
alias Values##K = vec4<i32>;
#else
alias Values##K = vec4<f32>;
#endif

#if IS_QUANTIZED(IN##K##_TYPE)
@group(0) @binding(K + 2) var<storage, IN##K##_ACCESS> in##K: array<vec4<u32>>;

fn fetch##K(row: u32, k: u32, end: u32) -> Bits##K {
    if (!BEFORE(k, end)) {
        return Bits##K();
    }
    return fetch_quad##K(row, k);
}
#elif IN##K##_LOAD == VECTOR
alias Bits##K = QUAD_OF(IN##K##_TYPE);
@group(0) @binding(K + 2) var<storage, IN##K##_ACCESS> in##K: array<Bits##K>;

fn fetch##K(row: u32, k: u32, end: u32) -> Bits##K {
    var bits: Bits##K;
    if (BEFORE(k, end)) {
        bits = in##K[row / 4u + k / 4u];
    }
    return bits;
}

fn unpack##K(bits: Bits##K, row: u32, k: u32) -> Values##K { return DECODE(IN##K##_TYPE)(bits); }
#else
alias Bits##K = vec4<u32>;
@group(0) @binding(K + 2) var<storage, IN##K##_ACCESS> in##K: array<u32>;

fn addresses##K(row: u32, k: u32) -> vec4<u32> {
    return vec4(row) + (vec4(k) + vec4(0u, 1u, 2u, 3u) * SPACING##u) * params.axes[0][K + 1];
}

fn fetch##K(row: u32, k: u32, end: u32) -> Bits##K {
    let words = addresses##K(row, k) / (4u / SIZE_OF(IN##K##_TYPE)##u);
    var bits: Bits##K;
#for LANE in 0..4
    if (BEFORE(k + LANE##u * SPACING##u, end)) {
        bits[LANE] = in##K[words[LANE]];
    }
#endfor
    return bits;
}

fn unpack##K(bits: Bits##K, row: u32, k: u32) -> Values##K {
#if SIZE_OF(IN##K##_TYPE) == 4
    return DECODE(IN##K##_TYPE)(bits);
#else
    return DECODE(IN##K##_TYPE)(join_halves(bits >> (addresses##K(row, k) % 2u * 16u)));
#endif
}
#endif

fn load##K(row: u32, k: u32, end: u32) -> Values##K { return unpack##K(fetch##K(row, k, end), row, k); }
#endfor
