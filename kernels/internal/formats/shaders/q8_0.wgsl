// q8_0: an f16 scale and 32 signed bytes. blocks.wgsl says what each name here is for.
#define BLOCK_LENGTH_Q8_0 32
#define GROUPED_Q8_0 true
#define CHUNKS_Q8_0 2
#define PIECE_Q8_0 16

fn q8_0_steps(word: u32) -> vec4<f32> { return floats_of_fields(word, 0xffu, 0x80u, 128.0, 0u); }

#for K in 0..INPUTS
#if IN##K##_TYPE == Q8_0
alias Bits##K = vec2<u32>;

fn fetch_quad##K(row: u32, k: u32) -> Bits##K {
    let block = row / 32u + k / 32u;
    let lead = LEAD(K);
    return vec2(in##K[lead + value_chunk(block, 2u) + k / 16u % 2u][k / 4u % 4u], SCALE_WORD(K, lead, block));
}

fn unpack##K(bits: Bits##K, row: u32, k: u32) -> vec4<f32> {
    return q8_0_steps(bits.x) * scale_in(bits.y, row / 32u + k / 32u);
}

fn bound##K(block: u32) -> f32 { return scale_in(SCALE_WORD(K, LEAD(K), block), block) * 128.0; }

struct Piece##K { words: vec4<u32>, scales: u32, block: u32 }

fn piece_order##K(lane: u32, columns: u32) -> u32 { return (lane / 2u) & 2u; }

fn fetch_piece##K(base: u32, block: u32, k: u32, order: u32) -> Piece##K {
    return Piece##K(in_order(in##K[base + (value_chunk(block, 2u) + k / 16u % 2u)], order), SCALE_WORD(K, base, block), block);
}

fn quad_of_piece##K(piece: Piece##K, turn: u32, order: u32) -> vec4<f32> { return q8_0_steps(piece.words[turn]); }
fn scale_of_piece##K(piece: Piece##K) -> f32 { return scale_in(piece.scales, piece.block); }
#endif
#endfor

#if QUANTIZES_TO(Q8_0)
fn scale_for(extreme: f32) -> f32 { return divide(abs(extreme), 127.0); }

// Halves round away from zero.
fn q8_0_word(steps: vec4<f32>) -> u32 { return join_bytes(bitcast<vec4<u32>>(vec4<i32>(steps * 2.0) - vec4<i32>(steps))); }
fn encode_steps(low: vec4<f32>, high: vec4<f32>) -> array<u32, 2> { return array(q8_0_word(low), q8_0_word(high)); }
#endif
