// A matrix product in register tiles. A workgroup computes TILE_M rows by TILE_N columns, TILE_K
// terms at a step, and each thread keeps PART_M by PART_N sums in named vectors.
//
// Both inputs go through workgroup memory as f32, transposed so that one load gives four rows.
// Threads fetch the next step's patches before they multiply, which hides the wait for memory.
//
//#variant weights F32 F16 BF16 Q8_0 Q4_0 Q4_K Q6_K -> IN0_TYPE={weights}
//#variant x       F32 F16 BF16                     -> IN1_TYPE={x}
//#variant load    VECTOR GATHER                    -> LOAD={load}
//#variant store   VECTOR SCATTER                   -> STORE={store}
//#variant steps   RAGGED WHOLE                     -> STEPS={steps}
//#exclude (load == GATHER || steps == RAGGED) && weights != F32 && weights != F16 && weights != BF16
//#param   TILE_M PLANNED_TILE_M tune 64 128 256
//#param   TILE_N PLANNED_TILE_N tune 64 128 256
//#param   TILE_K PLANNED_TILE_K tune 8 16 32
//#param   PART_M PLANNED_PART_M tune 4 8 16
//#param   PART_N PLANNED_PART_N tune 4 8 16
//#param   PLANNED_TILE_M 64
//#param   PLANNED_TILE_N 64
//#param   PLANNED_TILE_K 16
//#param   PLANNED_PART_M 8
//#param   PLANNED_PART_N 4
//#exclude PART_M * PART_N > 128 || TILE_N < 2 * PART_N || TILE_M * TILE_N < 32 * PART_M * PART_N
#define INPUTS 2
#define UNGUARDED (STEPS == WHOLE)
#include "include/product.wgsl"
#include "quads.wgsl"

#define THREADS_M (TILE_M##u / PART_M##u)
#define THREADS_N (TILE_N##u / PART_N##u)
#define THREADS (THREADS_M * THREADS_N)
#define K_QUADS (TILE_K##u / 4u)
#define SIDE0 TILE_M##u
#define SIDE1 TILE_N##u

// A patch is four rows by four terms.
#define PATCHES(K) (SIDE##K / 4u * K_QUADS)
#define TURNS(K) ((PATCHES(K) + THREADS - 1u) / THREADS)
#define HAS_PATCH(K, T) (thread + T##u * THREADS < PATCHES(K))

// Where there is room, padding spreads stores over the memory's banks.
#if DEVICE_WORKGROUP_MEMORY >= (TILE_M + TILE_N) * TILE_K * 4 + 256
#define PADDING (8u / K_QUADS)
#else
#define PADDING 0u
#endif

// A CPU takes long to compile a whole step unrolled, and gains nothing.
#ifdef DEVICE_SOFTWARE
#define UNROLL 1
#else
#define UNROLL TILE_K
#endif

#for K in 0..2
const LENGTH##K = SIDE##K / 4u * TILE_K##u + PADDING * K_QUADS;
var<workgroup> tile##K: array<vec4<f32>, LENGTH##K>;

fn term_at##K(term: u32) -> u32 { return term * (SIDE##K / 4u) + term / 4u * PADDING; }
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
    let quad0 = thread / 2u % THREADS_M;
    let quad1 = thread / (2u * THREADS_M) * 2u + thread % 2u;
    let term = thread % K_QUADS * 4u;

#for K in 0..2
#for T in 0..TURNS(K)
    let patch##K##_##T = (thread + T##u * THREADS) / K_QUADS;
#for R in 0..4
    let row##K##_##T##_##R = row_of_in##K(part, patch##K##_##T * 4u + R##u);
    var bits##K##_##T##_##R = fetch##K(row##K##_##T##_##R, part.start + term, part.end);
#endfor
#endfor
#endfor

#for N in 0..PART_N / 4
#for C in 0..4
#for M in 0..PART_M / 4
    var sums##N##_##C##_##M = vec4(0.0);
#endfor
#endfor
#endfor

    for (var k = part.start; k < part.end; k += TILE_K##u) {
#if STEPS == WHOLE
        let next = min(k + TILE_K##u, part.end - TILE_K##u);
#else
        let next = k + TILE_K##u;
#endif
#for K in 0..2
#for T in 0..TURNS(K)
        if (HAS_PATCH(K, T)) {
#for R in 0..4
            let values##R = unpack##K(bits##K##_##T##_##R, row##K##_##T##_##R, k + term);
#endfor
#for C in 0..4
            tile##K[term_at##K(term + C##u) + patch##K##_##T] = vec4(values0[C], values1[C], values2[C], values3[C]);
#endfor
        }
#endfor
#endfor
#for K in 0..2
#for T in 0..TURNS(K)
#for R in 0..4
#if STEPS == WHOLE && PART_M * PART_N > 64
        // With steps this long, a wasted load costs less than a branch.
        bits##K##_##T##_##R = fetch##K(row##K##_##T##_##R, next + term, part.end);
#else
        bits##K##_##T##_##R = Bits##K();
        if (HAS_PATCH(K, T)) {
            bits##K##_##T##_##R = fetch##K(row##K##_##T##_##R, next + term, part.end);
        }
#endif
#endfor
#endfor
#endfor
        workgroupBarrier();

#if UNROLL == TILE_K
        {
            let first = 0u;
#else
        for (var first = 0u; first < TILE_K##u; first += UNROLL##u) {
#endif
#for U in 0..UNROLL
            {
#for M in 0..PART_M / 4
                let weights##M = tile0[term_at0(first + U##u) + M##u * THREADS_M + quad0];
#endfor
#for N in 0..PART_N / 4
                let x##N = tile1[term_at1(first + U##u) + N##u * THREADS_N + quad1];
#endfor
                // Going back and forth over the rows lets each step reuse an operand of the one before.
#for N in 0..PART_N / 4
#for C in 0..4
#for TURN in 0..PART_M / 4
#for M in 0..PART_M / 4
#if C % 2 == 0 && M == TURN
                sums##N##_##C##_##M = fma(vec4(x##N[C]), weights##M, sums##N##_##C##_##M);
#elif C % 2 == 1 && M == PART_M / 4 - 1 - TURN
                sums##N##_##C##_##M = fma(vec4(x##N[C]), weights##M.wzyx, sums##N##_##C##_##M.wzyx).wzyx;
#endif
#endfor
#endfor
#endfor
#endfor
            }
#endfor
        }
        workgroupBarrier();
    }

#for N in 0..PART_N / 4
#for C in 0..4
#for M in 0..PART_M / 4
    store_quad(part, (M##u * THREADS_M + quad0) * 4u, (N##u * THREADS_N + quad1) * 4u + C##u, sums##N##_##C##_##M);
#endfor
#endfor
#endfor
}
