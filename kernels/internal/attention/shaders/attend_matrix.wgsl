// Attention for many rows on subgroup matrices: 16×16×16 steps of f16 with f32 sums. A subgroup keeps
// the queries and sums of PART rows in matrices, whose elements no thread can reach. So each tile's
// scores go through workgroup memory, where the SHARERS threads of a row turn them into weights.
//
// Fading the sums takes such a trip too. To make that rare, a row's weights are relative to a base
// that moves only when a weight would pass the range of an f16.
//
//#variant keys F16 Q8_0 Q4_0      -> IN0_TYPE={keys}
//#variant load VECTOR             -> LOAD={load}
//#variant to   PARTS F32 F16 BF16 -> DST_TYPE={to}
//#variant mask NONE F32 F16 BF16  -> IN3_TYPE={mask}
//#param   IN1_TYPE F16
//#param   IN2_TYPE F32
//#param   KEY_DIM 64
//#param   VALUE_DIM 64
//#param   RANK 5
//#param   MEMBER_COUNT 4
//#param   ROWS 64
//#param   PART 16
//#param   POSITIONS 16
enable f16;
enable subgroups;
enable chromium_experimental_subgroup_matrix;
// Offsets differ between subgroups, which the analysis can't tell from differing within one.
diagnostic(off, chromium.subgroup_matrix_uniformity);

#define TILE POSITIONS##u
#define KEY_STEPS ((KEY_DIM##u + 15u) / 16u)
#define VALUE_STEPS ((VALUE_DIM##u + 15u) / 16u)
#define KEY_SPAN (4u * KEY_STEPS)
#define VALUE_SPAN (4u * VALUE_STEPS)
#include "include/task.wgsl"
#include "halves.wgsl"

#ifndef DEVICE_MAX_SUBGROUP_SIZE
#define DEVICE_MAX_SUBGROUP_SIZE 32
#endif
#define PARTS_OF_ROWS (ROWS##u / PART##u)
#define THREADS (PARTS_OF_ROWS * DEVICE_MAX_SUBGROUP_SIZE##u)
#define SHARERS (THREADS / ROWS##u)
#define BLOCKS (PART##u / 16u)

// Workgroup memory is in chunks of 16 bytes. It has a tile's keys (0), values (1), scores and weights,
// and before those the queries. A chunk of padding in each line spreads a matrix over the memory's banks.
#define CHUNKS0 (2u * KEY_STEPS)
#define CHUNKS1 (2u * VALUE_STEPS)
#define PITCH0 (CHUNKS0 + 1u)
#define PITCH1 (CHUNKS1 + 1u)
#define SCORES_PITCH (TILE / 4u + 1u)
#define WEIGHTS_PITCH (TILE / 8u + 1u)
const FIRST0 = 0u;
const FIRST1 = TILE * PITCH0;
const SCORES = FIRST1 + TILE * PITCH1;
const WEIGHTS = SCORES + ROWS##u * SCORES_PITCH;
const TILES_LENGTH = max(WEIGHTS + ROWS##u * WEIGHTS_PITCH, ROWS##u * PITCH0);
var<workgroup> tiles: array<vec4<u32>, TILES_LENGTH>;
// The end of the last tile at which a row's sums had to fade.
var<workgroup> fades_at: atomic<u32>;

alias Left = subgroup_matrix_left<f16, 16, 16>;
alias Right = subgroup_matrix_right<f16, 16, 16>;
alias Sums = subgroup_matrix_result<f32, 16, 16>;

// These are powers of two: the largest weight just after the base has moved, and at any time.
const FRESH_WEIGHT = 6.0;
const MAX_WEIGHT = 15.0;

#define TURNS(K) ((TILE * CHUNKS##K + THREADS - 1u) / THREADS)
#define LINE(K, T) ((thread + T##u * THREADS) / CHUNKS##K)
#define CHUNK(K, T) ((thread + T##u * THREADS) % CHUNKS##K)

#for K in 0..2
// A block's scale is an f16, so its values fit one once they are divided by the largest integer.
#if IN##K##_TYPE == Q8_0
const SHRINK##K = 128.0;
#elif IN##K##_TYPE == Q4_0
const SHRINK##K = 8.0;
#else
const SHRINK##K = 1.0;
#endif

struct Chunk##K { low: Bits##K, high: Bits##K }

fn line##K(task: Task, position: u32) -> u32 {
    return task.place.first[K + 1] + loaded(task, position) * STEP(CONTEXT)[K + 1];
}

