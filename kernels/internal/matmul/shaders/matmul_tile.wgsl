// A matrix product in register tiles. A workgroup computes TILE_M rows by TILE_N columns, TILE_K
// terms at a step, and each thread keeps PART_M by PART_N sums in named vectors.
//
// Both inputs go through workgroup memory. To hide the waits, a thread fetches its share of the
// next step before it multiplies, and loads each term from the tiles before it multiplies the last.
//
//#variant weights  F32 F16 BF16 Q8_0 Q4_0 Q4_K Q6_K        -> IN0_TYPE={weights}
//#variant x        F32 F16 BF16                            -> IN1_TYPE={x}
//#variant layout   ALONG ACROSS GATHER_ALONG GATHER_ACROSS -> IN0_LAYOUT={layout}
//#variant x_layout ALONG ACROSS GATHER_ALONG GATHER_ACROSS -> IN1_LAYOUT={x_layout}
//#variant store    VECTOR SCATTER                          -> STORE={store}
//#exclude (layout != ALONG || x_layout != ALONG) && weights != F32 && weights != F16 && weights != BF16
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
//#param   LANES_APART 0
//#exclude PART_M * PART_N > 128 || TILE_N % (2 * PART_N) != 0 || TILE_M * TILE_N < 32 * PART_M * PART_N
#define INPUTS 2
#include "include/product.wgsl"

// A thread has a seat along each input, and there takes QUADS quads of rows, SEATS quads apart.
#define SIDE0 TILE_M##u
#define SIDE1 TILE_N##u
#define QUADS0 (PART_M##u / 4u)
#define QUADS1 (PART_N##u / 4u)
#define SEATS0 (TILE_M##u / PART_M##u)
#define SEATS1 (TILE_N##u / PART_N##u)
#define THREADS (SEATS0 * SEATS1)
#include "include/tile.wgsl"

#define TURNS(K) ((UNITS(K) + THREADS - 1u) / THREADS)
#define HAS_UNIT(K, T) ((T##u + 1u) * THREADS <= UNITS(K) || thread + T##u * THREADS < UNITS(K))

// What a thread needs of both inputs for one term.
struct Term {
#for K in 0..2
#for Q in 0..QUADS##K
    quad##K##_##Q: vec4<f32>,
#endfor
#endfor
}

fn load_term(term: u32, seat: vec2<u32>) -> Term {
    return Term(
#for K in 0..2
#for Q in 0..QUADS##K
        quad_of##K(term, Q##u, seat[K]),
#endfor
#endfor
    );
}

struct Sums {
#for N in 0..PART_N
#for M in 0..QUADS0
    column##N##_##M: vec4<f32>,
#endfor
#endfor
}

// Adds the products of the current term to the sums, and makes next the current one.
fn advance(sums: ptr<function, Sums>, current: ptr<function, Term>, next: Term) {
    let term = *current;
    *current = next;
#for Q in 0..QUADS1
#for N in 4 * Q..4 * Q + 4
#for M in 0..QUADS0
    (*sums).column##N##_##M = fma(vec4(term.quad1_##Q[N##u % 4u]), term.quad0_##M, (*sums).column##N##_##M);
#endfor
#endfor
#endfor
}

const WG_SIZE = THREADS;

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let item = grid_group(group, groups);
    if (item >= params.count) {
        return;
    }
    let part = find_part(item, SIDE0, SIDE1);
    // Of four neighbours, each shares its rows with one and its columns with another, which halves the loads.
    let seat = vec2(thread / 2u % SEATS0, thread / (2u * SEATS0) * 2u + thread % 2u);

    // The first step takes the terms that are left over, so that the loop has no bounds to test.
    let first_terms = (part.end - part.start - 1u) % TILE_K##u + 1u;
#for K in 0..2
#for T in 0..TURNS(K)
    let unit##K##_##T = find_unit##K(part, (thread + T##u * THREADS) % UNITS(K));
    let first##K##_##T = fetch_unit##K(unit##K##_##T, part.start, unit##K##_##T.term < first_terms);
    // If rows are shorter than a step, what is fetched ahead is their start, which is in bounds.
    let ahead##K##_##T = Unit##K(unit##K##_##T.row, select(unit##K##_##T.term, 0u, part.end < TILE_K##u), unit##K##_##T.starts);
#endfor
#endfor
#for K in 0..2
#for T in 0..TURNS(K)
    if (HAS_UNIT(K, T)) {
        stash##K(unit##K##_##T, first##K##_##T, part.start);
    }
#endfor
#endfor
    workgroupBarrier();

    var sums: Sums;
    var current = load_term(0u, seat);
    for (var k = part.start + first_terms; k <= part.end; k += TILE_K##u) {
        // The last step fetches terms that are never multiplied, which costs less than a branch.
        let next = min(k, max(part.end, TILE_K##u) - TILE_K##u);
#for K in 0..2
#for T in 0..TURNS(K)
        let held##K##_##T = fetch_unit##K(ahead##K##_##T, next, true);
#endfor
#endfor
#ifdef DEVICE_SOFTWARE
        // A CPU takes long to compile a whole step unrolled, and gains nothing.
        for (var term = 1u; term < TILE_K##u; term++) {
            advance(&sums, &current, load_term(term, seat));
        }
#else
#for TERM in 1..TILE_K
        advance(&sums, &current, load_term(TERM##u, seat));
#endfor
#endif
        workgroupBarrier();
#for K in 0..2
#for T in 0..TURNS(K)
        if (HAS_UNIT(K, T)) {
            stash##K(unit##K##_##T, held##K##_##T, next);
        }
#endfor
#endfor
        workgroupBarrier();
        advance(&sums, &current, load_term(0u, seat));
    }

#define ROW_OF(M) (M##u * SEATS0 + seat.x) * 4u
#define COLUMN_OF(N) (N##u / 4u * SEATS1 + seat.y) * 4u + N##u % 4u
#for N in 0..PART_N
    // A load can't pass a store to its own buffer, so an epilogue's loads keep a column ahead of its stores.
#for NEXT in N + (N > 0)..N + 2 - (N + 1 == PART_N)
#for M in 0..QUADS0
    PREPARE_QUAD(quad##NEXT##_##M, ROW_OF(M), COLUMN_OF(NEXT))
#endfor
#endfor
#for M in 0..QUADS0
    STORE_PREPARED(quad##N##_##M, ROW_OF(M), COLUMN_OF(N), sums.column##N##_##M);
#endfor
#endfor
}
