// Floats that are computed from integers, and keep all of their digits. Such a number is a whole part
// plus a rest, which is usually zero or a fraction. "low" is the whole part modulo 2^32. A float near
// the number supplies the multiple of 2^32, and may be off by anything less than half of that.
#pragma once
#include "quotient.wgsl"

const WRAP = 0x1p32f;

fn signed_float(low: Bits) -> Floats { return Floats(bitcast<vec4<i32>>(low)); }
fn negated_where(negative: vec4<bool>, low: Bits) -> Bits { return select(low, Bits() - low, negative); }
fn with_sign_like(x: Floats, low: Bits) -> Bits { return negated_where(x < vec4(0.0), low); }

// The low bits of trunc(x).
fn low_bits_of(x: Floats) -> Bits {
    let size = select(vec4(0.0), abs(x), is_finite(x));
    return with_sign_like(x, Bits(size - floor(size / WRAP) * WRAP));
}

// The float for a number, which is the number itself if f32 holds that.
fn settled_value(estimate: Floats, low: Bits, rest: Floats) -> Floats {
    let wraps = round((estimate - rest - signed_float(low)) / WRAP);
    let whole = select(signed_float(low) + wraps * WRAP, Floats(low), (wraps == vec4(1.0)) & (low >= vec4(SIGN_BIT)));
    return select(estimate, whole + rest, is_finite(estimate) & is_finite(rest) & (abs(estimate) < vec4(0x1p56f)));
}

// What to add to low to round a number to nearest, with ties to even.
fn rounding_step(low: Bits, rest: Floats) -> Floats {
    let near = round(rest);
    let other_way = (abs(rest - near) == vec4(0.5)) & ((low & vec4(1u)) == vec4(1u));
    return select(near, 2.0 * rest - near, other_way);
}

fn truncating_step(x: Floats, rest: Floats) -> Floats { return select(floor(rest), ceil(rest), x < vec4(0.0)); }

// These take a whole number, and clamp it as they would a float.
fn exact_to_i32(x: Floats, low: Bits) -> vec4<i32> {
    return select(truncate_to_i32(x), bitcast<vec4<i32>>(low), is_finite(x) & (abs(x - signed_float(low)) < vec4(0.5 * WRAP)));
}

fn exact_to_u32(x: Floats, low: Bits) -> Bits {
    return select(truncate_to_u32(x), low, is_finite(x) & (abs(x - Floats(low)) < vec4(0.5 * WRAP)));
}

// Where rounding to f32 has put x halfway between two bf16, this moves it back towards the number.
fn off_bf16_tie(x: Floats, low: Bits, rest: Floats) -> Floats {
    let lost = signed_float(low - low_bits_of(x)) + (rest - (x - trunc(x)));
    let was_moved = (masked(x, 0xffffu) == vec4(0x8000u)) & (abs(x) < vec4(0x1p52f)) & (abs(lost) > vec4(0.0));
    return select(x, floats_of(bits_of(x) + with_sign_like(x * lost, vec4(1u))), was_moved);
}

// Past the exponent 63, only the powers of -1, 0 and 1 keep their digits, and for those only its parity counts.
fn low_bits_of_power(base: Bits, y: Floats, y_low: Bits) -> Bits {
    let exponent = select(with_sign_like(y, y_low), 62u + (y_low & vec4(1u)), abs(y) > vec4(63.0));
    var power = vec4(1u);
    var square = base;
#for BIT in 0..6
    power *= select(vec4(1u), square, (exponent & vec4(1u << BIT##u)) != vec4(0u));
    square *= square;
#endfor
    return power;
}

// The divisor has to fit a u32. Above 2^52, a first guess would be too far off to correct.
fn suits_long_division(x: Floats, y: Floats, y_low: Bits) -> vec4<bool> {
    let divisor = with_sign_like(y, y_low);
    let fits = is_finite(y) & (divisor > vec4(0u)) & (abs(abs(y) - Floats(divisor)) < vec4(0.5 * WRAP));
    return fits & is_finite(x) & (abs(x) < vec4(0x1p52f));
}

// A remainder over its divisor, which must not round to 1.
fn fraction_from(remainder: Floats, divisor: Floats) -> Floats {
    return clamp(divide_f32(remainder, divisor), vec4(-0x1.fffffep-1f), vec4(0x1.fffffep-1f));
}

// floor(x / divisor), where x is between -2^32 and 2^32.
fn floor_of_quotient(estimate: Floats, low: Bits, divisor: Bits) -> Bits {
    return select(low / divisor, ~(~low / divisor), Floats(low) - estimate > vec4(0.5 * WRAP));
}
