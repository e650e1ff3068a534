// A matrix product with few columns, where reading the weights is all the cost. A team of LANES
// threads shares the terms of ROWS by COLUMNS sums, so a piece of x, once loaded, serves ROWS rows.
//
// Teams are numbered across the whole batch. With one lane, that is the path for many tiny
// matrices: a thread needs no workgroup memory and no barrier. With no x, it sums rows.
//
//#variant weights F32 F16 BF16 Q8_0 Q4_0 -> IN0_TYPE={weights}
//#variant x       F32 F16 BF16 NONE      -> IN1_TYPE={x}
//#variant load    VECTOR GATHER ACROSS   -> LOAD={load}
//#exclude load != VECTOR && (weights == Q8_0 || weights == Q4_0)
//#exclude x == NONE && (weights != F32 || load != ACROSS)
//#param   COLUMNS 1
//#param   ROWS    4   tune 2 8
//#param   LANES   64  tune 32 128
//#param   WG_SIZE 128 tune 256
//#param   UNROLL  1   tune 2
//#exclude LANES > WG_SIZE
#if IN1_TYPE == NONE
#define INPUTS 1
#else
#define INPUTS 2
#endif
#define SPACING LANES
#define STORE SCATTER
#include "include/product.wgsl"
#include "include/quads.wgsl"

#define TEAMS (WG_SIZE##u / LANES##u)
#define SUMS (ROWS##u * COLUMNS##u)

// A piece is the terms that a lane takes at once: a quad, or 16 bytes of a block.
#if IS_QUANTIZED(IN0_TYPE)
#define PIECE (32u / IN_CHUNKS##u)
#else
#define PIECE 4u
#endif

#if LANES > 1
// The lanes' sums are added in two rounds, of which the first leaves PARTS of each.
#if LANES > 16
#define PARTS 8u
#else
#define PARTS 1u
#endif
const PITCH = LANES##u + PARTS;
const PARTIAL_COUNT = TEAMS * SUMS * PITCH;
var<workgroup> partials: array<f32, PARTIAL_COUNT>;

fn add_partials(first: u32, count: u32, step: u32) -> f32 {
    var sum = 0.0;
    for (var i = 0u; i < count; i++) {
        sum += partials[first + i * step];
    }
    return sum;
}
#endif

fn add_products(sum: f32, a: vec4<f32>, b: vec4<f32>) -> f32 {
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}

#if IS_QUANTIZED(IN0_TYPE)
fn quad_of_piece(piece: vec4<u32>, quad: u32) -> vec4<f32> {
#if IN0_TYPE == Q8_0
    return signed_bytes(piece[quad]);
#else
    if (quad < 4u) {
        return low_nibbles(piece[quad % 4u]);
    }
    return high_nibbles(piece[quad % 4u]);
#endif
}

// If x is dealt, it has the first quad of every piece, then the second, and so on. Neighbouring
// lanes then read neighbouring quads.
fn x_of_piece(row: u32, k: u32, quad: u32) -> vec4<f32> {
#ifdef DEALT
    return DECODE(IN1_TYPE)(in1[row / 4u + k / PIECE + quad * (AXIS_SIZE(0) / PIECE)]);
#else
    return DECODE(IN1_TYPE)(in1[row / 4u + k / 4u + quad]);
#endif
}
#endif

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
#if LOAD == ACROSS
    // The weights are transposed, so neighbouring threads take neighbouring rows.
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

#if LOAD == VECTOR
    let start = part.start + lane * PIECE;
#else
    let start = part.start + lane;
#endif
#if IS_QUANTIZED(IN0_TYPE)
    for (var k = start; k < part.end; k += LANES##u * PIECE) {
#for R in 0..ROWS
        let block##R = row##R / 32u + k / 32u;
        let piece##R = in0[first_chunk(block##R) + k / PIECE % IN_CHUNKS##u];
        let scale##R = fetch_scale(block##R);
#for C in 0..COLUMNS
        var unscaled##R##_##C = 0.0;
#endfor
#endfor
#for Q in 0..PIECE / 4
        {
#for C in 0..COLUMNS
            let x##C = x_of_piece(column##C, k, Q##u);
#endfor
#for R in 0..ROWS
            let weights##R = quad_of_piece(piece##R, Q##u);
#for C in 0..COLUMNS
            unscaled##R##_##C = add_products(unscaled##R##_##C, weights##R, x##C);
#endfor
#endfor
        }
#endfor
#for R in 0..ROWS
#for C in 0..COLUMNS
        sum##R##_##C += unscaled##R##_##C * scale_in(scale##R, block##R);
#endfor
#endfor
    }
#else
    for (var k = start; k < part.end; k += LANES##u * PIECE * UNROLL##u) {
#for U in 0..UNROLL
        let k##U = k + U##u * LANES##u * PIECE;
#for R in 0..ROWS
        let bits##U##_##R = fetch0(row##R, k##U, part.end);
#endfor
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
#for R in 0..ROWS
            let weights##R = unpack0(bits##U##_##R, row##R, k##U);
#for C in 0..COLUMNS
            sum##R##_##C = add_products(sum##R##_##C, weights##R, x##C);
#endfor
#endfor
        }
#endfor
    }
#endif

#for C in 0..COLUMNS
#for R in 0..ROWS
#if LANES == 1
    store(part, R##u, C##u, sum##R##_##C);
#elif defined(SG)
    {
        let total = subgroupAdd(sum##R##_##C);
        if (lane % 32u == 0u) { partials[(team * SUMS + C##u * ROWS##u + R##u) * (LANES##u / 32u) + lane / 32u] = total; }
    }
#else
    partials[(team * SUMS + C##u * ROWS##u + R##u) * PITCH + lane] = sum##R##_##C;
#endif
#endfor
#endfor
#ifdef SG
enable subgroups;
    workgroupBarrier();
    for (var i = lane; i < SUMS; i += LANES##u) {
        store(part, i % ROWS##u, i / ROWS##u, add_partials((team * SUMS + i) * (LANES##u / 32u), LANES##u / 32u, 1u));
    }
#elif LANES > 1
    workgroupBarrier();
#if PARTS > 1
    for (var i = lane; i < SUMS * PARTS; i += LANES##u) {
        let first = (team * SUMS + i / PARTS) * PITCH + i % PARTS;
        partials[first] = add_partials(first, LANES##u / PARTS, PARTS);
    }
    workgroupBarrier();
#define LEFT PARTS
#else
#define LEFT LANES##u
#endif
    for (var i = lane; i < SUMS; i += LANES##u) {
        store(part, i % ROWS##u, i / ROWS##u, add_partials((team * SUMS + i) * PITCH, LEFT, 1u));
    }
#endif
}
