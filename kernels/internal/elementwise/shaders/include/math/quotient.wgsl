// Division and square roots, rounded to nearest. A GPU's own may be two or three ulp off, so that
// 21 / 7 is more than 3.
#pragma once
#include "bits.wgsl"

// Corrects an estimate of a / b by a share of its error. The remainder a - estimate * b is small,
// so the low 32 bits of the mantissas' product give it exactly.
fn corrected(a: Floats, b: Floats, estimate: Floats, share: f32) -> Floats {
    let shift = (bits_of(a) >> vec4(23u)) - (bits_of(b) >> vec4(23u)) - (bits_of(estimate) >> vec4(23u)) + 150u;
    let remainder = bitcast<vec4<i32>>((bits_of(a) << shift) - normal_mantissa(estimate) * normal_mantissa(b));
    let mantissa = mantissa_from(estimate, 0u) + Floats(remainder) * (share / mantissa_from(b, 46u));
    let result = mantissa * floats_of(masked(estimate, SIGN_BIT | EXPONENT_BITS));
    let smallest = vec4(SMALLEST_NORMAL);
    return select(estimate, result, (abs(estimate) >= smallest) & (min(abs(a), abs(b)) >= smallest));
}

// Devices multiply by the reciprocal, which for the largest divisors they flush to zero.
fn rough_divide(a: Floats, b: Floats) -> Floats {
    let huge = abs(b) > vec4(0x1p126f);
    return a * select(vec4(1.0), vec4(0.25), huge) / select(b, b * 0.25, huge);
}

fn divide_f32(a: Floats, b: Floats) -> Floats { return corrected(a, b, rough_divide(a, b), 1.0); }

// For operands that were f16, whose product with half an estimate is exact.
fn divide_halves(a: Floats, b: Floats) -> Floats {
    let inverse = 1.0 / b;
    let estimate = leading_half(a * inverse);
    let result = estimate + (a - estimate * b) * inverse;
    return select(estimate, result, abs(result) > vec4(0.0));
}

// Both are scaled so that the length is above 1/2 and at most 1.
fn mean_from(total: Floats, length: Floats) -> Floats { return corrected(total, length, total / length, 1.0); }

fn math_sqrt(x: Floats) -> Floats {
    let estimate = sqrt(x);
    return corrected(x, estimate, estimate, 0.5);
}
