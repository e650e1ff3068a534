// Rotary position embedding, a quad at a time. The includer defines PAIRING:
//
//   ADJACENT       element 2i turns with element 2i + 1
//   HALVES         element i turns with element i + half, and half is a multiple of 4
//   RAGGED_HALVES  the same, with any half
//
// It also defines ROTATED_DIMS, the number of leading elements of a head that turn.
#pragma once

// The turns that a pair makes from one position to the next, modulo 1, in units of 2^-32. An f32
// would be 0.004 radians off at position 131,072. Integers wrap where the angle does, and lose nothing.
struct Rate { whole: u32, fraction: f32 }

@group(0) @binding(9) var<storage, read> rates: array<Rate>;

#define HALF (ROTATED_DIMS / 2u)

fn indices_from(k: u32) -> vec4<u32> { return vec4(k) + vec4(0u, 1u, 2u, 3u); }
fn partner_of(k: u32) -> u32 { return select(k - HALF, k + HALF, k < HALF); }

// The partners of OWN, which is the quad that LOAD(ROW, K) gives.
#if PAIRING == ADJACENT
#define PARTNERS(LOAD, ROW, K, OWN) OWN.yxwz
#elif PAIRING == HALVES
#define PARTNERS(LOAD, ROW, K, OWN) LOAD(ROW, partner_of(K))
#else
#define PARTNER(LOAD, ROW, K) LOAD(ROW, partner_of(K) & ~3u)[partner_of(K) % 4u]
#define PARTNERS(LOAD, ROW, K, OWN) \
    vec4(PARTNER(LOAD, ROW, K), PARTNER(LOAD, ROW, K + 1u), PARTNER(LOAD, ROW, K + 2u), PARTNER(LOAD, ROW, K + 3u))
#endif

fn phase_of(pair: u32, position: i32) -> u32 {
    let rate = rates[min(pair, HALF - 1u)];
    return bitcast<u32>(position) * rate.whole + bitcast<u32>(i32(f32(position) * rate.fraction));
}

// Turns the quad that starts at element k of a head.
fn rotate(own: vec4<f32>, partners: vec4<f32>, k: u32, position: i32) -> vec4<f32> {
    let indices = indices_from(k);
#if PAIRING == ADJACENT
    let pairs = indices / 2u;
    let leads = vec4(true, false, true, false);
#else
    let leads = indices < vec4(HALF);
    let pairs = select(indices - HALF, indices, leads);
#endif
    let phases = vec4(phase_of(pairs.x, position), phase_of(pairs.y, position), phase_of(pairs.z, position), phase_of(pairs.w, position));

    // WGSL promises only 11 bits of sin and cos. These are Taylor's series, within an eighth of a turn.
    let quarters = (phases + 0x20000000u) >> vec4(30u);
    let r = vec4<f32>(bitcast<vec4<i32>>(phases - (quarters << vec4(30u)))) * (3.141592653589793 * 0x1p-31);
    let s = r * r;
    let odd = r + r * s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s * (1.0 / 362880.0))));
    let even = 1.0 + s * (-0.5 + s * (1.0 / 24.0 + s * (-1.0 / 720.0 + s * (1.0 / 40320.0))));
    let swapped = (quarters & vec4(1u)) == vec4(1u);
    let sine = select(odd, even, swapped);
    let cosine = select(even, -odd, swapped);

    let turned = own * cosine + select(partners, -partners, leads) * sine;
    return select(own, select(turned, -turned, quarters >= vec4(2u)), indices < vec4(ROTATED_DIMS));
}
