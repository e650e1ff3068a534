// The operators and simple functions of expressions. A name ends in the type that it takes.
#pragma once
#include "quotient.wgsl"

#define INTEGER_FUNCTIONS(T) \
fn negate_##T(x: vec4<T>) -> vec4<T> { return vec4<T>() - x; } \
fn divide_##T(x: vec4<T>, y: vec4<T>) -> vec4<T> { return x / y; } \
fn remainder_##T(x: vec4<T>, y: vec4<T>) -> vec4<T> { return x % y; } \
fn min_##T(x: vec4<T>, y: vec4<T>) -> vec4<T> { return min(x, y); } \
fn max_##T(x: vec4<T>, y: vec4<T>) -> vec4<T> { return max(x, y); } \
fn sign_##T(x: vec4<T>) -> vec4<T> { return vec4<T>(x > vec4<T>()) - vec4<T>(x < vec4<T>()); }

INTEGER_FUNCTIONS(i32)
INTEGER_FUNCTIONS(u32)

fn negate_f32(x: Floats) -> Floats { return floats_of(bits_of(x) ^ vec4(SIGN_BIT)); }

// Long division of the mantissas, a byte at a time. It is exact, while x - y * trunc(x / y) is a
// whole y off near a multiple, and has no digits left when the quotient is large.
fn remainder_f32(x: Floats, y: Floats) -> Floats {
    let divisor = max(mantissa_of(y), vec4(1u));
    var left = mantissa_of(x) % divisor;
    var bits = exponent_of(x) - min(exponent_of(x), exponent_of(y));
    while (any(bits > vec4(0u))) {
        let taken = min(bits, vec4(8u));
        left = (left << taken) % divisor;
        bits -= taken;
    }
    let size = scaled(Floats(left), vec4<i32>(exponent_of(y)) - 150i);
    let undefined = is_zero(y) | is_nan(y) | !is_finite(x);
    return nan_where(undefined, select(with_sign_of(x, size), x, size_bits(x) < size_bits(y)));
}

// WGSL's min and max prefer a number to a NaN.
fn min_f32(x: Floats, y: Floats) -> Floats { return nan_where(is_nan(x) | is_nan(y), min(x, y)); }
fn max_f32(x: Floats, y: Floats) -> Floats { return nan_where(is_nan(x) | is_nan(y), max(x, y)); }
fn sign_f32(x: Floats) -> Floats { return nan_where(is_nan(x), Floats(x > vec4(0.0)) - Floats(x < vec4(0.0))); }
fn saturate_f32(x: Floats) -> Floats { return nan_where(is_nan(x), saturate(x)); }
fn step_f32(edge: Floats, x: Floats) -> Floats { return nan_where(is_nan(edge) | is_nan(x), Floats(x >= edge)); }

// A rank is a u32 that sorts as its float does, from 0 for -∞, with every NaN above +∞. The largest
// of a row's ranks thus costs one instruction a step, keeps a NaN, and needs no infinity to start from.
fn rank_of(x: Floats) -> Bits {
    let flips = bitcast<Bits>(bitcast<vec4<i32>>(x) >> vec4(31u)) | vec4(SIGN_BIT);
    return (bits_of(x) ^ flips) - FRACTION_BITS;
}

fn float_of_rank(rank: Bits) -> Floats {
    let sorted = rank + FRACTION_BITS;
    return floats_of(select(~sorted, sorted - SIGN_BIT, sorted >= vec4(SIGN_BIT)));
}

fn math_ldexp(x: Floats, power: Floats) -> Floats {
    return nan_where(is_nan(power), scaled(x, vec4<i32>(clamp(power, vec4(-512.0), vec4(512.0)))));
}

// The device's own may be x + (y - x) * t, which misses y where t is 1.
fn mix_f32(x: Floats, y: Floats, t: Floats) -> Floats { return x * (1.0 - t) + y * t; }

fn math_smoothstep(low: Floats, high: Floats, x: Floats) -> Floats {
    let t = saturate_f32(divide_f32(x - low, high - low));
    return t * t * (3.0 - 2.0 * t);
}
