// move_piece for rows.wgsl, where the destination is quantized. A team shares a block, and each
// member makes one word of its values. Stores that left gaps in a cache sector would cost double.
#define DST_CHUNKS BLOCK_CHUNKS(DST_TYPE)
#define TEAM (4u * DST_CHUNKS##u)
#define PIECE (32u / TEAM)
#define OWN_QUADS (2 / DST_CHUNKS)

struct Share {
    scale: u32, // an f16, in the low bits
    word: u32,
}

#if IS_QUANTIZED(IN0_TYPE)
fn make_share(row: u32, k: u32, local: u32, wanted: bool) -> Share {
    let number = (row + k) / 32u;
    return Share(fetch_scale(number) >> (number % 2u * 16u), in0[first_chunk(number) + local % TEAM / 4u][local % 4u]);
}
#else
fn join_bytes(bytes: vec4<u32>) -> u32 {
    return dot(bytes & vec4(0xffu), vec4(1u, 0x100u, 0x10000u, 0x1000000u));
}

// WGSL's division may be a few last places off, which would tip values that lie near a half.
// This corrects it with the exact remainder of the mantissas, so blocks equal those of the CPU.
// It gives zero where an operand or the result is too small to be a normal number.
fn divide(a: vec4<f32>, b: f32) -> vec4<f32> {
    let a_bits = bitcast<vec4<u32>>(a);
    let b_bits = vec4(bitcast<u32>(b));
    let top = (a_bits & vec4(0x7fffffu)) | vec4(0x800000u);
    let bottom = (b_bits & vec4(0x7fffffu)) | vec4(0x800000u);
    let shift = select(vec4(23u), vec4(24u), top < bottom);
    let low_guess = vec4<u32>(vec4<f32>(top) / vec4<f32>(bottom) * vec4<f32>(vec4(1u) << shift)) - vec4(8u);
    let mantissa = low_guess + (2u * ((top << shift) - low_guess * bottom) + bottom) / (2u * bottom);

    let a_exponent = (a_bits >> vec4(23u)) & vec4(0xffu);
    let b_exponent = (b_bits >> vec4(23u)) & vec4(0xffu);
    let exponent = vec4<i32>(a_exponent + vec4(149u)) - vec4<i32>(b_exponent + shift);
    let bits = ((a_bits ^ b_bits) & vec4(0x80000000u)) | ((vec4<u32>(exponent) << vec4(23u)) + mantissa);
    let is_normal = min(vec4<i32>(min(a_exponent, b_exponent)), exponent) > vec4(0);
    return select(vec4(0.0), bitcast<vec4<f32>>(bits), is_normal);
}

// Returns values / scale, as exactly as their rounding to whole steps needs. Only a quotient near a
// half needs divide, which costs several times the rest of the kernel.
fn steps_of(values: vec4<f32>, scale: f32) -> vec4<f32> {
    const NEAR = 0x1p-13; // twice the error of a quotient up to 127
    let rough = values * (1.0 / scale);
    let ordinary = abs(scale) > 0x1p-100 && abs(scale) < 0x1p100;
    if (ordinary && all(abs(fract(rough) - vec4(0.5)) > vec4(NEAR))) {
        return rough;
    }
    return divide(values, scale);
}

fn first_extreme(a: f32, b: f32) -> f32 { return select(a, b, abs(b) > abs(a)); }

// The first value of the largest magnitude, which is never a NaN.
fn extreme_of(values: vec4<f32>) -> f32 {
    return first_extreme(first_extreme(first_extreme(first_extreme(0.0, values.x), values.y), values.z), values.w);
}

// For each block, the extreme of each of its quads.
const BLOCKS = WG_SIZE##u / TEAM;
var<workgroup> extremes: array<array<f32, 8>, BLOCKS>;

fn make_share(row: u32, k: u32, local: u32, wanted: bool) -> Share {
    let member = local % TEAM;
    var quads: array<vec4<f32>, OWN_QUADS>;
    if (wanted) {
#for Q in 0..OWN_QUADS
        quads[Q] = load0(row, k / 32u * 32u + (member + Q##u * TEAM) * 4u, AXIS_SIZE(0));
#endfor
    }
#for Q in 0..OWN_QUADS
    extremes[local / TEAM][member + Q##u * TEAM] = extreme_of(quads[Q]);
#endfor
    workgroupBarrier();
    let e = extremes[local / TEAM];
    let extreme = first_extreme(extreme_of(vec4(e[0], e[1], e[2], e[3])), extreme_of(vec4(e[4], e[5], e[6], e[7])));

#if DST_TYPE == Q8_0
    let scale = divide(vec4(abs(extreme)), 127.0).x;
    let steps = steps_of(quads[0], scale);
    // Halves round away from zero.
    let word = join_bytes(bitcast<vec4<u32>>(vec4<i32>(steps * 2.0) - vec4<i32>(steps)));
#else
    let scale = extreme * -0.125;
#for Q in 0..2
    let nibbles##Q = join_bytes(min(vec4<u32>(steps_of(quads[Q], scale) + vec4(8.5)), vec4(15u)));
#endfor
    let word = nibbles0 | (nibbles1 << 4u);
#endif
    return Share(encode_F16(vec4(scale)).x, word);
}
#endif

fn move_piece(place: vec3<u32>, k: u32, local: u32, wanted: bool) {
    let share = make_share(place.y, k, local, wanted);
    if (!wanted) {
        return;
    }
    let number = (place.x + k) / 32u;
    atomicStore(&dst[(params.lead.x + value_chunk(number, DST_CHUNKS##u)) * 4u + local % TEAM], share.word);
    if (local % TEAM == 0u) {
        store_half((params.lead.x + scale_chunk(number, DST_CHUNKS##u)) * 4u + scale_word(number), number % 2u, share.scale);
    }
}
