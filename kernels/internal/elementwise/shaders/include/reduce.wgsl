// The entry point of an expression that reduces rows: see expression.wgsl. A row is a line along
// the first axis. It is shared by a team of params.row_threads threads, a power of two, which
// keep all of it in registers: STEPS chunks each, a team's width apart. So memory is read once.
//
// WALK is LINES, SINGLE if rows share chunks, or COLUMN if the destination takes one value a row.
// WHOLE_CHUNKS promises that no chunk is partial.
//
// SNUG promises that the walk is SINGLE, and that only the last step can pass the end of a row.
// With STAGED, the destination's rows also follow each other with no gaps. A workgroup then gathers its
// results, and stores them in order.
// With REREAD, rows are too long for registers. Each phase then takes turns over its row, and reads it
// again while it is still in the cache.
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
    if (team == 1u) {
        return own;
    }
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

#if EDGES && WALK != COLUMN
fn around(chunk: Chunk) -> vec4<u32> {
    if (is_whole(chunk) || chunk.end == 0u) {
        return vec4(0u);
    }
    return dst[chunk.place.dst / LANES##u]; // unchecked(scratch): the other lanes go back as they were
}
#endif

// A phase that reads again also computes again what it needs of the earlier phases.
#ifdef REREAD
#define TURNS for (var turn = member; turn * LANES##u < length + LANES##u; turn += STEPS##u * params.row_threads)
#define FIRST_PHASE(P) 0
#else
#define FIRST_PHASE(P) P
#endif

// A surplus thread may load the last row too, unless another thread stores to it.
#ifdef IN_PLACE
#define SNUG_END u32(length > 0u)
#else
#define SNUG_END 1u
#endif

#ifdef STAGED
var<workgroup> staged: array<u32, WG_SIZE##u * STEPS##u>;

// The host sees to it that a workgroup's rows start on a word.
fn store_staged(first_row: u32, local: u32) {
    let rows = min(WG_SIZE##u >> countTrailingZeros(params.row_threads), params.rows - min(first_row, params.rows));
    let count = rows * AXIS_SIZE(0u);
    let start = DST_OFFSET + first_row * AXIS_SIZE(0u);
    workgroupBarrier();
#ifdef IN_PLACE
    storageBarrier(); // Other threads have loaded what this one stores.
#endif
#if SIZE_OF(DST_TYPE) == 4
#for S in 0..STEPS
    if (local + S##u * WG_SIZE##u < count) {
        dst[start + local + S##u * WG_SIZE##u] = staged[local + S##u * WG_SIZE##u];
    }
#endfor
#else
#for S in 0..(STEPS + 1) / 2
    let at##S = 2u * (local + S##u * WG_SIZE##u);
    if (at##S + 1u < count) {
        atomicStore(&dst[(start + at##S) / 2u], (staged[at##S] & 0xffffu) | (staged[at##S + 1u] << 16u));
    }
#endfor
    if (local == 0u && count % 2u == 1u) {
        store_element(start + count - 1u, staged[count - 1u]);
    }
#endif
}
#endif

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let thread = grid_thread(id, groups, WG_SIZE##u);
    let local = thread % WG_SIZE##u;
    let member = thread & (params.row_threads - 1u);
    let number = thread >> countTrailingZeros(params.row_threads);
    // Surplus threads stay for the barriers, with an empty row.
    let row = locate_line(min(number, params.rows - 1u)).start;
    let length = select(0u, AXIS_SIZE(0u), number < params.rows);
#ifndef REREAD
#for S in 0..STEPS
#if (defined(SNUG) || defined(STAGED)) && S < STEPS - 1
    let chunk##S = Chunk(0u, SNUG_END, moved(row, 0u, member + S##u * params.row_threads));
#else
    let chunk##S = chunk_of_row(row, length, member + S##u * params.row_threads, S == 0);
#endif
#endfor
#if EDGES && WALK != COLUMN
    // Loaded now, so that the store doesn't wait for it.
    let around_edge = around(chunk0);
#endif
#endif

#for P in 0..REDUCTIONS
    ONCE##P
    var own##P = neutral##P();
#ifdef REREAD
    TURNS {
#for S in 0..STEPS
    let chunk##S = chunk_of_row(row, length, turn + S##u * params.row_threads, S == 0);
#endfor
#endif
#for S in 0..STEPS
#for Q in 0..QUADS
#for EARLIER in FIRST_PHASE(P)..P + 1
    PHASE##EARLIER(S, Q)
#endfor
#if EDGES && S == 0
    own##P = combine##P(own##P, fold_edge##P(RESULT##P(S, Q), chunk##S, Q##u * 4u));
#else
    own##P = combine##P(own##P, fold_quad##P(RESULT##P(S, Q), chunk##S));
#endif
#endfor
#endfor
#ifdef REREAD
    }
#endif
    let reduced##P = across_team##P(own##P, local);
#endfor

    ONCE##REDUCTIONS
#if WALK == COLUMN
    PHASE##REDUCTIONS(0, 0)
    if (member == 0u && length > 0u) {
        store_element(row.dst, ENCODE(DST_TYPE)(RESULT##REDUCTIONS(0, 0)).x);
    }
#else
#ifdef SNUG
    if (length == 0u) {
        return;
    }
#endif
#ifdef REREAD
    TURNS {
#for S in 0..STEPS
    let chunk##S = chunk_of_row(row, length, turn + S##u * params.row_threads, S == 0);
#endfor
#if EDGES
    let around_edge = around(chunk0);
#endif
#endif
#for S in 0..STEPS
#for Q in 0..QUADS
#for EARLIER in FIRST_PHASE(REDUCTIONS)..REDUCTIONS + 1
    PHASE##EARLIER(S, Q)
#endfor
#endfor
#endfor
#for S in 0..STEPS
    if (chunk##S.end > chunk##S.first) {
        let results = Results(
#for Q in 0..QUADS
            ENCODE(DST_TYPE)(RESULT##REDUCTIONS(S, Q)),
#endfor
        );
#ifdef STAGED
        staged[(local >> countTrailingZeros(params.row_threads)) * AXIS_SIZE(0u) + member + S##u * params.row_threads] = results[0].x;
#elif LANES == 1
        store(chunk##S, results);
#elif EDGES && S == 0
        dst[chunk0.place.dst / LANES##u] = blended(chunk0, words_of(results), around_edge);
#else
        dst[chunk##S.place.dst / LANES##u] = words_of(results);
#endif
    }
#endfor
#ifdef REREAD
    }
#endif
#ifdef STAGED
    store_staged((thread - local) >> countTrailingZeros(params.row_threads), local);
#endif
#endif
}
