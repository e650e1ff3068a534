// q6_K: an f16 factor and 256 values of six bits, each plus 32, in eight runs of 32.
// blocks.wgsl says what each name here is for.
//
//   chunks 0 to 7   the low nibbles of runs 0, 2, 1, 3, 4, 6, 5 and 7, which lie as in q4_0
//   chunks 8 to 11  a word of top bits for each 16 values. Those of quad Q are at bit 2Q of its bytes.
//   chunk 12        a signed byte for each 16 values, which scales them
#define BLOCK_LENGTH_Q6_K 256
#define GROUPED_Q6_K true
#define CHUNKS_Q6_K 13
#define PIECE_Q6_K 32

fn q6_K_nibble_chunk(run: u32) -> u32 { return (run & 4u) + run % 2u * 2u + run / 2u % 2u; }

// The chunk with the top bits of a run's first 16 values. The next has those of the rest.
fn q6_K_top_chunk(run: u32) -> u32 { return 8u + run / 4u * 2u; }

// quad counts from the start of the run.
fn q6_K_steps(nibbles: u32, tops: u32, quad: u32) -> vec4<f32> {
    let high = (tops >> (quad % 4u * 2u)) << 4u;
    return floats_of_fields(((nibbles >> (quad & 4u)) & 0x0f0f0f0fu) | (high & 0xf0f0f0f0u), 0x3fu, 0u, 32.0, 0u);
}

fn q6_K_scale(scales: u32, number: u32) -> f32 { return f32(bitcast<i32>(scales << (24u - number % 4u * 8u)) >> 24u); }

#for K in 0..INPUTS
#if IN##K##_TYPE == Q6_K
alias Bits##K = vec4<u32>;

fn fetch_quad##K(row: u32, k: u32) -> Bits##K {
    let block = row / 256u + k / 256u;
    let lead = LEAD(K);
    let first = lead + value_chunk(block, 13u);
    let run = k / 32u % 8u;
    return vec4(
        in##K[first + q6_K_nibble_chunk(run)][k / 4u % 4u],
        in##K[first + q6_K_top_chunk(run) + k / 16u % 2u][run % 4u],
        in##K[first + 12u][run / 2u],
        SCALE_WORD(K, lead, block),
    );
}

fn unpack##K(bits: Bits##K, row: u32, k: u32) -> vec4<f32> {
    return q6_K_steps(bits.x, bits.y, k / 4u % 8u) * (scale_in(bits.w, row / 256u + k / 256u) * q6_K_scale(bits.z, k / 16u));
}

fn bound##K(block: u32) -> f32 { return scale_in(SCALE_WORD(K, LEAD(K), block), block) * (128.0 * 32.0); }

struct Piece##K { nibbles: vec4<u32>, tops: vec2<u32>, scales: vec2<f32>, factor: f32 }

// Bit 4 of the order, which swaps the halves of a run, is applied as they are fetched.
fn piece_order##K(lane: u32, columns: u32) -> u32 { return lane & select(0u, 6u, columns > 1u); }

fn fetch_piece##K(base: u32, block: u32, k: u32, order: u32) -> Piece##K {
    let first = base + value_chunk(block, 13u);
    let run = k / 32u % 8u;
    let halves = vec2(0u, 1u) ^ vec2(order / 4u);
    let tops = first + q6_K_top_chunk(run);
    let scales = in##K[first + 12u][run / 2u];
    return Piece##K(
        in_order(in##K[first + q6_K_nibble_chunk(run)], order),
        vec2(in##K[tops + halves.x][run % 4u], in##K[tops + halves.y][run % 4u]),
        vec2(q6_K_scale(scales, run * 2u + halves.x), q6_K_scale(scales, run * 2u + halves.y)),
        scale_in(SCALE_WORD(K, base, block), block),
    );
}

fn quad_of_piece##K(piece: Piece##K, turn: u32, order: u32) -> vec4<f32> {
    return q6_K_steps(piece.nibbles[turn % 4u], piece.tops[turn / 4u], turn ^ order) * piece.scales[turn / 4u];
}

fn scale_of_piece##K(piece: Piece##K) -> f32 { return piece.factor; }
#endif
#endfor
