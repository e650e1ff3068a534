// Exponentials, logarithms and the hyperbolic functions. A device's exp loses a digit for each of
// its argument's, and its log loses them all near 1. Polynomials here are minimax fits of the
// relative error on the stated range, unless they are called series.
#pragma once
#include "quotient.wgsl"

const LOG2_E = 1.4426950408889634;
const LN_2 = 0.6931471805599453;
// The first 9 bits of ln 2, and the rest.
const LN_2_HIGH = 0.693359375;
const LN_2_LOW = -0.00021219444005471377;

// e^(high + low), with no rounding of the sum. The device raises 2 to an exponent of 15 bits, whose
// product with LN_2_HIGH is exact, and a series makes up for what that exponent lacks.
fn exp_of_sum(high: Floats, low: Floats) -> Floats {
    let power = floats_of(masked((high + low) * LOG2_E, 0xfffffe00u));
    let lacking = ordered(high - power * LN_2_HIGH) + low - power * LN_2_LOW;
    let r = select(vec4(0.0), lacking, abs(high) < vec4(128.0));
    return exp2(power) * (1.0 + r * (1.0 + r * 0.5));
}

fn math_exp(x: Floats) -> Floats {
#ifdef ROUGH
    return keeping_nan(x, exp(x));
#else
    return keeping_nan(x, exp_of_sum(x, vec4(0.0)));
#endif
}

// The size of a normal number as mantissa * 2^exponent, with the mantissa between √½ and √2.
struct Octave { exponent: Floats, mantissa: Floats }

fn octave_of(x: Floats) -> Octave {
    let exponent = bitcast<vec4<i32>>(size_bits(x) - 0x3f3504f3u) >> vec4(23u);
    return Octave(Floats(exponent), floats_of(size_bits(x) - (bitcast<Bits>(exponent) << vec4(23u))));
}

fn log_of_mantissa(mantissa: Floats) -> Floats {
    let f = ordered(mantissa - 1.0);
    let high = -0.16608755 + f * (0.14181308 + f * (-0.13244903 + f * (0.12907867 + f * -0.07621332)));
    return f + f * f * (-0.49999988 + f * (0.33333325 + f * (-0.250016 + f * (0.20001997 + f * high))));
}

// The logarithm of x, given what it is if x is positive and finite.
fn with_log_limits(x: Floats, logarithm: Floats) -> Floats {
    let beyond = bits_where(is_zero(x), SIGN_BIT | INFINITY_BITS, nan_where(is_negative(x), x));
    return select(beyond, logarithm, bits_of(x) - 1u < vec4(INFINITY_BITS - 1u));
}

// A device may find that a subnormal number is above zero, so its logarithm has to be finite. Read as
// an integer, it is 2^149 times as large. These give that normal number, and the power that undoes it.
fn made_normal(x: Floats) -> Floats { return select(x, Floats(size_bits(x)), is_tiny(x)); }
fn subnormal_power(x: Floats) -> Floats { return select(vec4(0.0), vec4(-149.0), is_tiny(x)); }

// The device's own has about 17 bits once x is this far from 1, and nearer a short series has as many.
fn rough_log2(x: Floats) -> Floats {
    let f = x - 1.0;
    let series = f * (LOG2_E + f * (-LOG2_E / 2.0 + f * (LOG2_E / 3.0 + f * (-LOG2_E / 4.0))));
    return select(log2(x), series, abs(f) < vec4(0.0625));
}

fn rough_log(x: Floats) -> Floats { return with_log_limits(x, (rough_log2(made_normal(x)) + subnormal_power(x)) * LN_2); }

fn math_log(x: Floats) -> Floats {
    let octave = octave_of(made_normal(x));
    return with_log_limits(x, (octave.exponent + subnormal_power(x)) * LN_2 + log_of_mantissa(octave.mantissa));
}

fn math_log2(x: Floats) -> Floats {
    let octave = octave_of(made_normal(x));
    return with_log_limits(x, ordered(octave.exponent + subnormal_power(x)) + log_of_mantissa(octave.mantissa) * LOG2_E);
}

// log(1 + x) for x >= 0. The second term restores what the sum rounded away.
fn log_of_one_plus(x: Floats) -> Floats {
    let sum = 1.0 + x;
    let lost = x - ordered(ordered(sum) - 1.0);
    return math_log(sum) + select(vec4(0.0), lost / sum, x < vec4(0x1p24f));
}

// e^|x| / 2, which is finite a little further than e^|x|.
fn half_exp(x: Floats) -> Floats {
    let large = abs(x) > vec4(64.0);
    return math_exp(select(abs(x), abs(x) - 1.0, large)) * select(vec4(0.5), vec4(1.3591409142295225), large);
}

fn math_cosh(x: Floats) -> Floats {
    let half = half_exp(x);
    return half + 0.25 / half;
}

fn math_sinh(x: Floats) -> Floats {
    let half = half_exp(x);
    let s = x * x;
    let small = x + x * s * (0.16666716 + s * (0.008330274 + s * 0.00020372833));
    return with_sign_of(x, select(half - 0.25 / half, small, abs(x) < vec4(1.0)));
}

// Where the exponential's argument is large its share is small, so the device's own will do.
fn math_tanh(x: Floats) -> Floats {
    let tail = exp2(abs(x) * (-2.0 * LOG2_E));
    let s = x * x;
    let small = x + x * s * (-0.3333328 + s * (0.13331416 + s * (-0.05373794 + s * (0.020634118 + s * -0.005700092))));
    return with_sign_of(x, select(1.0 - 2.0 * tail / (1.0 + tail), small, abs(x) < vec4(0.625)));
}

// From here on, asinh(x) and acosh(x) are log(x) + log(2), and x * x may overflow.
const FAR_ALONG_HYPERBOLA = 0x1p26f;

fn inverse_hyperbolic(size: Floats, exp_less_one: Floats) -> Floats {
    let far = size > vec4(FAR_ALONG_HYPERBOLA);
    return log_of_one_plus(select(exp_less_one, size, far)) + select(vec4(0.0), vec4(LN_2), far);
}

fn math_asinh(x: Floats) -> Floats {
    return with_sign_of(x, inverse_hyperbolic(abs(x), abs(x) + x * x / (1.0 + sqrt(1.0 + x * x))));
}

fn math_acosh(x: Floats) -> Floats {
    let above = ordered(x - 1.0);
    return nan_where(is_nan(x) | (x < vec4(1.0)), inverse_hyperbolic(x, above + sqrt(above * (above + 2.0))));
}

fn math_atanh(x: Floats) -> Floats {
    let size = 0.5 * log_of_one_plus(divide_f32(2.0 * abs(x), 1.0 - abs(x)));
    return nan_where(abs(x) > vec4(1.0), with_sign_of(x, size));
}
