// A key is a u32 that sorts as its element does, with -0 equal to 0 and every NaN above +∞.
// Only bits are compared, so it doesn't matter what a compiler assumes about floats.
// An entry is a key and then an index.
#pragma once

const SIGN_BIT = 0x80000000u;
const NAN_KEY = 0xffffffffu;
// It comes after every entry that has an element.
const NO_ENTRY = vec2(0u, 0xffffffffu);

// flip reverses the order of numbers if it is all ones. For a signed integer, its top bit is flipped too.
fn keys_of_floats(x: vec4<f32>, flip: u32) -> vec4<u32> {
    let bits = bitcast<vec4<u32>>(x);
    let size = bits & vec4(~SIGN_BIT);
    let keys = select(SIGN_BIT + size, SIGN_BIT - size, bits >= vec4(SIGN_BIT));
    return select(keys ^ vec4(flip), vec4(NAN_KEY), size > vec4(0x7f800000u));
}

#if IN0_TYPE == I32 || IN0_TYPE == I16
#define KEYS_OF(VALUES, FLIP) (bitcast<vec4<u32>>(VALUES) ^ vec4(FLIP))
#else
#define KEYS_OF(VALUES, FLIP) keys_of_floats(VALUES, FLIP)
#endif

fn precedes(a: vec2<u32>, b: vec2<u32>) -> bool { return a.x > b.x || (a.x == b.x && a.y < b.y); }

// For top-k, an entry's index is doubled, and odd if the element is -0. This gives the element's
// bits, as an f32 or a 32-bit integer, and its index.
fn result_of(entry: vec2<u32>, flip: u32) -> vec2<u32> {
#ifdef OF_FLOATS
    let negative = entry.x < SIGN_BIT || entry.y % 2u == 1u;
    return vec2(select(entry.x - SIGN_BIT, SIGN_BIT | (SIGN_BIT - entry.x), negative), entry.y / 2u);
#else
    return vec2(entry.x ^ flip, entry.y / 2u);
#endif
}
