// A matrix product on subgroup matrices: 16×16×16 steps of f16 with f32 sums. A workgroup
// computes TILE_M rows by TILE_N columns, and each of its subgroups PART_M by PART_N of them.
//
// The inputs are rows of f16 in whole 16-byte chunks, as matmul_round.wgsl leaves them.
// A STORED input was like that already, and has no power of two after each row.
// Quantized weights can also be decoded as they are loaded.
//
//#variant weights ROUNDED STORED Q8_0 Q4_0 Q4_K Q6_K -> WEIGHTS={weights}
//#variant x       ROUNDED STORED                     -> X_FORM={x}
//#variant store   VECTOR SCATTER                     -> STORE={store}
//#param   TILE_M   PLANNED_TILE_M tune 64 128
//#param   TILE_N   PLANNED_TILE_N tune 64 128
//#param   TILE_K   PLANNED_TILE_K tune 32 64
//#param   PART_M   PLANNED_PART_M tune 32 64
//#param   PART_N   PLANNED_PART_N tune 32 64
//#param   PLANNED_TILE_M 64
//#param   PLANNED_TILE_N 64
//#param   PLANNED_TILE_K 32
//#param   PLANNED_PART_M 32
//#param   PLANNED_PART_N 32
//#param   IN0_ACCESS read
//#param   IN1_ACCESS read
//#exclude PART_M > TILE_M || PART_N > TILE_N
enable f16;
enable subgroups;
enable chromium_experimental_subgroup_matrix;
// Bands differ between subgroups, which the analysis can't tell from differing within one.
diagnostic(off, chromium.subgroup_matrix_uniformity);

#include "include/product.wgsl"

@group(0) @binding(2) var<storage, IN0_ACCESS> in0: array<vec4<u32>>;
@group(0) @binding(3) var<storage, IN1_ACCESS> in1: array<vec4<u32>>;

#ifndef DEVICE_MAX_SUBGROUP_SIZE
#define DEVICE_MAX_SUBGROUP_SIZE 32
#endif
#define PARTS_M (TILE_M##u / PART_M##u)
#define PARTS_N (TILE_N##u / PART_N##u)
#define THREADS (PARTS_M * PARTS_N * DEVICE_MAX_SUBGROUP_SIZE##u)
#define SIDE0 TILE_M##u
#define SIDE1 TILE_N##u
#define FORM0 WEIGHTS
#define FORM1 X_FORM
#define FIRST0 0u
#define FIRST1 TILE_M##u
#define CHUNKS (TILE_K##u / 8u)
#define ROWS_A_TURN (THREADS / CHUNKS)
#define TURNS(K) (SIDE##K / ROWS_A_TURN)
#if SIDE0 % ROWS_A_TURN != 0 || SIDE1 % ROWS_A_TURN != 0
#error the threads must divide the tiles evenly
#endif

// A chunk of padding in each row spreads the rows of a matrix over the memory's banks.
#define PITCH (CHUNKS + 1u)

// Dawn checks the bounds of a matrix whose offset isn't a constant, which makes its stride a variable
// too and halves the speed. So each band of 32 rows is an array of its own, and
// subgroups differ only in their band.
const BANDS = max((SIDE0 + SIDE1) / 32u, PARTS_M * PARTS_N);
var<workgroup> tiles: array<array<vec4<u32>, 32u * PITCH>, BANDS>;

// The sums leave through the same memory. Each subgroup puts 16 columns of 32 rows in a band at a time.
#define SUMS_PITCH 9u

alias Left = subgroup_matrix_left<f16, 16, 16>;
alias Right = subgroup_matrix_right<f16, 16, 16>;
alias Sums = subgroup_matrix_result<f32, 16, 16>;

#define DECODES (WEIGHTS != ROUNDED && WEIGHTS != STORED)
#if DECODES
#include "include/decoding.wgsl"
#define FIRST_IN_HALVES 1
#else
#define FIRST_IN_HALVES 0
#endif

#for K in FIRST_IN_HALVES..2
fn fetch##K(row: u32, k: u32, end: u32) -> vec4<u32> {
    var chunk = vec4(0u);
    if (k < end) {
        chunk = in##K[row / 8u + k / 8u];
    }
    return chunk;
}

#if FORM##K == ROUNDED
// Each row's power of two is loaded at the start. Loads between the last stores would wait for each other.
var<workgroup> powers##K: array<i32, SIDE##K>;

fn fetch_powers##K(part: Part, thread: u32) {
    for (var row = thread; row < SIDE##K; row += THREADS) {
        powers##K[row] = bitcast<i32>(in##K[row_of_in##K(part, row) / 8u + divide_up(AXIS_SIZE(0), 8u)].x);
    }
}

fn power##K(row: u32) -> i32 { return powers##K[row]; }
#else
fn fetch_powers##K(part: Part, thread: u32) {}
fn power##K(row: u32) -> i32 { return 0; }
#endif
#endfor

// ldexp would halve the speed of a whole product on NVIDIA's GPUs.
fn two_to_the(power: vec4<i32>) -> vec4<f32> { return bitcast<vec4<f32>>((max(power, vec4(-126)) + 127) << vec4(23u)); }

// The whole power of two may be out of range where the result is not, so it is applied in halves.
fn unscaled(sums: vec4<f32>, power: vec4<i32>) -> vec4<f32> {
#if WEIGHTS == STORED && X_FORM == STORED
    return sums;
#else
    let half = power >> vec4(1u);
    return sums * two_to_the(half) * two_to_the(power - half);
#endif
}

