// The circular functions. WGSL bounds a device's own only between -π and π, and there to 11 bits.
// Polynomials here are minimax fits of the relative error.
#pragma once
#include "quotient.wgsl"

const PI = 3.141592653589793;

// An angle as a count of quarter turns, and a rest of at most π/4 either way.
struct Angle { quarters: Bits, rest: Floats }

// Below this the count has 12 bits, so its products with 12-bit pieces of π/2 are exact.
const LARGE_ANGLE = 4096.0;

// Cody and Waite's reduction.
fn reduce_small_angle(size: Floats) -> Angle {
    let count = round(size * (2.0 / PI));
    let rest = ordered(ordered(ordered(size - count * 0x1.922p0f) + count * 0x1.2aep-18f) + count * 0x1.deap-31f);
    return Angle(Bits(count), rest - count * 0x1.184698p-44f);
}

fn high_product(a: Bits, b: Bits) -> Bits {
    let low = vec4(0xffffu);
    let half = vec4(16u);
    let first = (a & low) * (b >> half) + (((a & low) * (b & low)) >> half);
    let second = (a >> half) * (b & low) + (first & low);
    return (a >> half) * (b >> half) + (first >> half) + (second >> half);
}

fn one_of_five(index: Bits, first: vec4<u32>, last: u32) -> Bits {
    let odd = (index & vec4(1u)) == vec4(1u);
    let early = select(select(first.xxxx, first.yyyy, odd), select(first.zzzz, first.wwww, odd), index >= vec4(2u));
    return select(early, vec4(last), index >= vec4(4u));
}

fn shifted_pair(high: Bits, low: Bits, shift: Bits) -> Bits { return (high << shift) | ((low >> vec4(1u)) >> (31u - shift)); }

// Payne and Hanek's reduction. The exponent picks the 96 bits of 2/π that matter: earlier ones add
// whole turns, and later ones too little. Their product with the mantissa has the quarter turns in
// its top two bits.
fn reduce_large_angle(size: Floats) -> Angle {
    let start = exponent_of(size) - 120u;
    let word = start >> vec4(5u);
    let shift = start & vec4(31u);
    let a = one_of_five(word, vec4(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u), 0xf534ddc0u);
    let b = one_of_five(word, vec4(0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u), 0xdb629599u);
    let c = one_of_five(word, vec4(0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u), 0x3c439041u);
    let d = one_of_five(word, vec4(0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u), 0xfe5163abu);
    let mantissa = normal_mantissa(size);
    let middle = shifted_pair(b, c, shift);
    let carried = high_product(mantissa, shifted_pair(c, d, shift));
    let low = mantissa * middle + carried;
    // The low word will be read as signed, and so its top bit is a carry too.
    let high = mantissa * shifted_pair(a, b, shift) + high_product(mantissa, middle) + Bits(low < carried) + (low >> vec4(31u));
    let quarters = (high + 0x20000000u) >> vec4(30u);
    let rest = Floats(bitcast<vec4<i32>>(high - (quarters << vec4(30u)))) + Floats(bitcast<vec4<i32>>(low)) * 0x1p-32f;
    return Angle(quarters, nan_where(!is_finite(size), rest * (PI * 0x1p-31)));
}

fn reduce_angle(x: Floats) -> Angle {
    var angle = reduce_small_angle(abs(x));
    let large = size_bits(x) >= bits_of(vec4(LARGE_ANGLE));
    if (any(large)) {
        let far = reduce_large_angle(abs(x));
        angle = Angle(select(angle.quarters, far.quarters, large), select(angle.rest, far.rest, large));
    }
    return angle;
}

fn sine_of(quarters: Bits, r: Floats) -> Floats {
    let s = r * r;
    let sine = r + r * s * (-0.16666654 + s * (0.008332113 + s * -0.00019509254));
    let cosine = 1.0 + s * (-0.5 + s * (0.041666646 + s * (-0.0013887304 + s * 0.0000244312)));
    let value = select(sine, cosine, (quarters & vec4(1u)) == vec4(1u));
    return floats_of(bits_of(value) ^ ((quarters << vec4(30u)) & vec4(SIGN_BIT)));
}

fn math_sin(x: Floats) -> Floats {
    let angle = reduce_angle(x);
    return floats_of(bits_of(sine_of(angle.quarters, angle.rest)) ^ masked(x, SIGN_BIT));
}

fn math_cos(x: Floats) -> Floats {
    let angle = reduce_angle(x);
    return sine_of(angle.quarters + 1u, angle.rest);
}

fn math_tan(x: Floats) -> Floats {
    let angle = reduce_angle(x);
    let s = angle.rest * angle.rest;
    let high = 0.024556125 + s * (0.0029160653 + s * 0.009507137);
    let tangent = angle.rest + angle.rest * s * (0.3333314 + s * (0.1333922 + s * (0.053376257 + s * high)));
    let value = select(tangent, -1.0 / tangent, (angle.quarters & vec4(1u)) == vec4(1u));
    return floats_of(bits_of(value) ^ masked(x, SIGN_BIT));
}

// The angle of a point in the first quadrant, given its smaller coordinate over its larger.
fn quadrant_angle(ratio: Floats, steep: vec4<bool>) -> Floats {
    let s = ratio * ratio;
    let high = -0.07551761 + s * (0.043206424 + s * (-0.016364552 + s * 0.002919844));
    let angle = ratio + ratio * s * (-0.33333153 + s * (0.19993767 + s * (-0.14211005 + s * (0.106657974 + s * high))));
    return select(angle, 0.5 * PI - angle, steep);
}

fn math_atan(x: Floats) -> Floats {
    let steep = abs(x) > vec4(1.0);
    return with_sign_of(x, quadrant_angle(select(abs(x), 1.0 / abs(x), steep), steep));
}

fn math_atan2(y: Floats, x: Floats) -> Floats {
    let larger = max(abs(x), abs(y));
    let ratio = select(divide_f32(min(abs(x), abs(y)), larger), Floats(larger > vec4(0.0)), abs(x) == abs(y));
    let angle = quadrant_angle(ratio, abs(y) > abs(x));
    return nan_where(is_nan(x) | is_nan(y), with_sign_of(y, select(angle, PI - angle, is_negative(x))));
}

// asin |x| where |x| is at most 1/2, and otherwise half of acos |x|.
fn small_arc(x: Floats) -> Floats {
    let wide = abs(x) > vec4(0.5);
    let s = select(x * x, 0.5 - 0.5 * abs(x), wide);
    let r = select(abs(x), sqrt(s), wide);
    let arc = r + r * s * (0.16666752 + s * (0.0749531 + s * (0.04546902 + s * (0.024185503 + s * 0.042157013))));
    return nan_where(abs(x) > vec4(1.0), arc);
}

fn math_asin(x: Floats) -> Floats {
    let arc = small_arc(x);
    return with_sign_of(x, select(arc, 0.5 * PI - 2.0 * arc, abs(x) > vec4(0.5)));
}

fn math_acos(x: Floats) -> Floats {
    let arc = small_arc(x);
    return select(0.5 * PI - with_sign_of(x, arc), select(2.0 * arc, PI - 2.0 * arc, is_negative(x)), abs(x) > vec4(0.5));
}
