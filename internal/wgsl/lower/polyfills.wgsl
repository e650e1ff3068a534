// Functions that lowering adds to a shader. FLOAT, BITS and INT stand for f32, u32 and i32, or for
// vectors of them. A blank line separates functions. Every literal is concrete, for the oldest runtime.

// Rounds to the nearest f16, ties to even. pack2x16float would be shorter, but some devices truncate
// in it, and compilers cancel it against an unpack.
fn round_to_f16(x: FLOAT) -> FLOAT {
    let bits = bitcast<BITS>(x);
    let spacing = max(bits & BITS(0x7f800000u), BITS(0x38800000u)) - BITS(0x05000000u);
    let rounded = round(x * bitcast<FLOAT>(BITS(0x7f000000u) - spacing)) * bitcast<FLOAT>(spacing);
    let infinity = bitcast<FLOAT>((bits & BITS(0x80000000u)) | BITS(0x7f800000u));
    return select(rounded, infinity, abs(rounded) > FLOAT(65504f));
}

// Reads the low 16 bits. Every pattern survives the way back, subnormals and the payloads of NaNs
// too, since shaders keep packed integers in arrays of f16.
fn f16_from_bits(bits: BITS) -> FLOAT {
    let magnitude = bits & BITS(0x7fffu);
    let bias = select(BITS(0x38000000u), BITS(0x70000000u), magnitude >= BITS(0x7c00u));
    let subnormal = bitcast<BITS>(FLOAT(magnitude) * 5.9604644775390625e-8f);
    let wide = select((magnitude << BITS(13u)) + bias, subnormal, magnitude < BITS(0x400u));
    return bitcast<FLOAT>(wide | ((bits & BITS(0x8000u)) << BITS(16u)));
}

// x is already rounded.
fn f16_to_bits(x: FLOAT) -> BITS {
    let bits = bitcast<BITS>(x);
    let magnitude = bits & BITS(0x7fffffffu);
    let bias = select(BITS(0x38000000u), BITS(0x70000000u), magnitude >= BITS(0x7f800000u));
    let subnormal = BITS(abs(x) * 16777216f);
    let narrow = select((magnitude - bias) >> BITS(13u), subnormal, magnitude < BITS(0x38800000u));
    return narrow | ((bits >> BITS(16u)) & BITS(0x8000u));
}

fn unpack_2_f16(word: u32) -> vec2<f32> {
    return vec2<f32>(f16_from_bits(word), f16_from_bits(word >> 16u));
}

fn unpack_4_f16(words: vec2<u32>) -> vec4<f32> {
    return vec4<f32>(unpack_2_f16(words.x), unpack_2_f16(words.y));
}

fn pack_2_f16(x: vec2<f32>) -> u32 {
    return f16_to_bits(x.x) | (f16_to_bits(x.y) << 16u);
}

// A NaN whose payload lies in the bits that are dropped would otherwise become an infinity.
fn pack_rounded_halves(x: vec2<f32>) -> u32 {
    let is_nan = (bitcast<vec2<u32>>(x) & vec2<u32>(0x7fffffffu)) > vec2<u32>(0x7f800000u);
    let low = round_to_f16(x.x);
    let high = round_to_f16(x.y);
    let word = pack_2_f16(vec2<f32>(low, high));
    let halves = select(vec2<u32>(word & 0xffffu, word >> 16u), vec2<u32>(0x7e00u), is_nan);
    return halves.x | (halves.y << 16u);
}

fn pack_4_f16(x: vec4<f32>) -> vec2<u32> {
    return vec2<u32>(pack_2_f16(x.xy), pack_2_f16(x.zw));
}

// These four give the bits of a real f16. A NaN may lose its payload on the way.
fn unpack2x16(word: u32) -> vec2<f32> {
    return unpack2x16float(word);
}

fn unpack4x16(words: vec2<u32>) -> vec4<f32> {
    return vec4<f32>(unpack2x16float(words.x), unpack2x16float(words.y));
}

fn pack2x16(x: vec2<f32>) -> u32 {
    return pack2x16float(x);
}

