// The entry point of an expression that reduces rows: see expression.wgsl. A row is a line along
// the first axis. It is shared by a team of params.row_threads threads, a power of two, which
// keep all of it in registers: STEPS chunks each, a team's width apart. So memory is read once.
//
// WALK is LINES, or SINGLE if rows share chunks. A destination whose stride along the row is zero
// takes one value a row.
#include "prewgsl/grid.wgsl"
#include "chunks.wgsl"

#define INPUT(K, S, Q) DECODE(IN_TYPE(K))(load##K(chunk##S)[Q])

// The bits of a value that changes nothing.
#define NEUTRAL_SUM_f32 0u
#define NEUTRAL_SUM_i32 0u
#define NEUTRAL_SUM_u32 0u
#define NEUTRAL_MAX_f32 0xff800000u
#define NEUTRAL_MAX_i32 0x80000000u
#define NEUTRAL_MAX_u32 0u
#define NEUTRAL_MIN_f32 0x7f800000u
#define NEUTRAL_MIN_i32 0x7fffffffu
#define NEUTRAL_MIN_u32 0xffffffffu
#define COMBINE_SUM(A, B) A + B
#define COMBINE_MAX(A, B) max(A, B)
#define COMBINE_MIN(A, B) min(A, B)

var<workgroup> of_threads: array<u32, WG_SIZE>;
var<workgroup> of_leaders: array<u32, WG_SIZE>;

#for P in 0..REDUCTIONS
#define HOW REDUCTION##P
#define NUMBER KIND##P

// WGSL has no constant for infinity.
fn from_bits##P(bits: u32) -> NUMBER { return bitcast<NUMBER>(bits); }
fn neutral##P() -> NUMBER { return from_bits##P(NEUTRAL_##HOW##_##NUMBER); }
fn combine##P(a: NUMBER, b: NUMBER) -> NUMBER { return COMBINE_##HOW(a, b); }

fn fold_quad##P(quad: vec4<NUMBER>, chunk: Chunk, first_lane: u32) -> NUMBER {
    let lanes = vec4(0u, 1u, 2u, 3u) + vec4(first_lane);
    let terms = select(vec4(neutral##P()), quad, in_chunk(chunk, lanes));
#if LANES == 1
    return terms.x;
#else
    return combine##P(combine##P(terms.x, terms.y), combine##P(terms.z, terms.w));
#endif
}

// Two rounds: about the square root of the team combine the threads' values, then all combine theirs.
fn across_team##P(own: NUMBER, local: u32) -> NUMBER {
    let team = params.row_threads;
    let leaders = 1u << (countTrailingZeros(team) / 2u);
    let member = local & (team - 1u);
    let first = local - member;
    of_threads[local] = bitcast<u32>(own);
    workgroupBarrier();
    if (member < leaders) {
        var total = own;
        for (var other = member + leaders; other < team; other += leaders) {
            total = combine##P(total, from_bits##P(of_threads[first + other]));
        }
        of_leaders[local] = bitcast<u32>(total);
    }
    workgroupBarrier();
    var total = from_bits##P(of_leaders[first]);
    for (var leader = 1u; leader < leaders; leader++) {
        total = combine##P(total, from_bits##P(of_leaders[first + leader]));
    }
    return total;
}
#endfor

// A chunk past the end of its row is empty, and points at the row's start, which is in the cache.
fn chunk_of_row(row: Place, length: u32, number: u32) -> Chunk {
    let lead = row.dst % LANES##u;
    let limit = lead + length;
    let start = number * LANES##u;
    let end = min(limit - min(start, limit), LANES##u);
    return Chunk(min(lead - min(start, lead), end), end, moved(row, 0u, select(0u, start, end > 0u) - lead));
}

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let thread = grid_thread(id, groups, WG_SIZE##u);
    let local = thread % WG_SIZE##u;
    let member = thread & (params.row_threads - 1u);
    let number = thread >> countTrailingZeros(params.row_threads);
    // Surplus threads stay for the barriers, with an empty row.
    let row = locate_line(min(number, params.rows - 1u)).start;
    let length = select(0u, AXIS_SIZE(0u), number < params.rows);
#for S in 0..STEPS
    let chunk##S = chunk_of_row(row, length, member + S##u * params.row_threads);
#endfor

#for P in 0..REDUCTIONS
    var own##P = neutral##P();
#for S in 0..STEPS
#for Q in 0..QUADS
    PHASE##P(S, Q)
    own##P = combine##P(own##P, fold_quad##P(RESULT##P(S, Q), chunk##S, Q##u * 4u));
#endfor
#endfor
    let reduced##P = across_team##P(own##P, local);
#endfor

#for S in 0..STEPS
#for Q in 0..QUADS
    PHASE##REDUCTIONS(S, Q)
#endfor
#endfor
#for S in 0..STEPS
    if (chunk##S.end > chunk##S.first && (DST_STRIDE(0u) > 0u || member + S##u == 0u)) {
        store(chunk##S, Results(
#for Q in 0..QUADS
            ENCODE(DST_TYPE)(RESULT##REDUCTIONS(S, Q)),
#endfor
        ));
    }
#endfor
}
