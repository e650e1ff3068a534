// Rounding to f16 for subgroup matrices. A row is first scaled by a power of two that brings its
// largest finite value just under the largest f16. Exponents are biased, as an f32 has them.
#pragma once

const INFINITE = 255u;
// The exponent of 2^14.
const TOP = 141u;
// With a lower exponent, the scale would overflow.
const LEAST_EXPONENT = TOP - 126u;

fn finite_exponents(values: vec4<f32>) -> vec4<u32> {
    let exponents = (bitcast<vec4<u32>>(values) >> vec4(23u)) & vec4(INFINITE);
    return select(exponents, vec4(0u), exponents == vec4(INFINITE));
}

// The scale for a row whose largest value has this exponent.
fn scale_to_top(exponent: u32) -> f32 { return bitcast<f32>((127u + TOP - exponent) << 23u); }

fn pack_halves(low: vec4<f32>, high: vec4<f32>) -> vec4<u32> {
    return vec4(pack2x16float(low.xy), pack2x16float(low.zw), pack2x16float(high.xy), pack2x16float(high.zw));
}
