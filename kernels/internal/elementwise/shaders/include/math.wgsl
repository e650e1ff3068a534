// The functions of expressions, on quads. Devices build some of WGSL's own from exp and log in
// ways that overflow, or lose every digit near zero. These stay finite where the true value is.
#pragma once

alias Floats = vec4<f32>;

const PI = 3.14159265358979;
const LN_2 = 0.693147180559945;

fn negate_f32(x: Floats) -> Floats { return -x; }
fn negate_i32(x: vec4<i32>) -> vec4<i32> { return -x; }
fn negate_u32(x: vec4<u32>) -> vec4<u32> { return vec4(0u) - x; }

fn remainder_i32(x: vec4<i32>, y: vec4<i32>) -> vec4<i32> { return x % y; }
fn remainder_u32(x: vec4<u32>, y: vec4<u32>) -> vec4<u32> { return x % y; }

// A finite float's size is its mantissa times 2^(exponent - 150).
fn exponent_of(x: Floats) -> vec4<u32> { return max(bitcast<vec4<u32>>(abs(x)) >> vec4(23u), vec4(1u)); }
fn mantissa_of(x: Floats) -> vec4<u32> { return bitcast<vec4<u32>>(abs(x)) - ((exponent_of(x) - 1u) << vec4(23u)); }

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
    let size = Floats(left) * 0x1p-23f * bitcast<Floats>(exponent_of(y) << vec4(23u));
    let undefined = (y == vec4(0.0)) | is_nan(y) | (exponent_of(x) == vec4(255u));
    return nan_where(undefined, select(with_sign_of(x, size), x, abs(x) < abs(y)));
}

fn nan_where(undefined: vec4<bool>, x: Floats) -> Floats {
    return bitcast<Floats>(select(bitcast<vec4<u32>>(x), vec4(0x7fc00000u), undefined));
}

#define SIGN(T, X) vec4<T>(X > vec4<T>()) - vec4<T>(X < vec4<T>())
#define RELU(T, X) max(X, vec4<T>())

fn with_sign_of(x: Floats, size: Floats) -> Floats {
    let sign_bit = bitcast<vec4<u32>>(x) & vec4(0x80000000u);
    return bitcast<Floats>(bitcast<vec4<u32>>(abs(size)) | sign_bit);
}

// The sum of x, a * x^3, b * x^5 and c * x^7.
fn odd_series(x: Floats, a: f32, b: f32, c: f32) -> Floats {
    let square = x * x;
    return x + x * square * (a + square * (b + square * c));
}

fn is_small(x: Floats) -> vec4<bool> { return abs(x) < vec4(0.2); }

fn math_sigmoid(x: Floats) -> Floats {
    let tail = exp(-abs(x));
    return select(vec4(1.0), tail, x < vec4(0.0)) / (1.0 + tail);
}

// Far below zero the gate is 0, and x may be infinite.
fn gated(x: Floats, gate: Floats) -> Floats { return select(x * gate, vec4(0.0), x < vec4(-128.0)); }

fn math_silu(x: Floats) -> Floats { return gated(x, math_sigmoid(x)); }

// The tanh form, with 0.5 * (1 + tanh(u)) written as sigmoid(2 * u).
fn math_gelu(x: Floats) -> Floats {
    let near = clamp(x, vec4(-16.0), vec4(16.0));
    return gated(x, math_sigmoid(near * (1.5957691216 + 0.0713548163 * near * near)));
}

// 1 - erf(|x|), by a Chebyshev fit with a relative error of 1.2e-7 (Press et al., Numerical Recipes).
fn erf_tail(x: Floats) -> Floats {
    let size = min(abs(x), vec4(16.0));
    let t = 1.0 / (1.0 + 0.5 * size);
    let high = 0.27886807 + t * (-1.13520398 + t * (1.48851587 + t * (-0.82215223 + t * 0.17087277)));
    let fit = -1.26551223 + t * (1.00002368 + t * (0.37409196 + t * (0.09678418 + t * (-0.18628806 + t * high))));
    return t * exp(fit - size * size);
}

fn math_erf(x: Floats) -> Floats {
    return select(1.1283791671 * odd_series(x, -1.0 / 3.0, 0.1, -1.0 / 42.0), with_sign_of(x, 1.0 - erf_tail(x)), abs(x) >= vec4(0.2));
}

