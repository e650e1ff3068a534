// q4_0: an f16 scale and 16 bytes. Byte j has value j in its low nibble and value j + 16 in its
// high one, each plus 8. blocks.wgsl says what each name here is for.
#define BLOCK_LENGTH_Q4_0 32
#define GROUPED_Q4_0 true
#define CHUNKS_Q4_0 1
#define PIECE_Q4_0 32

// shift is 0 for the low nibbles, and 4 for the high ones.
fn q4_0_steps(word: u32, shift: u32) -> vec4<f32> { return floats_of_fields(word, 0xfu, 0u, 8.0, shift); }

#for K in 0..INPUTS
#if IN##K##_TYPE == Q4_0
alias Bits##K = vec2<u32>;

fn fetch_quad##K(row: u32, k: u32) -> Bits##K {
    let block = row / 32u + k / 32u;
    let lead = LEAD(K);
    return vec2(in##K[lead + value_chunk(block, 1u)][k / 4u % 4u], SCALE_WORD(K, lead, block));
}

fn unpack##K(bits: Bits##K, row: u32, k: u32) -> vec4<f32> {
    return q4_0_steps(bits.x >> (k / 16u % 2u * 4u), 0u) * scale_in(bits.y, row / 32u + k / 32u);
}

fn bound##K(block: u32) -> f32 { return scale_in(SCALE_WORD(K, LEAD(K), block), block) * 8.0; }

struct Piece##K { words: vec4<u32>, scales: u32, block: u32 }

// With one column, reordering costs as much as it saves.
fn piece_order##K(lane: u32, columns: u32) -> u32 { return lane & select(0u, 6u, columns > 1u); }

fn fetch_piece##K(base: u32, block: u32, k: u32, order: u32) -> Piece##K {
    return Piece##K(in_order(in##K[base + value_chunk(block, 1u)], order), SCALE_WORD(K, base, block), block);
}

fn quad_of_piece##K(piece: Piece##K, turn: u32, order: u32) -> vec4<f32> {
    return q4_0_steps(piece.words[turn % 4u], (turn ^ order) & 4u);
}

fn scale_of_piece##K(piece: Piece##K) -> f32 { return scale_in(piece.scales, piece.block); }
#endif
#endfor

#if QUANTIZES_TO(Q4_0)
fn scale_for(extreme: f32) -> f32 { return extreme * -0.125; }

fn q4_0_word(steps: vec4<f32>) -> u32 { return join_bytes(min(vec4<u32>(steps + vec4(8.5)), vec4(15u))); }
fn encode_steps(low: vec4<f32>, high: vec4<f32>) -> array<u32, 1> { return array(q4_0_word(low) | (q4_0_word(high) << 4u)); }
#endif
