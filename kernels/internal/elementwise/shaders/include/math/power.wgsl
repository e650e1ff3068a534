// pow, as 2^(y * log2 x) with about 30 bits throughout, so that a power that f32 holds is exact.
// Each step keeps a short part, whose sums and products are exact, apart from a small rest.
#pragma once
#include "exponential.wgsl"

// The value is high + low.
struct Extended { high: Floats, low: Floats }

// The series of 2 * atanh(s) / ln 2, where s = (m - 1) / (m + 1). The high part has 12 bits.
fn extended_log2(x: Floats) -> Extended {
    let octave = octave_of(x);
    let f = ordered(octave.mantissa - 1.0);
    let f_high = leading_half(f);
    let inverse = 1.0 / (octave.mantissa + 1.0);
    let s_high = leading_half(f * inverse);
    let s_low = (ordered(ordered(f - 2.0 * s_high) - s_high * f_high) - s_high * ordered(f - f_high)) * inverse;
    let s = s_high + s_low;
    let square = s_high * s_high + s_low * (s + s_high);
    let series = 0.9617966939 + square * (0.5770780164 + square * (0.4121985831 + square * (0.3205988980 + square * 0.2623081893)));
    let first = s_high * 2.884765625;
    let rest = ordered(s_high * 0.000624456778 + s_low * 2.8853900818 + s * square * series);
    let high = leading_half(octave.exponent + first + rest);
    return Extended(high, ordered(ordered(octave.exponent - high) + first) + rest);
}

// The exponent is cut into a whole number, a multiple of 1/128, and a rest. The last two go
// through the series of 2^r, whose first three terms are exact for the multiple.
fn extended_exp2(z: Extended) -> Octave {
    let near = round((z.high + z.low) * 128.0) * 0x1p-7f;
    let whole = round(near);
    let r = ordered(near - whole);
    let rest = ordered(z.high - near) + z.low;
    let exact = ordered(1.0 + r * (LN_2_HIGH + r * 0.240234375));
    let high = 0.00961812911 + r * (0.00133335581 + r * (0.000154035304 + r * (0.0000152527338 + r * 0.00000132154868)));
    let small = r * (LN_2_LOW + r * (-0.0000078680409 + r * (0.0555041087 + r * high)));
    let growth = rest * (LN_2 + rest * (0.240226507 + rest * 0.0555041087));
    return Octave(whole, exact + ordered(small + (exact + small) * growth));
}

// Completes |x|^y, given as if x were normal and y finite, with C's rules for signs and limits.
fn with_pow_limits(x: Floats, y: Floats, size: Floats, in_range: vec4<bool>) -> Floats {
    let limit = bits_where((abs(x) > vec4(1.0)) == (y > vec4(0.0)), INFINITY_BITS, vec4(0.0));
    let normal = is_positive_normal(abs(x));
    let unsigned = select(select(limit, size, normal & in_range), vec4(1.0), abs(x) == vec4(1.0));
    let odd = fract(0.5 * abs(y)) == vec4(0.5);
    let undefined = is_nan(x) | is_nan(y) | (is_negative(x) & normal & (trunc(y) != y));
    let value = nan_where(undefined, select(unsigned, with_sign_of(x, unsigned), odd));
    return select(value, vec4(1.0), (masked(y, EXPONENT_BITS) == vec4(0u)) | (bits_of(x) == bits_of(vec4(1.0))));
}

fn is_ordinary_power(x: Floats, logarithm: Floats) -> bool {
    return all(is_positive_normal(x) & (size_bits(logarithm) < bits_of(vec4(124.0))));
}

fn math_pow(x: Floats, y: Floats) -> Floats {
    let y_high = leading_half(y);
    let logarithm = extended_log2(x);
    let z = Extended(y_high * logarithm.high, ordered(ordered(y - y_high) * logarithm.high + y * logarithm.low));
    let power = extended_exp2(z);
    let exponent = vec4<i32>(power.exponent);
    if (is_ordinary_power(x, y * logarithm.high)) {
        return floats_of(bits_of(power.mantissa) + (bitcast<Bits>(exponent) << vec4(23u)));
    }
    return with_pow_limits(x, y, scaled(power.mantissa, exponent), abs(z.high) < vec4(256.0));
}

fn rough_pow(x: Floats, y: Floats) -> Floats {
    let z = y * rough_log2(abs(x));
    if (is_ordinary_power(x, z)) {
        return exp2(z);
    }
    return with_pow_limits(x, y, exp2(z), abs(z) < vec4(256.0));
}
