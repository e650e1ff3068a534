// The entry point of an expression that reduces rows: see expression.wgsl. A row is a line along
// the first axis. It is shared by a team of params.row_threads threads, a power of two, which
// keep all of it in registers: STEPS chunks each, a team's width apart. So memory is read once.
//
// WALK is LINES, SINGLE if rows share chunks, or COLUMN if the destination takes one value a row.
// WHOLE_CHUNKS promises that no chunk is partial.
#include "prewgsl/grid.wgsl"
#include "chunks.wgsl"
#include "combine.wgsl"

// Only a row's first and last chunks can be partial, and those cost much more. So with EDGES the
// last chunk is numbered before the first, which puts both in step 0.
#define EDGES (!WHOLE_CHUNKS && LANES > 1)
#define INPUT(K, S, Q) DECODE(IN_TYPE(K))(load##K(chunk##S)[Q])

// The first half has a value for each thread, and the second for each leader.
const EXCHANGE_LENGTH = 2u * WG_SIZE##u;
var<workgroup> exchange: array<u32, EXCHANGE_LENGTH>;

// Four neighbours at an aligned index, which a compiler can load at once.
#define FOUR(P, AT) combine_four##P(bitcast<vec4<KIND##P>>(vec4(exchange[AT], exchange[AT + 1u], exchange[AT + 2u], exchange[AT + 3u])))

#for P in 0..REDUCTIONS
#define HOW REDUCTION##P
#define NUMBER KIND##P

fn from_bits##P(bits: u32) -> NUMBER { return bitcast<NUMBER>(bits); }
fn neutral##P() -> NUMBER { return from_bits##P(NEUTRAL_##HOW##_##NUMBER); }
fn combine##P(a: NUMBER, b: NUMBER) -> NUMBER { return COMBINE_##HOW(a, b); }
fn combine_four##P(v: vec4<NUMBER>) -> NUMBER { return combine##P(combine##P(v.x, v.y), combine##P(v.z, v.w)); }

fn fold_quad##P(quad: vec4<NUMBER>, chunk: Chunk) -> NUMBER {
#if LANES == 1
    return select(neutral##P(), quad.x, chunk.end > 0u);
#else
    return select(neutral##P(), combine_four##P(quad), chunk.end > 0u);
#endif
}

fn fold_edge##P(quad: vec4<NUMBER>, chunk: Chunk, first_lane: u32) -> NUMBER {
    let lanes = vec4(0u, 1u, 2u, 3u) + vec4(first_lane);
    return combine_four##P(select(vec4(neutral##P()), quad, in_chunk(chunk, lanes)));
}

// Combines count values of the exchange, a power of two, from a multiple of it.
fn fold_exchange##P(first: u32, count: u32) -> NUMBER {
    var total = neutral##P();
    for (var block = first / 16u; block < first / 16u + count / 16u; block++) {
        let at = block * 16u;
        total = combine##P(total, combine_four##P(vec4(FOUR(P, at), FOUR(P, at + 4u), FOUR(P, at + 8u), FOUR(P, at + 12u))));
    }
    for (var block = first / 4u; block < first / 4u + count % 16u / 4u; block++) {
        total = combine##P(total, FOUR(P, block * 4u));
    }
    for (var at = first; at < first + count % 4u; at++) {
        total = combine##P(total, from_bits##P(exchange[at]));
    }
    return total;
}

// Two rounds: a few leaders combine the threads' values, and then every thread combines theirs.
fn across_team##P(own: NUMBER, local: u32) -> NUMBER {
    let team = params.row_threads;
    let share = min(team, select(16u, 32u, team > 256u));
    let leaders = team >> countTrailingZeros(share);
    let member = local & (team - 1u);
    let first = local - member;
    exchange[local] = bitcast<u32>(own);
    workgroupBarrier();
    if (member < leaders) {
        exchange[WG_SIZE##u + local] = bitcast<u32>(fold_exchange##P(first + member * share, share));
    }
    workgroupBarrier();
    return fold_exchange##P(WG_SIZE##u + first, leaders);
}
#endfor

// A chunk past the end of its row is empty, and points at the row's start, which is in the cache.
fn chunk_of_row(row: Place, length: u32, number: u32, in_step_0: bool) -> Chunk {
#if EDGES && WALK != COLUMN
    let lead = row.dst % LANES##u;
#else
    let lead = 0u;
#endif
    let limit = select(0u, lead + length, length > 0u);
    var first = 0u;
#if EDGES
    let last = (max(limit, 1u) - 1u) / LANES##u * LANES##u;
    let is_last = in_step_0 && number == 0u;
    let start = select((number - 1u) * LANES##u, last, is_last);
    let end = select(select(0u, LANES##u, start < last), limit - last, is_last);
    if (in_step_0 && start == 0u) {
        first = min(lead, end);
    }
#else
    let start = number * LANES##u;
    let end = select(0u, LANES##u, start < limit);
#endif
    return Chunk(first, end, moved(row, 0u, select(0u, start, end > 0u) - lead));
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
    let chunk##S = chunk_of_row(row, length, member + S##u * params.row_threads, S == 0);
#endfor
#if EDGES && WALK != COLUMN
    // Loaded now, so that the store doesn't wait for it.
    var around_edge = vec4(0u);
    if (!is_whole(chunk0)) {
        around_edge = dst[chunk0.place.dst / LANES##u];
    }
#endif

#for P in 0..REDUCTIONS
    ONCE##P
    var own##P = neutral##P();
#for S in 0..STEPS
#for Q in 0..QUADS
    PHASE##P(S, Q)
#if EDGES && S == 0
    own##P = combine##P(own##P, fold_edge##P(RESULT##P(S, Q), chunk##S, Q##u * 4u));
#else
    own##P = combine##P(own##P, fold_quad##P(RESULT##P(S, Q), chunk##S));
#endif
#endfor
#endfor
    let reduced##P = across_team##P(own##P, local);
#endfor

    ONCE##REDUCTIONS
#if WALK == COLUMN
    PHASE##REDUCTIONS(0, 0)
    if (member == 0u && length > 0u) {
        store_element(row.dst, ENCODE(DST_TYPE)(RESULT##REDUCTIONS(0, 0)).x);
    }
#else
#for S in 0..STEPS
#for Q in 0..QUADS
    PHASE##REDUCTIONS(S, Q)
#endfor
#endfor
#for S in 0..STEPS
    if (chunk##S.end > chunk##S.first) {
        let results = Results(
#for Q in 0..QUADS
            ENCODE(DST_TYPE)(RESULT##REDUCTIONS(S, Q)),
#endfor
        );
#if LANES == 1
        store(chunk##S, results);
#elif EDGES && S == 0
        dst[chunk0.place.dst / LANES##u] = blended(chunk0, words_of(results), around_edge);
#else
        dst[chunk##S.place.dst / LANES##u] = words_of(results);
#endif
    }
#endfor
#endif
}
