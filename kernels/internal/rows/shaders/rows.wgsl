// Moves rows from in0 to dst, converting them. With GET the indices choose rows of in0, and with
// SET rows of dst. Axis 0 runs along a row, axis 1 down the table, and the rest over the indices.
//
// A thread moves a quad, or a quarter of a block if the destination is quantized.
// REPEATING indices may name a row twice. repeats.wgsl has then marked all but the last of them.
// It has also reported any that is out of range, so that this kernel needs only four bindings.
//
//#variant mode  GET SET COPY                              -> MODE={mode}
//#variant from  F32 F16 BF16 I32 I16 Q8_0 Q4_0 Q4_K Q6_K  -> IN0_TYPE={from}
//#variant to    F32 F16 BF16 I32 I16 Q8_0 Q4_0 Q4_K Q6_K  -> DST_TYPE={to}
//#variant load  VECTOR GATHER                             -> LOAD={load}
//#variant index (I32) I64                                 -> INDEX_{index}
//#variant indices (DISTINCT) REPEATING                    -> {indices}
//#exclude indices == REPEATING && mode != SET
//#exclude mode == COPY && index == I64
//#exclude from != to && (from == I32 || from == I16 || to == I32 || to == I16)
//#exclude from != to && from != F32 && from != F16 && from != BF16 && to != F32 && to != F16 && to != BF16
//#exclude from != to && (to == Q4_K || to == Q6_K)
//#param   INDEX_ACCESS read
#define WG_SIZE 256
#define INPUTS 1
#define QUANTIZES_TO(T) (DST_TYPE == T && !IS_QUANTIZED(IN0_TYPE))
#include "prewgsl/grid.wgsl"
#include "quads.wgsl"

#if MODE != COPY
#include "include/indices.wgsl"
#endif

#if LOAD == VECTOR && !IS_QUANTIZED(DST_TYPE)
alias Stored = QUAD_OF(DST_TYPE);
@group(0) @binding(1) var<storage, read_write> dst: array<Stored>;
#else
@group(0) @binding(1) var<storage, read_write> dst: array<atomic<u32>>;

// Another thread may be storing the word's other half. Clearing and then setting this one waits for no load.
fn store_half(word: u32, half: u32, bits: u32) {
    let mask = 0xffffu << (half * 16u);
    atomicAnd(&dst[word], ~mask);
    atomicOr(&dst[word], (bits << (half * 16u)) & mask);
}
#endif

#if IS_QUANTIZED(DST_TYPE)
#define PIECE (BLOCK_LENGTH(DST_TYPE)##u / 4u)
#include "include/store_blocks.wgsl"
#else
#define PIECE 4u

fn move_piece(place: vec3<u32>, k: u32, local: u32, wanted: bool) {
    if (!wanted) {
        return;
    }
    let quad = ENCODE(DST_TYPE)(load0(place.y, k, AXIS_SIZE(0)));
#if LOAD == VECTOR
    dst[(place.x + k) / 4u] = quad;
#else
#for LANE in 0..4
    if (k + LANE##u < AXIS_SIZE(0)) {
        let at = place.x + (k + LANE##u) * STRIDES(0).x;
#if SIZE_OF(DST_TYPE) == 4
        atomicStore(&dst[at], quad[LANE]);
#else
        store_half(at / 2u, at % 2u, quad[LANE##u / 2u] >> (LANE##u % 2u * 16u));
#endif
    }
#endfor
#endif
}
#endif

#ifdef REPEATING
@group(0) @binding(5) var<storage, read> repeats: array<u32>;

// Reports whether a later index equals this one, given its mark. Most marks are whatever the memory held.
fn is_repeated(index: u32, at: u32, number: u32, mark: u32) -> bool {
    return mark - 1u < INDEX_COUNT && number % INDEX_COUNT + mark < INDEX_COUNT && index_at(at + mark * INDEX_STRIDE) == index;
}
#endif

// Moves a place to its row of the table, and says whether this launch is to move that row.
// number counts the launch's indices.
fn follow_index(place: ptr<function, vec3<u32>>, number: u32) -> bool {
#if MODE == COPY
    return true;
#else
    let index = index_at((*place).z);
#ifdef REPEATING
    let repeated = is_repeated(index, (*place).z, number, repeats[number]); // unchecked(scratch): see repeats.wgsl
#else
    let repeated = false;
#endif
    if (index >= params.table_rows) {
#ifndef REPEATING
        atomicStore(&fault, 1u);
#endif
        return false;
    }
    let row = index - params.first_row;
    *place += row * STRIDES(1);
    return row < AXIS_SIZE(1) && !repeated;
#endif
}

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let thread = grid_thread(id, groups, WG_SIZE##u);
    var rest = thread;
    let k = take(&rest, divide_up(AXIS_SIZE(0), PIECE)) * PIECE;
    var place = locate(rest, 2u);
    // A thread with nothing to move stays for the barrier of quantizing.
    var wanted = thread < params.count;
    if (wanted) {
        wanted = follow_index(&place, rest);
    }
    move_piece(place, k, thread % WG_SIZE##u, wanted);
}