fn math_gelu_erf(x: Floats) -> Floats {
    let tail = 0.5 * erf_tail(x * 0.70710678119);
    return gated(x, select(1.0 - tail, tail, x < vec4(0.0)));
}

fn math_tanh(x: Floats) -> Floats {
    let tail = exp(-2.0 * abs(x));
    return select(with_sign_of(x, (1.0 - tail) / (1.0 + tail)), odd_series(x, -1.0 / 3.0, 2.0 / 15.0, -17.0 / 315.0), is_small(x));
}

fn math_cosh(x: Floats) -> Floats { return exp(abs(x) - LN_2) + exp(-abs(x) - LN_2); }

fn math_sinh(x: Floats) -> Floats {
    let large = with_sign_of(x, exp(abs(x) - LN_2) - exp(-abs(x) - LN_2));
    return select(large, odd_series(x, 1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0), is_small(x));
}

// log(x + root), where root is about x and has overflowed if x is huge.
fn log_of_sum(x: Floats, root: Floats) -> Floats { return select(log(x + root), log(x) + LN_2, x > vec4(1e9)); }

fn math_asinh(x: Floats) -> Floats {
    let large = with_sign_of(x, log_of_sum(abs(x), sqrt(x * x + 1.0)));
    return select(large, odd_series(x, -1.0 / 6.0, 3.0 / 40.0, -5.0 / 112.0), is_small(x));
}

fn math_acosh(x: Floats) -> Floats { return 2.0 * math_asinh(sqrt(0.5 * (x - 1.0))); }

fn math_atanh(x: Floats) -> Floats {
    return select(0.5 * log((1.0 + x) / (1.0 - x)), odd_series(x, 1.0 / 3.0, 0.2, 1.0 / 7.0), is_small(x));
}

// Some devices' inverse trigonometry has only four digits. Halving an angle of at most 45 degrees
// twice brings it within reach of the series.
fn math_atan2(y: Floats, x: Floats) -> Floats {
    let larger = max(abs(x), abs(y));
    let ratio = select(min(abs(x), abs(y)) / larger, Floats(larger > vec4(0.0)), abs(x) == abs(y));
    let half = ratio / (1.0 + sqrt(1.0 + ratio * ratio));
    let quarter = half / (1.0 + sqrt(1.0 + half * half));
    let octant = 4.0 * odd_series(quarter, -1.0 / 3.0, 0.2, -1.0 / 7.0);
    let quadrant = select(octant, 0.5 * PI - octant, abs(y) > abs(x));
    let angle = with_sign_of(y, select(quadrant, PI - quadrant, bitcast<vec4<i32>>(x) < vec4(0i)));
    return select(angle, x + y, is_nan(x) | is_nan(y));
}

fn is_nan(x: Floats) -> vec4<bool> { return (bitcast<vec4<u32>>(x) & vec4(0x7fffffffu)) > vec4(0x7f800000u); }

fn math_atan(x: Floats) -> Floats { return math_atan2(x, vec4(1.0)); }
fn math_asin(x: Floats) -> Floats { return math_atan2(x, sqrt((1.0 - x) * (1.0 + x))); }
fn math_acos(x: Floats) -> Floats { return math_atan2(sqrt((1.0 - x) * (1.0 + x)), x); }

// WGSL leaves a base of zero or less undefined, even for a whole exponent.
fn math_pow(x: Floats, y: Floats) -> Floats {
    let whole = y == trunc(y);
    let base = select(x, abs(x), whole);
    let of_zero = select(vec4(0.0), 1.0 / base, y < vec4(0.0));
    let size = nan_where(is_nan(x) | is_nan(y), select(pow(base, y), of_zero, x == vec4(0.0)));
    let value = select(size, vec4(1.0), (y == vec4(0.0)) | (base == vec4(1.0)));
    return select(value, with_sign_of(x, value), fract(0.5 * y) == vec4(0.5));
}

fn math_ldexp(x: Floats, exponent: Floats) -> Floats { return ldexp(x, vec4<i32>(exponent)); }

fn math_smoothstep(low: Floats, high: Floats, x: Floats) -> Floats {
    let t = saturate((x - low) / (high - low));
    return t * t * (3.0 - 2.0 * t);
}
