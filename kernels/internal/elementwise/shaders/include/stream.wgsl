// The entry point of an expression with one reduction and one result a row, for rows that can't be
// kept in registers: see expression.wgsl. A team of params.row_threads threads walks a segment of
// params.run_size elements, and each thread has STEPS loads under way at a time.
//
// With STREAM=ALONG, axis 0 runs along the rows, and a chunk is part of one. With ACROSS, rows lie
// side by side: axis 0 runs across them and axis 1 along them, so each lane of a chunk has a row of its own.
// A team's item is one row or one chunk of rows, and a workgroup has params.band_rows items.
// The results of a row's segments are params.row_size apart.
#include "prewgsl/grid.wgsl"
#include "chunks.wgsl"
#include "combine.wgsl"

#define INPUT(K, S, Q) DECODE(IN_TYPE(K))(load##K(chunk##S)[Q])

#if STREAM == ALONG
#define ROW_AXIS 0u
#define CHUNK_LENGTH LANES##u
#else
#define ROW_AXIS 1u
#define CHUNK_LENGTH 1u
#endif

alias Numbers = vec4<KIND0>;

var<workgroup> exchange: array<Numbers, WG_SIZE>;

fn from_bits(bits: u32) -> Numbers { return bitcast<Numbers>(vec4(bits)); }
fn neutral() -> Numbers { return from_bits(NEUTRAL_##REDUCTION0##_##KIND0); }
fn combine(a: Numbers, b: Numbers) -> Numbers { return COMBINE_##REDUCTION0(a, b); }

// Only the result of a team's first member counts. Each round leaves a quarter of the values.
fn across_team(own: Numbers, local: u32, member: u32) -> Numbers {
    var total = own;
    for (var left = params.row_threads; left > 1u; left = (left + 3u) / 4u) {
        exchange[local] = total;
        workgroupBarrier();
        let quarter = (left + 3u) / 4u;
#for I in 1..4
        if (member < quarter && member + I##u * quarter < left) {
            total = combine(total, exchange[local + I##u * quarter * params.band_rows]);
        }
#endfor
        workgroupBarrier();
    }
    return total;
}

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let bands = (params.rows + params.band_rows - 1u) / params.band_rows;
    let segment = grid_group(group, groups) / bands;
    let member = local / params.band_rows;
    let item = grid_group(group, groups) % bands * params.band_rows + local % params.band_rows;
    let start = segment * params.run_size;
    // Surplus threads stay for the barriers, with nothing to load.
    let is_wanted = item < params.rows && member < params.row_threads && start < AXIS_SIZE(ROW_AXIS);
    let end = select(0u, min(start + params.run_size, AXIS_SIZE(ROW_AXIS)), is_wanted);

    var rest = min(item, params.rows - 1u);
    var row = origin();
#if STREAM == ALONG
    let lanes = 1u;
#else
    let chunks = (AXIS_SIZE(0u) + LANES##u - 1u) / LANES##u;
    let lanes = min(LANES##u, AXIS_SIZE(0u) - rest % chunks * LANES##u);
    row = moved(row, 0u, rest % chunks * LANES##u);
    rest /= chunks;
#endif
    for (var axis = ROW_AXIS + 1u; axis < params.rank; axis++) {
        row = moved(row, axis, rest % AXIS_SIZE(axis));
        rest /= AXIS_SIZE(axis);
    }

    ONCE0
#for Q in 0..QUADS
    var own##Q = neutral();
#endfor
    let step = params.row_threads * CHUNK_LENGTH;
    for (var first = start + member * CHUNK_LENGTH; first < end; first += STEPS##u * step) {
        // A chunk past the end repeats the first, so that no load needs a branch.
#for S in 0..STEPS
        let at##S = first + S##u * step;
        let chunk##S = Chunk(0u, LANES##u, moved(row, ROW_AXIS, select(first, at##S, at##S < end)));
#endfor
#for Q in 0..QUADS
        {
            var terms = neutral();
#for S in 0..STEPS
            PHASE0(S, Q)
#if STREAM == ALONG
            terms = combine(terms, select(neutral(), RESULT0(S, Q), vec4(0u, 1u, 2u, 3u) + (at##S + Q##u * 4u) < vec4(end)));
#else
            terms = combine(terms, select(neutral(), RESULT0(S, Q), at##S < end));
#endif
#endfor
            own##Q = combine(own##Q, terms);
        }
#endfor
    }

#if STREAM == ALONG
#define RESULTS 1
#if QUADS == 2
    own0 = combine(own0, own1);
#endif
    own0 = combine(combine(own0, own0.yxwz), combine(own0.zwxy, own0.wzyx)).xxxx;
#else
#define RESULTS QUADS
#endif
#for Q in 0..RESULTS
    own##Q = across_team(own##Q, local, member);
#endfor
    if (member == 0u && is_wanted) {
        // The last phase may use values of the first, which are then the same all along the row.
        let chunk0 = Chunk(0u, LANES##u, row);
#for Q in 0..RESULTS
        {
            PHASE0(0, Q)
            let reduced0 = own##Q;
            ONCE1
            PHASE1(0, Q)
            let results = ENCODE(DST_TYPE)(RESULT1(0, Q));
#for LANE in 0..4
            if (Q##u * 4u + LANE##u < lanes) {
                let at = row.dst + segment * params.row_size + (Q##u * 4u + LANE##u) * DST_STRIDE(0u);
#if SIZE_OF(DST_TYPE) == 4
                store_element(at, results[LANE]);
#else
                // Unlike store_element, this waits for no load, which the lanes would do one after another.
                let mask = 0xffffu << (at % 2u * 16u);
                atomicAnd(&dst[at / 2u], ~mask);
                atomicOr(&dst[at / 2u], ((results[LANE##u / 2u] >> (LANE##u % 2u * 16u)) << (at % 2u * 16u)) & mask);
#endif
            }
#endfor
        }
#endfor
    }
}