fn fetch_chunk##K(task: Task, position: u32, chunk: u32) -> Chunk##K {
    const END = array(KEY_DIM##u, VALUE_DIM##u)[K];
    let at = line##K(task, position);
    return Chunk##K(fetch##K(at, chunk * 8u, END), fetch##K(at, chunk * 8u + 4u, END));
}

fn stage##K(bits: Chunk##K, task: Task, first: u32, line: u32, chunk: u32) {
#if IN##K##_TYPE == F16
    let halves = vec4(bits.low, bits.high);
#else
    let at = line##K(task, first + line);
    let halves = pack_halves(unpack##K(bits.low, at, chunk * 8u) * (1.0 / SHRINK##K), unpack##K(bits.high, at, chunk * 8u + 4u) * (1.0 / SHRINK##K));
#endif
    if (line < TILE) {
        tiles[FIRST##K + line * PITCH##K + chunk] = halves;
    }
}
#endfor

// The threads of a row are eight apart, so that neighbours use different banks.
#define ACROSS_ROW(NAME, JOIN) for (var apart = 8u; apart < 8u * SHARERS; apart *= 2u) { NAME = JOIN(NAME, subgroupShuffleXor(NAME, apart)); }
#define PLUS(A, B) (A + B)

// The sums pass through the memory of the scores, TILE columns at a time.
#define PASSES ((VALUE_STEPS * 16u + TILE - 1u) / TILE)
#define SCORES_AT(M, N) (SCORES + (part_row + 16u * M##u) * SCORES_PITCH + 4u * N##u % (TILE / 4u))

const WG_SIZE = THREADS;

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) subgroup_size: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    let item = grid_group(group, groups);
    if (item >= GEOMETRY.tasks) {
        return;
    }
    let task = find_task(item);
    let thread = (subgroup * subgroup_size + lane) % THREADS;
    // If subgroups are smaller than the largest size, the extra ones repeat the others' work.
    let part_row = subgroup % PARTS_OF_ROWS * PART##u;
    let row = thread / (8u * SHARERS) * 8u + thread % 8u;
    let share = thread / 8u % SHARERS;
    let own_scores = SCORES + row * SCORES_PITCH;
    let place = place_of(task, task.first_row + row);
    let horizon = min(task.end, horizon_of(task.first_row + row));

#for K in 0..2
#for T in 0..TURNS(K)
    var next##K##_##T = fetch_chunk##K(task, task.start + LINE(K, T), CHUNK(K, T));
#endfor
#endfor

#define QUERY_TURNS ((CHUNKS0 + SHARERS - 1u) / SHARERS)
    var seen = vec4(LEAST_EXPONENT);
