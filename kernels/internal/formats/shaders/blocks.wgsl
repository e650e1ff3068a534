// Quantized types. A block is 32 values with one f16 scale. On the device, blocks lie in groups
// of eight: a 16-byte chunk of their scales, then the chunks of their values, as ggml packs them.
#pragma once
#include "space.wgsl"

#define IS_QUANTIZED(T) (T == Q8_0 || T == Q4_0)
#define CHUNKS_Q8_0 2
#define CHUNKS_Q4_0 1
#define BLOCK_CHUNKS(T) CHUNKS_##T

// The chunk that has a block's scale, and the first that has its values.
fn scale_chunk(block: u32, chunks: u32) -> u32 { return block / 8u * (8u * chunks + 1u); }
fn value_chunk(block: u32, chunks: u32) -> u32 { return block * chunks + block / 8u + 1u; }

// The word of that chunk that has the scale, and the scale in that word.
fn scale_word(block: u32) -> u32 { return block / 2u % 4u; }
fn scale_in(word: u32, block: u32) -> f32 { return unpack2x16float(word >> (block % 2u * 16u)).x; }

// GPUs convert integers to floats slowly. These lay a field into the mantissa of a float whose
// exponent makes the field's last bit worth 1, and subtract the rest, which is exact.
fn floats_of_fields(word: u32, mask: u32, flip: u32, zero: f32, shift: u32) -> vec4<f32> {
    let shifts = vec4(0u, 8u, 0u, 8u) + vec4(shift);
    let ones = (vec4(150u) - shifts) << vec4(23u);
    let fields = vec4(word, word, word >> 16u, word >> 16u) & (vec4(mask) << shifts);
    // With a constant here, NVIDIA would need one instruction for each of & and ^.
    let marks = (ones | (vec4(flip) << shifts)) + vec4(params.zero);
    return bitcast<vec4<f32>>(fields ^ marks) - (bitcast<vec4<f32>>(ones) + vec4(zero));
}

fn signed_bytes(word: u32) -> vec4<f32> { return floats_of_fields(word, 0xffu, 0x80u, 128.0, 0u); }
// shift is 0 for the low nibbles, and 4 for the high ones.
fn nibbles(word: u32, shift: u32) -> vec4<f32> { return floats_of_fields(word, 0xfu, 0u, 8.0, shift); }
