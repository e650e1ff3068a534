// A matrix product with few columns, where reading the weights is all the cost. A team of LANES
// threads shares the terms of ROWS by COLUMNS sums, so a piece of x, once loaded, serves ROWS rows.
//
// Teams are numbered across the whole batch. With one lane, that is the path for many tiny
// matrices: a thread needs no workgroup memory and no barrier. With no x, it sums rows.
//
//#variant weights F32 F16 BF16 Q8_0 Q4_0 Q4_K Q6_K -> IN0_TYPE={weights}
//#variant x       F32 F16 BF16 NONE                -> IN1_TYPE={x}
//#variant load    VECTOR GATHER ACROSS QUADS       -> LOAD={load}
//#variant blocks  (ANYWHERE) IN_STEP               -> {blocks}
//#exclude blocks == IN_STEP && (weights == F32 || weights == F16 || weights == BF16)
//#exclude load != VECTOR && weights != F32 && weights != F16 && weights != BF16
//#exclude x == NONE && (weights != F32 || load != ACROSS)
//#param   COLUMNS 1
//#param   ROWS    PLANNED_ROWS   tune 2 4 8
//#param   LANES   PLANNED_LANES  tune 8 32 64 128 256
//#param   UNROLL  PLANNED_UNROLL tune 1 2 4
//#param   PLANNED_ROWS   4
//#param   PLANNED_LANES  64
//#param   PLANNED_UNROLL 1
//#exclude load == QUADS && ROWS != 4
//#exclude UNROLL > 1 && weights != F32 && weights != F16 && weights != BF16

// With these loads the weights are transposed, so neighbouring threads take neighbouring rows.
#define IS_ACROSS (LOAD == ACROSS || LOAD == QUADS)
#if LOAD == QUADS
#define IN0_LOAD VECTOR
#define IN1_LOAD VECTOR
#endif

#if LANES > 128
#define WG_SIZE LANES
#elif LANES >= 32 && LANES <= 64 && !IS_ACROSS
#define WG_SIZE 64
#else
#define WG_SIZE 128
#endif

#if IN1_TYPE == NONE
#define INPUTS 1
#else
#define INPUTS 2
#endif
#define SPACING LANES
#define STORE SCATTER
#include "include/product.wgsl"
#include "quads.wgsl"

#define TEAMS (WG_SIZE##u / LANES##u)

// A piece is the terms that a lane takes at once: a quad, or as much of a block as its format says.
#if IS_QUANTIZED(IN0_TYPE)
#define PIECE PIECE_LENGTH(IN0_TYPE)##u
#define BLOCK BLOCK_LENGTH(IN0_TYPE)##u
#else
#define PIECE 4u
#endif

#include "include/team.wgsl"

fn add_products(sum: f32, a: vec4<f32>, b: vec4<f32>) -> f32 {
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
#if IS_ACROSS
    let team = thread % TEAMS;
    let lane = thread / TEAMS % LANES##u;
#else
    let team = thread / LANES##u % TEAMS;
    let lane = thread % LANES##u;
#endif
    let item = grid_group(group, groups) * TEAMS + team;
    var part = find_part(min(item, params.count - 1u), ROWS##u, COLUMNS##u);
    if (item >= params.count) {
        // A surplus team still has to reach the barriers.
        part.end = 0u;
        part.row = ROW_COUNT;
    }

#for R in 0..ROWS
    let row##R = row_of_in0(part, R##u);
#for C in 0..COLUMNS
    var sum##R##_##C = 0.0;
#endfor
#endfor
#for C in 0..COLUMNS
    let column##C = row_of_in1(part, C##u);
#endfor

#if LOAD == VECTOR || LOAD == QUADS
    let start = part.start + lane * PIECE;
#else
    let start = part.start + lane;
#endif
#if IS_QUANTIZED(IN0_TYPE)
    // The pieces of x that neighbouring lanes read are a multiple of 64 bytes apart, and so in the same
    // banks of the cache. So each lane takes its piece's quads in its own order: quad Q ^ order in turn Q.
    let order = piece_order0(lane, COLUMNS##u);
    for (var k = start; k < part.end; k += LANES##u * PIECE) {
#for R in 0..ROWS
#ifdef IN_STEP
        // All rows start at the same block of a group, so they share most of the address.
        let block##R = row0 / BLOCK % 8u + k / BLOCK;
        let base##R = params.lead.y + scale_chunk(row##R / BLOCK, BLOCK_CHUNKS(IN0_TYPE)##u);
#else
        let block##R = row##R / BLOCK + k / BLOCK;
        let base##R = params.lead.y;
#endif
        let piece##R = fetch_piece0(base##R, block##R, k, order);
#for C in 0..COLUMNS
        var unscaled##R##_##C = 0.0;
#endfor
#endfor
#for Q in 0..PIECE / 4
        {
#for C in 0..COLUMNS
            let x##C = DECODE(IN1_TYPE)(in1[column##C / 4u + k / 4u + (Q##u ^ order)]);
#endfor
#for R in 0..ROWS
            let weights##R = quad_of_piece0(piece##R, Q##u, order);
#for C in 0..COLUMNS
            unscaled##R##_##C = add_products(unscaled##R##_##C, weights##R, x##C);
#endfor
#endfor
        }
#endfor
#for R in 0..ROWS
#for C in 0..COLUMNS
        sum##R##_##C += unscaled##R##_##C * scale_of_piece0(piece##R);
#endfor
#endfor
    }
#else
    for (var k = start; k < part.end; k += LANES##u * PIECE * UNROLL##u) {
#for U in 0..UNROLL
        let k##U = k + U##u * LANES##u * PIECE;
#if LOAD == QUADS
        // Each load has one term of all four rows.
#for T in 0..4
        let bits##U##_##T = fetch0(row0 + (k##U + T##u) * STRIDES(0).y, 0u, u32(k##U < part.end));
#endfor
#else
#for R in 0..ROWS
        let bits##U##_##R = fetch0(row##R, k##U, part.end);
#endfor
#endif
#endfor
#for U in 0..UNROLL
        {
#for C in 0..COLUMNS
#if IN1_TYPE == NONE
            let x##C = vec4(1.0);
#else
            let x##C = load1(column##C, k##U, part.end);
#endif
#endfor
#if LOAD == QUADS
#for T in 0..4
            let quad##T = DECODE(IN0_TYPE)(bits##U##_##T);
#endfor
#endif
#for R in 0..ROWS
#if LOAD == QUADS
            let weights##R = vec4(quad0[R], quad1[R], quad2[R], quad3[R]);
#else
            let weights##R = unpack0(bits##U##_##R, row##R, k##U);
#endif
#for C in 0..COLUMNS
            sum##R##_##C = add_products(sum##R##_##C, weights##R, x##C);
#endfor
#endfor
        }
#endfor
    }
#endif

    store_team(part, team, lane, Sums(
#for C in 0..COLUMNS
#for R in 0..ROWS
        sum##R##_##C,
#endfor
#endfor
    ));
}
