// Element types. Kernels work on quads: four elements, as their bits lie in memory.
// 16-bit types travel two to a word, so they need no shader-f16.
#pragma once

#define SIZE_F32 4
#define SIZE_I32 4
#define SIZE_U32 4
#define SIZE_F16 2
#define SIZE_BF16 2
#define SIZE_I16 2
#define SIZE_OF(T) SIZE_##T

alias Quad4 = vec4<u32>;
alias Quad2 = vec2<u32>;
#define QUAD_OF(T) Quad##SIZE_OF(T)

// Floats decode to vec4<f32> and signed integers to vec4<i32>.
#define DECODE(T) decode_##T
#define ENCODE(T) encode_##T

// The low halves of four words as a quad, and back.
fn join_halves(halves: vec4<u32>) -> Quad2 {
    return (halves.xz & vec2(0xffffu)) | (halves.yw << vec2(16u));
}

fn high_halves(quad: Quad2) -> vec4<u32> {
    return vec4(quad.x << 16u, quad.x & 0xffff0000u, quad.y << 16u, quad.y & 0xffff0000u);
}

fn decode_F32(quad: Quad4) -> vec4<f32> { return bitcast<vec4<f32>>(quad); }
fn encode_F32(values: vec4<f32>) -> Quad4 { return bitcast<vec4<u32>>(values); }

fn decode_I32(quad: Quad4) -> vec4<i32> { return bitcast<vec4<i32>>(quad); }
fn encode_I32(values: vec4<i32>) -> Quad4 { return bitcast<vec4<u32>>(values); }

fn decode_U32(quad: Quad4) -> vec4<u32> { return quad; }
fn encode_U32(values: vec4<u32>) -> Quad4 { return values; }

fn decode_I16(quad: Quad2) -> vec4<i32> { return bitcast<vec4<i32>>(high_halves(quad)) >> vec4(16u); }
fn encode_I16(values: vec4<i32>) -> Quad2 { return join_halves(bitcast<vec4<u32>>(values)); }

fn decode_BF16(quad: Quad2) -> vec4<f32> { return bitcast<vec4<f32>>(high_halves(quad)); }

fn encode_BF16(values: vec4<f32>) -> Quad2 {
    let bits = bitcast<vec4<u32>>(values);
    let nearest_even = bits + vec4(0x7fffu) + ((bits >> vec4(16u)) & vec4(1u));
    // Rounding could carry a NaN's payload into infinity.
    let is_nan = (bits & vec4(0x7fffffffu)) > vec4(0x7f800000u);
    return join_halves(select(nearest_even, bits | vec4(0x400000u), is_nan) >> vec4(16u));
}

fn decode_F16(quad: Quad2) -> vec4<f32> {
    return vec4(unpack2x16float(quad.x), unpack2x16float(quad.y));
}

const SMALLEST_F16_EXPONENT = 0x38800000u; // 2^-14

// Rounds to the nearest f16, ties to even, by scaling each value until an f16's last bit is worth 1.
// Packing and unpacking would not do: NVIDIA's compiler drops the pair.
fn round_to_f16(values: vec4<f32>) -> vec4<f32> {
    let bits = bitcast<vec4<u32>>(values);
    let exponent = max(bits & vec4(0x7f800000u), vec4(SMALLEST_F16_EXPONENT));
    let last_bit = exponent - vec4(10u << 23u);
    let scale = bitcast<vec4<f32>>(vec4(254u << 23u) - last_bit);
    let rounded = round(values * scale) * bitcast<vec4<f32>>(last_bit);
    let infinity = bitcast<vec4<f32>>((bits & vec4(0x80000000u)) | vec4(0x7f800000u));
    return select(rounded, infinity, abs(rounded) > vec4(65504.0));
}

fn encode_F16(values: vec4<f32>) -> Quad2 {
#ifdef DEVICE_PACKS_NEAREST
    return vec2(pack2x16float(values.xy), pack2x16float(values.zw));
#else
    // pack2x16float may round either way, and some devices truncate. It is undefined for infinity
    // and NaN, which on SwiftShader spill into the other half.
    let bits = bitcast<vec4<u32>>(values);
    let magnitude = bits & vec4(0x7fffffffu);
    let fits = magnitude < vec4(0x477ff000u); // 65520 rounds to infinity
    let exact = select(vec4(0.0), round_to_f16(values), fits);
    let sign = (bits >> vec4(16u)) & vec4(0x8000u);
    let special = sign | select(vec4(0x7c00u), vec4(0x7e00u), magnitude > vec4(0x7f800000u));
    return vec2(pack2x16float(exact.xy), pack2x16float(exact.zw)) | join_halves(select(special, vec4(0u), fits));
#endif
}