#for T in 0..QUERY_TURNS
    let chunk##T = min(T##u * SHARERS + share, CHUNKS0 - 1u);
    let low##T = load_query(place.rest.x, chunk##T * 8u);
    let high##T = load_query(place.rest.x, chunk##T * 8u + 4u);
    seen = max(seen, max(finite_exponents(low##T), finite_exponents(high##T)));
#endfor
    var exponent = max(max(seen.x, seen.y), max(seen.z, seen.w));
    ACROSS_ROW(exponent, max)
    let scale = scale_to_top(exponent);
    let to_score = more.scale * SHRINK0 * scale_to_top(2u * TOP - exponent);
#for T in 0..QUERY_TURNS
    if (T##u * SHARERS + share < CHUNKS0) {
        tiles[row * PITCH0 + chunk##T] = pack_halves(low##T * scale, high##T * scale);
    }
#endfor
    workgroupBarrier();
#for M in 0..BLOCKS
#for S in 0..KEY_STEPS
    let queries##M##_##S = subgroupMatrixLoad<Left, row_major>(&tiles, (part_row + 16u * M##u) * PITCH0 + 2u * S##u, PITCH0);
#endfor
#for N in 0..VALUE_STEPS
    var sums##M##_##N: Sums;
#endfor
#endfor
    workgroupBarrier();
#for T in 0..TURNS(0)
    stage0(next0_##T, task, task.start, LINE(0, T), CHUNK(0, T));
    next0_##T = fetch_chunk0(task, task.start + TILE + LINE(0, T), CHUNK(0, T));
#endfor
    workgroupBarrier();

    var base = LOWEST_PEAK;
    var total = 0.0;
    for (var first = task.start; first < task.end; first += TILE) {
#for N in 0..TILE / 16
        {
#for M in 0..BLOCKS
            var scores##M = Sums();
#endfor
#for S in 0..KEY_STEPS
            let keys##S = subgroupMatrixLoad<Right, col_major>(&tiles, FIRST0 + 16u * N##u * PITCH0 + 2u * S##u, PITCH0);
#for M in 0..BLOCKS
            scores##M = subgroupMatrixMultiplyAccumulate(queries##M##_##S, keys##S, scores##M);
#endfor
#endfor
#for M in 0..BLOCKS
            subgroupMatrixStore<row_major>(&tiles, SCORES_AT(M, N), scores##M, SCORES_PITCH);
#endfor
        }
#endfor
        workgroupBarrier();

        // The keys are a tile ahead of the values, so that both can be replaced between the same barriers.
#for K in 0..2
#for T in 0..TURNS(K)
        stage##K(next##K##_##T, task, first + (1u - K##u) * TILE, LINE(K, T), CHUNK(K, T));
        next##K##_##T = fetch_chunk##K(task, first + (2u - K##u) * TILE + LINE(K, T), CHUNK(K, T));
#endfor
#endfor

#define OWN_QUADS (TILE / 4u / SHARERS)
        var scores: array<vec4<f32>, OWN_QUADS>;
        var peaks = vec4(HIDDEN);
#for Q in 0..OWN_QUADS
        scores[Q] = bitcast<vec4<f32>>(tiles[own_scores + share * OWN_QUADS + Q##u]) * to_score;
#for I in 0..4
        scores[Q][I] = masked(scores[Q][I], first + (share * OWN_QUADS + Q##u) * 4u + I##u, horizon, place.rest.y);
#endfor
        peaks = max(peaks, scores[Q]);
#endfor
        var peak = max(max(peaks.x, peaks.y), max(peaks.z, peaks.w));
        ACROSS_ROW(peak, max)
        var fade = 1.0;
        if (peak - base > MAX_WEIGHT) {
            if (base > LOWEST_PEAK) {
                atomicStore(&fades_at, first + TILE);
            }
            let raised = peak - FRESH_WEIGHT;
            fade = exp2(base - raised);
            base = raised;
            total *= fade;
        }
#for C in 0..OWN_QUADS / 2
        let halves##C = pack_halves(exp2(scores[2 * C] - base), exp2(scores[2 * C + 1] - base));
        tiles[WEIGHTS + row * WEIGHTS_PITCH + share * (OWN_QUADS / 2u) + C##u] = halves##C;
        // With the total of the weights as rounded, the result is still an average of the values.
        total += dot(DECODE(F16)(halves##C.xy) + DECODE(F16)(halves##C.zw), vec4(1.0));
#endfor

        if (workgroupUniformLoad(&fades_at) == first + TILE) {
#for PASS in 0..PASSES
#include "include/spill.wgsl"
            for (var quad = share; quad < TILE / 4u; quad += SHARERS) {
                tiles[own_scores + quad] = bitcast<vec4<u32>>(bitcast<vec4<f32>>(tiles[own_scores + quad]) * fade);
            }
            workgroupBarrier();
#for M in 0..BLOCKS
#for N in 0..VALUE_STEPS
#if N * 16 / TILE == PASS
            sums##M##_##N = subgroupMatrixLoad<Sums, row_major>(&tiles, SCORES_AT(M, N), SCORES_PITCH);
#endif
#endfor
#endfor
            workgroupBarrier();
#endfor
        }

#for S in 0..TILE / 16
        {
#for M in 0..BLOCKS
            let weights##M = subgroupMatrixLoad<Left, row_major>(&tiles, WEIGHTS + (part_row + 16u * M##u) * WEIGHTS_PITCH + 2u * S##u, WEIGHTS_PITCH);
#endfor
#for N in 0..VALUE_STEPS
            let values##N = subgroupMatrixLoad<Right, row_major>(&tiles, FIRST1 + 16u * S##u * PITCH1 + 2u * N##u, PITCH1);
#for M in 0..BLOCKS
            sums##M##_##N = subgroupMatrixMultiplyAccumulate(weights##M, values##N, sums##M##_##N);
#endfor
#endfor
        }
#endfor
    }

    ACROSS_ROW(total, PLUS)
#for PASS in 0..PASSES
#include "include/spill.wgsl"
#for Q in 0..OWN_QUADS
    {
        let quad = Q##u * SHARERS + share;
        store(task, task.first_row + row, PASS##u * TILE / 4u + quad, Part(bitcast<vec4<f32>>(tiles[own_scores + quad]) * SHRINK1, base, total));
    }
#endfor
    workgroupBarrier();
#endfor
}
