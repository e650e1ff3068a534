// Quantized types. Each has an include, listed at the end, which defines these macros for its name T:
//
//   BLOCK_LENGTH_T  the values in a block
//   GROUPED_T       true if blocks lie in groups of eight: a 16-byte chunk of their f16 scales, and
//                   then the rest of each. Otherwise they follow each other as they do in ggml.
//   CHUNKS_T        the 16-byte chunks of a block, without a scale that lies apart
//   PIECE_T         the consecutive values that a thread of a matrix-vector product takes at once
//
// For each input K of that type it defines these. A row is the address of its first value.
//
//   BitsK, fetch_quadK(row, k)  what values k to k + 3 of a row are made from. Zero bits give zeros.
//   unpackK(bits, row, k)       those values
//   boundK(block)               a number whose magnitude no value of the block exceeds
//   piece_orderK(lane, columns) a number by which a lane reorders the quads of its pieces, or zero
//   PieceK, fetch_pieceK(base, block, k, order)
//                               the piece at k, in the given block of those that start at chunk base
//   quad_of_pieceK(piece, turn, order)
//                               its quad number turn ^ order, before scaling
//   scale_of_pieceK(piece)      what the piece's quads are then multiplied by
//
// A type that floats can be quantized to also defines what quantize.wgsl asks for, if the includer
// has made QUANTIZES_TO(T) true.
// The includer declares params, as in space.wgsl, and binds each quantized input as chunks.
#pragma once

#ifndef QUANTIZES_TO
#define QUANTIZES_TO(T) false
#endif

// The chunks of input K's binding that come before address 0.
#ifndef LEAD
#define LEAD(K) params.lead[K + 1]
#endif

#define IS_QUANTIZED(T) (T != F32 && T != F16 && T != BF16 && T != I32 && T != I16 && T != U32 && T != NONE)
#define BLOCK_LENGTH(T) BLOCK_LENGTH_##T
#define IS_GROUPED(T) GROUPED_##T
#define BLOCK_CHUNKS(T) CHUNKS_##T
#define PIECE_LENGTH(T) PIECE_##T

// For grouped blocks, the chunk that has a block's scale, and the first that has the rest of it.
fn scale_chunk(block: u32, chunks: u32) -> u32 { return block / 8u * (8u * chunks + 1u); }
fn value_chunk(block: u32, chunks: u32) -> u32 { return block * chunks + block / 8u + 1u; }

// The word of that chunk that has the scale, and the scale in that word.
fn scale_word(block: u32) -> u32 { return block / 2u % 4u; }
fn scale_in(word: u32, block: u32) -> f32 { return unpack2x16float(word >> (block % 2u * 16u)).x; }

// The first chunk of a block of type T.
#define FIRST_CHUNK(T, NUMBER) select(NUMBER * BLOCK_CHUNKS(T)##u, value_chunk(NUMBER, BLOCK_CHUNKS(T)##u), IS_GROUPED(T))

// The word of input K that has the scale of a grouped block, counted from chunk BASE.
#define SCALE_WORD(K, BASE, NUMBER) in##K[BASE + scale_chunk(NUMBER, BLOCK_CHUNKS(IN##K##_TYPE)##u)][scale_word(NUMBER)]

// GPUs convert integers to floats slowly. This lays a field of each byte into the mantissa of a float
// whose exponent makes the field's last bit worth 1, and subtracts the rest, which is exact.
// Each result is ((byte >> shift) & mask ^ flip) - zero.
fn floats_of_fields(word: u32, mask: u32, flip: u32, zero: f32, shift: u32) -> vec4<f32> {
    let shifts = vec4(0u, 8u, 0u, 8u) + vec4(shift);
    let ones = (vec4(150u) - shifts) << vec4(23u);
    let fields = vec4(word, word, word >> 16u, word >> 16u) & (vec4(mask) << shifts);
    // With a constant here, NVIDIA would need one instruction for each of & and ^.
    let marks = (ones | (vec4(flip) << shifts)) + vec4(params.zero);
    return bitcast<vec4<f32>>(fields ^ marks) - (bitcast<vec4<f32>>(ones) + vec4(zero));
}

// The low byte of each lane, in one word.
fn join_bytes(bytes: vec4<u32>) -> u32 {
    return dot(bytes & vec4(0xffu), vec4(1u, 0x100u, 0x10000u, 0x1000000u));
}

// The words of a chunk, such that word W is its word W ^ (order & 2).
fn in_order(chunk: vec4<u32>, order: u32) -> vec4<u32> { return select(chunk, chunk.zwxy, (order & 2u) != 0u); }

#include "q8_0.wgsl"
#include "q4_0.wgsl"
#include "q4_K.wgsl"
#include "q6_K.wgsl"