const WG_SIZE = THREADS;

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_id) subgroup: u32,
) {
    let item = grid_group(group, groups);
    if (item >= params.count) {
        return;
    }
    let part = find_part(item, SIDE0, SIDE1);
    let thread = index % THREADS;
    // If subgroups are smaller than the largest size, the extra ones repeat the others' work.
    let part_m = subgroup % PARTS_M;
    let part_n = subgroup / PARTS_M % PARTS_N;
    let chunk = thread % CHUNKS;
#if CHUNKS == 4 && THREADS % 32 == 0
    // Eight threads store at once, and rows that are four apart share no bank.
    let line = thread / 32u * 8u + thread / 4u % 2u * 4u + thread / 8u % 4u;
#else
    let line = thread / CHUNKS;
#endif

#for N in 0..PART_N / 16
#for M in 0..PART_M / 16
    var sums##N##_##M: Sums;
#endfor
#endfor
#if DECODES
    // The loop over k is repeated if a weight overflows, as include/decoding.wgsl explains.
    for (var attempt = 1u; attempt <= 2u; attempt++) {
#for T in 0..PIECE_TURNS
    var seat##T = find_seat(part, T##u * THREADS + thread);
    var held##T = fetch_held(part, seat##T, part.start);
#endfor
#endif
#for K in FIRST_IN_HALVES..2
#for T in 0..TURNS(K)
    let row##K##_##T = row_of_in##K(part, T##u * ROWS_A_TURN + line);
    var next##K##_##T = fetch##K(row##K##_##T, part.start + chunk * 8u, part.end);
#endfor
#endfor
#for K in FIRST_IN_HALVES..2
    fetch_powers##K(part, thread);
#endfor

    for (var k = part.start; k < part.end; k += TILE_K##u) {
#if DECODES
#for T in 0..PIECE_TURNS
        seat##T.largest = stash(seat##T, held##T);
#endfor
#endif
#for K in FIRST_IN_HALVES..2
#for T in 0..TURNS(K)
        tiles[(FIRST##K + T##u * ROWS_A_TURN) / 32u + line / 32u][(T##u * ROWS_A_TURN % 32u + line % 32u) * PITCH + chunk] = next##K##_##T;
#endfor
#endfor
        workgroupBarrier();
#if DECODES
#for T in 0..PIECE_TURNS
        held##T = fetch_held(part, seat##T, k + TILE_K##u);
#endfor
#endif
#for K in FIRST_IN_HALVES..2
#for T in 0..TURNS(K)
        next##K##_##T = fetch##K(row##K##_##T, k + TILE_K##u + chunk * 8u, part.end);
#endfor
#endfor

#define MATRIX(FIRST_ROW, NUMBER) &tiles[(FIRST_ROW) / 32u + NUMBER##u / 2u], NUMBER##u % 2u * 16u * PITCH
#for STEP in 0..TILE_K / 16
        {
#for M in 0..PART_M / 16
            let weights##M = subgroupMatrixLoad<Right, col_major>(MATRIX(part_m * PART_M##u, M) + 2u * STEP##u, PITCH);
#endfor
#for N in 0..PART_N / 16
            let x##N = subgroupMatrixLoad<Left, row_major>(MATRIX(FIRST1 + part_n * PART_N##u, N) + 2u * STEP##u, PITCH);
#for M in 0..PART_M / 16
            sums##N##_##M = subgroupMatrixMultiplyAccumulate(x##N, weights##M, sums##N##_##M);
#endfor
#endfor
        }
#endfor
        workgroupBarrier();
    }
#if DECODES
#for T in 0..PIECE_TURNS
    report_overflow(seat##T, attempt);
#endfor
    if (workgroupUniformLoad(&failed_attempt) != attempt) {
        break;
    }
#for N in 0..PART_N / 16
#for M in 0..PART_M / 16
    sums##N##_##M = Sums();
#endfor
#endfor
    }
#endif

    // Here a thread works for the subgroup that it would be in if all had the largest size.
    let owner = thread / DEVICE_MAX_SUBGROUP_SIZE##u;
    let quad = thread % 8u;
    let first_line = thread % DEVICE_MAX_SUBGROUP_SIZE##u / 8u;
#define LINES_A_TURN (DEVICE_MAX_SUBGROUP_SIZE##u / 8u)
#define OUT_ROW(BAND) (owner % PARTS_M * PART_M##u + 32u * BAND##u + quad * 4u)
#define OUT_COLUMN(N, T) (owner / PARTS_M * PART_N##u + 16u * N##u + T##u * LINES_A_TURN + first_line)
#for BAND in 0..PART_M / 32
#for N in 0..PART_N / 16
    {
        // A load can't pass a store to its own buffer, so an epilogue's loads all go first.
#for T in 0..16 / LINES_A_TURN
        PREPARE_QUAD(prepared##T, OUT_ROW(BAND), OUT_COLUMN(N, T))
#endfor
        workgroupBarrier();
#for M in 2 * BAND..2 * BAND + 2
        subgroupMatrixStore<row_major>(&tiles[part_n * PARTS_M + part_m], M##u % 2u * 4u, sums##N##_##M, SUMS_PITCH);
#endfor
        workgroupBarrier();
        let row = OUT_ROW(BAND);
        let row_powers = vec4(power0(row), power0(row + 1u), power0(row + 2u), power0(row + 3u));
#for T in 0..16 / LINES_A_TURN
        let quad##T = bitcast<vec4<f32>>(tiles[owner][(T##u * LINES_A_TURN + first_line) * SUMS_PITCH + quad]);
        STORE_PREPARED(prepared##T, row, OUT_COLUMN(N, T), unscaled(quad##T, row_powers + power1(OUT_COLUMN(N, T))));
#endfor
    }
#endfor
#endfor
}
