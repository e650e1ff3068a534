// The parts of a float, on quads. The functions in this folder are built on these, because they
// must not depend on three things that differ between devices: whether fma is fused, whether the
// compiler regroups sums, and whether it assumes that no value is infinite or NaN.
#pragma once

alias Floats = vec4<f32>;
alias Bits = vec4<u32>;

const SIGN_BIT = 0x80000000u;
const EXPONENT_BITS = 0x7f800000u;
const FRACTION_BITS = 0x007fffffu;
const INFINITY_BITS = EXPONENT_BITS;
const NAN_BITS = 0x7fc00000u;
const SMALLEST_NORMAL = 0x1p-126f;
const SMALLEST_NORMAL_BITS = 0x00800000u;

fn bits_of(x: Floats) -> Bits { return bitcast<Bits>(x); }
fn floats_of(bits: Bits) -> Floats { return bitcast<Floats>(bits); }
fn masked(x: Floats, mask: u32) -> Bits { return bits_of(x) & vec4(mask); }
fn size_bits(x: Floats) -> Bits { return masked(x, ~SIGN_BIT); }

fn is_nan(x: Floats) -> vec4<bool> { return size_bits(x) > vec4(INFINITY_BITS); }
fn is_finite(x: Floats) -> vec4<bool> { return size_bits(x) < vec4(INFINITY_BITS); }
fn is_zero(x: Floats) -> vec4<bool> { return size_bits(x) == vec4(0u); }
fn is_negative(x: Floats) -> vec4<bool> { return bits_of(x) >= vec4(SIGN_BIT); }
fn is_positive_normal(x: Floats) -> vec4<bool> { return bits_of(x) - SMALLEST_NORMAL_BITS < vec4(INFINITY_BITS - SMALLEST_NORMAL_BITS); }
fn is_tiny(x: Floats) -> vec4<bool> { return abs(x) < vec4(SMALLEST_NORMAL); }

fn bits_where(condition: vec4<bool>, bits: u32, otherwise: Floats) -> Floats {
    return floats_of(select(bits_of(otherwise), vec4(bits), condition));
}

fn nan_where(undefined: vec4<bool>, x: Floats) -> Floats { return bits_where(undefined, NAN_BITS, x); }

// A GPU's exponential keeps a NaN by itself, but SwiftShader's makes an infinity of it.
fn keeping_nan(x: Floats, exponential: Floats) -> Floats {
#ifdef DEVICE_SOFTWARE
    return nan_where(is_nan(x), exponential);
#else
    return exponential;
#endif
}

fn with_sign_of(x: Floats, size: Floats) -> Floats { return floats_of(size_bits(size) | masked(x, SIGN_BIT)); }

// A finite float's size is its mantissa times 2^(exponent - 150).
fn exponent_of(x: Floats) -> Bits { return max(size_bits(x) >> vec4(23u), vec4(1u)); }
fn mantissa_of(x: Floats) -> Bits { return size_bits(x) - ((exponent_of(x) - 1u) << vec4(23u)); }

// These two are for normal numbers. The second gives the mantissa scaled to start at 2^power.
fn normal_mantissa(x: Floats) -> Bits { return masked(x, FRACTION_BITS) | vec4(SMALLEST_NORMAL_BITS); }
fn mantissa_from(x: Floats, power: u32) -> Floats { return floats_of(masked(x, FRACTION_BITS) | vec4((127u + power) << 23u)); }

// The first 12 bits of x. The product of two such numbers is exact, fused or not.
fn leading_half(x: Floats) -> Floats { return floats_of(masked(x, 0xfffff000u)); }

// This returns a moderate x unchanged, and keeps the compiler from regrouping sums across it.
fn ordered(x: Floats) -> Floats { return min(x, vec4(0x1p100f)); }

// x * 2^power, also where 2^power itself is out of range.
fn scaled(x: Floats, power: vec4<i32>) -> Floats {
    let normal = select(x, x * 0x1p64f, is_tiny(x));
    let exponent = vec4<i32>(exponent_of(normal)) + power - select(vec4(0i), vec4(64i), is_tiny(x));
    let underflows = exponent < vec4(1i);
    let field = Bits(clamp(select(exponent, exponent + 64i, underflows), vec4(0i), vec4(255i))) << vec4(23u);
    let placed = floats_of(field | masked(normal, FRACTION_BITS));
    let size = bits_where(exponent > vec4(254i), INFINITY_BITS, select(placed, placed * 0x1p-64f, underflows));
    return select(with_sign_of(x, size), x, is_tiny(normal) | !is_finite(x));
}

// Devices differ on NaN, and on whether they stop at the largest integer or at the float below it.
fn truncate_to_i32(x: Floats) -> vec4<i32> {
    return select(select(vec4<i32>(x), vec4(0x7fffffffi), x >= vec4(0x1p31f)), vec4(0i), is_nan(x));
}

fn truncate_to_u32(x: Floats) -> Bits {
    return select(select(Bits(x), vec4(0xffffffffu), x >= vec4(0x1p32f)), vec4(0u), is_nan(x));
}
