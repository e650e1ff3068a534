// A matrix product in register tiles. A workgroup computes TILE_M rows by TILE_N columns, TILE_K
// terms at a step, and each thread keeps THREAD_M by THREAD_N sums in named vectors.
//
// Both inputs go through workgroup memory as f32, transposed so that one load gives four rows.
// Threads fetch the next step's patches before they multiply, which hides the wait for memory.
//
//#variant weights F32 F16 BF16 Q8_0 Q4_0 -> IN0_TYPE={weights}
//#variant x       F32 F16 BF16           -> IN1_TYPE={x}
//#variant load    VECTOR GATHER          -> LOAD={load}
//#variant store   VECTOR SCATTER         -> STORE={store}
//#exclude load == GATHER && (weights == Q8_0 || weights == Q4_0)
//#param   TILE_M   128 tune 64
//#param   TILE_N   128 tune 64
//#param   TILE_K   16  tune 8
//#param   THREAD_M 8   tune 4
//#param   THREAD_N 8   tune 16
#define INPUTS 2
#include "include/product.wgsl"
#include "include/quads.wgsl"

#define THREADS_M (TILE_M##u / THREAD_M##u)
#define THREADS_N (TILE_N##u / THREAD_N##u)
#define THREADS (THREADS_M * THREADS_N)
#define K_QUADS (TILE_K##u / 4u)
#define SIDE0 TILE_M##u
#define SIDE1 TILE_N##u

#ifndef PATCH
#define PATCH 4
#endif
// A patch is four rows by four terms.
#define PATCHES(K) (SIDE##K / PATCH##u * K_QUADS)
#define TURNS(K) ((PATCHES(K) + THREADS - 1u) / THREADS)

// Where there is room, padding spreads stores over the memory's banks, and a second stage saves a barrier.
#define STAGE_BYTES ((TILE_M + TILE_N) * TILE_K * 4)
#if DEVICE_WORKGROUP_MEMORY >= STAGE_BYTES + 256
#define PADDING (8u / K_QUADS)
#else
#define PADDING 0u
#endif
#ifndef STAGES
#if DEVICE_WORKGROUP_MEMORY >= 2 * (STAGE_BYTES + 256)
#define STAGES 2
#else
#define STAGES 1
#endif
#endif

// A CPU takes long to compile a whole step unrolled, and gains nothing.
#ifndef UNROLL
#ifdef DEVICE_SOFTWARE
#define UNROLL 1
#else
#define UNROLL TILE_K
#endif
#endif

#for K in 0..2
const STAGE##K = SIDE##K / 4u * TILE_K##u + PADDING * K_QUADS;
#if PATCH == 4
const LENGTH##K = STAGE##K * STAGES##u;
var<workgroup> tile##K: array<vec4<f32>, LENGTH##K>;
#define READ(T, AT) tile##T[AT]
#else
const LENGTH##K = STAGE##K * STAGES##u * 4u;
var<workgroup> tile##K: array<f32, LENGTH##K>;
#define READ(T, AT) vec4(tile##T[(AT) * 4u], tile##T[(AT) * 4u + 1u], tile##T[(AT) * 4u + 2u], tile##T[(AT) * 4u + 3u])
#endif

fn term_at##K(stage: u32, term: u32) -> u32 {
    return stage * STAGE##K + term * (SIDE##K / 4u) + term / 4u * PADDING;
}
#endfor

const WG_SIZE = THREADS;

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let item = grid_group(group, groups);
    if (item >= params.count) {
        return;
    }
    let part = find_part(item, SIDE0, SIDE1);
    // The remainder shows the compiler that indices are in bounds.
    let thread = index % THREADS;
    // Of four neighbours, each shares its rows with one and its columns with another, which halves the loads.
#ifdef PLAIN
    let quad0 = thread % THREADS_M;
    let quad1 = thread / THREADS_M;
#else
    let quad0 = thread / 2u % THREADS_M;
    let quad1 = thread / (2u * THREADS_M) * 2u + thread % 2u;
#endif
    let term = thread % K_QUADS * 4u;

#for K in 0..2
#for T in 0..TURNS(K)
    let patch##K##_##T = (thread + T##u * THREADS) / K_QUADS;
    let end##K##_##T = select(0u, part.end, patch##K##_##T < SIDE##K / PATCH##u);
#for R in 0..PATCH
    let row##K##_##T##_##R = row_of_in##K(part, patch##K##_##T * PATCH##u + R##u);
    var bits##K##_##T##_##R = fetch##K(row##K##_##T##_##R, part.start + term, end##K##_##T);
#endfor
#endfor
#endfor

#for N in 0..THREAD_N / 4
#for C in 0..4
#for M in 0..THREAD_M / 4
    var sums##N##_##C##_##M = vec4(0.0);
#endfor
#endfor
#endfor

    for (var k = part.start; k < part.end; k += TILE_K##u) {
        let stage = k / TILE_K##u % STAGES##u;
#for K in 0..2
#for T in 0..TURNS(K)
        if (patch##K##_##T < SIDE##K / PATCH##u) {
#for R in 0..PATCH
            let values##R = unpack##K(bits##K##_##T##_##R, row##K##_##T##_##R, k + term);
#endfor
#for C in 0..4
#if PATCH == 4
            tile##K[term_at##K(stage, term + C##u) + patch##K##_##T] = vec4(values0[C], values1[C], values2[C], values3[C]);
#else
            tile##K[term_at##K(stage, term + C##u) * 4u + patch##K##_##T] = values0[C];
#endif
#endfor
        }
#endfor
#endfor
#ifndef EARLY
        workgroupBarrier();
#endif
#for K in 0..2
#for T in 0..TURNS(K)
#for R in 0..PATCH
        bits##K##_##T##_##R = fetch##K(row##K##_##T##_##R, k + TILE_K##u + term, end##K##_##T);
#endfor
#endfor
#endfor
#ifdef EARLY
        workgroupBarrier();
#endif

#if UNROLL == TILE_K
        let first = 0u;
#else
        for (var first = 0u; first < TILE_K##u; first += UNROLL##u) {
#endif
#for U in 0..UNROLL
        {
#for M in 0..THREAD_M / 4
            let weights##M = READ(0, term_at0(stage, first + U##u) + M##u * THREADS_M + quad0);
#endfor
#for N in 0..THREAD_N / 4
            let x##N = READ(1, term_at1(stage, first + U##u) + N##u * THREADS_N + quad1);
#for C in 0..4
#for M in 0..THREAD_M / 4
            sums##N##_##C##_##M += weights##M * x##N[C];
#endfor
#endfor
#endfor
        }
#endfor
#if UNROLL != TILE_K
        }
#endif
#if STAGES == 1
        workgroupBarrier();
#endif
    }

#for N in 0..THREAD_N / 4
#for C in 0..4
#for M in 0..THREAD_M / 4
    store_quad(part, (M##u * THREADS_M + quad0) * 4u, (N##u * THREADS_N + quad1) * 4u + C##u, sums##N##_##C##_##M);
#endfor
#endfor
#endfor
}