fn pack4x16(x: vec4<f32>) -> vec2<u32> {
    return vec2<u32>(pack2x16float(x.xy), pack2x16float(x.zw));
}

// In barrier_between(barrier(), x), x is evaluated between two barriers.
fn barrier() -> bool {
    workgroupBarrier();
    return true;
}

fn barrier_between(passed: bool, x: u32) -> u32 {
    workgroupBarrier();
    return x;
}

// A divisor of 0, or of -1 under the lowest i32, counts as 1.
fn signed_quotient(a: INT, b: INT) -> INT {
    let overflows = (a == INT(-2147483647i - 1i)) & (b == INT(-1i));
    return a / select(b, INT(1i), (b == INT(0i)) | overflows);
}

fn signed_remainder(a: INT, b: INT) -> INT {
    let overflows = (a == INT(-2147483647i - 1i)) & (b == INT(-1i));
    let divisor = select(b, INT(1i), (b == INT(0i)) | overflows);
    return a - a / divisor * divisor;
}

// The bounds are the nearest that both types have.
fn saturate_to_i32(x: FLOAT) -> INT {
    return INT(clamp(x, FLOAT(-2147483648f), FLOAT(2147483520f)));
}

fn saturate_to_u32(x: FLOAT) -> BITS {
    return BITS(clamp(x, FLOAT(0f), FLOAT(4294967040f)));
}

fn unpack4xU8(word: u32) -> vec4<u32> {
    return (vec4<u32>(word) >> vec4<u32>(0u, 8u, 16u, 24u)) & vec4<u32>(0xffu);
}

fn unpack4xI8(word: u32) -> vec4<i32> {
    return bitcast<vec4<i32>>(vec4<u32>(word) << vec4<u32>(24u, 16u, 8u, 0u)) >> vec4<u32>(24u);
}

fn pack4xU8(x: vec4<u32>) -> u32 {
    let bytes = (x & vec4<u32>(0xffu)) << vec4<u32>(0u, 8u, 16u, 24u);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}

fn pack4xI8(x: vec4<i32>) -> u32 {
    return pack4xU8(bitcast<vec4<u32>>(x));
}

fn pack4xU8Clamp(x: vec4<u32>) -> u32 {
    return pack4xU8(min(x, vec4<u32>(255u)));
}

fn pack4xI8Clamp(x: vec4<i32>) -> u32 {
    return pack4xI8(clamp(x, vec4<i32>(-128i), vec4<i32>(127i)));
}

fn dot4U8Packed(a: u32, b: u32) -> u32 {
    let products = unpack4xU8(a) * unpack4xU8(b);
    return products.x + products.y + products.z + products.w;
}

fn dot4I8Packed(a: u32, b: u32) -> i32 {
    let products = unpack4xI8(a) * unpack4xI8(b);
    return products.x + products.y + products.z + products.w;
}

// Mesa 22 gets the upper half wrong whenever it can work out the argument while it compiles.
fn unpack_each_half(word: u32) -> vec2<f32> {
    return vec2<f32>(unpack2x16float(word).x, unpack2x16float(word >> 16u).x);
}

// In the same case, it lets the sign of one byte spill into the bytes above.
fn pack_signed_bytes(x: vec4<f32>) -> u32 {
    return pack4xI8(vec4<i32>(floor(clamp(x, vec4<f32>(-1f), vec4<f32>(1f)) * 127f + 0.5f)));
}

// Says whether the runtime still lets a loop go round. There are two counters, since a compiler knows
// the value that the loop's own condition tests.
fn has_turns_left(zero: u32) -> bool {
    var turns = 0u;
    for (var left = zero + 3u; left != 0u; left -= 1u) { turns += 1u; }
    return turns == 3u;
}

// This is textureSampleBaseClampToEdge, which stays half a texel inside the edges so that no sampler wraps.
fn sample_inside_edges(image: texture_2d<f32>, blend: sampler, at: vec2<f32>) -> vec4<f32> {
    let margin = vec2<f32>(0.5f) / vec2<f32>(textureDimensions(image));
    return textureSampleLevel(image, blend, clamp(at, margin, vec2<f32>(1f) - margin), 0f);
}
