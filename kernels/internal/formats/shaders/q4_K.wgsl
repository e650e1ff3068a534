// q4_K: 256 values in eight runs of 32. The first chunk has two f16 factors, and a 6-bit scale and a
// 6-bit minimum for each run. Each run's nibbles then have a chunk, in which they lie as in q4_0.
// blocks.wgsl says what each name here is for.
#define BLOCK_LENGTH_Q4_K 256
#define GROUPED_Q4_K false
#define CHUNKS_Q4_K 9
#define PIECE_Q4_K 32

// Returns what a step of the run is worth, and what its values start from.
fn q4_K_line(head: vec4<u32>, run: u32) -> vec2<f32> {
    // The later runs take their top two bits from the bytes of the earlier ones.
    let later = (vec2(head.w, head.w >> 4u) & vec2(0x0f0f0f0fu)) | ((head.yz >> vec2(2u)) & vec2(0x30303030u));
    let sixes = (select(head.yz, later, run >= 4u) >> vec2(run % 4u * 8u)) & vec2(63u);
    return unpack2x16float(head.x) * vec2<f32>(sixes) * vec2(1.0, -1.0);
}

// shift is 0 for the low nibbles, and 4 for the high ones.
fn q4_K_values(word: u32, shift: u32, line: vec2<f32>) -> vec4<f32> {
    return fma(floats_of_fields(word, 0xfu, 0u, 0.0, shift), line.xxxx, line.yyyy);
}

#for K in 0..INPUTS
#if IN##K##_TYPE == Q4_K
struct Bits##K { head: vec4<u32>, word: u32 }

fn fetch_quad##K(row: u32, k: u32) -> Bits##K {
    let first = LEAD(K) + (row / 256u + k / 256u) * 9u;
    return Bits##K(in##K[first], in##K[first + 1u + k / 32u % 8u][k / 4u % 4u]);
}

fn unpack##K(bits: Bits##K, row: u32, k: u32) -> vec4<f32> {
    return q4_K_values(bits.word >> (k / 16u % 2u * 4u), 0u, q4_K_line(bits.head, k / 32u % 8u));
}

fn bound##K(block: u32) -> f32 {
    return dot(abs(unpack2x16float(in##K[LEAD(K) + block * 9u].x)), vec2(63.0 * 15.0, 63.0));
}

struct Piece##K { words: vec4<u32>, line: vec2<f32> }

fn piece_order##K(lane: u32, columns: u32) -> u32 { return lane & select(0u, 6u, columns > 1u); }

fn fetch_piece##K(base: u32, block: u32, k: u32, order: u32) -> Piece##K {
    let first = base + block * 9u;
    let run = k / 32u % 8u;
    return Piece##K(in_order(in##K[first + 1u + run], order), q4_K_line(in##K[first], run));
}

fn quad_of_piece##K(piece: Piece##K, turn: u32, order: u32) -> vec4<f32> {
    return q4_K_values(piece.words[turn % 4u], (turn ^ order) & 4u, piece.line);
}

fn scale_of_piece##K(piece: Piece##K) -> f32 { return 1.0; }
#endif
#endfor
