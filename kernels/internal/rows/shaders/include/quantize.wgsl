// make_share for store_blocks.wgsl, where floats are quantized to blocks of 32 values with one scale.
// Member M takes quads M and M + 4. The format's include defines the rest:
//
//   scale_for(extreme)       the scale, given the block's first value of the largest magnitude
//   encode_steps(low, high)  the member's words, given its quads in units of the scale

// WGSL's division may be a few last places off, which would tip values that lie near a half.
// This corrects it with the exact remainder of the mantissas, so blocks equal those of the CPU.
// The division of expressions is faster, but is not always rounded to nearest.
// This one gives zero where an operand or the result is too small to be a normal number.
fn divide(a: f32, b: f32) -> f32 {
    let bits = bitcast<vec2<u32>>(vec2(a, b));
    let top = (bits.x & 0x7fffffu) | 0x800000u;
    let bottom = (bits.y & 0x7fffffu) | 0x800000u;
    let shift = select(23u, 24u, top < bottom);
    let low_guess = u32(f32(top) / f32(bottom) * f32(1u << shift)) - 8u;
    let mantissa = low_guess + (2u * ((top << shift) - low_guess * bottom) + bottom) / (2u * bottom);

    let exponents = (bits >> vec2(23u)) & vec2(0xffu);
    let exponent = i32(exponents.x + 149u) - i32(exponents.y + shift);
    let quotient = ((bits.x ^ bits.y) & 0x80000000u) | ((u32(exponent) << 23u) + mantissa);
    return select(0.0, bitcast<f32>(quotient), min(i32(min(exponents.x, exponents.y)), exponent) > 0);
}

// Returns values times the reciprocal of scale, as ggml does, and as exactly as their rounding to
// whole steps needs. Only a product near a half needs divide, which is slow.
fn steps_of(values: vec4<f32>, scale: f32) -> vec4<f32> {
    const NEAR = 0x1p-13; // more than the error of a product up to 127
    let rough = values * (1.0 / scale);
    let ordinary = abs(scale) > 0x1p-100 && abs(scale) < 0x1p100;
    if (ordinary && all(abs(fract(rough) - vec4(0.5)) > vec4(NEAR))) {
        return rough;
    }
    // Going through an integer operation keeps the compiler from fusing the product with a later sum.
    return bitcast<vec4<f32>>(bitcast<vec4<u32>>(values * divide(1.0, scale)) ^ vec4(params.zero));
}

const MAGNITUDE = 0x7fffffffu;

// The first value of the largest magnitude. Values are compared as bits, so that a NaN is the largest.
fn extreme_of(values: vec4<u32>) -> u32 {
    var extreme = 0u;
#for LANE in 0..4
    extreme = select(extreme, values[LANE], (values[LANE] & MAGNITUDE) > (extreme & MAGNITUDE));
#endfor
    return extreme;
}

var<workgroup> extremes: array<vec2<u32>, WG_SIZE>;

fn make_share(row: u32, k: u32, local: u32, wanted: bool) -> Share {
    var quads: array<vec4<f32>, 2>;
    if (wanted) {
        let first = k - local % 4u * 4u;
        quads = array(load0(row, first, AXIS_SIZE(0)), load0(row, first + 16u, AXIS_SIZE(0)));
    }
    extremes[local] = vec2(extreme_of(bitcast<vec4<u32>>(quads[0])), extreme_of(bitcast<vec4<u32>>(quads[1])));
    workgroupBarrier();
#for M in 0..4
    let member##M = extremes[local / 4u * 4u + M##u];
#endfor
    let low = extreme_of(vec4(member0.x, member1.x, member2.x, member3.x));
    let high = extreme_of(vec4(member0.y, member1.y, member2.y, member3.y));
    let extreme = select(low, high, (high & MAGNITUDE) > (low & MAGNITUDE));

    // A block can't hold a NaN or an infinity, so it gets a NaN for its scale and all its values read
    // as NaN. A scale that overflows an f16 becomes infinite, and no value of its block is finite either.
    const F16_NAN = 0x7e00u;
    let scale = scale_for(bitcast<f32>(extreme));
    let half = select(encode_F16(vec4(scale)).x, F16_NAN, (extreme & MAGNITUDE) >= 0x7f800000u);
    return Share(half, encode_steps(steps_of(quads[0], scale), steps_of(quads[1], scale)));
}
