// move_piece for rows.wgsl, where the destination is quantized. Four threads share a block, so that
// their loads and stores lie side by side. Member M takes quads M and M + 4, which q4_0 packs together.
#define DST_CHUNKS BLOCK_CHUNKS(DST_TYPE)

struct Share {
    scale: u32, // an f16, in the low bits
    words: array<u32, DST_CHUNKS>, // word M of each of the block's chunks
}

#if IS_QUANTIZED(IN0_TYPE)
fn make_share(row: u32, k: u32, local: u32, wanted: bool) -> Share {
    let number = (row + k) / 32u;
    var share: Share;
    share.scale = fetch_scale(number) >> (number % 2u * 16u);
#for CHUNK in 0..DST_CHUNKS
    share.words[CHUNK] = in0[first_chunk(number) + CHUNK##u][local % 4u];
#endfor
    return share;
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

// The first value of the largest magnitude.
fn extreme_of(values: vec4<f32>) -> f32 {
    var extreme = 0.0;
#for LANE in 0..4
    extreme = select(extreme, values[LANE], abs(values[LANE]) > abs(extreme));
#endfor
    return extreme;
}

var<workgroup> extremes: array<vec2<f32>, WG_SIZE>;

fn make_share(row: u32, k: u32, local: u32, wanted: bool) -> Share {
    var quads: array<vec4<f32>, 2>;
    if (wanted) {
        let first = k - local % 4u * 4u;
        quads = array(load0(row, first, AXIS_SIZE(0)), load0(row, first + 16u, AXIS_SIZE(0)));
    }
    extremes[local] = vec2(extreme_of(quads[0]), extreme_of(quads[1]));
    workgroupBarrier();
    let team = local / 4u * 4u;
    let halves = transpose(mat4x2(extremes[team], extremes[team + 1u], extremes[team + 2u], extremes[team + 3u]));
    let extreme = extreme_of(vec4(extreme_of(halves[0]), extreme_of(halves[1]), 0.0, 0.0));

    var share: Share;
#if DST_TYPE == Q8_0
    let scale = divide(vec4(abs(extreme)), 127.0).x;
#for Q in 0..2
    let steps##Q = steps_of(quads[Q], scale);
    // Halves round away from zero.
    share.words[Q] = join_bytes(bitcast<vec4<u32>>(vec4<i32>(steps##Q * 2.0) - vec4<i32>(steps##Q)));
#endfor
#else
    let scale = extreme * -0.125;
#for Q in 0..2
    share.words[0] |= join_bytes(min(vec4<u32>(steps_of(quads[Q], scale) + vec4(8.5)), vec4(15u))) << (Q##u * 4u);
#endfor
#endif
    share.scale = encode_F16(vec4(scale)).x;
    return share;
}
#endif

fn move_piece(place: vec3<u32>, k: u32, local: u32, wanted: bool) {
    let share = make_share(place.y, k, local, wanted);
    if (!wanted) {
        return;
    }
    let number = (place.x + k) / 32u;
    let member = local % 4u;
#for CHUNK in 0..DST_CHUNKS
    atomicStore(&dst[(params.lead.x + value_chunk(number, DST_CHUNKS##u) + CHUNK##u) * 4u + member], share.words[CHUNK]);
#endfor
    if (member == 0u) {
        store_half((params.lead.x + scale_chunk(number, DST_CHUNKS##u)) * 4u + scale_word(number), number % 2u, share.scale);
    }
}
